//go:build !purego

package kernel

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Available returns the levels that this CPU runs, slowest first.
func Available() []Level {
	switch x := cpu.X86; {
	case !x.HasAVX2 || !x.HasFMA:
		return []Level{Portable}
	case !x.HasAVX512 || !x.HasAVX512DQ:
		return []Level{Portable, AVX2}
	}
	return []Level{Portable, AVX2, AVX512}
}

func (l Level) distance(partial *[16]float64, x, y []float64) (done int) {
	groups := len(x) / 16
	switch {
	case groups == 0 || l == Portable:
		return 0
	case l == AVX2:
		distanceAVX2(&partial[0], &x[0], &y[0], groups)
	default:
		distanceAVX512(&partial[0], &x[0], &y[0], groups)
	}
	return 16 * groups
}

func (l Level) combine(dst, coef []float64, index []int32, rows []float64, stride int) (done int) {
	done = len(dst) &^ 7
	switch l {
	case AVX2:
		combineAVX2(&dst[0], &coef[0], &index[0], &rows[0], 8*stride, len(coef), 8*done)
	case AVX512:
		combineAVX512(&dst[0], &coef[0], &index[0], &rows[0], 8*stride, len(coef), 8*done)
	default:
		return 0
	}
	return done
}

func (l Level) approach(squares *Panel, neurons []Panel, x, next []float64, rates *Panel) {
	switch l {
	case Portable:
		approachGo(squares, neurons, x, next, rates)
	case AVX2:
		approachAVX2(&squares[0], &neurons[0][0], &x[0], &next[0], &rates[0], len(neurons))
	default:
		approachAVX512(&squares[0], &neurons[0][0], &x[0], &next[0], &rates[0], len(neurons))
	}
}

// widen reports whether it has a routine for what src points to.
func (l Level) widen(dst *float64, src any, groups int) bool {
	switch src := src.(type) {
	case *float32:
		if l == AVX2 {
			widenFloat32AVX2(dst, unsafe.Pointer(src), groups)
		} else {
			widenFloat32AVX512(dst, unsafe.Pointer(src), groups)
		}
	case *uint8:
		if l == AVX2 {
			widenUint8AVX2(dst, unsafe.Pointer(src), groups)
		} else {
			widenUint8AVX512(dst, unsafe.Pointer(src), groups)
		}
	case *uint16:
		if l == AVX2 {
			widenUint16AVX2(dst, unsafe.Pointer(src), groups)
		} else {
			widenUint16AVX512(dst, unsafe.Pointer(src), groups)
		}
	default:
		return false
	}
	return true
}

func (l Level) prefetch(start *byte, lines int) {
	switch l {
	case AVX2:
		prefetchAVX2(start, lines)
	case AVX512:
		prefetchAVX512(start, lines)
	}
}

func (l Level) score(lower []float32, best *[2][Lanes]float32, block []float32, b *Bank, index []int32) {
	tiles := len(index) / tileRows
	switch l {
	case AVX2:
		for i := 0; i < Lanes; i += 16 {
			scoreAVX2(&lower[i], &index[0], tiles, &best[0][i], &block[i], &b.rows[0], 4*b.stride(), b.dims)
		}
	case AVX512:
		scoreAVX512(&lower[0], &index[0], tiles, &best[0][0], &block[0], &b.rows[0], 4*b.stride(), b.dims)
	default:
		scoreGo(lower, best, block, b, index)
	}
}

func (l Level) shortlist(
	standings []Standing, lower []float32, residual, floor *[Lanes]float32, b *Bank, index []int32,
) {
	switch l {
	case AVX2:
		shortlistAVX2(&standings[0], &lower[0], &index[0], &b.rows[0], 4*b.stride(), len(index), &residual[0], &floor[0])
	case AVX512:
		shortlistAVX512(&standings[0], &lower[0], &index[0], &b.rows[0], 4*b.stride(), len(index), &residual[0], &floor[0])
	default:
		shortlistGo(standings, lower, residual, floor, b, index)
	}
}

func (l Level) raise(masks []uint32, leads, rises []float32, stride int, fall float32) {
	switch l {
	case AVX2:
		raiseAVX2(&masks[0], &leads[0], &rises[0], &fall, 4*stride, len(masks))
	case AVX512:
		raiseAVX512(&masks[0], &leads[0], &rises[0], &fall, 4*stride, len(masks))
	default:
		raiseGo(masks, leads, rises, stride, fall)
	}
}

func (f *Field) repel(room *Room, own *Forces, self *Points, theirs []Forces, others []Points, targets []float64) {
	if f.level == Portable {
		f.repelGo(own, self, theirs, others, targets)
		return
	}
	constants := &f.constants[0][0]
	for i := 0; i < Group; i += f.level.Width() {
		sums, points, otherSums, otherPoints := &own.Energy[i], &self.U[i], &theirs[0].Energy[i], &others[0].U[i]
		switch {
		case f.level == AVX2 && f.rigidity == 0:
			repelLogAVX2(sums, points, otherSums, otherPoints, &targets[i], constants, &room[0][0], len(others))
		case f.level == AVX2:
			repelPowerAVX2(sums, points, otherSums, otherPoints, &targets[i], constants, &room[0][0], len(others))
		case f.rigidity == 0:
			repelLogAVX512(sums, points, otherSums, otherPoints, &targets[i], constants, &room[0][0], len(others))
		default:
			repelPowerAVX512(sums, points, otherSums, otherPoints, &targets[i], constants, &room[0][0], len(others))
		}
	}
}

func (l Level) multiply(dst, b *float64, width, bStride int, a *float64, aStride, dstStride, terms, before int) {
	if l == AVX2 {
		multiplyAVX2(dst, b, width, bStride, a, aStride, dstStride, terms, before)
		return
	}
	multiplyAVX512(dst, b, width, bStride, a, aStride, dstStride, terms, before)
}

func (l Level) duel(wins *[2]uint32, first, second, residual, margins *[Lanes]float32, terms *Duel) {
	switch l {
	case AVX2:
		duelAVX2(&wins[0], &first[0], &second[0], &residual[0], &margins[0], terms)
	case AVX512:
		duelAVX512(&wins[0], &first[0], &second[0], &residual[0], &margins[0], terms)
	default:
		duelGo(wins, first, second, residual, margins, terms)
	}
}

func (l Level) sweepSparse(scores []Patch, bests []float32, bias *Patch, w []Patch, rows *Rows, picked []int32) {
	runs, spans := &rows.runs[0], &rows.spans[0]
	switch l {
	case AVX2:
		sweepSparseAVX2(&scores[0][0], &bests[0], &bias[0], &w[0][0], runs, spans, &picked[0], len(picked))
	case AVX512:
		sweepSparseAVX512(&scores[0][0], &bests[0], &bias[0], &w[0][0], runs, spans, &picked[0], len(picked))
	default:
		sweepSparseGo(scores, bests, bias, w, rows, picked)
	}
}

func (l Level) sweepDense(scores []Patch, bests []float32, bias *Patch, w []Patch, rows *Rows, picked []int32) {
	groups, values := len(picked)/Chains, &rows.values[0]
	switch l {
	case AVX2:
		sweepDenseAVX2(&scores[0][0], &bests[0], &picked[0], groups, &bias[0], &w[0][0], values, 4*len(w), len(w))
	case AVX512:
		sweepDenseAVX512(&scores[0][0], &bests[0], &picked[0], groups, &bias[0], &w[0][0], values, 4*len(w), len(w))
	default:
		sweepDenseGo(scores, bests, bias, w, rows.values, picked)
	}
}
