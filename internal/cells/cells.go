// Package cells reads the lines, cells and numbers of text tables as people save them.
package cells

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/somrpm/somrpm/internal/fault"
)

// Decoded follows a byte-order mark. Without one, the bytes come as they are: see CheckText.
func Decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadFile returns the whole of a small text file, Decoded. It refuses one that has more than some bytes.
func ReadFile(path string, mostBytes int64) (string, error) {
	f, size, err := fault.OpenFile(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	if size > mostBytes {
		return "", fault.Unsupported("it is larger than the limit of %d bytes", mostBytes)
	}
	text, err := io.ReadAll(Decoded(f))
	if err == nil && slices.Contains(text, 0) {
		return "", ErrNotUnicode
	}
	return string(text), err
}

// ErrNotUnicode is for text in an older encoding, or in UTF-16 without its mark.
var ErrNotUnicode = fault.Unsupported("it is not Unicode text: save it as CSV UTF-8")

// CheckText is for the cells that are used. The others may hold any bytes.
func CheckText(cells ...string) error {
	for _, cell := range cells {
		if !utf8.ValidString(cell) {
			return fmt.Errorf("in %q, %w", cell, ErrNotUnicode)
		}
	}
	return nil
}

// IsLineEnd takes those of every system.
func IsLineEnd(r rune) bool { return r == '\n' || r == '\r' }

// CutLine returns a text's first line, in which a quoted cell may span several. isWhole is unset if it has no end.
func CutLine(text string) (line, rest string, isWhole bool) {
	for from := 0; ; {
		end := lineEnd(text, from)
		quote := strings.IndexByte(text[from:end], '"')
		if quote < 0 {
			if strings.HasPrefix(text[end:], "\r\n") {
				return text[:end], text[end+2:], true
			}
			return text[:end], text[min(end+1, len(text)):], end < len(text)
		}
		from += quote + 1
		if from > 1 && !strings.ContainsRune(",;\t| \"", rune(text[from-2])) {
			continue // an inch mark
		}
		const longestCell = 1 << 12
		from += strings.IndexByte(text[from:min(from+longestCell, len(text))], '"') + 1
	}
}

func lineEnd(text string, from int) int {
	const stride = 1 << 12 // so that a text with only one kind of ending is not searched to its end for the other
	for ; from < len(text); from += stride {
		part := text[from:min(from+stride, len(text))]
		end := strings.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if early := strings.IndexByte(part, '\r'); early >= 0 {
			return from + early
		} else if end >= 0 {
			return from + end
		}
	}
	return len(text)
}

// IsBlank reports whether a line has nothing but separators.
func IsBlank(line string) bool { return strings.Trim(line, ",;|\t \x1a") == "" }

// Split appends a line's trimmed cells to dst. A space as the separator stands for any run of blanks.
func Split(dst []string, line string, separator byte) []string {
	switch {
	case strings.IndexByte(line, '"') >= 0:
		r := csv.NewReader(strings.NewReader(strings.Trim(line, " ")))
		r.Comma, r.LazyQuotes, r.TrimLeadingSpace = rune(separator), true, separator != '\t'
		record, _ := r.Read() // with lazy quotes, any line will do
		for _, cell := range record {
			dst = append(dst, strings.Join(strings.Fields(cell), " "))
		}
		return dst
	case separator == ' ':
		return slices.AppendSeq(dst, strings.FieldsSeq(line))
	}
	from := 0
	for i := range len(line) {
		if line[i] == separator {
			dst, from = append(dst, strings.TrimSpace(line[from:i])), i+1
		}
	}
	return append(dst, strings.TrimSpace(line[from:]))
}

// These match numbers that Go does not write so, such as 12,5 and 1,234.5.
var (
	DecimalComma = regexp.MustCompile(`^[-+]?\d+,\d+([eE][-+]?\d+)?$`)
	Grouped      = regexp.MustCompile(`^[-+]?\d{1,3}(([, '\x{a0}\x{202f}]\d{3})+\.\d+|([. '\x{a0}\x{202f}]\d{3})+,\d+)$`)
)

// Commas gathers what a table's numbers show of the meaning of a comma.
type Commas struct {
	doubtful  string // a number in which it could group thousands
	pointed   string // the same, with a point
	isDecimal bool
}

// Plain returns a number as Go writes it, and any other cell as it is.
func (c *Commas) Plain(cell string) string {
	cell = strings.Replace(cell, "−", "-", 1)
	whole, fraction, _ := strings.Cut(cell, ",")
	whole = strings.TrimLeft(whole, "+-")
	switch {
	case whole != "" && fraction != "" && isDigits(whole) && isDigits(fraction), DecimalComma.MatchString(cell):
		if len(fraction) == 3 && len(whole) <= 3 && whole[0] != '0' && isDigits(fraction) {
			c.doubtful = cell
		} else {
			c.isDecimal = true
		}
		return strings.Replace(cell, ",", ".", 1)
	case Grouped.MatchString(cell):
		point := strings.LastIndexAny(cell, ".,")
		c.isDecimal = c.isDecimal || cell[point] == ','
		return strings.Map(func(r rune) rune {
			if r != '-' && (r < '0' || r > '9') {
				return -1
			}
			return r
		}, cell[:point]) + "." + cell[point+1:]
	}
	return cell
}

func isDigits(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// NotePoint takes a number that has no comma. Among decimal commas, its point may group thousands.
func (c *Commas) NotePoint(cell string) {
	const grouped = len(".000")
	if at := len(cell) - grouped; c.pointed == "" && at >= 1 && at <= 3 && cell[at] == '.' && cell[0] != '0' {
		c.pointed = cell
	}
}

// Merge takes in what another part of the table showed.
func (c *Commas) Merge(other Commas) {
	c.pointed = cmp.Or(c.pointed, other.pointed)
	c.doubtful, c.isDecimal = cmp.Or(c.doubtful, other.doubtful), c.isDecimal || other.isDecimal
}

// Check returns an error if every comma could as well group thousands.
func (c *Commas) Check() error {
	if c.doubtful != "" && !c.isDecimal {
		return fmt.Errorf("the comma in %q could mark decimals or thousands: write decimals with a point, and no thousands",
			c.doubtful)
	}
	if c.pointed != "" && c.isDecimal {
		return fmt.Errorf("among decimal commas, the point in %q could mark decimals or thousands: write no thousands",
			c.pointed)
	}
	return nil
}
