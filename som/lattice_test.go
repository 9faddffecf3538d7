package som

import (
	"math"
	"slices"
	"testing"

	"github.com/somrpm/somrpm/internal/testkit"
)

func TestLatticeDistances(t *testing.T) {
	for _, l := range []Lattice{{4, 7, Hexagonal, false}, {5, 5, Hexagonal, false}, {7, 4, Hexagonal, false}, {6, 3, Square, false}, {5, 4, Hexagonal, true}, {3, 5, Square, true}} {
		for a := range l.Len() {
			neighbours := 0
			for b := range l.Len() {
				if got, want := math.Sqrt(l.squaredDistance(a, b)), naiveLatticeDistance(l, a, b); math.Abs(got-want) > 1e-12 {
					t.Fatalf("%v: %d to %d is %v, want %v", l, a, b, got, want)
				}
				if l.Neighbours(a, b) {
					neighbours++
				}
			}
			if want := map[Topology]int{Hexagonal: 6, Square: 4}[l.Topology]; !l.Sheet && neighbours != want {
				t.Errorf("%v: neuron %d has %d neighbours, want %d", l, a, neighbours, want)
			}
		}
	}
}

func TestHexagonalRowsAreCloserThanColumns(t *testing.T) {
	l := Lattice{Rows: 4, Cols: 6, Topology: Hexagonal}
	x, y := l.Position(2*6 + 5)
	if x != 5.5 {
		t.Errorf("x = %v, want 5.5", x)
	}
	testkit.WantClose(t, "y", y, math.Sqrt(3), 1e-15)
}

func TestDefaultSize(t *testing.T) {
	for samples, want := range map[int]int{1: 2, 30: 6, 100: 10, 399: 20, 1e6: 20} {
		if o := testkit.Must(Options{}.Resolve(samples)); o.Rows != want || o.Cols != want {
			t.Errorf("%d samples: %v, want side %d", samples, o.lattice(), want)
		}
	}
}

func TestSuggestedSizes(t *testing.T) {
	torus, sheet := Options{}, Options{Sheet: true}
	got := []int{
		torus.SizeForSamples(1e6), sheet.SizeForSamples(1e6), torus.SizeForSamples(130), sheet.SizeForSamples(130), torus.SizeForSamples(0),
		torus.SizeForComponents(5), sheet.SizeForComponents(5), torus.SizeForComponents(25),
	}
	if want := []int{24, 25, 12, 11, 2, 6, 5, 10}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestUMatrix(t *testing.T) {
	for _, l := range []Lattice{{4, 7, Hexagonal, false}, {2, 3, Square, false}, {5, 4, Hexagonal, true}, {1, 5, Square, true}} {
		m := Codebook{Lattice: l, Weights: testkit.Noise(testkit.Rand(1), l.Len(), 1)}
		for k, got := range m.UMatrix() {
			var sum, n float64
			for other := range l.Len() {
				if math.Abs(naiveLatticeDistance(l, k, other)-1) < 1e-9 {
					sum, n = sum+math.Abs(m.Weights.At(k, 0)-m.Weights.At(other, 0)), n+1
				}
			}
			testkit.WantClose(t, l.String(), got, sum/n, 1e-12)
		}
	}
}
