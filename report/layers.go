package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/ions"
	"github.com/somrpm/somrpm/internal/modelfile"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/study"
)

// A Layer is one thing that can be shown at each pixel.
type Layer struct {
	Kind LayerKind `json:"kind"`
	// Channels count in the original cube. An Ion has one, and an Overlay two or three.
	Channels []int `json:"channels,omitempty"`
	// Ions follow the Channels, and count with them. Each is a label, a sum "23+39", a window "20..30" or a ratio
	// "(23+39)/total", perhaps after the word "normalised". A ratio is NaN where its denominator is nearly empty.
	Ions []string `json:"ions,omitempty"`
	// Limits are the low and the high end of the colour bar. An Overlay takes one pair, or one for each of its ions.
	Limits [][2]float64 `json:"limits,omitempty"`
	// Unit replaces the colour bar's label.
	Unit string `json:"unit,omitempty"`
}

func (l Layer) formulas(cube hyperspectral.Info) ([]ions.Formula, error) {
	formulas, err := ions.Channels(cube, l.Channels)
	if err != nil {
		return nil, err
	}
	for _, text := range l.Ions {
		formula, err := ions.Parse(cube, text)
		if err != nil {
			return nil, err
		}
		formulas = append(formulas, formula)
	}
	return formulas, nil
}

// A LayerKind says what a layer shows.
type LayerKind string

// The kinds of layer. All but the first two need the cube.
const (
	SimilarityLayer LayerKind = "similarity"
	SegmentsLayer   LayerKind = "segments"
	NoveltyLayer    LayerKind = "novelty"
	TotalLayer      LayerKind = "total"
	IonLayer        LayerKind = "ion"
	OverlayLayer    LayerKind = "overlay"
)

// FigureOptions are the settings of Figures and Images.
type FigureOptions struct {
	View somrpm.View `json:"view"`
	// Layers each get a figure, and together with the similarity map they make panel.png.
	Layers []Layer `json:"layers,omitempty"`
	// Cubes are the model's own.
	Cubes hyperspectral.Cubes `json:"-"`
	// Denoised shows ions and overlays as the estimate of their signal.
	Denoised bool `json:"denoised,omitempty"`
	// Ramp is the colour map of whatever has a colour bar. If it is set, the histogram SOM has one too.
	Ramp render.Ramp `json:"ramp,omitempty"`
	// Outlines name the regions to outline on each map.
	Outlines []string `json:"outlines,omitempty"`
	// Title replaces that of the similarity map.
	Title string      `json:"title,omitempty"`
	Print chart.Print `json:"print,omitzero"`
	// Components are channels whose planes to draw, counted after preprocessing.
	Components []int `json:"components,omitempty"`
}

func (o FigureOptions) check(m *somrpm.SOMRPMModel) error {
	if _, err := m.Palette(o.View); err != nil {
		return err
	}
	if o.View.Image != "" {
		return errors.New("figures are of all a model's images, so their view cannot name one")
	}
	for _, name := range o.Outlines {
		if _, err := m.Region(name); err != nil {
			return err
		}
	}
	return cmp.Or(o.Print.Check(), o.Ramp.Check(), checkSlice(samplesOf(m), o.View.Slice))
}

// dressed gives a picture of one of a model's images its outlines, colour map and size and, if it has none, the title.
func (o FigureOptions) dressed(shown chart.Image, m *somrpm.SOMRPMModel, name string) (chart.Image, error) {
	image, err := m.Image(name)
	if err != nil {
		return shown, err
	}
	for _, name := range o.Outlines {
		region, err := image.Region(name)
		if err != nil {
			return shown, err
		}
		shown.Outlined = append(shown.Outlined, region)
	}
	if shown.Scale == nil && shown.Legend == nil && o.Title != "" {
		shown.Sample, shown.Title = "", o.Title
	}
	return shown.InRamp(o.Ramp), nil
}

// Images returns each of the Layers, for each of a model's images. An ion, or the total, has one scale in all.
func Images(ctx context.Context, m *somrpm.SOMRPMModel, opts FigureOptions) (all [][]chart.Image, err error) {
	if err := cmp.Or(m.Check(), opts.Ramp.Check()); err != nil {
		return nil, err
	}
	source := layerSource{model: m, view: opts.View}
	needsCube := func(l Layer) bool { return l.Kind != SimilarityLayer && l.Kind != SegmentsLayer }
	if slices.ContainsFunc(opts.Layers, needsCube) {
		bound, err := m.Bind(ctx, opts.Cubes...)
		if err != nil {
			return nil, err
		}
		source.cubes = bound.Cubes()
	}
	if slices.ContainsFunc(opts.Layers, func(l Layer) bool { return l.Kind == TotalLayer }) {
		if source.totals, err = totalsOf(ctx, source.cubes); err != nil {
			return nil, err
		}
	}
	var formulas []ions.Formula
	starts := []int{0} // of each layer's formulas
	for _, layer := range opts.Layers {
		own, err := layer.formulas(m.Info())
		if err != nil {
			return nil, err
		}
		formulas = append(formulas, own...)
		starts = append(starts, len(formulas))
	}
	read := make([][]chart.Image, len(m.Images()))
	if len(formulas) > 0 {
		if source.cubes == nil {
			return nil, errors.New("only an ion or an overlay has channels")
		}
		read, err = readIons(ctx, m, source.cubes, opts.Denoised, steplist.Normalisation(m.Steps()), formulas)
		if err != nil {
			return nil, err
		}
	}
	for i, image := range m.Images() {
		layers := make([]chart.Image, len(opts.Layers))
		for j, layer := range opts.Layers {
			if layers[j], err = source.draw(ctx, layer, i, image, read[i][starts[j]:starts[j+1]]); err == nil {
				layers[j], err = opts.dressed(layers[j], m, image.Name())
			}
			if err != nil {
				return nil, err
			}
		}
		all = append(all, layers)
	}
	return all, nil
}

