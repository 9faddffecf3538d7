package roi

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/masks"
	"github.com/somrpm/somrpm/internal/slicing"
)

// A Shape is a Rectangle, Circle, Ellipse, Polygon, Freehand or Mask, or one of those On an image.
type Shape interface {
	kind() string
	// clone returns the shape as a value that shares nothing changeable.
	clone() Shape
	// draw marks the pixels that the shape covers, some perhaps twice.
	draw(shape hyperspectral.Shape, mark func(pixel int)) error
}

// A Rectangle has opposite corners at (X0, Y0) and (X1, Y1).
type Rectangle struct {
	X0    float64             `json:"x0"`
	Y0    float64             `json:"y0"`
	X1    float64             `json:"x1"`
	Y1    float64             `json:"y1"`
	Slice hyperspectral.Slice `json:"slice,omitzero"`
}

// A Circle has its centre at (X, Y) and radius R.
type Circle struct {
	X     float64             `json:"x"`
	Y     float64             `json:"y"`
	R     float64             `json:"r"`
	Slice hyperspectral.Slice `json:"slice,omitzero"`
}

// An Ellipse has its centre at (X, Y) and radii RX and RY, and is turned clockwise by Angle degrees.
type Ellipse struct {
	X     float64             `json:"x"`
	Y     float64             `json:"y"`
	RX    float64             `json:"rx"`
	RY    float64             `json:"ry"`
	Angle float64             `json:"angle,omitempty"`
	Slice hyperspectral.Slice `json:"slice,omitzero"`
}

// A Point is (x, y).
type Point [2]float64

// A Polygon joins its points, and the last to the first. Where it overlaps itself it leaves a hole.
type Polygon struct {
	Points []Point             `json:"points"`
	Slice  hyperspectral.Slice `json:"slice,omitzero"`
}

// A Freehand path is a Polygon that keeps whatever it goes round, however often.
type Freehand Polygon

// A Mask is the pixels that a mask of the whole cube keeps or, given a
// two-dimensional mask of a volume's Slice, those on that slice.
type Mask struct {
	Pixels *hyperspectral.Mask
	Slice  hyperspectral.Slice
}

func (Rectangle) kind() string { return "rectangle" }
func (Circle) kind() string    { return "circle" }
func (Ellipse) kind() string   { return "ellipse" }
func (Polygon) kind() string   { return "polygon" }
func (Freehand) kind() string  { return "freehand" }
func (Mask) kind() string      { return "mask" }

func (r Rectangle) clone() Shape { return r }
func (c Circle) clone() Shape    { return c }
func (e Ellipse) clone() Shape   { return e }
func (p Polygon) clone() Shape   { return Polygon{slices.Clone(p.Points), p.Slice} }
func (f Freehand) clone() Shape  { return Freehand{slices.Clone(f.Points), f.Slice} }
func (m Mask) clone() Shape      { return m }

func (s Shapes) clone() (copied Shapes) {
	for _, shape := range s {
		copied = append(copied, shape.clone())
	}
	return copied
}

const maxPoints = 100_000

func checkCoordinates(values ...float64) error {
	const limit = 1e9
	for _, v := range values {
		if !(math.Abs(v) <= limit) {
			return fmt.Errorf("has the coordinate %v, which is not within ±%g", v, limit)
		}
	}
	return nil
}

// centres returns the indices, below n, of the pixels whose centres lie in [from, to].
func centres(from, to float64, n int) (first, end int) {
	return int(min(max(math.Ceil(from-0.5), 0), float64(n))), int(min(max(math.Floor(to-0.5)+1, 0), float64(n)))
}

// fill marks the pixels within bounds whose centres are inside.
func fill(shape hyperspectral.Shape, bounds Rectangle, mark func(int), inside func(x, y float64) bool) error {
	plane, err := slicing.PlaneOf(shape, bounds.Slice)
	if err != nil {
		return fmt.Errorf("is on no slice: %w", err)
	}
	left, right := centres(min(bounds.X0, bounds.X1), max(bounds.X0, bounds.X1), plane.Width)
	top, bottom := centres(min(bounds.Y0, bounds.Y1), max(bounds.Y0, bounds.Y1), plane.Height)
	for y := top; y < bottom; y++ {
		for x := left; x < right; x++ {
			if inside(float64(x)+0.5, float64(y)+0.5) {
				mark(plane.Pixel(x, y))
			}
		}
	}
	return nil
}

func (r Rectangle) draw(shape hyperspectral.Shape, mark func(int)) error {
	if err := checkCoordinates(r.X0, r.Y0, r.X1, r.Y1); err != nil {
		return err
	}
	return fill(shape, r, mark, func(_, _ float64) bool { return true })
}

