package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/som/internal/table"
)

// Matches holds samples' two nearest neurons and the distance to the nearest.
type Matches struct {
	First, Second []int32
	Distance      []float64
}

const matchBytes = 4 + 4 + 8

func (m Matches) set(place int, found match) {
	m.First[place], m.Second[place], m.Distance[place] = found.first, found.second, math.Sqrt(found.square)
}

// Match measures the given samples, or all of them for nil. An Assign that follows the latter is slow.
func (s *Searcher) Match(ctx context.Context, samples []int32) (Matches, error) {
	if samples == nil {
		s.ledger = ledger{} // its memory goes to the matches
	}
	n := cmp.Or(len(samples), s.samples.Rows)
	found := Matches{make([]int32, n), make([]int32, n), make([]float64, n)}
	if s.frame.isSwept {
		return found, s.matchBySweep(ctx, found, samples)
	}
	isStored := s.roster.frame == s.frame
	if samples == nil {
		return found, s.each(ctx, n, taskBlocks*kernel.Lanes, func(w *worker, from, to int) error {
			for first := from; first < to; first += kernel.Lanes {
				last := min(first+kernel.Lanes, to)
				if isStored {
					some := s.roster.order[first:last]
					s.matchBlock(w, found, s.roster.block(s.frame, first), some, some, w.cursor.Row)
				} else {
					some := w.consecutive(first, last)
					s.matchBlock(w, found, s.gather(w, some, w.cursor.Next), some, some, w.cursor.Next)
				}
			}
			return nil
		})
	}

	watched := &s.watched
	isNew := watched.frame != s.frame || watched.isSorted != isStored || !slices.Equal(watched.samples, samples)
	if isNew {
		s.watch(samples, isStored)
	}
	err := s.each(ctx, n, kernel.Lanes, func(w *worker, from, to int) error {
		places, number := watched.places[from:to], from/kernel.Lanes
		some := w.consecutive(from, to)
		for lane, place := range places {
			some[lane] = samples[place]
		}
		b := watched.blocks[number]
		if b == nil {
			b = s.gather(w, some, w.cursor.Row)
			if s.frame.rank <= maxRank && number < mostWatchedBlocks {
				watched.blocks[number] = slices.Clone(b)
			}
		}
		s.matchBlock(w, found, b, some, places, w.cursor.Row)
		return nil
	})
	return found, err
}

// watched is samples that are matched in pass after pass, kept in a frame.
type watched struct {
	frame    *frame
	samples  []int32
	places   []int32 // in that list
	isSorted bool    // by neuron, so that each neuron's weights are fetched once
	blocks   []block
}

const mostWatchedBlocks = 32

func (s *Searcher) watch(samples []int32, sorted bool) {
	places := kernel.Sequence(len(samples))
	if sorted {
		slices.SortFunc(places, func(a, b int32) int { return cmp.Compare(s.bmu[samples[a]], s.bmu[samples[b]]) })
	}
	s.watched = watched{s.frame, slices.Clone(samples), places, sorted, make([]block, blocksOf(len(samples)))}
}

// matchBlock puts each sample's match at its place.
func (s *Searcher) matchBlock(w *worker, found Matches, b block, samples, places []int32, read func(int) table.Row) {
	for _, i := range samples {
		w.cursor.Prefetch(int(i))
	}
	w.shortlist(&s.bank, s.frame, b, s.all, len(samples), 2)
	for lane, i := range samples {
		w.contenders = w.list(w.contenders[:0], lane)
		found.set(int(places[lane]), w.decide(s.weights, w.contenders, read(int(i))))
	}
}
