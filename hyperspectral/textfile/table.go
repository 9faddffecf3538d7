package textfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/cells"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A table is a file's values, with NaN for those that are missing or are text.
type table struct {
	dialect
	values *array.Array
	// names is the first column of text, if there is one.
	names []string
	// hasValue is set for each column that has a number anywhere.
	hasValue []bool
	tally
}

// A tally counts what the summary must tell of.
type tally struct{ comments, belowLimit int }

const (
	blockBytes = 1 << 19
	// longestLine bounds what must be held to find one's end.
	longestLine = 64 << 20
)

// A blockReader cuts a text into blocks of whole lines.
type blockReader struct {
	r      io.Reader
	buffer []byte
	isDone bool
}

// next returns at least some bytes, or else all that is left.
func (b *blockReader) next(least int) (string, error) {
	for size := max(least, 2*len(b.buffer)); ; size *= 2 {
		held := len(b.buffer)
		b.buffer = slices.Grow(b.buffer, size-held)[:size]
		n, err := io.ReadFull(b.r, b.buffer[held:])
		text := string(b.buffer[:held+n])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			b.buffer, b.isDone = nil, true
			return text, nil
		} else if err != nil {
			return "", err
		}
		if end := wholeLines(text); end > 0 {
			b.buffer = append(b.buffer[:0], text[end:]...)
			return text[:end], nil
		} else if size > longestLine {
			return "", fault.Unsupported("a line is longer than the limit of %d bytes", longestLine)
		}
	}
}

// wholeLines returns the length of the lines that surely end within a text.
func wholeLines(text string) (end int) {
	const margin = 1 << 13 // for a quoted cell, or a line's ending, that goes on
	sure := max(len(text)-margin, 0)
	if strings.IndexByte(text, '"') < 0 {
		end = strings.LastIndexByte(text[:sure], '\n') + 1
	}
	for {
		_, rest, _ := cells.CutLine(text[end:])
		if len(text)-len(rest) > sure {
			return end
		}
		end = len(text) - len(rest)
	}
}

// A block is some lines, and what they hold.
type block struct {
	text     string
	values   []float64
	names    []string
	hasValue []bool
	commas   cells.Commas
	lines    int // before any error
	err      error
	tally
}

func readTable(ctx context.Context, f *array.File) (*table, error) {
	const headLines, workingBytes = 4, 8 * blockBytes
	spare, err := budget.Spare(ctx, "reading the table", array.Small+workingBytes)
	if err != nil {
		return nil, err
	}
	source, head := blockReader{r: cells.Decoded(f.Stream())}, ""
	for !source.isDone && strings.Count(head, "\n")+strings.Count(head, "\r") < 2*headLines {
		more, err := source.next(blockBytes)
		if err != nil {
			return nil, err
		}
		head += more
	}
	t := new(table)
	if t.dialect, err = findDialect(head); err != nil {
		return nil, err
	}
	t.values, t.hasValue = array.NewGrowing(len(t.isText)), make([]bool, len(t.isText))
	blocks := make([]block, min(4*parallel.Workers(ctx), 1+int(spare/2/workingBytes)))
	if err := t.fill(ctx, &source, head[t.start:], blocks); err != nil {
		return nil, errors.Join(err, t.values.Close())
	}
	return t, nil
}

// fill parses a few blocks at a time.
func (t *table) fill(ctx context.Context, source *blockReader, first string, blocks []block) (err error) {
	var commas cells.Commas
	lines := t.linesBefore
	for first != "" || !source.isDone {
		for i := range blocks {
			blocks[i].text, first = first, ""
			if blocks[i].text == "" && !source.isDone && err == nil {
				blocks[i].text, err = source.next(blockBytes)
			}
		}
		err = cmp.Or(err, parallel.For(ctx, parallel.Workers(ctx), len(blocks), func(_, i int) error {
			blocks[i].err = t.parse(&blocks[i])
			return nil
		}))
		for _, b := range blocks {
			if lines += b.lines; err == nil && b.err != nil {
				err = fault.Malformed("line %d %w", lines+1, b.err)
			}
			if err != nil {
				return err
			}
			commas.Merge(b.commas)
			t.comments, t.belowLimit = t.comments+b.comments, t.belowLimit+b.belowLimit
			t.names, err = append(t.names, b.names...), t.values.Append(b.values)
			for c, has := range b.hasValue {
				t.hasValue[c] = t.hasValue[c] || has
			}
		}
	}
	return cmp.Or(err, commas.Check())
}

func (d *dialect) parse(b *block) error {
	width, named := len(d.isText), slices.Index(d.isText, true)
	b.values, b.names, b.hasValue, b.lines = b.values[:0], nil, make([]bool, width), 0
	b.tally = tally{}
	var row []string
	for rest := b.text; rest != ""; b.lines++ {
		var line string
		if line, rest, _ = cells.CutLine(rest); cells.IsBlank(line) {
			continue
		}
		row = cells.Split(row[:0], line, d.separator)
		if isComment(line) && (len(row) != width || !d.isText[0]) {
			b.comments++
			continue
		}
		if len(row) == width-1 && d.hasEmptyEnd {
			row = append(row, "")
		}
		if len(row) < width || len(trimmed(row)) > width {
			return fmt.Errorf("has %d cells, but the other rows have %d: %.40q", len(row), width, line)
		}
		for c, cell := range row[:width] {
			v, ok := math.NaN(), true
			if !d.isText[c] {
				v, ok = number(cell, &b.commas)
			}
			if !ok {
				return fmt.Errorf("has %.40q in column %d, which is not a number", cell, c+1)
			}
			if !math.IsNaN(v) && cell[0] == '<' {
				b.belowLimit++
			}
			b.values, b.hasValue[c] = append(b.values, v), b.hasValue[c] || !math.IsNaN(v)
		}
		if named >= 0 {
			b.names = append(b.names, strings.Clone(row[named]))
		}
	}
	return nil
}

// columns returns some of the table's.
func (t *table) columns(ctx context.Context, picked ...int) ([][]float64, error) {
	rows, _ := t.values.Dims()
	if err := budget.Require(ctx, "the table's coordinates", 8*int64(rows)*int64(1+len(picked))); err != nil {
		return nil, err
	}
	columns := make([][]float64, len(picked))
	for i := range columns {
		columns[i] = make([]float64, rows)
	}
	return columns, tabular.ScanRows(ctx, t.values, parallel.Workers(ctx), func(_, row int, values []float64) {
		for i, c := range picked {
			columns[i][row] = values[c]
		}
	})
}

func (t *table) heading(c int) string {
	if t.headings == nil {
		return ""
	}
	return t.headings[c]
}
