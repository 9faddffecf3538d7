package som

import (
	"context"
	"slices"

	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/som/internal/search"
	"github.com/somrpm/somrpm/som/internal/table"
)

// An engine does all of an epoch that touches the samples. Another, such as one for a GPU, could take its place.
type engine interface {
	// SetWeights starts a pass over the samples, with passes to go, this one included.
	SetWeights(ctx context.Context, weights kernel.Matrix, passes int) error
	// Accumulate assigns every sample to its BMU, and returns each neuron's
	// sum of samples and their number. They last until the next call.
	Accumulate(ctx context.Context) (sums kernel.Matrix, counts []float64, err error)
	// Match finds the two nearest neurons of some samples, or of all for nil.
	Match(ctx context.Context, samples []int32) (search.Matches, error)
	// Restart forgets the samples' BMUs.
	Restart()
}

// A cpuEngine searches exactly, as package search explains.
//
// Few samples change BMU in an epoch, so each neuron's sum is adjusted rather
// than rebuilt. A sum is always adjusted in sample order, which keeps it
// independent of the number of threads.
type cpuEngine struct {
	*search.Searcher
	readers
	neurons int

	bmu, summed []int32  // each sample's BMU, and the neuron whose sum has it
	moves       [][]move // for each stretch of a wave of samples, those that differ
	sums        kernel.Matrix
	counts      []float64
	peaks       []float64 // the largest squared length of each sum since it was last empty
}

type move struct{ sample, from, to int32 }

const (
	unassigned     = -1
	stretchSamples = 1 << 13
	waveSamples    = 32 * stretchSamples // whose moves are listed at a time
	fetchedValues  = 1 << 12
)

func (e *cpuEngine) Restart() { e.summed = nil }

func (e *cpuEngine) Accumulate(ctx context.Context) (sums kernel.Matrix, counts []float64, err error) {
	if e.summed == nil {
		n := e.samples.Rows
		e.summed = slices.Repeat([]int32{unassigned}, n)
		e.moves, e.sums = make([][]move, waveSamples/stretchSamples), kernel.NewMatrix(e.neurons, e.samples.Cols)
		e.counts, e.peaks = make([]float64, e.neurons), make([]float64, e.neurons)
	}
	if e.bmu, err = e.Assign(ctx); err != nil {
		return sums, nil, err
	}
	for start, end := 0, 0; start < len(e.bmu) && err == nil; start = end {
		end = start + min(waveSamples, len(e.bmu)-start)
		err = e.moveWave(ctx, start, end)
	}
	return e.sums, e.counts, err
}

// moveWave brings the sums and counts up to date with the samples from start up to end.
func (e *cpuEngine) moveWave(ctx context.Context, start, end int) error {
	traffic, err := e.findMoves(ctx, start, end)
	if err != nil {
		return err
	}
	// A part has adjacent neurons, so that most moved samples are read only once, and sums that stay in cache.
	const cachedValues, mostParts = 1 << 15, 8
	parts := len(e.cursors)
	if e.samples.Sparse > 0 { // a dense row costs more to read again than its sums do
		parts *= min(len(e.sums.Data)/cachedValues/parts+1, mostParts)
	}
	bounds := balance(traffic, parts)
	return e.each(ctx, len(bounds)-1, 1, func(cursor *table.Cursor, part, _ int) {
		e.moveSamples(ctx, cursor, bounds[part], bounds[part+1])
		origin := make([]float64, e.sums.Cols)
		for k := bounds[part]; k < bounds[part+1]; k++ {
			if traffic[k] > 0 {
				e.dropResidue(cursor, int(k), origin)
			}
		}
	})
}

// findMoves brings the counts up to date, and returns how many samples join or leave each neuron.
func (e *cpuEngine) findMoves(ctx context.Context, start, end int) (traffic []int, err error) {
	type flow struct{ in, out int }
	flows := make([][]flow, len(e.cursors))
	e.moves = e.moves[:(end-start-1)/stretchSamples+1]
	err = parallel.For(ctx, len(flows), len(e.moves), func(worker, stretch int) error {
		if flows[worker] == nil {
			flows[worker] = make([]flow, e.neurons)
		}
		first := start + stretch*stretchSamples
		summed := e.summed[first:][:min(stretchSamples, end-first)]
		moves := slices.Grow(e.moves[stretch][:0], len(summed)) // in the first epoch, all move
		for i, to := range e.bmu[first:][:len(summed)] {
			from := summed[i]
			if from == to {
				continue
			}
			moves, summed[i] = append(moves, move{int32(first + i), from, to}), to
			flows[worker][to].in++
			if from != unassigned {
				flows[worker][from].out++
			}
		}
		e.moves[stretch] = moves
		return nil
	})
	traffic = make([]int, e.neurons)
	for _, own := range flows {
		for k, f := range own {
			e.counts[k] += float64(f.in - f.out)
			traffic[k] += f.in + f.out
		}
	}
	return traffic, err
}

// moveSamples adjusts the sums of the neurons from first up to last.
func (e *cpuEngine) moveSamples(ctx context.Context, cursor *table.Cursor, first, last int32) {
	together := min(max(fetchedValues/int(e.samples.Fill+1), 1), 32) // fetches overlap only if they are asked for in a run
	owns := func(k int32) bool { return k >= first && k < last }
	longest := 0
	for _, moves := range e.moves {
		longest = max(longest, len(moves))
	}
	own := make([]move, 0, longest)
	for _, moves := range e.moves {
		own = own[:0]
		for _, m := range moves {
			if owns(m.from) || owns(m.to) {
				own = append(own, m)
				cursor.Expect(int(m.sample))
			}
		}
		for n, m := range own {
			if n%together == 0 {
				for _, later := range own[n:min(n+together, len(own))] {
					cursor.Prefetch(int(later.sample))
				}
			}
			var from, to []float64
			if owns(m.from) {
				from = e.sums.Row(int(m.from))
			}
			if owns(m.to) {
				to = e.sums.Row(int(m.to))
			}
			cursor.Move(int(m.sample), from, to)
		}
		if ctx.Err() != nil {
			return
		}
	}
}

// dropResidue rebuilds a sum that has shrunk so far that rounding left by
// departed samples could show: above all one that is now empty, where a tiny
// denominator would magnify it without limit.
func (e *cpuEngine) dropResidue(cursor *table.Cursor, k int, origin []float64) {
	const shrunk = 0x1p-40
	sum, level := e.sums.Row(k), e.samples.Level
	square := level.Distance(sum, origin)
	if e.counts[k] > 0 && square >= shrunk*e.peaks[k] {
		e.peaks[k] = max(e.peaks[k], square)
		return
	}
	clear(sum)
	for i, left := 0, e.counts[k]; left > 0; i++ {
		if int(e.summed[i]) == k {
			cursor.Move(i, nil, sum)
			left--
		}
	}
	e.peaks[k] = level.Distance(sum, origin)
}

// balance cuts loads into at most n runs of about equal total, and returns their bounds.
func balance(loads []int, n int) []int32 {
	var total, sum int64
	for _, load := range loads {
		total += int64(load)
	}
	bounds := []int32{0}
	for k, load := range loads {
		if sum*int64(n) > total*int64(len(bounds)) {
			bounds = append(bounds, int32(k))
		}
		sum += int64(load)
	}
	return append(bounds, int32(len(loads)))
}
