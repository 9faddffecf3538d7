package explore_test

import (
	"encoding/json"
	"fmt"
	"mime"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/explore"
	"github.com/somrpm/somrpm/hyperspectral"
	kit "github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
)

type pageState struct {
	Samples  []struct{ ID string }
	Segments map[string]string
	Without  []string
	Redo     string
	Regions  []struct {
		Name    string
		Pixels  int
		Options roi.Options
		Shapes  roi.Shapes
	}
}

func fetch[T any](f fixture, target string) (answer T) {
	f.t.Helper()
	w := ask(f, target, "")
	if err := json.Unmarshal(w.Body.Bytes(), &answer); err != nil {
		f.t.Fatalf("%s: %s", target, w.Body)
	}
	return answer
}

func (f fixture) change(endpoint, name, fields string) {
	f.t.Helper()
	f.want(200, endpoint, "{"+f.of(name)+", "+fields+"}", "")
}

func serve(t *testing.T, steps string, cubes ...*hyperspectral.Cube) fixture {
	recipe := somrpm.Recipe{SOM: som.Options{Size: 5, Epochs: 5}, Steps: kit.Must(hyperspectral.ParseSteps(steps))}
	f := fixture{t: t, model: kit.Must(somrpm.FitTogether(t.Context(), hyperspectral.Cubes(cubes), recipe))}
	f.Explorer = kit.Must(explore.New(t.Context(), f.model, explore.Options{Cubes: cubes}))
	t.Cleanup(func() { f.Close() })
	return f
}

// labelled returns a cube of 6 × 8 pixels.
func labelled(name string, labels []string, value func(pixel, channel int) float64) *hyperspectral.Cube {
	cube := cubetest.Of(kit.Fill(48, len(labels), value), 6, 8)
	return cubetest.Described(cube, func(info *hyperspectral.Info) { info.Name, info.Labels = name, labels })
}

func TestANumberedEditIsMadeOnce(t *testing.T) {
	f := start(t, true)
	for range 2 {
		f.want(200, "/select?page=a&edit=1", "{"+rectangle+"}", `"id":1,`)
	}
	f.want(200, "/select?page=b&edit=1", "{"+rectangle+"}", `"id":2,`)
	f.want(200, "/undo?page=a&edit=2", "{}", `"versions":{"1":""}`)
	f.want(400, "/select?page=a&edit=1", "{"+rectangle+"}", "later edits")
	f.want(400, "/select?page=a&edit=3", "{"+rectangle, "EOF") // the page left in mid-request
	f.wantSaved("[region 2]")
	f.want(200, "/select?page=a&edit=3", "{"+rectangle+"}", `"id":3,`)
}

func TestAThresholdKeepsItsRigidityAndAnIdleDragKeepsRedo(t *testing.T) {
	f := start(t, false, func(m *somrpm.SOMRPMModel) { kit.Check(m.FitRPM(t.Context(), rpm.Options{Rigidity: -0.5})) })
	f.want(200, "/select", "{"+rectangle+`, "options": {"top_p": 0.5}}`, "")
	f.change("/select?rigidity=-0.5", "region 1", `"options": {"dist_threshold": 0.1}`)
	f.change("/select?rigidity=0", "region 1", `"options": {"dist_threshold": 0}`)
	f.change("/select?rigidity=0", "region 1", `"options": {"dist_threshold": 0.2}`)
	f.change("/select", "region 1", `"options": {"invert": true}`)
	f.want(200, "/undo", "{}", "")
	f.change("/select?rigidity=0", "region 1", `"options": {"dist_threshold": 0.2}`)
	state := fetch[pageState](f, "/state")
	opts := state.Regions[0].Options
	kit.WantEqual(t, "the settings and Redo", []any{opts.TopP, opts.DistThreshold, *opts.Rigidity, state.Redo},
		`[0.5 0.2 -0.5 tuning "region 1"]`)
}

