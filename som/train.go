package som

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/tabular"
)

// HistorySamples bounds the samples behind each epoch's errors. Measuring all would cost more than training.
const HistorySamples = 1024

// Progress describes a training after an epoch.
type Progress struct {
	Epoch, Epochs int
	Restart       int // from 0
	Errors

	weights kernel.Matrix
}

// Weights returns a snapshot of the weights. Call it before the callback returns.
func (p Progress) Weights() *mat.Dense { return p.weights.Dense() }

// Train fits a map to the samples.
//
// The samples are a table of samples × channels, in memory or not: a cube's Spectra, or Matrix of any gonum matrix.
// Training keeps a compact copy of as many rows as its memory limit allows. Samples
// with a method InMemory() that returns true are copied only where they are sparse, or few.
func Train(ctx context.Context, samples hyperspectral.Source, opts Options) (*Model, error) {
	return train(ctx, samples, opts, kernel.Best())
}

func train(ctx context.Context, samples hyperspectral.Source, opts Options, level kernel.Level) (*Model, error) {
	if err := checkSamples(samples); err != nil {
		return nil, err
	}
	n, channels := samples.Dims()
	opts, err := opts.Resolve(n)
	if err != nil {
		return nil, err
	}
	if opts.Init == Given {
		if err := checkWeights("initial weights", opts.InitialWeights, opts.lattice(), channels); err != nil {
			return nil, err
		}
	}
	j, err := newJob(ctx, samples, opts.lattice(), opts, level, true)
	if err != nil {
		return nil, err
	}
	var best *Model
	for restart := range opts.Restarts {
		m, err := j.train(ctx, opts, restart)
		if err != nil {
			return nil, err
		}
		if best == nil || opts.Keep.prefers(m.Errors, best.Errors) {
			best = m
		}
	}
	return best, nil
}

func (j *job) train(ctx context.Context, opts Options, restart int) (*Model, error) {
	m := &Model{Options: opts.record(), Seed: opts.Seed + uint64(restart)}
	opts.Seed = m.Seed
	weights, err := j.initialWeights(ctx, opts)
	if err != nil {
		return nil, err
	}
	if err := j.engine.SetWeights(ctx, weights, opts.Epochs+1); err != nil {
		return nil, err
	}

	var learner learner
	if opts.Mode == Batch {
		learner = newBatch(j, opts)
	} else if learner, err = newOnline(ctx, j, opts); err != nil {
		return nil, err
	}
	watched := tabular.Spread(j.samples.Rows, HistorySamples)
	for epoch := 1; epoch <= opts.Epochs; epoch++ {
		if err := learner.learn(ctx, weights, epoch); err != nil {
			return nil, err
		}
		if err := j.engine.SetWeights(ctx, weights, opts.Epochs+1-epoch); err != nil {
			return nil, err
		}
		found, err := j.place(ctx, watched)
		if err != nil {
			return nil, err
		}
		m.History = append(m.History, found.Errors)
		if opts.Progress != nil {
			opts.Progress(Progress{epoch, opts.Epochs, restart, m.History[epoch-1], weights})
		}
	}

	m.Codebook = Codebook{j.lattice, weights.Dense()}
	if m.Means, err = j.means(ctx, weights); err != nil {
		return nil, err
	}
	if m.Placement, err = j.place(ctx, nil); err != nil {
		return nil, err
	}
	m.Reach = percentile99(m.Distances)
	return m, nil
}

// means takes the weights that the engine has.
func (j *job) means(ctx context.Context, weights kernel.Matrix) (*mat.Dense, error) {
	sums, counts, err := j.engine.Accumulate(ctx)
	if err != nil {
		return nil, err
	}
	means := weights.Dense()
	for k, count := range counts {
		if count > 0 {
			floats.ScaleTo(means.RawRowView(k), 1/count, sums.Row(k))
		}
	}
	return means, nil
}

func percentile99(distances []float64) float64 {
	const enough = 1 << 15
	some := make([]float64, min(len(distances), enough))
	for at, i := range tabular.Spread(len(distances), enough) {
		some[at] = distances[i]
	}
	slices.Sort(some)
	return some[len(some)*99/100]
}
