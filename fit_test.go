package somrpm_test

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
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/hyperspectral/npy"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/limits"
	"github.com/somrpm/somrpm/metrics"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
)

func steps(text string) hyperspectral.Steps { return testkit.Must(hyperspectral.ParseSteps(text)) }

func TestTheStoredRecipeRepeatsAFit(t *testing.T) {
	path := cubefile.Path(testkit.Path("reference/v4-matrix.mat"))
	labels := testkit.WriteFile(t, "labels.txt", []byte("5\n15\n25\n35\n"))
	first := testkit.Must(somrpm.Fit(t.Context(), path, somrpm.Recipe{
		Reading: hyperspectral.Reading{Shape: []int{7, 9}, Labels: labels, PixelSize: 1e-6},
		Mask:    hyperspectral.NewMask([]int{7, 9}, func(pixel int) bool { return pixel > 4 }),
		Steps:   steps("range=10-40,poisson"),
		SOM:     som.Options{Size: 4, Epochs: 3, Seed: 7},
		RPMs:    []rpm.Options{{Rigidity: 2}, {Rigidity: -0.5}},
		Scheme:  render.RGB,
	}))
	var recipe somrpm.Recipe
	testkit.Check(json.Unmarshal(testkit.Must(json.Marshal(testkit.Must(decode(encode(first))).Recipe())), &recipe))
	again := testkit.Must(somrpm.Fit(t.Context(), path, recipe))
	if _, channels := first.SOM.Weights.Dims(); !bytes.Equal(encode(again), encode(first)) || channels != 3 || len(first.SOM.BMU) != 58 {
		t.Errorf("got\n%v\nafter\n%v", again, first)
	}
}

// fillIn gives every exported field a value other than zero.
func fillIn(v reflect.Value) {
	special := map[reflect.Type]any{
		reflect.TypeFor[mat.Matrix]():          mat.NewDense(2, 1, []float64{1, 2}),
		reflect.TypeFor[mat.Symmetric]():       mat.NewSymDense(2, []float64{0, 2, 2, 0}),
		reflect.TypeFor[*hyperspectral.Mask](): hyperspectral.NewMask([]int{3, 3}, func(pixel int) bool { return pixel%2 == 0 }),
	}
	switch kind := v.Kind(); {
	case special[v.Type()] != nil:
		v.Set(reflect.ValueOf(special[v.Type()]))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			fillIn(v.Field(i))
		}
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fillIn(v.Index(0))
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fillIn(v.Elem())
	case kind == reflect.String:
		v.SetString("x")
	case kind == reflect.Bool:
		v.SetBool(true)
	case kind != reflect.Func:
		v.Set(reflect.ValueOf(3).Convert(v.Type()))
	}
}

func TestEveryOptionSurvivesJSON(t *testing.T) {
	for _, options := range []any{
		somrpm.Recipe{}, somrpm.SweepOptions{}, somrpm.View{}, som.Options{}, rpm.Options{}, roi.Options{}, roi.CompareOptions{},
		metrics.FidelityOptions{}, cubefile.Options{}, hyperspectral.PhantomOptions{}, limits.Limits{},
	} {
		want, got := reflect.New(reflect.TypeOf(options)), reflect.New(reflect.TypeOf(options))
		fillIn(want.Elem())
		testkit.Check(json.Unmarshal(testkit.Must(json.Marshal(want.Elem().Interface())), got.Interface()))
		if !reflect.DeepEqual(got.Interface(), want.Interface()) {
			t.Errorf("got %+v\nwant %+v", got.Elem(), want.Elem())
		}
	}
}

func TestStepsSurviveCroppingAndBinning(t *testing.T) {
	raw := cubetest.Described(phantom(0).Cube, func(info *hyperspectral.Info) { info.BadChannels = []int{4} })
	processed := testkit.Must(raw.Preprocess(t.Context(), steps("range=13-35,tic,standardise")...))
	for name, resample := range map[string]func(*hyperspectral.Cube) (*hyperspectral.Cube, error){
		"crop": func(c *hyperspectral.Cube) (*hyperspectral.Cube, error) { return c.Crop([]int{2, 3}, []int{30, 50}) },
		"bin":  func(c *hyperspectral.Cube) (*hyperspectral.Cube, error) { return c.Bin(2, 2) },
	} {
		m := testkit.Must(decode(encode(fit(t, testkit.Must(resample(processed)), small))))
		applied := testkit.Must(m.Apply(t.Context(), testkit.Must(resample(raw)), som.Options{}))
		if !reflect.DeepEqual(m.Steps(), processed.Steps()) || !reflect.DeepEqual(applied.SOM, m.SOM) {
			t.Errorf("%s: applied\n%v\nfrom\n%v", name, applied, m)
		}
	}
	_, err := somrpm.Fit(t.Context(), processed, somrpm.Recipe{Steps: steps("sqrt")})
	testkit.WantError(t, err, "preprocessed already")
}

