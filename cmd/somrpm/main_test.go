package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image"
	"image/png"
	"io"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/npy"
	"github.com/somrpm/somrpm/internal/atomicfile"
	"github.com/somrpm/somrpm/internal/npyfile"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/roi"
)

// workspace moves into a new directory that holds cube.npy and volume.npy.
func workspace(t *testing.T) *hyperspectral.Phantom {
	t.Chdir(t.TempDir())
	opts := hyperspectral.PhantomOptions{Rows: 40, Cols: 60, Channels: 20}
	p := testkit.Must(hyperspectral.NewPhantom(opts))
	testkit.Check(npy.Save(t.Context(), "cube.npy", p.Cube))
	opts.Depth = 2
	testkit.Check(npy.Save(t.Context(), "volume.npy", testkit.Must(hyperspectral.NewPhantom(opts)).Cube))
	return p
}

func succeed(t *testing.T, line string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if status := run(t.Context(), strings.Fields(line), &stdout, &stderr); status != 0 || stderr.Len() > 0 {
		t.Fatalf("%s: status %d: %s", line, status, &stderr)
	}
	return stdout.String()
}

func fail(t *testing.T, line, phrase string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	status := run(t.Context(), strings.Fields(line), &stdout, &stderr)
	if status == 0 || strings.Count(stderr.String(), "\n") != 1 || !strings.Contains(stderr.String(), phrase) {
		t.Errorf("%s: status %d, %q; want one line with %q", line, status, &stderr, phrase)
	}
}

func readPNG(path string) image.Image {
	return testkit.Must(png.Decode(bytes.NewReader(testkit.Must(os.ReadFile(path)))))
}

func wantFiles(t *testing.T, dir string, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := os.Stat(dir + "/" + name); err != nil {
			t.Error(err)
		}
	}
}

// wantFigure fails unless STEM.png is the library's figure, whose contents package chart tests.
func wantFigure(t *testing.T, stem string, figure interface{ WritePNG(io.Writer) error }) {
	t.Helper()
	var want bytes.Buffer
	testkit.Check(figure.WritePNG(&want))
	if !bytes.Equal(testkit.Must(os.ReadFile(stem+".png")), want.Bytes()) {
		t.Errorf("%s.png is another picture", stem)
	}
}

func TestFitInfoRender(t *testing.T) {
	p := workspace(t)
	testkit.Check(cubetest.SaveMask("keep.npy", hyperspectral.NewMask(p.Cube.Shape, func(pixel int) bool { return pixel != 61 })))
	succeed(t, "fit cube.npy -o out --size 4x6 --epochs 5 --rigidity 2 --rigidity -0.5 --mask keep.npy --memory 1GiB --threads 1")

	picture := readPNG("out/similarity.png")
	if _, _, _, alpha := picture.At(1, 1).RGBA(); alpha != 0 || picture.Bounds() != image.Rect(0, 0, 60, 40) {
		t.Errorf("bounds %v, masked alpha %d", picture.Bounds(), alpha)
	}
	var report struct {
		QE       float64 `json:"quantisation_error"`
		Seconds  map[string]float64
		Settings map[string]any
		RPM      []struct {
			Rigidity float64
			Flat     []float64 `json:"flat_energy"`
		}
	}
	testkit.Check(json.Unmarshal(testkit.Must(os.ReadFile("out/report.json")), &report))
	m := testkit.Must(somrpm.Load("out/model.npz"))
	if report.QE != m.SOM.QuantisationError || report.RPM[0].Rigidity != 2 || len(report.RPM[1].Flat) == 0 ||
		len(report.Seconds) != 3 || report.Settings["cols"] != 6.0 {
		t.Errorf("report %+v", report)
	}
	if text := succeed(t, "info out/model.npz") + succeed(t, "info cube.npy"); !strings.Contains(text, "4×6 hexagonal") || !strings.Contains(text, "uint16") {
		t.Errorf("info: %s", text)
	}

	succeed(t, "render out/model.npz -o again --rigidity -0.5 --svg")
	if !bytes.Equal(testkit.Must(os.ReadFile("again/similarity.png")), testkit.Must(os.ReadFile("out/similarity_rigidity-0.5.png"))) {
		t.Error("render draws another map than fit")
	}
	layout, view := m.RPMModels[-0.5], somrpm.View{Rigidity: somrpm.Rigidity(-0.5)}
	wantFigure(t, "again/errors", testkit.Must(chart.Errors(m.SOM)))
	wantFigure(t, "again/energy-flat", testkit.Must(chart.FlatEnergy(layout)))
	wantFigure(t, "again/energy-toroidal", testkit.Must(chart.ToroidalEnergy(layout)))
	wantFigure(t, "again/som", testkit.Must(m.ColouredSOM(view)))
	wantFigure(t, "again/histogram", testkit.Must(chart.Histogram(m, view, "")))
	wantFiles(t, "again", "som.svg", "errors.svg")
}

