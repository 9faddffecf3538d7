// Package pixelgrid does the geometry of an image or volume, whose pixels are numbered with the last axis fastest.
package pixelgrid

import (
	"cmp"
	"slices"

	"github.com/somrpm/somrpm/internal/tabular"
)

// Place returns a pixel's index along each axis.
func Place(shape []int, pixel int) []int {
	place := make([]int, len(shape))
	for axis, n := range slices.Backward(shape) {
		place[axis], pixel = pixel%n, pixel/n
	}
	return place
}

// Neighbours appends the pixels that touch one, even at a corner: up to 8 in an image, and 26 in a volume.
func Neighbours(shape, dst []int, pixel int) []int {
	rows, cols, depths := shape[0], shape[1], int(tabular.Volume(shape[2:]))
	row, col, depth := pixel/depths/cols, pixel/depths%cols, pixel%depths
	for r := max(row-1, 0); r < min(row+2, rows); r++ {
		for c := max(col-1, 0); c < min(col+2, cols); c++ {
			for d := max(depth-1, 0); d < min(depth+2, depths); d++ {
				if other := (r*cols+c)*depths + d; other != pixel {
					dst = append(dst, other)
				}
			}
		}
	}
	return dst
}

// Slabs cuts pixels into n equal parts across their longest extent, and returns the part of each. Adjacent
// pixels resemble each other, so holding out scattered ones would flatter a classifier.
func Slabs(shape, pixels []int, n int) []int {
	if len(pixels) == 0 {
		return nil
	}
	var along []int
	longest, step := -1, 1
	for _, side := range slices.Backward(shape) {
		places := make([]int, len(pixels))
		for i, pixel := range pixels {
			places[i] = pixel / step % side
		}
		if extent := slices.Max(places) - slices.Min(places); extent >= longest {
			along, longest = places, extent
		}
		step *= side
	}
	order, slab := make([]int, len(pixels)), make([]int, len(pixels))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(along[a], along[b]) })
	for place, i := range order {
		slab[i] = int(int64(place) * int64(n) / int64(len(pixels)))
	}
	return slab
}

// Fill lays a vector of flags over an image with as many pixels, or returns nil if it is no such vector. One of
// N×1 fills the image row by row, as NumPy's reshape does, and one of 1×N column by column, as MATLAB's does.
func Fill(image, vector []int, flag func(element int) bool) func(pixel int) bool {
	if len(vector) != 2 || min(vector[0], vector[1]) != 1 || tabular.Volume(vector) != tabular.Volume(image) {
		return nil
	}
	if vector[1] == 1 {
		return flag
	}
	return func(pixel int) bool {
		element := 0
		for axis, index := range slices.Backward(Place(image, pixel)) {
			element = element*image[axis] + index
		}
		return flag(element)
	}
}

// Sides are a pixel's, in metres. A Height of 0 is that of a square, and any other 0 is not known.
type Sides struct{ Width, Height, Depth float64 }

// Replace puts the sides that are known in place of others. A Width takes its Height with it.
func (s Sides) Replace(width, height, depth *float64) {
	if s.Width != 0 {
		*width, *height = s.Width, s.Height
	}
	*depth = cmp.Or(s.Depth, *depth)
}
