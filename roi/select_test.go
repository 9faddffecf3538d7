package roi

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/slicing"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

// naiveWinding adds up the angles that a path turns through, as seen from p.
func naiveWinding(path []Point, p complex128) (turns int, onOutline bool) {
	var angle float64
	for i, point := range path {
		next := path[(i+1)%len(path)]
		a, b := complex(point[0], point[1])-p, complex(next[0], next[1])-p
		turn := b * cmplx.Conj(a)
		if imag(turn) == 0 && real(turn) <= 0 {
			return 0, true
		}
		angle += cmplx.Phase(turn)
	}
	return int(math.Round(angle / (2 * math.Pi))), false
}

func naiveCovers(shape Shape, place []int) bool {
	at := func(slice hyperspectral.Slice) (x, y float64, onSlice bool) {
		axis := map[hyperspectral.Axis]int{hyperspectral.Row: 0, hyperspectral.Col: 1, hyperspectral.Depth: 2, "": 2}[slice.Axis]
		full := append(slices.Clone(place), 0)[:3]
		onSlice = full[axis] == slice.Index
		rest := slices.Delete(full, axis, axis+1)
		return float64(rest[1]) + 0.5, float64(rest[0]) + 0.5, onSlice
	}
	switch s := shape.(type) {
	case Rectangle:
		x, y, on := at(s.Slice)
		return on && (x-s.X0)*(x-s.X1) <= 0 && (y-s.Y0)*(y-s.Y1) <= 0
	case Circle:
		x, y, on := at(s.Slice)
		return on && (x-s.X)*(x-s.X)+(y-s.Y)*(y-s.Y) <= s.R*s.R
	case Ellipse:
		x, y, on := at(s.Slice)
		z := complex(x-s.X, y-s.Y) / cmplx.Rect(1, s.Angle*math.Pi/180)
		return on && math.Hypot(real(z)/s.RX, imag(z)/s.RY) <= 1
	case Polygon:
		x, y, on := at(s.Slice)
		turns, outline := naiveWinding(s.Points, complex(x, y))
		return on && (outline || turns%2 != 0)
	case Freehand:
		x, y, on := at(s.Slice)
		turns, outline := naiveWinding(s.Points, complex(x, y))
		return on && (outline || turns != 0)
	case Mask:
		x, y, on := at(s.Slice)
		return on && s.Pixels.Has(int(y)*s.Pixels.Shape()[1]+int(x))
	}
	panic(shape)
}

// naiveSelect returns nil where an error is due.
func naiveSelect(m Map, opts Options, shapes []Shape) []bool {
	drawn, counts, total := make([]bool, len(m.BMU)), map[int32]int{}, 0
	for _, shape := range shapes {
		covered := false
		for pixel, k := range m.BMU {
			if k >= 0 && naiveCovers(shape, m.Shape.Place(pixel)) {
				if covered = true; !drawn[pixel] {
					drawn[pixel], counts[k], total = true, counts[k]+1, total+1
				}
			}
		}
		if !covered {
			return nil
		}
	}
	var kept []int32
	for held := 0; float64(held) < opts.TopP*float64(total); {
		var best int32
		for k := range int32(m.Neurons) {
			if counts[k] > counts[best] {
				best = k
			}
		}
		kept, held, counts[best] = append(kept, best), held+counts[best], 0
	}
	selected := make([]bool, len(m.BMU))
	for pixel, k := range m.BMU {
		inside := opts.Type == Selection && drawn[pixel]
		for _, j := range kept {
			if k >= 0 {
				a, b := m.Points.RawRowView(int(k)), m.Points.RawRowView(int(j))
				inside = inside || math.Hypot(math.Hypot(a[0]-b[0], a[1]-b[1]), a[2]-b[2]) <= opts.DistThreshold
			}
		}
		selected[pixel] = k >= 0 && inside != opts.Invert
	}
	if !slices.Contains(selected, true) {
		return nil
	}
	return selected
}

func randomShape(rng *rand.Rand, shape hyperspectral.Shape) Shape {
	var slice hyperspectral.Slice
	if axis := rng.IntN(3); shape.IsVolume() {
		slice = hyperspectral.Slice{Axis: []hyperspectral.Axis{"row", "col", "depth"}[axis], Index: rng.IntN(shape[axis])}
	}
	// Half-integers put many centres exactly on outlines.
	halves := rng.IntN(2) == 0
	number := func() float64 {
		if halves {
			return float64(rng.IntN(32)-4) / 2
		}
		return 16*rng.Float64() - 2
	}
	path := make([]Point, 3+rng.IntN(6))
	for i := range path {
		path[i] = Point{number(), number()}
	}
	plane := testkit.Must(slicing.PlaneOf(shape, slice))
	return []Shape{
		Rectangle{number(), number(), number(), number(), slice},
		Circle{number(), number(), float64(1+rng.IntN(10)) / 2, slice},
		Ellipse{number(), number(), 1 + 4*rng.Float64(), 1 + rng.Float64(), 360 * rng.Float64(), slice},
		Polygon{path, slice}, Freehand{path, slice},
		Mask{hyperspectral.NewMask([]int{plane.Height, plane.Width}, func(int) bool { return rng.IntN(20) == 0 }), slice},
	}[rng.IntN(6)]
}

