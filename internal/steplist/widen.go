package steplist

import (
	"context"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/tabular"
)

// DenoisedNote is among the Notes of a cube that InOriginalChannels has denoised.
const DenoisedNote = "denoised"

// InOriginalChannels is Cube.Repeat, but returns a new cube with no steps of its own,
// and with zeros in the channels that they dropped. Closing it does nothing.
func InOriginalChannels(
	ctx context.Context, cube *hyperspectral.Cube, steps hyperspectral.Steps,
) (*hyperspectral.Cube, error) {
	if err := cube.Check(); err != nil {
		return nil, err
	}
	info := cube.Original().Info()
	if len(steps) == 0 { // without a step, ReadPixels would give the bad channels as they are stored
		steps = hyperspectral.Steps{{Kind: hyperspectral.KeepChannels, Channels: tabular.RowMajor(info.Channels)}}
	}
	view, err := cube.Repeat(ctx, steps)
	if err != nil {
		return nil, err
	}
	info.Type, info.Reading, info.LeftOut = string(dtype.Float64), hyperspectral.Reading{}, nil
	if Has(steps, hyperspectral.Denoise) {
		info.Notes = append(info.Notes, DenoisedNote)
	}
	return hyperspectral.FromSource(widened{view, Kept(steps, info.Channels), info.Channels}, info)
}

type widened struct {
	narrow   *hyperspectral.Cube
	kept     []int
	channels int
}

func (w widened) Dims() (pixels, channels int) { return w.narrow.Shape.Pixels(), w.channels }

func (w widened) ReadRows(dst []float64, first int) error {
	if len(w.kept) == w.channels {
		return w.narrow.ReadPixels(dst, first)
	}
	values := make([]float64, len(dst)/w.channels*len(w.kept))
	err := w.narrow.ReadPixels(values, first)
	clear(dst)
	for i, v := range values {
		dst[i/len(w.kept)*w.channels+w.kept[i%len(w.kept)]] = v
	}
	return err
}
