package roi

import (
	"fmt"
	"io"

	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/internal/steplist"
)

// WriteCSV writes a row for each channel: its number, label, mean and standard deviation.
func (s *Spectrum) WriteCSV(w io.Writer) error {
	out := sheet.NewCSV(w, "channel", "label", "mean", "std_dev")
	for c, mean := range s.Mean {
		out.Row(c, s.Label(c), mean, s.StdDev[c])
	}
	return out.Flush()
}

// WriteCSV writes a row for each channel, in the ranking's order, with its effect, means, loadings and Basis.
func (c *Comparison) WriteCSV(w io.Writer) error {
	header := []string{"channel", "label", "effect_size", "higher_in", "lower_in"}
	for _, s := range c.Spectra {
		header = append(header, "mean "+s.Name)
	}
	for a := range c.Explained {
		header = append(header, fmt.Sprint("loading_", a+1))
	}
	out := sheet.NewCSV(w, append(header, "basis")...)
	for _, e := range c.Ranking {
		var means []float64
		for _, s := range c.Spectra {
			means = append(means, s.Mean[e.Channel])
		}
		out.Row(e.Channel, e.Label, e.Size, c.Spectra[e.High].Name, c.Spectra[e.Low].Name, means,
			c.Loadings.RawRowView(e.Channel), steplist.Basis(c.Normalisation))
	}
	return out.Flush()
}

// HTML returns the head of the ranking as a table.
func (c *Comparison) HTML() string {
	var rows [][]string
	for _, e := range c.Ranking[:min(10, len(c.Ranking))] {
		high, low := c.Spectra[e.High], c.Spectra[e.Low]
		rows = append(rows, []string{
			e.Label, fmt.Sprintf("%.2f", e.Size),
			high.Name, fmt.Sprintf("%.4g", high.Mean[e.Channel]), low.Name, fmt.Sprintf("%.4g", low.Mean[e.Channel]),
		})
	}
	return sheet.HTML(
		[]string{"Channel", "Cohen's d, " + steplist.Basis(c.Normalisation), "Higher in", "Mean", "Lower in", "Mean"},
		rows,
	)
}
