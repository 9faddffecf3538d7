package explore_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/explore"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/export"
	"github.com/somrpm/somrpm/internal/page"
	kit "github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/som"
	"github.com/somrpm/somrpm/study"
)

// A servedStudy has six samples of three phases. In the last three, the first phase has twice as much of 55.05.
type servedStudy struct {
	servedVolume
	*testing.T
	model *somrpm.SOMRPMModel
	cubes hyperspectral.Cubes
	path  string
}

func serveStudy(t *testing.T) servedStudy {
	s, dir := servedStudy{T: t}, t.TempDir()
	labels := strings.Fields("41.04 55.05 69.07 86.1 104.11 184.07")
	for i := range 6 {
		phases := [][]float64{{900, 80, 300, 40, 150, 20}, {500, 420, 60, 250, 30, 20}, {200, 30, 140, 90, 700, 20}}
		phases[0][1] *= float64(1 + i/3)
		made := kit.NewSpecimen(fmt.Sprint("s", i), []int{18, 20 + i}, labels, phases, func(at []int) int { return at[0] / 6 })
		s.cubes = append(s.cubes, kit.Must(cubefile.Open(made.Save(dir))))
	}
	t.Cleanup(func() { s.cubes.Close() })
	s.model = kit.Must(somrpm.FitTogether(t.Context(), s.cubes, somrpm.Recipe{SOM: som.Options{Size: 4, Epochs: 8}}))
	kit.Must(novelty.LearnTogether(t.Context(), s.model, s.cubes))
	return s.serve()
}

func (s servedStudy) serve() servedStudy {
	s.path = s.TempDir() + "/model.npz"
	kit.Check(s.model.Save(s.path))
	s.handler = kit.Must(explore.New(s.Context(), s.model, explore.Options{Path: s.path, Cubes: s.cubes}))
	return s
}

func (s servedStudy) sample(i int) string {
	var state struct{ Samples []struct{ ID string } }
	s.get(s.T, "state", &state)
	return state.Samples[i].ID
}

// drawElsewhere adds some rows of every sample's to a region, as the command would.
func (s servedStudy) drawElsewhere(name string, top, bottom float64) *somrpm.SOMRPMModel {
	return kit.Must(somrpm.Update(s.Context(), s.path, func(m *somrpm.SOMRPMModel) error {
		rows := roi.On{Image: "s0", Shape: roi.Rectangle{X1: 20, Y0: top, Y1: bottom}}
		_, err := m.SelectROI(name, roi.Options{}, rows)
		return err
	}))
}

func (s servedStudy) content(target string) string {
	s.Helper()
	return s.request(s.T, http.MethodGet, target, "").Body.String()
}

type drawnFigure struct{ Name, SVG string }

