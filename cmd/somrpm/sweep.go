package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/report"
)

type sweeper struct {
	input
	settings
	opts   somrpm.SweepOptions
	seeds  []uint
	output output
}

func sweepCommand() *cobra.Command {
	var s sweeper
	cmd := &cobra.Command{
		Use:     "sweep CUBE -o DIR",
		Short:   "Fit every combination of some settings, and lay out the trade-off",
		Example: "  somrpm sweep section.npy -o sweep --size 10,20 --sigma-min 0.02,0.05,0.1 --rigidity 0,2",
		Args:    arguments(1, 1),
		RunE:    func(cmd *cobra.Command, args []string) error { return s.run(cmd, args[0]) },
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
	// The cube remembers the sweep's own screening, so this reads nothing.
	screening := hyperspectral.ScreenOptions{KeepOutliers: o.KeepOutliers, Steps: o.Steps}
	screened, err := masked.Screen(cmd.Context(), screening)
	if err != nil {
		return err
	}
	sayLeftOut(cmd, screened.Info())
	sayChoices(cmd, screened.Info())
	if err := s.output.writePeaks(cmd, s.picked); err != nil {
		return err
	}
	return s.output.write(cmd, report.Sweep(trials), trials)
}
