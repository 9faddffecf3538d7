package cubefile_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

type expected struct {
	Shape   []int // with no channels, where each spectrum has its own axis
	Sum     float64
	Spectra int
	Probes  []struct {
		At          []int
		Value       float64
		SpectrumSum float64 `json:"spectrum_sum"`
	}
	Variables map[string]json.RawMessage
}

func (want expected) check(t *testing.T, path string, opts cubefile.Options) {
	cube, last := testkit.Must(opts.Open(path)), len(want.Shape)-1
	binned := want.Shape[last] == 0
	if !slices.Equal(cube.Shape, want.Shape[:last]) || !binned && cube.Channels != want.Shape[last] || want.Spectra != 0 && cube.Info().Measured() != want.Spectra {
		t.Fatalf("%v, want %v", cube, want.Shape)
	}
	if info := testkit.Must(cubefile.Path(path).Describe(t.Context(), hyperspectral.Reading(opts))); !reflect.DeepEqual(info, cube.Info()) {
		t.Errorf("described as %v", info)
	}
	for _, probe := range want.Probes {
		if spectrum := testkit.Must(cube.Spectrum(probe.At[:last]...)); binned {
			testkit.WantClose(t, "a spectrum's sum", floats.Sum(spectrum), probe.SpectrumSum, 1e-12)
		} else {
			testkit.WantClose(t, "a value", spectrum[probe.At[last]], probe.Value, 0)
		}
	}
	testkit.WantClose(t, "the sum", floats.Sum(cubetest.Values(cube)), want.Sum, 1e-12)
}

func TestPublicFiles(t *testing.T) {
	var files map[string]expected
	testkit.Check(json.Unmarshal(testkit.Must(os.ReadFile(testkit.RealData(t, "expected.json"))), &files))
	for name, file := range files {
		t.Run(name, func(t *testing.T) {
			path := testkit.RealData(t, name)
			if file.Variables == nil {
				file.check(t, path, cubefile.Options{})
				return
			}
			var cubes, others []string
			for variable, text := range file.Variables {
				var want expected
				if json.Unmarshal(text, &want) != nil {
					others = append(others, strings.ReplaceAll(variable, "/", "."))
					continue
				}
				want.check(t, path, cubefile.Options{Variable: variable})
				cubes = append(cubes, variable)
			}
			switch _, err := cubefile.Open(path); len(cubes) {
			case 0:
				testkit.WantError(t, err, append(others, path, "no cube")...)
			case 1:
				testkit.Check(err)
			default:
				testkit.WantError(t, err, cubes...)
			}
		})
	}
}

func TestSaveKeepsEverything(t *testing.T) {
	cube := testkit.Must(hyperspectral.New(tabular.RowMajor(12), 1, 2, 6))
	path := filepath.Join(t.TempDir(), "a.NPY")
	cube = cubetest.Described(cube, func(info *hyperspectral.Info) {
		info.Name, info.Labels = "a.NPY", []string{"mass", "1,2-di", `say "x"; y`, "# 1", "12", "µ"}
		info.LabelKind, info.PixelSize, info.BadChannels = "m/z", 1e-6, []int{3}
		info.Mask, info.MaskFile = hyperspectral.NewMask(cube.Shape, func(pixel int) bool { return pixel == 1 }), "a.mask.npy"
	})
	for range 2 {
		testkit.Check(cubefile.Save(t.Context(), path, cube))
		got := testkit.Must(cubefile.Open(path))
		info := got.Info()
		info.Files = nil
		if !reflect.DeepEqual(info, cube.Info()) {
			t.Errorf("got %#v", got.Info())
		}
		cubetest.WantCounting(t, got, 1, 2, 6)
	}
	if whole := testkit.Must(cubefile.Options{NoSidecarMask: true}.Open(path)); whole.Mask() != nil || whole.Info().MaskFile != "" {
		t.Errorf("without its sidecar mask, it is %v", whole)
	}
	testkit.WantError(t, cubefile.Save(t.Context(), path, testkit.Must(cubefile.Open(path))), "own input")
	cube = cubetest.Described(cube, func(info *hyperspectral.Info) { info.Labels = nil })
	testkit.Check(cubefile.Save(t.Context(), path, cube))
	if labels := testkit.Must(cubefile.Open(path)).Info().Labels; labels != nil {
		t.Errorf("the new cube has the old one's labels, %q", labels)
	}
	testkit.Check(os.WriteFile(strings.TrimSuffix(path, ".NPY")+".labels.txt", []byte("the user's"), 0o600))
	testkit.WantError(t, cubefile.Save(t.Context(), path, cube), "a.labels.txt", "in the way")
}

