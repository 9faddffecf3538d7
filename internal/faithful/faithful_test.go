package faithful_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/cielab"
	"github.com/somrpm/somrpm/internal/faithful"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/metrics"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/som"
)

func TestFaithfulColoursFollowTheSpectra(t *testing.T) {
	samples := som.Matrix(testkit.Mixtures(testkit.Rand(1), 1500, 20))
	reference := testkit.Must(metrics.NewReference(t.Context(), samples, metrics.FidelityOptions{}))
	for _, size := range []int{10, 28} { // the larger needs interpolation
		if size > 10 && testing.Short() {
			break
		}
		m := testkit.Must(som.Train(t.Context(), samples, som.Options{Size: size, Epochs: 30}))
		palette := testkit.Must(faithful.Palette(t.Context(), m))
		f := testkit.Must(reference.Score(t.Context(), testkit.Fill(1500, 3, func(i, c int) float64 { return cielab.Of(palette[m.BMU[i]])[c] })))
		// The neurons' own weights, in all their dimensions, show what the map allows.
		best := testkit.Must(reference.Score(t.Context(), testkit.Fill(1500, 20, func(i, c int) float64 { return m.Weights.At(int(m.BMU[i]), c) })))
		if f.Spearman < best.Spearman-0.02 || f.Trustworthiness < best.Trustworthiness-0.01 || f.Spread < 35 {
			t.Errorf("size %d: %v; the weights score %v", size, f, best)
		}
		if !slices.Equal(palette, testkit.Must(faithful.Palette(t.Context(), m))) {
			t.Error("the colours do not repeat")
		}
	}
}

// Common neurons fill three dimensions, and a rare one lies off their
// middle along a fourth, where stress alone would bury it.
func TestFaithfulKeepsARarePhaseVisible(t *testing.T) {
	rng := testkit.Rand(1)
	m := new(som.Model)
	m.Codebook = som.Codebook{Lattice: som.Lattice{Rows: 12, Cols: 12}, Weights: testkit.Fill(144, 4, func(k, c int) float64 {
		switch {
		case k == 0 && c == 3:
			return 1.5
		case k == 0 || c == 3:
			return 0
		}
		return 2*rng.Float64() - 1
	})}
	for i := range 143*50 + 1 {
		m.BMU, m.Distances = append(m.BMU, int32((i+49)/50)), append(m.Distances, 0.1)
	}
	palette := testkit.Must(faithful.Palette(t.Context(), m))
	for k, colour := range palette[1:] {
		if deltaE := floats.Distance(cielab.Of(palette[0]), cielab.Of(colour), 2); deltaE < 15 {
			t.Fatalf("the rare neuron is within ΔE %.1f of neuron %d", deltaE, k+1)
		}
	}
}

func TestFaithfulOnAnyData(t *testing.T) {
	for seed, kind := range testkit.Kinds {
		for _, n := range []int{1, 2, 100} {
			m := testkit.Must(som.Train(t.Context(), som.Matrix(kind.Make(testkit.Rand(uint64(seed)), n, 1+seed%5)), som.Options{Size: 4, Epochs: 5}))
			palette := testkit.Must(faithful.Palette(t.Context(), m))
			if c := palette[m.BMU[0]]; c.A != 255 || slices.Equal(palette, slices.Repeat(render.Palette{{A: 255}}, 16)) {
				t.Errorf("%s, %d samples: %#v", kind.Name, n, palette)
			}
		}
	}
}

// Each inclusion has a channel of its own, and a brightness that varies from pixel to pixel.
func TestFaithfulTellsRareMaterialsApart(t *testing.T) {
	const pixels, groundChannels = 2000, 2
	for seed := range 6 {
		rng, inclusions := testkit.Rand(uint64(seed)), 2+2*(seed%3)
		var material []int // 0 is the ground
		brightness := make([]float64, inclusions+1)
		for k := 1; k <= inclusions; k++ {
			material, brightness[k] = append(material, slices.Repeat([]int{k}, 6+rng.IntN(20))...), 10+20*rng.Float64()
		}
		material = append(material, make([]int, pixels-len(material))...)
		samples := testkit.Fill(pixels, groundChannels+inclusions, func(i, c int) float64 {
			switch {
			case c < groundChannels:
				return 2 * rng.Float64()
			case c == groundChannels+material[i]-1:
				return brightness[material[i]] * (0.7 + 0.6*rng.Float64())
			}
			return 0.1 * rng.NormFloat64()
		})
		m := testkit.Must(som.Train(t.Context(), som.Matrix(samples), som.Options{Size: 12, Epochs: 20, Seed: uint64(seed)}))
		palette := testkit.Must(faithful.Palette(t.Context(), m))
		colours := make([][][]float64, inclusions+1)
		for i, k := range material {
			colours[k] = append(colours[k], cielab.Of(palette[m.BMU[i]]))
		}
		for a := range colours {
			for b := range a {
				first, _ := testkit.MeanAndSpread(colours[a])
				second, _ := testkit.MeanAndSpread(colours[b])
				if deltaE := floats.Distance(first, second, 2); deltaE < 20 {
					t.Errorf("seed %d: materials %d and %d are ΔE %.0f apart", seed, a, b, deltaE)
				}
			}
		}
	}
}
