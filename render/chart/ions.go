package chart

import (
	"context"
	"errors"
	"fmt"
	"image/color"
	"math"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/render"
)

// Ions returns the image of each of some channels, for each of some cubes, which it reads once.
// A channel has one colour scale in all of them.
func Ions(ctx context.Context, cubes hyperspectral.Cubes, channels ...int) (images [][]Image, err error) {
	if err := cubes.Check(); err != nil {
		return nil, err
	}
	values := make([][][]float64, len(cubes))
	for i, cube := range cubes {
		if values[i], err = cube.ChannelImages(ctx, channels...); err != nil {
			return nil, err
		}
	}
	first := cubes[0].Info()
	images = make([][]Image, len(cubes))
	for j, channel := range channels {
		pooled := slices.Clip(values[0][j])
		for _, others := range values[1:] {
			pooled = append(pooled, others[j]...)
		}
		scale := render.ScaleOf(pooled)
		for i, cube := range cubes {
			images[i] = append(
				images[i],
				Heat(channelTitle(first.LabelKind, first.Label(channel)), cube.Info(), values[i][j], scale),
			)
		}
	}
	return images, nil
}

// Overlay shows two or three images of values, such as Ions gives, in red, green and blue.
func Overlay(ions ...Image) (Image, error) {
	hues := []color.NRGBA{{255, 0, 0, 255}, {0, 255, 0, 255}, {0, 0, 255, 255}}
	if len(ions) < 2 || len(ions) > len(hues) {
		return Image{}, fmt.Errorf("an overlay takes two or three channels, not %d", len(ions))
	}
	im := Image{Title: "Overlay", Treatment: ions[0].Treatment, Info: ions[0].Info}
	for i, ion := range ions {
		if ion.Values == nil || ion.Scale == nil || !slices.Equal(ion.Info.Shape, im.Info.Shape) {
			return Image{}, errors.New("an overlay takes images of values, all of one shape")
		}
		im.Legend = append(im.Legend,
			Key{fmt.Sprintf("%s: %s to %s", ion.Title, brief(ion.Scale.Low), brief(ion.Scale.High)), hues[i]})
	}
	im.Colours = func(pixel int) color.NRGBA {
		var levels [3]uint8
		for i, ion := range ions {
			share := tabular.Share(ion.Values(pixel), ion.Scale.Low, ion.Scale.High)
			if math.IsNaN(share) {
				return color.NRGBA{}
			}
			levels[i] = uint8(math.Round(255 * share))
		}
		return color.NRGBA{levels[0], levels[1], levels[2], 255}
	}
	return im, nil
}

// IonImages shows some channels of a cube on one slice, each with its own colour scale.
func IonImages(
	ctx context.Context, cube *hyperspectral.Cube, slice hyperspectral.Slice, channels ...int,
) (*Figure, error) {
	ions, err := Ions(ctx, hyperspectral.Cubes{cube}, channels...)
	if err != nil {
		return nil, err
	}
	panels := make([]Panel, len(channels))
	for i, ion := range ions[0] {
		if panels[i], err = ion.Panel(slice); err != nil {
			return nil, err
		}
	}
	return Pictures(panels...)
}
