// Package steplist works out what a list of preprocessing steps implies.
package steplist

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Has reports whether there is a step of some kind.
func Has(steps hyperspectral.Steps, kind hyperspectral.StepKind) bool {
	return slices.ContainsFunc(steps, func(s hyperspectral.Step) bool { return s.Kind == kind })
}

func selects(s hyperspectral.Step) bool {
	return s.Kind == hyperspectral.KeepChannels || s.Kind == hyperspectral.KeepRange
}

// Keeps returns a test of whether a channel of the original cube comes through fitted steps.
func Keeps(steps hyperspectral.Steps) func(channel int) bool {
	return func(channel int) bool {
		return !slices.ContainsFunc(steps, func(s hyperspectral.Step) bool {
			_, isListed := slices.BinarySearch(s.Channels, channel)
			return selects(s) && !isListed
		})
	}
}

// Kept lists the channels of an original cube that come through fitted steps.
func Kept(steps hyperspectral.Steps, channels int) []int {
	keeps := Keeps(steps)
	return slices.DeleteFunc(tabular.RowMajor(channels), func(channel int) bool { return !keeps(channel) })
}

// Dead lists the channels that fitted steps left out because they are zero in every pixel.
func Dead(steps hyperspectral.Steps) (channels []int) {
	for _, s := range steps {
		channels = append(channels, s.Dead...)
	}
	return channels
}

// Normalisation returns the steps that take each spectrum's own gain or baseline out of it: TIC, RMS,
// L2, SNV, Baseline and Derivative, with any choice of channels before them. It is empty if there are none.
func Normalisation(steps hyperspectral.Steps) hyperspectral.Steps {
	kinds := []hyperspectral.StepKind{
		hyperspectral.TIC, hyperspectral.RMS, hyperspectral.L2, hyperspectral.SNV,
		hyperspectral.Baseline, hyperspectral.Derivative,
	}
	end := len(steps)
	for end > 0 && !slices.Contains(kinds, steps[end-1].Kind) {
		end--
	}
	return slices.DeleteFunc(steps[:end].Clone(), func(s hyperspectral.Step) bool {
		return !selects(s) && !slices.Contains(kinds, s.Kind)
	})
}

// Correction returns the steps that keep channels or take off a baseline, which leave amounts as they are.
func Correction(steps hyperspectral.Steps) hyperspectral.Steps {
	return slices.DeleteFunc(steps.Clone(), func(s hyperspectral.Step) bool {
		return !selects(s) && s.Kind != hyperspectral.Baseline
	})
}

// Unfitted returns the steps as they were asked for, to be fitted afresh.
func Unfitted(steps hyperspectral.Steps) (asked hyperspectral.Steps) {
	for _, s := range steps {
		switch {
		case s.Automatic:
		case s.Kind == hyperspectral.KeepChannels:
			asked = append(asked, hyperspectral.Step{Kind: s.Kind, Channels: slices.Clone(s.Channels)})
		default:
			asked = append(asked, hyperspectral.Step{Kind: s.Kind, Low: s.Low, High: s.High, Order: s.Order, Window: s.Window})
		}
	}
	return asked
}

// Undo turns a spectrum that fitted steps gave back into the original units, in place. It undoes as many
// as it can from the last, and returns those that remain. Dropped channels and noise are not brought back.
func Undo(steps hyperspectral.Steps, spectrum []float64) (remaining hyperspectral.Steps) {
	changesValues := func(s hyperspectral.Step) bool { return !selects(s) }
	for i, s := range slices.Backward(steps) {
		switch {
		case s.Kind == hyperspectral.Denoise, !slices.ContainsFunc(steps[:i+1], changesValues):
		case (s.Kind == hyperspectral.Poisson || s.Kind == hyperspectral.Standardise) && len(s.Scale) == len(spectrum):
			floats.Div(spectrum, s.Scale)
			if s.Offset != nil {
				floats.Add(spectrum, s.Offset)
			}
		case s.Kind == hyperspectral.Sqrt || s.Kind == hyperspectral.Log1p:
			for c, v := range spectrum {
				if spectrum[c] = v * math.Abs(v); s.Kind == hyperspectral.Log1p {
					spectrum[c] = math.Copysign(math.Expm1(math.Abs(v)), v)
				}
			}
		default:
			return steps[:i+1].Clone()
		}
	}
	return nil
}

// RemovesGain reports whether some steps divide each spectrum by its own size.
func RemovesGain(steps hyperspectral.Steps) bool {
	return Has(steps, hyperspectral.TIC) || Has(steps, hyperspectral.RMS) ||
		Has(steps, hyperspectral.L2) || Has(steps, hyperspectral.SNV)
}

// RemovesBackground reports whether some steps take a baseline off each spectrum.
func RemovesBackground(steps hyperspectral.Steps) bool {
	return Has(steps, hyperspectral.Baseline) || Has(steps, hyperspectral.Derivative)
}

// Background returns those of the Normalisation that take a baseline out and leave the gain, or nil if none does.
func Background(steps hyperspectral.Steps) hyperspectral.Steps {
	if !RemovesBackground(steps) {
		return nil
	}
	return slices.DeleteFunc(Normalisation(steps), func(s hyperspectral.Step) bool {
		return RemovesGain(hyperspectral.Steps{s})
	})
}
