package hyperspectral

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/pixelgrid"
	"github.com/somrpm/somrpm/internal/tabular"
)

const (
	// A pixel is suspect if it is this many times further from the median spectrum than 99% of the pixels
	// are. On real cubes the furthest is up to 3.3 times that, and hot pixels that spoil a map are above 50.
	hotRatio = 8
	// A neighbour is like a suspect if it departs from the median in the same way, by this share as much.
	likeShare = 0.1
)

// markHot finds the pixels that are far from all ordinary ones, and that no neighbour is like.
func (in *inspection) markHot(ctx context.Context, c *Cube) error {
	if c.Shape.IsTable() {
		return nil
	}
	s := suspects{inspection: in, ctx: ctx, cube: c}
	far := hotRatio * in.ordinaryDistance(c.Shape)
	var lone, joined, neighbours []int
	for pixel, distance := range in.distances {
		if in.states[pixel] != sound || distance <= far {
			continue
		}
		neighbours = pixelgrid.Neighbours(c.Shape, neighbours[:0], pixel)
		if s.hasLike(pixel, neighbours, likeShare) {
			joined = append(joined, pixel)
		} else {
			lone = append(lone, pixel)
		}
	}

	// A lone pixel is a small particle if a larger one elsewhere is like it,
	// or if it has a whole spectrum on a blank ground.
	const particleShare, mostParticles = 0.5, 64
	slices.SortFunc(joined, func(a, b int) int { return cmp.Compare(in.distances[b], in.distances[a]) })
	var particles []int
	for _, i := range tabular.Spread(len(joined), mostParticles) {
		particles = append(particles, joined[i])
	}
	isBlank := in.isMostlyBlank()
	lone = slices.DeleteFunc(lone, func(pixel int) bool {
		return s.hasLike(pixel, particles, particleShare) || isBlank && s.isSpectrum(pixel)
	})
	for _, pixel := range lone {
		in.states[pixel] = hot
	}
	return s.err
}

// suspects reads single pixels, and keeps its first error.
type suspects struct {
	*inspection
	ctx  context.Context
	cube *Cube
	err  error
}

// departure returns a pixel's spectrum less the median one.
func (s *suspects) departure(pixel int) []float64 {
	spectrum := make([]float64, s.cube.Channels)
	if s.err == nil {
		s.err = cmp.Or(s.ctx.Err(), s.cube.stored.ReadRows(spectrum, pixel))
	}
	spectrum = tabular.Pick(spectrum, s.used)
	floats.Sub(spectrum, s.median)
	return spectrum
}

// hasLike reports whether any of some others departs in a pixel's direction, by a share as much.
func (s *suspects) hasLike(pixel int, others []int, share float64) bool {
	direction, least := s.departure(pixel), share*s.distances[pixel]
	floats.Scale(1/s.distances[pixel], direction)
	return slices.ContainsFunc(others, func(other int) bool {
		return s.states[other] == sound && s.distances[other] >= least && floats.Dot(s.departure(other), direction) >= least
	})
}

// isSpectrum is false for a spike in one channel, and for one value in all.
func (s *suspects) isSpectrum(pixel int) bool {
	const spikeShare = 0.95
	departure := s.departure(pixel)
	return floats.Norm(departure, math.Inf(1)) < spikeShare*s.distances[pixel] && !isConstant(departure)
}

func (in *inspection) isMostlyBlank() bool {
	balance := 0
	for pixel, state := range in.states {
		if state == sound && in.distances[pixel] == 0 {
			balance++
		} else if state == sound {
			balance--
		}
	}
	return balance > 0
}

// ordinaryDistance returns how far from the median 99% of the pixels lie. None
// counts as further than its furthest neighbour, so that many hot ones cannot raise it.
func (in *inspection) ordinaryDistance(shape Shape) float64 {
	const enough, share = 1 << 14, 0.99
	var candidates []int32
	for pixel, state := range in.states {
		if state == sound {
			candidates = append(candidates, int32(pixel))
		}
	}
	var supported []float64
	var neighbours []int
	for _, i := range tabular.Spread(len(candidates), enough) {
		pixel, support := int(candidates[i]), math.Inf(-1)
		neighbours = pixelgrid.Neighbours(shape, neighbours[:0], pixel)
		for _, neighbour := range neighbours {
			if in.states[neighbour] == sound {
				support = max(support, in.distances[neighbour])
			}
		}
		supported = append(supported, min(in.distances[pixel], math.Abs(support)))
	}
	if distance := tabular.Quantile(supported, share); distance > 0 {
		return distance
	}

	// On a blank ground, whatever is not blank sets the scale, but for the few furthest.
	const few = 5
	var marked []float64
	for _, pixel := range candidates {
		if in.distances[pixel] > 0 {
			marked = append(marked, in.distances[pixel])
		}
	}
	return tabular.Quantile(marked, min(max(1-(few+0.5)/float64(len(marked)), 0.5), share))
}
