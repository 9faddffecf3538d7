package ions

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/steplist"
)

// A basis turns a measured spectrum into a normalised one, in the same channels.
type basis struct {
	steps hyperspectral.Steps
	kept  []int
	apply func([]float64) []float64
}

func newBasis(normalisation hyperspectral.Steps, channels int) (b basis, err error) {
	b.steps, b.kept = normalisation, steplist.Kept(normalisation, channels)
	b.apply, err = normalisation.Operation(channels)
	return b, err
}

func (b basis) normalise(dst, measured []float64) {
	copy(dst, measured)
	values := b.apply(dst)
	if len(b.kept) < len(dst) {
		values = slices.Clone(values)
		clear(dst)
	}
	for i, channel := range b.kept {
		dst[channel] = values[i]
	}
}

// signal is the size of a measured spectrum, which a normalisation of gain divides by in some form.
func (b basis) signal(measured []float64) (size float64) {
	for _, channel := range b.kept {
		size += math.Abs(measured[channel])
	}
	return size
}

// A gauge takes a formula's value from a spectrum.
type gauge struct {
	above, below []int
	// isNormalised is set if it reads the normalised spectrum, and dividesBySignal if that was asked for to remove gain.
	isNormalised, dividesBySignal bool
}

func (b basis) gauge(f Formula) (gauge, error) {
	// A baseline would be all that an image shows, so every formula follows steps that take it off.
	g := gauge{above: f.above.channels(), below: f.below.channels(), isNormalised: steplist.RemovesBackground(b.steps)}
	if !f.Normalised {
		return g, nil
	}
	if len(b.steps) == 0 {
		return g, errors.New("the model has no normalisation: for a share of each pixel's signal, write A/total")
	}
	for _, t := range slices.Concat(f.above, f.below) {
		if !slices.ContainsFunc(t.channels, steplist.Keeps(b.steps)) {
			return g, fmt.Errorf("the model leaves out %s, so it has no normalised values",
				Formula{above: sum{t}, labelKind: f.labelKind}.Title())
		}
	}
	// A mere gain cancels in a ratio, whose denominator is best judged as it was measured.
	g.isNormalised = g.isNormalised || !f.isRatio() || steplist.Has(b.steps, hyperspectral.SNV)
	g.dividesBySignal = !f.isRatio() && steplist.RemovesGain(b.steps)
	return g, nil
}

func (g gauge) divides() bool { return len(g.below) > 0 || g.dividesBySignal }

func sumOf(spectrum []float64, channels []int) (total float64) {
	for _, channel := range channels {
		total += spectrum[channel]
	}
	return total
}
