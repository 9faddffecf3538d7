package search

import (
	"context"
	"errors"

	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/som/internal/table"
)

// A Searcher matches the samples of a table to weights that change from pass to pass.
type Searcher struct {
	samples *table.Table
	workers []*worker
	budget  int64 // for the roster and its ledger, or for the bundles
	width   int   // of the map, whose neurons are numbered row by row

	weights     kernel.Matrix
	all         []int32 // 0, 1, 2, … for the neurons
	frame       *frame
	neurons     []projection
	coordinates kernel.Matrix // of those
	bank        kernel.Bank
	squares     []float64 // of the weights, from the ground
	patches     patches

	bmu     []int32
	roster  roster
	ledger  ledger
	watched watched
	// A swept frame has these in place of those three.
	everyone, few *bundling
	planner
}

// Footprint returns the bytes that a searcher needs, and the further bytes that it can put to use.
func Footprint(samples, channels, neurons, workers int) (needed, useful int64) {
	d, m := int64(channels), int64(neurons)
	rank := min(d, maxRank) + 1
	shared := 8*(m+12)*(d+12) + 8*rank*(6*d+6*m+probeCount) + patchBytes(channels, neurons) + watchedBudget
	each := (4*kernel.Lanes+4*taskBlocks+40)*(m+kernel.Lanes) + (4*kernel.Lanes+8*batchRows)*(d+8)
	each += scratchBytes(channels, neurons) + 4*int64(min(samples, stretchFor(neurons)))
	needed = shared + int64(workers)*each + matchBytes*int64(samples)
	return needed, rosterBytes(samples, min(channels, maxRank)) + ledgerBytes(samples, neurons)
}

// Frugal returns the further bytes with which a searcher is nearly as fast, so long as the samples are in memory.
func Frugal(samples, channels, neurons int) int64 {
	return rosterBytes(samples, min(channels, frugalRank)) + ledgerBytes(samples, neurons)
}

// New returns a searcher that spends up to budget bytes beyond its footprint.
func New(samples *table.Table, width, workers int, budget int64) *Searcher {
	s := &Searcher{samples: samples, width: width, budget: budget}
	s.probes = tabular.Spread(samples.Rows, probeCount)
	for range workers {
		s.workers = append(s.workers, newWorker(samples))
	}
	return s
}

// SetWeights prepares for a pass against weights, which must not change until
// the next call. passes is how many are still to come, this one included.
func (s *Searcher) SetWeights(ctx context.Context, weights kernel.Matrix, passes int) error {
	if weights.Rows != len(s.all) {
		s.all, s.neurons, s.frame = kernel.Sequence(weights.Rows), make([]projection, weights.Rows), nil
		s.squares, s.bmu = make([]float64, weights.Rows), nil
	}
	s.weights = weights
	if err := s.review(ctx, passes); err != nil {
		return err
	}
	err := s.pack(ctx, s.frame)
	if errors.Is(err, errScale) {
		s.frame = nil
		return s.SetWeights(ctx, weights, passes)
	}
	return err
}

var errScale = errors.New("the weights have outgrown the frame's scale")

// pack puts the weights into frame f.
func (s *Searcher) pack(ctx context.Context, f *frame) error {
	for _, w := range s.workers {
		w.emptyWinner, w.empty = -1, nil
	}
	if f.isSwept {
		return s.packPatches(ctx, f)
	}
	s.resetBank(f)
	return s.eachProjected(ctx, f, func(from, to int) error {
		for j := from; j < to && s.samples.Sparse > 0; j++ {
			s.squares[j] = f.level.Distance(s.weights.Row(j), s.samples.Ground)
		}
		return s.putNeurons(f, from, to)
	})
}

// resetBank also forgets what was known of the neurons that were in it.
func (s *Searcher) resetBank(f *frame) {
	s.bank.Reset(f.level, s.weights.Rows, f.dims())
	for _, w := range s.workers {
		w.pairs = pairCache{}
	}
}

func (s *Searcher) putNeurons(f *frame, from, to int) error {
	for _, j := range s.all[from:to] {
		if !f.putNeuron(&s.bank, j, s.neurons[j]) {
			return errScale
		}
	}
	return nil
}

func (s *Searcher) projectNeurons(ctx context.Context, f *frame) error {
	return s.eachProjected(ctx, f, func(_, _ int) error { return nil })
}

// eachProjected fills s.neurons, and visits each batch while it is in cache.
func (s *Searcher) eachProjected(ctx context.Context, f *frame, visit func(from, to int) error) error {
	if s.coordinates.Cols != f.basis.Cols || s.coordinates.Rows != s.weights.Rows {
		s.coordinates = kernel.NewMatrix(s.weights.Rows, f.basis.Cols)
	}
	return s.each(ctx, s.weights.Rows, batchRows, func(w *worker, from, to int) error {
		f.project(w, s.neurons[from:to], s.coordinates.Slice(from, to), func(i int) table.Row {
			return table.Row{Values: s.weights.Row(from + i)}
		})
		return visit(from, to)
	})
}

func (s *Searcher) each(ctx context.Context, n, size int, do func(w *worker, from, to int) error) error {
	return parallel.Ranges(ctx, len(s.workers), n, size, func(worker, from, to int) error {
		w := s.workers[worker]
		if err := do(w, from, to); err != nil {
			return err
		}
		return w.cursor.Err()
	})
}