func TestVolume(t *testing.T) {
	workspace(t)
	succeed(t, "fit volume.npy -o out --size 4 --epochs 2")
	wantFiles(t, "out", "depths/similarity-000.png", "depths/similarity-001.png")
	succeed(t, "render out/model.npz -o side --slice row,7")
	if got := readPNG("side/similarity.png").Bounds(); got != image.Rect(0, 0, 2, 60) {
		t.Errorf("bounds %v", got)
	}
}

func TestFailuresAreOneLineAndLeaveNothing(t *testing.T) {
	workspace(t)
	testkit.Check(os.WriteFile("cut.npy", testkit.Must(os.ReadFile("cube.npy"))[:999], 0o600))
	testkit.Check(cubetest.SaveMask("none.npy", hyperspectral.NewMask([]int{40, 60}, func(int) bool { return false })))
	for line, phrase := range map[string]string{
		"fit cube.npy":                          "output",
		"fit -o out":                            "usage",
		"fti":                                   "unknown command",
		"fit nowhere.npy -o out":                "nowhere.npy",
		"fit cut.npy -o out":                    "truncated",
		"fit cube.npy -o out --size 1x5":        "at least 2 rows",
		"fit cube.npy -o out --size 0":          "positive",
		"fit cube.npy -o out --epochs 0":        "--epochs cannot be 0",
		"fit cube.npy -o out --sigma-min 0.5":   "above sigma_max",
		"fit cube.npy -o out --rigidity -2":     "rigidity",
		"fit cube.npy -o out --rigidity NaN":    "NaN",
		"fit cube.npy -o out --scheme neon":     "cielab",
		"fit cube.npy -o out --mask none.npy":   "empty",
		"fit volume.npy -o out --mask none.npy": "40×60×2",
		"fit cube.npy -o out --memory 1MiB":     "the limit is 1.0 MiB",
		"render cube.npy -o out":                "not a model",
	} {
		fail(t, line, phrase)
		if _, err := os.Stat("out"); err == nil {
			t.Fatalf("%s left its directory", line)
		}
	}
}

