package explore_test

// These tests compare the values in the explorer's layers and downloads with a specimen and the arrays of model.npz.

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"math"
	"mime"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/explore"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	kit "github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/som"
)

// A servedVolume is a specimen of three layers, in an explorer.
type servedVolume struct {
	*kit.Specimen
	handler http.Handler
	arrays  map[string]kit.Array
	bmu     []int
	palette []string
}

const voxelWidth, voxelHeight, voxelDepth = 2e-6, 3e-6, 4e-6

func serveVolume(t *testing.T) servedVolume {
	phases := [][]float64{{900, 80, 300, 40, 150}, {500, 420, 60, 250, 30}, {200, 30, 140, 90, 700}}
	labels := strings.Fields("41.04 55.05 69.07 86.1 104.11")
	v := servedVolume{Specimen: kit.NewSpecimen("block", []int{12, 16, 3}, labels, phases, func(at []int) int {
		return min((at[0]+2*at[1]+4*at[2])/17, 2)
	})}
	dir := t.TempDir()
	// The fit has a wrong size, which the explorer is told to correct.
	reading := hyperspectral.Reading{PixelSize: voxelWidth, PixelHeight: voxelHeight, PixelDepth: voxelDepth}
	cube := kit.Must(cubefile.Path(v.Save(dir)).Open(t.Context(), hyperspectral.Reading{PixelSize: 10 * voxelWidth}))
	model, path := kit.Must(
		somrpm.Fit(t.Context(), cube, somrpm.Recipe{SOM: som.Options{Size: 4, Epochs: 8}}),
	), dir+"/model.npz"
	kit.Check(model.Save(path))
	explorer := kit.Must(explore.New(t.Context(), model, explore.Options{Path: path, Cube: cube, Sources: somrpm.Sources{Reading: reading}}))
	t.Cleanup(func() {
		explorer.Close()
		cube.Close()
	})
	v.handler, v.arrays = explorer, kit.ReadArrays(path)
	v.bmu, v.palette = v.arrays["bmu"].Ints(), v.arrays["colours"].Colours()
	return v
}

func (v servedVolume) request(t *testing.T, method, target, body string) *httptest.ResponseRecorder {
	t.Helper()
	w := httptest.NewRecorder()
	v.handler.ServeHTTP(w, httptest.NewRequest(method, "http://localhost/"+target, strings.NewReader(body)))
	if w.Code != http.StatusOK {
		t.Fatalf("%s: %d %s", target, w.Code, w.Body)
	}
	return w
}

func (v servedVolume) get(t *testing.T, target string, answer any) {
	t.Helper()
	kit.Check(json.Unmarshal(v.request(t, http.MethodGet, target, "").Body.Bytes(), answer))
}

// download also checks the file's name, after its sample's and model's, and its type.
func (v servedVolume) download(t *testing.T, query, name string) []byte {
	t.Helper()
	w := v.request(t, http.MethodGet, "download?file="+query, "")
	_, parameters, _ := mime.ParseMediaType(w.Header().Get("Content-Disposition"))
	kit.WantEqual(t, "the download's name", parameters["filename"], "block-model-"+name)
	kinds := map[string]string{"png": "image/png", "svg": "image/svg+xml"}
	kit.WantPhrase(t, w.Header().Get("Content-Type"), "%s", kinds[name[len(name)-3:]])
	return w.Body.Bytes()
}

// atDepth returns one depth's values, row by row.
func (v servedVolume) atDepth(depth int, value func(pixel int) float64) []float64 {
	return kit.Each(v.Shape[0]*v.Shape[1], func(i int) float64 { return value(i*v.Shape[2] + depth) })
}

func (v servedVolume) dot(i int) (x, y int) { return i % v.Shape[1], i / v.Shape[1] }

func (v servedVolume) wantHeat(panel kit.Panel, depth int, values []float64) {
	low, high, isClipped := kit.ScaleOf(values)
	panel.WantScale(low, high, isClipped)
	panel.WantValues(low, high, v.atDepth(depth, func(pixel int) float64 { return values[pixel] }), v.dot)
}

