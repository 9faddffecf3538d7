package export

import (
	"io"
	"math"
	"strconv"

	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/study"
)

// GroupChannels writes a row for each region and channel that was tested.
func GroupChannels(w io.Writer, c *study.GroupComparison) error {
	table := sheet.NewCSV(w, groupHeader(c, "mean ", "region", "channel", "label")...)
	for _, t := range c.Channels {
		table.Row(t.Region, t.Channel, t.Label, groupCells(c, t))
	}
	return table.Flush()
}

// GroupShares writes a row for each region whose share was tested.
func GroupShares(w io.Writer, c *study.GroupComparison) error {
	table := sheet.NewCSV(w, groupHeader(c, "share ", "region")...)
	for _, t := range c.Shares {
		table.Row(t.Region, groupCells(c, t))
	}
	return table.Flush()
}

func groupHeader(c *study.GroupComparison, ofSample string, header ...string) []string {
	header = append(header, "fold_change", "p_value", "q_value", "fold_low", "fold_high", "group", "reference")
	for g := 1; g < len(c.Groups) && len(c.Groups) > 2; g++ {
		header = append(header, "fold_change "+c.Groups[g], "fold_low "+c.Groups[g], "fold_high "+c.Groups[g])
	}
	for _, sample := range c.Samples {
		header = append(header, ofSample+sample)
	}
	return header
}

func groupCells(c *study.GroupComparison, t study.GroupTest) []string {
	g := t.Furthest
	cells := append(knownNumbers(t.Folds[g], t.P, t.Q, t.Low[g], t.High[g]), c.Groups[g], c.Groups[0])
	for g := 1; g < len(c.Groups) && len(c.Groups) > 2; g++ {
		cells = append(cells, knownNumbers(t.Folds[g], t.Low[g], t.High[g])...)
	}
	return append(cells, knownNumbers(t.Means...)...)
}

// knownNumbers leaves a cell empty for NaN.
func knownNumbers(values ...float64) []string {
	cells := make([]string, len(values))
	for i, v := range values {
		if !math.IsNaN(v) {
			cells[i] = strconv.FormatFloat(v, 'g', -1, 64)
		}
	}
	return cells
}
