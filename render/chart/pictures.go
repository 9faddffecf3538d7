package chart

import (
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/render"
)

// A Panel is a picture with its title.
type Panel struct {
	Title   string
	Picture image.Image
	// Scale, if set, adds a colour bar.
	Scale *render.Scale
	// PixelSize, in metres, adds a scale bar. With a PixelHeight too, pixels are drawn in that proportion.
	PixelSize, PixelHeight float64

	outlines []outline

	unitless bool // the pixel's sides give only a proportion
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

// lacksSize passes over an untitled single dot, which only leaves a gap in a sheet.
func (p Panel) lacksSize() bool {
	return p.PixelSize <= 0 && (p.Title != "" || p.Picture.Bounds().Size() != image.Pt(1, 1))
}

func (p Panel) hasScaleBar() bool { return p.PixelSize > 0 && !p.unitless }

// A Sheet is panels in a grid.
type Sheet struct {
	Panels []Panel
	// Columns defaults to about the root of the number of panels.
	Columns int
	// OneScale draws equal lengths equally long in all the panels. Unless each has a PixelSize, it goes by pixels.
	OneScale bool
	// Legend is listed beneath the panels.
	Legend []Key
}

const maxPanels = 400

// Pictures is short for the Figure of a Sheet.
func Pictures(panels ...Panel) (*Figure, error) { return Sheet{Panels: panels}.Figure() }

const (
	sheetMargin, panelTitleHeight, barHeight = 30, 64, 76
	narrowestPanel                           = 440
)

// Figure lays the sheet out.
func (s Sheet) Figure() (*Figure, error) {
	if len(s.Panels) == 0 || len(s.Panels) > maxPanels {
		return nil, fmt.Errorf("a figure takes from 1 to %d pictures, not %d", maxPanels, len(s.Panels))
	}
	isEmpty := func(p Panel) bool { return tabular.IsNil(p.Picture) || p.Picture.Bounds().Empty() }
	if slices.ContainsFunc(s.Panels, isEmpty) {
		return nil, errors.New("a panel has no picture")
	}
	return flowing(s.layOut), nil
}

func (s Sheet) layOut(pageWidth int) *Figure {
	cols := s.columns()
	width := max((pageWidth-sheetMargin)/cols-sheetMargin, narrowestPanel)
	places, bottom := make([]box, len(s.Panels)), 0
	sizes := s.sizes(width)
	for first := 0; first < len(s.Panels); first += cols {
		top := bottom + panelTitleHeight
		for i := first; i < min(first+cols, len(s.Panels)); i++ {
			left := sheetMargin + (i-first)*(width+sheetMargin)
			places[i] = box{left, top, left + sizes[i].X, top + sizes[i].Y}
			bottom = max(bottom, places[i].bottom+s.Panels[i].roomBeneath()+sheetMargin/2)
		}
	}
	page := box{sheetMargin, bottom, cols * (width + sheetMargin), bottom}
	page.bottom += newMeasure().legend(page, s.Legend)
	titleSize := max(float64(titleText-4*(cols-1)), smallText)
	return &Figure{width: page.right + sheetMargin, height: page.bottom + sheetMargin/2, draw: func(c canvas) {
		for i, p := range s.Panels {
			c.panel(p, places[i], width, titleSize)
		}
		c.legend(page, s.Legend)
	}}
}

func (s Sheet) columns() int {
	switch n := len(s.Panels); {
	case s.Columns > 0:
		return min(s.Columns, n)
	case n == 3:
		return n
	default:
		return int(math.Ceil(math.Sqrt(float64(n))))
	}
}

// sizes fits each picture into a square.
func (s Sheet) sizes(side int) []image.Point {
	physical := s.OneScale && !slices.ContainsFunc(s.Panels, Panel.lacksSize)
	zooms := make([]float64, len(s.Panels))
	for i, p := range s.Panels {
		across, down := p.extent(physical)
		zooms[i] = float64(side) / max(across, down)
		// A whole multiple keeps the pixels equal, where little is lost by it.
		if whole := math.Floor(zooms[i]); !physical && whole >= 0.85*zooms[i] {
			zooms[i] = whole
		}
	}
	sizes := make([]image.Point, len(s.Panels))
	for i, p := range s.Panels {
		zoom := zooms[i]
		if s.OneScale {
			zoom = slices.Min(zooms)
		}
		across, down := p.extent(physical)
		sizes[i] = image.Pt(max(int(math.Round(zoom*across)), 1), max(int(math.Round(zoom*down)), 1))
	}
	return sizes
}

func (p Panel) roomBeneath() int {
	if p.Scale != nil || p.hasScaleBar() {
		return barHeight
	}
	return 0
}

// panel draws a picture in its place, under a title that shrinks to fit a width.
func (c canvas) panel(p Panel, place box, width int, titleSize float64) {
	const leastTitle, narrowestScaleBar, narrowestBars, widestColourBar = 12, 100, 420, 500
	fitting := smallText * float64(width-8) / float64(c.textWidth(p.Title, smallText)+1)
	titleSize = min(max(fitting, leastTitle), titleSize)
	c.text(c.shortened(p.Title, width, titleSize), place.left, place.top-24, left, titleSize, ink)
	c.picture(place, p.Picture)
	for _, outline := range p.outlines {
		c.outline(outline, p.Picture.Bounds().Size(), place)
	}
	beneath := box{place.left, place.bottom + 14, place.left + max(place.width(), narrowestBars), place.bottom + 32}
	if p.hasScaleBar() {
		metresPerDot := p.PixelSize * float64(p.Picture.Bounds().Dx()) / float64(place.width())
		if p.Scale == nil {
			beneath.right = place.left + max(place.width(), narrowestScaleBar)
		}
		c.scaleBar(beneath, metresPerDot)
		beneath.right = place.left + beneath.width()*3/5
	}
	beneath.right = min(beneath.right, place.left+widestColourBar)
	if p.Scale != nil {
		c.colourBar(beneath, *p.Scale)
	}
}

func (c canvas) colourBar(b box, scale render.Scale) {
	ramp := image.NewNRGBA(image.Rect(0, 0, 128, 1))
	for x := range 128 {
		ramp.SetNRGBA(x, 0, render.Scale{High: 127, Ramp: scale.Ramp}.Colour(float64(x)))
	}
	c.picture(b, ramp)
	c.text(brief(scale.Low), b.left, b.bottom+22, left, smallText, ink)
	high := brief(scale.High)
	if scale.IsClipped {
		high = "≥ " + high
	}
	c.text(high, b.right, b.bottom+22, right, smallText, ink)
}

// scaleBar ends at the box's right, and is the longest round length within three tenths of it.
func (c canvas) scaleBar(b box, metresPerDot float64) {
	length := roundDown(0.3 * float64(b.width()) * metresPerDot)
	b.left, b.top = b.right-int(math.Round(length/metresPerDot)), b.bottom-10
	c.fill(b, ink)
	c.text(metres(length), b.right, b.bottom+22, right, smallText, ink)
}

func brief(v float64) string {
	if size := math.Abs(v); size >= 100 && size < 1e6 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.3g", v)
}

func metres(length float64) string {
	const nudge = 1 + 1e-9 // digits are cut, not rounded
	return humanize.SIWithDigits(length*nudge, 2, "m")
}
