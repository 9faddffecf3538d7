package report_test

import (
	"bytes"
	"fmt"
	"image/png"
	"strings"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/metrics"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/report"
)

func TestThePageStandsAloneAndKeepsTextAsText(t *testing.T) {
	const name = `<script>'細胞'`
	cube := cubetest.Described(phantom(), func(info *hyperspectral.Info) { info.Name = name + ".npy" })
	out := report.Folder{Dir: t.TempDir()}
	result := testkit.Must(out.Fit(t.Context(), cube, brief))
	page := read(out.Dir + "/report.html")
	if strings.Contains(page, "<script") || strings.Contains(page, "://") || !strings.Contains(page, "細胞") {
		t.Errorf("the page has markup of the user's, or an address: %.600s", page)
	}
	// The scores that a folder recalls are those that would be measured again.
	for _, from := range []report.Folder{out, {}} {
		cubes := hyperspectral.Cubes{cube}
		if from.Dir != "" {
			cubes = nil
		}
		var again strings.Builder
		testkit.Check(testkit.Must(from.Page(t.Context(), result.Model, cubes)).Write(t.Context(), &again, "report.html"))
		if again.String() != page {
			t.Errorf("from the folder %q, the page is another", from.Dir)
		}
	}
}

func TestAFigureHasItsSizeInPrint(t *testing.T) {
	cube := phantom()
	m := testkit.Must(somrpm.Fit(t.Context(), cube, brief))
	files := testkit.Must(report.Figures(t.Context(), m, report.FigureOptions{
		Cubes: hyperspectral.Cubes{cube}, Print: chart.Print{Width: 0.0254 * 3, DPI: 250},
		Layers: []report.Layer{{Kind: report.TotalLayer}, {Kind: report.OverlayLayer, Channels: []int{0, 1, 2}}},
	}))
	for _, name := range []string{"similarity-figure", "total-map", "panel", "histogram", "errors"} {
		var encoded bytes.Buffer
		testkit.Check(files.Write(t.Context(), &encoded, name+".png"))
		const perMetre = "pHYs\x00\x00\x26\x73" // 9,843 dots
		if !bytes.Contains(encoded.Bytes(), []byte(perMetre)) || testkit.Must(png.DecodeConfig(&encoded)).Width != 750 {
			t.Errorf("%s is not 3 inches wide at 250 dpi", name)
		}
	}
}

// Every spectrum is one band on an offset that is a thousand times higher, and differs between pixels.
func TestBandImagesAreShownAboveABaseline(t *testing.T) {
	const channels, band = 64, 30
	values := make([]float64, 36*channels)
	for i := range values {
		pixel := i / channels
		if values[i] = 1000 * float64(1+pixel%3); i%channels == band {
			values[i] += float64(1 + pixel/18)
		}
	}
	cube, recipe := testkit.Must(hyperspectral.New(values, 6, 6, channels)), brief
	recipe.Steps = hyperspectral.Steps{{Kind: hyperspectral.Baseline}}
	opts := report.FigureOptions{Cubes: hyperspectral.Cubes{cube}, Layers: []report.Layer{{Kind: report.IonLayer, Channels: []int{band}}}}
	shown := testkit.Must(report.Images(t.Context(), testkit.Must(somrpm.Fit(t.Context(), cube, recipe)), opts))[0][0]
	if shown.Scale.High > 3 || shown.Colours(0) == shown.Colours(18) || shown.Treatment != ", corrected" {
		t.Errorf("%s runs to %g", shown.Title, shown.Scale.High)
	}
}

func TestScoresFollowTheScheme(t *testing.T) {
	out, cubes := fitted(t), hyperspectral.Cubes{phantom()}
	m := testkit.Must(somrpm.Load("out/model.npz"))
	m.DefaultScheme = render.Faithful
	var recalled, measured strings.Builder
	testkit.Check(testkit.Must(out.Page(t.Context(), m, cubes)).Write(t.Context(), &recalled, "report.html"))
	testkit.Check(testkit.Must(report.Folder{}.Page(t.Context(), m, cubes)).Write(t.Context(), &measured, "report.html"))
	want := testkit.Must(m.Fidelity(t.Context(), cubes[0], metrics.FidelityOptions{}))[0].Spearman
	if recalled.String() != measured.String() || !strings.Contains(recalled.String(), fmt.Sprintf("%.2f", want)) {
		t.Errorf("the folder's page does not give the true Spearman of %v", want)
	}
}
