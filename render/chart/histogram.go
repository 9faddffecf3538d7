package chart

import (
	"cmp"
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/somcell"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/som"
)

// Histogram shows how many pixels each neuron wins, with a key. With no ramp, a cell
// has its neuron's colour, and its area shows the count. With one, its colour does.
func Histogram(m *somrpm.SOMRPMModel, view somrpm.View, ramp render.Ramp) (*Figure, error) {
	palette, err := m.Palette(view)
	if err := cmp.Or(err, ramp.Check()); err != nil {
		return nil, err
	}
	shown, err := m.Image(view.Image)
	if err != nil {
		return nil, err
	}
	counts, err := shown.Counts(view.Region)
	if err != nil {
		return nil, err
	}
	title := ofSample(sampleOf(shown.Info()), "Pixels in each neuron")
	lattice, full := m.SOM.Lattice, somcell.FullCount(counts)
	scale := render.Scale{High: math.Round(full), Ramp: ramp, Unit: "Pixels"}
	scale.IsClipped = float64(slices.Max(counts)) > full
	_, down := lattice.Position(lattice.Len() - 1)
	return flowing(func(c canvas, width int) int {
		const widestCell, widestBar, gap = 150, 500, 20
		page := box{left: sheetMargin, top: sheetMargin / 2, right: width - sheetMargin}
		top := page.top + c.paragraph(title, page, left, titleSize(width))
		unit := min(float64(page.width())/max(float64(lattice.Cols)+0.5, down+1.2), widestCell)
		for k, n := range counts {
			x, y := lattice.Position(k)
			cell := cellAt{c, lattice, sheetMargin + (x+0.5)*unit, float64(top) + (y+0.6)*unit, unit}
			if ramp != "" {
				cell.fill(1, scale.Colour(float64(n)))
			} else {
				cell.holding(float64(n)/full, palette[k])
			}
		}
		page.top = top + int(unit*(down+1.2)) + gap
		if ramp != "" {
			page.right = page.left + widestBar
			return page.top + c.colourBar(page, scale) + gap
		}
		first := cellAt{c, lattice, sheetMargin + unit/2, float64(page.top) + 0.6*unit, unit}
		return first.key(scale, page.right) + gap
	}), nil
}

// A cellAt is one of a lattice's cells on a canvas.
type cellAt struct {
	canvas
	lattice    som.Lattice
	x, y, unit float64
}

func (c cellAt) fill(size float64, colour color.NRGBA) {
	const hairline = 0.96
	var corners []image.Point
	for _, corner := range somcell.Outline(c.lattice) {
		reach := hairline * size * c.unit
		corners = append(corners, image.Pt(int(math.Round(c.x+reach*corner[0])), int(math.Round(c.y+reach*corner[1]))))
	}
	c.polygon(corners, colour)
}

// holding colours a share of the cell's area.
func (c cellAt) holding(share float64, colour color.NRGBA) {
	c.fill(1, tint(ink, 0.07))
	if share > 0 && colour.A != 0 {
		c.fill(math.Sqrt(min(share, 1)), colour)
	}
}

// key shows the cells of a few counts, from this one rightwards as far as an edge. It returns their bottom.
func (c cellAt) key(scale render.Scale, edge int) (bottom int) {
	const gap = 36
	cell, pitch := c, max(1.2*c.unit, float64(lineHeight(smallText)))
	counts := []float64{roundDown(max(scale.High/12, 1)), roundDown(max(scale.High/2, 1)), scale.High}
	for _, n := range slices.Compact(counts) {
		label := humanize.Comma(int64(n))
		if n == scale.High && scale.IsClipped {
			label = "≥ " + label
		}
		width := 1.2*c.unit + float64(textWidth(label, smallText))
		if cell.x+width-c.unit/2 > float64(edge) {
			cell.x, cell.y = c.x, cell.y+pitch
		}
		cell.holding(n/scale.High, tint(ink, 0.7))
		c.text(label, int(cell.x+0.6*c.unit)+6, int(cell.y), left, smallText, ink)
		cell.x += width + gap
	}
	return int(cell.y + pitch/2)
}
