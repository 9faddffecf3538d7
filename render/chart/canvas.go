package chart

import (
	"image"
	"image/color"
	"math"
	"sort"
	"unicode"

	"github.com/go-analyze/charts/chartdraw"
)

var (
	paper = color.NRGBA{255, 255, 255, 255}
	ink   = color.NRGBA{34, 34, 34, 255}
	grid  = color.NRGBA{232, 232, 232, 255}
)

// Font sizes, in points.
const (
	tinyText  = 17
	smallText = 20
	plainText = 24
	titleText = 28
)

type box struct{ left, top, right, bottom int }

func (b box) width() int  { return b.right - b.left }
func (b box) height() int { return b.bottom - b.top }

// An anchor is the share of a text's width that lies left of its place.
type anchor float64

const (
	left   anchor = 0
	centre anchor = 0.5
	right  anchor = 1
)

// A surface is a file format's way of making marks. Places are in a
// figure's own units. It may keep what it is given until the file is written.
type surface interface {
	polygon(corners []image.Point, colour color.NRGBA)
	polylines(paths [][]image.Point, width float64, colour color.NRGBA)
	dot(x, y int, radius float64, colour color.NRGBA)
	picture(place box, picture image.Image)
	write(lettering)
	measure(text string, size float64) (width int)
}

// Lettering is a line of text, whose baseline starts at a place and runs to the right, or else upwards.
type lettering struct {
	text      string
	start     image.Point
	isUpright bool
	size      float64
	colour    color.NRGBA
}

// upwards is the angle of upright lettering.
const upwards = -math.Pi / 2

// A canvas has what figures are drawn with, on any surface.
type canvas struct{ surface }

// newMeasure returns a canvas that serves only to find out how much room a drawing takes.
func newMeasure() canvas { return canvas{&vector{Renderer: chartdraw.SVG(1, 1)}} }

func (c canvas) fill(b box, colour color.NRGBA) {
	c.polygon([]image.Point{{b.left, b.top}, {b.right, b.top}, {b.right, b.bottom}, {b.left, b.bottom}}, colour)
}

func (c canvas) line(x0, y0, x1, y1 int, colour color.NRGBA, width float64) {
	c.stroke(colour, width, []image.Point{{x0, y0}, {x1, y1}})
}

// stroke joins the points of each path in order.
func (c canvas) stroke(colour color.NRGBA, width float64, paths ...[]image.Point) {
	if len(paths) > 0 && len(paths[0]) > 1 {
		c.polylines(paths, width, colour)
	}
}

// textWidth leaves room for the characters that the font lacks, which an SVG's viewer takes from another.
func (c canvas) textWidth(text string, size float64) int {
	width := c.measure(text, size)
	for _, r := range text {
		if r > unicode.MaxLatin1 && chartdraw.GetDefaultFont().Index(r) == 0 {
			width += int(0.8 * size)
		}
	}
	return width
}

// shortened cuts a text to a width.
func (c canvas) shortened(text string, width int, size float64) string {
	if c.textWidth(text, size) <= width {
		return text
	}
	runes := []rune(text)
	n := sort.Search(len(runes), func(n int) bool { return c.textWidth(string(runes[:n+1])+"…", size) > width })
	return string(runes[:n]) + "…"
}

// text writes a line whose middle is at height y.
func (c canvas) text(text string, x, y int, at anchor, size float64, colour color.NRGBA) {
	x -= int(float64(at) * float64(c.textWidth(text, size)))
	c.write(lettering{text: text, start: image.Pt(x, y+int(0.46*size)), size: size, colour: colour})
}

// upright writes a line upwards, centred on (x, y).
func (c canvas) upright(text string, x, y int, size float64) {
	y += c.textWidth(text, size) / 2
	c.write(lettering{text: text, start: image.Pt(x+int(0.46*size), y), isUpright: true, size: size, colour: ink})
}

// tint mixes a colour with the paper.
func tint(c color.NRGBA, strength float64) color.NRGBA {
	mix := func(v uint8) uint8 { return uint8(255 - strength*float64(255-v)) }
	return color.NRGBA{mix(c.R), mix(c.G), mix(c.B), 255}
}
