package chart

import (
	"context"
	"errors"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/ions"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Ions returns the image of each of some channels, for each of some cubes, which it reads once.
// A channel has one colour scale in all of them.
func Ions(ctx context.Context, cubes hyperspectral.Cubes, channels ...int) (images [][]Image, err error) {
	if err := cubes.Check(); err != nil {
		return nil, err
	}
	formulas, err := ions.Channels(cubes[0].Info(), channels)
	if err != nil {
		return nil, err
	}
	read, err := ions.Read(ctx, cubes, nil, formulas)
	if err != nil {
		return nil, err
	}
	images = make([][]Image, len(cubes))
	for i, cube := range cubes {
		for j, image := range read[i] {
			images[i] = append(images[i], Heat(formulas[j].Caption(), cube.Info(), image.Values, image.Scale))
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
	im := Image{Sample: sharedSample(ions), Title: "Overlay", Treatment: ions[0].Treatment, Info: ions[0].Info}
	if slices.ContainsFunc(ions, func(ion Image) bool { return ion.Treatment != im.Treatment }) {
		im.Treatment = ""
	}
	for i, ion := range ions {
		if ion.Values == nil || ion.Scale == nil || !slices.Equal(ion.Info.Shape, im.Info.Shape) {
			return Image{}, errors.New("an overlay takes images of values, all of one shape")
		}
		if im.Treatment == "" {
			ion.Title += ion.Treatment
		}
		name := fmt.Sprintf("%s: %s to %s", ion.Title, brief(ion.Scale.Low), brief(ion.Scale.High))
		im.Legend = append(im.Legend, Key{Name: strings.TrimSpace(name + " " + unitOf(ion.Scale.Unit)), Colour: hues[i]})
	}
	for _, ion := range ions {
		im.Legend = append(im.Legend, ion.Legend...)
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

// unitOf takes "counts" from "Intensity (counts)", and leaves a text without brackets as it is.
func unitOf(quantity string) string {
	if _, unit, hasUnit := strings.Cut(quantity, " ("); hasUnit {
		return strings.TrimSuffix(unit, ")")
	}
	return quantity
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
		ion.Sample = ""
		if panels[i], err = ion.Panel(slice); err != nil {
			return nil, err
		}
	}
	return Sheet{Title: sampleOf(cube.Info()), Panels: panels}.Figure()
}
