package search

import (
	"context"
	"math"

	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/som/internal/table"
)

// taskBlocks is how many consecutive blocks a worker takes at a time.
const taskBlocks = 12

func blocksOf(samples int) int { return (samples + kernel.Lanes - 1) / kernel.Lanes }

// A roster is the samples in a frame, sorted so that those in a block have nearly the same neurons nearby.
type roster struct {
	frame   *frame  // nil while nothing is stored
	order   []int32 // the sample in each slot
	blocks  []float32
	isEmpty []bool // for each block, whether all its samples are
	// remoteness is how far each sample lay from the centre of its last block. Like ones make smaller balls.
	remoteness []uint8
}

func rosterBytes(samples, rank int) int64 {
	return 4 * int64(blocksOf(samples)) * int64(blockSize(rank)+kernel.Lanes+kernel.Lanes/4)
}

// canStore leaves room for a ledger, if that is affordable at all.
func (s *Searcher) canStore(rank int) bool {
	need := rosterBytes(s.samples.Rows, rank)
	if s.canCarry() {
		need += ledgerBytes(s.samples.Rows, s.weights.Rows)
	}
	return rank <= maxRank && need <= s.budget
}

func (s *Searcher) canCarry() bool {
	return Frugal(s.samples.Rows, s.samples.Cols, s.weights.Rows) <= s.budget
}

// enrol stores the samples in the present frame, unless they are there already or cannot be.
func (s *Searcher) enrol(ctx context.Context) error {
	r, f, n := &s.roster, s.frame, s.samples.Rows
	if r.frame == f {
		return nil
	}
	r.frame, s.ledger.isOpen, s.everyone = nil, false, nil
	if !s.canStore(f.rank) {
		return nil
	}
	if r.blocks == nil {
		// Growing later would hold two copies at once. Untouched pages cost nothing.
		widest := min(s.samples.Cols, maxRank)
		for !s.canStore(widest) {
			widest--
		}
		r.order, r.remoteness = make([]int32, n), make([]uint8, n)
		r.blocks, r.isEmpty = make([]float32, blocksOf(n)*blockSize(widest)), make([]bool, blocksOf(n))
	}
	if err := s.sort(ctx); err != nil {
		return err
	}
	if s.canCarry() {
		s.ledger.open(f, blocksOf(n), s.weights.Rows)
	}
	err := s.each(ctx, n, taskBlocks*kernel.Lanes, func(w *worker, from, to int) error {
		const ahead = 4
		for first := from; first < to; first += kernel.Lanes {
			b := r.block(f, first)
			f.putSamples(w, b, kernel.Lanes, func(lane int) table.Row {
				// The last sample fills any spare lanes, so that they widen no bound.
				w.cursor.Prefetch(int(r.order[min(first+lane+ahead, n-1)]))
				return w.cursor.Row(int(r.order[min(first+lane, n-1)]))
			})
			r.isEmpty[first/kernel.Lanes] = s.samples.IsEmpty(int(r.order[first]))
			squares := s.ledger.enter(first/kernel.Lanes, b)
			for lane, i := range r.order[first:min(first+kernel.Lanes, n)] {
				r.remoteness[i] = remotenessOf(squares[lane])
			}
		}
		return nil
	})
	if err == nil {
		r.frame = f
	}
	return err
}

// sort orders the samples by neuron, and those of one neuron by how far out they lay.
func (s *Searcher) sort(ctx context.Context) error {
	r := &s.roster
	return s.each(ctx, len(s.bmu), stretchFor(len(s.all)), func(w *worker, from, to int) error {
		order, samples := r.order[from:to], w.consecutive(from, to)
		countingSort(order, samples, math.MaxUint8+1, func(i int32) int { return int(r.remoteness[i]) })
		s.sortByNeuron(samples, order)
		copy(order, samples)
		return nil
	})
}

// stretchFor is how many samples are sorted together. Sorting no more keeps reads of a file near one another.
func stretchFor(neurons int) int {
	const least, samplesPerNeuron = 1 << 17, 8 * kernel.Lanes
	return max(least, samplesPerNeuron*neurons)
}

// sortByNeuron puts the empty samples last.
func (s *Searcher) sortByNeuron(dst, samples []int32) {
	countingSort(dst, samples, len(s.all)+1, func(i int32) int {
		if s.samples.IsEmpty(int(i)) {
			return len(s.all)
		}
		return int(s.bmu[i])
	})
}

// countingSort is stable.
func countingSort(dst, src []int32, keys int, key func(int32) int) {
	next := make([]int32, keys+1)
	for _, i := range src {
		next[key(i)+1]++
	}
	for k := range keys {
		next[k+1] += next[k]
	}
	for _, i := range src {
		at := &next[key(i)]
		dst[*at] = i
		*at++
	}
}

// remotenessOf gives four steps to each doubling of a squared distance, in the frame's scale.
func remotenessOf(square float64) uint8 {
	const stepBits, least = 2, 0x1p-48
	steps := func(v float64) uint64 { return math.Float64bits(v) >> (52 - stepBits) }
	return uint8(min(steps(max(square, least))-steps(least), math.MaxUint8))
}

func (r *roster) block(f *frame, slot int) block {
	size := blockSize(f.rank)
	return r.blocks[slot/kernel.Lanes*size:][:size]
}

// prefetch hints that the block at a slot, if there is one, will soon be scored.
func (r *roster) prefetch(slot int) {
	if r.frame != nil && slot < len(r.order) {
		r.frame.level.Prefetch(dtype.Bytes(r.order[slot:min(slot+kernel.Lanes, len(r.order))]))
		r.frame.level.Prefetch(dtype.Bytes(r.block(r.frame, slot)))
	}
}

// samples returns those in some slots.
func (r *roster) samples(w *worker, from, to int) []int32 {
	if r.frame == nil {
		return w.consecutive(from, to)
	}
	return r.order[from:to]
}

// blockAt returns the block of the samples from a slot on.
func (s *Searcher) blockAt(w *worker, slot int, samples []int32) block {
	if s.roster.frame == nil {
		return s.gather(w, samples, w.cursor.Next)
	}
	return s.roster.block(s.frame, slot)
}

// gather reads up to kernel.Lanes samples into a block.
func (s *Searcher) gather(w *worker, samples []int32, read func(int) table.Row) block {
	b := w.block[:blockSize(s.frame.rank)]
	s.frame.putSamples(w, b, len(samples), func(lane int) table.Row { return read(int(samples[lane])) })
	return b
}
