package testkit

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// An Axis is read from its ticks.
type Axis struct {
	Title  string
	Labels []string
	Places []float64
}

// Value returns what the ticks make of a place.
func (a Axis) Value(place float64) float64 {
	return Number(a.Labels[0]) + (place-a.Places[0])*a.step()
}

func (a Axis) step() float64 {
	last := len(a.Labels) - 1
	return (Number(a.Labels[last]) - Number(a.Labels[0])) / (a.Places[last] - a.Places[0])
}

// Precision is how well a value can be read, given that marks and ticks lie on whole dots.
func (a Axis) Precision() float64 { return 3 * math.Abs(a.step()) }

// Nearest returns the label of the tick that is nearest to a place.
func (a Axis) Nearest(place float64) string { return a.Labels[floats.NearestIdx(a.Places, place)] }

// A Plot is a pair of axes, and the Marks between them.
type Plot struct {
	Marks
	Title string
	X, Y  Axis
	// Names and Colours are the legend's.
	Names, Colours []string

	frame Mark
	t     testing.TB
	name  string
}

// Plots returns the figure's, from the top, and stops the test unless there are n.
func (f Figure) Plots(n int) (plots []Plot) {
	f.t.Helper()
	isRule := func(m Mark) bool { return m.Kind == "line" && m.Colour == Ink && len(m.Points) == 2 }
	first := 0
	for i := 1; i < len(f.Marks); i++ { // each ends with its two axes
		if upright, level := f.Marks[i-1], f.Marks[i]; isRule(upright) && isRule(level) {
			p := Plot{frame: Mark{Points: slices.Concat(upright.Points, level.Points)}, t: f.t, name: f.name}
			if upright.Extent().X != 0 || level.Extent().Y != 0 || upright.Points[1] != level.Points[0] {
				f.t.Errorf("%s: the axes are askew", f.name)
			}
			p.read(f.Marks[first:i-1], isRule)
			plots, first = append(plots, p), i+1
		}
	}
	if len(plots) != n {
		f.t.Fatalf("%s has %d plots, want %d", f.name, len(plots), n)
	}
	return plots
}

func (p *Plot) read(marks Marks, isTick func(Mark) bool) {
	p.t.Helper()
	heading := marks[:slices.IndexFunc(marks, isTick)]
	p.Names, p.Colours = heading.Legend()
	for _, m := range heading.Only("text") {
		switch _, corner := p.frame.Bounds(); {
		case m.IsUpright:
			p.Y.Title = m.Text
		case m.Points[0].Y > corner.Y:
			p.X.Title = m.Text
		case !slices.Contains(p.Names, m.Text):
			p.Title = m.Text
		}
	}
	for i, m := range marks {
		if !isTick(m) {
			continue
		}
		label := marks[i+1]
		axis, place, labelPlace := &p.X, m.Points[0].X, label.Centre().X
		if m.Extent().Y == 0 {
			axis, place, labelPlace = &p.Y, m.Points[0].Y, label.Centre().Y
		}
		WantNear(p.t, p.name+": the place of the label "+label.Text, labelPlace, place, label.Size/2)
		axis.Labels, axis.Places, p.Marks = append(axis.Labels, label.Text), append(axis.Places, place), marks[i+2:]
		if !p.frame.Covers(m.Points[0]) && !p.frame.Covers(m.Points[1]) {
			p.t.Errorf("%s: the tick %s is off its axis", p.name, label.Text)
		}
	}
	p.checkMarksFillTheFrame()
}

func (p Plot) checkMarksFillTheFrame() {
	p.t.Helper()
	var all Mark
	for _, m := range p.Marks {
		if m.Kind != "text" {
			all.Points = append(all.Points, m.Points...)
		}
	}
	if low, high := all.Bounds(); !p.frame.Covers(low) || !p.frame.Covers(high) {
		p.t.Errorf("%s: marks from %v to %v leave the axes", p.name, low, high)
	}
	if shape := p.frame.Extent(); shape.Y > shape.X || shape.Y < shape.X/12 {
		p.t.Errorf("%s: the axes measure %v", p.name, shape)
	}
	if all.Extent().X < p.frame.Extent().X/4 {
		p.t.Errorf("%s: the marks take little of the plot's width", p.name)
	}
}

// WantTitles fails unless the axes have these.
func (p Plot) WantTitles(x, y string) {
	p.t.Helper()
	WantEqual(p.t, p.name+": the axes' titles", []string{p.X.Title, p.Y.Title}, []string{x, y})
}

// WantLinear fails unless an axis has several ticks, whose labels rise in step with their places.
func (p Plot) WantLinear(a Axis, direction float64) {
	p.t.Helper()
	if len(a.Labels) < 2 || !(a.step()*direction > 0) {
		p.t.Fatalf("%s: an axis has the ticks %v at %v", p.name, a.Labels, a.Places)
	}
	low, high := p.frame.Bounds()
	if direction == Upwards {
		low.X, high.X = low.Y, high.Y
	}
	// The last tick may be dropped, where its label would leave the page.
	const leastGap = 40
	gap := math.Abs(a.Places[1] - a.Places[0])
	if gap < leastGap || slices.Min(a.Places)-low.X > gap+2 || high.X-slices.Max(a.Places) > gap+leastGap {
		p.t.Errorf("%s: the ticks at %v do not cover their axis evenly", p.name, a.Places)
	}
	for i, label := range a.Labels {
		if strings.HasPrefix(label, "-") || Number(label) == 0 && label != "0" {
			p.t.Errorf("%s: a tick is written as %s", p.name, label)
		}
		WantNear(p.t, p.name+": the value at the tick "+label, a.Value(a.Places[i]), Number(label), a.Precision())
	}
}

// The directions in which axes rise.
const (
	Rightwards = 1
	Upwards    = -1
)

// Values maps places back through the axes.
func (p Plot) Values(places []Point) (x, y []float64) {
	p.t.Helper()
	p.WantLinear(p.X, Rightwards)
	p.WantLinear(p.Y, Upwards)
	for _, place := range places {
		x, y = append(x, p.X.Value(place.X)), append(y, p.Y.Value(place.Y))
	}
	return x, y
}

// Places returns the points of all the marks.
func (marks Marks) Places() (places []Point) {
	for _, m := range marks {
		places = append(places, m.Points...)
	}
	return places
}

// WantPoints fails unless some marks' points stand for these values, in order.
func (p Plot) WantPoints(marks Marks, x, y []float64) {
	p.t.Helper()
	gotX, gotY := p.Values(marks.Places())
	WantAllNear(p.t, p.name+": "+p.Title+": x", gotX, x, p.X.Precision())
	WantAllNear(p.t, p.name+": "+p.Title+": y", gotY, y, p.Y.Precision())
}

// WantCurves fails unless the plot has a curve of each name, in the legend's colour.
func (p Plot) WantCurves(names []string, x []float64, curves [][]float64) {
	p.t.Helper()
	WantEqual(p.t, p.name+": the legend", p.Names, names)
	for i, colour := range p.Colours {
		p.WantPoints(p.Only("line", colour), x, curves[i])
		p.WantPoints(p.Only("dot", colour), x, curves[i])
	}
}
