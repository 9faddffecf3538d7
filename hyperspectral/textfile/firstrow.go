package textfile

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/somrpm/somrpm/hyperspectral"
)

// fewestInAxis is how many numbers must rise or fall together for chance not to explain it.
const fewestInAxis = 8

// headFirstRow settles whether the first row of a table with no headings is its labels. A shape does so by its size.
// Without one, they must count from 0, or be a long axis. Any other row that is unlike the rest gives a doubt.
func (c *cube) headFirstRow(shape hyperspectral.Shape, isByColumns bool) (doubt, err error) {
	const compared, fewestCounted = 32, 3
	rows, width := c.values.Dims()
	if c.headings != nil || rows < 2 || isByColumns {
		return nil, nil
	}
	values := make([]float64, width*min(rows, compared))
	if err := c.values.ReadRows(values, 0); err != nil {
		return nil, err
	}
	var head [][]float64
	for row := range slices.Chunk(values, width) {
		var numbers []float64
		for column, v := range row {
			if c.hasValue[column] {
				numbers = append(numbers, v)
			}
		}
		head = append(head, numbers)
	}
	first := head[0]
	hasCorner := len(first) > 1 && c.firstRow[0] == "" && c.hasValue[0] // as there is over an index
	if hasCorner {
		for i := range head {
			head[i] = head[i][1:]
		}
		first = head[0]
	}
	isOnlyFirst := func(has func([]float64) bool) bool {
		return has(first) && 2*len(slices.DeleteFunc(slices.Clone(head[1:]), has)) > len(head)-1
	}
	isLabels := len(first) >= fewestCounted && isOnlyFirst(countsFromZero) ||
		len(first) >= fewestInAxis && isOnlyFirst(risesOrFalls)
	if shape != nil {
		isLabels = shape.Pixels() == rows-1
	}
	switch {
	case isLabels:
		c.headings, c.skipped = append(c.firstRow, "")[:width], 1
		c.note("its first row was taken as labels")
	case hasCorner, len(first) >= fewestCounted && isOnlyFirst(risesOrFalls), isOnlyFirst(areWhole),
		liesApart(head), isOnlyUnnumbered(c.names):
		doubt = fmt.Errorf("its first row is unlike the others: give the shape %d,1 if it is labels, "+
			"or %d,1 if it is a sample; %w", rows-1, rows, hyperspectral.ErrNeedsShape)
	}
	return doubt, nil
}

// isOnlyUnnumbered reports whether the first name is a bare word above such names as S1 and S2.
func isOnlyUnnumbered(names []string) bool {
	isBare := func(name string) bool { return !strings.ContainsFunc(name, unicode.IsDigit) }
	return len(names) > 0 && isBare(names[0]) && 2*count(names[1:], isBare) < len(names)-1
}

func countsFromZero(row []float64) bool {
	return row[0] == 0 && areWhole(row) && risesOrFalls(row) && row[len(row)-1] == float64(len(row)-1)
}

func areWhole(row []float64) bool {
	return !slices.ContainsFunc(row, func(v float64) bool { return v != math.Round(v) })
}

func risesOrFalls(row []float64) bool {
	for i := 1; i < len(row); i++ {
		if !((row[i]-row[i-1])*(row[1]-row[0]) > 0) {
			return false
		}
	}
	return len(row) > 0
}

// liesApart reports whether, in most columns, the first of some rows is further from the others than they spread.
func liesApart(rows [][]float64) bool {
	const fewestRows = 4
	apart := 0
	for column, v := range rows[0] {
		low, high := math.Inf(1), math.Inf(-1)
		for _, row := range rows[1:] {
			if !math.IsNaN(row[column]) {
				low, high = min(low, row[column]), max(high, row[column])
			}
		}
		if max(low-v, v-high) > high-low {
			apart++
		}
	}
	return len(rows) >= fewestRows && 2*apart > len(rows[0])
}
