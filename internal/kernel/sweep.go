package kernel

import "math"

// StripWidth is how many neurons a sparse sample is scored against at once.
const StripWidth = 80

// A Strip is one value for each of some neurons, side by side.
type Strip = [StripWidth]float32

// Leaders are the neurons of a strip whose scores are within some margin of its best.
type Leaders struct {
	Best float32
	// Near has a bit for each.
	Near [(StripWidth + 31) / 32]uint32
}

// Sweep sets scores to a bias, plus values[t] × weights[index[t]] for each t. There must be one, and the indices must ascend.
func (l Level) Sweep(
	leaders *Leaders,
	scores, bias *Strip,
	weights []Strip,
	index []int32,
	values []float32,
	margin float32,
) {
	_, _, _ = weights[index[0]], weights[index[len(index)-1]], values[len(index)-1]
	l.sweep(leaders, scores, bias, weights, index, values, &margin)
}

func sweepGo(leaders *Leaders, scores, bias *Strip, weights []Strip, index []int32, values []float32, margin float32) {
	*scores = *bias
	for t, channel := range index {
		for i, w := range &weights[channel] {
			scores[i] += values[t] * w
		}
	}
	*leaders = Leaders{Best: float32(math.Inf(-1))}
	for _, score := range scores {
		leaders.Best = max(leaders.Best, score)
	}
	for i, score := range scores {
		if score >= leaders.Best-margin {
			leaders.Near[i/32] |= 1 << (i % 32)
		}
	}
}
