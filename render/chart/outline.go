package chart

import (
	"image"
	"image/color"
)

// An outline is drawn along the edges of some of a picture's pixels.
type outline struct {
	Colour color.NRGBA
	// Has is asked only about pixels of the picture.
	Has func(x, y int) bool
}

// edges returns the straight stretches of the outline, between the corners of pixels.
func (o outline) edges(size image.Point) (edges [][]image.Point) {
	has := func(p image.Point) bool { return p.In(image.Rectangle{Max: size}) && o.Has(p.X, p.Y) }
	for _, along := range []image.Point{{1, 0}, {0, 1}} {
		aside := image.Pt(along.Y, along.X)
		lines, length := size.Y*along.X+size.X*along.Y, size.X*along.X+size.Y*along.Y
		for line := range lines + 1 {
			wasEdge := false
			for i := range length {
				at := aside.Mul(line).Add(along.Mul(i))
				isEdge := has(at) != has(at.Sub(aside))
				if isEdge && wasEdge {
					edges[len(edges)-1][1] = at.Add(along)
				} else if isEdge {
					edges = append(edges, []image.Point{at, at.Add(along)})
				}
				wasEdge = isEdge
			}
		}
	}
	return edges
}

// outline has a pale rim, so that it shows on any colour.
func (c canvas) outline(o outline, size image.Point, place box) {
	if c.surface == (blank{}) { // it takes no room, and may have a million edges
		return
	}
	edges := o.edges(size)
	for _, edge := range edges {
		for i, p := range edge {
			edge[i] = image.Pt(place.left+(p.X*place.width()+size.X/2)/size.X, place.top+(p.Y*place.height()+size.Y/2)/size.Y)
		}
	}
	width := min(max(0.5*float64(place.width())/float64(size.X), 1.5), 4)
	c.stroke(paper, 2*width, edges...)
	c.stroke(o.Colour, width, edges...)
}
