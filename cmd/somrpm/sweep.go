package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/report"
)

type sweeper struct {
	input
	settings
	opts      somrpm.SweepOptions
	seeds     []uint
	pipelines []string
	output    output
}

func sweepCommand() *cobra.Command {
	var s sweeper
	cmd := &cobra.Command{
		Use:   "sweep CUBE -o DIR",
		Short: "Fit every combination of some settings, and lay out the trade-off",
		Example: "  somrpm sweep section.npy -o sweep --size 10,20 --sigma-min 0.02,0.05,0.1 --rigidity 0,2\n" +
			"  somrpm sweep section.npy -o sweep --pipeline none --pipeline tic,sqrt --pipeline denoise,poisson",
		Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error { return s.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	s.output.define(cmd)
	flags.IntSliceVar(&s.opts.Sizes, "size", nil, "neurons a side, as `N,N,...` (default 20)")
	flags.IntSliceVar(&s.opts.Epochs, "epochs", nil, "passes over the pixels, as `N,N,...` (default 200)")
	flags.Float64SliceVar(&s.opts.SigmaMins, "sigma-min", nil, "last radii, as `F,F,...` (default 0.05)")
	flags.UintSliceVar(&s.seeds, "seed", nil, "seeds, as `N,N,...` (default 0)")
	sliceVar(flags, &s.opts.Slice, "the plane of a volume to show (default depth,0)")
	s.defineShared(flags)
	s.definePreprocessing(flags)
	s.defineKind(flags)
	flags.StringArrayVar(
		&s.pipelines,
		"pipeline",
		nil,
		"`STEPS` to try, as for --preprocess, or none; give it once for each",
	)
	cmd.MarkFlagsMutuallyExclusive("pipeline", "preprocess")
	cmd.MarkFlagsMutuallyExclusive("pipeline", "kind")
	return cmd
}

func (s *sweeper) run(cmd *cobra.Command, path string) error {
	o := s.opts
	if slices.Contains(o.Sizes, 0) || slices.Contains(o.Epochs, 0) || slices.Contains(o.SigmaMins, 0) {
		return errors.New("--size, --epochs and --sigma-min cannot be 0")
	}
	if err := s.takeKind(); err != nil {
		return err
	}
	o.Mask, o.KeepOutliers, o.Steps = s.recipe.Mask, s.recipe.KeepOutliers, s.recipe.Steps
	o.SOM, o.RPM, o.Rigidities, o.Scheme = s.som, s.rpm, s.rigidities, s.scheme
	for _, seed := range s.seeds {
		o.Seeds = append(o.Seeds, uint64(seed))
	}
	for _, text := range s.pipelines {
		steps, err := hyperspectral.ParseSteps(text)
		if err != nil && text != steplist.None {
			return fmt.Errorf("--pipeline %s: %w", text, err)
		}
		o.Pipelines = append(o.Pipelines, steps)
	}
	cube, err := s.open(cmd.Context(), path)
	if err != nil {
		return err
	}
	defer cube.Close()
	s.output.Inputs = slices.Concat(s.files, cube.Info().Files)
	if err := s.output.Check(cmd.Context(), report.Sweep(nil)); err != nil {
		return err
	}

	bar := newProgress(cmd.ErrOrStderr())
	o.Progress = func(_, total int) { bar.step("Maps", total) }
	trials, err := somrpm.Sweep(cmd.Context(), cube, o)
	bar.clear()
	if err != nil {
		return err
	}
	masked, err := cube.WithMask(o.Mask)
	if err != nil {
		return err
	}
	if err := sayScreenings(cmd, masked, o); err != nil {
		return err
	}
	if err := s.output.writePeaks(cmd, s.picked); err != nil {
		return err
	}
	return s.output.write(cmd, report.Sweep(trials), trials)
}

// sayScreenings says what was left out under each pipeline. The cube remembers the sweep's own screening.
func sayScreenings(cmd *cobra.Command, cube *hyperspectral.Cube, o somrpm.SweepOptions) error {
	pipelines := o.Pipelines
	if pipelines == nil {
		pipelines = []hyperspectral.Steps{o.Steps}
	}
	var info hyperspectral.Info
	for _, steps := range pipelines {
		screened, err := cube.Screen(cmd.Context(), hyperspectral.ScreenOptions{KeepOutliers: o.KeepOutliers, Steps: steps})
		if err != nil {
			return err
		}
		if info = screened.Info(); len(pipelines) > 1 && info.LeftOut.String() != "" {
			say(cmd, "With the steps %s:", cmp.Or(steplist.Text(steps), steplist.None))
		}
		sayLeftOut(cmd, info)
	}
	sayChoices(cmd, info)
	if len(pipelines) > 1 {
		say(cmd, "Each pipeline's errors and fidelity are measured after its own steps, so compare pipelines by their maps")
	}
	return nil
}
