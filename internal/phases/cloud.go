package phases

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/simplex"
)

// A cloud is some places about their mean. One with no weight is nil.
type cloud struct {
	places  [][]float64
	weights []float64
	mean    []float64
}

func newCloud(places [][]float64, weights []float64) cloud {
	c, total := cloud{places: make([][]float64, len(places)), weights: weights}, floats.Sum(weights)
	for k, place := range places {
		if weights[k] > 0 {
			if c.mean == nil {
				c.mean = make([]float64, len(place))
			}
			floats.AddScaled(c.mean, weights[k]/total, place)
		}
	}
	for k, place := range places {
		if weights[k] > 0 {
			c.places[k] = floats.SubTo(make([]float64, len(place)), place, c.mean)
		}
	}
	return c
}

// distinctBlends returns the candidates that are phases of their own although they are
// blends: each is common, and few pixels lie between it and any other phase.
func (c cloud) distinctBlends(candidates, pure []*candidate) (blends []*candidate) {
	const leastShare = 0.03
	byWeight := slices.SortedStableFunc(
		slices.Values(candidates),
		func(a, b *candidate) int { return cmp.Compare(b.weight, a.weight) },
	)
	for _, one := range byWeight {
		isJoined := func(other *candidate) bool { return other == one || !c.haveGap(one.place, other.place) }
		kept := slices.Concat(pure, blends)
		if one.weight >= leastShare*floats.Sum(c.weights) && len(kept) < mostMaterials &&
			!slices.ContainsFunc(kept, isJoined) {
			blends = append(blends, one)
		}
	}
	return blends
}

// haveGap reports whether some stretch of the way between two places has far less weight than either end.
func (c cloud) haveGap(from, to []float64) bool {
	const stretches, sparse = 4, 0.05
	way := floats.SubTo(make([]float64, len(from)), to, from)
	length, off := floats.Dot(way, way), make([]float64, len(from))
	var weights [stretches + 1]float64
	for k, place := range c.places {
		if place == nil {
			continue
		}
		along := floats.Dot(floats.SubTo(off, place, from), way) / length
		isNear := floats.Dot(off, off)/length-along*along < 0.5*0.5
		if stretch := int(math.Round(along * stretches)); isNear && stretch >= 0 && stretch <= stretches {
			weights[stretch] += c.weights[k]
		}
	}
	return slices.Min(weights[1:stretches]) < sparse*min(weights[0], weights[stretches])
}

// assign gives each neuron the pure material that it has most of, or else a blend, if that is the nearest of all.
// The blends are numbered after the others. A neuron with no weight gets −1.
func (c cloud) assign(pure, blends []*candidate) []int {
	corners, all := simplex.New(placesOf(pure)), placesOf(slices.Concat(pure, blends))
	of, distances := slices.Repeat([]int{-1}, len(c.places)), make([]float64, len(all))
	for k, place := range c.places {
		if place == nil {
			continue
		}
		for i, other := range all {
			distances[i] = floats.Distance(place, other, 2)
		}
		if of[k] = floats.MinIdx(distances); of[k] < len(pure) {
			// A dark material has less of the signal than of the area.
			shares, _ := corners.Nearest(place)
			for i, material := range pure {
				shares[i] /= material.brightness
			}
			of[k] = floats.MaxIdx(shares)
		}
	}
	return of
}
