package testkit

import (
	"bytes"
	"encoding/base64"
	"encoding/xml"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/image/colornames"
)

// The colours of a figure's text and axes, and of its background.
const (
	Ink   = "#222222"
	Paper = "#ffffff"
)

// A Point is a place on a figure, or a pair of values on a plot.
type Point struct{ X, Y float64 }

// A Mark is one element of an SVG.
type Mark struct {
	// Kind is line, shape, dot, text or picture.
	Kind string
	// Points are the starts of a text's lines, a dot's centre, a picture's opposite corners, or else the vertices.
	Points    []Point
	Colour    string
	IsOpaque  bool
	Text      string
	IsUpright bool
	// Size is that of a text's font.
	Size    float64
	Picture image.Image
}

// Bounds returns the least and the greatest coordinates.
func (m Mark) Bounds() (low, high Point) {
	low, high = m.Points[0], m.Points[0]
	for _, p := range m.Points {
		low, high = Point{min(low.X, p.X), min(low.Y, p.Y)}, Point{max(high.X, p.X), max(high.Y, p.Y)}
	}
	return low, high
}

// Extent returns the width and the height.
func (m Mark) Extent() Point {
	low, high := m.Bounds()
	return Point{high.X - low.X, high.Y - low.Y}
}

// Centre is approximate for a text.
func (m Mark) Centre() Point {
	const letterWidth, letterMiddle = 0.52, 0.35 // of the font's size
	low, high := m.Bounds()
	along, up := letterWidth*m.Size*float64(len([]rune(m.Text)))/2, letterMiddle*m.Size
	if m.IsUpright {
		return Point{low.X - up, low.Y - along}
	}
	return Point{(low.X+high.X)/2 + along, (low.Y+high.Y)/2 - up}
}

// Covers reports whether a point is within the Bounds.
func (m Mark) Covers(p Point) bool {
	low, high := m.Bounds()
	return p.X >= low.X && p.X <= high.X && p.Y >= low.Y && p.Y <= high.Y
}

// Marks are in the order of drawing.
type Marks []Mark

// Only returns those of one kind and, if any are given, of some colours.
func (marks Marks) Only(kind string, colours ...string) Marks {
	return slices.DeleteFunc(slices.Clone(marks), func(m Mark) bool {
		return m.Kind != kind || colours != nil && !slices.Contains(colours, m.Colour)
	})
}

// Texts returns what is written.
func (marks Marks) Texts() (texts []string) {
	for _, m := range marks.Only("text") {
		texts = append(texts, m.Text)
	}
	return texts
}

// Legend returns each text that follows a small square, and the colour of that.
func (marks Marks) Legend() (names, colours []string) {
	const largestSwatch = 30
	for i, m := range marks[:max(len(marks)-1, 0)] {
		size, next := m.Extent(), marks[i+1]
		isSwatch := m.Kind == "shape" && size.X == size.Y && size.X > 0 && size.X < largestSwatch
		if isSwatch && next.Kind == "text" && math.Abs(next.Points[0].Y-m.Centre().Y) < size.Y {
			names, colours = append(names, next.Text), append(colours, m.Colour)
		}
	}
	return names, colours
}

// A Figure is an SVG, read back.
type Figure struct {
	Marks
	Size Point
	// Printed has the document's width and height, with their units.
	Printed [2]string

	t    testing.TB
	name string
}

// ReadFigure is ParseFigure of a file.
func ReadFigure(t testing.TB, path string) Figure {
	t.Helper()
	return ParseFigure(t, path, Must(os.ReadFile(path)))
}

// ParseFigure fails if anything lies off the page, or any text is not legible.
func ParseFigure(t testing.TB, name string, svg []byte) Figure {
	t.Helper()
	var document struct {
		Width    string       `xml:"width,attr"`
		Height   string       `xml:"height,attr"`
		ViewBox  string       `xml:"viewBox,attr"`
		Elements []svgElement `xml:",any"`
	}
	Check(xml.Unmarshal(svg, &document))
	f := Figure{Size: pointsIn(document.ViewBox)[1], Printed: [2]string{document.Width, document.Height}, t: t, name: name}
	WantClose(t, name+": the printed proportions", Number(document.Height)/Number(document.Width), f.Size.Y/f.Size.X, 0.01)
	page := Mark{Points: []Point{{}, f.Size}}
	for _, element := range document.Elements {
		m := element.mark()
		if m.Points == nil {
			continue
		}
		if low, high := m.Bounds(); !page.Covers(low) || !page.Covers(high) {
			t.Errorf("%s: a %s %q lies off the page", name, m.Kind, m.Text)
		}
		f.Marks = append(f.Marks, m)
	}
	f.wantLegible()
	f.Marks = f.unwrapped()
	return f
}

type svgElement struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
}

