package som

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/internal/choice"
)

// A Topology is the shape of a lattice's cells.
type Topology string

// The topologies.
const (
	Hexagonal Topology = "hexagonal" // six neighbours; even rows are shifted right by half a cell
	Square    Topology = "square"    // four neighbours
)

const maxNeurons = 1 << 20

// A Lattice arranges neurons with neighbours one unit apart. Neuron k is in
// row k/Cols and column k%Cols.
type Lattice struct {
	Rows     int      `json:"rows"`
	Cols     int      `json:"cols"`
	Topology Topology `json:"topology"`
	Sheet    bool     `json:"sheet"` // the edges do not wrap, as a torus's do
}

// Check returns an error if no such lattice exists.
func (l Lattice) Check() error {
	if err := choice.Resolve("topology", &l.Topology, Hexagonal, Square); err != nil {
		return err
	}
	switch {
	case l.Rows < 1 || l.Cols < 1 || l.Rows > maxNeurons/l.Cols || l.Len() < 2:
		return fmt.Errorf("a %d×%d map is not possible: it needs from 2 to %d neurons", l.Rows, l.Cols, maxNeurons)
	case l.isHexagonal() && !l.Sheet && l.Rows == 1:
		return errors.New("a hexagonal torus needs at least 2 rows")
	}
	return nil
}

func (l Lattice) String() string {
	surface := "torus"
	if l.Sheet {
		surface = "sheet"
	}
	return fmt.Sprintf("%d×%d %s %s", l.Rows, l.Cols, l.Topology, surface)
}

// Len returns the number of neurons.
func (l Lattice) Len() int { return l.Rows * l.Cols }

// Position returns the centre of neuron k, with y growing down the rows.
func (l Lattice) Position(k int) (x, y float64) {
	row := k / l.Cols
	return float64(k%l.Cols) + l.shift(row), float64(row) * math.Sqrt(l.rowStepSquared())
}

// Neighbours reports whether two neurons share an edge.
func (l Lattice) Neighbours(a, b int) bool { return l.squaredDistance(a, b) == 1 }

// Layout returns each neuron's place in the unit square, as a share of the way
// down the rows and across the columns: where a relational perspective map starts.
func (l Lattice) Layout() *mat.Dense {
	layout := mat.NewDense(l.Len(), 2, nil)
	for k := range l.Len() {
		x, _ := l.Position(k)
		layout.SetRow(k, []float64{float64(k/l.Cols) / float64(l.Rows), x / float64(l.Cols)})
	}
	return layout
}

// squaredDistance is exact, since every term is a multiple of ¼.
func (l Lattice) squaredDistance(a, b int) float64 {
	rowA, rowB := a/l.Cols, b/l.Cols
	return l.down(rowA-rowB) + l.across(float64(a%l.Cols-b%l.Cols)+l.shift(rowA)-l.shift(rowB)+l.twist(rowA-rowB))
}

// isTwisted reports whether the rows wrap with a shift of half a cell. With an
// odd number of them, only that gives the cells at the seam six neighbours too.
func (l Lattice) isTwisted() bool { return l.isHexagonal() && !l.Sheet && l.Rows%2 == 1 }

// twist returns what the seam adds to the difference in x between two cells, given that in their rows.
func (l Lattice) twist(rows int) float64 {
	if !l.isTwisted() || 2*max(rows, -rows) < l.Rows {
		return 0
	}
	return math.Copysign(0.5, float64(-rows))
}

// down and across return the squared distance along one axis.
func (l Lattice) down(rows int) float64     { return l.wrapped(float64(rows), l.Rows) * l.rowStepSquared() }
func (l Lattice) across(dx float64) float64 { return l.wrapped(dx, l.Cols) }

func (l Lattice) wrapped(d float64, period int) (squared float64) {
	d = math.Abs(d)
	if !l.Sheet {
		d = min(d, float64(period)-d)
	}
	return d * d
}

func (l Lattice) isHexagonal() bool { return l.Topology != Square }

func (l Lattice) shift(row int) float64 {
	if l.isHexagonal() && row%2 == 0 {
		return 0.5
	}
	return 0
}

func (l Lattice) rowStepSquared() float64 {
	if l.isHexagonal() {
		return 0.75
	}
	return 1
}
