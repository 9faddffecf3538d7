package hyperspectral

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral/internal/denoise"
	"github.com/somrpm/somrpm/internal/choice"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A StepKind is a way to preprocess spectra. None turns an empty spectrum or a constant channel into NaN.
//
// Baseline and Derivative follow the labels, in rising order. If those are missing, are not numbers, or repeat in
// over a quarter of the channels, they follow the channels' original numbers. A window always counts channels. The
// axis is split into runs where labels repeat or turn back, and at each gap: a spacing over 4.5 times the usual ones
// on both sides, as where four or more channels are dropped. The window shrinks to fit a short run, and a single
// channel gives 0. At the end of a run, the baseline follows a line through the last five channels. Of several cubes,
// a channel is dead if it is zero throughout all, or throughout one in which most values are not zero. Applying a
// model drops its dead channels, and looks for no others.
//
// The first TIC, RMS, L2 or SNV after Denoise has a floor. A spectrum whose size is a fraction q of the floor keeps
// q² of its own shape, and takes the rest from the model's mean spectrum. The floor is the size at which a pixel's
// noise equals the contrast between the model's spectra, and at most half of a usual pixel's size. It is measured in
// each cube, from 2,048 pixels. A cube that is blank throughout has no usual size, and stays noisy.
//
// Level keeps eight spectra from the most typical cube. It finds how much of each cube resembles each of them, and
// scales the cube's channels to the mean of that mixture, by up to 8 times beyond its gain.
type StepKind string

// The kinds of step.
const (
	TIC          StepKind = "tic"         // divides a spectrum by the sum of its magnitudes
	RMS          StepKind = "rms"         // by its root mean square
	L2           StepKind = "l2"          // by its length, so that distance follows the cosine
	Sqrt         StepKind = "sqrt"        // √|x|, with x's sign
	Log1p        StepKind = "log1p"       // ln(1 + |x|), with x's sign
	Poisson      StepKind = "poisson"     // divides a channel by the root of its mean
	Standardise  StepKind = "standardise" // gives a channel mean 0 and standard deviation 1
	Level        StepKind = "level"       // scales each cube's channels, so that like tissue is alike in all
	SNV          StepKind = "snv"         // gives a spectrum mean 0 and standard deviation 1
	Baseline     StepKind = "baseline"    // takes off whatever is broader than Window channels, by SNIP
	Derivative   StepKind = "derivative"  // of some Order along the labels, by Savitzky and Golay's fit to Window channels
	Denoise      StepKind = "denoise"     // estimates the signal from nearby pixels and other channels
	KeepChannels StepKind = "channels"    // keeps Channels
	KeepRange    StepKind = "range"       // keeps the channels whose labels are from Low to High
)

// A Step is one stage of preprocessing.
type Step struct {
	Kind StepKind `json:"kind"`
	// Channels counts from 0, in the original cube. Fitting KeepRange fills it in.
	Channels []int   `json:"channels,omitempty"`
	Low      float64 `json:"low,omitempty"`
	High     float64 `json:"high,omitempty"`
	// Order is 1, the default, or 2.
	Order int `json:"order,omitempty"`
	// Window is odd. It defaults to 11 for Derivative, and to an eighth of the channels for Baseline.
	Window int `json:"window,omitempty"`
	// Automatic marks the step by which Preprocess left out the bad channels, or the dead ones.
	Automatic bool `json:"automatic,omitempty"`
	// Dead lists the channels that such a step left out because they are zero in every pixel.
	Dead []int `json:"dead,omitempty"`
	// Once Poisson or Standardise is fitted, a value becomes (x − Offset) × Scale.
	Offset []float64 `json:"offset,omitempty"`
	Scale  []float64 `json:"scale,omitempty"`
	// Once Level is fitted, its Levels are the magnitudes of some typical spectra. It scales any cube to a blend of them.
	Levels [][]float64 `json:"levels,omitempty"`
	// Once Denoise is fitted to several cubes, it has their mean as Offset, their noise as Scale, and the
	// Directions that they share.
	Directions [][]float64 `json:"directions,omitempty"`
	// Relative is set if those hold only up to a factor, which each cube's own values give.
	Relative bool `json:"relative,omitempty"`
	// Once Baseline or Derivative is fitted, it has the Positions of the channels that reach it, from their labels.
	// It works within each of the Runs, which list those channels by rising position, from one gap to the next.
	// Without them, the channels are one run, a unit apart.
	Positions []float64 `json:"positions,omitempty"`
	Runs      [][]int   `json:"runs,omitempty"`
	// EndWindow is how many channels, up to 5, set a fitted Baseline at the end of a run. With 0, it is pinned there.
	EndWindow int `json:"end_window,omitempty"`
	// Once the first TIC, RMS, L2 or SNV after Denoise is fitted, it draws nearly empty pixels towards
	// the Typical normalised spectrum. Contrast is the root mean square distance of the spectra from that.
	Typical  []float64 `json:"typical,omitempty"`
	Contrast float64   `json:"contrast,omitempty"`
}

func (s Step) basis() denoise.Basis {
	return denoise.Basis{Mean: s.Offset, Spread: s.Scale, Directions: s.Directions, Relative: s.Relative}
}

func (s Step) errOtherChannels() error {
	return fmt.Errorf("the step %s was fitted to other channels", s.Kind)
}

