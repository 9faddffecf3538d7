// Package isotopes finds the channels of a mass spectrum that are isotopes of others.
//
// The cube must have a polarity, or m/z as its LabelKind. Ions are assumed to be singly charged, and an isotope must
// pass three tests:
//   - Spacing: that of ¹³C, or that of ³⁷Cl, ³⁴S, ⁴¹K and ⁸¹Br where the masses can distinguish it from H₂, within
//     0.002 or 10 ppm or the labels' rounding; or the masses of atomic Li, B, Mg, Si, Cl, K, Cu, Ga, Br or Ag.
//   - Abundance: where the masses cannot distinguish ¹³C from H, at most 1.25 times what an ion of pure carbon would
//     give; at 2 Da, the same for bromine. For an atom, its natural ratio within that factor.
//   - Image: a multiple of the main ion's image explains 90% of its variance, over 256 stretches of up to 64 pixels.
//     A noisy isotope fails this, and remains a marker of its own.
package isotopes

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Find maps each channel that is an isotope to the label of the first ion in its series. An isotope has the right
// mass, a possible abundance, and an image that is a multiple of the other's. It reads a sample of the pixels.
func Find(ctx context.Context, cubes ...*hyperspectral.Cube) (map[int]string, error) {
	info := cubes[0].Info()
	pairs := candidates(info)
	if len(pairs) == 0 {
		return nil, nil
	}
	images, err := coarseImages(ctx, cubes)
	if err != nil {
		return nil, err
	}
	mainOf := map[int]int{}
	first := func(channel int) int {
		for main, isMinor := mainOf[channel]; isMinor; main, isMinor = mainOf[channel] {
			channel = main
		}
		return channel
	}
	for _, p := range pairs {
		_, isTaken := mainOf[p.minor]
		if !isTaken && first(p.main) != p.minor && p.agrees(images[p.main], images[p.minor]) {
			mainOf[p.minor] = p.main
		}
	}
	labels := map[int]string{}
	for minor := range mainOf {
		labels[minor] = info.Label(first(minor))
	}
	return labels, nil
}

// agrees reports whether the main image, times one ratio within the bounds, explains nearly all of the minor's variance.
func (p pair) agrees(main, minor []float64) bool {
	const fewestPlaces, unexplained = 8, 0.1
	ratio := floats.Sum(minor) / floats.Sum(main)
	if len(main) < fewestPlaces || !(ratio > p.least && ratio <= p.most) {
		return false
	}
	var misfit float64
	for i, v := range minor {
		misfit += (v - ratio*main[i]) * (v - ratio*main[i])
	}
	return misfit < unexplained*stat.PopVariance(minor, nil)*float64(len(minor))
}

// coarseImages has each channel's sums over stretches of neighbouring pixels, in which noise counts for less.
func coarseImages(ctx context.Context, cubes []*hyperspectral.Cube) ([][]float64, error) {
	const places, longest = 256, 64
	images, each := make([][]float64, cubes[0].Channels), (places+len(cubes)-1)/len(cubes)
	if err := budget.Require(ctx, "finding isotopes", 8*int64(each*len(cubes))*int64(len(images))); err != nil {
		return nil, err
	}
	for channel := range images {
		images[channel] = make([]float64, 0, each*len(cubes))
	}
	for _, cube := range cubes {
		spectra, err := cube.Spectra()
		if err != nil {
			return nil, err
		}
		samples, _ := spectra.Dims()
		length, sums := min(max(samples/each, 1), longest), make([]float64, len(images))
		for _, stretch := range tabular.Spread(samples/length, each) {
			clear(sums)
			rows := tabular.Rows(spectra, int(stretch)*length, int(stretch+1)*length)
			err := tabular.ScanRows(ctx, rows, 1, func(_, _ int, spectrum []float64) { floats.Add(sums, spectrum) })
			if err != nil {
				return nil, err
			}
			for channel, sum := range sums {
				images[channel] = append(images[channel], sum)
			}
		}
	}
	return images, nil
}
