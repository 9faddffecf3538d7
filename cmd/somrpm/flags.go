package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
)

// zeroIsValid lists the flags whose 0 is a value. For the others the library would read it as "the default".
var zeroIsValid = []string{"seed", "dist-threshold", "port"}

func refuseZeros(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(f *pflag.Flag) {
		value, kind := f.Value.String(), f.Value.Type()
		isNumber := kind == "int" || kind == "float64"
		if number, _ := strconv.ParseFloat(value, 64); isNumber && number == 0 && !slices.Contains(zeroIsValid, f.Name) {
			err = fmt.Errorf("--%s cannot be 0", f.Name)
		} else if kind == "string" && value == "" {
			err = fmt.Errorf("--%s cannot be empty", f.Name)
		}
	})
	return err
}

// A parsed is a flag whose value is handed to a function.
type parsed struct {
	kind  string
	parse func(string) error
}

func (p parsed) Set(text string) error { return p.parse(text) }
func (p parsed) Type() string          { return p.kind }
func (p parsed) String() string        { return "" }

// nameVar defines a flag for one of the library's named choices, which the library checks.
func nameVar[T ~string](flags *pflag.FlagSet, value *T, name, usage string) {
	flags.Var(parsed{"NAME", func(text string) error {
		if text == "" {
			return errors.New("it cannot be empty")
		}
		*value = T(strings.ReplaceAll(strings.ToLower(text), "_", "-"))
		return nil
	}}, name, usage)
}

// rigidityVar defines the flag that picks one of a model's RPMs.
func rigidityVar(flags *pflag.FlagSet, value **float64) {
	flags.Var(parsed{"P", func(text string) error {
		p, err := strconv.ParseFloat(text, 64)
		*value = &p
		return err
	}}, "rigidity", "the RPM to use (default: the first one fitted)")
}

func parseSize(text string) (rows, cols int, err error) {
	sides, err := parseWholes(text)
	if err != nil || len(sides) > 2 || slices.Min(sides) < 1 {
		return 0, 0, errors.New("a size is a positive number, or rows and columns as in 10x20")
	}
	return sides[0], sides[len(sides)-1], nil
}

func sliceVar(flags *pflag.FlagSet, slice *hyperspectral.Slice, usage string) {
	flags.Var(parsed{"AXIS,INDEX", func(text string) (err error) {
		axis, index, _ := strings.Cut(strings.ToLower(text), ",")
		axes := map[string]hyperspectral.Axis{
			"row": hyperspectral.Row, "0": hyperspectral.Row, "y": hyperspectral.Row,
			"col": hyperspectral.Col, "1": hyperspectral.Col, "x": hyperspectral.Col,
			"depth": hyperspectral.Depth, "2": hyperspectral.Depth, "z": hyperspectral.Depth,
		}
		slice.Axis = axes[strings.TrimSpace(axis)]
		slice.Index, err = strconv.Atoi(strings.TrimSpace(index))
		if err != nil || slice.Axis == "" {
			return errors.New("a slice is an axis (row, col, depth, or 0 to 2) and an index, as in depth,3")
		}
		return nil
	}}, "slice", usage)
}

// parseWholes reads numbers separated by commas or by x.
func parseWholes(text string) (numbers []int, err error) {
	for field := range strings.SplitSeq(strings.NewReplacer("X", ",", "x", ",", "×", ",").Replace(text), ",") {
		n, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil {
			return nil, fmt.Errorf("%q is not a whole number", field)
		}
		numbers = append(numbers, n)
	}
	return numbers, nil
}

// listedNames splits each of a flag's values at its commas, unless it is one of the known names as it stands.
func listedNames(values, known []string) (names []string) {
	for _, value := range values {
		if slices.Contains(known, value) {
			names = append(names, value)
			continue
		}
		for name := range strings.SplitSeq(value, ",") {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

// viewVar defines the flags that pick a model's colours.
func viewVar(flags *pflag.FlagSet, view *somrpm.View) {
	rigidityVar(flags, &view.Rigidity)
	nameVar(flags, &view.Scheme, "scheme", "colours: cielab, rgb or faithful (default: the model's)")
}
