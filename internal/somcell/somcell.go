// Package somcell gives the shape, size and fill of a neuron's cell, so that every picture of a lattice agrees.
package somcell

import (
	"image/color"
	"math"

	"github.com/somrpm/somrpm/som"
)

// Outline returns the corners of a cell, as (x, y) from its centre.
func Outline(l som.Lattice) [][2]float64 {
	if l.Topology == som.Square {
		return [][2]float64{{-0.5, -0.5}, {0.5, -0.5}, {0.5, 0.5}, {-0.5, 0.5}}
	}
	r := 1 / math.Sqrt(3)
	return [][2]float64{{0, -r}, {0.5, -r / 2}, {0.5, r / 2}, {0, r}, {-0.5, r / 2}, {-0.5, -r / 2}}
}

// FullCount returns the count that fills a cell of the histogram SOM.
func FullCount(counts []int) float64 {
	var total, occupied, most float64
	for _, n := range counts {
		total, occupied, most = total+float64(n), occupied+float64(min(n, 1)), max(most, float64(n))
	}
	return max(min(most, 10*total/max(occupied, 1)), 1)
}

// Fills colours a value for each neuron.
func Fills(values []float64, colour func(v float64) color.NRGBA) []color.NRGBA {
	fills := make([]color.NRGBA, len(values))
	for k, v := range values {
		fills[k] = colour(v)
	}
	return fills
}