func (s Step) checkKind() error {
	if s.Kind == "" {
		return errors.New("a preprocessing step has no name")
	}
	return choice.Resolve("preprocessing step", &s.Kind,
		TIC, RMS, L2, Sqrt, Log1p, Poisson, Standardise, Level, SNV, Baseline, Derivative, Denoise,
		KeepChannels, KeepRange)
}

// fit returns the step with its constants, for the spectra that reach it.
func (s Step) fit(ctx context.Context, cubes Cubes) (Step, error) {
	switch {
	case s.selects():
		return s.resolve(cubes[0].original.Labels)
	case s.Kind == Denoise && s.Scale == nil && len(cubes) > 1:
		var noisy []denoise.Cube
		for _, c := range cubes {
			noisy = append(noisy, c.noisy())
		}
		basis, err := denoise.Learn(ctx, noisy)
		s.Offset, s.Scale, s.Directions, s.Relative = basis.Mean, basis.Spread, basis.Directions, basis.Relative
		return s, err
	case s.Kind == Level && s.Levels == nil:
		return s.withLevels(ctx, cubes)
	case s.isAlongSpectrum() && s.Positions == nil:
		s.Positions = cubes[0].positions()
		s.Runs = runsOf(s.Positions)
		if s.Kind == Baseline {
			s.EndWindow = smoothingWindow
		}
	case s.Typical == nil && append(slices.Clip(cubes[0].steps), s).firstNormalisation() == len(cubes[0].steps):
		return s.withTypical(ctx, cubes)
	case (s.Kind == Poisson || s.Kind == Standardise) && s.Scale == nil:
		moments, err := cubes.moments(ctx)
		if err != nil {
			return s, err
		}
		mean := moments.Mean
		for channel, divisor := range moments.StdDev() {
			if s.Kind == Poisson {
				divisor = math.Sqrt(math.Abs(mean[channel]))
			}
			s.Scale = append(s.Scale, reciprocal(divisor))
		}
		if s.Kind == Standardise {
			s.Offset = mean
		}
	}
	return s, nil
}

// resolve gives a step that keeps channels their numbers, in order.
func (s Step) resolve(labels []string) (Step, error) {
	if s.Kind != KeepRange || s.Channels != nil {
		s.Channels = slices.Compact(slices.Sorted(slices.Values(s.Channels)))
		return s, nil
	}
	low, high := min(s.Low, s.High), max(s.Low, s.High) // wavenumbers are often written falling
	// JSON has no infinity.
	kept := Step{Kind: KeepRange, Low: max(low, -math.MaxFloat64), High: min(high, math.MaxFloat64)}
	for channel, label := range labels {
		v, err := strconv.ParseFloat(label, 64)
		if err == nil && v >= low && v <= high {
			kept.Channels = append(kept.Channels, channel)
		}
	}
	if kept.Channels == nil {
		return s, fmt.Errorf("no channel has a label from %g to %g", s.Low, s.High)
	}
	return kept, nil
}

// reciprocal leaves alone whatever has nothing to divide by.
func reciprocal(x float64) float64 {
	if x < 1e-300 {
		return 1
	}
	return 1 / x
}

func (s Step) selects() bool { return s.Kind == KeepChannels || s.Kind == KeepRange }

// selection narrows the original channels that are still kept.
func (s Step) selection(kept []int, channels int) (still []int, apply operation, err error) {
	if len(s.Channels) == 0 || !areChannels(s.Channels, channels) {
		return nil, nil, fmt.Errorf("the channels to keep must be from 0 to %d", channels-1)
	}
	var places []int
	for place, channel := range kept {
		if listed(s.Channels, channel) {
			still, places = append(still, channel), append(places, place)
		}
	}
	if still == nil {
		return nil, nil, errors.New("preprocessing leaves no channels")
	}
	return still, func(x []float64) []float64 { return tabular.Pick(x, places) }, nil
}

// operation returns what any other fitted step does to a spectrum, in place.
func (s Step) operation(channels int) (operation, error) {
	if normalise := s.normaliser(); normalise != nil {
		if s.Typical != nil && len(s.Typical) != channels {
			return nil, s.errOtherChannels()
		}
		return func(x []float64) []float64 {
			normalise(x)
			return x
		}, nil
	}
	switch s.Kind {
	case Sqrt:
		return roots, nil
	case Log1p:
		return logarithms, nil
	case Baseline:
		return s.baselineRemoval(channels)
	case Derivative:
		return s.derivative(channels)
	case Level:
		if len(s.Levels) == 0 || slices.ContainsFunc(s.Levels, func(l []float64) bool { return len(l) != channels }) {
			return nil, s.errOtherChannels()
		}
		return nil, nil // it needs the whole cube
	case Denoise:
		return nil, s.basis().Check(channels) // it needs the whole cube
	}
	if len(s.Scale) != channels || s.Offset != nil && len(s.Offset) != channels {
		return nil, cmp.Or(s.checkKind(), fmt.Errorf("the step %s has not been fitted to %d channels", s.Kind, channels))
	}
	return func(x []float64) []float64 {
		if s.Offset != nil {
			floats.Sub(x, s.Offset)
		}
		floats.Mul(x, s.Scale)
		return x
	}, nil
}
