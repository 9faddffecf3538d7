package somrpm_test

import (
	"errors"
	"image"
	"image/color"
	"io"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/cielab"
	"github.com/somrpm/somrpm/internal/fingerprint"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
)

var small = som.Options{Size: 6, Epochs: 15}

func phantom(depth int) *hyperspectral.Phantom {
	return testkit.Must(hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: 40, Cols: 60, Depth: depth, Channels: 30}))
}

func fit(t testing.TB, cube *hyperspectral.Cube, opts som.Options, rigidities ...float64) *somrpm.SOMRPMModel {
	m := new(somrpm.SOMRPMModel)
	testkit.Check(m.FitSOM(t.Context(), cube, opts))
	for _, p := range rigidities {
		testkit.Check(m.FitRPM(t.Context(), rpm.Options{Rigidity: p}))
	}
	return m
}

func without(cube *hyperspectral.Cube, masked func(pixel int) bool) *hyperspectral.Cube {
	return testkit.Must(cube.WithMask(hyperspectral.NewMask(cube.Shape, func(pixel int) bool { return !masked(pixel) })))
}

// A map in which each neuron had a colour of its own, however alike or scattered, would not pass.
func TestPhasesGetDifferentColours(t *testing.T) {
	p := phantom(0)
	m := fit(t, p.Cube, som.Options{Size: 10, Epochs: 30}, 0)
	for _, scheme := range []render.Scheme{render.CIELAB, render.RGB, render.Faithful} {
		picture := testkit.Must(m.SimilarityMap(somrpm.View{Scheme: scheme}))
		means, counts := mat.NewDense(len(p.Phases), 3, nil), make([]float64, len(p.Phases))
		for _, phase := range p.Truth {
			counts[phase]++
		}
		for pixel, phase := range p.Truth {
			floats.AddScaled(means.RawRowView(phase), 1/counts[phase], cielab.Of(picture.At(pixel%60, pixel/60)))
		}
		const salt = 4 // its few pixels share a neuron with others
		var between, within, pairs float64
		for a := range salt {
			for b := range a {
				deltaE := floats.Distance(means.RawRowView(a), means.RawRowView(b), 2)
				if deltaE < 15 {
					t.Errorf("%s: %s and %s are ΔE %.1f apart", scheme, p.Phases[a], p.Phases[b], deltaE)
				}
				between, pairs = between+deltaE, pairs+1
			}
		}
		for pixel, phase := range p.Truth {
			within += floats.Distance(means.RawRowView(phase), cielab.Of(picture.At(pixel%60, pixel/60)), 2) / float64(len(p.Truth))
		}
		if within > between/pairs/2 {
			t.Errorf("%s: pixels lie ΔE %.1f from their phase's colour, and the phases %.1f apart", scheme, within, between/pairs)
		}
		if agreeing := agreeingPixels(picture, p); agreeing < len(p.Truth)*97/100 {
			t.Errorf("%s: colour tells the phase of only %d of %d pixels", scheme, agreeing, len(p.Truth))
		}
	}
}

// agreeingPixels counts those that are of their colour's commonest phase.
func agreeingPixels(picture *image.NRGBA, p *hyperspectral.Phantom) (agreeing int) {
	votes := map[color.NRGBA][]int{}
	for pixel, phase := range p.Truth {
		c := picture.NRGBAAt(pixel%60, pixel/60)
		if votes[c] == nil {
			votes[c] = make([]int, len(p.Phases))
		}
		votes[c][phase]++
	}
	for _, v := range votes {
		agreeing += slices.Max(v)
	}
	return agreeing
}

