package render

import (
	"errors"
	"image"
	"image/color"
	"io"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/atomicfile"
	"github.com/somrpm/somrpm/internal/pngfile"
	"github.com/somrpm/somrpm/internal/slicing"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Paint returns a picture of a slice, given the colour of any pixel of the shape.
func Paint(shape hyperspectral.Shape, slice hyperspectral.Slice, at func(pixel int) color.NRGBA) (*image.NRGBA, error) {
	plane, err := slicing.PlaneOf(shape, slice)
	if err != nil {
		return nil, err
	}
	picture := image.NewNRGBA(image.Rect(0, 0, plane.Width, plane.Height))
	for y := range plane.Height {
		for x := range plane.Width {
			picture.SetNRGBA(x, y, at(plane.Pixel(x, y)))
		}
	}
	return picture, nil
}

// SavePNG writes a picture whole or not at all.
func SavePNG(path string, picture image.Image) error {
	if tabular.IsNil(picture) {
		return errors.New("there is no picture")
	}
	return atomicfile.Write(path, func(w io.Writer) error { return pngfile.Write(w, picture, 0) })
}
