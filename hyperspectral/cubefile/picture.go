package cubefile

import (
	"context"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/picturefile"
)

func parsePicture(ctx context.Context, f *array.File, _ hyperspectral.Reading) (h reader.Header, err error) {
	h.Channels, h.Type = 3, string(dtype.Float32)
	h.Load = func(info *hyperspectral.Info) (hyperspectral.Source, error) {
		picture, err := picturefile.Decode(ctx, f, f.Size, 3*4)
		if err != nil {
			return nil, err
		}
		cube, err := hyperspectral.FromImage(picture)
		if err != nil {
			return nil, err
		}
		whole := cube.Info()
		info.Labels, info.Mask, whole.Mask = whole.Labels, whole.Mask, nil
		if cube, err = cube.WithInfo(whole); err != nil {
			return nil, err
		}
		return cube.Spectra()
	}
	h.Shape, err = picturefile.Shape(f, f.Size)
	return h, err
}
