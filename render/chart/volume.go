package chart

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"slices"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/slicing"
)

// A block is a volume as it is drawn.
type block struct {
	Image
	counts [3]int     // of rows, columns and depths
	steps  [3]float64 // along each, stretched
	note   string     // of how the depth is drawn
}

const (
	rowAxis = iota
	colAxis
	depthAxis
)

// newBlock keeps the true proportions, unless the volume would then be a sliver, as a depth profile's often is.
func newBlock(im Image) (block, error) {
	const thinnest, thickest, stretchedTo = 1.0 / 8, 4, 0.5
	if err := im.check(); err != nil {
		return block{}, err
	}
	info := im.Info
	if !info.Shape.IsVolume() {
		return block{}, fmt.Errorf("a %v image is not a volume", info.Shape)
	}
	width := cmp.Or(info.PixelSize, 1)
	b := block{Image: im, counts: [3]int(info.Shape), steps: [3]float64{cmp.Or(info.PixelHeight, width), width, width}}
	isKnown := info.PixelSize > 0 && info.PixelDepth > 0
	if isKnown {
		b.steps[depthAxis] = info.PixelDepth
	}
	stretch := 1.0
	if ratio := b.length(depthAxis) / max(b.length(rowAxis), b.length(colAxis)); ratio < thinnest {
		stretch = roundDown(stretchedTo / ratio)
	} else if ratio > thickest {
		stretch = roundDown(1 / stretchedTo / ratio)
	}
	b.note = fmt.Sprint(b.counts[depthAxis], " slices deep")
	if isKnown {
		b.note = metres(b.length(depthAxis)) + " deep"
	}
	if isKnown && stretch != 1 {
		b.note += ", drawn ×" + brief(stretch)
	}
	b.steps[depthAxis] *= stretch
	return b, nil
}

func (b block) length(axis int) float64 { return b.steps[axis] * float64(b.counts[axis]) }

func (b block) colour(at [3]int) color.NRGBA {
	return b.Colours((at[rowAxis]*b.counts[colAxis]+at[colAxis])*b.counts[depthAxis] + at[depthAxis])
}

// through returns the middle of the volume, moved onto a slice if one is given.
func (b block) through(slice hyperspectral.Slice) ([3]int, error) {
	at := [3]int{b.counts[rowAxis] / 2, b.counts[colAxis] / 2, b.counts[depthAxis] / 2}
	if _, err := slicing.PlaneOf(b.Info.Shape, slice); err != nil || slice == (hyperspectral.Slice{}) {
		return at, err
	}
	axes := []hyperspectral.Axis{hyperspectral.Row, hyperspectral.Col, hyperspectral.Depth}
	at[slices.Index(axes, cmp.Or(slice.Axis, hyperspectral.Depth))] = slice.Index
	return at, nil
}

// section paints the plane through a place in which two axes run across and down.
func (b block) section(title string, at [3]int, across, down int) Panel {
	picture := image.NewNRGBA(image.Rect(0, 0, b.counts[across], b.counts[down]))
	for y := range b.counts[down] {
		for x := range b.counts[across] {
			at[across], at[down] = x, y
			picture.SetNRGBA(x, y, b.colour(at))
		}
	}
	return Panel{
		Title: title, Picture: picture, Scale: b.Scale,
		PixelSize: b.steps[across], PixelHeight: b.steps[down], unitless: b.Info.PixelSize == 0,
	}
}

func (b block) depthName(depth int) string {
	if b.Info.PixelDepth == 0 || depth == 0 {
		return fmt.Sprint("Depth ", depth)
	}
	return fmt.Sprintf("Depth %d (%s)", depth, metres(float64(depth)*b.Info.PixelDepth))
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
	return Sheet{OneScale: true, Legend: b.Legend, Panels: []Panel{
		b.section(b.depthName(at[depthAxis]), at, colAxis, rowAxis),
		b.section(fmt.Sprintf("Row %d: %s", at[rowAxis], b.note), at, colAxis, depthAxis),
		b.section(fmt.Sprintf("Column %d: %s", at[colAxis], b.note), at, rowAxis, depthAxis),
	}}.Figure()
}

// DepthSheet shows up to twelve evenly spaced depths of a volume.
func DepthSheet(volume Image) (*Figure, error) {
	const most = 12
	b, err := newBlock(volume)
	if err != nil {
		return nil, err
	}
	sheet, depths := Sheet{Legend: b.Legend}, b.counts[depthAxis]
	shown := min(depths, most)
	for i := range shown {
		depth := i * (depths - 1) / max(shown-1, 1)
		sheet.Panels = append(sheet.Panels, b.section(b.depthName(depth), [3]int{depthAxis: depth}, colAxis, rowAxis))
	}
	return sheet.Figure()
}

// DepthCurves charts some named curves against depth, which is in slices if the step, in metres, is 0.
func DepthCurves(title, quantity string, step float64, keys []Key, curves [][]float64) (*Figure, error) {
	if len(curves) == 0 || len(keys) != len(curves) {
		return nil, errors.New("there are no named curves to chart")
	}
	p := &plot{title: title, x: axis{title: "Depth (slices)", whole: true}, y: axis{title: quantity}}
	if step > 0 {
		deepest := step * float64(len(curves[0]))
		inUnits, prefix := humanize.ComputeSI(deepest)
		p.x, step = axis{title: "Depth (" + prefix + "m)"}, step*inUnits/deepest
	}
	step = cmp.Or(step, 1)
	p.x.include(-0.1 * step)
	p.y.include(0)
	for i, curve := range curves {
		depths := count(0, len(curve))
		floats.Scale(step, depths)
		p.legend, p.hues = append(p.legend, keys[i].Name), append(p.hues, keys[i].Colour)
		p.curve(depths, curve, keys[i].Colour)
	}
	return stack(900+40*(len(keys)/4), p), nil
}
