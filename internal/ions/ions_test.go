package ions_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/ions"
	kit "github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

func read(t *testing.T, cube *hyperspectral.Cube, steps hyperspectral.Steps, text string) ions.Image {
	formula := kit.Must(ions.Parse(cube.Info(), text))
	return kit.Must(ions.Read(t.Context(), hyperspectral.Cubes{cube}, steps, []ions.Formula{formula}))[0][0]
}

// powersOfTwo has one pixel, so that a sum tells which channels are in it.
func powersOfTwo(labels ...string) *hyperspectral.Cube {
	cube := cubetest.Of(kit.Fill(1, len(labels), func(_, c int) float64 { return float64(int(16) << c) }), 1, 1)
	return cubetest.Described(cube, func(info *hyperspectral.Info) { info.Labels = labels })
}

func TestALabelAlwaysWins(t *testing.T) {
	labels := []string{"Na", "Na+", "K+", "C2H3-", "m/z 23.0", "Na/K+", "total", "(CH3)2, a", "normalised Na", "1..2"}
	cube := powersOfTwo(labels...)
	for c, label := range labels {
		kit.WantEqual(t, label, read(t, cube, nil, label).Values[0], float64(int(16)<<c))
		kit.WantEqual(t, label, kit.Must(ions.Parse(cube.Info(), label)).Title(), label)
	}
	for text, want := range map[string]float64{
		"Na+K+": 16 + 64, "Na++K+": 32 + 64, "Na+ + K+": 32 + 64, "Na+/K+": 0.5, "Na / K+": 0.25,
		"m/z 23.0/C2H3-": 2, "(Na+K+)/Na+": 2.5, "Na+..C2H3-": 32 + 64 + 128, "((CH3)2, a+Na)/Na": 129,
	} {
		kit.WantEqual(t, text, read(t, cube, nil, text).Values[0], want)
	}
}

func TestNumbers(t *testing.T) {
	cube := powersOfTwo("-5", "22.99", "23.5", "39.0", "100")
	for text, want := range map[string]float64{
		"23": 32, "1e+2": 256, "-5+39": 16 + 128, "22..23.5": 96, "39..23": 192, "22..24+23": 96, "39/total": 128.0 / 496,
	} {
		kit.WantEqual(t, text, read(t, cube, nil, text).Values[0], want)
	}
	f := kit.Must(ions.Parse(cube.Info(), "Normalised (23+30..40) / total"))
	kit.WantEqual(t, "its names", []string{f.Title(), f.Stem()},
		[]string{"Channel (22.99 + 30 to 40) / total", "22.99+30-to-40-over-total-normalised"})
	for text, why := range map[string]string{
		"": "missing", "23+": "missing", "23+39/100": "brackets", "(23": "closed", "23/39/100": "cannot read",
		"39-23": "A..B", "50..60": "no usable channel", "23..x": "two numbers", "23,39": "2 images", "900": "nearest",
	} {
		_, err := ions.Parse(cube.Info(), text)
		kit.WantError(t, err, why)
	}
}

func TestAnyTextParsesAgainOrIsRefused(t *testing.T) {
	info, rng := powersOfTwo("Na+", "23", "a,b", "").Info(), kit.Rand(1)
	pieces := []string{"Na+", "23", "a,b", "+", "/", "(", ")", ",", "..", " ", "\n", "total", "normalised", "\xff"}
	for range 3000 {
		text := strings.Join(kit.Each(1+rng.IntN(5), func(int) string { return pieces[rng.IntN(len(pieces))] }), "")
		formulas, _ := ions.ParseList(info, text)
		for _, f := range formulas {
			kit.WantEqual(t, text, kit.Must(ions.Parse(info, f.Text)).Stem(), f.Stem())
		}
	}
}

