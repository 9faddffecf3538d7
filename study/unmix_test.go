package study_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/som"
	"github.com/somrpm/somrpm/study"
)

const blendedMaterials, blendedChannels = 3, 40

var smallRecipe = somrpm.Recipe{SOM: som.Options{Size: 10, Epochs: 15}, SOMOnly: true}

// blendedScene has the materials in columns from left to right, each fading into the next. Its light varies by row.
func blendedScene(seed uint64, noise int, shape ...int) (cube *hyperspectral.Cube, shares, pure *mat.Dense) {
	rng, pixels := testkit.Rand(seed), hyperspectral.Shape(shape).Pixels()
	pure = testkit.Fill(blendedMaterials, blendedChannels, func(_, _ int) float64 { return math.Exp(rng.NormFloat64()) })
	for i := range blendedMaterials {
		floats.Scale(100/floats.Sum(pure.RawRowView(i)), pure.RawRowView(i))
	}
	shares = testkit.Fill(pixels, blendedMaterials, func(pixel, i int) float64 {
		across := float64(hyperspectral.Shape(shape).Place(pixel)[1]) / float64(shape[1]-1) * (blendedMaterials - 1)
		return min(max(1.5-2*math.Abs(across-float64(i)), 0), 1)
	})
	var means mat.Dense
	means.Mul(shares, pure)
	return cubetest.Of(testkit.Fill(pixels, blendedChannels, func(pixel, c int) float64 {
		light := 1 + 0.3*math.Sin(float64(hyperspectral.Shape(shape).Place(pixel)[0]))
		return noises[noise](rng, light*means.At(pixel, c), 0.1)
	}), shape...), shares, pure
}

func valuesOf(cube *hyperspectral.Cube) *mat.Dense {
	values := make([]float64, cube.Shape.Pixels()*cube.Channels)
	if err := cube.ReadPixels(values, 0); err != nil {
		panic(err)
	}
	return mat.NewDense(cube.Shape.Pixels(), cube.Channels, values)
}

// shareError matches each true spectrum with the found one that is nearest in direction.
func shareError(t *testing.T, x *study.Mixture, shares, pure *mat.Dense) float64 {
	t.Helper()
	if len(x.Names) != blendedMaterials {
		t.Fatalf("got %v", x)
	}
	spectra, found, squares := valuesOf(x.Spectra), valuesOf(x.Shares[0]), 0.0
	for i := range blendedMaterials {
		cosines := make([]float64, blendedMaterials)
		for j := range cosines {
			a, b := pure.RawRowView(i), spectra.RawRowView(j)
			cosines[j] = floats.Dot(a, b) / floats.Norm(a, 2) / floats.Norm(b, 2)
		}
		if floats.Max(cosines) < math.Cos(4*math.Pi/180) {
			t.Errorf("no spectrum is like material %d: cosines %v", i, cosines)
		}
		squares += math.Pow(floats.Distance(mat.Col(nil, i, shares), mat.Col(nil, floats.MaxIdx(cosines), found), 2), 2)
	}
	return math.Sqrt(squares / float64(len(found.RawMatrix().Data)))
}

func TestUnmixFindsPlantedShares(t *testing.T) {
	for noise, shape := range [][]int{{16, 40, 4}, {40, 50}, {40, 50}} {
		cube, shares, pure := blendedScene(uint64(noise), noise, shape...)
		recipe := smallRecipe
		recipe.Steps = cubetest.Steps("denoise,tic")
		m := testkit.Must(somrpm.Fit(t.Context(), cube, recipe))
		x := testkit.Must(study.Unmix(t.Context(), m, study.UnmixOptions{}, cube))
		if err := shareError(t, x, shares, pure); err > 0.05 {
			t.Errorf("noise %d: the shares are off by %g", noise, err)
		}
		for row := range slices.Chunk(valuesOf(x.Shares[0]).RawMatrix().Data, blendedMaterials) {
			if floats.Min(row) < 0 || math.Abs(floats.Sum(row)-1) > 1e-6 {
				t.Fatalf("noise %d: shares of %v", noise, row)
			}
		}
	}
}

func TestOneMaterialIsNoMixture(t *testing.T) {
	for seed := range uint64(3) {
		cube := oneMaterial(seed)
		m := testkit.Must(somrpm.Fit(t.Context(), cube, smallRecipe))
		x := testkit.Must(study.Unmix(t.Context(), m, study.UnmixOptions{}, cube))
		if len(x.Names) != 1 || math.Abs(x.MeanShares[0][0]-1) > 1e-9 {
			t.Errorf("seed %d: %v", seed, x)
		}
		forced := testkit.Must(study.Unmix(t.Context(), m, study.UnmixOptions{Count: 2}, cube))
		if len(forced.Names) != 2 || !strings.Contains(forced.String(), "would choose 1") {
			t.Errorf("seed %d, with a count: %v", seed, forced)
		}
	}
}

func TestUnmixByKnownSpectraShowsWhatIsMissing(t *testing.T) {
	const rows, cols = 20, 50
	cube, shares, pure := blendedScene(4, 2, rows, cols)
	m := testkit.Must(somrpm.Fit(t.Context(), cube, smallRecipe))
	unmix := func(opts study.UnmixOptions) *study.Mixture {
		return testkit.Must(study.Unmix(t.Context(), m, opts, cube))
	}
	if err := shareError(t, unmix(study.UnmixOptions{Spectra: cubetest.Of(pure, blendedMaterials, 1)}), shares, pure); err > 0.01 {
		t.Errorf("the shares are off by %g", err)
	}

	testkit.Must(m.SelectROI("left", roi.Options{Type: roi.Selection}, roi.Rectangle{X1: 3, Y1: rows}))
	testkit.Must(m.SelectROI("middle", roi.Options{Type: roi.Selection}, roi.Rectangle{X0: 23, X1: 26, Y1: rows}))
	partial := unmix(study.UnmixOptions{Regions: []string{"left", "middle"}})
	left := valuesOf(partial.Unexplained[0])
	if known, missing := left.At(0, 0), left.At(cols-1, 0); known > 2 || missing < 10 || valuesOf(partial.Shares[0]).At(0, 0) < 0.95 {
		t.Errorf("%g is unexplained of a known material, and %g of a missing one", known, missing)
	}

	for phrase, opts := range map[string]study.UnmixOptions{
		"made up of the others": {Regions: []string{"left", "left"}},
		"only one of":           {Count: 2, Regions: []string{"left"}},
		"channels":              {Spectra: cubetest.Of(mat.NewDense(2, 3, nil), 2, 1)},
	} {
		if _, err := study.Unmix(t.Context(), m, opts, cube); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("wanted %q, got %v", phrase, err)
		}
	}
}
