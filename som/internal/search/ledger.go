package search

import (
	"context"
	"math"
	"slices"
	"unsafe"

	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/kernel"
)

// A ledger carries what one pass learnt into the next: for each block of
// the roster, a bound on each neuron's lead. The package comment has the proof.
type ledger struct {
	isOpen bool
	isNew  bool // no pass has been recorded, so every neuron is a rival
	frame  *frame
	groups int // of kernel.Lanes neurons

	// balls has a row for each block: its centre, and then the terms below.
	balls    kernel.Bank
	leads    []float32 // for each block, one for each neuron
	outcomes []outcome // for each block

	previous kernel.Bank // the neurons of that pass
	// drifts has a block for each group of neurons: how their coordinates moved since, and what multiplies each term.
	drifts  []float32
	spreads [][biasTerm]float32 // those factors again, by neuron
}

// An outcome is the neurons that reached a floor of a block in the last pass, and the lanes that each won outright.
type outcome struct {
	count      int // or else more than there is room for, and then every neuron is a rival
	contenders [31]struct{ neuron, won uint32 }
}

// The terms of a block that follow its centre. The product of a ball and a drift is how far that neuron's lead can rise.
const (
	radiusTerm   = iota // by the length of the neuron's move
	residualTerm        // the greatest, by the growth of the neuron's
	sizeTerm            // the greatest squared length, by the rounding
	unitTerm            // 1, by the growth of its margins and its own rounding
	biasTerm            // 1, by the change in its bias
	termCount
)

// ledgerBytes is what a ledger takes beyond the room for all the samples' Matches, for which it makes way.
func ledgerBytes(samples, neurons int) int64 {
	const outcomeWords = 64
	blockWords := blocksOf(neurons)*kernel.Lanes + mostCentred + termCount + 8 + outcomeWords
	return max(4*int64(blocksOf(samples))*int64(blockWords)-matchBytes*int64(samples), 0)
}

// mostCentred is how many coordinates a ball's centre has. Further ones are near zero, and are left to its radius.
const mostCentred = 15

func (l *ledger) centred() int { return min(l.frame.rank, mostCentred) }
func (l *ledger) dims() int    { return kernel.Dims(l.centred() + termCount) }

// open starts afresh. Every block must then be entered.
func (l *ledger) open(f *frame, blocks, neurons int) {
	l.isOpen, l.isNew, l.frame, l.groups = true, true, f, blocksOf(neurons)
	if len(l.spreads) != neurons {
		l.spreads = make([][biasTerm]float32, neurons)
		l.balls.Reset(f.level, blocks, kernel.Dims(mostCentred+termCount)) // once, at the widest
		l.leads, l.outcomes = make([]float32, blocks*l.groups*kernel.Lanes), make([]outcome, blocks)
	}
	l.balls.Reset(f.level, blocks, l.dims())
	l.drifts = make([]float32, l.groups*l.dims()*kernel.Lanes)
	l.previous = kernel.Bank{}
}

func (l *ledger) leadsOf(block int) []float32 {
	return l.leads[block*l.groups*kernel.Lanes:][:l.groups*kernel.Lanes]
}

// enter finds a ball round a block's samples, and returns their squared distances from its centre.
func (l *ledger) enter(number int, b block) (squares [kernel.Lanes]float64) {
	if !l.isOpen {
		return squares
	}
	rank, ball := l.frame.rank, l.balls.Coordinates(int32(number))
	clear(ball)
	var centreSquare float64
	for c := range rank {
		var centre float64
		if c < l.centred() {
			var sum float32
			for _, v := range b.row(c) {
				sum += v
			}
			ball[c] = sum / kernel.Lanes
			centre = float64(ball[c])
		}
		centreSquare += centre * centre
		for lane, v := range b.row(c) {
			squares[lane] += (float64(v) - centre) * (float64(v) - centre)
		}
	}
	radius, residual := math.Sqrt(slices.Max(squares[:])), slices.Max(b.row(rank)[:])
	length := math.Sqrt(centreSquare) + radius + float64(residual)
	terms := ball[l.centred():]
	terms[radiusTerm], terms[residualTerm], terms[sizeTerm] = float32(radius), residual, float32(length*length)
	terms[unitTerm], terms[biasTerm] = 1, 1
	l.balls.SetTerms(int32(number), 0, 0, 0)

	// The padding of the last group never leads.
	last := l.leadsOf(number)[(l.groups-1)*kernel.Lanes:]
	for j := range last {
		last[j] = float32(math.Inf(-1))
	}
	return squares
}

