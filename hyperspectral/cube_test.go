package hyperspectral_test

import (
	"errors"
	"fmt"
	"log"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/naming"
	"github.com/somrpm/somrpm/internal/slicing"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/limits"
)

func matrix(cube *hyperspectral.Cube) *mat.Dense {
	return testkit.Must(testkit.Must(cube.Spectra()).Matrix())
}

func fingerprint(t *testing.T, cube *hyperspectral.Cube) string {
	return testkit.Must(cube.Fingerprint(t.Context()))
}

func TestEveryElementTypeGivesTheSameCube(t *testing.T) {
	want := fingerprint(t, testkit.Must(hyperspectral.FromMatrix(mat.NewDense(2, 2, []float64{1, 2, 3, 4}))))
	for _, values := range []any{
		[]float32{1, 2, 3, 4}, []float64{1, 2, 3, 4}, []int{1, 2, 3, 4}, []uint8{1, 2, 3, 4},
		[]int16{1, 2, 3, 4}, []uint16{1, 2, 3, 4}, []uint32{1, 2, 3, 4}, []int64{1, 2, 3, 4},
	} {
		if fingerprint(t, testkit.Must(hyperspectral.New(values, 1, 2, 2))) != want {
			t.Errorf("%T differs", values)
		}
	}
	if fingerprint(t, testkit.Must(hyperspectral.New([]int{1, 2, 3, 5}, 1, 2, 2))) == want {
		t.Error("other values have the same fingerprint")
	}
}

func TestMasksIntersect(t *testing.T) {
	cube := testkit.Must(hyperspectral.New([]int{0, 1, 2, 3, 4, 5}, 2, 3, 1))
	masked := testkit.Must(cube.WithMask(hyperspectral.NewMask(cube.Shape, func(p int) bool { return p != 2 })))
	masked = testkit.Must(masked.WithMask(hyperspectral.NewMask(cube.Shape, func(p int) bool { return p != 5 })))
	if got := matrix(masked).RawMatrix().Data; !slices.Equal(got, []float64{0, 1, 3, 4}) || cube.Mask() != nil {
		t.Errorf("got %v", got)
	}
	_, err := masked.WithMask(hyperspectral.NewMask(cube.Shape, func(p int) bool { return p == 2 }))
	testkit.WantError(t, err, "empty")
	_, err = cube.WithMask(hyperspectral.NewMask([]int{3, 2}, func(int) bool { return true }))
	testkit.WantError(t, err, "3×2", "2×3")
}

func TestBadCubes(t *testing.T) {
	_, err := hyperspectral.New([]float32{1, 2, 3}, 2, 2, 1)
	testkit.WantError(t, err, "needs 4 values, not 3")
	_, err = hyperspectral.New([]string{"a"}, 1, 1, 1)
	testkit.WantError(t, err, "[]string")
	_, err = hyperspectral.New([]float32{1}, 1)
	testkit.WantError(t, err, "rows, cols, channels")
	_, err = hyperspectral.FromMatrix(mat.NewDense(5, 2, nil), 2, 2)
	testkit.WantError(t, err, "5 pixels")

	cube := testkit.Must(hyperspectral.New([]float32{1, 2}, 1, 1, 2))
	_, err = cube.Spectrum(0, 1)
	testkit.WantError(t, err, "no pixel")
	info := cube.Info()
	info.Labels = []string{"one"}
	_, err = cube.WithInfo(info)
	testkit.WantError(t, err, "1 labels for 2 channels")
	cube.Shape[0] = 2
	_, err = cube.Spectra()
	testkit.WantError(t, err, "cannot be changed")
}

func TestPlanes(t *testing.T) {
	shape := hyperspectral.Shape{3, 4, 5}
	for axis, want := range map[hyperspectral.Axis]string{
		hyperspectral.Depth: "4×3: row 1, col 3, depth 2",
		hyperspectral.Row:   "5×4: row 2, col 1, depth 3",
		hyperspectral.Col:   "5×3: row 1, col 2, depth 3",
	} {
		p := testkit.Must(slicing.PlaneOf(shape, hyperspectral.Slice{Axis: axis, Index: 2}))
		if got := fmt.Sprintf("%d×%d: %s", p.Width, p.Height, naming.Pixel(shape, p.Pixel(3, 1))); got != want {
			t.Errorf("%s: %s, want %s", axis, got, want)
		}
	}
	_, err := slicing.PlaneOf(shape, hyperspectral.Slice{Index: 5})
	testkit.WantError(t, err, "0 to 4")
}