type layerSource struct {
	model  *somrpm.SOMRPMModel
	view   somrpm.View
	cubes  hyperspectral.Cubes
	totals []chart.Image
}

func (s layerSource) draw(
	ctx context.Context, layer Layer, i int, image *somrpm.Image, ions []chart.Image,
) (chart.Image, error) {
	parts, err := s.parts(ctx, layer.Kind, i, image, ions)
	if err == nil {
		parts, err = layer.scaled(parts...)
	}
	switch {
	case err != nil:
		return chart.Image{}, err
	case layer.Kind == OverlayLayer:
		return chart.Overlay(parts...)
	}
	return parts[0], nil
}

// parts returns the ions of an overlay, or the one image of any other layer.
func (s layerSource) parts(
	ctx context.Context, kind LayerKind, i int, image *somrpm.Image, ions []chart.Image,
) ([]chart.Image, error) {
	only := func(shown chart.Image, err error) ([]chart.Image, error) { return []chart.Image{shown}, err }
	switch {
	case kind == SimilarityLayer:
		s.view.Image = image.Name()
		return only(chart.Similarity(s.model, s.view))
	case kind == SegmentsLayer:
		return only(chart.ClassMapOf(study.Kept(s.model), image))
	case kind == NoveltyLayer:
		scores, err := novelty.Score(ctx, s.model, s.cubes[i])
		return only(chart.Novelty(image.Info(), scores), err)
	case kind == TotalLayer:
		return only(s.totals[i], nil)
	case kind == IonLayer && len(ions) == 1, kind == OverlayLayer && len(ions) > 0:
		return ions, nil
	}
	return nil, fmt.Errorf("there is no layer %q of %d channels", kind, len(ions))
}

// stem names a layer's file, as in ion-184.07.
func (l Layer) stem(cube hyperspectral.Info) string { return sheet.FileName(l.spelt(cube)) }

func (l Layer) spelt(cube hyperspectral.Info) string {
	parts := []string{string(l.Kind)}
	formulas, _ := l.formulas(cube) // drawing has checked them
	for _, formula := range formulas {
		parts = append(parts, formula.Stem())
	}
	if len(parts) == 1 {
		return parts[0] + "-map"
	}
	return strings.Join(parts, "-")
}

// claim returns the layer's stem, with a number if another has it, as "Na*" and "Na?" would.
func (l Layer) claim(taken map[string]Layer, cube hyperspectral.Info) (stem string, isNew bool) {
	stem = l.stem(cube)
	for n := 2; ; n++ {
		other, isTaken := taken[stem]
		if !isTaken || other.spelt(cube) == l.spelt(cube) {
			taken[stem] = l
			return stem, !isTaken
		}
		stem = fmt.Sprint(l.stem(cube), "_", n)
	}
}

func (fs *Files) layers(ctx context.Context, m *somrpm.SOMRPMModel, opts FigureOptions) error {
	if len(opts.Layers) == 0 {
		return nil
	}
	opts.Layers = append([]Layer{{Kind: SimilarityLayer}}, opts.Layers...)
	all, err := Images(ctx, m, opts)
	if err != nil {
		return err
	}
	shown := partsNamed(m, opts.Outlines...)
	if slices.ContainsFunc(opts.Layers, func(l Layer) bool { return l.Kind == SegmentsLayer }) {
		shown = append(shown, modelfile.SegmentsPart)
	}
	fs.showing(shown, func() {
		fs.eachSample(samplesOf(m), func(i int, s sample) {
			drawn := map[string]Layer{}
			for j, layer := range opts.Layers {
				stem, isNew := layer.claim(drawn, s.Info)
				if j > 0 && isNew {
					fs.figure(stem, ready(all[i][j]), opts.View.Slice)
					if layer.Kind == IonLayer {
						fs.values(stem, all[i][j])
					}
				}
			}
			addDrawing(fs, "panel", func(context.Context) (*chart.Figure, error) {
				return chart.Images(planeFor(opts.View.Slice, all[i][0]), all[i]...)
			})
		})
	})
	return nil
}
