package roi

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/pixelgrid"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

func regionsOf(shape hyperspectral.Shape, class []int, wanted ...int) (regions []*Region) {
	for _, k := range wanted {
		regions = append(regions, &Region{Name: string(rune('a' + k)), Mask: hyperspectral.NewMask(shape, func(pixel int) bool { return class[pixel] == k })})
	}
	return regions
}

func TestLDAAgreesWithScikitLearn(t *testing.T) {
	for name, want := range testkit.JSON[map[string]struct {
		Samples, Posteriors, Scores [][]float64
		Class                       []int
		Shrinkage                   float64
		Confusion                   [][]int
		Explained                   []float64
	}]("reference/lda.json") {
		l := testkit.Must(fitLDA(t.Context(), want.Samples, want.Class, len(want.Confusion), 0))
		posteriors := testkit.Fill(len(want.Samples), len(want.Confusion), func(i, k int) float64 {
			evidence := l.decide(want.Samples[i])
			return math.Exp(evidence[k] - floats.LogSumExp(evidence))
		})
		testkit.WantMatrix(t, name+" posteriors", posteriors, testkit.Rows(want.Posteriors), 1e-10)

		cube := testkit.Must(hyperspectral.FromMatrix(testkit.Rows(want.Samples)))
		regions := regionsOf(cube.Shape, want.Class, []int{0, 1, 2}[:len(want.Confusion)]...)
		got := testkit.Must(Compare(t.Context(), cube, CompareOptions{}, regions...))
		testkit.WantClose(t, name+" shrinkage", got.Shrinkage, want.Shrinkage, 1e-10)
		if !reflect.DeepEqual(got.Confusion, want.Confusion) {
			t.Errorf("%s: confusion %v, want %v", name, got.Confusion, want.Confusion)
		}

		got = testkit.Must(Compare(t.Context(), cube, CompareOptions{Shrinkage: 1e-6}, regions...))
		for a, explained := range want.Explained {
			testkit.WantClose(t, "explained", got.Explained[a], explained, 1e-4)
			scores := mat.VecDenseCopyOf(testkit.Rows(want.Scores).ColView(a))
			scores.ScaleVec(math.Copysign(1, mat.Dot(scores, got.Scores.ColView(a))), scores)
			testkit.WantMatrix(t, "scores", got.Scores.ColView(a), scores, 1e-4)
		}
	}
}

func TestPhantomsMarkersRankFirst(t *testing.T) {
	p := testkit.Must(hyperspectral.NewPhantom(hyperspectral.PhantomOptions{}))
	for _, pair := range [][]int{{1, 2}, {2, 3}, {4, 0}} {
		c := testkit.Must(Compare(t.Context(), p.Cube, CompareOptions{}, regionsOf(p.Cube.Shape, p.Truth, pair...)...))
		for _, e := range c.Ranking[:6] {
			if !slices.Contains(p.Markers[pair[e.High]], e.Channel) || (c.Loadings.At(e.Channel, 0) > 0) != (e.High == 0) {
				t.Errorf("phases %v: %+v, with loading %v", pair, e, c.Loadings.At(e.Channel, 0))
			}
		}
		if c.Ranking[6].Size > c.Ranking[5].Size/3 || c.Accuracy() < 0.97 {
			t.Errorf("phases %v: %v", pair, c)
		}
	}
}

func TestNoiseDoesNotCrossValidate(t *testing.T) {
	cube := testkit.Must(hyperspectral.FromMatrix(testkit.Noise(testkit.Rand(1), 100, 400), 10, 10))
	half := &Region{Name: "top", Mask: hyperspectral.NewMask(cube.Shape, func(pixel int) bool { return pixel < 50 })}
	if c := testkit.Must(Compare(t.Context(), cube, CompareOptions{}, half)); c.Accuracy() > 0.65 || c.Spectra[1].Name != "not top" {
		t.Errorf("%v", c)
	}
}

