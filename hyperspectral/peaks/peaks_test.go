package peaks_test

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"maps"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/hyperspectral/peaks"
	"github.com/somrpm/somrpm/internal/testkit"
)

// A made cube has Gaussian peaks that widen along the axis, on a falling baseline.
type made struct {
	axis, centres, sigmas, heights []float64
	values                         *mat.Dense
}

const (
	pixels = 64
	noise  = 1.0 / 8 // of the mean spectrum
)

func makeSpectra(seed uint64, points, count int, sigma float64) made {
	rng := testkit.Rand(seed)
	var m made
	clean := make([]float64, points)
	for i := range clean {
		m.axis, clean[i] = append(m.axis, 100+0.02*float64(i)), 20*math.Exp(-3*float64(i)/float64(points))
	}
	for p := range count {
		at := (float64(p) + 0.25 + 0.5*rng.Float64()) * float64(points) / float64(count)
		width, height := sigma*(0.7+0.6*at/float64(points)), noise*5*math.Exp(math.Pow(rng.Float64(), 2)*math.Log(500))
		m.centres, m.sigmas, m.heights = append(m.centres, 100+0.02*at), append(m.sigmas, 0.02*width), append(m.heights, height)
		for i := range clean {
			clean[i] += height * math.Exp(-math.Pow((float64(i)-at)/width, 2)/2)
		}
	}
	m.values = testkit.Fill(pixels, points, func(_, c int) float64 { return clean[c] + rng.NormFloat64() })
	return m
}

func (m made) cube() *hyperspectral.Cube {
	cube := testkit.Must(hyperspectral.FromMatrix(m.values, 8, 8))
	info := cube.Info()
	for _, place := range m.axis {
		info.Labels = append(info.Labels, fmt.Sprint(place))
	}
	return testkit.Must(cube.WithInfo(info))
}

func pick(t *testing.T, cubes ...*hyperspectral.Cube) *peaks.Picked {
	var profiles []*peaks.Profile
	for _, cube := range cubes {
		profiles = append(profiles, testkit.Must(peaks.ProfileOf(t.Context(), cube)))
	}
	picked := testkit.Must(peaks.Pick(profiles...))
	testkit.Check(hyperspectral.Binning{Bins: picked.Bins()}.Check())
	return picked
}

func near(picked *peaks.Picked, place, within float64) int {
	return slices.IndexFunc(picked.Peaks, func(p peaks.Peak) bool { return math.Abs(p.Centroid-place) < within })
}

func TestPeaksAboveFiveTimesTheNoiseAreFound(t *testing.T) {
	for seed, c := range []struct {
		points, count int
		sigma         float64
	}{{8000, 60, 3}, {8000, 200, 1.5}, {20000, 50, 8}, {4000, 100, 2.5}, {20000, 40, 2}, {3000, 40, 1}} {
		m := makeSpectra(uint64(seed), c.points, c.count, c.sigma)
		picked, found := pick(t, m.cube()), 0
		for p, centre := range m.centres {
			i := near(picked, centre, 1.2*m.sigmas[p])
			if i < 0 {
				continue
			}
			found++
			if ratio := picked.Peaks[i].Width / (2.355 * m.sigmas[p]); m.heights[p] > 50*noise && math.Abs(ratio-1) > 0.25 {
				t.Errorf("%+v: the peak at %.2f is %.2f times as wide as it was made", c, centre, ratio)
			}
		}
		invented := len(picked.Peaks) - found
		t.Logf("%+v: %d found, %d false", c, found, invented)
		if 100*found < 95*c.count || 100*invented >= 5*len(picked.Peaks) {
			t.Errorf("%+v: %d found, and %d false", c, found, invented)
		}
	}
}

func TestAPeakOfAFewPixelsIsKeptAndASpikeIsNot(t *testing.T) {
	rng := testkit.Rand(1)
	const many, points, rare, spike = 3600, 1000, 300, 700
	m := makeSpectra(1, points, 1, 3)
	m.values = testkit.Fill(many, points, func(pixel, c int) float64 {
		v := 10 + rng.NormFloat64() + 30*math.Exp(-math.Pow(float64(c-500)/3, 2)/2)
		if pixel%900 == 0 {
			v += 12 * math.Exp(-math.Pow(float64(c-rare)/3, 2)/2)
		}
		if pixel == 5 && c == spike {
			v += 40
		}
		return v
	})
	cube := testkit.Must(hyperspectral.FromMatrix(m.values, 60, 60))
	info := cube.Info()
	info.Labels = makeSpectra(1, points, 1, 3).cube().Info().Labels
	picked := pick(t, testkit.Must(cube.WithInfo(info)))
	if len(picked.Peaks) != 2 || near(picked, m.axis[rare], 0.04) != 0 || !picked.Peaks[0].Rare || picked.Peaks[1].Rare {
		t.Errorf("picked %+v", picked.Peaks)
	}
}

