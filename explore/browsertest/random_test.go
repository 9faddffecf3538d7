package browsertest

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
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
	"github.com/somrpm/somrpm/internal/slicing"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
)

var seed = flag.Uint64("seed", 1, "of the random gestures")

// The samples are cubic, so that a place on the map is the same pixel whichever slice has arrived.
const side = 12

// A hastyUser never waits for the page to save: only for a control to be there, and enabled.
type hastyUser struct {
	user
	expectation
	rng   *rand.Rand
	cubes hyperspectral.Cubes
	path  string

	sample   int
	view     somrpm.View
	layer    string
	dim, log bool
}

func TestRandomGesturesLoseNothing(t *testing.T) {
	const rounds, gesturesInRound = 8, 30
	cubes := namedCubes(hyperspectral.PhantomOptions{Rows: side, Cols: side, Depth: side, Channels: 15}, "control", "treated")
	fitted := testkit.Must(somrpm.FitTogether(t.Context(), cubes,
		somrpm.Recipe{SOM: som.Options{Size: 6, Epochs: 10}, RPMs: []rpm.Options{{}, {Rigidity: -0.5}}}))
	inEachBrowser(t, func(u user) {
		u.Parallel() // each spends much of its time waiting
		h := &hastyUser{
			user: u, expectation: expectation{model: new(*fitted), next: usualSettings}, rng: testkit.Rand(*seed),
			cubes: cubes, path: filepath.Join(u.TempDir(), "model.npz"), layer: "similarity", dim: true,
			view: somrpm.View{Scheme: render.CIELAB, Rigidity: new(0.0), Slice: hyperspectral.Slice{Axis: hyperspectral.Depth}},
		}
		testkit.Check(fitted.Save(h.path))
		explorer := testkit.Must(explore.New(u.Context(), fitted, explore.Options{Path: h.path, Cubes: cubes}))
		u.visit(u.serve(delayed(u.T, explorer)) + "/")
		h.awaitMap()
		h.choose("rigidity", 0)
		h.press("[data-tool=rectangle]")
		for round := range rounds {
			for range gesturesInRound {
				h.gesture()
			}
			h.check(round)
		}
	})
}

func namedCubes(opts hyperspectral.PhantomOptions, names ...string) (cubes hyperspectral.Cubes) {
	for i, name := range names {
		opts.Seed = uint64(i)
		cube := testkit.Must(hyperspectral.NewPhantom(opts)).Cube
		cubes = append(cubes, cubetest.Described(cube, func(info *hyperspectral.Info) { info.Name = name + ".npy" }))
	}
	return cubes
}

// delayed holds back each call and each answer, mostly a little. It fails the test if an edit is refused.
func delayed(t *testing.T, next http.Handler) http.Handler {
	var mu sync.Mutex
	rng, accepted := testkit.Rand(*seed), map[string]bool{}
	hold := func() {
		mu.Lock()
		longest := []time.Duration{4, 4, 4, 4, 10, 10, 20, 120}[rng.IntN(8)] * time.Millisecond
		delay := time.Duration(rng.Int64N(int64(longest)))
		mu.Unlock()
		time.Sleep(delay)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if filepath.Ext(r.URL.Path) != "" {
			next.ServeHTTP(w, r)
			return
		}
		hold()
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		mu.Lock()
		number := r.URL.Query().Get("edit")
		accepted[number] = accepted[number] || answer.Code == http.StatusOK
		// A page that has gone may have left a copy of an edit on its way, whole or not.
		if number != "" && !accepted[number] && answer.Code == http.StatusConflict {
			t.Errorf("%s was refused: %s", r.URL, answer.Body)
		}
		mu.Unlock()
		hold()
		for name, values := range answer.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes())
	})
}

// until waits for a script to be true, through any change of page.
func (u user) until(script string) {
	u.Helper()
	eventually(u.T, script, func() bool {
		answer, _ := u.evaluate(script)
		return string(answer) == "true"
	})
}

