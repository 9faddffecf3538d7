package chart

import (
	"fmt"
	"image"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/somrpm/somrpm/render"
)

// A Panel is a picture with its title.
type Panel struct {
	Title   string
	Picture image.Image
	// Scale, if set, adds a colour bar, and Legend a key.
	Scale  *render.Scale
	Legend []Key
	// PixelSize, in metres, adds a scale bar. With a PixelHeight too, pixels are drawn in that proportion.
	PixelSize, PixelHeight float64

	outlines []outline
	unitless bool // the pixel's sides give only a proportion
	// side, if set, is an axis that runs down the picture's left.
	side *axis
	note string
	// arrange, if set, turns a picture that would be a sliver into what a figure shows.
	arrange func(Panel) Panel
}

// rearranged returns a panel of some size, each of whose pixels is one of this panel's, or lies outside it.
func (p Panel) rearranged(size image.Point, source func(x, y int) image.Point) Panel {
	from, outlines := p.Picture, p.outlines
	picture := image.NewNRGBA(image.Rectangle{Max: size})
	for y := range size.Y {
		for x := range size.X {
			at := source(x, y)
			picture.Set(x, y, from.At(at.X, at.Y))
		}
	}
	p.Picture, p.outlines = picture, nil
	for _, o := range outlines {
		p.outlines = append(p.outlines, outline{o.Colour, func(x, y int) bool {
			at := source(x, y)
			return at.In(from.Bounds()) && o.Has(at.X, at.Y)
		}})
	}
	return p
}

// folded lays a table's one column out in lines, as text is read.
func folded(p Panel) Panel {
	rows := p.Picture.Bounds().Dy()
	abreast := int(roundDown(2 * math.Sqrt(float64(rows))))
	lines := (rows-1)/abreast + 1
	p = p.rearranged(image.Pt(abreast, lines), func(x, y int) image.Point { return image.Pt(0, y*abreast+x) })
	p.side = &axis{title: "Row", lo: -0.5, hi: float64(lines) - 0.5, whole: true}
	const mostTicks = 5
	for _, t := range p.side.ticks(mostTicks) {
		p.side.names = append(p.side.names, tick{t.value, fmt.Sprint(int(t.value) * abreast)})
	}
	p.PixelSize, p.note = 0, fmt.Sprintf("Each cell is a row of the table, %d to a line", abreast)
	return p
}

// extent returns the picture's width and height: in metres if physical is set, and else in its pixels' widths.
func (p Panel) extent(physical bool) (across, down float64) {
	across, down = float64(p.Picture.Bounds().Dx()), float64(p.Picture.Bounds().Dy())
	if p.PixelSize > 0 && p.PixelHeight > 0 {
		down *= p.PixelHeight / p.PixelSize
	}
	if physical {
		return across * p.PixelSize, down * p.PixelSize
	}
	return across, down
}

// isGap reports whether the panel is an untitled single pixel, which only leaves room in a sheet.
func (p Panel) isGap() bool { return p.Title == "" && p.Picture.Bounds().Size() == image.Pt(1, 1) }

func (p Panel) lacksSize() bool { return p.PixelSize <= 0 && !p.isGap() }

func (p Panel) hasScaleBar() bool { return p.PixelSize > 0 && !p.unitless }

const (
	sideTickRoom = 56
	sideTicks    = 6 // at most
)

// indent is the room for any axis at the side.
func (p Panel) indent() int {
	if p.side == nil {
		return 0
	}
	return lineHeight(smallText) + widestOf(labelsOf(p.side.ticks(sideTicks))) + 2*tickLength + 8
}

// panel draws a picture at its place, and its keys beneath, no further right than an edge. It returns their bottom.
func (c canvas) panel(p Panel, place box, edge int) (bottom int) {
	const gap = 14
	c.picture(place, p.Picture)
	for _, outline := range p.outlines {
		c.outline(outline, p.Picture.Bounds().Size(), place)
	}
	beneath := box{left: place.left, top: place.bottom + gap, right: edge}
	if p.side != nil {
		beneath.top = max(beneath.top, c.sideAxis(*p.side, place, p.indent()))
	}
	beneath.top += c.bars(p, place, beneath)
	beneath.top += c.paragraph(p.note, beneath, left, smallText)
	return beneath.top + c.legend(beneath, p.Legend)
}

