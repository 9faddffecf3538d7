package holdout

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/tabular"
)

// A band is some whole rows of one image. A large cube is checked in only some of its bands.
type band struct {
	image    int
	from, to int // rows
}

func (s *Split) rowLength(b band) int {
	return int(tabular.Volume(s.images[b.image].Shape[1:]))
}

// span returns a band's pixels.
func (s *Split) span(b band) (from, to int) { return b.from * s.rowLength(b), b.to * s.rowLength(b) }

func (s *Split) bands() (all []band) {
	const usualPixels, fewestRows = 4096, 8
	for i, image := range s.images {
		rows := max(usualPixels/s.rowLength(band{image: i}), fewestRows)
		for from := 0; from < image.Shape[0]; from += rows {
			all = append(all, band{i, from, min(from+rows, image.Shape[0])})
		}
	}
	return all
}

// bandsFor returns bands that hold enough pixels of each group, as far as a share of the cube's can.
// Beyond that share, it goes on only for groups that have next to none, which would otherwise go unnoticed.
func (s *Split) bandsFor(groupOf []int, enough int) (chosen []band) {
	const leastPixels, parts, fewestParts = 1 << 16, 8, 16
	all, groups := s.bands(), slices.Max(groupOf)+1
	counts, wanted, pixels := make([][]int, len(all)), make([]int, groups), 0
	for i, b := range all {
		image := s.images[b.image]
		counts[i] = make([]int, groups)
		for pixel, end := s.span(b); pixel < end; pixel++ {
			if image.Mask().Has(pixel) && groupOf[image.Neuron(pixel)] >= 0 {
				counts[i][groupOf[image.Neuron(pixel)]]++
				pixels++
			}
		}
		for group, n := range counts[i] {
			wanted[group] = min(wanted[group]+n, enough)
		}
	}
	left, worths := slices.Clone(wanted), make([]float64, len(all))
	for room := max(leastPixels, pixels/parts); ; {
		for group := range left {
			if has := wanted[group] - left[group]; room <= 0 && fewestParts*has >= wanted[group] {
				left[group] = 0
			}
		}
		for i := range all {
			worths[i] = 0
			for group, n := range counts[i] {
				// A group that has little so far counts most.
				worths[i] += float64(min(n, left[group])*left[group]) / math.Pow(float64(max(wanted[group], 1)), 2)
			}
		}
		best := floats.MaxIdx(worths)
		if worths[best] == 0 {
			return chosen
		}
		for group, n := range counts[best] {
			left[group], room = max(left[group]-n, 0), room-n
		}
		chosen, counts[best] = append(chosen, all[best]), nil
	}
}
