// Package cubetest holds what the tests of the cube formats share.
package cubetest

import (
	"context"
	"io"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/npy"
	"github.com/somrpm/somrpm/internal/atomicfile"
	"github.com/somrpm/somrpm/internal/testkit"
)

// Values returns all of a cube's values, masked or not, and closes it.
func Values(cube *hyperspectral.Cube) []float64 {
	defer cube.Close()
	values := make([]float64, cube.Shape.Pixels()*cube.Channels)
	testkit.Check(cube.ReadPixels(values, 0))
	return values
}

// WantCounting fails unless a cube has the shape, and values that count up from 0. It closes the cube.
func WantCounting(t *testing.T, cube *hyperspectral.Cube, shape ...int) {
	t.Helper()
	if !slices.Equal(append(slices.Clone(cube.Shape), cube.Channels), shape) {
		t.Errorf("%s is %v, want %v", cube.Info().Name, cube, shape)
	}
	for i, v := range Values(cube) {
		if v != float64(i) {
			t.Errorf("%s: value %d is %v", cube.Info().Name, i, v)
			return
		}
	}
}

// WithinMemory fails if a function of a small file allocates more than any of the readers' limits allows.
func WithinMemory(t *testing.T, do func()) {
	const limit = 1 << 30
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	before := sample[0].Value.Uint64()
	do()
	metrics.Read(sample)
	if sample[0].Value.Uint64()-before > limit {
		t.Errorf("allocated %d bytes", sample[0].Value.Uint64()-before)
	}
}

// Survive opens any file in some ways. Each must give an error that names it, or a consistent cube.
func Survive(t *testing.T, path string, opens ...func(string) (*hyperspectral.Cube, error)) {
	for _, open := range opens {
		WithinMemory(t, func() {
			cube, err := open(path)
			if err != nil {
				if !strings.Contains(err.Error(), path) {
					t.Errorf("%q does not name the file", err)
				}
				return
			}
			defer cube.Close()
			spectra := testkit.Must(cube.Spectra())
			samples, channels := spectra.Dims()
			for _, sample := range []int{0, samples / 2, samples - 1} {
				_ = spectra.ReadRows(make([]float64, channels), sample) // damage within compressed values shows only now
			}
		})
	}
}

// Described returns a cube with its description changed.
func Described(cube *hyperspectral.Cube, change func(*hyperspectral.Info)) *hyperspectral.Cube {
	info := cube.Info()
	change(&info)
	return testkit.Must(cube.WithInfo(info))
}

// Kept returns a flag for each of a mask's pixels.
func Kept(mask *hyperspectral.Mask) (flags []bool) {
	for pixel := range mask.Shape().Pixels() {
		flags = append(flags, mask.Has(pixel))
	}
	return flags
}

// Opener returns a function that opens files in one way.
func Opener(format hyperspectral.Format, how hyperspectral.Reading) func(string) (*hyperspectral.Cube, error) {
	return func(path string) (*hyperspectral.Cube, error) { return format.Open(context.Background(), path, how) }
}

// Of returns a matrix of pixels × channels as a cube.
func Of(values mat.Matrix, shape ...int) *hyperspectral.Cube {
	return testkit.Must(hyperspectral.FromMatrix(values, shape...))
}

// Matrix returns a copy of all of a cube's values, masked or not.
func Matrix(cube *hyperspectral.Cube) *mat.Dense {
	m := mat.NewDense(cube.Shape.Pixels(), cube.Channels, nil)
	testkit.Check(cube.ReadPixels(m.RawMatrix().Data, 0))
	return m
}

// Steps parses a list of steps.
func Steps(text string) hyperspectral.Steps { return testkit.Must(hyperspectral.ParseSteps(text)) }

// WantCountingFiles is WantCounting for each file of an extension that testdata/reference/counting.py wrote.
func WantCountingFiles(t *testing.T, open func(string) (*hyperspectral.Cube, error), extension string) {
	paths := testkit.Must(filepath.Glob(testkit.Path("reference/counting-*" + extension)))
	if len(paths) == 0 {
		t.Fatal("there are none")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { WantCounting(t, testkit.Must(open(path)), 5, 6, 4) })
	}
}

// WantHalvesRefused fails if the first half of any of those files opens.
func WantHalvesRefused(t *testing.T, open func(string) (*hyperspectral.Cube, error), extension string) {
	for _, whole := range testkit.Contents("reference/counting-*" + extension) {
		if cube, err := open(testkit.WriteFile(t, "a"+extension, whole[:len(whole)/2])); err == nil {
			t.Errorf("half of %d bytes gave %v", len(whole), cube)
		}
	}
}

// SaveMask writes a mask as a .npy file.
func SaveMask(path string, mask *hyperspectral.Mask) error {
	return atomicfile.Write(path, func(w io.Writer) error { return npy.WriteMask(w, mask) })
}
