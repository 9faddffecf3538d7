package hyperspectral

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Crop returns a new cube of the pixels from one place up to, but not including,
// another. It has c's steps, reads from c as needed, and closing either closes both.
func (c *Cube) Crop(from, to []int) (*Cube, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	hasAxes := len(from) == len(c.Shape) && len(to) == len(c.Shape)
	r := resampled{origin: slices.Clone(from), block: slices.Repeat([]int{1}, len(c.Shape))}
	for axis, n := range c.Shape {
		if !hasAxes || from[axis] < 0 || to[axis] <= from[axis] || to[axis] > n {
			return nil, fmt.Errorf("cannot crop a %v cube from %v to %v", c.Shape, from, to)
		}
		r.shape = append(r.shape, to[axis]-from[axis])
	}
	return r.of(c, c.original)
}

// Bin returns a new cube whose pixels are sums over blocks with the given
// sides, one for each axis. A block that is cut by an edge or by the mask is
// scaled up to a whole one. The sums are of the original values: any steps, with their
// constants, follow the binning. It reads from c as Crop does.
func (c *Cube) Bin(block ...int) (*Cube, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	r := resampled{origin: make([]int, len(c.Shape)), block: slices.Clone(block)}
	for axis, n := range c.Shape {
		if len(block) != len(c.Shape) || block[axis] < 1 || block[axis] > n {
			return nil, fmt.Errorf("cannot bin a %v cube by %v", c.Shape, block)
		}
		r.shape = append(r.shape, (n-1)/block[axis]+1)
	}
	info := c.original
	info.Type = string(dtype.Float64)
	height := cmp.Or(info.PixelHeight, info.PixelSize) * float64(block[0])
	info.PixelSize, info.PixelHeight = info.PixelSize*float64(block[1]), 0
	if height != info.PixelSize {
		info.PixelHeight = height
	}
	if c.Shape.IsVolume() {
		info.PixelDepth *= float64(block[2])
	}
	return r.of(c, info)
}

// A resampled source has a pixel for each block of another cube.
type resampled struct {
	tabular.Derived
	from          Info
	shape         Shape
	origin, block []int
}

// of returns the resampled cube. info describes it, but for its shape and mask.
func (r resampled) of(c *Cube, info Info) (*Cube, error) {
	if c.steps.last(Denoise) >= 0 {
		return nil, errors.New("a denoised cube cannot be cropped or binned: do that first, and denoise the result")
	}
	r.Source, r.from, info.LeftOut = info.LeftOut.withoutSpikes(c.stored), c.original, nil
	info.Shape, info.Reading.Variable, info.Reading.Shape = r.shape, "", nil
	info.Reading.Axes, info.RowNames = "", nil
	info.Georeference = info.Georeference.resampled(r.origin, r.block)
	if info.Mask != nil {
		info.Mask = NewMask(r.shape, func(pixel int) bool { return len(r.members(pixel)) > 0 })
		if info.Mask.Count() == 0 {
			return nil, errors.New("every pixel there is masked")
		}
	}
	smaller, err := newStorage(r).describedBy(info)
	if err != nil {
		return nil, err
	}
	smaller.borrowed = c.borrowed
	return smaller.then(context.Background(), c.steps...) // only denoising takes time
}

// members returns the unmasked pixels of a block.
func (r resampled) members(pixel int) []int {
	members := []int{0}
	for axis, at := range r.shape.Place(pixel) {
		first, n := r.origin[axis]+at*r.block[axis], r.from.Shape[axis]
		var extended []int
		for _, member := range members {
			for i := first; i < min(first+r.block[axis], n); i++ {
				extended = append(extended, member*n+i)
			}
		}
		members = extended
	}
	return slices.DeleteFunc(members, func(member int) bool { return !r.from.Mask.Has(member) })
}

func (r resampled) Dims() (pixels, channels int) { return r.shape.Pixels(), r.from.Channels }

func (r resampled) ReadRows(dst []float64, first int) error {
	clear(dst)
	spectrum := make([]float64, r.from.Channels)
	for sum := range slices.Chunk(dst, len(spectrum)) {
		members := r.members(first)
		for _, member := range members {
			if err := r.Source.ReadRows(spectrum, member); err != nil {
				return err
			}
			floats.Add(sum, spectrum)
		}
		floats.Scale(float64(tabular.Volume(r.block))/float64(max(len(members), 1)), sum)
		first++
	}
	return nil
}
