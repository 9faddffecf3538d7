package roi

import (
	"context"
	"fmt"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/internal/tabular"
)

// withSignal returns a region without the pixels that leave the steps nothing to normalise. Those
// would come out as zeros, and so make every channel look lower in the region that has more of them.
func withSignal(ctx context.Context, cube *hyperspectral.Cube, r *Region, steps hyperspectral.Steps) (*Region, error) {
	spectra, err := spectraOf(cube, r)
	if err != nil {
		return nil, err
	}
	kept, isCentred := steplist.Kept(steps, cube.Channels), steplist.Has(steps, hyperspectral.SNV)
	hasSignal := make([]bool, cube.Shape.Pixels())
	err = tabular.ScanRows(ctx, spectra, parallel.Workers(ctx), func(_, i int, spectrum []float64) {
		var level float64
		if isCentred {
			level = spectrum[kept[0]]
		}
		hasSignal[spectra.Pixel(i)] = slices.ContainsFunc(kept, func(c int) bool { return spectrum[c] != level })
	})
	if err != nil {
		return nil, spectra.Locate(err)
	}
	mask := hyperspectral.NewMask(cube.Shape, func(pixel int) bool { return hasSignal[pixel] })
	if pixels, _ := spectra.Dims(); mask.Count() < min(pixels, 2) {
		return nil, fmt.Errorf("region %q has fewer than two pixels with any signal, which is too few to compare %s: "+
			"compare the raw values instead", r.Name, steplist.Basis(steps))
	}
	return &Region{Name: r.Name, Mask: mask}, nil
}
