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

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
)

var coordinateHeading = regexp.MustCompile(
	`(?i)^(?:(?:pos|position|coord|stage|map)[ _.]?)?([xyz]|row|col|lon|lat|easting|northing)(?:umn|g|g?itude)?` +
		`(?:[ _.]?(?:pos|position|coord))?(?:[ _]*[(\[]([^)\]]*)[)\]]|[ _/]+(.?m))?$`)

// coordinates are the columns of y, x and perhaps z.
type coordinates struct {
	columns   []int
	metres    []float64 // in each one's unit, or 0
	isUnnamed bool
	// isNorthUp is set where y rises towards the top of the image.
	isNorthUp bool
	// spare has any columns that give the same places in another way.
	spare []int
}

func (t *table) coordinateColumns() coordinates {
	byPosition, byIndex := t.headed("x", "y", "z"), t.headed("col", "row", "z")
	byGrid, byDegrees := t.headed("easting", "northing"), t.headed("lon", "lat")
	byGrid.isNorthUp, byDegrees.isNorthUp = true, true
	all := []coordinates{byPosition, byIndex, byGrid, byDegrees}
	for _, where := range all {
		if where.columns != nil {
			where.spare = slices.Concat(byIndex.columns, byGrid.columns, byDegrees.columns)
			if t.isXYZ() {
				where.columns = where.columns[:2]
			}
			return where
		}
	}
	if len(t.isText) > 2 && t.hasValue[0] && t.hasValue[1] && t.heading(0)+t.heading(1) == "" {
		return coordinates{columns: []int{0, 1}, metres: make([]float64, 2), isUnnamed: true}
	}
	return coordinates{}
}

// isXYZ reports whether a table is as GDAL writes a band: x, y and the value, which is headed Z if anything is.
func (t *table) isXYZ() bool {
	return len(t.hasValue) >= 3 && !slices.Contains(t.hasValue[3:], true) &&
		(t.headings == nil || strings.EqualFold(t.heading(2), "z"))
}

var xToY = strings.NewReplacer("x", "y", "X", "Y")

// headed finds the coordinates of some names: across, down and perhaps deep.
// Y is also yttrium, so of two such columns it takes the one that is written as x is, or else is nearer to following it.
func (t *table) headed(names ...string) (where coordinates) {
	xs := t.columnsOf(names[0])
	if xs == nil || t.columnsOf(names[1]) == nil {
		return where
	}
	away := func(column int) float64 {
		distance := math.Abs(float64(column-xs[0]) - 0.25)
		if t.headings[column] != xToY.Replace(t.headings[xs[0]]) {
			distance += float64(len(t.headings))
		}
		return distance
	}
	for _, name := range append([]string{names[1], names[0]}, names[2:]...) {
		if columns := t.columnsOf(name); columns != nil {
			column := slices.MinFunc(columns, func(a, b int) int { return cmp.Compare(away(a), away(b)) })
			where.columns, where.metres = append(where.columns, column), append(where.metres, t.metresOf(column))
		}
	}
	return where
}

func (t *table) columnsOf(coordinate string) (columns []int) {
	for column, heading := range t.headings {
		match := coordinateHeading.FindStringSubmatch(heading)
		if match != nil && !t.isText[column] && strings.EqualFold(match[1], coordinate) {
			columns = append(columns, column)
		}
	}
	return columns
}

func (t *table) metresOf(column int) float64 {
	match := coordinateHeading.FindStringSubmatch(t.headings[column])
	unit := match[2] + match[3]
	if t.units != nil {
		unit = cmp.Or(unit, strings.Trim(t.units[column], "()"))
	}
	return reader.Metres(strings.ToValidUTF8(unit, "µ"))
}

// locate takes the slower of two unnamed coordinates as y, and z as a depth only where y and x alone repeat.
func (c *cube) locate(ctx context.Context, where *coordinates) (grid, error) {
	values, err := c.columns(ctx, where.columns...)
	if err != nil {
		return grid{}, err
	}
	if where.isUnnamed && changes(values[0]) > changes(values[1]) {
		values[0], values[1] = values[1], values[0]
	}
	ys := values[0]
	isFalling := changes(ys) > 0 && slices.IsSortedFunc(ys, func(a, b float64) int { return cmp.Compare(b, a) })
	if where.isNorthUp || c.isXYZ() && isFalling {
		floats.Scale(-1, ys)
		where.isNorthUp = true
	}
	flat, err := newFlatGrid(ys, values[1])
	if err == nil && c.headings == nil && !flat.isScan(ys) {
		return flat, errNoScan
	}
	if err != nil || len(values) == 2 {
		return flat, err
	}
	if _, err := flat.rowOf(); err == nil || changes(values[2]) == 0 {
		c.note("its column %q is no depth", c.heading(where.columns[2]))
		return flat, nil
	}
	return newGrid(values...)
}

var errNoScan = fmt.Errorf("its first two columns are no coordinates; %w", hyperspectral.ErrNeedsShape)

func isNoGrid(err error) bool { return errors.Is(err, hyperspectral.ErrNeedsShape) }

// measure takes the pixels' sides from the coordinates.
func (c *cube) measure(g grid, where coordinates) {
	sides := make([]float64, 3)
	if where.isUnnamed {
		c.note("its first two columns were taken as coordinates, the slower as y")
	}
	if where.isNorthUp {
		c.note("its greatest y is at the top, as north is")
	}
	if g.isSnapped {
		c.note("coordinates that nearly agree were taken as one")
	}
	if g.isUneven() {
		c.note("its coordinates are uneven, so each distinct one has a row or column")
		return
	}
	for axis, r := range g.rulers {
		sides[axis] = r.step * where.metres[axis]
	}
	if down, across := g.rulers[0].step, g.rulers[1].step; sides[0]+sides[1] == 0 && max(down, across) != 1 {
		c.note("its steps of %.4g across and %.4g down are in no known unit of length, so give no pixel size", across, down)
	}
	c.info.PixelSize, c.info.PixelHeight = reader.PixelSides(cmp.Or(sides[1], sides[0]), sides[0])
	c.info.PixelDepth, _ = reader.PixelSides(sides[2], 0)
}
