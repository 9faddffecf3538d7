package table

import (
	"slices"

	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/kernel"
)

// A Row is one sample, valid until its cursor's next use. A dense one must not be changed.
type Row struct {
	Index  []int32 // the channel of each value that is not the Ground, ascending; nil when the row is dense
	Values []float64
}

const windowRows = kernel.Lanes

// A Cursor reads rows. After a failed read it returns zeros, and Err says why.
type Cursor struct {
	table  *Table
	values []float64
	index  []int32
	err    error

	expanded []float64 // the ground, except at the channels in stale
	stale    []int32

	window   []float64 // rows [from, to) of the source
	from, to int
}

// NewCursor returns a cursor for use by one goroutine at a time.
func (t *Table) NewCursor() *Cursor {
	return &Cursor{
		table:    t,
		values:   make([]float64, t.Cols),
		index:    make([]int32, t.Cols),
		expanded: slices.Clone(t.Ground),
		window:   make([]float64, windowRows*t.Cols),
	}
}

// Err returns the first error in reading the source.
func (c *Cursor) Err() error { return c.err }

// Row returns row i.
func (c *Cursor) Row(i int) Row { return c.read(i, 1) }

// Next is Row for a caller that will go on to the following rows.
func (c *Cursor) Next(i int) Row { return c.read(i, windowRows-i%windowRows) }

func (c *Cursor) read(i, ahead int) Row {
	t := c.table
	if b := t.blocks[i>>t.shift]; b != nil {
		return b.row(c, t.within(i))
	}
	if i < c.from || i >= c.to {
		c.from, c.to = i, i+min(ahead, t.Rows-i)
		if c.err == nil {
			c.err = t.source.ReadRows(c.window[:(c.to-c.from)*t.Cols], i)
		}
		if c.err != nil {
			clear(c.window)
		}
	}
	return Row{Values: c.window[(i-c.from)*t.Cols:][:t.Cols]}
}

// Expect hints that Prefetch will be called for row i, which must first find where a sparse row lies.
func (c *Cursor) Expect(i int) {
	if b := c.table.sparse[i>>c.table.shift]; b != nil {
		c.table.Level.Prefetch(dtype.Bytes(b.span(c.table.within(i))))
	}
}

// Prefetch hints that row i will soon be read.
func (c *Cursor) Prefetch(i int) {
	if b := c.table.blocks[i>>c.table.shift]; b != nil {
		b.prefetch(c, c.table.within(i))
	}
}

// IsSparse reports whether row i is stored by the values that differ from the Ground.
func (t *Table) IsSparse(i int) bool { return t.sparse[i>>t.shift] != nil }

// IsEmpty reports whether it is, and has none.
func (t *Table) IsEmpty(i int) bool {
	b := t.sparse[i>>t.shift]
	if b == nil {
		return false
	}
	span := b.span(t.within(i))
	return span[0] == span[1]
}

// Contrast returns the product of row i, which must be sparse, with first − second, and a bound
// on its squared length. The row is measured from the Ground.
func (t *Table) Contrast(i int, first, second []float64) (product, longest float64) {
	return t.sparse[i>>t.shift].contrast(t.within(i), t.Ground, first, second)
}

// Narrow writes the channels in which row i, which must be sparse, differs from the Ground, and each
// difference times a scale. It returns their number, and a bound on the row's squared length before scaling.
func (t *Table) Narrow(index []int32, values []float32, scale float64, i int) (n int, longest float64) {
	return t.sparse[i>>t.shift].narrow(index, values, t.Ground, scale, t.within(i))
}

// within returns a row's place in its block.
func (t *Table) within(i int) int { return i & (1<<t.shift - 1) }

// Move takes row i off one sum, and adds it to another. Either may be nil. Sparse and dense rows give the same bits.
func (c *Cursor) Move(i int, from, to []float64) {
	t := c.table
	if b := t.sparse[i>>t.shift]; b != nil && !t.isShifted {
		if from != nil {
			b.addTo(from, -1, t.within(i))
		}
		if to != nil {
			b.addTo(to, 1, t.within(i))
		}
		return
	}
	values := c.Expand(c.Row(i))
	t.Level.AddScaled(from, -1, values)
	t.Level.AddScaled(to, 1, values)
}

// Expand returns all the values of a row, the ground included. The caller must not change them.
func (c *Cursor) Expand(r Row) []float64 {
	if r.Index == nil {
		return r.Values
	}
	for _, channel := range c.stale {
		c.expanded[channel] = c.table.Ground[channel]
	}
	for i, channel := range r.Index {
		c.expanded[channel] = r.Values[i]
	}
	c.stale = append(c.stale[:0], r.Index...)
	return c.expanded
}
