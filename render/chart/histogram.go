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
	const title = "Pixels in each neuron"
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
	lattice, full := m.SOM.Lattice, somcell.FullCount(counts)
	scale := render.Scale{High: math.Round(full), Ramp: ramp, IsClipped: float64(slices.Max(counts)) > full}
	_, down := lattice.Position(lattice.Len() - 1)
	return flowing(func(width int) *Figure {
		const widestCell, keyGap = 150, 40
		unit := min(float64(width-2*sheetMargin)/max(float64(lattice.Cols)+0.5, down+1.2), widestCell)
		keyTop := panelTitleHeight + int(unit*(down+1.2)) + keyGap/2
		return &Figure{width: width, height: keyTop + max(int(1.2*unit), barHeight) + keyGap/2, draw: func(c canvas) {
			c.text(title, sheetMargin, panelTitleHeight-24, left, titleText, ink)
			for k, n := range counts {
				x, y := lattice.Position(k)
				cell := cellAt{c, lattice, sheetMargin + (x+0.5)*unit, panelTitleHeight + (y+0.6)*unit, unit}
				if ramp != "" {
					cell.fill(1, scale.Colour(float64(n)))
				} else {
					cell.holding(float64(n)/full, palette[k])
				}
			}
			if ramp != "" {
				c.colourBar(box{sheetMargin, keyTop, sheetMargin + 500, keyTop + 18}, scale)
				return
			}
			cellAt{c, lattice, sheetMargin + unit/2, float64(keyTop) + 0.6*unit, unit}.key(scale)
		}}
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

// key shows the cells of a few counts, from this one rightwards.
func (c cellAt) key(scale render.Scale) {
	cell := c
	for _, n := range slices.Compact([]float64{roundDown(max(scale.High/12, 1)), roundDown(max(scale.High/2, 1)), scale.High}) {
		label := humanize.Comma(int64(n))
		if n == scale.High && scale.IsClipped {
			label = "≥ " + label
		}
		cell.holding(n/scale.High, tint(ink, 0.7))
		c.text(label, int(cell.x+0.6*c.unit)+6, int(c.y), left, smallText, ink)
		cell.x += 1.2*c.unit + float64(c.textWidth(label, smallText)) + 36
	}
}
