package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/holdout"
	"github.com/somrpm/somrpm/internal/phases"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/internal/unmixing"
	"github.com/somrpm/somrpm/roi"
)

// mostPureSpectra bounds the work for each pixel.
const mostPureSpectra = 40

// UnmixOptions are the settings of Unmix. At most one is given.
type UnmixOptions struct {
	// Count is the number of pure spectra to find. By default the held-out data choose it.
	Count int `json:"count,omitempty"`
	// Regions names some whose mean spectra are the pure ones.
	Regions []string `json:"regions,omitempty"`
	// Spectra has a known pure spectrum in each row or pixel, as those of an earlier Mixture do.
	Spectra *hyperspectral.Cube `json:"-"`
}

// A Mixture is some pure spectra, and each pixel's share of each.
type Mixture struct {
	Names []string
	// Spectra is a table with a row for each name, in the cubes' units. Channels that the model leaves out may be 0.
	Spectra *hyperspectral.Cube
	// Shares has a cube for each of the model's images, with a channel for each name. A pixel's shares are not
	// negative, and sum to 1. Pixels that are masked or have no signal are masked, and hold NaN.
	Shares hyperspectral.Cubes
	// Unexplained has one channel for the same pixels: the root mean square of what the blend leaves, in units of
	// the scatter of pixels about their neurons. So it is about 1 where only noise is left.
	Unexplained hyperspectral.Cubes
	// MeanShares has a row for each image.
	MeanShares [][]float64
	// Notes say, each in a clause, how the spectra were chosen and the shares found.
	Notes []string
}

// Unmix takes each pixel of a model's own cubes for a blend of a few pure spectra, and finds their shares.
// To use them on another sample, apply the model to it, and give the Spectra as known.
func Unmix(
	ctx context.Context, m *somrpm.SOMRPMModel, opts UnmixOptions, cubes ...*hyperspectral.Cube,
) (*Mixture, error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	sample, images, err := sampleOf(ctx, m, cubes)
	if err != nil {
		return nil, err
	}
	x, info := new(Mixture), images[0].Info()
	var pure [][]float64
	switch {
	case opts.Spectra != nil:
		pure, err = x.takeKnown(ctx, opts.Spectra, info)
	case opts.Regions != nil:
		pure, err = x.takeRegions(ctx, m, images, opts.Regions)
	default:
		pure, err = x.find(ctx, sample, opts.Count)
	}
	if err != nil {
		return nil, err
	}
	x.Spectra, err = cubeOf(slices.Concat(pure...), hyperspectral.Info{
		Shape:     []int{len(pure), 1},
		Channels:  info.Channels,
		Labels:    info.Labels,
		LabelKind: info.LabelKind,
		RowNames:  x.Names,
	})
	if err != nil {
		return nil, err
	}
	if err := x.share(ctx, images, sample, pure, m.Steps()); err != nil {
		return nil, err
	}
	return x, nil
}

func (opts UnmixOptions) check() error {
	switch {
	case opts.Count != 0 && (opts.Regions != nil || opts.Spectra != nil), opts.Regions != nil && opts.Spectra != nil:
		return errors.New("give only one of a count, regions and known spectra")
	case opts.Count < 0,
		max(opts.Count, len(opts.Regions)) > mostPureSpectra,
		opts.Regions != nil && len(opts.Regions) == 0:
		return fmt.Errorf("unmixing takes from 1 to %d materials", mostPureSpectra)
	}
	return nil
}

func numberedMaterials(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf("material %d", i))
	}
	return names
}

func (x *Mixture) find(ctx context.Context, sample *phases.Sample, count int) ([][]float64, error) {
	pure, confirmed, err := sample.Pure(ctx, count)
	x.Names = numberedMaterials(len(pure))
	held := "the held-out data (" + sample.Method.String() + ")"
	switch {
	case confirmed == 0:
		x.Notes = []string{"the count was given, and a table of values that are not counts has no held-out data to check it"}
	case count == 0:
		x.Notes = []string{"the count was chosen by " + held}
	default:
		x.Notes = []string{fmt.Sprintf("the count was given, and %s would choose %d", held, confirmed)}
	}
	if sample.Method == holdout.Counts {
		x.Notes = append(x.Notes, "an abundance is a fraction of the pixel's counts")
	}
	return pure, err
}

func (x *Mixture) takeRegions(
	ctx context.Context, m *somrpm.SOMRPMModel, images []holdout.Image, names []string,
) (pure [][]float64, _ error) {
	for _, name := range names {
		mean, err := regionMean(ctx, m, images, name)
		if err != nil {
			return nil, err
		}
		pure = append(pure, mean)
	}
	x.Names, x.Notes = slices.Clone(names), []string{"the spectra are the means of regions"}
	return pure, nil
}

// regionMean takes the values that will be unmixed, which are not the measured ones if the samples are levelled.
func regionMean(ctx context.Context, m *somrpm.SOMRPMModel, images []holdout.Image, name string) ([]float64, error) {
	sum, pixels := make([]float64, images[0].Channels), 0
	for i, image := range m.Images() {
		region, err := image.Region(name)
		if err != nil {
			return nil, err
		}
		usable := images[i].Mask()
		own := hyperspectral.NewMask(
			images[i].Shape,
			func(pixel int) bool { return region.Mask.Has(pixel) && usable.Has(pixel) },
		)
		if own.Count() == 0 {
			continue
		}
		part, err := roi.Summarise(ctx, images[i].Cube, &roi.Region{Name: name, Mask: own})
		if err != nil {
			return nil, err
		}
		floats.AddScaled(sum, float64(part.Pixels), part.Mean)
		pixels += part.Pixels
	}
	if pixels == 0 {
		return nil, fmt.Errorf("the region %q has no pixels", name)
	}
	floats.Scale(1/float64(pixels), sum)
	return sum, nil
}

