package som

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/fingerprint"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/limits"
)

func TestGolden(t *testing.T) {
	expected := testkit.JSON[struct {
		SOM map[string]struct {
			Settings Options
			Errors
		}
	}]("golden/expected.json")
	for _, name := range []string{"hexagonal", "square", "sequential"} {
		want := expected.SOM[name]
		want.Settings.Size, want.Settings.InitialWeights = 8, testkit.Matrix("golden/initial-weights.npy")
		m := testkit.Must(Train(t.Context(), Matrix(testkit.Matrix("golden/cube.npy")), want.Settings))
		testkit.WantMatrix(t, name, m.Weights, testkit.Matrix("golden/weights-"+name+".npy"), 1e-12)
		testkit.WantClose(t, name+" QE", m.QuantisationError, want.QuantisationError, 1e-12)
		testkit.WantClose(t, name+" TE", m.TopographicError, want.TopographicError, 1e-12)
	}
}

// Each epoch is checked from the weights that the trainer really had, so one
// wrong BMU, or a sum left stale, shows in that epoch's weights.
func TestEveryEpochEqualsTheNaiveOne(t *testing.T) {
	settings := []Options{
		{Rows: 6, Cols: 9, SigmaMin: 0.02},
		{Rows: 7, Cols: 7, SigmaMax: 0.5},
		{Rows: 5, Cols: 4, Neighbourhood: Triangle, SigmaMax: 0.7, SigmaMin: 0.3},
		{Rows: 7, Cols: 4, Topology: Square, Decay: Linear},
		{Rows: 5, Cols: 8, Sheet: true, Neighbourhood: Triangle, SigmaMax: 0.7, SigmaMin: 0.13, Decay: Exponential},
		{Rows: 4, Cols: 5, Neighbourhood: Bubble, SigmaMax: 0.61, SigmaMin: 0.27},
		{Rows: 1, Cols: 9, Topology: Square, Sheet: true, SigmaMax: 2, SigmaMin: 0.5},
	}
	for seed, kind := range testkit.Kinds {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			rng := testkit.Rand(uint64(seed))
			data := kind.Make(rng, 200, 70)
			for i, o := range settings {
				if testing.Short() && (i+seed)%3 != 0 {
					continue
				}
				previous := testkit.Fill(o.Rows*o.Cols, 70, func(k, c int) float64 { return data.At(k/2*7%200, c) })
				o.Epochs, o.InitialWeights = 5, previous
				o = testkit.Must(o.Resolve(200))
				var bmu []int32
				var last Errors
				o.Progress = func(p Progress) {
					what, got := fmt.Sprintf("%v, epoch %d", o.lattice(), p.Epoch), p.Weights()
					want := naiveBatchEpoch(data, previous, o, p.Epoch)
					for k := range o.lattice().Len() {
						testkit.WantMatrix(t, what, got.RowView(k), want.RowView(k), 1e-9)
					}
					bmu, last = naiveErrors(data, got, o.lattice())
					testkit.WantClose(t, what+" QE", p.QuantisationError, last.QuantisationError, 1e-12)
					testkit.WantClose(t, what+" TE", p.TopographicError, last.TopographicError, 1e-12)
					previous = got
				}
				m := testkit.Must(Train(t.Context(), Matrix(data), o))
				if !mat.Equal(m.Weights, previous) || !slices.Equal(m.BMU, bmu) || m.Errors != m.History[4] {
					t.Errorf("%v: the result is not that of the last weights", o.lattice())
				}
			}
		})
	}
}

func TestMeansOfMoreSamplesThanAWave(t *testing.T) {
	if testing.Short() {
		t.Skip("it has many samples")
	}
	const samples, channels = 2*waveSamples + stretchSamples + 5, 2
	data := testkit.Mixtures(testkit.Rand(1), samples, channels)
	m := testkit.Must(Train(t.Context(), Matrix(data), Options{Size: 3, Epochs: 3}))
	want, counts := mat.NewDense(m.Lattice.Len(), channels, nil), make([]float64, m.Lattice.Len())
	for i, k := range m.BMU {
		counts[k]++
		floats.Add(want.RawRowView(int(k)), data.RawRowView(i))
	}
	want.Apply(func(k, _ int, sum float64) float64 { return sum / counts[k] }, want)
	testkit.WantMatrix(t, "the means", m.Means, want, 1e-9)
}