func TestSelectionEqualsTheNaiveOne(t *testing.T) {
	rng, selected := testkit.Rand(1), 0
	for range 2000 {
		m := Map{Shape: []int{6 + rng.IntN(8), 6 + rng.IntN(8), 3 + rng.IntN(5)}[:2+rng.IntN(2)], Neurons: 40, Points: testkit.Noise(rng, 40, 3)}
		for range m.Shape.Pixels() {
			m.BMU = append(m.BMU, max(rng.Int32N(46)-6, -1))
		}
		var shapes []Shape
		for range 1 + rng.IntN(3) {
			shapes = append(shapes, randomShape(rng, m.Shape))
		}
		opts := Options{Type: Selection, Invert: rng.IntN(3) == 0}
		if rng.IntN(2) == 0 {
			opts.Type, opts.TopP, opts.DistThreshold = Similar, min(0.01+1.3*rng.Float64(), 1), max(rng.Float64()-0.4, 0)
		}
		want := naiveSelect(m, opts, shapes)
		got, err := m.Select("r", opts, shapes...)
		if (want == nil) != (err != nil) || err == nil && !slices.Equal(cubetest.Kept(got.Mask), want) {
			t.Fatalf("%v, %+v, %#v: error %v, region %v", m.Shape, opts, shapes, err, got)
		}
		if err != nil {
			continue
		}
		selected++
		plain := testkit.Must(m.Select("r", Options{}, shapes...))
		if opts.Type == Selection {
			got.Tuning = &plain.Options
		}
		if again := testkit.Must(m.Reselect(plain, opts)); !reflect.DeepEqual(again, got) {
			t.Fatalf("reselecting gives %v, not %v", again, got)
		}
	}
	if selected < 1000 {
		t.Errorf("only %d cases selected anything", selected)
	}
}

// strays has 100 pixels of neuron 2 in its first row, but for n of neuron 1; the second row is all neuron 0.
func strays(n int) Map {
	return Map{Shape: []int{2, 100}, Neurons: 3, BMU: slices.Concat(slices.Repeat([]int32{1}, n), slices.Repeat([]int32{2}, 100-n), make([]int32, 100))}
}

func TestTopP(t *testing.T) {
	for _, c := range []struct {
		strays int
		topP   float64
		want   []int
	}{{1, 0.98, []int{2}}, {1, 1, []int{1, 2}}, {1, 0, []int{1, 2}}, {45, 0.55, []int{2}}, {50, 0.5, []int{1}}} {
		if got := testkit.Must(strays(c.strays).Select("r", Options{TopP: c.topP}, Rectangle{X1: 100, Y1: 1})); !slices.Equal(got.Neurons, c.want) {
			t.Errorf("%+v: neurons %v", c, got.Neurons)
		}
	}
}

func TestBadSelections(t *testing.T) {
	m, good := strays(1), Rectangle{X1: 5, Y1: 1}
	m.BMU[199] = -1
	for phrase, shape := range map[string]Shape{
		"outside the image": Circle{X: -9, R: 2},
		"no measured pixel": Rectangle{X0: 99, Y0: 1, X1: 200, Y1: 9},
		"positive radius":   Circle{X: 1, Y: 1},
		"NaN":               Polygon{Points: []Point{{0, 0}, {1, 1}, {math.NaN(), 2}}},
		"not 2":             Freehand{Points: []Point{{0, 0}, {1, 1}}},
		"depth 1":           Rectangle{X1: 5, Y1: 1, Slice: hyperspectral.Slice{Index: 1}},
		"fits neither":      Mask{Pixels: hyperspectral.NewMask([]int{100, 2}, func(int) bool { return true })},
		"nil":               nil,
	} {
		_, err := m.Select("r", Options{}, good, shape)
		testkit.WantError(t, err, "shape 2", phrase)
	}
	for phrase, opts := range map[string]Options{
		"not 1.01": {TopP: 1.01}, "not -1": {TopP: -1}, "not NaN": {TopP: math.NaN()}, "not -0.1": {DistThreshold: -0.1},
		"do not apply": {Type: Selection, TopP: 1}, "to type selection": {Type: Selection, DistThreshold: 0.1},
		"needs an RPM": {DistThreshold: 0.1}, "unknown": {Type: "like"},
	} {
		_, err := m.Select("r", opts, good)
		testkit.WantError(t, err, phrase)
	}
	for _, name := range []string{"", " ", "a\nb", "\xff", strings.Repeat("x", 200)} {
		_, err := m.Select(name, Options{}, good)
		testkit.WantError(t, err, "name")
	}
}

func ExampleMap_Select() {
	// One row of pixels, on two neurons.
	m := Map{Shape: hyperspectral.Shape{1, 5}, BMU: []int32{0, 0, 1, -1, 0}, Neurons: 2}
	region, err := m.Select("left", Options{}, Rectangle{X0: 0, Y0: 0, X1: 1, Y1: 1})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(region.Mask, region.Mask.Has(4))
	// Output: 1×5 mask keeping 3 pixels true
}
