package chart

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/study"
)

func readBack(t *testing.T, f *Figure) testkit.Figure {
	return testkit.ParseFigure(t, t.Name(), []byte(f.SVG()))
}

// A pen notes the width of its last line.
type pen struct {
	surface
	width float64
}

func (p *pen) polylines(_ [][]image.Point, width float64, _ color.NRGBA) { p.width = width }

func TestAnOutlineIsHalfAPixelWideWithinBounds(t *testing.T) {
	all := outline{ink, func(_, _ int) bool { return true }}
	for pixels, want := range map[int]float64{10: 4, 100: 3, 600: 1.5} {
		var p pen
		canvas{&p}.outline(all, image.Pt(pixels, 1), box{0, 0, 600, 60})
		testkit.WantEqual(t, fmt.Sprint("the width across ", pixels, " pixels"), p.width, want)
	}
}

func TestChannelsWithoutLabelsHaveWholeTicks(t *testing.T) {
	s := &roi.Spectrum{Mean: []float64{1, 5, 2}, StdDev: make([]float64, 3)}
	plot := readBack(t, testkit.Must(Spectra(s))).Plots(1)[0]
	testkit.WantEqual(t, "the ticks", plot.X.Labels, []string{"0", "1", "2"})
}

func TestADenseCurveIsThinnedButKeepsItsExtremes(t *testing.T) {
	const points = 30000
	y := testkit.Each(points, func(i int) float64 { return math.Sin(float64(i)) })
	y[10001], y[20001] = 5, -3
	p := new(plot)
	p.fineCurve(count(0, points), y, colours.Series(0))
	figure := stack(800, p)
	plot := readBack(t, figure).Plots(1)[0]
	_, got := plot.Values(plot.Only("line", colours.Hex(colours.Series(0))).Places())
	testkit.WantAllNear(t, "the extremes", []float64{floats.Min(got), floats.Max(got)}, []float64{-3, 5}, plot.Y.Precision())
	if len(got) > 4*figure.width {
		t.Errorf("the curve has %d points, across %d dots", len(got), figure.width)
	}
}

func TestTheChosenCountIsRingedInOrange(t *testing.T) {
	trials := []segment.Trial{
		{Count: 2, Silhouette: 0.4, Explained: 0.5},
		{Count: 3, Silhouette: 0.7, Explained: 0.8},
		{Count: 4, Silhouette: 0.5, Explained: 0.9},
	}
	found := &study.Segments{Segmentation: &segment.Segmentation{Common: 3, Evidence: trials}}
	plot := readBack(t, testkit.Must(Evidence(found))).Plots(2)[0]
	plot.WantPoints(plot.Only("dot", "#d55e00"), []float64{3}, []float64{0.7})
}

func TestAHeatMapHasThreeMarkersAGroupWithinBounds(t *testing.T) {
	const channels = 120
	for groups, want := range map[int]int{2: 12, 5: 15, 15: 40} {
		contrasts := make([]roi.Contrast, groups)
		for c := range channels {
			for i := range contrasts {
				marker := roi.Marker{Channel: c, Label: fmt.Sprint("ion ", c), Size: -1}
				if c%2 == 0 && c/2%groups == i {
					marker.Size, marker.Evidence, marker.Mean = 2, 2, 10
				}
				contrasts[i] = append(contrasts[i], marker)
			}
		}
		labels := 0
		for _, text := range readBack(t, testkit.Must(Markers(make([]Key, groups), contrasts, ""))).Only("text") {
			if text.IsUpright {
				labels++
			}
		}
		testkit.WantEqual(t, fmt.Sprint("the markers of ", groups, " groups"), labels, want)
	}
}
