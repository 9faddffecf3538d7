package chart

import (
	"image/color"

	"github.com/somrpm/somrpm/internal/colours"
)

// A Key says what a colour stands for.
type Key struct {
	Name   string
	Colour color.NRGBA

	isOutline bool // its swatch is hollow, so that it is not taken for an area of that colour
}

func namesOf(keys []Key) (names []string) {
	for _, key := range keys {
		names = append(names, key.Name)
	}
	return names
}

const swatchSide = 22

func (c canvas) swatch(x, middle int, colour color.NRGBA) {
	c.fill(box{x, middle - swatchSide/2, x + swatchSide, middle + swatchSide/2}, colour)
}

// legend lists keys in rows from the top of an area, and returns the height that they took.
func (c canvas) legend(area box, keys []Key) (height int) {
	const indent, across, down = swatchSide + 12, 36, 6
	x, top := area.left, area.top
	for _, key := range keys {
		width := indent + textWidth(key.Name, smallText)
		if x > area.left && x+width > area.right {
			x, top = area.left, area.top+height
		}
		c.swatch(x, top+lineHeight(smallText)/2, key.Colour)
		name := box{left: x + indent, top: top, right: area.right}
		height = top - area.top + max(c.paragraph(key.Name, name, left, smallText), lineHeight(smallText)) + down
		if key.isOutline {
			const half, rim = swatchSide / 2, 7
			middle := top + lineHeight(smallText)/2
			c.fill(box{x + rim, middle - half + rim, x + swatchSide - rim, middle + half - rim}, paper)
		}
		x += width + across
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
		keys = append(keys, Key{Name: name, Colour: p.hue(i)})
	}
	return keys
}
