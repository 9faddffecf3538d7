package kernel

import "slices"

// PatchSize is how many neurons a row is swept against at once.
const PatchSize = 16

// A Patch is one value for each of some neurons, side by side. It fills a cache line.
type Patch = [PatchSize]float32

// Sweep scores the picked rows, which must ascend, against a patch of neurons: each score is a bias
// plus the row's product with that neuron's weights. bests gets the highest score of each row.
// The weights are padded to the Dims of the channels.
func (l Level) Sweep(scores []Patch, bests []float32, bias *Patch, weights []Patch, rows *Rows, picked []int32) {
	if len(picked) == 0 {
		return
	}
	scores, bests, weights = scores[:len(picked)], bests[:len(picked)], weights[:Dims(rows.channels)]
	first, last := int(picked[0]), int(picked[len(picked)-1])
	if rows.isSparse {
		_, _ = rows.spans[first], rows.spans[last]
		l.sweepSparse(scores, bests, bias, weights, rows, picked)
		return
	}
	_, _ = rows.values[first*len(weights)], rows.values[(last+1)*len(weights)-1]
	whole := len(picked) / Chains * Chains
	if whole > 0 {
		l.sweepDense(scores, bests, bias, weights, rows, picked[:whole])
	}
	if whole < len(picked) {
		var rest struct {
			scores [Chains]Patch
			bests  [Chains]float32
			picked [Chains]int32 // a spare place takes the first row
		}
		copy(rest.picked[:], picked[whole:])
		l.sweepDense(rest.scores[:], rest.bests[:], bias, weights, rows, rest.picked[:])
		copy(scores[whole:], rest.scores[:])
		copy(bests[whole:], rest.bests[:])
	}
}

func sweepSparseGo(scores []Patch, bests []float32, bias *Patch, weights []Patch, rows *Rows, picked []int32) {
	for n, i := range picked {
		sums, own := [Chains]Patch{*bias}, rows.spans[i]
		for _, r := range rows.runs[own.first:][:own.count] {
			for chain, channel := range r.channels {
				for lane, w := range &weights[channel] {
					sums[chain][lane] += r.values[chain] * w
				}
			}
		}
		for lane := range PatchSize {
			scores[n][lane] = sums[0][lane] + sums[1][lane] + sums[2][lane] + sums[3][lane]
		}
		bests[n] = slices.Max(scores[n][:])
	}
}

func sweepDenseGo(scores []Patch, bests []float32, bias *Patch, weights []Patch, values []float32, picked []int32) {
	for n, i := range picked {
		sums := *bias
		for channel, v := range values[int(i)*len(weights):][:len(weights)] {
			for lane, w := range &weights[channel] {
				sums[lane] += v * w
			}
		}
		scores[n], bests[n] = sums, slices.Max(sums[:])
	}
}
