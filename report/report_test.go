package report_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/som"
	"github.com/somrpm/somrpm/study"
)

var brief = somrpm.Recipe{SOM: som.Options{Size: 4, Epochs: 2}}

func phantom() *hyperspectral.Cube {
	return testkit.Must(hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: 12, Cols: 18, Channels: 15})).Cube
}

// fitted moves into a new directory, and fits a model into out.
func fitted(t *testing.T) report.Folder {
	if testing.Short() {
		t.Skip("drawing is slow under the race detector")
	}
	t.Chdir(t.TempDir())
	out := report.Folder{Dir: "out"}
	testkit.Must(out.Fit(t.Context(), phantom(), brief))
	return out
}

func draw(t *testing.T, name string) *somrpm.SOMRPMModel {
	return testkit.Must(somrpm.Update(t.Context(), "out/model.npz", func(m *somrpm.SOMRPMModel) error {
		_, err := m.SelectROI(name, roi.Options{}, roi.Rectangle{X1: 3, Y1: 3})
		return err
	}))
}

func write(path string)          { testkit.Check(os.WriteFile(path, []byte("the user's own"), 0o600)) }
func read(path string) string    { return string(testkit.Must(os.ReadFile(path))) }
func glob(pattern string) string { return strings.Join(testkit.Must(filepath.Glob(pattern)), " ") }

func TestARefitRemovesItsOwnFilesAndNoOthers(t *testing.T) {
	out := fitted(t)
	m := draw(t, "a")
	testkit.Must(out.Write(t.Context(), testkit.Must(report.Region(t.Context(), m, "a", report.RegionOptions{Cubes: hyperspectral.Cubes{phantom()}}))))
	for _, name := range []string{"histogram-2024.png", "distance.png", "roi-a-notes.txt"} {
		write("out/" + name)
	}
	somOnly := somrpm.Recipe{SOM: brief.SOM, SOMOnly: true}
	if _, err := out.Fit(t.Context(), phantom(), somOnly); !errors.As(err, new(*report.KeptModelError)) {
		t.Fatalf("a fit over a drawn region gives %v", err)
	}
	out.Force, out.Inputs = true, []string{"out/roi-a-mask.npy"}
	testkit.Must(out.Fit(t.Context(), phantom(), somOnly))
	const want = "distance.png errors.png histogram-2024.png model.npz novelty-figure.png novelty.npy novelty.png " +
		"report.html report.json roi-a-mask.npy roi-a-notes.txt somrpm-files.json u-matrix.png unusual.csv"
	if got := strings.ReplaceAll(glob("out/*"), "out/", ""); got != want {
		t.Errorf("the folder has %s", got)
	}
}

func TestAFileInTheWayStopsAFitBeforeItStarts(t *testing.T) {
	out := fitted(t)
	before := read("out/model.npz")
	recipe := brief
	recipe.SOM.Progress = func(som.Progress) { t.Error("the fit started") }
	_, err := out.Fit(t.Context(), cubefile.Path("out/similarity.png"), recipe)
	testkit.WantError(t, err, "own input", "similarity.png")

	write("out/som.png")
	out.Force = true
	_, err = out.Fit(t.Context(), phantom(), recipe)
	if testkit.WantError(t, err, "som.png", "in the way"); read("out/som.png") != "the user's own" || read("out/model.npz") != before {
		t.Error("something was replaced")
	}
}

func TestARegionDrawnDuringAFitIsKept(t *testing.T) {
	out := fitted(t)
	draw(t, "before")
	out.Force = true
	recipe := somrpm.Recipe{SOM: som.Options{Size: 6, Epochs: 1, Progress: func(som.Progress) { draw(t, "during") }}}
	_, err := out.Fit(t.Context(), phantom(), recipe)
	diverted, ok := errors.AsType[*report.SavedElsewhereError](err)
	if !ok {
		t.Fatal(err)
	}
	old, aside := testkit.Must(somrpm.Load("out/model.npz")), testkit.Must(somrpm.Load(filepath.Join(diverted.Dir, "model.npz")))
	if len(old.Regions()) != 2 || aside.SOM.Lattice.Rows != 6 || glob("out/refit1/similarity.png") == "" {
		t.Errorf("kept\n%v\nand put aside\n%v", old, aside)
	}
}

