package chart

import (
	"image"
	"image/color"
	"math"
)

var (
	paper = color.NRGBA{255, 255, 255, 255}
	ink   = color.NRGBA{34, 34, 34, 255}
	grid  = color.NRGBA{232, 232, 232, 255}
)

type box struct{ left, top, right, bottom int }

func (b box) width() int  { return b.right - b.left }
func (b box) height() int { return b.bottom - b.top }

// A surface is a file format's way of making marks. Places are in a
// figure's own units. It may keep what it is given until the file is written.
type surface interface {
	polygon(corners []image.Point, colour color.NRGBA)
	polylines(paths [][]image.Point, width float64, colour color.NRGBA)
	dot(x, y int, radius float64, colour color.NRGBA)
	picture(place box, picture image.Image)
	write(lettering)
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

// blank is a surface that serves only to find out how much room a drawing takes.
type blank struct{}

func (blank) polygon([]image.Point, color.NRGBA)              {}
func (blank) polylines([][]image.Point, float64, color.NRGBA) {}
func (blank) dot(int, int, float64, color.NRGBA)              {}
func (blank) picture(box, image.Image)                        {}
func (blank) write(lettering)                                 {}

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

// tint mixes a colour with the paper.
func tint(c color.NRGBA, strength float64) color.NRGBA {
	mix := func(v uint8) uint8 { return uint8(255 - strength*float64(255-v)) }
	return color.NRGBA{mix(c.R), mix(c.G), mix(c.B), 255}
}
