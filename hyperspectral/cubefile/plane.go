package cubefile

import (
	"context"
	"errors"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/hyperspectral/npy"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/masks"
	"github.com/somrpm/somrpm/internal/npyfile"
	"github.com/somrpm/somrpm/internal/picturefile"
)

// LoadLabelImage reads one number for each pixel of an image or volume, such as its class: from .npy, PNG, TIFF, MAT
// or any other format of cubes. No data is NaN. The colours of a picture that is not grey are numbered from 1, black being 0.
func LoadLabelImage(ctx context.Context, path string) (hyperspectral.Shape, []float64, error) {
	switch {
	case reader.HasExtension(path, ".npy"):
		return npyfile.LoadArray(path)
	case reader.HasExtension(path, ".jpg", ".jpeg"):
		return nil, nil, fault.Named(path, fault.Unsupported("JPEG blurs the edges of a mask or of classes: save it as PNG"))
	case reader.HasExtension(path, ".png"):
		picture, err := picturefile.Load(ctx, path)
		if err != nil {
			return nil, nil, err
		}
		numbers, _ := numbersOf(picture)
		return hyperspectral.Shape{picture.Bounds().Dy(), picture.Bounds().Dx()}, numbers, nil
	}
	cube, err := openPlane(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	defer cube.Close()
	shape := cube.Shape
	if cube.Channels > 1 { // the pages of a stack are its depths
		shape = append(slices.Clone(shape), cube.Channels)
	}
	if err := errors.Join(shape.Check(), budget.Require(ctx, "the image", 8*int64(shape.Pixels()))); err != nil {
		return nil, nil, fault.Named(path, err)
	}
	values := make([]float64, shape.Pixels())
	err = cube.ReadPixels(values, 0)
	for i := range values {
		if !cube.Mask().Has(i / cube.Channels) {
			values[i] = math.NaN()
		}
	}
	return shape, values, err
}

const planeAxes = "row,col"

// openPlane opens a file as a cube of one channel, if it holds no other.
func openPlane(ctx context.Context, path string) (*hyperspectral.Cube, error) {
	if reader.HasExtension(path, ".mat", ".npz", ".h5", ".hdf5") {
		cube, err := Path(path).Open(ctx, hyperspectral.Reading{Axes: planeAxes})
		if ambiguous, ok := errors.AsType[*hyperspectral.AmbiguousError](err); ok {
			return nil, fault.Named(path, fault.Unsupported(
				"it has several images, so save one alone: %s", strings.Join(ambiguous.Choices, ", ")))
		} else if err == nil {
			return cube, nil
		}
		if cube, err = Path(path).Open(ctx, hyperspectral.Reading{Axes: "row,col,depth"}); err == nil {
			return cube, nil
		}
	}
	cube, err := Path(path).Open(ctx, hyperspectral.Reading{})
	if err == nil || !holdsTIFF(path) {
		return cube, err
	}
	// It may be one plane of an OME image, or a bare stack, whose shape the cube's will confirm.
	for _, axes := range []string{planeAxes, "channel,row,col"} {
		if cube, failure := Path(path).Open(ctx, hyperspectral.Reading{Axes: axes}); failure == nil {
			return cube, nil
		}
	}
	return nil, err
}

// numbersOf returns grey levels, a palette's indices, or else a number for each colour. What is transparent is 0.
func numbersOf(picture image.Image) (numbers []float64, isGrey bool) {
	bounds, isGrey := picture.Bounds(), true
	paletted, _ := picture.(*image.Paletted)
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			if grey, isDeep := picture.At(x, y).(color.Gray16); isDeep {
				numbers = append(numbers, float64(grey.Y))
				continue
			}
			c := color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA)
			if c.A == 0 {
				c = color.NRGBA{}
			}
			// Grey comes out as its level, and any other colour as something higher.
			numbers = append(numbers, float64(int(c.R)+int(c.R^c.G)<<8+int(c.R^c.B)<<16))
			isGrey = isGrey && c.R == c.G && c.R == c.B
		}
	}
	if isGrey {
		return numbers, true
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(append(numbers, 0))))
	for i, colour := range numbers {
		rank, _ := slices.BinarySearch(distinct, colour)
		if numbers[i] = float64(rank); paletted != nil {
			numbers[i] = float64(paletted.ColorIndexAt(bounds.Min.X+i%bounds.Dx(), bounds.Min.Y+i/bounds.Dx()))
		}
	}
	return numbers, false
}

// LoadMask reads the pixels that are neither zero nor no data, from any file that LoadLabelImage takes.
// A vector fills an image column by column if it is MATLAB's, and else row by row.
func LoadMask(ctx context.Context, path string) (*hyperspectral.Mask, error) {
	if reader.HasExtension(path, ".npy") {
		mask, err := npy.LoadMask(path)
		if shape := mask.Shape(); len(shape) == 2 && shape[0] == 1 {
			mask = masks.Reshape(mask, hyperspectral.Shape{shape[1], 1})
		}
		return mask, err
	}
	shape, values, err := LoadLabelImage(ctx, path)
	if err != nil {
		return nil, err
	}
	if shape.IsTable() && reader.HasExtension(path, ".mat") {
		shape = hyperspectral.Shape{1, shape[0]}
	}
	takesPart := func(pixel int) bool { return values[pixel] != 0 && !math.IsNaN(values[pixel]) }
	return hyperspectral.NewMask(shape, takesPart), nil
}
