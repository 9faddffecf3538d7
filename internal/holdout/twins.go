package holdout

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Twins returns, for each image, two cubes that are like two measurements of some of it. Of counts, they are the two
// halves, doubled. Otherwise they are alternate columns. The Method must not be None.
func (s *Split) Twins() (twins [][2]*hyperspectral.Cube, _ error) {
	const leastPixels, parts = 1 << 14, 32
	all := 0
	for _, image := range s.images {
		all += image.Info().Measured()
	}
	share := min(float64(max(leastPixels, all/parts))/float64(all), 1)
	for _, image := range s.images {
		var pair [2]*hyperspectral.Cube
		for part := range pair {
			twin, err := s.twin(image, someRows(image, share), Part(part))
			if err != nil {
				return nil, err
			}
			pair[part] = twin
		}
		if pair[0] != nil {
			twins = append(twins, pair)
		}
	}
	return twins, nil
}

// someRows returns about a share of those that have unmasked pixels, in stretches that denoising can work in.
func someRows(image Image, share float64) (rows []int) {
	const stretch = 12
	var measured []int
	length := image.Shape.Pixels() / image.Shape[0]
	for pixel := 0; pixel < image.Shape.Pixels(); pixel++ {
		if row := pixel / length; image.Mask().Has(pixel) {
			measured, pixel = append(measured, row), (row+1)*length-1
		}
	}
	stretches := slices.Collect(slices.Chunk(measured, stretch))
	for _, i := range tabular.Spread(len(stretches), int(math.Ceil(share*float64(len(stretches))))) {
		rows = append(rows, stretches[i]...)
	}
	return rows
}

// twin returns nil if no pixel has a twin.
func (s *Split) twin(image Image, rows []int, part Part) (*hyperspectral.Cube, error) {
	info, cols, depths := image.Info(), image.Shape[1], int(tabular.Volume(image.Shape[2:]))
	step, offset := 1, 0
	if s.Method == Chessboard {
		step, offset = 2, int(part)*depths
	}
	source := partSource{image: image, part: part, isDealt: s.Method == Counts}
	for _, row := range rows {
		for col := 0; col+step <= cols; col += step {
			for depth := range depths {
				pixel := (row*cols+col)*depths + depth
				if !image.Mask().Has(pixel) || !image.Mask().Has(pixel+(step-1)*depths) {
					pixel = -1 - offset
				}
				source.pixels = append(source.pixels, pixel+offset)
			}
		}
	}
	shape := append([]int{len(rows), cols / step}, image.Shape[2:]...)
	mask := hyperspectral.NewMask(shape, func(i int) bool { return source.pixels[i] >= 0 })
	if mask.Count() == 0 {
		return nil, nil
	}
	return hyperspectral.FromSource(source, hyperspectral.Info{
		Shape: shape, Mask: mask, Labels: info.Labels, BadChannels: info.BadChannels,
	})
}

// A partSource is one part of some of an image's pixels. A pixel of −1 reads as zero.
type partSource struct {
	image   Image
	pixels  []int
	part    Part
	isDealt bool
}

func (p partSource) Dims() (rows, channels int) { return len(p.pixels), p.image.Channels }

func (p partSource) ReadRows(dst []float64, first int) error {
	for spectrum := range slices.Chunk(dst, p.image.Channels) {
		pixel := p.pixels[first]
		if first++; pixel < 0 {
			clear(spectrum)
			continue
		}
		if err := p.image.ReadMeasured(spectrum, pixel); err != nil {
			return err
		}
		if p.isDealt {
			p.image.deal(spectrum, pixel, p.part)
		}
	}
	return nil
}

// A Sampled is one pixel's neuron, and its values in the channels that are used.
type Sampled struct {
	Group
	Neuron int
}

// Sample returns some pixels from all over each image.
func (s *Split) Sample(ctx context.Context) (all []Sampled, _ error) {
	for _, image := range s.images {
		pixels, err := s.sample(image)
		for _, i := range tabular.Spread(len(pixels), max(len(pixels)/len(s.images), 1)) {
			spectrum, errRead := s.read(image, make([]float64, image.Channels), pixels[i])
			all, err = append(all, Sampled{s.groupOfOne(spectrum), image.Neuron(pixels[i])}), cmp.Or(err, errRead)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
	}
	return all, nil
}
