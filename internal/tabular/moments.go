package tabular

import (
	"cmp"
	"context"
	"math"
)

// Moments are the running mean and spread of some rows. The zero value has seen none.
type Moments struct {
	Rows int
	Mean []float64
	// squares sums the squared differences from the mean.
	squares []float64
}

// MomentsOf returns those of a number of rows with a known mean and sample standard deviation.
func MomentsOf(rows int, mean, stdDev []float64) Moments {
	squares := make([]float64, len(stdDev))
	for c, s := range stdDev {
		squares[c] = s * s * float64(max(rows-1, 0))
	}
	return Moments{rows, append([]float64(nil), mean...), squares}
}

func (m *Moments) start(cols int) {
	if m.Mean == nil {
		m.Mean, m.squares = make([]float64, cols), make([]float64, cols)
	}
}

// Add takes in a row. Welford's update loses nothing to an offset, and leaves a constant column exact.
func (m *Moments) Add(row []float64) {
	m.start(len(row))
	m.Rows++
	share, mean, squares := 1/float64(m.Rows), m.Mean[:len(row)], m.squares[:len(row)]
	for c, v := range row {
		step := v - mean[c]
		mean[c] += step * share
		squares[c] += step * (v - mean[c])
	}
}

// Merge takes in all the rows that other has seen.
func (m *Moments) Merge(other Moments) {
	if other.Rows == 0 {
		return
	}
	m.start(len(other.Mean))
	before := float64(m.Rows)
	m.Rows += other.Rows
	share := float64(other.Rows) / float64(m.Rows)
	for c, mean := range other.Mean {
		step := mean - m.Mean[c]
		m.Mean[c] += step * share
		m.squares[c] += other.squares[c] + step*step*share*before
	}
}

// StdDev returns each column's sample standard deviation, which is 0 for one row.
func (m *Moments) StdDev() []float64 {
	stdDev := make([]float64, len(m.squares))
	for c, squares := range m.squares {
		stdDev[c] = math.Sqrt(squares / float64(max(m.Rows-1, 1)))
	}
	return stdDev
}

// ReadMoments reads a source's rows in order. It returns a *limits.ValueError for the first unusable value.
func ReadMoments(ctx context.Context, source Source) (Moments, error) {
	var moments Moments
	var unusable error
	err := ScanRows(ctx, source, 1, func(_, row int, values []float64) {
		if unusable == nil {
			unusable = CheckRow(row, values)
		}
		moments.Add(values)
	})
	if err := cmp.Or(err, ctx.Err(), unusable); err != nil {
		return Moments{}, err
	}
	return moments, nil
}
