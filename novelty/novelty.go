// Package novelty finds the pixels that a map does not explain. docs/real-data.md says how to read the results.
//
// A pixel's residual is its spectrum, preprocessed but not denoised, minus its neuron's weights. Each channel of that
// is divided by its usual size, and their fourth powers are summed, so that one unusual channel shows among many. The
// sum is compared with those of training pixels of similar brightness, and with the neuron's own threshold. More than
// the usual 1% of a second measurement are flagged if each neuron had few training pixels.
//
// An applied cube's brightness is the mean total of the middle half of its non-empty pixels, divided by that in
// training. If dividing the cube by that makes it clearly more like the training data, it is scored so divided, on
// the neurons that its pixels were given.
//
// [Learn] sets the thresholds, and [Score] uses them. A model that has not been through Learn, such as one of format
// 1, is scored by each pixel's distance against its neuron's usual one. A model of format 2 keeps its baseline, which
// ignores gain and empty pixels, and gives no brightness.
package novelty

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/misfit"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Threshold is the score above which a pixel is flagged.
const Threshold = 1

// A Map is the novelty of each pixel of a model's cube.
type Map struct {
	Shape hyperspectral.Shape
	// Scores has one for every pixel, or NaN where that has no neuron.
	Scores []float32
	// Flagged is the share of the scored pixels that are above the Threshold.
	Flagged float64
	// Clusters are the groups of flagged pixels that touch, the strongest first. Past
	// the first thousand they are only counted, in Unlisted.
	Clusters []Cluster
	Unlisted int
	// Places counts the clusters that are too large, or score too high, for chance. They come first.
	Places int
	// Brightness is the total of the cube's typical pixel, over that of the training data's. Empty pixels are left
	// aside, and it is 0 if all are. It is nil unless the model was applied, and has a record of its training data's.
	Brightness *float64
	// ByDistance is set if the model had not been through Learn. The scores are
	// then plain distances, over the usual ones of each neuron, and follow brightness too.
	ByDistance bool
}

func (m *Map) String() string {
	places := "no significant cluster"
	if m.Places > 0 {
		places = english.Plural(m.Places, "significant cluster", "")
	}
	return fmt.Sprintf("%s of the pixels are flagged, with %s", percent(m.Flagged), places)
}

// percent gives a share to two figures, and never as a power of ten.
func percent(share float64) string {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.2g", 100*share), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64) + "%"
}

// Learn sets a model's Novelty from the cube that it was fitted to, and scores that cube.
// The model keeps that baseline, in its file too, and passes it to those that are applied from it.
func Learn(ctx context.Context, m *somrpm.SOMRPMModel, cube *hyperspectral.Cube) (*Map, error) {
	maps, err := LearnTogether(ctx, m, hyperspectral.Cubes{cube})
	if err != nil {
		return nil, err
	}
	return maps[0], nil
}

// LearnTogether is Learn from the cubes of all a model's images. It returns a map for each, in the model's order.
func LearnTogether(ctx context.Context, m *somrpm.SOMRPMModel, cubes hyperspectral.Cubes) ([]*Map, error) {
	bound, err := m.Bind(ctx, cubes...)
	if err != nil {
		return nil, err
	}
	exposure := new(misfit.Exposure)
	scorers := make([]*scorer, len(m.Images()))
	for i, own := range bound.Cubes() {
		if scorers[i], err = newScorer(ctx, m, own, misfit.Baseline{Exposure: exposure}); err != nil {
			return nil, err
		}
	}
	noise, err := meanNoise(ctx, scorers)
	if err != nil {
		return nil, err
	}
	misfits := make([][]misfit.Misfit, len(scorers))
	var examples []misfit.Example
	for i, s := range scorers {
		s.Noise = noise
		s.setScales(noise)
		if misfits[i], err = s.misfits(ctx); err != nil {
			return nil, err
		}
		examples = s.appendExamples(examples, misfits[i])
	}
	*exposure = exposureOf(examples, len(m.SOM.BMU))
	learnt := misfit.Fit(noise, examples, m.SOM.Lattice.Len())
	learnt.Exposure = exposure
	for _, s := range scorers {
		s.Baseline = *learnt
	}
	if learnt.StandIns, err = findStandIns(ctx, scorers, misfits); err != nil {
		return nil, err
	}
	maps := make([]*Map, len(scorers))
	for i, s := range scorers {
		s.Baseline = *learnt
		if maps[i], err = s.finish(ctx, misfits[i]); err != nil {
			return nil, err
		}
	}
	m.Novelty = (*somrpm.NoveltyBaseline)(learnt)
	return maps, nil
}

// appendExamples passes over empty pixels, which say nothing of the noise.
func (s *scorer) appendExamples(examples []misfit.Example, misfits []misfit.Misfit) []misfit.Example {
	examples = slices.Grow(examples, s.own.Info().Measured())
	mask := s.own.Mask()
	for pixel, m := range misfits {
		if mask.Has(pixel) && !m.IsEmpty() {
			examples = append(examples, misfit.Example{Misfit: m, Neuron: s.bmu[pixel]})
		}
	}
	return examples
}

