package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/hyperspectral/peaks"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/masks"
	"github.com/somrpm/somrpm/internal/readings"
	"github.com/somrpm/somrpm/internal/regions"
)

// input holds the flags that say how to read a cube.
type input struct {
	// recipe has their Reading, Mask and Steps.
	recipe somrpm.Recipe
	// files are those that the flags name.
	files       []string
	peaks, kind string
	// sources has their paths as a model keeps them.
	sources somrpm.Sources
	// masks has one for each cube, if --mask names a model of several. Only a command that sets takesMasks allows that.
	masks      []*hyperspectral.Mask
	takesMasks bool
	// picked is set once --peaks auto has been carried out.
	picked *peaks.Picked
}

func (in *input) defineReading(flags *pflag.FlagSet) {
	how := &in.recipe.Reading
	flags.StringVar(&how.Variable, "variable", "", "the cube's `NAME` in a file that has several")
	flags.StringVar(&how.Axes, "axes", "", "the `ORDER` of an array whose channels are not last, as in channel,row,col")
	flags.Var(parsed{"ROWS,COLS", func(text string) (err error) {
		how.Shape, err = parseWholes(text)
		return err
	}}, "shape", "the image that a matrix of channels and pixels fills")
	flags.Var(parsed{"WIDTH", func(text string) error {
		width, unit := parseQuantity(text)
		switch {
		case width > 0 && unit == "ppm":
			how.Binning.PPM = width
		case width > 0 && (unit == "da" || unit == "u"):
			how.Binning.Width = width
		default:
			return errors.New("a width is positive and has a unit, as in 0.1Da or 50ppm")
		}
		return nil
	}}, "mz-bin", "sum an imzML file's spectra into bins this wide, as in 0.1Da or 50ppm")
	flags.StringVar(&in.peaks, "peaks", "",
		"sum peaks: auto picks them, or a text or CSV `FILE` lists their m/z, each --mz-bin wide (default 1Da); "+
			"a model gives its own")
	flags.StringVar(
		&how.Labels,
		"labels",
		"",
		"a text or CSV `FILE` with a label for each channel, or a model that has them",
	)
	flags.StringVar(&how.LabelKind, "axis", "",
		"the `NAME` of labels that the file does not name, as in 'Wavelength (µm)'")
	flags.Var(parsed{"X[,Y[,Z]]", func(text string) error { return parsePixelSize(text, how) }},
		"pixel-size", "a pixel's width, and perhaps its height and depth, as in 2.5um or 50,200um")
	nameVar(flags, &how.Scans.Polarity, "polarity", "read only the positive or the negative scans of an imzML file")
	flags.IntVar(&how.Scans.Level, "ms-level", 0, "read only the scans of this MS level")
	flags.BoolVar(&how.NoSidecarMask, "no-sidecar-mask", false, "ignore the NAME.mask.npy beside NAME.npy")
}

// defineMask also defines the flags of defineReading.
func (in *input) defineMask(flags *pflag.FlagSet) {
	in.defineReading(flags)
	flags.Var(parsed{"FILE", in.loadMask}, "mask",
		"an image (.npy, PNG, TIFF or MAT) that is non-zero for the pixels to include; or a model, for its own")
	flags.BoolVar(&in.recipe.KeepOutliers, "keep-outliers", false, "keep spikes and isolated hot pixels as they are")
}

func (in *input) loadMask(path string) error {
	ctx := context.Background()
	in.files, in.sources.Mask, in.recipe.Mask, in.masks = append(in.files, path), recordedPath(path), nil, nil
	m, err := loadIfModel(ctx, path)
	if err != nil {
		return err
	}
	if m == nil {
		in.recipe.Mask, err = cubefile.LoadMask(ctx, path)
		return err
	}
	for _, image := range m.Images() {
		in.masks = append(in.masks, masks.BeforeScreening(image.Info()))
	}
	if len(in.masks) == 1 {
		in.recipe.Mask, in.masks = in.masks[0], nil
	} else if !in.takesMasks || in.masks == nil {
		return errors.New("that model does not have just one image")
	}
	return nil
}

// maskedPaths are files that each have a mask of their own, if any has.
type maskedPaths struct {
	paths cubefile.Paths
	masks []*hyperspectral.Mask
}

func (p maskedPaths) OpenAll(ctx context.Context, how hyperspectral.Reading) (hyperspectral.Cubes, error) {
	if p.masks != nil && len(p.masks) != len(p.paths) {
		return nil, fmt.Errorf("--mask names a model of %d images, but there are %d cubes", len(p.masks), len(p.paths))
	}
	cubes, err := p.paths.OpenAll(ctx, how)
	for i := 0; i < len(p.masks) && err == nil; i++ {
		masked, err := cubes[i].WithMask(p.masks[i])
		if err != nil {
			return nil, errors.Join(fault.Named(p.paths[i], err), cubes.Close())
		}
		cubes[i] = masked
	}
	return cubes, err
}

// sourcesOf returns what a model is to keep of these flags, and of its cubes' paths.
func (in *input) sourcesOf(cubes ...string) somrpm.Sources {
	sources, how := in.sources, in.recipe.Reading
	how.LabelList, how.Binning.Peaks, how.Binning.Bins = nil, nil, nil
	if how.Labels != "" {
		how.Labels = recordedPath(how.Labels)
	}
	sources.Cubes, sources.Reading, sources.PickedPeaks = recordedPaths(cubes), how, in.picked != nil
	return sources
}

