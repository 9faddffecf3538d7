package report

import (
	"image"
	"image/color"

	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/slicing"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/render/chart"
)

// planeFor returns the slice that was given or, for volumes, the plane that shows most of the first. That is a depth,
// unless a section through the middle shows much more, as it does of flat layers.
func planeFor(given hyperspectral.Slice, images ...chart.Image) (best hyperspectral.Slice) {
	const sectionWeight, depthsTried = 0.5, 32
	shape := images[0].Info.Shape
	if given != (hyperspectral.Slice{}) || !shape.IsVolume() {
		return given
	}
	most := 0.0
	try := func(axis hyperspectral.Axis, index int, weight float64) {
		slice := hyperspectral.Slice{Axis: axis, Index: index}
		for _, other := range images[1:] {
			if _, err := slicing.PlaneOf(other.Info.Shape, slice); err != nil {
				return
			}
		}
		if picture, err := render.Paint(shape, slice, images[0].Colours); err == nil { // drawing reports any failure
			if score := weight * structureOf(picture); score > most {
				best, most = slice, score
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
