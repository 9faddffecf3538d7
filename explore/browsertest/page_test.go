package browsertest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/explore"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/slicing"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
)

// A page is the explorer of a saved model, open in a laptop's window.
type page struct {
	testing.TB
	ctx     context.Context
	path    string
	address string
	model   *somrpm.SOMRPMModel // as it was fitted, for the library's answers
	plane   slicing.Plane       // on show
}

func fit(t testing.TB, cube *hyperspectral.Cube, opts som.Options) *somrpm.SOMRPMModel {
	m := new(somrpm.SOMRPMModel)
	testkit.Check(m.FitSOM(t.Context(), cube, opts))
	for _, rigidity := range []float64{0, -0.5} {
		testkit.Check(m.FitRPM(t.Context(), rpm.Options{Rigidity: rigidity}))
	}
	return m
}

func open(t testing.TB, m *somrpm.SOMRPMModel, cube *hyperspectral.Cube) *page {
	p := &page{TB: t, path: filepath.Join(t.TempDir(), "model.npz"), model: m, plane: testkit.Must(slicing.PlaneOf(m.Info().Shape, hyperspectral.Slice{}))}
	testkit.Check(m.Save(p.path))
	explorer := testkit.Must(explore.New(t.Context(), m, explore.Options{Path: p.path, Cube: cube}))
	mux := http.NewServeMux()
	mux.Handle("/some/where/", explore.LoopbackOnly(explore.RequireSecret("sesame", explorer)))
	server := httptest.NewServer(mux)
	p.address = server.URL + "/some/where/?token=sesame"
	t.Cleanup(server.Close)
	t.Cleanup(func() { explorer.Close() })

	p.ctx = startChromium(t)
	p.do(chromedp.EmulateViewport(1366, 768), chromedp.Navigate(p.address))
	return p
}

func startChromium(t testing.TB) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		if thrown, ok := event.(*runtime.EventExceptionThrown); ok {
			t.Errorf("the page threw %+v", thrown.ExceptionDetails.Exception)
		}
	}))
	t.Cleanup(cancel)
	return ctx
}

// secondTab opens the same explorer beside p.
func (p *page) secondTab() *page {
	second := *p
	ctx, cancel := chromedp.NewContext(p.ctx)
	p.Cleanup(cancel)
	second.ctx = ctx
	second.do(chromedp.EmulateViewport(1366, 768), chromedp.Navigate(p.address))
	return &second
}

// front makes p the tab in use: one in the background draws no frames.
func (p *page) front() *page {
	testkit.Must(chromedp.Call(p.ctx, cdppage.BringToFront, cdp.Empty{}))
	return p
}

// await waits until an element has some text.
func (p *page) await(selector, text string) {
	p.Helper()
	for deadline := time.Now().Add(20 * time.Second); !strings.Contains(p.text(selector), text); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("%s says %q, not %q", selector, p.text(selector), text)
		}
	}
}

// refused presses a button, and expects the page to complain.
func (p *page) refused(id, phrase string) {
	p.Helper()
	value[bool](p, `(document.getElementById(%q).click(), true)`, id)
	p.await("#message", phrase)
	value[bool](p, `document.getElementById("message").hidden = true`)
	p.do()
}

func (p *page) wantSaved(names ...string) {
	p.Helper()
	if got := regions.Names(testkit.Must(somrpm.Load(p.path)).Regions()); !slices.Equal(got, names) {
		p.Fatalf("saved %q, want %q", got, names)
	}
}

// do acts, waits until the page has caught up, and fails if it complains.
func (p *page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
	if complaint := value[string](p, `new Promise((resolve) => {
		const message = document.getElementById("message");
		const check = () => document.body.ariaBusy === "false" ? resolve(message.hidden ? "" : message.textContent) : setTimeout(check, 5);
		requestAnimationFrame(() => setTimeout(check));
	})`); complaint != "" {
		p.Fatalf("the page says: %s", complaint)
	}
}

