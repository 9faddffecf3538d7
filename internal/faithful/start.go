package faithful

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/kernel"
)

// hues are the directions in sRGB of the first three principal components. The
// first runs from blue, for the bulk of an image, to gold for what stands out.
var hues = [3]vector{{0.8, 0.45, -0.4}, {0.5, -0.7, 0.3}, {0.3, 0.4, 0.8}}

// principalColours starts from classical scaling of the squared distances, weighted by mass.
func principalColours(squares kernel.Matrix, mass []float64) []vector {
	n := len(mass)
	rowMeans := make([]float64, n)
	for i := range n {
		rowMeans[i] = floats.Dot(squares.Row(i), mass)
	}
	mean := floats.Dot(rowMeans, mass)
	colours := make([]vector, n)
	for i := range colours {
		colours[i] = vector{0.5, 0.5, 0.5}
	}
	if mean < 1e-300 {
		return colours
	}

	// project returns each neuron's product with the direction that a unit vector over the neurons stands for.
	project := func(unit []float64) []float64 {
		weighted, products := make([]float64, n), make([]float64, n)
		for j := range n {
			weighted[j] = unit[j] * math.Sqrt(mass[j])
		}
		total, shared := floats.Sum(weighted), floats.Dot(rowMeans, weighted)
		for i := range n {
			products[i] = ((rowMeans[i]-mean)*total + shared - floats.Dot(squares.Row(i), weighted)) / (2 * mean)
		}
		return products
	}
	units, rng := kernel.NewMatrix(len(hues), n), rand.New(rand.NewPCG(1, 3))
	for c := range hues {
		for i := range n {
			units.Row(c)[i] = rng.NormFloat64()
		}
	}
	for range 60 {
		for c := range hues {
			for i, v := range project(units.Row(c)) {
				units.Row(c)[i] = v * math.Sqrt(mass[i])
			}
		}
		kernel.Best().Orthonormalise(units)
	}

	for c, hue := range hues {
		var square, skew float64
		products := project(units.Row(c))
		for i, v := range products {
			square, skew = square+mass[i]*v*v, skew+mass[i]*v*v*v
		}
		if square < 1e-24 {
			break // the neurons span no more directions
		}
		scale := math.Copysign(contrast/200.0/math.Pow(square, 0.25), skew)
		for i, v := range products {
			for channel := range hue {
				colours[i][channel] += scale * v * hue[channel]
			}
		}
	}
	for i := range colours {
		for channel, v := range colours[i] {
			colours[i][channel] = min(max(v, 0.05), 0.95)
		}
	}
	return colours
}
