package report

import (
	"context"
	"errors"
	"fmt"
	"image/color"
	"io"
	"math"
	"slices"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/npyio"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/internal/tiffio"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/study"
)

// Mixture returns the endmembers of a model's mixture, and maps and arrays of their abundances.
// The figures of a volume show one slice.
func Mixture(m *somrpm.SOMRPMModel, x *study.Mixture, slice hyperspectral.Slice) (*Files, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	samples := samplesOf(m)
	if x == nil || len(x.Shares) != len(samples) {
		return nil, errors.New("there is no mixture of this model")
	}
	if err := checkSlice(samples, slice); err != nil {
		return nil, err
	}
	fs := newFiles(ledger.Mixture, "", m).whole()
	if err := fs.endmembers(x); err != nil {
		return nil, err
	}
	var overlays []lazyImage
	meanShares := map[string][]float64{}
	fs.eachSample(samples, func(i int, own sample) {
		overlay := ready(blendOf(own.name, x.Shares[i]))
		overlays, meanShares[own.name] = append(overlays, overlay), x.MeanShares[i]
		fs.figure("abundance-overlay", overlay, slice)
		fs.overviews("abundance-", "", own.Shape, overlay, slice)
		fs.abundances(own.name, x.Shares[i], slice)
		fs.unexplained(own.name, x.Unexplained[i], slice)
	})
	fs.sideBySide("abundance-samples", samples, overlays, slice)
	fs.json("mixture.json", map[string]any{
		"count": len(x.Names), "materials": x.Names, "mean_shares": meanShares, "notes": x.Notes,
	})
	return fs, nil
}

func (fs *Files) endmembers(x *study.Mixture) error {
	info := x.Spectra.Info()
	values := make([]float64, len(x.Names)*info.Channels)
	if err := x.Spectra.ReadPixels(values, 0); err != nil {
		return err
	}
	var spectra []*roi.Spectrum
	for i, mean := range slices.Collect(slices.Chunk(values, info.Channels)) {
		spectra = append(spectra, &roi.Spectrum{
			Name: x.Names[i], Labels: info.Labels, LabelKind: info.LabelKind, Mean: mean, StdDev: make([]float64, len(mean)),
		})
	}
	fs.plain("endmembers.npy", func(w io.Writer) error {
		return npyio.Write(w, dtype.Float64, []int{len(spectra), info.Channels}, func(i int) float64 { return values[i] })
	})
	fs.plain("endmembers.csv", func(w io.Writer) error {
		header := []string{"name"}
		for c := range info.Channels {
			header = append(header, info.Label(c))
		}
		out := sheet.NewCSV(w, header...)
		for _, spectrum := range spectra {
			out.Row(spectrum.Name, spectrum.Mean)
		}
		return out.Flush()
	})
	addDrawing(fs, "endmembers", func(context.Context) (*chart.Figure, error) { return chart.Spectra(spectra...) })
	return nil
}

// valuesOf returns a reader of the pixels of a cube in memory. What it returns lasts until the next call.
func valuesOf(cube *hyperspectral.Cube) func(pixel int) []float64 {
	values, current := make([]float64, cube.Channels), -1
	return func(pixel int) []float64 {
		if pixel != current {
			_ = cube.ReadPixels(values, pixel) // memory cannot fail
		}
		current = pixel
		return values
	}
}

func (fs *Files) abundances(sample string, shares *hyperspectral.Cube, slice hyperspectral.Slice) {
	info := shares.Info()
	fs.plain("abundances.npy", func(w io.Writer) error {
		at, count := valuesOf(shares), info.Channels
		return npyio.Write(w, dtype.Float32, append(slices.Clone(info.Shape), count),
			func(i int) float64 { return at(i / count)[i%count] })
	})
	for i := range info.Channels {
		fs.plain(fmt.Sprintf("abundance-%d.tif", i), func(w io.Writer) error {
			at := valuesOf(shares)
			return tiffio.WriteValues(w, info, func(pixel int) float64 { return at(pixel)[i] })
		})
	}
	addDrawing(fs, "abundances", func(context.Context) (*chart.Figure, error) {
		var images []chart.Image
		for i, name := range info.Labels {
			image := chart.Image{Sample: sample, Title: name, Info: info, Scale: &render.Scale{High: 1, Unit: "Abundance"}}
			image.Values = func(pixel int) float64 { return valuesOf(shares)(pixel)[i] }
			images = append(images, image.InRamp(""))
		}
		return chart.Images(planeFor(slice, blendOf(sample, shares)), images...)
	})
}

func (fs *Files) unexplained(sample string, left *hyperspectral.Cube, slice hyperspectral.Slice) {
	fs.plain("unexplained.npy", func(w io.Writer) error {
		at := valuesOf(left)
		return npyio.Write(w, dtype.Float32, left.Shape, func(pixel int) float64 { return at(pixel)[0] })
	})
	fs.figure("unexplained", func(ctx context.Context) (chart.Image, error) {
		values, err := left.ChannelImages(ctx, 0)
		if err != nil {
			return chart.Image{}, err
		}
		// Mere noise stays in the lower part of the scale.
		const leastTop = 3
		scale := render.ScaleOf(values[0])
		scale.Low, scale.High, scale.Unit = 0, max(scale.High, leastTop), "Residual / noise"
		image := chart.Heat("Residual of the unmixing", left.Info(), values[0], scale)
		image.Sample = sample
		return image, nil
	}, slice)
}

// blendOf mixes the endmembers' colours by their abundances.
func blendOf(sample string, shares *hyperspectral.Cube) chart.Image {
	image := chart.Image{Sample: sample, Title: "Endmembers, blended by abundance", Info: shares.Info()}
	for i, name := range image.Info.Labels {
		image.Legend = append(image.Legend, chart.Key{Name: name, Colour: colours.Series(i)})
	}
	image.Colours = func(pixel int) color.NRGBA {
		var r, g, b float64
		if !shares.Mask().Has(pixel) {
			return color.NRGBA{}
		}
		for i, share := range valuesOf(shares)(pixel) {
			own := image.Legend[i].Colour
			r, g, b = r+share*float64(own.R), g+share*float64(own.G), b+share*float64(own.B)
		}
		return color.NRGBA{uint8(math.Round(r)), uint8(math.Round(g)), uint8(math.Round(b)), 255}
	}
	return image
}