func TestACubeThatChangesDuringTrainingIsRefused(t *testing.T) {
	values := testkit.Noise(testkit.Rand(1), 20_000, 8) // too large to be held under the limit below
	path := filepath.Join(t.TempDir(), "cube.npy")
	testkit.Check(npy.Save(t.Context(), path, testkit.Must(hyperspectral.FromMatrix(values, 100, 200))))
	long := time.Now().Add(-time.Hour)
	testkit.Check(os.Chtimes(path, long, long))
	onDisk := testkit.Must(cubefile.Path(path).Open(budget.ForCall(t.Context(), 0, 4<<20), hyperspectral.Reading{}))
	defer onDisk.Close()

	for cube, change := range map[*hyperspectral.Cube]func(){
		onDisk: func() {
			content := testkit.Must(os.ReadFile(path))
			content[len(content)-3]++
			testkit.Check(os.WriteFile(path, content, 0o600))
		},
		testkit.Must(hyperspectral.FromSource(testkit.OnDisk{Dense: values}, onDisk.Info())): func() { values.Set(5, 5, 0) },
	} {
		opts := som.Options{Size: 2, Epochs: 1, Progress: func(som.Progress) { change() }}
		if err := new(somrpm.SOMRPMModel).FitSOM(t.Context(), cube, opts); !errors.Is(err, hyperspectral.ErrChanged) {
			t.Errorf("got %v", err)
		}
	}
}

func TestTheCubeIsCheckedOnce(t *testing.T) {
	cube := phantom(0).Cube
	m := testkit.Must(decode(encode(fit(t, cube, small))))
	region := testkit.Must(m.SelectROI("r", roi.Options{Type: roi.Selection}, onInk))
	source := &countedSource{Source: testkit.Must(cube.Spectra())}
	counted := testkit.Must(hyperspectral.FromSource(source, cube.Info()))
	for range 3 {
		testkit.Must(m.Spectrum(t.Context(), counted, "r"))
	}
	if read := source.values.Load() / 30; read != int64(40*60+3*region.Mask.Count()) {
		t.Errorf("read %d spectra", read)
	}
}

func TestTheContextsLimitsReachEveryCall(t *testing.T) {
	cube := phantom(0).Cube
	m := fit(t, cube, small, 0)
	testkit.Must(m.SelectROI("r", roi.Options{}, onInk))
	file := encode(m)
	ctx := limits.With(t.Context(), limits.Limits{Memory: 1 << 20})
	failure := func(_ any, err error) error { return err }
	for name, err := range map[string]error{
		"Fit":      failure(somrpm.Fit(ctx, cube, somrpm.Recipe{})),
		"FitRPM":   m.FitRPM(ctx, rpm.Options{}),
		"Apply":    failure(m.Apply(ctx, cube, som.Options{})),
		"Sweep":    failure(somrpm.Sweep(ctx, cube, somrpm.SweepOptions{})),
		"Compare":  failure(m.Compare(ctx, cube, roi.CompareOptions{}, "r")),
		"Fidelity": failure(m.Fidelity(ctx, cube, metrics.FidelityOptions{})),
		"Read":     failure(somrpm.Read(ctx, bytes.NewReader(file), int64(len(file)))),
		"Open":     failure(cubefile.Path(testkit.Path("reference/v73-chunked.mat")).Open(ctx, hyperspectral.Reading{})),
	} {
		if !errors.As(err, new(*limits.MemoryError)) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func ExampleFit() {
	recipe := somrpm.Recipe{
		Steps: hyperspectral.Steps{{Kind: hyperspectral.TIC}},
		SOM:   som.Options{Size: 6, Epochs: 20},
		RPMs:  []rpm.Options{{Rigidity: 0}, {Rigidity: 2}},
	}
	m, err := somrpm.Fit(context.Background(), cubefile.Path("testdata/golden/cube.npy"), recipe)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.SOM.Lattice, m.Steps(), m.Rigidities())
	// Output: 6×6 hexagonal torus tic [0 2]
}
