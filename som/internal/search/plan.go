package search

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/som/internal/table"
)

// This file chooses the frame. Its estimates affect speed alone, never a result.

const (
	// probeCount samples are tried against a frame, to estimate a pass in it.
	probeCount = 8 * kernel.Lanes
	// doubt is the share of each pass that a new frame might have saved: weights
	// also grow simpler, which no rise in cost announces.
	doubt = 0.03
	// ageing is how much dearer deciding is in a usual pass than under the weights that the basis was made from.
	ageing = 1.5
	// leastHorizon is the fewest passes that a frame is chosen for, after the first.
	leastHorizon = 8
	// firstPasses is how long the weights take to settle from their initial values.
	firstPasses = 5
	// A basis is considered only if it has at most this share of the channels.
	largestRankShare = 2.0 / 3
)

// frugalRank is the least that is worth a ledger.
const frugalRank = 15

var ranks = []int{7, frugalRank, 23, 31, 47, maxRank}

// A planner tracks how the frame ages, as the weights drift away from its basis and the samples from their order.
type planner struct {
	probes        []int32
	passesLeft    int
	last          work // of the latest Assign
	age           int  // passes since the frame was adopted
	expected      cost // of a pass, when frames were last compared
	regret        cost // what a new frame might have saved since then
	price         cost // of renewing it
	sweepDeciding cost // in the latest pass that was swept
	wary          int  // passes for which the frame is still tried before it is used
}

// work counts what a pass did.
type work struct {
	scored     int64 // pairs of a sample and a neuron
	disputes   int64 // samples whose shortlist had several neurons
	contests   int64 // those that the pairs' bounds did not settle
	contenders int64 // the neurons left in these
}

func (w *work) add(other work) {
	w.scored += other.scored
	w.disputes += other.disputes
	w.contests += other.contests
	w.contenders += other.contenders
}

// review replaces the frame once its age has cost as much as renewing it would.
func (s *Searcher) review(ctx context.Context, passesLeft int) error {
	isRestart, isAssigned := passesLeft > s.passesLeft, s.last != work{}
	s.passesLeft = passesLeft
	if s.frame == nil || isRestart || !isAssigned && passesLeft == 1 {
		best, err := s.bestOffer(ctx, 1)
		// Initial weights say little about the next ones, so the next pass plans again.
		s.frame, s.last, s.age, s.regret = best.frame, work{}, 0, math.Inf(1)
		s.frame.isProvisional = true
		return err
	}
	if !isAssigned {
		return nil
	}
	if s.frame.isSwept {
		return s.reviewSweep(ctx)
	}

	samples := float64(s.samples.Rows)
	rivals, deciding := float64(s.last.scored)/samples, s.decidingCost(s.last)/samples
	if s.wary > 0 && !s.frame.isPlain() {
		var err error
		if deciding, err = s.forecast(ctx); err != nil {
			return err
		}
	}
	current := s.scoringCost(s.frame.rank, rivals) + deciding
	if s.age > 0 || s.wary > 0 { // the first pass is a part of the price, but a forecast is of the second
		s.regret += max(current-s.expected, 0) + doubt*current
		s.wary = max(s.wary-1, 0)
		if current-s.expected > s.price {
			s.wary = leastHorizon // these weights can leave a basis within one pass
		}
	}
	s.age, s.last = s.age+1, work{}
	if s.regret < s.price {
		return nil
	}

	// A new frame will probably last about as long as this one has.
	horizon := min(max(s.age, leastHorizon-s.wary), passesLeft)
	best, err := s.bestOffer(ctx, horizon)
	s.regret, s.expected, s.price = 0, current, s.planningCost()+best.setUp
	if err == nil && (current-best.pass)*cost(passesLeft) > best.setUp {
		best.frame.isProvisional = s.frame.isProvisional && best.frame.isSwept
		s.frame, s.age, s.expected = best.frame, 0, best.pass
	}
	return err
}

// reviewSweep plans again once, when the weights have settled. Thereafter they grow
// noisier and move less as the radius shrinks, and both favour sweeping.
func (s *Searcher) reviewSweep(ctx context.Context) error {
	s.sweepDeciding = s.decidingCost(s.last) / cost(s.samples.Rows)
	s.age, s.last = s.age+1, work{}
	if !s.frame.isProvisional || s.age < firstPasses {
		return nil
	}
	best, err := s.bestOffer(ctx, min(leastHorizon, s.passesLeft))
	s.frame, s.age, s.regret, s.wary = best.frame, 0, 0, 0
	s.expected, s.price = best.pass, s.planningCost()+best.setUp
	return err
}

// forecast estimates what deciding will cost in the present frame. It overwrites the bank.
func (s *Searcher) forecast(ctx context.Context) (cost, error) {
	probes, err := s.projectProbes(ctx, s.frame)
	if err != nil {
		return 0, err
	}
	deciding, err := s.try(ctx, s.frame, probes)
	if errors.Is(err, errScale) {
		return 0, nil // packing will find that too, and start afresh
	}
	return deciding, err
}