func (v servedVolume) wantMap(t *testing.T, picture image.Image, depth int, palette []string) {
	t.Helper()
	kit.WantPicture(
		t,
		"the map",
		picture,
		v.Shape[1],
		v.Shape[0],
		func(x, y int) string { return palette[v.bmu[v.Pixel(y, x, depth)]] },
	)
}

// draw makes a region of a rectangle at the first depth, and returns a mask of it and its spectra.
func (v servedVolume) draw(t *testing.T, name string, area image.Rectangle) (mask []float64, spectra [][]float64) {
	v.request(t, http.MethodPost, "select", fmt.Sprintf(
		`{"options": {"type": "selection"}, "add": [{"rectangle": {"x0": %d, "y0": %d, "x1": %d, "y1": %d}}]}`,
		area.Min.X, area.Min.Y, area.Max.X, area.Max.Y))
	var state struct {
		Regions []struct {
			ID      int
			Version string
		}
	}
	v.get(t, "state", &state)
	drawn := state.Regions[len(state.Regions)-1]
	v.request(
		t,
		http.MethodPost,
		"rename",
		fmt.Sprintf(`{"id": %d, "version": %q, "newName": %q}`, drawn.ID, drawn.Version, name),
	)
	mask = make([]float64, len(v.bmu))
	for pixel, spectrum := range v.Spectra {
		if at := v.Place(pixel); at[2] == 0 && image.Pt(at[1], at[0]).In(area) {
			mask[pixel], spectra = 1, append(spectra, spectrum)
		}
	}
	return mask, spectra
}

type servedLayer struct {
	PNG   []byte
	Title string
	Keys  []string
	Scale struct {
		Low, High float64
		Clipped   bool
	}
}

