package phases

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm/internal/simplex"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/segment"
)

// mostMaterials is the highest count that is chosen from the data.
const mostMaterials = 16

func placesOf(candidates []*candidate) (places [][]float64) {
	for _, c := range candidates {
		places = append(places, c.place)
	}
	return places
}

// purest takes away the candidate that is nearest to a blend of the others, over and again. It
// returns those that were left when that last took one that stood well clear, and the record of each step.
func purest(candidates []*candidate) (pure []*candidate, trials []segment.Trial) {
	// A material stands clear by most of the sample's spread. A lesser one counts too, if
	// the next is far less again: as with similar materials beside a very different one.
	const distinct, least, step = 0.6, 0.1, 4
	blends, spread := simplex.New(placesOf(candidates)), spreadOf(candidates)
	left, lastHeight := tabular.RowMajor(len(candidates)), 0.0
	for len(left) > 1 {
		lowest, height := lowestOf(blends, candidates, left)
		isLesser := height > least*spread && height > step*lastHeight
		if len(left) <= mostMaterials {
			trials = append(trials, segment.Trial{Count: len(left), Distinctness: max(height, 0) / spread})
			if pure == nil && (height > distinct*spread || isLesser) {
				for _, i := range left {
					pure = append(pure, candidates[i])
				}
			}
		}
		left, lastHeight = slices.Delete(left, lowest, lowest+1), max(lastHeight, height)
	}
	slices.Reverse(trials)
	return pure, trials
}

// purestFew takes candidates away in the same order, until some number are left.
func purestFew(candidates []*candidate, count int) (pure []*candidate) {
	blends, left := simplex.New(placesOf(candidates)), tabular.RowMajor(len(candidates))
	for len(left) > count {
		lowest, _ := lowestOf(blends, candidates, left)
		left = slices.Delete(left, lowest, lowest+1)
	}
	for _, i := range left {
		pure = append(pure, candidates[i])
	}
	return pure
}

func lowestOf(blends *simplex.Simplex, candidates []*candidate, left []int) (lowest int, height float64) {
	heights := make([]float64, len(left))
	for i := range left {
		heights[i] = heightOf(blends, candidates, left, i)
	}
	return floats.MinIdx(heights), floats.Min(heights)
}

// heightOf returns how far one of those that are left lies from any blend of the others, beyond what noise could give.
func heightOf(blends *simplex.Simplex, candidates []*candidate, left []int, one int) float64 {
	const allowance = 1.5
	shares, square := blends.NearestAmong(left[one], slices.Delete(slices.Clone(left), one, one+1))
	variance := candidates[left[one]].variance
	for i, share := range shares {
		variance += share * share * candidates[i].variance
	}
	// Those that noise explains stay in their order, below all the others.
	if excess := square - allowance*variance; excess > 0 {
		return math.Sqrt(excess)
	}
	return square/max(allowance*variance, math.SmallestNonzeroFloat64) - 1
}

// spreadOf returns the root mean square of the pixels' distances from their mean.
func spreadOf(candidates []*candidate) float64 {
	var weights []float64
	for _, c := range candidates {
		weights = append(weights, c.weight)
	}
	centred := newCloud(placesOf(candidates), weights)
	squares := make([]float64, len(candidates))
	for i, place := range centred.places {
		squares[i] = floats.Dot(place, place)
	}
	return math.Sqrt(stat.Mean(squares, weights))
}
