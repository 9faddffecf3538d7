// Package textfile reads cubes from tables of text: those of Raman and infrared maps, of mass cytometry, and of plain samples.
//
// A wide table has two coordinates and then a column for each channel. A long one has two coordinates, a label and a
// value on each line. WITec's has a column for each pixel. A table with no coordinates is samples × parameters,
// and becomes an image of one column. docs/formats.md lists the headings.
//
// Of two leading columns with no headings, the one that changes more slowly is y. Maps and GDAL's XYZ have north up,
// and a stage's jitter is tolerated. With a Shape, the lines fill the image in order instead. WITec's headings end in
// "(x/y)". Samples' names may be numbers, under the heading sample or id.
//
// Text is UTF-8, or UTF-16 with a byte order mark, and is separated by commas, semicolons, tabs or spaces. Ambiguous
// input is an error that says what to do: a first row or column that may be labels or values, a comma as in 1,039, or
// a last row that summarises the others.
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
// Its Axes say whether each line is a channel, as in "channel,row,col", or a spectrum.
func Format() hyperspectral.Format { return reader.Format{Parse: parse, HasVariables: true} }

// A cube is being made of a table.
type cube struct {
	*table
	info   hyperspectral.Info
	source tabular.Source
	// skipped is 1 if the first row of values turned out to be headings.
	skipped int
}

func parse(ctx context.Context, f *array.File, how hyperspectral.Reading) (reader.Header, error) {
	if how.Variable != "" {
		return reader.Header{}, errors.New("a table has one cube, so it takes no variable")
	}
	t, err := readTable(ctx, f)
	if err != nil {
		return reader.Header{}, err
	}
	c := &cube{table: t, source: t.values, info: hyperspectral.Info{Type: string(dtype.Float64)}}
	if t.titles > 0 {
		c.note("%d lines above the table were passed over", t.titles)
	}
	if t.comments > 0 {
		c.note("%d comments within the table were passed over", t.comments)
	}
	if t.belowLimit > 0 {
		c.note("%d cells below a limit, marked by <, were read as half of it", t.belowLimit)
	}
	c.info.Reading = hyperspectral.Reading{Shape: slices.Clone(how.Shape), Axes: how.Axes}
	err = c.arrange(ctx, how)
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
	bookkeeping = regexp.MustCompile(
		`(?i)^((start|end)[ _]?push|pushes[ _]?duration|index|id|no\.?|run|row|unnamed: ?0|#)$`,
	)
	// Beside coordinates, these tell of the scan. Among a sample's parameters, they may be measurements.
	scanHeading = regexp.MustCompile(`(?i)^((elapsed |acquisition )?time(stamp)?|tic|total|sum)([ _]*[(\[].*[)\]])?$`)
	summaryName = regexp.MustCompile(`(?i)^((grand )?totals?|sum|mean|average):?$`)
	longHeading = regexp.MustCompile(`(?i)wave|shift|m/?z|mass|energy|channel|band|label|cm-1`)
)

func (c *cube) arrange(ctx context.Context, how hyperspectral.Reading) error {
	if how.Shape != nil {
		if err := how.Shape.Check(); err != nil {
			return err
		}
	}
	isByColumns, err := areChannelsFirst(how.Axes)
	if err != nil {
		return err
	}
	pixels := count(c.headings, pixelHeading.MatchString)
	isWITec := pixels > 0 && pixels >= len(trimmed(c.headings))-1
	if isWITec && how.Shape == nil && (isByColumns || how.Axes == "") {
		return c.byPixelHeadings(ctx)
	}
	doubt, err := c.headFirstRow(how.Shape, isByColumns)
	if err != nil {
		return err
	}
	if isByColumns {
		return c.byColumns(ctx, how.Shape)
	}
	if how.Shape != nil {
		return c.byShape(ctx, how.Shape)
	}
	var where coordinates
	if c.skipped == 0 {
		where = c.coordinateColumns()
	}
	if where.columns != nil {
		if isImage, err := c.byCoordinates(ctx, where); isImage || err != nil {
			return err
		}
	}
	if how.Axes == "" {
		if err := cmp.Or(c.doubtFirstColumn(ctx), doubt); err != nil {
			return err
		}
	}
	if where.isUnnamed {
		where.columns = nil
	}
	where.spare, where.columns = where.columns, nil
	rows, _ := c.values.Dims()
	if c.headings == nil && rows > 1 {
		c.note("it has no headings; if its first row is labels, give the shape %d,1", rows-1)
	}
	return c.inOrder(hyperspectral.Shape{rows - c.skipped, 1}, c.channels(where))
}