func TestMaskedPixelsTakeNoPart(t *testing.T) {
	values := testkit.Noise(testkit.Rand(1), 24, 3)
	cube := testkit.Must(hyperspectral.FromMatrix(values, 4, 6))
	masked := without(cube, func(pixel int) bool { return pixel == 0 || pixel == 8 })
	want := fingerprint.Matrix(fit(t, masked, small).SOM.Weights)

	values.Set(8, 1, math.NaN())
	cube = testkit.Must(hyperspectral.FromMatrix(values, 4, 6))
	m := fit(t, masked, small, 0)
	picture := testkit.Must(m.SimilarityMap(somrpm.View{}))
	if fingerprint.Matrix(m.SOM.Weights) != want || testkit.Must(m.BMU())[8] != -1 || picture.NRGBAAt(2, 1).A != 0 || picture.NRGBAAt(3, 1).A != 255 {
		t.Error("a masked pixel shows")
	}
	if fingerprint.Matrix(fit(t, without(cube, func(pixel int) bool { return pixel == 0 }), small).SOM.Weights) != want {
		t.Error("a pixel with NaN takes part")
	}
}

func TestOrderOfSteps(t *testing.T) {
	var m somrpm.SOMRPMModel
	cube := phantom(0).Cube
	testkit.WantError(t, m.FitRPM(t.Context(), rpm.Options{}), "no SOM")
	testkit.WantError(t, m.FitSOM(t.Context(), nil, small), "no cube")
	testkit.Check(m.FitSOM(t.Context(), cube, small))
	_, err := m.SimilarityMap(somrpm.View{Scheme: render.CIELAB})
	testkit.WantError(t, err, "no RPM")

	for _, p := range []float64{2, 1, math.Copysign(0, -1)} {
		testkit.Check(m.FitRPM(t.Context(), rpm.Options{Rigidity: p}))
	}
	if got := m.Rigidities(); !slices.Equal(got, []float64{2, 0, 1}) || math.Signbit(got[1]) {
		t.Errorf("rigidities %v", got)
	}
	_, err = m.SimilarityMap(somrpm.View{Rigidity: somrpm.Rigidity(3)})
	testkit.WantError(t, err, "rigidity 3", "[2 0 1]")
	testkit.WantError(t, m.FitSOM(t.Context(), cube, small), "new model")
}

