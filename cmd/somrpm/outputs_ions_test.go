package main

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	kit "github.com/somrpm/somrpm/internal/testkit"
)

// checkFormulas draws a ratio of the field, and lists what looks like one of its channels.
func (r *fitRun) checkFormulas(t *testing.T) {
	succeed(t, "render out/model.npz -o ratio --svg --dpi 100 --ion (41.04+55.05)/184.07"+r.cubes)
	const stem = "ratio/ion-41.04+55.05-over-184.07"
	im, figure := r.images[0], kit.ReadFigure(t, stem+".svg")
	kit.WantPhrase(t, figure.Panels(1)[0].Title, "(41.04 + 55.05) / 184.07")
	channel := func(c int) []float64 { return im.measured(func(spectrum []float64) float64 { return spectrum[c] }) }
	first, second, below := channel(0), channel(1), channel(6)
	var measured [2][]float64
	hidden := 0
	for pixel, got := range kit.ReadArray(stem + ".npy").Values {
		switch {
		case math.IsNaN(below[pixel]):
			kit.WantEqual(t, "a masked pixel is missing", math.IsNaN(got), true)
			continue
		case math.IsNaN(got):
			hidden++
		default:
			kit.WantNear(t, "the ratio", got, (first[pixel]+second[pixel])/below[pixel], 1e-12)
		}
		measured[0], measured[1] = append(measured[0], first[pixel]), append(measured[1], second[pixel])
	}
	names, _ := figure.Legend()
	kit.WantPhraseIf(t, hidden > 0, fmt.Sprint(names), fmt.Sprintf("%d of %d pixels", hidden, len(measured[0])))

	r01 := stat.Correlation(measured[0], measured[1], nil)
	kit.WantPhraseIf(t, r01 > 0, succeed(t, "like out/model.npz 41.04"+r.cubes), fmt.Sprintf(" %.3f", r01))
}
