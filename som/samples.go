package som

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/som/internal/table"
)

// Matrix returns the rows of m as samples, without copying them.
func Matrix(m mat.Matrix) hyperspectral.Source { return tabular.Matrix{Matrix: m} }

// Prepare checks and compacts samples once, for several calls of Train. The
// options say what to leave room for: give those of the largest map.
func Prepare(ctx context.Context, samples hyperspectral.Source, opts Options) (hyperspectral.Source, error) {
	if err := checkSamples(samples); err != nil {
		return nil, err
	}
	n, _ := samples.Dims()
	opts, err := opts.Resolve(n)
	if err != nil {
		return nil, err
	}
	j, err := newJob(ctx, samples, opts.lattice(), opts, kernel.Best(), true)
	if err != nil {
		return nil, err
	}
	return prepared{samples, j.samples}, nil
}

type prepared struct {
	hyperspectral.Source
	held *table.Table
}
