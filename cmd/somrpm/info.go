package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
)

func infoCommand() *cobra.Command {
	var in input
	cmd := &cobra.Command{
		Use:   "info CUBE|MODEL",
		Short: "Describe a cube, without loading its values, or a model",
		Args:  arguments(1, 1),
		RunE:  func(cmd *cobra.Command, args []string) error { return describe(cmd, args[0], &in) },
	}
	in.defineReading(cmd.Flags())
	return cmd
}

func describe(cmd *cobra.Command, path string, in *input) error {
	m, err := loadIfModel(cmd.Context(), path)
	if err != nil {
		return err
	}
	if m != nil {
		describeModel(cmd, m, path)
		return nil
	}
	if err := in.readLists(cmd.Context(), path); err != nil {
		return err
	}
	info, err := cubefile.Path(path).Describe(cmd.Context(), in.recipe.Reading)
	if err != nil {
		return err
	}
	describeCube(cmd, info)
	return nil
}

// loadIfModel returns no model, and no error, for what may be a cube.
func loadIfModel(ctx context.Context, path string) (*somrpm.SOMRPMModel, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, nil
	}
	m, err := somrpm.LoadContext(ctx, path)
	if errors.Is(err, somrpm.ErrNotModel) {
		return nil, nil
	}
	return m, err
}

func describeCube(cmd *cobra.Command, info hyperspectral.Info) {
	say(cmd, "%s: %v", info.Name, info)
	if info.Polarity != "" {
		say(cmd, "Polarity: %s", info.Polarity)
	}
	if len(info.Labels) > 0 {
		say(cmd, "%s: %s to %s", cmp.Or(info.LabelKind, "Labels"), info.Label(0), info.Label(info.Channels-1))
	}
	if bins := info.Reading.Binning.Bins; len(bins) > 0 {
		middle := bins[len(bins)/2]
		say(cmd, "Binned: %.3g Da wide at m/z %.6g", middle.High-middle.Low, middle.Centre)
	}
	if info.PixelSize > 0 {
		say(cmd, "Pixel size: %s", pixelSize(info))
	}
	sayChoices(cmd, info)
}

// pixelSize gives one side of a square pixel, or else its width, height and any depth.
func pixelSize(info hyperspectral.Info) string {
	sides := []float64{info.PixelSize}
	if info.PixelHeight > 0 || info.PixelDepth > 0 {
		sides = append(sides, cmp.Or(info.PixelHeight, info.PixelSize))
	}
	if info.PixelDepth > 0 {
		sides = append(sides, info.PixelDepth)
	}
	var texts []string
	for _, side := range sides {
		const nudge = 1 + 1e-9 // digits are cut, not rounded
		texts = append(texts, humanize.SIWithDigits(side*nudge, 3, "m"))
	}
	return strings.Join(texts, " × ")
}

func describeModel(cmd *cobra.Command, m *somrpm.SOMRPMModel, path string) {
	o := m.SOM.Options
	say(cmd, "%v", m)
	say(cmd, "Training: %d %s epochs, %s neighbourhood, %s decay of sigma from %g to %g, %s initial weights, seed %d",
		o.Epochs, o.Mode, o.Neighbourhood, o.Decay, o.SigmaMax, o.SigmaMin, o.Init, m.SOM.Seed)
	if m.Origin.Version != "" {
		say(cmd, "Made by somrpm %s", m.Origin.Version)
	}
	say(cmd, "To make it again:\n  %s", strings.Join(commandsFor(m, path), "\n  "))
}
