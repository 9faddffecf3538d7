package report

import (
	"image/color"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
)

func TestComparedSegmentsKeepTheirColours(t *testing.T) {
	red, blue := color.NRGBA{R: 255, A: 255}, color.NRGBA{B: 255, A: 255}
	m := &somrpm.SOMRPMModel{Segmentation: &segment.Segmentation{
		Segments: []segment.Segment{{Name: "a", Colour: red}, {Name: "b", Colour: blue}},
	}}
	for second, want := range map[string][]color.NRGBA{"a": {blue, red}, "not b": {{}, {}}} {
		got := inSegmentColours(m, &roi.Comparison{Spectra: []*roi.Spectrum{{Name: "b"}, {Name: second}}}).Spectra
		testkit.WantEqual(t, "the colours beside "+second, []color.NRGBA{got[0].Colour, got[1].Colour}, want)
	}
}
