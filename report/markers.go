package report

import (
	"context"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/cubeinfo"
	"github.com/somrpm/somrpm/internal/export"
	"github.com/somrpm/somrpm/internal/ions"
	"github.com/somrpm/somrpm/internal/naming"
	"github.com/somrpm/somrpm/internal/slicing"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/roi"
)

// IonOptions say how ion images are drawn.
type IonOptions struct {
	// Slice is the plane of a volume. By default, each figure has the one that shows most.
	Slice hyperspectral.Slice `json:"slice,omitzero"`
	// Denoised shows the estimate of the signal, in place of the measured values.
	Denoised bool `json:"denoised,omitempty"`
}

// A markerSet is some groups of pixels, each against the rest.
type markerSet struct {
	groups    []chart.Key
	contrasts []roi.Contrast
	basis     hyperspectral.Steps
	scope     string
}

// marked names the group that a channel marks best. Being high in one counts for more than being low in any.
func (set markerSet) marked(channel int) (name string) {
	best := math.MaxInt
	for i, contrast := range set.contrasts {
		rank := slices.IndexFunc(contrast.Markers(), func(m roi.Marker) bool { return m.Channel == channel })
		if rank < 0 {
			continue
		}
		own := set.groups[i].Name
		if contrast[channel].Size < 0 {
			own, rank = "Low in "+own, rank+len(contrast)
		}
		if rank < best {
			name, best = own, rank
		}
	}
	return name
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
		basis := steplist.Basis(set.basis) + set.scope
		if kind := m.Info().LabelKind; kind != "" {
			basis += "; by " + naming.Typeset(kind)
		}
		return chart.Markers(set.groups, set.contrasts, basis)
	})
	all := once(func(ctx context.Context) (*[][]markerIon, error) {
		ions, err := paintIons(ctx, m, own, set.basis, channels, opts)
		return &ions, err
	})
	fs.eachSample(samples, func(i int, s sample) {
		read := func(ctx context.Context) ([]markerIon, error) {
			ions, err := all(ctx)
			if err != nil {
				return nil, err
			}
			return (*ions)[i], nil
		}
		if !s.Shape.IsTable() {
			addDrawingFrom(fs, prefix+"ions", read, func(ions []markerIon) (*chart.Figure, error) {
				sheet := chart.Sheet{Title: s.name + ": Markers"}
				for j, ion := range ions {
					ion.panel.Title = set.marked(channels[j]) + ": " + ion.panel.Title
					sheet.Panels = append(sheet.Panels, ion.panel)
				}
				return sheet.Figure()
			})
		}
		if s.Shape.IsVolume() {
			fs.ionDepths(prefix+"ion-depths", s, read)
		}
	})
	return checkSlice(samples, opts.Slice)
}

// A markerIon is what the figures need of an ion's image, which is much less than its values.
type markerIon struct {
	heading, title, treatment string
	panel                     chart.Panel
	depthMeans                []float64 // of a volume
}

// paintIons returns some channels of each cube. It reads as many at a time as the memory limit allows.
func paintIons(
	ctx context.Context, m *somrpm.SOMRPMModel, own hyperspectral.Cubes, basis hyperspectral.Steps,
	channels []int, opts IonOptions,
) ([][]markerIon, error) {
	const valueBytes, colourBytes = 2 * 8, 4 // the values of several cubes are pooled in a copy
	var pixels, painted int64
	for _, cube := range own {
		plane, err := slicing.PlaneOf(cube.Shape, opts.Slice)
		if err != nil {
			return nil, err
		}
		pixels, painted = pixels+int64(cube.Shape.Pixels()), painted+int64(plane.Width*plane.Height)
	}
	spare, err := budget.Spare(ctx, "the ion images", colourBytes*painted*int64(len(channels))+valueBytes*pixels)
	if err != nil {
		return nil, err
	}
	all := make([][]markerIon, len(own))
	for batch := range slices.Chunk(channels, 1+int(spare/(valueBytes*pixels))) {
		formulas, err := ions.Channels(own[0].Info(), batch)
		if err != nil {
			return nil, err
		}
		images, err := readIons(ctx, m, own, opts.Denoised, basis, formulas)
		if err != nil {
			return nil, err
		}
		for j := range batch {
			var inEach []chart.Image
			for i := range images {
				inEach = append(inEach, images[i][j])
			}
			plane := planeFor(opts.Slice, inEach...)
			for i, image := range inEach {
				ion, err := markerIonOf(image, plane)
				if err != nil {
					return nil, err
				}
				ion.heading = formulas[j].Title() + image.Treatment
				all[i] = append(all[i], ion)
			}
		}
	}
	return all, nil
}

func markerIonOf(image chart.Image, slice hyperspectral.Slice) (ion markerIon, err error) {
	ion = markerIon{title: image.Title, treatment: image.Treatment}
	image.Sample = "" // the figure names it
	if ion.panel, err = image.Panel(slice); err == nil && image.Info.Shape.IsVolume() {
		ion.depthMeans, err = slicing.DepthMeans(image.Info, image.Values)
	}
	return ion, err
}

// ionDepths adds each ion's mean at each depth of a volume: over the curve's maximum, and on a logarithmic axis.
func (fs *Files) ionDepths(name string, s sample, read func(context.Context) ([]markerIon, error)) {
	profiles := func(ions []markerIon) (title string, keys []chart.Key, curves [][]float64) {
		for i, ion := range ions {
			keys = append(keys, chart.Key{Name: ion.title, Colour: colours.Series(i)})
			curves = append(curves, slices.Clone(ion.depthMeans))
		}
		return s.name + ": Depth profiles" + ions[0].treatment, keys, curves
	}
	addDrawingFrom(fs, name, read, func(ions []markerIon) (*chart.Figure, error) {
		title, keys, curves := profiles(ions)
		for _, curve := range curves {
			if top := floats.Norm(curve, math.Inf(1)); top > 0 {
				floats.Scale(1/top, curve)
			}
		}
		return chart.DepthCurves(title, "Mean intensity / maximum", s.PixelDepth, keys, curves)
	})
	addDrawingFrom(fs, name+"-log", read, func(ions []markerIon) (*chart.Figure, error) {
		title, keys, curves := profiles(ions)
		return chart.LogDepthCurves(title, "Mean "+strings.ToLower(cubeinfo.Quantity(s.Info)), s.PixelDepth, keys, curves)
	})
	addTableFrom(fs, name, read, func(w io.Writer, ions []markerIon) error {
		var headings []string
		var curves [][]float64
		for _, ion := range ions {
			headings, curves = append(headings, ion.heading), append(curves, ion.depthMeans)
		}
		return export.Depths(w, s.Info, headings, curves)
	})
}
