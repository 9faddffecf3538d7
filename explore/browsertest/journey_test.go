package browsertest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/png"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/explore"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/roi"
)

// A user has one of the browsers open.
type user struct {
	*testing.T
	browser
	downloads string
}

func inEachBrowser(t *testing.T, journey func(u user)) {
	for name, start := range browsers {
		t.Run(name, func(t *testing.T) {
			downloads := t.TempDir()
			journey(user{t, start(t, downloads), downloads})
		})
	}
}

func (u user) serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	u.Cleanup(server.Close)
	return server.URL
}

func (u user) startWorkbench(opts explore.Options) {
	workbench := testkit.Must(explore.New(u.Context(), nil, opts))
	u.Cleanup(func() { workbench.Close() })
	u.visit(u.serve(explore.LoopbackOnly(explore.RequireSecret("sesame", workbench))) + "/?token=sesame")
	u.await("#spectrum-title", "Mean of all pixels")
}

func ask[T any](u user, script string, args ...any) (answer T) {
	u.Helper()
	text, err := u.evaluate(fmt.Sprintf(script, args...))
	if err != nil {
		u.Fatal(err)
	}
	testkit.Check(json.Unmarshal(text, &answer))
	return answer
}

// await waits until the page is at rest with some text in an element, and fails if it complains.
func (u user) await(selector, text string) {
	u.Helper()
	eventually(u.T, fmt.Sprintf("%q in %s", text, selector), func() bool {
		answer, _ := u.evaluate(fmt.Sprintf(`document.body.ariaBusy === "false" && document.querySelector(%q)?.textContent.includes(%q)`, selector, text))
		return string(answer) == "true"
	})
	if complaint := ask[string](u, `document.querySelector("#message:not([hidden])")?.textContent ?? ""`); complaint != "" {
		u.Fatal("the page says:", complaint)
	}
}

// place returns the point at some shares of an element's width and height.
func (u user) place(selector string, across, down float64) [2]int {
	b := ask[box](u, `document.querySelector(%q).getBoundingClientRect().toJSON()`, selector)
	return [2]int{int(b.X + across*b.Width), int(b.Y + down*b.Height)}
}

func (u user) click(selector string) {
	middle := u.place(selector, 0.5, 0.5)
	u.drag(middle, middle)
}

func (u user) enter(id, text string) {
	ask[any](u, `["input", "change"].map((kind) => Object.assign(document.getElementById(%q), {value: %q}).dispatchEvent(new Event(kind, {bubbles: true})))`, id, text)
}

func (u user) downloaded(name string) (content []byte) {
	u.Helper()
	eventually(u.T, name, func() bool {
		content, _ = os.ReadFile(filepath.Join(u.downloads, name))
		return len(content) > 0
	})
	return content
}

func TestFromACubeToAFigure(t *testing.T) {
	inEachBrowser(t, func(u user) {
		dir := u.TempDir()
		made := testkit.Must(hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: 40, Cols: 60, Channels: 30}))
		testkit.Check(cubefile.Save(u.Context(), filepath.Join(dir, "cells.npy"), made.Cube))
		testkit.Check(os.Mkdir(filepath.Join(dir, "cells-fit1"), 0o700)) // someone else's
		opts := explore.Options{Cube: testkit.Must(cubefile.Open(filepath.Join(dir, "cells.npy")))}
		u.startWorkbench(opts)

		u.enter("epochs", "1000000")
		u.click("#start")
		eventually(u.T, "progress", func() bool { return ask[bool](u, `document.getElementById("outcome").textContent.startsWith("Epoch")`) })
		u.click("#cancel")
		u.await("#outcome", "cancelled")
		u.enter("epochs", "20")
		u.enter("size", "7")
		u.click("#start")
		u.await("#fitted", "cells-fit2")

		u.startWorkbench(opts) // another day
		u.enter("preset", "maldi")
		u.enter("epochs", "20")
		u.click("#start")
		u.await("#gallery figure:nth-child(3)", "tic,sqrt")
		u.click("#fitted a")
		u.await("#model :checked", "cells-fit3")
		saved := func() []string {
			return regions.Names(testkit.Must(somrpm.Load(filepath.Join(dir, "cells-fit3", "model.npz"))).Regions())
		}

		u.click("[data-tool=rectangle]")
		for _, modifier := range []string{"Control", "Meta"} {
			u.drag(u.place("#map", 0.4, 0.4), u.place("#map", 0.5, 0.5))
			u.await("#regions", "region 1")
			u.shortcut(modifier)
			if u.await("#history", "Undid"); len(saved()) != 0 {
				u.Fatalf("after %s+Z, the regions are %q", modifier, saved())
			}
		}

		u.click("#segments")
		u.enter("count", "12")
		u.click("#segment")
		u.await("#segments-table", made.Cube.Info().Label(made.Markers[1][0]))
		u.click("#close-segments")
		u.await("#regions li:nth-child(3)", "segment 2") // not 10
		u.click("#regions li:nth-child(1) input")
		u.click("#regions li:nth-child(2) input")
		u.click("#merge")
		if u.await("#history", "the merging"); len(saved()) != 11 {
			u.Fatalf("the regions are %q", saved())
		}

		u.click("#figure")
		u.enter("figure-title", "細胞 <b>")
		u.enter("width", "127")
		u.enter("dpi", "200")
		u.click("#save-png")
		if picture := testkit.Must(png.Decode(bytes.NewReader(u.downloaded("cells-fit3-segments-figure.png")))); picture.Bounds().Dx() != 1000 {
			u.Errorf("127 mm at 200 dpi is %v", picture.Bounds())
		}
		u.click("#save-svg")
		if svg := string(u.downloaded("cells-fit3-segments-figure.svg")); !strings.Contains(svg, `width="127.0mm"`) || !strings.Contains(svg, "細胞 &lt;b&gt;") {
			u.Errorf("the SVG starts %.200s", svg)
		}
		u.click("#close-figure")
		u.click(`[popovertarget="downloads"]`)
		u.click(`[data-file="report.html"]`)
		if page := string(u.downloaded("cells-fit3-report.html")); !strings.Contains(page, "normalised to total intensity (TIC) and square-root") || !strings.Contains(page, "segment 11") {
			u.Error("the report lacks the fit's steps, or its segments")
		}
	})
}