// definePreprocessing also defines the flags of defineMask.
func (in *input) definePreprocessing(flags *pflag.FlagSet) {
	in.defineMask(flags)
	flags.Var(parsed{"STEP,...", func(text string) error {
		steps, err := hyperspectral.ParseSteps(text)
		in.recipe.Steps = append(in.recipe.Steps, steps...)
		return err
	}}, "preprocess", "any of denoise, tic, rms, l2, snv, sqrt, log1p, poisson, standardise, level, "+
		"baseline[=WINDOW], derivative[=ORDER[:WINDOW]], channels=0-9+12, range=20-200")
}

const autoPeaks = "auto"

// readLists completes the recipe's Reading by --labels and --peaks. It picks any peaks from some cubes.
// With none, they are for a model that has its own peaks.
func (in *input) readLists(ctx context.Context, paths ...string) error {
	how := &in.recipe.Reading
	if m, _ := somrpm.LoadContext(ctx, how.Labels); m != nil { // anything else is a list
		in.files, in.sources.Labels = append(in.files, how.Labels), recordedPath(how.Labels)
		how.Labels, how.LabelList = "", m.Info().Labels
	}
	switch {
	case in.peaks == "", in.peaks == autoPeaks && len(paths) == 0:
		return nil
	case in.peaks != autoPeaks:
		return in.loadPeaks(ctx)
	case readings.ChoosesBins(how.Binning):
		return errors.New("--peaks auto finds each peak's width, so it takes no --mz-bin")
	}
	picked, err := cubefile.Paths(paths).PickPeaks(ctx, *how)
	if err == nil {
		in.picked, how.Binning.Bins = picked, picked.Bins()
	}
	return err
}

func (in *input) loadPeaks(ctx context.Context) (err error) {
	binning := &in.recipe.Reading.Binning
	in.files, in.sources.Peaks = append(in.files, in.peaks), recordedPath(in.peaks)
	if m, _ := somrpm.LoadContext(ctx, in.peaks); m != nil { // anything else is a list
		if binning.Bins = m.Info().Reading.Binning.Bins; binning.Bins == nil {
			return fmt.Errorf("%s has no summed peaks", in.peaks)
		}
		return nil
	}
	*binning, err = cubefile.LoadPeaks(in.peaks, *binning)
	return err
}

// open reads one cube.
func (in *input) open(ctx context.Context, path string) (*hyperspectral.Cube, error) {
	if err := in.readLists(ctx, path); err != nil {
		return nil, err
	}
	return cubefile.Path(path).Open(ctx, in.recipe.Reading)
}

// openFor reads files as the model's own cubes were read.
func (in *input) openFor(
	ctx context.Context,
	m *somrpm.SOMRPMModel,
	paths ...string,
) (cubes hyperspectral.Cubes, err error) {
	images := m.Images()
	if images == nil {
		return nil, somrpm.ErrNoImage
	}
	if err := in.readLists(ctx); err != nil {
		return nil, err
	}
	for _, path := range paths {
		name := filepath.Base(path)
		own := max(slices.IndexFunc(images, func(image *somrpm.Image) bool { return image.Info().Name == name }), 0)
		cube, err := cubefile.Path(path).Open(ctx, readings.Like(in.recipe.Reading, images[own].Info(), name))
		if err != nil {
			return nil, errors.Join(err, cubes.Close())
		}
		cubes = append(cubes, cube)
	}
	return cubes, nil
}

// cubesVar defines --cube. It may be repeated or, where splitCubes sorts out the arguments, followed by more.
func cubesVar(cmd *cobra.Command, paths *[]string, usage string) {
	cmd.Flags().StringArrayVar(paths, "cube", nil, "the model's `CUBE`, or each of several"+usage)
}

func requiredCubesVar(cmd *cobra.Command, paths *[]string) {
	cubesVar(cmd, paths, "")
	_ = cmd.MarkFlagRequired("cube") // it fails only for an undefined flag
}

// splitCubes moves to the cubes those of some arguments that are files, and not names in the model.
func splitCubes(m *somrpm.SOMRPMModel, args []string, cubes *[]string) (names []string) {
	known := regionNames(m)
	for _, image := range m.Images() {
		known = append(known, image.Name())
	}
	for _, arg := range args {
		if _, err := os.Stat(arg); err == nil && len(*cubes) > 0 && !slices.Contains(known, arg) {
			*cubes = append(*cubes, arg)
		} else {
			names = append(names, arg)
		}
	}
	return names
}

// sayChoices names what was taken or left out without being asked for, and how to do otherwise.
func sayChoices(cmd *cobra.Command, cube hyperspectral.Info) {
	if cube.Reading.Variable != "" {
		say(cmd, "Variable: %s", cube.Reading.Variable)
	}
	if cube.MaskFile != "" {
		say(cmd, "%s lies beside the cube, and was applied; --no-sidecar-mask ignores it", cube.MaskFile)
	}
	if len(cube.BadChannels) > 0 {
		say(cmd, "Bad or missing channels, which a fit leaves out: %v", cube.BadChannels)
	}
	if cube.LeftOut != nil && cube.LeftOut.Outliers.Count()+len(cube.LeftOut.Spikes) > 0 {
		say(cmd, "Hot pixels were left out; --keep-outliers keeps them")
	}
}

func sayLeftOut(cmd *cobra.Command, cube hyperspectral.Info) {
	if left := cube.LeftOut.String(); left != "" {
		say(cmd, "Left out: %s", left)
	}
}

func regionNames(m *somrpm.SOMRPMModel) []string { return regions.Names(m.Regions()) }
