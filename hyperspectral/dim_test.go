package hyperspectral_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

const poreSide, poreChannels = 48, 30

func isPore(pixel int) bool { return pixel/poreSide%24 < 10 && pixel%poreSide%24 < 12 }

// porous has two like phases, left and right, and a fifth of its pixels in pores that have some share of their signal.
func porous(share float64, measure func(signal float64) float64) *mat.Dense {
	return testkit.Fill(poreSide*poreSide, poreChannels, func(pixel, c int) float64 {
		phase := float64(2 * (pixel % poreSide) / poreSide)
		signal := math.Exp(-float64(c)/5) * (1 + 0.2*math.Sin(float64(c)+2*phase))
		if isPore(pixel) {
			signal *= share
		}
		return measure(signal)
	})
}

func counting(seed uint64, exposure float64) func(float64) float64 {
	rng := testkit.Rand(seed)
	return func(signal float64) float64 { return distuv.Poisson{Lambda: exposure * signal, Src: rng}.Rand() }
}

func withNormalNoise(seed uint64) func(float64) float64 {
	rng := testkit.Rand(seed)
	return func(signal float64) float64 { return 10*signal + rng.NormFloat64() }
}

func poreImage(values *mat.Dense, factor float64) *hyperspectral.Cube {
	var scaled mat.Dense
	scaled.Scale(factor, values)
	return cubetest.Of(&scaled, poreSide, poreSide)
}

func poresShareOfVariance(spectra *mat.Dense) float64 {
	rows := testkit.Each(poreSide*poreSide, spectra.RawRowView)
	mean, _ := testkit.MeanAndSpread(rows)
	var pores, all float64
	for pixel, row := range rows {
		square := math.Pow(floats.Distance(row, mean, 2), 2)
		if all += square; isPore(pixel) {
			pores += square
		}
	}
	return pores / all
}

func TestNearlyEmptyPixelsStayQuiet(t *testing.T) {
	for name, values := range map[string]*mat.Dense{
		"counts": porous(0.01, counting(1, 8)), "blank pores": porous(0, counting(2, 8)), "normal noise": porous(0, withNormalNoise(3)),
	} {
		cube := poreImage(values, 1)
		for _, steps := range []string{"denoise,tic,sqrt", "denoise,rms", "denoise,l2", "denoise,snv", "denoise,baseline=9,snv"} {
			if share := poresShareOfVariance(under(t, cube, steps)); share > 0.2 {
				t.Errorf("%s under %s: the pores take %.2f of the variance", name, steps, share)
			}
		}
	}
}

func TestDimPixelsThatAreWellMeasuredKeepTheirSpectra(t *testing.T) {
	cube := poreImage(porous(0.02, counting(4, 2e4)), 1)
	want := under(t, cube, "denoise")
	for pixel := range poreSide * poreSide {
		floats.Scale(1/floats.Sum(want.RawRowView(pixel)), want.RawRowView(pixel))
	}
	testkit.WantMatrix(t, "the compositions", under(t, cube, "denoise,tic"), want, 1e-6)
}

func TestDenoisingDoesNotDependOnUnits(t *testing.T) {
	steps := cubetest.Steps("denoise,tic")
	for _, values := range []*mat.Dense{porous(0.01, counting(5, 8)), porous(0.5, counting(6, 500)), porous(0, withNormalNoise(7))} {
		cube := poreImage(values, 1)
		alone := testkit.Must(cube.Preprocess(t.Context(), steps...))
		for _, factor := range []float64{10, 3e-7} {
			scaled := poreImage(values, factor)
			together := testkit.Must(hyperspectral.Cubes{cube, scaled}.Preprocess(t.Context(), steps...))
			for how, pair := range map[string]hyperspectral.Cubes{
				"alone":    {testkit.Must(scaled.Preprocess(t.Context(), steps...)), alone},
				"together": together,
				"repeated": {testkit.Must(scaled.Repeat(t.Context(), alone.Steps())), alone},
				"shared":   {testkit.Must(poreImage(values, 1/factor).Repeat(t.Context(), together[0].Steps())), together[0]},
			} {
				testkit.WantMatrix(t, fmt.Sprint(how, " at ", factor), cubetest.Matrix(pair[0]), cubetest.Matrix(pair[1]), 1e-4)
			}
		}
	}
}

// Half the counts, or half the pixels, give what the whole does, but for more noise.
func TestHalvesRepeatTheWhole(t *testing.T) {
	first, second := porous(0.01, counting(8, 8)), porous(0.01, counting(9, 8))
	var sum mat.Dense
	sum.Add(first, second)
	cube := poreImage(&sum, 1)
	black := hyperspectral.NewMask(cube.Shape, func(pixel int) bool { return (pixel/poreSide+pixel%poreSide)%2 == 0 })
	for _, cubes := range []hyperspectral.Cubes{{cube}, {cube, poreImage(porous(0.01, counting(10, 16)), 1)}} {
		whole := testkit.Must(cubes.Preprocess(t.Context(), cubetest.Steps("denoise,tic")...))[0]
		want := cubetest.Matrix(whole)
		for name, half := range map[string]*hyperspectral.Cube{"counts": poreImage(first, 1), "pixels": testkit.Must(cube.WithMask(black))} {
			got := mat.NewDense(poreSide*poreSide, poreChannels, cubetest.Values(testkit.Must(half.Repeat(t.Context(), whole.Steps()))))
			if off := relativeError(got, want, half.Mask()); off > 0.15 {
				t.Errorf("half the %s, under the steps of %d cubes, have the error %.3f", name, len(cubes), off)
			}
		}
	}
}

func TestFloorsSurviveAwkwardCubes(t *testing.T) {
	for _, kind := range testkit.Kinds {
		for _, side := range []int{1, 2, 9} {
			cube, blank := cubetest.Of(kind.Make(testkit.Rand(4), side*side, 7), side, side), cubetest.Of(mat.NewDense(4, 7, nil), 2, 2)
			for _, cubes := range []hyperspectral.Cubes{{cube}, {blank, cube}} {
				for _, view := range testkit.Must(cubes.Preprocess(t.Context(), cubetest.Steps("denoise,derivative,l2")...)) {
					if sum := mat.Sum(cubetest.Matrix(view)); math.IsNaN(sum) || math.IsInf(sum, 0) {
						t.Errorf("%s of side %d, among %d cubes, sums to %v", kind.Name, side, len(cubes), sum)
					}
				}
			}
		}
	}
}
