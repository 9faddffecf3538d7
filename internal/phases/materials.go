package phases

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/cluster"
	"github.com/somrpm/somrpm/internal/holdout"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/segment"
)

// Materials are the segments that a sample has by its own evidence.
type Materials struct {
	// Of has each neuron's, from the largest to the smallest, or −1 if it is empty or has no pixel.
	Of []int
	// Checks has one for each, if there are several. All are confirmed.
	Checks []segment.Check
	// Trials has each count that was considered.
	Trials []segment.Trial

	// pure has those of the candidates that are materials and no blends, if there are several.
	candidates, pure []*candidate
}

const mostCandidates = 40

// A candidate is some like neurons, with their held-out data.
type candidate struct {
	*holdout.Evidence
	// weight is that of the neurons. The place and its variance are those of the evidence.
	weight, variance float64
	// brightness is the signal of a pure pixel. That of ions says little of their share of the area, and is taken as 1.
	brightness float64
	place      []float64
}

// Materials cuts the neurons into many small groups, and joins those that held-out data do not tell apart. Of the
// rest, it keeps those that are no blend of others, and gives each neuron the one that it has most of.
// The Method must not be None.
func (s *Sample) Materials(ctx context.Context) (*Materials, error) {
	places, weights := s.neuronPlaces()
	cloud, candidates, err := s.candidates(ctx, places, weights)
	if err != nil {
		return nil, err
	}
	found := &Materials{Of: s.oneSegment(), candidates: candidates}
	if len(candidates) < 2 {
		return found, nil
	}
	var pure []*candidate
	pure, found.Trials = purest(candidates)
	blends := cloud.distinctBlends(candidates, pure)
	for len(pure) > 1 {
		kept := slices.Concat(pure, blends)
		of, order := s.bySize(cloud.assign(pure, blends))
		checks, err := s.Check(ctx, of)
		if err != nil {
			return nil, err
		}
		weakest := len(checks) - 1
		for weakest >= 0 && checks[weakest].Verdict == segment.Confirmed {
			weakest--
		}
		if weakest < 0 {
			found.Of, found.Checks, found.pure = of, checks, pure
			break
		}
		isDropped := func(c *candidate) bool { return c == kept[order[weakest]] }
		pure, blends = slices.DeleteFunc(pure, isDropped), slices.DeleteFunc(blends, isDropped)
	}
	return found, nil
}

func (s *Sample) oneSegment() []int {
	of := make([]int, len(s.neurons))
	for _, k := range s.Empty {
		of[k] = -1
	}
	return of
}

// neuronPlaces returns nil and 0 for a neuron with no signal.
func (s *Sample) neuronPlaces() (places [][]float64, weights []float64) {
	places, weights = make([][]float64, len(s.neurons)), make([]float64, len(s.neurons))
	for k, g := range s.neurons {
		if weights[k] = s.weight(g); weights[k] > 0 {
			places[k], _ = s.place(g)
		}
	}
	return places, weights
}

// candidates returns groups whose compositions all differ in the held-out data, and the neurons about their mean.
func (s *Sample) candidates(ctx context.Context, places [][]float64, weights []float64) (cloud, []*candidate, error) {
	c := newCloud(places, weights)
	if c.mean == nil {
		return c, nil, nil
	}
	groupOf, err := cluster.Cut(ctx, c.places, weights, mostCandidates)
	if err != nil {
		return c, nil, err
	}
	evidence, err := s.evidence(ctx, groupOf, nil)
	if err != nil {
		return c, nil, err
	}
	var all []*candidate
	for i, g := range holdout.Regroup(s.neurons, groupOf) {
		if evidence[i].IsEnough() {
			all = append(all, &candidate{Evidence: evidence[i], weight: s.weight(g)})
		}
	}
	all = s.joinUnconfirmed(all)
	for _, one := range all {
		place, magnified := s.place(one.Group)
		one.brightness = 1
		if s.Method != holdout.Counts {
			one.brightness = one.Brightness()
		}
		one.place, one.variance = floats.SubTo(place, place, c.mean), magnified*magnified*one.Variance(s.scale)
	}
	return c, all, nil
}

// joinUnconfirmed joins the nearest two that are not confirmed to differ, until there are none.
func (s *Sample) joinUnconfirmed(all []*candidate) []*candidate {
	type pair struct{ a, b *candidate }
	known := map[pair]float64{}
	gap := func(p pair) float64 {
		if _, isKnown := known[p]; !isKnown {
			known[p] = floats.Distance(s.scale.Place(p.a.Group), s.scale.Place(p.b.Group), 2)
			d := holdout.Compare(p.a.Evidence, p.b.Evidence, s.scale)
			if d.IsConfirmed() && !s.areOneMaterial(p.a.Group, p.b.Group, p.a.Evidence, p.b.Evidence, d) {
				known[p] = math.Inf(1)
			}
		}
		return known[p]
	}
	for {
		nearest, least := pair{}, math.Inf(1)
		for i, a := range all {
			for _, b := range all[:i] {
				if distance := gap(pair{a, b}); distance < least {
					nearest, least = pair{a, b}, distance
				}
			}
		}
		if nearest.a == nil {
			return all
		}
		joined := &candidate{Evidence: nearest.a.Evidence, weight: nearest.a.weight + nearest.b.weight}
		joined.Merge(nearest.b.Evidence)
		all = append(slices.DeleteFunc(all, func(c *candidate) bool { return c == nearest.a || c == nearest.b }), joined)
	}
}

// bySize renumbers the segments that have pixels, from the largest, and returns the number that each had.
func (s *Sample) bySize(of []int) (renumbered, order []int) {
	groups := holdout.Regroup(s.neurons, of)
	order = slices.DeleteFunc(tabular.RowMajor(len(groups)), func(i int) bool { return groups[i].Pixels == 0 })
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(groups[b].Pixels, groups[a].Pixels) })
	for _, old := range of {
		renumbered = append(renumbered, slices.Index(order, old))
	}
	return renumbered, order
}
