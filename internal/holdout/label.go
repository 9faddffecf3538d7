package holdout

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/parallel"
)

// A labeller gives pixels the group that the used part of the data says they are in.
type labeller struct {
	*Split
	groupOf []int
	// slopes has a column for each group. Its product with a spectrum is the logarithm of that's likelihood.
	slopes  kernel.Matrix
	offsets []float64
	// witnesses[i][j] is how many adjacent pixels must agree, for one that looks like group i's to be no pixel of
	// group j with noise. It is more than any pixel has, unless the two are unmistakable.
	witnesses [][]int
}

func (s *Split) newLabeller(groups []Group, groupOf []int, scale Scale) *labeller {
	const priorShare = 1.0 / 3 // since it enters a vote with the pixel and with those beside it
	l := &labeller{Split: s, groupOf: groupOf, offsets: make([]float64, len(groups))}
	all, places := Regroup(groups, make([]int, len(groups)))[0], make([][]float64, len(groups))
	mean, slopes := scale.Place(all), kernel.NewMatrix(len(groups), len(s.channels))
	for i, group := range groups {
		if group.Gain <= 0 {
			l.offsets[i] = math.Inf(-1)
			continue
		}
		places[i], l.offsets[i] = scale.Place(group), priorShare*math.Log(float64(group.Pixels))
		if s.Method == Counts && s.AreAmounts {
			s.setCountSlopes(slopes.Row(i), group, all)
		} else {
			l.offsets[i] += s.setNormalSlopes(slopes.Row(i), places[i], mean, scale)
		}
	}
	l.slopes = slopes.Transposed()
	for i, group := range groups {
		l.witnesses = append(l.witnesses, slices.Repeat([]int{math.MaxInt}, len(groups)))
		for j := range groups {
			if places[i] != nil && places[j] != nil {
				l.witnesses[i][j] = witnessesFor(s.inNoiseOf(places[j], places[i], mean), group, scale)
			}
		}
	}
	return l
}

// inNoiseOf returns the way from one place to another, in units of the first's own noise. That may grow
// in proportion to an amount, so a rare phase is far noisier in its markers than the mean pixel is.
func (s *Split) inNoiseOf(from, to, mean []float64) []float64 {
	way := floats.SubTo(make([]float64, len(from)), to, from)
	for c, usual := range mean {
		if s.AreAmounts && usual > 0 && from[c] > usual {
			way[c] *= usual / from[c]
		}
	}
	return way
}

// setCountSlopes takes a spectrum for a multinomial draw. A group's shares
// are drawn towards those of all by a count for each channel, so that none is 0.
func (s *Split) setCountSlopes(slopes []float64, group, all Group) {
	unit := s.images[0].unit
	prior := unit * float64(len(slopes))
	for c, sum := range group.Sum {
		if usual := all.Sum[c] / all.Gain; usual > 0 {
			slopes[c] = math.Log((sum/usual+prior)/(group.Gain+prior)) / (2 * unit) // a half's counts are doubled
		}
	}
}

// setNormalSlopes takes the noise for normal, with a variance that grows with the gain. It returns the offset.
func (s *Split) setNormalSlopes(slopes, place, mean []float64, scale Scale) float64 {
	floats.SubTo(slopes, place, mean)
	level := (floats.Dot(slopes, slopes)/2 + floats.Dot(slopes, mean)) / scale.Brightness
	floats.Mul(slopes, scale.Weights)
	if !s.AreAmounts {
		return -level
	}
	floats.AddConst(-level, slopes)
	return 0
}

// witnessesFor takes a group for unmistakable if the way to it from another is twice as long as noise takes
// a pixel. One channel's noise may have a long tail, so a difference that rests on one needs a witness.
func witnessesFor(way []float64, group Group, scale Scale) int {
	const fewestPixels, margin = 3, 5
	if group.Pixels < fewestPixels {
		return math.MaxInt
	}
	whole, furthest := floats.Norm(way, 2), floats.Norm(way, math.Inf(1))
	reach := (2*math.Sqrt(float64(len(way))) + margin) * max(scale.Brightness/group.Brightness(), 1)
	switch {
	case whole*whole-furthest*furthest > reach*reach:
		return 0
	case whole > reach:
		return 1
	}
	return math.MaxInt
}

// takesPart is false for a pixel that is masked, or whose neuron has no group.
func (l *labeller) takesPart(image Image, pixel int) bool {
	return image.Mask().Has(pixel) && l.groupOf[image.Neuron(pixel)] >= 0
}

