package denoise

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/shrink"
	"github.com/somrpm/somrpm/internal/tabular"
)

const (
	mostSampled = 4096
	// Values count as counts if none is negative, and at least this share are zero.
	leastZeros = 0.2
	// Their noise is measured if the sample has fewestEvents that are not.
	fewestEvents = 200
)

// noise is what chance adds to each value.
type noise struct {
	census
	// spread is each channel's standard deviation, over the whole image. It is 0 for one that never varies.
	spread []float64
	// gain is what one count adds to a value, if the values are counts. Their variance then follows their level.
	gain float64
	// surprise is the log-likelihood ratio that noise is unlikely to reach anywhere in the cube.
	surprise float64
}

func measureNoise(ctx context.Context, cube Cube, all census) (noise, error) {
	const margin = 2
	n := noise{census: all, spread: make([]float64, len(all.mean))}
	n.surprise = math.Log(all.pixels*float64(len(all.mean))) + margin

	spectra, roughness, err := sample(ctx, cube, 1)
	if err == nil && roughness.Rows == 0 { // as under a mask like a chessboard
		spectra, roughness, err = sample(ctx, cube, 2)
	}
	if err != nil {
		return n, err
	}
	events := countNonZero(spectra)
	if !all.hasNegatives && float64(events) <= (1-leastZeros)*float64(spectra.Rows*spectra.Cols) {
		n.gain = gainOf(meanSquares(roughness), all.mean)
		if events < fewestEvents { // a few specks on a blank ground are not known to be noise
			const negligible = 1e-6
			n.gain = negligible * slices.Max(all.mean)
		}
	}
	if n.gain > 0 {
		// The floor keeps a few stray counts in an empty channel from passing for a direction.
		const floorShare = 0.02
		floor := floorShare * stat.Mean(all.mean, nil)
		for c, mean := range all.mean {
			n.spread[c] = math.Sqrt(n.gain * (mean + floor))
		}
		return n, nil
	}

	// Whatever neither the neighbours nor the other channels can predict is noise. Each alone overstates it.
	const leastShare = 1e-5 // of a channel's level, so that clean data is not divided by zero
	floor := leastShare * leastShare * floats.Norm(spectra.Data, math.Inf(1))
	variance, err := unpredictable(ctx, spectra)
	for c, rough := range meanSquares(roughness) {
		n.spread[c] = max(math.Sqrt(min(variance[c], rough)), leastShare*math.Abs(all.mean[c]), floor)
	}
	return n, err
}

// sample returns some measured spectra. It also returns the differences between some of
// them and their neighbours at some reach, scaled so that on a smooth signal they have the noise's variance.
func sample(ctx context.Context, cube Cube, reach int) (spectra, roughness kernel.Matrix, err error) {
	pixels, channels := cube.Dims()
	var measured []int32
	for pixel := range pixels {
		if cube.Has(pixel) {
			measured = append(measured, int32(pixel))
		}
	}
	picked := tabular.Spread(len(measured), sampleSize(channels, mostSampled))
	spectra, roughness = kernel.NewMatrix(len(picked), channels), kernel.NewMatrix(len(picked), channels)
	roughness.Rows = 0
	g, after := gridOf(cube.Shape), make([]float64, channels)
	for i, sample := range picked {
		pixel := int(measured[sample])
		if err := cmp.Or(ctx.Err(), cube.ReadRows(spectra.Row(i), pixel)); err != nil {
			return spectra, roughness, err
		}
		step := flankStep(cube, g, pixel, reach)
		if step == 0 {
			continue
		}
		difference := roughness.Row(roughness.Rows)
		roughness.Rows++
		if err := cmp.Or(cube.ReadRows(difference, pixel-step), cube.ReadRows(after, pixel+step)); err != nil {
			return spectra, roughness, err
		}
		for c, v := range spectra.Row(i) {
			difference[c] = (difference[c] + after[c] - 2*v) / math.Sqrt(1+1+2*2)
		}
	}
	return spectra, roughness, nil
}

// flankStep returns how far apart in number a pixel is from two measured neighbours on opposite sides, or 0.
// It looks down the columns first, since a detector's lag ties the noise along a scan line.
func flankStep(cube Cube, g grid, pixel, reach int) int {
	at, step := g.place(pixel), reach*g.size()
	for axis, n := range g {
		step /= n
		if at[axis] >= reach && at[axis] < n-reach && cube.Has(pixel-step) && cube.Has(pixel+step) {
			return step
		}
	}
	return 0
}

func countNonZero(m kernel.Matrix) int {
	return floats.Count(func(v float64) bool { return v != 0 }, m.Data)
}

