package hyperspectral

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/tabular"
)

// Level cannot just give all cubes one mean spectrum, since they have more or less of each tissue. So it keeps a
// few typical spectra, finds how much of a cube is like each, and scales the cube to the mean of that blend.
// It works on magnitudes throughout.
const (
	levelSpectra = 8
	levelRounds  = 12
	// A channel that is further out is absent from a cube, or peculiar to it. Evening that out would magnify noise.
	mostLevelFactor = 8
)

// withLevels fits Level. It takes the spectra from the most typical cube alone, so that none stands for a sample.
func (s Step) withLevels(ctx context.Context, cubes Cubes) (Step, error) {
	shapes := make([][]float64, len(cubes))
	for i, c := range cubes {
		mean, err := c.meanMagnitudes(ctx)
		if err != nil {
			return s, err
		}
		shapes[i] = floats.ScaleTo(make([]float64, len(mean)), reciprocal(floats.Sum(mean)), mean)
	}
	sampled, err := cubes[nearest(shapes, meanOf(shapes), weightsFor(shapes))].sampledMagnitudes(ctx)
	if err != nil {
		return s, err
	}
	weights := weightsFor(sampled)
	for _, i := range tabular.Spread(len(sampled), levelSpectra) {
		s.Levels = append(s.Levels, sampled[i])
	}
	for range levelRounds { // of k-means
		members := make([]tabular.Moments, len(s.Levels))
		for _, spectrum := range sampled {
			members[nearest(s.Levels, spectrum, weights)].Add(spectrum)
		}
		s.Levels = nil
		for _, own := range members {
			if own.Rows > 0 {
				s.Levels = append(s.Levels, own.Mean)
			}
		}
	}
	return s, nil
}

// levelled returns what the last of some steps, which is Level, does to this cube's spectra.
func (c *Cube) levelled(ctx context.Context, steps Steps) (operation, error) {
	last := len(steps) - 1
	before, err := c.Original().then(ctx, steps[:last]...)
	if err != nil {
		return nil, err
	}
	scale, err := c.recall(ctx, levelsMemo, c.levelKey(steps), func() (any, error) {
		return before.scaleTo(ctx, steps[last].Levels)
	})
	if err != nil {
		return nil, err
	}
	return func(x []float64) []float64 {
		floats.Mul(x, scale.([]float64))
		return x
	}, nil
}

func (c *Cube) levelKey(steps Steps) string {
	return keyOf(c.Mask(), c.original.BadChannels, c.original.LeftOut.String(), []Step(steps))
}

// scaleTo returns the factor for each channel that makes the cube a blend of some spectra.
func (c *Cube) scaleTo(ctx context.Context, levels [][]float64) ([]float64, error) {
	mean, errMean := c.meanMagnitudes(ctx)
	sampled, err := c.sampledMagnitudes(ctx)
	if err := cmp.Or(errMean, err); err != nil {
		return nil, err
	}
	weights, scaled := weightsFor(levels), make([]float64, len(mean))
	scale := factorsBetween(mean, meanOf(levels))
	for range levelRounds {
		var likes [][]float64
		for _, spectrum := range sampled {
			likes = append(likes, levels[nearest(levels, floats.MulTo(scaled, spectrum, scale), weights)])
		}
		scale = factorsBetween(mean, meanOf(likes))
	}
	return scale, nil
}

func factorsBetween(own, wanted []float64) []float64 {
	gain := cmp.Or(floats.Sum(wanted)*reciprocal(floats.Sum(own)), 1)
	factors := slices.Repeat([]float64{gain}, len(own))
	for channel, level := range own {
		if level > 0 {
			factors[channel] = min(max(wanted[channel]/level, gain/mostLevelFactor), gain*mostLevelFactor)
		}
	}
	return factors
}

func meanOf(spectra [][]float64) []float64 {
	mean := make([]float64, len(spectra[0]))
	for _, spectrum := range spectra {
		addScaled(mean, 1/float64(len(spectra)), spectrum)
	}
	return mean
}

// weightsFor evens out the channels' counting noise.
func weightsFor(spectra [][]float64) []float64 {
	weights := meanOf(spectra)
	for channel, mean := range weights {
		if mean > 0 {
			weights[channel] = reciprocal(mean)
		}
	}
	return weights
}

func nearest(candidates [][]float64, spectrum, weights []float64) int {
	distances := make([]float64, len(candidates))
	for i, candidate := range candidates {
		for channel, v := range candidate {
			distances[i] += float64(weights[channel] * (v - spectrum[channel]) * (v - spectrum[channel]))
		}
	}
	return floats.MinIdx(distances)
}

// meanMagnitudes covers all the unmasked pixels. The result must not be changed.
func (c *Cube) meanMagnitudes(ctx context.Context) ([]float64, error) {
	mean, err := c.recall(ctx, magnitudesMemo, c.levelKey(c.steps), func() (any, error) {
		var all tabular.Moments
		err := tabular.ScanRows(ctx, c.spectraOf(c.values), 1, func(_, _ int, x []float64) { all.Add(magnitudes(x)) })
		return all.Mean, err
	})
	if err != nil {
		return nil, err
	}
	return mean.([]float64), nil
}

func (c *Cube) sampledMagnitudes(ctx context.Context) (sampled [][]float64, _ error) {
	const mostValues, fewest = 1 << 21, 64
	pixels := c.sampledPixels()
	for _, i := range tabular.Spread(len(pixels), max(mostValues/c.Channels, fewest)) {
		spectrum := make([]float64, c.Channels)
		if err := cmp.Or(ctx.Err(), c.values.ReadRows(spectrum, pixels[i])); err != nil {
			return nil, err
		}
		sampled = append(sampled, magnitudes(spectrum))
	}
	return sampled, nil
}

// magnitudes works in place. It passes over an unusable value, whose pixel training will name.
func magnitudes(spectrum []float64) []float64 {
	for channel, v := range spectrum {
		if spectrum[channel] = math.Abs(v); !tabular.Usable(v) {
			spectrum[channel] = 0
		}
	}
	return spectrum
}
