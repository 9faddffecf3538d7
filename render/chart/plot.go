package chart

import (
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/somrpm/somrpm/internal/tabular"
)

// A plot is a pair of axes and the marks between them.
type plot struct {
	title  string
	legend []string      // a name for each series
	hues   []color.NRGBA // of the series, if not the usual ones
	x, y   axis
	marks  []func(frame)
}

// A frame is a plot's data area on a canvas.
type frame struct {
	canvas
	box
	x, y axis
}

func (f frame) at(x, y float64) (px, py int) {
	across, up := f.x.share(x)*float64(f.width()), f.y.share(y)*float64(f.height())
	return f.left + int(math.Round(across)), f.bottom - int(math.Round(up))
}

// curve joins points in order.
func (p *plot) curve(x, y []float64, colour color.NRGBA) {
	p.x.include(x...)
	p.y.include(y...)
	p.marks = append(p.marks, func(f frame) {
		var points []image.Point
		for i := range x {
			var point image.Point
			point.X, point.Y = f.at(x[i], y[i])
			if i == 0 || point != points[len(points)-1] {
				points = append(points, point)
			}
			if len(x) <= 30 {
				f.dot(point.X, point.Y, 7, colour)
			}
		}
		f.stroke(colour, 4, points)
	})
}

// fineCurve joins any number of points with a thin line. Of those at one place across, only the extremes matter.
func (p *plot) fineCurve(x, y []float64, colour color.NRGBA) {
	p.x.include(x...)
	p.y.include(y...)
	p.marks = append(p.marks, func(f frame) {
		var points []image.Point
		for i := 0; i < len(x); {
			across, first := f.at(x[i], y[i])
			top, bottom, last := first, first, first
			for i++; i < len(x); i++ {
				px, py := f.at(x[i], y[i])
				if px != across {
					break
				}
				top, bottom, last = min(top, py), max(bottom, py), py
			}
			points = append(points, image.Pt(across, first), image.Pt(across, top), image.Pt(across, bottom),
				image.Pt(across, last))
		}
		f.stroke(colour, 2.5, slices.Compact(points))
	})
}

// scatter draws translucent dots, no more than can be told apart.
func (p *plot) scatter(x, y []float64, colour color.NRGBA) {
	const most = 2000
	p.x.include(x...)
	p.y.include(y...)
	colour.A = 110
	p.marks = append(p.marks, func(f frame) {
		for _, i := range tabular.Spread(len(x), most) {
			px, py := f.at(x[i], y[i])
			f.dot(px, py, 4.5, colour)
		}
	})
}

func (p *plot) bar(x0, y0, x1, y1 float64, colour color.NRGBA) {
	p.x.include(x0, x1)
	p.y.include(y0, y1)
	p.marks = append(p.marks, func(f frame) {
		var b box
		b.left, b.bottom = f.at(x0, y0)
		b.right, b.top = f.at(x1, y1)
		f.fill(b, colour)
	})
}

// histogram draws the share of the values in each bin of a span that holds them all.
func (p *plot) histogram(values []float64, span axis, colour color.NRGBA) {
	const bins = 60
	var shares [bins]float64
	for _, v := range values {
		shares[min(int(span.share(v)*bins), bins-1)] += 1 / float64(len(values))
	}
	colour.A = 190
	step := (span.hi - span.lo) / bins
	for bin, share := range shares {
		if from := span.lo + float64(bin)*step; share > 0 {
			p.bar(from, 0, from+0.92*step, share, colour)
		}
	}
}

// Room for an axis's labels and title.
const (
	leftMargin   = 210
	rightMargin  = 50
	bottomMargin = 115
	titleMargin  = 85
	labelsFrom   = 80 // the part of the left margin that is not for labels
	tickRoom     = 70
)

// margin returns the room that a plot of some height needs on its left.
func (p *plot) margin(c canvas, height int) int {
	const widest = 420
	margin, y := leftMargin, p.y
	y.pad()
	for _, t := range y.ticks(height / tickRoom) {
		margin = max(margin, labelsFrom+c.textWidth(t.label, smallText))
	}
	return min(margin, widest)
}

// ticksAcross returns as many as leave a gap between their labels, and do not run off the page.
func (f frame) ticksAcross() (ticks []tick) {
	const gap = 30
	for n := f.width() / (2 * tickRoom); n >= 1; n-- {
		ticks = f.x.ticks(n)
		widest := 0
		for _, t := range ticks {
			widest = max(widest, f.textWidth(t.label, smallText))
		}
		if len(ticks) < 2 || float64(widest+gap) < float64(f.width())*(f.x.share(ticks[1].value)-f.x.share(ticks[0].value)) {
			break
		}
	}
	return slices.DeleteFunc(ticks, func(t tick) bool {
		x, _ := f.at(t.value, 0)
		return x+f.textWidth(t.label, smallText)/2 > f.right+rightMargin-4
	})
}

func (p *plot) draw(c canvas, area box, margin int) {
	f := frame{c, box{area.left + margin, area.top + 30, area.right - rightMargin, area.bottom - 60}, p.x, p.y}
	f.x.pad()
	f.y.pad()
	if p.title != "" {
		f.top = area.top + titleMargin
		c.text(c.shortened(p.title, f.width(), titleText), f.left, area.top+titleMargin/2, left, titleText, ink)
	}
	f.top += c.legend(f.box, p.keys())
	if p.x.title != "" {
		f.bottom = area.bottom - bottomMargin
		c.text(p.x.title, (f.left+f.right)/2, area.bottom-32, centre, plainText, ink)
	}
	c.upright(c.shortened(p.y.title, area.height()-20, plainText), area.left+36, (f.top+f.bottom)/2, plainText)
	for _, t := range f.y.ticks(f.height() / tickRoom) {
		_, y := f.at(f.x.lo, t.value)
		if p.y.names == nil {
			c.line(f.left, y, f.right, y, grid, 2)
		}
		c.line(f.left-10, y, f.left, y, ink, 2)
		c.text(c.shortened(t.label, margin-labelsFrom, smallText), f.left-18, y, right, smallText, ink)
	}
	for _, t := range f.ticksAcross() {
		x, _ := f.at(t.value, f.y.lo)
		c.line(x, f.bottom, x, f.bottom+10, ink, 2)
		c.text(t.label, x, f.bottom+34, centre, smallText, ink)
	}
	for _, mark := range p.marks {
		mark(f)
	}
	c.line(f.left, f.top, f.left, f.bottom, ink, 2)
	c.line(f.left, f.bottom, f.right, f.bottom, ink, 2)
}

const pageWidth = 1600

// stack returns a figure of plots one above another, each of the given height on a page of the usual width.
func stack(usualHeight int, plots ...*plot) *Figure {
	return flowing(func(width int) *Figure {
		const lowest = 480
		height := max(usualHeight*width/pageWidth, min(usualHeight, lowest))
		return &Figure{width: width, height: height * len(plots), draw: func(c canvas) {
			margin := 0
			for _, p := range plots {
				margin = max(margin, p.margin(c, height))
			}
			for i, p := range plots {
				p.draw(c, box{0, i * height, width, (i + 1) * height}, margin)
			}
		}}
	})
}

// count returns n consecutive numbers.
func count(first, n int) []float64 {
	numbers := make([]float64, n)
	for i := range numbers {
		numbers[i] = float64(first + i)
	}
	return numbers
}
