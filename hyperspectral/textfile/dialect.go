package textfile

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/internal/cells"
	"github.com/somrpm/somrpm/internal/fault"
)

// A dialect is how a table is written, as its first lines show.
type dialect struct {
	separator byte
	// isText has an entry for each column.
	isText []bool
	// hasEmptyEnd is set if rows end in a separator.
	hasEmptyEnd bool
	// headings is nil if there are none, and so is a row of units beneath them.
	headings, units []string
	// unnamed counts the leading columns that a row of channels' names passes over, such as a profile's time and dose.
	unnamed int
	// firstRow is the first row of values, as it is written.
	firstRow []string
	// start is where the values begin, after some lines.
	start, linesBefore int
	// titles counts the lines before them that were passed over.
	titles int
}

var missingWords = []string{
	"", "NA", "N/A", "n/a", "na", "null", "NULL", "None", "-", "--", "?", "n.d.", "ND", "<LOD", "< LOD", "<LOQ", "BDL",
	"#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!",
}

// number gives NaN for a missing value, and half the limit for one such as <0.5.
func number(cell string, commas *cells.Commas) (v float64, ok bool) {
	if len(cell) == 1 && cell[0] >= '0' && cell[0] <= '9' {
		return float64(cell[0] - '0'), true
	}
	if strings.IndexByte(cell, ',') < 0 {
		if v, err := strconv.ParseFloat(cell, 64); err == nil {
			commas.NotePoint(cell)
			return v, true
		}
		if slices.Contains(missingWords, cell) {
			return math.NaN(), true
		}
	}
	limit, isBelow := strings.CutPrefix(cell, "<")
	v, err := strconv.ParseFloat(commas.Plain(strings.TrimSpace(limit)), 64)
	if isBelow {
		v /= 2
	}
	return v, err == nil
}

func valueOf(cell string) float64 {
	if v, ok := number(cell, new(cells.Commas)); ok {
		return v
	}
	return math.NaN()
}

func isNumber(cell string) bool { return !math.IsNaN(valueOf(cell)) }

func isWord(cell string) bool {
	_, ok := number(cell, new(cells.Commas))
	return !ok
}

func count(row []string, test func(string) bool) (n int) {
	for _, cell := range row {
		if test(cell) {
			n++
		}
	}
	return n
}

func isFilled(cell string) bool { return cell != "" }

// isComment is not misled by a spreadsheet's error, such as #DIV/0!, in the first cell.
func isComment(line string) bool {
	isError := func(word string) bool { return strings.HasPrefix(word, "#") && strings.HasPrefix(line, word) }
	return strings.HasPrefix(line, "%") || strings.HasPrefix(line, "#") && !slices.ContainsFunc(missingWords, isError)
}

type line struct {
	text           string
	offset, number int
}

var errNoNumbers = fault.Unsupported(
	"it is not a table of numbers, in two or more columns that are separated by tabs, commas, semicolons or spaces")

// findDialect takes whole lines. It goes by the last few, since the first may be a title.
func findDialect(head string) (d dialect, err error) {
	const mostLines, sampleLines = 2000, 24
	if strings.IndexByte(head, 0) >= 0 {
		return d, cells.ErrNotUnicode
	}
	var lines []line
	for rest, n := head, 0; rest != "" && len(lines) < mostLines; n++ {
		l := line{offset: len(head) - len(rest), number: n}
		if l.text, rest, _ = cells.CutLine(rest); !cells.IsBlank(l.text) {
			lines = append(lines, l)
		}
	}
	sample := slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return isComment(l.text) })
	sample = sample[max(len(sample)-sampleLines, len(sample)/2):]
	rows, best := [][]string(nil), 0.0
	for _, separator := range []byte("\t;|, ") {
		if split, share := trySeparator(sample, separator); share > best {
			d.separator, rows, best = separator, split, share
		}
	}
	if rows == nil {
		return d, errNoNumbers
	}
	for c := range rows[0] {
		column := make([]string, len(rows))
		for i, row := range rows {
			column[i] = row[c]
		}
		d.isText = append(d.isText, count(column, isWord) > count(column, isNumber))
		d.hasEmptyEnd = count(column, isFilled) == 0
	}
	return d, d.findStart(lines)
}

