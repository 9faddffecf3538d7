package som

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/choice"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/limits"
)

// Options are the settings of Train. The zero value of each is recommended.
type Options struct {
	// Size is the side of a square map; Rows and Cols give any other. With
	// none, the map is 20×20, or about √samples a side for fewer than 400.
	Size int `json:"size,omitempty"`
	Rows int `json:"rows"`
	Cols int `json:"cols"`
	// Topology defaults to Hexagonal.
	Topology Topology `json:"topology"`
	// Sheet gives the map edges. By default it is a torus.
	Sheet bool `json:"sheet"`

	// Mode defaults to Batch.
	Mode Mode `json:"mode"`
	// Epochs defaults to 200. The schedule depends on it, so a longer fit does not extend a shorter one.
	Epochs int `json:"epochs"`
	// Neighbourhood defaults to Gaussian.
	Neighbourhood Neighbourhood `json:"neighbourhood"`
	// Decay is that of the radius, and defaults to Cosine. The learning rate follows it, unless there is a RateDecay.
	Decay     Decay `json:"decay"`
	RateDecay Decay `json:"lr_decay,omitempty"`
	// The radius falls from SigmaMax (default 0.2) to SigmaMin (default 0.05),
	// as shares of the map's shorter side.
	SigmaMax float64 `json:"sigma_max"`
	SigmaMin float64 `json:"sigma_min"`
	// In the online modes, the learning rate falls from RateMax (default 0.5) to RateMin (default 0.01).
	RateMax float64 `json:"lr_max,omitempty"`
	RateMin float64 `json:"lr_min,omitempty"`

	// Init defaults to RandomSamples, or to Given if there are InitialWeights.
	Init Init `json:"init"`
	// InitialWeights has a row for each neuron and a column for each channel.
	InitialWeights mat.Matrix `json:"-"`
	// Seed fixes every random choice.
	Seed uint64 `json:"seed"`
	// Restarts is how many maps to train, from Seed, Seed+1 and so on. It defaults to 1.
	Restarts int `json:"restarts"`
	// Keep says which of them is best. It defaults to LowestTE.
	Keep Criterion `json:"keep"`

	// Threads and Memory narrow the context's limits for this call; see package limits.
	// Memory is the bytes that it allocates. Samples that do not fit are read again when needed.
	Threads int   `json:"threads,omitempty"`
	Memory  int64 `json:"memory,omitempty"`
	// Progress, if set, is called after each epoch, on the caller's goroutine.
	Progress func(Progress) `json:"-"`
}

// A Criterion picks the best of several maps.
type Criterion string

// The criteria. Each settles a tie by the other error.
const (
	LowestTE Criterion = "te" // preserves topology
	LowestQE Criterion = "qe" // gives the best resolution
)

func (c Criterion) prefers(a, b Errors) bool {
	byQE := cmp.Compare(a.QuantisationError, b.QuantisationError)
	byTE := cmp.Compare(a.TopographicError, b.TopographicError)
	if c == LowestQE {
		return cmp.Or(byQE, byTE) < 0
	}
	return cmp.Or(byTE, byQE) < 0
}

const (
	maxEpochs   = 1_000_000
	widestSigma = 100
)

// Resolve returns the options with the defaults for a number of samples filled
// in, or the error that Train would give for them.
func (o Options) Resolve(samples int) (Options, error) {
	if tabular.IsNil(o.InitialWeights) {
		o.InitialWeights = nil
	} else if o.Init == "" {
		o.Init = Given
	}
	err := cmp.Or(
		choice.Resolve("topology", &o.Topology, Hexagonal, Square),
		choice.Resolve("neighbourhood", &o.Neighbourhood, Gaussian, Triangle, Bubble, MexicanHat),
		choice.Resolve("mode", &o.Mode, Batch, Sequential, Shuffled, Random),
		choice.Resolve("criterion", &o.Keep, LowestTE, LowestQE),
		choice.Resolve("decay", &o.Decay, Cosine, Linear, Exponential),
		choice.Resolve("initialisation", &o.Init, RandomSamples, PCA, Given),
		o.resolveSize(samples),
		o.resolveMode(),
	)
	if err != nil {
		return o, err
	}
	o.Epochs, o.Restarts = cmp.Or(o.Epochs, 200), cmp.Or(o.Restarts, 1)
	o.SigmaMax, o.SigmaMin = cmp.Or(o.SigmaMax, 0.2), cmp.Or(o.SigmaMin, 0.05)
	switch {
	case o.Epochs < 1 || o.Epochs > maxEpochs:
		return o, fmt.Errorf("epochs must be from 1 to %d, not %d", maxEpochs, o.Epochs)
	case o.Restarts < 1:
		return o, fmt.Errorf("restarts must be at least 1, not %d", o.Restarts)
	case o.Restarts > 1 && o.Init != RandomSamples && (o.Mode == Batch || o.Mode == Sequential):
		return o, fmt.Errorf("restarts would all be the same: %s mode from %s weights makes no random choice", o.Mode, o.Init)
	case o.Init == Given && o.InitialWeights == nil:
		return o, errors.New(`initialisation "given" needs initial weights`)
	case o.Init != Given && o.InitialWeights != nil:
		return o, fmt.Errorf("initial weights cannot be combined with initialisation %q", o.Init)
	}
	return o, cmp.Or(
		o.lattice().Check(),
		checkRange("sigma", o.SigmaMax, o.SigmaMin, widestSigma),
		budget.Check(limits.Limits{Threads: o.Threads, Memory: o.Memory}),
	)
}

