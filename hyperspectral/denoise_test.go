package hyperspectral_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/npy"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/limits"
)

func denoised(t testing.TB, cube *hyperspectral.Cube) *mat.Dense {
	return cubetest.Matrix(testkit.Must(cube.Preprocess(t.Context(), hyperspectral.Step{Kind: hyperspectral.Denoise})))
}

// relativeError is the squared error over the signal's variance, in the pixels of a mask.
func relativeError(estimate, signal *mat.Dense, mask *hyperspectral.Mask) float64 {
	pixels, channels := signal.Dims()
	var squares, variance float64
	for c := range channels {
		column := mat.Col(nil, c, signal)
		mean := stat.Mean(column, nil)
		for pixel := range pixels {
			if mask.Has(pixel) {
				off := estimate.At(pixel, c) - column[pixel]
				squares, variance = squares+off*off, variance+(column[pixel]-mean)*(column[pixel]-mean)
			}
		}
	}
	return squares / variance
}

func TestDenoiseRecoversCounts(t *testing.T) {
	if testing.Short() {
		t.Skip("the cube is large")
	}
	s := testkit.NewScene(1, 160, 160, 300, 30)
	estimate := denoised(t, cubetest.Of(s.Counts, 160, 160))
	if got := relativeError(estimate, s.Signal, nil); got > 0.025 || mat.Min(estimate) < 0 {
		t.Errorf("the error is %.4f, and the least value %v", got, mat.Min(estimate))
	}
	testkit.WantClose(t, "the total", mat.Sum(estimate), mat.Sum(s.Counts), 0.005)
}

func TestDenoiseTakesAnyData(t *testing.T) {
	s, rng := testkit.NewScene(2, 48, 60, 40, 30), testkit.Rand(3)
	disc := hyperspectral.NewMask(hyperspectral.Shape{48, 60}, func(pixel int) bool {
		return math.Hypot(float64(pixel/60-24), float64(pixel%60-30)) < 22 && pixel%7 != 0
	})
	made := func(at func(pixel, c int) float64) *mat.Dense { return testkit.Fill(48*60, 40, at) }
	shifted := made(func(pixel, c int) float64 { return s.Signal.At(pixel, c) - 1e4 })
	scaled := made(func(pixel, c int) float64 { return 0.37e-20 * s.Signal.At(pixel, c) })
	for _, c := range []struct {
		name          string
		noisy, signal *mat.Dense
		mask          *hyperspectral.Mask
		shape         []int
	}{
		{"counts", s.Counts, s.Signal, nil, []int{48, 60}},
		{"scaled counts", made(func(pixel, c int) float64 { return 0.37e-20 * s.Counts.At(pixel, c) }), scaled, nil, []int{48, 60}},
		{"continuous", made(func(pixel, c int) float64 { return shifted.At(pixel, c) + rng.NormFloat64() }), shifted, nil, []int{48, 60}},
		{"volume", s.Counts, s.Signal, nil, []int{48, 12, 5}},
		{"masked", made(func(pixel, c int) float64 {
			if !disc.Has(pixel) {
				return math.NaN()
			}
			return s.Counts.At(pixel, c)
		}), s.Signal, disc, []int{48, 60}},
	} {
		cube := cubetest.Of(c.noisy, c.shape...)
		estimate := denoised(t, cube)
		if before, after := relativeError(c.noisy, c.signal, c.mask), relativeError(estimate, c.signal, c.mask); !(after < before/4) {
			t.Errorf("%s: the error goes from %.3f to %.3f", c.name, before, after)
		}
		alone := limits.With(t.Context(), limits.Limits{Threads: 1})
		again := testkit.Must(cubetest.Of(c.noisy, c.shape...).Preprocess(alone, hyperspectral.Step{Kind: hyperspectral.Denoise}))
		if !mat.Equal(cubetest.Matrix(again), estimate) {
			t.Errorf("%s: one thread gives another estimate", c.name)
		}
	}
}

