package search

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/somrpm/somrpm/internal/kernel"
)

// sweepsSparse reports whether a sweep skips the values that are the ground.
func (s *Searcher) sweepsSparse() bool {
	const densest = 0.5
	return s.samples.Density <= densest && s.samples.Cols <= kernel.MostSparseChannels
}

// sweptValues is how many a sweep takes of a row that has some stored.
func (s *Searcher) sweptValues(stored float64) float64 {
	if s.sweepsSparse() {
		return stored
	}
	return float64(s.samples.Cols)
}

// sweptFrame keeps every channel. It is centred on the ground if that leaves the samples sparse.
func (s *Searcher) sweptFrame(plain *frame) *frame {
	f := *plain
	f.isSwept = true
	if s.sweepsSparse() {
		f.centreOn(s.samples.Ground, s.weights)
	}
	return &f
}

// A bundling is some samples in a swept frame, and as much of their bundles as memory allows.
type bundling struct {
	frame      *frame
	samples    []int32 // nil for all
	order      []int32 // of all, if they are sorted
	bundleSize int
	bundles    []bundle     // nil if none can be kept
	spare      atomic.Int64 // for their rows
}

// The limits of a bundle. It is large enough to reuse a patch's weights, while its own values and results stay in cache.
const mostBundleSamples, mostBundleValues, mostBundleResults = 1 << 10, 1 << 16, 1 << 15

func (s *Searcher) bundleSize(samples int) int {
	const bundlesForEachWorker = 8
	values, patches := int(s.sweptValues(s.samples.Fullest))+1, patchesOf(s.weights.Rows)
	size := min(mostBundleSamples, mostBundleValues/values, mostBundleResults/patches)
	size = min(size, samples/(bundlesForEachWorker*len(s.workers)))
	return max(size/kernel.Lanes, 1) * kernel.Lanes
}

// scratchBytes is the memory of a worker's scratch.
func scratchBytes(channels, neurons int) int64 {
	const resultBytes = 4*kernel.PatchSize + 16
	results := max(mostBundleResults, kernel.Lanes*patchesOf(neurons))
	rows := kernel.RowsBytes(mostBundleSamples, max(mostBundleValues, kernel.Lanes*channels), true)
	return resultBytes*int64(results) + 2*rows + 64*mostBundleSamples
}

// bundlingBytes is what the bundles of some samples take, without their rows.
func (s *Searcher) bundlingBytes(samples int) int64 {
	size := s.bundleSize(samples)
	const orderBytes = 4
	return orderBytes*int64(samples) + int64((samples-1)/size+1)*bundleBytes(size, s.weights.Rows)
}

func (s *Searcher) rowsBytes(rows, values int) int64 {
	return kernel.RowsBytes(rows, values, s.sweepsSparse())
}

// newBundling takes some samples, or all for nil.
func (s *Searcher) newBundling(samples []int32, budget int64) *bundling {
	n := cmp.Or(len(samples), s.samples.Rows)
	g := &bundling{frame: s.frame, samples: slices.Clone(samples), bundleSize: s.bundleSize(n)}
	if spare := budget - s.bundlingBytes(n); spare >= 0 {
		g.spare.Store(spare)
		g.bundles = make([]bundle, (n-1)/g.bundleSize+1)
	}
	return g
}

// afford spends some of the spare bytes, if it can.
func (g *bundling) afford(bytes int64) bool {
	if g.spare.Add(-bytes) >= 0 {
		return true
	}
	g.spare.Add(bytes)
	return false
}

// sortBundling puts like samples into the same bundles, which then need few patches, and
// the samples of a bundle by their numbers of values, which the processor can then foresee.
func (s *Searcher) sortBundling(ctx context.Context, g *bundling) error {
	g.order = make([]int32, s.samples.Rows)
	stretch := stretchFor(len(s.all)) / g.bundleSize * g.bundleSize
	return s.each(ctx, len(g.order), stretch, func(w *worker, from, to int) error {
		byNeuron := w.consecutive(from, to)
		copy(g.order[from:], byNeuron)
		s.sortByNeuron(byNeuron, g.order[from:to])
		for first := 0; first < len(byNeuron); first += g.bundleSize {
			own := byNeuron[first:min(first+g.bundleSize, len(byNeuron))]
			const mostRuns = 255
			countingSort(g.order[from+first:], own, mostRuns+1, func(i int32) int {
				return min((s.samples.Stored(int(i))+kernel.Chains-1)/kernel.Chains, mostRuns)
			})
		}
		return nil
	})
}

// A verdict gives a sample's nearest neuron and the furthest that was wanted, from among its finalists.
type verdict func(w *worker, place, sample int, finalists []int32) [2]int32

// sweep asks for a verdict on each sample of a bundling.
func (s *Searcher) sweep(ctx context.Context, g *bundling, wanted int, decide verdict) error {
	return s.each(ctx, cmp.Or(len(g.samples), s.samples.Rows), g.bundleSize, func(w *worker, from, to int) error {
		b, samples := &w.scratch.bundle, w.consecutive(from, to)
		b.pass = noPass
		if g.bundles != nil {
			b = &g.bundles[from/g.bundleSize]
		}
		if g.samples != nil {
			samples = g.samples[from:to]
		} else if g.order != nil {
			samples = g.order[from:to]
		}
		rows := b.rows
		if rows == nil {
			var values int
			rows, values = s.narrow(w, b, samples)
			if g.bundles != nil && !s.frame.isProvisional && g.afford(s.rowsBytes(len(samples), values)) {
				b.rows = rows.Clone()
			}
		}
		w.work.scored += int64(s.run(w, b, rows)) * kernel.PatchSize
		for i, sample := range samples {
			e := &b.entries[i]
			e.winners = decide(w, from+i, int(sample), s.finalists(w, e, &w.scratch.rankings[i], wanted))
		}
		return nil
	})
}

// assignBySweep is Assign in a swept frame.
func (s *Searcher) assignBySweep(ctx context.Context) error {
	if s.everyone == nil || s.everyone.frame != s.frame {
		s.roster, s.ledger = roster{}, ledger{} // their memory goes to the bundles
		s.everyone = nil
		g := s.newBundling(nil, s.budget)
		if g.bundles != nil && !s.frame.isProvisional {
			if err := s.sortBundling(ctx, g); err != nil {
				return err
			}
		}
		s.everyone = g
	}
	return s.sweep(ctx, s.everyone, 1, func(w *worker, _, sample int, finalists []int32) [2]int32 {
		winner := finalists[0]
		if len(finalists) > 1 {
			s.tally(&w.work, sample, finalists)
			winner = s.winner(w, sample, finalists)
		}
		s.bmu[sample] = winner
		return [2]int32{winner, winner}
	})
}

// watchedBudget bounds the memory for sweeping a few samples in pass after pass.
const watchedBudget = 4 << 20

// matchBySweep is Match in a swept frame.
func (s *Searcher) matchBySweep(ctx context.Context, found Matches, samples []int32) error {
	g := s.few
	if samples == nil {
		g = s.newBundling(nil, 0)
	} else if g == nil || g.frame != s.frame || !slices.Equal(g.samples, samples) {
		g = s.newBundling(samples, watchedBudget)
		s.few = g
	}
	return s.sweep(ctx, g, 2, func(w *worker, place, sample int, finalists []int32) [2]int32 {
		nearest := w.decide(s.weights, finalists, w.cursor.Row(sample))
		found.set(place, nearest)
		return [2]int32{nearest.first, nearest.second}
	})
}
