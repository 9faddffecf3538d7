package chart

import "slices"

// A matrix is a table of coloured cells. Columns that do not fit the page continue in a further block beneath.
type matrix struct {
	title string
	// rows have a swatch unless their colour is transparent.
	rows    []Key
	columns []string
	// rowTitle, columnTitle and note may be empty.
	rowTitle, columnTitle, note string
	widestCell, cellHeight      int
	cell                        func(c canvas, b box, row, column int)
}

const (
	narrowestCell = 78 // which holds "−99.0" or "100%"
	roomyCell     = 150
)

func (m matrix) draw(c canvas, width int) (bottom int) {
	const swatchRoom, gap = 46, 16
	page := box{left: sheetMargin, top: sheetMargin / 2, right: width - sheetMargin}
	bottom = page.top + c.paragraph(m.title, page, left, titleSize(width)) + gap
	labels := box{left: page.left}
	if m.rowTitle != "" {
		labels.left += lineHeight(plainText) + gap
	}
	labels.right = labels.left + min(widestOf(namesOf(m.rows)), width/4)
	cells := box{left: labels.right + gap, right: page.right}
	if slices.ContainsFunc(m.rows, func(row Key) bool { return row.Colour.A != 0 }) {
		cells.left = labels.right + swatchRoom
	}
	abreast := evenly(len(m.columns), cells.width()/narrowestCell)
	cellWidth := min(cells.width()/abreast, m.widestCell)
	cellHeight := min(m.cellHeight, cellWidth)
	for _, row := range m.rows {
		cellHeight = max(cellHeight, textHeight(row.Name, labels.width(), smallText))
	}
	cells.right = cells.left + abreast*cellWidth
	for first := 0; first < len(m.columns); first += abreast {
		columns := m.columns[first:min(first+abreast, len(m.columns))]
		c.upright(m.rowTitle, page.left+lineHeight(plainText)/2, bottom+cellHeight*len(m.rows)/2, plainText)
		for i, row := range m.rows {
			middle := bottom + cellHeight/2
			if row.Colour.A != 0 {
				c.swatch(labels.right+12, middle, row.Colour)
			}
			c.rowLabel(row.Name, labels.left, labels.right, middle)
			for j := range columns {
				x := cells.left + j*cellWidth
				m.cell(c, box{x, bottom, x + cellWidth, bottom + cellHeight}, i, first+j)
			}
			bottom += cellHeight
		}
		bottom += c.columnLabels(columns, cells.left, bottom+gap/2, cellWidth) + 2*gap
	}
	cells.top = bottom - gap
	page.top = cells.top + c.paragraph(m.columnTitle, cells, centre, plainText) + gap
	return page.top + c.paragraph(m.note, page, left, smallText) + gap
}

// columnLabels are level beneath roomy cells, and else upright. It returns the height that they took.
func (c canvas) columnLabels(labels []string, x, top, cellWidth int) (height int) {
	const longest, gap = 520, 6
	for _, label := range labels {
		if cellWidth >= roomyCell {
			area := box{left: x + gap, top: top, right: x + cellWidth - gap}
			height = max(height, c.paragraph(label, area, centre, smallText))
		} else {
			label = shortened(label, longest, smallText)
			c.upright(label, x+cellWidth/2, top+gap+textWidth(label, smallText)/2, smallText)
			height = max(height, gap+textWidth(label, smallText))
		}
		x += cellWidth
	}
	return height
}

// evenly returns how many of n things go on each of the fewest lines that hold at most some number.
func evenly(n, most int) int {
	lines := (n-1)/max(most, 1) + 1
	return (n-1)/lines + 1
}