func TestSegmentsOutlastTuningMergingAndSegmentingAgain(t *testing.T) {
	f := start(t, true)
	f.want(200, "/segment", `{"count": 6}`, "")
	const colours = "/palette?layer=segments"
	first, palette := fetch[pageState](f, "/state"), fetch[[][3]int](f, colours)
	for _, topP := range []string{"0.6", "1"} {
		f.change("/select", "segment 1", `"options": {"top_p": `+topP+"}")
		kit.WantEqual(t, "the map of segments", fetch[[][3]int](f, colours), palette)
	}
	kit.WantEqual(t, "the tuned segment", fetch[pageState](f, "/state").Regions[1].Pixels, first.Regions[1].Pixels)

	f.change("/rename", "segment 5", `"newName": "wall"`)
	f.want(200, "/merge", `{"parts": [{`+f.of("segment 2")+`}, {`+f.of("wall")+`}]}`, "")
	first.Segments["wall"] = first.Segments["segment 5"]
	delete(first.Segments, "segment 5")
	delete(first.Segments, "segment 2")
	kit.WantEqual(t, "the colours after merging", fetch[pageState](f, "/state").Segments, first.Segments)

	wall := first.Regions[2].Pixels + first.Regions[5].Pixels
	f.want(200, "/segment", `{"count": 3}`, "")
	f.want(200, "/delete", "{"+f.of("segment 0")+"}", "")
	state := fetch[pageState](f, "/state")
	last := state.Regions[len(state.Regions)-1]
	kit.WantEqual(t, "the named one", []any{last.Name, last.Pixels}, []any{"wall", wall})
	// The table has just the segments that the list marks, with the list's shares.
	table := fetch[struct{ Rows [][]string }](f, "/segments").Rows
	for _, region := range state.Regions {
		i := slices.IndexFunc(table, func(row []string) bool { return row[0] == region.Name })
		kit.WantEqual(t, region.Name+" is listed", i >= 0, state.Segments[region.Name] != "")
		if i >= 0 {
			share := table[i][slices.IndexFunc(table[i], func(cell string) bool { return strings.HasSuffix(cell, "%") })]
			kit.WantEqual(t, "its share", share, fmt.Sprintf("%.1f%%", float64(region.Pixels)/12))
		}
	}
}

func TestSamplesKeepTheirShapesAndShareAScale(t *testing.T) {
	labels := strings.Fields("10 20 30")
	value := func(pixel, channel int) float64 { return float64(1 + pixel*(channel+1)%7) }
	f := serve(t, "tic", labelled("control.npy", labels, value),
		labelled("treated.npy", labels, func(pixel, channel int) float64 { return 10 * value(pixel, channel) }))
	samples := fetch[pageState](f, "/state").Samples
	f.want(200, "/select?model="+samples[0].ID, "{"+rectangle+`, "options": {"type": "selection"}}`, "")
	f.change("/select?model="+samples[1].ID, "region 1", `"add": [{"rectangle": {"x0": 5, "y0": 1, "x1": 7, "y1": 2}}]`)
	totals := kit.Each(48, func(pixel int) float64 { return value(pixel, 0) + value(pixel, 1) + value(pixel, 2) })
	for i, pixels := range []int{12, 2} {
		region := fetch[pageState](f, "/state?model="+samples[i].ID).Regions[0]
		kit.WantEqual(t, "the shapes and pixels", []int{len(region.Shapes), region.Pixels}, []int{1, pixels})
		scale := fetch[servedLayer](f, "/layer?layer=total&model="+samples[i].ID).Scale
		kit.WantEqual(t, "the totals' scale", []float64{scale.Low, scale.High},
			[]float64{slices.Min(totals), 10 * slices.Max(totals)})
	}
	w := ask(f, "/download?file=figure.svg&layer=total&with="+samples[1].ID, "")
	kit.WantPhrase(t, w.Header().Get("Content-Disposition"), "control-model_1-with-treated-total-figure.svg")
	kit.ParseFigure(t, "both samples", w.Body.Bytes()).Panels(2)
}

func TestChannelsOutsideTheRangeAreShownAndMarked(t *testing.T) {
	value := func(pixel, channel int) float64 { return float64(100*channel + pixel) }
	f := serve(t, "range=15-200", labelled("a.npy", strings.Fields("10.5 23 104.107000 737.402"), value))
	spectrum := fetch[struct {
		Mean    []float64
		Dropped []int
		Short   []string
	}](f, "/spectrum")
	kit.WantEqual(t, "the spectrum", spectrum, "{[23.5 123.5 223.5 323.5] [0 3] [10.50 23.00 104.11 737.40]}")
	scale := fetch[servedLayer](f, "/layer?layer=ion&channel=3").Scale
	kit.WantEqual(t, "a dropped channel's image", []float64{scale.Low, scale.High}, "[300 347]")

	svg := ask(f, "/download?file=spectrum.svg&first=1&last=2&log=true", "").Body.String()
	for phrase, isWanted := range map[string]bool{", log": true, ">104.11<": true, ">737.40": false} {
		kit.WantPhraseIf(t, isWanted, svg, phrase)
	}
	f.want(400, "/download?file=spectrum.svg&first=1&last=4", "", "no such channels")
}