// wantFiles compares what is shown, and what is downloaded, with the files that the command writes.
func (s servedStudy) wantFiles(target string, files *report.Files, shown []drawnFigure, names ...string) {
	s.Helper()
	written := func(name string) string {
		var content strings.Builder
		kit.Check(files.Write(s.Context(), &content, name))
		return content.String()
	}
	for _, figure := range shown {
		if names = append(names, figure.Name+".svg"); figure.SVG != written(figure.Name+".svg") {
			s.Errorf("the page's %s is not the library's", figure.Name)
		}
	}
	for _, name := range names {
		if s.content(target+"&file="+url.QueryEscape(name)) != written(name) {
			s.Errorf("the download %s is not the library's", name)
		}
	}
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestATriedCountIsTheLibrarysAndSavesNothing(t *testing.T) {
	s := serveStudy(t)
	for _, count := range []int{0, 2, 5} {
		want := kit.Must(study.Segment(t.Context(), s.model, segment.Options{Count: count}, s.cubes...))
		chemistry := kit.Must(want.Describe(t.Context(), s.cubes, study.DescribeOptions{}))
		var got struct {
			Summary, Evidence string
			PNG               []byte
			Checks            struct{ Rows [][]string }
			Rows              [][]string
		}
		query := fmt.Sprintf("?model=%s&count=%d", s.sample(4), count)
		s.get(t, "segmentation"+query, &got)
		s.get(t, "segments"+query, &got)
		_, rows := chemistry.Table()
		kit.WantEqual(t, "the summary and table", []any{got.Summary, got.Rows}, []any{want.String(), rows})
		kit.WantPhrase(t, got.Evidence, "How distinct")
		for i, own := range want.Segmentation.Segments {
			row, c := got.Checks.Rows[i], own.Check
			kit.WantEqual(t, "the verdict", row[:3], []string{own.Name, string(c.Verdict), fmt.Sprint("segment ", c.Against)})
			kit.WantPhrase(t, strings.Join(row, " "), "%.1f %.1f %.1f", c.Difference, c.Score, c.Needed)
		}
		image := s.model.Images()[4]
		kit.WantPicture(t, "the map", kit.DecodePNG(got.PNG), 24, 18, func(x, y int) string {
			return colours.Hex(want.Colours[want.Of[image.Neuron(24*y+x)]])
		})
		var markers strings.Builder
		kit.Check(export.SegmentMarkers(&markers, chemistry))
		kit.WantEqual(t, "the markers", s.content("download"+query+"&file=markers.csv"), markers.String())
	}
	if kit.Must(somrpm.Load(s.path)).Segmentation != nil {
		t.Error("trying a count changed the model")
	}

	// What was tried must not be kept under a name that has been taken since.
	taken := s.drawElsewhere("segment 0", 0, 2)
	want := kit.Must(study.Segment(t.Context(), taken, segment.Options{Count: 5}, s.cubes...))
	s.request(t, http.MethodPost, "segment", `{"count": 5}`)
	kept := study.Kept(kit.Must(somrpm.Load(s.path)))
	kit.WantEqual(t, "the kept segments", []any{kept.Names, kept.Of}, []any{want.Names, want.Of})
}

func TestChecksFindAPlantedSpot(t *testing.T) {
	s := serveStudy(t)
	phases := [][]float64{{900, 80, 300, 40, 150, 20}, {900, 80, 300, 40, 150, 400}}
	spotted := kit.NewSpecimen("spotted", []int{18, 20}, s.model.Info().Labels, phases, func(at []int) int {
		if at[0] >= 3 && at[0] <= 4 && at[1] >= 11 && at[1] <= 13 {
			return 1
		}
		return 0
	})
	cube := kit.Must(cubefile.Open(spotted.Save(t.TempDir())))
	defer cube.Close()
	s.model, s.cubes = kit.Must(s.model.Apply(t.Context(), cube, som.Options{})), hyperspectral.Cubes{cube}
	s = s.serve()
	var got struct {
		Noise, Speckle float64
		Warnings       []string
		Samples        []struct {
			Summary string
			Places  []struct {
				Low, High  []int
				Departures []struct{ Label string }
			}
		}
	}
	s.get(t, "checks", &got)
	s.get(t, "places", &got.Samples)
	want := kit.Must(study.Assess(t.Context(), s.model, s.cubes))
	scores, spot := want.Images[0].Novelty, got.Samples[0].Places[0]
	kit.WantEqual(t, "the scores", []any{got.Noise, got.Speckle, got.Samples[0].Summary},
		[]any{*want.Noise, want.Speckle, scores.String()})
	kit.WantEqual(t, "the spot", []any{spot.Low, spot.High, spot.Departures[0].Label},
		[]any{[]int{3, 11}, []int{4, 13}, "184.07"})
	kit.WantEqual(t, "the places", len(got.Samples[0].Places), scores.Places)
	for _, warning := range append(page.Warnings(want), page.BrightnessChange(scores)) {
		kit.WantPhrase(t, strings.Join(got.Warnings, " "), "%s", warning)
	}
	var clusters strings.Builder
	kit.Check(scores.WriteCSV(&clusters))
	kit.WantEqual(t, "the clusters", s.content("places?file=unusual.csv"), clusters.String())
}

func TestGroupsAreTheCommandsAndFollowTheRegions(t *testing.T) {
	s := serveStudy(t)
	const design = "sample;group;pair\ns0.npy;sham;a\ns1;sham;b\ns2;sham;c\ns3;drug;a\nS4;drug;b\n"
	path := kit.WriteFile(t, "design.csv", []byte(design))
	kit.WantEqual(t, "the design", s.request(t, http.MethodPost, "design", design).Body.String(),
		`{"batch":["a","b","c","a","b",""],"group":["sham","sham","sham","drug","drug",""]}`)
	target := "groups?" + url.Values{
		"group": {"sham", " sham", "sham", "drug", "drug", ""}, "batch": {"a", "b", "c", "a", "b", "c"},
		"reference": {"sham"},
	}.Encode()
	kit.WantEqual(t, "the design's file", s.content(target+"&file=design.csv"),
		"sample,group,batch\ns0,sham,a\ns1,sham,b\ns2,sham,c\ns3,drug,a\ns4,drug,b\n")

	for _, top := range []float64{0, 12} { // the region grows
		m := s.drawElsewhere("rows", top, top+6)
		want := kit.Must(study.CompareGroups(t.Context(), m, s.cubes, study.GroupOptions{Design: path}))
		var got struct {
			Summary       string
			Header, Notes []string
			Tests         []struct{ Region, Label, Group, Fold, P, Q string }
			Figures       []drawnFigure
		}
		s.get(t, target, &got)
		said := append([]string{got.Summary}, got.Header...)
		for _, test := range got.Tests {
			said = append(said, test.Region, test.Label, test.Group, test.Fold, test.P, test.Q)
		}
		kit.WantEqual(t, "the text", squeezed(strings.Join(append(said, got.Notes...), " ")), squeezed(want.String()))
		kit.WantPhrase(t, strings.Join(got.Notes, " "), "not in the design: s5")
		files := kit.Must(report.Groups(t.Context(), m, s.cubes, want, report.IonOptions{}))
		s.wantFiles(target, files, got.Figures, "groups.csv", "group-shares.csv", "groups.json")
	}

	confounded := url.Values{"group": strings.Fields("a a a b b b"), "batch": strings.Fields("x x x y y y")}
	kit.WantPhrase(t, ask(s.handler, "/groups?"+confounded.Encode(), "").Body.String(), "confounded")
	kit.WantPhrase(t, ask(s.handler, "/design", "sample,group\nother,a").Body.String(), "matches no sample")
}

func TestMixturesAreTheCommandsAndFollowTheRegions(t *testing.T) {
	s := serveStudy(t)
	check := func(m *somrpm.SOMRPMModel, query string, opts study.UnmixOptions) {
		t.Helper()
		want := kit.Must(study.Unmix(t.Context(), m, opts, s.cubes...))
		var got struct {
			Summary string
			Shares  struct {
				Header []string
				Rows   [][]string
			}
			Figures []drawnFigure
		}
		target := "mixture?model=" + s.sample(2) + query
		s.get(t, target, &got)
		said := slices.Concat([]string{got.Summary}, got.Shares.Header, slices.Concat(got.Shares.Rows...))
		kit.WantEqual(t, "the text", squeezed(strings.Join(said, " ")),
			strings.ReplaceAll(squeezed(want.String()), ".npy", ""))
		kit.WantEqual(t, "the maps", got.Figures[1].Name, "s2/abundances")
		files := kit.Must(report.Mixture(m, want, hyperspectral.Slice{}))
		s.wantFiles(target, files, got.Figures[:2], "endmembers.csv", "s2/abundances.npy", "s2/abundance-1.tif")
	}
	check(s.model, "", study.UnmixOptions{})
	check(s.model, "&count=2", study.UnmixOptions{Count: 2})
	s.drawElsewhere("a", 0, 6)
	for _, top := range []float64{6, 12} {
		check(s.drawElsewhere("b", top, top+6), "&name=a&name=b", study.UnmixOptions{Regions: []string{"a", "b"}})
	}
}
