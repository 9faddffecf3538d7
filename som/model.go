package som

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/limits"
)

// A Codebook is what training learns.
type Codebook struct {
	Lattice Lattice
	// Weights has a row for each neuron and a column for each channel.
	Weights *mat.Dense
}

// A Placement is where some samples fall on a Codebook.
type Placement struct {
	// BMU is each sample's best-matching unit, and Distances its Euclidean distance from it.
	BMU       []int32
	Distances []float64
	// Errors covers every sample.
	Errors
}

// A Model is a trained map, with the place of each sample on it.
type Model struct {
	Codebook
	Placement
	// Means has the mean of the training samples that each neuron wins, or its weights if it wins none. Unlike the
	// weights, they owe nothing to the neighbours, so a rare kind of sample shows in full. They may be nil.
	Means *mat.Dense
	// Reach is the distance from its BMU within which 99% of the training samples lay.
	Reach float64
	// History has the errors after each epoch, measured on at most HistorySamples chosen by index alone.
	History []Errors
	// Options are the settings of the training, defaults filled in.
	Options Options
	// Seed is that of the restart that was kept.
	Seed uint64
}

// Errors are the two measures of a map. They trade off, so neither alone picks a model.
type Errors struct {
	// QuantisationError is the mean distance from a sample to its BMU, in the data's units.
	QuantisationError float64 `json:"quantisation_error"`
	// TopographicError is the share of samples whose two nearest neurons are not neighbours.
	TopographicError float64 `json:"topographic_error"`
}

func (m *Model) String() string {
	return fmt.Sprintf("SOM: %v, %d samples, QE %.4g, TE %.4f",
		m.Lattice, len(m.BMU), m.QuantisationError, m.TopographicError)
}

// Counts returns how many samples each neuron wins.
func (m *Model) Counts() []int {
	counts := make([]int, m.Lattice.Len())
	for _, k := range m.BMU {
		counts[k]++
	}
	return counts
}

// Check returns an error if the model's parts do not fit together. Those from Train always do.
func (m *Model) Check() error {
	if m == nil {
		return errUntrained
	}
	if err := m.check(); err != nil {
		return err
	}
	if m.Means != nil {
		if err := checkWeights("means", m.Means, m.Lattice, m.Weights.RawMatrix().Cols); err != nil {
			return err
		}
	}
	if len(m.Distances) != len(m.BMU) {
		return fmt.Errorf("the SOM has %d BMUs but %d distances", len(m.BMU), len(m.Distances))
	}
	for i, k := range m.BMU {
		if k < 0 || int(k) >= m.Lattice.Len() {
			return fmt.Errorf("sample %d has BMU %d, which a %v lacks", i, k, m.Lattice)
		}
		if d := m.Distances[i]; !(d >= 0 && d <= math.MaxFloat64) {
			return fmt.Errorf("sample %d is at distance %v from its BMU", i, d)
		}
	}
	return nil
}

var errUntrained = errors.New("there is no trained SOM")

func (c Codebook) check() error {
	if c.Weights == nil {
		return errUntrained
	}
	if err := c.Lattice.Check(); err != nil {
		return err
	}
	_, channels := c.Weights.Dims()
	return checkWeights("weights", c.Weights, c.Lattice, channels)
}

// Place finds where any samples fall on the map.
func (c Codebook) Place(ctx context.Context, samples hyperspectral.Source) (Placement, error) {
	if err := cmp.Or(c.check(), checkSamples(samples)); err != nil {
		return Placement{}, err
	}
	_, channels := samples.Dims()
	_, trained := c.Weights.Dims()
	if channels != trained {
		return Placement{}, fmt.Errorf("the samples have %d channels, but the SOM was trained on %d", channels, trained)
	}
	job, err := newJob(ctx, samples, c.Lattice, Options{}, kernel.Best(), false)
	if err != nil {
		return Placement{}, err
	}
	if err := job.engine.SetWeights(ctx, kernel.MatrixOf(c.Weights), 1); err != nil {
		return Placement{}, err
	}
	return job.place(ctx, nil)
}

func checkWeights(what string, weights mat.Matrix, lattice Lattice, channels int) error {
	if rows, cols := weights.Dims(); rows != lattice.Len() || cols != channels {
		return fmt.Errorf("the %s are %d neurons × %d channels, but a %v on this data needs %d × %d",
			what, rows, cols, lattice, lattice.Len(), channels)
	}
	row := make([]float64, channels)
	for k := range lattice.Len() {
		if bad, ok := errors.AsType[*limits.ValueError](tabular.CheckWeights(k, mat.Row(row, k, weights))); ok {
			return fmt.Errorf("the %s hold %v at neuron %d, channel %d", what, bad.Value, k, bad.Channel)
		}
	}
	return nil
}
