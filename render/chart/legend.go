package chart

import (
	"image/color"

	"github.com/somrpm/somrpm/internal/colours"
)

// A Key says what a colour stands for.
type Key struct {
	Name   string
	Colour color.NRGBA
}

// legend lists keys in rows from the top of an area, and returns the height that they took.
func (c canvas) legend(area box, keys []Key) (height int) {
	const rowHeight, swatch, widest = 40, 22, 500
	x := area.right
	for _, key := range keys {
		name := c.shortened(key.Name, widest, smallText)
		if key.Colour.A == 0 { // a note on what is not drawn, which may fill a row
			name = c.shortened(key.Name, area.right-area.left-swatch-12, smallText)
		}
		width := swatch + 12 + c.textWidth(name, smallText)
		if x+width > area.right {
			x, height = area.left, height+rowHeight
		}
		top := area.top + height - rowHeight
		c.fill(box{x, top, x + swatch, top + swatch}, key.Colour)
		c.text(name, x+swatch+12, top+swatch/2, left, smallText, ink)
		x += width + 36
	}
	return height
}

func (p *plot) hue(series int) color.NRGBA {
	if series < len(p.hues) {
		return p.hues[series]
	}
	return colours.Series(series)
}

func (p *plot) keys() (keys []Key) {
	for i, name := range p.legend {
		keys = append(keys, Key{name, p.hue(i)})
	}
	return keys
}