func TestSlabsCutTheLongestExtent(t *testing.T) {
	if got := pixelgrid.Slabs((hyperspectral.Shape{2, 6}), []int{0, 1, 4, 5, 6, 7, 10, 11}, 2); !slices.Equal(got, []int{0, 0, 1, 1, 0, 0, 1, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestDegenerateComparisonsStayFinite(t *testing.T) {
	class := []int{0, 0, 1, 1, 1, 1, 2, 2}
	for name, data := range map[string]*mat.Dense{
		"constant":       testkit.Fill(8, 3, func(_, _ int) float64 { return 0.1 }),
		"noiseless":      testkit.Fill(8, 30, func(i, c int) float64 { return float64(class[i] * c) }),
		"one channel":    testkit.Noise(testkit.Rand(1), 8, 1),
		"empty channels": testkit.Counts(testkit.Rand(1), 8, 50),
	} {
		cube := testkit.Must(hyperspectral.FromMatrix(data, 2, 2, 2))
		c := testkit.Must(Compare(t.Context(), cube, CompareOptions{}, regionsOf(cube.Shape, class, 0, 1, 2)...))
		if sum := mat.Sum(c.Scores) + mat.Sum(c.Loadings) + c.Ranking[0].Size + floats.Sum(c.Explained); math.IsNaN(sum) || math.IsInf(sum, 0) {
			t.Errorf("%s: %v", name, c)
		}
		if name == "noiseless" && c.Accuracy() < 0.999 || !slices.Equal(c.DepthShares[1], []float64{0.5, 0.5}) {
			t.Errorf("%s: %v, by depth %v", name, c, c.DepthShares)
		}
	}
}

func TestOverlap(t *testing.T) {
	cube := testkit.Must(hyperspectral.FromMatrix(testkit.Noise(testkit.Rand(1), 6, 2)))
	regions := append(regionsOf(cube.Shape, []int{0, 0, 0, 0, 9, 9}, 0), regionsOf(cube.Shape, []int{9, 9, 1, 1, 1, 1}, 1)...)
	_, err := Compare(t.Context(), cube, CompareOptions{}, regions...)
	testkit.WantError(t, err, `"a" and "b" overlap in 2 pixels`)
	if c := testkit.Must(Compare(t.Context(), cube, CompareOptions{DropShared: true}, regions...)); !slices.Equal(c.Pixels, []int{0, 1, 4, 5}) {
		t.Errorf("compared pixels %v", c.Pixels)
	}
}

func TestSummaryAndCSV(t *testing.T) {
	data := testkit.Fill(5, 4, func(i, c int) float64 { return 1e7 + float64(i*i*c) })
	cube := testkit.Must(hyperspectral.FromMatrix(data))
	cube = cubetest.Described(cube, func(info *hyperspectral.Info) { info.Labels = []string{"=HYPERLINK(1)", "-12.5", " @a,b", "x;+1"} })
	region := regionsOf(cube.Shape, []int{0, 0, 0, 0, 1}, 0)[0]
	s := testkit.Must(Summarise(t.Context(), cube, region))
	for c := range 4 {
		mean, stdDev := stat.MeanStdDev(mat.Col(nil, c, data)[:4], nil)
		testkit.WantClose(t, "mean", s.Mean[c], mean, 1e-15)
		testkit.WantClose(t, "standard deviation", s.StdDev[c], stdDev, 1e-8)
	}
}

func TestBadChannelsTakeNoPart(t *testing.T) {
	data := testkit.Noise(testkit.Rand(1), 20, 3)
	data.Set(0, 1, math.NaN())
	cube := testkit.Must(hyperspectral.FromMatrix(data))
	cube = cubetest.Described(cube, func(info *hyperspectral.Info) { info.BadChannels = []int{1} })
	c := testkit.Must(Compare(t.Context(), cube, CompareOptions{}, regionsOf(cube.Shape, slices.Repeat([]int{0, 1}, 10), 0)...))
	if c.Ranking[2].Channel != 1 || c.Loadings.At(1, 0) != 0 || c.Spectra[0].Mean[1] != 0 {
		t.Errorf("%v", c)
	}
}

func TestASpectrumSummarisesItself(t *testing.T) {
	s := &Spectrum{Name: "ink", Pixels: 7, Mean: make([]float64, 3)}
	testkit.WantEqual(t, "the summary", s.String(), `Spectrum of "ink": 7 pixels, 3 channels`)
}
