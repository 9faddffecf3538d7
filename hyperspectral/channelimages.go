package hyperspectral

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
)

// ChannelImages returns, for each of some channels, its value at every pixel: NaN where that is masked.
func (c *Cube) ChannelImages(ctx context.Context, channels ...int) ([][]float64, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	if err := budget.Require(ctx, "the ion images", 8*int64(len(channels))*int64(c.Shape.Pixels())); err != nil {
		return nil, err
	}
	images := make([][]float64, len(channels))
	for i, channel := range channels {
		if channel < 0 || channel >= c.Channels {
			return nil, fmt.Errorf("there is no channel %d: choose from 0 to %d", channel, c.Channels-1)
		}
		images[i] = slices.Repeat([]float64{math.NaN()}, c.Shape.Pixels())
	}
	return images, c.eachUnmasked(ctx, func(pixel int, spectrum []float64) {
		for i, channel := range channels {
			images[i][pixel] = spectrum[channel]
		}
	})
}

// Totals returns the sum of each pixel's spectrum, such as its total ion count: NaN where it is masked.
func (c *Cube) Totals(ctx context.Context) ([]float64, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	totals := slices.Repeat([]float64{math.NaN()}, c.Shape.Pixels())
	return totals, c.eachUnmasked(ctx, func(pixel int, spectrum []float64) { totals[pixel] = floats.Sum(spectrum) })
}

// eachUnmasked visits the unmasked pixels concurrently. Unlike Spectra, it needs no list of them.
func (c *Cube) eachUnmasked(ctx context.Context, visit func(pixel int, spectrum []float64)) error {
	mask := c.Mask()
	return tabular.ScanRows(ctx, unmaskedRows{c.values, mask}, parallel.Workers(ctx),
		func(_, pixel int, spectrum []float64) {
			if mask.Has(pixel) {
				visit(pixel, spectrum)
			}
		})
}

// unmaskedRows has a row for every pixel, but leaves the masked ones unread.
type unmaskedRows struct {
	Source
	mask *Mask
}

func (u unmaskedRows) ReadRows(dst []float64, first int) error {
	_, channels := u.Dims()
	rows := len(dst) / channels
	for from := 0; from < rows; {
		to := from
		for to < rows && u.mask.Has(first+to) {
			to++
		}
		if to > from {
			if err := u.Source.ReadRows(dst[from*channels:to*channels], first+from); err != nil {
				return err
			}
		}
		from = to + 1
	}
	return nil
}
