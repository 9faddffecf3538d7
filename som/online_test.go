package som

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/internal/fingerprint"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/testkit"
)

func TestSequentialEqualsTheNaiveOne(t *testing.T) {
	data := testkit.Counts(testkit.Rand(1), 40, 43)
	for _, o := range []Options{
		{Rows: 4, Cols: 7},
		{Rows: 5, Cols: 6, SigmaMax: 0.6, Decay: Linear, RateDecay: Exponential},
		{Rows: 5, Cols: 3, Sheet: true, Neighbourhood: MexicanHat, Decay: Exponential, RateMax: 0.1},
		{Rows: 3, Cols: 6, Topology: Square, Neighbourhood: Bubble, Decay: Linear, SigmaMax: 0.7},
	} {
		want := testkit.Noise(testkit.Rand(2), o.Rows*o.Cols, 43)
		o.Mode, o.Epochs, o.InitialWeights = Sequential, 3, mat.DenseCopyOf(want)
		o = testkit.Must(o.Resolve(40))
		for step := range 3 * 40 {
			x, epoch := data.RawRowView(step%40), 1+step/40
			bmu, _ := naiveNearest(x, want, -1)
			want.Apply(func(k, c int, w float64) float64 {
				return w + naiveSchedule(cmp.Or(o.RateDecay, o.Decay), epoch, o.Epochs, o.RateMax, o.RateMin)*naivePull(o, epoch, k, bmu)*(x[c]-w)
			}, want)
		}
		first := testkit.Must(train(t.Context(), Matrix(data), o, kernel.Portable))
		testkit.WantMatrix(t, o.lattice().String(), first.Weights, want, 1e-10)
		for _, level := range kernel.Available() {
			if fingerprint.Matrix(testkit.Must(train(t.Context(), Matrix(data), o, level)).Weights) != fingerprint.Matrix(first.Weights) {
				t.Errorf("%v: %v gives other bits", o.lattice(), level)
			}
		}
	}
}

// Each sample has a neuron of its own, which moves half way to it at every visit.
func TestHowOftenEachModeVisitsASample(t *testing.T) {
	const n = 200
	data := testkit.Fill(n, 1, func(i, _ int) float64 { return 10 * float64(i) })
	visits := func(mode Mode, seed uint64) (counts []float64) {
		m := testkit.Must(Train(t.Context(), Matrix(data), Options{
			Rows: 1, Cols: n, Topology: Square, Mode: mode, Seed: seed, Epochs: 1, Neighbourhood: Bubble, RateMin: 0.5,
			InitialWeights: testkit.Fill(n, 1, func(i, _ int) float64 { return 10*float64(i) + 1 }),
		}))
		for i := range n {
			counts = append(counts, -math.Log2(m.Weights.At(i, 0)-data.At(i, 0)))
		}
		return counts
	}
	if got := visits(Shuffled, 1); slices.Min(got) != 1 || slices.Max(got) != 1 {
		t.Errorf("shuffled: %v", got)
	}
	if got := visits(Random, 1); slices.Min(got) != 0 || mat.Sum(mat.NewVecDense(n, got)) != n || slices.Equal(got, visits(Random, 2)) {
		t.Errorf("random: %v", got)
	}
}

func TestMexicanHatStaysBounded(t *testing.T) {
	data := testkit.Noise(testkit.Rand(1), 500, 3)
	m := testkit.Must(Train(t.Context(), Matrix(data), Options{Size: 10, Epochs: 60, Mode: Shuffled, Neighbourhood: MexicanHat}))
	if size := max(mat.Max(m.Weights), -mat.Min(m.Weights)); !(size < 30) {
		t.Errorf("weights reach %v in %v", size, m)
	}
}
