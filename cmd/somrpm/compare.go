package main

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/study"
)

type comparer struct {
	input
	opts   study.CompareOptions
	output output
	cubes  []string
	ions   report.IonOptions
}

func compareCommand() *cobra.Command {
	var c comparer
	cmd := &cobra.Command{
		Use:   "compare MODEL [NAME...] --cube CUBE... -o DIR",
		Short: "Compare regions or samples, or one with the rest, by effect size and LDA",
		Long: `Compare regions or samples, or one with the rest, by effect size and LDA.
In a model of several samples, a region has its pixels in all of them. With no names, the samples are compared.
It shows which channels differ between these pixels. It does not test whether the samples really differ.`,
		Example: "  somrpm compare out/model.npz ink cells --cube section.npy -o comparison",
		Args:    arguments(1, math.MaxInt),
		RunE:    func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0], args[1:]) },
	}
	c.output.define(cmd)
	flags := cmd.Flags()
	c.defineReading(flags)
	cubesVar(cmd, &c.cubes, "")
	_ = cmd.MarkFlagRequired("cube") // it fails only for an undefined flag
	flags.StringVar(&c.opts.Within, "within", "", "take only the pixels of the region or sample of this `NAME`")
	flags.Float64Var(&c.opts.Shrinkage, "shrinkage", 0, "of the covariance, in (0, 1] (default: by the Ledoit-Wolf rule)")
	flags.BoolVar(&c.opts.DropShared, "drop-shared", false, "leave out the pixels that are in more than one region")
	flags.IntVar(&c.opts.Blocks, "blocks", 0, "spatial blocks of each region, for cross-validation (default 5)")
	flags.IntVar(&c.opts.MaxPixels, "max-pixels", 0, "most pixels of each region in the LDA (default: up to 5000)")
	flags.BoolVar(&c.opts.Raw, "raw", false, "rank the measured values, without the model's normalisation")
	flags.BoolVar(&c.ions.Denoised, "denoised", false, "show the ion images denoised")
	sliceVar(flags, &c.ions.Slice, "the plane of a volume for the ion images (default depth,0)")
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
	result, err := study.Compare(ctx, m, cubes, c.opts, names...)
	if err != nil {
		return err
	}
	files, err := report.Comparison(ctx, m, cubes, result, c.ions)
	if err != nil {
		return err
	}
	c.output.Inputs, c.output.Model = c.files, path
	return c.output.write(cmd, files, result)
}