// leastMemory returns the smallest limit under which a job starts.
func leastMemory(t *testing.T, samples hyperspectral.Source, o Options) int64 {
	o.Memory = 1
	_, err := Train(t.Context(), samples, o)
	short, ok := errors.AsType[*limits.MemoryError](err)
	if !ok {
		t.Fatalf("a limit of one byte gave %v", err)
	}
	return short.Need
}

// The samples are many enough for the search to choose and renew low-rank frames.
func TestSameBitsWithAnyKernelThreadsAndMemory(t *testing.T) {
	for seed, kind := range testkit.Kinds {
		if testing.Short() && seed > 2 {
			break
		}
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			data := kind.Make(testkit.Rand(uint64(seed)), 3000, 90)
			o := Options{Rows: 10, Cols: 12, Epochs: 8, Init: []Init{RandomSamples, PCA}[seed%2], Threads: 1}
			want := testkit.Must(Train(t.Context(), Matrix(data), o))
			if bmu, e := naiveErrors(data, want.Weights, want.Lattice); !slices.Equal(bmu, want.BMU) || math.Abs(e.TopographicError-want.TopographicError) > 1e-9 {
				t.Error("the BMUs or TE are not those of brute force")
			}
			for i, level := range kernel.Available() {
				for j, extra := range []int64{0, 500_000, 1 << 30} {
					if testing.Short() && j != (i+seed)%3 { // each limit still meets each kernel, with one kind of data
						continue
					}
					o.Threads = []int{2, 7, 3}[(i+j)%3]
					o.Memory = leastMemory(t, testkit.OnDisk{Dense: data}, o) + extra
					got := testkit.Must(train(t.Context(), testkit.OnDisk{Dense: data}, o, level))
					if fingerprint.Matrix(got.Weights) != fingerprint.Matrix(want.Weights) || !reflect.DeepEqual(got, want) {
						t.Errorf("%v, %d threads, %d spare bytes: the model differs", level, o.Threads, extra)
					}
				}
			}
		})
	}
}

func TestSeed(t *testing.T) {
	samples := Matrix(testkit.Mixtures(testkit.Rand(1), 300, 8))
	fit := func(init Init, seed uint64) string {
		return fingerprint.Matrix(testkit.Must(Train(t.Context(), samples, Options{Size: 4, Epochs: 3, Init: init, Seed: seed})).Weights)
	}
	if first := fit(RandomSamples, 1); first == fit(RandomSamples, 2) || first != fit(RandomSamples, 1) {
		t.Error("random weights must follow the seed, and nothing else")
	}
	if fit(PCA, 1) != fit(PCA, 2) {
		t.Error("PCA with batch mode depends on the seed")
	}
}

func TestDegenerateData(t *testing.T) {
	rng := testkit.Rand(1)
	for name, data := range map[string]*mat.Dense{
		"zeros":            mat.NewDense(50, 20, nil),
		"constant":         testkit.Fill(50, 3, func(_, _ int) float64 { return 7 }),
		"constant channel": testkit.Fill(50, 3, func(_, c int) float64 { return 5 + float64(c)*rng.Float64() }),
		"empty samples":    testkit.Counts(rng, 50, 30),
		"largest":          testkit.Fill(50, 3, func(_, _ int) float64 { return 1e100 }),
		"one channel":      testkit.Noise(rng, 50, 1),
		"one sample":       testkit.Noise(rng, 1, 4),
		"few samples":      testkit.Noise(rng, 5, 4),
	} {
		for _, o := range []Options{{Epochs: 1}, {Size: 10, Epochs: 9, Init: PCA}, {Size: 10, Epochs: 30, SigmaMin: 0.001}, {Epochs: 3, Mode: Random}} {
			m := testkit.Must(Train(t.Context(), Matrix(data), o))
			testkit.Check(m.Check())
			lo, hi := mat.Min(data), mat.Max(data)
			if slack := 1e-12 * max(hi, -lo); mat.Min(m.Weights) < lo-slack || mat.Max(m.Weights) > hi+slack || math.IsNaN(m.QuantisationError) {
				t.Errorf("%s, %+v: weights from %v to %v, QE %v", name, o, mat.Min(m.Weights), mat.Max(m.Weights), m.QuantisationError)
			}
		}
	}
}

