package roi

import (
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

func TestIsotopesTakeOnePlace(t *testing.T) {
	for name, c := range map[string]struct {
		kind, labels string
		ratio        float64
		isApart      bool // the second channel fills only half of the region
		isIsotope    bool
	}{
		"carbon":                {"m/z", "760.585 761.588 184.073", 0.45, false, true},
		"carbon at unit mass":   {"m/z", "147 148 73", 0.12, false, true},
		"chlorine":              {"m/z", "34.969 36.966 73.047", 0.32, false, true},
		"chlorine at unit mass": {"m/z", "35 37 73", 0.32, false, true},
		"another image":         {"m/z", "760.585 761.588 184.073", 0.45, true, false},
		"another at unit mass":  {"m/z", "147 148 73", 0.12, true, false},
		"one more hydrogen":     {"m/z", "27.0235 28.0313 73.047", 0.02, false, false},
		"a double bond":         {"m/z", "758.569 760.585 184.073", 0.5, false, false},
		"too much for carbon":   {"m/z", "41 42 73", 0.5, false, false},
		"rounded masses":        {"m/z", "34.02 36.02 73.05", 0.3, false, false},
		"wavelengths":           {"nm", "760 761 900", 0.45, false, false},
	} {
		rng, labels := testkit.Rand(1), strings.Fields(c.labels)
		cube := cubetest.Of(testkit.Fill(1024, 3, func(pixel, channel int) float64 {
			mean := []float64{2000, 2000 * c.ratio, 2}[channel]
			if pixel >= 512 || channel == 1 && c.isApart && pixel >= 256 {
				mean /= 10
			}
			return distuv.Poisson{Lambda: mean, Src: rng}.Rand()
		}), 32, 32)
		cube = cubetest.Described(cube, func(info *hyperspectral.Info) { info.Labels, info.LabelKind = labels, c.kind })
		top := &Region{Name: "top", Mask: hyperspectral.NewMask(cube.Shape, func(pixel int) bool { return pixel < 512 })}
		got := testkit.Must(Compare(t.Context(), cube, CompareOptions{MaxPixels: 20}, top))
		of, places := "", 3
		if c.isIsotope {
			of, places = labels[0], 2
		}
		testkit.WantEqual(t, name,
			[]any{got.Contrasts[0][1].IsotopeOf, len(LeadingChannels(3, got.Contrasts[0])), len(got.Leading(3)), len(got.Ranking)},
			[]any{of, places, places, 3})
	}
}
