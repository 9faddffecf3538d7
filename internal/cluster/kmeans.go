package cluster

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/parallel"
)

// A partition is some centres, and the weighted sum of the points' squared distances from their nearest.
type partition struct {
	centres [][]float64
	cost    float64
}

// tryCounts returns the best partition that k-means finds for each count, from 1 to most.
func (c cloud) tryCounts(ctx context.Context, most int) ([]partition, error) {
	const starts = 8
	runs := make([]partition, most*starts)
	err := parallel.For(ctx, parallel.Workers(ctx), len(runs), func(_, run int) error {
		runs[run] = c.settle(c.seeds(1+run/starts, rand.New(rand.NewPCG(uint64(run), 0))))
		return nil
	})
	var best []partition
	for alike := range slices.Chunk(runs, starts) {
		best = append(best, slices.MinFunc(alike, func(a, b partition) int { return cmp.Compare(a.cost, b.cost) }))
	}
	return best, err
}

// seeds picks centres as greedy k-means++ does: each is the best of a few points drawn by their cost so far.
func (c cloud) seeds(count int, rng *rand.Rand) (centres [][]float64) {
	const draws = 4
	chances, costs := c.weights, slices.Repeat([]float64{math.Inf(1)}, len(c.points))
	for range count {
		running := floats.CumSum(make([]float64, len(chances)), chances)
		var best, bestCosts []float64
		for range draws {
			drawn := c.points[sort.SearchFloat64s(running, (1-rng.Float64())*running[len(running)-1])]
			lowered := slices.Clone(costs)
			for k, point := range c.points {
				lowered[k] = min(lowered[k], c.weights[k]*squareDistance(point, drawn))
			}
			if best == nil || floats.Sum(lowered) < floats.Sum(bestCosts) {
				best, bestCosts = drawn, lowered
			}
		}
		centres, chances, costs = append(centres, best), bestCosts, bestCosts
	}
	return centres
}

// settle moves centres to the means of their points, until they stay or one would lose its last.
func (c cloud) settle(centres [][]float64) partition {
	const mostRounds = 100
	best := partition{centres, math.Inf(1)}
	for range mostRounds {
		means, totals, cost := make([][]float64, len(centres)), make([]float64, len(centres)), 0.0
		for i := range means {
			means[i] = make([]float64, len(centres[i]))
		}
		for k, point := range c.points {
			nearest, square, _ := nearestOf(centres, point)
			floats.AddScaled(means[nearest], c.weights[k], point)
			totals[nearest], cost = totals[nearest]+c.weights[k], cost+c.weights[k]*square
		}
		if cost >= best.cost || slices.Contains(totals, 0) {
			break
		}
		for i, total := range totals {
			floats.Scale(1/total, means[i])
		}
		best, centres = partition{centres, cost}, means
	}
	return best
}
