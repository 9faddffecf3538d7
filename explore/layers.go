package explore

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/ions"
	"github.com/somrpm/somrpm/internal/pngfile"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/study"
)

// A keptLayer spares reading the cube again, on moving through a volume.
type keptLayer struct {
	key    string
	images [][]chart.Image
}

// figureOptions returns the query's view and layer. Several typed ions make an overlay.
func (r request) figureOptions() (opts report.FigureOptions, err error) {
	layer := report.Layer{Kind: report.LayerKind(cmp.Or(r.query.Get("layer"), string(report.SimilarityLayer)))}
	for _, text := range r.query["channel"] {
		channel, err := strconv.Atoi(text)
		if err != nil {
			return opts, err
		}
		layer.Channels = append(layer.Channels, channel)
	}
	for _, text := range r.query["ion"] {
		formulas, err := ions.ParseList(r.model.Info(), text)
		if err != nil {
			return opts, err
		}
		for _, formula := range formulas {
			layer.Ions = append(layer.Ions, formula.Text)
		}
	}
	if layer.Kind == report.IonLayer && len(layer.Ions) > 1 {
		layer.Kind = report.OverlayLayer
	}
	if r.cube == nil && layer.Kind != report.SimilarityLayer && layer.Kind != report.SegmentsLayer {
		return opts, errNoCube
	}
	opts = report.FigureOptions{Layers: []report.Layer{layer}, Cubes: r.cubes, Denoised: r.query.Get("denoised") == "true"}
	opts.View, _, err = r.view()
	return opts, err
}

// layer gives the picture of one that needs the cube.
func (r request) layer() (any, error) {
	opts, err := r.figureOptions()
	if err != nil {
		return nil, err
	}
	kept, key := r.keptLayer.Load(), fmt.Sprintf("%#v %v", opts.Layers, opts.Denoised)
	if kept == nil || kept.key != key {
		images, err := report.Images(r.ctx, r.model, opts)
		if err != nil {
			return nil, err
		}
		kept = &keptLayer{key, images}
		r.keptLayer.Store(kept)
	}
	described, err := describeImage(kept.images[r.sample][0], opts.View.Slice)
	if err == nil {
		described["isOverlay"] = opts.Layers[0].Kind == report.OverlayLayer
	}
	return described, err
}

func describeImage(shown chart.Image, slice hyperspectral.Slice) (object, error) {
	panel, err := shown.Panel(slice)
	if err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	err = pngfile.Write(&encoded, panel.Picture, 0)
	described := object{"png": encoded.Bytes(), "title": shown.Title + shown.Treatment}
	if scale := shown.Scale; scale != nil {
		described["scale"] = object{"low": scale.Low, "high": scale.High, "clipped": scale.IsClipped}
	}
	var keys, notes []string
	for _, key := range shown.Legend {
		if key.Colour.A == 0 {
			notes = append(notes, key.Name)
		} else {
			keys = append(keys, key.Name)
		}
	}
	described["keys"], described["notes"] = keys, notes
	return described, err
}

// like lists the few channels that look most like the query's ion or channel, beyond chance.
func (r request) like() (any, error) {
	const few = 8
	if r.cube == nil {
		return nil, errNoCube
	}
	ion := r.query.Get("ion")
	if channel, err := strconv.Atoi(r.query.Get("channel")); err == nil && channel >= 0 && channel < r.cube.Channels {
		ion = r.model.Info().Label(channel)
	}
	all, err := study.Like(r.ctx, r.model, r.cubes, ion)
	alike := slices.DeleteFunc(all, func(other study.Likeness) bool { return !other.BeyondChance })
	alike = append([]study.Likeness{}, alike[:min(few, len(alike))]...)
	labels := hyperspectral.Info{Labels: evenLabels(r.cube.Info().Labels)}
	for i, other := range alike {
		alike[i].Label = labels.Label(other.Channel)
	}
	return alike, err
}

// figure draws the layer for print.
func (r request) figure() (*chart.Figure, error) {
	opts, err := r.figureOptions()
	if err != nil {
		return nil, err
	}
	opts.Outlines, opts.Ramp = r.query["outline"], render.Ramp(r.query.Get("ramp"))
	if r.query.Get("beside") == "true" {
		opts.Layers = append([]report.Layer{{Kind: report.SimilarityLayer}}, opts.Layers...)
	}
	images, err := report.Images(r.ctx, r.model, opts)
	if err != nil {
		return nil, err
	}
	var shown []chart.Image
	for _, sample := range r.figureSamples() {
		own := images[sample]
		if title := r.query.Get("title"); title != "" {
			last := &own[len(own)-1]
			last.Sample, last.Title, last.Treatment = "", title, ""
		}
		shown = append(shown, own...)
	}
	return chart.Images(opts.View.Slice, shown...)
}

// figureSamples lists the request's sample, and any that the page shows beside it.
func (r request) figureSamples() []int {
	if other := r.query.Get("with"); other != "" {
		return []int{r.sample, imageOf(other, r.model)}
	}
	return []int{r.sample}
}

// printed gives a figure the query's width, in millimetres, and resolution.
func (r request) printed(figure *chart.Figure, err error) (*chart.Figure, error) {
	millimetres, errWidth := strconv.ParseFloat(cmp.Or(r.query.Get("width"), "0"), 64)
	dpi, errDPI := r.number("dpi")
	if err := cmp.Or(err, errWidth, errDPI); err != nil {
		return nil, err
	}
	return figure.Printed(chart.Print{Width: millimetres / 1000, DPI: float64(dpi)})
}
