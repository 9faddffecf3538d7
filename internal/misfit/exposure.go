package misfit

import (
	"slices"

	"gonum.org/v1/gonum/stat"
)

// An Exposure is how bright some pixels are as a whole.
type Exposure struct {
	// Total is the Typical one of those that are not empty.
	Total float64 `json:"total"`
	// Empty is the share that are.
	Empty float64 `json:"empty"`
}

// Typical returns the mean of the middle half of some totals, which it sorts. It is 0 if there are none.
func Typical(totals []float64) float64 {
	if len(totals) == 0 {
		return 0
	}
	slices.Sort(totals)
	quarter := len(totals) / 4
	return stat.Mean(totals[quarter:len(totals)-quarter], nil)
}

// EmptyScore is the score of a cube's empty pixels. They have no spectrum
// to judge, so they are flagged if there are far more than in training.
func (d *Baseline) EmptyScore(share float64) float64 {
	const allowed, highest = 3, 3
	switch {
	case d.Exposure == nil:
		return 0
	case d.Exposure.Empty == 0:
		return highest
	}
	return min(share/(allowed*d.Exposure.Empty), highest)
}
