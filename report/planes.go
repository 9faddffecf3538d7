package report

import (
	"cmp"
	"image"
	"image/color"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/slicing"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/render/chart"
)

// planeFor returns the slice that was given or, for volumes, the plane that shows most of the first. That is a depth,
// unless a section through the middle shows much more, as it does of flat layers. A plane that has more of
// the legend's segments and outlines comes first.
func planeFor(given hyperspectral.Slice, images ...chart.Image) (best hyperspectral.Slice) {
	const sectionWeight, depthsTried = 0.5, 32
	shape := images[0].Info.Shape
	if given != (hyperspectral.Slice{}) || !shape.IsVolume() {
		return given
	}
	most, mostKeys := 0.0, 0
	try := func(axis hyperspectral.Axis, index int, weight float64) {
		slice := hyperspectral.Slice{Axis: axis, Index: index}
		for _, other := range images[1:] {
			if _, err := slicing.PlaneOf(other.Info.Shape, slice); err != nil {
				return
			}
		}
		if picture, err := render.Paint(shape, slice, images[0].Colours); err == nil { // drawing reports any failure
			score, keys := weight*structureOf(picture), keysShown(images[0], slice, picture)
			if cmp.Or(cmp.Compare(keys, mostKeys), cmp.Compare(score, most)) > 0 {
				best, most, mostKeys = slice, score, keys
			}
		}
	}
	for _, depth := range tabular.Spread(shape[2], depthsTried) {
		try(hyperspectral.Depth, int(depth), 1)
	}
	try(hyperspectral.Row, shape[0]/2, sectionWeight)
	try(hyperspectral.Col, shape[1]/2, sectionWeight)
	return best
}

// keysShown counts the outlined regions that a plane cuts and, in a class map, the classes that it has.
// A few stray pixels do not count.
func keysShown(shown chart.Image, slice hyperspectral.Slice, picture *image.NRGBA) (keys int) {
	const leastShare = 0.005
	plane, _ := slicing.PlaneOf(shown.Info.Shape, slice) // painting has checked it
	inRegion, inClass := make([]int, len(shown.Outlined)), make([]int, len(shown.Legend))
	for i := range plane.Width * plane.Height {
		x, y := i%plane.Width, i/plane.Width
		for j, region := range shown.Outlined {
			if region.Mask.Has(plane.Pixel(x, y)) {
				inRegion[j]++
			}
		}
		colour := picture.NRGBAAt(x, y)
		class := slices.IndexFunc(shown.Legend, func(key chart.Key) bool { return key.Colour == colour })
		if class < 0 && colour.A != 0 { // it is no class map
			inClass = nil
		} else if class >= 0 && inClass != nil {
			inClass[class]++
		}
	}
	for _, pixels := range slices.Concat(inRegion, inClass) {
		if float64(pixels) >= leastShare*float64(plane.Width*plane.Height) {
			keys++
		}
	}
	return keys
}

// structureOf is the covariance in colour of pixels that lie one above the other, to which noise adds nothing.
func structureOf(picture *image.NRGBA) (covariance float64) {
	width := picture.Rect.Dx()
	levels := make([]float64, width*picture.Rect.Dy())
	for primary := range 3 {
		for i := range levels {
			c := picture.NRGBAAt(i%width, i/width)
			if c.A == 0 {
				c = color.NRGBA{R: 255, G: 255, B: 255} // the paper shows
			}
			levels[i] = float64([]uint8{c.R, c.G, c.B}[primary])
		}
		covariance += stat.Covariance(levels[width:], levels[:len(levels)-width], nil)
	}
	return covariance
}
