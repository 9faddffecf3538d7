package browsertest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/dustin/go-humanize"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/slicing"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/som"
)

func phantom(t testing.TB, depth int) (*somrpm.SOMRPMModel, *hyperspectral.Phantom) {
	p := testkit.Must(hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: 40, Cols: 60, Depth: depth, Channels: 30}))
	return fit(t, p.Cube, som.Options{Size: 10, Epochs: 20}), p
}

// wantShown checks the page's count, and that exactly the region's pixels have their own colours.
func (p *page) wantShown(want *roi.Region, view somrpm.View) {
	p.Helper()
	if text := p.text("#selected"); !strings.HasPrefix(text, humanize.Comma(int64(want.Mask.Count()))+" pixels") {
		p.Fatalf("the page says %q of %v", text, want)
	}
	picture, wrong := testkit.Must(p.model.SimilarityMap(view)), 0
	for i, shown := range p.colours() {
		x, y := i%p.plane.Width, i/p.plane.Width
		own, inside := picture.NRGBAAt(x, y), want.Mask.Has(p.plane.Pixel(x, y))
		if isOwn := shown == [3]uint8{own.R, own.G, own.B}; isOwn && !inside {
			p.Fatalf("pixel (%d, %d) is lit, but is not in %v", x, y, want)
		} else if inside && !isOwn {
			wrong++
		}
	}
	// Outlines cover a few.
	if wrong > 60 {
		p.Fatalf("%d pixels of %v are not lit", wrong, want)
	}
}

// want checks the page, and the saved model, against the library's selection.
func (p *page) want(name string, view somrpm.View, opts roi.Options, shapes ...roi.Shape) {
	p.Helper()
	want := testkit.Must(new(*p.model).SelectROI(name, opts, shapes...))
	saved := testkit.Must(testkit.Must(somrpm.Load(p.path)).Region(name))
	if !slices.Equal(cubetest.Kept(saved.Mask), cubetest.Kept(want.Mask)) {
		p.Fatalf("saved %v from %+v, want %v", saved, saved.Shapes, want)
	}
	p.wantShown(want, view)
}

func TestEachShapeSlidersAndReload(t *testing.T) {
	m, made := phantom(t, 0)
	p, view := open(t, m, made.Cube), somrpm.View{}
	path := []roi.Point{{40, 9}, {52, 9}, {52, 17}, {46, 17}, {46, 13}, {40, 13}}
	shapes := []roi.Shape{
		roi.Rectangle{X0: 5, Y0: 26, X1: 14, Y1: 29}, roi.Circle{X: 10, Y: 11, R: 3},
		roi.Polygon{Points: []roi.Point{{24, 5}, {32, 5}, {32, 11}}}, roi.Freehand{Points: path},
	}
	drawn := roi.Options{Type: roi.Selection}
	p.choose("type", "selection")
	for i, draw := range []func(){
		func() { p.drag("rectangle", roi.Point{14, 29}, roi.Point{5, 26}) },
		func() { p.drag("circle", roi.Point{10, 11}, roi.Point{13, 11}) },
		func() { p.polygon(shapes[2].(roi.Polygon).Points...) },
		func() { p.drag("freehand", path...) },
	} {
		draw()
		p.want("region 1", view, drawn, shapes[:i+1]...)
	}

	p.choose("type", "similar")
	p.want("region 1", view, roi.Options{}, shapes...)
	p.set("top-p", 0.4, "input") // still held, so shown but not saved
	p.wantShown(testkit.Must(new(*m).SelectROI("r", roi.Options{TopP: 0.4}, shapes...)), view)
	p.choose("top-p", 0.6)
	p.choose("rigidity", -0.5)
	p.choose("scheme", "rgb")
	p.choose("threshold", 0.08)
	p.click("#invert")
	view = somrpm.View{Rigidity: somrpm.Rigidity(-0.5), Scheme: render.RGB}
	opts := roi.Options{TopP: 0.6, DistThreshold: 0.08, Rigidity: view.Rigidity, Invert: true}
	p.want("region 1", view, opts, shapes...)

	p.do(chromedp.Reload())
	p.want("region 1", view, opts, shapes...)
	if got := p.text("#top-p-value") + " " + p.text("#threshold-value"); got != "0.6 0.08" {
		t.Errorf("the sliders show %s", got)
	}
	p.click("#undo")
	opts.Invert = false
	p.want("region 1", view, opts, shapes...)
	p.click("#delete")
	if names := regions.Names(testkit.Must(somrpm.Load(p.path)).Regions()); len(names) != 0 {
		t.Errorf("regions %v", names)
	}
	p.click("#undo")
	p.want("region 1", view, opts, shapes...)
}

