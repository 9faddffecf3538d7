package chart

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/metrics"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
)

// These tests read the marks back from the pixels, by the series' colours.

type page struct{ image.Image }

func drawn(f *Figure, err error) page {
	return page{testkit.Must(png.Decode(bytes.NewReader(testkit.Must(f, err).PNG())))}
}

// marks returns the bounds of each connected patch of a colour, from left to right. It leaves out a legend's swatches.
func (p page) marks(colour color.NRGBA) (patches []image.Rectangle) {
	unseen := image.NewRGBA(p.Bounds())
	draw.Draw(unseen, unseen.Rect, p.Image, image.Point{}, draw.Src)
	want := color.RGBAModel.Convert(colour).(color.RGBA)
	isNew := func(at image.Point) bool { return unseen.RGBAAt(at.X, at.Y) == want }
	for x := range p.Bounds().Dx() {
		for y := range p.Bounds().Dy() {
			if !isNew(image.Pt(x, y)) {
				continue
			}
			var patch image.Rectangle
			for queue := []image.Point{{x, y}}; len(queue) > 0; queue = queue[1:] {
				if at := queue[0]; isNew(at) {
					unseen.SetRGBA(at.X, at.Y, color.RGBA{})
					patch = patch.Union(image.Rectangle{at, at.Add(image.Pt(1, 1))})
					queue = append(queue, image.Pt(at.X+1, at.Y), image.Pt(at.X-1, at.Y), image.Pt(at.X, at.Y+1), image.Pt(at.X, at.Y-1))
				}
			}
			if patch.Size() != image.Pt(22, 22) {
				patches = append(patches, patch)
			}
		}
	}
	return patches
}

// heights returns how high a colour's curve is at three evenly spaced places, from 0 at its lowest to 1 at its highest.
func (p page) heights(colour color.NRGBA) (heights []float64) {
	const dot, places = 7, 3
	var all image.Rectangle
	for _, patch := range p.marks(colour) {
		all = all.Union(patch)
	}
	for i := range places {
		x := all.Min.X + dot + i*(all.Dx()-2*dot)/(places-1)
		var sum, n float64
		for y := all.Min.Y; y < all.Max.Y; y++ {
			if color.NRGBAModel.Convert(p.At(x, y)) == colour {
				sum, n = sum+float64(y), n+1
			}
		}
		heights = append(heights, (float64(all.Max.Y-dot)-sum/n)/float64(all.Dy()-2*dot))
	}
	return heights
}

func wantNear(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if len(got) != len(want) || !floats.EqualApprox(got, want, 0.03) {
		t.Errorf("%s: %.3f, want %.3f", what, got, want)
	}
}

func TestCurvesFollowTheirValues(t *testing.T) {
	history := []som.Errors{{QuantisationError: 9, TopographicError: 0.1}, {QuantisationError: 5, TopographicError: 0.5}, {QuantisationError: 6, TopographicError: 0.3}}
	p := drawn(Errors(&som.Model{History: history}))
	wantNear(t, "QE", p.heights(colours.Series(0)), []float64{1, 0, 0.25})
	wantNear(t, "TE", p.heights(colours.Series(1)), []float64{0, 1, 0.5})

	layout := &rpm.Model{Positions: mat.NewDense(2, 2, nil), FlatEnergy: []float64{4, 0, 1}, ToroidalEnergy: []float64{-1, -2, -5}}
	wantNear(t, "flat", drawn(FlatEnergy(layout)).heights(colours.Series(0)), []float64{1, 0, 0.25})
	wantNear(t, "toroidal", drawn(ToroidalEnergy(layout)).heights(colours.Series(0)), []float64{1, 0.75, 0})
}

// stems returns the place of each, from 0 at the first to 1 at the last, and its length over the first one's.
func (p page) stems() (places, lengths []float64) {
	all := p.marks(colours.Series(0))
	for _, stem := range all {
		places = append(places, float64(stem.Min.X-all[0].Min.X)/float64(all[len(all)-1].Min.X-all[0].Min.X))
		lengths = append(lengths, float64(stem.Dy())/float64(all[0].Dy()))
	}
	return places, lengths
}

func comparison() *roi.Comparison {
	spectrum := func(name string) *roi.Spectrum {
		return &roi.Spectrum{Name: name, Labels: []string{"10", "20", "50"}, Mean: []float64{8, 2, 4}, StdDev: make([]float64, 3)}
	}
	return &roi.Comparison{
		Spectra:  []*roi.Spectrum{spectrum("a"), spectrum("b")},
		Ranking:  []roi.Effect{{Label: "10", Size: 4}, {Label: "50", Size: 3, High: 1}, {Label: "20", Size: 1}},
		Loadings: mat.NewDense(3, 1, []float64{2, 1, 0.5}), Explained: []float64{1},
		Scores: mat.NewDense(4, 1, []float64{3, 3, -1, -3}), Regions: []int{0, 0, 1, 1},
		Confusion: [][]int{{5, 0}, {3, 3}}, DepthShares: [][]float64{{0.1, 0.9, 0.5}, {0.9, 0.1, 0.3}},
	}
}