func TestLayersShowTheCube(t *testing.T) {
	v := serveVolume(t)
	layer := func(query string) (l servedLayer) {
		v.get(t, "layer?"+query, &l)
		return l
	}
	// The figure's colour bar is the key to the layers.
	key := kit.ParseFigure(t, "the ion", v.download(t, "figure.svg&layer=ion&channel=3&index=1", "depth1-ion-86.1-figure.svg")).Panels(1)[0]
	v.wantHeat(key, 1, kit.Column(v.Spectra, 3))
	key.WantSides(voxelWidth, voxelHeight)
	kit.WantPhrase(t, key.Title, "86.1, depth 1")
	wantLayer := func(query, title string, depth int, values []float64) {
		l := layer(fmt.Sprint(query, "&index=", depth))
		low, high, isClipped := kit.ScaleOf(values)
		kit.WantEqual(
			t,
			query,
			[]any{l.Title, l.Scale.Low, l.Scale.High, l.Scale.Clipped},
			[]any{title, low, high, isClipped},
		)
		key.Picture = kit.DecodePNG(l.PNG)
		key.WantValues(low, high, v.atDepth(depth, func(pixel int) float64 { return values[pixel] }), v.dot)
	}
	wantLayer(
		"layer=total",
		"Total intensity",
		0,
		kit.Each(len(v.bmu), func(pixel int) float64 { return floats.Sum(v.Spectra[pixel]) }),
	)
	var first struct{ Total servedLayer }
	v.get(t, "look?axis=row&index=2", &first)
	kit.WantEqual(t, "the first page's slice", []any{first.Total.Title, first.Total.PNG},
		[]any{"Total intensity, at row 2", layer("layer=total&axis=row&index=2").PNG})
	wantLayer("layer=ion&channel=1", "Channel 55.05", 0, kit.Column(v.Spectra, 1))
	wantLayer("layer=ion&channel=1", "Channel 55.05", 2, kit.Column(v.Spectra, 1))
	wantLayer("layer=ion&channel=4", "Channel 104.11", 2, kit.Column(v.Spectra, 4))

	sums := kit.Each(len(v.bmu), func(pixel int) float64 { return v.Spectra[pixel][1] + v.Spectra[pixel][4] })
	wantLayer("layer=ion&ion=55%2B104.11", "Channel 55.05 + 104.11", 2, sums)
	v.download(t, "figure.svg&layer=ion&ion=55/total&index=1", "depth1-ion-55.05-over-total-figure.svg")
	var alike []struct {
		Channel     int
		Correlation float64
	}
	v.get(t, "like?ion=55%2B104.11", &alike)
	isMasked := func(pixel int) bool { return math.IsNaN(sums[pixel]) }
	pixels := slices.DeleteFunc(kit.Each(len(sums), func(pixel int) int { return pixel }), isMasked)
	kit.WantNear(t, "the likeness", alike[0].Correlation, stat.Correlation(
		kit.Each(len(pixels), func(i int) float64 { return sums[pixels[i]] }),
		kit.Each(len(pixels), func(i int) float64 { return v.Spectra[pixels[i]][alike[0].Channel] }), nil), 1e-9)

	measured, denoised := layer("layer=ion&channel=4&index=2"), layer("layer=ion&channel=4&index=2&denoised=true")
	kit.WantEqual(t, "the denoised title", denoised.Title, measured.Title+", denoised")
	shares := func(l servedLayer) []float64 {
		picture := kit.DecodePNG(l.PNG)
		return kit.Each(v.Shape[0]*v.Shape[1], func(i int) float64 {
			x, y := v.dot(i)
			return key.Share(kit.ColourAt(picture, x, y))
		})
	}
	if a, b := shares(measured), shares(denoised); slices.Equal(a, b) || stat.Correlation(a, b, nil) < 0.9 {
		t.Error("the denoised ion should be like the measured one, but not the same")
	}
	wantLayer("layer=ion&channel=4", "Channel 104.11", 2, kit.Column(v.Spectra, 4))

	overlay := layer("layer=overlay&channel=2&channel=0&index=1")
	picture := kit.DecodePNG(overlay.PNG)
	for hue, c := range []int{2, 0} {
		low, high, _ := kit.ScaleOf(kit.Column(v.Spectra, c))
		kit.WantAllNear(t, "a key", kit.Numbers(overlay.Keys[hue]), []float64{kit.Number(v.Labels[c]), low, high}, 0.5)
		kit.WantAllNear(t, "the overlay", v.atDepth(1, func(pixel int) float64 {
			return kit.RGB(kit.ColourAt(picture, v.Place(pixel)[1], v.Place(pixel)[0]))[hue]
		}), v.atDepth(1, func(pixel int) float64 { return 255 * kit.ShareOf(v.Spectra[pixel][c], low, high) }), 0.51)
	}
}

func TestThePageIsGivenTheModel(t *testing.T) {
	v := serveVolume(t)
	var state struct {
		Shape, Counts []int
		Measured      int
		FullCell      int
		PixelSides    map[string][]float64
		Centres       [][]float64
	}
	v.get(t, "state", &state)
	counts := make([]int, len(v.palette))
	for _, k := range v.bmu {
		counts[k]++
	}
	kit.WantEqual(
		t,
		"the state",
		[]any{state.Shape, state.Measured, state.Counts, state.FullCell},
		[]any{v.Shape, len(v.bmu), counts, slices.Max(counts)},
	)
	kit.WantEqual(t, "the pixels' sides", state.PixelSides["depth"], []float64{voxelWidth, voxelHeight})
	kit.WantAllNear(t, "a centre", state.Centres[6], []float64{2, math.Sqrt(3) / 2}, 1e-9)

	for query, want := range map[string][]string{"": v.palette, "scheme=faithful": v.arrays["faithful_colours"].Colours()} {
		var colours [][]float64
		v.get(t, "palette?"+query, &colours)
		kit.WantEqual(t, "the palette", kit.Each(len(colours), func(k int) string { return kit.Hex(colours[k]...) }), want)
	}
	content := v.request(t, http.MethodGet, "plane?index=2", "").Body.Bytes()
	plane := make([]int32, len(content)/4)
	kit.Must(binary.Decode(content, binary.LittleEndian, plane))
	kit.WantEqual(
		t,
		"the plane",
		plane,
		append([]float64{16, 12}, v.atDepth(2, func(pixel int) float64 { return float64(v.bmu[pixel]) })...),
	)

	mean, _ := kit.MeanAndSpread(v.Spectra)
	for query, want := range map[string][]float64{
		"": mean, "x=13&y=5&index=1": v.Spectra[v.Pixel(5, 13, 1)], "neuron=7": v.arrays["weights"].Rows()[7],
	} {
		var spectrum struct{ Mean []float64 }
		v.get(t, "spectrum?"+query, &spectrum)
		kit.WantAllNear(t, "the spectrum of "+query, spectrum.Mean, want, 1e-9)
	}
}

