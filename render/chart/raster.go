package chart

import (
	"cmp"
	"image"
	"image/color"
	"image/draw"
	"iter"
	"math"
	"slices"

	"github.com/go-analyze/charts/chartdraw"
	"github.com/go-analyze/charts/chartdraw/drawing"
)

// A raster is the surface of a PNG file. A page for print can take hundreds of
// megabytes, so it lists the marks, and then paints them on one band at a time.
type raster struct {
	size  image.Point // in dots
	zoom  float64     // dots to a figure's unit
	marks []mark
	err   error // the first in painting
}

type mark struct {
	reach
	paint func(band)
}

// A reach is the rows that a mark may touch.
type reach struct{ top, bottom float64 }

// A band is some rows of the page, in the page's coordinates.
type band struct {
	*drawing.RasterGraphicContext
	pixels *image.RGBA
}

// newBand starts with blank paper.
func newBand(pixels *image.RGBA) band {
	draw.Draw(pixels, pixels.Rect, image.NewUniform(paper), image.Point{}, draw.Src)
	return band{drawing.NewRasterGraphicContext(pixels), pixels}
}

func (b band) meets(r reach) bool {
	return r.bottom >= float64(b.pixels.Rect.Min.Y) && r.top <= float64(b.pixels.Rect.Max.Y)
}

func (f *Figure) raster() *raster {
	r := &raster{zoom: cmp.Or(f.zoom, 1)}
	r.size = image.Pt(int(r.dots(f.width)), int(r.dots(f.height)))
	f.draw(canvas{r})
	return r
}

// rows paints the page from the top, in bands of about a number of dots.
func (r *raster) rows(bandDots int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		height := min(max(bandDots/r.size.X, 1), r.size.Y)
		pixels := image.NewRGBA(image.Rect(0, 0, r.size.X, height))
		for top := 0; top < r.size.Y; top += height {
			pixels.Rect.Min.Y, pixels.Rect.Max.Y = top, min(top+height, r.size.Y)
			r.paint(newBand(pixels))
			for row := range slices.Chunk(pixels.Pix[:pixels.Rect.Dy()*pixels.Stride], pixels.Stride) {
				if !yield(row) {
					return
				}
			}
		}
	}
}

func (r *raster) paint(b band) {
	for _, m := range r.marks {
		if b.meets(m.reach) {
			m.paint(b)
		}
	}
}

func (r *raster) add(rows reach, paint func(band)) { r.marks = append(r.marks, mark{rows, paint}) }

func (r *raster) dots(units int) float64 { return math.Round(r.zoom * float64(units)) }

// reachOf returns the rows within a margin, in a figure's units, of some points.
func (r *raster) reachOf(margin float64, points ...image.Point) reach {
	top, bottom := points[0].Y, points[0].Y
	for _, p := range points[1:] {
		top, bottom = min(top, p.Y), max(bottom, p.Y)
	}
	const rounding = 2
	return reach{r.zoom*(float64(top)-margin) - rounding, r.zoom*(float64(bottom)+margin) + rounding}
}

func (r *raster) trace(b band, points []image.Point) {
	b.MoveTo(r.dots(points[0].X), r.dots(points[0].Y))
	for _, p := range points[1:] {
		b.LineTo(r.dots(p.X), r.dots(p.Y))
	}
}

func (r *raster) polygon(corners []image.Point, colour color.NRGBA) {
	r.add(r.reachOf(0, corners...), func(b band) {
		r.trace(b, corners)
		b.Close()
		b.SetFillColor(drawing.Color(colour))
		b.Fill()
	})
}

// polylines leaves out each path that misses a band, since an outline may have a million.
func (r *raster) polylines(paths [][]image.Point, width float64, colour color.NRGBA) {
	r.add(reach{0, float64(r.size.Y)}, func(b band) {
		for _, path := range paths {
			if b.meets(r.reachOf(width/2, path...)) {
				r.trace(b, path)
			}
		}
		b.SetStrokeColor(drawing.Color(colour))
		b.SetLineWidth(r.zoom * width)
		b.Stroke()
	})
}

func (r *raster) dot(x, y int, radius float64, colour color.NRGBA) {
	r.add(r.reachOf(radius, image.Pt(x, y)), func(b band) {
		x, y, radius := r.dots(x), r.dots(y), r.zoom*radius
		b.MoveTo(x+radius, y)
		b.ArcTo(x, y, radius, radius, 0, 2*math.Pi)
		b.SetFillColor(drawing.Color(colour))
		b.Fill()
	})
}

func (r *raster) picture(place box, picture image.Image) {
	dots := func(units int) int { return int(r.dots(units)) }
	o := overlay{box{dots(place.left), dots(place.top), dots(place.right), dots(place.bottom)}, picture}
	r.add(reach{float64(o.top), float64(o.bottom)}, func(b band) { o.drawOn(b.pixels) })
}

func (r *raster) write(l lettering) {
	const tallestGlyph = 2 // in units to a point of the font's size
	end := l.start
	if l.isUpright {
		end.Y -= textWidth(l.text, l.size)
	}
	r.add(r.reachOf(tallestGlyph*l.size, l.start, end), func(b band) {
		x, y := r.dots(l.start.X), r.dots(l.start.Y)
		if l.isUpright {
			defer b.SetMatrixTransform(b.GetMatrixTransform())
			b.Translate(x, y)
			b.Rotate(upwards)
			x, y = 0, 0
		}
		b.SetFont(chartdraw.GetDefaultFont())
		b.SetFontSize(r.zoom * l.size)
		b.SetFillColor(drawing.Color(l.colour))
		_, err := b.CreateStringPath(l.text, x, y)
		r.err = cmp.Or(r.err, err)
		b.Fill()
	})
}