func TestUnreachedNeuronsKeepTheirWeights(t *testing.T) {
	rng := testkit.Rand(1)
	data, initial := testkit.Noise(rng, 20, 5), testkit.Noise(rng, 900, 5)
	for _, o := range []Options{
		{Neighbourhood: Triangle, SigmaMax: 0.05, SigmaMin: 0.04},
		{Neighbourhood: Bubble, SigmaMax: 0.02, SigmaMin: 0.02},
		{Neighbourhood: Gaussian, SigmaMax: 0.0005, SigmaMin: 0.0005},
	} {
		o.Size, o.Epochs, o.InitialWeights = 30, 1, initial
		m := testkit.Must(Train(t.Context(), Matrix(data), o))
		winners, _ := naiveErrors(data, initial, m.Lattice)
		for k := range 900 {
			reached := slices.ContainsFunc(winners, func(w int32) bool { return naivePull(m.Options, 1, k, int(w)) > 0 })
			if kept := slices.Equal(m.Weights.RawRowView(k), initial.RawRowView(k)); kept == reached {
				t.Fatalf("%s: neuron %d: reached %v, kept %v", o.Neighbourhood, k, reached, kept)
			}
		}
	}
}

func TestBadInput(t *testing.T) {
	good := testkit.Noise(testkit.Rand(1), 30, 4)
	for phrase, o := range map[string]Options{
		"at least 2 rows":          {Rows: 1, Cols: 5},
		"above sigma_max":          {SigmaMax: 0.1, SigmaMin: 0.2},
		"sigma_min must":           {SigmaMin: math.NaN()},
		"sigma_max must":           {SigmaMax: math.Inf(1)},
		"epochs must":              {Epochs: -1},
		"4×0 map":                  {Rows: 4},
		"1×1 map":                  {Size: 1},
		"not possible":             {Size: math.MaxInt - 1},
		"not both":                 {Size: 4, Rows: 4},
		"unknown topology":         {Topology: "round"},
		"online mode":              {Neighbourhood: MexicanHat},
		"no learning rate":         {RateMax: 0.3},
		"lr_max must":              {Mode: Random, RateMax: 2},
		"all be the same":          {Init: PCA, Restarts: 2},
		"threads":                  {Threads: -1},
		"needs 16 × 4":             {Size: 4, InitialWeights: good},
		"cannot be combined":       {Init: PCA, InitialWeights: good},
		"NaN at neuron 0":          {Size: 2, InitialWeights: testkit.Fill(4, 4, func(_, _ int) float64 { return math.NaN() })},
		"but the limit is 1.0 KiB": {Memory: 1024},
	} {
		_, err := Train(t.Context(), Matrix(good), o)
		testkit.WantError(t, err, phrase)
	}
	for _, v := range []float64{math.NaN(), math.Inf(-1), 1e200} {
		bad := mat.DenseCopyOf(good)
		bad.Set(17, 2, v)
		_, err := Train(t.Context(), Matrix(bad), Options{})
		testkit.WantError(t, err, "sample 17", "channel 2", fmt.Sprint(v))
	}
	for _, none := range []hyperspectral.Source{nil, Matrix(nil), Matrix((*mat.Dense)(nil)), Matrix(&mat.Dense{})} {
		_, err := Train(t.Context(), none, Options{})
		testkit.WantError(t, err, "samples")
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	epochs := 0
	_, err := Train(ctx, Matrix(testkit.Noise(testkit.Rand(1), 100, 4)), Options{Progress: func(Progress) { epochs++; cancel() }})
	if !errors.Is(err, context.Canceled) || epochs != 1 {
		t.Errorf("%d epochs, error %v", epochs, err)
	}
}

func TestInputsAreNotModified(t *testing.T) {
	data, initial := testkit.Noise(testkit.Rand(1), 40, 8), testkit.Noise(testkit.Rand(2), 16, 8)
	testkit.Must(Train(t.Context(), Matrix(data), Options{Size: 4, Epochs: 2, InitialWeights: initial}))
	if !mat.Equal(data, testkit.Noise(testkit.Rand(1), 40, 8)) || !mat.Equal(initial, testkit.Noise(testkit.Rand(2), 16, 8)) {
		t.Error("an input changed")
	}
}

func TestNoSamplesByNeuronsMatrix(t *testing.T) {
	const samples, neurons = 20_000, 900
	data := testkit.Noise(testkit.Rand(1), samples, 4)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	testkit.Must(Train(t.Context(), Matrix(data), Options{Size: 30, Epochs: 2, Threads: 2}))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > samples*neurons/2 {
		t.Errorf("allocated %d bytes", allocated)
	}
}

func TestPlace(t *testing.T) {
	rng := testkit.Rand(1)
	data, other := testkit.Mixtures(rng, 500, 30), testkit.Mixtures(rng, 200, 30)
	m := testkit.Must(Train(t.Context(), Matrix(data), Options{Size: 6, Epochs: 5}))
	if same := testkit.Must(m.Place(t.Context(), Matrix(data))); !reflect.DeepEqual(same, m.Placement) {
		t.Error("mapping the training samples changes the model")
	}
	bmu, _ := naiveErrors(other, m.Weights, m.Lattice)
	if mapped := testkit.Must(m.Place(t.Context(), Matrix(other))); !slices.Equal(mapped.BMU, bmu) {
		t.Error("new samples have wrong BMUs")
	}
	_, err := m.Place(t.Context(), Matrix(testkit.Noise(rng, 5, 7)))
	testkit.WantError(t, err, "7 channels", "30")
}

func TestWiderLastRadiusTradesQEForTE(t *testing.T) {
	samples := Matrix(testkit.Counts(testkit.Rand(1), 5000, 100))
	narrow := testkit.Must(Train(t.Context(), samples, Options{Epochs: 40, SigmaMin: 0.02}))
	wide := testkit.Must(Train(t.Context(), samples, Options{Epochs: 40, SigmaMin: 0.05}))
	if wide.TopographicError >= narrow.TopographicError || wide.QuantisationError <= narrow.QuantisationError {
		t.Errorf("0.02 gives %v, and 0.05 gives %v", narrow, wide)
	}
}

func TestRestartsKeepTheBest(t *testing.T) {
	samples := testkit.Must(Prepare(t.Context(), Matrix(testkit.Mixtures(testkit.Rand(1), 400, 8)), Options{}))
	for _, keep := range []Criterion{LowestTE, LowestQE} {
		best := testkit.Must(Train(t.Context(), samples, Options{Size: 6, Epochs: 5, Seed: 10, Restarts: 5, Keep: keep}))
		repeated := false
		for seed := uint64(10); seed < 15; seed++ {
			m := testkit.Must(Train(t.Context(), samples, Options{Size: 6, Epochs: 5, Seed: seed}))
			if keep == LowestTE && m.TopographicError < best.TopographicError || keep == LowestQE && m.QuantisationError < best.QuantisationError {
				t.Errorf("%s: seed %d beats the one kept", keep, seed)
			}
			repeated = repeated || seed == best.Seed && fingerprint.Matrix(m.Weights) == fingerprint.Matrix(best.Weights)
		}
		if !repeated {
			t.Errorf("%s: seed %d does not repeat the map", keep, best.Seed)
		}
	}
}

// BenchmarkEpoch times each kind of sample after each of the pipelines in docs/performance.md.
func BenchmarkEpoch(b *testing.B) {
	const rows, cols, epochs = 128, 256, 50
	for _, kind := range testkit.Kinds[:3] {
		cube := testkit.Must(hyperspectral.FromMatrix(kind.Make(testkit.Rand(1), rows*cols, 500), rows, cols))
		pipelines := []string{"none", "denoise,poisson", "tic,sqrt", "poisson", "standardise"}
		if kind.Name != "counts" {
			pipelines = []string{"none", "standardise"} // the others are not for negative values
		}
		for _, pipeline := range pipelines {
			b.Run(kind.Name+"/"+pipeline, func(b *testing.B) {
				var steps hyperspectral.Steps
				if pipeline != "none" {
					steps = testkit.Must(hyperspectral.ParseSteps(pipeline))
				}
				samples := testkit.Must(testkit.Must(cube.Preprocess(b.Context(), steps...)).Spectra())
				for b.Loop() {
					testkit.Must(Train(b.Context(), samples, Options{Epochs: epochs}))
				}
				b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*epochs), "ms/epoch")
			})
		}
	}
}
