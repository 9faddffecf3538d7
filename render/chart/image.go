package chart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/color"
	"slices"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/cubeinfo"
	"github.com/somrpm/somrpm/internal/slicing"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/roi"
)

// An Image is a colour for each of a cube's pixels, and what the colours mean.
type Image struct {
	Title string
	// Treatment follows the title, as in ", denoised".
	Treatment string
	// Info gives the shape, and the pixels' sides.
	Info hyperspectral.Info
	// Colours is transparent where there is nothing to show.
	Colours func(pixel int) color.NRGBA
	// Scale, if set, adds a colour bar, and Legend a key.
	Scale  *render.Scale
	Legend []Key
	// Outlined regions are drawn by their edges, and join the legend.
	Outlined []*roi.Region

	// Values, if set, are what the Scale colours.
	Values func(pixel int) float64
}

func (im Image) check() error {
	if im.Colours == nil {
		return errors.New("the image has no colours")
	}
	return im.Info.Shape.Check()
}

// Panel paints one slice, and says in its title which of a volume that is.
func (im Image) Panel(slice hyperspectral.Slice) (Panel, error) {
	if err := im.check(); err != nil {
		return Panel{}, err
	}
	picture, err := render.Paint(im.Info.Shape, slice, im.Colours)
	panel := Panel{Title: im.Title + im.Treatment, Picture: picture, Scale: im.Scale}
	if im.Info.Shape.IsVolume() {
		panel.Title += fmt.Sprintf(", %s %d", cmp.Or(slice.Axis, hyperspectral.Depth), slice.Index)
	}
	panel.PixelSize, panel.PixelHeight = slicing.PixelSides(im.Info, slice)
	plane, _ := slicing.PlaneOf(im.Info.Shape, slice) // painting has checked it
	for i, region := range im.Outlined {
		if region == nil || !slices.Equal(region.Mask.Shape(), im.Info.Shape) {
			return panel, errors.New("a region to outline is of another image")
		}
		panel.outlines = append(panel.outlines,
			outline{outlineColour(i), func(x, y int) bool { return region.Mask.Has(plane.Pixel(x, y)) }})
	}
	return panel, err
}

// Figure draws one slice, with its legend.
func (im Image) Figure(slice hyperspectral.Slice) (*Figure, error) {
	return Images(slice, im)
}

// outlineColour starts with black, which no segment has.
func outlineColour(i int) color.NRGBA {
	if i == 0 {
		return ink
	}
	return colours.Series(i)
}

// Images draws one slice of each of several images, at one scale, with one legend for all.
func Images(slice hyperspectral.Slice, images ...Image) (*Figure, error) {
	sheet := Sheet{OneScale: true}
	for i, im := range images {
		if len(images) > 1 && len(images) <= 'z'-'a' {
			im.Title = fmt.Sprintf("(%c) %s", 'a'+i, im.Title)
		}
		panel, err := im.Panel(slice)
		if err != nil {
			return nil, err
		}
		sheet.Panels = append(sheet.Panels, panel)
		keys := slices.Clone(im.Legend)
		for j, region := range im.Outlined {
			keys = append(keys, Key{"Outline: " + region.Name, outlineColour(j)})
		}
		keys = slices.DeleteFunc(keys, func(k Key) bool { return slices.Contains(sheet.Legend, k) })
		sheet.Legend = append(sheet.Legend, keys...)
	}
	return sheet.Figure()
}

// Similarity is the similarity map of a view's image.
func Similarity(m *somrpm.SOMRPMModel, view somrpm.View) (Image, error) {
	image, err := m.Image(view.Image)
	if err != nil {
		return Image{}, err
	}
	shown := Image{Title: cmp.Or(view.Region, image.Info().Name), Info: image.Info()}
	shown.Colours, err = image.Colours(view)
	return shown, err
}

// Total shows the sum of each pixel's spectrum. It makes one pass over the cube.
func Total(ctx context.Context, cube *hyperspectral.Cube) (Image, error) {
	totals, err := cube.Totals(ctx)
	if err != nil {
		return Image{}, err
	}
	title := "Total of the " + cubeinfo.ChannelWord(cube.Info()) + "s"
	if cubeinfo.ChannelWord(cube.Info()) == "ion" {
		title = "Total ion image"
	}
	return Heat(title, cube.Info(), totals, render.ScaleOf(totals)), nil
}

// InRamp returns an image that has a Scale in another colour map.
func (im Image) InRamp(ramp render.Ramp) Image {
	if im.Values == nil {
		return im
	}
	scale := *im.Scale
	scale.Ramp = ramp
	im.Scale, im.Colours = &scale, func(pixel int) color.NRGBA { return scale.Colour(im.Values(pixel)) }
	return im
}

// Heat colours a value at each pixel on a scale.
func Heat(title string, cube hyperspectral.Info, values []float64, scale render.Scale) Image {
	im := Image{Title: title, Info: cube, Scale: &scale}
	if len(values) == cube.Shape.Pixels() {
		im.Values = func(pixel int) float64 { return values[pixel] }
	}
	return im.InRamp(scale.Ramp)
}

// Novelty shows the scores of a cube's pixels, with the threshold in the middle of the scale.
func Novelty(cube hyperspectral.Info, scores *novelty.Map) Image {
	return Image{
		Title: "Novelty: pixels above 1 are flagged", Info: cube, Scale: &render.Scale{High: 2 * novelty.Threshold},
		Values: func(pixel int) float64 { return float64(scores.Scores[pixel]) },
	}.InRamp("")
}