func TestAComparisonSharesItsRowsAndNamesItsFile(t *testing.T) {
	// Each pair of the image's rows is higher in some channels: the first in 60, and by far the most.
	rng, labels := kit.Rand(1), kit.Each(100, func(c int) string { return fmt.Sprint(c + 1) })
	f := serve(t, "sqrt", labelled("a.npy", labels, func(pixel, channel int) float64 {
		if band := pixel / 16; band == max(channel/20-2, 0) {
			return 10 + rng.Float64() + []float64{50, 5, 5}[band]
		}
		return 10 + rng.Float64()
	}))
	query := url.Values{}
	for band := range 3 {
		f.want(200, "/select", fmt.Sprintf(
			`{"options": {"type": "selection"}, "add": [{"rectangle": {"x1": 8, "y0": %d, "y1": %d}}]}`, 2*band, 2*band+2), "")
		query.Add("name", fmt.Sprint("region ", band+1))
	}
	rows := make([]int, 3)
	for _, effect := range fetch[struct{ Ranking []roi.Effect }](f, "/comparison?"+query.Encode()).Ranking {
		kit.WantEqual(t, "the higher region", effect.High, max(effect.Channel/20-2, 0))
		rows[effect.High]++
	}
	kit.WantEqual(t, "the rows of each", rows, "[17 17 16]")
	disposition := ask(f, "/download?file=channels.csv&raw=true&"+query.Encode(), "").Header().Get("Content-Disposition")
	_, parameters, _ := mime.ParseMediaType(disposition)
	kit.WantEqual(t, "the name", parameters["filename"], "a-model_1-region_1-vs-region_2-vs-region_3-raw-channels.csv")
}

func TestARefitLeavesOutTheTickedRegions(t *testing.T) {
	f := start(t, true)
	for x := range 3 {
		f.want(200, "/select", fmt.Sprintf(
			`{"options": {"type": "selection"}, "add": [{"rectangle": {"x0": %d, "x1": %d, "y1": 2}}]}`, 5*x, 5*x+1+x), "")
	}
	f.change("/refit", "region 1", `"parts": [{`+f.of("region 2")+`}, {`+f.of("region 3")+`}]`)
	kit.WantEqual(t, "the refit", f.awaitRefit(), "done")
	f.wantSaved("[region 1 region 2 region 3]")
	kit.WantEqual(t, "the pixels that are left", f.Models()[1].Info().Mask.Count(), 1200-4-6)
	refit := fetch[struct{ Model string }](f, "/job").Model
	kit.WantEqual(t, "what it names", fetch[pageState](f, "/state?model="+refit).Without, "[region 2 + region 3]")
	page := ask(f, "/download?file=report.html&model="+refit, "").Body.String()
	kit.WantPhrase(t, strings.ReplaceAll(page, "&#43;", "+"), "“region 2 + region 3”")
	kit.WantPhraseIf(t, false, page, ".mask.")
}

func TestTheFoldersReportFollowsTheSegments(t *testing.T) {
	cube := kit.Must(hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: 12, Cols: 14, Channels: 15})).Cube
	cubes, dir := hyperspectral.Cubes{cube}, t.TempDir()
	folder := report.Folder{Dir: dir}
	m := kit.Must(folder.FitTogether(t.Context(), cubes, somrpm.Recipe{SOM: som.Options{Size: 4, Epochs: 2}})).Model
	f := fixture{t: t, path: filepath.Join(dir, "model.npz")}
	f.Explorer = kit.Must(explore.New(t.Context(), m, explore.Options{Path: f.path, Cubes: cubes}))
	defer f.Close()
	await := func(phrase string) {
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
			if page, _ := os.ReadFile(filepath.Join(dir, "report.html")); strings.Contains(string(page), phrase) {
				return
			} else if time.Now().After(deadline) {
				t.Fatalf("the folder's report never says %q", phrase)
			}
		}
	}
	f.want(200, "/segment", `{"count": 3}`, "")
	await("3 segments by k-means")
	f.change("/rename", "segment 1", `"newName": "cuticle"`)
	await("cuticle")
	f.want(200, "/undo", "{}", "")
	await("segment 1")
}
