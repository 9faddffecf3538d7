// Package axes moves spectra from one spectral axis to another.
package axes

import (
	"fmt"
	"math"
	"slices"

	"github.com/somrpm/somrpm/internal/tabular"
)

// IsGrid reports whether an axis samples a curve throughout.
func IsGrid(axis []float64) bool {
	const nearlyAll = 0.8
	return Evenness(axis) >= nearlyAll
}

// Evenness is the share of an axis's steps that are like the one before, as those
// of a table of peaks are not. It is 0 for an axis that is too short to tell.
func Evenness(axis []float64) float64 {
	const fewest, alike = 12, 0.25
	if len(axis) < fewest {
		return 0
	}
	even := 0
	for i := 2; i < len(axis); i++ {
		step, before := axis[i]-axis[i-1], axis[i-1]-axis[i-2]
		if math.Abs(step-before) < alike*math.Abs(step) {
			even++
		}
	}
	return float64(even) / float64(len(axis)-2)
}

// MarkMissing turns into NaN the values of a spectrum that stand for no reading, so that no sum hides them. Those are
// the unusable ones, and a fill value: a whole number such as −9999, far below the rest, that repeats or is customary.
func MarkMissing(spectrum []float64) {
	const highestFill, farBelow = -999, 3
	lowest := 0.0
	for c, v := range spectrum {
		if !tabular.Usable(v) {
			spectrum[c] = math.NaN()
		} else if v < lowest {
			lowest = v
		}
	}
	if lowest > highestFill || lowest != math.Floor(lowest) {
		return
	}
	times := 0
	for _, v := range spectrum {
		if v == lowest {
			times++
		} else if v < lowest/farBelow {
			return
		}
	}
	customary := []float64{-999, -9999, -99999, -999999, math.MinInt16, math.MinInt16 + 1, math.MinInt32}
	if times == 1 && !slices.Contains(customary, lowest) {
		return
	}
	for c, v := range spectrum {
		if v == lowest {
			spectrum[c] = math.NaN()
		}
	}
}

// A Loss compares some spectra with their sums in bins.
type Loss struct{ Kept, All float64 }

// Add passes over a spectrum that lacks a value.
func (l *Loss) Add(whole, binned float64) {
	if tabular.Usable(whole) && tabular.Usable(binned) {
		l.All, l.Kept = l.All+whole, l.Kept+binned
	}
}

// Notes has a clause for the loss, unless that is too small to show.
func (l Loss) Notes() []string {
	percent, decimals := 100*(1-l.Kept/l.All), 0
	if !(percent >= 0.05 && percent <= 100) {
		return nil
	}
	if percent < 1 {
		decimals = 1
	}
	return []string{fmt.Sprintf("%.*f%% of the intensity falls in no bin", decimals, percent)}
}
