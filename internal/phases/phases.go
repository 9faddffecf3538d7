// Package phases finds the materials among a SOM's neurons, and checks segments on held-out data. Package study
// applies it to a model, and docs/checks.md describes the check.
//
// With no count given, the materials are found as follows:
//  1. Split the neurons into 40 groups by composition, and merge any that held-out data do not distinguish.
//  2. Repeatedly remove the group that is nearest to a mixture of the others. Stop at one that is 0.6 of the sample's
//     spread away from them, or at a closer one if all those removed were four times closer still. Up to 16 are left.
//  3. Keep a mixture as well if it is common, and few pixels lie between it and the others.
//  4. Give each neuron the material that it has most of, and drop any segment that held-out data do not confirm.
//
// For the check, each pixel is assigned again from the first part of the data, and from its neighbours there. On a
// chessboard, a pixel's own spectrum only rules out segments that are twice as far off as their noise could
// take it. Noise alone gives a score of √n over n channels, and the best choice of centres could add 2n to its
// square. A large cube is checked in only as many rows as each segment needs.
package phases

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/holdout"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A Sample is a model's images, summed by neuron.
type Sample struct {
	*holdout.Split
	// Empty lists the neurons whose pixels have no signal. They take no part.
	Empty []int

	neurons []holdout.Group
	scale   holdout.Scale
	// shape is what the model takes off a spectrum other than its gain, such as a baseline. It may be nil.
	shape      holdout.Basis
	width      int  // of the original cube
	isDenoised bool // as the map saw it
}

// New reads a model's cubes once. The steps are the model's.
func New(ctx context.Context, images []holdout.Image, neurons int, steps hyperspectral.Steps) (s *Sample, err error) {
	s = &Sample{width: images[0].Channels, isDenoised: steplist.Has(steps, hyperspectral.Denoise)}
	normalisation := steplist.Normalisation(steps)
	if steplist.RemovesBackground(normalisation) || steplist.Has(normalisation, hyperspectral.SNV) {
		if s.shape, err = normalisation.Operation(s.width); err != nil {
			return nil, err
		}
		steps = normalisation
	}
	if s.Split, err = holdout.New(ctx, images, steplist.Kept(steps, s.width)); err != nil {
		return nil, err
	}
	own := tabular.RowMajor(neurons)
	if s.neurons, err = s.Sums(ctx, own); err != nil {
		return nil, err
	}
	s.findEmpty()
	for _, k := range s.Empty {
		own[k], s.neurons[k] = -1, holdout.Group{}
	}
	s.scale, err = s.ScaleWithin(ctx, s.neurons, own)
	return s, err
}

// findEmpty takes the neurons whose pixels are mostly blank, if there are far brighter ones.
func (s *Sample) findEmpty() {
	const dimShare = 0.1
	isMostlyBlank := func(g holdout.Group) bool { return 2*g.Blank > g.Pixels }
	var filled holdout.Group
	for _, g := range s.neurons {
		if !isMostlyBlank(g) {
			filled.Add(g)
		}
	}
	for k, g := range s.neurons {
		if filled.Pixels > 0 && isMostlyBlank(g) && (!s.AreAmounts || g.Brightness() < dimShare*filled.Brightness()) {
			s.Empty = append(s.Empty, k)
		}
	}
}

// place returns a group's composition as the model sees it, in units of the noise, and
// the factor by which that has magnified its error. The group must have some gain.
func (s *Sample) place(g holdout.Group) (place []float64, magnified float64) {
	if s.shape == nil {
		return s.scale.Place(g), 1
	}
	// The steps may divide by a spectrum's size, so the gain of their linear part is found from a small step.
	composition := s.scale.Composition(g)
	place = slices.Clone(s.shape(s.Widen(make([]float64, s.width), composition)))
	size := floats.Norm(place, 1)
	if size == 0 {
		return place, 1
	}
	const nudge = 1e-3
	for c, weight := range s.scale.Weights {
		composition[c] += nudge * float64(1-2*(c/2%2)) / weight
	}
	nudged := s.shape(s.Widen(make([]float64, s.width), composition))
	floats.Mul(place, s.scale.Weights)
	floats.Mul(nudged, s.scale.Weights)
	magnified = floats.Distance(place, nudged, 2) / nudge / math.Sqrt(float64(len(place))) / size
	floats.Scale(1/size, place)
	return place, magnified
}

// weight returns how many pixels of the mean brightness a group is worth, but no more than it has.
func (s *Sample) weight(g holdout.Group) float64 {
	return min(float64(g.Pixels), max(g.Gain/s.scale.Brightness, 0))
}

// evidence returns the held-out data of some groups, of which each neuron has one, or −1 for none.
func (s *Sample) evidence(ctx context.Context, groupOf []int, basis holdout.Basis) ([]*holdout.Evidence, error) {
	groupOf = slices.Clone(groupOf)
	groups := holdout.Regroup(s.neurons, groupOf)
	for _, k := range s.Empty {
		groupOf[k] = -1
	}
	return s.Evidence(ctx, groups, groupOf, s.scale, basis)
}