func TestPhantom(t *testing.T) {
	opts := hyperspectral.PhantomOptions{Rows: 64, Cols: 64, Channels: 40, Seed: 3}
	p := testkit.Must(hyperspectral.NewPhantom(opts))
	counts := matrix(p.Cube)
	for phase, markers := range p.Markers {
		var inside, outside, n float64
		for pixel, truth := range p.Truth {
			if v := counts.At(pixel, markers[0]); truth == phase {
				inside, n = inside+v, n+1
			} else {
				outside += v
			}
		}
		if !(inside/n > 8*outside/(64*64-n)) {
			t.Errorf("%s does not stand out in its marker", p.Phases[phase])
		}
	}
	same := testkit.Must(hyperspectral.NewPhantom(opts))
	opts.Seed++
	if want := fingerprint(t, p.Cube); fingerprint(t, same.Cube) != want || fingerprint(t, testkit.Must(hyperspectral.NewPhantom(opts)).Cube) == want {
		t.Error("the phantom must follow its seed, and nothing else")
	}
}

func ExampleNew() {
	// Two rows, one column, three channels.
	cube, err := hyperspectral.New([]float32{1, 0, 7, 2, 0, 9}, 2, 1, 3)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(cube)
	fmt.Println(cube.Spectrum(1, 0))
	// Output:
	// 2×1 pixels × 3 channels of float32
	// [2 0 9] <nil>
}

// The value is worked out from the definition in docs/model-file.md, by .ci/check_model.py's function.
func TestFingerprintNeverChanges(t *testing.T) {
	cube := testkit.Must(hyperspectral.New(tabular.RowMajor(300*700), 10, 30, 700))
	for _, threads := range []int{1, 3} {
		fresh := testkit.Must(cube.Crop([]int{0, 0}, cube.Shape))
		got := testkit.Must(fresh.Fingerprint(limits.With(t.Context(), limits.Limits{Threads: threads})))
		if got != "efa93bf43a62fa1090d7f6bd4a7e0d21" {
			t.Errorf("%d threads give %s", threads, got)
		}
	}
}

func TestNoCopyOfADescriptionChangesTheCube(t *testing.T) {
	cube := cubetest.Described(awkward(), func(info *hyperspectral.Info) { info.BadChannels = []int{0} })
	view := testkit.Must(preprocess(t, cube, "poisson"))
	want := fmt.Sprint(cube.Info().Labels, cube.Info().BadChannels, matrix(view))
	info, steps := cube.Info(), view.Steps()
	info.Labels[0], info.BadChannels[0], info.Shape[1], steps[1].Scale[1] = "x", 2, 9, 0
	if got := fmt.Sprint(cube.Info().Labels, cube.Info().BadChannels, matrix(view)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	_, err := view.WithInfo(view.Info())
	testkit.WantError(t, err, "preprocessed", "Original")
}

func TestImagesOfAMaskedCube(t *testing.T) {
	const pixels, channels = 6000, 16 // several batches
	rng := testkit.Rand(1)
	values := testkit.Noise(rng, pixels, channels)
	mask := hyperspectral.NewMask([]int{60, 100}, func(int) bool { return rng.IntN(3) > 0 })
	cube := testkit.Must(cubetest.Of(values, 60, 100).WithMask(mask))
	totals, images := testkit.Must(cube.Totals(t.Context())), testkit.Must(cube.ChannelImages(t.Context(), 5, 2))
	for pixel := range pixels {
		row := values.RawRowView(pixel)
		want := []float64{floats.Sum(row), row[5], row[2]}
		if !mask.Has(pixel) {
			want = slices.Repeat([]float64{math.NaN()}, 3)
		}
		if got := []float64{totals[pixel], images[0][pixel], images[1][pixel]}; !floats.Same(got, want) {
			t.Fatalf("pixel %d has %v, want %v", pixel, got, want)
		}
	}
}

func TestFingerprintNoticesAChange(t *testing.T) {
	values := mat.NewDense(2, 2, []float64{1, 2, 3, math.Inf(1)})
	cube := cubetest.Of(values)
	first := testkit.Must(cube.Fingerprint(t.Context()))
	if unusable := testkit.Must(cube.UnusableChannels(t.Context())); !slices.Equal(unusable, []int{1}) {
		t.Errorf("the unusable channels are %v", unusable)
	}
	if again := testkit.Must(cube.Fingerprint(t.Context())); again != first {
		t.Errorf("%s became %s", first, again)
	}
	values.Set(0, 0, 9)
	if err := cube.CheckUnchanged(t.Context()); !errors.Is(err, hyperspectral.ErrChanged) {
		t.Errorf("after a change: %v", err)
	}
}
