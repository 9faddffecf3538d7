package somrpm_test

import (
	"reflect"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/metrics"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/som"
)

type countedSource struct {
	hyperspectral.Source
	values atomic.Int64
}

func (*countedSource) Changed() (changed, known bool) { return false, true }

func (c *countedSource) ReadRows(dst []float64, first int) error {
	c.values.Add(int64(len(dst)))
	return c.Source.ReadRows(dst, first)
}

func TestSweepEqualsSeparateFitsAndReadsOnce(t *testing.T) {
	cube, brief := phantom(0).Cube, metrics.FidelityOptions{Sample: 200}
	source := &countedSource{Source: testkit.Must(cube.Spectra())}
	trials := testkit.Must(somrpm.Sweep(t.Context(), testkit.Must(hyperspectral.FromSource(source, cube.Info())), somrpm.SweepOptions{
		SOM: som.Options{Epochs: 5}, Sizes: []int{4, 6}, SigmaMins: []float64{0.02, 0.15}, Rigidities: []float64{0, 2}, Fidelity: brief,
	}))
	// Once for its survey, once for training, and the samples for scores, screening and the channels' usual values.
	if read := source.values.Load(); len(trials) != 8 || read != (2*40*60+200+2*511+15)*30 {
		t.Fatalf("%d trials read %d values", len(trials), read)
	}
	for _, trial := range trials {
		m := fit(t, cube, trial.Options, trial.Rigidity)
		if m.SOM.Errors != trial.Errors || !reflect.DeepEqual(testkit.Must(m.SimilarityMap(somrpm.View{})), trial.Picture) ||
			!reflect.DeepEqual(testkit.Must(m.Fidelity(t.Context(), cube, brief))[0], trial.Fidelity) {
			t.Errorf("%+v differs from its own fit", trial.Options)
		}
		beaten := slices.ContainsFunc(trials, func(other somrpm.Trial) bool {
			return other.QuantisationError < trial.QuantisationError && other.TopographicError < trial.TopographicError
		})
		if beaten == trial.Frontier {
			t.Errorf("the frontier is wrong:\n%v", trials)
		}
	}
}

func TestFaithfulColoursOfRealCubes(t *testing.T) {
	for name, least := range map[string][2]float64{"poplar": {0.89, 0.865}, "barley": {0.97, 0.975}, "pines": {0.98, 0.99}} {
		cube := testkit.Must(cubefile.Open(testkit.RealData(t, "cubes/"+name+".npy")))
		m := fit(t, cube, som.Options{Epochs: 100})
		f := testkit.Must(m.Fidelity(t.Context(), cube, metrics.FidelityOptions{}, somrpm.View{Scheme: render.Faithful}))[0]
		if f.Spearman < least[0] || f.Trustworthiness < least[1] || f.Spread < 35 {
			t.Errorf("%s: %v", name, f)
		}
	}
}

func TestSweepOfPipelinesEqualsSeparateFits(t *testing.T) {
	cube, scaled := phantom(0).Cube, testkit.Must(hyperspectral.ParseSteps("tic,sqrt"))
	trials := testkit.Must(somrpm.Sweep(t.Context(), cube, somrpm.SweepOptions{
		Steps: hyperspectral.Steps{{Kind: hyperspectral.SNV}}, Pipelines: []hyperspectral.Steps{nil, scaled},
		SOM: som.Options{Size: 4, Epochs: 5}, SigmaMins: []float64{0.02, 0.15}, Fidelity: metrics.FidelityOptions{Sample: 200},
	}))
	testkit.WantEqual(t, "trials", len(trials), 4)
	for i, trial := range trials {
		steps := []hyperspectral.Steps{nil, scaled}[i/2]
		m := testkit.Must(somrpm.Fit(t.Context(), cube, somrpm.Recipe{Steps: steps, SOM: trial.Options}))
		if m.SOM.Errors != trial.Errors || !reflect.DeepEqual(testkit.Must(m.SimilarityMap(somrpm.View{})), trial.Picture) {
			t.Errorf("trial %d differs from its own fit", i)
		}
		// The scaled spectra have far smaller errors, which must not put the raw ones off their own frontier.
		other := trials[i^1]
		beaten := other.QuantisationError <= trial.QuantisationError && other.TopographicError <= trial.TopographicError
		testkit.WantEqual(t, "on the frontier", trial.Frontier, !beaten)
	}
	testkit.WantPhrase(t, trials.String(), "tic,sqrt")
}
