package search

import (
	"math"
	"slices"
	"unsafe"

	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/som/internal/table"
)

// A bundle is some samples that are swept together, and what the last pass learnt of them. The package comment has the proof.
type bundle struct {
	pass    int          // of the patches, when it was last swept
	rows    *kernel.Rows // nil if they are narrowed anew in each pass
	entries []entry
	// leads has a row for each patch, of whole groups of lanes. A lead bounds how much
	// nearer than an entry's mark that patch's neurons are, so a negative one rules them out.
	leads []float32
	// The package comment's c, for the fullest row, and the part of that which is float64's.
	rounding, rounding64 float32
}

const noPass = 0

// An entry is a sample of a bundle. Its distances are in the frame's scale.
type entry struct {
	kind           entryKind
	square, length float32  // from the frame's centre
	winners        [2]int32 // the nearest neuron, and the furthest that was wanted
	reach          float32  // a bound on their distances
	mark           float32  // what the leads are measured from
}

// Only an ordinary entry is swept.
type entryKind uint8

const (
	ordinary entryKind = iota
	atGround           // an empty spectrum, which many neurons may crowd round
	tooLong            // for float32
)

// distanceRounding is the share of a length that covers a few operations on it in float32.
const distanceRounding = 0x1p-20

func bundleBytes(samples, neurons int) int64 {
	bytes := int64(blocksOf(samples)*kernel.Lanes) * (int64(unsafe.Sizeof(entry{})) + 4*int64(patchesOf(neurons)))
	return bytes + bytes/8 + int64(unsafe.Sizeof(bundle{})) // the allocator rounds up
}

// A scratch is a worker's room for running a bundle.
type scratch struct {
	bundle   bundle // for samples that have none of their own
	rows     kernel.Rows
	rises    []float32
	masks    []uint32
	rankings []ranking // for each entry

	// There is one of each of these for every patch that an entry was swept against.
	scores  []kernel.Patch
	bests   []float32
	results []result
}

type result struct {
	patch    int32
	previous int32   // the entry's previous result, or -1
	margin   float32 // a bound on the error of its scores
}

// A ranking is an entry's two nearest results, and its latest. A key is the bits of the
// least distance to a result's patch, and then the number of that result.
type ranking struct {
	first, second uint64
	latest        int32
}

var unranked = ranking{math.MaxUint64, math.MaxUint64, -1}

// narrow returns the samples in float32, and measures their entries. The rows last until the worker's next.
func (s *Searcher) narrow(w *worker, b *bundle, samples []int32) (rows *kernel.Rows, values int) {
	const ahead = 4
	rows, b.entries = &w.scratch.rows, kernel.Resize(b.entries, len(samples))
	rows.Reset(s.samples.Cols, s.sweepsSparse())
	fullest := 0
	for i, sample := range samples {
		read, later := w.cursor.Row, samples[min(i+ahead, len(samples)-1)]
		if later == sample+ahead {
			read = w.cursor.Next
		}
		w.cursor.Prefetch(int(later))
		row := read(int(sample))
		isEmpty := len(row.Values) == 0
		if !s.sweepsSparse() {
			row = table.Row{Values: w.cursor.Expand(row)}
		}
		count, square := rows.Append(row.Index, row.Values, s.frame.centre, s.frame.scale)
		e := &b.entries[i]
		e.square, e.length = float32(square), float32(math.Sqrt(square))
		switch {
		case isEmpty || count == 0:
			e.kind = atGround
		case square <= longestSquare:
			e.kind = ordinary
		default: // or not a number
			e.kind = tooLong
		}
		fullest, values = max(fullest, count), values+count
	}
	b.rounding64 = float32(s.frame.rounding64())
	b.rounding = float32(rows.Additions(fullest)+16)*0x1p-24 + b.rounding64
	return rows, values
}

// run sweeps each entry against the patches that the last pass does not rule out, and returns how many those were in all.
func (s *Searcher) run(w *worker, b *bundle, rows *kernel.Rows) (swept int) {
	c, stride := &w.scratch, blocksOf(len(b.entries))*kernel.Lanes
	c.rises, c.masks = kernel.Resize(c.rises, stride), kernel.Resize(c.masks, stride/kernel.Lanes)
	c.rankings = kernel.Resize(c.rankings, len(b.entries))
	most := len(b.entries) * len(s.patches.all)
	c.scores, c.bests = kernel.Resize(c.scores, most), kernel.Resize(c.bests, most)
	c.results = kernel.Resize(c.results, most)

	isCarried := b.pass != noPass && b.pass >= s.patches.pass-1
	b.pass = s.patches.pass
	if !isCarried {
		b.leads = kernel.Resize(b.leads, stride*len(s.patches.all))
		clear(b.leads)
	}
	w.level.FetchRows(rows)
	w.level.Fetch(dtype.Bytes(b.leads))
	c.start(b, s.patches.drifts, isCarried)
	for number := range s.patches.all {
		p, leads := &s.patches.all[number], b.leads[number*stride:][:stride]
		w.level.Raise(c.masks, leads, c.rises, kernel.Lanes, p.drift)
		w.rivals = setBits(w.rivals, c.masks)
		w.level.Sweep(c.scores[swept:], c.bests[swept:], &p.bias, p.weights, rows, w.rivals)
		c.record(b, int32(number), p.longest, leads, w.rivals, swept)
		swept += len(w.rivals)
	}
	return swept
}

