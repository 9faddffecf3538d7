package reader

import (
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Flip returns a cube's values with its rows (axis 0) or its columns (axis 1) in the opposite order.
func Flip(values hyperspectral.Source, shape hyperspectral.Shape, axis int) hyperspectral.Source {
	return flipped{tabular.Derived{Source: values}, shape[axis], int(tabular.Volume(shape[axis+1:]))}
}

type flipped struct {
	tabular.Derived
	length int // of the axis
	run    int // the pixels in one step along it, which keep their order
}

func (f flipped) ReadRows(dst []float64, first int) error {
	_, channels := f.Dims()
	for len(dst) > 0 {
		place, n := first/f.run%f.length, min(f.run-first%f.run, len(dst)/channels)
		mirror := f.length - 1 - place
		if err := f.Source.ReadRows(dst[:n*channels], first+(mirror-place)*f.run); err != nil {
			return err
		}
		dst, first = dst[n*channels:], first+n
	}
	return nil
}
