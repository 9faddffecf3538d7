package chart

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/slicing"
)

// A block is a volume as it is drawn.
type block struct {
	info   hyperspectral.Info
	counts [3]int     // of rows, columns and depths
	steps  [3]float64 // along each, stretched
	// extent says how deep it is, and aspect how that is drawn, unless it is to scale.
	extent, aspect string
}

const (
	rowAxis = iota
	colAxis
	depthAxis
)

func newBlock(im Image) (block, error) {
	if err := im.check(); err != nil {
		return block{}, err
	}
	if !im.Info.Shape.IsVolume() {
		return block{}, fmt.Errorf("a %v image is not a volume", im.Info.Shape)
	}
	return blockOf(im.Info), nil
}

// blockOf keeps a volume's true proportions, unless it would then be a sliver, as a depth profile's often is.
func blockOf(info hyperspectral.Info) block {
	const thinnest, thickest = 0.25, 2
	width := cmp.Or(info.PixelSize, 1)
	b := block{
		info: info, counts: [3]int(info.Shape), steps: [3]float64{cmp.Or(info.PixelHeight, width), width, width},
		extent: fmt.Sprint(info.Shape[depthAxis], " slices deep"), aspect: "Depth not to scale",
	}
	if info.PixelDepth > 0 {
		b.extent = metres(info.PixelDepth*float64(b.counts[depthAxis])) + " deep"
	}
	isKnown := info.PixelSize > 0 && info.PixelDepth > 0
	if isKnown {
		b.steps[depthAxis], b.aspect = info.PixelDepth, ""
	}
	if ratio := b.length(depthAxis) / max(b.length(rowAxis), b.length(colAxis)); ratio < thinnest || ratio > thickest {
		stretch := roundDown(1 / ratio)
		if b.steps[depthAxis] *= stretch; isKnown {
			b.aspect = "Depth drawn ×" + brief(stretch)
		}
	}
	return b
}

func (b block) length(axis int) float64 { return b.steps[axis] * float64(b.counts[axis]) }

// through returns the middle of the volume, moved onto a slice if one is given.
func (b block) through(slice hyperspectral.Slice) ([3]int, error) {
	at := [3]int{b.counts[rowAxis] / 2, b.counts[colAxis] / 2, b.counts[depthAxis] / 2}
	if _, err := slicing.PlaneOf(b.info.Shape, slice); err != nil || slice == (hyperspectral.Slice{}) {
		return at, err
	}
	axes := []hyperspectral.Axis{hyperspectral.Row, hyperspectral.Col, hyperspectral.Depth}
	at[slices.Index(axes, cmp.Or(slice.Axis, hyperspectral.Depth))] = slice.Index
	return at, nil
}

// upright returns what turns the painting of a section, so that its depth runs down an axis. It is nil for a depth.
func (b block) upright(slice hyperspectral.Slice) func(Panel) Panel {
	across := colAxis
	if slice.Axis == hyperspectral.Col {
		across = rowAxis
	} else if slice.Axis != hyperspectral.Row {
		return nil
	}
	return func(p Panel) Panel {
		size := image.Pt(b.counts[across], b.counts[depthAxis])
		p = p.rearranged(size, func(x, y int) image.Point { return image.Pt(y, x) })
		p.PixelSize, p.PixelHeight, p.unitless = b.steps[across], b.steps[depthAxis], b.info.PixelSize == 0
		side, step := depthScale(b.info.PixelDepth, b.counts[depthAxis])
		if side.hi = step * float64(b.counts[depthAxis]); side.whole { // a slice's number is at its middle
			side.lo, side.hi = -0.5, side.hi-0.5
		}
		p.side, p.note = &side, b.aspect
		return p
	}
}

// depthScale returns an empty axis for some slices whose step is in metres, or 0, and that step in the axis's unit.
func depthScale(step float64, depths int) (axis, float64) {
	if step <= 0 {
		return axis{title: "Depth (slices)", whole: true}, 1
	}
	inUnits, prefix := humanize.ComputeSI(step * float64(depths))
	return axis{title: "Depth (" + prefix + "m)"}, inUnits / float64(depths)
}

