package metrics

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/choice"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/shrink"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A Distance is a way to compare two spectra. The zero value is Euclidean.
type Distance string

// The distances. Under Cosine an empty spectrum, and under Correlation a flat
// one, has no direction: it is at 0 from its like and at 1 from all others.
const (
	Euclidean   Distance = "euclidean"
	Cosine      Distance = "cosine"      // 1 − the cosine of the angle
	CityBlock   Distance = "cityblock"   // the sum of absolute differences
	Correlation Distance = "correlation" // 1 − Pearson's r
	Chebyshev   Distance = "chebyshev"   // the largest absolute difference
	// Mahalanobis uses the vectors' own covariance, shrunk by the Ledoit–Wolf rule.
	// Unshrunk, it would make all pairs equidistant when channels outnumber vectors.
	Mahalanobis Distance = "mahalanobis"
)

// Check returns an error if d is not one of the distances.
func (d Distance) Check() error {
	return choice.Resolve("distance", &d, Euclidean, Cosine, CityBlock, Correlation, Chebyshev, Mahalanobis)
}

// Pairwise returns the distance between every two rows of vectors.
func Pairwise(ctx context.Context, vectors mat.Matrix, d Distance) (*mat.SymDense, error) {
	rows, cols := tabular.Matrix{Matrix: vectors}.Dims()
	if rows == 0 || cols == 0 {
		return nil, errors.New("no vectors to compare")
	}
	if err := budget.Require(ctx, "the distances", 8*int64(rows)*int64(rows+cols)); err != nil {
		return nil, err
	}
	x := kernel.MatrixOf(vectors)
	for i := range x.Rows {
		if err := tabular.CheckWeights(i, x.Row(i)); err != nil {
			return nil, err
		}
	}
	between, err := d.among(ctx, x)
	if err != nil {
		return nil, err
	}
	n := x.Rows
	distances := mat.NewSymDense(n, nil)
	err = parallel.For(ctx, parallel.Workers(ctx), n, func(_, i int) error {
		for j := i + 1; j < n; j++ {
			distances.SetSym(i, j, between(i, j))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return distances, nil
}

// among returns the distance between two rows of x, as a function of their indices. It may change x.
func (d Distance) among(ctx context.Context, x kernel.Matrix) (func(i, j int) float64, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	level := kernel.Best()
	switch d {
	case CityBlock:
		return func(i, j int) float64 { return floats.Distance(x.Row(i), x.Row(j), 1) }, nil
	case Chebyshev:
		return func(i, j int) float64 { return floats.Distance(x.Row(i), x.Row(j), math.Inf(1)) }, nil
	case Cosine, Correlation:
		directed := toDirections(x, d == Correlation)
		return func(i, j int) float64 {
			if directed[i] != directed[j] {
				return 1
			}
			// For unit vectors this is 1 − cos, without its cancellation at small angles.
			return level.Distance(x.Row(i), x.Row(j)) / 2
		}, nil
	case Mahalanobis:
		whitened, err := shrink.Whiten(ctx, x)
		if err != nil {
			return nil, err
		}
		x = whitened
	}
	return func(i, j int) float64 { return math.Sqrt(level.Distance(x.Row(i), x.Row(j))) }, nil
}

// toDirections scales each row to unit length, and reports which rows had any.
func toDirections(x kernel.Matrix, centre bool) []bool {
	directed := make([]bool, x.Rows)
	for i := range x.Rows {
		row := x.Row(i)
		if centre && slices.Min(row) == slices.Max(row) {
			clear(row)
		} else if centre {
			floats.AddConst(-stat.Mean(row, nil), row)
		}
		length := floats.Norm(row, 2)
		directed[i] = length > 0
		if directed[i] {
			for c := range row {
				row[c] /= length
			}
		}
	}
	return directed
}