func (c Circle) draw(shape hyperspectral.Shape, mark func(int)) error {
	return Ellipse{X: c.X, Y: c.Y, RX: c.R, RY: c.R, Slice: c.Slice}.draw(shape, mark)
}

func (e Ellipse) draw(shape hyperspectral.Shape, mark func(int)) error {
	if err := checkCoordinates(e.X, e.Y, e.RX, e.RY, e.Angle); err != nil {
		return err
	}
	if e.RX <= 0 || e.RY <= 0 {
		return fmt.Errorf("needs a positive radius, not %v", min(e.RX, e.RY))
	}
	sin, cos := math.Sincos(e.Angle * math.Pi / 180)
	radius := max(e.RX, e.RY)
	bounds := Rectangle{e.X - radius, e.Y - radius, e.X + radius, e.Y + radius, e.Slice}
	return fill(shape, bounds, mark, func(x, y float64) bool {
		along, across := ((x-e.X)*cos+(y-e.Y)*sin)/e.RX, ((y-e.Y)*cos-(x-e.X)*sin)/e.RY
		const rounding = 1e-12 // so that a centre on the outline counts
		return along*along+across*across <= 1+rounding
	})
}

func (p Polygon) draw(shape hyperspectral.Shape, mark func(int)) error {
	return p.scan(shape, mark, func(winding int) bool { return winding%2 != 0 })
}

func (f Freehand) draw(shape hyperspectral.Shape, mark func(int)) error {
	return Polygon(f).scan(shape, mark, func(winding int) bool { return winding != 0 })
}

// scan fills each row between the points where the outline crosses it.
func (p Polygon) scan(shape hyperspectral.Shape, mark func(int), inside func(winding int) bool) error {
	if len(p.Points) < 3 || len(p.Points) > maxPoints {
		return fmt.Errorf("needs from 3 to %d points, not %d", maxPoints, len(p.Points))
	}
	top, bottom := math.Inf(1), math.Inf(-1)
	for _, point := range p.Points {
		if err := checkCoordinates(point[:]...); err != nil {
			return err
		}
		top, bottom = min(top, point[1]), max(bottom, point[1])
	}
	plane, err := slicing.PlaneOf(shape, p.Slice)
	if err != nil {
		return fmt.Errorf("is on no slice: %w", err)
	}

	type crossing struct {
		x    float64
		turn int
	}
	var crossings []crossing
	for row, end := centres(top, bottom, plane.Height); row < end; row++ {
		span := func(from, to float64) {
			for x, end := centres(from, to, plane.Width); x < end; x++ {
				mark(plane.Pixel(x, row))
			}
		}
		y := float64(row) + 0.5
		crossings = crossings[:0]
		for i, a := range p.Points {
			b, turn := p.Points[(i+1)%len(p.Points)], 1
			if a[1] > b[1] {
				a, b, turn = b, a, -1
			}
			switch {
			case y < a[1] || y > b[1]:
			case a[1] == b[1]:
				span(min(a[0], b[0]), max(a[0], b[0]))
			case y == b[1]: // an edge's lower end is on the outline, but is the next edge's to cross
				span(b[0], b[0])
			default:
				crossings = append(crossings, crossing{a[0] + (y-a[1])*(b[0]-a[0])/(b[1]-a[1]), turn})
			}
		}
		slices.SortFunc(crossings, func(a, b crossing) int { return cmp.Compare(a.x, b.x) })
		winding := 0
		for i, c := range crossings {
			winding += c.turn
			if inside(winding) {
				span(c.x, crossings[i+1].x)
			} else {
				span(c.x, c.x)
			}
		}
	}
	return nil
}

func (m Mask) draw(shape hyperspectral.Shape, mark func(int)) error {
	if m.Pixels == nil {
		return errors.New("has no pixels")
	}
	m.Pixels = masks.Reshape(m.Pixels, shape)
	if slices.Equal(m.Pixels.Shape(), shape) {
		for pixel := range shape.Pixels() {
			if m.Pixels.Has(pixel) {
				mark(pixel)
			}
		}
		return nil
	}
	plane, err := slicing.PlaneOf(shape, m.Slice)
	if err != nil || !slices.Equal(m.Pixels.Shape(), hyperspectral.Shape{plane.Height, plane.Width}) {
		return fmt.Errorf("is %v, which fits neither the %v cube nor its slice", m.Pixels.Shape(), shape)
	}
	whole := Rectangle{0, 0, float64(plane.Width), float64(plane.Height), m.Slice}
	return fill(shape, whole, mark, func(x, y float64) bool { return m.Pixels.Has(int(y)*plane.Width + int(x)) })
}