func value[T any](p *page, script string, args ...any) T {
	p.Helper()
	result, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf(script, args...), chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatal(err)
	}
	return result
}

func (p *page) text(selector string) string {
	return value[string](p, `document.querySelector(%q).textContent`, selector)
}

func (p *page) click(selector string) {
	p.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

// set gives a control a value, and sends it events as a user's move and release would.
func (p *page) set(id string, to any, events ...string) {
	p.Helper()
	for _, event := range events {
		value[bool](p, `Object.assign(document.getElementById(%q), {value: %q}).dispatchEvent(new Event(%q))`, id, fmt.Sprint(to), event)
	}
	p.do()
}

func (p *page) choose(id string, to any) {
	p.Helper()
	p.set(id, to, "input", "change")
}

type box struct{ X, Y, Width, Height float64 }

func (p *page) box(id string) box {
	return value[box](p, `document.getElementById(%q).getBoundingClientRect().toJSON()`, id)
}

// fitted returns where the corner of a fitted map lies in the window, and its zoom.
func (p *page) fitted() (x, y, zoom float64) {
	b, width, height := p.box("map"), float64(p.plane.Width), float64(p.plane.Height)
	zoom = min((b.Width-16)/width, (b.Height-16)/height)
	return b.X + (b.Width-zoom*width)/2, b.Y + (b.Height-zoom*height)/2, zoom
}

func (p *page) mouse(kind input.DispatchMouseEventType, at roi.Point, opts ...chromedp.MouseOption) chromedp.Action[chromedp.Void] {
	x, y, zoom := p.fitted()
	return chromedp.MouseEvent(kind, x+zoom*at[0], y+zoom*at[1], opts...)
}

const (
	pressed  = input.DispatchMouseEventTypeMousePressed
	moved    = input.DispatchMouseEventTypeMouseMoved
	released = input.DispatchMouseEventTypeMouseReleased
)

func (p *page) drag(tool string, track ...roi.Point) {
	p.Helper()
	p.click("[data-tool=" + tool + "]")
	steps := []chromedp.Action[chromedp.Void]{p.mouse(pressed, track[0], chromedp.ButtonLeft, chromedp.ClickCount(1))}
	for _, point := range track[1:] {
		steps = append(steps, p.mouse(moved, point, chromedp.ButtonLeft))
	}
	p.do(append(steps, p.mouse(released, track[len(track)-1], chromedp.ButtonLeft, chromedp.ClickCount(1)))...)
}

func (p *page) polygon(corners ...roi.Point) {
	p.Helper()
	p.click("[data-tool=polygon]")
	p.corners(corners...)
}

func (p *page) corners(corners ...roi.Point) {
	p.Helper()
	var steps []chromedp.Action[chromedp.Void]
	for i := range len(corners) + 1 { // the last corner gets a second click
		at, clicks := corners[min(i, len(corners)-1)], chromedp.ClickCount(1+i/len(corners))
		steps = append(steps, p.mouse(pressed, at, chromedp.ButtonLeft, clicks), p.mouse(released, at, chromedp.ButtonLeft, clicks))
	}
	p.do(steps...)
}

// colours returns what the map shows at each pixel of the plane, as RGB.
func (p *page) colours() [][3]uint8 {
	b := p.box("map")
	x, y, zoom := p.fitted()
	return value[[][3]uint8](p, `(() => {
		const [map, width, height, left, top, zoom] = [document.getElementById("map"), %d, %d, %v, %v, %v];
		const { data } = map.getContext("2d").getImageData(0, 0, map.width, map.height);
		return Array.from({ length: width * height }, (_, i) => {
			const at = 4 * (Math.floor(top + zoom * (Math.floor(i / width) + 0.5)) * map.width + Math.floor(left + zoom * (i %% width + 0.5)));
			return [...data.subarray(at, at + 3)];
		});
	})()`, p.plane.Width, p.plane.Height, x-b.X, y-b.Y, zoom)
}
