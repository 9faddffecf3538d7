package somrpm_test

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/som"
)

var onInk = roi.Rectangle{X0: 5, Y0: 26, X1: 20, Y1: 29}

func TestRegionViews(t *testing.T) {
	m := fit(t, phantom(0).Cube, small, 0)
	region := testkit.Must(m.SelectROI("ink", roi.Options{TopP: 0.9}, onInk))
	whole, part := testkit.Must(m.SimilarityMap(somrpm.View{})), testkit.Must(m.SimilarityMap(somrpm.View{Region: "ink"}))
	weights, row := testkit.Must(m.BMUWeights("ink")), 0
	for pixel, inside := range cubetest.Kept(region.Mask) {
		if got := part.NRGBAAt(pixel%60, pixel/60); inside != (got == whole.NRGBAAt(pixel%60, pixel/60)) || inside != (got.A != 0) {
			t.Fatalf("pixel %d is %v", pixel, got)
		}
		if inside {
			if !slices.Equal(mat.Row(nil, row, weights), m.SOM.Weights.RawRowView(int(m.SOM.BMU[pixel]))) {
				t.Fatalf("pixel %d has other weights", pixel)
			}
			row++
		}
	}
	for k, colour := range testkit.Must(m.Palette(somrpm.View{Region: "ink"})) {
		if slices.Contains(region.Neurons, k) != (colour.A != 0) {
			t.Errorf("neuron %d is %v", k, colour)
		}
	}
}

func TestFailuresLeaveTheModelAsItWas(t *testing.T) {
	m := fit(t, phantom(0).Cube, small, 0)
	testkit.Must(m.SelectROI("ink", roi.Options{}, onInk))
	before := encode(m)
	_, err := m.SelectROI("ink", roi.Options{Rigidity: somrpm.Rigidity(5)})
	testkit.WantError(t, err, "rigidity 5")
	_, err = m.SelectROI("inc", roi.Options{})
	testkit.WantError(t, err, `"inc"`, `"ink"`)
	_, err = m.SelectROI("ink", roi.Options{}, roi.Circle{X: 500, R: 3})
	testkit.WantError(t, err, "outside")
	if !bytes.Equal(before, encode(m)) {
		t.Error("the model changed")
	}

	other := fit(t, phantom(0).Cube, som.Options{Size: 6, Epochs: 2})
	err = other.SetRegions(m.Regions())
	testkit.WantError(t, err, "another SOM")
}

func TestOnlyTheOwnCubeGivesSpectra(t *testing.T) {
	values := testkit.Noise(testkit.Rand(1), 24, 3)
	cube := testkit.Must(hyperspectral.FromMatrix(values, 4, 6))
	m := fit(t, without(cube, func(pixel int) bool { return pixel == 0 }), small)
	testkit.Must(m.SelectROI("r", roi.Options{Type: roi.Selection}, roi.Rectangle{X1: 2, Y1: 1}))
	if s := testkit.Must(m.Spectrum(t.Context(), cube, "r")); !slices.Equal(s.Mean, values.RawRowView(1)) {
		t.Errorf("mean %v", s.Mean)
	}
	values.Set(23, 2, 0)
	_, err := m.Spectrum(t.Context(), testkit.Must(hyperspectral.FromMatrix(values, 4, 6)), "r")
	testkit.WantError(t, err, "not the cube", "values differ")
}

func TestApplyToTheTrainingCube(t *testing.T) {
	cube := without(phantom(0).Cube, func(pixel int) bool { return pixel%11 == 0 })
	m := fit(t, cube, small, 0, 1)
	testkit.Must(m.SelectROI("ink", roi.Options{TopP: 0.9, DistThreshold: 0.05, Invert: true}, onInk))
	testkit.Must(m.SelectROI("drawn", roi.Options{Type: roi.Selection}, onInk))
	applied := testkit.Must(m.Apply(t.Context(), cube, som.Options{}))
	if !reflect.DeepEqual(applied.SOM, m.SOM) || !reflect.DeepEqual(applied.Regions()[0].Mask, m.Regions()[1].Mask) || len(applied.Regions()) != 1 {
		t.Errorf("applied:\n%v\ntrained:\n%v", applied, m)
	}
	if !reflect.DeepEqual(testkit.Must(applied.SimilarityMap(somrpm.View{})), testkit.Must(m.SimilarityMap(somrpm.View{}))) {
		t.Error("the colours differ")
	}
	faithful := somrpm.View{Scheme: render.Faithful}
	other := testkit.Must(decode(encode(testkit.Must(m.Apply(t.Context(), phantom(2).Cube, som.Options{})))))
	if !slices.Equal(testkit.Must(other.Palette(faithful)), testkit.Must(m.Palette(faithful))) {
		t.Error("the faithful colours follow the new cube")
	}
	applied = testkit.Must(decode(encode(applied)))
	looser := roi.Options{TopP: 0.5}
	if !reflect.DeepEqual(testkit.Must(applied.SelectROI("ink", looser)).Mask, testkit.Must(m.SelectROI("ink", looser)).Mask) {
		t.Error("a transferred region reselects differently")
	}
}