// sideAxis returns the bottom of its title, which may be longer than a low picture.
func (c canvas) sideAxis(a axis, place box, indent int) (bottom int) {
	length := textWidth(a.title, smallText)
	middle := place.top + max(place.height(), length)/2
	c.upright(a.title, place.left-indent+lineHeight(smallText)/2, middle, smallText)
	free := math.MinInt
	for _, t := range a.ticks(min(place.height()/sideTickRoom, sideTicks)) {
		if y := place.top + int(math.Round(a.share(t.value)*float64(place.height()))); y >= free {
			c.line(place.left-tickLength, y, place.left, y, ink, 2)
			c.text(t.label, place.left-tickLength-6, y, right, smallText, ink)
			free = y + lineHeight(smallText)
		}
	}
	return middle + length/2
}

// bars draws a panel's scale bar and colour bar, side by side if there is room, and returns the height that they took.
func (c canvas) bars(p Panel, place, area box) (height int) {
	const narrowestScaleBar, narrowestBars, widestColourBar = 100, 420, 500
	isAbreast := p.Scale != nil && area.width() >= narrowestBars
	area.right = min(area.right, area.left+max(place.width(), narrowestBars))
	below := 0 // how far the colour bar lies beneath the scale bar
	if p.hasScaleBar() {
		ruler := area
		if !isAbreast {
			ruler.right = area.left + max(place.width(), narrowestScaleBar)
		}
		height = c.scaleBar(ruler, p.PixelSize*float64(p.Picture.Bounds().Dx())/float64(place.width()))
		if isAbreast {
			area.right = area.left + area.width()*2/3
		} else {
			below = height
		}
	}
	if p.Scale != nil {
		area.top, area.right = area.top+below, min(area.right, area.left+widestColourBar)
		height = below + c.colourBar(area, *p.Scale)
	}
	return height
}

const barThickness = 18

// colourBar draws from the top of an area, and returns the height that it took.
func (c canvas) colourBar(area box, scale render.Scale) (height int) {
	const steps, gap = 128, 24
	ramp := image.NewNRGBA(image.Rect(0, 0, steps, 1))
	for x := range steps {
		ramp.SetNRGBA(x, 0, render.Scale{High: steps - 1, Ramp: scale.Ramp}.Colour(float64(x)))
	}
	c.picture(box{area.left, area.top, area.right, area.top + barThickness}, ramp)
	low, high := ends(scale)
	labels := box{left: area.left, top: area.top + barThickness + 6, right: area.right}
	c.paragraph(low, labels, left, smallText)
	if textWidth(low+high, smallText)+gap > labels.width() {
		labels.top += lineHeight(smallText)
	}
	c.paragraph(high, labels, right, smallText)
	between := box{left: labels.left + textWidth(low, smallText), top: labels.top}
	between.right = labels.right - textWidth(high, smallText)
	if labels.top += lineHeight(smallText); textWidth(scale.Unit, smallText)+2*gap <= between.width() {
		c.paragraph(scale.Unit, between, centre, smallText)
	} else {
		labels.top += c.paragraph(scale.Unit, labels, centre, smallText)
	}
	return labels.top - area.top + 6
}

// ends returns a scale's limits, each with a sign if values lie beyond it.
func ends(scale render.Scale) (low, high string) {
	digits := briefDigits
	for digits < 8 && rounded(scale.Low, digits) == rounded(scale.High, digits) {
		digits++
	}
	low, high = rounded(scale.Low, digits), rounded(scale.High, digits)
	if scale.IsClippedBelow {
		low = "≤ " + low
	}
	if scale.IsClipped {
		high = "≥ " + high
	}
	return low, high
}

// scaleBar ends at an area's right, and is the longest round length within three tenths of it. It returns its height.
func (c canvas) scaleBar(area box, metresPerUnit float64) (height int) {
	length := roundDown(0.3 * float64(area.width()) * metresPerUnit)
	bottom := area.top + barThickness
	c.fill(box{area.right - int(math.Round(length/metresPerUnit)), bottom - 10, area.right, bottom}, ink)
	c.text(metres(length), area.right, bottom+6+lineHeight(smallText)/2, right, smallText, ink)
	return barThickness + lineHeight(smallText) + 12
}

const briefDigits = 3

func brief(v float64) string { return rounded(v, briefDigits) }

// rounded gives some significant digits, or all those of a whole number under a million.
func rounded(v float64, digits int) string {
	if size := math.Abs(v); size >= math.Pow10(digits-1) && size < 1e6 {
		return typeset(fmt.Sprintf("%.0f", v))
	}
	return typeset(fmt.Sprintf("%.*g", digits, v))
}

// typeset gives a number a true minus sign, and a short exponent.
var typeset = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e−", "-", "−").Replace

func metres(length float64) string {
	const nudge = 1 + 1e-9 // digits are cut, not rounded
	return humanize.SIWithDigits(length*nudge, 2, "m")
}
