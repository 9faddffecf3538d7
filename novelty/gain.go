package novelty

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/misfit"
	"github.com/somrpm/somrpm/internal/tabular"
)

// matchBrightness returns a Map's Brightness, and undoes it if it is a change of gain.
func (s *scorer) matchBrightness(ctx context.Context) (brightness *float64, err error) {
	if !s.model.Origin.Applied || s.Exposure == nil || s.Exposure.Total == 0 {
		return brightness, nil
	}
	examples, typical, err := s.sample(ctx)
	if err != nil {
		return nil, err
	}
	brightness = new(typical / s.Exposure.Total)
	return brightness, s.undoGain(ctx, *brightness, examples)
}

// undoGain makes the scorer see a cube at the training data's brightness, if that makes it clearly more like them.
// Its pixels keep their neurons, so those that the gain has moved fit badly, and those that it has not moved fit well.
// A cube that is brighter only for holding more of the bright materials is left as it is.
func (s *scorer) undoGain(ctx context.Context, gain float64, examples []example) error {
	const negligible, clearly, nearlyAll = 0.01, 0.9, 0.9
	if gain == 0 || math.Abs(gain-1) < negligible {
		return nil
	}
	before, flagged, err := s.surprise(ctx, examples)
	if err != nil {
		return err
	}
	undone := *s
	undone.gain = gain
	if !slices.ContainsFunc(s.steps, normalises) {
		if flagged > nearlyAll { // the gain has taken the cube off the map
			return nil
		}
		channels := s.own.Channels
		divide := hyperspectral.Step{
			Kind:   hyperspectral.Standardise,
			Offset: make([]float64, channels), Scale: slices.Repeat([]float64{1 / gain}, channels),
		}
		if undone.seen, err = s.own.Repeat(ctx, slices.Insert(slices.Clone(s.steps), 0, divide)); err != nil {
			return err
		}
	}
	after, _, err := undone.surprise(ctx, examples)
	if err == nil && after < clearly*before {
		*s = undone
	}
	return err
}

// normalises reports whether a step takes gain out. Brightness then sets only how much noise is expected.
func normalises(step hyperspectral.Step) bool {
	return slices.Contains(
		[]hyperspectral.StepKind{hyperspectral.TIC, hyperspectral.RMS, hyperspectral.L2, hyperspectral.SNV}, step.Kind)
}

// An example is a pixel that is not empty, with the logarithm of its total.
type example struct {
	pixel      int
	brightness float32
}

// surprise puts some pixels on their nearest neurons. It returns how far their
// misfits lie from the usual ones, either way, and the share that would be flagged.
func (s *scorer) surprise(ctx context.Context, examples []example) (departure, flagged float64, _ error) {
	const enough = 512
	picked := tabular.Spread(len(examples), enough)
	spectra := mat.NewDense(len(picked), s.seen.Channels, nil)
	for row, i := range picked {
		if err := s.read(spectra.RawRowView(row), examples[i].pixel); err != nil {
			return 0, 0, err
		}
	}
	placed, err := s.model.SOM.Place(ctx, tabular.Matrix{Matrix: spectra})
	if err != nil {
		return 0, 0, err
	}
	for row, i := range picked {
		m := misfit.Misfit{
			Size:       s.sizeOf(spectra.RawRowView(row), placed.BMU[row]),
			Brightness: examples[i].brightness - float32(math.Log(s.gain)),
		}
		departure += math.Abs(s.Standardised(m))
		if s.Score(m, placed.BMU[row]) > Threshold {
			flagged++
		}
	}
	return departure, flagged / float64(len(picked)), nil
}

// sample returns some of the cube's pixels, and their typical total.
func (s *scorer) sample(ctx context.Context) (examples []example, typical float64, _ error) {
	const enough = 4096
	spectra, err := s.own.Spectra()
	if err != nil {
		return nil, 0, err
	}
	samples, channels := spectra.Dims()
	picked, spectrum := tabular.Spread(samples, enough), make([]float64, channels)
	var totals []float64
	for _, sample := range picked {
		if err := cmp.Or(ctx.Err(), spectra.ReadRows(spectrum, int(sample))); err != nil {
			return nil, 0, err
		}
		if total := s.total(spectrum); total > 0 {
			totals = append(totals, total)
			examples = append(examples, example{spectra.Pixel(int(sample)), float32(math.Log(total))})
		}
	}
	return examples, misfit.Typical(totals), nil
}
