package peaks_test

import (
	"math"
	"slices"
	"testing"

	"github.com/somrpm/somrpm/hyperspectral/peaks"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

func TestPeaksThatWidenWithMassAreFound(t *testing.T) {
	for seed := range uint64(3) {
		rng := testkit.Rand(seed)
		var m made
		for i := range 5000 { // as a time of flight samples them
			m.axis = append(m.axis, math.Pow(32+0.022*float64(i), 2))
		}
		for i := range 16 {
			centre, resolution, height := 1100+150*float64(i), 800.0, 100.0
			if i >= 12 {
				centre = float64(i-11)*4000 + 1500*rng.Float64()
				resolution, height = 1e6/centre, 2+10*rng.Float64()
			}
			m.centres, m.heights = append(m.centres, centre), append(m.heights, height)
			m.sigmas = append(m.sigmas, max(centre/resolution/2.355, 2))
		}
		clean := make([]float64, len(m.axis))
		for c, mass := range m.axis {
			clean[c] = 5 + 50*math.Exp(-mass/3000)
			for p, centre := range m.centres {
				clean[c] += m.heights[p] * bell((mass-centre)/m.sigmas[p])
			}
		}
		m.values = testkit.Fill(pixels, len(clean), func(_, c int) float64 { return clean[c] + rng.NormFloat64() })
		picked := pick(t, m.cube())
		for p, centre := range m.centres {
			if i := near(picked, centre, m.sigmas[p]); i < 0 || math.Abs(picked.Peaks[i].Width/2.355/m.sigmas[p]-1) > 0.3 {
				t.Errorf("seed %d: the peak at %.0f, %.0f wide, is not among %v", seed, centre, 2.355*m.sigmas[p], picked.Peaks[11:])
			}
		}
		if len(picked.Peaks) > len(m.centres)+1 {
			t.Errorf("seed %d: %v", seed, picked)
		}
	}
}

func TestATableOfPeaksIsLeftWhole(t *testing.T) {
	rng := testkit.Rand(1)
	for _, isUnitMass := range []bool{false, true} {
		m := made{axis: []float64{12}}
		for len(m.axis) < 60 {
			step := 1.0
			if !isUnitMass {
				step = 5 * rng.Float64()
			}
			m.axis = append(m.axis, m.axis[len(m.axis)-1]+step)
		}
		m.values = testkit.Fill(pixels, len(m.axis), func(_, c int) float64 { return float64(c*c*7%23) + rng.Float64() })
		summed := testkit.Must(m.cube().SumBins(pick(t, m.cube()).Bins()))
		if !slices.Equal(cubetest.Values(summed), cubetest.Values(m.cube())) {
			t.Errorf("%v became %v", m.cube(), summed)
		}
	}
}

func TestMissingValuesDoNotBendThePicking(t *testing.T) {
	m := makeSpectra(1, 2000, 12, 3)
	for c := range m.axis { // so that the mean is the same without any pixel
		for pixel := range pixels {
			m.values.Set(pixel, c, m.values.At(0, c))
		}
	}
	want := pick(t, m.cube()).Peaks
	for c := range m.axis {
		for pixel := range 20 {
			if c/40%2 == 0 {
				m.values.Set(pixel, c, []float64{-9999, math.NaN()}[pixel%2])
			}
		}
	}
	if got := pick(t, m.cube()).Peaks; !slices.EqualFunc(got, want, func(a, b peaks.Peak) bool { return a.Bin == b.Bin }) {
		t.Errorf("got %v, want %v", got, want)
	}
}