// meanSquares returns each column's. With no rows, nothing bounds the noise, and they are infinite.
func meanSquares(m kernel.Matrix) []float64 {
	if m.Rows == 0 {
		return slices.Repeat([]float64{math.Inf(1)}, m.Cols)
	}
	squares := make([]float64, m.Cols)
	for i := range m.Rows {
		for c, v := range m.Row(i) {
			squares[c] += v * v / float64(m.Rows)
		}
	}
	return squares
}

// gainOf returns the median ratio of variance to mean, which for plain counts is 1, or 0 if there is none.
// It takes the stronger half of the channels, since a sample sees too few counts in the others.
func gainOf(variance, mean []float64) float64 {
	var ratios []float64
	middle := tabular.Quantile(slices.Clone(mean), 0.5)
	for c, level := range mean {
		if level >= middle && level > 0 && !math.IsInf(variance[c], 0) {
			ratios = append(ratios, variance[c]/level)
		}
	}
	return tabular.Quantile(ratios, 0.5)
}

// unpredictable returns the variance that is left in each channel by a regression on others.
// Those are interleaved groups, which are quick to solve and do not share the noise of adjacent channels.
func unpredictable(ctx context.Context, spectra kernel.Matrix) ([]float64, error) {
	const largestGroup, rowsPerChannel = 128, 4
	size := min(largestGroup, max(spectra.Rows/rowsPerChannel, 1))
	groups, variance := (spectra.Cols+size-1)/size, make([]float64, spectra.Cols)
	for first := range groups {
		group := kernel.NewMatrix(spectra.Rows, (spectra.Cols-first+groups-1)/groups)
		for i := range group.Rows {
			for j := range group.Cols {
				group.Row(i)[j] = spectra.Row(i)[first+j*groups]
			}
		}
		left, err := regress(ctx, group)
		if err != nil {
			return variance, err
		}
		for j, v := range left {
			variance[first+j*groups] = v
		}
	}
	return variance, nil
}

// regress returns each column's residual variance, given all the others. It overwrites x.
func regress(ctx context.Context, x kernel.Matrix) ([]float64, error) {
	mean := make([]float64, x.Cols)
	for i := range x.Rows {
		floats.AddScaled(mean, 1/float64(x.Rows), x.Row(i))
	}
	for i := range x.Rows {
		floats.Sub(x.Row(i), mean)
	}
	gram, err := shrink.Gram(ctx, x)
	if err != nil {
		return nil, err
	}
	const ridge = 1e-9
	squares, correlation := make([]float64, x.Cols), mat.NewSymDense(x.Cols, nil)
	for a := range squares {
		squares[a] = gram.At(a, a)
		correlation.SetSym(a, a, 1+ridge)
		for b := range a {
			correlation.SetSym(a, b, gram.At(a, b)*inverse(math.Sqrt(squares[a])*math.Sqrt(squares[b])))
		}
	}
	var cholesky mat.Cholesky
	var precision mat.SymDense
	if !cholesky.Factorize(correlation) || cholesky.InverseTo(&precision) != nil {
		return nil, errors.New("the noise could not be measured")
	}
	for a := range squares {
		squares[a] /= precision.At(a, a) * float64(max(x.Rows-x.Cols, 1))
	}
	return squares, nil
}

// inverse is 0 for whatever has nothing to divide by.
func inverse(x float64) float64 {
	if x < 1e-300 {
		return 0
	}
	return 1 / x
}

// restore puts into a smooth spectrum the measured values that noise cannot explain, and reports if there were any.
func (n noise) restore(smooth, measured []float64) (found bool) {
	if n.gain > 0 {
		return n.restoreCounts(smooth, measured)
	}
	deviations := math.Sqrt(2 * n.surprise)
	for c, v := range measured {
		bound := deviations * n.spread[c]
		// Noise may grow with the level, where that is above the channel's mean.
		if off := math.Abs(v - smooth[c]); off > bound && (n.hasNegatives || off*n.mean[c] > bound*smooth[c]) {
			smooth[c], found = v, true
		}
	}
	return found
}

// No expectation is taken to be below these: a share of the channel's mean, and a number of counts.
const leastShare, leastCounts = 0.25, 0.01

func (n noise) restoreCounts(smooth, measured []float64) (found bool) {
	const fewestSurprising = 2.5
	var total, expected float64
	for c, v := range measured {
		if v > fewestSurprising*n.gain && v > 2*smooth[c] &&
			n.isSurprising(v, max(smooth[c], leastShare*n.mean[c], leastCounts*n.gain)) {
			smooth[c], found = v, true
		}
		total, expected = total+v, expected+smooth[c]
	}
	// A particle may be spread over many channels, none of which is surprising alone.
	if total > 2*expected && n.isSurprising(total, max(expected, n.gain)) {
		copy(smooth, measured)
		return true
	}
	return found
}

// isSurprising tests a high value by the Poisson likelihood ratio.
func (n noise) isSurprising(value, expected float64) bool {
	return value > expected && value*math.Log(value/expected)-(value-expected) > n.surprise*n.gain
}
