package table

import (
	"math"
	"slices"
	"unsafe"

	"golang.org/x/exp/constraints"

	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/kernel"
)

// A block holds consecutive rows.
type block interface {
	// row decodes row i into the cursor's buffers.
	row(c *Cursor, i int) Row
	prefetch(c *Cursor, i int)
	// len returns how many values the block holds.
	len() int
}

type number interface {
	constraints.Integer | constraints.Float
}

type dense[V number] []V

func (b dense[V]) len() int { return len(b) }

func (b dense[V]) row(c *Cursor, i int) Row {
	values := []V(b[i*len(c.values):][:len(c.values)])
	if stored, isWide := any(values).([]float64); isWide {
		return Row{Values: stored}
	}
	kernel.Widen(c.table.Level, c.values, values)
	return Row{Values: c.values}
}

func (b dense[V]) prefetch(c *Cursor, i int) {
	c.table.Level.Prefetch(dtype.Bytes(b[i*len(c.values):][:len(c.values)]))
}

// A sparseBlock can also use a row without expanding it.
type sparseBlock interface {
	block
	span(i int) []int32 // where a row starts and ends
	contrast(i int, ground, a, b []float64) (product, longest float64)
}

type sparse[I uint16 | int32, V number] struct {
	starts  []int32
	index   []I
	values  []V
	longest float64 // the greatest squared distance of a row from the ground
}

func (b *sparse[I, V]) len() int { return len(b.values) }

func (b *sparse[I, V]) row(c *Cursor, i int) Row {
	from, to := b.starts[i], b.starts[i+1]
	return Row{convert(c.index, b.index[from:to]), convert(c.values, b.values[from:to])}
}

func (b *sparse[I, V]) prefetch(c *Cursor, i int) {
	from, to := b.starts[i], b.starts[i+1]
	c.table.Level.Prefetch(dtype.Bytes(b.index[from:to]))
	c.table.Level.Prefetch(dtype.Bytes(b.values[from:to]))
}

func (b *sparse[I, V]) span(i int) []int32 { return b.starts[i : i+2] }

func (b *sparse[I, V]) contrast(i int, ground, first, second []float64) (product, longest float64) {
	from, to := b.starts[i], b.starts[i+1]
	index, second, ground := b.index[from:to], second[:len(first)], ground[:len(first)]
	values := b.values[from:to][:len(index)]
	var even, odd float64 // two sums, so that neither waits for the other
	n := 0
	for ; n+1 < len(index); n += 2 {
		even += (float64(values[n]) - ground[index[n]]) * (first[index[n]] - second[index[n]])
		odd += (float64(values[n+1]) - ground[index[n+1]]) * (first[index[n+1]] - second[index[n+1]])
	}
	if n < len(index) {
		even += (float64(values[n]) - ground[index[n]]) * (first[index[n]] - second[index[n]])
	}
	return even + odd, b.longest
}

func convert[To, From number](dst []To, src []From) []To {
	dst = dst[:len(src)]
	if same, ok := any(src).([]To); ok {
		return dst[:copy(dst, same)]
	}
	for i, v := range src {
		dst[i] = To(v)
	}
	return dst
}

// A packer turns rows into blocks, reusing its buffers.
type packer struct {
	rows, values  []float64
	index, starts []int32
	longest       float64

	fullest    float64 // of its blocks
	codes      []uint8
	codeStarts []int32
}

// An afforder spends some bytes on a block, if it can.
type afforder func(bytes int64) bool

func (p *packer) buffer(rows, cols int) []float64 {
	p.rows = kernel.Resize(p.rows, rows*cols)
	return p.rows
}

// pack returns nil for rows that it cannot afford, and for dense ones unless copyDense is set.
func (p *packer) pack(rows, ground []float64, copyDense bool, afford afforder) block {
	cols := len(ground)
	values, isSparse := rows, p.gather(rows, ground)
	if isSparse {
		values = p.values
	} else if !copyDense {
		return nil
	}
	mostCodes := len(values) * 3 / 2 // half of the bytes that they would take otherwise
	switch {
	case fits[uint8](values):
		if isSparse && !slices.ContainsFunc(ground, isNonZero) && p.encodeCounts(mostCodes) {
			return buildCounts(p, afford)
		}
		return build[uint8](p, values, cols, isSparse, afford)
	case fits[uint16](values):
		return build[uint16](p, values, cols, isSparse, afford)
	case fits[int16](values):
		return build[int16](p, values, cols, isSparse, afford)
	case fits[float32](values):
		return build[float32](p, values, cols, isSparse, afford)
	}
	return build[float64](p, values, cols, isSparse, afford)
}

// gather collects the values that differ from the ground, and gives up if they are more than a quarter of all.
func (p *packer) gather(rows, ground []float64) bool {
	cols := len(ground)
	const narrowest = 16 // below this, a row's start costs more than its zeros
	if cols < narrowest {
		return false
	}
	most := len(rows) / 4
	values := slices.Grow(p.values[:0], most+cols+1)[:most+cols+1]
	index := slices.Grow(p.index[:0], len(values))[:len(values)]
	p.starts = append(p.starts[:0], 0)
	n := 0
	for row := range slices.Chunk(rows, cols) {
		for channel, v := range row[:len(ground)] {
			// Always writing and sometimes advancing avoids an unpredictable branch.
			values[n], index[n] = v, int32(channel)
			bits := math.Float64bits(v) ^ math.Float64bits(ground[channel])
			n += int((bits | -bits) >> 63)
		}
		p.starts = append(p.starts, int32(n))
		if n > most {
			break
		}
	}
	p.values, p.index, p.longest = values[:n], index[:n], 0
	for i := 0; n <= most && i+1 < len(p.starts); i++ {
		var square float64
		for at := p.starts[i]; at < p.starts[i+1]; at++ {
			square += (values[at] - ground[index[at]]) * (values[at] - ground[index[at]])
		}
		p.longest = max(p.longest, square)
	}
	return n <= most
}

func isNonZero(v float64) bool { return v != 0 }

func fits[V number](values []float64) bool {
	for _, v := range values {
		if math.Float64bits(float64(V(v))) != math.Float64bits(v) {
			return false
		}
	}
	return true
}

func build[V number](p *packer, values []float64, cols int, isSparse bool, afford afforder) block {
	switch {
	case isSparse && cols <= 1<<16:
		return buildSparse[uint16, V](p, afford)
	case isSparse:
		return buildSparse[int32, V](p, afford)
	case afford(allocation[V](len(values))):
		return dense[V](convert(make([]V, len(values)), values))
	}
	return nil
}

func buildSparse[I uint16 | int32, V number](p *packer, afford afforder) block {
	n := len(p.values)
	if !afford(allocation[int32](len(p.starts)) + allocation[I](n) + allocation[V](n)) {
		return nil
	}
	return &sparse[I, V]{
		slices.Clone(p.starts),
		convert(make([]I, n), p.index),
		convert(make([]V, n), p.values),
		p.longest,
	}
}

// allocation bounds the bytes that n values take once the allocator has rounded them up.
func allocation[V number](n int) int64 {
	bytes := int64(n) * int64(unsafe.Sizeof(V(0)))
	return bytes + min(bytes/8, 8192) + 32
}