func TestSeveralCubesShareTheirPeaks(t *testing.T) {
	a, b := makeSpectra(1, 4000, 20, 3), makeSpectra(2, 4000, 7, 3)
	picked := pick(t, a.cube(), b.cube(), a.cube())
	for _, centre := range slices.Concat(a.centres, b.centres) {
		if !slices.ContainsFunc(picked.Peaks, func(p peaks.Peak) bool { return p.Low < centre && centre < p.High }) {
			t.Errorf("no peak holds %v", centre)
		}
	}
	if len(picked.Peaks) > 28 {
		t.Errorf("%d peaks for 27", len(picked.Peaks))
	}
}

func TestScatteredSpectra(t *testing.T) {
	centres := []float64{101.3, 150.05, 150.4, 288.8, 512.25, 800.1}
	rng := testkit.Rand(3)
	kinds := map[string]func(centre float64) (masses, intensities []float64){
		"exact centroids": func(centre float64) ([]float64, []float64) { return []float64{centre}, []float64{50 + rng.Float64()} },
		"centroids that wander": func(centre float64) ([]float64, []float64) {
			return []float64{centre * (1 + 15e-6*rng.NormFloat64())}, []float64{5 + 50*rng.Float64()}
		},
		"profiles without their zeros": func(centre float64) (masses, intensities []float64) {
			for i := math.Round(centre/0.01) - 8; i <= math.Round(centre/0.01)+8; i++ {
				masses = append(masses, 0.01*i)
				intensities = append(intensities, (50+rng.Float64())*bell((0.01*i-centre)/0.03))
			}
			return masses, intensities
		},
	}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		each := func(visit func(masses, intensities []float64)) error {
			for range 400 {
				var masses, intensities []float64
				for _, centre := range centres {
					m, v := kinds[kind](centre)
					masses, intensities = append(masses, m...), append(intensities, v...)
				}
				visit(masses, intensities)
			}
			return nil
		}
		picked := testkit.Must(peaks.Pick(testkit.Must(peaks.ProfileOfScattered(hyperspectral.Info{}, each))))
		if len(picked.Peaks) != len(centres) {
			t.Fatalf("%s: picked %+v", kind, picked.Peaks)
		}
		for i, centre := range centres {
			if p := picked.Peaks[i]; math.Abs(p.Centre/centre-1) > 2e-5 || centre < p.Low || centre >= p.High {
				t.Errorf("%s: %+v for %v", kind, p, centre)
			}
		}
	}
}

func TestACubeNeedsAnAxisAndAPeak(t *testing.T) {
	bare := testkit.Must(hyperspectral.FromMatrix(testkit.Noise(testkit.Rand(1), 64, 500)))
	if _, err := peaks.ProfileOf(t.Context(), bare); !errors.Is(err, hyperspectral.ErrNoAxis) {
		t.Errorf("without labels: %v", err)
	}
	flat := makeSpectra(1, 2000, 0, 3).cube()
	if picked, err := peaks.Pick(testkit.Must(peaks.ProfileOf(t.Context(), flat))); err == nil {
		t.Errorf("noise gave %+v", picked.Peaks)
	}
}

func TestTheStandardExampleKeepsItsBasePeak(t *testing.T) {
	for _, name := range []string{"Continuous", "Processed"} {
		file := cubefile.Paths{testkit.RealData(t, "imzml/standard/Example_"+name+".imzML")}
		picked := testkit.Must(file.PickPeaks(t.Context(), hyperspectral.Reading{}))
		base := slices.MaxFunc(picked.Peaks, func(a, b peaks.Peak) int { return cmp.Compare(a.Height, b.Height) })
		testkit.WantClose(t, "the base peak", base.Centre, 153.08, 0.005)
		t.Log(picked)
	}
}

func bell(x float64) float64 { return math.Exp(-x * x / 2) }

func ExamplePick() {
	// Each of 100 pixels has a centroid at m/z 184.07, and the first ten have another at 369.35.
	profile, err := peaks.ProfileOfScattered(hyperspectral.Info{}, func(visit func(masses, intensities []float64)) error {
		for pixel := range 100 {
			if pixel < 10 {
				visit([]float64{184.07, 369.35}, []float64{50, 80})
			} else {
				visit([]float64{184.07}, []float64{50})
			}
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	picked, err := peaks.Pick(profile)
	if err != nil {
		log.Fatal(err)
	}
	for _, peak := range picked.Peaks {
		fmt.Printf("m/z %.2f, mean height %.0f\n", peak.Centre, peak.Height)
	}
	// Output:
	// m/z 184.07, mean height 50
	// m/z 369.35, mean height 8
}
