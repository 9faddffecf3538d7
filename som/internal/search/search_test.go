package search

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/som/internal/table"
)

func bruteForce(data *mat.Dense, weights kernel.Matrix) (want Matches) {
	for i := range data.RawMatrix().Rows {
		squares := make([]float64, weights.Rows)
		for j := range squares {
			squares[j] = kernel.Portable.Distance(data.RawRowView(i), weights.Row(j))
		}
		nearest := func() (best int32) {
			for j, s := range squares {
				if s < squares[best] {
					best = int32(j)
				}
			}
			return best
		}
		first := nearest()
		want.First, want.Distance = append(want.First, first), append(want.Distance, math.Sqrt(squares[first]))
		squares[first] = math.Inf(1)
		want.Second = append(want.Second, nearest())
	}
	return want
}

// trickyWeights are averages of samples, samples themselves, exact duplicates, and near ones down to the last bit.
func trickyWeights(rng *rand.Rand, data *mat.Dense, neurons int) kernel.Matrix {
	rows, cols := data.Dims()
	weights := kernel.NewMatrix(neurons, cols)
	for j := range neurons {
		switch w := weights.Row(j); {
		case j%7 == 3:
			copy(w, weights.Row(rng.IntN(j)))
		case j%7 >= 5:
			size := math.Exp2(-float64(12 + rng.IntN(41)))
			for c, v := range weights.Row(j - 1) {
				w[c] = v * (1 + size*rng.NormFloat64())
			}
		default:
			n := 1 + j%3*2
			for range n {
				kernel.Portable.AddScaled(w, 1/float64(n), data.RawRowView(rng.IntN(min(rows, 50))))
			}
		}
	}
	return weights
}

func checkAgainst(t *testing.T, what string, s *Searcher, want Matches) {
	t.Helper()
	bmu := testkit.Must(s.Assign(t.Context()))
	all := testkit.Must(s.Match(t.Context(), nil))
	for i := range bmu {
		if bmu[i] != want.First[i] || all.First[i] != want.First[i] || all.Second[i] != want.Second[i] || all.Distance[i] != want.Distance[i] {
			t.Fatalf("%s: sample %d: assigned %d, matched %d and %d at %v; want %d and %d at %v", what, i,
				bmu[i], all.First[i], all.Second[i], all.Distance[i], want.First[i], want.Second[i], want.Distance[i])
		}
	}
	picked := tabular.Spread(len(bmu), 41)
	some := testkit.Must(s.Match(t.Context(), picked))
	for at, i := range picked {
		if some.First[at] != want.First[i] || some.Second[at] != want.Second[i] {
			t.Fatalf("%s: sample %d differs when matched among a few", what, i)
		}
	}
}

// frameFor returns a frame of some rank for the weights, or their plain one for rank 0.
func frameFor(t *testing.T, s *Searcher, weights kernel.Matrix, rank int) *frame {
	testkit.Check(s.SetWeights(t.Context(), weights, 1))
	f := plainFrame(s.samples, weights)
	if rank == 0 {
		return f
	}
	return f.along(testkit.Must(s.directions(t.Context(), f, rank)), rank)
}

// impose is SetWeights without the planner. It reports whether the weights suit the frame.
func impose(t *testing.T, s *Searcher, f *frame, weights kernel.Matrix) bool {
	s.frame, s.weights = f, weights
	return s.pack(t.Context(), f) == nil
}

func TestEveryFrameKernelAndStorageIsExact(t *testing.T) {
	for seed, kind := range testkit.Kinds {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			rng := testkit.Rand(uint64(seed))
			for _, channels := range []int{1, 5, 40 + rng.IntN(60)} {
				data := kind.Make(rng, 150+rng.IntN(100), channels)
				weights, stale := trickyWeights(rng, data, 2+rng.IntN(60)), trickyWeights(rng, data, 20)
				want := bruteForce(data, weights)
				for _, level := range kernel.Available() {
					for _, budget := range []int64{0, 1 << 30} {
						samples := testkit.Must(table.Load(t.Context(), testkit.OnDisk{Dense: data}, level, 2, table.Budget{Any: budget}))
						for _, rank := range []int{0, 8, 24, maxRank} {
							if rank > channels {
								continue
							}
							s := New(samples, 7, 2, 1<<30)
							if rank == 0 {
								s.budget = budget
							}
							// The basis may come from other weights altogether.
							f := frameFor(t, s, []kernel.Matrix{weights, stale}[rng.IntN(2)], rank)
							testkit.Check(s.SetWeights(t.Context(), weights, 1))
							if !impose(t, s, f, weights) {
								t.Fatal("the weights do not suit the frame")
							}
							checkAgainst(t, fmt.Sprintf("%d channels, %v, budget %d, rank %d", channels, level, budget, rank), s, want)
						}
					}
				}
			}
		})
	}
}

func TestWeightsMayOutgrowTheFrame(t *testing.T) {
	rng := testkit.Rand(1)
	data := testkit.Mixtures(rng, 300, 30)
	s := New(testkit.Must(table.Load(t.Context(), tabular.Matrix{Matrix: data}, kernel.Best(), 2, table.Budget{})), 10, 2, 1<<30)
	for _, factor := range []float64{1e-60, 1, 1e60, 1} {
		weights := trickyWeights(rng, data, 30)
		for i := range weights.Data {
			weights.Data[i] *= factor
		}
		testkit.Check(s.SetWeights(t.Context(), weights, 10))
		checkAgainst(t, fmt.Sprint("weights × ", factor), s, bruteForce(data, weights))
	}
}

func TestPlannerFollowsTheData(t *testing.T) {
	rng := testkit.Rand(2)
	for name, data := range map[string]*mat.Dense{"mixtures": testkit.Mixtures(rng, 8000, 200), "noise": testkit.Noise(rng, 8000, 200)} {
		s := New(testkit.Must(table.Load(t.Context(), tabular.Matrix{Matrix: data}, kernel.Best(), 2, table.Budget{})), 10, 2, 1<<30)
		testkit.Check(s.SetWeights(t.Context(), kernel.MatrixOf(data.Slice(0, 300, 0, 200)), 10))
		if s.frame.isPlain() != (name == "noise") {
			t.Errorf("%s: chose rank %d", name, s.frame.rank)
		}
	}
}