func TestPartsThatDoNotMatchAreRefused(t *testing.T) {
	cube := phantom(0).Cube
	other := fit(t, cube, som.Options{Size: 6, Epochs: 2}, 0)
	for name, alter := range map[string]func(*somrpm.SOMRPMModel){
		"another SOM": func(m *somrpm.SOMRPMModel) { m.SOM = other.SOM },
		"a weight":    func(m *somrpm.SOMRPMModel) { m.SOM.Weights.Set(3, 2, 7) },
		"a BMU":       func(m *somrpm.SOMRPMModel) { m.SOM.BMU[5] = 99 },
		"another RPM": func(m *somrpm.SOMRPMModel) { m.RPMModels[0] = other.RPMModels[0] },
		"a position":  func(m *somrpm.SOMRPMModel) { m.RPMModels[0].Positions.Set(0, 0, 1.5) },
		"a wrong key": func(m *somrpm.SOMRPMModel) { m.RPMModels[2] = m.RPMModels[0] },
		"by hand":     func(m *somrpm.SOMRPMModel) { *m = somrpm.SOMRPMModel{SOM: m.SOM, RPMModels: other.RPMModels} },
	} {
		m := fit(t, cube, som.Options{Size: 4, Epochs: 2}, 0)
		alter(m)
		_, err := m.SimilarityMap(somrpm.View{})
		if !errors.Is(err, somrpm.ErrMismatch) || !errors.Is(m.Write(io.Discard), somrpm.ErrMismatch) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRigidityIsFoundDespiteRounding(t *testing.T) {
	tenth := 0.1
	for _, pair := range [][2]float64{{0.3, tenth + 0.2}, {tenth + 0.2, 0.3}} {
		m := fit(t, phantom(0).Cube, som.Options{Size: 4, Epochs: 2}, pair[0], pair[1])
		if _, err := m.Palette(somrpm.View{Rigidity: &pair[1]}); err != nil || len(m.RPMModels) != 1 || m.RPMModels[0.3] == nil {
			t.Errorf("%v: %v, among %v", pair, err, m.Rigidities())
		}
	}
}

func TestDegenerateCubesGiveOpaquePictures(t *testing.T) {
	for _, shape := range [][]int{{5, 5, 3}, {1, 1, 1}, {2, 2, 2, 1}} {
		constant := slices.Repeat([]uint8{7}, hyperspectral.Shape(shape).Pixels())
		m := fit(t, testkit.Must(hyperspectral.New(constant, shape...)), som.Options{Size: 6, Epochs: 1}, 0)
		picture := testkit.Must(m.SimilarityMap(somrpm.View{}))
		if !picture.Opaque() || picture.At(0, 0) != picture.At(shape[1]-1, shape[0]-1) || m.SOM.QuantisationError > 1e-13 {
			t.Errorf("%v: %v", shape, m)
		}
	}
}

func TestRealCubesHaveExactBMUs(t *testing.T) {
	for _, name := range []string{"poplar", "barley", "pines", "nanosims"} {
		cube := testkit.Must(cubefile.Open(testkit.RealData(t, "cubes/"+name+".npy")))
		m := fit(t, cube, som.Options{Epochs: 20})
		spectra := testkit.Must(testkit.Must(cube.Spectra()).Matrix())
		for i := 0; i < len(m.SOM.BMU); i += 37 {
			nearest := math.Inf(1)
			for k := range 400 {
				nearest = min(nearest, floats.Distance(spectra.RawRowView(i), m.SOM.Weights.RawRowView(k), 2))
			}
			testkit.WantClose(t, name+": the BMU's distance", m.SOM.Distances[i], nearest, 1e-12)
		}
	}
}

func TestAComposedModelEqualsAFittedOne(t *testing.T) {
	cube := testkit.Must(phantom(0).Cube.Preprocess(t.Context(), steps("tic,poisson")...))
	want := fit(t, cube, small, 0, 2)
	s := testkit.Must(som.Train(t.Context(), testkit.Must(cube.Spectra()), small))
	composed := &somrpm.SOMRPMModel{SOM: s, RPMModels: map[float64]*rpm.Model{}}
	for _, p := range []float64{2, 0} {
		composed.RPMModels[p] = testkit.Must(rpm.Fit(t.Context(), s.Weights, rpm.Options{Rigidity: p, Start: s.Lattice.Layout()}))
	}
	for _, m := range []*somrpm.SOMRPMModel{composed, testkit.Must(decode(encode(composed)))} {
		if _, err := m.SimilarityMap(somrpm.View{}); !errors.Is(err, somrpm.ErrNoImage) {
			t.Errorf("with no image, a map gives %v", err)
		}
		applied := testkit.Must(decode(encode(testkit.Must(m.Apply(t.Context(), cube, som.Options{})))))
		for _, view := range []somrpm.View{{}, {Rigidity: somrpm.Rigidity(2)}, {Scheme: render.Faithful}} {
			if !reflect.DeepEqual(testkit.Must(m.HistogramSOM(view)), testkit.Must(want.HistogramSOM(view))) ||
				!reflect.DeepEqual(testkit.Must(applied.SimilarityMap(view)), testkit.Must(want.SimilarityMap(view))) {
				t.Errorf("%+v gives another picture", view)
			}
		}
	}
	// A fitted model takes a further RPM, and a bare codebook serves too.
	want.RPMModels[-0.5] = testkit.Must(rpm.Fit(t.Context(), want.SOM.Weights, rpm.Options{Rigidity: -0.5}))
	if got := testkit.Must(decode(encode(want))).Rigidities(); !slices.Equal(got, []float64{0, -0.5, 2}) {
		t.Errorf("the rigidities are %v", got)
	}
	bare := testkit.Must(decode(encode(&somrpm.SOMRPMModel{SOM: &som.Model{Codebook: s.Codebook}})))
	if !slices.Equal(testkit.Must(bare.Apply(t.Context(), cube, som.Options{})).SOM.BMU, s.BMU) {
		t.Error("a codebook gives other neurons")
	}
}
