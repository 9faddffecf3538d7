package somrpm

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/masks"
	"github.com/somrpm/somrpm/internal/modelfile"
	"github.com/somrpm/somrpm/internal/parallel"
)

// imageOf ties the BMUs of a preprocessed cube's samples to its pixels, and places the pixels that were set aside.
func imageOf(ctx context.Context, cube *hyperspectral.Cube, weights *mat.Dense, bmu []int32) (modelfile.Image, error) {
	info := cube.Original().Info()
	info.Files = nil
	image := modelfile.Image{
		Info: info, BMU: make([]int32, info.Shape.Pixels()),
		Fingerprint: modelfile.Fingerprint{Version: modelfile.FingerprintVersion},
	}
	var aside []int
	placed := masks.Placed(info)
	for pixel := range image.BMU {
		image.BMU[pixel] = -1
		if info.Mask.Has(pixel) {
			image.BMU[pixel], bmu = bmu[0], bmu[1:]
		} else if placed.Has(pixel) {
			aside = append(aside, pixel)
		}
	}
	const pixelsPerTask = 16
	image.Aside = make([]float64, len(aside))
	err := parallel.Ranges(ctx, parallel.Workers(ctx), len(aside), pixelsPerTask, func(_, from, to int) error {
		spectrum := make([]float64, cube.Channels)
		for i := from; i < to; i++ {
			if err := cube.ReadMeasured(spectrum, aside[i]); err != nil {
				return err
			}
			image.BMU[aside[i]], image.Aside[i] = nearest(weights, spectrum)
		}
		return nil
	})
	if err != nil {
		return image, err
	}
	image.Value, err = cube.Fingerprint(ctx)
	return image, cmp.Or(err, cube.CheckUnchanged(ctx))
}

// nearest finds a spectrum's neuron by the channels that are not NaN. It overwrites those.
func nearest(weights *mat.Dense, spectrum []float64) (neuron int32, distance float64) {
	var missing []int
	for c, v := range spectrum {
		if math.IsNaN(v) {
			missing = append(missing, c)
		}
	}
	level, least := kernel.Best(), math.Inf(1)
	for k := range weights.RawMatrix().Rows {
		row := weights.RawRowView(k)
		for _, c := range missing {
			spectrum[c] = row[c]
		}
		if square := level.Distance(spectrum, row); square < least {
			neuron, least = int32(k), square
		}
	}
	return neuron, math.Sqrt(least)
}
