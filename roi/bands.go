package roi

import (
	"math"
	"strconv"

	"github.com/somrpm/somrpm/internal/spectral"
)

// joins reports, for each channel but the last, whether the group's mean runs on from it to the next as one curve.
// In a list of peaks it never does, however alike two of them are.
func (c Contrast) joins() []bool {
	const (
		gap = 3 // times the step beside it: channels are missing there
		// A spectrum that is too jagged to pass for a curve may still be a profile of narrow peaks.
		// Then its channels are closer than two ions of different nominal mass, and a peak's top is level.
		profileStep, jump = 0.5, 0.25
	)
	var labels []string
	var means []float64
	for _, m := range c {
		labels, means = append(labels, m.Label), append(means, m.Mean)
	}
	joins, steps := make([]bool, len(c)), gridSteps(labels)
	isCurve := spectral.IsContinuous(labels, means)
	for i, step := range steps {
		beside := min(steps[max(i-1, 0)], steps[min(i+1, len(steps)-1)])
		isLevel := math.Abs(means[i+1]-means[i]) <= jump*max(math.Abs(means[i+1]), math.Abs(means[i]))
		joins[i] = step <= gap*beside && (isCurve || step < profileStep && isLevel)
	}
	return joins
}

// gridSteps returns the steps between labels that sample an axis, where most are much like the one before.
// It returns none for names, or for the uneven places of peaks.
func gridSteps(labels []string) (steps []float64) {
	const alike, mostUneven = 1.6, 0.25 // of the steps between random places, 0.77 are uneven
	var previous, uneven float64
	for c, label := range labels {
		place, err := strconv.ParseFloat(label, 64)
		if err != nil {
			return nil
		}
		if c > 0 {
			steps = append(steps, math.Abs(place-previous))
		}
		if c > 1 && max(steps[c-1], steps[c-2]) > alike*min(steps[c-1], steps[c-2]) {
			uneven++
		}
		previous = place
	}
	if uneven > mostUneven*float64(len(steps)) {
		return nil
	}
	return steps
}

// isOneBand reports whether joins lead from one channel to another, with no clear dip in the effect.
func (c Contrast) isOneBand(a, b int, joins []bool) bool {
	const dip = 0.7
	for channel := min(a, b); channel < max(a, b); channel++ {
		if !joins[channel] || min(c[channel].Size/c[a].Size, c[channel+1].Size/c[a].Size) < dip {
			return false
		}
	}
	return true
}
