// Package novelty finds the pixels that a map does not explain.
//
// A pixel's residual is what is left of its spectrum, as the SOM saw it, once its neuron's weights are taken off
// at the best gain. Each channel of that is divided by its usual size, and the strongest count most. The
// result is set against what training pixels of like brightness had, and against its neuron's own threshold.
// docs/real-data.md gives the details.
package novelty

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/misfit"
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
	// ByDistance is set if the model had not been through Learn. The scores are
	// then plain distances, over the usual ones of each neuron, and follow brightness too.
	ByDistance bool
}

func (m *Map) String() string {
	return fmt.Sprintf(
		"%.2g%% of the pixels are unusual, in %s",
		100*m.Flagged,
		english.Plural(len(m.Clusters)+m.Unlisted, "place", ""),
	)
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
	scorers := make([]*scorer, len(m.Images()))
	for i, own := range bound.Cubes() {
		if scorers[i], err = newScorer(ctx, m, own); err != nil {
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
		if misfits[i], err = s.misfits(ctx); err != nil {
			return nil, err
		}
		examples = s.appendExamples(examples, misfits[i])
	}
	learnt := misfit.Fit(noise, examples, m.SOM.Lattice.Len())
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
	for pixel, m := range misfits {
		if s.own.Mask().Has(pixel) && !math.IsInf(float64(m.Brightness), 0) {
			examples = append(examples, misfit.Example{Misfit: m, Neuron: s.bmu[pixel]})
		}
	}
	return examples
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
	s, err := newScorer(ctx, m, cube)
	if err != nil {
		return nil, err
	}
	if m.Novelty != nil {
		s.Baseline = misfit.Baseline(*m.Novelty)
	} else {
		s.Baseline = *misfit.OfDistances(m.SOM.BMU, m.SOM.Distances, m.SOM.Lattice.Len())
	}
	misfits, err := s.misfits(ctx)
	if err != nil {
		return nil, err
	}
	return s.finish(ctx, misfits)
}

// A scorer is a baseline at work on one cube.
type scorer struct {
	misfit.Baseline
	model     *somrpm.SOMRPMModel
	own, seen *hyperspectral.Cube
	bmu       []int32
	scales    kernel.Matrix // for each neuron and channel, one over a residual's usual size
}

func newScorer(ctx context.Context, m *somrpm.SOMRPMModel, cube *hyperspectral.Cube) (s *scorer, err error) {
	s = &scorer{model: m}
	if s.own, err = m.OwnCube(ctx, cube); err != nil {
		return nil, err
	}
	const perPixel = 4 + 8 + 4 + 4 + 1 // a BMU, a misfit, a score, a sample's pixel, and a flag
	const copies = 3                   // of the weights: scales, and shapes both ways
	need := perPixel*int64(s.own.Shape.Pixels()) + copies*8*int64(len(m.SOM.Weights.RawMatrix().Data)) + misfit.FitBytes
	if err := budget.Require(ctx, "scoring novelty", need); err != nil {
		return nil, err
	}
	if s.seen, err = s.own.Repeat(ctx, m.Steps()); err != nil {
		return nil, err
	}
	for _, image := range m.Images() {
		if s.bmu == nil || image.Info().Name == s.own.Info().Name {
			s.bmu = image.BMU()
		}
	}
	return s, nil
}

func (s *scorer) finish(ctx context.Context, misfits []misfit.Misfit) (*Map, error) {
	if err := s.rematch(ctx, misfits); err != nil {
		return nil, err
	}
	result := &Map{Shape: slices.Clone(s.own.Shape), Scores: make([]float32, len(misfits)), ByDistance: s.Noise == nil}
	var scored, flagged float64
	for pixel, k := range s.bmu {
		result.Scores[pixel] = float32(math.NaN())
		if k < 0 {
			continue
		}
		result.Scores[pixel] = float32(s.Score(misfits[pixel], k))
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
