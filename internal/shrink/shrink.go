// Package shrink estimates covariances that stay invertible with more channels than samples.
package shrink

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/parallel"
)

// Least is the smallest intensity used, which keeps the estimate well conditioned.
const Least = 1e-6

// Intensity returns the share by which Ledoit and Wolf (2004) move a covariance
// S towards its mean variance. S is the mean of xxᵀ over n centred samples; the
// arguments are its trace, its squared Frobenius norm, and the mean of ‖x‖⁴.
func Intensity(n, channels int, trace, frobenius, fourth float64) float64 {
	spread := frobenius - trace*trace/float64(channels)
	if !(spread > 0) {
		return 1
	}
	return min(max((fourth-frobenius)/float64(n)/spread, Least), 1)
}

// Whiten returns rows whose Euclidean distances are the Mahalanobis distances
// of x's rows under their shrunk covariance. It overwrites x.
func Whiten(ctx context.Context, x kernel.Matrix) (kernel.Matrix, error) {
	n, channels := x.Rows, x.Cols
	side := int64(min(n, channels))
	if err := budget.Require(ctx, "Mahalanobis distances", 8*(2*side*side+int64(len(x.Data)))); err != nil {
		return x, err
	}
	centre(x)
	if channels > n {
		var err error
		if x, err = withinOwnSpan(ctx, x); err != nil {
			return x, err
		}
	}
	gram, err := Gram(ctx, x)
	if err != nil || gram.Trace() == 0 {
		return x, err
	}

	var fourth float64
	for i := range n {
		square := floats.Dot(x.Row(i), x.Row(i))
		fourth += square * square / float64(n)
	}
	trace, norm := gram.Trace()/float64(n), mat.Norm(gram, 2)/float64(n)
	share := Intensity(n, channels, trace, norm*norm, fourth)
	upper, err := Factorise(ctx, gram, (1-share)/float64(n), share*trace/float64(channels))
	if err != nil {
		return x, err
	}
	return x, solveRows(ctx, x, upper)
}

// centre takes the mean off the rows, and scales them to a size near 1.
func centre(x kernel.Matrix) {
	first, mean := slices.Clone(x.Row(0)), make([]float64, x.Cols)
	for i := range x.Rows {
		floats.Sub(x.Row(i), first) // so that a constant channel becomes exactly zero
		floats.AddScaled(mean, 1/float64(x.Rows), x.Row(i))
	}
	for i := range x.Rows {
		floats.Sub(x.Row(i), mean)
	}
	floats.Scale(kernel.UnitScale(floats.Norm(x.Data, 2)), x.Data)
}

// withinOwnSpan returns the rows' coordinates in an orthonormal basis of their span, by
// Householder reflections. With more channels than rows, that spares a channels × channels matrix.
func withinOwnSpan(ctx context.Context, x kernel.Matrix) (kernel.Matrix, error) {
	const rowsPerTask = 16
	level, reduced := kernel.Best(), kernel.NewMatrix(x.Rows, x.Rows)
	for i := range x.Rows {
		copy(reduced.Row(i), x.Row(i)[:i])
		mirror := x.Row(i)[i:]
		length := math.Copysign(floats.Norm(mirror, 2), mirror[0])
		reduced.Row(i)[i] = -length
		mirror[0] += length
		if length*mirror[0] < 0x1p-900 {
			continue // nothing is left of this row
		}
		factor := -1 / (length * mirror[0])
		err := parallel.Ranges(ctx, parallel.Workers(ctx), x.Rows-i-1, rowsPerTask, func(_, from, to int) error {
			for below := i + 1 + from; below < i+1+to; below++ {
				row := x.Row(below)[i:]
				level.AddScaled(row, factor*floats.Dot(row, mirror), mirror)
			}
			return nil
		})
		if err != nil {
			return x, err
		}
	}
	return reduced, nil
}

