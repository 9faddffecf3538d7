package holdout

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/tabular"
)

// unitOfCounts returns the size of one count, if some pairs of adjacent spectra are Poisson counts, and else 0.
// Whole numbers need not be: with any more noise than that, both halves would share the excess.
func unitOfCounts(pairs [][2][]float64) float64 {
	const mostDispersion = 1.15
	unit := 1.0
	if !areMultiples(pairs, unit) || dispersion(pairs, unit) > mostDispersion {
		unit = leastPositive(pairs)
	}
	if areMultiples(pairs, unit) && dispersion(pairs, unit) <= mostDispersion {
		return unit
	}
	return 0
}

func leastPositive(pairs [][2][]float64) float64 {
	least := math.Inf(1)
	for _, pair := range pairs {
		for _, v := range pair[0] {
			if v > 0 {
				least = min(least, v)
			}
		}
	}
	return least
}

func areMultiples(pairs [][2][]float64, unit float64) bool {
	const rounding = 1e-3
	isOther := func(v float64) bool { return v < 0 || math.Abs(v/unit-math.Round(v/unit)) > rounding }
	return !slices.ContainsFunc(pairs, func(pair [2][]float64) bool { return slices.ContainsFunc(pair[0], isOther) })
}

// dispersion returns how much adjacent spectra differ in composition, over how much counting would make
// them. It is the median for groups of pairs, so that borders and particles do not raise it.
func dispersion(pairs [][2][]float64, unit float64) float64 {
	const pairsPerGroup = 24
	var ratios []float64
	for group := range slices.Chunk(pairs, pairsPerGroup) {
		var found, expected float64
		for _, pair := range group {
			own, total := floats.Sum(pair[0])/unit, (floats.Sum(pair[0])+floats.Sum(pair[1]))/unit
			if pair[1] == nil || total < 2 {
				continue
			}
			share := own / total
			for c, v := range pair[0] {
				both := (v + pair[1][c]) / unit
				off := v/unit - share*both
				found += off * off
				expected += both * share * (1 - share) * (total - both) / (total - 1)
			}
		}
		if expected > 0 {
			ratios = append(ratios, found/expected)
		}
	}
	if ratios == nil {
		return math.Inf(1)
	}
	return tabular.Quantile(ratios, 0.5)
}

// A Part is one of the two into which a measurement is split.
type Part int

// The parts. Segments are found in the first, and checked in the second.
const (
	Used Part = iota
	Held
)

// deal replaces a pixel's counts by twice those that go to one part. They go the same way each time.
func (image Image) deal(spectrum []float64, pixel int, part Part) {
	coins := *rand.NewPCG(uint64(pixel), uint64(image.Shape.Pixels()))
	for c, v := range spectrum {
		if !(v > 0) {
			continue
		}
		counts := math.Round(v / image.unit)
		dealt := heads(&coins, counts)
		if part == Held {
			dealt = counts - dealt
		}
		spectrum[c] = 2 * image.unit * dealt
	}
}

// heads tosses some coins.
func heads(coins *rand.PCG, tosses float64) float64 {
	const perWord, mostOneByOne = 64, 1024
	count := 0
	for left := int(min(tosses, mostOneByOne)); left > 0; left -= perWord {
		count += bits.OnesCount64(coins.Uint64() >> max(perWord-left, 0))
	}
	if tosses <= mostOneByOne {
		return float64(count)
	}
	// So many have a normal spread, which grows as their root.
	return math.Round(tosses/2 + (float64(count)-mostOneByOne/2)*math.Sqrt(tosses/mostOneByOne))
}
