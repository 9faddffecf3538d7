package search

import "github.com/somrpm/somrpm/internal/kernel"

// A cost is rough nanoseconds, for each sample unless it says otherwise.
type cost = float64

const (
	vectorStep = 0.7 // one vector multiplication and addition in float64, on cached data

	rowFetch, valueFetch         = 60, 0.4   // a row that is held in memory, and each of its values
	diskRowFetch, diskValueFetch = 1000, 0.5 // further, for one that is not

	sparseFetch        = 80  // a sparse row, which is not expanded
	sparseProductSetUp = 10  // its product with one neuron
	sparseProductStep  = 0.9 // and each of its values there

	decodingStep, storingStep = 1, 4 // a value of a row that is projected, and a coordinate of the result
	streamingStep             = 0.1  // one stored coordinate, from memory

	enteringSetUp, enteringStep = 20, 0.6 // a sparse row that joins a heat, and each of its values
	stripSetUp, sweepingStep    = 6, 0.24 // a strip that it sweeps, and one vector of that for each value

	disputeStep = 25 // trying the bounds of pairs on one sample

	distanceOverhead = 64 // of a dense distance, in channels
	scoringOverhead  = 6  // of a neuron's score, in coordinates
	// scoringSpeedUp is what float32, fused operations and full registers gain over vectorStep.
	scoringSpeedUp = 7
	// portableSlowdown is for scoring with none of those.
	portableSlowdown = 5
	// leastProjection is the rank below which projecting a row gets no cheaper.
	leastProjection = 24
)

func (s *Searcher) vectorCost(values int) cost {
	return vectorStep * cost(values) / cost(s.samples.Level.Width())
}

func (s *Searcher) readingCost() cost {
	t := s.samples
	return rowFetch + valueFetch*t.Fill + t.OnDisk*(diskRowFetch+diskValueFetch*cost(t.Cols))
}

// scoringCost includes a share of packing the neurons, and of bounding those that are not rivals.
func (s *Searcher) scoringCost(rank int, rivals float64) cost {
	neurons := float64(len(s.all))
	if rivals < neurons {
		rivals += neurons / kernel.Lanes
	}
	scoring := s.vectorCost(rank+scoringOverhead) * rivals / scoringSpeedUp
	if s.samples.Level == kernel.Portable {
		scoring *= portableSlowdown
	}
	if !s.canStore(rank) {
		return scoring + s.readingCost() + cost(rank)
	}
	return scoring + streamingStep*cost(rank) + s.projectingCost(rank)*neurons/cost(s.samples.Rows)
}

// projectingCost is that of one dense vector among many.
func (s *Searcher) projectingCost(rank int) cost {
	const blockedSpeedUp = 4
	return cost(rank) * s.vectorCost(s.samples.Cols) / blockedSpeedUp
}

// decidingCost is the whole cost of settling some contests.
func (s *Searcher) decidingCost(w work) cost {
	t := s.samples
	dense := 1 - t.Sparse
	read := dense*s.readingCost() + t.Sparse*sparseFetch
	distance := dense*s.vectorCost(t.Cols+distanceOverhead) + t.Sparse*s.contrastCost()
	sweeping := cost(w.entries)*s.enteringCost() + cost(w.strips)*s.stripCost()
	return cost(w.disputes)*disputeStep + cost(w.contests)*read + cost(w.contenders)*distance + sweeping
}

// contrastCost is that of a sparse sample's product with one neuron.
func (s *Searcher) contrastCost() cost { return sparseProductSetUp + sparseProductStep*s.samples.Fill }

func (s *Searcher) enteringCost() cost { return enteringSetUp + enteringStep*s.samples.Fill }

// stripCost is that of sweeping one.
func (s *Searcher) stripCost() cost {
	vectors := kernel.StripWidth / cost(2*s.samples.Level.Width())
	if s.samples.Level == kernel.Portable {
		vectors *= portableSlowdown
	}
	return stripSetUp + sweepingStep*vectors*s.samples.Fill
}

// sweepingCost is that of a pass with no frame.
func (s *Searcher) sweepingCost() cost {
	return s.enteringCost() + cost(stripsOf(s.weights.Rows))*s.stripCost()
}

// adoptionCost is that of storing the samples in a frame.
func (s *Searcher) adoptionCost(f *frame) cost {
	if !s.canStore(f.rank) {
		return 0
	}
	t, reading := s.samples, s.readingCost()+storingStep*cost(f.rank)
	if f.isPlain() {
		return reading
	}
	sparse := t.Fill * (decodingStep + s.vectorCost(max(f.rank, leastProjection)))
	return reading + t.Sparse*sparse + (1-t.Sparse)*s.projectingCost(f.rank+leastProjection)
}

// planningCost is that of finding a basis and trying it, shared among the samples.
func (s *Searcher) planningCost() cost {
	// How many times planning projects each neuron, probe and direction.
	const neuronUses, probeUses, directionUses = 4, 2, 12
	rank := min(s.samples.Cols, maxRank)
	vectors := neuronUses*s.weights.Rows + probeUses*probeCount + directionUses*rank
	return cost(vectors) * s.projectingCost(rank) / cost(s.samples.Rows)
}
