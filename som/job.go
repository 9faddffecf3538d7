package som

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/metrics"
	"github.com/somrpm/somrpm/som/internal/search"
	"github.com/somrpm/somrpm/som/internal/table"
)

// A job is checked samples, held within a memory limit, and the means to search them.
type job struct {
	lattice Lattice
	readers
	engine engine
}

// readers are samples, and a cursor on them for each worker.
type readers struct {
	samples *table.Table
	cursors []*table.Cursor
}

func checkSamples(samples hyperspectral.Source) error {
	if tabular.IsNil(samples) {
		return errors.New("there are no samples")
	}
	if n, channels := samples.Dims(); n < 1 || channels < 1 || n > math.MaxInt32 || channels > 1<<22 {
		return fmt.Errorf("cannot use %d samples × %d channels: the limits are 1 to 2³¹−1 and 1 to 2²²", n, channels)
	}
	return nil
}

// newJob refuses a job that cannot fit before it reads anything. Only samples that will be reread are worth keeping.
func newJob(
	ctx context.Context, samples hyperspectral.Source, lattice Lattice, opts Options, level kernel.Level, reread bool,
) (*job, error) {
	n, channels := samples.Dims()
	ctx = budget.ForCall(ctx, opts.Threads, opts.Memory)
	workers := parallel.Workers(ctx)

	spare, useful, err := memoryFor(ctx, lattice, n, channels, opts.Restarts)
	if err != nil {
		return nil, err
	}
	// The search's coordinates come first, since they spare most reads.
	frugal := search.Frugal(n, channels, lattice.Len())
	var forSamples table.Budget
	if reread {
		forSamples = table.Budget{Any: spare - min(useful, spare/4*3), Small: spare - frugal}
	}

	ready, isPrepared := samples.(prepared)
	held := ready.held
	if !isPrepared {
		if held, err = table.Load(ctx, samples, level, workers, forSamples); err != nil {
			return nil, err
		}
	}
	forSearch := spare - held.Bytes
	if isPrepared { // a limit on the process has counted those samples already
		forSearch = max(forSearch, min(frugal, spare))
	}
	r := readers{samples: held}
	for range workers {
		r.cursors = append(r.cursors, held.NewCursor())
	}
	return &job{
		lattice,
		r,
		&cpuEngine{Searcher: search.New(held, lattice.Cols, workers, forSearch), readers: r, neurons: lattice.Len()},
	}, nil
}

// memoryFor returns the bytes that are spare beyond a job's needs, and those that its search can put to use.
func memoryFor(ctx context.Context, lattice Lattice, samples, channels, restarts int) (spare, useful int64, err error) {
	workers := parallel.Workers(ctx)
	need, useful := search.Footprint(samples, channels, lattice.Len(), workers)
	need += table.Footprint(samples, channels, workers) + trainingFootprint(samples, channels, lattice.Len(), workers)
	if restarts > 1 {
		need += 12*int64(samples) + 2*8*int64(lattice.Len())*int64(channels) // the best map so far
	}
	what := fmt.Sprintf("a %d×%d map of %d samples × %d channels", lattice.Rows, lattice.Cols, samples, channels)
	spare, err = budget.Spare(ctx, what, need)
	return spare, useful, err
}

// CheckMemory returns the *limits.MemoryError that Train would give for resolved options, if any.
func (o Options) CheckMemory(ctx context.Context, samples, channels int) error {
	_, _, err := memoryFor(budget.ForCall(ctx, o.Threads, o.Memory), o.lattice(), samples, channels, o.Restarts)
	return err
}

func trainingFootprint(samples, channels, neurons, workers int) int64 {
	n, d, m := int64(samples), int64(kernel.Padded(channels)), int64(neurons)
	const perSample, perMove = 2 * 4, 12 // its BMU, and the last
	const matrices = 4                   // weights, sums, and the result with its means
	ofSamples := perSample*n + perMove*min(n, waveSamples)
	return ofSamples + matrices*8*m*d + int64(workers)*2*8*m*min(d, stripWidth) + pcaFootprint(channels)
}

// each is parallel.Ranges with a cursor for each worker.
func (r readers) each(ctx context.Context, n, size int, do func(cursor *table.Cursor, from, to int)) error {
	return parallel.Ranges(ctx, len(r.cursors), n, size, func(worker, from, to int) error {
		do(r.cursors[worker], from, to)
		return r.cursors[worker].Err()
	})
}

// place returns where some samples, or all for nil, fall under the search's weights.
func (j *job) place(ctx context.Context, samples []int32) (Placement, error) {
	found, err := j.engine.Match(ctx, samples)
	if err != nil {
		return Placement{}, err
	}
	quantisation, errQE := metrics.QuantisationError(found.Distance)
	topographic, errTE := metrics.TopographicError(found.First, found.Second, j.lattice.Len(), j.lattice.Neighbours)
	return Placement{found.First, found.Distance, Errors{quantisation, topographic}}, cmp.Or(errQE, errTE)
}