// lattice returns the lattice of resolved options.
func (o Options) lattice() Lattice { return Lattice{o.Rows, o.Cols, o.Topology, o.Sheet} }

func (o *Options) resolveMode() error {
	switch {
	case o.Mode != Batch:
		o.RateMax, o.RateMin = cmp.Or(o.RateMax, 0.5), cmp.Or(o.RateMin, 0.01)
		decay := o.RateDecay
		return cmp.Or(choice.Resolve("decay", &decay, Cosine, Linear, Exponential), checkRange("lr", o.RateMax, o.RateMin, 1))
	case o.Neighbourhood == MexicanHat:
		return errors.New("batch mode cannot use the Mexican hat: it divides by sums of the neighbourhood, " +
			"which negative values can bring to zero; use an online mode, such as shuffled")
	case o.RateMax != 0 || o.RateMin != 0 || o.RateDecay != "":
		return errors.New("batch mode has no learning rate: use an online mode, such as shuffled")
	}
	return nil
}

func (o *Options) resolveSize(samples int) error {
	switch {
	case o.Size != 0 && (o.Rows != 0 || o.Cols != 0):
		return errors.New("give the map's size, or its rows and columns, but not both")
	case o.Size != 0:
		o.Rows, o.Cols = o.Size, o.Size
	case o.Rows == 0 && o.Cols == 0:
		side := o.side(min(float64(samples), 400))
		o.Rows, o.Cols = side, side
	}
	o.Size = 0
	return nil
}

// SizeForSamples suggests a Size for these options: √samples, at most 25, and even for a hexagonal torus.
func (o Options) SizeForSamples(samples int) int { return o.side(min(float64(samples), 624)) }

// SizeForComponents suggests the least Size that gives four neurons to each expected component.
func (o Options) SizeForComponents(components int) int {
	side := math.Ceil(math.Sqrt(4 * float64(max(components, 1))))
	return o.side(side * side)
}

// side returns the side that comes nearest to a number of neurons: for a hexagonal torus an even one, which has no twist.
func (o Options) side(neurons float64) int {
	step := 1.0
	if o.Topology != Square && !o.Sheet {
		step = 2
	}
	return max(int(step*math.Round(math.Sqrt(max(neurons, 0))/step)), 2)
}

func checkRange(name string, first, last, limit float64) error {
	const least = 1e-9
	switch {
	case !(first >= least && first <= limit):
		return fmt.Errorf("%s_max must be from %g to %g, not %v", name, least, limit, first)
	case !(last >= least):
		return fmt.Errorf("%s_min must be from %g to %g, not %v", name, least, limit, last)
	case last > first:
		return fmt.Errorf("%s_min (%v) is above %[1]s_max (%[3]v)", name, last, first)
	}
	return nil
}

// record returns the options as a Model keeps them: without what belongs to one call.
func (o Options) record() Options {
	o.InitialWeights, o.Progress, o.Threads, o.Memory = nil, nil, 0, 0
	return o
}

type plainOptions Options

type optionsJSON struct {
	*plainOptions
	Weights [][]float64 `json:"initial_weights,omitempty"`
}

// MarshalJSON implements json.Marshaler. Only Progress is left out.
func (o Options) MarshalJSON() ([]byte, error) {
	return json.Marshal(optionsJSON{(*plainOptions)(&o), tabular.Nested(o.InitialWeights)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (o *Options) UnmarshalJSON(text []byte) (err error) {
	decoded := optionsJSON{plainOptions: (*plainOptions)(o)}
	if err := json.Unmarshal(text, &decoded); err != nil {
		return err
	}
	o.InitialWeights, err = tabular.FromNested(decoded.Weights)
	return err
}
