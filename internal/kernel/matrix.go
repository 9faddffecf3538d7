package kernel

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A Matrix is row-major, its rows padded with zeros to whole cache lines.
type Matrix struct {
	Rows, Cols, Stride int
	Data               []float64
}

// Padded rounds n up to a whole cache line of float64s.
func Padded(n int) int { return (n + 7) &^ 7 }

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) Matrix {
	return Matrix{rows, cols, Padded(cols), make([]float64, rows*Padded(cols))}
}

// MatrixOf returns a copy of m.
func MatrixOf(m mat.Matrix) Matrix {
	copied := NewMatrix(m.Dims())
	for i := range copied.Rows {
		mat.Row(copied.Row(i), i, m)
	}
	return copied
}

// Row returns row i, without its padding.
func (m Matrix) Row(i int) []float64 { return m.Data[i*m.Stride:][:m.Cols] }

// PaddedRow returns row i with its padding, which the vector routines handle faster.
func (m Matrix) PaddedRow(i int) []float64 { return m.Data[i*m.Stride:][:m.Stride] }

// Dense returns a copy without padding.
func (m Matrix) Dense() *mat.Dense {
	dense := mat.NewDense(m.Rows, m.Cols, nil)
	for i := range m.Rows {
		dense.SetRow(i, m.Row(i))
	}
	return dense
}

// TransposeTo writes as much of m's transpose as dst holds.
func (m Matrix) TransposeTo(dst Matrix) {
	for i := range dst.Rows {
		row := dst.Row(i)
		for j := range row {
			row[j] = m.Data[j*m.Stride+i]
		}
	}
}

// Orthonormalise makes each row of m a unit vector at right angles to those
// above it, or zero where nothing is left of it.
func (l Level) Orthonormalise(m Matrix) {
	for i := range m.Rows {
		row := m.PaddedRow(i)
		normalise(row)
		// Two rounds of Gram–Schmidt reach working precision, unless the second still removes much.
		left := 0.0
		for range 2 {
			for above := range i {
				l.AddScaled(row, -floats.Dot(row, m.PaddedRow(above)), m.PaddedRow(above))
			}
			left = normalise(row)
		}
		if left < 0.5 {
			clear(row)
		}
	}
}

func normalise(x []float64) (length float64) {
	length = math.Sqrt(floats.Dot(x, x))
	if !(length > 0x1p-500 && length < 0x1p500) {
		clear(x)
		return 0
	}
	floats.Scale(1/length, x)
	return length
}

// Over returns the start of data as a matrix. For Multiply, its columns must be whole cache lines.
func Over(data []float64, rows, cols, stride int) Matrix { return Matrix{rows, cols, stride, data} }

// Slice returns some of the rows, without copying them.
func (m Matrix) Slice(from, to int) Matrix {
	return Matrix{to - from, m.Cols, m.Stride, m.Data[from*m.Stride : to*m.Stride]}
}

// Transposed returns a transposed copy.
func (m Matrix) Transposed() Matrix {
	t := NewMatrix(m.Cols, m.Rows)
	m.TransposeTo(t)
	return t
}

// multiplied is how many rows of the right factor stay in cache together.
var multiplied = Sequence(64)

// Multiply sets dst to a × b. Each element is summed in order, as by Combine.
func (l Level) Multiply(dst, a, b Matrix) {
	const together = 4 // rows
	width := Padded(dst.Cols)
	whole := 0 // rows that the assembly takes
	if l != Portable && a.Cols > 0 {
		whole = a.Rows / together * together
	}
	for i := whole; i < a.Rows; i++ {
		clear(dst.Data[i*dst.Stride:][:width])
	}
	for first := 0; first < a.Cols && width > 0; first += len(multiplied) {
		terms, i := min(len(multiplied), a.Cols-first), 0
		right := b.Data[first*b.Stride : (first+terms-1)*b.Stride+width]
		for ; i < whole; i += together {
			left := a.Data[i*a.Stride+first : (i+together-1)*a.Stride+first+terms]
			own := dst.Data[i*dst.Stride : (i+together-1)*dst.Stride+width]
			l.multiply(&own[0], &right[0], 8*width, 8*b.Stride, &left[0], 8*a.Stride, 8*dst.Stride, terms, first)
		}
		for ; i < a.Rows; i++ {
			l.Combine(dst.Data[i*dst.Stride:][:width], a.Row(i)[first:][:terms], multiplied, right, b.Stride)
		}
	}
}
