package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/som/internal/table"
)

// sweptFrame keeps every channel. It is centred on the ground if that leaves samples sparse.
func sweptFrame(samples *table.Table, plain *frame, weights kernel.Matrix) *frame {
	f := *plain
	f.isSwept = true
	if samples.Sparse > 0 {
		f.centreOn(samples.Ground, weights)
	}
	return &f
}

// A meet is some samples in a swept frame, and as much of their heats as memory allows.
type meet struct {
	frame    *frame
	samples  []int32 // nil for all
	order    []int32 // of all, if they are sorted
	heatSize int
	heats    []heat       // nil if none can be kept
	spare    atomic.Int64 // for their rows
}

// The limits of a heat. It is large enough to reuse a patch's weights, while its own values and results stay in cache.
const mostHeatSamples, mostHeatValues, mostHeatResults = 1 << 10, 1 << 16, 1 << 15

func (s *Searcher) heatSize(samples int) int {
	const heatsForEachWorker = 8
	size := min(mostHeatSamples, mostHeatValues/int(s.samples.Fill+1), mostHeatResults/patchesOf(s.weights.Rows))
	size = min(size, samples/(heatsForEachWorker*len(s.workers)))
	return max(size/kernel.Lanes, 1) * kernel.Lanes
}

// courseBytes is the memory of a worker's course.
func courseBytes(channels, neurons int) int64 {
	const resultBytes = 4*kernel.PatchSize + 16
	results := max(mostHeatResults, kernel.Lanes*patchesOf(neurons))
	rows := kernel.RowsBytes(mostHeatSamples, max(mostHeatValues, kernel.Lanes*channels), true)
	return resultBytes*int64(results) + 2*rows + 64*mostHeatSamples
}

// meetBytes is what the heats of some samples take, without their rows.
func (s *Searcher) meetBytes(samples int) int64 {
	size := s.heatSize(samples)
	return 4*int64(samples) + int64((samples-1)/size+1)*heatBytes(size, s.weights.Rows)
}

func (s *Searcher) rowsBytes(rows, values int) int64 {
	return kernel.RowsBytes(rows, values, s.samples.Sparse > 0)
}

// newMeet takes some samples, or all for nil.
func (s *Searcher) newMeet(samples []int32, budget int64) *meet {
	n := cmp.Or(len(samples), s.samples.Rows)
	m := &meet{frame: s.frame, samples: slices.Clone(samples), heatSize: s.heatSize(n)}
	if m.spare.Store(budget - s.meetBytes(n)); m.spare.Load() >= 0 {
		m.heats = make([]heat, (n-1)/m.heatSize+1)
	}
	return m
}

// sortMeet puts like samples into the same heats, which then need few patches, and
// the samples of a heat by their numbers of values, which the processor can then foresee.
func (s *Searcher) sortMeet(ctx context.Context, m *meet) error {
	m.order = make([]int32, s.samples.Rows)
	return s.each(ctx, len(m.order), s.stretch()/m.heatSize*m.heatSize, func(w *worker, from, to int) error {
		byNeuron := make([]int32, to-from)
		s.sortByNeuron(byNeuron, w.consecutive(from, to))
		for first := 0; first < len(byNeuron); first += m.heatSize {
			own := byNeuron[first:min(first+m.heatSize, len(byNeuron))]
			const mostRuns = 255
			countingSort(m.order[from+first:], own, mostRuns+1, func(i int32) int {
				return min((s.samples.Stored(int(i))+kernel.Chains-1)/kernel.Chains, mostRuns)
			})
		}
		return nil
	})
}

// A verdict gives a sample's nearest neuron and the furthest that was wanted, from among its finalists.
type verdict func(w *worker, place, sample int, finalists []int32) [2]int32

// sweep asks for a verdict on each sample of a meet.
func (s *Searcher) sweep(ctx context.Context, m *meet, wanted int, decide verdict) error {
	return s.each(ctx, cmp.Or(len(m.samples), s.samples.Rows), m.heatSize, func(w *worker, from, to int) error {
		h, samples := &w.course.heat, w.consecutive(from, to)
		if h.pass = math.MinInt; m.heats != nil {
			h = &m.heats[from/m.heatSize]
		}
		if m.samples != nil {
			samples = m.samples[from:to]
		} else if m.order != nil {
			samples = m.order[from:to]
		}
		rows := h.rows
		if rows == nil {
			var values int
			rows, values = s.narrow(w, h, samples)
			if m.heats != nil && !s.frame.isProvisional && m.spare.Add(-s.rowsBytes(len(samples), values)) >= 0 {
				h.rows = rows.Clone()
			}
		}
		w.work.scored += int64(s.run(w, h, rows)) * kernel.PatchSize
		for i, sample := range samples {
			e := &h.entries[i]
			e.winners = decide(w, from+i, int(sample), s.finalists(w, e, &w.course.rankings[i], wanted))
		}
		return nil
	})
}

// assignBySweep is Assign in a swept frame.
func (s *Searcher) assignBySweep(ctx context.Context) error {
	if s.everyone == nil || s.everyone.frame != s.frame {
		s.roster, s.ledger = roster{}, ledger{} // their memory goes to the heats
		s.everyone = s.newMeet(nil, s.budget)
		if s.everyone.heats != nil && !s.frame.isProvisional {
			if err := s.sortMeet(ctx, s.everyone); err != nil {
				return err
			}
		}
	}
	return s.sweep(ctx, s.everyone, 1, func(w *worker, _, sample int, finalists []int32) [2]int32 {
		winner := finalists[0]
		if len(finalists) > 1 {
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
	m := s.few
	if samples == nil {
		m = s.newMeet(nil, 0)
	} else if m == nil || m.frame != s.frame || !slices.Equal(m.samples, samples) {
		m = s.newMeet(samples, watchedBudget)
		s.few = m
	}
	return s.sweep(ctx, m, 2, func(w *worker, place, sample int, finalists []int32) [2]int32 {
		nearest := w.decide(s.weights, finalists, w.cursor.Row(sample))
		found.set(place, nearest)
		return [2]int32{nearest.first, nearest.second}
	})
}
