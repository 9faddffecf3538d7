package cluster

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm/internal/simplex"
)

// K-means spends its segments where the pixels are, and so would sooner part a common phase from its own
// border than find a rare one. But borders are mixtures, which lie between the common centres. A rare phase does not.

// withRare returns the centres of the common and of the rare segments: count in all,
// or else the natural number of common ones, and every rare one.
func (c cloud) withRare(tried []partition, count, natural int) (common, rare [][]float64) {
	if count == 0 {
		const mostRare = 4
		common = tried[natural-1].centres
		return c.apartFrom(common, c.outlying(common, mostRare))
	}
	const mostRareOfGiven = 2 // and no more than a quarter
	for kept := min(count/4, mostRareOfGiven); kept > 0; kept-- {
		common = tried[count-kept-1].centres
		if rare = c.outlying(common, kept); len(rare) == kept {
			return c.apartFrom(common, rare)
		}
	}
	return tried[count-1].centres, nil
}

// outlying returns up to some number of points that are far from every mixture of the centres, and of one another.
func (c cloud) outlying(centres [][]float64, most int) (rare [][]float64) {
	const (
		usualShare = 0.9
		farther    = 1.8
		// The mean of a few noisy pixels may lie anywhere.
		fewestPixels = 5
	)
	var usual float64
	for len(rare) < most {
		distances, known := make([]float64, len(c.points)), simplex.New(slices.Concat(centres, rare))
		for k, point := range c.points {
			if c.pixels[k] >= fewestPixels {
				_, square := known.Nearest(point)
				distances[k] = math.Sqrt(square)
			}
		}
		if rare == nil {
			sorted, pixels := slices.Clone(distances), slices.Clone(c.pixels)
			stat.SortWeighted(sorted, pixels)
			usual = stat.Quantile(usualShare, stat.Empirical, sorted, pixels)
		}
		farthest := floats.MaxIdx(distances)
		if !(distances[farthest] > farther*usual) {
			break
		}
		rare = append(rare, c.points[farthest])
	}
	return rare
}

// apartFrom settles the common centres again, without the points that the rare ones take.
func (c cloud) apartFrom(common, rare [][]float64) (settled, same [][]float64) {
	rest, centres := c, slices.Concat(common, rare)
	rest.weights = slices.Clone(c.weights)
	for k, point := range c.points {
		if nearest, _, _ := nearestOf(centres, point); nearest >= len(common) {
			rest.weights[k] = 0
		}
	}
	return rest.settle(common).centres, rare
}

// mixtures counts the centres that are much nearer to a blend of the others than to any one of them.
func (p partition) mixtures() (count int) {
	const muchNearer = 0.35
	for i, centre := range p.centres {
		others := slices.Delete(slices.Clone(p.centres), i, i+1)
		_, toNearest, _ := nearestOf(others, centre)
		if _, toBlend := simplex.New(others).Nearest(centre); toBlend < muchNearer*muchNearer*toNearest {
			count++
		}
	}
	return count
}
