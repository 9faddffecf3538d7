package browsertest

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/som"
)

func (p *page) elsewhere(name string, opts roi.Options, shapes ...roi.Shape) {
	testkit.Must(somrpm.Update(p.Context(), p.path, func(m *somrpm.SOMRPMModel) error {
		_, err := m.SelectROI(name, opts, shapes...)
		return err
	}))
}

func TestChoicesOutlastWhatHappensAroundThem(t *testing.T) {
	m, _ := phantom(t, 4)
	p := open(t, m, nil)

	// The type outlasts a refused shape and another's change.
	p.choose("type", "selection")
	p.click("[data-tool=rectangle]")
	testkit.Check(chromedp.Do(p.ctx, p.mouse(pressed, roi.Point{-3, 5}, chromedp.ButtonLeft), p.mouse(moved, roi.Point{-1, 9}, chromedp.ButtonLeft),
		p.mouse(released, roi.Point{-1, 9}, chromedp.ButtonLeft)))
	p.await("#saving", "not saved")
	value[bool](p, `document.getElementById("message").hidden = true`)
	p.elsewhere("other", roi.Options{}, roi.Circle{X: 9, Y: 9, R: 2})
	p.await("#regions", "other")

	// A slice's number, typed with no Enter, takes nothing from the polygon that follows.
	p.click("[data-tool=polygon]")
	value[bool](p, `(document.getElementById("index-value").select(), document.getElementById("index-value").focus(), true)`)
	p.press("2")
	triangle := roi.Polygon{Points: []roi.Point{{24, 5}, {32, 5}, {32, 11}}, Slice: hyperspectral.Slice{Index: 2}}
	p.corners(triangle.Points...)
	saved := testkit.Must(testkit.Must(somrpm.Load(p.path)).Region("region 1"))
	want := testkit.Must(new(*m).SelectROI("region 1", roi.Options{Type: roi.Selection}, triangle))
	testkit.WantEqual(t, "the polygon", []any{saved, saved.Drawn}, []any{want, want.Drawn})

	// The threshold's slider keeps its length, and a drag that returns keeps Redo.
	p.choose("type", "similar")
	p.click("#invert")
	p.click("#undo")
	before := p.box("threshold")
	p.set("threshold", 0.1, "input")
	testkit.WantEqual(t, "the slider", p.box("threshold"), before)
	p.set("threshold", 0, "input", "pointerup")
	testkit.WantEqual(t, "Redo", value[string](p, `document.getElementById("redo").title`), `Redo tuning "region 1" (Ctrl+Shift+Z)`)

	// Too many clicks on Undo are no failure, and the want of a cube is still told after the pointer has been about.
	value[bool](p, `([1, 2, 3].forEach(() => document.getElementById("undo").click()), true)`)
	p.do(p.mouse(moved, roi.Point{12.5, 27.5}))
	p.wantSaved("other")
	testkit.WantEqual(t, "the notice", p.text("#saving"), "saved in the model")
	testkit.WantPhrase(t, p.text("#spectrum-hint"), "Start the explorer with the cube")
}

func TestQuickClicksOnPeaksAndAZoomedDownload(t *testing.T) {
	m, made := phantom(t, 0)
	p, info := open(t, m, made.Cube), made.Cube.Info()
	b := p.box("spectrum")
	peak := func(channel int) (x, y float64) {
		const left, right, room = 52, 10, 29.0 / 60 // the plot's margins, and the channels' worth at each end
		return b.X + left + (b.Width-left-right)*(float64(channel)+room)/(29+2*room), b.Y + b.Height/2
	}
	// Clicks that come quickly count as one double-click, wherever they are.
	var clicks []chromedp.Action[chromedp.Void]
	for i, channel := range []int{3, 14, 25} {
		x, y := peak(channel)
		held := func(e *input.DispatchMouseEventParams) { e.Modifiers = int64(min(i, 1)) * int64(kb.ModifierShift) }
		clicks = append(clicks, chromedp.MouseClickXY(x, y, chromedp.ClickCount(i+1), held))
	}
	p.do(clicks...)
	x, y := peak(14)
	p.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseWheel, x, y, func(e *input.DispatchMouseEventParams) { e.DeltaX, e.DeltaY = 0.001, -550 }))
	p.click("#log")
	p.do(chromedp.Reload())
	for i, part := range strings.Split(p.text("#ion"), ";") {
		testkit.WantPhrase(t, part, "%s", info.Label([]int{3, 14, 25}[i]))
	}
	testkit.WantPhrase(t, p.text("#ion"), "blue")

	// A third of the 30 channels are in view, about the pointer.
	asked := value[string](p, `new Promise((resolve) => {
		const prompt = fetch;
		fetch = (url, init) => (url.startsWith("download") ? new Promise(() => resolve(url)) : prompt(url, init));
		document.querySelector('[data-file="spectrum.svg"]').click();
	})`)
	testkit.WantPhrase(t, asked, "first=10&last=19&log=true")
}

func TestOpenResultsFollowTheModel(t *testing.T) {
	m, made := phantom(t, 0)
	p := open(t, m, made.Cube)
	p.drag("rectangle", roi.Point{5, 26}, roi.Point{14, 29})
	p.click("#compare")
	testkit.WantEqual(t, "where the best channel is higher", p.text("#ranking td:nth-child(3)"), "region 1")
	p.elsewhere("region 1", roi.Options{Invert: true})
	p.await("#ranking td:nth-child(3)", "not region 1")
	p.click("#ranking button")
	testkit.WantEqual(t, "the dimming of a compared channel", value[bool](p, `document.getElementById("dim").checked`), false)

	other := namedCubes(hyperspectral.PhantomOptions{Rows: 20, Cols: 20, Channels: 15}, "other")[0]
	testkit.Check(fit(t, other, som.Options{Size: 4, Epochs: 1}).Save(p.path))
	p.await("#spectrum-hint", "with the cube")
	testkit.WantPhraseIf(t, false, p.text("#spectrum-title"), "Mean")
}
