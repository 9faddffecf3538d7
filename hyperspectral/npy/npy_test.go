package npy_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/npy"
	"github.com/somrpm/somrpm/internal/atomicfile"
	"github.com/somrpm/somrpm/internal/npyfile"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

func values(cube *hyperspectral.Cube) []float64 {
	return testkit.Must(testkit.Must(cube.Spectra()).Matrix()).RawMatrix().Data
}

func TestReadsWhatNumPyWrites(t *testing.T) {
	for name, want := range map[string]string{
		"little-c":       "2×3 pixels × 4 channels of float32",
		"big-fortran":    "2×3 pixels × 4 channels of int16",
		"half-version3":  "2×3 pixels × 4 channels of float16",
		"volume-fortran": "2×3×2 pixels × 2 channels of float64",
	} {
		cube := testkit.Must(cubetest.Opener(npy.Format(), hyperspectral.Reading{})(testkit.Path("reference/" + name + ".npy")))
		if cube.String() != want {
			t.Errorf("%s: %v", name, cube)
		}
		path := filepath.Join(t.TempDir(), "copy.npy")
		testkit.Check(npy.Save(t.Context(), path, cube))
		for i, v := range append(values(cube), values(testkit.Must(cubetest.Opener(npy.Format(), hyperspectral.Reading{})(path)))...) {
			if v != float64(i%24) {
				t.Fatalf("%s: value %d is %v", name, i, v)
			}
		}
	}
}

func TestMasksAndMatrices(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.npy")
	mask := testkit.Must(npy.LoadMask(testkit.Path("reference/mask-fortran.npy")))
	testkit.Check(cubetest.SaveMask(path, mask))
	if !slices.Equal(cubetest.Kept(mask), []bool{true, true, false, false, false, true}) || !reflect.DeepEqual(testkit.Must(npy.LoadMask(path)), mask) {
		t.Errorf("mask %v", cubetest.Kept(mask))
	}
	want := testkit.Noise(testkit.Rand(1), 3, 5)
	testkit.Check(saveMatrix(path, want))
	if got, _, err := npyfile.LoadMatrix(path); err != nil || !mat.Equal(got, want) {
		t.Errorf("the matrix changed (%v)", err)
	}
}

func file(descr, shape string, body int) []byte {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': %s, }\n", descr, shape)
	return append(append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header...), make([]byte, body)...)
}

func TestPython2Shape(t *testing.T) {
	cube := testkit.Must(cubetest.Opener(npy.Format(), hyperspectral.Reading{})(testkit.WriteFile(t, "a.npy", file("'|u1'", "(2L, 3L, 4L)", 24))))
	if cube.Shape.Pixels() != 6 {
		t.Errorf("got %v", cube)
	}
}

func TestBadFiles(t *testing.T) {
	for _, c := range []struct {
		content []byte
		kind    error
		phrase  string
	}{
		{[]byte("hello, world"), hyperspectral.ErrMalformed, "not a .npy"},
		{file("'<f4'", "(2, 3, 4)", 95), hyperspectral.ErrMalformed, "truncated"},
		{file("'<f4'", "(-2, 3, 4)", 96), hyperspectral.ErrMalformed, "shape"},
		{file("'<f4'", "(0, 3, 4)", 0), errors.ErrUnsupported, "0×3×4"},
		{file("'<f4'", "(40000, 40000, 4000)", 96), hyperspectral.ErrMalformed, "truncated"},
		{file("'<f4'", "(999999999, 999999999, 999999999)", 96), hyperspectral.ErrMalformed, "impossibly"},
		{file("'<f4'", "(24,)", 96), errors.ErrUnsupported, "no cube"},
		{file("'<c8'", "(2, 3, 2)", 96), errors.ErrUnsupported, "c8"},
		{file("'|O'", "(2, 3, 2)", 96), errors.ErrUnsupported, `"O"`},
		{file("[('a', '<f4')]", "(2, 3, 4)", 96), errors.ErrUnsupported, "structured"},
	} {
		_, err := cubetest.Opener(npy.Format(), hyperspectral.Reading{})(testkit.WriteFile(t, "bad.npy", c.content))
		if testkit.WantError(t, err, "bad.npy", c.phrase); !errors.Is(err, c.kind) {
			t.Errorf("%v is not %v", err, c.kind)
		}
	}
	whole := testkit.Must(os.ReadFile(testkit.Path("reference/big-fortran.npy")))
	for n := range whole {
		_, err := cubetest.Opener(npy.Format(), hyperspectral.Reading{})(testkit.WriteFile(t, "cut.npy", whole[:n]))
		testkit.WantError(t, err, "truncated")
	}
}

