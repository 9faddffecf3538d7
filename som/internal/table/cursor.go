package table

import (
	"slices"

	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/kernel"
)

// A Row is one sample, valid until its cursor's next use. A dense one must not be changed.
type Row struct {
	Index  []int32 // ascending channels, outside which the row is the Ground; nil when the row is dense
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
func (t *Table) IsEmpty(i int) bool { return t.Stored(i) == 0 }

// Stored returns about how many values row i has.
func (t *Table) Stored(i int) int {
	b := t.sparse[i>>t.shift]
	if b == nil {
		return t.Cols
	}
	span := b.span(t.within(i))
	return int(span[1] - span[0])
}

// Contrast returns the product of row i, which must be sparse, with first − second, and a bound
// on its squared length. The row is measured from the Ground.
func (t *Table) Contrast(i int, first, second []float64) (product, longest float64) {
	return t.sparse[i>>t.shift].contrast(t.within(i), t.Ground, first, second)
}

// within returns a row's place in its block.
func (t *Table) within(i int) int { return i & (1<<t.shift - 1) }

// Move takes row i off one sum, and adds it to another. Either may be nil. Sparse and dense rows give the same bits.
func (c *Cursor) Move(i int, from, to []float64) {
	row := c.Row(i)
	if row.Index == nil || c.table.isShifted {
		values := c.Expand(row)
		c.table.Level.AddScaled(from, -1, values)
		c.table.Level.AddScaled(to, 1, values)
		return
	}
	row.addTo(from, -1)
	row.addTo(to, 1)
}

func (r Row) addTo(sum []float64, sign float64) {
	if sum == nil {
		return
	}
	values := r.Values[:len(r.Index)]
	for n, channel := range r.Index {
		sum[channel] += sign * values[n]
	}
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
