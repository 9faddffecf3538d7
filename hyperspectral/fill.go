package hyperspectral

import (
	"math"

	"github.com/somrpm/somrpm/internal/tabular"
)

// fills are the numbers that mark a missing value wherever it stands: low and all below it, and high and all above.
// Either is 0 if there is none.
type fills struct{ low, high float64 }

// lacks reports whether a value is missing.
func (f fills) lacks(v float64) bool {
	return !tabular.Usable(v) || f.low != 0 && v <= f.low || f.high != 0 && v >= f.high
}

// fillFactor is how many times further from zero a fill value lies than ordinary ones do.
const fillFactor = 3

// A tail is the furthest of some values to one side of zero, how often it comes, and the next furthest.
type tail struct {
	furthest, next float64
	times          int
}

func (t *tail) add(size float64, times int) {
	switch {
	case size > t.furthest:
		t.furthest, t.next, t.times = size, t.furthest, times
	case size == t.furthest:
		t.times += times
	default:
		t.next = max(t.next, size)
	}
}

func (t *tail) merge(other tail) {
	t.add(other.furthest, other.times)
	t.add(other.next, 0)
}

// extremes are the two tails of the values that are not yet known to be missing.
type extremes struct{ below, above tail }

func (e *extremes) add(spectrum []float64, known fills) {
	for _, v := range spectrum {
		switch {
		case known.lacks(v):
		case v < 0:
			e.below.add(-v, 1)
		default:
			e.above.add(v, 1)
		}
	}
}

func (e *extremes) merge(other extremes) {
	e.below.merge(other.below)
	e.above.merge(other.above)
}

// widen adds to some fills any extreme that is repeated, and far from all the other values. Zeros
// beside it are no evidence: it may be the only reading in a sparse table.
func (e extremes) widen(known fills) fills {
	const (
		leastLowFill = 999
		// A high value may be a bright particle, or a detector's limit, unless no instrument has such a range.
		highFillFactor = 1e9
	)
	below, above := e.below, e.above
	if below.times > 1 && below.furthest >= leastLowFill && below.furthest > fillFactor*below.next &&
		max(below.next, above.furthest) > 0 {
		known.low = -below.furthest
	}
	if above.times > 1 && above.next > 0 && above.furthest > highFillFactor*above.next {
		known.high = above.furthest
	}
	return known
}

// isSaturation reports whether a value is the highest that a detector of 8 to 14 bits reads.
// The highest of 15 or 16 bits is more often a fill.
func isSaturation(v float64) bool {
	bits := math.Log2(v + 1)
	return bits == math.Round(bits) && bits >= 8 && bits <= 14
}