func TestAnInterruptedFitLeavesTheFolderAlone(t *testing.T) {
	t.Chdir(t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	recipe := brief
	recipe.SOM.Progress = func(som.Progress) {
		testkit.Check(os.Mkdir("out", 0o777)) // as another fit would, which shows that this one has not
		cancel()
	}
	if _, err := (report.Folder{Dir: "out"}).Fit(ctx, phantom(), recipe); !errors.Is(err, context.Canceled) || glob("*") != "out" {
		t.Errorf("got %v, and the files %q", err, glob("*"))
	}
}

func TestARegionsMapsLeaveTheWholeOnes(t *testing.T) {
	out := fitted(t)
	whole := read("out/similarity.png")
	files := testkit.Must(report.Figures(t.Context(), draw(t, "a"), report.FigureOptions{View: somrpm.View{Region: "a"}}))
	beside, alone := testkit.Must(out.Write(t.Context(), files)), testkit.Must(report.Folder{Dir: "alone"}.Write(t.Context(), files))
	if beside[0] != "roi-a-similarity.png" || alone[0] != "similarity.png" || read("out/similarity.png") != whole ||
		read("out/"+beside[0]) != read("alone/similarity.png") || read("alone/similarity.png") == whole {
		t.Errorf("wrote %v, and %v", beside, alone)
	}
}

func TestARetunedRegionLeavesNoStaleSpectrum(t *testing.T) {
	out := fitted(t)
	m := draw(t, "a")
	export := func(opts report.RegionOptions) string {
		testkit.Must(out.Write(t.Context(), testkit.Must(report.Region(t.Context(), m, "a", opts))))
		return glob("out/*spectrum.csv")
	}
	if export(report.RegionOptions{Cubes: hyperspectral.Cubes{phantom()}}) == "" || export(report.RegionOptions{}) == "" {
		t.Error("the spectrum of an unchanged region is gone")
	}
	testkit.Must(m.SelectROI("a", roi.Options{Invert: true}))
	if left := export(report.RegionOptions{}); left != "" {
		t.Errorf("%s is still there", left)
	}
}

func TestAModelsMapsAreItsOwn(t *testing.T) {
	out := fitted(t)
	other := testkit.Must(somrpm.Fit(t.Context(), phantom(), somrpm.Recipe{SOM: som.Options{Size: 4, Epochs: 3}}))
	if _, err := out.Write(t.Context(), testkit.Must(report.Figures(t.Context(), other, report.FigureOptions{View: somrpm.View{}}))); !errors.As(err, new(*report.ConflictError)) {
		t.Errorf("another model's maps give %v", err)
	}

	// Elsewhere, one render follows another, and no SVG is left behind.
	figures, m := report.Folder{Dir: "figures", SVG: true}, draw(t, "a")
	testkit.Must(figures.Write(t.Context(), testkit.Must(report.Figures(t.Context(), m, report.FigureOptions{View: somrpm.View{Region: "a"}}))))
	testkit.Must(figures.Write(t.Context(), testkit.Must(report.Figures(t.Context(), m, report.FigureOptions{View: somrpm.View{}}))))
	figures.SVG = false
	testkit.Must(figures.Write(t.Context(), testkit.Must(report.Figures(t.Context(), other, report.FigureOptions{View: somrpm.View{}}))))
	if read("figures/som.svg") != testkit.Must(other.ColouredSOM(somrpm.View{})).SVG() {
		t.Error("som.svg is stale")
	}
}

func TestAMaskThatWasAnInputCanBeExportedAgain(t *testing.T) {
	out := fitted(t)
	testkit.Must(out.Write(t.Context(), testkit.Must(report.Region(t.Context(), draw(t, "a"), "a", report.RegionOptions{}))))
	refit := report.Folder{Dir: "out", Force: true, Inputs: []string{"out/roi-a-mask.npy"}}
	testkit.Must(refit.Fit(t.Context(), phantom(), somrpm.Recipe{SOM: som.Options{Size: 2, Epochs: 2}}))
	testkit.Must(out.Write(t.Context(), testkit.Must(report.Region(t.Context(), draw(t, "a"), "a", report.RegionOptions{}))))
}

func TestASettingThatWouldBeIgnoredIsAnError(t *testing.T) {
	m := testkit.Must(somrpm.Fit(t.Context(), phantom(), brief))
	_, err := report.Folder{Dir: t.TempDir()}.Apply(t.Context(), m, phantom(), brief)
	testkit.WantError(t, err, "trains nothing")
	_, err = m.Apply(t.Context(), phantom(), som.Options{Size: 4})
	testkit.WantError(t, err, "trains nothing")
}

// The files beside this model are what the release that wrote format 2 made of it.
func TestAStudyOfFormat2GivesTheSameResults(t *testing.T) {
	path := func(name string) string { return testkit.Path("study-v2/" + name) }
	old := testkit.Must(somrpm.Load(path("model.npz")))
	var file bytes.Buffer
	testkit.Check(old.Write(&file))
	for _, m := range []*somrpm.SOMRPMModel{old, testkit.Must(somrpm.Read(t.Context(), bytes.NewReader(file.Bytes()), int64(file.Len())))} {
		var table strings.Builder
		testkit.Check(testkit.Must(report.Export(m, "map.csv", somrpm.View{})).Write(t.Context(), &table, "map.csv"))
		if table.String() != read(path("map.csv")) {
			t.Errorf("the export is\n%.400s", &table)
		}
		if got := fmt.Sprint(study.Kept(m).Names, study.Kept(m).Colours); got != "[class 3 ink no segment] [{0 114 178 255} {213 94 0 255} {0 0 0 255}]" {
			t.Errorf("the segments are %s", got)
		}
		scores := testkit.Must(novelty.Score(t.Context(), m, testkit.Must(cubefile.Open(path("right.npy")))))
		for pixel, want := range testkit.Matrix("study-v2/right-novelty.npy").RawMatrix().Data {
			testkit.WantClose(t, "novelty", float64(scores.Scores[pixel]), want, 1e-5)
		}
	}
}
