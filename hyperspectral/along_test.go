package hyperspectral_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

func onAxis(values mat.Matrix, axis []float64, bad ...int) *hyperspectral.Cube {
	return cubetest.Described(cubetest.Of(values), func(info *hyperspectral.Info) {
		info.Labels, info.BadChannels = testkit.Each(len(axis), func(c int) string { return fmt.Sprint(axis[c]) }), bad
	})
}

func under(t *testing.T, cube *hyperspectral.Cube, steps string) *mat.Dense {
	return cubetest.Matrix(testkit.Must(preprocess(t, cube, steps)))
}

// unevenAxis rises by strides of 1 to 3.
func unevenAxis(seed uint64, channels int) []float64 {
	rng := testkit.Rand(seed)
	strides := testkit.Each(channels, func(int) float64 { return 1 + 2*rng.Float64() })
	return floats.CumSum(strides, strides)
}

func TestDerivativeFitsParabolasToUnevenLabels(t *testing.T) {
	const channels, window = 40, 9
	for seed, unit := range []float64{1, 1e-9, 1e4} {
		axis, x := unevenAxis(uint64(seed), channels), testkit.Noise(testkit.Rand(7), 1, channels)
		labels := floats.ScaleTo(make([]float64, channels), unit, axis)
		for order := 1; order <= 2; order++ {
			want := testkit.Fill(1, channels, func(_, at int) float64 {
				from := min(max(at-window/2, 0), channels-window)
				powers := testkit.Fill(window, 3, func(i, p int) float64 { return math.Pow(axis[from+i]-axis[at], float64(p)) })
				var fit mat.VecDense
				testkit.Check(fit.SolveVec(powers, mat.NewVecDense(window, x.RawRowView(0)[from:][:window])))
				return float64(order) * fit.AtVec(order)
			})
			got := under(t, onAxis(x, labels), fmt.Sprintf("derivative=%d:%d", order, window))
			got.Scale(math.Pow(unit, float64(order)), got)
			testkit.WantMatrix(t, fmt.Sprint("order ", order, " in units of ", unit), got, want, 1e-9)
		}
	}
}

func TestStraightLinesHaveOneSlopeAndNoBands(t *testing.T) {
	const channels, middle, slope = 70, 31, 0.25
	changed := func(change func(axis []float64)) []float64 {
		axis := unevenAxis(3, channels)
		change(axis)
		return axis
	}
	rising := unevenAxis(3, channels)
	for name, c := range map[string]struct {
		axis   []float64
		bad    []int
		before string
		jump   float64 // of the values, in the middle
	}{
		"uneven":         {axis: rising},
		"falling":        {axis: changed(slices.Reverse)},
		"two spacings":   {axis: changed(func(a []float64) { floats.Scale(10, a[middle:]) })},
		"shuffled":       {axis: changed(func(a []float64) { testkit.Rand(1).Shuffle(len(a), func(i, j int) { a[i], a[j] = a[j], a[i] }) })},
		"overlap":        {axis: changed(func(a []float64) { floats.AddConst(-15, a[middle:]) }), jump: 9},
		"repeated label": {axis: changed(func(a []float64) { a[middle] = a[middle-1] }), jump: 9},
		"gap":            {axis: changed(func(a []float64) { floats.AddConst(50, a[middle:]) }), jump: 9},
		"one bad band":   {axis: rising, bad: []int{20}},
		"bad bands":      {axis: rising, bad: []int{26, 27, 28, 29, 30, 31, 32, 33, 34}, jump: -9},
		"dropped":        {axis: rising, before: "channels=0-25+40-69,", jump: 9},
		"a short run":    {axis: rising, before: "channels=0-1+40-69,", jump: 9},
		"a range":        {axis: rising, before: "range=20-100,"},
	} {
		cube := onAxis(testkit.Fill(1, channels, func(_, i int) float64 {
			return 100 + slope*c.axis[i] + c.jump*float64(min(i/middle, 1))
		}), c.axis, c.bad...)
		for step, want := range map[string]float64{"derivative": slope, "derivative=2": 0, "baseline=15": 0} {
			if got := under(t, cube, c.before+step); !(mat.Max(got)-want < 1e-9 && want-mat.Min(got) < 1e-9) {
				t.Errorf("%s under %s: from %v to %v, want %v", name, step, mat.Min(got), mat.Max(got), want)
			}
		}
	}
}

