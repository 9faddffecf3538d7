package spectral_test

import (
	"math"
	"slices"
	"testing"

	"github.com/somrpm/somrpm/internal/spectral"
	"github.com/somrpm/somrpm/internal/testkit"
)

func TestACurveHasOneFeatureForEachPeak(t *testing.T) {
	rng := testkit.Rand(1)
	var curve, table []float64
	for c := range 300 {
		bell := func(centre int) float64 { return math.Exp(-float64((c-centre)*(c-centre)) / 50) }
		curve = append(curve, 5+3*bell(200)+bell(60)+0.001*rng.Float64())
		table = append(table, math.Exp(rng.NormFloat64()))
	}
	if !spectral.IsContinuous(nil, curve) || spectral.IsContinuous(nil, table) {
		t.Error("a curve and a table are not told apart")
	}
	if tops := spectral.Features(curve, true); !slices.Equal(tops, []int{200, 60}) || len(spectral.Features(table, false)) != 300 {
		t.Errorf("the curve has the features %v", tops)
	}
}

func TestNoiseIsNoFeature(t *testing.T) {
	const channels, peak = 400, 150
	for seed := range uint64(5) {
		rng := testkit.Rand(seed)
		noise := testkit.Each(channels, func(int) float64 { return rng.NormFloat64() })
		above := func(level float64) []float64 {
			return testkit.Each(channels, func(c int) float64 {
				if c == peak {
					return level + 15
				}
				return level + noise[c]
			})
		}
		testkit.WantEqual(t, "about zero", spectral.Features(above(0), false), []int{peak})
		testkit.WantEqual(t, "on a flat background", spectral.Features(above(100), false), []int{peak})
		testkit.WantEqual(t, "on a curve", spectral.Features(above(100), true), []int{peak})
	}
}
