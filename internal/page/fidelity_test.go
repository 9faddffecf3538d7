package page

import (
	"strings"
	"testing"

	"github.com/somrpm/somrpm/metrics"
	"github.com/somrpm/somrpm/render"
)

func TestFaithfulIsAdvisedOnlyIfItWasNotUsed(t *testing.T) {
	for _, scheme := range []render.Scheme{render.CIELAB, render.Faithful} {
		for _, spearman := range []float64{0.5, 0.8} {
			said := fidelityScores(&metrics.Fidelity{Spearman: spearman}, scheme)[0].Meaning
			if strings.Contains(said, "Try the faithful") == (scheme == render.Faithful) {
				t.Errorf("%s at %v: %s", scheme, spearman, said)
			}
		}
	}
}
