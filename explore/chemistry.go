package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/masks"
	"github.com/somrpm/somrpm/internal/naming"
	"github.com/somrpm/somrpm/internal/spectral"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/study"
)

var errNoCube = errors.New("that needs the cube: start the explorer with it")

// spectrum gives that of a neuron, of the pixel at x and y, of a region, or else of the whole cube.
func (r request) spectrum() (any, error) {
	view, plane, err := r.view()
	switch {
	case err != nil:
		return nil, err
	case r.query.Has("neuron"):
		return r.neuronSpectrum()
	case r.cube == nil:
		return nil, errNoCube
	case !r.query.Has("x"):
		mean, err := r.meanSpectrum(view.Region)
		if err != nil {
			return nil, err
		}
		described := describeSpectrum(mean)
		described.Dropped = r.droppedChannels()
		return described, nil
	}
	x, errX := r.number("x")
	y, errY := r.number("y")
	isInside := image.Pt(x, y).In(image.Rect(0, 0, plane.Width, plane.Height))
	if errX != nil || errY != nil || !isInside || !masks.Placed(r.image.Info()).Has(plane.Pixel(x, y)) {
		return nil, errors.New("there is no measured pixel there")
	}
	values, err := r.cube.Spectrum(r.cube.Shape.Place(plane.Pixel(x, y))...)
	return object{"mean": values}, err
}

// meanSpectrum is that of a region's pixels in the request's image or, with no name, of all.
func (r request) meanSpectrum(name string) (*roi.Spectrum, error) {
	if r.cube == nil {
		return nil, errNoCube
	}
	if name == "" {
		return meanOfAll(r.ctx, r.cube)
	}
	region, err := r.image.Region(name)
	if err != nil {
		return nil, err
	}
	return roi.Summarise(r.ctx, r.cube, region)
}

func meanOfAll(ctx context.Context, cube *hyperspectral.Cube) (*roi.Spectrum, error) {
	return roi.Summarise(
		ctx,
		cube,
		&roi.Region{Name: "all pixels", Mask: hyperspectral.NewMask(cube.Shape, cube.Mask().Has)},
	)
}

func (r request) neuronSpectrum() (any, error) {
	k, err := r.number("neuron")
	if err != nil || k < 0 || k >= r.model.SOM.Lattice.Len() {
		return nil, errors.New("there is no such neuron")
	}
	seen, err := r.model.Steps().Describe(r.model.Info())
	weights := r.model.SOM.Weights.RawRowView(k)
	spectrum := roi.Spectrum{Name: fmt.Sprint("neuron ", k), Labels: seen.Labels, LabelKind: seen.LabelKind, Mean: weights}
	return describeSpectrum(&spectrum), err
}

// droppedChannels lists those that the fit did not use.
func (r request) droppedChannels() (dropped []int) {
	isKept, info := steplist.Keeps(r.model.Steps()), r.cube.Info()
	for c := range info.Channels {
		if !isKept(c) || slices.Contains(info.BadChannels, c) {
			dropped = append(dropped, c)
		}
	}
	return dropped
}

type describedSpectrum struct {
	*roi.Spectrum
	Axis       string   `json:"axis,omitempty"`
	Short      []string `json:"short,omitempty"`
	Continuous bool     `json:"continuous"`
	Features   []int    `json:"features"`
	Dropped    []int    `json:"dropped,omitempty"`
}

func describeSpectrum(s *roi.Spectrum) describedSpectrum {
	isContinuous := spectral.IsContinuous(s.Labels, s.Mean)
	return describedSpectrum{
		Spectrum: s, Axis: naming.Typeset(s.LabelKind), Short: evenLabels(s.Labels),
		Continuous: isContinuous, Features: spectral.Features(s.Mean, isContinuous),
	}
}

// evenLabels gives numbers the same decimals: as many as any needs, but beyond two only to tell them apart.
func evenLabels(labels []string) []string {
	const usual, most = 2, 6
	values := make([]float64, len(labels))
	for c, label := range labels {
		var err error
		if values[c], err = strconv.ParseFloat(label, 64); err != nil || math.Abs(values[c]) >= 1e6 {
			return labels
		}
	}
	for decimals := range most + 1 {
		even, isExact, distinct := make([]string, len(labels)), true, map[string]bool{}
		for c, v := range values {
			even[c] = strconv.FormatFloat(v, 'f', decimals, 64)
			rounded, _ := strconv.ParseFloat(even[c], 64)
			isExact, distinct[even[c]] = isExact && rounded == v, true
		}
		if isExact || decimals >= usual && len(distinct) == len(labels) {
			return even
		}
	}
	return labels
}

// leadingEffects returns the strongest, in order, with the rows shared evenly among the regions that are higher.
func leadingEffects(ranking []roi.Effect, rows int) (leading []roi.Effect) {
	byRegion := map[int][]roi.Effect{}
	for _, e := range ranking {
		if e.Size > 0 {
			byRegion[e.High] = append(byRegion[e.High], e)
		}
	}
	leading = []roi.Effect{}
	for turn := range rows {
		for _, region := range slices.Sorted(maps.Keys(byRegion)) {
			if own := byRegion[region]; turn < len(own) && len(leading) < rows {
				leading = append(leading, own[turn])
			}
		}
	}
	slices.SortStableFunc(leading, func(a, b roi.Effect) int { return cmp.Compare(b.Size, a.Size) })
	return leading
}

func (r request) compare() (*roi.Comparison, error) {
	if r.cube == nil {
		return nil, errNoCube
	}
	opts := study.CompareOptions{Within: r.query.Get("within")}
	opts.DropShared = r.query.Get("dropShared") == "true"
	opts.Raw = r.query.Get("raw") == "true"
	return study.Compare(r.ctx, r.model, r.cubes, opts, r.query["name"]...)
}

// dialogFigureWidth keeps the text of two figures side by side legible.
const dialogFigureWidth = 0.09

func (r request) comparison() (any, error) {
	c, err := r.compare()
	if err != nil {
		return nil, err
	}
	var names []string
	emptyPixels := 0
	for i, s := range c.Spectra {
		names, emptyPixels = append(names, s.Name), emptyPixels+s.Pixels-c.Ranked[i].Pixels
	}
	difference := func(c *roi.Comparison) (*chart.Figure, error) { return chart.Difference(c.Spectra[0], c.Spectra[1]) }
	figures := []func(*roi.Comparison) (*chart.Figure, error){difference, chart.Loadings, chart.Scores, chart.Confusion}
	if c.DepthShares != nil {
		figures = append(figures, chart.DepthShares)
	}
	var pictures []string
	for _, draw := range figures {
		figure, err := draw(c)
		if err == nil {
			figure, err = figure.Printed(chart.Print{Width: dialogFigureWidth})
		}
		if err != nil {
			return nil, err
		}
		pictures = append(pictures, figure.SVG())
	}
	const rows = 50
	ranking, labels := leadingEffects(c.Ranking, rows), hyperspectral.Info{Labels: evenLabels(c.Spectra[0].Labels)}
	for i, e := range ranking {
		ranking[i].Label = labels.Label(e.Channel)
	}
	return object{
		"names":    names,
		"ranking":  ranking,
		"empty":    emptyPixels,
		"caution":  naming.ComparisonCaution,
		"accuracy": c.Accuracy(),
		"basis":    steplist.Basis(c.Normalisation),
		"figures":  pictures,
	}, nil
}