func TestDrawingAfterZoomAndPan(t *testing.T) {
	m, _ := phantom(t, 0)
	p := open(t, m, nil)
	p.choose("type", "selection")
	// Twice the size about (20, 20), and then ten pixels' worth of the fitted map to the right.
	// The protocol demands a horizontal turn, and its client leaves out a zero.
	p.do(p.mouse(input.DispatchMouseEventTypeMouseWheel, roi.Point{20, 20}, func(e *input.DispatchMouseEventParams) { e.DeltaX, e.DeltaY = 0.001, -346.6 }))
	p.drag("pan", roi.Point{5, 5}, roi.Point{15, 5})
	p.drag("rectangle", roi.Point{30, 20}, roi.Point{40, 28})
	p.click("#fit")
	p.want("region 1", somrpm.View{}, roi.Options{Type: roi.Selection}, roi.Rectangle{X0: 20, Y0: 20, X1: 25, Y1: 24})
}

func TestVolume(t *testing.T) {
	m, made := phantom(t, 8)
	p := open(t, m, made.Cube)
	p.choose("axis", "col")
	p.choose("index", 46)
	side := hyperspectral.Slice{Axis: hyperspectral.Col, Index: 46}
	p.plane = testkit.Must(slicing.PlaneOf(m.Info().Shape, side))
	p.drag("rectangle", roi.Point{1, 10}, roi.Point{3, 15})
	shape := roi.Rectangle{X0: 1, Y0: 10, X1: 3, Y1: 15, Slice: side}
	p.want("region 1", somrpm.View{Slice: side}, roi.Options{}, shape)

	p.choose("axis", "depth")
	p.choose("index", 3)
	p.do(chromedp.Reload())
	p.plane = testkit.Must(slicing.PlaneOf(m.Info().Shape, hyperspectral.Slice{Index: 3}))
	p.want("region 1", somrpm.View{Slice: hyperspectral.Slice{Index: 3}}, roi.Options{}, shape)
}

func TestMapAndSOMAreLinked(t *testing.T) {
	m, made := phantom(t, 0)
	p := open(t, m, made.Cube)
	p.do(p.mouse(moved, roi.Point{12.5, 27.5}))
	if got, want := p.text("#pointed"), fmt.Sprint("x 12, y 27: neuron ", m.SOM.BMU[27*60+12]); got != want || !strings.Contains(p.text("#overlay-title"), "x 12") {
		t.Errorf("%q, want %q", got, want)
	}
	for _, id := range []string{"som", "histogram"} {
		b := p.box(id)
		p.do(chromedp.MouseEvent(moved, b.X+b.Width/2, b.Y+b.Height/2))
		var neuron int32
		testkit.Must(fmt.Sscanf(p.text("#pointed"), "neuron %d:", &neuron))
		for pixel, colour := range p.colours() {
			if (colour == [3]uint8{255, 255, 255}) != (m.SOM.BMU[pixel] == neuron) {
				t.Fatalf("pointing at neuron %d, pixel %d is %v", neuron, pixel, colour)
			}
		}
	}
}

func TestChemistryAndRefit(t *testing.T) {
	const name = `<img src=x onerror="throw 1">`
	m, made := phantom(t, 0)
	p := open(t, m, made.Cube)
	p.drag("rectangle", roi.Point{5, 26}, roi.Point{14, 29})
	p.choose("name", name)
	p.click("#compare")
	marker := made.Cube.Info().Label(made.Markers[1][0])
	if p.text("#regions button") != name || p.text("#ranking td") != marker || p.text("#ranking td:nth-child(3)") != name || p.text("#spectrum-title") != "Mean of "+name {
		t.Errorf("the ink's marker is %s, but the page has %q", marker, p.text("#ranking"))
	}
	if verdict := p.text("#verdict"); !strings.Contains(verdict, "as the mean over the 2 that are compared; chance gives 50%") {
		t.Errorf("the verdict is %q", verdict)
	}
	p.click("#ranking button")
	p.click("#close-layer")

	b := p.box("spectrum")
	const left, right, room = 52, 10, 29.0 / 60 // the plot's margins, and the channels' worth at each end
	p.do(chromedp.MouseClickXY(b.X+left+(b.Width-left-right)*(float64(made.Markers[1][0])+room)/(29+2*room), b.Y+b.Height/2))
	values := testkit.Must(made.Cube.ChannelImages(t.Context(), made.Markers[1][0]))[0]
	if want := render.ScaleOf(values).Colour(values[32*60+30]); !strings.Contains(p.text("#ion"), marker) || p.colours()[32*60+30] != [3]uint8{want.R, want.G, want.B} {
		t.Errorf("after a click on its peak: %q", p.text("#ion"))
	}

	p.click("#refit")
	refitted := testkit.Must(somrpm.Load(strings.Replace(p.path, ".npz", "-refit1.npz", 1)))
	spectra := len(refitted.SOM.BMU)
	summary := strings.Replace(refitted.SOM.String(), fmt.Sprint(spectra, " samples"), humanize.Comma(int64(spectra))+" spectra", 1)
	if p.text("#model :checked") != "model-refit1.npz" || p.text("#summary") != "Without "+name+". "+summary {
		t.Errorf("the page shows %s", p.text("#summary"))
	}
}

