package rpm

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// The torus's radii: from its axis to the middle of its tube, and of the tube.
const (
	majorRadius = 1.0 / 3
	minorRadius = 1.0 / 6
)

// ringRadius is the distance from the torus's axis at v.
func ringRadius(v float64) float64 { return majorRadius - minorRadius*math.Cos(2*math.Pi*v) }

// A Model is a fitted layout.
type Model struct {
	// Positions has each vector's (u, v) as a row, both in [0, 1). It is the toroidal layout of lowest energy.
	Positions *mat.Dense `json:"-"`
	// FlatEnergy and ToroidalEnergy have each stage's energy at each iteration.
	// A stage stopped for want of progress unless it has its MaxIterations entries.
	FlatEnergy     []float64 `json:"flat_energy"`
	ToroidalEnergy []float64 `json:"toroidal_energy"`
	// Options are the settings of the fit, defaults filled in.
	Options Options `json:"options"`
	// Fingerprint identifies the vectors, such as a SOM's weights.
	Fingerprint string `json:"fingerprint"`
}

func (m *Model) String() string {
	if m.Check() != nil || len(m.ToroidalEnergy) == 0 {
		return "RPM: not fitted"
	}
	return fmt.Sprintf("RPM: rigidity %g, %d flat and %d toroidal iterations, lowest energy %.6g",
		m.Options.Rigidity, len(m.FlatEnergy), len(m.ToroidalEnergy), slices.Min(m.ToroidalEnergy))
}

// Check returns an error if the model has no valid positions. One from Fit always has.
func (m *Model) Check() error {
	if m == nil || m.Positions == nil {
		return errors.New("there is no fitted RPM")
	}
	n, _ := m.Positions.Dims()
	return checkLayout("the RPM's positions", m.Positions, n)
}

func checkLayout(what string, layout mat.Matrix, n int) error {
	if rows, cols := layout.Dims(); rows != n || cols != 2 {
		return fmt.Errorf("%s are %d×%d, not %d×2", what, rows, cols, n)
	}
	for i := range 2 * n {
		if v := layout.At(i/2, i%2); !(v >= 0 && v < 1) {
			return fmt.Errorf("%s must be in [0, 1), but row %d has %v", what, i/2, v)
		}
	}
	return nil
}

// Points returns each vector's (X, Y, Z) on the torus in space, which is one unit wide and centred on zero.
func (m *Model) Points() *mat.Dense {
	n, _ := m.Positions.Dims()
	points := mat.NewDense(n, 3, nil)
	for i := range n {
		u, v := m.Positions.At(i, 0), m.Positions.At(i, 1)
		sin, cos := math.Sincos(2 * math.Pi * u)
		points.SetRow(i, []float64{ringRadius(v) * cos, ringRadius(v) * sin, minorRadius * math.Sin(2*math.Pi*v)})
	}
	return points
}
