package matfile

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/hyperspectral/internal/hdf5"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/matio"
)

// listVersion73 reads HDF5 behind a 512-byte block.
func listVersion73(ctx context.Context, f *array.File) (c catalogue, err error) {
	root, err := hdf5.Open(f, 512)
	if err != nil {
		return nil, err
	}
	var objects objectStore
	var listGroup func(group *hdf5.Object, prefix string, depth int) error
	listGroup = func(group *hdf5.Object, prefix string, depth int) error {
		links, err := group.Links()
		for _, link := range links {
			isSubsystem := prefix == "#subsystem#."
			if err != nil || !link.IsHard() || link.Name == "#refs#" { // the contents of cells
				continue
			}
			var object *hdf5.Object
			if object, err = link.Object(); err != nil {
				break
			}
			v := describeObject(ctx, object)
			v.Name = prefix + link.Name
			if isSubsystem && link.Name == "MCOS" {
				objects = v.cells
			} else if !strings.HasPrefix(v.Name, "#") {
				err = c.add(v)
			}
			if err == nil && object.IsGroup && v.Kind == "struct" && depth < maxNesting {
				err = listGroup(object, v.Name+".", depth+1)
			}
		}
		return err
	}
	err = listGroup(root, "", 0)
	c.resolveStrings(objects)
	return c, err
}

func describeObject(ctx context.Context, o *hdf5.Object) (v variable) {
	v.Kind, v.Shape, v.encoding = o.Attributes["MATLAB_class"].Text(), slices.Clone(o.Shape), o.Encoding
	slices.Reverse(v.Shape)
	if len(v.Shape) == 1 {
		v.Shape = append(v.Shape, 1)
	}
	switch {
	case o.Attributes["MATLAB_empty"].Exists():
		v.Shape = []int{0, 0}
	case o.Attributes["MATLAB_sparse"].Exists():
		v.Kind = "sparse"
	case o.IsGroup:
		v.Kind = cmp.Or(v.Kind, "struct")
	case o.IsCompound:
		v.Kind = "complex " + v.Kind
	case o.IsReference:
		v.Kind = "cell"
		v.cells = func() ([]variable, error) { return cellsOf(ctx, o) }
	case o.Type != "":
		v.Real = v.Kind == "" || slices.Index(matio.Classes, v.Kind) >= slices.Index(matio.Classes, "double")
		v.Kind = cmp.Or(v.Kind, string(o.Type))
		v.load = func(l array.Layout) (*array.Array, error) { return o.Load(ctx, l) }
	}
	return v
}

func cellsOf(ctx context.Context, o *hdf5.Object) (cells []variable, err error) {
	references, err := o.References(ctx, maxVariables)
	if err != nil {
		return nil, err
	}
	for _, cell := range references {
		if cell == nil {
			return nil, fault.Malformed("a cell is damaged")
		}
		cells = append(cells, describeObject(ctx, cell))
	}
	return cells, nil
}