var lists = []string{
	"12.5\n23\n1039.25\n",
	"\ufeffm/z\r\n12.5\r\n23\r\n1039.25\r\n\r\n",
	"\xff\xfe" + string(dtype.Bytes(utf16.Encode([]rune("No.\tMass (u)\tArea\r\n1\t12,5\t7\r\n2\t23\t8\r\n3\t1039,25\t9")))),
	"12.5,23,1039.25",
	"  12.5   23\t1039.25",
	"m/z;12,5;23;1.039,25\r",
	"Peak list, sample 7\n\nname,Center Mass (u),,\n\"C, H\",12.5,,\n,,,\nNa,23,,\nX,\"1,039.25\",,\n",
	"sep=;\nIon;m/z\n;Da\nC;12,5\nNa;23\nX;1039,25\n",
	"# made by hand\n0,12.5\n1,23\n2,1039.25\n",
	"values\n12,5\n23\n1039,25\n",
	"No.,Mass Deviation (ppm),mz_min,Center Mass (u)\n1,4.2,12.4,12.5\n2,0.1,22.9,23\n3,7,1039,1039.25",
	"Peak,Centroid,Area\n1,12.5,7\n2,23,7\n3,1039.25,7",
	"Peak,x\n1,12.5\n2,23\n3,1039.25",
	",0\n0,12.5\n1,23\n2,1039.25",
	"12.5 100\n23 200\n1039.25 300\n",
}

func TestListsAsPeopleSaveThem(t *testing.T) {
	for _, text := range lists {
		path := testkit.WriteFile(t, "list.csv", []byte(text))
		labels, err := cubefile.LabelsIn(path, 3)
		if peaks, _ := cubefile.LoadPeaks(path, hyperspectral.Binning{}); fmt.Sprint(labels, peaks.Peaks) != "[12.5 23 1039.25] [12.5 23 1039.25]" {
			t.Errorf("%q: labels %q, peaks %v, error %v", text, labels, peaks, err)
		}
	}
	for _, text := range []string{"Na+\n1,2-diol\n39\n", "label\nNa+\n\"1,2-diol\"\n39", "Na+;1,2-diol;39"} {
		if labels, err := cubefile.LabelsIn(testkit.WriteFile(t, "list.txt", []byte(text)), 3); fmt.Sprint(labels) != "[Na+ 1,2-diol 39]" {
			t.Errorf("%q: labels %q, error %v", text, labels, err)
		}
	}
}

func TestDoubtfulListsAreRefused(t *testing.T) {
	for text, phrase := range map[string]string{
		"12,5\n23,1\n39,2": "one number or two", "a;1,039\nb;23": "decimals or thousands", "1 \xb5m\n2\n3": "UTF-8",
		"m/z\n1\n2": "2 labels", "\n": "no values", "1\n2\n3\n4": "4 labels", "id,x\n7,1.5\n9,2.5\n12,3.5": "not clear",
	} {
		_, err := cubefile.LabelsIn(testkit.WriteFile(t, "list.csv", []byte(text)), 3)
		testkit.WantError(t, err, "list.csv", phrase)
	}
	_, err := cubefile.LoadPeaks(testkit.WriteFile(t, "list.csv", []byte("m/z\n#N/A\n23\n39")), hyperspectral.Binning{})
	testkit.WantError(t, err, "peak 1", "#N/A")
}

func FuzzLists(f *testing.F) {
	for _, seed := range lists {
		f.Add([]byte(seed), uint8(3))
	}
	f.Fuzz(func(t *testing.T, text []byte, n uint8) {
		path := testkit.WriteFile(t, "list.csv", text)
		cubetest.WithinMemory(t, func() {
			if labels, err := cubefile.LabelsIn(path, int(n)); err == nil && len(labels) != int(n) {
				t.Errorf("%d labels for %d channels", len(labels), n)
			}
		})
	})
}

func ExampleOpen() {
	cube, err := cubefile.Open("../../testdata/reference/v73-chunked.mat")
	if err != nil {
		log.Fatal(err)
	}
	defer cube.Close()
	fmt.Println(cube, cube.Info().Labels)
	// Output: 7×9 pixels × 4 channels of float32 [H+ CH₃ Na+ K+]
}

func TestReadFromMemory(t *testing.T) {
	for _, name := range []string{"v73-chunked.mat", "v6.mat", "stored.npz", "volume-fortran.npy"} {
		content := testkit.Contents("reference/" + name)[0]
		got := testkit.Must(cubefile.Read(t.Context(), name, bytes.NewReader(content), int64(len(content)), hyperspectral.Reading{}))
		want := testkit.Must(cubefile.Open(testkit.Path("reference/" + name)))
		if got.Info().Name != name || !slices.Equal(got.Info().Labels, want.Info().Labels) || !slices.Equal(cubetest.Values(got), cubetest.Values(want)) {
			t.Errorf("%s is %v from memory, and %v from its file", name, got, want)
		}
	}
	_, err := cubefile.Read(t.Context(), "a.hdr", bytes.NewReader(nil), 0, hyperspectral.Reading{})
	testkit.WantError(t, err, "two files")
}

func TestOpeningIsCancelledAndErrorsAreTyped(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := cubefile.Path(testkit.Path("reference/v6.mat")).Open(ctx, hyperspectral.Reading{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled open gives %v", err)
	}
	_, several := cubefile.Open(testkit.Path("reference/two-cubes.npz"))
	_, matrix := cubefile.Open(testkit.Path("reference/v4-matrix.mat"))
	_, isAmbiguous := errors.AsType[*hyperspectral.AmbiguousError](several)
	if !isAmbiguous || !errors.Is(matrix, hyperspectral.ErrNeedsShape) || strings.Contains(fmt.Sprint(several, matrix), "--") {
		t.Errorf("got %v, and %v", several, matrix)
	}
}
