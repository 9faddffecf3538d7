package chart

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/somrpm/somrpm/internal/tabular"
)

// A Sheet is panels in a grid.
type Sheet struct {
	// Title, if set, is written above them all.
	Title  string
	Panels []Panel
	// Columns defaults to about the root of the number of panels. A row that is too wide for the page is wrapped.
	Columns int
	// OneScale draws equal lengths equally long in all the panels. Unless each has a PixelSize, it goes by pixels.
	OneScale bool
	// Legend is listed beneath the panels.
	Legend []Key
}

const maxPanels = 400

// Pictures is short for the Figure of a Sheet.
func Pictures(panels ...Panel) (*Figure, error) { return Sheet{Panels: panels}.Figure() }

const sheetMargin = 30

// Figure lays the sheet out.
func (s Sheet) Figure() (*Figure, error) {
	if len(s.Panels) == 0 || len(s.Panels) > maxPanels {
		return nil, fmt.Errorf("a figure takes from 1 to %d pictures, not %d", maxPanels, len(s.Panels))
	}
	isEmpty := func(p Panel) bool { return tabular.IsNil(p.Picture) || p.Picture.Bounds().Empty() }
	if slices.ContainsFunc(s.Panels, isEmpty) {
		return nil, errors.New("a panel has no picture")
	}
	s.Panels = slices.Clone(s.Panels)
	for i, p := range s.Panels {
		if p.arrange != nil {
			s.Panels[i] = p.arrange(p)
		}
	}
	return flowing(s.draw), nil
}

func (s Sheet) draw(c canvas, width int) (bottom int) {
	const gap = sheetMargin / 2
	page := box{left: sheetMargin, top: gap, right: width - sheetMargin}
	bottom = page.top + c.paragraph(s.Title, page, left, titleSize(width))
	lines, abreast := s.lines((width - sheetMargin) / (s.narrowest() + sheetMargin))
	pitch := (width - sheetMargin) / abreast
	sizes, size := s.sizes(pitch-sheetMargin), titleSize(pitch)
	for _, line := range lines {
		cellOf := func(i int) box {
			x := page.left + (i-line[0])*pitch
			return box{left: x + s.Panels[i].indent(), right: x + pitch - sheetMargin}
		}
		top := bottom // of the pictures
		for _, i := range line {
			top = max(top, bottom+textHeight(s.Panels[i].Title, cellOf(i).width(), size)+gap/2)
		}
		for _, i := range line {
			p, cell := s.Panels[i], cellOf(i)
			cell.top = top - gap/2 - textHeight(p.Title, cell.width(), size)
			c.paragraph(p.Title, cell, left, size)
			place := box{cell.left, top, cell.left + sizes[i].X, top + sizes[i].Y}
			bottom = max(bottom, c.panel(p, place, cell.right)+gap)
		}
	}
	page.top = bottom
	return bottom + c.legend(page, s.Legend) + gap
}

// titleSize suits a title to the width that it has.
func titleSize(width int) float64 {
	const forTitle, forPlain = 1200, 700
	switch {
	case width >= forTitle:
		return titleText
	case width >= forPlain:
		return plainText
	}
	return smallText
}

// narrowest is the least width in which each panel's keys can be read.
func (s Sheet) narrowest() (width int) {
	const plain, withLegend = 270, 380
	for _, p := range s.Panels {
		if width = max(width, plain+p.indent()); len(p.Legend) > 0 {
			width = max(width, withLegend)
		}
	}
	return width
}

// lines returns the numbers of the panels on each, where at most some fit abreast.
func (s Sheet) lines(most int) (lines [][]int, abreast int) {
	inRow := s.columns()
	if abreast = evenly(inRow, most); s.Columns <= 0 {
		abreast = min(inRow, max(most, 1))
		inRow = abreast
	}
	for row := range slices.Chunk(tabular.RowMajor(len(s.Panels)), inRow) {
		for line := range slices.Chunk(row, abreast) {
			if line[0] == row[0] || !s.Panels[line[0]].isGap() {
				lines = append(lines, line)
			}
		}
	}
	return lines, abreast
}

func (s Sheet) columns() int {
	switch n := len(s.Panels); {
	case s.Columns > 0:
		return min(s.Columns, n)
	case n == 3:
		return n
	default:
		return int(math.Ceil(math.Sqrt(float64(n))))
	}
}

// sizes fits each picture into a square.
func (s Sheet) sizes(side int) []image.Point {
	physical := s.OneScale && !slices.ContainsFunc(s.Panels, Panel.lacksSize)
	zooms := make([]float64, len(s.Panels))
	for i, p := range s.Panels {
		across, down := p.extent(physical)
		zooms[i] = float64(side-p.indent()) / max(across, down)
		// A whole multiple keeps the pixels equal, where little is lost by it.
		if whole := math.Floor(zooms[i]); !physical && whole >= 0.85*zooms[i] {
			zooms[i] = whole
		}
	}
	sizes := make([]image.Point, len(s.Panels))
	for i, p := range s.Panels {
		zoom := zooms[i]
		if s.OneScale {
			zoom = slices.Min(zooms)
		}
		across, down := p.extent(physical)
		sizes[i] = image.Pt(max(int(math.Round(zoom*across)), 1), max(int(math.Round(zoom*down)), 1))
	}
	return sizes
}