func TestStemsAndBarsFollowTheirValues(t *testing.T) {
	c := comparison()
	places, lengths := drawn(Spectra(c.Spectra[0])).stems()
	wantNear(t, "the peaks", append(places, lengths...), []float64{0, 0.25, 1, 1, 0.25, 0.5})
	places, lengths = drawn(Loadings(c)).stems()
	wantNear(t, "the loadings", append(places, lengths...), []float64{0, 0.25, 1, 1, 0.5, 0.25})

	effects := drawn(Effects(c))
	a, b := effects.marks(colours.Series(0)), effects.marks(colours.Series(1))
	if len(a) != 2 || len(b) != 1 || a[0].Min.Y > b[0].Min.Y || b[0].Min.Y > a[1].Min.Y {
		t.Fatalf("bars at %v and %v", a, b)
	}
	wantNear(t, "the effects", []float64{float64(b[0].Dx()) / float64(a[0].Dx()), float64(a[1].Dx()) / float64(a[0].Dx())}, []float64{0.75, 0.25})
}

func TestComparisonChartsShowTheirRegions(t *testing.T) {
	c := comparison()
	// Only a whole row in one class gives the full colour, and that is the top left cell.
	confusion := drawn(Confusion(c))
	cells := slices.DeleteFunc(confusion.marks(colours.Series(0)), func(r image.Rectangle) bool { return r.Dx() < 100 })
	if len(cells) != 1 || cells[0].Max.X > 500 || cells[0].Max.Y > 450 {
		t.Errorf("full cells at %v", cells)
	}
	wantNear(t, "the depths", drawn(DepthShares(c)).heights(colours.Series(1)), []float64{1, 0, 0.25})

	// The first region has one tall bar, on the right, and the second two of half its height.
	scores := drawn(Scores(c))
	var bars [][]image.Rectangle
	for x := scores.Bounds().Dx() - 60; x > 200; x-- {
		at := color.NRGBAModel.Convert(scores.At(x, 700)).(color.NRGBA)
		if at.R != at.B && at == scores.colourAt(x-10, 700) {
			bars = append(bars, scores.marks(at))
			x -= 30
		}
	}
	if len(bars) != 3 || scores.colourAt(bars[0][0].Min.X+5, 300) == paper || scores.colourAt(bars[1][0].Min.X+5, 300) != paper {
		t.Errorf("bars at %v", bars)
	}
}

func (p page) colourAt(x, y int) color.NRGBA {
	return color.NRGBAModel.Convert(p.At(x, y)).(color.NRGBA)
}

func TestPicturesShowTheirValues(t *testing.T) {
	scale := render.Scale{High: 1}
	// largest returns the biggest patch of a value's colour, which is not the colour bar's.
	largest := func(p page, value float64) image.Rectangle {
		return slices.MaxFunc(p.marks(scale.Colour(value)), func(a, b image.Rectangle) int { return a.Dx()*a.Dy() - b.Dx()*b.Dy() })
	}
	cube := testkit.Must(hyperspectral.New([]float64{9, 0, 9, 0, 9, 0, 9, 5}, 2, 2, 2))
	planes := &som.Model{Codebook: som.Codebook{
		Lattice: som.Lattice{Rows: 2, Cols: 2, Topology: som.Square, Sheet: true}, Weights: testkit.Must(testkit.Must(cube.Spectra()).Matrix()),
	}}
	for name, p := range map[string]page{
		"ion image": drawn(IonImages(t.Context(), cube, hyperspectral.Slice{}, 1)),
		"plane":     drawn(ComponentPlanes(planes, nil, 1)),
		"U-matrix":  drawn(UMatrix(planes)),
	} {
		high, low := largest(p, 1), largest(p, 0)
		if half := p.Bounds().Dx() / 2; high.Min.X < half-5 || high.Min.Y < half || high.Dx() < half*3/4 || low.Min.X > 100 {
			t.Errorf("%s: the highest is at %v, and the lowest at %v", name, high, low)
		}
	}
}