func TestReversingTheChannelsReversesTheResult(t *testing.T) {
	for seed := range uint64(3) {
		channels := 30 + 7*int(seed)
		s, axis := testkit.NewScene(seed, 20, 20, channels, 60), unevenAxis(seed, channels)
		floats.AddConst(40, axis[11+seed:])
		reversed := func(m *mat.Dense) *mat.Dense {
			rows, cols := m.Dims()
			return testkit.Fill(rows, cols, func(i, c int) float64 { return m.At(i, cols-1-c) })
		}
		image := func(values *mat.Dense) *hyperspectral.Cube {
			return cubetest.Described(onAxis(values, axis), func(info *hyperspectral.Info) { info.Shape = []int{20, 20} })
		}
		forwards := image(s.Counts)
		slices.Reverse(axis)
		backwards := image(reversed(s.Counts))
		for steps, tolerance := range map[string]float64{
			"derivative": 0, "derivative=2:7": 0, "baseline=9,snv": 1e-12, "denoise,tic": 1e-4, "denoise,baseline,snv": 1e-4,
		} {
			testkit.WantMatrix(t, steps, reversed(under(t, backwards, steps)), under(t, forwards, steps), tolerance)
		}
	}
}

func TestDeadChannelsTakeNoPart(t *testing.T) {
	const channels = 200
	bands := testkit.Fill(6, channels, func(pixel, c int) float64 {
		return float64(100+pixel) * math.Exp(-math.Pow(float64(c-120)/3, 2))
	})
	with := func(dead ...int) *hyperspectral.Cube {
		return cubetest.Of(testkit.Fill(6, channels, func(pixel, c int) float64 {
			if slices.Contains(dead, c) {
				return 0
			}
			return bands.At(pixel, c) + 900*math.Exp(-float64(c)/300)
		}))
	}
	dead := []int{0, 57, 199}
	views := testkit.Must(hyperspectral.Cubes{with(0, 57), with(199)}.Preprocess(t.Context(), cubetest.Steps("baseline")...))
	testkit.WantEqual(t, "the dead channels", views[0].Steps()[0].Dead, dead)
	testkit.WantEqual(t, "the steps", views[0].Steps().String(), "197 channels (3 dead left out), baseline")
	want := testkit.Fill(6, channels-3, func(pixel, c int) float64 { return bands.At(pixel, c+2) })
	for _, view := range views {
		testkit.WantMatrix(t, "the bands", cubetest.Matrix(view), want, 0.01)
	}
	testkit.WantEqual(t, "the channels under tic", testkit.Must(preprocess(t, with(dead...), "tic")).Channels, channels)
}

func TestAnIonThatOneSampleLacksIsNotDead(t *testing.T) {
	sparse := func(ions int) *hyperspectral.Cube {
		return cubetest.Of(testkit.Fill(ions, 9, func(pixel, c int) float64 { return float64(max(1-(pixel-c)*(pixel-c), 0)) }))
	}
	views := testkit.Must(hyperspectral.Cubes{sparse(6), sparse(8)}.Preprocess(t.Context(), cubetest.Steps("derivative")...))
	testkit.WantEqual(t, "the dead channels", views[0].Steps()[0].Dead, []int{8})
}

// A channel with no noise of its own would show only each spectrum's scale after SNV, and pass for a marker.
func TestBaselineIsNotPinnedAtTheEnds(t *testing.T) {
	left := under(t, cubetest.Of(testkit.Noise(testkit.Rand(2), 400, 60)), "baseline")
	for _, c := range []int{0, 59} {
		// A line through five points leaves 0.4 of the variance at the last.
		_, spread := testkit.MeanAndSpread(testkit.Each(400, func(pixel int) []float64 { return left.RawRowView(pixel) }))
		testkit.WantNear(t, "the noise at an end", spread[c], math.Sqrt(0.4), 0.1)
	}
}

func TestRunsMustFitTheChannels(t *testing.T) {
	cube := cubetest.Of(mat.NewDense(1, 3, nil))
	for _, runs := range [][][]int{nil, {{0, 1}}, {{0, 1, 3}}, {{0, 2, 1}}, {{0, 1}, {1, 2}}} {
		_, err := cube.Repeat(t.Context(), hyperspectral.Steps{{Kind: hyperspectral.Baseline, Positions: []float64{1, 2, 3}, Runs: runs}})
		testkit.WantError(t, err, "other channels")
	}
}
