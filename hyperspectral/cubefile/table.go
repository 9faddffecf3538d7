package cubefile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/internal/cells"
)

var quoted = regexp.MustCompile(`"[^"]*"`)

// splitTable returns a text's rows of trimmed cells, without blank
// rows and comments, and with numbers as Go writes them.
func splitTable(text string, wanted int) (rows [][]string, err error) {
	var lines []string
	for text != "" {
		var line string
		line, text, _ = cells.CutLine(text)
		bare := strings.TrimSpace(line)
		isComment := strings.HasPrefix(bare, "# ") || strings.HasPrefix(bare, "%") ||
			len(lines) == 0 && strings.HasPrefix(bare, "sep=")
		if !cells.IsBlank(bare) && !isComment {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return nil, nil
	}
	// The last line decides the separator, since the first may be a title.
	last, separator := quoted.ReplaceAllString(strings.Trim(lines[len(lines)-1], " "), "x"), '\n'
	if i := slices.IndexFunc([]rune("\t;,|"), func(r rune) bool { return strings.ContainsRune(last, r) }); i >= 0 {
		separator = []rune("\t;,|")[i]
	}
	if separator == ',' {
		if separator, err = commaOrNone(lines, wanted); err != nil {
			return nil, err
		}
	}

	for _, line := range lines {
		rows = append(rows, splitLine(line, separator))
	}
	return rows, normaliseNumbers(rows)
}

// commaOrNone tells commas between columns from those within one column's names or numbers.
func commaOrNone(lines []string, wanted int) (rune, error) {
	var decimals, others, plain int
	for _, line := range lines {
		line = strings.TrimSpace(line)
		switch {
		case cells.DecimalComma.MatchString(line):
			decimals++
		case strings.Contains(quoted.ReplaceAllString(line, "x"), ","):
			others++
		default:
			plain++
		}
	}
	switch {
	case decimals > 0 && others == 0 && plain == 0 && (len(lines) > 1 || wanted != 2):
		return 0, fmt.Errorf("%q could be one number or two: write decimals with a point, or add a heading",
			strings.TrimSpace(lines[0]))
	case decimals > 0 && others == 0 && plain > 0, plain > 0 && len(lines) == wanted:
		return '\n', nil
	}
	return ',', nil
}

// splitLine takes a newline as the separator of a line that has none. Numbers may still be separated by spaces.
func splitLine(line string, separator rune) []string {
	fields, bare := strings.Fields(line), strings.TrimSpace(line)
	if strings.Contains(bare, " ") && !cells.Grouped.MatchString(bare) &&
		!slices.ContainsFunc(fields, func(field string) bool { return !isNumber(field) }) {
		return fields
	}
	if separator == '\n' {
		separator = '\x1f'
	}
	row := cells.Split(nil, line, byte(separator))
	for len(row) > 1 && row[len(row)-1] == "" {
		row = row[:len(row)-1]
	}
	return row
}

// normaliseNumbers rewrites decimal commas and grouped digits.
func normaliseNumbers(rows [][]string) error {
	var commas cells.Commas
	for _, row := range rows {
		for c, cell := range row {
			if plain := commas.Plain(cell); isNumber(plain) {
				row[c] = plain
			}
		}
	}
	return commas.Check()
}
