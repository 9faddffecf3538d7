package explore_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/explore"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
)

const rectangle = `"add": [{"rectangle": {"x0": 0, "y0": 0, "x1": 4, "y1": 3}}]`

type fixture struct {
	*explore.Explorer
	t     *testing.T
	model *somrpm.SOMRPMModel
	path  string
	cube  *hyperspectral.Cube
}

func start(t *testing.T, saved bool, adjust ...func(*somrpm.SOMRPMModel)) fixture {
	cube := testkit.Must(hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: 20, Cols: 30, Depth: 2, Channels: 20})).Cube
	f := fixture{t: t, model: new(somrpm.SOMRPMModel), cube: cube}
	processed := testkit.Must(cube.Preprocess(t.Context(), hyperspectral.Step{Kind: hyperspectral.Poisson}))
	testkit.Check(f.model.FitSOM(t.Context(), processed, som.Options{Size: 6, Epochs: 10}))
	testkit.Check(f.model.FitRPM(t.Context(), rpm.Options{}))
	for _, change := range adjust {
		change(f.model)
	}
	if saved {
		f.path = filepath.Join(t.TempDir(), "model.npz")
		testkit.Check(f.model.Save(f.path))
	}
	f.Explorer = testkit.Must(explore.New(t.Context(), f.model, explore.Options{Path: f.path, Cube: cube}))
	t.Cleanup(func() { f.Close() })
	return f
}

// ask makes a POST if there is a body.
func ask(h http.Handler, target, body string, headers ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodGet, "http://localhost:8000"+target, strings.NewReader(body))
	if body != "" {
		r.Method = http.MethodPost
	}
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	if host := r.Header.Get("Host"); host != "" {
		r.Host = host
	}
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func (f fixture) want(status int, target, body, phrase string) {
	f.t.Helper()
	if w := ask(f, target, body); w.Code != status || !strings.Contains(w.Body.String(), phrase) {
		f.t.Errorf("%s: %d %.200q, want %d with %q", target, w.Code, w.Body, status, phrase)
	}
}

func (f fixture) savedNames() []string {
	return regions.Names(testkit.Must(somrpm.Load(f.path)).Regions())
}

// of returns the fields by which a page names a region as it now is.
func (f fixture) of(name string) string {
	var state struct{ Regions []roi.Region }
	var versions struct{ Regions []struct{ Version string } }
	text := ask(f, "/state", "").Body.Bytes()
	testkit.Check(errors.Join(json.Unmarshal(text, &state), json.Unmarshal(text, &versions)))
	i := slices.IndexFunc(state.Regions, func(r roi.Region) bool { return r.Name == name })
	return fmt.Sprintf(`"id": %d, "version": %q, "name": %q`, state.Regions[i].ID, versions.Regions[i].Version, name)
}

// elsewhere selects a region as the command would.
func (f fixture) elsewhere(name string, opts roi.Options, shapes ...roi.Shape) {
	testkit.Must(somrpm.Update(f.t.Context(), f.path, func(m *somrpm.SOMRPMModel) error {
		_, err := m.SelectROI(name, opts, shapes...)
		return err
	}))
}

func (f fixture) wantSaved(want string) {
	f.t.Helper()
	if got := fmt.Sprint(f.savedNames()); got != want {
		f.t.Errorf("saved %s, want %s", got, want)
	}
}

func TestEveryChangeIsSavedAndCanBeUndoneAndRedone(t *testing.T) {
	f := start(t, true)
	f.want(200, "/select", "{"+rectangle+"}", "")
	f.elsewhere("from elsewhere", roi.Options{}, roi.Circle{X: 9, Y: 9, R: 2})
	f.want(200, "/rename", `{`+f.of("region 1")+`, "newName": "<ink>"}`, "")
	ink := f.of("<ink>")
	f.want(400, "/rename", `{`+ink+`, "newName": "from elsewhere"}`, "already")
	f.want(400, "/rename", `{`+ink+`, "newName": ""}`, "name")
	f.want(400, "/select", `{`+ink+`, "options": {"top_p": 2}}`, "top_p")
	f.want(200, "/delete", `{`+ink+`}`, "")
	states := []string{"[from elsewhere]", "[<ink> from elsewhere]", "[from elsewhere region 1]", "[from elsewhere]"}
	steps := []string{"deleting", "renaming", "drawing"}
	for i, step := range steps {
		f.wantSaved(states[i])
		f.want(200, "/state", "", `"undo":"`+step)
		f.want(200, "/undo", "{}", "Undid "+step)
	}
	f.want(200, "/undo", "{}", "nothing")
	if len(f.model.Regions()) != 0 || !slices.Equal(regions.Names(f.Models()[0].Regions()), []string{"from elsewhere"}) {
		t.Errorf("the caller's model has %v, and the explorer's %v", regions.Names(f.model.Regions()), regions.Names(f.Models()[0].Regions()))
	}
	for i, step := range slices.Backward(steps) {
		f.want(200, "/redo", "{}", "Redid "+step)
		f.wantSaved(states[i])
	}
}

