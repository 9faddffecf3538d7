package somrpm_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/metrics"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/som"
)

func called(name string, cube *hyperspectral.Cube) *hyperspectral.Cube {
	return cubetest.Described(cube, func(info *hyperspectral.Info) { info.Name = name })
}

func wholeAndCrop() hyperspectral.Cubes {
	whole := cubetest.Of(testkit.NewScene(1, 72, 72, 120, 40).Counts, 72, 72)
	return hyperspectral.Cubes{called("whole.npy", whole), called("crop.npy", testkit.Must(whole.Crop([]int{12, 24}, []int{48, 60})))}
}

func fitTogether(t *testing.T, cubes hyperspectral.Cubes, steps string) (*somrpm.SOMRPMModel, error) {
	return somrpm.FitTogether(t.Context(), cubes, somrpm.Recipe{Steps: cubetest.Steps(steps), SOM: som.Options{Size: 6, Epochs: 15}})
}

func TestACropGetsTheSameNeurons(t *testing.T) {
	// Denoising looks at a pixel's surroundings, which a crop cuts.
	for steps, least := range map[string]float64{"sqrt": 1, "tic,standardise": 1, "denoise,tic,sqrt": 0.7} {
		images := testkit.Must(fitTogether(t, wholeAndCrop(), steps)).Images()
		whole, same := images[0].BMU(), 0
		for pixel, k := range images[1].BMU() {
			if k == whole[(12+pixel/36)*72+24+pixel%36] {
				same++
			}
		}
		if float64(same) < least*36*36 {
			t.Errorf("%s: %d of %d pixels have the same neuron", steps, same, 36*36)
		}
	}
}

func TestSeveralImagesAndTheirRegionsAreSaved(t *testing.T) {
	cubes := wholeAndCrop()
	m := testkit.Must(fitTogether(t, cubes, "denoise,sqrt"))
	testkit.Must(m.SelectROI("like", roi.Options{}, roi.On{Image: "crop", Shape: roi.Rectangle{X1: 5, Y1: 5}}))
	testkit.Must(m.SelectROI("just", roi.Options{Type: roi.Selection}, roi.On{Image: "crop", Shape: roi.Rectangle{X1: 5, Y1: 5}}))
	loaded := testkit.Must(decode(encode(m)))
	before := m.Images()
	for i, image := range loaded.Images() {
		applied := testkit.Must(loaded.Apply(t.Context(), cubes[i], som.Options{}))
		if !slices.Equal(image.BMU(), before[i].BMU()) || !slices.Equal(applied.SOM.BMU, image.BMU()) {
			t.Errorf("%s has other neurons", image.Name())
		}
		like, just := testkit.Must(image.Region("like")), testkit.Must(image.Region("just"))
		if !reflect.DeepEqual(like.Mask, testkit.Must(before[i].Region("like")).Mask) || like.Mask.Count() == 0 || just.Mask.Count() != 25*i {
			t.Errorf("%s has %v and %v", image.Name(), like, just)
		}
	}
	_, err := m.Bind(t.Context(), cubes[0])
	testkit.WantError(t, err, "crop is missing")
}

func TestCubesThatDisagreeAreRefused(t *testing.T) {
	cubes := wholeAndCrop()
	_, err := fitTogether(t, hyperspectral.Cubes{cubes[0], called("Whole.mat", cubes[1])}, "sqrt")
	testkit.WantError(t, err, "whole.npy and Whole.mat", "stem")

	for i := range cubes {
		cubes[i] = cubetest.Described(cubes[i], func(info *hyperspectral.Info) {
			for c := range info.Channels {
				info.Labels = append(info.Labels, fmt.Sprint(c+i*(c/7)))
			}
		})
	}
	_, err = fitTogether(t, cubes, "sqrt")
	testkit.WantError(t, err, `channel 7 is "8" in crop, but "7" in whole`)
}

func TestNoCallCoversJustOneOfSeveralImages(t *testing.T) {
	cubes := wholeAndCrop()
	m, corner := testkit.Must(fitTogether(t, cubes, "sqrt")), roi.Rectangle{X1: 5, Y1: 4}
	_, err := m.SelectROI("r", roi.Options{}, corner)
	testkit.WantError(t, err, "whole", "crop", "roi.On")
	testkit.Must(m.SelectROI("r", roi.Options{Type: roi.Selection}, roi.On{Image: "whole", Shape: corner}))
	region := testkit.Must(m.ExtendROI("r", roi.On{Image: "crop", Shape: corner}))
	if region.Mask.Count() != 40 || len(m.SOM.BMU) != 72*72+36*36 || m.Info().Shape != nil {
		t.Errorf("got %v, in\n%v", region, m)
	}
	failure := func(_ any, err error) error { return err }
	for name, err := range map[string]error{
		"BMU":           failure(m.BMU()),
		"BMUWeights":    failure(m.BMUWeights("r")),
		"SimilarityMap": failure(m.SimilarityMap(somrpm.View{})),
		"HistogramSOM":  failure(m.HistogramSOM(somrpm.View{})),
		"Spectrum":      failure(m.Spectrum(t.Context(), cubes[0], "r")),
		"Compare":       failure(m.Compare(t.Context(), cubes[0], roi.CompareOptions{}, "r")),
		"Fidelity":      failure(m.Fidelity(t.Context(), cubes[0], metrics.FidelityOptions{})),
	} {
		if !errors.Is(err, somrpm.ErrSeveralImages) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if picture := testkit.Must(m.SimilarityMap(somrpm.View{Image: "crop"})); picture.Rect.Dx() != 36 {
		t.Errorf("the crop's map is %v", picture.Rect)
	}
	want := 0.0
	for pixel := range 20 {
		for _, cube := range cubes {
			want += testkit.Must(cube.Spectrum(pixel/5, pixel%5))[3] / 40
		}
	}
	bound := testkit.Must(m.Bind(t.Context(), cubes[1], cubes[0]))
	testkit.WantClose(t, "the mean over both", testkit.Must(bound.Spectrum(t.Context(), "r")).Mean[3], want, 1e-12)
}
