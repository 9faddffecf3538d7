package hyperspectral

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// A normaliser divides a spectrum by its size, in place, and returns that size.
type normaliser func(spectrum []float64) (size float64)

// normaliser is nil for a step that does not normalise.
func (s Step) normaliser() normaliser {
	switch s.Kind {
	case TIC:
		return byTotal
	case RMS:
		return func(x []float64) float64 { return toLength(x, math.Sqrt(float64(len(x)))) }
	case L2:
		return func(x []float64) float64 { return toLength(x, 1) }
	case SNV:
		return standardNormalVariate
	default:
		return nil
	}
}

// byTotal sums in plain order, so that the result does not depend on where a spectrum lies in memory.
func byTotal(x []float64) (total float64) {
	for _, v := range x {
		total += math.Abs(v)
	}
	floats.Scale(reciprocal(total), x)
	return total
}

func toLength(x []float64, length float64) (size float64) {
	own := math.Sqrt(dot(x, x))
	floats.Scale(length*reciprocal(own), x)
	return own / length
}

func roots(x []float64) []float64 {
	for c, v := range x {
		x[c] = math.Copysign(math.Sqrt(math.Abs(v)), v)
	}
	return x
}

func logarithms(x []float64) []float64 {
	for c, v := range x {
		if v != 0 {
			x[c] = math.Copysign(math.Log1p(math.Abs(v)), v)
		}
	}
	return x
}

// shorten cuts an estimate to the digits of a float32, which halves the memory that training takes.
func shorten(x []float64) []float64 {
	const spareBits = 1<<(52-23) - 1
	for c, v := range x {
		x[c] = math.Float64frombits(math.Float64bits(v) &^ spareBits)
	}
	return x
}

// standardNormalVariate turns a flat spectrum into zeros.
func standardNormalVariate(x []float64) (spread float64) {
	var mean, squares float64
	first := x[0] // taken off first, so that a flat spectrum becomes exactly zero
	for _, v := range x {
		mean += v - first
	}
	mean /= float64(len(x))
	for c, v := range x {
		x[c] = v - first - mean
		squares += float64(x[c] * x[c])
	}
	spread = math.Sqrt(squares / float64(max(len(x)-1, 1)))
	floats.Scale(reciprocal(spread), x)
	return spread
}

// dot and addScaled round as plain loops do, so that the result is the same on every processor.
func dot(x, y []float64) (sum float64) {
	for c, v := range x {
		sum += float64(v * y[c])
	}
	return sum
}

func addScaled(dst []float64, factor float64, x []float64) {
	for c, v := range x {
		dst[c] += float64(factor * v)
	}
}
