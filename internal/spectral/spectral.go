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
// continuous spectrum, those are the tops of its peaks, by how far each stands out. What noise would give is left out.
func Features(values []float64, isContinuous bool) []int {
	heights := make([]float64, len(values))
	for c, v := range values {
		if heights[c] = math.Abs(v); isContinuous {
			heights[c] = prominence(values, c)
		}
	}
	const leastShare = 0.02 // of the most prominent
	level, reach := 0.0, 0.0
	if isContinuous { // noise makes a peak from one of its troughs
		reach = max(leastShare*slices.Max(heights), 2*NoiseReach(len(values))*roughness(values))
	} else {
		level, reach = background(values)
	}
	channels := slices.DeleteFunc(tabular.RowMajor(len(heights)), func(c int) bool {
		return !(heights[c] > math.Abs(level)+reach)
	})
	slices.SortStableFunc(channels, func(a, b int) int { return cmp.Compare(heights[b], heights[a]) })
	return channels
}

// NoiseReach is how many standard deviations the greatest of n normal values seldom exceeds.
func NoiseReach(n int) float64 { return math.Sqrt(2*math.Log(float64(n))) + 0.5 }

// fewestForNoise is the fewest channels whose own scatter says what their noise is.
const fewestForNoise = 32

// background returns the level that some channels scatter about, and how far that noise reaches. A table of
// unrelated peaks has neither: its heights are positive, and differ by about as much as they measure.
func background(values []float64) (level, reach float64) {
	const flattest = 0.25
	if len(values) < fewestForNoise {
		return 0, 0
	}
	level, spread := medianAndSpread(slices.Clone(values))
	if slices.Min(values) >= 0 && spread > flattest*level {
		return 0, 0
	}
	return level, NoiseReach(len(values)) * spread
}

// roughness estimates the standard deviation of a curve's noise from its second differences.
func roughness(values []float64) float64 {
	if len(values) < fewestForNoise {
		return 0
	}
	bends := make([]float64, len(values)-2)
	for c := range bends {
		bends[c] = values[c] - 2*values[c+1] + values[c+2]
	}
	_, spread := medianAndSpread(bends)
	return spread / math.Sqrt(6)
}

// medianAndSpread overwrites the values. The spread is a standard deviation that a few peaks do not move.
func medianAndSpread(values []float64) (median, spread float64) {
	const normalMAD = 0.6745
	median = tabular.Quantile(values, 0.5)
	for i, v := range values {
		values[i] = math.Abs(v - median)
	}
	return median, tabular.Quantile(values, 0.5) / normalMAD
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