// factorise replaces a positive definite matrix's upper triangle by U, where the matrix is UᵀU.
// Unlike gonum's Cholesky, it can be interrupted.
func factorise(ctx context.Context, m kernel.Matrix) error {
	const band, width = 32, 128 // the rows that are brought up to date together, and the columns of one task
	level, within, column := kernel.Best(), kernel.Sequence(band), make([]float64, band)
	for first := 0; first < m.Rows; first += band {
		rows := min(band, m.Rows-first)
		above := func(start, n int) kernel.Matrix { return kernel.Over(m.Data[start:], first, n, m.Stride) }
		turned := above(first, rows).Transposed()
		err := parallel.Ranges(ctx, parallel.Workers(ctx), m.Cols-first, width, func(_, from, to int) error {
			tile := kernel.NewMatrix(rows, to-from)
			level.Multiply(tile, turned, above(first+from, to-from))
			for i := range rows {
				floats.Sub(m.Row(first + i)[first+from:first+to], tile.Row(i))
			}
			return nil
		})
		if err != nil {
			return err
		}
		for i := first; i < first+rows; i++ {
			for k := first; k < i; k++ {
				column[k-first] = -m.Row(k)[i]
			}
			row := m.Row(i)[i:]
			level.Combine(row, column[:i-first], within, m.Data[first*m.Stride+i:], m.Stride)
			if !(row[0] > 0) {
				return errors.New("the covariance is singular: use more shrinkage")
			}
			floats.Scale(1/math.Sqrt(row[0]), row)
		}
	}
	return nil
}

// Factorise returns the Cholesky factor of a·gram + b·I.
func Factorise(ctx context.Context, gram *mat.SymDense, a, b float64) (kernel.Matrix, error) {
	raw := gram.RawSymmetric()
	upper := kernel.NewMatrix(raw.N, raw.N)
	for i := range raw.N {
		floats.ScaleTo(upper.Row(i)[i:], a, raw.Data[i*raw.Stride+i:i*raw.Stride+raw.N])
		upper.Row(i)[i] += b
	}
	return upper, factorise(ctx, upper)
}

// Solve replaces each row of x by that row times the inverse of UᵀU.
func Solve(ctx context.Context, x, upper kernel.Matrix) error {
	err := solveRows(ctx, x, upper)
	for c := x.Cols - 1; c >= 0; c-- {
		u := upper.Row(c)
		for i := range x.Rows {
			row := x.Row(i)
			row[c] = (row[c] - floats.Dot(row[c+1:], u[c+1:])) / u[c]
		}
	}
	return err
}

// solveRows replaces each row of x by that row times the inverse of an upper triangle.
func solveRows(ctx context.Context, x, upper kernel.Matrix) error {
	const rowsPerTask = 16
	level := kernel.Best()
	return parallel.Ranges(ctx, parallel.Workers(ctx), x.Rows, rowsPerTask, func(_, from, to int) error {
		for c := range x.Cols { // outermost, so that the triangle is fetched once for the whole range
			u := upper.Row(c)
			for i := from; i < to; i++ {
				row := x.Row(i)
				row[c] /= u[c]
				level.AddScaled(row[c+1:], -row[c], u[c+1:])
			}
		}
		return nil
	})
}

// Gram returns xᵀx.
func Gram(ctx context.Context, x kernel.Matrix) (*mat.SymDense, error) {
	const depth, band, width = 256, 32, 64 // rows of x, and rows and columns of the result, that stay in cache together
	gram, level := mat.NewSymDense(x.Cols, nil), kernel.Best()
	upper := gram.RawSymmetric().Data
	return gram, parallel.Ranges(ctx, parallel.Workers(ctx), x.Cols, band, func(_, from, to int) error {
		turned, tile := kernel.NewMatrix(to-from, depth), kernel.NewMatrix(to-from, width)
		for first := 0; first < x.Rows; first += depth {
			turned.Cols = min(depth, x.Rows-first)
			columns := func(start, n int) kernel.Matrix {
				return kernel.Over(x.Data[first*x.Stride+start:], turned.Cols, n, x.Stride)
			}
			columns(from, to-from).TransposeTo(turned)
			for start := from; start < x.Cols; start += width {
				tile.Cols = min(width, x.Cols-start)
				level.Multiply(tile, turned, columns(start, tile.Cols))
				for c := from; c < to; c++ {
					floats.Add(upper[c*x.Cols+start:][:tile.Cols], tile.Row(c-from))
				}
			}
		}
		return nil
	})
}
