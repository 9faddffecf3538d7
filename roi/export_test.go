package roi

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/testkit"
)

// compareRows sets the first half of some spectra against the second.
func compareRows(t *testing.T, step hyperspectral.StepKind, data *mat.Dense) (*Comparison, error) {
	cube, half := testkit.Must(hyperspectral.FromMatrix(data)), data.RawMatrix().Rows/2
	class := append(make([]int, half), slices.Repeat([]int{1}, half)...)
	opts := CompareOptions{Normalisation: hyperspectral.Steps{{Kind: step}}}
	return Compare(t.Context(), cube, opts, regionsOf(cube.Shape, class, 0, 1)...)
}

func TestTablesGiveMeansInTheirBasis(t *testing.T) {
	// The second region is brighter in every channel, but has a smaller share of the first.
	spectra := [][]float64{{5, 3, 2}, {10, 70, 20}}
	c := testkit.Must(compareRows(t, hyperspectral.TIC, testkit.Fill(8, 3, func(i, c int) float64 { return spectra[i/4][c] })))
	var table bytes.Buffer
	if err := c.WriteCSV(&table); err != nil {
		t.Fatal(err)
	}
	testkit.WantPhrase(t, table.String(), "lower_in,mean a,mean b,loading_1,basis,measured_mean a,measured_mean b")
	for _, row := range testkit.ParseCSV(table.Bytes()) {
		channel := row.Int("channel")
		a, b := spectra[0][channel], spectra[1][channel]
		testkit.WantAllNear(t, "the means", row.Numbers("mean a", "mean b", "measured_mean a", "measured_mean b"),
			[]float64{a / 10, b / 100, a, b}, 1e-9)
		testkit.WantEqual(t, "the higher", row["higher_in"], []string{"a", "b", ""}[channel])
	}
	cells := strings.ReplaceAll(c.HTML(), "</td><td>", " ")
	testkit.WantPhrase(t, cells, "a 0.5 5 b 0.1 10")
	if strings.Count(cells, "<td>") != 2 || strings.Contains(c.String(), "channel 2") {
		t.Errorf("a channel that does not differ is listed:\n%v\n%s", c, cells)
	}
}

func TestEmptyPixelsMakeNoMarkers(t *testing.T) {
	for step, blank := range map[hyperspectral.StepKind]float64{hyperspectral.TIC: 0, hyperspectral.L2: 0, hyperspectral.SNV: 7} {
		oneMaterial := func(empty int) *mat.Dense {
			return testkit.Fill(40, 3, func(i, c int) float64 {
				if i < empty {
					return blank
				}
				return float64((1 + i) * (1 + c*c))
			})
		}
		c := testkit.Must(compareRows(t, step, oneMaterial(12)))
		if c.Ranking[0].Size != 0 || len(c.Contrasts[1].Markers()) > 0 || slices.Min(c.Pixels) != 12 {
			t.Errorf("%s: %v", step, c)
		}
		testkit.WantPhrase(t, c.String(), "no channel differs")
		testkit.WantPhrase(t, c.String(), `no signal: 12 of the 20 pixels of "a"`)
		_, err := compareRows(t, step, oneMaterial(20))
		testkit.WantError(t, err, `region "a" has fewer than two pixels with any signal`)
	}
}

func TestSummarySaysWhatAccuracyIs(t *testing.T) {
	spectra := []*Spectrum{{Name: "a"}, {Name: "b"}}
	c := &Comparison{
		Spectra: spectra, Ranked: spectra, Confusion: [][]int{{99, 1}, {3, 7}},
		Parts: []Part{{Name: "a"}, {Name: "b"}}, Within: "cells",
	}
	testkit.WantPhrase(t, c.String(), `2 samples within "cells"`)
	testkit.WantPhrase(t, c.String(), "accuracy 84.5%%, as the mean over the samples; chance gives 50%%")
	testkit.WantPhrase(t, c.String(), "no evidence of a real difference")
}

func TestLeadingChannelsTellBandsFromPeaks(t *testing.T) {
	even := func(step float64) func(int) string {
		return func(c int) string { return fmt.Sprint(100 + step*float64(c)) }
	}
	isRaised := func(c int) bool { return c >= 10 && c < 14 }
	smooth := func(c int) float64 { return float64(100 + c) }
	jagged := func(c int) float64 {
		if isRaised(c) || c%2 == 0 {
			return 100
		}
		return 10
	}
	all := []int{10, 11, 12, 13}
	for name, test := range map[string]struct {
		label func(c int) string
		mean  func(c int) float64
		want  []int
	}{
		"a curve":            {even(8), smooth, []int{10}},
		"a curve with a gap": {func(c int) string { return even(8)(c + c/12*20) }, smooth, []int{10, 12}},
		"a jagged profile":   {even(0.01), jagged, []int{10}},
		"peaks 8 Da apart":   {even(8), jagged, all},
		"nominal masses":     {even(1), jagged, all},
		"uneven peaks":       {func(c int) string { return fmt.Sprint(8*c + c*c%7) }, smooth, all},
		"names":              {func(c int) string { return fmt.Sprint("ion ", c) }, smooth, all},
	} {
		contrast := make(Contrast, 30)
		for c := range contrast {
			contrast[c] = Marker{Channel: c, Label: test.label(c), Mean: test.mean(c)}
			if isRaised(c) {
				contrast[c].Size = 5 - float64(c)/100
				contrast[c].Evidence = contrast[c].Size
			}
		}
		testkit.WantEqual(t, name, LeadingChannels(4, contrast), test.want)
	}
}