func TestFormulasAndLikeness(t *testing.T) {
	m, made := phantom(t, 0)
	p, info := open(t, m, made.Cube), made.Cube.Info()
	enter := func(text string) {
		p.set("formula", text, "input")
		p.click("#formula")
		p.press(kb.Enter)
	}
	marker := info.Label(made.Markers[1][0])
	enter(marker + "/total")
	p.await("#ion", marker+" / total")
	enter(marker)
	p.click("#like")
	p.await("#alike button", "r = ")
	first := strings.Fields(p.text("#alike button"))[0]
	if !slices.Contains(made.Markers[1], testkit.Must(info.Channel(first))) {
		t.Errorf("%s is said to look like %s", first, marker)
	}
	p.click("#alike button")
	p.await("#ion", first)
}

// BenchmarkSlider reports the time from a slider's event to the frame with its selection, as the page measures it.
func BenchmarkSlider(b *testing.B) {
	cube := testkit.Must(hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: 960, Cols: 800, Channels: 30})).Cube
	p := open(b, fit(b, cube, som.Options{Epochs: 10}), nil)
	p.drag("circle", roi.Point{600, 320}, roi.Point{750, 320})
	for i := 0; b.Loop(); i++ {
		p.set("top-p", float64(50+i%50)/100, "input")
		p.set("threshold", float64(i%20)/100, "input")
	}
	times := value[[]float64](p, `performance.getEntriesByName("selection").map((entry) => entry.duration)`)
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2], "ms-median")
	b.ReportMetric(times[len(times)-1], "ms-worst")
}

func TestGesturesDuringSlowSaves(t *testing.T) {
	m, _ := phantom(t, 0)
	p := open(t, m, nil)
	shapes := []roi.Rectangle{{X0: 5, Y0: 26, X1: 14, Y1: 29}, {X0: 44, Y0: 11, X1: 48, Y1: 15}, {X0: 24, Y0: 20, X1: 28, Y1: 23}}
	p.click("[data-tool=rectangle]")
	draw := func(r roi.Rectangle) chromedp.Action[chromedp.Void] {
		from, to := roi.Point{r.X0, r.Y0}, roi.Point{r.X1, r.Y1}
		return chromedp.Steps(p.mouse(pressed, from, chromedp.ButtonLeft), p.mouse(moved, to, chromedp.ButtonLeft), p.mouse(released, to, chromedp.ButtonLeft))
	}
	value[bool](p, `(() => {
		const prompt = fetch;
		fetch = async (url, init) => { if (url.startsWith("select")) await new Promise((go) => setTimeout(go, 400)); return prompt(url, init); };
		return true;
	})()`)
	p.do(draw(shapes[0]), chromedp.Click(chromedp.CSS("#new")), draw(shapes[1]), chromedp.Click(chromedp.CSS("#invert")))
	p.do(draw(shapes[2]), chromedp.Click(chromedp.CSS("#regions li:first-child button")), draw(shapes[2]))
	p.want("region 1", somrpm.View{}, roi.Options{}, shapes[0], shapes[2])
	p.click("#regions li:last-child button")
	p.want("region 2", somrpm.View{}, roi.Options{Invert: true}, shapes[1], shapes[2])

	p.set("top-p", 0.5, "input", "pointerup") // with no change event
	p.want("region 2", somrpm.View{}, roi.Options{Invert: true, TopP: 0.5}, shapes[1], shapes[2])
}
