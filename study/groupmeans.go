package study

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A measuredRegion has the sum of its spectra in each sample, with its count of pixels, and that sample's total count.
type measuredRegion struct {
	name           string
	sums           [][]float64
	pixels, totals []int
}

const wholeSample = "all pixels"

// measureRegions reads each of some samples once. With no names, it measures the whole of each.
func measureRegions(
	ctx context.Context, m *somrpm.SOMRPMModel, cubes hyperspectral.Cubes, samples, names []string,
) ([]measuredRegion, error) {
	for i, name := range names {
		if _, err := m.Region(name); err != nil {
			return nil, err
		} else if slices.Contains(names[:i], name) {
			return nil, fmt.Errorf("the region %q is named twice", name)
		}
	}
	bound, err := m.Bind(ctx, cubes...)
	if err != nil {
		return nil, err
	}
	measured, n := make([]measuredRegion, max(len(names), 1)), len(samples)
	const testBytes = 8 * 4 // a sum, a mean, its logarithm and its residual
	if err := budget.Require(
		ctx,
		"the samples' means",
		testBytes*int64(len(measured)*n)*int64(m.Info().Channels),
	); err != nil {
		return nil, err
	}
	for r := range measured {
		measured[r] = measuredRegion{wholeSample, make([][]float64, n), make([]int, n), make([]int, n)}
		if r < len(names) {
			measured[r].name = names[r]
		}
	}
	images, own := m.Images(), bound.Cubes()
	return measured, parallel.Ranges(ctx, parallel.Workers(ctx), n, 1, func(_, sample, _ int) error {
		i := slices.IndexFunc(images, func(image *somrpm.Image) bool { return image.Name() == samples[sample] })
		masks := make([]*hyperspectral.Mask, len(measured)) // nil has every pixel
		for r, name := range names {
			region, err := images[i].Region(name)
			if err != nil {
				return err
			}
			masks[r] = region.Mask
		}
		return measureSample(ctx, measured, sample, own[i], masks)
	})
}

func measureSample(
	ctx context.Context, measured []measuredRegion, sample int, cube *hyperspectral.Cube, masks []*hyperspectral.Mask,
) error {
	spectra, err := cube.Spectra()
	if err != nil {
		return err
	}
	total, channels := spectra.Dims()
	for _, region := range measured {
		region.sums[sample], region.totals[sample] = make([]float64, channels), total
	}
	return tabular.ScanRows(ctx, spectra, 1, func(_, row int, spectrum []float64) {
		for r, mask := range masks {
			if mask.Has(spectra.Pixel(row)) {
				floats.Add(measured[r].sums[sample], spectrum)
				measured[r].pixels[sample]++
			}
		}
	})
}
