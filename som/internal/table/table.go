// Package table holds training samples within a memory budget. Each block of
// rows is kept in the smallest form that loses nothing, or left in its source.
package table

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/limits"
)

// A Table is safe for concurrent reads, each reader with its own Cursor.
type Table struct {
	Rows, Cols int
	Level      kernel.Level
	// Fill is the mean number of values that a Row has.
	Fill float64
	// Fullest is that mean in the fullest block.
	Fullest float64
	// Density bounds the share of values that are not the Ground, in the rows that are not all zero.
	Density float64
	// Ground has each channel's usual value. That is zero for counts, until a step shifts them.
	Ground []float64
	// Sparse is the share of rows that are stored by the values that differ from it.
	Sparse float64
	// OnDisk is the share of rows that must be read from outside memory.
	OnDisk float64
	// Bytes is the memory that the rows take.
	Bytes int64

	isShifted bool // the Ground is not all zero
	source    tabular.Source
	shift     int           // a block has 1<<shift rows
	blocks    []block       // nil where the rows stay in the source
	sparse    []sparseBlock // those of the blocks that are
}

const blockValues, smallValues = 1 << 16, 1 << 23

// Footprint returns the bytes that a table needs however small its budget, cursors included.
func Footprint(rows, cols, workers int) int64 {
	blocks := int64(rows>>blockShift(cols) + 1)
	return 32*blocks + int64(workers)*(16*int64(max(blockValues, cols))+(2*windowRows+8)*8*int64(cols))
}

func blockShift(cols int) int {
	shift := 0
	for cols<<(shift+1) <= blockValues {
		shift++
	}
	return shift
}

// findGround takes each channel's least value in a few rows, if most values are that, and far fewer are zero.
func (t *Table) findGround() error {
	const most, mostValues = 15, 1 << 16
	picked := tabular.Spread(t.Rows, min(most, max(mostValues/t.Cols, 1)))
	rows := kernel.NewMatrix(len(picked), t.Cols)
	for i, row := range picked {
		if err := t.source.ReadRows(rows.Row(i), int(row)); err != nil {
			return err
		}
	}
	least, column := make([]float64, kernel.Padded(t.Cols))[:t.Cols], make([]float64, len(picked))
	var zeros, usual int
	for c := range least {
		for i := range column {
			column[i] = rows.Row(i)[c]
		}
		least[c] = slices.Min(column)
		for _, v := range column {
			if v == 0 {
				zeros++
			}
			if v == least[c] && tabular.Usable(v) {
				usual++
			}
		}
	}
	t.isShifted = len(picked) > 2 && 2*usual > len(picked)*t.Cols && usual > 2*zeros
	if t.Ground = least; !t.isShifted {
		clear(t.Ground)
	}
	return nil
}

// A Budget is the bytes that rows may take in all. Those of up to SmallRowBytes may go on to a higher limit.
type Budget struct{ Any, Small int64 }

// SmallRowBytes is less than the further coordinates take that would spare the reading of a row.
const SmallRowBytes = 192

// Load checks every value of the source, and keeps as many rows as fit in a budget.
func Load(ctx context.Context, source tabular.Source, level kernel.Level, workers int, budget Budget) (*Table, error) {
	t := &Table{Level: level, source: source}
	t.Rows, t.Cols = source.Dims()
	t.shift = blockShift(t.Cols)
	t.blocks = make([]block, (t.Rows-1)>>t.shift+1)
	t.sparse = make([]sparseBlock, len(t.blocks))
	if err := t.findGround(); err != nil {
		return nil, err
	}
	inMemory := tabular.InMemory(source)
	copyDense := !inMemory || t.Rows*t.Cols <= smallValues // rows are read faster from here

	var spent, values, onDisk, sparseRows, nonZeroRows, nonZeroValues atomic.Int64
	afford := func(bytes int64) bool {
		limit := budget.Any
		if bytes <= SmallRowBytes<<t.shift {
			limit = max(limit, budget.Small)
		}
		if spent.Add(bytes) <= limit {
			return true
		}
		spent.Add(-bytes)
		return false
	}
	packers, origin := make([]packer, workers), make([]float64, t.Cols)
	err := parallel.Ranges(ctx, workers, t.Rows, 1<<t.shift, func(worker, from, to int) error {
		p := &packers[worker]
		rows := p.buffer(to-from, t.Cols)
		if err := source.ReadRows(rows, from); err != nil {
			return err
		}
		nonZero := 0
		for i := range to - from {
			row := rows[i*t.Cols:][:t.Cols]
			square := level.Distance(row, origin)
			if square > 0 {
				nonZero++
			}
			if !(square <= limits.Largest*limits.Largest/2) {
				if err := tabular.CheckRow(from+i, row); err != nil {
					return err
				}
			}
		}
		var b block
		held := len(rows)
		if budget != (Budget{}) {
			b = p.pack(rows, t.Ground, copyDense, afford)
		}
		if b != nil {
			t.blocks[from>>t.shift], held = b, b.len()
		} else if !inMemory {
			onDisk.Add(int64(to - from))
		}
		if packed, isSparse := b.(sparseBlock); isSparse {
			t.sparse[from>>t.shift] = packed
			sparseRows.Add(int64(to - from))
		}
		values.Add(int64(held))
		nonZeroRows.Add(int64(nonZero))
		nonZeroValues.Add(int64(min(held, nonZero*t.Cols)))
		p.fullest = max(p.fullest, float64(held)/float64(to-from))
		return nil
	})
	perRow := func(n *atomic.Int64) float64 { return float64(n.Load()) / float64(t.Rows) }
	t.Fill, t.Sparse, t.OnDisk = perRow(&values), perRow(&sparseRows), perRow(&onDisk)
	t.Bytes, t.Density = spent.Load(), float64(nonZeroValues.Load())/float64(max(nonZeroRows.Load(), 1))/float64(t.Cols)
	for _, p := range packers {
		t.Fullest = max(t.Fullest, p.fullest)
	}
	return t, err
}
