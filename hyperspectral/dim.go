package hyperspectral

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/tabular"
)

// Normalising a nearly empty pixel magnifies what noise denoising has left in it, until it is the loudest in the map.
// So a spectrum whose size is below a floor is blended with the typical one. The floor is the size at
// which a pixel's noise equals the contrast between spectra. Each cube has its own, so its units do not matter.

// firstNormalisation returns the place of the first step to normalise after the last Denoise, or −1.
func (steps Steps) firstNormalisation() int {
	after := steps.last(Denoise) + 1
	i := slices.IndexFunc(steps[after:], func(s Step) bool { return s.normaliser() != nil })
	if after == 0 || i < 0 {
		return -1
	}
	return after + i
}

// sampledPixels returns a few of the unmasked ones, from all over the image.
func (c *Cube) sampledPixels() (pixels []int) {
	const most = 2048
	spectra := c.spectraOf(c.values)
	samples, _ := spectra.Dims()
	for _, sample := range tabular.Spread(samples, most) {
		pixels = append(pixels, spectra.Pixel(int(sample)))
	}
	return pixels
}

// withTypical gives a normalising step the mean and spread of what it makes of some
// denoised cubes. Each cube counts alike, and within it each pixel counts by its size.
func (s Step) withTypical(ctx context.Context, cubes Cubes) (Step, error) {
	normalise, spectrum := s.normaliser(), make([]float64, cubes[0].Channels)
	s.Typical = make([]float64, len(spectrum))
	var meanSquare float64
	for _, c := range cubes {
		sum := make([]float64, len(spectrum))
		var sizes, squares float64
		for _, pixel := range c.sampledPixels() {
			if err := cmp.Or(ctx.Err(), c.values.ReadRows(spectrum, pixel)); err != nil {
				return s, err
			}
			size := normalise(spectrum)
			addScaled(sum, size, spectrum)
			sizes, squares = sizes+size, squares+float64(size*dot(spectrum, spectrum))
		}
		weight := reciprocal(sizes) / float64(len(cubes))
		addScaled(s.Typical, weight, sum)
		meanSquare += float64(weight * squares)
	}
	// A uniform image has no contrast, but a well-measured speck in it must not be taken for noise.
	const leastContrast = 0.1
	s.Contrast = math.Sqrt(max(meanSquare-dot(s.Typical, s.Typical), leastContrast*leastContrast*meanSquare))
	return s, nil
}

// steadied returns the operation of the last of some steps, which normalises c's denoised spectra.
func (c *Cube) steadied(ctx context.Context, steps Steps) (operation, error) {
	s := steps[len(steps)-1]
	known, err := c.recall(ctx, floorMemo, keyOf(c.withValues(), c.original.BadChannels, []Step(steps)),
		func() (any, error) {
			probes, err := c.probe(ctx, steps)
			return floorOf(probes, s.Contrast), err
		})
	if err != nil {
		return nil, err
	}
	floor, normalise := known.(float64), s.normaliser()
	return func(x []float64) []float64 {
		if size := normalise(x); size < floor {
			own := (size / floor) * (size / floor) // as Wiener's gain falls, with the power of a weak signal
			floats.Scale(own, x)
			addScaled(x, 1-own, s.Typical)
		}
		return x
	}, nil
}

// A probe is one pixel's denoised size, and the square of its noise along a direction in which spectra differ.
type probe struct{ size, noise float64 }

// probe samples the spectra that reach the last of some steps. Their noise is what denoising took off them.
func (c *Cube) probe(ctx context.Context, steps Steps) (probes []probe, _ error) {
	s, before := steps[len(steps)-1], steps[:len(steps)-1]
	denoised, err := c.Original().then(ctx, before...)
	if err != nil {
		return nil, err
	}
	denoising := before.last(Denoise)
	measured, err := c.Original().then(ctx, slices.Concat(before[:denoising], before[denoising+1:])...)
	if err != nil {
		return nil, err
	}
	normalise, n := s.normaliser(), denoised.Channels
	// The departure is that of the pixel before, so that it is independent of the noise.
	spectrum, noise, departure := make([]float64, n), make([]float64, n), make([]float64, n)
	for _, pixel := range c.sampledPixels() {
		err := cmp.Or(ctx.Err(), denoised.values.ReadRows(spectrum, pixel), measured.values.ReadRows(noise, pixel))
		if err != nil {
			return nil, err
		}
		if dot(noise, noise) == 0 { // a blank pixel shows no noise
			continue
		}
		floats.Sub(noise, spectrum)
		along, size := dot(noise, departure), normalise(spectrum)
		probes = append(probes, probe{size, along * along * reciprocal(dot(departure, departure))})
		floats.SubTo(departure, spectrum, s.Typical)
	}
	return probes, nil
}

// floorOf returns the size below which the noise of a normalised pixel exceeds some contrast.
func floorOf(probes []probe, contrast float64) float64 {
	const fewest, rounds = 32, 12
	if len(probes) == 0 || contrast <= 0 {
		return 0
	}
	slices.SortStableFunc(probes, func(a, b probe) int { return cmp.Compare(a.size, b.size) })
	sums := make([]probe, len(probes)+1)
	for i, p := range probes {
		sums[i+1] = probe{sums[i].size + p.size, sums[i].noise + p.noise}
	}
	// However noisy the cube, a pixel with half the usual size is not nearly empty.
	usual := sort.Search(len(probes)-1, func(i int) bool { return 2*sums[i+1].size >= sums[len(probes)].size })
	highest := probes[usual].size / 2

	// Noise grows with size, so it is measured in the pixels below the floor, which is then set again.
	floor := highest
	for range rounds {
		below := sort.Search(len(probes), func(i int) bool { return probes[i].size > floor })
		count := min(max(below, fewest), len(probes))
		size, noise := sums[count].size/float64(count), sums[count].noise/float64(count)
		if size > floor { // there are too few, so brighter ones stand in, as if they were counts
			noise *= floor / size
		}
		floor = min(math.Sqrt(noise)/contrast, highest)
	}
	return floor
}
