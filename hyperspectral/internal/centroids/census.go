package centroids

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
)

const (
	finestCell = 1 * PPM
	mostCells  = 1 << 22
	// blockCells are how many share one estimate of the background. As many at each end stay empty.
	blockCells = 512
	// fewestPoints make a peak.
	fewestPoints = 3
	// leastReach is how far a peak's bin extends to either side, unless it meets another's.
	leastReach = 12 * PPM
)

// A Census counts corrected masses, in cells as wide as one peak's masses scatter.
type Census struct {
	Anchors
	counts      []uint32
	start, cell float64   // in the logarithm of the mass
	cells       []int     // Add's scratch
	sample      []float64 // corrected, and sorted
}

// NewCensus takes a sample of each run's spectra, as ascending masses. It returns nil if they have no common peaks.
func NewCensus(ctx context.Context, runs [][][]float64) (*Census, error) {
	anchors, scatter := findAnchors(runs)
	if anchors == nil {
		return nil, nil
	}
	c := &Census{Anchors: anchors}
	for _, run := range runs {
		shifts := anchors.shifts(run)
		Bridge(shifts)
		for s, masses := range run {
			for _, mass := range masses {
				c.sample = append(c.sample, mass/(1+shifts[s]))
			}
		}
	}
	slices.Sort(c.sample)
	const leastMass, margin = 0.5, 0.2 // for the peaks that the sample lacks
	low := math.Log(max(c.sample[0], leastMass)) - margin
	span := math.Log(max(c.sample[len(c.sample)-1], leastMass)) + margin - low
	c.cell = max(scatter, finestCell, span/mostCells)
	c.start = low - blockCells*c.cell
	cells := (int(span/c.cell)/blockCells + 3) * blockCells
	if err := budget.Require(ctx, "finding the peaks of centroided spectra", 4*int64(cells)); err != nil {
		return nil, err
	}
	c.counts = make([]uint32, cells)
	return c, nil
}

// Add counts a spectrum's masses some times, less their shift.
func (c *Census) Add(masses []float64, shift float64, times int) {
	start, perCell, end := c.start+math.Log1p(shift), 1/c.cell, float64(len(c.counts)-blockCells)
	c.cells = c.cells[:0]
	for _, mass := range masses {
		if place := (math.Log(mass) - start) * perCell; place >= blockCells && place < end {
			c.cells = append(c.cells, int(place))
		}
	}
	for _, cell := range c.cells { // in a loop of their own, the cache's misses overlap
		c.counts[cell] += uint32(times)
	}
}

// massAt takes a place in cells, whose middles are whole numbers.
func (c *Census) massAt(place float64) float64 { return math.Exp(c.start + (place+0.5)*c.cell) }

// core is the cells that hold nearly all of a peak.
func (c *Census) core(top int) []uint32 { return c.counts[top-2 : top+3] }

// height is the count, smoothed by about a cell.
func (c *Census) height(i int) float64 {
	n := c.core(i)
	return (float64(n[0]) + 4*float64(n[1]) + 6*float64(n[2]) + 4*float64(n[3]) + float64(n[4])) / 6
}

func clippedSum(counts []uint32, ceiling uint32) (sum float64) {
	for _, n := range counts {
		sum += float64(min(n, ceiling))
	}
	return sum
}

// loneShare is that of the cells which hold one point, with none beside it.
func (c *Census) loneShare() float64 {
	lone := 0
	for i := blockCells; i < len(c.counts)-blockCells; i++ {
		if c.counts[i] == 1 && clippedSum(c.core(i), 1) == 1 {
			lone++
		}
	}
	return float64(lone) / float64(len(c.counts))
}

// tops returns the cells at which more points gather than strays would by chance.
func (c *Census) tops() (tops []int) {
	const chance = 1e-7
	sparse := c.loneShare() // a block has too few strays to tell how sparse they are
	for first := blockCells; first < len(c.counts)-blockCells; first += blockCells {
		block := c.counts[first:][:blockCells]
		var ceiling uint32 // which keeps the peaks out of the background
		var background float64
		for i := first; i < first+blockCells; i++ {
			if c.counts[i-1]|c.counts[i]|c.counts[i+1] == 0 {
				continue
			}
			core := c.core(i)
			points := clippedSum(core, math.MaxUint32)
			if points < fewestPoints || c.height(i) <= c.height(i-1) || c.height(i) < c.height(i+1) {
				continue
			}
			if ceiling == 0 {
				ceiling = 2*slices.Sorted(slices.Values(block))[blockCells/2] + 2
				background = clippedSum(block, ceiling)
			}
			expected := max((background-clippedSum(core, ceiling))/blockCells, sparse) * float64(len(core))
			if points > 2*expected && mathext.GammaIncReg(points, expected) < chance && c.standsAlone(i) {
				tops = append(tops, i)
			}
		}
	}
	return tops
}

// standsAlone reports whether a gap, or a dip too deep for chance, parts a top from anything higher.
func (c *Census) standsAlone(top int) bool {
	const clearDip = 2 // in the root of a count, whose noise is about a half
	peak := c.height(top)
	dip := math.Pow(max(math.Sqrt(peak)-clearDip, 0), 2)
	for _, step := range []int{-1, 1} {
		for i := top + step; c.height(i) > dip; i += step {
			if c.height(i) > peak || step < 0 && c.height(i) == peak {
				return false
			}
		}
	}
	return true
}

// edge returns the place at which a peak's bin would end on one side, if it had no neighbour.
func (c *Census) edge(top, step int) float64 {
	const fewestCells, halfWidths = 6, 4
	half := 1
	for c.height(top+step*half) > c.height(top)/2 {
		half++
	}
	return float64(top) + float64(step)*max(fewestCells, halfWidths*float64(half), leastReach/c.cell)
}

// valley returns the middle of the lowest stretch between two tops.
func (c *Census) valley(left, right int) float64 {
	first, last := left, left
	for i := left + 1; i < right; i++ {
		if c.height(i) < c.height(first) {
			first = i
		}
		if c.height(i) == c.height(first) {
			last = i
		}
	}
	return float64(first+last) / 2
}

// Peaks returns a bin for each peak, or for the commonest if there are too many. The anchors' are marked.
func (c *Census) Peaks(most int) (bins []hyperspectral.Bin) {
	tops := c.tops()
	slices.SortStableFunc(tops, func(a, b int) int { return cmp.Compare(c.height(b), c.height(a)) })
	tops = tops[:min(len(tops), most)]
	slices.Sort(tops)
	for i, top := range tops {
		bin := hyperspectral.Bin{Low: c.massAt(c.edge(top, -1)), High: c.massAt(c.edge(top, 1))}
		if i > 0 && bin.Low < bins[i-1].High {
			bin.Low = c.massAt(c.valley(tops[i-1], top))
			bins[i-1].High = bin.Low
		}
		bins = append(bins, bin)
	}
	for i := range bins {
		bin := &bins[i]
		bin.Centre = c.centre(tops[i], *bin)
		bin.Anchor = slices.ContainsFunc(c.Anchors, func(a anchor) bool { return a.mass >= bin.Low && a.mass < bin.High })
	}
	return bins
}

// centre is finer than a cell, where the sample has the peak.
func (c *Census) centre(top int, bin hyperspectral.Bin) float64 {
	const reach = 3
	low, high := max(c.massAt(float64(top-reach)), bin.Low), min(c.massAt(float64(top+reach)), bin.High)
	if points := between(c.sample, low, high); len(points) >= fewestPoints {
		return stat.Mean(points, nil)
	}
	return c.massAt(float64(top))
}
