// Package picturefile reads PNG and JPEG files, within the limits on pixels and memory.
package picturefile

import (
	"cmp"
	"context"
	"image"
	_ "image/jpeg" // for image.Decode
	_ "image/png"
	"io"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Load reads a file's picture.
func Load(ctx context.Context, path string) (image.Image, error) {
	f, size, err := fault.OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	picture, err := Decode(ctx, f, size, 0)
	return picture, fault.Named(path, err)
}

// Shape returns the rows and columns of a picture, without decoding it.
func Shape(f io.ReaderAt, size int64) (hyperspectral.Shape, error) {
	const maxPixels = 1 << 26
	config, _, err := image.DecodeConfig(io.NewSectionReader(f, 0, size))
	if err != nil {
		return nil, fault.Malformed("not a PNG or JPEG picture: %w", err)
	}
	shape := hyperspectral.Shape{config.Height, config.Width}
	if tabular.Volume(shape) > maxPixels {
		return nil, fault.Unsupported("a %v picture has more than the limit of %d pixels", shape, maxPixels)
	}
	return shape, nil
}

// Decode leaves room for the caller's own bytes for each pixel.
func Decode(ctx context.Context, f io.ReaderAt, size, callersBytes int64) (image.Image, error) {
	const widestPixel = 8
	shape, err := Shape(f, size)
	if err != nil {
		return nil, err
	}
	if err := budget.Require(ctx, "the picture", (widestPixel+callersBytes)*tabular.Volume(shape)); err != nil {
		return nil, err
	}
	picture, _, err := image.Decode(fault.WithContext(ctx, io.NewSectionReader(f, 0, size)))
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fault.Malformed("the picture is damaged: %w", err))
	}
	return picture, nil
}
