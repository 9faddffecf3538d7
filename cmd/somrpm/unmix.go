package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/cubeset"
	"github.com/somrpm/somrpm/internal/npyfile"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/study"
)

type unmixer struct {
	input
	opts    study.UnmixOptions
	output  output
	cubes   []string
	spectra string
	slice   hyperspectral.Slice
}

func unmixCommand() *cobra.Command {
	var u unmixer
	cmd := &cobra.Command{
		Use:     "unmix MODEL --cube CUBE... -o DIR",
		Short:   "Find the endmembers (pure spectra), and their abundances in each pixel",
		Example: "  somrpm unmix out/model.npz --cube section.npy -o mixture",
		Args:    arguments(1, math.MaxInt),
		RunE:    func(cmd *cobra.Command, args []string) error { return u.run(cmd, args[0], args[1:]) },
	}
	u.output.define(cmd)
	flags := cmd.Flags()
	u.defineReading(flags)
	requiredCubesVar(cmd, &u.cubes)
	flags.IntVar(&u.opts.Count, "count", 0, "number of endmembers to find (default: chosen by held-out data)")
	flags.StringArrayVar(
		&u.opts.Regions,
		"regions",
		nil,
		"take the mean spectra of the regions of these `NAMES` as endmembers",
	)
	flags.StringVar(&u.spectra, "spectra", "", "a `FILE` with a known spectrum in each row, such as endmembers.csv")
	sliceVar(flags, &u.slice, "the plane of a volume for the figures (default: the most varied)")
	return cmd
}

func (u *unmixer) run(cmd *cobra.Command, path string, more []string) error {
	ctx := cmd.Context()
	m, err := somrpm.LoadContext(ctx, path)
	if err != nil {
		return err
	}
	if others := splitCubes(m, more, &u.cubes); others != nil {
		return fmt.Errorf("there is no cube %q", others[0])
	}
	cubes, err := u.openFor(ctx, m, u.cubes...)
	if err != nil {
		return err
	}
	defer cubes.Close()
	u.output.Inputs, u.output.Model = slices.Concat(u.files, cubeset.Files(cubes)), path
	if u.spectra != "" {
		if u.opts.Spectra, err = openSpectra(ctx, u.spectra); err != nil {
			return err
		}
		defer u.opts.Spectra.Close()
		u.output.Inputs = append(u.output.Inputs, u.spectra)
	}
	u.opts.Regions = listedNames(u.opts.Regions, regionNames(m))
	mixture, err := study.Unmix(ctx, m, u.opts, cubes...)
	if err != nil {
		return err
	}
	files, err := report.Mixture(m, mixture, u.slice)
	if err != nil {
		return err
	}
	return u.output.write(cmd, files, mixture)
}

// openSpectra reads a table, or a matrix with a spectrum in each row.
func openSpectra(ctx context.Context, path string) (*hyperspectral.Cube, error) {
	if !strings.EqualFold(filepath.Ext(path), ".npy") {
		return cubefile.Path(path).Open(ctx, hyperspectral.Reading{})
	}
	spectra, _, err := npyfile.LoadMatrix(path)
	if err != nil {
		return nil, err
	}
	return hyperspectral.FromMatrix(spectra, spectra.RawMatrix().Rows, 1)
}
