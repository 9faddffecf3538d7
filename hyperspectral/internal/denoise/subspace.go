package denoise

import (
	"context"

	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
)

const (
	maxRank = 64
	// searchedRank has some to spare, so that the last wanted directions converge.
	searchedRank = maxRank + 8
	// leastVariance is for where the signal, or the noise, is estimated as nothing.
	leastVariance = 0.05
)

// A subspace holds the spectral directions that have signal. A spectrum's scores along them have noise of variance about 1.
type subspace struct {
	rank     int
	level    kernel.Level
	mean     []float64
	scoring  kernel.Matrix // channels × rank
	loadings kernel.Matrix // rank × channels: the spectrum of a unit score
	sequence []int32
	// For counts, a score's variance is base + scores × slopes. Otherwise slopes has no rows.
	base   []float64
	slopes kernel.Matrix
}

func newSubspace(basis Basis, n noise) subspace {
	rank, channels := len(basis.Directions), len(basis.Mean)
	s := subspace{
		rank: rank, level: kernel.Best(), mean: basis.Mean, sequence: kernel.Sequence(max(rank, channels)),
		scoring: kernel.NewMatrix(channels, rank), loadings: kernel.NewMatrix(rank, channels),
		base: make([]float64, rank),
	}
	perValue := kernel.NewMatrix(channels, rank) // the variance that a unit in a channel adds to each score
	for k := range rank {
		for c, v := range basis.Directions[k] {
			weight := v * inverse(basis.Spread[c])
			s.base[k] += weight * weight * n.spread[c] * n.spread[c]
			s.scoring.Row(c)[k], s.loadings.Row(k)[c] = weight, v*basis.Spread[c]
			perValue.Row(c)[k] = n.gain * weight * weight
		}
		s.base[k] = max(s.base[k], leastVariance)
	}
	if n.gain > 0 {
		clear(s.base)
		s.level.Combine(s.base, s.mean, s.sequence, perValue.Data, perValue.Stride)
		s.slopes = kernel.NewMatrix(rank, rank)
		s.level.Multiply(s.slopes, s.loadings, perValue)
	}
	return s
}

// variance gives the noise of each score, where the signal has these scores.
func (s subspace) variance(dst, scores []float64) {
	copy(dst, s.base)
	if s.slopes.Rows == 0 {
		return
	}
	s.level.Combine(dst, scores, s.sequence, s.slopes.Data, s.slopes.Stride)
	for k, v := range dst {
		dst[k] = max(v, 0) + leastVariance
	}
}

func (s subspace) project(ctx context.Context, cube Cube) (images, error) {
	origin := make([]float64, s.scoring.Stride)
	s.level.Combine(origin, s.mean, s.sequence, s.scoring.Data, s.scoring.Stride)

	projected := newImages(gridOf(cube.Shape), s.rank)
	scores := kernel.NewMatrix(parallel.Workers(ctx), s.rank)
	return projected, tabular.ScanRows(ctx, cube, scores.Rows, func(worker, pixel int, spectrum []float64) {
		if !cube.Has(pixel) {
			return
		}
		sums := scores.PaddedRow(worker)
		clear(sums)
		s.level.Combine(sums, spectrum, s.sequence, s.scoring.Data, s.scoring.Stride)
		for k := range s.rank {
			projected.at(pixel)[k] = float32(sums[k] - origin[k])
		}
	})
}

// expand undoes project, for one pixel.
func (s subspace) expand(spectrum []float64, scores []float32) {
	var wide [maxRank]float64
	kernel.Widen(s.level, wide[:], scores)
	copy(spectrum, s.mean)
	s.level.Combine(spectrum, wide[:s.rank], s.sequence, s.loadings.Data, s.loadings.Stride)
}