func TestDownloadsHoldTheirValues(t *testing.T) {
	v := serveVolume(t)
	area := image.Rect(1, 2, 7, 6)
	mask, spectra := v.draw(t, "ink", area)
	_, others := v.draw(t, "paper", image.Rect(9, 0, 16, 5))

	v.wantMap(t, kit.DecodePNG(v.download(t, "similarity.png&index=2", "depth2-similarity.png")), 2, v.palette)
	kit.WantEqual(
		t,
		"the mask",
		kit.ParseArray(v.download(t, "mask.npy&region=ink", "roi-ink-mask.npy")),
		kit.Array{Shape: v.Shape, Values: mask},
	)
	faithful := v.arrays["faithful_colours"].Colours()
	for pixel, row := range kit.ParseCSV(v.download(t, "pixels.csv&scheme=faithful", "pixels.csv")) {
		kit.WantEqual(t, "a pixel", []any{row.Cells("row", "col", "depth"), row.Cells("bmu", "colour", "region ink")},
			[]any{v.Place(pixel), []any{v.bmu[pixel], faithful[v.bmu[pixel]], mask[pixel]}})
	}
	mean, spread := kit.MeanAndSpread(spectra)
	for c, row := range kit.ParseCSV(v.download(t, "spectrum.csv&region=ink", "roi-ink-spectrum.csv")) {
		kit.WantAllNear(t, "the spectrum", row.Numbers("mean", "std_dev"), []float64{mean[c], spread[c]}, 1e-9)
	}
	effects := kit.CohensD(spectra, others)
	for _, row := range kit.ParseCSV(v.download(t, "channels.csv&name=ink&name=paper", "ink-vs-paper-channels.csv")) {
		kit.WantNear(t, "an effect", kit.Number(row["effect_size"]), math.Abs(effects[row.Int("channel")]), 1e-9)
	}
	var comparison struct {
		Names, Figures []string
		Caution        string
	}
	v.get(t, "comparison?name=ink&name=paper", &comparison)
	kit.WantEqual(t, "the regions and figures", []any{comparison.Names, len(comparison.Figures)}, "[[ink paper] 5]")
	kit.WantPhrase(t, comparison.Caution, "no evidence of a real difference")
	kit.WantPhrase(
		t,
		kit.ParseFigure(t, "the difference", []byte(comparison.Figures[0])).Plots(1)[0].Title,
		"ink minus paper",
	)

	const query = "&layer=ion&channel=0&beside=true&outline=ink&ramp=grey&title=Mine&width=127&dpi=100"
	figure := kit.ParseFigure(t, "the figure", v.download(t, "figure.svg"+query, "depth0-ion-41.04-figure.svg"))
	panels := figure.Panels(2)
	kit.WantEqual(
		t,
		"the titles, ramp and width",
		[]string{panels[0].Title, panels[1].Title, panels[1].Ramp[0], figure.Printed[0]},
		[]string{"(a) Similarity map, depth 0", "(b) Mine, depth 0", "#000000", "127.0mm"},
	)
	v.wantMap(t, panels[0].Picture, 0, v.palette)
	v.wantHeat(panels[1], 0, kit.Column(v.Spectra, 0))
	_, colours := figure.Legend()
	panels[1].WantOutline(colours[0], func(x, y int) bool { return image.Pt(x, y).In(area) })
	raster := kit.DecodePNG(v.download(t, "figure.png"+query, "depth0-ion-41.04-figure.png"))
	kit.WantEqual(t, "the dots across", raster.Bounds().Dx(), 5*100)
	figure.WantRaster(raster)
}