func TestAPageUndoesOnlyItsOwnSteps(t *testing.T) {
	f := start(t, true)
	f.want(200, "/select?page=a", "{"+rectangle+"}", "")
	f.want(200, "/rename?page=a", `{`+f.of("region 1")+`, "newName": "wall"}`, "")
	f.want(200, "/select?page=b", "{"+rectangle+"}", "")
	f.wantSaved("[region 2 wall]") // the first page may want its usual name back
	f.want(200, "/rename?page=b", `{`+f.of("region 2")+`, "newName": "region 1"}`, "")
	f.want(400, "/undo?page=a", "{}", `already a region "region 1"`)
	f.wantSaved("[region 1 wall]")
	f.want(200, "/undo?page=b", "{}", "")
	f.want(200, "/undo?page=b", "{}", "")
	f.wantSaved("[wall]")

	// A step that met an obstacle waits for it to go. One whose region has changed is dropped.
	f.want(200, "/undo?page=a", "{}", "renaming")
	f.elsewhere("region 1", roi.Options{TopP: 0.5})
	f.want(409, "/undo?page=a", "{}", "changed elsewhere")
	f.want(200, "/undo?page=a", "{}", "nothing to undo")
	f.wantSaved("[region 1]")
}

func TestStaleEditsAreRefused(t *testing.T) {
	f := start(t, true)
	f.want(200, "/select", "{"+rectangle+"}", "")
	seen := f.of("region 1")
	f.elsewhere("region 1", roi.Options{TopP: 0.5})
	f.want(200, "/state", "", `"top_p":0.5`)
	before := testkit.Must(os.ReadFile(f.path))
	for _, endpoint := range []string{"/delete", "/rename", "/select", "/refit", "/undo"} {
		f.want(409, endpoint, `{`+seen+`, "newName": "x", "options": {}}`, "changed elsewhere")
	}
	if !bytes.Equal(before, testkit.Must(os.ReadFile(f.path))) {
		t.Error("the file changed")
	}

	other := testkit.Must(somrpm.Fit(t.Context(), f.cube, somrpm.Recipe{SOM: som.Options{Size: 4, Epochs: 1}}))
	testkit.Check(other.Save(f.path))
	f.want(409, "/select?model=0-"+f.model.ID(), "{"+rectangle+"}", "another model")
	f.want(200, "/state?model=0-"+f.model.ID(), "", other.ID())
	f.want(200, "/spectrum", "", "all pixels")
}

