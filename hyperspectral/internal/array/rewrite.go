package array

import (
	"context"
	"slices"

	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
)

const (
	// tileBytes is the size of box that Tile aims for, and tightTileBytes the same where memory is short.
	tileBytes      = 8 << 20
	tightTileBytes = 1 << 20
	// rewriteBytes bounds the boxes in hand at once, however many cores there are.
	rewriteBytes = 32 << 20
)

// A Box is a part of an array, being assembled in row-major order.
type Box struct {
	Origin, Size []int
	// Scratch is the filler's own, and is kept from box to box.
	Scratch any

	data        []byte
	elementSize int
}

// Tile returns the size of box to rewrite an array by: whole grains, extended
// along the source's fastest axes as far as tileBytes allows.
func Tile(ctx context.Context, shape, grain, order []int, t dtype.Type) []int {
	aim := int64(tileBytes)
	if !budget.Spares(ctx, 2*rewriteBytes) {
		aim = tightTileBytes
	}
	tile := make([]int, len(shape))
	for axis := range tile {
		tile[axis] = min(grain[axis], shape[axis])
	}
	for _, axis := range slices.Backward(order) {
		times := max(aim/tabular.Volume(tile)/int64(t.Size()), 1)
		tile[axis] = int(min(int64(tile[axis])*times, int64(shape[axis])))
	}
	return tile
}

// Rewrite assembles an array box by box. fill, which is called concurrently, must Put every element
// of its box. Each call may hold fillBytes beyond the box, or as much as the box.
func Rewrite(
	ctx context.Context, e dtype.Encoding, shape, tile []int, fillBytes int64, fill func(*Box) error,
) (*Array, error) {
	boxBytes := int(tabular.Volume(tile)) * e.Type.Size()
	workerBytes := int64(boxBytes) + max(int64(boxBytes), fillBytes)
	spare, err := budget.Spare(ctx, "unpacking the cube", workerBytes)
	if err != nil {
		return nil, err
	}
	workers := min(parallel.Workers(ctx), max(rewriteBytes/boxBytes, 2), 1+int(spare/2/workerBytes))
	a, err := create(ctx, e, shape)
	if err != nil {
		return nil, err
	}
	target := Packed(e, shape, 0, tabular.RowMajor(len(shape)))
	counts := make([]int, len(shape))
	for axis := range shape {
		counts[axis] = (shape[axis]-1)/tile[axis] + 1
	}
	boxes := make([]Box, workers)

	return a.seal(parallel.For(ctx, len(boxes), int(tabular.Volume(counts)), func(worker, task int) error {
		b := &boxes[worker]
		b.Origin, b.Size, b.elementSize = make([]int, len(shape)), make([]int, len(shape)), e.Type.Size()
		for axis, count := range slices.Backward(counts) {
			b.Origin[axis] = task % count * tile[axis]
			b.Size[axis] = min(tile[axis], shape[axis]-b.Origin[axis])
			task /= count
		}
		b.data = slices.Grow(b.data[:0], boxBytes)[:int(tabular.Volume(b.Size))*b.elementSize]
		if err := fill(b); err != nil {
			return err
		}
		return target.runs(b, b.data, a.WriteAt)
	}))
}

// An extent is one axis of a copy, with its steps in elements.
type extent struct{ n, from, to int }

// Put copies a block of the cube into the box, as far as it lies inside. The
// block starts at origin, which is inside, and is packed with its axes in the given order.
func (b *Box) Put(block []byte, origin, size, order []int) {
	axes := make([]extent, len(size))
	step, start := 1, 0
	for axis, n := range slices.Backward(b.Size) {
		at := origin[axis] - b.Origin[axis]
		axes[axis] = extent{n: min(size[axis], n-at), to: step}
		start += at * step
		step *= n
	}
	step = 1
	space := [3]extent{{n: 1}, {n: 1}, {n: 1}} // slowest first
	filled := 0
	for _, axis := range slices.Backward(order) {
		axes[axis].from = step
		step *= size[axis]
		if axis != len(size)-1 {
			space[2-filled] = axes[axis]
			filled++
		}
	}
	switch channels := axes[len(size)-1]; b.elementSize {
	case 1:
		transpose(b.data[start:], block, space, channels)
	case 2:
		transpose(dtype.View[uint16](b.data)[start:], dtype.View[uint16](block), space, channels)
	case 4:
		transpose(dtype.View[uint32](b.data)[start:], dtype.View[uint32](block), space, channels)
	default:
		transpose(dtype.View[uint64](b.data)[start:], dtype.View[uint64](block), space, channels)
	}
}

// transpose takes a few channels at a time, so that both sides move through whole cache lines.
func transpose[T any](dst, src []T, space [3]extent, channels extent) {
	width := 32
	if channels.from == 1 {
		width = channels.n
	}
	for c := 0; c < channels.n; c += width {
		n := min(width, channels.n-c)
		for i := range space[0].n {
			for j := range space[1].n {
				from, to := c*channels.from+i*space[0].from+j*space[1].from, c+i*space[0].to+j*space[1].to
				for range space[2].n {
					gather(dst[to:][:n], src[from:], channels.from)
					from, to = from+space[2].from, to+space[2].to
				}
			}
		}
	}
}

func gather[T any](dst, src []T, step int) {
	if step == 1 {
		copy(dst, src)
		return
	}
	for i := range dst {
		dst[i] = src[i*step]
	}
}
