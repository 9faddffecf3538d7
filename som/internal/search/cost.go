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

	narrowingStep, packingStep      = 1, 1.5    // a value of a row that is to be swept, and a weight
	entrySetUp, streamingValue      = 40, 0.5   // a swept row, and each of its values from memory
	patchSetUp                      = 12        // a patch that it is swept against
	sweepingStep, leastSweepingStep = 0.2, 0.35 // and each of its values there, against vectorStep and at least

	disputeStep = 25 // trying the bounds of pairs on one sample

	distanceOverhead = 64 // of a dense distance, in channels
	scoringOverhead  = 6  // of a neuron's score, in coordinates
	// scoringSpeedUp is what float32, fused operations and full registers gain over vectorStep.
	scoringSpeedUp = 7
	// denseSweepSpeedUp is what sharing each load among rows gains.
	denseSweepSpeedUp = 1.4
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
	return cost(w.disputes)*disputeStep + cost(w.contests)*read + cost(w.contenders)*distance
}

// contrastCost is that of a sparse sample's product with one neuron.
func (s *Searcher) contrastCost() cost { return sparseProductSetUp + sparseProductStep*s.samples.Fill }

// sweepingCost is that of sweeping some patches, and a share of packing them all.
func (s *Searcher) sweepingCost(patches float64) cost {
	t := s.samples
	setUp, step := cost(patchSetUp), max(sweepingStep*s.vectorCost(kernel.PatchSize), leastSweepingStep)
	switch {
	case t.Level == kernel.Portable: // which takes one row at a time
		setUp, step = setUp*portableSlowdown, step*portableSlowdown
	case !s.sweepsSparse():
		step /= denseSweepSpeedUp
	}
	packing := packingStep * cost(t.Cols) * cost(s.weights.Rows) / cost(t.Rows)
	values := s.sweptValues(t.Fill)
	return entrySetUp + streamingValue*values + patches*(setUp+step*values) + packing
}

func (s *Searcher) narrowingCost() cost {
	return s.readingCost() + narrowingStep*s.sweptValues(s.samples.Fill)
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
