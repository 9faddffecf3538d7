package explore

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/cubeinfo"
	"github.com/somrpm/somrpm/internal/masks"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/slicing"
	"github.com/somrpm/somrpm/internal/somcell"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/study"
)

// An object is a JSON response. web/api.js describes each one's fields.
type object = map[string]any

func (r request) state() (any, error) {
	m, d := r.model, r.document
	info, lattice := r.image.Info(), m.SOM.Lattice
	counts, errCounts := r.image.Counts("")
	usual, err := somrpm.View{}.Resolve(m)
	if err := cmp.Or(errCounts, err); err != nil {
		return nil, err
	}
	centres := make([][2]float64, lattice.Len())
	for k := range centres {
		centres[k][0], centres[k][1] = lattice.Position(k)
	}
	described := []object{}
	for _, name := range regions.Names(m.Regions()) {
		region, err := r.image.Region(name)
		if err != nil {
			return nil, err
		}
		described = append(described, describeRegion(region, r.image.Name()))
	}
	trouble := ""
	if r.trouble != nil {
		trouble = r.trouble.Error()
	}
	h := d.histories.of(r.query.Get("page"))
	return object{
		"id": d.id(m, r.sample), "models": r.menu(), "samples": r.samples(), "name": info.Name, "summary": summaryOf(m),
		"shape": info.Shape, "measured": cmp.Or(masks.Placed(info).Count(), info.Shape.Pixels()),
		"pixelSides": sidesOf(info), "word": cubeinfo.ChannelWord(info), "fullCell": somcell.FullCount(counts),
		"segments": legendOf(study.Kept(m)), "segmentsVersion": regions.Digest(m.Segmentation),
		"rigidities": append([]float64{}, m.Rigidities()...), "scheme": usual.Scheme,
		"outline": somcell.Outline(lattice), "centres": centres, "counts": counts,
		"regions": described, "hasCube": r.cube != nil, "saved": d.path != "", "trouble": trouble,
		"undo": describeLast(h.done), "redo": describeLast(h.undone), "without": append([]string{}, m.Origin.Without...),
	}, nil
}

// summaryOf counts spectra, since on the page a sample is a cube.
func summaryOf(m *somrpm.SOMRPMModel) string {
	spectra := humanize.Comma(int64(len(m.SOM.BMU))) + " spectra"
	if samples := len(m.Images()); samples > 1 {
		spectra += fmt.Sprintf(" of %d samples", samples)
	}
	return fmt.Sprintf(
		"SOM: %v, %s, QE %.4g, TE %.4f",
		m.SOM.Lattice,
		spectra,
		m.SOM.QuantisationError,
		m.SOM.TopographicError,
	)
}

func sidesOf(cube hyperspectral.Info) map[hyperspectral.Axis][2]float64 {
	sides := map[hyperspectral.Axis][2]float64{}
	for _, axis := range []hyperspectral.Axis{hyperspectral.Row, hyperspectral.Col, hyperspectral.Depth} {
		across, down := slicing.PixelSides(cube, hyperspectral.Slice{Axis: axis})
		sides[axis] = [2]float64{across, down}
	}
	return sides
}

func describeRegion(region *roi.Region, image string) object {
	var outlined roi.Shapes
	for _, shape := range region.Shapes {
		if on, isOn := shape.(roi.On); isOn && on.Image == image {
			shape = on.Shape
		}
		switch shape.(type) {
		case roi.Mask, roi.On:
		default:
			outlined = append(outlined, shape)
		}
	}
	return object{
		"id": region.ID, "version": regions.Version(region), "name": region.Name, "pixels": region.Mask.Count(),
		"options": region.Options, "tuning": region.Tuning, "shapes": outlined,
	}
}

func (r request) samples() (samples []object) {
	for i, image := range r.model.Images() {
		samples = append(
			samples,
			object{"id": r.document.id(r.model, i), "title": image.Name(), "pixelSides": sidesOf(image.Info())},
		)
	}
	return samples
}

// menu lists the models, each at the request's image.
func (r request) menu() (models []object) {
	for _, d := range r.explorer.all() {
		if d != r.document && d.isDeleted() {
			continue
		}
		m := d.current.Load().model
		models = append(models, object{"id": d.id(m, min(r.sample, len(m.Images())-1)), "title": r.explorer.title(d)})
	}
	return models
}

// number returns a whole number from the query, 0 if it is absent.
func (r request) number(name string) (int, error) {
	return strconv.Atoi(cmp.Or(r.query.Get(name), "0"))
}

func (r request) slice() (hyperspectral.Slice, error) {
	index, err := r.number("index")
	return hyperspectral.Slice{Axis: hyperspectral.Axis(r.query.Get("axis")), Index: index}, err
}

// view returns the query's view, and where its slice lies.
func (r request) view() (view somrpm.View, plane slicing.Plane, err error) {
	view.Scheme, view.Image = render.Scheme(r.query.Get("scheme")), r.image.Name()
	view.Region = r.query.Get("region")
	if view.Slice, err = r.slice(); err != nil {
		return view, plane, err
	}
	if text := r.query.Get("rigidity"); text != "" {
		view.Rigidity = new(float64)
		if *view.Rigidity, err = strconv.ParseFloat(text, 64); err != nil {
			return view, plane, err
		}
	}
	plane, err = slicing.PlaneOf(r.image.Info().Shape, view.Slice)
	return view, plane, err
}

func (r request) palette() (any, error) {
	view, _, err := r.view()
	if err != nil {
		return nil, err
	}
	palette, err := r.model.Palette(view)
	segments := study.Kept(r.model)
	if err == nil && segments != nil && r.query.Get("layer") == string(report.SegmentsLayer) {
		for k, of := range segments.Of {
			palette[k] = segments.Colours[of]
		}
	}
	colours := make([][3]uint8, len(palette))
	for k, c := range palette {
		colours[k] = [3]uint8{c.R, c.G, c.B}
	}
	return colours, err
}

// plane gives a slice's width, height and BMUs, as little-endian int32.
func (r request) plane() (any, error) {
	_, plane, err := r.view()
	if err != nil {
		return nil, err
	}
	values := []int32{int32(plane.Width), int32(plane.Height)}
	for y := range plane.Height {
		for x := range plane.Width {
			values = append(values, int32(r.image.Neuron(plane.Pixel(x, y))))
		}
	}
	content, err := binary.Append(nil, binary.LittleEndian, values)
	return file{kind: "application/octet-stream", content: content}, err
}