func TestApplyNeedsTheSameChannels(t *testing.T) {
	cube := phantom(0).Cube
	m := fit(t, cube, small)
	_, err := m.Apply(t.Context(), testkit.Must(hyperspectral.New([]float32{1, 2}, 1, 1, 2)), som.Options{})
	testkit.WantError(t, err, "2 channels", "30")
	cube = cubetest.Described(cube, func(info *hyperspectral.Info) { info.Labels[3] += "000" })
	testkit.Must(m.Apply(t.Context(), cube, som.Options{}))
	cube = cubetest.Described(cube, func(info *hyperspectral.Info) { info.Labels[4] = "Na+" })
	_, err = m.Apply(t.Context(), cube, som.Options{})
	testkit.WantError(t, err, "labels differ", "channel 4", "Na+", "16.00")
}

func TestPreprocessingIsRepeatedExactlyOnce(t *testing.T) {
	raw := cubetest.Described(phantom(0).Cube, func(info *hyperspectral.Info) { info.BadChannels = []int{4} })
	processed := testkit.Must(raw.Preprocess(t.Context(), testkit.Must(hyperspectral.ParseSteps("channels=0-19,tic,sqrt,standardise"))...))
	m := testkit.Must(decode(encode(fit(t, processed, small))))
	if _, channels := m.SOM.Weights.Dims(); channels != 19 || m.Info().Channels != 30 {
		t.Fatalf("%d channels of %v", channels, m.Info())
	}
	for _, cube := range []*hyperspectral.Cube{raw, processed} {
		if applied := testkit.Must(m.Apply(t.Context(), cube, som.Options{})); !reflect.DeepEqual(applied.SOM, m.SOM) {
			t.Errorf("applied: %v", applied)
		}
	}
	// On a part of the cube, constants fitted afresh would give other distances.
	top := testkit.Must(m.Apply(t.Context(), testkit.Must(raw.Crop([]int{0, 0}, []int{10, 60})), som.Options{}))
	if !slices.Equal(top.SOM.Distances, m.SOM.Distances[:600]) {
		t.Error("the constants were not kept")
	}
	testkit.Must(m.SelectROI("one", roi.Options{Type: roi.Selection}, roi.Rectangle{X1: 1, Y1: 1}))
	if s := testkit.Must(m.Spectrum(t.Context(), processed, "one")); !slices.Equal(s.Mean, slices.Replace(testkit.Must(phantom(0).Cube.Spectrum(0, 0)), 4, 5, 0)) {
		t.Errorf("%v is not in the original units", s.Mean)
	}
	other := cubetest.Described(raw, func(info *hyperspectral.Info) { info.BadChannels = []int{4, 7, 25} })
	_, err := m.Apply(t.Context(), other, som.Options{})
	testkit.WantError(t, err, "channel 7", "bad")
	if _, channels := fit(t, raw, small).SOM.Weights.Dims(); channels != 29 {
		t.Errorf("a plain fit has %d channels", channels)
	}
}

func TestADroppedChannelMayHoldNaN(t *testing.T) {
	clean := phantom(0).Cube
	values := testkit.Must(testkit.Must(clean.Spectra()).Matrix())
	values.Set(27*60+10, 28, math.NaN())
	values.Set(0, 29, math.Inf(1))
	cube := testkit.Must(hyperspectral.FromMatrix(values, clean.Shape...))
	m := fit(t, testkit.Must(cube.Preprocess(t.Context(), testkit.Must(hyperspectral.ParseSteps("channels=0-19"))...)), small, 0)
	region := testkit.Must(m.SelectROI("ink", roi.Options{Type: roi.Selection}, onInk))

	want := testkit.Must(roi.Summarise(t.Context(), clean, region)).Mean
	want[28], want[29] = 0, 0
	if got := testkit.Must(m.Spectrum(t.Context(), cube, "ink")).Mean; !slices.Equal(got, want) {
		t.Errorf("the mean is %v, not %v", got, want)
	}
	if c := testkit.Must(m.Compare(t.Context(), cube, roi.CompareOptions{}, "ink")); !slices.Equal(c.Spectra[0].Mean, want) {
		t.Errorf("the compared mean is %v, not %v", c.Spectra[0].Mean, want)
	}
}

func TestEditsTouchOneRegion(t *testing.T) {
	m := fit(t, phantom(0).Cube, small, 0)
	tuned := roi.Options{TopP: 0.9, DistThreshold: 0.05}
	first := testkit.Must(m.SelectROI("a", tuned, onInk))
	before := *m
	renamed := testkit.Must(m.RenameROI("a", "b"))
	second := testkit.Must(m.SelectROI("a", roi.Options{}, roi.Circle{X: 9, Y: 9, R: 2}))
	if renamed.ID != first.ID || second.ID == first.ID || len(before.Regions()) != 1 {
		t.Errorf("IDs %d, %d and %d; the earlier copy has %v", first.ID, renamed.ID, second.ID, regions.Names(before.Regions()))
	}
	_, err := m.RenameROI("b", "a")
	testkit.WantError(t, err, `already a region "a"`)

	second.Name, second.Neurons[0] = "mine to change", -1
	testkit.Must(m.SelectROI("b", roi.Options{Type: roi.Selection}))
	testkit.Must(m.ExtendROI("b", roi.Circle{X: 40, Y: 9, R: 2}))
	b := testkit.Must(testkit.Must(decode(encode(m))).Region("b"))
	if len(b.Shapes) != 2 || b.Tuning.TopP != tuned.TopP || b.Tuning.DistThreshold != tuned.DistThreshold {
		t.Errorf("%v has the tuning %+v", b, b.Tuning)
	}
}
