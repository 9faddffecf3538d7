package study_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/som"
	"github.com/somrpm/somrpm/study"
)

// pipelines are those that the manual recommends.
var pipelines = []string{
	"", "tic", "tic,sqrt", "poisson", "standardise", "log1p", "denoise,tic,sqrt", "denoise,poisson",
	"baseline,snv", "denoise,baseline,snv", "derivative=1:7",
}

// noises each draw a value from its mean, and the mean of its spectrum at the usual brightness.
var noises = []func(rng *rand.Rand, mean, level float64) float64{
	func(rng *rand.Rand, mean, _ float64) float64 { return distuv.Poisson{Lambda: mean, Src: rng}.Rand() },
	func(rng *rand.Rand, mean, _ float64) float64 { return mean * math.Exp(0.4*rng.NormFloat64()) },
	func(rng *rand.Rand, mean, level float64) float64 { return mean + 0.5*level*rng.NormFloat64() },
}

// oneMaterial returns an image or, for one seed in seven, a volume.
func oneMaterial(seed uint64) *hyperspectral.Cube {
	rng := testkit.Rand(seed)
	shape, channels := []int{24 + rng.IntN(50), 24 + rng.IntN(50)}, 10+rng.IntN(140)
	if seed%7 == 6 {
		shape = []int{12 + rng.IntN(12), 12 + rng.IntN(12), 2 + rng.IntN(8)}
	}
	spectrum := testkit.Fill(1, channels, func(_, _ int) float64 { return math.Exp(1.5 * rng.NormFloat64()) }).RawRowView(0)
	total, unevenness := math.Pow(10, 1+2*rng.Float64()), float64(seed%2)*(0.3+1.5*rng.Float64())
	floats.Scale(total/floats.Sum(spectrum), spectrum)
	across, down := 0.4*rng.Float64(), 0.4*rng.Float64()
	values := testkit.Fill(hyperspectral.Shape(shape).Pixels(), channels, func(pixel, c int) float64 {
		at := hyperspectral.Shape(shape).Place(pixel)
		light := math.Exp(unevenness * (math.Sin(down*float64(at[0])) + math.Sin(across*float64(at[1]))))
		return noises[seed%3](rng, light*spectrum[c], total/float64(channels))
	})
	return cubetest.Of(values, shape...)
}

// With SOMRPM_TRIALS set to a number, this is the measurement in docs/checks.md.
func TestOneMaterialHasOneSegmentAndNoMarkers(t *testing.T) {
	trials, recipe := 11, somrpm.Recipe{SOM: som.Options{Size: 8, Epochs: 8}, SOMOnly: true}
	if _, err := fmt.Sscan(os.Getenv("SOMRPM_TRIALS"), &trials); err == nil {
		recipe.SOM = som.Options{Epochs: 30}
	} else if testing.Short() {
		trials = len(noises)
	}
	var wrong []string
	for seed := range uint64(trials) {
		cubes, steps := hyperspectral.Cubes{oneMaterial(seed)}, pipelines[int(seed)%len(pipelines)]
		if recipe.Steps = nil; steps != "" {
			recipe.Steps = cubetest.Steps(steps)
		}
		m := testkit.Must(somrpm.FitTogether(t.Context(), cubes, recipe))
		found := testkit.Must(study.Segment(t.Context(), m, segment.Options{}, cubes...))
		forced := testkit.Must(study.Segment(t.Context(), m, segment.Options{Count: 4}, cubes...))
		chemistry := testkit.Must(forced.Describe(t.Context(), cubes, study.DescribeOptions{}))
		isConfirmed := func(s segment.Segment) bool { return s.Check.Verdict == segment.Confirmed }
		hasMarkers := func(c roi.Contrast) bool { return len(c.Markers()) > 0 }
		if len(found.Segmentation.Segments) != 1 || len(forced.Segmentation.Segments) != 4 ||
			slices.ContainsFunc(forced.Segmentation.Segments, isConfirmed) || slices.ContainsFunc(chemistry.Contrasts, hasMarkers) {
			wrong = append(wrong, fmt.Sprintf("\nseed %d, %v under %q: %v; and %v", seed, cubes[0], steps, found, chemistry))
		}
	}
	t.Logf("%d of %d samples have a second phase or a marker%v", len(wrong), trials, wrong)
	if float64(len(wrong)) > 0.02*float64(trials) {
		t.Fail()
	}
}

func ari(a []int, b []int32) float64 {
	pairs := func(counts map[[2]int]float64) (sum float64) {
		for _, n := range counts {
			sum += n * (n - 1) / 2
		}
		return sum
	}
	both, first, second := map[[2]int]float64{}, map[[2]int]float64{}, map[[2]int]float64{}
	for i := range a {
		both[[2]int{a[i], int(b[i])}]++
		first[[2]int{a[i]}]++
		second[[2]int{int(b[i])}]++
	}
	chance := pairs(first) * pairs(second) / float64(len(a)*(len(a)-1)/2)
	return (pairs(both) - chance) / ((pairs(first)+pairs(second))/2 - chance)
}

