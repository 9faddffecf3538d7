package ions

import (
	"context"
	"math"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/cubeinfo"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/render"
)

// An Image is a formula's value at each of a cube's pixels.
type Image struct {
	// Values are NaN where a pixel is masked, and at the Hidden ones, whose denominator is nearly empty.
	Values []float64
	Hidden int
	// Scale is the same in all the cubes that were read together.
	Scale render.Scale
}

// Read returns the image of each formula, for each of some cubes, which it reads once.
func Read(
	ctx context.Context, cubes hyperspectral.Cubes, normalisation hyperspectral.Steps, formulas []Formula,
) ([][]Image, error) {
	b, err := newBasis(normalisation, cubes[0].Channels)
	if err != nil {
		return nil, err
	}
	gauges := make([]gauge, len(formulas))
	for j, formula := range formulas {
		if gauges[j], err = b.gauge(formula); err != nil {
			return nil, err
		}
	}
	images := make([][]Image, len(cubes))
	for i, cube := range cubes {
		if images[i], err = b.read(ctx, cube, gauges); err != nil {
			return nil, err
		}
	}
	for j := range formulas {
		pooled := slices.Clip(images[0][j].Values)
		for _, others := range images[1:] {
			pooled = append(pooled, others[j].Values...)
		}
		scale := render.ScaleOf(pooled)
		scale.Unit = formulas[j].quantity(cubes[0].Info())
		for i := range images {
			images[i][j].Scale = scale
		}
	}
	return images, nil
}

// quantity names the formula's values in a cube, with their unit.
func (f Formula) quantity(cube hyperspectral.Info) string {
	switch {
	case len(f.below) > 0:
		return "Ratio"
	case f.Normalised:
		return "Normalised intensity (a.u.)"
	}
	return cubeinfo.Quantity(cube)
}

func (b basis) read(ctx context.Context, cube *hyperspectral.Cube, gauges []gauge) ([]Image, error) {
	images, divisors, err := blankImages(ctx, cube.Shape.Pixels(), gauges)
	if err != nil {
		return nil, err
	}
	spectra, err := cube.Spectra()
	if err != nil {
		return nil, err
	}
	normalises := slices.ContainsFunc(gauges, func(g gauge) bool { return g.isNormalised })
	workers := parallel.Workers(ctx)
	scratch := make([]float64, workers*cube.Channels)
	err = tabular.ScanRows(ctx, spectra, workers, func(worker, sample int, measured []float64) {
		pixel, normalised := spectra.Pixel(sample), scratch[worker*cube.Channels:][:cube.Channels]
		if normalises {
			b.normalise(normalised, measured)
		}
		for j, g := range gauges {
			spectrum := measured
			if g.isNormalised {
				spectrum = normalised
			}
			images[j].Values[pixel] = sumOf(spectrum, g.above)
			if len(g.below) > 0 {
				divisors[j][pixel] = sumOf(spectrum, g.below)
				images[j].Values[pixel] /= divisors[j][pixel]
			} else if g.dividesBySignal {
				divisors[j][pixel] = b.signal(measured)
			}
		}
	})
	if err != nil {
		return nil, spectra.Locate(err)
	}
	for j := range images {
		images[j].hideNearlyEmpty(divisors[j], cube.Shape)
	}
	return images, nil
}

// blankImages also makes room for the denominators of the gauges that divide.
func blankImages(ctx context.Context, pixels int, gauges []gauge) (images []Image, divisors [][]float64, err error) {
	planes := len(gauges)
	for _, g := range gauges {
		if g.divides() {
			planes++
		}
	}
	if err := budget.Require(ctx, "the ion images", 8*int64(planes)*int64(pixels)); err != nil {
		return nil, nil, err
	}
	images, divisors = make([]Image, len(gauges)), make([][]float64, len(gauges))
	for j, g := range gauges {
		if images[j].Values = slices.Repeat([]float64{math.NaN()}, pixels); g.divides() {
			divisors[j] = slices.Clone(images[j].Values)
		}
	}
	return images, divisors, nil
}

func (im *Image) hideNearlyEmpty(divisors []float64, shape hyperspectral.Shape) {
	floor := floorOf(divisors, shape)
	for pixel, divisor := range divisors {
		if math.Abs(divisor) < floor {
			im.Values[pixel] = math.NaN()
			im.Hidden++
		}
	}
}
