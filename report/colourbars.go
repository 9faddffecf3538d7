package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/render/chart"
)

// scaled gives each of the images of values that make up a layer its Limits and Unit.
func (l Layer) scaled(images ...chart.Image) ([]chart.Image, error) {
	if l.Limits == nil && l.Unit == "" {
		return images, nil
	}
	if len(l.Limits) > 1 && len(l.Limits) != len(images) {
		return nil, fmt.Errorf("the %s layer has %d pairs of limits: give one, or one for each ion", l.Kind, len(l.Limits))
	}
	images = slices.Clone(images)
	for i, image := range images {
		if image.Values == nil {
			return nil, fmt.Errorf("the %s layer has no colour bar to take limits or a unit", l.Kind)
		}
		scale := *image.Scale
		if scale.Unit = cmp.Or(l.Unit, scale.Unit); len(l.Limits) > 0 {
			if err := limit(&scale, l.Limits[i%len(l.Limits)], image); err != nil {
				return nil, err
			}
		}
		image.Scale = &scale
		images[i] = image.InRamp(scale.Ramp)
	}
	return images, nil
}

// limit sets the ends of an image's scale, and notes whether any values lie beyond them.
func limit(scale *render.Scale, limits [2]float64, image chart.Image) error {
	scale.Low, scale.High, scale.IsClippedBelow, scale.IsClipped = limits[0], limits[1], false, false
	if span := scale.High - scale.Low; !(span > 0) || math.IsInf(span, 0) {
		return errors.New("a colour bar's limits must be finite, with the lower one first")
	}
	for pixel := range image.Info.Shape.Pixels() {
		v := image.Values(pixel)
		scale.IsClippedBelow, scale.IsClipped = scale.IsClippedBelow || v < scale.Low, scale.IsClipped || v > scale.High
	}
	return nil
}

// totalsOf returns the total image of each of some cubes, on a scale that spans the scales of them all.
func totalsOf(ctx context.Context, cubes hyperspectral.Cubes) (totals []chart.Image, err error) {
	totals = make([]chart.Image, len(cubes))
	low, high := math.Inf(1), math.Inf(-1)
	for i, cube := range cubes {
		if totals[i], err = chart.Total(ctx, cube); err != nil {
			return nil, err
		}
		low, high = min(low, totals[i].Scale.Low), max(high, totals[i].Scale.High)
	}
	return Layer{Kind: TotalLayer, Limits: [][2]float64{{low, high}}}.scaled(totals...)
}