// trySeparator returns the rows of the commonest width, and a share that is 1 if all the cells are then numbers.
func trySeparator(sample []line, separator byte) (rows [][]string, share float64) {
	byWidth := map[int][][]string{}
	for _, l := range sample {
		row := cells.Split(nil, l.text, separator)
		if byWidth[len(row)] = append(byWidth[len(row)], row); len(row) > 1 && len(byWidth[len(row)]) > len(rows) {
			rows = byWidth[len(row)]
		}
	}
	for _, row := range rows {
		share += float64(count(row, isNumber)) / float64(max(count(row, isNumber)+count(row, isWord), 1))
	}
	if separator == ',' || separator == ' ' { // which may be within numbers or names that a surer separator parts
		share *= 0.6
	}
	return rows, share
}

// findStart finds the first row of values, and the headings above it.
func (d *dialect) findStart(lines []line) error {
	var above [][]string
	var isBelowHeadings, isBelowAllHeadings bool
	for i, l := range lines {
		row := cells.Split(nil, l.text, d.separator)
		var next []string
		if i+1 < len(lines) {
			next = cells.Split(nil, lines[i+1].text, d.separator)
		}
		isRemark := isComment(l.text) && (!d.isText[0] || len(row) != len(d.isText))
		if isRemark || !d.couldBeValues(row, next, isBelowHeadings) || !isBelowAllHeadings && d.isAxis(row, next) {
			above = append(above, row)
			isBelowHeadings = !isRemark && d.aligned(row) != nil
			isBelowAllHeadings = d.headsEveryColumn(row) && (!isRemark || !slices.ContainsFunc(row, isNumber))
			continue
		}
		d.start, d.linesBefore, d.headings = l.offset, l.number, d.headingsOf(above)
		d.firstRow = row
		if d.headings != nil && nameHeading.MatchString(d.headings[0]) && !longHeading.MatchString(d.headings[0]) {
			d.isText[0] = true // samples may be named by numbers
		}
		d.titles = len(above) - min(len(d.headings), 1) - min(len(d.units), 1)
		return nil
	}
	return errNoNumbers
}

// couldBeValues is lenient, so that a first row with a mistake or gaps in it is not passed over.
func (d *dialect) couldBeValues(row, next []string, isBelowHeadings bool) bool {
	columns, numbers, words := d.census(row)
	_, _, wordsBelow := d.census(next)
	isWhole := len(row) == len(d.isText)
	switch {
	case numbers == 0:
		return isWhole && isBelowHeadings && words == 0 && wordsBelow == 0 && !slices.Contains(row, "-") // which is a unit
	case numbers > words && 2*numbers > columns, isWhole && numbers >= 3:
		return true
	}
	return wordsBelow == 0 && (isBelowHeadings || isWhole && words == 0 && !d.isAxis(next, row))
}

// census counts the columns of numbers, and what a row has in them.
func (d *dialect) census(row []string) (columns, numbers, words int) {
	for c, isText := range d.isText {
		if isText {
			continue
		}
		if columns++; c < len(row) && isNumber(row[c]) {
			numbers++
		} else if c < len(row) && isWord(row[c]) {
			words++
		}
	}
	return columns, numbers, words
}

// headsEveryColumn allows for an index or names with no heading, and for a separator at the end.
func (d *dialect) headsEveryColumn(row []string) bool {
	row = trimmed(d.aligned(row))
	width := len(d.isText)
	if d.hasEmptyEnd {
		width--
	}
	return len(row) >= max(width, 2) && !slices.Contains(row[1:], "")
}