// start moves each entry's mark to where its last winners can now be, and its leads will rise with it.
func (c *scratch) start(b *bundle, drifts []float32, isCarried bool) {
	for i := range c.rises {
		c.rises[i] = float32(math.Inf(-1)) // a spare lane is never swept
	}
	for i := range b.entries {
		c.rankings[i] = unranked
		switch e := &b.entries[i]; {
		case e.kind != ordinary:
		case isCarried:
			mark := e.reach + max(drifts[e.winners[0]], drifts[e.winners[1]])
			c.rises[i], e.mark = mark-e.mark+distanceRounding*(e.length+mark+e.mark), mark
		default:
			c.rises[i], e.mark = 0, 0
		}
	}
}

// record measures a patch's leads afresh for the entries that were picked, and ranks those results, which start at first.
func (c *scratch) record(b *bundle, patch int32, longest float32, leads []float32, picked []int32, first int) {
	entries, slope, rounding64 := b.entries, b.rounding*longest, b.rounding64
	constant := slope*longest + leastMargin
	rankings, leads := c.rankings[:len(entries)], leads[:len(entries)]
	bests, results := c.bests[first:][:len(picked)], c.results[first:][:len(picked)]
	for n, i := range picked {
		e, r := &entries[i], &rankings[i]
		margin := slope*e.length + constant + rounding64*e.square
		least := root(e.square*(1-distanceRounding) - 2*(bests[n]+margin))
		leads[i], results[n] = e.mark-least, result{patch, r.latest, margin}
		key := uint64(math.Float32bits(least))<<32 | uint64(first+n)
		r.first, r.second, r.latest = min(r.first, key), min(r.second, max(r.first, key)), int32(first+n)
	}
}

// root is zero for a negative square.
func root(square float32) float32 {
	if square > 0 {
		return float32(math.Sqrt(float64(square)))
	}
	return 0
}

// finalists lists the neurons that may be among the wanted nearest, 1 or 2, to
// an entry of the bundle that was just run. It also sets the entry's reach.
func (s *Searcher) finalists(w *worker, e *entry, r *ranking, wanted int) []int32 {
	switch e.kind {
	case atGround:
		return s.patches.lowest
	case tooLong:
		return s.all
	}
	c, top, next := &w.scratch, int32(r.first), int32(r.second)
	floor := c.bests[top] - c.results[top].margin
	if wanted == 2 {
		second := secondHighest(&c.scores[top]) - c.results[top].margin
		if next >= 0 {
			second = max(second, c.bests[next]-c.results[next].margin)
		}
		floor = min(floor, second)
	}
	e.reach = root(e.square*(1+distanceRounding) - 2*floor)

	if isAlone := uint32(r.second>>32) > math.Float32bits(e.reach); isAlone {
		w.contenders = s.appendReaching(w.contenders[:0], c, top, floor)
	} else {
		w.contenders = w.contenders[:0]
		for at := r.latest; at >= 0; at = c.results[at].previous {
			w.contenders = s.appendReaching(w.contenders, c, at, floor)
		}
	}
	if len(w.contenders) > 1 {
		slices.Sort(w.contenders)
	}
	return w.contenders
}

// appendReaching appends the neurons of a result whose scores may reach a floor.
func (s *Searcher) appendReaching(dst []int32, c *scratch, at int32, floor float32) []int32 {
	scores, least := &c.scores[at], floor-c.results[at].margin
	isBelow := func(lane int) uint32 { return math.Float32bits(scores[lane]-least) >> 31 }
	var below uint32
	for lane := kernel.PatchSize - 4; lane >= 0; lane -= 4 {
		below = below<<4 | isBelow(lane) | isBelow(lane+1)<<1 | isBelow(lane+2)<<2 | isBelow(lane+3)<<3
	}
	neurons := s.patches.all[c.results[at].patch].neurons
	for lane := range lanes(^below & (1<<len(neurons) - 1)) {
		dst = append(dst, neurons[lane])
	}
	return dst
}

func secondHighest(scores *kernel.Patch) float32 {
	first, second := float32(math.Inf(-1)), float32(math.Inf(-1))
	for _, score := range scores {
		if score > first {
			first, second = score, first
		} else if score > second {
			second = score
		}
	}
	return second
}
