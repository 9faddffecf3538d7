package hyperspectral

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/internal/pixelgrid"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A Shape is the lengths of the spatial axes: rows, columns and, for a volume, depth.
type Shape []int

// Pixels returns the number of pixels.
func (s Shape) Pixels() int { return int(tabular.Volume(s)) }

// IsVolume reports whether there are three spatial axes.
func (s Shape) IsVolume() bool { return len(s) == 3 }

// Check returns an error if no cube can have this shape.
func (s Shape) Check() error {
	if len(s) != 2 && len(s) != 3 {
		return fmt.Errorf("shape %v must have two or three spatial axes", []int(s))
	}
	return array.CheckShape(append(slices.Clone(s), 1))
}

func (s Shape) String() string {
	sides := make([]string, len(s))
	for i, n := range s {
		sides[i] = strconv.Itoa(n)
	}
	return strings.Join(sides, "×")
}

// Place returns a pixel's index along each axis.
func (s Shape) Place(pixel int) []int { return pixelgrid.Place(s, pixel) }

// pixelAt undoes Place, for a place within the shape.
func (s Shape) pixelAt(place []int) (pixel int, ok bool) {
	if len(place) != len(s) {
		return 0, false
	}
	for axis, index := range place {
		if index < 0 || index >= s[axis] {
			return 0, false
		}
		pixel = pixel*s[axis] + index
	}
	return pixel, true
}

// An Axis is a spatial axis. The zero value is Depth.
type Axis string

// The axes.
const (
	Depth Axis = "depth"
	Row   Axis = "row"
	Col   Axis = "col"
)

// A Slice is the pixels at one index of an axis. The zero value is a whole image, or a volume's top.
type Slice struct {
	Axis  Axis `json:"axis,omitempty"`
	Index int  `json:"index"`
}

// IsTable reports whether the shape is one pixel wide, as that of a plain table is. Its rows are not neighbours.
func (s Shape) IsTable() bool { return len(s) == 2 && s[1] == 1 }