// canvasLabels draws the spectrum again, and gives the bounds of each text, after those of the canvas.
const canvasLabels = `(() => {
	const canvas = document.getElementById("spectrum"), context = canvas.getContext("2d");
	const labels = [{text: "", x: 0, y: 0, width: canvas.clientWidth, height: canvas.clientHeight}];
	context.fillText = (text, x, y) => {
		const m = context.measureText(text);
		labels.push({text, x: x - m.actualBoundingBoxLeft, y: y - m.actualBoundingBoxAscent,
			width: m.actualBoundingBoxLeft + m.actualBoundingBoxRight, height: m.actualBoundingBoxAscent + m.actualBoundingBoxDescent});
	};
	document.getElementById("log").click();
	return labels;
})()`

// svgLabels does the same for a figure. Firefox pads the bounds that it gives a text in the window, so this maps the text's own.
const svgLabels = `[{...document.documentElement.getBoundingClientRect().toJSON(), text: ""}, ...[...document.querySelectorAll("text")].map((e) => {
	const b = e.getBBox(), m = e.getScreenCTM();
	const [p, q] = [[b.x, b.y], [b.x + b.width, b.y + b.height]].map(([x, y]) => ({x: m.a * x + m.c * y + m.e, y: m.b * x + m.d * y + m.f}));
	return {text: e.textContent, x: Math.min(p.x, q.x), y: Math.min(p.y, q.y), width: Math.abs(q.x - p.x), height: Math.abs(q.y - p.y)};
})]`

func (u user) wantLegible(what, script string) {
	u.Helper()
	labels := ask[[]struct {
		box
		Text string
	}](u, "%s", script)
	if len(labels) < 6 {
		u.Errorf("%s has only %+v", what, labels)
	}
	const slack = 1
	for i, a := range labels[1:] {
		if page := labels[0]; a.X < page.X-slack || a.Y < page.Y-slack || a.X+a.Width > page.X+page.Width+slack ||
			a.Y+a.Height > page.Y+page.Height+slack || strings.Contains(a.Text, "…") {
			u.Errorf("%s: %+v is cut", what, a)
		}
		for _, b := range labels[1 : 1+i] {
			if min(a.X+a.Width, b.X+b.Width)-max(a.X, b.X) > slack && min(a.Y+a.Height, b.Y+b.Height)-max(a.Y, b.Y) > slack {
				u.Errorf("%s: %+v overlaps %+v", what, a, b)
			}
		}
	}
}

