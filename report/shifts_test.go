package report_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/page"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/som"
)

func TestARunsMassShiftIsReported(t *testing.T) {
	const runs, offset = "../hyperspectral/imzml/testdata/run-", 6 // ppm, as they were made
	recipe := somrpm.Recipe{SOM: som.Options{Size: 4}}
	m := testkit.Must(somrpm.Fit(t.Context(), cubefile.Path(runs+"a.imzML"), recipe))
	folder := report.Folder{Dir: t.TempDir()}
	result := testkit.Must(folder.Apply(t.Context(), m, cubefile.Path(runs+"b.imzML"), somrpm.Recipe{}))
	read := func(name string) []byte { return testkit.Must(os.ReadFile(filepath.Join(folder.Dir, name))) }

	var summary struct{ Cube hyperspectral.Info }
	testkit.Check(json.Unmarshal(read("report.json"), &summary))
	if shift := summary.Cube.MassShift; math.Abs(shift.PPM-offset) > 0.2 || shift.High-shift.Low > 2 {
		t.Errorf("report.json has %+v", shift)
	}
	html := string(read("report.html"))
	if !strings.Contains(result.String(), "mass shift of +6.") || !strings.Contains(html, "6.0 ppm") ||
		!strings.Contains(html, "Mass drift") || len(read("mass-shift.png")) == 0 {
		t.Errorf("the shift is not shown: %v", result)
	}
	shown := page.Shifts(result.Images[0].Info())
	for pixel := range shown.Info.Shape.Pixels() {
		if ppm := shown.Values(pixel); math.Abs(ppm-offset) > 1 || ppm < shown.Scale.Low || ppm > shown.Scale.High {
			t.Errorf("pixel %d shows %v on %+v", pixel, ppm, shown.Scale)
		}
	}
}
