package reader

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/naming"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A Variable is one of the arrays in a file.
type Variable struct {
	Name  string
	Shape []int
	Kind  string // its type, as the file's users know it
	Real  bool   // it is a dense array of real numbers
}

func (v Variable) String() string {
	about := strings.TrimSpace(fmt.Sprint(hyperspectral.Shape(v.Shape), " ", v.Kind))
	return strings.TrimSpace(fmt.Sprintf("%s (%s)", v.Name, about))
}

// Choose returns the variable of a name or, with none, the only one that is a
// cube. Given a spatial shape, a matrix with that many pixels counts as one.
func Choose(variables []Variable, how hyperspectral.Reading) (int, error) {
	name, shape := how.Variable, how.Shape
	if shape != nil && how.Axes != "" {
		return 0, errors.New("a shape is for a matrix, and axes are for a cube: give one or the other")
	}
	if shape != nil {
		if err := shape.Check(); err != nil {
			return 0, err
		}
	}
	var cubes []Variable
	chosen, hasMatrix := -1, false
	for i, v := range variables {
		if name != "" && !v.IsCalled(name) {
			continue
		}
		hasMatrix = hasMatrix || v.Real && len(v.Shape) == 2
		isOnlyChoice := name != "" || len(variables) == 1
		if v.holdsCube(shape, isOnlyChoice) || how.Axes != "" && v.Real && (isOnlyChoice || v.hasAxes(how.Axes)) {
			chosen, cubes = i, append(cubes, v)
		}
	}
	if len(cubes) == 1 && name == "" && shape == nil {
		cubes = append(cubes, cubes[0].rivals(variables)...)
	}
	switch {
	case len(cubes) == 1:
		return chosen, nil
	case len(cubes) > 1:
		return 0, &hyperspectral.AmbiguousError{Choices: Describe(cubes)}
	}

	wanted := "cube (a real array of three or four axes)"
	if shape != nil {
		wanted = fmt.Sprintf("cube or matrix of %v pixels", shape)
	}
	if name != "" {
		wanted += fmt.Sprintf(" named %q", name)
	}
	found := cmp.Or(strings.Join(Describe(variables), ", "), "a header")
	if hasMatrix && shape == nil {
		return 0, fault.Unsupported("it has no %s, only %s; %w", wanted, found, hyperspectral.ErrNeedsShape)
	}
	return 0, fault.Unsupported("it has no %s, only %s", wanted, found)
}

// IsCalled takes a path with either slashes or dots.
func (v Variable) IsCalled(name string) bool { return naming.IsVariable(name, v.Name) }

func (v Variable) hasAxes(axes string) bool {
	_, err := ParseAxes(axes, v.Shape)
	return err == nil
}

// holdsCube takes a vector for a matrix of one channel only if there is no other choice.
func (v Variable) holdsCube(shape hyperspectral.Shape, isOnlyChoice bool) bool {
	switch axes := len(v.Shape); {
	case !v.Real || slices.Contains(v.Shape, 0):
		return false
	case axes == 3 || axes == 4:
		return shape == nil || slices.Equal(v.Shape[:axes-1], shape)
	case axes == 2 && shape != nil:
		return slices.Contains(v.Shape, shape.Pixels()) && (isOnlyChoice || slices.Min(v.Shape) > 1)
	}
	return false
}

// rivals returns the matrices that fit a cube's image, and have many more channels.
// Beside such data, a small cube is likely to be its ground truth.
func (v Variable) rivals(variables []Variable) (rivals []Variable) {
	last := len(v.Shape) - 1
	image := hyperspectral.Shape(v.Shape[:last])
	for _, other := range variables {
		isLarger := tabular.Volume(other.Shape) >= 2*tabular.Volume(v.Shape)
		if isLarger && len(other.Shape) == 2 && other.holdsCube(image, false) {
			other.Kind += fmt.Sprint(", given the shape ", image)
			rivals = append(rivals, other)
		}
	}
	return rivals
}

// Reading records what it took to read a variable.
func (v Variable) Reading(how hyperspectral.Reading) hyperspectral.Reading {
	read := hyperspectral.Reading{Variable: v.Name, Axes: how.Axes}
	if len(v.Shape) == 2 {
		read.Shape = how.Shape
	}
	return read
}

// Describe lists some variables, for an error.
func Describe(variables []Variable) (names []string) {
	const most = 40
	for _, v := range variables[:min(most, len(variables))] {
		names = append(names, v.String())
	}
	if len(variables) > most {
		names = append(names, fmt.Sprint("and ", len(variables)-most, " more"))
	}
	return names
}

// Arrange returns the layout of a chosen variable, stored with its axes in some
// order. A matrix's pixels fill the shape along the rows, as NumPy's reshape
// does, or down the columns, as MATLAB's does. A square matrix is pixels ×
// channels in the first case, and channels × pixels in the second.
func Arrange(e dtype.Encoding, stored, order []int, how hyperspectral.Reading, byColumns bool) (array.Layout, error) {
	if how.Axes != "" {
		return permuted(e, stored, order, how.Axes)
	}
	shape := how.Shape
	if len(stored) != 2 {
		if err := array.CheckShape(stored); err != nil {
			return array.Layout{}, err
		}
		return array.Packed(e, stored, 0, order), nil
	}
	pixelAxis, pixelOrder := 0, tabular.RowMajor(len(shape))
	if byColumns {
		pixelAxis, pixelOrder = 1, tabular.ColumnMajor(len(shape))
	}
	if stored[pixelAxis] != shape.Pixels() {
		pixelAxis = 1 - pixelAxis
	}
	full := append(slices.Clone(shape), stored[1-pixelAxis])
	if err := array.CheckShape(full); err != nil {
		return array.Layout{}, err
	}
	if order[0] == pixelAxis {
		return array.Packed(e, full, 0, append(pixelOrder, len(shape))), nil
	}
	return array.Packed(e, full, 0, append([]int{len(shape)}, pixelOrder...)), nil
}
