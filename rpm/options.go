package rpm

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/rpmrule"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/limits"
	"github.com/somrpm/somrpm/metrics"
)

// Options are the settings of Fit. The zero value of each is recommended.
type Options struct {
	// Rigidity is from −1 to 20, and usually −0.5 to 2. Low values favour
	// global distances, and high ones local. It is rounded to 12 decimals.
	Rigidity float64 `json:"rigidity"`
	// Distance compares the vectors. It defaults to Euclidean.
	Distance metrics.Distance `json:"distance,omitempty"`
	// Distances, if set, are used instead. The diagonal is ignored.
	Distances mat.Symmetric `json:"-"`
	// Start has each vector's first (u, v) as a row. It defaults to a square grid, filled row by row.
	Start mat.Matrix `json:"-"`

	// SkipFlat leaves out the flat stage, and refines every orientation of the start instead.
	SkipFlat bool `json:"skip_flat"`
	// Rotations is how many orientations on the torus are tried. It defaults to 20.
	Rotations int `json:"rotations,omitempty"`
	// Flat defaults to a rate of 0.5 and a patience of 10; Toroidal to 0.01 and 50.
	Flat     Stage `json:"flat"`
	Toroidal Stage `json:"toroidal"`

	// Threads and Memory narrow the context's limits for this call; see package limits.
	// Memory is the bytes that it allocates, 12 for each ordered pair of vectors.
	Threads int   `json:"threads,omitempty"`
	Memory  int64 `json:"memory,omitempty"`
	// Progress, if set, is called after each iteration, on the caller's goroutine.
	Progress func(Progress) `json:"-"`
}

// A Stage sets how one stage moves and when it ends.
type Stage struct {
	// Rate scales the steps. It is multiplied by Decay (default 0.9999) at each iteration.
	Rate  float64 `json:"rate"`
	Decay float64 `json:"decay"`
	// The stage ends when its lowest energy is more than Patience iterations
	// old, or after MaxIterations (default 10,000).
	Patience      int `json:"patience"`
	MaxIterations int `json:"max_iterations"`
}

// Progress describes a fit after an iteration.
type Progress struct {
	Toroidal  bool
	Iteration int // within the stage, from 0
	Energy    float64
}

// maxRigidity keeps the force between coincident points finite.
const maxRigidity = 20

const usualRotations, maxRotations = 20, 1000

// Resolve returns the options with their defaults filled in, or the error
// that Fit would give for them on n vectors.
func (o Options) Resolve(n int) (Options, error) {
	if tabular.IsNil(o.Distances) {
		o.Distances = nil
	}
	switch {
	case !(o.Rigidity >= -1 && o.Rigidity <= maxRigidity):
		return o, fmt.Errorf("rigidity must be from -1 to %d, not %v", maxRigidity, o.Rigidity)
	case o.Distances != nil && o.Distance != "":
		return o, errors.New("give a kind of distance or your own distances, but not both")
	case o.Rotations < 0 || o.Rotations > maxRotations:
		return o, fmt.Errorf("rotations must be from 1 to %d, not %d", maxRotations, o.Rotations)
	case n < 2:
		return o, fmt.Errorf("an RPM needs at least 2 vectors, not %d", n)
	}
	o.Rigidity = rpmrule.RoundRigidity(o.Rigidity)
	if o.Distances == nil {
		o.Distance = cmp.Or(o.Distance, metrics.Euclidean)
	}
	return o, cmp.Or(
		o.Distance.Check(),
		o.Flat.resolve("flat", 0.5, 10),
		o.Toroidal.resolve("toroidal", 0.01, 50),
		budget.Check(limits.Limits{Threads: o.Threads, Memory: o.Memory}),
	)
}

// record returns the options as a Model keeps them: without what belongs to one call.
func (o Options) record() Options {
	o.Distances, o.Start, o.Progress, o.Threads, o.Memory = nil, nil, nil, 0, 0
	return o
}

func (s *Stage) resolve(name string, rate float64, patience int) error {
	s.Rate, s.Decay = cmp.Or(s.Rate, rate), cmp.Or(s.Decay, 0.9999)
	s.Patience, s.MaxIterations = cmp.Or(s.Patience, patience), cmp.Or(s.MaxIterations, 10_000)
	switch {
	case !(s.Rate > 0) || math.IsInf(s.Rate, 0):
		return fmt.Errorf("the %s stage's rate must be positive, not %v", name, s.Rate)
	case !(s.Decay > 0 && s.Decay <= 1):
		return fmt.Errorf("the %s stage's decay must be in (0, 1], not %v", name, s.Decay)
	case s.Patience < 0 || s.MaxIterations < 0:
		return fmt.Errorf("the %s stage's patience and iterations cannot be negative", name)
	}
	return nil
}
