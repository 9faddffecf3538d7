//go:build purego || !(amd64 || arm64)

package kernel

// Available returns the levels that this CPU runs, slowest first.
func Available() []Level { return []Level{Portable} }

func (Level) distance(*[16]float64, []float64, []float64) (done int)           { return 0 }
func (Level) combine(_, _ []float64, _ []int32, _ []float64, _ int) (done int) { return 0 }
func (Level) prefetch(*byte, int)                                              {}
func (Level) approach(squares *Panel, neurons []Panel, x, next []float64, rates *Panel) {
	approachGo(squares, neurons, x, next, rates)
}
func (Level) widen(*float64, any, int) bool { return false }

func (Level) score(lower []float32, best *[2][Lanes]float32, block []float32, b *Bank, index []int32) {
	scoreGo(lower, best, block, b, index)
}

func (Level) shortlist(
	standings []Standing, lower []float32, residual, floor *[Lanes]float32, b *Bank, index []int32,
) {
	shortlistGo(standings, lower, residual, floor, b, index)
}

func (Level) raise(masks []uint32, leads, rises []float32, stride int, fall float32) {
	raiseGo(masks, leads, rises, stride, fall)
}

func (f *Field) repel(_ *Room, own *Forces, self *Points, theirs []Forces, others []Points, targets []float64) {
	f.repelGo(own, self, theirs, others, targets)
}

func (Level) multiply(_, _ *float64, _, _ int, _ *float64, _, _, _, _ int) {}

func (Level) duel(wins *[2]uint32, first, second, residual, margins *[Lanes]float32, terms *Duel) {
	duelGo(wins, first, second, residual, margins, terms)
}

func (Level) sweepSparse(scores []Patch, bests []float32, bias *Patch, w []Patch, rows *Rows, picked []int32) {
	sweepSparseGo(scores, bests, bias, w, rows, picked)
}

func (Level) sweepDense(scores []Patch, bests []float32, bias *Patch, w []Patch, rows *Rows, picked []int32) {
	sweepDenseGo(scores, bests, bias, w, rows.values, picked)
}
