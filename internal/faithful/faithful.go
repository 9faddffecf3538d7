// Package faithful places neurons in the sRGB gamut so that differences in colour follow differences between their
// pixels. docs/quality.md has the measurements.
//
// The colours start at the weights' three principal components, stay short of white, and minimise four terms:
//  1. Stress. A pixel of neuron i and one of neuron j are expected to lie √(‖w_i − w_j‖² + m_i + m_j) apart, where m
//     is a neuron's mean squared distance from its pixels. ΔE should be a rising function of that, found by isotonic
//     regression and scaled to a root mean square of 55. Pairs are weighted by their pixels.
//  2. Trust. The neurons nearest in colour should rank low in that expected distance.
//  3. Rarity. A neuron that lies unusually far from the nearest 1% of the pixels is separated from every other
//     colour, by 1.3 times its target and up to ΔE 45, however few pixels it has.
//  4. Materials. This acts between neurons that are rare, or lie further from the mean spectrum than pixels usually
//     do. Let u be the distance between their pixels' means, divided by the further one's distance from the mean
//     spectrum, up to 1. Their ΔE is pushed up to 40u, so that two materials differ, and pulled down to 150u, so that
//     the fringe of one material looks like its core.
//
// Beyond 625 neurons, that many well-spread ones are fitted, and the rest interpolated.
package faithful

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lucasb-eyer/go-colorful"
	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/cielab"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/som"
)

// maxLandmarks bounds the neurons that are fitted against each other. The rest are interpolated.
const maxLandmarks = 625

// emptyMass is that of a neuron with no pixels: it follows the others, and moves none.
const emptyMass = 1e-9

// Palette returns a colour for each neuron, fitted to the samples that m has placed. Equal models give equal colours.
func Palette(ctx context.Context, m *som.Model) (render.Palette, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	colours, err := fit(ctx, kernel.MatrixOf(m.Weights), kernel.MatrixOf(cmp.Or(m.Means, m.Weights)), m.BMU, m.Distances)
	if err != nil {
		return nil, err
	}
	palette := make(render.Palette, len(colours))
	for k, c := range colours {
		palette[k] = cielab.Opaque(c)
	}
	return palette, nil
}

// fit returns a colour for each neuron, given each pixel's neuron and distance from it.
// The means are those of each neuron's pixels, which show a rare material better than its weights do.
func fit(
	ctx context.Context, weights, means kernel.Matrix, bmu []int32, distances []float64,
) ([]colorful.Color, error) {
	level := kernel.Best()
	between := func(a, b int) float64 { return level.Distance(weights.Row(a), weights.Row(b)) }
	landmarks, nearest := chooseLandmarks(weights.Rows, between)

	n := len(landmarks)
	mass, scatter := make([]float64, n), make([]float64, n)
	for i, k := range bmu {
		mass[nearest[k]] += 1 / float64(len(bmu))
		scatter[nearest[k]] += distances[i] * distances[i] / float64(len(bmu))
	}
	typical := floats.Sum(scatter)
	for i := range landmarks {
		scatter[i] /= mass[i]
		if mass[i] == 0 {
			mass[i], scatter[i] = emptyMass, typical
		}
	}

	l, err := newLayout(ctx, squaresAmong(weights, landmarks), mass, scatter)
	if err != nil {
		return nil, err
	}
	l.materials = newMaterials(squaresAmong(means, landmarks), mass, scatter)
	fitted, err := l.solve(ctx)
	if err != nil || n == weights.Rows {
		return fitted, err
	}
	colours := make([]colorful.Color, weights.Rows)
	for k := range colours {
		colours[k] = interpolate(fitted, func(i int) float64 { return between(k, landmarks[i]) })
	}
	return colours, ctx.Err()
}

// squaresAmong returns the squared distances between some rows.
func squaresAmong(spectra kernel.Matrix, rows []int) kernel.Matrix {
	level, squares := kernel.Best(), kernel.NewMatrix(len(rows), len(rows))
	for i, a := range rows {
		for j, b := range rows[:i] {
			squares.Row(i)[j] = level.Distance(spectra.Row(a), spectra.Row(b))
			squares.Row(j)[i] = squares.Row(i)[j]
		}
	}
	return squares
}

// chooseLandmarks takes, in turn, the neuron furthest from those taken, so
// that none is lost for being rare. It also returns each neuron's nearest.
func chooseLandmarks(neurons int, between func(a, b int) float64) (landmarks, nearest []int) {
	nearest = make([]int, neurons)
	if neurons <= maxLandmarks {
		for k := range nearest {
			nearest[k] = k
		}
		return nearest, nearest
	}
	gaps := slices.Repeat([]float64{math.Inf(1)}, neurons)
	for i := range maxLandmarks {
		next := floats.MaxIdx(gaps)
		landmarks = append(landmarks, next)
		for k, gap := range gaps {
			if square := between(k, next); square < gap {
				gaps[k], nearest[k] = square, i
			}
		}
	}
	return landmarks, nearest
}

// interpolate blends the colours of the few landmarks at the least squared distance.
func interpolate(colours []colorful.Color, square func(i int) float64) (blend colorful.Color) {
	const few = 6
	squares, order := make([]float64, len(colours)), make([]int, len(colours))
	for i := range squares {
		squares[i] = square(i)
	}
	floats.ArgsortStable(squares, order)
	if squares[0] == 0 {
		return colours[order[0]]
	}
	var total float64
	for rank, i := range order[:few] {
		weight := squares[0] / squares[rank]
		weight *= weight
		total += weight
		blend = blend.BlendRgb(colours[i], weight/total)
	}
	return blend
}
