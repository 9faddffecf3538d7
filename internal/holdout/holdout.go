// Package holdout splits a measurement into two parts with independent noise, so that what is
// found in one can be checked in the other. docs/checks.md gives the method.
package holdout

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A Method is a way to split.
type Method int

// The methods.
const (
	// None is for a table of values that are not counts.
	None Method = iota
	// Counts are each dealt at random to one of two halves. If they are Poisson counts, those are two measurements.
	Counts
	// Chessboard holds out every second pixel, and lets its neighbours speak for it.
	Chessboard
)

func (m Method) String() string {
	return [...]string{"", "half of the counts", "every second pixel"}[m]
}

// An Image is one of a model's own cubes, in its original units, with each pixel's neuron.
type Image struct {
	*hyperspectral.Cube
	Neuron func(pixel int) int

	unit float64 // one count
}

// A Split is some images, and how to split them.
type Split struct {
	Method Method
	// AreAmounts is set if the values add up to a brightness, which is then no part of a composition.
	AreAmounts bool

	images   []Image
	channels []int
}

// New chooses a method from a sample of some channels.
func New(ctx context.Context, images []Image, channels []int) (*Split, error) {
	s := &Split{Method: Counts, images: slices.Clone(images), channels: channels}
	sum, size := make([]float64, len(channels)), 0.0
	for i, image := range images {
		pairs, err := s.adjacentPairs(ctx, image)
		if err != nil {
			return nil, err
		}
		for _, pair := range pairs {
			floats.Add(sum, pair[0])
			size += floats.Norm(pair[0], 1)
		}
		if s.images[i].unit = unitOfCounts(pairs); s.images[i].unit == 0 {
			s.Method = Chessboard
		}
	}
	if s.Method != Counts && slices.ContainsFunc(images, func(image Image) bool { return image.Shape.IsTable() }) {
		s.Method = None
	}
	// Noise makes some amounts negative, but not their means.
	const positiveMeans, positiveValues = 0.8, 0.1
	total := floats.Sum(sum)
	s.AreAmounts = len(channels) > 1 && total > positiveMeans*floats.Norm(sum, 1) && total > positiveValues*size
	return s, nil
}

// read returns a pixel's values in the channels that are used. The buffer has room for all.
func (s *Split) read(image Image, buffer []float64, pixel int) ([]float64, error) {
	err := image.ReadMeasured(buffer, pixel)
	return tabular.Pick(buffer, s.channels), err
}

// sample returns some unmasked pixels from all over an image.
func (s *Split) sample(image Image) ([]int, error) {
	const fewest, most, mostValues = 256, 4096, 1 << 19
	spectra, err := image.Spectra()
	if err != nil {
		return nil, err
	}
	samples, _ := spectra.Dims()
	var pixels []int
	for _, i := range tabular.Spread(samples, min(max(mostValues/len(s.channels), fewest), most)) {
		pixels = append(pixels, spectra.Pixel(int(i)))
	}
	return pixels, nil
}

// adjacentPairs returns some spectra, each with the next pixel's or, where that is masked, with nil.
func (s *Split) adjacentPairs(ctx context.Context, image Image) (pairs [][2][]float64, _ error) {
	pixels, err := s.sample(image)
	for _, pixel := range pixels {
		var pair [2][]float64
		for i := range pair {
			if err == nil && pixel+i < image.Shape.Pixels() && image.Mask().Has(pixel+i) {
				pair[i], err = s.read(image, make([]float64, image.Channels), pixel+i)
			}
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		pairs = append(pairs, pair)
	}
	return pairs, err
}

// gain returns what a spectrum is divided by to give its composition.
func (s *Split) gain(spectrum []float64) float64 {
	if s.AreAmounts {
		return floats.Sum(spectrum)
	}
	return 1
}

// isBlank reports whether a spectrum is all zero or, where it should be of amounts, is noise about zero.
func (s *Split) isBlank(spectrum []float64) bool {
	const leastPositive = 0.3
	var sum, size float64
	for _, v := range spectrum {
		sum, size = sum+v, size+math.Abs(v)
	}
	return size == 0 || s.AreAmounts && sum < leastPositive*size
}
