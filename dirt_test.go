package somrpm_test

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/fingerprint"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/som"
	"github.com/somrpm/somrpm/study"
)

// soiled returns a scene, and a copy with a hot pixel, a gap, a row of fill and a missing channel.
func soiled() (clean, dirty *mat.Dense) {
	clean = testkit.NewScene(3, 30, 40, 20, 400).Counts
	dirty = mat.DenseCopyOf(clean)
	dirty.SetCol(7, slices.Repeat([]float64{math.NaN()}, 1200))
	for pixel := range 40 {
		dirty.SetRow(pixel, slices.Repeat([]float64{-9999}, 20))
	}
	floats.Scale(1000, dirty.RawRowView(hotPixel))
	dirty.Set(gappyPixel, 11, math.NaN())
	return clean, dirty
}

const hotPixel, gappyPixel = 333, 777

func TestDirtChangesNothingElse(t *testing.T) {
	clean, dirty := soiled()
	sound := without(cubetest.Of(clean, 30, 40), func(pixel int) bool { return pixel < 40 || pixel == hotPixel || pixel == gappyPixel })
	cube := cubetest.Of(dirty, 30, 40)
	for _, steps := range []string{"channels=0-19", "tic,poisson", "standardise"} {
		want := testkit.Must(somrpm.Fit(t.Context(), sound, somrpm.Recipe{SOM: small, Steps: cubetest.Steps("channels=0-6+8-19," + steps)}))
		fitted := testkit.Must(somrpm.Fit(t.Context(), cube, somrpm.Recipe{SOM: small, Steps: cubetest.Steps(steps)}))
		m := testkit.Must(decode(encode(fitted)))
		byHand := fit(t, testkit.Must(cube.Preprocess(t.Context(), cubetest.Steps(steps)...)), small)
		refitted := testkit.Must(somrpm.Fit(t.Context(), cube, m.Recipe()))
		for _, other := range []*somrpm.SOMRPMModel{m, byHand, refitted} {
			if fingerprint.Matrix(other.SOM.Weights) != fingerprint.Matrix(want.SOM.Weights) || other.Info().LeftOut.String() != fitted.Info().LeftOut.String() {
				t.Errorf("%s: got\n%v\nwant the SOM of\n%v", steps, other, want)
			}
		}

		bmu := testkit.Must(m.BMU())
		applied := testkit.Must(m.Apply(t.Context(), cube, som.Options{}))
		if bmu[0] != -1 || bmu[hotPixel] < 0 || !slices.Equal(bmu, testkit.Must(fitted.BMU())) || !slices.Equal(bmu, testkit.Must(applied.BMU())) {
			t.Errorf("%s: the fill has neuron %d and the hot pixel %d, or saving or applying changes them", steps, bmu[0], bmu[hotPixel])
		}
		got, wanted := testkit.Must(m.Spectrum(t.Context(), cube, "")), testkit.Must(want.Spectrum(t.Context(), sound, ""))
		wanted.Mean[7] = 0
		if !slices.Equal(got.Mean, wanted.Mean) {
			t.Errorf("%s: the mean spectrum is %v, want %v", steps, got.Mean, wanted.Mean)
		}
	}
}

func TestAnIncompletePixelIsPlacedByWhatItHas(t *testing.T) {
	_, dirty := soiled()
	m := fit(t, cubetest.Of(dirty, 30, 40), small)
	spectrum := slices.Delete(mat.Row(nil, gappyPixel, dirty), 7, 8)
	squares := make([]float64, 36)
	for k := range squares {
		for c, v := range spectrum {
			if !math.IsNaN(v) {
				squares[k] += math.Pow(v-m.SOM.Weights.At(k, c), 2)
			}
		}
	}
	if got := testkit.Must(m.BMU())[gappyPixel]; int(got) != floats.MinIdx(squares) {
		t.Errorf("it has neuron %d, want %d", got, floats.MinIdx(squares))
	}

	kept := testkit.Must(somrpm.Fit(t.Context(), cubetest.Of(dirty, 30, 40), somrpm.Recipe{SOM: small, KeepOutliers: true}))
	if len(kept.SOM.BMU) != len(m.SOM.BMU)+1 || !kept.Recipe().KeepOutliers {
		t.Errorf("with its outliers, the model is\n%v", kept)
	}
}

func TestApplyRepeatsDenoising(t *testing.T) {
	_, dirty := soiled()
	m := testkit.Must(somrpm.Fit(t.Context(), cubetest.Of(dirty, 30, 40), somrpm.Recipe{SOM: small, Steps: cubetest.Steps("denoise,tic,sqrt")}))
	cube := cubetest.Of(dirty, 30, 40)
	applied := testkit.Must(testkit.Must(decode(encode(m))).Apply(t.Context(), cube, som.Options{}))
	if !slices.Equal(testkit.Must(applied.BMU()), testkit.Must(m.BMU())) {
		t.Error("the BMUs differ")
	}
	plain := fit(t, cube, small)
	if !reflect.DeepEqual(testkit.Must(m.Spectrum(t.Context(), cube, "")), testkit.Must(plain.Spectrum(t.Context(), cube, ""))) {
		t.Error("the spectrum is not the measured one")
	}
}

