package ions

import (
	"cmp"
	"math"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A denominator within the usual limit of detection, three times its noise, might be zero, and so its ratio anything.
const (
	detectionLimit = 3
	fewestCounts   = detectionLimit * detectionLimit // n counts have a noise of √n
)

// floorOf returns the size below which an image's values are nearly empty. NaN marks a masked pixel.
func floorOf(values []float64, shape hyperspectral.Shape) float64 {
	switch {
	case areCounts(values):
		return fewestCounts
	case shape.IsTable(): // its rows are no neighbours, so nothing shows the noise
		return math.SmallestNonzeroFloat64
	}
	return max(detectionLimit*noiseNearZero(values), math.SmallestNonzeroFloat64)
}

func areCounts(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v < 0 || v > math.Floor(v) })
}

// noiseNearZero goes by the differences between neighbours. Noise often grows with the
// signal, so it takes the dimmest quarter of the pairs that have any.
func noiseNearZero(values []float64) float64 {
	const mostPairs, dimmest = 1 << 16, 0.25
	const medianGap = 0.9539 // between two normal values, in standard deviations
	type pair struct{ level, gap float64 }
	var pairs []pair
	for _, i := range tabular.Spread(len(values)-1, mostPairs) {
		if a, b := values[i], values[i+1]; math.Abs(a)+math.Abs(b) > 0 {
			pairs = append(pairs, pair{math.Abs(a + b), math.Abs(a - b)})
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(a.level, b.level) })
	var gaps []float64
	for _, p := range pairs[:int(dimmest*float64(len(pairs)))] {
		gaps = append(gaps, p.gap)
	}
	return tabular.Quantile(gaps, 0.5) / medianGap
}
