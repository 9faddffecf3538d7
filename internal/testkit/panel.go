package testkit

import (
	"image"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// A Panel is a picture in a figure, with what is drawn round it.
type Panel struct {
	Mark
	Title string
	// Ramp has the colours of any colour bar, and Ends its two labels.
	Ramp, Ends []string
	// Beneath has the texts that follow the bars' own numbers: any unit, note and keys.
	Beneath []string
	// Names and Colours are those of its own legend.
	Names, Colours []string
	// Side is any axis on its left.
	Side Axis
	// Outlines are the lines over it.
	Outlines Marks

	bar      Mark
	barLabel string
	t        testing.TB
	name     string
}

func isColourBar(m Mark) bool { return m.Picture.Bounds().Dy() == 1 && m.Picture.Bounds().Dx() > 100 }

// Panels returns the figure's, in the order of reading, and stops the test unless there are n.
func (f Figure) Panels(n int) (panels []Panel) {
	f.t.Helper()
	for _, m := range f.Only("picture") {
		if !isColourBar(m) {
			panels = append(panels, f.panelOf(m))
			continue
		}
		p := &panels[len(panels)-1]
		p.Ramp = Each(m.Picture.Bounds().Dx(), func(x int) string { return ColourAt(m.Picture, x, 0) })
		p.Ends, p.Beneath = p.Beneath[:2], p.Beneath[2:]
	}
	if len(panels) != n {
		f.t.Fatalf("%s has %d panels, want %d", f.name, len(panels), n)
	}
	for i, p := range panels {
		if slices.ContainsFunc(panels[:i], func(other Panel) bool { return other.Covers(p.Points[0]) }) {
			f.t.Errorf("%s: %q lies on another panel", f.name, p.Title)
		}
	}
	return panels
}

func (f Figure) startingIn(area Mark) Marks {
	return slices.DeleteFunc(slices.Clone(f.Marks), func(m Mark) bool { return !area.Covers(m.Points[0]) })
}

func (f Figure) panelOf(picture Mark) Panel {
	low, high := picture.Bounds()
	p := Panel{Mark: picture, Outlines: f.startingIn(picture).Only("line"), t: f.t}
	if i := f.titleOf(picture); i >= 0 {
		p.Title = f.Marks[i].Text
	}
	p.name = f.name + ": " + p.Title
	own := f.ownOf(picture)
	for i := 0; i < len(own); i++ {
		switch m := own[i]; {
		case m.IsUpright:
			p.Side.Title = m.Text
		case m.Kind == "line" && m.Points[0].X < low.X:
			i++
			p.Side.Places, p.Side.Labels = append(p.Side.Places, m.Points[0].Y), append(p.Side.Labels, own[i].Text)
		case m.Kind == "shape" && m.Colour == Ink && m.Points[0].Y > high.Y && m.Extent().X > m.Extent().Y:
			i++
			p.bar, p.barLabel = m, own[i].Text
		case m.Kind == "text":
			p.Beneath = append(p.Beneath, m.Text)
		}
	}
	p.Names, p.Colours = own.Legend()
	return p
}

// titleOf returns the place among the marks of the text that ends just above a picture, or -1.
func (f Figure) titleOf(picture Mark) int {
	low, _ := picture.Bounds()
	above := Mark{Points: []Point{low, {low.X, low.Y - 30}}}
	return slices.IndexFunc(f.Marks, func(m Mark) bool {
		return m.Kind == "text" && above.Covers(m.Points[len(m.Points)-1])
	})
}

// ownOf returns the marks that are drawn after a picture's title, and before the next title.
func (f Figure) ownOf(picture Mark) Marks {
	first, end := f.titleOf(picture), len(f.Marks)
	for _, other := range f.Only("picture") {
		if i := f.titleOf(other); i > first && !isColourBar(other) {
			end = min(end, i)
		}
	}
	return f.Marks[first+1 : end]
}

// Metres reads a length such as "20 µm".
func Metres(text string) float64 {
	_, unit, _ := strings.Cut(text, " ")
	return Number(text) * map[string]float64{"km": 1e3, "m": 1, "mm": 1e-3, "µm": 1e-6, "nm": 1e-9}[unit]
}

// WantSides fails unless the scale bar gives a pixel these sides, in metres. For 0, pixels are square, with no bar.
func (p Panel) WantSides(width, height float64) {
	p.t.Helper()
	dots := p.Picture.Bounds().Size()
	across, down := p.Extent().X/float64(dots.X), p.Extent().Y/float64(dots.Y)
	if width == 0 || p.barLabel == "" {
		WantEqual(p.t, p.name+": has a scale bar", p.barLabel != "", width > 0)
		WantClose(p.t, p.name+": a pixel's height", down, across, 0.02)
		return
	}
	perDot := Metres(p.barLabel) / p.bar.Extent().X
	WantClose(p.t, p.name+": a pixel's width", across*perDot, width, 0.02)
	WantClose(p.t, p.name+": a pixel's height", down*perDot, height, 0.02)
	const narrowestKey = 420
	if p.bar.Extent().X < p.Extent().X/10 || p.bar.Extent().X > max(p.Extent().X, narrowestKey)/3 {
		p.t.Errorf("%s: the scale bar takes %v of %v", p.name, p.bar.Extent().X, p.Extent().X)
	}
	if digits := strings.TrimRight(strings.Fields(p.barLabel)[0], "0"); !slices.Contains([]string{"1", "2", "5"}, digits) {
		p.t.Errorf("%s: %s is no round length", p.name, p.barLabel)
	}
}

// WantColours fails unless the panel's picture is as for WantPicture.
func (p Panel) WantColours(width, height int, colour func(x, y int) string) {
	p.t.Helper()
	WantPicture(p.t, p.name, p.Picture, width, height, colour)
}

// WantPicture fails unless a picture has a size, and the ColourAt each dot is as given.
func WantPicture(t testing.TB, what string, picture image.Image, width, height int, colour func(x, y int) string) {
	t.Helper()
	if size := picture.Bounds().Size(); size != image.Pt(width, height) {
		t.Fatalf("%s is %v, want %d×%d", what, size, width, height)
	}
	for i := range width * height {
		x, y := i%width, i/width
		if got, want := ColourAt(picture, x, y), colour(x, y); got != want {
			t.Errorf("%s is %q at (%d, %d), want %q", what, got, x, y, want)
			return
		}
	}
}

// Share returns how far along the colour bar a colour lies, or NaN for none.
func (p Panel) Share(colour string) float64 {
	if colour == "" {
		return math.NaN()
	}
	own := RGB(colour)
	distances := Each(len(p.Ramp), func(i int) float64 { return floats.Distance(RGB(p.Ramp[i]), own, 2) })
	return float64(floats.MinIdx(distances)) / float64(len(p.Ramp)-1)
}

// WantScale fails unless the colour bar runs between two values, and says whether any lie beyond it.
func (p Panel) WantScale(low, high float64, isClipped bool) {
	p.t.Helper()
	if len(p.Ends) != 2 {
		p.t.Fatalf("%s: the colour bar's labels are %q", p.name, p.Ends)
	}
	const digits = 0.006
	WantClose(p.t, p.name+": the bar's start", Number(p.Ends[0]), low, digits)
	WantClose(p.t, p.name+": the bar's end", Number(p.Ends[1]), high, digits)
	WantEqual(p.t, p.name+": is clipped", strings.HasPrefix(p.Ends[1], "≥"), isClipped)
}

// WantValues fails unless the colours at some dots stand for values on a scale. NaN is transparent.
func (p Panel) WantValues(low, high float64, values []float64, dot func(i int) (x, y int)) {
	p.t.Helper()
	got := Each(len(values), func(i int) float64 {
		x, y := dot(i)
		return p.Share(ColourAt(p.Picture, x, y))
	})
	want := Each(len(values), func(i int) float64 { return ShareOf(values[i], low, high) })
	WantAllNear(p.t, p.name+": the shares of the scale", got, want, 0.015)
}

// ShareOf returns how far a value lies from low to high, within 0 and 1.
func ShareOf(value, low, high float64) float64 { return min(max((value-low)/(high-low), 0), 1) }

// ScaleOf returns the range that an ion image shows: from the least value to the 99.5th percentile of the others.
func ScaleOf(values []float64) (low, high float64, isClipped bool) {
	sorted := slices.DeleteFunc(slices.Sorted(slices.Values(values)), math.IsNaN)
	low = sorted[0]
	sorted = slices.DeleteFunc(sorted, func(v float64) bool { return v == low })
	high = sorted[len(sorted)*995/1000]
	return low, high, high < slices.Max(sorted)
}

// WantOutline fails unless the lines of a colour run along just the edges of some of the picture's dots.
func (p Panel) WantOutline(colour string, has func(x, y int) bool) {
	p.t.Helper()
	dots := p.Picture.Bounds().Size()
	corner := func(place Point) image.Point {
		return image.Pt(int(math.Round((place.X-p.Points[0].X)/p.Extent().X*float64(dots.X))),
			int(math.Round((place.Y-p.Points[0].Y)/p.Extent().Y*float64(dots.Y))))
	}
	got, want := map[image.Rectangle]bool{}, map[image.Rectangle]bool{}
	for ends := range slices.Chunk(p.Outlines.Only("line", colour).Places(), 2) {
		stretch := image.Rectangle{corner(ends[0]), corner(ends[1])}.Canon()
		step := image.Pt(min(stretch.Dx(), 1), min(stretch.Dy(), 1))
		for i := range stretch.Dx() + stretch.Dy() {
			got[image.Rectangle{Max: step}.Add(stretch.Min.Add(step.Mul(i)))] = true
		}
	}
	within := func(x, y int) bool { return image.Pt(x, y).In(p.Picture.Bounds()) && has(x, y) }
	for y := range dots.Y + 1 {
		for x := range dots.X + 1 {
			if within(x, y) != within(x-1, y) {
				want[image.Rect(x, y, x, y+1)] = true
			}
			if within(x, y) != within(x, y-1) {
				want[image.Rect(x, y, x+1, y)] = true
			}
		}
	}
	WantEqual(p.t, p.name+": the outline", got, want)
}