func TestNoAxisLabelIsCutOrOverlaps(t *testing.T) {
	inEachBrowser(t, func(u user) {
		for power := -6; power <= 9; power++ {
			size, rng := math.Pow10(power), testkit.Rand(1)
			cube := cubetest.Described(cubetest.Of(testkit.Fill(16, 40, func(_, c int) float64 {
				if power%2 == 0 { // a curve that hardly moves, and else peaks
					return size * (1 + 1e-3*math.Sin(float64(c)/4) + 1e-5*rng.Float64())
				}
				return size * float64(1+c*7%11) * rng.Float64()
			}), 4, 4), func(info *hyperspectral.Info) {
				for c := range info.Channels {
					info.Labels = append(info.Labels, fmt.Sprintf("%.5g", size*(1+float64(c)/100)))
				}
			})
			u.startWorkbench(explore.Options{Cube: cube})
			u.wantLegible(fmt.Sprint("the log spectrum of ", size), canvasLabels)
			u.wantLegible(fmt.Sprint("the spectrum of ", size), canvasLabels)

			mean := testkit.Must(roi.Summarise(u.Context(), cube, &roi.Region{Name: "all", Mask: hyperspectral.NewMask(cube.Shape, cube.Mask().Has)}))
			for i, draw := range []func(...*roi.Spectrum) (*chart.Figure, error){chart.Spectra, chart.LogSpectra} {
				svg := testkit.Must(testkit.Must(draw(mean)).Printed(chart.Print{Width: []float64{0.085, 0.17}[(i+power+6)/2%2]})).SVG()
				u.visit(u.serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set("Content-Type", "image/svg+xml")
					fmt.Fprint(w, svg)
				})))
				u.wantLegible(fmt.Sprint("chart ", i, " of ", size), svgLabels)
			}
		}
	})
}

// TestScreenshots writes each screen, for each real cube, into $SOMRPM_SCREENSHOTS.
func TestScreenshots(t *testing.T) {
	dir := os.Getenv("SOMRPM_SCREENSHOTS")
	if dir == "" {
		t.Skip("set SOMRPM_SCREENSHOTS to a directory")
	}
	for path, steps := range map[string]string{
		"cubes/poplar.npy": "denoise,poisson", "cubes/barley.npy": "tic,sqrt", "cubes/pines.npy": "standardise",
		"cubes/raman.npy": "denoise,baseline,snv", "cubes/nanosims.npy": "sqrt", "imzml/masspix/cut_masspix.imzML": "",
	} {
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		t.Run(name, func(t *testing.T) {
			u := user{t, newChromium(t, t.TempDir()), ""}
			shoot := func(screen, selector, text string) {
				u.await(selector, text)
				testkit.Check(os.WriteFile(filepath.Join(dir, name+"-"+screen+".png"), u.screenshot(), 0o600))
			}
			u.startWorkbench(explore.Options{Cube: testkit.Must(cubefile.Open(testkit.RealData(t, path))), Dir: t.TempDir()})
			u.enter("steps", steps)
			u.click("#start")
			shoot("fits", "#fitted", "fit1")
			u.click("#fitted a")
			u.await("#spectrum-title", "Mean of")
			u.click("#segments")
			u.click("#segment")
			shoot("segments", "#segments-table", "segment 0")
			u.click("#close-segments")
			u.enter("layer", "similarity")
			u.click("[data-tool=circle]")
			u.drag(u.place("#map", 0.5, 0.45), u.place("#map", 0.53, 0.45))
			shoot("region", "#regions", "region 1")
			u.click("#dim")
			shoot("map", "#regions", "region 1")
			u.click("#compare")
			shoot("comparison", "#verdict", "")
			u.click("#ranking button")
			shoot("channel", "#ion", "violet")
			u.click("#figure")
			u.click("#beside")
			u.click("#outlined")
			shoot("figure", "#print", "")
		})
	}
}

func TestChoosingSamples(t *testing.T) {
	cubes := namedCubes(hyperspectral.PhantomOptions{Rows: 20, Cols: 30, Channels: 15}, "first", "second")
	downloads := t.TempDir()
	u := user{t, newChromium(t, downloads), downloads}
	u.startWorkbench(explore.Options{Cubes: cubes})
	u.enter("size", "4")
	u.click("#start")
	u.await("#fitted", "model 1")
	u.click("#fitted a")
	u.await("#advice", "Draw on the map")
	u.click("#map") // a polygon's first corner must not hold up the menu
	u.enter("sample", ask[string](u, `document.getElementById("sample").options[1].value`))
	u.await("#title", "second")
	u.enter("beside-sample", ask[string](u, `document.getElementById("beside-sample").options[1].value`))
	u.click("#figure")
	u.await("#print", "")
	u.click("#save-svg")
	testkit.ParseFigure(t, "both samples", u.downloaded("second-model_1-with-first-similarity-figure.svg")).Panels(2)
}
