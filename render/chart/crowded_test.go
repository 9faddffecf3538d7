package chart

import (
	"fmt"
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/study"
)

// Reading a figure back fails for any text that is under 6 pt, leaves the page, or lies on other text or a picture.
func TestCrowdedFiguresStayLegibleAndWhole(t *testing.T) {
	const groups = 14
	names := testkit.Each(groups, func(i int) string { return fmt.Sprint("lignified secondary cell wall ", i) })
	keys := testkit.Each(groups, func(i int) Key { return Key{Name: names[i], Colour: colours.Series(i)} })
	contrasts := testkit.Each(groups, func(i int) roi.Contrast {
		return testkit.Each(3*groups, func(c int) roi.Marker {
			if c%groups == i {
				return roi.Marker{Channel: c, Label: fmt.Sprint("ion ", c), Size: 120, Evidence: 120, Mean: 10}
			}
			return roi.Marker{Channel: c, Label: fmt.Sprint("ion ", c), Size: -88.8}
		})
	})
	counts := testkit.Each(groups, func(i int) []int { return testkit.Each(groups, func(j int) int { return i * j }) })
	shares := &study.Shares{Names: names, Images: testkit.Each(groups, func(i int) study.ImageShares {
		return study.ImageShares{Name: names[i], Pixels: counts[1], Total: 100}
	})}
	panels := testkit.Each(groups, func(i int) Panel {
		return Panel{
			Title: names[i], Picture: image.NewNRGBA(image.Rect(0, 0, 3+9*i, 40)), PixelSize: 1e-6, Legend: keys[:i%3],
			Scale: &render.Scale{Low: -1.234e-7, High: 9.87e12, IsClipped: true, IsClippedBelow: true, Unit: names[0]},
		}
	})
	classified := &study.Segments{Names: names, Segmentation: &segment.Segmentation{Confusion: counts}}
	for name, figure := range map[string]*Figure{
		"markers":   testkit.Must(Markers(keys, contrasts, "after denoise, baseline, derivative, tic")),
		"confusion": testkit.Must(ClassConfusion(classified)),
		"shares":    testkit.Must(Shares(shares)),
		"panels":    testkit.Must(Pictures(panels...)),
		"curves":    testkit.Must(LogDepthCurves(names[0], names[1], 1e-9, keys, slices.Repeat([][]float64{{1e-3, 1e7}}, groups))),
	} {
		for _, width := range []float64{0.05, 0.0825, 0.17, 0.4} {
			svg := testkit.Must(figure.Printed(Print{Width: width})).SVG()
			read := testkit.ParseFigure(t, fmt.Sprint(name, " at ", width), []byte(svg))
			if width > 0.05 && !slices.Contains(read.Texts(), names[groups-1]) {
				t.Errorf("%s at %v lacks a whole name: %.300s", name, width, strings.Join(read.Texts(), "|"))
			}
		}
	}
}

func TestEffectsCountAnIonsIsotopesOnce(t *testing.T) {
	c := comparison()
	c.Ranking = []roi.Effect{{Channel: 1, Label: "185", Size: 4}, {Label: "184", Size: 3}, {Channel: 2, Label: "50", Size: 1}}
	c.Contrasts = []roi.Contrast{{{Label: "184"}, {Label: "185", IsotopeOf: "184"}, {Label: "50"}}}
	testkit.WantEqual(t, "the bars", readBack(t, testkit.Must(Effects(c))).Plots(1)[0].Y.Labels, []string{"185", "50"})
}

func TestADifferenceWithinItsErrorIsNotLabelled(t *testing.T) {
	spectrum := func(mean ...float64) *roi.Spectrum {
		return &roi.Spectrum{Pixels: 100, Labels: []string{"Na", "K", "Fe"}, Mean: mean, StdDev: []float64{1, 50, 1}}
	}
	plot := readBack(t, testkit.Must(Difference(spectrum(9, 20, 1), spectrum(4, 12, 4)))).Plots(1)[0]
	testkit.WantEqual(t, "the labels", plot.Texts(), []string{"Na", "Fe"})
}

func TestADifferenceNamesItsBandsOnAnyBackground(t *testing.T) {
	const channels = 200
	spectrum := func(background, top, height float64) *roi.Spectrum {
		return &roi.Spectrum{
			Pixels: 100, Labels: testkit.Each(channels, func(c int) string { return fmt.Sprint(1000 + c) }),
			StdDev: slices.Repeat([]float64{2000}, channels),
			Mean: testkit.Each(channels, func(c int) float64 {
				return background + height*math.Exp(-math.Pow(float64(c)-top, 2)/20)
			}),
		}
	}
	for _, background := range []float64{0, 460, 500, 900} {
		plot := readBack(t, testkit.Must(Difference(spectrum(background, 50, 90), spectrum(500, 140, 40)))).Plots(1)[0]
		testkit.WantEqual(t, fmt.Sprint("the labels on ", background), plot.Texts(), []string{"1050", "1140"})
	}
}

func TestManySpectraFitAPage(t *testing.T) {
	const tallest = 230 / 25.4 * usualDPI
	s := &roi.Spectrum{Name: "a", Pixels: 9, Mean: []float64{1, 5, 2}, StdDev: make([]float64, 3)}
	for n := 1; n <= 10; n++ {
		if height := testkit.Must(Spectra(slices.Repeat([]*roi.Spectrum{s}, n)...)).height; float64(height) > tallest {
			t.Errorf("%d spectra are %d dots high", n, height)
		}
	}
}