func exposureOf(examples []misfit.Example, pixels int) misfit.Exposure {
	const enough = 1 << 14
	var totals []float64
	for _, i := range tabular.Spread(len(examples), enough) {
		totals = append(totals, math.Exp(float64(examples[i].Brightness)))
	}
	return misfit.Exposure{Total: misfit.Typical(totals), Empty: 1 - float64(len(examples))/float64(pixels)}
}

// meanNoise weighs each image by its pixels.
func meanNoise(ctx context.Context, scorers []*scorer) ([]float64, error) {
	var all tabular.Moments
	for _, s := range scorers {
		noise, err := s.channelNoise(ctx)
		if err != nil {
			return nil, err
		}
		all.Merge(tabular.MomentsOf(s.own.Info().Measured(), noise, make([]float64, len(noise))))
	}
	return all.Mean, nil
}

// Score scores one of a model's own cubes, such as the one that it was applied to. It does not change the model.
func Score(ctx context.Context, m *somrpm.SOMRPMModel, cube *hyperspectral.Cube) (*Map, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	baseline := (*misfit.Baseline)(m.Novelty)
	if baseline == nil {
		baseline = misfit.OfDistances(m.SOM.BMU, m.SOM.Distances, m.SOM.Lattice.Len())
	}
	s, err := newScorer(ctx, m, cube, *baseline)
	if err != nil {
		return nil, err
	}
	s.setScales(s.Noise)
	brightness, err := s.matchBrightness(ctx)
	if err != nil {
		return nil, err
	}
	misfits, err := s.misfits(ctx)
	if err != nil {
		return nil, err
	}
	result, err := s.finish(ctx, misfits)
	if err != nil {
		return nil, err
	}
	result.Brightness = brightness
	return result, nil
}

// A scorer is a baseline at work on one cube.
type scorer struct {
	misfit.Baseline
	model     *somrpm.SOMRPMModel
	own, seen *hyperspectral.Cube
	// What is seen is the cube, divided by the gain and put through the steps, which keep some of its channels.
	gain   float64
	steps  hyperspectral.Steps
	kept   []int
	bmu    []int32
	scales kernel.Matrix // for each neuron and channel, one over a residual's usual size
}

func newScorer(
	ctx context.Context, m *somrpm.SOMRPMModel, cube *hyperspectral.Cube, baseline misfit.Baseline,
) (s *scorer, err error) {
	s = &scorer{Baseline: baseline, model: m, gain: 1, steps: m.Steps()}
	if baseline.Exposure != nil { // denoising would erase a small find, and make patches of the noise
		s.steps = slices.DeleteFunc(s.steps, func(step hyperspectral.Step) bool { return step.Kind == hyperspectral.Denoise })
	}
	if s.own, err = m.OwnCube(ctx, cube); err != nil {
		return nil, err
	}
	const perPixel = 4 + 8 + 4 + 4 + 1 // a BMU, a misfit, a score, a sample's pixel, and a flag
	scales := 8 * int64(len(m.SOM.Weights.RawMatrix().Data))
	need := perPixel*int64(s.own.Shape.Pixels()) + scales + misfit.FitBytes
	if err := budget.Require(ctx, "scoring novelty", need); err != nil {
		return nil, err
	}
	s.kept = steplist.Kept(s.steps, s.own.Channels)
	if s.seen, err = s.own.Repeat(ctx, s.steps); err != nil {
		return nil, err
	}
	for _, image := range m.Images() {
		if s.bmu == nil || image.Info().Name == s.own.Info().Name {
			s.bmu = image.BMU()
		}
	}
	return s, nil
}

func (s *scorer) emptyShare(misfits []misfit.Misfit) float64 {
	var empty float64
	for _, m := range misfits {
		if m.IsEmpty() {
			empty++
		}
	}
	return empty / float64(s.own.Info().Measured())
}

func (s *scorer) finish(ctx context.Context, misfits []misfit.Misfit) (*Map, error) {
	if err := s.useStandIns(misfits); err != nil {
		return nil, err
	}
	result := &Map{Shape: slices.Clone(s.own.Shape), Scores: make([]float32, len(misfits)), ByDistance: s.Noise == nil}
	emptyScore := float32(s.EmptyScore(s.emptyShare(misfits)))
	var scored, flagged float64
	for pixel, k := range s.bmu {
		result.Scores[pixel] = float32(math.NaN())
		if k < 0 {
			continue
		}
		if misfits[pixel].IsEmpty() && !result.ByDistance {
			result.Scores[pixel] = emptyScore
		} else {
			result.Scores[pixel] = float32(s.Score(misfits[pixel], k))
		}
		scored++
		if result.Scores[pixel] > Threshold {
			flagged++
		}
	}
	result.Flagged = flagged / scored
	if err := s.cluster(ctx, result); err != nil {
		return nil, err
	}
	return result, nil
}
