// Package textfile reads cubes from tables of text: those of Raman and infrared maps, of mass cytometry, and of plain samples.
//
// A wide table has two coordinates and then a column for each channel. A long one has two coordinates, a label and a
// value on each line. WITec's has a column for each pixel. A table with no coordinates is samples × parameters,
// and becomes an image of one column. docs/formats.md has the rules.
package textfile

import (
	"cmp"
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
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/cells"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Format reads a whole table, even to Describe it. With a Reading's Shape, the rows fill that in order.
func Format() hyperspectral.Format { return reader.Format{Parse: parse, HasShape: true} }

// A cube is being made of a table.
type cube struct {
	*table
	info   hyperspectral.Info
	source tabular.Source
}

func parse(ctx context.Context, f *array.File, how hyperspectral.Reading) (reader.Header, error) {
	t, err := readTable(ctx, f)
	if err != nil {
		return reader.Header{}, err
	}
	c := &cube{table: t, source: t.values, info: hyperspectral.Info{Type: string(dtype.Float64)}}
	if t.titles > 0 {
		c.note("%d lines above the table were passed over", t.titles)
	}
	err = c.arrange(ctx, how.Shape)
	return reader.Header{
		Info:    c.info,
		Load:    func(*hyperspectral.Info) (hyperspectral.Source, error) { return c.source, nil },
		Discard: func() { tabular.Derived{Source: c.source}.Close() },
	}, cmp.Or(err, cells.CheckText(c.info.Labels...), cells.CheckText(c.info.RowNames...))
}

func (c *cube) note(format string, args ...any) {
	c.info.Notes = append(c.info.Notes, fmt.Sprintf(format, args...))
}

var (
	pixelHeading = regexp.MustCompile(`\((\d+)/(\d+)\)$`)
	bookkeeping  = regexp.MustCompile(
		`(?i)^((start|end)[ _]?push|pushes[ _]?duration|index|id|no\.?|run|row|unnamed: ?0|#)$`,
	)
	// Beside coordinates, these tell of the scan. Among a sample's parameters, they may be measurements.
	scanHeading = regexp.MustCompile(`(?i)^((elapsed |acquisition )?time(stamp)?|tic|total|sum)([ _]*[(\[].*[)\]])?$`)
	summaryName = regexp.MustCompile(`(?i)^((grand )?totals?|sum|mean|average):?$`)
	longHeading = regexp.MustCompile(`(?i)wave|shift|m/?z|mass|energy|channel|band|label|cm-1`)
)

func (c *cube) arrange(ctx context.Context, shape hyperspectral.Shape) error {
	pixels := count(c.headings, pixelHeading.MatchString)
	if pixels > 0 && pixels >= len(trimmed(c.headings))-1 && shape == nil {
		return c.byColumns(ctx)
	}
	where := c.coordinateColumns()
	var channels []int
	for column, has := range c.hasValue {
		isIndex := c.headings != nil && column == 0 && c.heading(0) == ""
		isCoordinate := slices.Contains(where.columns, column) && (shape == nil || !shape.IsTable())
		switch {
		case isCoordinate || !c.isText[column] && !has && c.heading(column) == "":
		case c.isText[column] && column == slices.Index(c.isText, true) && where.columns == nil:
		case c.isText[column] || isIndex || bookkeeping.MatchString(c.heading(column)),
			slices.Contains(where.spare, column), where.columns != nil && scanHeading.MatchString(c.heading(column)):
			c.note("column %d, %q, is not a channel", column+1, c.heading(column))
		default:
			channels = append(channels, column)
		}
	}
	if shape != nil {
		c.info.Reading.Shape = slices.Clone(shape)
		return c.inOrder(shape, channels)
	}
	rows, _ := c.values.Dims()
	if where.columns == nil {
		return c.inOrder(hyperspectral.Shape{rows, 1}, channels)
	}
	g, err := c.locate(ctx, &where)
	if c.headings == nil && (err != nil || min(g.shape[0], g.shape[1]) < 2 && len(channels) != 2) {
		return c.inOrder(hyperspectral.Shape{rows, 1}, slices.Concat([]int{0, 1}, channels)) // they were no coordinates
	} else if err != nil {
		return err
	}
	rowOf, err := g.rowOf()
	switch {
	case err == nil:
	case len(channels) == 2 && !longHeading.MatchString(c.heading(channels[0])) && longHeading.MatchString(c.heading(channels[1])):
		c.measure(g, where)
		return c.long(ctx, g, channels[1], channels[0])
	case len(channels) == 2 && (c.headings == nil || longHeading.MatchString(c.heading(channels[0]))):
		c.measure(g, where)
		return c.long(ctx, g, channels[0], channels[1])
	case c.headings == nil:
		return c.inOrder(hyperspectral.Shape{rows, 1}, slices.Concat([]int{0, 1}, channels))
	default:
		return fmt.Errorf("%w; %w", err, hyperspectral.ErrNeedsShape)
	}
	c.measure(g, where)
	c.place(g.shape, rowOf, channels)
	return c.label(channels)
}

func (c *cube) place(shape hyperspectral.Shape, rowOf []int32, channels []int) {
	c.info.Shape, c.info.Channels = shape, len(channels)
	if slices.Contains(rowOf, -1) {
		c.info.Mask = hyperspectral.NewMask(shape, func(pixel int) bool { return rowOf[pixel] >= 0 })
	}
	c.source = placed{tabular.Derived{Source: c.source}, rowOf, channels}
}

func (c *cube) label(channels []int) error {
	if len(channels) == 0 {
		return errors.New("it has no column of values")
	}
	if c.headings == nil {
		return nil
	}
	for _, column := range channels {
		label := cmp.Or(c.heading(column), fmt.Sprint("column ", column+1))
		if plain := new(cells.Commas).Plain(label); isNumber(label) {
			label = plain
		}
		c.info.Labels = append(c.info.Labels, strings.Clone(label))
	}
	return nil
}

func (c *cube) inOrder(shape hyperspectral.Shape, channels []int) error {
	rows, _ := c.values.Dims()
	if err := shape.Check(); err != nil {
		return err
	} else if shape.Pixels() != rows {
		return fmt.Errorf("it has %d rows of values, which do not fill %v", rows, shape)
	}
	if len(c.names) > 0 && summaryName.MatchString(c.names[rows-1]) {
		return fmt.Errorf("its last row, %q, sums up the others: delete it", c.names[rows-1])
	}
	if shape.IsTable() {
		c.info.RowNames = c.names
		c.note("each row is a sample")
	}
	c.place(shape, kernel.Sequence(rows), channels)
	return c.label(channels)
}

// long gathers lines of one value each. Channels keep the order in which their labels first come.
func (c *cube) long(ctx context.Context, g grid, labelColumn, valueColumn int) error {
	columns, err := c.columns(ctx, labelColumn, valueColumn)
	if err != nil {
		return err
	}
	var labels []float64
	channelOf := map[float64]int{}
	for row, label := range columns[0] {
		if math.IsNaN(label) {
			return fmt.Errorf("row %d of its values has no label", row+1)
		} else if _, isKnown := channelOf[label]; !isKnown {
			channelOf[label], labels = len(labels), append(labels, label)
		}
	}
	rowOf, present := slices.Repeat([]int32{-1}, g.shape.Pixels()), 0
	for _, pixel := range g.pixels {
		if rowOf[pixel] < 0 {
			rowOf[pixel] = int32(present)
			present++
		}
	}
	size := int64(present) * int64(len(labels))
	if size > 2*int64(len(g.pixels)) {
		return fmt.Errorf("its coordinates repeat, but its pixels do not share the labels in column %d; %w",
			labelColumn+1, hyperspectral.ErrNeedsShape)
	}
	if err := budget.Require(ctx, "the table", 9*size); err != nil {
		return err
	}
	values, isSet := slices.Repeat([]float64{math.NaN()}, int(size)), make([]bool, size)
	for row, pixel := range g.pixels {
		at := int(rowOf[pixel])*len(labels) + channelOf[columns[0][row]]
		if isSet[at] {
			return fmt.Errorf("row %d of its values repeats an earlier one's coordinates and label", row+1)
		}
		values[at], isSet[at] = columns[1][row], true
	}
	c.values.Close()
	if c.source, err = array.FromSlice(values, []int{present, len(labels)}); err != nil {
		return err
	}
	c.info.Labels = reader.Labels(labels, dtype.Float64)
	c.info.LabelKind = strings.ToValidUTF8(c.heading(labelColumn), "?")
	c.place(g.shape, rowOf, tabular.RowMajor(len(labels)))
	return nil
}

// byColumns reads WITec's table.
func (c *cube) byColumns(ctx context.Context) error {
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
	rowOf, errPlaces := g.rowOf()
	axis, err := c.columns(ctx, 0)
	if err := cmp.Or(err, errPlaces); err != nil {
		return err
	}
	for pixel, row := range rowOf {
		rowOf[pixel] += min(row+1, 1) // past the column of labels
	}
	channels, width := c.values.Dims()
	turned, err := c.values.Rearrange(ctx, array.Packed(c.values.Encoding, []int{1, width, channels}, 0, []int{0, 2, 1}))
	if err != nil {
		return err
	}
	c.source, c.info.Labels = turned, reader.Labels(axis[0], dtype.Float64)
	if c.units != nil {
		c.info.LabelKind = strings.ToValidUTF8(c.units[0], "?")
	}
	c.place(g.shape, rowOf, tabular.RowMajor(channels))
	return nil
}
