package main

import (
	"cmp"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
)

type fitter struct {
	input
	settings
	output output
}

func fitCommand() *cobra.Command {
	f := fitter{input: input{takesMasks: true}}
	cmd := &cobra.Command{
		Use:   "fit CUBE... -o DIR",
		Short: "Train a model on one or more cubes, and draw their similarity maps",
		Example: "  somrpm fit section.npy -o out --kind sims\n" +
			"  somrpm fit control.imzML treated.imzML -o study --peaks auto --preprocess tic,sqrt",
		Args: arguments(1, math.MaxInt),
		RunE: f.run,
	}
	f.output.defineForModel(cmd)
	f.defineSettings(cmd.Flags())
	f.definePreprocessing(cmd.Flags())
	f.defineKind(cmd.Flags())
	groupHelp(cmd, fitFlagGroups)
	cmd.Flags().BoolVar(&f.recipe.SOMOnly, "som-only", false, "fit no RPM, and so draw a map only in the faithful scheme")
	cmd.MarkFlagsMutuallyExclusive("som-only", "rigidity")
	return cmd
}

func (f *fitter) run(cmd *cobra.Command, paths []string) error {
	ctx := cmd.Context()
	if err := cmp.Or(f.takeKind(), f.loadWeights()); err != nil {
		return err
	}
	if err := f.readLists(ctx, paths...); err != nil {
		return err
	}
	f.output.Inputs = append([]string{f.weightsPath}, f.files...)
	f.output.Sources = f.sourcesOf(paths...)
	if f.weightsPath != "" {
		f.output.Sources.InitialWeights = recordedPath(f.weightsPath)
	}
	if f.picked != nil {
		if err := f.output.Check(ctx, report.Peaks(f.picked)); err != nil {
			return err
		}
	}
	defer watchResults(cmd, f.output.Dir)()
	bar := newProgress(cmd.ErrOrStderr())
	recipe := f.recipe
	recipe.SOM, recipe.Scheme = f.som, f.scheme
	recipe.SOM.Progress = func(p som.Progress) { bar.step("SOM", p.Epochs*max(f.som.Restarts, 1)) }
	for _, rigidity := range f.rigidities {
		opts, label := f.rpm, fmt.Sprint("RPM, rigidity ", rigidity)
		opts.Rigidity, opts.Progress = rigidity, func(rpm.Progress) { bar.step(label, unknownTotal) }
		if !recipe.SOMOnly {
			recipe.RPMs = append(recipe.RPMs, opts)
		}
	}
	result, err := f.output.FitTogether(ctx, maskedPaths{paths, f.masks}, recipe)
	bar.clear()
	if err != nil {
		return err
	}
	if err := f.output.writePeaks(cmd, f.picked); err != nil {
		return err
	}
	f.sayKind(cmd, result.Model)
	f.output.sayResult(cmd, result)
	return nil
}
