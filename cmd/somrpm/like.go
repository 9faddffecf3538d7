package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/ions"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/study"
)

type likener struct {
	input
	cubes []string
	top   int
}

func likeCommand() *cobra.Command {
	var l likener
	cmd := &cobra.Command{
		Use:   "like MODEL ION --cube CUBE...",
		Short: "List the channels whose images look most like an ion's",
		Example: "  somrpm like out/model.npz 184.07 --cube section.npy\n" +
			"  somrpm like out/model.npz 'normalised 23+39' --cube section.npy --top 20",
		Args: arguments(2, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			l.cubes = append(l.cubes, args[2:]...)
			return l.run(cmd, args[0], args[1])
		},
	}
	l.defineReading(cmd.Flags())
	requiredCubesVar(cmd, &l.cubes)
	cmd.Flags().IntVar(&l.top, "top", 10, "list at most `N` channels")
	return cmd
}

func (l *likener) run(cmd *cobra.Command, path, ion string) error {
	ctx := cmd.Context()
	if l.top < 1 {
		return errors.New("--top must be at least 1")
	}
	m, err := somrpm.LoadContext(ctx, path)
	if err != nil {
		return err
	}
	cubes, err := l.openFor(ctx, m, l.cubes...)
	if err != nil {
		return err
	}
	defer cubes.Close()
	formula, err := ions.Parse(m.Info(), ion)
	if err != nil {
		return err
	}
	sayNearest(cmd, formula.Nearest)
	all, err := study.Like(ctx, m, cubes, ion)
	if err != nil {
		return err
	}
	alike := slices.DeleteFunc(all, func(other study.Likeness) bool { return !other.BeyondChance })
	if len(alike) == 0 {
		say(cmd, "No channel is significantly correlated with %s", formula.Title())
		return nil
	}
	var rows [][]string
	for _, other := range alike[:min(l.top, len(alike))] {
		rows = append(rows, []string{other.Label, fmt.Sprint(other.Channel), fmt.Sprintf("%.3f", other.Correlation)})
	}
	say(cmd, "%s is significantly correlated with %d of the other channels", formula.Title(), len(alike))
	say(cmd, "%s", strings.TrimRight(sheet.Text([]string{"Label", "Channel", "Correlation"}, rows), "\n"))
	return nil
}

// sayNearest says once each which channels stand in for those that were asked for.
func sayNearest(cmd *cobra.Command, notes []string) {
	for i, note := range notes {
		if !slices.Contains(notes[:i], note) {
			say(cmd, "%s", note)
		}
	}
}
