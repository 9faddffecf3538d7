package matio

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A Variable is an array to write.
type Variable struct {
	Name string
	// Texts make a column of cells. Otherwise the array is numbers.
	Texts []string
	// Type is bool, uint8, int32 or float64. At takes a place that counts with the Shape's last axis fastest.
	Type  string
	Shape []int
	At    func(place int) float64
}

// Write writes a MAT-file of version 5, in which a variable may take up to 2 GiB.
func Write(w io.Writer, variables ...Variable) error {
	if _, err := fmt.Fprintf(w, "%-124s\x00\x01IM", "MATLAB 5.0 MAT-file, written by somrpm"); err != nil {
		return err
	}
	for _, v := range variables {
		encoded, err := v.encode()
		if err != nil {
			return err
		}
		if _, err := w.Write(encoded); err != nil {
			return err
		}
	}
	return nil
}

func (v Variable) encode() ([]byte, error) {
	if v.At == nil {
		var cells []byte
		for _, text := range v.Texts {
			shape := []int{min(len(text), 1), utf8.RuneCountInString(text)}
			cells = append(cells, matrixOf("", slices.Index(Classes, "char"), shape, elementOf(UTF8Element, []byte(text)))...)
		}
		return matrixOf(v.Name, slices.Index(Classes, "cell"), []int{len(v.Texts), 1}, cells), nil
	}
	stored, isKnown := map[dtype.Type]struct {
		element uint32
		flags   int
	}{
		dtype.Bool: {2, slices.Index(Classes, "uint8") | IsLogical}, dtype.Uint8: {2, slices.Index(Classes, "uint8")},
		dtype.Int32: {5, slices.Index(Classes, "int32")}, dtype.Float64: {9, slices.Index(Classes, "double")},
	}[dtype.Type(v.Type)]
	encoding := dtype.Encoding{Type: dtype.Type(v.Type)}
	if !isKnown || len(v.Shape) < 2 || slices.Min(v.Shape) < 1 ||
		tabular.Volume(v.Shape) > math.MaxInt32/int64(2*encoding.Type.Size()) {
		return nil, fmt.Errorf("%s, a %v array of %s, does not fit a MAT-file", v.Name, v.Shape, v.Type)
	}
	values := make([]float64, tabular.Volume(v.Shape))
	for i := range values {
		place, rest := 0, i
		for _, n := range v.Shape { // MATLAB's first axis is the fastest
			place, rest = place*n+rest%n, rest/n
		}
		values[i] = v.At(place)
	}
	return matrixOf(v.Name, stored.flags, v.Shape, elementOf(stored.element, encoding.Encode(nil, values))), nil
}

func matrixOf(name string, flags int, shape []int, contents []byte) []byte {
	const int8Element, int32Element, uint32Element = 1, 5, 6
	var sides []byte
	for _, n := range shape {
		sides = binary.LittleEndian.AppendUint32(sides, uint32(n))
	}
	return elementOf(MatrixElement, slices.Concat(
		elementOf(uint32Element, binary.LittleEndian.AppendUint64(nil, uint64(flags))),
		elementOf(int32Element, sides), elementOf(int8Element, []byte(name)), contents))
}

func elementOf(kind uint32, data []byte) []byte {
	tag := binary.LittleEndian.AppendUint64(nil, uint64(kind)|uint64(len(data))<<32)
	return slices.Concat(tag, data, make([]byte, -len(data)&7))
}
