package hyperspectral_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

func onePixel(values []float64, labels ...string) *hyperspectral.Cube {
	cube := testkit.Must(hyperspectral.New(values, 1, 1, len(values)))
	return cubetest.Described(cube, func(info *hyperspectral.Info) { info.Labels = labels })
}

// bandOn returns the exact integral, over each channel of a grid, of a band on a sloping ground.
func bandOn(first, step float64, channels int) *hyperspectral.Cube {
	integral := func(x float64) float64 { return 1000*math.Erf((x-500)/6) + 5*x + 0.001*x*x }
	var values []float64
	var labels []string
	for c := range channels {
		x := first + step*float64(c)
		values, labels = append(values, math.Abs(integral(x+step/2)-integral(x-step/2))), append(labels, fmt.Sprint(x))
	}
	return onePixel(values, labels...)
}

func TestGridsAreResampled(t *testing.T) {
	standard := bandOn(400, 2, 101)
	want := cubetest.Values(standard)
	for name, c := range map[string]struct {
		cube     *hyperspectral.Cube
		keepsSum bool
	}{
		"reversed":             {bandOn(600, -2, 101), true},
		"shifted":              {bandOn(400.8, 2, 101), true},
		"reversed and shifted": {bandOn(599.3, -2, 101), true},
		"finer":                {bandOn(400, 1.25, 161), true},
		"shifted by channels":  {bandOn(405, 2, 101), false},
	} {
		cubes := testkit.Must(hyperspectral.Cubes{standard, c.cube}.OpenAll(t.Context(), hyperspectral.Reading{}))
		testkit.Check(cubes.Check())
		got := cubetest.Values(cubes[1])
		if worst := floats.Distance(got, want, math.Inf(1)); worst > 0.01*slices.Max(want) {
			t.Errorf("%s: a channel is off by %v", name, worst)
		}
		if c.keepsSum {
			testkit.WantClose(t, name, floats.Sum(got), floats.Sum(cubetest.Values(c.cube)), 1e-8)
		} else if !strings.Contains(cubes[1].String(), "leaving out 2") {
			t.Errorf("%s: it is %v", name, cubes[1])
		}
	}
}

func TestChannelsAreMatchedByName(t *testing.T) {
	standard := onePixel([]float64{0, 0, 0}, "Fe", "Ca", "Si").Info()
	cube := cubetest.Described(onePixel([]float64{1, 2, 3}, "Si", "Fe", "Ca"), func(info *hyperspectral.Info) {
		info.BadChannels = []int{0}
	})
	got := testkit.Must(cube.Conform(t.Context(), standard))
	if text := fmt.Sprint(testkit.Must(got.Spectrum(0, 0)), got.Info().BadChannels); text != "[2 3 0] [2]" {
		t.Errorf("got %s", text)
	}
}

func TestOtherChannelsDoNotConform(t *testing.T) {
	three := []float64{1, 2, 3}
	for name, cubes := range map[string]hyperspectral.Cubes{
		"another range": {bandOn(400, 2, 101), bandOn(440, 2, 101)},
		"another name":  {onePixel(three, "Fe", "Ca", "Si"), onePixel(three, "Si", "Fe", "Mg")},
		"a name twice":  {onePixel(three, "Fe", "Fe", "Si"), onePixel(three, "Si", "Fe", "Fe")},
		"other peaks":   {onePixel(three, "23", "39", "184.07"), onePixel(three, "23", "39", "184.2")},
	} {
		if testkit.Must(cubes.OpenAll(t.Context(), hyperspectral.Reading{})).Check() == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestSumsHideNoMissingValueAndNoLoss(t *testing.T) {
	values := []float64{1, 2, 3, 4, 10, 1, -9999, 3, 4, 10, 1, 2, math.NaN(), 4, 10, -1200, -900, 3, 4, 2093}
	cube := cubetest.Described(testkit.Must(hyperspectral.New(values, 1, 4, 5)), func(info *hyperspectral.Info) {
		info.Labels = []string{"1", "2", "3", "4", "5"}
	})
	summed := testkit.Must(cube.SumBins([]hyperspectral.Bin{{Low: 0, High: 2.5}, {Low: 2.5, High: 4.5}}))
	if got := fmt.Sprint(cubetest.Values(summed)); got != "[3 7 NaN 7 3 NaN -2100 7]" {
		t.Errorf("got %s", got)
	}
	first := testkit.Must(cube.WithMask(hyperspectral.NewMask(cube.Shape, func(pixel int) bool { return pixel < 3 })))
	notes := testkit.Must(first.SumBins([]hyperspectral.Bin{{Low: 0, High: 4.5}})).Info().Notes
	if fmt.Sprint(notes) != "[50% of the intensity falls in no bin]" {
		t.Errorf("the notes are %q", notes)
	}
}
