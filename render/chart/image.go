package chart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/color"
	"slices"
	"strings"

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
	// Sample, if set, is named ahead of the Title.
	Sample, Title string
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

// sampleOf returns a cube's name without its extension, if it has one.
func sampleOf(cube hyperspectral.Info) string {
	if cube.Name == "" {
		return ""
	}
	return cubeinfo.Stem(cube, 0)
}

func ofSample(sample, title string) string {
	if sample == "" || title == "" {
		return sample + title
	}
	return sample + ": " + title
}

// Panel paints one slice, and says in its title which of a volume that is. In a figure, a section through the depth
// is then turned so that depth runs down an axis, and a table's rows are laid out in lines.
func (im Image) Panel(slice hyperspectral.Slice) (Panel, error) {
	if err := im.check(); err != nil {
		return Panel{}, err
	}
	picture, err := render.Paint(im.Info.Shape, slice, im.Colours)
	panel := Panel{
		Title: ofSample(im.Sample, im.Title+im.Treatment), Picture: picture, Scale: im.Scale,
		Legend: slices.Clone(im.Legend),
	}
	if im.Info.Shape.IsVolume() {
		b := blockOf(im.Info)
		panel.Title, panel.arrange = strings.TrimPrefix(panel.Title+", "+b.sliceName(slice), ", "), b.upright(slice)
	} else if im.Info.Shape.IsTable() {
		panel.arrange = folded
	}
	panel.PixelSize, panel.PixelHeight = slicing.PixelSides(im.Info, slice)
	plane, _ := slicing.PlaneOf(im.Info.Shape, slice) // painting has checked it
	for i, region := range im.Outlined {
		if region == nil || !slices.Equal(region.Mask.Shape(), im.Info.Shape) {
			return panel, errors.New("a region to outline is of another image")
		}
		panel.outlines = append(panel.outlines,
			outline{outlineColour(i), func(x, y int) bool { return region.Mask.Has(plane.Pixel(x, y)) }})
		panel.Legend = append(panel.Legend, Key{Name: "Outline: " + region.Name, Colour: outlineColour(i), isOutline: true})
	}
	return panel, err
}

// Figure draws one slice, with its legend.
func (im Image) Figure(slice hyperspectral.Slice) (*Figure, error) {
	return Images(slice, im)
}

// outlineColour starts with the ink, which no numbered segment has.
func outlineColour(i int) color.NRGBA {
	if i == 0 {
		return ink
	}
	return colours.Series(i)
}

// Images draws one slice of each of several images, at one scale, each with its own key.
// A sample that they all show is named once, above them.
func Images(slice hyperspectral.Slice, images ...Image) (*Figure, error) {
	sheet := Sheet{OneScale: true}
	if len(images) > 1 {
		sheet.Title = sharedSample(images)
	}
	for i, im := range images {
		if sheet.Title != "" {
			im.Sample = ""
		}
		panel, err := im.Panel(slice)
		if err != nil {
			return nil, err
		}
		if len(images) > 1 && len(images) <= 'z'-'a' {
			panel.Title = fmt.Sprintf("(%c) %s", 'a'+i, panel.Title)
		}
		sheet.Panels = append(sheet.Panels, panel)
	}
	return sheet.Figure()
}

// sharedSample returns the sample that some images name, if they name only one.
func sharedSample(images []Image) (sample string) {
	for _, im := range images {
		if sample = cmp.Or(sample, im.Sample); im.Sample != "" && im.Sample != sample {
			return ""
		}
	}
	return sample
}

// Similarity is the similarity map of a view's image.
func Similarity(m *somrpm.SOMRPMModel, view somrpm.View) (Image, error) {
	image, err := m.Image(view.Image)
	if err != nil {
		return Image{}, err
	}
	shown := Image{Sample: sampleOf(image.Info()), Title: cmp.Or(view.Region, "Similarity map"), Info: image.Info()}
	shown.Colours, err = image.Colours(view)
	return shown, err
}

// Total shows the sum of each pixel's spectrum. It makes one pass over the cube.
func Total(ctx context.Context, cube *hyperspectral.Cube) (Image, error) {
	totals, err := cube.Totals(ctx)
	if err != nil {
		return Image{}, err
	}
	title := "Total intensity"
	if cubeinfo.ChannelWord(cube.Info()) == "ion" {
		title = "Total ion image"
	}
	scale := render.ScaleOf(totals)
	scale.Unit = cubeinfo.Quantity(cube.Info())
	return Heat(title, cube.Info(), totals, scale), nil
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
	im := Image{Sample: sampleOf(cube), Title: title, Info: cube, Scale: &scale}
	if len(values) == cube.Shape.Pixels() {
		im.Values = func(pixel int) float64 { return values[pixel] }
	}
	return im.InRamp(scale.Ramp)
}

// Novelty shows the scores of a cube's pixels, with the threshold in the middle of the scale.
func Novelty(cube hyperspectral.Info, scores *novelty.Map) Image {
	scale := render.Scale{High: 2 * novelty.Threshold, Unit: "Score (flagged > 1)"}
	scale.IsClipped = scores != nil &&
		slices.ContainsFunc(scores.Scores, func(score float32) bool { return float64(score) > scale.High })
	return Image{
		Sample: sampleOf(cube), Title: "Novelty", Info: cube, Scale: &scale,
		Values: func(pixel int) float64 { return float64(scores.Scores[pixel]) },
	}.InRamp("")
}
