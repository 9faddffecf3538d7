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
	return max(detectionLimit*noiseAtZero(values), math.SmallestNonzeroFloat64)
}

func areCounts(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v < 0 || v > math.Floor(v) })
}

// noiseAtZero goes by the differences between neighbours. Those grow with the signal, by counting and
// by uneven gain, so it follows them down to zero from the brightest pairs through the dimmest.
func noiseAtZero(values []float64) float64 {
	const mostPairs, shares = 1 << 16, 10
	var pairs []pair
	for _, i := range tabular.Spread(len(values)-1, mostPairs) {
		if a, b := values[i], values[i+1]; math.Abs(a)+math.Abs(b) > 0 {
			pairs = append(pairs, pair{math.Abs(a+b) / 2, math.Abs(a - b)})
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(a.level, b.level) })
	few := len(pairs) / shares
	dim, bright := medianOf(pairs[:few]), medianOf(pairs[len(pairs)-few:])
	if bright.level > dim.level && bright.gap > dim.gap {
		dim.gap -= dim.level * (bright.gap - dim.gap) / (bright.level - dim.level)
	}
	const medianGap = 0.9539 // between two normal values, in standard deviations
	return dim.gap / medianGap
}

// A pair is the size of two neighbours' mean, and of their difference.
type pair struct{ level, gap float64 }

func medianOf(pairs []pair) pair {
	var levels, gaps []float64
	for _, p := range pairs {
		levels, gaps = append(levels, p.level), append(gaps, p.gap)
	}
	return pair{tabular.Quantile(levels, 0.5), tabular.Quantile(gaps, 0.5)}
}