func TestPolaritiesAreNotMixed(t *testing.T) {
	m := testkit.Must(somrpm.Fit(t.Context(), cubefile.Path(testkit.Path("cases/pos.imzML")), somrpm.Recipe{SOM: som.Options{Size: 2}}))
	negative := testkit.Must(cubefile.Open(testkit.Path("cases/neg.imzML")))
	defer negative.Close()
	_, err := testkit.Must(decode(encode(m))).Apply(t.Context(), negative, som.Options{})
	testkit.WantError(t, err, "negative", "positive")
}

func TestGainIsNoMarker(t *testing.T) {
	top := testkit.NewScene(4, 10, 20, 20, 2000).Counts
	cube := cubetest.Of(testkit.Fill(400, 20, func(pixel, c int) float64 {
		return float64(float32(top.At(pixel%200, c) * (1 + 1.7*float64(pixel/200))))
	}), 20, 20)
	for _, steps := range []string{"tic", "channels=2-15,l2,sqrt", "denoise,snv"} {
		m := testkit.Must(somrpm.Fit(t.Context(), cube, somrpm.Recipe{SOM: small, Steps: cubetest.Steps(steps)}))
		testkit.Must(m.SelectROI("dim", roi.Options{Type: roi.Selection}, roi.Rectangle{X1: 20, Y1: 10}))
		c, raw := testkit.Must(m.Compare(t.Context(), cube, roi.CompareOptions{}, "dim")), testkit.Must(m.Compare(t.Context(), cube, roi.CompareOptions{Raw: true}, "dim"))
		if c.Ranking[0].Size > 0.05 || raw.Ranking[0].Size < 1 || c.Accuracy() > 0.7 || !strings.Contains(c.String(), "after") {
			t.Errorf("%s: got\n%v\nand\n%v", steps, c, raw)
		}
		if !reflect.DeepEqual(c.Spectra, raw.Spectra) {
			t.Errorf("%s: the spectra are not in the original units", steps)
		}
	}
}

func TestDirtChangesNoOtherPixelsPhase(t *testing.T) {
	for seed := range uint64(3) {
		rng := testkit.Rand(seed)
		rows, cols, channels, border := 20+rng.IntN(10), 20+rng.IntN(10), 16+rng.IntN(30), 1+rng.IntN(8)
		pure := testkit.Fill(3, channels, func(_, _ int) float64 { return 20 + 200*rng.Float64() })
		isInside := func(row, col int) bool { return min(row, col) >= border && row < rows+border && col < cols+border }
		phaseOf := func(pixel int) int { return 3 * (pixel%(cols+2*border) - border) / cols }
		dirty := testkit.Fill((rows+2*border)*(cols+2*border), channels, func(pixel, c int) float64 {
			switch chance := rng.Float64() * float64(channels); {
			case !isInside(pixel/(cols+2*border), pixel%(cols+2*border)):
				return 0
			case chance < 0.1:
				return 5000 + 20000*rng.Float64()
			case chance < 0.11:
				return -9999
			}
			return distuv.Poisson{Lambda: pure.At(phaseOf(pixel), c), Src: rng}.Rand()
		})
		cube := cubetest.Of(dirty, rows+2*border, cols+2*border)
		m := testkit.Must(decode(encode(fit(t, cube, small))))
		labels := testkit.Must(testkit.Must(study.Segment(t.Context(), m, segment.Options{}, cube)).Labels(""))
		phases := map[int32]int{}
		for pixel, label := range labels {
			if !isInside(pixel/(cols+2*border), pixel%(cols+2*border)) {
				if label != -1 {
					t.Fatalf("seed %d: the border is segment %d", seed, label)
				}
				continue
			}
			if phase, isSeen := phases[label]; isSeen && phase != phaseOf(pixel) {
				t.Fatalf("seed %d: segment %d has phases %d and %d in\n%v", seed, label, phase, phaseOf(pixel), m)
			}
			phases[label] = phaseOf(pixel)
		}
		if len(phases) != 3 {
			t.Errorf("seed %d: there are %d segments", seed, len(phases))
		}
		if highest := floats.Max(testkit.Must(m.Spectrum(t.Context(), cube, "")).StdDev); highest > 220 {
			t.Errorf("seed %d: the saved model's spectra keep their spikes, with a spread of %v", seed, highest)
		}
	}
}
