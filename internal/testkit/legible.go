package testkit

import (
	"image"
	"strings"

	"github.com/go-analyze/charts/chartdraw"
	"github.com/go-analyze/charts/chartdraw/drawing"
)

// inkOf returns the box of a line's letters, from the top of its capitals to the foot of its descenders.
func inkOf(line Mark) Mark {
	const ascent, descent, pointsPerUnit = 0.72, 0.2, 72.0 / 96
	ruler := drawing.NewRasterGraphicContext(&image.RGBA{})
	ruler.SetFont(chartdraw.GetDefaultFont())
	ruler.SetFontSize(line.Size * pointsPerUnit)
	_, _, length, _, err := ruler.GetStringBounds(strings.TrimSpace(line.Text))
	Check(err)
	at := line.Points[0]
	if line.IsUpright {
		return Mark{Points: []Point{{at.X - ascent*line.Size, at.Y - length}, {at.X + descent*line.Size, at.Y}}}
	}
	return Mark{Points: []Point{{at.X, at.Y - ascent*line.Size}, {at.X + length, at.Y + descent*line.Size}}}
}

func overlap(a, b Mark) bool {
	lowA, highA := a.Bounds()
	lowB, highB := b.Bounds()
	return lowA.X < highB.X && lowB.X < highA.X && lowA.Y < highB.Y && lowB.Y < highA.Y
}

// wantLegible fails for a line of text that is under 6 pt in print, leaves the page, or lies on a picture or
// another line. A figure with no size in print is taken at 300 units to the inch.
func (f Figure) wantLegible() {
	f.t.Helper()
	const leastPoints, pointsPerInch, millimetresPerInch = 6, 72, 25.4
	unitsPerInch := 300.0
	if strings.HasSuffix(f.Printed[0], "mm") {
		unitsPerInch = f.Size.X / Number(f.Printed[0]) * millimetresPerInch
	}
	page, taken := Mark{Points: []Point{{}, f.Size}}, f.Only("picture")
	for _, line := range f.Only("text") {
		if points := line.Size / unitsPerInch * pointsPerInch; !(points >= leastPoints) {
			f.t.Errorf("%s: %q is %.1f pt", f.name, line.Text, points)
		}
		letters := inkOf(line)
		if !page.Covers(letters.Points[0]) || !page.Covers(letters.Points[1]) {
			f.t.Errorf("%s: %q leaves the page", f.name, line.Text)
		}
		for _, other := range taken {
			if overlap(letters, other) {
				f.t.Errorf("%s: %q lies on the %s %q", f.name, line.Text, other.Kind, other.Text)
			}
		}
		letters.Kind, letters.Text = line.Kind, line.Text
		taken = append(taken, letters)
	}
}

// unwrapped joins each line that ends in a space to the next.
func (marks Marks) unwrapped() (joined Marks) {
	for i, m := range marks {
		if i > 0 && m.Kind == "text" && strings.HasSuffix(marks[i-1].Text, " ") {
			last := &joined[len(joined)-1]
			last.Text, last.Points = last.Text+m.Text, append(last.Points, m.Points...)
		} else {
			joined = append(joined, m)
		}
	}
	return joined
}
