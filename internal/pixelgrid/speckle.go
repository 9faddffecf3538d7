package pixelgrid

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm/internal/tabular"
)

// Speckle returns the mean squared distance between adjacent pixels' points, over that between any two. It
// is about 1 for pure noise, near 0 for a smooth image, and 0 if nothing varies or no pixels are adjacent.
//
// labels has a row of points for each pixel of the shape, the last axis fastest, or −1 to leave it out.
// Pixels are adjacent along the first two axes only, since a volume's third has another step.
func Speckle(shape []int, labels []int32, points mat.Matrix) (float64, error) {
	rows := tabular.Nested(points)
	if len(shape) < 2 || slices.Min(shape) < 1 || tabular.Volume(shape) != int64(len(labels)) {
		return 0, fmt.Errorf("%d labels do not fill an image of shape %v", len(labels), shape)
	}
	if len(rows) == 0 || int(slices.Max(labels)) >= len(rows) {
		return 0, fmt.Errorf("label %d has no point, of %d", slices.Max(labels), len(rows))
	}
	square := func(a, b []float64) (sum float64) {
		for c, v := range a {
			sum += (v - b[c]) * (v - b[c])
		}
		return sum
	}

	var adjacent, pairs float64
	counts, down := make([]float64, len(rows)), len(labels)/shape[0]
	across := down / shape[1]
	pair := func(label int32, other int) {
		if labels[other] >= 0 {
			adjacent, pairs = adjacent+square(rows[label], rows[labels[other]]), pairs+1
		}
	}
	for pixel, label := range labels {
		if label < 0 {
			continue
		}
		counts[label]++
		if pixel >= down {
			pair(label, pixel-down)
		}
		if pixel%down >= across {
			pair(label, pixel-across)
		}
	}
	if adjacent == 0 {
		return 0, nil
	}

	// Two random points lie, on average, twice the variance apart.
	var variance float64
	for c := range rows[0] {
		variance += stat.PopVariance(mat.Col(nil, c, points), counts)
	}
	return adjacent / pairs / (2 * variance), nil
}
