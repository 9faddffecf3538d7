package cubefile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/internal/cells"
	"github.com/somrpm/somrpm/internal/fault"
)

const maxListBytes = 64 << 20

// loadLabels reads a label for each of a cube's channels from a text or CSV
// file. They form one row, or a column: the one headed as m/z, wavelength,
// label or the like, or else the only one that is not a running number.
func loadLabels(path string, channels int) ([]string, error) {
	labels, err := readList(path, channels)
	if err == nil && len(labels) != channels {
		err = fmt.Errorf("it has %d labels, but the cube has %d channels", len(labels), channels)
	}
	if err != nil {
		return nil, fault.Named(path, err)
	}
	return labels, nil
}

// loadMasses reads m/z values from the same kinds of file.
func loadMasses(path string) ([]float64, error) {
	list, err := readList(path, 0)
	if err != nil {
		return nil, fault.Named(path, err)
	}
	peaks := make([]float64, len(list))
	for i, cell := range list {
		if peaks[i], err = strconv.ParseFloat(cell, 64); err != nil {
			return nil, fault.Named(path, fmt.Errorf("peak %d is %q, which is not a number such as 184.07", i+1, cell))
		}
	}
	return peaks, nil
}

// readList returns one list from a file. wanted is its length, or 0 if that is not known.
func readList(path string, wanted int) ([]string, error) {
	rows, err := readTable(path, wanted)
	if err != nil {
		return nil, err
	}
	list, err := pickList(rows, wanted)
	if err != nil || wanted > 0 && len(list) != wanted { // which bytes that are not text may well explain
		return list, cmp.Or(cells.CheckText(slices.Concat(rows...)...), err)
	}
	return list, cells.CheckText(list...)
}

// readTable returns a file's cells.
func readTable(path string, wanted int) ([][]string, error) {
	text, err := cells.ReadFile(path, maxListBytes)
	if err != nil {
		return nil, err
	}
	return splitTable(text, wanted)
}

var (
	massHeading = regexp.MustCompile(
		`(?i)^((cent(er|re|roid)|peak|exact|observed|measured|theoretical|average|mean)[ _]?)?` +
			`(m ?/? ?z(med)?|mass(es)?|centroid|cent(er|re)|position|wave(length|number)s?)` +
			`( values?)?([ _]*(in |/ ?)?[(\[]?(da|u|amu|th|m/z|nm|[uµ]m|cm-1)[)\]]?)?$`,
	)
	bareMZ       = regexp.MustCompile(`(?i)^m ?/? ?z`)
	anyMZ        = regexp.MustCompile(`(?i)m ?/? ?z`)
	plainWord    = regexp.MustCompile(`(?i)^(mass|position|cent(er|re))$`)
	unitHeading  = regexp.MustCompile(`(?i)^[(\[]?(da|u|amu|th|m/z|nm|[uµ]m|cm-1)[)\]]?$`)
	labelHeading = regexp.MustCompile(`(?i)^(labels?|names?|peaks?|ions?|assignments?|pk_lbls)$`)
)

func isNumber(cell string) bool {
	_, err := strconv.ParseFloat(cell, 64)
	return err == nil
}

