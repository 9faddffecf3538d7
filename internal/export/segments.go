package export

import (
	"fmt"
	"io"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/study"
)

// SegmentMarkers writes each segment's markers against the rest, the strongest first.
func SegmentMarkers(w io.Writer, c *study.Chemistry) error {
	out := sheet.NewCSV(w,
		"segment", "channel", "label", "effect_size", "mean", "rest_mean", "name", "basis", "held_out_effect_size",
		"isotope_of")
	for i, contrast := range c.Contrasts {
		for _, m := range contrast.Markers() {
			var heldOut any = ""
			if c.HeldOut != "" {
				heldOut = []float64{m.Evidence}
			}
			out.Row(
				c.Numbers[i],
				m.Channel,
				m.Label,
				[]float64{m.Size, m.Mean, m.RestMean},
				c.Names[i],
				steplist.Basis(c.Normalisation),
				heldOut,
				m.IsotopeOf,
			)
		}
	}
	return out.Flush()
}

// SegmentSpectra writes a row for each channel, with each segment's mean and standard deviation as measured.
func SegmentSpectra(w io.Writer, c *study.Chemistry) error {
	header := []string{"channel", "label"}
	for _, name := range c.Names {
		header = append(header, "mean "+name, "std_dev "+name)
	}
	out := sheet.NewCSV(w, header...)
	for channel := range c.Spectra[0].Mean {
		var values []float64
		for _, s := range c.Spectra {
			values = append(values, s.Mean[channel], s.StdDev[channel])
		}
		out.Row(channel, c.Spectra[0].Label(channel), values)
	}
	return out.Flush()
}

// Depths writes a row for each depth, and a column for each curve.
func Depths(w io.Writer, cube hyperspectral.Info, names []string, curves [][]float64) error {
	out := sheet.NewCSV(w, append([]string{"depth", "metres"}, names...)...)
	for depth := range cube.Shape[2] {
		metres, values := "", make([]float64, len(curves))
		if cube.PixelDepth > 0 {
			metres = fmt.Sprintf("%.9g", float64(depth)*cube.PixelDepth)
		}
		for i, curve := range curves {
			values[i] = curve[depth]
		}
		out.Row(depth, metres, values)
	}
	return out.Flush()
}

// Shares writes a row for each image and name. The size and its unit are empty where a pixel's sides are not known.
func Shares(w io.Writer, s *study.Shares) error {
	out := sheet.NewCSV(w, "sample", "name", "pixels", "share", "size", "unit")
	for _, image := range s.Images {
		for i, name := range s.Names {
			size := ""
			if image.PixelExtent > 0 {
				size = fmt.Sprintf("%.6g", image.PixelExtent*float64(image.Pixels[i]))
			}
			out.Row(image.Name, name, image.Pixels[i], fmt.Sprintf("%.6g", image.Share(i)), size, image.Unit)
		}
	}
	return out.Flush()
}