// byShape fills a shape with the rows in order. An image's coordinates are no channels, though they are not used.
func (c *cube) byShape(ctx context.Context, shape hyperspectral.Shape) error {
	where := c.coordinateColumns()
	if shape.IsTable() || where.columns == nil {
		return c.inOrder(shape, c.channels(coordinates{}))
	}
	if c.headings == nil {
		if _, err := c.locate(ctx, &where); isNoGrid(err) {
			return c.inOrder(shape, c.channels(coordinates{}))
		} else if err != nil {
			return err
		}
	}
	c.note("the shape replaces its coordinates, in columns %d and %d", where.columns[0]+1, where.columns[1]+1)
	return c.inOrder(shape, c.channels(where))
}

// channels returns the columns that are, and notes those that are neither channels nor coordinates.
func (c *cube) channels(where coordinates) (channels []int) {
	for column, has := range c.hasValue {
		heading := c.heading(column)
		isIndex := c.headings != nil && column == 0 && heading == ""
		isOfScan := (where.columns != nil || c.unnamed > 0) && scanHeading.MatchString(heading)
		switch {
		case slices.Contains(where.columns, column) || !c.isText[column] && !has && heading == "":
		case column == slices.Index(c.isText, true) && where.columns == nil:
			c.note("column %d has the rows' names", column+1)
		case c.isText[column], isIndex, isOfScan, column < c.unnamed,
			bookkeeping.MatchString(heading), slices.Contains(where.spare, column):
			c.note("column %d, %q, is not a channel", column+1, heading)
		default:
			channels = append(channels, column)
		}
	}
	return channels
}

// byCoordinates makes an image, unless the columns are places of samples on a map, or were never said to be places.
func (c *cube) byCoordinates(ctx context.Context, where coordinates) (isImage bool, _ error) {
	mayBeSamples, notes := c.headings == nil || where.isNorthUp, c.info.Notes
	channels := c.channels(where)
	g, err := c.locate(ctx, &where)
	if err != nil && !isNoGrid(err) {
		return false, err
	}
	var rowOf []int32
	if err == nil {
		if rowOf, err = g.rowOf(); err != nil && len(channels) == 2 {
			if !longHeading.MatchString(c.heading(channels[0])) && longHeading.MatchString(c.heading(channels[1])) {
				slices.Reverse(channels)
			}
			if c.headings == nil || longHeading.MatchString(c.heading(channels[0])) {
				c.measure(g, where)
				return true, c.long(ctx, g, channels[0], channels[1])
			}
		}
	}
	if mayBeSamples && (err != nil || min(g.shape[0], g.shape[1]) < 2 || c.headings != nil && g.isUneven()) {
		c.info.Notes = notes
		return false, nil
	} else if err != nil {
		return false, err
	}
	c.measure(g, where)
	c.place(g.shape, rowOf, channels)
	return true, c.label(channels)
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
	if shape.Pixels() != rows-c.skipped {
		return fmt.Errorf("it has %d rows of values, which do not fill %v", rows-c.skipped, shape)
	}
	if len(c.names) > 0 && summaryName.MatchString(c.names[rows-1]) {
		return fmt.Errorf("its last row, %q, sums up the others: delete it", c.names[rows-1])
	}
	if shape.IsTable() {
		c.info.RowNames = c.names[min(c.skipped, len(c.names)):]
		c.note("each row is a sample")
	}
	c.place(shape, kernel.Sequence(rows)[c.skipped:], channels)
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