// with runs a script on a control, c, as soon as that can be used. It fails if the page has complained.
func (h *hastyUser) with(selector, script string, args ...any) (result json.RawMessage) {
	h.Helper()
	eventually(h.T, selector, func() bool {
		answer := ask[*struct {
			Complaint string
			Result    json.RawMessage
		}](h.user, `((c) => c && {complaint: document.querySelector("#message:not([hidden])")?.textContent ?? "", result: (%s)})(
			document.querySelector(%q))`, fmt.Sprintf(script, args...), selector+":not(:disabled)")
		if answer != nil && answer.Complaint != "" {
			h.Fatal("the page says:", answer.Complaint)
		}
		if answer != nil {
			result = answer.Result
		}
		return answer != nil
	})
	return result
}

func (h *hastyUser) press(selector string) { h.with(selector, "c.click()") }

// choose moves a control through some values, and lets go at the last.
func (h *hastyUser) choose(id string, values ...any) {
	h.with("#"+id, `%s.forEach((value) => Object.assign(c, {value}).dispatchEvent(new Event("input"))), c.dispatchEvent(new Event("change"))`,
		testkit.Must(json.Marshal(values)))
}

func (h *hastyUser) awaitMap() {
	h.until(`((map) => !document.body.dataset.left && map?.getContext("2d").getImageData(map.width / 2, map.height / 2, 1, 1).data[3] > 0)(
		document.getElementById("map"))`)
}