func TestSegmentsAgreeWhereverTheyAreServed(t *testing.T) {
	v := serveVolume(t)
	v.request(t, http.MethodPost, "segment", `{"count": 3}`)
	var state struct{ Segments map[string]string }
	var colours [][]float64
	var described struct {
		Rows    [][]string
		Figures []string
	}
	v.get(t, "state", &state)
	v.get(t, "palette?layer=segments", &colours)
	v.get(t, "segments", &described)
	kit.WantEqual(t, "the rows and figures", []int{len(described.Rows), len(described.Figures)}, []int{3, 1})
	palette := kit.Each(len(colours), func(k int) string { return kit.Hex(colours[k]...) })
	figure := kit.ParseFigure(
		t,
		"the segments",
		v.download(t, "figure.svg&layer=segments&index=1", "depth1-segments-figure.svg"),
	)
	v.wantMap(t, figure.Panels(1)[0].Picture, 1, palette)

	markers := kit.ParseCSV(v.download(t, "markers.csv", "markers.csv"))
	report := kit.ParsePage(v.download(t, "report.html", "report.html"))
	kit.ParseFigure(t, "the report's map", report.Figures[0]).Panels(3)[0].WantSides(voxelWidth, voxelHeight)
	for _, row := range described.Rows {
		var own, rest [][]float64
		for pixel, spectrum := range v.Spectra {
			if palette[v.bmu[pixel]] == state.Segments[row[0]] {
				own = append(own, spectrum)
			} else {
				rest = append(rest, spectrum)
			}
		}
		effects := kit.CohensD(own, rest)
		best := floats.MaxIdx(effects)
		kit.WantPhrase(
			t,
			strings.Join(row, " "),
			"%.1f%% %s (d = %.2f)",
			100*float64(len(own))/float64(len(v.bmu)),
			v.Labels[best],
			effects[best],
		)
		kit.WantEqual(t, "the report's row", report.Row(row[0]), row[1:])
		first := markers[slices.IndexFunc(markers, func(r kit.Record) bool { return r["name"] == row[0] })]
		kit.WantAllNear(
			t,
			"the first marker",
			first.Numbers("channel", "effect_size"),
			[]float64{float64(best), effects[best]},
			1e-9,
		)
	}
}

func TestManySegmentsHaveColoursOfTheirOwn(t *testing.T) {
	const count, leastDifference = 20, 10
	phases := kit.Each(count, func(phase int) []float64 {
		return []float64{900, 500 * float64(1+phase%5), 500 * float64(1+phase/5)}
	})
	s := kit.NewSpecimen("stripes", []int{10, count}, []string{"a", "b", "c"}, phases, func(at []int) int { return at[1] })
	recipe := somrpm.Recipe{SOM: som.Options{Size: 8, Epochs: 5}}
	model := kit.Must(somrpm.Fit(t.Context(), cubefile.Path(s.Save(t.TempDir())), recipe))
	explorer := kit.Must(explore.New(t.Context(), model, explore.Options{}))
	defer explorer.Close()
	v := servedVolume{handler: explorer}
	v.request(t, http.MethodPost, "segment", fmt.Sprintf(`{"count": %d}`, count))
	var state struct{ Segments map[string]string }
	v.get(t, "state", &state)
	kit.WantEqual(t, "the segments", len(state.Segments), count)
	for name, colour := range state.Segments {
		for other, its := range state.Segments {
			if name != other && floats.Distance(kit.RGB(colour), kit.RGB(its), 2) < leastDifference {
				t.Errorf("%s is %s, and %s is %s", name, colour, other, its)
			}
		}
	}
}
