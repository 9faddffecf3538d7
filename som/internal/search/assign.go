package search

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/kernel"
)

// Assign returns the neuron nearest to each sample. The caller must not change them, and the next call does.
func (s *Searcher) Assign(ctx context.Context) ([]int32, error) {
	if s.bmu == nil {
		s.bmu = make([]int32, s.samples.Rows)
	}
	for _, w := range s.workers {
		w.work = work{}
	}
	assign := s.assignByBlocks
	if s.frame.isSwept {
		assign = s.assignBySweep
	}
	err := assign(ctx)
	s.last = work{}
	for _, w := range s.workers {
		s.last.add(w.work)
	}
	return s.bmu, err
}

func (s *Searcher) assignByBlocks(ctx context.Context) error {
	if err := s.enrol(ctx); err != nil {
		return err
	}
	if err := s.ledger.measureDrift(ctx, s); err != nil {
		return err
	}
	return s.each(ctx, s.samples.Rows, taskBlocks*kernel.Lanes, func(w *worker, from, to int) error {
		s.ledger.anticipate(w, from/kernel.Lanes, blocksOf(to))
		w.waiting, w.contenders, w.won = w.waiting[:0], w.contenders[:0], kernel.Resize(w.won, len(s.all))
		for first := from; first < to; first += kernel.Lanes {
			s.assignBlock(w, first, min(first+kernel.Lanes, to))
			if s.roster.frame == nil || len(w.contenders) > mostWaiting {
				s.settle(w) // without a roster, while the cursor still has the rows
			}
		}
		s.settle(w)
		return nil
	})
}

// mostWaiting bounds the contenders that a worker holds, beyond those of one block.
const mostWaiting = 1 << 12

// assignBlock gives the samples in some slots their BMUs, or else leaves their contests waiting.
func (s *Searcher) assignBlock(w *worker, from, to int) {
	number, samples := from/kernel.Lanes, s.roster.samples(w, from, to)
	if s.roster.frame != nil && s.roster.isEmpty[number] {
		for _, i := range samples {
			if winner := s.emptyWinner(w); s.bmu[i] != winner {
				s.bmu[i] = winner
			}
		}
		return
	}
	b, rivals := s.blockAt(w, from, samples), s.ledger.rivals(w, number, s.all)
	s.roster.prefetch(from + kernel.Lanes)
	standings := w.shortlist(&s.bank, s.frame, b, rivals, len(samples), 1)
	w.work.disputes += int64(bits.OnesCount32(w.contested))
	s.narrowByPairs(w, s.frame, b)
	s.award(w, samples, s.ledger.recall(number))
	s.ledger.record(w, number, rivals, standings)
	for lane := range lanes(w.contested) {
		w.cursor.Expect(int(samples[lane]))
		first := len(w.contenders)
		w.contenders = w.list(w.contenders, lane)
		w.waiting = append(w.waiting, contest{int(samples[lane]), first, len(w.contenders)})
	}
}

// award gives the uncontested samples their BMUs. Most have them already, if the last outcome is known.
func (s *Searcher) award(w *worker, samples []int32, last *outcome) {
	if last == nil {
		last = &noOutcome
	}
	for _, c := range last.contenders[:last.count] {
		w.won[c.neuron] = c.won
	}
	for _, c := range w.candidates {
		for lane := range lanes(c.lanes &^ w.contested &^ w.won[c.neuron]) {
			s.bmu[samples[lane]] = c.neuron
		}
	}
	for _, c := range last.contenders[:last.count] {
		w.won[c.neuron] = 0
	}
}

// A contest is a sample, and where its contenders lie in a worker's list.
type contest struct{ sample, from, to int }

// settle decides the waiting contests.
func (s *Searcher) settle(w *worker) {
	const together = 32 // fetches overlap only if they are asked for in a run
	for contests := range slices.Chunk(w.waiting, together) {
		for _, c := range contests {
			w.cursor.Prefetch(c.sample)
		}
		for _, c := range contests {
			contenders := w.contenders[c.from:c.to]
			s.tally(&w.work, c.sample, contenders)
			s.bmu[c.sample] = s.winner(w, c.sample, contenders)
		}
	}
	w.waiting, w.contenders = w.waiting[:0], w.contenders[:0]
}

// tally counts the work of a contest.
func (s *Searcher) tally(done *work, sample int, contenders []int32) {
	if !s.samples.IsEmpty(sample) {
		done.contests++
		done.contenders += int64(len(contenders))
	}
}

func (s *Searcher) winner(w *worker, sample int, contenders []int32) int32 {
	if s.samples.IsEmpty(sample) {
		return s.emptyWinner(w)
	}
	if s.samples.IsSparse(sample) {
		if winner, isClear := s.sparseWinner(sample, contenders); isClear {
			return winner
		}
	}
	return w.decide(s.weights, contenders, w.cursor.Row(sample)).first
}

// emptyWinner decides the empty spectrum once in a pass. Where much of an
// image is empty, many neurons crowd round zero and no bound parts them.
func (s *Searcher) emptyWinner(w *worker) int32 {
	if w.emptyWinner < 0 {
		w.emptyWinner = int32(floats.MinIdx(s.squares))
	}
	return w.emptyWinner
}

// sparseWinner compares scores x·w − ½‖w‖² from a sample's sparse
// values alone, with both measured from the ground. The winner is clear if no comparison is within rounding of a tie.
func (s *Searcher) sparseWinner(sample int, contenders []int32) (winner int32, isClear bool) {
	winner = contenders[0]
	for _, other := range contenders[1:] {
		product, longest := s.samples.Contrast(sample, s.weights.Row(int(other)), s.weights.Row(int(winner)))
		gain := product - (s.squares[other]-s.squares[winner])/2
		if math.Abs(gain) <= s.tieWidth(longest+s.squares[other]+s.squares[winner]) {
			return 0, false
		}
		if gain > 0 {
			winner = other
		}
	}
	return winner, true
}

// tieWidth bounds how far rounding can part two scores from their distances, given the sum of the three squared lengths.
func (s *Searcher) tieWidth(squares float64) float64 {
	const underflow = 0x1p-900
	return s.frame.rounding64()*squares + underflow
}

var noOutcome outcome
