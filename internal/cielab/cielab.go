// Package cielab gives colours the coordinates in which their differences are measured.
package cielab

import (
	"errors"
	"fmt"
	"image"
	"image/color"

	"github.com/lucasb-eyer/go-colorful"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Of returns a colour's CIELAB coordinates, between which Euclidean distance is ΔE.
func Of(c color.Color) []float64 {
	converted, _ := colorful.MakeColor(c) // black, if it is transparent
	l, a, b := converted.Lab()
	return []float64{100 * l, 100 * a, 100 * b}
}

// Opaque clips a colour to sRGB.
func Opaque(c colorful.Color) color.NRGBA {
	r, g, b := c.Clamped().RGB255()
	return color.NRGBA{r, g, b, 255}
}

// OfPicture returns the embedding that a reader of a picture sees: the coordinates of
// each of a cube's unmasked pixels. The picture may come from any method.
func OfPicture(picture image.Image, cube hyperspectral.Info) (mat.Matrix, error) {
	if err := cube.Check(); err != nil {
		return nil, err
	}
	if tabular.IsNil(picture) {
		return nil, errors.New("there is no picture")
	}
	bounds := picture.Bounds()
	if bounds.Dy() != cube.Shape[0] || bounds.Dx() != cube.Shape[1] || bounds.Dx()*bounds.Dy() != cube.Shape.Pixels() {
		return nil, fmt.Errorf("the picture is %d×%d, but the cube is %v", bounds.Dy(), bounds.Dx(), cube.Shape)
	}
	seen := pictureLab{picture: picture}
	for pixel := range cube.Shape.Pixels() {
		if cube.Mask.Has(pixel) {
			seen.pixels = append(seen.pixels, int32(pixel))
		}
	}
	return seen, nil
}

// pictureLab converts a pixel when it is asked for, since a score looks at few.
type pictureLab struct {
	picture image.Image
	pixels  []int32
}

func (p pictureLab) Dims() (rows, cols int) { return len(p.pixels), 3 }
func (p pictureLab) T() mat.Matrix          { return mat.Transpose{Matrix: p} }

func (p pictureLab) At(i, j int) float64 {
	bounds, pixel := p.picture.Bounds(), int(p.pixels[i])
	return Of(p.picture.At(bounds.Min.X+pixel%bounds.Dx(), bounds.Min.Y+pixel/bounds.Dx()))[j]
}
