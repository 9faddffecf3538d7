package search

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/kernel"
)

// patches holds the neurons for sweeping, in groups that are adjacent on the map, and so alike.
type patches struct {
	pass    int // counts the times that they were packed
	all     []patch
	drifts  []float32 // a bound on how far each neuron moved since the pass before
	lengths []float32 // of each neuron, from the frame's centre
	lowest  []int32   // the two that are nearest to the ground, ascending
}

type patch struct {
	neurons []int32
	weights []kernel.Patch // for each channel, in the frame
	bias    kernel.Patch
	longest float32 // of its neurons' lengths
	drift   float32 // and of their drifts
}

func patchesOf(neurons int) int { return (neurons + kernel.PatchSize - 1) / kernel.PatchSize }

func patchBytes(channels, neurons int) int64 {
	return 4 * kernel.PatchSize * int64(patchesOf(neurons)) * int64(channels+10)
}

// arrange cuts a map into bands, and walks to and fro along them. A patch is a stretch of that walk, and is usually square.
func (p *patches) arrange(neurons, width, channels int) {
	const bandRows = 4
	var walk []int32
	for first := 0; first < neurons; first += bandRows * width {
		band := len(walk)
		for col := range width {
			for j := first + col; j < min(first+bandRows*width, neurons); j += width {
				walk = append(walk, int32(j))
			}
		}
		if first/(bandRows*width)%2 == 1 {
			slices.Reverse(walk[band:])
		}
	}
	*p = patches{pass: p.pass, drifts: make([]float32, neurons), lengths: make([]float32, neurons)}
	weights := make([]kernel.Patch, patchesOf(neurons)*channels)
	for members := range slices.Chunk(walk, kernel.PatchSize) {
		own := patch{neurons: members, weights: weights[len(p.all)*channels:][:channels]}
		for lane := range own.bias {
			own.bias[lane] = float32(math.Inf(-1)) // a spare lane never leads
		}
		p.all = append(p.all, own)
	}
}

// packPatches puts the weights into a swept frame.
func (s *Searcher) packPatches(ctx context.Context, f *frame) error {
	p := &s.patches
	if len(p.drifts) != s.weights.Rows {
		p.arrange(s.weights.Rows, s.width, kernel.Dims(s.weights.Cols))
	}
	p.pass++
	err := s.each(ctx, len(p.all), 1, func(_ *worker, number, _ int) error {
		own := &p.all[number]
		own.longest, own.drift = 0, 0
		for lane, j := range own.neurons {
			weights := s.weights.Row(int(j))
			s.squares[j] = f.level.Distance(weights, f.ground)
			square := f.level.Distance(weights, f.centre) * f.scale * f.scale
			if !(square <= longestSquare) {
				return errScale
			}
			moved := own.putNeuron(lane, weights, f)
			length := float32(math.Sqrt(square))
			p.drifts[j] = moved + distanceRounding*(length+p.lengths[j]) + leastMargin
			p.lengths[j], own.bias[lane] = length, float32(-square/2)
			own.longest, own.drift = max(own.longest, length), max(own.drift, p.drifts[j])
		}
		return nil
	})
	p.lowest = leastTwo(p.lowest[:0], s.squares)
	return err
}

// leastTwo appends their places, ascending. The first of equals wins.
func leastTwo(dst []int32, values []float64) []int32 {
	first, second := floats.MinIdx(values), -1
	for i, v := range values {
		if i != first && (second < 0 || v < values[second]) {
			second = i
		}
	}
	if second < 0 {
		return append(dst, int32(first))
	}
	return append(dst, int32(min(first, second)), int32(max(first, second)))
}

// putNeuron returns how far the weights are from those that they replace.
func (p *patch) putNeuron(lane int, weights []float64, f *frame) (moved float32) {
	var square float64
	centre, packed, scale := f.centre[:len(weights)], p.weights[:len(weights)], f.scale
	lane %= kernel.PatchSize // spares the loop a check
	for c, w := range weights {
		now := float32((w - centre[c]) * scale)
		step := float64(now - packed[c][lane])
		packed[c][lane], square = now, square+step*step
	}
	return float32(math.Sqrt(square))
}
