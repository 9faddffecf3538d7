package cluster

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/principal"
)

// A cloud is neurons as points in their leading directions.
type cloud struct {
	points [][]float64
	pixels []float64
	// weights are the roots of the pixels, so that a large phase does not take most of the segments.
	weights []float64
}

const dimensions = 40

func (n Neurons) cloud(ctx context.Context) (cloud, error) {
	pixels := make([]float64, len(n.Pixels))
	for k, count := range n.Pixels {
		pixels[k] = float64(count)
	}
	return newCloud(ctx, n.Spectra, pixels)
}

func newCloud(ctx context.Context, spectra *mat.Dense, pixels []float64) (cloud, error) {
	c := cloud{pixels: pixels}
	count, channels := spectra.Dims()
	if err := budget.Require(ctx, "grouping the neurons", 2*8*int64(count)*int64(channels+4*dimensions)); err != nil {
		return c, err
	}
	for _, n := range pixels {
		c.weights = append(c.weights, math.Sqrt(n))
	}
	mean, total := make([]float64, channels), floats.Sum(c.weights)
	for k, weight := range c.weights {
		floats.AddScaled(mean, weight/total, spectra.RawRowView(k))
	}
	centred, weighted := kernel.NewMatrix(count, channels), kernel.NewMatrix(count, channels)
	for k, weight := range c.weights {
		floats.ScaleTo(weighted.Row(k), math.Sqrt(weight), floats.SubTo(centred.Row(k), spectra.RawRowView(k), mean))
	}
	scores := centred
	if channels > dimensions {
		directions, _, err := principal.Directions(ctx, weighted, dimensions)
		if err != nil {
			return c, err
		}
		scores = kernel.NewMatrix(count, directions.Rows)
		kernel.Best().Multiply(scores, centred, directions.Transposed())
	}
	for k := range count {
		c.points = append(c.points, scores.Row(k))
	}
	return c, nil
}

// distinct counts the different points that have pixels.
func (c cloud) distinct() int {
	var occupied [][]float64
	for k, point := range c.points {
		if c.pixels[k] > 0 {
			occupied = append(occupied, point)
		}
	}
	slices.SortFunc(occupied, slices.Compare)
	return len(slices.CompactFunc(occupied, slices.Equal))
}

func squareDistance(a, b []float64) (sum float64) {
	for i, v := range a {
		sum += (v - b[i]) * (v - b[i])
	}
	return sum
}

// nearestOf also returns the squared distances to the nearest centre and to the next.
func nearestOf(centres [][]float64, point []float64) (nearest int, least, next float64) {
	least, next = math.Inf(1), math.Inf(1)
	for i, centre := range centres {
		square := squareDistance(point, centre)
		if square < least {
			nearest, least, next = i, square, least
		} else {
			next = min(next, square)
		}
	}
	return nearest, least, next
}

func (c cloud) silhouette(p partition) float64 {
	scores := make([]float64, len(c.points))
	for k, point := range c.points {
		if _, least, next := nearestOf(p.centres, point); next > 0 {
			scores[k] = 1 - math.Sqrt(least/next)
		}
	}
	return stat.Mean(scores, c.pixels)
}
