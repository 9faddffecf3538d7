package array

import (
	"context"
	"slices"

	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Chunked is a row-major array that is stored in blocks of one shape, such as HDF5's chunks or TIFF's tiles.
type Chunked struct {
	Shape, Chunk []int
	// NewDecoder is called once for each worker.
	NewDecoder func() Decoder
}

// A Decoder returns a whole chunk, which lasts until the next call. Chunks are numbered row-major.
type Decoder func(number int) ([]byte, error)

// Counts returns how many chunks lie along each axis.
func (c Chunked) Counts() []int {
	counts := make([]int, len(c.Shape))
	for axis, n := range c.Shape {
		counts[axis] = (n-1)/c.Chunk[axis] + 1
	}
	return counts
}

// Check refuses chunks that are too many or too large, for elements of some size in a file of some size.
func (c Chunked) Check(elementSize int, fileSize int64) error {
	const maxChunkBytes, maxChunks = 256 << 20, 1 << 24
	const maxExpansion = 8 * 1100 // beyond deflate's, since empty chunks need not be stored
	if len(c.Chunk) != len(c.Shape) || len(c.Shape) == 0 || slices.Min(c.Chunk) < 1 || slices.Min(c.Shape) < 1 {
		return fault.Malformed("chunks of shape %v do not suit an array of shape %v", c.Chunk, c.Shape)
	}
	bytes, count := float64(tabular.Volume(c.Chunk))*float64(elementSize), float64(tabular.Volume(c.Counts()))
	if bytes > maxChunkBytes || count > maxChunks || bytes*count > max(maxExpansion*float64(fileSize), Small) {
		return fault.Unsupported("%.0f chunks of %.0f bytes are too many or too large, for a file of %d bytes",
			count, bytes, fileSize)
	}
	return nil
}

// Load returns the cube that a layout finds in the array's packed elements.
func (c Chunked) Load(ctx context.Context, l Layout) (*Array, error) {
	const largestBox, mostAxes = 64 << 20, 4
	c = c.squeezed()
	size := int64(l.Type.Size())
	decoding := 3 * size * tabular.Volume(c.Chunk) // two buffers, one of which may have to grow
	if order, padded := c.within(l); order != nil {
		grain := make([]int, len(order))
		for i, axis := range order {
			grain[axis] = padded.Chunk[i]
		}
		grain[len(grain)-1] = l.Shape[len(grain)-1]
		tile := Tile(ctx, l.Shape, grain, order, l.Type)
		boxBytes := tabular.Volume(tile) * size
		if boxBytes <= largestBox && budget.Spares(ctx, 2*boxBytes+decoding) {
			return Rewrite(ctx, l.Encoding, l.Shape, tile, decoding, padded.filler(order))
		}
	}
	if len(c.Shape) > mostAxes {
		return nil, fault.Unsupported("an array in chunks of shape %v has too many axes", c.Chunk)
	}
	// A matrix, or a cube whose chunks span too many pixels, is first unpacked as it is stored.
	order := tabular.RowMajor(len(c.Shape))
	unpacked, err := Rewrite(ctx, l.Encoding, c.Shape, Tile(ctx, c.Shape, c.Chunk, order, l.Type), decoding,
		c.filler(order))
	if err != nil {
		return nil, err
	}
	return unpacked.Rearrange(ctx, l)
}

// squeezed leaves out the axes that make no difference, but for the last.
func (c Chunked) squeezed() Chunked {
	fewer := Chunked{NewDecoder: c.NewDecoder}
	for axis, n := range c.Shape {
		if n > 1 || c.Chunk[axis] > 1 || len(fewer.Shape) == 0 && axis == len(c.Shape)-1 {
			fewer.Shape, fewer.Chunk = append(fewer.Shape, n), append(fewer.Chunk, c.Chunk[axis])
		}
	}
	return fewer
}

// within returns the cube's axis that each of the array's is, and the array with any that it lacks put first.
// It returns nil if the cube is not just the array with its axes in another order.
func (c Chunked) within(l Layout) (order []int, padded Chunked) {
	order = slices.DeleteFunc(l.order(), func(axis int) bool { return l.Shape[axis] == 1 })
	if !slices.EqualFunc(order, c.Shape, func(axis, n int) bool { return l.Shape[axis] == n }) {
		return nil, c
	}
	for axis, n := range l.Shape {
		if n == 1 {
			order = append([]int{axis}, order...)
			c.Shape, c.Chunk = append([]int{1}, c.Shape...), append([]int{1}, c.Chunk...)
		}
	}
	return order, c
}

// filler returns the function that fills a box from its chunks. Axis i of the array is axis order[i] of the box.
func (c Chunked) filler(order []int) func(*Box) error {
	counts := c.Counts()
	return func(b *Box) error {
		if b.Scratch == nil {
			b.Scratch = c.NewDecoder()
		}
		origin, size, within := make([]int, len(order)), make([]int, len(order)), make([]int, len(order))
		for i, axis := range order {
			size[axis], within[i] = c.Chunk[i], (b.Size[axis]-1)/c.Chunk[i]+1
		}
		for n := range int(tabular.Volume(within)) {
			for i, axis := range slices.Backward(order) {
				origin[axis], n = b.Origin[axis]+n%within[i]*size[axis], n/within[i]
			}
			number := 0
			for i, axis := range order {
				number = number*counts[i] + origin[axis]/size[axis]
			}
			data, err := b.Scratch.(Decoder)(number)
			if err != nil {
				return err
			}
			b.Put(data, origin, size, order)
		}
		return nil
	}
}

// Buffers pass a chunk from one stage of decoding to the next.
type Buffers struct{ Data, Last []byte }

// Next makes Data the Last, and gives Data a size.
func (b *Buffers) Next(size int) {
	b.Data, b.Last = slices.Grow(b.Last[:0], size)[:size], b.Data
}

// Fill makes Data some bytes of one element. Nil stands for zero.
func (b *Buffers) Fill(size int, element []byte) []byte {
	b.Next(size)
	clear(b.Data)
	for at := 0; len(element) > 0 && at < size; at += len(element) {
		copy(b.Data[at:], element)
	}
	return b.Data
}

// Unshuffle gathers each element's bytes, which were stored by their significance.
func Unshuffle(dst, src []byte, size int) {
	n := len(src) / size
	for b := range size {
		for i, v := range src[b*n:][:n] {
			dst[i*size+b] = v
		}
	}
	copy(dst[n*size:], src[n*size:])
}
