// Package centroids puts centroided mass spectra on one axis. Common peaks, the anchors, show how far each
// spectrum's masses are shifted; a census of the corrected masses then shows where the peaks are.
//
// It looks only at masses, and never at intensities. Shifts and widths are shares of the mass.
package centroids

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/tabular"
)

// PPM is one part in a million.
const PPM = 1e-6

const (
	// greatestShift is how far beyond its bin an anchor is looked for.
	greatestShift = 50 * PPM
	fewestAnchors = 3
	mostAnchors   = 50
)

// An anchor is a common peak with no close neighbour. Once corrected, its points lie within tolerance of its mass.
type anchor struct{ mass, tolerance float64 }

// find returns the offset of a spectrum's point near the anchor, if it has just one.
func (a anchor) find(masses []float64) (offset float64, found bool) {
	reach := a.mass * (a.tolerance + greatestShift)
	i, _ := slices.BinarySearch(masses, a.mass-reach)
	isNear := func(i int) bool { return i < len(masses) && masses[i] <= a.mass+reach }
	if !isNear(i) || isNear(i+1) {
		return 0, false
	}
	return masses[i]/a.mass - 1, true
}

// Anchors ascend.
type Anchors []anchor

// AnchorsOf returns those that some bins mark.
func AnchorsOf(bins []hyperspectral.Bin) (anchors Anchors) {
	for _, bin := range bins {
		if bin.Anchor && bin.Centre > 0 {
			anchors = append(anchors, anchor{bin.Centre, (bin.High - bin.Low) / 2 / bin.Centre})
		}
	}
	return anchors
}

// Shift returns how far a spectrum's ascending masses lie above the anchors, or NaN unless most of those agree.
// A saved model knows its cube by the sums that follow from this, so its result must never change.
func (anchors Anchors) Shift(masses []float64) float64 {
	offsets, tolerance := make([]float64, 0, mostAnchors), 0.0
	for _, a := range anchors {
		if offset, found := a.find(masses); found {
			offsets, tolerance = append(offsets, offset), tolerance+a.tolerance
		}
	}
	if len(offsets) < fewestAnchors {
		return math.NaN()
	}
	shift, agreeing := tabular.Quantile(offsets, 0.5), 0
	for _, offset := range offsets {
		if math.Abs(offset-shift) <= tolerance/float64(len(offsets)) {
			agreeing++
		}
	}
	if agreeing < fewestAnchors || 3*agreeing < 2*len(offsets) {
		return math.NaN()
	}
	return shift
}

// commonPeaks returns the commonest of the clusters, among the pooled masses of
// some spectra, that stand alone and have no more than a point from each.
func commonPeaks(pooled []float64, spectra int, tolerance float64) (anchors Anchors) {
	const fewest, leastShare, alone, strays = 4, 0.1, 3, 1.25
	least := max(fewest, int(leastShare*float64(spectra)))
	counts := map[anchor]int{}
	for i := 0; i+least <= len(pooled); i++ {
		if pooled[i+least-1] > pooled[i]*(1+2*tolerance) {
			continue
		}
		ahead := between(pooled, pooled[i], pooled[i]*(1+2*tolerance))
		if len(ahead) == 0 {
			continue
		}
		middle := ahead[len(ahead)/2]
		near := between(pooled, middle*(1-tolerance), middle*(1+tolerance))
		around := between(pooled, middle*(1-alone*tolerance), middle*(1+alone*tolerance))
		if len(near) < least || float64(len(around)) > strays*float64(min(len(near), spectra)) {
			i += len(ahead) / 4
			continue
		}
		if len(anchors) == 0 || middle > anchors[len(anchors)-1].mass*(1+alone*tolerance) {
			common := anchor{stat.Mean(near, nil), tolerance}
			anchors, counts[common] = append(anchors, common), min(len(near), spectra)
		}
		i += len(ahead) - 1
	}
	// Equals are taken from all over the range, and not from its low end.
	scattered := func(a anchor) float64 { return math.Mod(a.mass*1000, 1) }
	slices.SortFunc(anchors, func(a, b anchor) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(scattered(a), scattered(b)))
	})
	anchors = anchors[:min(len(anchors), mostAnchors)]
	slices.SortFunc(anchors, func(a, b anchor) int { return cmp.Compare(a.mass, b.mass) })
	return anchors
}

// between returns the values of a sorted list from low up to, but not including, high.
func between(sorted []float64, low, high float64) []float64 {
	from, _ := slices.BinarySearch(sorted, low)
	to, _ := slices.BinarySearch(sorted[from:], high)
	return sorted[from:][:to]
}

// settle moves each anchor to the mean of its corrected points, and returns those points' standard deviations.
func (anchors Anchors) settle(spectra [][]float64) (scatters []float64) {
	shifts := anchors.shifts(spectra)
	for i, a := range anchors {
		var errs []float64
		for s, masses := range spectra {
			if offset, found := a.find(masses); found && math.Abs(offset-shifts[s]) <= a.tolerance {
				errs = append(errs, offset-shifts[s])
			}
		}
		if len(errs) < 2 {
			scatters = append(scatters, math.Inf(1))
			continue
		}
		mean, scatter := stat.MeanStdDev(errs, nil)
		anchors[i].mass, scatters = a.mass*(1+mean), append(scatters, scatter)
	}
	return scatters
}

func (anchors Anchors) shifts(spectra [][]float64) (shifts []float64) {
	for _, masses := range spectra {
		shifts = append(shifts, anchors.Shift(masses))
	}
	return shifts
}

// findAnchors returns those of a sample of each run's spectra, on the first run's
// scale, and how much a corrected mass scatters. It returns nil if there are too few.
func findAnchors(runs [][][]float64) (anchors Anchors, scatter float64) {
	spectra := slices.Concat(runs...)
	pooled := slices.Concat(spectra...)
	slices.Sort(pooled)
	// The narrowest serves an Orbitrap, and the widest a linear time of flight. A wider one must find many more.
	for _, tolerance := range []float64{30 * PPM, 100 * PPM, 300 * PPM} {
		if found := commonPeaks(pooled, len(spectra), tolerance); 2*len(found) > 3*len(anchors) {
			anchors = found
		}
	}
	const rounds, loosest = 4, 2
	var scatters []float64
	for range rounds {
		scatters = anchors.settle(spectra)
	}
	scatter = tabular.Quantile(slices.Clone(scatters), 0.5)
	var sharp Anchors // a loose one may be two peaks that take turns
	for i, a := range anchors {
		if scatters[i] <= loosest*max(scatter, finestCell/2) {
			sharp = append(sharp, a)
		}
	}
	if len(sharp) < fewestAnchors || !tabular.Usable(scatter) {
		return nil, 0
	}
	origin := tabular.Quantile(slices.DeleteFunc(sharp.shifts(runs[0]), math.IsNaN), 0.5)
	for i := range sharp {
		sharp[i].mass *= 1 + origin
	}
	return sharp, scatter
}

// Bridge replaces each unknown shift with the last known one, since drift is slow.
func Bridge(shifts []float64) {
	first := slices.IndexFunc(shifts, tabular.Usable)
	if first < 0 {
		clear(shifts)
		return
	}
	last := shifts[first]
	for i, shift := range shifts {
		if !math.IsNaN(shift) {
			last = shift
		}
		shifts[i] = last
	}
}