func TestArchivesAndMatrices(t *testing.T) {
	for name, opts := range map[string]hyperspectral.Reading{
		"stored.npz": {}, "two-cubes.npz": {Variable: "cube"}, "matrix-fortran.npy": {Shape: []int{2, 3}},
	} {
		cubetest.WantCounting(t, testkit.Must(npy.Format().Open(t.Context(), testkit.Path("reference/"+name), opts)), 2, 3, 4)
	}
	_, err := cubetest.Opener(npy.Format(), hyperspectral.Reading{})(testkit.Path("reference/two-cubes.npz"))
	testkit.WantError(t, err, "several", "other (1×3×4", "cube (2×3×4")
	_, err = cubetest.Opener(npy.Format(), hyperspectral.Reading{})(testkit.Path("reference/matrix-fortran.npy"))
	testkit.WantError(t, err, "6×4", "shape is given")
	if got := values(testkit.Must(cubetest.Opener(npy.Format(), hyperspectral.Reading{})(testkit.WriteFile(t, "a.npy", append(file("'|b1'", "(1, 1, 2)", 1), 1))))); !slices.Equal(got, []float64{0, 1}) {
		t.Errorf("booleans are %v", got)
	}
}

func FuzzOpen(f *testing.F) {
	for _, seed := range testkit.Contents("reference/*.np[yz]") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		path := testkit.WriteFile(t, "a.npy", content)
		cubetest.Survive(t, path, cubetest.Opener(npy.Format(), hyperspectral.Reading{}), cubetest.Opener(npy.Format(), hyperspectral.Reading{Variable: "cube"}), cubetest.Opener(npy.Format(), hyperspectral.Reading{Shape: []int{2, 3}}))
		if mask, err := npy.LoadMask(path); err == nil && mask.Count() > mask.Shape().Pixels() {
			t.Errorf("%v keeps too many", mask)
		}
	})
}

func TestSaveNeverRoundsToAnInheritedType(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.npy")
	for kind, v := range map[string]float64{"uint8": 0.739, "int16": 1e6, "uint16": -1, "float32": 0.1, "bool": 2, "int32": math.Inf(1)} {
		source := testkit.OnDisk{Dense: testkit.Rows([][]float64{{1, v}})}
		testkit.Check(npy.Save(t.Context(), path, testkit.Must(hyperspectral.FromSource(source, hyperspectral.Info{Shape: []int{1, 1}, Type: kind}))))
		if got := values(testkit.Must(cubetest.Opener(npy.Format(), hyperspectral.Reading{})(path))); got[1] != v {
			t.Errorf("%v, said to be %s, was saved as %v", v, kind, got[1])
		}
	}
}

func saveMatrix(path string, m mat.Matrix) error {
	return atomicfile.Write(path, func(w io.Writer) error { return npyfile.WriteMatrix(w, m) })
}

func ExampleFormat() {
	how := hyperspectral.Reading{}
	cube, err := npy.Format().Open(context.Background(), "../../testdata/golden/cube.npy", how)
	if err != nil {
		log.Fatal(err)
	}
	defer cube.Close()
	fmt.Println(cube)
	// Output: 11×14 pixels × 9 channels of float64
}