func TestDenoiseSurvivesAwkwardCubes(t *testing.T) {
	for _, kind := range testkit.Kinds {
		for _, shape := range [][]int{{1, 1, 1}, {1, 30, 3}, {30, 1, 20}, {2, 2, 200}, {5, 3, 2, 17}, {14, 13, 1}} {
			last := len(shape) - 1
			values := kind.Make(testkit.Rand(4), hyperspectral.Shape(shape[:last]).Pixels(), shape[last])
			if sum := mat.Sum(denoised(t, cubetest.Of(values, shape[:last]...))); math.IsNaN(sum) || math.IsInf(sum, 0) {
				t.Errorf("%s of shape %v sums to %v", kind.Name, shape, sum)
			}
		}
	}
}

func TestDenoiseKeepsParticles(t *testing.T) {
	s := testkit.NewScene(5, 64, 64, 100, 30)
	plain, specked := denoised(t, cubetest.Of(s.Counts, 64, 64)), mat.DenseCopyOf(s.Counts)
	particles := []struct{ pixel, channels, each int }{{650, 1, 40}, {1300, 4, 15}, {2600, 50, 2}, {4095, 10, 6}}
	for _, p := range particles {
		floats.AddConst(float64(p.each), specked.RawRowView(p.pixel)[:p.channels])
	}
	estimate := denoised(t, cubetest.Of(specked, 64, 64))
	for _, p := range particles {
		kept := floats.Sum(estimate.RawRowView(p.pixel)[:p.channels]) - floats.Sum(plain.RawRowView(p.pixel)[:p.channels])
		if kept < 0.8*float64(p.channels*p.each) {
			t.Errorf("%+v keeps %.1f counts", p, kept)
		}
	}
}

func TestDenoiseOnRealData(t *testing.T) {
	rng := testkit.Rand(6)
	poplar := cubetest.Matrix(testkit.Must(cubetest.Opener(npy.Format(), hyperspectral.Reading{})(testkit.RealData(t, "cubes/poplar.npy"))))
	half := testkit.Fill(256*256, 200, func(pixel, c int) (kept float64) {
		for range int(poplar.At(pixel, c)) {
			kept += float64(rng.IntN(2))
		}
		return kept
	})
	poplar.Sub(poplar, half)
	// Against the other half, whose own noise is known, blurring cannot cheat.
	var variance float64
	for c := range 200 {
		variance += stat.Variance(mat.Col(nil, c, poplar), nil)
	}
	noise := mat.Sum(poplar) / (256 * 256) / variance
	if explained := 1 - (relativeError(denoised(t, cubetest.Of(half, 256, 256)), poplar, nil)-noise)/(1-noise); explained < 0.96 {
		t.Errorf("%.3f of poplar's signal is explained", explained)
	}

	pines := cubetest.Matrix(testkit.Must(cubetest.Opener(npy.Format(), hyperspectral.Reading{})(testkit.RealData(t, "cubes/pines.npy"))))
	var spread float64
	for c := range 200 {
		spread += stat.StdDev(mat.Col(nil, c, pines), nil) / 200
	}
	noisy := testkit.Fill(145*145, 200, func(pixel, c int) float64 { return pines.At(pixel, c) + spread*rng.NormFloat64() })
	change := relativeError(denoised(t, cubetest.Of(pines, 145, 145)), pines, nil)
	if left := relativeError(denoised(t, cubetest.Of(noisy, 145, 145)), pines, nil); left > 0.045 || change > 0.03 {
		t.Errorf("noisy pines has the error %.4f, and clean pines changes by %.4f", left, change)
	}
}

func TestDenoiseKeepsSpecksOnABlankGround(t *testing.T) {
	specks := mat.NewDense(1600, 20, nil)
	for pixel, channel := range map[int]int{205: 3, 1230: 1, 820: 7, 821: 7, 860: 7, 861: 7} {
		specks.Set(pixel, channel, 50+float64(channel))
	}
	testkit.WantMatrix(t, "the specks", denoised(t, cubetest.Of(specks, 40, 40)), specks, 0.02)
}