func TestNearlyEmptyCountsAreHidden(t *testing.T) {
	cube := cubetest.Of(kit.Fill(20, 2, func(pixel, c int) float64 { return float64([]int{2, pixel}[c]) }), 4, 5)
	cube = kit.Must(cube.WithMask(hyperspectral.NewMask(cube.Shape, func(pixel int) bool { return pixel != 0 })))
	tic := kit.Must(cube.Preprocess(t.Context(), cubetest.Steps("tic")...))
	ratio, share := read(t, cube, nil, "0/1"), read(t, cube, tic.Steps(), "normalised 0")
	kit.WantEqual(t, "hidden", []int{ratio.Hidden, share.Hidden}, []int{8, 6})
	for pixel := range 20 {
		kit.WantEqual(t, "missing", []bool{math.IsNaN(ratio.Values[pixel]), math.IsNaN(share.Values[pixel])},
			[]bool{pixel < 9, pixel+2 < 9})
		if pixel >= 9 {
			kit.WantEqual(t, "a ratio", ratio.Values[pixel], 2/float64(pixel))
			kit.WantEqual(t, "a share", share.Values[pixel], kit.Must(tic.Spectrum(pixel/5, pixel%5))[0])
		}
	}
	_, err := ions.Read(t.Context(), hyperspectral.Cubes{cube}, nil, kit.Must(ions.ParseList(cube.Info(), "normalised 0")))
	kit.WantError(t, err, "no normalisation")
}

func TestNoiseAboutZeroIsHiddenInAnyUnit(t *testing.T) {
	for _, unit := range []float64{1e-9, 1, 1e6} {
		rng := kit.Rand(2)
		cube := cubetest.Of(kit.Fill(1600, 2, func(pixel, _ int) float64 {
			return unit * (rng.NormFloat64() + 10*float64(pixel/800))
		}), 40, 40)
		ratio := read(t, cube, nil, "0/1")
		if ratio.Hidden < 780 || slices.ContainsFunc(ratio.Values[800:], math.IsNaN) {
			t.Errorf("in units of %v, %d pixels are hidden, where the first 800 are empty", unit, ratio.Hidden)
		}
	}
}

func TestUnevenGainIsNotEmptiness(t *testing.T) {
	rng := kit.Rand(4)
	cube := cubetest.Of(kit.Fill(6400, 2, func(pixel, _ int) float64 {
		return float64(1+pixel/1600) * math.Exp(rng.NormFloat64()/2)
	}), 80, 80)
	if hidden := read(t, cube, nil, "0/1").Hidden; hidden > 64 {
		t.Errorf("%d pixels are hidden, though none is empty", hidden)
	}
}

func TestLikeFindsOnlyWhatIsPlanted(t *testing.T) {
	const pixels, channels, planted, flat = 1600, 40, 7, 9
	for _, level := range []float64{0.003, 0.3, 30} {
		for _, strength := range []float64{0, 5} {
			rng := kit.Rand(3)
			values := kit.Fill(pixels, channels, func(pixel, c int) float64 {
				mean := level
				switch {
				case pixel >= pixels/2: // masked, and alike in all channels
					return 1000
				case c == flat:
					return 0.1
				case (c == 0 || c == planted) && pixel < pixels/8:
					mean += strength
				}
				return distuv.Poisson{Lambda: mean, Src: rng}.Rand()
			})
			values.Set(500, 0, values.At(500, 0)+1) // one pixel in common is no likeness
			values.Set(500, 1, values.At(500, 1)+1)
			cube := cubetest.Of(values, 40, 40)
			cube = kit.Must(cube.WithMask(hyperspectral.NewMask(cube.Shape, func(p int) bool { return p < pixels/2 })))
			matches := kit.Must(ions.Like(t.Context(), hyperspectral.Cubes{cube}, nil, kit.Must(ions.Channel(cube.Info(), 0))))
			column := func(c int) []float64 { return mat.Col(nil, c, values)[:pixels/2] }
			for _, m := range matches {
				kit.WantNear(t, "r", m.Correlation, stat.Correlation(column(0), column(m.Channel), nil), 1e-9)
				isPlanted := strength > 0 && m.Channel == planted
				if m.Channel == 0 || m.Channel == flat || m.IsBeyondChance && !isPlanted {
					t.Errorf("at %v counts: %+v", level, m)
				}
			}
			if isClear := strength > level; isClear {
				kit.WantEqual(t, "the first", []any{matches[0].Channel, matches[0].IsBeyondChance}, []any{planted, true})
			}
		}
	}
}
