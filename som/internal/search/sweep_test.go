package search

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/som/internal/table"
)

// imposeSweep keeps the searcher's swept frame, unless there is none or the weights have outgrown it.
func imposeSweep(t *testing.T, s *Searcher, weights kernel.Matrix) {
	if s.frame == nil || !impose(t, s, s.frame, weights) {
		impose(t, s, s.sweptFrame(frameFor(t, s, weights, 0)), weights)
	}
}

func TestSweepOfSparseSamplesIsExactAtAnyScale(t *testing.T) {
	for seed, c := range [][2]float64{{1, 0}, {1e25, 0}, {1e-25, 0}, {1e-163, 0}, {0.37, -1.3}, {1, 1e7}} {
		rng, scale, shift := testkit.Rand(uint64(seed)), c[0], c[1]
		data := testkit.Counts(rng, 600, 300)
		clear(data.RawRowView(7))
		data.Set(300, 5, 1e12)
		data.Apply(func(_, c int, v float64) float64 { return (v + shift*float64(c%7)) * scale }, data)
		weights := trickyWeights(rng, data, 70+40*seed)
		want := bruteForce(data, weights)
		for _, level := range kernel.Available() {
			samples := testkit.Must(table.Load(t.Context(), testkit.OnDisk{Dense: data}, level, 2, table.Budget{Any: 1 << 30}))
			if samples.Sparse != 1 {
				t.Fatalf("with a shift of %v, only %v of the samples are sparse", shift, samples.Sparse)
			}
			swept, projected := New(samples, 9, 2, 1<<30), New(samples, 9, 2, 1<<30)
			imposeSweep(t, swept, weights)
			checkAgainst(t, fmt.Sprint(level, " ", c, " swept"), swept, want)
			impose(t, projected, frameFor(t, projected, weights, 7), weights)
			checkAgainst(t, fmt.Sprint(level, " ", c, " projected"), projected, want)
		}
	}
}

func TestSweepKeepsTiesThatOnlyRoundingMakes(t *testing.T) {
	data, weights := mat.NewDense(2, 32, nil), kernel.NewMatrix(32, 32)
	data.Set(0, 0, 1)
	for j := range kernel.PatchSize {
		weights.Row(j)[0], weights.Row(kernel.PatchSize + j)[1] = float64(j)*1e-18, 5
	}
	s := New(testkit.Must(table.Load(t.Context(), testkit.OnDisk{Dense: data}, kernel.Best(), 1, table.Budget{Any: 1 << 20})), 4, 1, 1<<30)
	imposeSweep(t, s, weights)
	checkAgainst(t, "a patch at the centre", s, bruteForce(data, weights))
}

func TestSweepOfDenseSamplesIsNotCentredOnAFewEmptyOnes(t *testing.T) {
	rng := testkit.Rand(5)
	data := testkit.Fill(2000, 256, func(i, _ int) float64 { return float64(min(i/256, 1)) * (1000 + 30*rng.NormFloat64()) })
	samples := testkit.Must(table.Load(t.Context(), testkit.OnDisk{Dense: data}, kernel.Best(), 2, table.Budget{Any: 1 << 30}))
	s, weights := New(samples, 8, 2, 1<<30), kernel.MatrixOf(data.Slice(300, 364, 0, 256))
	imposeSweep(t, s, weights)
	checkAgainst(t, "some empty samples", s, bruteForce(data, weights))
	if samples.Sparse == 0 || s.last.contests > 100 {
		t.Errorf("%v of the samples are sparse, and float64 had to decide %d", samples.Sparse, s.last.contests)
	}
}

func TestSweepStaysExactUnderAnyMotion(t *testing.T) {
	for seed, kind := range testkit.Kinds {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			rng := testkit.Rand(uint64(seed))
			data := kind.Make(rng, 150+rng.IntN(50), 21+rng.IntN(8))
			for _, level := range kernel.Available() {
				samples := testkit.Must(table.Load(t.Context(), testkit.OnDisk{Dense: data}, level, 2, table.Budget{Any: 1 << 30}))
				// These keep everything, some of the rows, and nothing.
				for i, budget := range []int64{1 << 30, 16 << 10, 0} {
					if testing.Short() && i != seed%3 {
						continue
					}
					s, weights := New(samples, 1+rng.IntN(9), 2, budget), trickyWeights(rng, data, 2+rng.IntN(70))
					for pass, m := range rng.Perm(len(motions)) {
						motions[m](rng, data, weights)
						imposeSweep(t, s, weights)
						if pass == 5 {
							continue // a pass that is left out breaks the chain of drifts
						}
						checkAgainst(t, fmt.Sprintf("%v, budget %d, motion %d", level, budget, m), s, bruteForce(data, weights))
						checkBundles(t, s, data)
					}
				}
			}
		})
	}
}

// checkBundles measures every distance, so that a false bound shows even if it has cost no BMU yet.
func checkBundles(t *testing.T, s *Searcher, data *mat.Dense) {
	t.Helper()
	m := s.everyone
	for number, b := range m.bundles {
		for i, e := range b.entries {
			distance := func(j int32) float64 {
				sample := data.RawRowView(int(m.order[number*m.bundleSize+i]))
				return math.Sqrt(kernel.Portable.Distance(sample, s.weights.Row(int(j)))) * s.frame.scale
			}
			if e.kind != ordinary {
				continue
			}
			if got := distance(e.winners[0]); got > float64(e.reach)*(1+distanceRounding) {
				t.Fatalf("the winner is at %v, beyond the reach of %v", got, e.reach)
			}
			for at, p := range s.patches.all {
				lead := float64(b.leads[at*len(b.leads)/len(s.patches.all)+i])
				for _, j := range p.neurons {
					if beyond := float64(e.mark) - lead; distance(j) < beyond-distanceRounding*(beyond+float64(e.mark)) {
						t.Fatalf("neuron %d is at %v, within its patch's bound of %v", j, distance(j), beyond)
					}
				}
			}
		}
	}
}

func TestSmallMovesLeaveFewPatches(t *testing.T) {
	rng := testkit.Rand(4)
	data := testkit.Noise(rng, 2000, 30)
	s := New(testkit.Must(table.Load(t.Context(), testkit.OnDisk{Dense: data}, kernel.Best(), 2, table.Budget{Any: 1 << 30})), 16, 2, 1<<30)
	weights := kernel.MatrixOf(data.Slice(0, 256, 0, 30))
	for range 3 {
		pull(1e-3)(rng, data, weights)
		imposeSweep(t, s, weights)
		testkit.Must(s.Assign(t.Context()))
	}
	if patches := float64(s.last.scored) / kernel.PatchSize / 2000; patches > 2 {
		t.Errorf("a sample was swept against %.1f of 16 patches", patches)
	}
}

func TestPatchesAreSquaresOfTheMap(t *testing.T) {
	var p patches
	p.arrange(8*12, 12, 4)
	for _, own := range p.all {
		var rows, cols []int32
		for _, j := range own.neurons {
			rows, cols = append(rows, j/12), append(cols, j%12)
		}
		if slices.Max(rows)-slices.Min(rows) != 3 || slices.Max(cols)-slices.Min(cols) != 3 {
			t.Errorf("a patch has the neurons %v", own.neurons)
		}
	}
}
