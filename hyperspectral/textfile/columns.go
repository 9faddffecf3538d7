package textfile

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/tabular"
)

var (
	pixelHeading = regexp.MustCompile(`\((\d+)/(\d+)\)$`)
	axisHeading  = regexp.MustCompile(`(?i)^(wave ?(length|number)|raman ?shift|m/?z\b|x-axis)`)
)

// areChannelsFirst reports whether a Reading's Axes make each line a channel, and so each column a spectrum.
func areChannelsFirst(axes string) (bool, error) {
	if axes == "" {
		return false, nil
	}
	names, err := reader.ParseAxes(axes, slices.Repeat([]int{2}, strings.Count(axes, ",")+1))
	switch strings.Join(names, ",") {
	case "channel,row", "channel,row,col":
		return true, nil
	case "row,channel", "row,col,channel":
		return false, nil
	}
	return false, errors.Join(err, fmt.Errorf("a table's axes are channel,row,col or row,col,channel, not %q", axes))
}

// doubtFirstColumn refuses a table of samples whose first column may as well label spectra in the others.
func (c *cube) doubtFirstColumn(ctx context.Context) error {
	rows, _ := c.values.Dims()
	if !c.hasValue[0] || !axisHeading.MatchString(c.heading(0)) && (c.headings != nil || rows < fewestInAxis) {
		return nil
	}
	first, err := c.columns(ctx, 0)
	if err != nil || !risesOrFalls(first[0]) {
		return err
	}
	return fmt.Errorf("its first column rises or falls throughout: the axes are channel,row,col if it labels "+
		"%d spectra in the other columns, or row,col,channel if the %d rows are samples; %w",
		len(c.spectrumColumns()), rows, hyperspectral.ErrNeedsAxes)
}

// spectrumColumns returns those after the first that have numbers.
func (c *cube) spectrumColumns() []int32 {
	return slices.DeleteFunc(kernel.Sequence(len(c.hasValue))[1:], func(column int32) bool { return !c.hasValue[column] })
}

// byColumns reads spectra that stand beside their labels. They fill a shape in order, or else are samples.
func (c *cube) byColumns(ctx context.Context, shape hyperspectral.Shape) error {
	columns := c.spectrumColumns()
	if shape == nil {
		shape = hyperspectral.Shape{len(columns), 1}
	}
	if len(columns) == 0 || shape.Pixels() != len(columns) {
		return fmt.Errorf("it has %d columns of values beside its labels, which do not fill %v", len(columns), shape)
	}
	for column := 1; column < len(c.hasValue); column++ {
		switch heading := c.heading(column); {
		case c.hasValue[column] && c.headings != nil && shape.IsTable():
			c.info.RowNames = append(c.info.RowNames, strings.Clone(heading))
		case !c.hasValue[column] && (c.isText[column] || heading != ""):
			c.note("column %d, %q, is not a spectrum", column+1, heading)
		}
	}
	c.note("each column is a spectrum, and the first is their labels")
	return c.turn(ctx, shape, columns)
}

// byPixelHeadings reads WITec's table.
func (c *cube) byPixelHeadings(ctx context.Context) error {
	var ys, xs []float64
	for _, heading := range trimmed(c.headings)[1:] {
		match := pixelHeading.FindStringSubmatch(heading)
		if match == nil {
			return fmt.Errorf("the heading %q gives no pixel, as the others do", heading)
		}
		xs, ys = append(xs, valueOf(match[1])), append(ys, valueOf(match[2]))
	}
	if xs == nil {
		return errNoNumbers
	}
	g, err := newGrid(ys, xs)
	if err != nil {
		return err
	}
	columnOf, err := g.rowOf()
	if err != nil {
		return err
	}
	for pixel, column := range columnOf {
		columnOf[pixel] += min(column+1, 1) // past the column of labels
	}
	return c.turn(ctx, g.shape, columnOf)
}

// turn makes each pixel of a column, and the labels of the first.
func (c *cube) turn(ctx context.Context, shape hyperspectral.Shape, columnOf []int32) error {
	axis, err := c.columns(ctx, 0)
	if err != nil {
		return err
	}
	if c.info.Labels = c.names; !c.isText[0] {
		if row := slices.IndexFunc(axis[0], math.IsNaN); row >= 0 {
			return fmt.Errorf("row %d of its values has no label", row+1)
		}
		c.info.Labels = reader.Labels(axis[0], dtype.Float64)
	}
	channels, width := c.values.Dims()
	turned, err := c.values.Rearrange(ctx, array.Packed(c.values.Encoding, []int{1, width, channels}, 0, []int{0, 2, 1}))
	if err != nil {
		return err
	}
	if c.source = turned; c.units != nil {
		c.info.LabelKind = strings.ToValidUTF8(c.units[0], "?")
	}
	c.place(shape, columnOf, tabular.RowMajor(channels))
	return nil
}
