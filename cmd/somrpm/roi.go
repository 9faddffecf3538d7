package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral/npy"
	"github.com/somrpm/somrpm/internal/cubeset"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/study"
)

type selector struct {
	input
	drawing
	opts                     roi.Options
	output                   output
	cubes, parts             []string
	sample, newName, maskOut string
	export                   report.RegionOptions
	remove                   bool
}

func roiCommand() *cobra.Command {
	var s selector
	cmd := &cobra.Command{
		Use:   "roi MODEL NAME",
		Short: "Select a region, keep it in the model, and export it",
		Long: `Select a region, keep it in the model, and export it.

Shapes are in pixels, x across and y down. Given settings but no shapes, the region is
selected again from its old shapes; settings that are not given return to their defaults.
Given neither, it stays as it is.`,
		Example: `  somrpm roi out/model.npz ink --circle 120,200,8 --top-p 0.98 --cube section.npy -o out
  somrpm roi out/model.npz sample --rect 0,0,20,20 --invert --mask-out sample.npy
  somrpm roi out/model.npz starch --merge "segment 1" --merge "segment 4"`,
		Args: arguments(2, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error { return s.run(cmd, args[0], args[1], args[2:]) },
	}
	flags := cmd.Flags()
	s.defineShapes(flags)
	nameVar(flags, &s.opts.Type, "type",
		"similar (default): every pixel of the drawn pixels' neurons; or selection: the drawn pixels")
	flags.Float64Var(&s.opts.TopP, "top-p", 0,
		"keep the most abundant neurons, up to this share of the drawn pixels (default 1)")
	flags.Float64Var(&s.opts.DistThreshold, "dist-threshold", 0,
		"add the neurons within this distance on the torus, which is 1 wide")
	rigidityVar(flags, &s.opts.Rigidity)
	flags.BoolVar(&s.opts.Invert, "invert", false, "take all the other pixels instead")
	flags.StringVar(&s.maskOut, "mask-out", "", "write the region's mask to `M.npy`")
	s.output.defineOptional(cmd)
	s.defineReading(flags)
	cubesVar(cmd, &s.cubes, ", to export the region's spectrum")
	flags.StringVar(&s.sample, "sample", "", "the `NAME` of the one that shapes and masks are of (default: the first)")
	flags.StringArrayVar(&s.parts, "merge", nil, "make the region of the one of this `NAME` and others, which it replaces")
	flags.StringVar(&s.newName, "rename", "", "give the region another `NAME`")
	flags.BoolVar(&s.export.Pixels, "pixels", false, "also export each pixel's spectrum and BMU weights")
	flags.BoolVar(&s.remove, "delete", false, "remove the region from the model")
	return cmd
}

func (s *selector) run(cmd *cobra.Command, path, name string, more []string) error {
	ctx := cmd.Context()
	if err := s.checkFlags(cmd.Flags()); err != nil {
		return err
	}
	defer watchResults(cmd, filepath.Dir(path))()
	if s.remove {
		_, err := somrpm.Update(ctx, path, func(m *somrpm.SOMRPMModel) error { return m.DeleteROI(name) })
		return err
	}
	m, err := somrpm.LoadContext(ctx, path)
	if err != nil {
		return err
	}
	if extra := splitCubes(m, more, &s.cubes); len(extra) > 0 {
		return fmt.Errorf("%q is neither a cube nor a flag; usage: %s", extra[0], cmd.UseLine())
	}
	if s.export.Cubes, err = s.openFor(ctx, m, s.cubes...); err != nil {
		return err
	}
	defer s.export.Cubes.Close()
	for _, cube := range s.export.Cubes {
		if _, err := m.OwnCube(ctx, cube); err != nil { // now, while no one waits for the model
			return err
		}
	}
	s.sample = cmp.Or(s.sample, m.Images()[0].Name())
	s.output.Model, s.output.Inputs = path, slices.Concat(
		s.files,
		cubeset.Files(s.export.Cubes),
		s.maskFiles,
		[]string{path},
	)
	// The region is changed on the file as it then stands, and saved only if it can be exported.
	var files *report.Files
	finalName := cmp.Or(s.newName, name)
	work := func(m *somrpm.SOMRPMModel) (err error) {
		if err := s.edit(m, name, cmd.Flags()); err != nil {
			return err
		}
		files, err = s.planExport(ctx, m, finalName)
		return err
	}
	if s.edits(cmd.Flags()) {
		m, err = somrpm.Update(ctx, path, work)
	} else {
		err = work(m)
	}
	if err != nil {
		return err
	}
	return s.finish(cmd, m, finalName, files)
}

// edit does what the flags ask, if anything.
func (s *selector) edit(m *somrpm.SOMRPMModel, name string, flags *pflag.FlagSet) (err error) {
	_, err = m.Image(s.sample)
	if err == nil && s.parts != nil {
		_, err = m.MergeROI(name, s.mergedParts(m, name)...)
	}
	if err == nil && s.selects(flags) {
		_, err = m.SelectROI(name, s.opts, regions.On(s.sample, len(m.Images()), s.shapes())...)
	}
	if err == nil && s.newName != "" {
		_, err = m.RenameROI(name, s.newName)
	}
	return err
}

// mergedParts also takes names separated by commas, and any region that has the result's name already.
func (s *selector) mergedParts(m *somrpm.SOMRPMModel, name string) []string {
	parts := listedNames(s.parts, regionNames(m))
	if slices.Contains(regionNames(m), name) && !slices.Contains(parts, name) {
		parts = append(parts, name)
	}
	return parts
}

func (s *selector) edits(flags *pflag.FlagSet) bool {
	return s.selects(flags) || s.parts != nil || s.newName != ""
}

func (s *selector) selects(flags *pflag.FlagSet) bool {
	settings := []string{"type", "top-p", "dist-threshold", "rigidity", "invert"}
	return len(s.builders) > 0 || slices.ContainsFunc(settings, flags.Changed)
}

func (s *selector) checkFlags(flags *pflag.FlagSet) error {
	switch {
	case s.remove && (s.edits(flags) || s.output.Dir+s.maskOut != "" || s.cubes != nil):
		return errors.New("--delete takes no other flags")
	case s.parts != nil && len(s.builders) > 0:
		return errors.New("--merge takes no shapes")
	case s.opts.Type == roi.Selection && flags.Changed("dist-threshold"):
		return errors.New("top_p and dist_threshold do not apply to type selection")
	case flags.Changed("slice") && len(s.builders) == 0:
		return errors.New("--slice needs a shape to lie on it")
	case s.cubes != nil && s.output.Dir == "", s.export.Pixels && s.cubes == nil:
		return errors.New("--pixels needs --cube, and --cube needs -o DIR")
	}
	return nil
}

// planExport returns the files for the folder, if there is one, and checks that nothing is in their way or the mask's.
func (s *selector) planExport(ctx context.Context, m *somrpm.SOMRPMModel, name string) (*report.Files, error) {
	if s.maskOut != "" {
		region, err := s.regionInSample(m, name)
		if err != nil {
			return nil, err
		}
		folder, file := s.maskFile(region)
		if _, err := os.Stat(folder.Dir); err != nil && folder.Dir != filepath.Clean(s.output.Dir) {
			return nil, err
		}
		if err := folder.Check(ctx, file); err != nil {
			return nil, err
		}
	}
	if s.output.Dir == "" {
		return nil, nil
	}
	files, err := report.Region(ctx, m, name, s.export)
	if err != nil {
		return nil, err
	}
	return files, s.output.Check(ctx, files)
}

func (s *selector) regionInSample(m *somrpm.SOMRPMModel, name string) (*roi.Region, error) {
	image, err := m.Image(s.sample)
	if err != nil {
		return nil, err
	}
	return image.Region(name)
}

// maskFile is that of --mask-out. Later fits rest on it, so it stays when the region changes.
func (s *selector) maskFile(region *roi.Region) (ledger.Folder, []ledger.File) {
	write := func(_ context.Context, w io.Writer) error { return npy.WriteMask(w, region.Mask) }
	return ledger.Folder{Dir: filepath.Dir(s.maskOut), Inputs: s.output.Inputs},
		[]ledger.File{{Name: filepath.Base(s.maskOut), Owner: ledger.Owner{Kind: ledger.Mask}, Write: write}}
}

func (s *selector) finish(cmd *cobra.Command, m *somrpm.SOMRPMModel, name string, files *report.Files) error {
	region, err := s.regionInSample(m, name)
	if err != nil {
		return err
	}
	if files != nil {
		if _, err := s.output.Write(cmd.Context(), files); err != nil {
			return err
		}
	}
	if s.maskOut != "" {
		folder, file := s.maskFile(region)
		if _, err := folder.Write(cmd.Context(), file, nil); err != nil {
			return err
		}
	}
	say(cmd, "%v", region)
	if len(m.Images()) == 1 {
		return nil
	}
	shares, err := study.RegionShares(m, name)
	if err == nil {
		say(cmd, "That is in %s. Its share of each sample is:\n%v", s.sample, shares)
	}
	return err
}
