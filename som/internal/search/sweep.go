package search

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/somrpm/somrpm/internal/kernel"
)

// No basis helps against weights that are as noisy as the samples: initial ones, or those of channels that were scaled to
// equal noise. A sparse sample is then scored against whole strips of neurons, from its few values that are not the ground.

// A strip is some neurons' weights less the ground, in the frame's scale, by channel. It is filled when a pass first needs it.
type strip struct {
	once    sync.Once
	weights []kernel.Strip
	bias    kernel.Strip
}

// sweepBytes is the memory that the strips take.
func sweepBytes(channels, neurons int) int64 {
	return 4 * kernel.StripWidth * int64(stripsOf(neurons)) * int64(channels+1)
}

func stripsOf(neurons int) int { return (neurons + kernel.StripWidth - 1) / kernel.StripWidth }

// resetStrips takes the weights' squares.
func (s *Searcher) resetStrips() {
	s.strips = slices.Grow(s.strips[:0], stripsOf(len(s.all)))[:stripsOf(len(s.all))]
	for i := range s.strips {
		s.strips[i].once = sync.Once{}
	}
	s.longest = slices.Max(s.squares)
	s.sweepScale = kernel.UnitScale(math.Sqrt(s.longest))
}

func (s *Searcher) strip(number int) *strip {
	own := &s.strips[number]
	own.once.Do(func() {
		own.weights = kernel.Resize(own.weights, s.samples.Cols)
		for lane := range kernel.StripWidth {
			own.bias[lane] = float32(math.Inf(-1))
			if j := number*kernel.StripWidth + lane; j < len(s.all) {
				own.bias[lane] = float32(-s.squares[j] / 2 * s.sweepScale * s.sweepScale)
			}
		}
		// A few channels at a time stay in cache. The lanes past the last neuron are never written, and stay zero.
		const together = 64
		for from := 0; from < len(own.weights); from += together {
			some := own.weights[from:min(from+together, len(own.weights))]
			ground := s.samples.Ground[from:][:len(some)]
			for lane := range min(kernel.StripWidth, len(s.all)-number*kernel.StripWidth) {
				for c, v := range s.weights.Row(number*kernel.StripWidth + lane)[from:][:len(some)] {
					some[c][lane] = float32((v - ground[c]) * s.sweepScale)
				}
			}
		}
	})
	return own
}

// A heat is some sparse samples, and how each fared against the strips that it was entered for.
type heat struct {
	entries []entry
	index   []int32
	values  []float32
	// leaders has a row of strips for each entry. scores has too, if all of them are wanted.
	leaders []kernel.Leaders
	scores  []kernel.Strip
}

type entry struct {
	sample, from, to int // its values in the heat
	// strips has a bit for each that holds a contender, counted modulo its length.
	strips uint64
	margin float32
}

const allStrips = math.MaxUint64

// mostHeatValues bounds those of a heat, beyond one sample's.
const mostHeatValues = 1 << 16

func (h *heat) reset() { h.entries, h.index, h.values = h.entries[:0], h.index[:0], h.values[:0] }

// enter adds a sparse sample to the worker's heat, and reports whether it could: an empty or huge one cannot be scored.
func (s *Searcher) enter(w *worker, sample int, strips uint64) bool {
	h, from := &w.heat, len(w.heat.index)
	h.index, h.values = slices.Grow(h.index, s.samples.Cols), slices.Grow(h.values, s.samples.Cols)
	n, square := s.samples.Narrow(h.index[from:cap(h.index)], h.values[from:cap(h.values)], s.sweepScale, sample)
	units := s.sweepScale * s.sweepScale
	if n == 0 || !(square*units <= longestSquare && s.longest*units <= longestSquare) {
		return false
	}
	// The package comment derives the margin.
	error32 := float64(n+16) * 0x1p-23 * (math.Sqrt(square*s.longest*units*units) + s.longest*units)
	margin := 2*error32 + s.tieWidth(square+2*s.longest)*units + leastMargin
	h.index, h.values = h.index[:from+n], h.values[:from+n]
	h.entries = append(h.entries, entry{sample, from, from + n, strips, float32(margin)})
	return true
}

