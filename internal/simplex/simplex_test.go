package simplex_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/simplex"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/internal/testkit"
)

// A blend is the nearest if no corner lies further towards the point than it does.
func TestNoCornerLeadsNearer(t *testing.T) {
	for seed := range uint64(200) {
		rng := testkit.Rand(seed)
		points := tabular.Nested(testkit.Noise(rng, 2+rng.IntN(20), 1+rng.IntN(12)))
		point, corners := points[0], slices.Concat(points[1:], points[1:2]) // with one twice
		shares, square := simplex.New(corners).Nearest(point)
		blend := make([]float64, len(point))
		for i, share := range shares {
			floats.AddScaled(blend, share, corners[i])
		}
		off := floats.SubTo(make([]float64, len(point)), point, blend)
		if floats.Min(shares) < 0 || math.Abs(floats.Sum(shares)-1) > 1e-9 || math.Abs(square-floats.Dot(off, off)) > 1e-9 {
			t.Fatalf("seed %d: the shares are %v, and the square %v", seed, shares, square)
		}
		for _, corner := range corners {
			if gain := floats.Dot(off, corner) - floats.Dot(off, blend); gain > 1e-7 {
				t.Fatalf("seed %d: a corner leads nearer, by %v", seed, gain)
			}
		}
	}
}
