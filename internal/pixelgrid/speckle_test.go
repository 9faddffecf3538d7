package pixelgrid_test

import (
	"testing"

	"github.com/somrpm/somrpm/internal/pixelgrid"
	"github.com/somrpm/somrpm/internal/testkit"
)

func TestSpeckle(t *testing.T) {
	rng, points := testkit.Rand(1), testkit.Rows([][]float64{{0, 0}, {3, 4}})
	noise := make([]int32, 200*200)
	for i := range noise {
		noise[i] = rng.Int32N(2)
	}
	testkit.WantClose(t, "noise", testkit.Must(pixelgrid.Speckle([]int{200, 200}, noise, points)), 1, 0.02)
	// Two of the five adjacent pairs differ, and 2 × 3/5 × 2/5 of all pairs.
	halves := []int32{0, 0, -1, 1, 1, 1}
	testkit.WantClose(t, "halves", testkit.Must(pixelgrid.Speckle([]int{2, 3}, halves, points)), 0.4/0.48, 1e-12)
	_, err := pixelgrid.Speckle([]int{2, 2}, halves, points)
	testkit.WantError(t, err, "6 labels")
}
