package study_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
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
