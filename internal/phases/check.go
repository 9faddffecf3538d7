package phases

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/holdout"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/segment"
)

// Check says how each of some segments stands against the one that it is least clearly told from. Each neuron has one
// segment, or −1 for none. A Check's Against is a place among them. With one segment, or no Method, it returns nil.
func (s *Sample) Check(ctx context.Context, segmentOf []int) ([]segment.Check, error) {
	if s.Method == holdout.None || slices.Max(segmentOf) < 1 {
		return nil, nil
	}
	evidence, err := s.evidence(ctx, segmentOf, nil)
	if err != nil {
		return nil, err
	}
	groups, checks := holdout.Regroup(s.neurons, segmentOf), make([]segment.Check, len(evidence))
	for i := range checks {
		checks[i] = s.checkOne(i, groups, evidence)
	}
	return checks, nil
}

// checkOne passes over any other segment that has too little evidence to be compared with.
func (s *Sample) checkOne(own int, groups []holdout.Group, evidence []*holdout.Evidence) segment.Check {
	check := segment.Check{Verdict: segment.Unconfirmed, Against: -1}
	for other := range evidence {
		if other == own || !evidence[own].IsEnough() || !evidence[other].IsEnough() {
			continue
		}
		d := holdout.Compare(evidence[own], evidence[other], s.scale)
		this := segment.Check{
			Verdict:    segment.Confirmed,
			Against:    other,
			Difference: d.Size,
			Score:      d.Score,
			Needed:     d.Needed,
		}
		switch {
		case s.areOneMaterial(groups[own], groups[other], evidence[own], evidence[other], d):
			this.Verdict = segment.BrightnessOnly
		case !d.IsConfirmed():
			this.Verdict = segment.Unconfirmed
		}
		if check.Against < 0 || isWeaker(this, check) {
			check = this
		}
	}
	return check
}

func isWeaker(a, b segment.Check) bool {
	if isA, isB := a.Verdict == segment.Confirmed, b.Verdict == segment.Confirmed; isA != isB {
		return isB
	}
	return a.Score < b.Score
}

// areOneMaterial reports whether two groups differ clearly in brightness, and next to nothing in composition.
// A detector's response is never quite linear, so a slight difference between them may well be confirmed.
func (s *Sample) areOneMaterial(a, b holdout.Group, heldA, heldB *holdout.Evidence, d holdout.Difference) bool {
	const clearRatio, leastCosine, mostNoise = 1.15, 0.995, 2
	isBrighter := func(a, b holdout.Group) bool { return a.Brightness() > clearRatio*b.Brightness() }
	differ := isBrighter(a, b) && isBrighter(heldA.Group, heldB.Group) ||
		isBrighter(b, a) && isBrighter(heldB.Group, heldA.Group)
	isAlike := floats.Dot(heldA.Sum, heldB.Sum) > leastCosine*floats.Norm(heldA.Sum, 2)*floats.Norm(heldB.Sum, 2)
	return s.AreAmounts && differ && d.Size < mostNoise && (isAlike || !d.IsConfirmed())
}

// HeldOut is what the held-out data say of one segment.
type HeldOut struct {
	Moments tabular.Moments
	// Excess has, for each channel of the original cube, how far its share lies above that in the other
	// segments. It is nil unless the segment's composition is confirmed to differ from theirs.
	Excess []float64
}

// Markers returns that of each of some segments, with moments in a basis. The Method must not be None.
func (s *Sample) Markers(ctx context.Context, segmentOf []int, basis holdout.Basis) ([]HeldOut, error) {
	evidence, err := s.evidence(ctx, segmentOf, basis)
	held := make([]HeldOut, len(evidence))
	for i, own := range evidence {
		rest := new(holdout.Evidence)
		for _, other := range slices.Delete(slices.Clone(evidence), i, i+1) {
			rest.Merge(other)
		}
		held[i].Moments = own.Moments
		if holdout.Compare(own, rest, s.scale).IsConfirmed() {
			excess := s.scale.Composition(own.Group)
			floats.Sub(excess, s.scale.Composition(rest.Group))
			held[i].Excess = s.Widen(make([]float64, s.width), excess)
		}
	}
	return held, err
}