var (
	styleColour = regexp.MustCompile(`rgba?\([^)]*\)`)
	namedFill   = regexp.MustCompile(`fill:([a-z]+)`)
	fontSize    = regexp.MustCompile(`font-size:[0-9.]+`)
)

func (e svgElement) mark() Mark {
	has := map[string]string{}
	for _, a := range e.Attributes {
		has[a.Name.Local] = a.Value
	}
	m := Mark{IsOpaque: has["opacity"] == "" && !strings.Contains(has["style"], "rgba")}
	if rgb := styleColour.FindString(has["style"]); rgb != "" {
		m.Colour = Hex(Numbers(rgb)...)
	} else if name := namedFill.FindStringSubmatch(has["style"]); name != nil {
		c := colornames.Map[name[1]]
		m.Colour = Hex(float64(c.R), float64(c.G), float64(c.B))
	}
	switch e.XMLName.Local {
	case "path":
		m.Kind, m.Points = "shape", pointsIn(has["d"])
		if strings.Contains(has["style"], "fill:none") {
			m.Kind = "line"
		}
	case "polygon":
		m.Kind, m.Points, m.Colour = "shape", pointsIn(has["points"]), has["fill"]
	case "circle":
		m.Kind, m.Points = "dot", pointsIn(has["cx"]+" "+has["cy"])
	case "text":
		m.Kind, m.Points, m.Text = "text", pointsIn(has["x"]+" "+has["y"]), e.Text
		m.IsUpright, m.Size = strings.HasPrefix(has["transform"], "rotate(270"), Number(fontSize.FindString(has["style"]))
	case "image":
		corner := pointsIn(has["x"] + " " + has["y"])[0]
		m.Kind, m.Points = "picture", []Point{corner, {corner.X + Number(has["width"]), corner.Y + Number(has["height"])}}
		_, encoded, _ := strings.Cut(has["href"], ",")
		m.Picture = DecodePNG(Must(base64.StdEncoding.DecodeString(encoded)))
	}
	return m
}

func pointsIn(text string) (points []Point) {
	for pair := range slices.Chunk(Numbers(text), 2) {
		points = append(points, Point{pair[0], pair[1]})
	}
	return points
}

var number = regexp.MustCompile(`-?\d+(\.\d+)?(e[-+]?\d+)?`)

// Numbers returns all that a text has.
func Numbers(text string) (numbers []float64) {
	for _, digits := range number.FindAllString(strings.ReplaceAll(text, "−", "-"), -1) {
		numbers = append(numbers, Must(strconv.ParseFloat(digits, 64)))
	}
	return numbers
}

// Number returns the first in a text, or NaN.
func Number(text string) float64 { return append(Numbers(text), math.NaN())[0] }

// DecodePNG panics for anything else.
func DecodePNG(file []byte) image.Image { return Must(png.Decode(bytes.NewReader(file))) }

// ColourAt returns the Hex of a picture's dot, or nothing if that is transparent.
func ColourAt(picture image.Image, x, y int) string {
	c := color.NRGBAModel.Convert(picture.At(x, y)).(color.NRGBA)
	if c.A == 0 {
		return ""
	}
	return Hex(float64(c.R), float64(c.G), float64(c.B))
}

// RGB is the inverse of Hex.
func RGB(hex string) []float64 {
	return Each(3, func(i int) float64 { return float64(Must(strconv.ParseUint(hex[1+2*i:][:2], 16, 8))) })
}

// WantRaster fails unless a picture has the figure's pictures and shapes in their places, at any zoom.
func (f Figure) WantRaster(raster image.Image) {
	f.t.Helper()
	const smallest = 12 // a shape that is thinner may be all edge
	zoom := float64(raster.Bounds().Dx()) / f.Size.X
	WantNear(f.t, f.name+": the PNG's height", float64(raster.Bounds().Dy()), zoom*f.Size.Y, 1)
	at := func(x, y float64) string { return ColourAt(raster, int(zoom*x), int(zoom*y)) }
	WantEqual(f.t, f.name+": the PNG's background", at(1, 1), Paper)
	for _, m := range f.Marks {
		low, _ := m.Bounds()
		switch size := m.Extent(); {
		case m.Kind == "shape" && m.IsOpaque && min(size.X, size.Y) > smallest:
			WantEqual(f.t, f.name+": a shape in the PNG", at(low.X+size.X/4, low.Y+size.Y/2), m.Colour)
		case m.Kind == "picture" && !isColourBar(m):
			dots := m.Picture.Bounds().Size()
			WantPicture(f.t, f.name+": a picture in the PNG", m.Picture, dots.X, dots.Y, func(x, y int) string {
				if ColourAt(m.Picture, x, y) == "" {
					return ""
				}
				return at(low.X+size.X*(float64(x)+0.5)/float64(dots.X), low.Y+size.Y*(float64(y)+0.5)/float64(dots.Y))
			})
		}
	}
}