func TestPlantedMaterialsAreFound(t *testing.T) {
	const side, channels = 48, 40
	for seed, c := range []struct {
		name, steps string
		// shares gives a pixel's of three materials, of which the first is dark.
		shares func(row, col int) [3]float64
		phase  func(row, col int) int
	}{
		{name: "mixtures, with one dark", shares: func(row, col int) (shares [3]float64) {
			for i := range shares {
				shares[i] = math.Exp(3 * math.Cos(float64(col)/5+float64(row)/20+2.1*float64(i)))
			}
			return shares
		}},
		{name: "particles of one pixel", steps: "poisson", shares: func(row, col int) [3]float64 {
			return [3]float64{0, 1, 1000 * float64(min(row%7, col%5)/4)}
		}},
		{name: "a small patch", steps: "tic,sqrt", shares: func(row, col int) [3]float64 {
			return [3]float64{0, 1, 1000 * float64(min(row, col)/(side-4))}
		}},
		{name: "a blend with sharp borders", steps: "standardise", phase: func(_, col int) int { return col / 16 },
			shares: func(_, col int) [3]float64 { return [3]float64{0, float64(col / 16), float64(2 - col/16)} }},
	} {
		for kind, noise := range noises {
			if testing.Short() && kind != seed%len(noises) {
				continue
			}
			rng := testkit.Rand(uint64(3*seed + kind))
			pure := testkit.Fill(3, channels, func(i, _ int) float64 { return []float64{15, 100, 100}[i] * math.Exp(rng.NormFloat64()) })
			var truth []int
			values := testkit.Fill(side*side, channels, func(pixel, channel int) float64 {
				shares := c.shares(pixel/side, pixel%side)
				if channel == 0 {
					if truth = append(truth, floats.MaxIdx(shares[:])); c.phase != nil {
						truth[pixel] = c.phase(pixel/side, pixel%side)
					}
				}
				mean := math.Exp(0.3*math.Sin(float64(pixel)/300)) *
					floats.Dot(shares[:], mat.Col(nil, channel, pure)) / floats.Sum(shares[:])
				return mean + (noise(rng, mean, 10)-mean)/float64(1+2*(kind%2))
			})
			cube := cubetest.Of(values, side, side)
			found := testkit.Must(study.Segment(t.Context(), fit(t, cmp.Or(c.steps, "channels=0-39"), cube), segment.Options{}, cube))
			if index := ari(truth, testkit.Must(found.Labels(""))); index < 0.8 {
				t.Errorf("%s, with noise %d: %v, and an ARI of %.2f", c.name, kind, found, index)
			}
		}
	}
}

func TestTheNoiseShareIsNotFlatteredByDenoising(t *testing.T) {
	share := func(steps string, cube *hyperspectral.Cube) study.Causes {
		return testkit.Must(study.Assess(t.Context(), fit(t, steps, cube), hyperspectral.Cubes{cube})).Causes
	}
	for seed := range uint64(3) {
		if testing.Short() && seed > 0 {
			break
		}
		if got := share("denoise,tic,sqrt", oneMaterial(2*seed)); *got.Noise < 0.8 {
			t.Errorf("seed %d: denoised noise has a share of %v", seed, *got.Noise)
		}
	}
	if got := share("sqrt", oneMaterial(3)); got.Brightness < 0.5 {
		t.Errorf("uneven light has a share of %v", got.Brightness)
	}
	counts := cubetest.Of(testkit.NewScene(1, 64, 64, 40, 600).Counts, 64, 64)
	if got := share("tic,sqrt", counts); *got.Noise > 0.25 || got.Brightness > 0.25 || got.Sample != 0 {
		t.Errorf("clear phases have the shares %v and %v", *got.Noise, got)
	}
}

// Only some rows of a large cube are checked, and each of these layers lies in its own.
func TestEveryLayerOfALargeVolumeIsFound(t *testing.T) {
	if testing.Short() {
		t.Skip("it has many pixels")
	}
	const layers, thickness, side = 4, 8, 64
	rng := testkit.Rand(1)
	values := testkit.Fill(layers*thickness*side*side, layers, func(pixel, channel int) float64 {
		if pixel/(thickness*side*side) == channel {
			return noises[0](rng, 30, 0)
		}
		return noises[0](rng, 3, 0)
	})
	cube := cubetest.Of(values, layers*thickness, side, side)
	found := testkit.Must(study.Segment(t.Context(), fit(t, "tic", cube), segment.Options{}, cube))
	testkit.WantEqual(t, "segments", len(found.Segmentation.Segments), layers)
}