// isAxis reports whether the other cells of a row of numbers show it to be headings, as two empty ones before
// wavenumbers do. A row that has only its numbers to show it is left to headFirstRow.
func (d *dialect) isAxis(row, next []string) bool {
	row = trimmed(row)
	first := slices.IndexFunc(row, isNumber)
	if first < 0 {
		return false
	}
	isIndexed := first == 1 && row[0] == "" && len(next) > 0 && (next[0] == "0" || next[0] == "1")
	if nameHeading.MatchString(row[0]) || count(row, coordinateHeading.MatchString) >= 2 || isIndexed {
		return true
	}
	last := len(row)
	for isWord(row[last-1]) { // such as Total
		last--
	}
	if !isMonotonic(row[first:last]) {
		return false
	}
	for c, cell := range row[:min(first, len(d.isText))] {
		isOverNumbers := !d.isText[c] && (c >= len(next) || isNumber(next[c]))
		if isOverNumbers && (isWord(cell) || cell == "" && first > 1) || d.isText[c] && cell == "" {
			return true
		}
	}
	return last == len(row) && d.separator == ' ' && len(row) < len(d.isText)
}

var nameHeading = regexp.MustCompile(`(?i)^(sample|name|label|class|id|group)s?([ _]?(name|id))?$`)

func trimmed(row []string) []string {
	for len(row) > 0 && row[len(row)-1] == "" {
		row = row[:len(row)-1]
	}
	return row
}

func isMonotonic(row []string) bool {
	values := make([]float64, len(row))
	for i, cell := range row {
		values[i] = valueOf(cell)
	}
	return risesOrFalls(values)
}

var bracketed = regexp.MustCompile(`^[(\[].*[)\]]$`)

// headingsOf returns the last of some rows that has a cell for each column, unless that one gives units.
func (d *dialect) headingsOf(above [][]string) []string {
	if headings := d.namesOverQuantity(above); headings != nil {
		return headings
	}
	var found [][]string
	for _, row := range above {
		if row = d.aligned(row); row != nil {
			found = append(found, row)
		}
	}
	if len(found) == 0 {
		return nil
	}
	last := found[len(found)-1]
	repeats := len(slices.Compact(slices.Sorted(slices.Values(last)))) < len(last)-1
	if len(found) > 1 &&
		(repeats || 2*count(last, bracketed.MatchString) >= count(last, isFilled) || slices.Contains(last, "") || slices.Contains(last, "-")) {
		d.units = last
		return found[len(found)-2]
	}
	return last
}

// namesOverQuantity is for a last row that heads every channel alike, as SurfaceLab's does with "Intensity". Each
// takes the first name that it has in the rows above that are empty over the other columns. It is nil without those.
func (d *dialect) namesOverQuantity(above [][]string) (headings []string) {
	if len(above) == 0 {
		return nil
	}
	last := d.aligned(above[len(above)-1])
	end := len(trimmed(last))
	if end == 0 {
		return nil
	}
	first := slices.Index(last, last[end-1])
	if first == 0 || first == end-1 || len(slices.Compact(slices.Clone(last[first:end]))) > 1 {
		return nil
	}
	for _, row := range slices.Backward(above[:len(above)-1]) {
		if len(row) < end || strings.Trim(strings.Join(row[:first], ""), "#%") != "" {
			break
		}
		headings, d.unnamed = last, first
		for c := first; c < end; c++ {
			headings[c] = cmp.Or(row[c], headings[c])
		}
	}
	return headings
}

// aligned returns a row with a cell for each column, or nil if it is a title.
func (d *dialect) aligned(row []string) []string {
	const mostUnnamed = 3 // two coordinates, and an empty last column
	row = slices.Clone(row)
	isRemark := len(row) > 0 && isComment(row[0])
	if isRemark {
		if row[0] = strings.TrimLeft(row[0], "#% "); row[0] == "" && d.separator == ' ' {
			row = row[1:]
		}
	}
	width, filled := len(d.isText), count(row, isFilled)
	switch {
	case filled < 2 && width > 2 || filled < width-mostUnnamed:
		return nil
	case len(row) == width:
		return row
	case filled == width: // Renishaw doubles the tabs in its headings
		return slices.DeleteFunc(row, func(cell string) bool { return cell == "" })
	case len(row) > width && len(trimmed(row)) <= width:
		return row[:width]
	case len(row) == width-1 && d.isText[0], d.separator == ' ' && len(row) == width-2 && isMonotonic(row):
		return append(make([]string, width-len(row)), row...) // as R writes them, or blanks that spaces cannot show
	case len(row) == width-1 && (!isRemark || d.hasEmptyEnd):
		return append(row, "")
	}
	return nil
}
