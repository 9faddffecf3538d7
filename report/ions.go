package report

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/ions"
	"github.com/somrpm/somrpm/internal/npyio"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/render/chart"
)

// readIons returns the image of each formula in each of a model's cubes, with a title that says what was done to it.
func readIons(
	ctx context.Context, m *somrpm.SOMRPMModel, own hyperspectral.Cubes,
	denoised bool, normalisation hyperspectral.Steps, formulas []ions.Formula,
) (_ [][]chart.Image, err error) {
	shown, treatment := slices.Clone(own), ""
	if denoised {
		treatment = ", denoised"
		for i, cube := range own {
			if shown[i], err = steplist.InOriginalChannels(ctx, cube, denoising(m.Steps())); err != nil {
				return nil, err
			}
		}
	}
	if steplist.RemovesBackground(normalisation) {
		treatment += ", corrected"
	}
	read, err := ions.Read(ctx, shown, normalisation, formulas)
	if err != nil {
		return nil, err
	}
	images := make([][]chart.Image, len(shown))
	for i, cube := range shown {
		for j, formula := range formulas {
			images[i] = append(images[i], ionImage(formula, cube.Info(), read[i][j], treatment))
		}
	}
	return images, nil
}

func ionImage(formula ions.Formula, cube hyperspectral.Info, read ions.Image, treatment string) chart.Image {
	image := chart.Heat(formula.Caption(), cube, read.Values, read.Scale)
	if image.Treatment = treatment; formula.Normalised {
		image.Treatment += ", normalised"
	}
	if read.Hidden > 0 {
		// The key has no colour, as those pixels have none.
		image.Legend = []chart.Key{{Name: fmt.Sprintf(
			"%d of %d pixels are blank, as the denominator is within the noise: %s",
			read.Hidden, cube.Measured(), image.Title+image.Treatment)}}
	}
	return image
}

// denoising returns the steps that denoise the channels which a model's steps keep at first, in their original units.
func denoising(steps hyperspectral.Steps) hyperspectral.Steps {
	if first := slices.IndexFunc(steps, func(s hyperspectral.Step) bool { return len(s.Channels) == 0 }); first >= 0 {
		steps = steps[:first]
	}
	return append(steps, hyperspectral.Step{Kind: hyperspectral.Denoise})
}

// values adds the numbers behind an image, as an array of the cube's spatial shape.
func (fs *Files) values(stem string, image chart.Image) {
	fs.plain(stem+".npy", func(w io.Writer) error { return npyio.Write(w, dtype.Float64, image.Info.Shape, image.Values) })
}
