// Package npyfile reads and writes arrays, matrices and tables of spectra as .npy files.
package npyfile

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/cubeset"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/npyio"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
)

// LoadArray reads an array of any shape, in row-major order.
func LoadArray(path string) (shape []int, values []float64, err error) {
	f, size, err := fault.OpenFile(path)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	shape, values, err = npyio.Read(f, size)
	return shape, values, fault.Named(path, err)
}

// LoadMatrix reads an array whose last axis becomes the columns, such as a
// map's weights of shape (rows, cols, channels). It returns the shape too.
func LoadMatrix(path string) (m *mat.Dense, shape []int, err error) {
	shape, values, err := LoadArray(path)
	if err != nil {
		return nil, nil, err
	}
	if len(shape) < 2 || len(values) == 0 {
		return nil, nil, fault.Named(path, fault.Unsupported("an array of shape %v is not a matrix", shape))
	}
	cols := shape[len(shape)-1]
	return mat.NewDense(len(values)/cols, cols, values), shape, nil
}

// WriteMatrix writes a matrix as float64.
func WriteMatrix(w io.Writer, m mat.Matrix) error {
	rows, cols := tabular.Matrix{Matrix: m}.Dims()
	return npyio.Write(w, dtype.Float64, []int{rows, cols}, func(i int) float64 { return m.At(i/cols, i%cols) })
}

// WriteCube writes all of a cube's pixels, masked or not.
func WriteCube(ctx context.Context, w io.Writer, cube *hyperspectral.Cube) error {
	return writeRows(ctx, w, cubeset.AllPixels{Cube: cube}, cube.Shape, dtype.Type(cube.Info().Type))
}

// WriteSpectra writes a cube's unmasked pixels as an array of pixels × channels, in the type that writeRows picks.
func WriteSpectra(ctx context.Context, w io.Writer, cube *hyperspectral.Cube) error {
	spectra, err := cube.Spectra()
	if err != nil {
		return err
	}
	samples, _ := spectra.Dims()
	return writeRows(ctx, w, spectra, []int{samples}, dtype.Type(cube.Info().Type))
}

// writeRows writes an array of some shape × channels, in the wanted type if that loses nothing, and else as float64.
func writeRows(ctx context.Context, w io.Writer, rows hyperspectral.Source, shape []int, wanted dtype.Type) error {
	t, err := losslessType(ctx, rows, wanted)
	if err != nil {
		return err
	}
	_, channels := rows.Dims()
	if err := npyio.WriteHeader(w, t, append(slices.Clone(shape), channels)); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var encoded []byte
	err = tabular.Scan(ctx, rows, 1, func(_, _ int, values []float64) {
		encoded = dtype.Encoding{Type: t}.Encode(encoded, values)
		if _, err := w.Write(encoded); err != nil {
			stop(err)
		}
	})
	return cmp.Or(context.Cause(ctx), err)
}

// losslessType does not take the wanted type on trust, since any Info can be given to any values.
func losslessType(ctx context.Context, rows hyperspectral.Source, wanted dtype.Type) (dtype.Type, error) {
	if wanted == dtype.Float16 {
		wanted = dtype.Float32
	}
	if wanted == dtype.Float64 || wanted.Size() == 0 {
		return dtype.Float64, nil
	}
	var lossy atomic.Bool
	scratch := make([]dtype.Scratch, parallel.Workers(ctx))
	err := tabular.Scan(ctx, rows, len(scratch), func(worker, _ int, values []float64) {
		if !wanted.Holds(values, &scratch[worker]) || wanted == dtype.Bool && slices.Max(values) > 1 {
			lossy.Store(true)
		}
	})
	if lossy.Load() {
		return dtype.Float64, err
	}
	return wanted, err
}
