// Package matfile reads cubes from MATLAB's .mat files, from version 4 to 7.3.
//
// A cube is a real array of (rows, cols, channels) or (rows, cols, depth,
// channels), at the top level or in a struct, whose field is then named as in
// "data.X". Its labels come from a variable beside it that has one for each
// channel and is named pk_lbls, labels, mz, wavelengths or the like; or else is the only one that could be an axis.
//
// Labels may be numbers, a character matrix, a cell array or a string array, whose layout is not published. Cells,
// sparse and logical arrays are not cubes. The variable must be named if a matrix of the same pixels has at least
// twice the cube's channels, since the small cube may be its ground truth. With a Shape, a square matrix is read as
// channels × pixels. Version 7.3 chunks may use deflate, shuffle and Fletcher-32.
package matfile

import (
	"context"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/hyperspectral/internal/hdf5"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Format reads MAT-files. A matrix's pixels fill the Reading's Shape column by column, as MATLAB's
// reshape does. A large cube is copied to a temporary file, until it is closed.
func Format() hyperspectral.Format { return reader.Format{Parse: parse, HasVariables: true} }

const (
	maxVariables = 100_000
	maxNesting   = 16
	// maxLabelValues bounds the numbers or characters in a variable of labels.
	maxLabelValues = 1 << 24
)

// A variable has the shape that MATLAB shows, and is stored column-major.
type variable struct {
	reader.Variable
	encoding  dtype.Encoding
	hasFields bool
	// load is set for numbers and characters, and cells for a cell array.
	load  func(array.Layout) (*array.Array, error)
	cells func() ([]variable, error)
	// strings is set for a string array, whose Shape is not that of its texts.
	strings func() ([]string, error)
}

// A catalogue collects a file's variables.
type catalogue []variable

func (c *catalogue) add(v variable) error {
	if len(*c) == maxVariables {
		return fault.Unsupported("it has more than the limit of %d variables and fields", maxVariables)
	}
	v.Name = strings.ToValidUTF8(v.Name, "?")
	*c = append(*c, v)
	return nil
}

// list tells the versions apart by their structure: the header's text is no guide.
func list(ctx context.Context, f *array.File) (catalogue, error) {
	size := f.Size
	var start [512 + len(hdf5.Signature)]byte
	n, _ := f.ReadAt(start[:], 0) // a short file is one of the cases below
	switch text := string(start[:]); {
	case text[512:] == hdf5.Signature:
		return listVersion73(ctx, f)
	case strings.HasPrefix(text, hdf5.Signature):
		return nil, fault.Unsupported(
			"it is plain HDF5, not a MAT-file: rename it to end in .h5 or, in Octave, save with -v7",
		)
	case strings.HasPrefix(text, "# Created by Octave"), strings.HasPrefix(text, "Octave-1-"):
		return nil, fault.Unsupported("it is in Octave's own text or binary format, not a MAT-file: save with -v7")
	case n >= 4 && slices.Contains(start[:4], 0):
		return listVersion4(ctx, f, size)
	case text[124:128] == "\x00\x01IM" || text[124:128] == "\x01\x00MI":
		return listVersion5(ctx, f, size, text[126] == 'M')
	}
	return nil, fault.Malformed("not a MAT-file, or a truncated one")
}

func parse(ctx context.Context, f *array.File, how hyperspectral.Reading) (h reader.Header, err error) {
	variables, err := list(ctx, f)
	if err != nil {
		return h, err
	}
	described := make([]reader.Variable, len(variables))
	for i, v := range variables {
		described[i] = v.Variable
		described[i].Real = v.Real || v.Kind == "logical" && how.Axes != "" // a mask
	}
	i, err := reader.Choose(described, how)
	if err != nil {
		return h, err
	}
	v := variables[i]
	l, err := reader.Arrange(v.encoding, v.Shape, tabular.ColumnMajor(len(v.Shape)), how, true)
	if err != nil {
		return h, err
	}
	if err := reader.CheckExpansion(l.End()-array.Small, f.Size); err != nil {
		return h, err
	}
	h.Info = reader.InfoOf(l)
	h.Reading = v.Reading(how)
	h.Load = func(*hyperspectral.Info) (hyperspectral.Source, error) { return v.load(l) }
	return h, variables.findLabels(v.Name, &h.Info)
}
