package search

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/som/internal/table"
)

// A motion changes weights from one pass to the next, in place.
type motion func(rng *rand.Rand, data *mat.Dense, weights kernel.Matrix)

func pull(share float64) motion {
	return func(rng *rand.Rand, data *mat.Dense, weights kernel.Matrix) {
		for j := range weights.Rows {
			for c, v := range data.RawRowView(rng.IntN(data.RawMatrix().Rows)) {
				weights.Row(j)[c] += share * (v - weights.Row(j)[c])
			}
		}
	}
}

var motions = []motion{
	pull(0), pull(1e-15), pull(1e-7), pull(1e-4), pull(1e-3), pull(0.01), pull(0.05), pull(0.5),
	// One neuron jumps onto a sample, which it must then win.
	func(rng *rand.Rand, data *mat.Dense, weights kernel.Matrix) {
		copy(weights.Row(rng.IntN(weights.Rows)), data.RawRowView(rng.IntN(data.RawMatrix().Rows)))
	},
	// One leaves its samples, and ties with another.
	func(rng *rand.Rand, _ *mat.Dense, weights kernel.Matrix) {
		copy(weights.Row(rng.IntN(weights.Rows)), weights.Row(rng.IntN(weights.Rows)))
	},
	// All move together along one channel, which the basis may not have.
	func(rng *rand.Rand, _ *mat.Dense, weights kernel.Matrix) {
		c, step := rng.IntN(weights.Cols), 0.1*floats.Norm(weights.Row(0), 2)*rng.NormFloat64()
		for j := range weights.Rows {
			weights.Row(j)[c] += step
		}
	},
	func(_ *rand.Rand, _ *mat.Dense, weights kernel.Matrix) { floats.Scale(1.01, weights.Data) },
}

func TestCarriedBoundsStayExactUnderAnyMotion(t *testing.T) {
	for seed, kind := range testkit.Kinds {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			rng := testkit.Rand(uint64(seed))
			data := kind.Make(rng, 400+rng.IntN(50), 24)
			for _, level := range kernel.Available() {
				samples := testkit.Must(table.Load(t.Context(), testkit.OnDisk{Dense: data}, level, 2, table.Budget{Any: 1 << 30}))
				for i, rank := range []int{0, 3, 20} {
					if testing.Short() && i != seed%3 {
						continue
					}
					s, weights := New(samples, 7, 2, 1<<30), trickyWeights(rng, data, 30+rng.IntN(40))
					// A first pass finds the BMUs by which the blocks are sorted.
					impose(t, s, frameFor(t, s, weights, rank), weights)
					testkit.Must(s.Assign(t.Context()))
					f := frameFor(t, s, weights, rank)
					for pass, m := range rng.Perm(2 * len(motions)) {
						motions[m%len(motions)](rng, data, weights)
						if !impose(t, s, f, weights) {
							f = frameFor(t, s, weights, rank) // the weights have outgrown its scale
							impose(t, s, f, weights)
						}
						if !slices.Equal(testkit.Must(s.Assign(t.Context())), bruteForce(data, weights).First) {
							t.Fatalf("%v, rank %d: wrong BMUs in pass %d, after motion %d", level, rank, pass, m%len(motions))
						}
						checkLeads(t, s)
					}
				}
			}
		})
	}
}

// checkLeads measures every lead, so that a false bound shows even if it has cost no BMU yet.
func checkLeads(t *testing.T, s *Searcher) {
	t.Helper()
	w := newWorker(s.samples)
	for number := range blocksOf(s.samples.Rows) {
		if s.roster.isEmpty[number] {
			continue
		}
		b, bounds := s.roster.block(s.frame, number*kernel.Lanes), s.ledger.leadsOf(number)
		for j, standing := range w.shortlist(&s.bank, s.frame, b, s.all, kernel.Lanes, 1) {
			if standing.Lead > bounds[j] {
				t.Fatalf("block %d: neuron %d leads by %v, above its bound of %v", number, j, standing.Lead, bounds[j])
			}
		}
	}
}

func TestSmallMovesLeaveFewRivals(t *testing.T) {
	rng := testkit.Rand(3)
	data := testkit.Mixtures(rng, 20_000, 30)
	s := New(testkit.Must(table.Load(t.Context(), tabular.Matrix{Matrix: data}, kernel.Best(), 2, table.Budget{})), 10, 2, 1<<30)
	weights := kernel.MatrixOf(data.Slice(0, 100, 0, 30))
	for range 2 {
		f := frameFor(t, s, weights, 15)
		for range 3 {
			pull(1e-3)(rng, data, weights)
			impose(t, s, f, weights)
			testkit.Must(s.Assign(t.Context()))
		}
	}
	if rivals := s.last.scored / 20_000; rivals > 25 {
		t.Errorf("a sample was scored against %d of 100 neurons", rivals)
	}
}
