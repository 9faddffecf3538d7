package export

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/roi"
)

func TestLabelsStayTextInATableOfPixels(t *testing.T) {
	cube := cubetest.Of(testkit.Fill(5, 4, func(i, j int) float64 { return 1e7 + float64(i*j*j) }), 5, 1)
	cube = cubetest.Described(cube, func(info *hyperspectral.Info) { info.Labels = []string{"=HYPERLINK(1)", "-12.5", " @a,b", "x;+1"} })
	region := &roi.Region{Mask: hyperspectral.NewMask(cube.Shape, func(pixel int) bool { return pixel < 4 })}
	var text strings.Builder
	testkit.Check(RegionPixels(t.Context(), &text, cube, region))
	rows := testkit.Must(csv.NewReader(strings.NewReader(text.String())).ReadAll())
	if !slices.Equal(rows[0], []string{"row", "col", "'=HYPERLINK(1)", "-12.5", "' @a,b", "x;'+1"}) || len(rows) != 5 || rows[4][5] != "1.0000027e+07" {
		t.Errorf("got %q", rows)
	}
}
