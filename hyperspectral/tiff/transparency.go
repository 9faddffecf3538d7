package tiff

import (
	"cmp"
	"context"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/hyperspectral/internal/gdal"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/internal/tiffio"
)

// alphaSample returns the one that is marked as alpha, or −1.
func (p page) alphaSample() int {
	const associated, unassociated = 1, 2
	extra, samples := p.numbers(tiffio.ExtraSamplesTag), p.form().samples
	at := slices.IndexFunc(extra, func(kind float64) bool { return kind == associated || kind == unassociated })
	if at < 0 || len(extra) >= samples {
		return -1
	}
	return samples - len(extra) + at
}

// maskingSample returns the alpha sample of a single page, or −1 if every sample is a channel. So it is if the
// axes are named, and in an array of four samples, since tifffile takes any such for RGBA.
func (s series) maskingSample(how hyperspectral.Reading) int {
	const rgba = 4
	if first := s.pages[0]; how.Axes == "" && tabular.Volume(s.lengths) == 1 {
		if isStatedOtherwise := s.stated != "" && s.stated != "YXS" && s.stated != "SYX"; !isStatedOtherwise &&
			(!s.isArray || first.form().samples != rgba) {
			return first.alphaSample()
		}
	}
	return -1
}

// besideAlpha loads all the samples, with alpha as a bad one, so that it does not count as data.
func besideAlpha(load loader, alpha int) loader {
	return func(info *hyperspectral.Info) (hyperspectral.Source, error) {
		bands := slices.Delete(tabular.RowMajor(info.Channels+1), alpha, alpha+1)
		stored := hyperspectral.Info{Shape: info.Shape, Channels: len(bands) + 1, Type: info.Type, BadChannels: []int{alpha}}
		for _, c := range info.BadChannels {
			stored.BadChannels = append(stored.BadChannels, bands[c])
		}
		values, err := load(&stored)
		info.Mask, info.Type, info.BadChannels = stored.Mask, stored.Type, nil
		for c, band := range bands {
			if slices.Contains(stored.BadChannels, band) {
				info.BadChannels = append(info.BadChannels, c)
			}
		}
		return values, err
	}
}

// alphaAsMask takes a channel out of the values. Programs mark a fourth band as alpha unasked, so it refuses one
// that is more than a mask.
func alphaAsMask(ctx context.Context, alpha int) step {
	return func(values hyperspectral.Source, info *hyperspectral.Info) (hyperspectral.Source, error) {
		isOpaque, level, isGraded := make([]bool, info.Shape.Pixels()), 0.0, false
		err := tabular.ScanRows(ctx, values, 1, func(_, pixel int, spectrum []float64) {
			if v := spectrum[alpha]; v > 0 {
				level = cmp.Or(level, v)
				isOpaque[pixel], isGraded = true, isGraded || v != level
			}
		})
		if err == nil && isGraded {
			err = fault.Unsupported("its band %d is marked as alpha, but has more levels than a mask: "+
				"remove it with gdal_translate -b, or keep it as a channel, and %w", alpha+1, hyperspectral.ErrNeedsAxes)
		}
		narrow(info, isOpaque)
		return tabular.Transform(values, info.Channels, func(spectrum []float64) []float64 {
			return slices.Delete(spectrum, alpha, alpha+1)
		}), err
	}
}

func narrow(info *hyperspectral.Info, isKept []bool) {
	before := info.Mask
	info.Mask = hyperspectral.NewMask(info.Shape, func(pixel int) bool { return isKept[pixel] && before.Has(pixel) })
}

// masked applies the series' page of transparency, or else GDAL's NAME.msk.
func (s series) masked(ctx context.Context, header *hyperspectral.Info, load loader) loader {
	path := gdal.Beside(s.pages[0].Path, ".msk")
	if path != "" {
		header.Files = append(header.Files, path)
	}
	return then(load, func(values hyperspectral.Source, info *hyperspectral.Info) (_ hyperspectral.Source, err error) {
		if s.mask != nil {
			err = s.mask[0].applyMask(ctx, info)
		} else if path != "" {
			err = applyMaskFile(ctx, path, info)
		}
		return values, err
	})
}

// applyMask leaves out the pixels that are zero in a page.
func (p page) applyMask(ctx context.Context, info *hyperspectral.Info) error {
	if err := cmp.Or(p.check(), p.err); err != nil {
		return err
	}
	r, err := newRaster([]page{p}, nil)
	if err != nil {
		return err
	}
	if !slices.Equal(info.Shape, []int{r.rows, r.cols}) || r.samples > 1 {
		info.Notes = append(info.Notes, "not applied: its mask, which is not one image of its shape")
		return nil
	}
	l, err := reader.Arrange(r.encoding(), r.Shape, tabular.RowMajor(len(r.Shape)), hyperspectral.Reading{}, false)
	if err != nil {
		return err
	}
	values, err := r.load(ctx, l)
	if err != nil {
		return err
	}
	defer values.Close()
	isKept := make([]bool, info.Shape.Pixels())
	err = tabular.ScanRows(ctx, values, 1, func(_, pixel int, v []float64) { isKept[pixel] = v[0] != 0 })
	narrow(info, isKept)
	return err
}

// applyMaskFile reads the TIFF in which GDAL keeps a mask beside a raster.
func applyMaskFile(ctx context.Context, path string, info *hyperspectral.Info) error {
	f, err := array.OpenFile(path)
	if err != nil {
		return err
	}
	defer f.Close()
	pages, err := readPages(ctx, f)
	if err == nil {
		err = pages[0].applyMask(ctx, info)
	}
	return fault.Named(path, err)
}