func (x *Mixture) takeKnown(
	ctx context.Context, known *hyperspectral.Cube, wanted hyperspectral.Info,
) (pure [][]float64, _ error) {
	conformed, err := known.Conform(ctx, wanted)
	if err != nil {
		return nil, fmt.Errorf("the known spectra: %w", err)
	}
	count := known.Shape.Pixels()
	if conformed.Channels != wanted.Channels || count > mostPureSpectra {
		return nil, fmt.Errorf(
			"there are %d known spectra of %d channels, but there must be up to %d, of %d: one in each row",
			count,
			known.Channels,
			mostPureSpectra,
			wanted.Channels,
		)
	}
	x.Names, x.Notes = known.Info().RowNames, []string{
		"the spectra were given, and an abundance of 1 is one of them at its own scale",
	}
	if len(x.Names) != count {
		x.Names = numberedMaterials(count)
	}
	for i, name := range x.Names {
		spectrum := make([]float64, wanted.Channels)
		if err := conformed.ReadPixels(spectrum, i); err != nil {
			return nil, err
		}
		for _, c := range wanted.BadChannels {
			spectrum[c] = 0
		}
		if c := slices.IndexFunc(spectrum, func(v float64) bool { return !tabular.Usable(v) }); c >= 0 {
			return nil, fmt.Errorf("the known spectrum %q has no value in channel %s", name, wanted.Label(c))
		}
		pure = append(pure, spectrum)
	}
	return pure, nil
}

// share finds the shares in each image.
func (x *Mixture) share(
	ctx context.Context, images []holdout.Image, sample *phases.Sample, pure [][]float64, steps hyperspectral.Steps,
) (err error) {
	if steplist.Has(steps, hyperspectral.Level) {
		x.Notes = append(x.Notes, "the samples were levelled first")
	}
	var operation holdout.Basis
	if background := steplist.Background(steps); background != nil {
		x.Notes = append(x.Notes, "the abundances are fitted "+steplist.Basis(background))
		if operation, err = background.Operation(images[0].Channels); err != nil {
			return err
		}
	}
	unmixer, err := unmixing.New(pure, sample.Whiten(operation), sample.AreAmounts)
	if err != nil {
		return err
	}
	isTable := func(image holdout.Image) bool { return image.Shape.IsTable() }
	denoise := len(pure) > 1 && !slices.ContainsFunc(images, isTable) &&
		(sample.Method == holdout.Counts || steplist.Has(steps, hyperspectral.Denoise))
	if denoise {
		x.Notes = append(x.Notes, "the abundances are denoised")
	}
	for _, image := range images {
		hasSignal := func(pixel int) bool { return sample.HasSignal(image.Neuron(pixel)) }
		result, err := unmixer.Unmix(ctx, image.Cube, hasSignal, denoise)
		if err != nil {
			return err
		}
		if err := x.add(result, image.Info()); err != nil {
			return err
		}
		ctx = budget.Reserve(ctx, 4*int64(len(result.Shares)+len(result.Unexplained)))
	}
	return nil
}

func (x *Mixture) add(result *unmixing.Result, own hyperspectral.Info) error {
	count := len(x.Names)
	info := hyperspectral.Info{
		Name:         own.Name,
		Shape:        own.Shape,
		RowNames:     own.RowNames,
		Georeference: own.Georeference,
		PixelSize:    own.PixelSize,
		PixelHeight:  own.PixelHeight,
		PixelDepth:   own.PixelDepth,
		Mask: hyperspectral.NewMask(
			own.Shape,
			func(pixel int) bool { return !math.IsNaN(float64(result.Unexplained[pixel])) },
		),
	}
	if blank := own.Measured() - info.Mask.Count(); blank > 0 {
		x.Notes = append(x.Notes, fmt.Sprintf("%s of %s with no signal got no abundances",
			english.Plural(blank, "pixel", ""), cmp.Or(own.Name, "the cube")))
	}
	means := make([]float64, count)
	for i, share := range result.Shares {
		if info.Mask.Has(i / count) {
			means[i%count] += float64(share) / float64(info.Mask.Count())
		}
	}
	info.Channels, info.Labels = count, x.Names
	shares, errShares := cubeOf(result.Shares, info)
	info.Channels, info.Labels = 1, []string{"unexplained"}
	unexplained, err := cubeOf(result.Unexplained, info)
	x.Shares = append(x.Shares, shares)
	x.Unexplained = append(x.Unexplained, unexplained)
	x.MeanShares = append(x.MeanShares, means)
	return cmp.Or(errShares, err)
}

func cubeOf(values any, info hyperspectral.Info) (*hyperspectral.Cube, error) {
	cube, err := hyperspectral.New(values, append(slices.Clone(info.Shape), info.Channels)...)
	if err != nil {
		return nil, err
	}
	info.Type = cube.Info().Type
	return cube.WithInfo(info)
}

// String gives the notes, and each material's mean share of each image.
func (x *Mixture) String() string {
	header, rows := []string{"Mean abundance of"}, make([][]string, len(x.Names))
	for _, image := range x.Shares {
		header = append(header, cmp.Or(image.Info().Name, "the cube"))
	}
	for i, name := range x.Names {
		rows[i] = []string{name}
		for _, means := range x.MeanShares {
			rows[i] = append(rows[i], fmt.Sprintf("%.1f%%", 100*means[i]))
		}
	}
	clauses := append([]string{english.Plural(len(x.Names), "material", "")}, x.Notes...)
	return strings.Join(clauses, "; ") + "\n" + strings.TrimSuffix(sheet.Text(header, rows), "\n")
}
