package report

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/export"
	"github.com/somrpm/somrpm/internal/slicing"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/roi"
)

// IonOptions say how ion images are drawn.
type IonOptions struct {
	// Slice is the plane of a volume.
	Slice hyperspectral.Slice `json:"slice,omitzero"`
	// Denoised shows the estimate of the signal, in place of the measured values.
	Denoised bool `json:"denoised,omitempty"`
}

// A markerSet is some groups of pixels, each against the rest.
type markerSet struct {
	groups    []chart.Key
	contrasts []roi.Contrast
	basis     hyperspectral.Steps
}

func namesOf(keys []chart.Key) (names []string) {
	for _, key := range keys {
		names = append(names, key.Name)
	}
	return names
}

// markers adds a heat map, and each image's best markers as ion images and, for a volume, as curves against depth.
func (fs *Files) markers(
	prefix string, m *somrpm.SOMRPMModel, own hyperspectral.Cubes, set markerSet, opts IonOptions,
) error {
	const fewestIons, mostIons = 6, 16
	m = new(*m)
	samples := samplesOf(m)
	channels := roi.LeadingChannels(min(max(len(set.groups), fewestIons), mostIons), set.contrasts...)
	if len(channels) == 0 { // the groups do not differ
		return checkSlice(samples, opts.Slice)
	}
	addDrawing(fs, prefix+"heat-map", func(context.Context) (*chart.Figure, error) {
		return chart.Markers(set.groups, set.contrasts, steplist.Basis(set.basis))
	})
	all := once(func(ctx context.Context) (*[][]chart.Image, error) {
		ions, err := readIons(ctx, m, own, opts.Denoised, set.basis, channels)
		return &ions, err
	})
	fs.eachSample(samples, func(i int, s sample) {
		read := func(ctx context.Context) ([]chart.Image, error) {
			ions, err := all(ctx)
			if err != nil {
				return nil, err
			}
			return (*ions)[i], nil
		}
		if !s.Shape.IsTable() {
			addDrawingFrom(fs, prefix+"ions", read, func(ions []chart.Image) (*chart.Figure, error) {
				return ionFigure(ions, opts.Slice)
			})
		}
		if s.Shape.IsVolume() {
			fs.ionDepths(prefix+"ion-depths", s.Info, read)
		}
	})
	return checkSlice(samples, opts.Slice)
}

func ionFigure(ions []chart.Image, slice hyperspectral.Slice) (_ *chart.Figure, err error) {
	panels := make([]chart.Panel, len(ions))
	for i, ion := range ions {
		if panels[i], err = ion.Panel(slice); err != nil {
			return nil, err
		}
	}
	return chart.Pictures(panels...)
}

// readIons applies a normalisation only if it takes off a baseline, which would otherwise be all that the images show.
func readIons(
	ctx context.Context, m *somrpm.SOMRPMModel, own hyperspectral.Cubes,
	denoised bool, normalisation hyperspectral.Steps, channels []int,
) (_ [][]chart.Image, err error) {
	shown, treatment := slices.Clone(own), ""
	treat := func(name string, steps hyperspectral.Steps) {
		for i := 0; i < len(shown) && err == nil; i++ {
			shown[i], err = steplist.InOriginalChannels(ctx, shown[i], steps)
		}
		treatment += ", " + name
	}
	if denoised {
		treat("denoised", denoising(m.Steps()))
	}
	if steplist.Has(normalisation, hyperspectral.Baseline) || steplist.Has(normalisation, hyperspectral.Derivative) {
		treat("corrected", normalisation)
	}
	if err != nil {
		return nil, err
	}
	ions, err := chart.Ions(ctx, shown, channels...)
	for _, images := range ions {
		for i := range images {
			images[i].Treatment = treatment
		}
	}
	return ions, err
}

// denoising returns the steps that denoise the channels which a model's steps keep at first, in their original units.
func denoising(steps hyperspectral.Steps) hyperspectral.Steps {
	if first := slices.IndexFunc(steps, func(s hyperspectral.Step) bool { return len(s.Channels) == 0 }); first >= 0 {
		steps = steps[:first]
	}
	return append(steps, hyperspectral.Step{Kind: hyperspectral.Denoise})
}

// ionDepths adds each ion's mean at each depth of a volume. The chart shows it as a share of the curve's highest.
func (fs *Files) ionDepths(name string, cube hyperspectral.Info, read func(context.Context) ([]chart.Image, error)) {
	addDrawingFrom(fs, name, read, func(ions []chart.Image) (*chart.Figure, error) {
		var keys []chart.Key
		curves, err := depthMeans(cube, ions)
		if err != nil {
			return nil, err
		}
		for i, curve := range curves {
			keys = append(keys, chart.Key{Name: ions[i].Title, Colour: colours.Series(i)})
			if top := floats.Norm(curve, math.Inf(1)); top > 0 {
				floats.Scale(1/top, curve)
			}
		}
		return chart.DepthCurves("Channels by depth"+ions[0].Treatment, "Mean, over its highest", cube.PixelDepth, keys, curves)
	})
	fs.add(name+".csv", func(ctx context.Context, w io.Writer) error {
		ions, errRead := read(ctx)
		curves, err := depthMeans(cube, ions)
		if err := cmp.Or(errRead, err); err != nil {
			return err
		}
		var headings []string
		for _, ion := range ions {
			headings = append(headings, ion.Title+ion.Treatment)
		}
		return export.Depths(w, cube, headings, curves)
	})
}

func depthMeans(cube hyperspectral.Info, ions []chart.Image) (curves [][]float64, err error) {
	curves = make([][]float64, len(ions))
	for i := 0; i < len(ions) && err == nil; i++ {
		curves[i], err = slicing.DepthMeans(cube, ions[i].Values)
	}
	return curves, err
}
