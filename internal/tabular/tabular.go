// Package tabular reads, checks and derives tables of float64, whether or not they are in memory.
package tabular

import (
	"context"
	"math"
	"slices"

	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/limits"
)

// A Source supplies rows. If it has a method InMemory that returns true, its
// dense rows are never copied.
type Source interface {
	Dims() (rows, cols int)
	ReadRows(dst []float64, first int) error
}

// InMemory reports whether a source says that it is.
func InMemory(source Source) bool {
	resident, ok := source.(interface{ InMemory() bool })
	return ok && resident.InMemory()
}

// Usable reports whether a value is finite and within ±limits.Largest.
func Usable(v float64) bool { return math.Abs(v) <= limits.Largest }

// CheckRow returns a *limits.ValueError for the first unusable value of a sample.
func CheckRow(sample int, row []float64) error { return checkWithin(limits.Largest, sample, row) }

// CheckWeights is CheckRow with room for what training makes of the largest samples.
func CheckWeights(neuron int, row []float64) error {
	const room = 1e6
	return checkWithin(room*limits.Largest, neuron, row)
}

func checkWithin(limit float64, sample int, row []float64) error {
	for channel, v := range row {
		if !(math.Abs(v) <= limit) {
			return &limits.ValueError{Sample: sample, Channel: channel, Value: v}
		}
	}
	return nil
}

// BatchRows returns how many rows to read at a time, so that they stay in cache.
func BatchRows(cols int) int {
	const batchValues = 1 << 15
	return max(batchValues/cols, 1)
}

// Scan reads every row, a batch at a time, on several workers numbered from 0. visit may change the values.
func Scan(ctx context.Context, source Source, workers int, visit func(worker, first int, values []float64)) error {
	rows, cols := source.Dims()
	size := min(BatchRows(cols), rows)
	buffers := make([][]float64, workers)
	return parallel.Ranges(ctx, workers, rows, size, func(worker, from, to int) error {
		if buffers[worker] == nil {
			buffers[worker] = make([]float64, size*cols)
		}
		values := buffers[worker][:(to-from)*cols]
		if err := source.ReadRows(values, from); err != nil {
			return err
		}
		visit(worker, from, values)
		return nil
	})
}

// Spread returns up to n rows in ascending order, one from each of n equal
// stretches. It depends on the number of rows alone. The place within a
// stretch varies, so that the rows do not line up with an image's columns.
func Spread(rows, n int) []int32 {
	n = min(n, rows)
	picked := make([]int32, n)
	for i := range int64(n) {
		from, to := i*int64(rows)/int64(n), (i+1)*int64(rows)/int64(n)
		const goldenRatio = 0x9e3779b9
		picked[i] = int32(from + (i*goldenRatio&0xffffffff)*(to-from)>>32)
	}
	return picked
}

// ScanRows is Scan, one row at a time.
func ScanRows(ctx context.Context, source Source, workers int, visit func(worker, row int, values []float64)) error {
	_, cols := source.Dims()
	return Scan(ctx, source, workers, func(worker, first int, values []float64) {
		for i := range len(values) / cols {
			visit(worker, first+i, values[i*cols:][:cols])
		}
	})
}

// A RowVisitor is given rows, with their numbers.
type RowVisitor = func(row int, values []float64)

// ScanParts cuts the rows into up to a number of parts, and gives each part's rows in order to the visitor that
// start returns for it. So sums that are kept by part, and merged in order, do not depend on the number of threads.
func ScanParts(ctx context.Context, source Source, parts int, start func(part int) RowVisitor) error {
	rows, _ := source.Dims()
	size := (rows + parts - 1) / parts
	return parallel.Ranges(ctx, parallel.Workers(ctx), rows, size, func(_, from, to int) error {
		visit := start(from / size)
		return ScanRows(ctx, Rows(source, from, to), 1, func(_, i int, values []float64) { visit(from+i, values) })
	})
}

// Rows returns some consecutive rows of a source.
func Rows(source Source, from, to int) Source { return stretch{source, from, to} }

type stretch struct {
	source   Source
	from, to int
}

func (s stretch) Dims() (rows, cols int) {
	_, cols = s.source.Dims()
	return s.to - s.from, cols
}

func (s stretch) ReadRows(dst []float64, first int) error {
	return s.source.ReadRows(dst, s.from+first)
}

// Quantile sorts values, and returns the one that a share of them precede, or 0 if there are none.
func Quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[min(int(share*float64(len(values))), len(values)-1)]
}

// Share returns how far from low to high a value lies, from 0 to 1, or NaN.
func Share(v, low, high float64) float64 { return min(max((v-low)/(high-low), 0), 1) }

// EachWithin reports whether each value is from its own low bound up to, but not including, its high one.
func EachWithin(values []float64, bounds func(i int) (low, high float64)) bool {
	for i, v := range values {
		if low, high := bounds(i); v < low || v >= high {
			return false
		}
	}
	return true
}
