package denoise

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/principal"
)

// A Basis is the spectral directions that several cubes share. If each found its own, the noise
// in those would set all of one cube's pixels apart from equal ones in another.
type Basis struct {
	// Directions are orthonormal, among spectra that have had Mean taken off and are divided by Spread.
	Mean, Spread []float64
	Directions   [][]float64
	// Relative is set if Mean and Spread hold only up to a factor each, so that a cube's units do not matter.
	Relative bool
}

// Check accepts the zero value too.
func (b Basis) Check(channels int) error {
	isWrong := func(row []float64) bool { return len(row) != channels }
	if len(b.Directions) > maxRank ||
		b.Mean != nil && slices.ContainsFunc(append([][]float64{b.Mean, b.Spread}, b.Directions...), isWrong) {
		return errors.New("the denoising step was fitted to other channels")
	}
	return nil
}

// Learn reads each cube once, and a sample of it again.
func Learn(ctx context.Context, cubes []Cube) (Basis, error) {
	_, channels := cubes[0].Dims()
	if err := budget.Require(ctx, "denoising", 2*workingBytes(channels, parallel.Workers(ctx))); err != nil {
		return Basis{}, err
	}
	basis := Basis{Mean: make([]float64, channels), Spread: make([]float64, channels), Relative: true}
	side, pixels := binSide(cubes...), 0.0
	var all bins
	for _, cube := range cubes {
		own, err := sumBins(ctx, cube, side)
		if err != nil {
			return Basis{}, err
		}
		n, err := measureNoise(ctx, cube, own.census)
		if err != nil {
			return Basis{}, err
		}
		// Each cube is taken in units of its own noise.
		perUnit := inverse(floats.Norm(n.spread, 2))
		for c, spread := range n.spread {
			basis.Mean[c] += n.pixels * n.mean[c] * perUnit
			basis.Spread[c] += n.pixels * (spread * perUnit) * (spread * perUnit)
		}
		pixels += n.pixels
		floats.Scale(perUnit, own.sums.Data)
		all.add(own)
	}
	for c := range channels {
		basis.Mean[c], basis.Spread[c] = basis.Mean[c]/pixels, math.Sqrt(basis.Spread[c]/pixels)
	}
	return basis.extended(ctx, all, 1)
}

// extended adds the directions in which some bins still vary more than noise of some variance would.
// It overwrites the bins.
func (b Basis) extended(ctx context.Context, binned bins, noiseVariance float64) (Basis, error) {
	residuals := b.residuals(binned)
	directions, variances, err := principal.Directions(ctx, residuals, searchedRank)
	if err != nil {
		return b, err
	}
	// By the Marchenko–Pastur law, noise alone gives no direction more variance than this edge.
	edge := noiseVariance * math.Pow(1+math.Sqrt(float64(residuals.Cols)/float64(residuals.Rows)), 2)
	found := floats.Count(func(v float64) bool { return v > edge }, variances)
	rank := min(max(len(b.Directions)+found, 1), maxRank)
	b.Directions = slices.Clone(b.Directions)
	for k := range rank - len(b.Directions) {
		b.Directions = append(b.Directions, slices.Clone(directions.Row(k)))
	}
	return b, nil
}

// residuals returns what the basis leaves of each bin that has pixels, in units of the noise.
func (b Basis) residuals(binned bins) kernel.Matrix {
	left := binned.sums
	left.Rows = 0
	for bin, pixels := range binned.pixels {
		if pixels == 0 {
			continue
		}
		row := left.Row(left.Rows)
		left.Rows++
		for c, sum := range binned.sums.Row(bin) {
			row[c] = (sum - pixels*b.Mean[c]) * inverse(b.Spread[c]*math.Sqrt(pixels))
		}
		for _, direction := range b.Directions {
			floats.AddScaled(row, -floats.Dot(row, direction), direction)
		}
	}
	return left
}

// suitedTo returns the basis for one cube: its own, or the shared one and whatever clearly lies outside that.
func (b Basis) suitedTo(ctx context.Context, binned bins, n noise) (Basis, error) {
	const clearly = 2
	if b.Mean == nil {
		return Basis{Mean: n.mean, Spread: n.spread}.extended(ctx, binned, 1)
	}
	if b.Relative {
		b = b.inUnitsOf(n)
	}
	const rounding = 1e-6
	return b.extended(ctx, binned, clearly*max(b.varianceOf(n), rounding))
}

// varianceOf returns that of a cube's noise, in units of Spread.
func (b Basis) varianceOf(n noise) (variance float64) {
	for c, spread := range n.spread {
		variance += math.Pow(spread*inverse(b.Spread[c]), 2) / float64(len(n.spread))
	}
	return variance
}

// inUnitsOf scales Spread to a cube's noise. For Mean it takes what Mean and the Directions
// can make of the cube's own, so that all cubes still lie in one space, whatever their brightness.
func (b Basis) inUnitsOf(n noise) Basis {
	channels := len(b.Mean)
	own, outside := make([]float64, channels), make([]float64, channels)
	for c, spread := range b.Spread {
		own[c], outside[c] = n.mean[c]*inverse(spread), b.Mean[c]*inverse(spread)
	}
	mean, whole := make([]float64, channels), floats.Norm(outside, 2)
	for _, direction := range b.Directions {
		floats.AddScaled(mean, floats.Dot(own, direction), direction)
		floats.AddScaled(outside, -floats.Dot(outside, direction), direction)
	}
	const rounding = 1e-9
	if length := floats.Norm(outside, 2); length > rounding*whole {
		floats.Sub(own, mean)
		floats.AddScaled(mean, floats.Dot(own, outside)/length/length, outside)
	}
	floats.Mul(mean, b.Spread)
	spread := floats.ScaleTo(make([]float64, channels), math.Sqrt(b.varianceOf(n)), b.Spread)
	return Basis{Mean: mean, Spread: spread, Directions: b.Directions}
}
