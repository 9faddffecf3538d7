package hyperspectral

import (
	"cmp"
	"slices"

	"github.com/somrpm/somrpm/internal/tabular"
)

// positions returns where the cube's channels lie: at their labels or, if those are no axis, at their original numbers.
func (c *Cube) positions() []float64 {
	labels, err := c.Info().Axis()
	if err == nil && !areMany(len(labels)-len(slices.Compact(slices.Sorted(slices.Values(labels)))), len(labels)) {
		return labels
	}
	numbers := make([]float64, len(c.kept))
	for place, channel := range c.kept {
		numbers[place] = float64(channel)
	}
	return numbers
}

// areMany tells labels that repeat or turn back throughout from those that do so where two detectors meet.
func areMany(exceptions, channels int) bool { return 4*exceptions > channels }

// runsOf splits channels into stretches with no gap or overlap, each in the order of its positions.
func runsOf(positions []float64) (runs [][]int) {
	order, falls := tabular.RowMajor(len(positions)), 0
	for c := 1; c < len(positions); c++ {
		if positions[c] < positions[c-1] {
			falls++
		}
	}
	if rises := len(positions) - 1 - falls; areMany(min(rises, falls), len(positions)) {
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(positions[a], positions[b]) })
	} else if falls > rises {
		slices.Reverse(order)
	}
	strides := make([]float64, len(order)-1)
	for i := range strides {
		strides[i] = positions[order[i+1]] - positions[order[i]]
	}
	start := 0
	for i, stride := range strides {
		if stride <= 0 || isGap(strides, i) {
			runs, start = append(runs, order[start:i+1]), i+1
		}
	}
	return append(runs, order[start:])
}

// isGap reports whether a stride is far longer than those on both sides. A mere change of spacing is not.
func isGap(strides []float64, i int) bool {
	const nearby, longest = 5, 4.5 // so three missing channels are bridged, and four are not
	const lowerMedian = 0.49
	before := tabular.Quantile(slices.Clone(strides[max(i-nearby, 0):i]), lowerMedian)
	after := tabular.Quantile(slices.Clone(strides[i+1:min(i+1+nearby, len(strides))]), lowerMedian)
	return strides[i] > longest*max(before, after)
}

// A run is a stretch of a spectrum. Its positions rise.
type run struct {
	channels  []int
	positions []float64
}

// runs returns those of a step along the spectrum. With no constants, it has one, which is evenly spaced.
func (s Step) runs(channels int) ([]run, error) {
	if s.Positions == nil {
		whole := run{tabular.RowMajor(channels), make([]float64, channels)}
		for c := range channels {
			whole.positions[c] = float64(c)
		}
		return []run{whole}, nil
	}
	covered := slices.Sorted(slices.Values(slices.Concat(s.Runs...)))
	if len(s.Positions) != channels || !slices.Equal(covered, tabular.RowMajor(channels)) {
		return nil, s.errOtherChannels()
	}
	runs := make([]run, len(s.Runs))
	for i, members := range s.Runs {
		if len(members) == 0 {
			return nil, s.errOtherChannels()
		}
		runs[i].channels = members
		for j, c := range members {
			if !tabular.Usable(s.Positions[c]) || j > 0 && s.Positions[c] <= s.Positions[members[j-1]] {
				return nil, s.errOtherChannels()
			}
			runs[i].positions = append(runs[i].positions, s.Positions[c])
		}
	}
	return runs, nil
}