func TestSweepChartsShowEachTrial(t *testing.T) {
	var trials somrpm.Trials
	for i, e := range []som.Errors{{QuantisationError: 2, TopographicError: 0.1}, {QuantisationError: 1, TopographicError: 0.4}} {
		picture := image.NewNRGBA(image.Rect(0, 0, 1, 1))
		picture.Set(0, 0, colours.Series(i))
		trials = append(trials, somrpm.Trial{Options: som.Options{Rows: 4 + i, Cols: 4}, Errors: e, Picture: picture})
	}
	tradeOff, sheet := drawn(TradeOff(trials)), drawn(ContactSheet(trials))
	if first, second := tradeOff.marks(colours.Series(0))[0], tradeOff.marks(colours.Series(1))[0]; first.Min.X < second.Max.X || first.Min.Y < second.Max.Y {
		t.Errorf("the trials are at %v and %v", first, second)
	}
	if first, second := sheet.marks(colours.Series(0))[0], sheet.marks(colours.Series(1))[0]; first.Max.X > second.Min.X || first.Size() != second.Size() {
		t.Errorf("the maps are at %v and %v", first, second)
	}
}

// dots returns the places of a scatter's dots in a colour, from 0 at the least to 1 at the most: across, and then up.
// The legend, if there is one, lies above top.
func (p page) dots(colour color.NRGBA, top int) (places []float64) {
	var found []image.Point
	want := tint(colour, 110.0/255)
	near := func(a, b uint8) bool { return max(a, b)-min(a, b) < 3 }
	for x := range p.Bounds().Dx() {
		for y := range p.Bounds().Dy() {
			c, isKnown := p.colourAt(x, y), func(q image.Point) bool { return x-q.X < 12 && max(y-q.Y, q.Y-y) < 12 }
			if near(c.R, want.R) && near(c.G, want.G) && near(c.B, want.B) && y > top && !slices.ContainsFunc(found, isKnown) {
				found = append(found, image.Pt(x, y))
			}
		}
	}
	for _, at := range found {
		first, last := found[0], found[len(found)-1]
		places = append(places, float64(at.X-first.X)/float64(last.X-first.X), float64(at.Y-first.Y)/float64(last.Y-first.Y))
	}
	return places
}

func TestDotsFollowTheirValues(t *testing.T) {
	want := []float64{0, 0, 0.25, 0.75, 1, 1}
	wantNear(t, "Shepard", drawn(Shepard(&metrics.Fidelity{Spectral: []float64{1, 2, 5}, Embedded: []float64{14, 44, 54}})).dots(colours.Series(0), 0), want)
	c := comparison()
	c.Explained, c.Regions = []float64{0.6, 0.4}, []int{0, 1, 1, 1}
	c.Scores = testkit.Rows([][]float64{{-3, 6.3}, {1, 1.1}, {2, 4.1}, {5, 5.1}})
	wantNear(t, "the scores", drawn(Scores(c)).dots(colours.Series(1), 150), want)
}

func TestSpectraShowTheirSpreadAndLabels(t *testing.T) {
	s := &roi.Spectrum{Labels: []string{"Na", "K", "Fe"}, Mean: []float64{8, 2, 4}, StdDev: []float64{1, 4, 2}}
	figure := testkit.Must(Spectra(s))
	var pale []float64
	for _, stem := range drawn(figure, nil).marks(tint(colours.Series(0), 0.3)) {
		if stem.Dy() > 20 && stem.Dx() > 3 {
			pale = append(pale, float64(stem.Dy()))
		}
	}
	wantNear(t, "the spreads", floats.ScaleTo(pale, 1/floats.Max(append(pale, 1)), pale), []float64{0.25, 1, 0.5})
	var places []int
	for _, label := range s.Labels {
		match := regexp.MustCompile(`<text x="(\d+)"[^>]*>` + label + `<`).FindStringSubmatch(figure.SVG())
		if match != nil {
			places = append(places, testkit.Must(strconv.Atoi(match[1])))
		}
	}
	if len(places) != 3 || !slices.IsSorted(places) {
		t.Errorf("the labels are at %v", places)
	}
}

func TestLoadingsNameTheRegionAtTheirPositiveEnd(t *testing.T) {
	c := comparison()
	c.Regions = []int{1, 1, 0, 0}
	if svg := testkit.Must(Loadings(c)).SVG(); !strings.Contains(svg, "Positive towards b") {
		t.Error("the chart names the other region")
	}
}

func TestAnOutlineFollowsItsPixels(t *testing.T) {
	edges := outline{Has: func(x, y int) bool { return x >= 1 && y == 2 }}.edges(image.Pt(4, 3))
	if got := fmt.Sprint(edges); got != "[[(1,2) (4,2)] [(1,3) (4,3)] [(1,2) (1,3)] [(4,2) (4,3)]]" {
		t.Error(got)
	}
}