// leave goes from the page, and agrees to that if the browser would ask.
func (h *hastyUser) leave(how string) {
	h.with("body", `BeforeUnloadEvent.prototype.preventDefault = () => {}, c.dataset.left = true, setTimeout(() => %s)`, how)
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func (h *hastyUser) gesture() {
	for {
		lot := h.rng.IntN(100)
		for _, g := range gestures {
			if lot -= g.percent; lot >= 0 {
				continue
			}
			if g.attempt(h) {
				return
			}
			break
		}
	}
}

// An attempt returns false if the gesture makes no sense just now.
var gestures = []struct {
	percent int
	attempt func(h *hastyUser) bool
}{
	{17, (*hastyUser).drawShape},
	{22, (*hastyUser).tuneRegion},
	{7, (*hastyUser).typeName},
	{14, (*hastyUser).useHistory},
	{14, (*hastyUser).useList},
	{9, (*hastyUser).deleteOrMerge},
	{14, (*hastyUser).changeView},
	{3, (*hastyUser).leaveAndReturn},
}

// mapPlace returns where a point of the picture lies in the window.
func mapPlace(b box, x, y float64) [2]int {
	zoom := (min(b.Width, b.Height) - 16) / side
	return [2]int{int(b.X + b.Width/2 + zoom*(x-side/2)), int(b.Y + b.Height/2 + zoom*(y-side/2))}
}

func (h *hastyUser) drawShape() bool {
	x, y := float64(h.rng.IntN(side-4)), float64(h.rng.IntN(side-4))
	r := roi.Rectangle{X0: x, Y0: y, X1: x + pick(h.rng, 1.0, 2, 4), Y1: y + pick(h.rng, 1.0, 2, 4), Slice: h.view.Slice}
	draw := func(e *expectation) { e.draw(roi.On{Image: h.image().Name(), Shape: r}, h.view.Rigidity) }
	if !h.allows(draw) {
		return false
	}
	b := ask[box](h.user, `document.getElementById("map").getBoundingClientRect().toJSON()`)
	h.drag(mapPlace(b, r.X0, r.Y0), mapPlace(b, r.X1, r.Y1))
	draw(&h.expectation)
	return true
}

func (h *hastyUser) tuneRegion() bool {
	opts := h.settings()
	var act func()
	switch choice := h.rng.IntN(4); {
	case choice == 0:
		opts.Invert = !opts.Invert
		// While an Undo waits, the box may be as it was before. A click then asks for what the user sees it change to.
		act = func() { opts.Invert = string(h.with("#invert", "[!c.checked, c.click()][0]")) == "true" }
	case choice == 1:
		opts.Type = pick(h.rng, roi.Similar, roi.Similar, roi.Selection)
		act = func() { h.choose("type", opts.Type) }
	case choice == 2 && opts.Type == roi.Similar:
		opts.TopP = pick(h.rng, 0.3, 0.6, 1)
		act = func() { h.choose("top-p", 0.9, opts.TopP) }
	case choice == 3 && opts.Type == roi.Similar:
		opts.DistThreshold = pick(h.rng, 0, 0.1, 0.2)
		act = func() { h.choose("threshold", 0.15, 0, opts.DistThreshold) }
	}
	if act == nil || !h.allows(func(e *expectation) { e.tune(opts, h.view.Rigidity) }) {
		return false
	}
	act()
	h.tune(opts, h.view.Rigidity)
	return true
}

// typeName leaves it to the next gesture to save the name.
func (h *hastyUser) typeName() bool {
	region, name := h.region(h.inHand), fmt.Sprint("name ", h.rng.Uint32())
	if region == nil {
		return false
	}
	h.with("#name", `c.dispatchEvent(new Event("change")), c.focus(), c.value = %q, c.dispatchEvent(new Event("input"))`, name)
	h.edit(func() (*roi.Region, error) { return h.model.RenameROI(region.Name, name) })
	return true
}

func (h *hastyUser) leaveName() { h.with("body", "document.activeElement.blur()") }

func (h *hastyUser) useHistory() bool {
	switch choice := h.rng.IntN(4); {
	case choice == 0:
		h.leaveName()
		h.shortcut("Control")
		h.travel(&h.done, &h.undone)
	case choice == 1 && len(h.done) > 0:
		h.press("#undo")
		h.travel(&h.done, &h.undone)
	case choice > 1 && len(h.undone) > 0:
		h.press("#redo")
		h.travel(&h.undone, &h.done)
	default:
		return false
	}
	return true
}

func (h *hastyUser) useList() bool {
	list := h.model.Regions()
	if len(list) == 0 || h.rng.IntN(3) == 0 {
		h.press("#new")
		h.inHand = 0
		return true
	}
	id := pick(h.rng, list...).ID
	row := fmt.Sprintf(`#regions [data-id="%d"] `, id)
	if h.rng.IntN(3) == 0 {
		h.press(row + "button")
		h.inHand = id
		return true
	}
	h.press(row + "input")
	if i := slices.Index(h.ticks, id); i >= 0 {
		h.ticks = slices.Delete(h.ticks, i, i+1)
	} else {
		h.ticks = append(h.ticks, id)
	}
	return true
}

func (h *hastyUser) deleteOrMerge() bool {
	region := h.region(h.inHand)
	if len(h.ticked()) > 1 && h.allows((*expectation).merge) {
		h.press("#merge")
		h.merge()
		return true
	}
	if region == nil || h.rng.IntN(4) > 0 {
		return false
	}
	h.press("#delete")
	h.edit(func() (*roi.Region, error) { return nil, h.model.DeleteROI(region.Name) })
	return true
}

func (h *hastyUser) changeView() bool {
	switch h.rng.IntN(8) {
	case 0:
		h.sample = 1 - h.sample
		h.with("#sample", `c.selectedIndex = %d, c.dispatchEvent(new Event("input"))`, h.sample)
	case 1:
		h.view.Slice.Axis = pick(h.rng, hyperspectral.Row, hyperspectral.Col, hyperspectral.Depth)
		h.choose("axis", h.view.Slice.Axis)
	case 2: // with no Enter
		h.view.Slice.Index = h.rng.IntN(side)
		h.with("#index-value", `c.focus(), c.value = %d, c.dispatchEvent(new Event("input"))`, h.view.Slice.Index)
	case 3:
		h.view.Scheme = pick(h.rng, render.CIELAB, render.RGB, render.Faithful)
		h.choose("scheme", h.view.Scheme)
	case 4:
		h.view.Rigidity = new(pick(h.rng, 0, -0.5))
		h.choose("rigidity", *h.view.Rigidity)
	case 5:
		h.layer = pick(h.rng, "similarity", "total")
		h.choose("layer", h.layer)
	case 6:
		h.dim = !h.dim
		h.press("#dim")
	case 7:
		h.log = !h.log
		h.press("#log")
	}
	return true
}

func (h *hastyUser) leaveAndReturn() bool {
	if h.rng.IntN(2) == 0 {
		h.leave("location.reload()")
	} else {
		h.leave(`document.getElementById("fits").click()`)
		h.until(`location.pathname.endsWith("fits.html") && document.readyState === "complete"`)
		h.leave("history.back()")
	}
	h.awaitMap()
	return true
}

func (h *hastyUser) image() *somrpm.Image { return h.model.Images()[h.sample] }

// check asks for a download while edits may still be waiting, and then compares the file, the page and that download.
func (h *hastyUser) check(round int) {
	testkit.Check(h.refusal)
	var inHand *roi.Region
	if region := h.region(h.inHand); region != nil {
		inHand = testkit.Must(h.image().Region(region.Name))
	}
	file := []string{"similarity.png", "spectrum.svg", "mask.npy", "spectrum.csv"}[round%4]
	if inHand == nil && file == "mask.npy" || inHand != nil && inHand.Mask.Count() == 0 {
		file = "similarity.png"
	}
	h.press(fmt.Sprintf(`[data-file=%q]`, file))
	content := h.takeDownload(file)
	h.await("#saving", "saved in the model")

	summarise := func(list []*roi.Region) (lines []string) {
		for _, r := range list {
			settings := testkit.Must(json.Marshal([]any{r.Options, r.Tuning}))
			lines = append(lines, fmt.Sprintln(r.ID, r.Name, string(settings), len(r.Shapes), r.Drawn, cubetest.Kept(r.Mask)))
		}
		return lines
	}
	if saved := testkit.Must(somrpm.Load(h.path)).Regions(); !slices.Equal(summarise(saved), summarise(h.model.Regions())) {
		h.Fatalf("round %d: the file has\n%v, but the gestures make\n%v", round, saved, h.model.Regions())
	}
	h.checkControls()
	h.checkDownload(file, content, inHand, h.checkMap(inHand))
	if h.Failed() {
		h.Fatal("in round", round)
	}
}

func (h *hastyUser) takeDownload(file string) (content []byte) {
	eventually(h.T, file, func() bool {
		for _, path := range testkit.Must(filepath.Glob(filepath.Join(h.downloads, "*"+file))) {
			if content, _ = os.ReadFile(path); len(content) > 0 {
				return os.Remove(path) == nil
			}
		}
		return false
	})
	return content
}

func (h *hastyUser) checkControls() {
	var rows []string
	for _, r := range h.model.Regions() {
		pixels := testkit.Must(h.image().Region(r.Name)).Mask.Count()
		rows = append(rows, fmt.Sprint(r.Name, " ", pixels, slices.Contains(h.ticks, r.ID), r.ID == h.inHand))
	}
	testkit.WantEqual(h, "the list", ask[[]string](h.user, `[...document.querySelectorAll("#regions li")].map((li) => [
		li.querySelector("button").textContent, li.lastChild.textContent.replace(",", ""), li.firstChild.checked, li.ariaCurrent].join(" ")).sort()`), rows)

	opts, name := h.settings(), ""
	if region := h.region(h.inHand); region != nil {
		name = region.Name
	}
	for selector, want := range map[string]any{
		"#name": name, "#type": opts.Type, "#invert": opts.Invert, "#top-p": opts.TopP, "#threshold": opts.DistThreshold,
		"#axis": h.view.Slice.Axis, "#index": h.view.Slice.Index, "#index-value": h.view.Slice.Index,
		"#scheme": h.view.Scheme, "#rigidity": *h.view.Rigidity, "#layer": h.layer, "#dim": h.dim, "#log": h.log,
	} {
		got := ask[any](h.user, `((c) => c.type === "checkbox" ? c.checked : c.value)(document.querySelector(%q))`, selector)
		testkit.WantEqual(h, selector, got, want)
	}
	testkit.WantEqual(h, "the sample, Undo and Redo",
		ask[[]any](h.user, `[document.getElementById("sample").selectedIndex, ...["undo", "redo"].map((id) => document.getElementById(id).disabled)]`),
		[]any{h.sample, len(h.done) == 0, len(h.undone) == 0})
}

// checkMap returns each pixel's colour on the page: "" if it is dimmed. On another layer, that is the colour that it would have.
func (h *hastyUser) checkMap(inHand *roi.Region) (lit []string) {
	view, plane := h.view, testkit.Must(slicing.PlaneOf(h.image().Info().Shape, h.view.Slice))
	view.Image = h.image().Name()
	picture := testkit.Must(h.model.SimilarityMap(view))
	shown := ask[[][]float64](h.user, `((map, side) => {
		const zoom = (Math.min(map.width, map.height) - 16) / side;
		const { data } = map.getContext("2d").getImageData(0, 0, map.width, map.height);
		const place = (length, at) => Math.floor(length / 2 + zoom * (at + 0.5 - side / 2));
		return Array.from({ length: side * side }, (_, i) => 4 * (place(map.height, Math.floor(i / side)) * map.width + place(map.width, i %% side)))
			.map((at) => [data[at], data[at + 1], data[at + 2]]);
	})(document.getElementById("map"), %d)`, side)
	for i, rgb := range shown {
		x, y := i%side, i/side
		own, isLit := testkit.ColourAt(picture, x, y), !h.dim || inHand == nil || inHand.Mask.Has(plane.Pixel(x, y))
		if isOwn := testkit.Hex(rgb...) == own; isOwn != (isLit && h.layer == "similarity") {
			h.Fatalf("on the layer %s, pixel (%d, %d) is %v; its own colour is %s, and lit is %v", h.layer, x, y, rgb, own, isLit)
		}
		if !isLit {
			own = ""
		}
		lit = append(lit, own)
	}
	return lit
}

func (h *hastyUser) checkDownload(file string, content []byte, inHand *roi.Region, lit []string) {
	cube := h.cubes[h.sample]
	if inHand == nil {
		inHand = &roi.Region{Name: "all pixels", Mask: hyperspectral.NewMask(cube.Shape, cube.Mask().Has)}
	}
	switch file {
	case "similarity.png":
		picture := testkit.DecodePNG(content)
		for i, want := range lit {
			_, _, _, alpha := picture.At(i%side, i/side).RGBA()
			if got := testkit.ColourAt(picture, i%side, i/side); want == "" && alpha != 0 || want != "" && got != want {
				h.Fatalf("pixel %d of the download is %s, but the page has %q", i, got, want)
			}
		}
	case "mask.npy":
		values := testkit.ParseArray(content).Values
		testkit.WantEqual(h, file, testkit.Each(len(values), func(i int) bool { return values[i] == 1 }), cubetest.Kept(inHand.Mask))
	case "spectrum.csv":
		rows := testkit.ParseCSV(content)
		means := testkit.Each(len(rows), func(c int) float64 { return testkit.Number(rows[c]["mean"]) })
		testkit.WantAllNear(h, file, means, testkit.Must(roi.Summarise(h.Context(), cube, inHand)).Mean, 1e-9)
	case "spectrum.svg":
		testkit.WantPhrase(h, string(content), "%s: %s (", h.image().Name(), inHand.Name)
		testkit.WantPhraseIf(h, h.log, string(content), ", log")
	}
	if strings.HasPrefix(file, "spectrum") {
		h.await("#spectrum-title", "Mean of "+inHand.Name)
	}
}
