package design

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/internal/cells"
	"github.com/somrpm/somrpm/internal/fault"
)

// Load reads a table with the columns sample, group and perhaps batch or pair, as a spreadsheet saves it.
func Load(path string) (Design, error) {
	const mostBytes = 1 << 20
	text, err := cells.ReadFile(path, mostBytes)
	if err != nil {
		return nil, fault.Named(path, err)
	}
	d, err := parse(text)
	if err != nil {
		return nil, fault.Named(path, err)
	}
	return d, nil
}

func parse(text string) (d Design, err error) {
	var h *header
	for number := 1; text != "" && err == nil; number++ {
		var line string
		switch line, text, _ = cells.CutLine(text); {
		case cells.IsBlank(line):
		case h == nil: // a title may come first
			h, err = headerOf(line)
		default:
			s := h.sampleOf(line)
			if d, err = append(d, s), cells.CheckText(s.Name, s.Group, s.Batch); s.Name == "" || s.Group == "" {
				err = fmt.Errorf("line %d, %q, lacks a sample or a group", number, line)
			}
		}
	}
	if err == nil && d == nil {
		err = errors.New("a design has the headings sample, group and perhaps batch, and then a line for each sample")
	}
	return d, err
}

// A header has the place of each column, or −1.
type header struct {
	separator          byte
	name, group, batch int
}

// headerOf returns nil for a line that is not one.
func headerOf(line string) (*header, error) {
	for _, separator := range []byte(",;\t| ") {
		headings := cells.Split(nil, strings.ToLower(line), separator)
		h := &header{separator, slices.Index(headings, "sample"), slices.Index(headings, "group"), -1}
		if h.name < 0 || h.group < 0 || separator == ' ' && len(headings) > 3 {
			continue
		}
		for i, heading := range headings {
			if heading != "batch" && heading != "pair" {
				continue
			}
			if h.batch >= 0 {
				return nil, errors.New("it can have one column of batches or of pairs: pairs within batches allow for both")
			}
			h.batch = i
		}
		return h, nil
	}
	return nil, nil
}

func (h *header) sampleOf(line string) Sample {
	row := cells.Split(nil, line, h.separator)
	cell := func(i int) string {
		if i < 0 || i >= len(row) {
			return ""
		}
		return row[i]
	}
	plain := func(text string) string { return strings.Join(strings.Fields(text), " ") } // of any kind of space
	return Sample{cell(h.name), plain(cell(h.group)), plain(cell(h.batch))}
}