func (b block) sliceName(slice hyperspectral.Slice) string {
	switch {
	case slice.Axis == hyperspectral.Row:
		return fmt.Sprint("row ", slice.Index)
	case slice.Axis == hyperspectral.Col:
		return fmt.Sprint("column ", slice.Index)
	case b.info.PixelDepth == 0 || slice.Index == 0:
		return fmt.Sprint("depth ", slice.Index)
	}
	return fmt.Sprintf("depth %d (%s)", slice.Index, metres(float64(slice.Index)*b.info.PixelDepth))
}

// planes shows some slices of a volume at one scale, under its title and over its legend.
func (b block) planes(volume Image, shown ...hyperspectral.Slice) (*Figure, error) {
	sheet := Sheet{Title: ofSample(volume.Sample, volume.Title+volume.Treatment), OneScale: true}
	for _, slice := range shown {
		panel, err := volume.Panel(slice)
		if err != nil {
			return nil, err
		}
		if panel.PixelSize == 0 {
			panel.PixelSize, panel.PixelHeight, panel.unitless = b.steps[colAxis], b.steps[rowAxis], true
		}
		name := b.sliceName(slice)
		panel.Title, sheet.Legend, panel.Legend = strings.ToUpper(name[:1])+name[1:], panel.Legend, nil
		sheet.Panels = append(sheet.Panels, panel)
	}
	return sheet.Figure()
}

// Sections shows three planes of a volume at one scale, with depth running down.
// They meet in its middle, unless a slice says where one of them lies.
func Sections(volume Image, slice hyperspectral.Slice) (*Figure, error) {
	b, err := newBlock(volume)
	if err != nil {
		return nil, err
	}
	at, err := b.through(slice)
	if err != nil {
		return nil, err
	}
	return b.planes(volume, hyperspectral.Slice{Axis: hyperspectral.Depth, Index: at[depthAxis]},
		hyperspectral.Slice{Axis: hyperspectral.Row, Index: at[rowAxis]},
		hyperspectral.Slice{Axis: hyperspectral.Col, Index: at[colAxis]})
}

// DepthSheet shows up to twelve evenly spaced depths of a volume.
func DepthSheet(volume Image) (*Figure, error) {
	const most = 12
	b, err := newBlock(volume)
	if err != nil {
		return nil, err
	}
	depths := b.counts[depthAxis]
	shown := make([]hyperspectral.Slice, min(depths, most))
	for i := range shown {
		shown[i].Index = i * (depths - 1) / max(len(shown)-1, 1)
	}
	return b.planes(volume, shown...)
}

// DepthCurves charts some named curves against depth, which is in slices if the step, in metres, is 0.
func DepthCurves(title, quantity string, step float64, keys []Key, curves [][]float64) (*Figure, error) {
	return depthCurves(&plot{title: title, y: axis{title: quantity}}, step, keys, curves)
}

// LogDepthCurves is DepthCurves on a logarithmic axis of up to six decades. Lower values lie along its foot.
func LogDepthCurves(title, quantity string, step float64, keys []Key, curves [][]float64) (*Figure, error) {
	least, most := math.Inf(1), 0.0
	for _, v := range slices.Concat(curves...) {
		if v > 0 {
			least, most = min(least, v), max(most, v)
		}
	}
	y, height := logAxis(quantity, least, most)
	heights := make([][]float64, len(curves))
	for i, curve := range curves {
		for _, v := range curve {
			heights[i] = append(heights[i], height(v))
		}
	}
	return depthCurves(&plot{title: title, y: y}, step, keys, heights)
}

func depthCurves(p *plot, step float64, keys []Key, curves [][]float64) (*Figure, error) {
	if len(curves) == 0 || len(keys) != len(curves) {
		return nil, errors.New("there are no named curves to chart")
	}
	p.x, step = depthScale(step, len(curves[0]))
	p.x.include(-0.1 * step)
	p.y.include(0)
	for i, curve := range curves {
		depths := count(0, len(curve))
		floats.Scale(step, depths)
		p.legend, p.hues = append(p.legend, keys[i].Name), append(p.hues, keys[i].Colour)
		p.curve(depths, curve, keys[i].Colour)
	}
	return stack(660, p), nil
}
