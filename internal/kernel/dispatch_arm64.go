//go:build !purego

package kernel

import "unsafe"

// Available returns the levels that this CPU runs, slowest first.
func Available() []Level { return []Level{Portable, NEON} }

func (l Level) distance(partial *[16]float64, x, y []float64) (done int) {
	if l == Portable || len(x) < 16 {
		return 0
	}
	distanceNEON(&partial[0], &x[0], &y[0], len(x)/16)
	return len(x) &^ 15
}

func (l Level) combine(dst, coef []float64, index []int32, rows []float64, stride int) (done int) {
	if l == Portable {
		return 0
	}
	done = len(dst) &^ 7
	combineNEON(&dst[0], &coef[0], &index[0], &rows[0], 8*stride, len(coef), 8*done)
	return done
}

func (l Level) approach(squares *Panel, neurons []Panel, x, next []float64, rates *Panel) {
	if l == Portable {
		approachGo(squares, neurons, x, next, rates)
		return
	}
	approachNEON(&squares[0], &neurons[0][0], &x[0], &next[0], &rates[0], len(neurons))
}

// widen reports whether it has a routine for what src points to.
func (Level) widen(dst *float64, src any, groups int) bool {
	switch src := src.(type) {
	case *float32:
		widenFloat32NEON(dst, unsafe.Pointer(src), groups)
	case *uint8:
		widenUint8NEON(dst, unsafe.Pointer(src), groups)
	case *uint16:
		widenUint16NEON(dst, unsafe.Pointer(src), groups)
	default:
		return false
	}
	return true
}

func (l Level) prefetch(start *byte, lines int) {
	if l == NEON {
		prefetchNEON(start, lines)
	}
}

func (l Level) score(lower []float32, best *[2][Lanes]float32, block []float32, b *Bank, index []int32) {
	if l == Portable {
		scoreGo(lower, best, block, b, index)
		return
	}
	for i := 0; i < Lanes; i += 16 {
		scoreNEON(&lower[i], &index[0], len(index)/tileRows, &best[0][i], &block[i], &b.rows[0], 4*b.stride(), b.dims)
	}
}

func (l Level) shortlist(
	standings []Standing, lower []float32, residual, floor *[Lanes]float32, b *Bank, index []int32,
) {
	if l == Portable {
		shortlistGo(standings, lower, residual, floor, b, index)
		return
	}
	shortlistNEON(&standings[0], &lower[0], &index[0], &b.rows[0], 4*b.stride(), len(index), &residual[0], &floor[0])
}

func (l Level) raise(masks []uint32, leads, rises []float32, stride int, fall float32) {
	if l == Portable {
		raiseGo(masks, leads, rises, stride, fall)
		return
	}
	raiseNEON(&masks[0], &leads[0], &rises[0], &fall, 4*stride, len(masks))
}

func (f *Field) repel(room *Room, own *Forces, self *Points, theirs []Forces, others []Points, targets []float64) {
	if f.level == Portable {
		f.repelGo(own, self, theirs, others, targets)
		return
	}
	constants := &f.constants[0][0]
	for i := 0; i < Group; i += f.level.Width() {
		if f.rigidity == 0 {
			repelLogNEON(&own.Energy[i], &self.U[i], &theirs[0].Energy[i], &others[0].U[i], &targets[i], constants, &room[0][0],
				len(others))
		} else {
			repelPowerNEON(&own.Energy[i], &self.U[i], &theirs[0].Energy[i], &others[0].U[i], &targets[i], constants,
				&room[0][0], len(others))
		}
	}
}

func (Level) multiply(dst, b *float64, width, bStride int, a *float64, aStride, dstStride, terms, before int) {
	multiplyNEON(dst, b, width, bStride, a, aStride, dstStride, terms, before)
}

func (l Level) duel(wins *[2]uint32, first, second, residual, margins *[Lanes]float32, terms *Duel) {
	if l == Portable {
		duelGo(wins, first, second, residual, margins, terms)
		return
	}
	duelNEON(&wins[0], &first[0], &second[0], &residual[0], &margins[0], terms)
}

func (l Level) sweepSparse(scores []Patch, bests []float32, bias *Patch, w []Patch, rows *Rows, picked []int32) {
	if l == Portable {
		sweepSparseGo(scores, bests, bias, w, rows, picked)
		return
	}
	runs, spans := &rows.runs[0], &rows.spans[0]
	sweepSparseNEON(&scores[0][0], &bests[0], &bias[0], &w[0][0], runs, spans, &picked[0], len(picked))
}

func (l Level) sweepDense(scores []Patch, bests []float32, bias *Patch, w []Patch, rows *Rows, picked []int32) {
	if l == Portable {
		sweepDenseGo(scores, bests, bias, w, rows.values, picked)
		return
	}
	groups, values := len(picked)/Chains, &rows.values[0]
	sweepDenseNEON(&scores[0][0], &bests[0], &picked[0], groups, &bias[0], &w[0][0], values, 4*len(w), len(w))
}