func pickList(rows [][]string, wanted int) ([]string, error) {
	if len(rows) > 1 && isNumbering(rows[0], len(rows) == wanted) {
		return pickFrom(rows[1:], rows[0], wanted)
	}
	// A title or heading is whatever precedes the rows that have numbers; in a list of names, whatever is left over.
	start := slices.IndexFunc(rows, func(row []string) bool { return slices.ContainsFunc(row, isNumber) })
	isHeading := func(row []string) bool {
		return !slices.ContainsFunc(row, isNumber) &&
			(slices.ContainsFunc(row, massHeading.MatchString) || slices.ContainsFunc(row, labelHeading.MatchString))
	}
	heading := slices.IndexFunc(rows[:min(len(rows), 30)], isHeading)
	mixed := start < 0 || start-heading-1 >= len(rows)-start ||
		slices.ContainsFunc(rows[start:], func(row []string) bool { return !slices.ContainsFunc(row, isNumber) })
	switch {
	case mixed && len(rows) == wanted && !isSureHeading(rows[0][0]):
		heading, start = -1, 0
	case heading >= 0 && (heading < len(rows)-1 || len(rows[heading]) == 1):
		start = heading + 1
		if start < len(rows) && slices.ContainsFunc(rows[start], unitHeading.MatchString) &&
			!slices.ContainsFunc(rows[start], isNumber) {
			start++
		}
	case mixed:
		heading, start = -1, 0
	}
	body := rows[start:]
	switch {
	case len(body) == 0:
		return nil, errors.New("it holds no values")
	case len(body) == 1 && heading < 0 && wanted != 1:
		if row := body[0]; massHeading.MatchString(row[0]) && len(row) != wanted {
			return row[1:], nil
		}
		return body[0], nil
	}
	var headings []string
	if heading >= 0 {
		headings = rows[heading]
	} else if start > 0 && len(rows[start-1]) > 1 {
		headings = rows[start-1]
	}
	return pickFrom(body, headings, wanted)
}

// isNumbering recognises the heading that pandas gives unnamed columns: 0, 1, …, after an empty cell for any index.
func isNumbering(row []string, isNeeded bool) bool {
	if len(row) < 2 || row[0] != "" {
		return slices.Equal(row, []string{"0"}) && !isNeeded
	}
	for i, cell := range row[1:] {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

// isSureHeading is for words that no channel is named by, as one may be by "mass" or "position".
func isSureHeading(cell string) bool {
	return labelHeading.MatchString(cell) || massHeading.MatchString(cell) && !plainWord.MatchString(cell)
}

func pickFrom(body [][]string, headings []string, wanted int) ([]string, error) {
	c, err := pickColumn(body, headings, wanted == 0)
	if err != nil {
		return nil, err
	}
	return column(body, c)
}

// pickColumn goes by the headings. Without any, it takes the first column of interest.
func pickColumn(rows [][]string, headings []string, onlyNumbers bool) (int, error) {
	// A table may have both a molecule's mass and its ion's m/z, so the most definite heading wins.
	for _, kind := range []*regexp.Regexp{bareMZ, anyMZ, massHeading} {
		isOfKind := func(heading string) bool { return massHeading.MatchString(heading) && kind.MatchString(heading) }
		c := slices.IndexFunc(headings, isOfKind)
		if c >= 0 && slices.ContainsFunc(headings[c+1:], isOfKind) {
			return 0, unclear(headings)
		} else if c >= 0 {
			return c, nil
		}
	}
	var candidates []int
	for c, cell := range rows[0] {
		if isOfInterest(rows, c) && (isNumber(cell) || !onlyNumbers) {
			if c < len(headings) && labelHeading.MatchString(headings[c]) && !isNumber(cell) {
				return c, nil
			}
			candidates = append(candidates, c)
		}
	}
	switch {
	case len(candidates) == 0:
		return len(rows[0]) - 1, nil
	case len(candidates) > 1 && headings != nil:
		return 0, unclear(headings)
	}
	return candidates[0], nil
}

func unclear(headings []string) error {
	return fmt.Errorf("it is not clear which of the columns %q is meant: head just one m/z, wavelength or label", headings)
}

func column(rows [][]string, c int) (list []string, err error) {
	for _, row := range rows {
		if c >= len(row) {
			return nil, fmt.Errorf("the row %q has no column %d", strings.Join(row, " "), c+1)
		}
		list = append(list, row[c])
	}
	return list, nil
}

// isOfInterest passes over a column that is empty, or that counts the rows.
func isOfInterest(rows [][]string, c int) bool {
	first, err := strconv.Atoi(rows[0][c])
	counts, empty := err == nil && (first == 0 || first == 1), true
	for i, row := range rows {
		if c < len(row) {
			counts, empty = counts && row[c] == strconv.Itoa(first+i), empty && row[c] == ""
		}
		if !counts && !empty {
			return true
		}
	}
	return false
}