// run scores the worker's heat, a strip at a time so that its weights stay in cache.
func (s *Searcher) run(w *worker, keepScores bool) {
	h, strips := &w.heat, len(s.strips)
	h.leaders = kernel.Resize(h.leaders, len(h.entries)*strips)
	var spare kernel.Strip
	if keepScores {
		h.scores = kernel.Resize(h.scores, len(h.leaders))
	}
	for number := range strips {
		var own *strip
		for i, e := range h.entries {
			at, scores := i*strips+number, &spare
			if e.strips>>(number%64)&1 == 0 {
				h.leaders[at].Best = float32(math.Inf(-1))
				continue
			}
			if own == nil {
				own = s.strip(number)
			}
			if keepScores {
				scores = &h.scores[at]
			}
			w.level.Sweep(&h.leaders[at], scores, &own.bias, own.weights, h.index[e.from:e.to], h.values[e.from:e.to], e.margin)
		}
	}
}

// finishHeat gives its samples their BMUs.
func (s *Searcher) finishHeat(w *worker) {
	s.run(w, false)
	h := &w.heat
	for i, e := range h.entries {
		leaders, best := h.leaders[i*len(s.strips):][:len(s.strips)], float32(math.Inf(-1))
		for _, l := range leaders {
			best = max(best, l.Best)
		}
		w.finalists = w.finalists[:0]
		for number, l := range leaders {
			for word := 0; l.Best >= best-e.margin && word < len(l.Near); word++ {
				for lane := range lanes(l.Near[word]) {
					w.finalists = append(w.finalists, int32(number*kernel.StripWidth+32*word+lane))
				}
			}
		}
		if s.bmu[e.sample] = w.finalists[0]; len(w.finalists) > 1 {
			s.bmu[e.sample] = w.decide(s.weights, w.finalists, w.cursor.Row(e.sample)).first
		}
	}
	h.reset()
}

// sweep assigns every sample, with no frame.
func (s *Searcher) sweep(ctx context.Context) error {
	const samplesPerTask = 512
	return s.each(ctx, s.samples.Rows, samplesPerTask, func(w *worker, from, to int) error {
		for sample := from; sample < to; sample++ {
			if !s.enter(w, sample, allStrips) {
				s.bmu[sample] = s.winner(w, sample, s.all)
			}
			if len(w.heat.index) > mostHeatValues {
				s.finishHeat(w)
			}
		}
		s.finishHeat(w)
		return nil
	})
}

// sweepMatches is Match with no frame. It takes the sample at each place.
func (s *Searcher) sweepMatches(ctx context.Context, found Matches, sampleAt func(place int) int) error {
	return s.each(ctx, len(found.First), kernel.Lanes, func(w *worker, from, to int) error {
		var isEntered [kernel.Lanes]bool
		for place := from; place < to; place++ {
			isEntered[place-from] = s.enter(w, sampleAt(place), allStrips)
		}
		s.run(w, true)
		entered := 0
		for place := from; place < to; place++ {
			contenders := s.all
			if isEntered[place-from] {
				contenders = w.bestTwo(entered, len(s.strips))
				entered++
			}
			found.set(place, w.decide(s.weights, contenders, w.cursor.Row(sampleAt(place))))
		}
		w.heat.reset()
		return nil
	})
}

// bestTwo returns the neurons that may be the nearest or the next to an entry whose scores were kept.
func (w *worker) bestTwo(entry, strips int) []int32 {
	leaders, scores := w.heat.leaders[entry*strips:][:strips], w.heat.scores[entry*strips:][:strips]
	top := 0
	for number, l := range leaders {
		if l.Best > leaders[top].Best {
			top = number
		}
	}
	// The second best is the best of another strip, or else is in the top one.
	first, second := float32(math.Inf(-1)), float32(math.Inf(-1))
	for _, score := range &scores[top] {
		if score > second {
			first, second = max(first, score), min(first, score)
		}
	}
	for number, l := range leaders {
		if number != top {
			second = max(second, l.Best)
		}
	}
	floor := second - w.heat.entries[entry].margin
	w.finalists = w.finalists[:0]
	for number, l := range leaders {
		for lane := 0; l.Best >= floor && lane < kernel.StripWidth; lane++ {
			if scores[number][lane] >= floor {
				w.finalists = append(w.finalists, int32(number*kernel.StripWidth+lane))
			}
		}
	}
	return w.finalists
}
