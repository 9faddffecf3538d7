// Package slicing cuts an image or volume into planes.
package slicing

import (
	"cmp"
	"fmt"

	"github.com/somrpm/somrpm/hyperspectral"
)

// A Plane is a slice laid out as a picture. Of the two remaining axes, the
// earlier runs down it and the later across.
type Plane struct {
	Width, Height       int
	first, stepX, stepY int
}

// Pixel returns the number of the cube's pixel at (x, y).
func (p Plane) Pixel(x, y int) int { return p.first + x*p.stepX + y*p.stepY }

// PlaneOf returns where a slice's pixels lie.
func PlaneOf(s hyperspectral.Shape, slice hyperspectral.Slice) (Plane, error) {
	if err := s.Check(); err != nil {
		return Plane{}, err
	}
	rows, cols, depth := s[0], s[1], s.Pixels()/(s[0]*s[1])
	var plane Plane
	var length int
	switch {
	case slice.Axis == "" || slice.Axis == hyperspectral.Depth:
		slice.Axis = hyperspectral.Depth
		plane, length = Plane{cols, rows, slice.Index, depth, cols * depth}, depth
	case slice.Axis != hyperspectral.Row && slice.Axis != hyperspectral.Col:
		return Plane{}, fmt.Errorf("unknown axis %q: choose from row, col, depth", slice.Axis)
	case !s.IsVolume():
		return Plane{}, fmt.Errorf("a %v image is not a volume, so it has no slices by %s", s, slice.Axis)
	case slice.Axis == hyperspectral.Row:
		plane, length = Plane{depth, cols, slice.Index * cols * depth, 1, depth}, rows
	default:
		plane, length = Plane{depth, rows, slice.Index * depth, 1, cols * depth}, cols
	}
	if slice.Index < 0 || slice.Index >= length {
		return Plane{}, fmt.Errorf("%s %d is outside the %v cube: choose from 0 to %d", slice.Axis, slice.Index, s, length-1)
	}
	return plane, nil
}

// PixelSides returns the metres across and down a pixel of a slice's picture. Both are 0 if either is not known.
func PixelSides(info hyperspectral.Info, slice hyperspectral.Slice) (across, down float64) {
	across, down = info.PixelSize, cmp.Or(info.PixelHeight, info.PixelSize)
	switch slice.Axis {
	case hyperspectral.Row:
		across, down = info.PixelDepth, across
	case hyperspectral.Col:
		across = info.PixelDepth
	}
	if across == 0 || down == 0 {
		return 0, 0
	}
	return across, down
}

// DepthMeans returns the mean of some value over the unmasked pixels at each depth of a volume, or 0 where there are none.
func DepthMeans(info hyperspectral.Info, value func(pixel int) float64) ([]float64, error) {
	if !info.Shape.IsVolume() {
		return nil, fmt.Errorf("a %v image has no depths", info.Shape)
	}
	means, measured := make([]float64, info.Shape[2]), make([]float64, info.Shape[2])
	for pixel := range info.Shape.Pixels() {
		if depth := pixel % len(means); info.Mask.Has(pixel) {
			means[depth] += value(pixel)
			measured[depth]++
		}
	}
	for depth := range means {
		means[depth] /= max(measured[depth], 1)
	}
	return means, nil
}
