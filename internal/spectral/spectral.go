// Package spectral tells a continuous spectrum from a table of peaks, and finds the features of either.
package spectral

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/somrpm/somrpm/internal/tabular"
)

// IsContinuous reports whether some channels, whose labels may be empty, sample a smooth curve, rather than being a
// table of peaks or of parameters.
func IsContinuous(labels []string, values []float64) bool {
	axis := make([]float64, len(labels))
	for c, label := range labels {
		var err error
		if axis[c], err = strconv.ParseFloat(label, 64); err != nil {
			return false
		}
	}
	isFalling := slices.IsSortedFunc(axis, func(a, b float64) int { return cmp.Compare(b, a) })
	return (slices.IsSorted(axis) || isFalling) && IsSmooth(values)
}

// IsSmooth reports whether each of some values is much like the next.
func IsSmooth(values []float64) bool {
	// Among unrelated peaks, a step from one channel to the next is about 1.4 times the usual departure from the median.
	const fewest, smoothest = 12, 0.6
	if len(values) < fewest {
		return false
	}
	var steps, departures float64
	median := tabular.Quantile(slices.Clone(values), 0.5)
	for c, v := range values[1:] {
		steps, departures = steps+math.Abs(v-values[c]), departures+math.Abs(v-median)
	}
	return steps < smoothest*departures
}

// Features returns the channels that are worth a label, the most striking first. Of a
// continuous spectrum, those are the tops of its peaks, by how far each stands out.
func Features(values []float64, isContinuous bool) []int {
	heights := make([]float64, len(values))
	for c, v := range values {
		if heights[c] = math.Abs(v); isContinuous {
			heights[c] = prominence(values, c)
		}
	}
	const leastShare = 0.02 // of the most prominent
	least := 0.0
	if isContinuous {
		least = leastShare * slices.Max(heights)
	}
	channels := slices.DeleteFunc(tabular.RowMajor(len(heights)), func(c int) bool { return !(heights[c] > least) })
	slices.SortStableFunc(channels, func(a, b int) int { return cmp.Compare(heights[b], heights[a]) })
	return channels
}

// prominence is how far the curve must fall from a channel before it rises higher, or ends.
func prominence(values []float64, top int) float64 {
	const farthest = 2000
	height, floor := values[top], math.Inf(-1)
	for _, step := range []int{-1, 1} {
		lowest := height
		for c := top + step; c >= max(top-farthest, 0) && c < min(top+farthest, len(values)); c += step {
			if values[c] > height || values[c] == height && step < 0 {
				break
			}
			lowest = min(lowest, values[c])
		}
		floor = max(floor, lowest)
	}
	return height - floor
}
