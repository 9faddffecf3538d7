package search

import (
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/som/internal/table"
)

// batchRows is how many vectors a worker projects at a time.
const batchRows = 16

// A worker is one goroutine's state.
type worker struct {
	level               kernel.Level
	cursor              *table.Cursor
	tile                kernel.Tile
	block               block
	centred             kernel.Matrix
	coordinates, sparse kernel.Matrix
	numbers             []int32
	work                work
	pairs               pairCache

	// The contests of a task wait here, so that their samples can be fetched ahead.
	waiting    []contest
	contenders []int32

	scratch scratch

	// What the ledger says of the blocks of a task.
	firstBlock int
	rises      []float32
	masks      []uint32
	rivals     []int32
	won        []uint32 // zero between blocks; then for each neuron, the lanes that are known to be its own

	// The latest shortlist.
	candidates []candidate // ascending
	disputing  []*candidate
	contested  uint32 // the lanes with more than one

	// What the empty spectrum gives under the present weights, once that is known.
	emptyWinner int32
	empty       *match
}

type candidate struct {
	neuron, place int32 // place is among the rivals
	lanes         uint32
}

type match struct {
	first, second int32
	square        float64
}

func newWorker(samples *table.Table) *worker {
	return &worker{
		level:       samples.Level,
		cursor:      samples.NewCursor(),
		block:       make(block, blockSize(samples.Cols)),
		centred:     kernel.NewMatrix(batchRows, samples.Cols),
		coordinates: kernel.NewMatrix(batchRows, maxRank), sparse: kernel.NewMatrix(batchRows, maxRank),
	}
}

// consecutive returns some numbers, which last until its next use.
func (w *worker) consecutive(from, to int) []int32 {
	w.numbers = kernel.Resize(w.numbers, to-from)
	for i := range w.numbers {
		w.numbers[i] = int32(from + i)
	}
	return w.numbers
}

// shortlist finds those of some rivals that may be among the wanted nearest, 1 or 2, for a block's first n lanes.
func (w *worker) shortlist(bank *kernel.Bank, f *frame, b block, rivals []int32, n, wanted int) []kernel.Standing {
	bank.Score(&w.tile, b, rivals)
	floor := &w.tile.Best[wanted-1]
	for lane, margin := range b.margins() {
		floor[lane] -= margin
	}
	standings := bank.Shortlist(&w.tile, b.row(f.rank), floor)

	candidates := slices.Grow(w.candidates[:0], len(rivals))[:len(rivals)]
	used, kept := uint32(1<<n-1), 0
	var seen, contested uint32
	for i, standing := range standings {
		// Always writing and sometimes advancing avoids an unpredictable branch.
		reached := standing.Lanes & used
		candidates[kept] = candidate{rivals[i], int32(i), reached}
		kept += int(-uint64(reached) >> 63)
		contested, seen = contested|seen&reached, seen|reached
	}
	w.candidates, w.contested = candidates[:kept], contested
	w.work.scored += int64(len(rivals) * n)
	return standings
}

// list appends a lane's candidates.
func (w *worker) list(dst []int32, lane int) []int32 {
	kept := len(dst)
	dst = slices.Grow(dst, len(w.candidates))[:kept+len(w.candidates)]
	for _, c := range w.candidates {
		dst[kept] = c.neuron
		kept += int(c.lanes >> lane & 1)
	}
	return dst[:kept]
}

// decide compares some neurons in float64.
func (w *worker) decide(weights kernel.Matrix, contenders []int32, row table.Row) match {
	isBlank := len(row.Values) == 0
	if isBlank && w.empty != nil { // only Match brings one here
		return *w.empty
	}
	x := w.cursor.Expand(row)
	m, runnerUp := match{square: math.Inf(1)}, math.Inf(1)
	for _, neuron := range contenders {
		switch square := w.level.Distance(x, weights.Row(int(neuron))); {
		case square < m.square:
			m.second, runnerUp = m.first, m.square
			m.first, m.square = neuron, square
		case square < runnerUp:
			m.second, runnerUp = neuron, square
		}
	}
	if isBlank {
		w.empty = new(m)
	}
	return m
}

// lanes yields the positions of a mask's set bits.
func lanes(mask uint32) iter.Seq[int] {
	return func(yield func(int) bool) {
		for mask != 0 && yield(bits.TrailingZeros32(mask)) {
			mask &= mask - 1
		}
	}
}
