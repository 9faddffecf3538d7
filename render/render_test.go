package render_test

import (
	"encoding/xml"
	"fmt"
	"image/color"
	"log"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/cielab"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
)

var (
	red  = color.NRGBA{255, 0, 0, 255}
	blue = color.NRGBA{0, 0, 255, 255}
)

func TestTorusPalette(t *testing.T) {
	// (X, Y, Z) = (−1/6, 0, 0), which is L*a*b* (55, −3, 3), and (0, 1/3, 1/6).
	layout := &rpm.Model{Positions: mat.NewDense(2, 2, []float64{0.5, 0, 0.25, 0.25})}
	if got := testkit.Must(render.TorusPalette(layout, ""))[0]; got != (color.NRGBA{128, 133, 126, 255}) {
		t.Errorf("cielab: %v", got)
	}
	if got := testkit.Must(render.TorusPalette(layout, render.RGB))[1]; got.R != 128 || math.Abs(float64(got.G)-212.5) > 0.5 || got.B != 170 {
		t.Errorf("rgb: %v", got)
	}
	_, err := render.TorusPalette(layout, "hsv")
	testkit.WantError(t, err, "hsv", "cielab")
}

func TestCellsHaveTheirShapeAndArea(t *testing.T) {
	for topology, corners := range map[som.Topology]int{som.Hexagonal: 6, som.Square: 4} {
		lattice := som.Lattice{Rows: 2, Cols: 3, Topology: topology}
		palette := render.Palette{red, {}, {}, {}, {}, blue}
		cells := testkit.Must(render.HistogramSOM(lattice, palette, []int{8, 0, 0, 0, 0, 2}))
		area := map[color.NRGBA]float64{}
		for y := range cells.Rect.Dy() {
			for x := range cells.Rect.Dx() {
				c := color.NRGBA(cells.RGBAAt(x, y))
				if area[c]++; c == blue && (x < cells.Rect.Dx()/2 || y < cells.Rect.Dy()/2) {
					t.Fatalf("%s: the last neuron is not at the bottom right", topology)
				}
			}
		}
		testkit.WantClose(t, "the ratio of areas", area[red]/area[blue], 4, 0.03)

		var svg struct {
			Polygon []struct {
				Points string `xml:"points,attr"`
			} `xml:"polygon"`
		}
		testkit.Check(xml.Unmarshal([]byte(testkit.Must(render.ColouredSOM(lattice, palette)).SVG()), &svg))
		if len(svg.Polygon) != 6 || strings.Count(svg.Polygon[0].Points, ",") != corners {
			t.Errorf("%s: polygons %v", topology, svg.Polygon)
		}
	}
}

func TestMismatchedParts(t *testing.T) {
	_, err := render.ColouredSOM(som.Lattice{Rows: 2, Cols: 2}, render.Palette{red})
	testkit.WantError(t, err, "does not fit")
}

func ExamplePaint() {
	palette := render.Palette{{R: 255, A: 255}, {B: 255, A: 255}}
	picture, err := render.Paint(hyperspectral.Shape{1, 3}, hyperspectral.Slice{}, func(pixel int) color.NRGBA { return palette[pixel%2] })
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(picture.At(0, 0), picture.At(1, 0), picture.At(2, 0))
	// Output: {255 0 0 255} {0 0 255 255} {255 0 0 255}
}

func TestLab(t *testing.T) {
	if got := cielab.Of(color.NRGBA{R: 255, A: 255}); !floats.EqualApprox(got, []float64{53.24, 80.09, 67.20}, 0.02) {
		t.Errorf("red is %v", got)
	}
}

func TestASparseIonKeepsItsRange(t *testing.T) {
	values := make([]float64, 10_000)
	for i := range 60 {
		values[i] = float64(1 + i)
	}
	if scale := render.ScaleOf(values); scale.High != 60 || scale.IsClipped {
		t.Errorf("the scale is %+v", scale)
	}
}

func TestScaleOfEqualsSortingEverything(t *testing.T) {
	rng := testkit.Rand(1)
	for trial := range 300 {
		values := make([]float64, 2+rng.IntN(3000))
		for i := range values {
			values[i] = math.Round(rng.NormFloat64() * float64(1+trial*trial)) // the first trials have many ties
		}
		if trial%3 == 0 {
			slices.Sort(values)
		}
		values[0] = -1e9
		sorted := slices.Sorted(slices.Values(values))
		if trial%2 == 0 {
			values = append(values, slices.Repeat(values[:1], 500)...)
		}
		values = slices.Insert(values, rng.IntN(len(values)), math.NaN(), math.Inf(1), math.Inf(-1))
		above := sorted[1:]
		high := above[int(0.995*float64(len(above)))]
		want := render.Scale{Low: -1e9, High: high, IsClipped: high < slices.Max(above)}
		if got := render.ScaleOf(values); got != want {
			t.Fatalf("trial %d: %+v, want %+v", trial, got, want)
		}
	}
	if empty, flat := render.ScaleOf([]float64{math.NaN()}), render.ScaleOf([]float64{-3, -3}); empty != (render.Scale{High: 1}) || flat != (render.Scale{Low: -3}) {
		t.Errorf("no values give %+v, and equal ones %+v", empty, flat)
	}
}
