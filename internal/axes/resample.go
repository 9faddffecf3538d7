package axes

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Resampling shares each channel of one grid among the channels of another that it overlaps.
type Resampling struct {
	// Beyond counts the new channels that lie past the old grid's ends, and take the value there.
	// Dropped counts the old ones that lie past the new grid's.
	Beyond, Dropped int

	pieces []piece
}

// A piece is the overlap of two channels. Its width, and the place of its middle, are in widths of the old one.
type piece struct {
	from, to      int
	width, middle float64
}

// A grid is an axis in ascending order, as the edges between its channels.
type grid struct {
	edges      []float64
	isReversed bool
}

func gridOf(axis []float64) (g grid, ok bool) {
	if !IsGrid(axis) {
		return g, false
	}
	last := len(axis) - 1
	if g.isReversed = axis[0] > axis[last]; g.isReversed {
		axis = slices.Clone(axis)
		slices.Reverse(axis)
	}
	g.edges = []float64{axis[0] - (axis[1]-axis[0])/2}
	for i := range last {
		if axis[i] >= axis[i+1] {
			return g, false
		}
		g.edges = append(g.edges, (axis[i]+axis[i+1])/2)
	}
	g.edges = append(g.edges, axis[last]+(axis[last]-axis[last-1])/2)
	return g, true
}

func (g grid) channels() int { return len(g.edges) - 1 }

func (g grid) channel(i int) int {
	if g.isReversed {
		return g.channels() - 1 - i
	}
	return i
}

// outside counts the channels that lie wholly beyond another grid.
func (g grid) outside(other grid) (count int) {
	for i := range g.channels() {
		if g.edges[i+1] <= other.edges[0] || g.edges[i] >= other.edges[other.channels()] {
			count++
		}
	}
	return count
}

// NewResampling returns nil unless both axes are grids, in either direction, over nearly the same range.
func NewResampling(from, to []float64) *Resampling {
	const mostOutside = 0.05
	old, isOldGrid := gridOf(from)
	wanted, isWantedGrid := gridOf(to)
	if !isOldGrid || !isWantedGrid {
		return nil
	}
	r := &Resampling{Beyond: wanted.outside(old), Dropped: old.outside(wanted)}
	if float64(r.Beyond) > mostOutside*float64(len(to)) || float64(r.Dropped) > mostOutside*float64(len(from)) {
		return nil
	}
	i, last := 0, old.channels()-1
	for j := range wanted.channels() {
		for low := wanted.edges[j]; low < wanted.edges[j+1]; {
			for i < last && old.edges[i+1] <= low {
				i++
			}
			high, width := wanted.edges[j+1], old.edges[i+1]-old.edges[i]
			if i < last {
				high = min(high, old.edges[i+1])
			}
			middle := ((low+high)/2-old.edges[i])/width - 0.5
			if old.isReversed {
				middle = -middle
			}
			r.pieces = append(r.pieces, piece{old.channel(i), wanted.channel(j), (high - low) / width, middle})
			low = high
		}
	}
	return r
}

// Reached returns the new channels that take anything from some old ones, which ascend.
func (r *Resampling) Reached(channels []int) (reached []int) {
	for _, p := range r.pieces {
		if _, found := slices.BinarySearch(channels, p.from); found {
			reached = append(reached, p.to)
		}
	}
	slices.Sort(reached)
	return slices.Compact(reached)
}

// Apply fills dst from a spectrum. Unless whole channels lie past either grid's ends, the sum is kept.
func (r *Resampling) Apply(dst, spectrum []float64) {
	clear(dst)
	for _, p := range r.pieces {
		dst[p.to] += p.width * (spectrum[p.from] + p.middle*slopeAt(spectrum, p.from))
	}
	if r.Beyond+r.Dropped > 0 {
		return
	}
	// The ends differ by part of a channel. Putting that into the end channels would make them markers.
	excess := (floats.Sum(spectrum) - floats.Sum(dst)) / floats.Norm(dst, 1)
	if math.Abs(excess) < 1 {
		for c, v := range dst {
			dst[c] += excess * math.Abs(v)
		}
	}
}

// slopeAt tilts a channel, so that resampling hardly widens a peak, but never so far that its sign changes.
func slopeAt(spectrum []float64, c int) float64 {
	if c == 0 || c == len(spectrum)-1 {
		return 0
	}
	slope, steepest := (spectrum[c+1]-spectrum[c-1])/2, 2*math.Abs(spectrum[c])
	if math.IsNaN(slope) {
		return 0
	}
	return min(max(slope, -steepest), steepest)
}
