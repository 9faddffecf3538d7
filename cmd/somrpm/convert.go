package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/report"
)

type converter struct {
	input
	crop, block []int
}

func convertCommand() *cobra.Command {
	var c converter
	cmd := &cobra.Command{
		Use:     "convert CUBE OUT.npy",
		Short:   "Write a cube as .npy, with its labels and mask beside it",
		Example: "  somrpm convert section.imzML section.npy --mz-bin 100ppm --crop 0,0,200,100 --bin 2",
		Args:    arguments(2, 2),
		RunE:    func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0], args[1]) },
	}
	c.definePreprocessing(cmd.Flags())
	cmd.Flags().Var(parsed{"X0,Y0,X1,Y1[,Z0,Z1]", func(text string) (err error) {
		c.crop, err = parseWholes(text)
		if err == nil && len(c.crop) != 4 && len(c.crop) != 6 {
			err = errors.New("the form is X0,Y0,X1,Y1, and for a volume perhaps Z0,Z1 too")
		}
		return err
	}}, "crop", "keep the pixels from one corner up to, but not including, the other")
	cmd.Flags().Var(parsed{"N|ROWS,COLS[,DEPTH]", func(text string) (err error) {
		c.block, err = parseWholes(text)
		return err
	}}, "bin", "then sum blocks of pixels; preprocessing comes last")
	return cmd
}

func (c *converter) run(cmd *cobra.Command, from, to string) error {
	ctx := cmd.Context()
	opened, err := c.open(ctx, from)
	if err != nil {
		return err
	}
	defer opened.Close()
	beside := output{report.Folder{Dir: filepath.Dir(to), Inputs: slices.Concat(c.files, opened.Info().Files)}}
	if err := checkTarget(to, beside.Inputs); err != nil {
		return err
	}
	if c.picked != nil {
		if err := beside.Check(ctx, report.Peaks(c.picked)); err != nil {
			return err
		}
	}
	cube, err := opened.WithMask(c.recipe.Mask)
	if err != nil {
		return err
	}
	if c.block != nil { // dirt would spread to whole blocks
		opts := hyperspectral.ScreenOptions{KeepOutliers: c.recipe.KeepOutliers, Steps: c.recipe.Steps}
		if cube, err = cube.Screen(ctx, opts); err != nil {
			return err
		}
		sayLeftOut(cmd, cube.Info())
	}
	if cube, err = c.resample(cube); err != nil {
		return err
	}
	if len(c.recipe.Steps) > 0 {
		steps := somrpm.Recipe{KeepOutliers: c.recipe.KeepOutliers, Steps: c.recipe.Steps}
		if cube, err = steps.Prepare(ctx, cube); err != nil {
			return err
		}
		say(cmd, "Preprocessing: %v", cube.Steps())
	}
	if err := cubefile.Save(ctx, to, cube); err != nil {
		return err
	}
	say(cmd, "Wrote %s: %v", to, cube)
	return beside.writePeaks(cmd, c.picked)
}

// checkTarget refuses to replace any cube but one that was converted, and has not been changed since.
func checkTarget(path string, inputs []string) error {
	_, err := os.Lstat(path)
	if isInput := fault.IsAmong(path, inputs); isInput || err == nil && !ledger.IsIntact(path, ledger.Cube) {
		return &report.ConflictError{Path: path, IsInput: isInput}
	}
	return nil
}

func (c *converter) resample(cube *hyperspectral.Cube) (_ *hyperspectral.Cube, err error) {
	if v := c.crop; v != nil {
		if len(v) == 4 && cube.Shape.IsVolume() {
			v = append(v, 0, cube.Shape[2])
		}
		from, to := []int{v[1], v[0]}, []int{v[3], v[2]}
		if len(v) == 6 {
			from, to = append(from, v[4]), append(to, v[5])
		}
		if cube, err = cube.Crop(from, to); err != nil {
			return nil, err
		}
	}
	if c.block == nil {
		return cube, nil
	}
	block := c.block
	if len(block) == 1 {
		block = slices.Repeat(block, 2)
	}
	if len(block) == 2 && cube.Shape.IsVolume() {
		block = append(block, 1)
	}
	return cube.Bin(block...)
}