// expectedRivals is how many neurons a sample would be scored against in a new roster.
func (s *Searcher) expectedRivals(rank int) float64 {
	const usualShare, fewest = 0.06, 12
	neurons := float64(len(s.all))
	if !s.canStore(rank) || !s.canCarry() || s.passesLeft == 1 {
		return neurons
	}
	return min(neurons, usualShare*neurons+fewest)
}

// An offer is a frame with the cost of a usual pass in it, the further cost of the first, and the mean over some passes.
type offer struct {
	frame              *frame
	pass, setUp, total cost
}

func (s *Searcher) offer(f *frame, deciding cost, horizon int) offer {
	pass := s.scoringCost(f.rank, s.expectedRivals(f.rank)) + ageing*deciding
	first := s.scoringCost(f.rank, float64(len(s.all))) + deciding + s.adoptionCost(f)
	if !f.isPlain() && horizon > 1 {
		pass += s.planningCost() / cost(horizon) // a basis must be renewed, which is much of a pass on few samples
	}
	return offer{f, pass, max(first-pass, 0), pass + (first-pass)/cost(horizon)}
}

// sweepingOffer shares the first pass's cost among all that are left, since the frame is kept.
func (s *Searcher) sweepingOffer(plain *frame, horizon int) offer {
	const usualShare, fewest = 0.12, 2
	patches := float64(patchesOf(s.weights.Rows))
	first := s.narrowingCost() + s.sweepingCost(patches)
	pass, spare := first, s.budget-s.bundlingBytes(s.samples.Rows)
	if spare >= 0 {
		rowBytes := s.rowsBytes(s.samples.Rows, int(s.sweptValues(s.samples.Fill)*float64(s.samples.Rows)))
		notKept := max(1-float64(spare)/float64(rowBytes), 0)
		pass = notKept*s.narrowingCost() + s.sweepingCost(min(patches, usualShare*patches+fewest))
	}
	if horizon > 1 {
		horizon = s.passesLeft
	}
	setUp := first - pass
	pass += s.sweepDeciding
	return offer{s.sweptFrame(plain), pass, setUp, pass + setUp/cost(horizon)}
}

// bestOffer returns the cheapest frame for a number of passes. It overwrites the bank.
func (s *Searcher) bestOffer(ctx context.Context, horizon int) (offer, error) {
	plain := plainFrame(s.samples, s.weights)
	best := s.offer(plain, 0, horizon)
	if swept := s.sweepingOffer(plain, horizon); swept.total < best.total {
		best = swept
	}
	candidates := s.usableRanks(plain.rank)
	if len(candidates) == 0 || best.total*cost(horizon) < s.planningCost() {
		return best, nil
	}
	directions, err := s.directions(ctx, plain, slices.Max(candidates))
	if err != nil {
		return best, err
	}
	probes, err := s.projectProbes(ctx, plain.along(directions, slices.Max(candidates)))
	if err != nil {
		return best, err
	}
	for _, rank := range candidates {
		f := plain.along(directions, rank)
		if s.offer(f, 0, horizon).total >= best.total {
			break // and higher ranks cost more still
		}
		deciding, err := s.try(ctx, f, probes)
		if err != nil {
			return best, err
		}
		if next := s.offer(f, deciding, horizon); next.total < best.total {
			best = next
		}
	}
	return best, nil
}

func (s *Searcher) usableRanks(channels int) (usable []int) {
	for _, rank := range ranks {
		if float64(rank) <= largestRankShare*float64(channels) && s.canStore(rank) {
			usable = append(usable, rank)
		}
	}
	return usable
}

// projectProbes projects the neurons too.
func (s *Searcher) projectProbes(ctx context.Context, widest *frame) ([]projection, error) {
	probes, coordinates := make([]projection, len(s.probes)), kernel.NewMatrix(len(s.probes), widest.rank)
	err := s.each(ctx, len(probes), batchRows, func(w *worker, from, to int) error {
		widest.project(w, probes[from:to], coordinates.Slice(from, to), func(i int) table.Row {
			return w.cursor.Row(int(s.probes[from+i]))
		})
		return nil
	})
	return probes, cmp.Or(err, s.projectNeurons(ctx, widest))
}

// try estimates what deciding would cost in a frame.
func (s *Searcher) try(ctx context.Context, f *frame, probes []projection) (cost, error) {
	s.resetBank(f)
	err := s.each(ctx, len(s.all), 8*batchRows, func(_ *worker, from, to int) error { return s.putNeurons(f, from, to) })
	if err != nil {
		return 0, err
	}
	tried := make([]work, blocksOf(len(probes)))
	err = s.each(ctx, len(probes), kernel.Lanes, func(w *worker, from, to int) error {
		b := w.block[:blockSize(f.rank)]
		for lane, p := range probes[from:to] {
			f.putSample(b, lane, p)
		}
		w.shortlist(&s.bank, f, b, s.all, to-from, 1)
		tried[from/kernel.Lanes].disputes = int64(bits.OnesCount32(w.contested))
		s.narrowByPairs(w, f, b)
		for lane := range lanes(w.contested) {
			s.tally(&tried[from/kernel.Lanes], int(s.probes[from+lane]), w.list(nil, lane))
		}
		return nil
	})
	var all work
	for _, part := range tried {
		all.add(part)
	}
	return s.decidingCost(all) / cost(len(probes)), err
}
