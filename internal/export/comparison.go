package export

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/roi"
)

// RegionPixels writes a row for each of a region's pixels: its place, and its spectrum under the channels' labels.
func RegionPixels(ctx context.Context, w io.Writer, cube *hyperspectral.Cube, r *roi.Region) error {
	view, err := r.Of(cube)
	if err != nil {
		return err
	}
	spectra, err := view.Spectra()
	if err != nil {
		return err
	}
	header, info := placeHeader(cube.Shape), cube.Info()
	for c := range cube.Channels {
		header = append(header, info.Label(c))
	}
	out := sheet.NewCSV(w, header...)
	err = tabular.ScanRows(ctx, spectra, 1, func(_, sample int, spectrum []float64) {
		out.Row(cube.Shape.Place(spectra.Pixel(sample)), spectrum)
	})
	return cmp.Or(err, out.Flush())
}

func placeHeader(shape hyperspectral.Shape) []string {
	return []string{"row", "col", "depth"}[:len(shape):len(shape)]
}

// Scores writes a row for each pixel in a comparison's LDA: its place, region and scores.
func Scores(w io.Writer, c *roi.Comparison) error {
	header := placeHeader(c.Shape)
	if c.Parts != nil {
		header = []string{"sample", "row", "col", "depth"}
	}
	header = append(header, "region")
	for a := range c.Explained {
		header = append(header, fmt.Sprint("score_", a+1))
	}
	out := sheet.NewCSV(w, append(header, "basis")...)
	for i, pixel := range c.Pixels {
		out.Row(
			append(placeIn(c, pixel), c.Spectra[c.Regions[i]].Name, c.Scores.RawRowView(i), steplist.Basis(c.Normalisation))...)
	}
	return out.Flush()
}

func placeIn(c *roi.Comparison, pixel int) []any {
	for _, part := range c.Parts {
		if pixel < part.Shape.Pixels() {
			return []any{part.Name, append(part.Shape.Place(pixel), 0)[:3]}
		}
		pixel -= part.Shape.Pixels()
	}
	return []any{c.Shape.Place(pixel)}
}

// RegionMarkers writes each region's markers against all the others, the strongest first.
// The means are in the basis of the effects, and then as measured.
func RegionMarkers(w io.Writer, c *roi.Comparison) error {
	out := sheet.NewCSV(w,
		"region", "channel", "label", "effect_size", "mean", "rest_mean", "basis", "measured_mean", "measured_rest_mean",
		"isotope_of")
	measured := roi.Contrasts(c.Spectra...)
	for i, contrast := range c.Contrasts {
		for _, m := range contrast.Markers() {
			out.Row(
				c.Spectra[i].Name,
				m.Channel,
				m.Label,
				[]float64{m.Size, m.Mean, m.RestMean},
				steplist.Basis(c.Normalisation),
				[]float64{measured[i][m.Channel].Mean, measured[i][m.Channel].RestMean},
				m.IsotopeOf,
			)
		}
	}
	return out.Flush()
}
