package chart

import (
	"image"
	"image/color"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/go-analyze/charts/chartdraw"
	"golang.org/x/image/math/fixed"
)

// Font sizes. A figure's unit is never under 1/300 inch in print, so the smallest is at least 6.4 pt.
// Text that does not fit is therefore wrapped, and never shrunk.
const (
	smallText = 20
	plainText = 24
	titleText = 28
)

// unitsPerSize is the height of an em for each step of a font's size.
const unitsPerSize = 96.0 / 72

func lineHeight(size float64) int { return int(1.6 * size) }

// An anchor is the share of a text's width that lies left of its position.
type anchor float64

const (
	left   anchor = 0
	centre anchor = 0.5
	right  anchor = 1
)

// textWidth is the same in every format, so that they all have one layout. It gives a whole em to each character that
// the font lacks, which an SVG's viewer takes from another.
func textWidth(text string, size float64) int {
	font := chartdraw.GetDefaultFont()
	em, width := fixed.Int26_6(font.FUnitsPerEm()), fixed.Int26_6(0)
	for _, r := range strings.TrimRight(text, " ") {
		if glyph := font.Index(r); glyph != 0 {
			width += font.HMetric(em, glyph).AdvanceWidth
		} else {
			width += em
		}
	}
	return int(math.Ceil(size * unitsPerSize * float64(width) / float64(em)))
}

// widestOf is for small text.
func widestOf(texts []string) (widest int) {
	for _, text := range texts {
		widest = max(widest, textWidth(text, smallText))
	}
	return widest
}

// shortened cuts a text to a width.
func shortened(text string, width int, size float64) string {
	if textWidth(text, size) <= width {
		return text
	}
	runes := []rune(text)
	n := sort.Search(len(runes), func(n int) bool { return textWidth(string(runes[:n+1])+"…", size) > width })
	return string(runes[:n]) + "…"
}

// wrapped breaks a text into lines, between words if it can. A line keeps the space at which it was broken.
func wrapped(text string, width int, size float64) (lines []string) {
	const mostLines = 8
	for rest := []rune(text); len(rest) > 0; {
		if len(lines) == mostLines-1 {
			return append(lines, shortened(string(rest), width, size))
		}
		fitting := sort.Search(len(rest), func(n int) bool { return textWidth(string(rest[:n+1]), size) > width })
		line := string(rest[:max(fitting, 1)])
		if fitting < len(rest) {
			line = upToABreak(line)
		}
		lines, rest = append(lines, line), rest[len([]rune(line)):]
	}
	return lines
}

// upToABreak ends a full line after a late colon or comma, or else after its last word.
func upToABreak(line string) string {
	if pause := max(strings.LastIndex(line, ": "), strings.LastIndex(line, ", ")); pause > len(line)/2 {
		return line[:pause+len(": ")]
	}
	if end := strings.LastIndexAny(line, " _"); end > 0 {
		return line[:end+1]
	}
	return line
}

func textHeight(text string, width int, size float64) int {
	return len(wrapped(text, width, size)) * lineHeight(size)
}

// text writes a line whose middle is at height y.
func (c canvas) text(text string, x, y int, at anchor, size float64, colour color.NRGBA) {
	x -= int(float64(at) * float64(textWidth(text, size)))
	c.write(lettering{text: text, start: image.Pt(x, y+int(0.46*size)), size: size, colour: colour})
}

// paragraph wraps a text from the top of an area, and returns the height that it took.
func (c canvas) paragraph(text string, area box, at anchor, size float64) (height int) {
	x := area.left + int(float64(at)*float64(area.width()))
	for _, line := range wrapped(text, area.width(), size) {
		c.text(line, x, area.top+height+lineHeight(size)/2, at, size, ink)
		height += lineHeight(size)
	}
	return height
}

// rowLabel wraps a text between two sides, against the right one, with its middle at height y.
func (c canvas) rowLabel(text string, from, to, y int) {
	c.paragraph(text, box{left: from, top: y - textHeight(text, to-from, smallText)/2, right: to}, right, smallText)
}

// upright writes a line upwards, centred on (x, y).
func (c canvas) upright(text string, x, y int, size float64) {
	y += textWidth(text, size) / 2
	c.write(lettering{text: text, start: image.Pt(x+int(0.46*size), y), isUpright: true, size: size, colour: ink})
}

// A crowd is the room that the marks and labels of a plot have taken.
type crowd []image.Rectangle

// label writes a text from a position if it stays in an area and hides nothing, and reports whether it did.
func (taken *crowd) label(c canvas, text string, x, y int, area box) bool {
	const gap = 5
	half := lineHeight(smallText) / 2
	room := image.Rect(x-gap, y-half, x+textWidth(text, smallText)+gap, y+half)
	if room.Min.X < area.left || room.Max.X > area.right || slices.ContainsFunc(*taken, room.Overlaps) {
		return false
	}
	c.text(text, x, y, left, smallText, ink)
	*taken = append(*taken, room)
	return true
}

// dot draws one, and keeps labels off it.
func (taken *crowd) dot(c canvas, x, y, radius int, colour color.NRGBA) {
	c.dot(x, y, float64(radius), colour)
	*taken = append(*taken, image.Rect(x-radius, y-radius, x+radius, y+radius))
}

// labelBeside tries the right of a dot, and then its left.
func (taken *crowd) labelBeside(f frame, text string, x, y int) {
	const gap = 18
	area := box{left: f.left, right: f.right + rightMargin}
	_ = taken.label(f.canvas, text, x+gap, y, area) ||
		taken.label(f.canvas, text, x-gap-textWidth(text, smallText), y, area)
}
