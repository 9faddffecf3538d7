package hyperspectral_test

import (
	"cmp"
	"image"
	"image/color"
	"image/draw"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/masks"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

func TestScreenFindsDirtAndLeavesTheSample(t *testing.T) {
	const side, channels = 40, 12
	nan, scene := math.NaN(), testkit.NewScene(1, side, side, channels, 300)
	set := func(m *mat.Dense, value float64, channel int, pixels ...int) {
		for _, pixel := range pixels {
			for c := range channels {
				if c == channel || channel < 0 {
					m.Set(pixel, c, value)
				}
			}
		}
	}
	span := func(from, to int) []int { return tabular.RowMajor(to)[from:] }
	for _, c := range []struct {
		name, want string
		soil       func(m *mat.Dense)
	}{
		{"clean", "", func(*mat.Dense) {}},
		{"a NaN border", "80 pixels with no data", func(m *mat.Dense) { set(m, nan, -1, span(0, 80)...) }},
		{"one Inf", "1 pixel that lacks a few channels", func(m *mat.Dense) { set(m, math.Inf(1), 3, 77) }},
		{"a NaN band", "1 channel that is mostly missing", func(m *mat.Dense) { set(m, nan, 2, span(0, 1600)...) }},
		{"a nearly empty band, and a gap", "1 pixel that lacks a few channels, 1 channel that is mostly missing", func(m *mat.Dense) {
			set(m, nan, 2, span(4, 1600)...)
			set(m, nan, 5, 9)
		}},
		{"a filled band and border", "40 pixels with no data, 1 channel that is mostly missing", func(m *mat.Dense) {
			set(m, -9999, 2, span(0, 1600)...)
			set(m, -9999, -1, span(0, 40)...)
		}},
		{"a dead detector", "160 pixels that lack a few channels", func(m *mat.Dense) { set(m, -9999, 3, span(0, 160)...) }},
		{"a pair of spikes, and others unlike it", "4 spikes", func(m *mat.Dense) {
			set(m, 1e6, 3, 205, 206)
			set(m, 1e6, 7, 900, 1200)
		}},
		{"whole spectra on a nearly blank ground", "", func(m *mat.Dense) {
			m.Zero()
			for pixel := 0; pixel < 1600; pixel += 3 {
				set(m, 1, pixel%channels, pixel)
			}
			m.SetRow(700, []float64{900, 0, 400, 30, 0, 0, 800, 0, 0, 100, 0, 0})
		}},
		{"mostly fill", "1400 pixels with no data", func(m *mat.Dense) { set(m, -1, -1, span(0, 1400)...) }},
		{"a high fill, and a spike", "200 pixels with no data, 1 spike", func(m *mat.Dense) {
			set(m, 65535, -1, span(0, 200)...)
			set(m, 1e6, 1, 900)
		}},
		{"spikes at a corner, and side by side", "3 spikes", func(m *mat.Dense) {
			set(m, 65535, 0, 0, 500)
			set(m, 65535, 1, 501)
		}},
		{"a stuck value", "32 spikes", func(m *mat.Dense) {
			for pixel := 7; pixel < 1600; pixel += 50 {
				set(m, 1e5, 4, pixel)
			}
		}},
		{"a fill in one band of a small patch", "4 pixels that lack a few channels", func(m *mat.Dense) {
			set(m, -9999, 3, 801, 802, 841, 842)
		}},
		{"two fills, low and high", "6 pixels that lack a few channels", func(m *mat.Dense) {
			set(m, -math.MaxFloat32, 3, 801, 802)
			set(m, -9999, 5, 31, 32)
			set(m, 9.97e36, 1, 1501, 1502)
		}},
		{"a saturated area", "", func(m *mat.Dense) { set(m, 4095, -1, span(400, 600)...) }},
		{"a saturated pixel", "1 isolated hot pixel", func(m *mat.Dense) { set(m, 16383, -1, 500) }},
		{"a tenth of the pixels too bright", "160 isolated hot pixels", func(m *mat.Dense) {
			isSpeck := func(pixel int) bool { return scene.Phase[pixel] == 7 } // which would be bright particles
			for _, pixel := range slices.DeleteFunc(testkit.Rand(1).Perm(1600), isSpeck)[:160] {
				floats.Scale(1000, m.RawRowView(pixel))
			}
		}},
		{"particles of one pixel, with one ion or a whole spectrum", "", func(m *mat.Dense) {
			for pixel := 7; pixel < 1500; pixel += 50 {
				set(m, float64(9000+pixel), 4, pixel)
				m.SetRow(pixel+22, []float64{9000, 0, 4000, 300, 0, 0, float64(8000 + pixel), 0, 0, 1000, 0, 0})
			}
		}},
		{"zeros", "", func(m *mat.Dense) { set(m, 0, -1, span(0, 400)...) }},
		{"a bright particle, and a small one", "", func(m *mat.Dense) { set(m, 5e4, 4, 410, 411, 450, 451, 1000) }},
		{"specks on a blank ground", "", func(m *mat.Dense) {
			m.Zero()
			set(m, 500, 4, 100, 300, 900)
		}},
		{"specks and a spike", "1 spike", func(m *mat.Dense) {
			m.Zero()
			set(m, 500, 4, 100, 300, 900)
			set(m, 65535, 1, 1200)
		}},
	} {
		values := mat.DenseCopyOf(scene.Counts)
		c.soil(values)
		cube := cubetest.Of(values, side, side)
		screened := testkit.Must(cube.Screen(t.Context(), hyperspectral.ScreenOptions{}))
		info := screened.Info()
		if got := strings.Split(info.LeftOut.String(), ", replaced")[0]; got != c.want {
			t.Errorf("%s: left out %q, want %q", c.name, got, c.want)
		}
		if before := masks.BeforeScreening(info); before != nil {
			t.Errorf("%s: unscreened, it has a %v", c.name, before)
		}
		if placed := cmp.Or(masks.Placed(info).Count(), side*side); placed != side*side-info.LeftOut.NoData.Count() {
			t.Errorf("%s: %d pixels are placed", c.name, placed)
		}
		if again := testkit.Must(screened.Screen(t.Context(), hyperspectral.ScreenOptions{})).Info(); !reflect.DeepEqual(again, info) {
			t.Errorf("%s: screened again, it is %v", c.name, again)
		}
		kept := testkit.Must(screened.Screen(t.Context(), hyperspectral.ScreenOptions{KeepOutliers: true}))
		if got := testkit.Must(preprocess(t, kept, "tic")).Info().Measured(); got != info.Measured()+info.LeftOut.Outliers.Count() {
			t.Errorf("%s: with its outliers, it has %d pixels", c.name, got)
		}
	}
}

func TestWhitePaperIsNoFill(t *testing.T) {
	picture := image.NewNRGBA(image.Rect(0, 0, 20, 20))
	draw.Draw(picture, picture.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(picture, image.Rect(5, 5, 9, 9), image.NewUniform(color.NRGBA{10, 12, 30, 255}), image.Point{}, draw.Src)
	if screened := testkit.Must(testkit.Must(hyperspectral.FromImage(picture)).Preprocess(t.Context())); screened.Mask() != nil {
		t.Error(screened)
	}
}

func TestScreenRefusesWhatItCannotMend(t *testing.T) {
	gaps := testkit.Fill(9, 9, func(pixel, c int) float64 { return 1 / float64(pixel-c) })
	_, err := cubetest.Of(gaps, 3, 3).Preprocess(t.Context())
	testkit.WantError(t, err, "no pixel is complete", "9 pixels that lack")
	gaps.Scale(math.NaN(), gaps)
	_, err = cubetest.Of(gaps, 3, 3).Preprocess(t.Context())
	testkit.WantError(t, err, "9 pixels with no data")
}

func TestSpikesAreFoundHoweverManyThereAre(t *testing.T) {
	for seed, share := range []float64{0, 0.002, 0.05, 0.3, 1} {
		rng := testkit.Rand(uint64(seed))
		rows, cols, channels := 20+rng.IntN(30), 20+rng.IntN(30), 20+rng.IntN(80)
		clean := testkit.NewScene(uint64(seed), rows, cols, channels, 500).Counts
		dirty, planted := mat.DenseCopyOf(clean), map[[2]int]bool{}
		for _, pixel := range rng.Perm(rows * cols)[:int(share*float64(rows*cols))] {
			channel := rng.IntN(channels)
			dirty.Set(pixel, channel, clean.At(pixel, channel)+mat.Max(clean)*(10+20*rng.Float64()))
			planted[[2]int{pixel, channel}] = true
		}
		screened := testkit.Must(cubetest.Of(dirty, rows, cols).Screen(t.Context(), hyperspectral.ScreenOptions{}))
		left := screened.Info().LeftOut
		if len(left.Spikes) != len(planted) || screened.Mask() != nil {
			t.Errorf("of %d spikes, it left out %v", len(planted), left)
		}
		got := testkit.Must(testkit.Must(screened.Spectra()).Matrix())
		for pixel := range rows * cols {
			for c, v := range got.RawRowView(pixel) {
				if v != clean.At(pixel, c) && (!planted[[2]int{pixel, c}] || v > mat.Max(clean)) {
					t.Fatalf("pixel %d has %v for %v in channel %d", pixel, v, clean.At(pixel, c), c)
				}
			}
		}
	}
}