func TestInterrupt(t *testing.T) {
	workspace(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var stderr bytes.Buffer
	status := run(ctx, strings.Fields("fit cube.npy -o out"), &stderr, &stderr)
	if _, err := os.Stat("out"); status != 130 || err == nil {
		t.Errorf("status %d: %s", status, &stderr)
	}
}

func TestRegionsCompareApply(t *testing.T) {
	workspace(t)
	succeed(t, "fit cube.npy -o out --size 6 --epochs 10")
	succeed(t, "roi out/model.npz sample --rect 25,36,50,40 --top-p 0.9 --invert --mask-out sample.npy")
	succeed(t, "fit cube.npy -o refit --size 6 --epochs 10 --mask sample.npy")
	succeed(t, "roi refit/model.npz ../=ink --circle 20,28,1.5 --polygon 5,26,12,26,9,28 --cube cube.npy -o refit --pixels")
	succeed(t, "roi refit/model.npz nucleus --ellipse 46,13,2,1,30 --type selection")
	m := testkit.Must(somrpm.Load("refit/model.npz"))
	ink := testkit.Must(m.Region("../=ink"))
	if len(m.SOM.BMU) != testkit.Must(npy.LoadMask("sample.npy")).Count() || len(ink.Shapes) != 2 {
		t.Errorf("%v", m)
	}
	stem := regions.FileName(ink.Name)
	wantFiles(t, "refit", stem+"-spectrum.csv", stem+"-spectrum.png", stem+"-som.png", stem+"-pixels.csv")
	for _, name := range []string{"-pixels.npy", "-weights.npy"} {
		if _, shape, err := npyfile.LoadMatrix("refit/" + stem + name); err != nil || shape[0] != ink.Mask.Count() || shape[1] != 20 {
			t.Errorf("%s: shape %v, %v", name, shape, err)
		}
	}

	succeed(t, "compare refit/model.npz ../=ink nucleus --cube cube.npy -o compared --svg")
	wantFiles(t, "compared", "comparison.json", "channels.csv")
	cube := testkit.Must(m.OwnCube(t.Context(), testkit.Must(cubetest.Opener(npy.Format(), hyperspectral.Reading{})("cube.npy"))))
	c := testkit.Must(m.Compare(t.Context(), cube, roi.CompareOptions{}, "../=ink", "nucleus"))
	wantFigure(t, "compared/scores", testkit.Must(chart.Scores(c)))
	wantFigure(t, "compared/confusion", testkit.Must(chart.Confusion(c)))
	markers := roi.LeadingChannels(6, c.Contrasts...)
	ions := testkit.Must(chart.IonImages(t.Context(), cube, hyperspectral.Slice{}, markers...))
	want := testkit.ParseFigure(t, "the ions", []byte(ions.SVG())).Panels(len(markers))
	for i, got := range testkit.ReadFigure(t, "compared/ions.svg").Panels(len(markers)) {
		testkit.WantPhrase(t, got.Title, ": %s", want[i].Title)
		testkit.WantEqual(t, got.Title, reflect.DeepEqual(got.Picture, want[i].Picture), true)
	}
	spectrum := testkit.Must(m.Spectrum(t.Context(), cube, "../=ink"))
	spectrum.Name = "cube: ../=ink"
	wantFigure(t, "refit/"+stem+"-spectrum", testkit.Must(chart.Spectra(spectrum)))
	succeed(t, "apply refit/model.npz volume.npy -o applied")
	succeed(t, "apply refit/model.npz volume.npy -o applied")
	wantFiles(t, "applied", "depths/similarity-001.png", "depths/novelty-001.png", "report.json", stem+"-mask.npy")
	succeed(t, "compare applied/model.npz ../=ink --cube volume.npy -o compared")
	wantFiles(t, "compared", "depths.png")

	before := testkit.Must(os.ReadFile("refit/model.npz"))
	for line, phrase := range map[string]string{
		"roi refit/model.npz a --rect 70,0,80,5":                                  "outside the image",
		"roi refit/model.npz a --rect 1,2,3":                                      "X0,Y0,X1,Y1",
		"roi refit/model.npz a --top-p 0.5":                                       `no region "a"`,
		"roi refit/model.npz nucleus --top-p 0":                                   "cannot be 0",
		"roi refit/model.npz nucleus --top-p 1.5":                                 "(0, 1]",
		"roi refit/model.npz nucleus --rigidity 3":                                "rigidity 3",
		"roi refit/model.npz nucleus --type selection --top-p 1":                  "do not apply",
		"roi refit/model.npz nucleus --type selection --dist-threshold 0":         "do not apply",
		"roi refit/model.npz nucleus --invert --cube volume.npy -o x":             "not the cube",
		"roi refit/model.npz nucleus --invert --mask-out no/such/directory/m.npy": "no/such",
		"compare refit/model.npz nucleus nucleus --cube cube.npy -o x":            "overlap",
		"apply refit/model.npz cube.npy -o refit":                                 "own input",
		"fit cube.npy -o refit":                                                   "--force",
	} {
		fail(t, line, phrase)
	}
	if !bytes.Equal(before, testkit.Must(os.ReadFile("refit/model.npz"))) {
		t.Error("a failure changed the model")
	}
	succeed(t, "roi refit/model.npz nucleus --delete")
	fail(t, "roi refit/model.npz nucleus", "only")
}

func TestNothingIsLost(t *testing.T) {
	workspace(t)
	succeed(t, "fit cube.npy -o out --size 4 --epochs 2 --rigidity 0,1")
	var commands sync.WaitGroup
	for _, name := range []string{"a", "b", "c", "d"} {
		commands.Go(func() {
			run(t.Context(), []string{"roi", "out/model.npz", name, "--rect", "0,0,9,9"}, io.Discard, io.Discard)
		})
	}
	commands.Wait()
	if names := regions.Names(testkit.Must(somrpm.Load("out/model.npz")).Regions()); len(names) != 4 {
		t.Errorf("concurrent commands left %v", names)
	}
	testkit.Check(atomicfile.Write("truth.npy", func(w io.Writer) error { return npyfile.WriteMatrix(w, testkit.Noise(testkit.Rand(1), 40, 60)) }))
	fail(t, "roi out/model.npz a --mask-out truth.npy", "in the way")
	fail(t, "convert cube.npy truth.npy", "not earlier output")
	fail(t, "convert cube.npy volume.npy", "not earlier output")
	succeed(t, "convert cube.npy copy.npy")
	succeed(t, "convert volume.npy copy.npy")
	succeed(t, "fit cube.npy -o other --size 4 --epochs 1")
	fail(t, "segment other/model.npz --cube cube.npy -o out", "report.html")
	fail(t, "roi out/model.npz a --mask-out cube.npy", "in the way")
	fail(t, "roi out/model.npz a --mask-out out/model.npz", "own input")

	testkit.Check(os.WriteFile("out/model.npz", []byte("from a later release"), 0o600))
	testkit.Check(os.WriteFile("out/similarity-final.png", nil, 0o600))
	fail(t, "fit cube.npy -o out", "--force")
	succeed(t, "fit cube.npy -o out --size 4 --epochs 2 --force")
	wantFiles(t, "out", "similarity.png", "similarity-final.png")
	if _, err := os.Stat("out/similarity_rigidity1.png"); err == nil {
		t.Error("a picture of the old model is still there")
	}
}

func TestSweepScoreAndPictures(t *testing.T) {
	workspace(t)
	table := succeed(t, "sweep cube.npy -o sweep --size 4,6 --epochs 3 --seed 0 --seed 1 --rigidity 0,2")
	if wantFiles(t, "sweep", "sweep.csv", "trade-off.png", "contact-sheet.png"); strings.Count(table, "\n") != 10 {
		t.Errorf("table:\n%s", table)
	}
	fail(t, "sweep cube.npy -o sweep --size 4,1", "not possible")
	fail(t, "fit cube.npy -o out --neighbourhood mexican-hat", "online mode")

	fitted := succeed(t, "fit cube.npy -o out --size 5 --sheet --epochs 2 --mode shuffled --restarts 2 --scheme faithful --som-only")
	if score := succeed(t, "score cube.npy out/similarity.png"); !strings.Contains(fitted, score) {
		t.Errorf("the fit reports\n%sbut its picture scores %s", fitted, score)
	}
	succeed(t, "render out/model.npz -o figures --components 0,3")
	m := testkit.Must(somrpm.Load("out/model.npz"))
	wantFigure(t, "figures/components", testkit.Must(chart.ComponentPlanes(m.SOM, nil, 0, 3)))
	wantFigure(t, "figures/u-matrix", testkit.Must(chart.UMatrix(m.SOM)))
	if text := succeed(t, "fit out/similarity.png -o picture --size 4 --epochs 2"); !strings.Contains(text, "40×60 pixels × 3 channels") {
		t.Errorf("a picture gives %s", text)
	}
}

func TestConvertAndOtherFormats(t *testing.T) {
	workspace(t)
	testkit.Check(os.WriteFile("m.mat", testkit.Contents("reference/v4-matrix.mat")[0], 0o600))
	fail(t, "fit m.mat -o out", "--shape")
	succeed(t, "fit m.mat -o out --shape 7,9 --preprocess range=10-40,tic --pixel-size 2.5um --epochs 3")
	succeed(t, "roi out/model.npz r --rect 0,0,2,2 --cube m.mat -o out")
	wantFiles(t, "out", "similarity-figure.png", "roi-r-spectrum.csv")

	succeed(t, "convert m.mat m.npy --shape 7,9 --pixel-size 2.5um --crop 1,0,9,6 --bin 2")
	if text := succeed(t, "info m.npy"); text != "m.npy: 3×4 pixels × 4 channels of float64\nm/z: 1.5 to 39.25\nPixel size: 5 µm\n" {
		t.Errorf("info: %s", text)
	}
	succeed(t, "apply out/model.npz m.npy -o applied")
	fail(t, "convert m.npy m.npy", "own input")
	fail(t, "convert m.npy n.npy --mz-bin 5ppm", "only imzML")
	fail(t, "fit m.npy -o x --preprocess smooth", "poisson")
}

func TestASidecarMaskIsNamedAndCanBeIgnored(t *testing.T) {
	p := workspace(t)
	testkit.Check(cubetest.SaveMask("cube.mask.npy", hyperspectral.NewMask(p.Cube.Shape, func(pixel int) bool { return pixel < 600 })))
	const fit = "fit cube.npy -o out --size 4 --epochs 1 --som-only"
	for _, line := range []string{fit, "info cube.npy"} {
		if text := succeed(t, line); !strings.Contains(text, "600 pixels unmasked (masked by cube.mask.npy)") || !strings.Contains(text, "--no-sidecar-mask") {
			t.Errorf("%s says %s", line, text)
		}
	}
	if text := succeed(t, fit+" --no-sidecar-mask"); !strings.Contains(text, "2400 samples") || strings.Contains(text, "mask") {
		t.Errorf("without it: %s", text)
	}
	succeed(t, "roi out/model.npz low --rect 0,30,5,35 --cube cube.npy -o out")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestOutputThatIsLostIsAFailure(t *testing.T) {
	workspace(t)
	var stderr bytes.Buffer
	if status := run(t.Context(), []string{"info", "cube.npy"}, fullDisk{}, &stderr); status == 0 || !strings.Contains(stderr.String(), "no space") {
		t.Errorf("status %d: %s", status, &stderr)
	}
}

func TestEveryCommandTakesAMemoryLimit(t *testing.T) {
	workspace(t)
	succeed(t, "fit cube.npy -o out --size 4 --epochs 1")
	succeed(t, "roi out/model.npz a --rect 0,0,5,5")
	for _, line := range []string{
		"info out/model.npz", "convert cube.npy x.npy", "render out/model.npz -o x", "roi out/model.npz a", "explore out/model.npz",
		"compare out/model.npz a --cube cube.npy -o x", "score cube.npy out/similarity.png", "apply out/model.npz cube.npy -o x", "sweep cube.npy -o x",
	} {
		fail(t, line+" --memory 8MiB --threads 1", "the limit is 8.0 MiB")
	}
}