// label returns the group of each pixel of a band that has held-out data, and −1 for the others.
func (l *labeller) label(ctx context.Context, b band) ([]int, error) {
	image := l.images[b.image]
	from, to := l.span(b)
	likelihoods, err := l.likelihoods(ctx, image, from, to)
	if err != nil {
		return nil, err
	}
	shape := append([]int{b.to - b.from}, image.Shape[1:]...)
	if image.Shape.IsTable() {
		shape = nil // its rows are not neighbours
	}
	labels := make([]int, to-from)
	const pixelsPerTask = 1024
	return labels, parallel.Ranges(ctx, parallel.Workers(ctx), len(labels), pixelsPerTask, func(_, first, end int) error {
		votes := make([]float64, len(l.offsets))
		for pixel := first; pixel < end; pixel++ {
			labels[pixel] = l.vote(votes, likelihoods, shape, pixel)
		}
		return nil
	})
}

// likelihoods returns the logarithm of each group's, less the best, for each of some pixels that takes part.
func (l *labeller) likelihoods(ctx context.Context, image Image, from, to int) ([][]float32, error) {
	all, groups := make([][]float32, to-from), len(l.offsets)
	const pixelsPerTask = 32
	type scratch struct{ spectra, products kernel.Matrix }
	scratches := make([]scratch, parallel.Workers(ctx))
	return all, parallel.Ranges(ctx, len(scratches), len(all), pixelsPerTask, func(worker, first, end int) error {
		own := &scratches[worker]
		if own.spectra.Data == nil {
			own.spectra, own.products = kernel.NewMatrix(pixelsPerTask, image.Channels), kernel.NewMatrix(pixelsPerTask, groups)
		}
		var pixels []int
		for pixel := from + first; pixel < from+end; pixel++ {
			if !l.takesPart(image, pixel) {
				continue
			}
			spectrum, err := l.read(image, own.spectra.Row(len(pixels)), pixel)
			if err != nil {
				return err
			}
			if l.Method == Counts {
				image.deal(spectrum, pixel, Used)
			}
			pixels = append(pixels, pixel)
		}
		spectra := kernel.Over(own.spectra.Data, len(pixels), len(l.channels), own.spectra.Stride)
		kernel.Best().Multiply(own.products.Slice(0, len(pixels)), spectra, l.slopes)
		for i, pixel := range pixels {
			logs := own.products.Row(i)
			floats.Add(logs, l.offsets)
			best := floats.Max(logs)
			all[pixel-from] = make([]float32, groups)
			for group, v := range logs {
				all[pixel-from][group] = float32(v - best)
			}
		}
		return nil
	})
}

// vote returns the likeliest group of a pixel, or −1. The pixels beside it have a say, but a limited one.
func (l *labeller) vote(votes []float64, likelihoods [][]float32, shape []int, pixel int) int {
	const neighbourWeight, strongestDoubt = 0.5, -16
	own := likelihoods[pixel]
	if own == nil {
		return -1
	}
	clear(votes)
	likeliest, witnesses := max(slices.Index(own, 0), 0), 0
	voters, parity, stride := 0, 0, 1
	for _, side := range slices.Backward(shape) {
		index := pixel / stride % side
		for _, step := range []int{-1, 1} {
			if index+step < 0 || index+step >= side || likelihoods[pixel+step*stride] == nil {
				continue
			}
			for group, v := range likelihoods[pixel+step*stride] {
				votes[group] += neighbourWeight * float64(max(v, strongestDoubt))
			}
			if voters++; likelihoods[pixel+step*stride][likeliest] == 0 {
				witnesses++
			}
		}
		parity, stride = parity+index, stride*side
	}
	if l.Method == Counts {
		for group, v := range own {
			votes[group] += float64(v)
		}
		return floats.MaxIdx(votes)
	}
	// A small particle has too few neighbours to speak for it, so it may rule out the groups that are unmistakably not
	// its own. It never chooses among the rest, or its noise would confirm that choice.
	favourite := floats.MaxIdx(votes)
	for group, needed := range l.witnesses[likeliest] {
		if witnesses >= needed {
			votes[group] = math.Inf(-1)
		}
	}
	label := floats.MaxIdx(votes)
	if label == favourite && (parity%2 == 0 || voters == 0) {
		return -1
	}
	return label
}
