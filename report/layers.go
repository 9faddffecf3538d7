package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/modelfile"
	"github.com/somrpm/somrpm/internal/readings"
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
	// PixelSize, PixelHeight and PixelDepth, in metres, replace those of the model's images, as in a Reading.
	PixelSize   float64 `json:"pixel_size,omitempty"`
	PixelHeight float64 `json:"pixel_height,omitempty"`
	PixelDepth  float64 `json:"pixel_depth,omitempty"`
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
	if shown.Scale == nil && shown.Legend == nil {
		shown.Title = cmp.Or(o.Title, shown.Title)
	}
	sides := hyperspectral.Reading{PixelSize: o.PixelSize, PixelHeight: o.PixelHeight, PixelDepth: o.PixelDepth}
	shown.Info = readings.Override(sides, shown.Info)
	return shown.InRamp(o.Ramp), shown.Info.Check()
}

// Images returns each of the Layers, for each of a model's images. An ion has one scale in all of them.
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
	for _, layer := range opts.Layers {
		source.channels = append(source.channels, layer.Channels...)
	}
	if len(source.channels) > 0 {
		source.ions, err = readIons(ctx, m, source.cubes, opts.Denoised, steplist.Normalisation(m.Steps()), source.channels)
		if err != nil {
			return nil, err
		}
	}
	for i, image := range m.Images() {
		layers := make([]chart.Image, len(opts.Layers))
		for j, layer := range opts.Layers {
			if layers[j], err = source.draw(ctx, layer, i, image); err == nil {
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
	model    *somrpm.SOMRPMModel
	view     somrpm.View
	cubes    hyperspectral.Cubes
	channels []int
	ions     [][]chart.Image
}

func (s layerSource) draw(ctx context.Context, layer Layer, i int, image *somrpm.Image) (chart.Image, error) {
	var ions []chart.Image
	for _, channel := range layer.Channels {
		ions = append(ions, s.ions[i][slices.Index(s.channels, channel)])
	}
	switch {
	case layer.Kind == SimilarityLayer:
		s.view.Image = image.Name()
		return chart.Similarity(s.model, s.view)
	case layer.Kind == SegmentsLayer:
		classes, err := chart.ClassMapOf(study.Kept(s.model), image)
		classes.Title = "Segments"
		return classes, err
	case layer.Kind == NoveltyLayer:
		scores, err := novelty.Score(ctx, s.model, s.cubes[i])
		return chart.Novelty(image.Info(), scores), err
	case layer.Kind == TotalLayer:
		return chart.Total(ctx, s.cubes[i])
	case layer.Kind == IonLayer && len(ions) == 1:
		return ions[0], nil
	case layer.Kind == OverlayLayer && len(ions) > 0:
		return chart.Overlay(ions...)
	}
	return chart.Image{}, fmt.Errorf("there is no layer %q of %d channels", layer.Kind, len(layer.Channels))
}

var trailingZeros = regexp.MustCompile(`^(\d+\.\d+?)0+$`)

// stem names a layer's file, as in ion-184.07.
func (l Layer) stem(cube hyperspectral.Info) string {
	parts := []string{string(l.Kind)}
	for _, channel := range l.Channels {
		parts = append(parts, trailingZeros.ReplaceAllString(cube.Label(channel), "$1"))
	}
	if len(parts) == 1 {
		return parts[0] + "-map"
	}
	return sheet.FileName(strings.Join(parts, "-"))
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
			var stems []string
			for j, layer := range opts.Layers {
				if stem := layer.stem(s.Info); j > 0 && !slices.Contains(stems, stem) {
					fs.figure(stem, ready(all[i][j]), opts.View.Slice)
					stems = append(stems, stem)
				}
			}
			addDrawing(fs, "panel", func(context.Context) (*chart.Figure, error) {
				return chart.Images(opts.View.Slice, all[i]...)
			})
		})
	})
	return nil
}