func TestOnlyTheSecretLetsAnyoneIn(t *testing.T) {
	guarded := explore.RequireSecret("sesame", start(t, false))
	cookie := ask(guarded, "/?token=sesame", "").Result().Cookies()[0]
	if w := ask(guarded, "/state", "", "Cookie", cookie.Name+"="+cookie.Value); w.Code != http.StatusOK || !cookie.HttpOnly {
		t.Errorf("with the cookie %v: status %d", cookie, w.Code)
	}
	for _, w := range []*httptest.ResponseRecorder{
		ask(guarded, "/", ""), ask(guarded, "/app.js", ""), ask(guarded, "/state?token=sesam", ""), ask(guarded, "/delete", "{}"),
		ask(guarded, "/state", "", "Cookie", cookie.Name+"=x"), ask(explore.RequireSecret("", guarded), "/?token=", ""),
	} {
		if w.Code != http.StatusForbidden || len(w.Result().Cookies()) > 0 {
			t.Errorf("status %d, %v", w.Code, w.Header())
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	f := start(t, false)
	var users sync.WaitGroup
	for range 4 {
		users.Go(func() {
			f.want(200, "/select", "{"+rectangle+"}", "version")
			f.want(200, "/preview", `{"id": 1, "options": {"invert": true}}`, "bits")
			f.want(200, "/layer?layer=ion&channel=3&axis=row&index=5", "", "png")
		})
	}
	if users.Wait(); len(f.Models()[0].Regions()) != 4 {
		t.Errorf("regions %v", regions.Names(f.Models()[0].Regions()))
	}
}

func TestBadRequests(t *testing.T) {
	f := start(t, false)
	for target, phrase := range map[string]string{
		"/state?model=1": "no model", "/plane?index=2": "outside", "/plane?axis=w": "unknown axis", "/palette?rigidity=7": "rigidity 7",
		"/spectrum?x=30&y=0": "no measured", "/spectrum?neuron=36": "no such", "/layer?layer=ion&channel=20": "no channel",
		"/comparison": "1 to 64", "/download?file=../model.npz": "no download", "/download?file=mask.npy": "no region",
	} {
		f.want(400, target, "", phrase)
	}
	for _, target := range []string{"/model.npz", "/../go.mod", "/..", "/web", "/select", "/package.json"} {
		f.want(404, target, "", "")
	}
	f.want(400, "/select", `{"add": [{"star": {}}]}`, "star")
	f.want(413, "/select", `{"name": "`+strings.Repeat("x", 5<<20), "")
}

func TestOtherSitesAreRefused(t *testing.T) {
	f := start(t, false)
	guarded := explore.LoopbackOnly(f)
	for _, headers := range [][]string{{"Host", "example.com"}, {"Host", "localhost.example.com:8000"}, {"Origin", "http://example.com"}, {"Origin", "http://localhost:9"}, {"Origin", "null"}} {
		if w := ask(guarded, "/state", "", headers...); w.Code != http.StatusForbidden {
			t.Errorf("%v: status %d", headers, w.Code)
		}
	}
	if w := ask(f, "/select", "{"+rectangle+"}", "Origin", "http://example.com"); w.Code != http.StatusForbidden {
		t.Errorf("a change from another site: status %d", w.Code)
	}
	for _, headers := range [][]string{{"Origin", "http://localhost:8000"}, {"Host", "127.0.0.1:1"}, {"Host", "[::1]:8000"}} {
		if w := ask(guarded, "/state", "", headers...); w.Code != http.StatusOK {
			t.Errorf("%v: status %d", headers, w.Code)
		}
	}
}

func TestMounting(t *testing.T) {
	f := start(t, false)
	for _, h := range []http.Handler{f, http.StripPrefix("/a/b", f), http.StripPrefix("/a/b/", f)} {
		for target, kind := range map[string]string{"/a/b/": "text/html", "/a/b/app.js": "text/javascript", "/a/b/state": "application/json"} {
			if w := ask(h, target, ""); !strings.HasPrefix(w.Header().Get("Content-Type"), kind) {
				t.Errorf("%s: %d %v", target, w.Code, w.Header())
			}
		}
	}
	if w := ask(http.StripPrefix("/a/b", f), "/a/b", ""); w.Header().Get("Location") != "./b/" {
		t.Errorf("without its slash: %d %v", w.Code, w.Header())
	}
}

func (f fixture) awaitRefit() string {
	for {
		var status struct{ State string }
		if testkit.Check(json.Unmarshal(ask(f, "/job", "").Body.Bytes(), &status)); status.State != "running" {
			return status.State
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func TestRefitMakesNewModels(t *testing.T) {
	f := start(t, true)
	f.want(200, "/select", "{"+rectangle+"}", "")
	for range 2 {
		f.want(200, "/refit", "{"+f.of("region 1")+"}", "")
		if state := f.awaitRefit(); state != "done" {
			t.Fatal(state)
		}
	}
	f.want(200, "/state", "", "model-refit2.npz")
	corrected := somrpm.Sources{Reading: hyperspectral.Reading{PixelSize: 0.25}}
	restarted := testkit.Must(explore.New(t.Context(), f.model, explore.Options{Path: f.path, Sources: corrected}))
	if state := ask(restarted, "/state", "").Body.String(); len(restarted.Models()) != 3 || !strings.Contains(state, `"depth":[0.25,0.25]`) {
		t.Errorf("after a restart with another pixel size: %s", state)
	}
	refitted := testkit.Must(somrpm.Load(strings.Replace(f.path, ".npz", "-refit1.npz", 1)))
	for pixel, inside := range cubetest.Kept(f.Models()[0].Regions()[0].Mask) {
		if refitted.Info().Mask.Has(pixel) == inside {
			t.Fatalf("pixel %d is wrongly masked", pixel)
		}
	}
	if len(refitted.RPMModels) != 1 || len(refitted.Steps()) != 1 || slices.Equal(refitted.Steps()[0].Scale, f.model.Steps()[0].Scale) {
		t.Errorf("%v", refitted)
	}
}

func TestCancelledRefitLeavesNothing(t *testing.T) {
	f := start(t, true, func(m *somrpm.SOMRPMModel) {
		var file bytes.Buffer
		testkit.Check(m.Write(&file))
		endless := testkit.WithManifest(file.Bytes(), func(text []byte) []byte {
			return bytes.ReplaceAll(text, []byte(`"epochs":10,`), []byte(`"epochs":1000000,`))
		})
		*m = *testkit.Must(somrpm.Read(t.Context(), bytes.NewReader(endless), int64(len(endless))))
	})
	f.want(200, "/select", "{"+rectangle+"}", "")
	f.want(200, "/refit", "{"+f.of("region 1")+"}", "")
	f.want(400, "/refit", "{"+f.of("region 1")+"}", "already")
	f.want(200, "/cancel", "{}", "")
	if files := testkit.Must(filepath.Glob(filepath.Dir(f.path) + "/*")); f.awaitRefit() != "cancelled" || len(files) != 1 {
		t.Errorf("files %v", files)
	}
}

func TestDownloads(t *testing.T) {
	f := start(t, false)
	f.want(200, "/select", "{"+rectangle+"}", "")
	f.want(200, "/rename", `{`+f.of("region 1")+`, "newName": "a \"b\"/c"}`, "")
	for file, start := range map[string]string{
		"similarity.png": "\x89PNG", "som.png": "\x89PNG", "histogram.png": "\x89PNG", "spectrum.png": "\x89PNG",
		"mask.npy": "\x93NUMPY", "spectrum.csv": "channel,label,mean", "channels.csv": "channel,label,effect_size",
	} {
		w := ask(f, "/download?region=a+%22b%22/c&name=a+%22b%22/c&file="+file, "")
		file = strings.NewReplacer("similarity", "depth0-similarity", "channels", "a_b_c-vs-rest-channels").Replace(file)
		if name := w.Header().Get("Content-Disposition"); !strings.HasPrefix(string(testkit.Must(io.ReadAll(w.Body))), start) || name != "attachment; filename=phantom-model_1-roi-a__b__c.604144f4-"+file {
			t.Errorf("%s: %d, %q", file, w.Code, name)
		}
	}
}

func TestAPixelShowsADroppedNaNAsZero(t *testing.T) {
	cube := testkit.Must(hyperspectral.New([]float64{1, math.NaN(), 2, 5, 3, 5, 4, 5}, 2, 2, 2))
	kept := testkit.Must(cube.Preprocess(t.Context(), hyperspectral.Step{Kind: hyperspectral.KeepChannels, Channels: []int{0}}))
	f := fixture{t: t, model: new(somrpm.SOMRPMModel)}
	testkit.Check(f.model.FitSOM(t.Context(), kept, som.Options{Size: 4, Epochs: 2}))
	testkit.Check(f.model.FitRPM(t.Context(), rpm.Options{}))
	f.Explorer = testkit.Must(explore.New(t.Context(), f.model, explore.Options{Cube: cube}))
	defer f.Close()
	f.want(200, "/spectrum?x=0&y=0", "", "[1,0]")
	f.want(200, "/spectrum", "", "[2.5,0]")
}

func TestTheReportSaysOnlyWhatWasDone(t *testing.T) {
	f := start(t, true)
	page := func(model string) string { return ask(f, "/download?file=report.html&model="+model, "").Body.String() }
	want := func(text string, present []string, absent ...string) {
		t.Helper()
		for _, phrase := range slices.Concat(present, absent) {
			if strings.Contains(text, phrase) != slices.Contains(present, phrase) {
				t.Errorf("the report is wrong about %q", phrase)
			}
		}
	}
	f.want(200, "/segment", `{"count": 0}`, "")
	want(page(""), []string{"held-out data"}, "merged", "k-means")
	f.want(200, "/segment", `{"count": 9}`, "")
	want(page(""), []string{"9 segments by k-means"}, "merged")
	f.want(200, "/merge", `{"parts": [{`+f.of("segment 0")+`}, {`+f.of("segment 8")+`}]}`, "")
	want(page(""), []string{"9 segments by k-means", "merged or deleted some, which left 8"})

	f.want(200, "/refit", "{"+f.of("segment 1")+"}", "")
	f.awaitRefit()
	var job struct{ Model string }
	testkit.Check(json.Unmarshal(ask(f, "/job", "").Body.Bytes(), &job))
	want(page(job.Model), []string{"“segment 1”"}, "k-means")
}

func TestEarlierFitsFollowTheOrderOfTheCubes(t *testing.T) {
	named := func(name string, cols int) *hyperspectral.Cube {
		cube := testkit.Must(hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: 12, Cols: cols, Channels: 15})).Cube
		info := cube.Info()
		info.Name = name
		return testkit.Must(cube.WithInfo(info))
	}
	a, b, dir := named("a.npy", 14), named("b.npy", 18), t.TempDir()
	_, err := report.Folder{Dir: dir + "/a-fit1"}.FitTogether(t.Context(), hyperspectral.Cubes{a, b}, somrpm.Recipe{SOM: som.Options{Size: 4, Epochs: 2}})
	testkit.Check(err)
	f := fixture{t: t, Explorer: testkit.Must(explore.New(t.Context(), nil, explore.Options{Cubes: hyperspectral.Cubes{b, a}, Dir: dir}))}
	var listed struct{ Fits []struct{ IDs []string } }
	if testkit.Check(json.Unmarshal(ask(f, "/fits", "").Body.Bytes(), &listed)); len(listed.Fits) != 1 {
		t.Fatal(listed)
	}
	f.want(200, "/state?model="+listed.Fits[0].IDs[0], "", `"shape":[12,18]`)
}