// measureDrift compares the bank with that of the last pass.
func (l *ledger) measureDrift(ctx context.Context, s *Searcher) error {
	if !l.isOpen {
		return nil
	}
	l.isNew = l.previous.IsEmpty()
	if !l.isNew {
		err := s.each(ctx, len(s.all), kernel.Lanes, func(_ *worker, from, to int) error {
			for _, j := range s.all[from:to] {
				l.putDrift(j, &s.bank)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	l.previous.CopyFrom(&s.bank)
	return nil
}

func (l *ledger) driftsOf(group int) block {
	size := l.dims() * kernel.Lanes
	return l.drifts[group*size:][:size]
}

func (l *ledger) putDrift(j int32, bank *kernel.Bank) {
	rank, drifts, lane := l.frame.rank, l.driftsOf(int(j)/kernel.Lanes), j%kernel.Lanes
	before, after := l.previous.Coordinates(j), bank.Coordinates(j)
	var square float64
	for c := range rank {
		moved := after[c] - before[c]
		if c < l.centred() {
			drifts.row(c)[lane] = moved
		}
		square += float64(moved) * float64(moved)
	}
	oldBias, oldSlope, oldConstant := l.previous.Terms(j)
	bias, slope, constant := bank.Terms(j)
	rounding := float32(carryRounding * l.frame.rounding())
	l.spreads[j] = [...]float32{
		radiusTerm:   float32(math.Sqrt(square)),
		residualTerm: max(slope-oldSlope, 0) / 2,
		sizeTerm:     rounding,
		unitTerm:     max(constant-oldConstant, 0) - 2*rounding*(bias+oldBias) + leastMargin,
	}
	for term, factor := range l.spreads[j] {
		drifts.row(l.centred() + term)[lane] = factor
	}
	drifts.row(l.centred() + biasTerm)[lane] = bias - oldBias
}

// carryRounding is how many times the rounding of a score covers that of carrying a lead for one pass.
const carryRounding = 8

// anticipate works out how far each neuron's score can have risen in some consecutive blocks.
func (l *ledger) anticipate(w *worker, from, to int) {
	if !l.isOpen || l.isNew {
		return
	}
	w.firstBlock, w.rises = from, slices.Grow(w.rises[:0], l.groups*risesStride)[:l.groups*risesStride]
	for group := range l.groups {
		l.balls.Score(&w.tile, l.driftsOf(group), w.consecutive(from, to))
		copy(w.rises[group*risesStride:], w.tile.Lower[:(to-from)*kernel.Lanes])
	}
}

// risesStride is the length of one group's rises, in all the blocks of a task.
const risesStride = taskBlocks * kernel.Lanes

// recall returns what is known of a block's last pass, or nil.
func (l *ledger) recall(number int) *outcome {
	if !l.isOpen || l.isNew || l.outcomes[number].count > len(l.outcomes[number].contenders) {
		return nil
	}
	return &l.outcomes[number]
}

// rivals returns the neurons that may now reach a floor of a block. They last until the worker's next.
func (l *ledger) rivals(w *worker, number int, all []int32) []int32 {
	last := l.recall(number)
	if last == nil {
		return all
	}
	rises := w.rises[(number-w.firstBlock)*kernel.Lanes:]
	terms := (*[biasTerm]float32)(l.balls.Coordinates(int32(number))[l.centred():])

	// A floor falls no further than the score of the contender that set it. That score has moved
	// by some shift, give or take a spread, and the rise is their sum.
	fall := float32(math.Inf(-1))
	for _, c := range last.contenders[:last.count] {
		factors, j := &l.spreads[c.neuron], c.neuron
		spread := terms[0]*factors[0] + terms[1]*factors[1] + terms[2]*factors[2] + terms[3]*factors[3]
		fall = max(fall, 2*spread-rises[j/kernel.Lanes*risesStride+j%kernel.Lanes])
	}

	w.masks = slices.Grow(w.masks[:0], l.groups)[:l.groups]
	l.frame.level.Raise(w.masks, l.leadsOf(number), rises, risesStride, fall)
	if number+1 < len(l.outcomes) {
		l.frame.level.Prefetch(unsafe.Slice((*byte)(unsafe.Pointer(&l.outcomes[number+1])), unsafe.Sizeof(outcome{})))
		l.frame.level.Prefetch(dtype.Bytes(l.leadsOf(number + 1)))
	}
	w.rivals = setBits(w.rivals, w.masks)
	return w.rivals
}

// setBits lists their places, reusing dst. It writes eight for each byte, set or not, which spares mispredictions.
func setBits(dst []int32, masks []uint32) []int32 {
	dst, count := kernel.Resize(dst, len(masks)*kernel.Lanes+8), 0
	for at, b := range dtype.Bytes(masks) {
		first, own, places := int32(8*at), &placesInByte[b], (*[8]int32)(dst[count:])
		places[0], places[1], places[2], places[3] = first+own[0], first+own[1], first+own[2], first+own[3]
		places[4], places[5], places[6], places[7] = first+own[4], first+own[5], first+own[6], first+own[7]
		count += int(own[8])
	}
	return dst[:count]
}

// placesInByte has those of each byte's set bits, and last their number.
var placesInByte = func() (table [256][9]int32) {
	for b := range table {
		for lane := range lanes(uint32(b)) {
			table[b][table[b][8]] = int32(lane)
			table[b][8]++
		}
	}
	return table
}()

// record keeps the leads that a pass measured, and its outcome.
func (l *ledger) record(w *worker, number int, rivals []int32, standings []kernel.Standing) {
	if !l.isOpen {
		return
	}
	leads, now := l.leadsOf(number), &l.outcomes[number]
	for n, j := range rivals {
		leads[j] = standings[n].Lead
	}
	now.count = len(w.candidates)
	for i, c := range w.candidates[:min(now.count, len(now.contenders))] {
		now.contenders[i].neuron, now.contenders[i].won = uint32(c.neuron), c.lanes&^w.contested
	}
}
