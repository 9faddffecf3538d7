package roi

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/internal/naming"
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

// WriteCSV writes a row for each channel, in the ranking's order: its effect, and the
// regions' means and the loadings in the same basis; that basis; and the means as measured.
func (c *Comparison) WriteCSV(w io.Writer) error {
	header := []string{"channel", "label", "effect_size", "higher_in", "lower_in"}
	for _, s := range c.Spectra {
		header = append(header, "mean "+s.Name)
	}
	for a := range c.Explained {
		header = append(header, fmt.Sprint("loading_", a+1))
	}
	header = append(header, "basis")
	for _, s := range c.Spectra {
		header = append(header, "measured_mean "+s.Name)
	}
	out := sheet.NewCSV(w, header...)
	for _, e := range c.Ranking {
		high, low := c.sides(e)
		out.Row(e.Channel, e.Label, e.Size, high, low, meansOf(c.Ranked, e.Channel),
			c.Loadings.RawRowView(e.Channel), steplist.Basis(c.Normalisation), meansOf(c.Spectra, e.Channel))
	}
	return out.Flush()
}

func meansOf(spectra []*Spectrum, channel int) (means []float64) {
	for _, s := range spectra {
		means = append(means, s.Mean[channel])
	}
	return means
}

// sides names the regions where a channel is higher and lower, if it differs.
func (c *Comparison) sides(e Effect) (high, low string) {
	if e.Size == 0 {
		return "", ""
	}
	return c.Spectra[e.High].Name, c.Spectra[e.Low].Name
}

// Leading returns the head of the ranking, as far as the channels differ.
// The channels of one band take one place, and so do an ion's isotopes.
func (c *Comparison) Leading(most int) (head []Effect) {
	isSame := func(_, _ Effect) bool { return false }
	if len(c.Contrasts) > 0 {
		sizes := slices.Clone(c.Contrasts[0])
		for _, e := range c.Ranking {
			sizes[e.Channel].Size = e.Size
		}
		joins := sizes.joins()
		isSame = func(a, b Effect) bool {
			return a.High == b.High && sizes.isOneBand(a.Channel, b.Channel, joins) ||
				sizes[a.Channel].isOneSpecies(sizes[b.Channel])
		}
	}
	for _, e := range c.Ranking {
		if len(head) < most && e.Size > 0 &&
			!slices.ContainsFunc(head, func(listed Effect) bool { return isSame(e, listed) }) {
			head = append(head, e)
		}
	}
	return head
}

// HTML returns the head of the ranking as a table.
func (c *Comparison) HTML() string {
	basis := steplist.Basis(c.Normalisation)
	headings, summaries := []string{"Mean"}, [][]*Spectrum{c.Spectra}
	if len(c.Normalisation) > 0 {
		headings, summaries = []string{"Mean, " + basis, "Mean, as measured"}, [][]*Spectrum{c.Ranked, c.Spectra}
	}
	var rows [][]string
	for _, e := range c.Leading(10) {
		row := []string{e.Label, fmt.Sprintf("%.2f", e.Size)}
		for _, region := range []int{e.High, e.Low} {
			row = append(row, c.Spectra[region].Name)
			for _, spectra := range summaries {
				row = append(row, fmt.Sprintf("%.4g", spectra[region].Mean[e.Channel]))
			}
		}
		rows = append(rows, row)
	}
	header := slices.Concat(
		[]string{"Channel", "Cohen's d, " + basis, "Higher in"},
		headings,
		[]string{"Lower in"},
		headings,
	)
	return sheet.HTML(header, rows)
}

func (c *Comparison) String() string {
	title := fmt.Sprintf("Comparison of %d %s", len(c.Spectra), c.subjects())
	if c.Within != "" {
		title += fmt.Sprintf(" within %q", c.Within)
	}
	lines := append([]string{title + ", " + steplist.Basis(c.Normalisation) + ":"}, c.findings()...)
	for i, s := range c.Ranked {
		if empty := c.Spectra[i].Pixels - s.Pixels; empty > 0 {
			lines = append(lines,
				fmt.Sprintf("Left out for having no signal: %d of the %d pixels of %q", empty, c.Spectra[i].Pixels, s.Name))
		}
	}
	lines = append(lines, fmt.Sprintf("LDA: cross-validated accuracy %.1f%%, as the mean over the %s; chance gives %.0f%%",
		100*c.Accuracy(), c.subjects(), 100/float64(len(c.Spectra))))
	return strings.Join(append(lines, naming.ComparisonCaution), "\n")
}

// subjects says what was compared.
func (c *Comparison) subjects() string {
	for _, s := range c.Spectra {
		if !slices.ContainsFunc(c.Parts, func(p Part) bool { return p.Name == s.Name }) {
			return "regions"
		}
	}
	return "samples"
}

func (c *Comparison) findings() (lines []string) {
	if len(c.Spectra) > 2 {
		for i, contrast := range c.Contrasts {
			lines = append(lines, fmt.Sprintf("  %q against the others: %v", c.Spectra[i].Name, contrast))
		}
		return lines
	}
	for _, e := range c.Leading(5) {
		high, low := c.sides(e)
		lines = append(lines,
			fmt.Sprintf("  channel %s: d = %.2f, higher in %q than in %q", sheet.ShortLabel(e.Label), e.Size, high, low))
	}
	if lines == nil {
		return []string{"  no channel differs"}
	}
	return lines
}
