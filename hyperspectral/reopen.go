package hyperspectral

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/internal/naming"
	"github.com/somrpm/somrpm/internal/pixelgrid"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Open makes a cube an Input. Closing the result does nothing.
//
// The Reading's labels and pixel sides apply to the cube. It has been read already, so
// any other field is an error, unless it is zero or says how the cube was in fact read.
func (c *Cube) Open(ctx context.Context, how Reading) (*Cube, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	if unmet := how.unmetBy(c.original); len(unmet) > 0 {
		return nil, fmt.Errorf("the cube is open already, so the Reading's %s cannot apply: leave that out, or give the file",
			strings.Join(unmet, " and "))
	}
	view := c.view()
	view.borrowed = true
	info := c.original
	if len(how.LabelList) > 0 {
		info.Labels = how.LabelList
	}
	if len(info.Labels) > 0 {
		info.LabelKind = cmp.Or(info.LabelKind, how.LabelKind)
	}
	sides := pixelgrid.Sides{Width: how.PixelSize, Height: how.PixelHeight, Depth: how.PixelDepth}
	sides.Replace(&info.PixelSize, &info.PixelHeight, &info.PixelDepth)
	if reflect.DeepEqual(info, c.original) {
		return view, nil
	}
	described, err := view.describedBy(info)
	if err != nil {
		return nil, err
	}
	return described.then(ctx, c.steps...)
}

// unmetBy names the fields that ask for something other than an open cube is.
func (r Reading) unmetBy(cube Info) (fields []string) {
	read := cube.Reading
	for _, field := range []struct {
		name           string
		isAsked, isMet bool
	}{
		{"Variable", r.Variable != "", naming.IsVariable(r.Variable, read.Variable)},
		{"Shape", len(r.Shape) > 0, slices.Equal(r.Shape, cube.Shape)},
		{"Axes", r.Axes != "", r.Axes == read.Axes},
		{"Binning.Width", r.Binning.Width != 0, r.Binning.Width == read.Binning.Width},
		{"Binning.PPM", r.Binning.PPM != 0, r.Binning.PPM == read.Binning.PPM},
		{"Binning.Peaks", len(r.Binning.Peaks) > 0, slices.Equal(r.Binning.Peaks, read.Binning.Peaks)},
		{"Binning.Bins", len(r.Binning.Bins) > 0, hasBins(cube, r.Binning.Bins)},
		{"Scans.Polarity", r.Scans.Polarity != "", r.Scans.Polarity == cmp.Or(read.Scans.Polarity, cube.Polarity)},
		{"Scans.Level", r.Scans.Level != 0, r.Scans.Level == read.Scans.Level},
		{"Labels", r.Labels != "", r.Labels == read.Labels},
		{"PixelHeight without a PixelSize", r.PixelHeight != 0 && r.PixelSize == 0, r.PixelHeight == cube.PixelHeight},
		{"NoSidecarMask", r.NoSidecarMask, cube.MaskFile == ""},
	} {
		if field.isAsked && !field.isMet {
			fields = append(fields, field.name)
		}
	}
	return fields
}

// hasBins reports whether a cube was summed into some bins or, if it records none, has a channel in each.
func hasBins(cube Info, bins []Bin) bool {
	if recorded := cube.Reading.Binning.Bins; len(recorded) > 0 {
		return slices.Equal(recorded, bins)
	}
	if len(bins) != cube.Channels {
		return false
	}
	axis, _ := cube.Axis() // without one, the count is all there is to go by
	return tabular.EachWithin(axis, func(c int) (low, high float64) { return bins[c].Low, bins[c].High })
}
