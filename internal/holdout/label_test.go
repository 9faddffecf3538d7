package holdout

import (
	"math"
	"testing"

	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

// A rare phase is far noisier in its markers than the mean pixel is, and a map splits it by that noise.
func TestSpecksAreConfirmedButNotTheirNoise(t *testing.T) {
	const side, channels, markers = 120, 12, 4
	const ground, lowSpeck, highSpeck = 0, 1, 2
	isSpeck := func(pixel int) bool { return pixel/side%12 == 5 && pixel%11 == 5 }
	rng := testkit.Rand(1)
	values := testkit.Fill(side*side, channels, func(pixel, channel int) float64 {
		mean := 1.0
		if isSpeck(pixel) == (channel < markers) {
			mean = 50
		}
		return mean * math.Exp(0.3*rng.NormFloat64())
	})
	neuron := func(pixel int) int {
		switch {
		case !isSpeck(pixel):
			return ground
		case values.At(pixel, 0) < values.At(pixel, 1):
			return lowSpeck
		}
		return highSpeck
	}

	ctx, own := t.Context(), []int{ground, lowSpeck, highSpeck}
	image := Image{Cube: cubetest.Of(values, side, side), Neuron: neuron}
	split := testkit.Must(New(ctx, []Image{image}, tabular.RowMajor(channels)))
	groups := testkit.Must(split.Sums(ctx, own))
	scale := testkit.Must(split.ScaleWithin(ctx, groups, own))
	evidence := testkit.Must(split.Evidence(ctx, groups, own, scale, nil))
	if d := Compare(evidence[lowSpeck], evidence[highSpeck], scale); d.IsConfirmed() {
		t.Errorf("the specks' noise is confirmed: %+v", d)
	}
	evidence[lowSpeck].Merge(evidence[highSpeck])
	if d := Compare(evidence[lowSpeck], evidence[ground], scale); !d.IsConfirmed() {
		t.Errorf("the specks are not confirmed: %+v", d)
	}
}
