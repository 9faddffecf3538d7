// Package npy reads and writes cubes and masks as NumPy .npy files, and reads cubes from .npz archives.
//
// It reads versions 1 to 3, in either memory order and byte order, with any
// real or boolean element type. Files are written whole or not at all.
package npy

import (
	"cmp"
	"io"
	"math"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/naming"
	"github.com/somrpm/somrpm/internal/npyio"
)

// LoadMask reads an array with a cube's spatial shape, non-zero for the pixels that take part.
func LoadMask(path string) (*hyperspectral.Mask, error) {
	f, size, err := fault.OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	mask, err := readMask(f, size)
	return mask, fault.Named(path, err)
}

func readMask(r io.Reader, size int64) (*hyperspectral.Mask, error) {
	h, err := npyio.ReadHeader(r)
	if err != nil {
		return nil, err
	}
	shape := hyperspectral.Shape(h.Shape)
	if len(shape) == 1 { // a column fills an image row by row
		shape = hyperspectral.Shape{shape[0], 1}
	}
	if err := shape.Check(); err != nil {
		return nil, fault.Unsupported("not a mask: %w", err)
	}
	if err := h.Fits(size); err != nil {
		return nil, err
	}
	keep := make([]bool, shape.Pixels())
	var undefined error
	err = h.Visit(r, func(pixel int, v float64) {
		keep[pixel] = v != 0
		if math.IsNaN(v) && undefined == nil {
			undefined = fault.Malformed("the mask is NaN at %s", naming.Pixel(shape, pixel))
		}
	})
	if err := cmp.Or(err, undefined); err != nil {
		return nil, err
	}
	return hyperspectral.NewMask(shape, func(pixel int) bool { return keep[pixel] }), nil
}
