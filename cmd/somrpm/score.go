package main

import (
	"github.com/spf13/cobra"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/picturefile"
	"github.com/somrpm/somrpm/metrics"
)

type scorer struct {
	input
	opts metrics.FidelityOptions
}

func scoreCommand() *cobra.Command {
	var s scorer
	cmd := &cobra.Command{
		Use:     "score CUBE MAP.png",
		Short:   "Measure the colour fidelity of any method's map",
		Example: "  somrpm score section.npy umap.png",
		Args:    arguments(2, 2),
		RunE:    func(cmd *cobra.Command, args []string) error { return s.run(cmd, args[0], args[1]) },
	}
	s.definePreprocessing(cmd.Flags())
	nameVar(cmd.Flags(), &s.opts.Distance, "distance",
		"between spectra: euclidean (default), cosine, or any other that fit takes")
	return cmd
}

func (s *scorer) run(cmd *cobra.Command, cubePath, picturePath string) error {
	ctx := cmd.Context()
	opened, err := s.open(ctx, cubePath)
	if err != nil {
		return err
	}
	defer opened.Close()
	picture, err := picturefile.Load(ctx, picturePath)
	if err != nil {
		return err
	}
	cube, err := s.recipe.Prepare(ctx, opened)
	if err != nil {
		return err
	}
	score, err := somrpm.Score(ctx, cube, picture, s.opts)
	if err != nil {
		return err
	}
	sayLeftOut(cmd, cube.Original().Info())
	sayChoices(cmd, cube.Original().Info())
	say(cmd, "%v", score)
	return nil
}
