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

const (
	rightMargin = 50
	tickLength  = 10
	tickRoom    = 70
	// labelRoom is what lies between an axis and its labels, and beyond them.
	labelRoom = tickLength + 8
)

// yTitle returns the lines of the title beside axes of some height.
func (p *plot) yTitle(height int, size float64) []string {
	const overhang = 40
	return wrapped(p.y.title, height+overhang, size)
}

// margin returns the room that axes of some height need on their left.
func (p *plot) margin(width, height int) int {
	size, y := axisTitleSize(width), p.y
	y.pad()
	title := len(p.yTitle(height, size))*lineHeight(size) + tickLength
	return title + min(widestOf(labelsOf(y.ticks(height/tickRoom))), width/3) + 2*labelRoom
}

func axisTitleSize(width int) float64 { return min(titleSize(width), plainText) }

// leastHeight is that of axes whose named rows are clear of each other.
func (p *plot) leastHeight(width int) (height int) {
	y := p.y
	y.pad()
	for i := 1; i < len(y.names); i++ {
		above, below := y.names[i-1], y.names[i]
		room := (textHeight(above.label, width/3, smallText)+textHeight(below.label, width/3, smallText))/2 + 4
		height = max(height, int(float64(room)/math.Abs(y.share(above.value)-y.share(below.value))))
	}
	return height
}

// ticksAcross returns as many as leave a gap between their labels, and do not run off the page.
func (f frame) ticksAcross() (ticks []tick) {
	const gap = 30
	if f.x.names != nil {
		return f.x.names
	}
	for n := max(f.width()/(2*tickRoom), 1); n >= 1; n-- {
		if ticks = f.x.ticks(n); len(ticks) < 2 || widestOf(labelsOf(ticks))+gap < f.pitch(ticks) {
			break
		}
	}
	free := math.MinInt
	return slices.DeleteFunc(ticks, func(t tick) bool {
		x, _ := f.at(t.value, 0)
		half := textWidth(t.label, smallText) / 2
		if x-half < free || x+half > f.right+rightMargin-4 {
			return true
		}
		free = x + half + gap/2
		return false
	})
}

// pitch returns the distance across from one tick to the next.
func (f frame) pitch(ticks []tick) int {
	if len(ticks) < 2 {
		return f.width()
	}
	return int(float64(f.width()) * (f.x.share(ticks[1].value) - f.x.share(ticks[0].value)))
}

// draw gives the axes a height, and a margin on their left, from the top of an area. It returns the plot's bottom.
func (p *plot) draw(c canvas, area box, margin, height int) (bottom int) {
	const gap = 16
	f := frame{c, box{left: area.left + margin, top: area.top + gap, right: area.right - rightMargin}, p.x, p.y}
	f.x.pad()
	f.y.pad()
	size := axisTitleSize(area.width())
	f.top += c.paragraph(p.title, f.box, left, titleSize(area.width())) + gap/2
	f.top += c.legend(f.box, p.keys()) + gap
	f.bottom = f.top + height

	across := f.ticksAcross()
	labelWidth, labelHeight := area.width(), 0
	if f.x.names != nil {
		labelWidth = f.pitch(across) - gap
	}
	for _, t := range across {
		labelHeight = max(labelHeight, textHeight(t.label, labelWidth, smallText))
	}
	beneath := box{left: f.left, top: f.bottom + labelRoom + labelHeight + gap/2, right: f.right}
	bottom = beneath.top + c.paragraph(p.x.title, beneath, centre, size) + gap
	for i, line := range p.yTitle(height, size) {
		c.upright(line, area.left+labelRoom+(2*i+1)*lineHeight(size)/2, f.top+height/2, size)
	}
	for _, t := range f.y.ticks(height / tickRoom) {
		_, y := f.at(f.x.lo, t.value)
		if p.y.names == nil || p.y.isLog {
			c.line(f.left, y, f.right, y, grid, 2)
		}
		c.line(f.left-tickLength, y, f.left, y, ink, 2)
		c.rowLabel(t.label, f.left-labelRoom-area.width()/3, f.left-labelRoom, y)
	}
	for _, t := range across {
		x, _ := f.at(t.value, f.y.lo)
		c.line(x, f.bottom, x, f.bottom+tickLength, ink, 2)
		label := box{left: x - labelWidth/2, top: f.bottom + labelRoom}
		label.right = label.left + labelWidth
		c.paragraph(t.label, label, centre, smallText)
	}
	for _, mark := range p.marks {
		mark(f)
	}
	c.line(f.left, f.top, f.left, f.bottom, ink, 2)
	c.line(f.left, f.bottom, f.right, f.bottom, ink, 2)
	return bottom
}

// stack returns a figure of plots one above another, whose axes have the given height on a page of the usual width.
func stack(usualHeight int, plots ...*plot) *Figure {
	return flowing(func(c canvas, width int) int {
		const lowest = 320
		return c.plots(plots, 1, width, max(usualHeight*width/pageWidth, min(usualHeight, lowest)))
	})
}

// plots draws some abreast, with their axes in line, and returns the height that they took.
func (c canvas) plots(plots []*plot, abreast, width, height int) (bottom int) {
	width /= abreast
	margin := 0
	for _, p := range plots {
		height = max(height, p.leastHeight(width))
	}
	for _, p := range plots {
		margin = max(margin, p.margin(width, height))
	}
	for line := range slices.Chunk(plots, abreast) {
		heading := func(p *plot) int { return textHeight(p.title, width-margin-rightMargin, titleSize(width)) }
		top, level := bottom, bottom // of the line, and of the foot of its titles
		for _, p := range line {
			level = max(level, top+heading(p))
		}
		for i, p := range line {
			area := box{left: i * width, top: level - heading(p), right: (i + 1) * width}
			bottom = max(bottom, p.draw(c, area, margin, height))
		}
	}
	return bottom
}

// count returns n consecutive numbers.
func count(first, n int) []float64 {
	numbers := make([]float64, n)
	for i := range numbers {
		numbers[i] = float64(first + i)
	}
	return numbers
}
