package render

import (
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"slices"
	"strings"

	"golang.org/x/image/vector"

	"github.com/somrpm/somrpm/internal/pngfile"
	"github.com/somrpm/somrpm/internal/somcell"
	"github.com/somrpm/somrpm/som"
)

// Cells is a picture of a lattice, with a hexagon or square for each neuron.
// It is an image about 1,200 pixels across, and also gives itself as SVG.
type Cells struct {
	*image.RGBA
	shapes []cell
}

type cell struct {
	corners [][2]float32
	fill    color.NRGBA
}

const (
	cellsPixels = 1200
	cellSize    = 0.96 // leaves a hairline between neighbours
)

// faint fills the cell of a neuron that is left out.
var faint = color.NRGBA{128, 128, 128, 32}

// ColouredSOM fills each cell with its neuron's colour. Transparent neurons are drawn faintly.
func ColouredSOM(lattice som.Lattice, palette Palette) (*Cells, error) {
	return drawCells(lattice, palette, nil)
}

// HistogramSOM is ColouredSOM with each cell's area in proportion to its count. A full cell is the largest
// count, or ten times the mean if that is less, so that a background does not dwarf the rest.
func HistogramSOM(lattice som.Lattice, palette Palette, counts []int) (*Cells, error) {
	if len(counts) != lattice.Len() || len(counts) == 0 || slices.Min(counts) < 0 {
		return nil, fmt.Errorf("a %v needs %d counts, none negative", lattice, lattice.Len())
	}
	full := somcell.FullCount(counts)
	return drawCells(lattice, palette, func(k int) float64 { return math.Sqrt(min(float64(counts[k])/full, 1)) })
}

func drawCells(lattice som.Lattice, palette Palette, size func(k int) float64) (*Cells, error) {
	if err := lattice.Check(); err != nil {
		return nil, err
	}
	if len(palette) != lattice.Len() {
		return nil, fmt.Errorf("a %v does not fit a %v", palette, lattice)
	}
	outline := somcell.Outline(lattice)
	var width, height, top float64
	for _, corner := range outline {
		top = max(top, corner[1])
	}
	for k := range palette {
		x, y := lattice.Position(k)
		width, height = max(width, x+1), max(height, y+2*top)
	}
	unit := cellsPixels / max(width, height)
	c := &Cells{RGBA: image.NewRGBA(image.Rect(0, 0, int(math.Ceil(width*unit)), int(math.Ceil(height*unit))))}

	var raster vector.Rasterizer
	add := func(k int, size float64, fill color.NRGBA) {
		x, y := lattice.Position(k)
		shape := cell{fill: fill}
		for _, corner := range outline {
			shape.corners = append(shape.corners, [2]float32{
				float32((x + 0.5 + cellSize*size*corner[0]) * unit), float32((y + top + cellSize*size*corner[1]) * unit),
			})
		}
		c.shapes = append(c.shapes, shape)
		shape.draw(c.RGBA, &raster)
	}
	for k, colour := range palette {
		if size != nil || colour.A == 0 {
			add(k, 1, faint)
		}
		if colour.A != 0 && size == nil {
			add(k, 1, colour)
		} else if colour.A != 0 && size(k) > 0 {
			add(k, size(k), colour)
		}
	}
	return c, nil
}

func (c cell) draw(dst *image.RGBA, raster *vector.Rasterizer) {
	var box image.Rectangle
	for _, p := range c.corners {
		box = box.Union(image.Rect(int(p[0]), int(p[1]), int(p[0])+1, int(p[1])+1))
	}
	box = box.Intersect(dst.Rect)
	raster.Reset(box.Dx(), box.Dy())
	to := raster.MoveTo
	for _, p := range c.corners {
		to(p[0]-float32(box.Min.X), p[1]-float32(box.Min.Y))
		to = raster.LineTo
	}
	raster.ClosePath()
	raster.Draw(dst, box, image.NewUniform(c.fill), image.Point{})
}

func (c *Cells) String() string {
	return fmt.Sprintf("%d×%d picture of a SOM", c.Rect.Dx(), c.Rect.Dy())
}

// SVG returns the picture as a document of polygons.
func (c *Cells) SVG() string {
	var b strings.Builder
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %d %d">`+"\n",
		c.Rect.Dx()/3, c.Rect.Dy()/3, c.Rect.Dx(), c.Rect.Dy())
	for _, shape := range c.shapes {
		fmt.Fprintf(&b, `<polygon fill="#%02x%02x%02x"`, shape.fill.R, shape.fill.G, shape.fill.B)
		if shape.fill.A != 255 {
			fmt.Fprintf(&b, ` opacity="%.2f"`, float64(shape.fill.A)/255)
		}
		points := make([]string, len(shape.corners))
		for i, p := range shape.corners {
			points[i] = fmt.Sprintf("%.1f,%.1f", p[0], p[1])
		}
		fmt.Fprintf(&b, " points=%q/>\n", strings.Join(points, " "))
	}
	return b.String() + "</svg>\n"
}

// WritePNG writes the picture as a PNG file.
func (c *Cells) WritePNG(w io.Writer) error { return pngfile.Write(w, c.RGBA, 0) }
