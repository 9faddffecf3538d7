package main

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/study"
)

type comparer struct {
	input
	opts   study.CompareOptions
	output output
	cubes  []string
	ions   report.IonOptions
	groups study.GroupOptions
}

func compareCommand() *cobra.Command {
	var c comparer
	cmd := &cobra.Command{
		Use:   "compare MODEL [NAME...] --cube CUBE... -o DIR",
		Short: "Compare regions or samples, or one with the rest, by effect size and LDA",
		Long: `Compare regions or samples, or one with the rest, by effect size and LDA.
In a model of several samples, a region has its pixels in all of them. With no names, the samples are compared.
It shows which channels differ between these pixels. It does not test whether the samples really differ.

With --groups it does: it tests each channel in each region, or in those named, and each region's fraction of the pixels,
between groups of samples. The sample is the replicate.`,
		Example: `  somrpm compare out/model.npz ink cells --cube section.npy -o comparison
  somrpm compare out/model.npz --groups design.csv --cube sections/*.npy -o groups`,
		Args: arguments(1, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0], args[1:]) },
	}
	c.output.define(cmd)
	flags := cmd.Flags()
	c.defineReading(flags)
	requiredCubesVar(cmd, &c.cubes)
	flags.StringVar(&c.opts.Within, "within", "", "take only the pixels of the region or sample of this `NAME`")
	flags.Float64Var(&c.opts.Shrinkage, "shrinkage", 0, "of the covariance, in (0, 1] (default: by the Ledoit-Wolf rule)")
	flags.BoolVar(&c.opts.DropShared, "drop-shared", false, "leave out the pixels that are in more than one region")
	flags.IntVar(&c.opts.Blocks, "blocks", 0, "spatial blocks of each region, for cross-validation (default 5)")
	flags.IntVar(&c.opts.MaxPixels, "max-pixels", 0, "most pixels of each region in the LDA (default: up to 5000)")
	flags.BoolVar(&c.opts.Raw, "raw", false, "rank the measured values, without the model's normalisation")
	flags.BoolVar(&c.ions.Denoised, "denoised", false, "show the ion images denoised")
	sliceVar(flags, &c.ions.Slice, "the plane of a volume for the ion images (default: the most varied)")
	flags.StringVar(&c.groups.Design, "groups", "",
		"test groups of samples, by a `DESIGN.csv` with the columns sample, group, and perhaps batch or pair")
	flags.StringVar(&c.groups.Reference, "reference", "",
		"the `GROUP` that the others are compared with (default: control, or else the first)")
	for _, ofPixels := range []string{"shrinkage", "drop-shared", "blocks", "max-pixels"} {
		cmd.MarkFlagsMutuallyExclusive("groups", ofPixels)
	}
	return cmd
}

func (c *comparer) run(cmd *cobra.Command, path string, names []string) error {
	ctx := cmd.Context()
	m, err := somrpm.LoadContext(ctx, path)
	if err != nil {
		return err
	}
	names = splitCubes(m, names, &c.cubes)
	cubes, err := c.openFor(ctx, m, c.cubes...)
	if err != nil {
		return err
	}
	defer cubes.Close()
	c.output.Inputs, c.output.Model = c.files, path
	if c.groups.Design != "" {
		return c.compareGroups(cmd, m, cubes, names)
	} else if c.groups.Reference != "" {
		return errors.New("--reference needs --groups")
	}
	result, err := study.Compare(ctx, m, cubes, c.opts, names...)
	if err != nil {
		return err
	}
	files, err := report.Comparison(ctx, m, cubes, result, c.ions)
	if err != nil {
		return err
	}
	return c.output.write(cmd, files, result)
}

func (c *comparer) compareGroups(
	cmd *cobra.Command, m *somrpm.SOMRPMModel, cubes hyperspectral.Cubes, names []string,
) error {
	if c.groups.Regions, c.groups.Raw = names, c.opts.Raw; c.opts.Within != "" {
		c.groups.Regions = append(slices.Clone(names), c.opts.Within)
	}
	result, err := study.CompareGroups(cmd.Context(), m, cubes, c.groups)
	if err != nil {
		return err
	}
	files, err := report.Groups(cmd.Context(), m, cubes, result, c.ions)
	if err != nil {
		return err
	}
	for i, note := range result.Notes {
		result.Notes[i] = strings.Replace(note, "the step level", "level in --preprocess, ahead of any tic", 1)
	}
	c.output.Inputs = append(c.output.Inputs, c.groups.Design)
	return c.output.write(cmd, files, result)
}
