package phases

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/cluster"
	"github.com/somrpm/somrpm/internal/holdout"
	"github.com/somrpm/somrpm/internal/simplex"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Pure returns the mean spectra, as measured, of the purest pixels of some materials, from the commonest.
// It also returns how many materials the held-out data confirm, or 0 if there are no such data.
// With a count of 0, it takes that many.
func (s *Sample) Pure(ctx context.Context, count int) (spectra [][]float64, confirmed int, err error) {
	var candidates, pure []*candidate
	if s.Method != holdout.None {
		found, err := s.Materials(ctx)
		if err != nil {
			return nil, 0, err
		}
		candidates, pure, confirmed = found.candidates, found.pure, max(len(found.pure), 1)
	} else if count == 0 {
		return nil, 0, errors.New(
			"a table of values that are not counts has no held-out data to choose the count by, so give one",
		)
	}
	if count == 0 {
		count = min(confirmed, len(s.scale.Weights))
	}
	if count == 1 {
		return [][]float64{s.meanOf(holdout.Regroup(s.neurons, s.oneSegment())[0])}, confirmed, nil
	}
	if count > len(candidates) {
		if candidates, err = s.uncheckedCandidates(ctx); err != nil {
			return nil, 0, err
		}
	}
	if count > len(candidates) {
		return nil, 0, fmt.Errorf("the map has room for %d materials at most", max(len(candidates), 1))
	}
	if count != len(pure) {
		pure = purestFew(candidates, count)
	}
	neurons, corners := newCloud(s.neuronPlaces()), simplex.New(placesOf(pure))
	pixels, order := make([]int, count), tabular.RowMajor(count)
	for k, i := range neurons.assign(pure, nil) {
		if i >= 0 {
			pixels[i] += s.neurons[k].Pixels
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return pixels[j] - pixels[i] })
	for _, i := range order {
		spectra = append(spectra, s.meanOf(s.outermost(neurons, corners, pure, i)))
	}
	return spectra, confirmed, nil
}

// outermost sums the neurons that have at least as much of one material as its candidate has,
// since a candidate is a broad group, and takes in some blends. If none has, it returns the candidate.
func (s *Sample) outermost(neurons cloud, corners *simplex.Simplex, pure []*candidate, own int) (sum holdout.Group) {
	shares, _ := corners.NearestAmong(own, slices.Delete(tabular.RowMajor(len(pure)), own, own+1))
	outward := slices.Clone(pure[own].place)
	for i, share := range shares {
		floats.AddScaled(outward, -share, pure[i].place)
	}
	// Noise chooses a noisy pixel's neuron, and so carries the outermost a unit or two too far.
	const clearOfNoise = 30
	if !s.isDenoised && floats.Norm(outward, 2) < clearOfNoise {
		return pure[own].Group
	}
	for k, place := range neurons.places {
		if place != nil && floats.Dot(place, outward) >= floats.Dot(pure[own].place, outward) {
			sum.Add(s.neurons[k])
		}
	}
	if sum.Pixels == 0 {
		return pure[own].Group
	}
	return sum
}

// meanOf gives counts the total of the mean pixel, since a material's yield says little of its share of the area.
func (s *Sample) meanOf(g holdout.Group) []float64 {
	if s.Method == holdout.Counts && g.Gain > 0 {
		return s.Widen(make([]float64, s.width), s.scale.Composition(g))
	}
	mean := s.Widen(make([]float64, s.width), g.Sum)
	floats.Scale(1/float64(max(g.Pixels, 1)), mean)
	return mean
}

// uncheckedCandidates returns groups of like neurons, with all their data.
func (s *Sample) uncheckedCandidates(ctx context.Context) (all []*candidate, _ error) {
	c := newCloud(s.neuronPlaces())
	if c.mean == nil {
		return nil, nil
	}
	groupOf, err := cluster.Cut(ctx, c.places, c.weights, mostCandidates)
	if err != nil {
		return nil, err
	}
	for _, g := range holdout.Regroup(s.neurons, groupOf) {
		if weight := s.weight(g); weight > 0 {
			place, _ := s.place(g)
			floats.Sub(place, c.mean)
			all = append(all, &candidate{Evidence: &holdout.Evidence{Group: g}, weight: weight, place: place})
		}
	}
	return all, nil
}

// Whiten returns a function that takes a spectrum of the original channels, applies some linear
// operation if one is given, and returns the used channels in units of their noise. It works in place.
func (s *Sample) Whiten(operation holdout.Basis) holdout.Basis {
	return func(spectrum []float64) []float64 {
		if operation != nil {
			spectrum = operation(spectrum)
		} else {
			spectrum = s.Narrow(spectrum)
		}
		floats.Mul(spectrum, s.scale.Weights)
		return spectrum
	}
}

// HasSignal reports whether a neuron is not among the empty ones.
func (s *Sample) HasSignal(neuron int) bool {
	_, isEmpty := slices.BinarySearch(s.Empty, neuron)
	return !isEmpty
}
