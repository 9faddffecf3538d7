package hyperspectral_test

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"log"
	"math"
	"slices"
	"testing"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

func preprocess(t *testing.T, cube *hyperspectral.Cube, steps string) (*hyperspectral.Cube, error) {
	parsed, err := hyperspectral.ParseSteps(steps)
	if err != nil {
		return nil, err
	}
	return cube.Preprocess(t.Context(), parsed...)
}

// awkward has an empty pixel, an empty channel, and a masked pixel that would spoil any constant.
func awkward() *hyperspectral.Cube {
	cube := testkit.Must(hyperspectral.New([]float64{3, 0, 4, 0, 0, 0, 9, 0, -16, math.NaN(), 1e9, 1e9}, 1, 4, 3))
	return cubetest.Described(cube, func(info *hyperspectral.Info) {
		info.Labels, info.Mask = []string{"10", "20.5", "30"}, hyperspectral.NewMask(cube.Shape, func(pixel int) bool { return pixel < 3 })
	})
}

func TestSteps(t *testing.T) {
	r3, r337, a, b := math.Sqrt(3), math.Sqrt(337), math.Sqrt(21), math.Sqrt(112)
	for steps, want := range map[string][][]float64{
		"tic":                     {{3. / 7, 0, 4. / 7}, {0, 0, 0}, {9. / 25, 0, -16. / 25}},
		"l2":                      {{0.6, 0, 0.8}, {0, 0, 0}, {9 / r337, 0, -16 / r337}},
		"rms":                     {{0.6 * r3, 0, 0.8 * r3}, {0, 0, 0}, {9 * r3 / r337, 0, -16 * r3 / r337}},
		"sqrt":                    {{r3, 0, 2}, {0, 0, 0}, {3, 0, -4}},
		"log1p":                   {{math.Log(4), 0, math.Log(5)}, {0, 0, 0}, {math.Log(10), 0, -math.Log(17)}},
		"poisson":                 {{1.5, 0, 2}, {0, 0, 0}, {4.5, 0, -8}},
		"Standardize":             {{-1 / a, 0, 8 / b}, {-4 / a, 0, 4 / b}, {5 / a, 0, -12 / b}},
		"channels=2+0,sqrt":       {{r3, 2}, {0, 0}, {3, -4}},
		"range=20-99,channels=2":  {{4}, {0}, {-16}},
		"sqrt, channels=0-1, tic": {{1, 0}, {0, 0}, {1, 0}},
	} {
		cube := awkward()
		processed := testkit.Must(preprocess(t, cube, steps))
		testkit.WantMatrix(t, steps, matrix(processed), testkit.Rows(want), 1e-15)
		testkit.WantMatrix(t, steps+", undone", matrix(processed.Original()), matrix(awkward()), 0)
		testkit.WantMatrix(t, steps+", repeated", matrix(testkit.Must(processed.Repeat(t.Context(), processed.Steps()))), matrix(processed), 0)
	}
	if got := testkit.Must(preprocess(t, awkward(), "range=15-40")).Info().Labels; !slices.Equal(got, []string{"20.5", "30"}) {
		t.Errorf("labels %q", got)
	}
}

func TestBadSteps(t *testing.T) {
	for steps, phrase := range map[string]string{
		"smooth": "poisson", "tic,": "no name", "tic=1": "take a value", "channels": "take a value", "channels=2-1": "cannot read",
		"channels=3": "0 to 2", "range=40-50": "no channel", "channels=0,channels=1": "no channels", "channels=0-1e12": "cannot read",
		"channels=-1": "cannot read", "derivative=3": "1 or 2", "derivative=1:4": "odd", "baseline=5": "the 3 that", "baseline=0": "cannot read",
	} {
		_, err := preprocess(t, awkward(), steps)
		testkit.WantError(t, err, phrase)
	}
	cube := testkit.Must(hyperspectral.New([]float64{1, 2, 3, 4, 5, math.Inf(1)}, 1, 2, 3))
	spectra := testkit.Must(cube.Spectra())
	_, err := tabular.ReadMoments(t.Context(), spectra)
	testkit.WantError(t, spectra.Locate(err), "col 1", "+Inf", "channel 2")
}

func TestCropAndBin(t *testing.T) {
	cube := testkit.Must(hyperspectral.New([]int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, 3, 4, 1))
	cube = cubetest.Described(cube, func(info *hyperspectral.Info) {
		info.PixelSize, info.Mask = 1, hyperspectral.NewMask(cube.Shape, func(pixel int) bool { return pixel != 0 && pixel < 10 })
	})
	cropped := testkit.Must(cube.Crop([]int{1, 1}, []int{3, 3}))
	if got := matrix(cropped).RawMatrix().Data; !slices.Equal(got, []float64{6, 7, 10}) || cropped.Shape.String() != "2×2" {
		t.Errorf("cropped: %v", got)
	}
	binned := testkit.Must(cube.Bin(2, 2))
	testkit.WantMatrix(t, "binned", matrix(binned), testkit.Rows([][]float64{{13 * 4. / 3}, {22}, {38}}), 1e-15)
	if binned.Mask().Has(3) || binned.Info().PixelSize != 2 {
		t.Errorf("%#v", binned.Info())
	}
	_, err := cube.Crop([]int{0, 0}, []int{4, 4})
	testkit.WantError(t, err, "3×4")
	_, err = cube.Bin(2)
	testkit.WantError(t, err, "cannot bin")
}

func TestFromImage(t *testing.T) {
	picture := image.NewNRGBA(image.Rect(5, 5, 7, 6))
	picture.Set(6, 5, color.NRGBA{255, 0, 17, 255})
	if got := matrix(testkit.Must(hyperspectral.FromImage(picture))).RawMatrix().Data; !slices.Equal(got, []float64{255, 0, 17}) {
		t.Errorf("got %v", got)
	}
}

func ExampleCube_Preprocess() {
	cube, err := hyperspectral.New([]uint8{9, 16, 0, 0}, 1, 2, 2)
	if err != nil {
		log.Fatal(err)
	}
	cube, err = cube.Preprocess(context.Background(), hyperspectral.Step{Kind: hyperspectral.TIC}, hyperspectral.Step{Kind: hyperspectral.Sqrt})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(cube.Spectrum(0, 0))
	fmt.Println(cube.Original().Spectrum(0, 0))
	// Output:
	// [0.6 0.8] <nil>
	// [9 16] <nil>
}
