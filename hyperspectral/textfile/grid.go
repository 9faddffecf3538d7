package textfile

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A ruler gives each of a coordinate's values its place along an axis.
type ruler struct {
	places map[float64]int
	length int
	step   float64 // 0 unless the places are even
}

// newRuler leaves room for lines that were skipped, where the steps are even.
func newRuler(coordinates []float64) ruler {
	const tolerance, sparsest = 0.05, 4
	r := ruler{places: map[float64]int{}}
	for i, v := range coordinates {
		if i == 0 || v != coordinates[i-1] {
			r.places[v] = 0
		}
	}
	sorted := slices.Sorted(maps.Keys(r.places))
	least := math.Inf(1)
	for i := 1; i < len(sorted); i++ {
		least = min(least, sorted[i]-sorted[i-1])
	}
	span := sorted[len(sorted)-1] - sorted[0]
	isEven := span/least < sparsest*float64(len(sorted))
	for i := 1; i < len(sorted) && isEven; i++ {
		steps := (sorted[i] - sorted[i-1]) / least
		r.length += int(math.Round(steps))
		r.places[sorted[i]], isEven = r.length, math.Abs(steps-math.Round(steps)) < tolerance*steps
	}
	if r.length++; isEven {
		r.step = span / float64(max(r.length-1, 1))
		return r
	}
	for i, v := range sorted {
		r.places[v] = i
	}
	return ruler{places: r.places, length: len(sorted)}
}

// A grid is the image that some rows' coordinates make.
type grid struct {
	shape  hyperspectral.Shape
	rulers []ruler
	pixels []int32 // each row's
	// isSnapped is set if coordinates that nearly agree were made equal.
	isSnapped bool
}

// newGrid takes each row's y and x, and perhaps z.
func newGrid(coordinates ...[]float64) (g grid, _ error) {
	const emptiest, small = 50, 1 << 10
	for _, column := range coordinates {
		if row := slices.IndexFunc(column, func(v float64) bool { return !tabular.Usable(v) }); row >= 0 {
			return g, fmt.Errorf("row %d of its values has no coordinate; %w", row+1, hyperspectral.ErrNeedsShape)
		}
		r := newRuler(column)
		g.shape, g.rulers = append(g.shape, r.length), append(g.rulers, r)
	}
	rows, size := int64(len(coordinates[0])), tabular.Volume(g.shape)
	isScattered := g.isUneven() && size > 4*rows
	if isScattered || size > emptiest*rows+small || g.shape.Check() != nil {
		return g, fmt.Errorf("its coordinates lie on no grid: %d rows would fill an image of %v; %w",
			rows, g.shape, hyperspectral.ErrNeedsShape)
	}
	g.pixels = make([]int32, rows)
	for axis, column := range coordinates {
		place := 0
		for row, v := range column {
			if row == 0 || v != column[row-1] {
				place = g.rulers[axis].places[v]
			}
			g.pixels[row] = g.pixels[row]*int32(g.shape[axis]) + int32(place)
		}
	}
	return g, nil
}

// newFlatGrid allows for a stage that does not return to quite the same place, if that gives an even grid on
// which no two places become one. In that case it changes the coordinates.
func newFlatGrid(ys, xs []float64) (grid, error) {
	exact, err := newGrid(ys, xs)
	if !exact.isUneven() || len(exact.rulers) < 2 {
		return exact, err
	}
	nearY, nearX := snapped(ys, exact.rulers[0]), snapped(xs, exact.rulers[1])
	near, errNear := newGrid(nearY, nearX)
	if errNear != nil || near.isUneven() || countPlaces(nearY, nearX) < countPlaces(ys, xs) {
		return exact, err
	}
	copy(ys, nearY)
	copy(xs, nearX)
	near.isSnapped = true
	return near, nil
}

// snapped moves uneven coordinates to the middles of their groups, if those are much narrower than the gaps between.
func snapped(coordinates []float64, r ruler) []float64 {
	const widest = 0.25 // of the least gap between groups
	sorted := slices.Sorted(maps.Keys(r.places))
	if r.step != 0 || len(sorted) < 3 {
		return coordinates
	}
	gaps := floats.SubTo(make([]float64, len(sorted)-1), sorted[1:], sorted[:len(sorted)-1])
	slices.Sort(gaps)
	at := len(gaps) - 1
	for at > 0 && gaps[at-1] >= widest*gaps[at] {
		at--
	}
	if at == 0 {
		return coordinates
	}
	between := gaps[at] // the least of the gaps that are much wider than the rest
	middles := map[float64]float64{}
	for from, to := 0, 1; from < len(sorted); from, to = to, to+1 {
		for to < len(sorted) && sorted[to]-sorted[to-1] < between {
			to++
		}
		if sorted[to-1]-sorted[from] > widest*between {
			return coordinates
		}
		for _, v := range sorted[from:to] {
			middles[v] = (sorted[from] + sorted[to-1]) / 2
		}
	}
	moved := make([]float64, len(coordinates))
	for i, v := range coordinates {
		moved[i] = middles[v]
	}
	return moved
}

func countPlaces(ys, xs []float64) int {
	places := map[[2]float64]bool{}
	for i, y := range ys {
		places[[2]float64{y, xs[i]}] = true
	}
	return len(places)
}

// isScan tells coordinates from two columns of counts: they fill much of their grid, or come a line at a time.
func (g grid) isScan(ys []float64) bool {
	lines := changes(ys) + 1
	return 2*len(ys) > g.shape.Pixels() || lines <= g.shape[0] && 2*lines <= len(ys)
}

func (g grid) isUneven() bool {
	return slices.ContainsFunc(g.rulers, func(r ruler) bool { return r.length > 1 && r.step == 0 })
}

// rowOf returns each pixel's row, or −1. It fails if two rows have one place.
func (g grid) rowOf() ([]int32, error) {
	rows := slices.Repeat([]int32{-1}, g.shape.Pixels())
	for row, pixel := range g.pixels {
		if rows[pixel] >= 0 {
			return nil, fmt.Errorf("rows %d and %d of its values have the same coordinates; %w",
				rows[pixel]+1, row+1, hyperspectral.ErrNeedsShape)
		}
		rows[pixel] = int32(row)
	}
	return rows, nil
}

// changes counts how often a coordinate differs from that of the row before.
func changes(column []float64) (n int) {
	for i := 1; i < len(column); i++ {
		if column[i] != column[i-1] {
			n++
		}
	}
	return n
}

// placed is a source whose pixels are some rows of another, and whose channels are some of its columns.
type placed struct {
	tabular.Derived
	rows    []int32 // −1 for a pixel that has none
	columns []int
}

func (p placed) Dims() (pixels, channels int) { return len(p.rows), len(p.columns) }

func (p placed) ReadRows(dst []float64, first int) error {
	const mostValues = 1 << 13
	_, width := p.Source.Dims()
	wanted := p.rows[first:][:len(dst)/len(p.columns)]
	buffer := make([]float64, width*min(max(mostValues/width, 1), len(wanted)))
	for len(wanted) > 0 {
		run := 1
		for wanted[0] >= 0 && run < min(len(wanted), len(buffer)/width) && wanted[run] == wanted[0]+int32(run) {
			run++
		}
		if wanted[0] < 0 {
			for c := range width {
				buffer[c] = math.NaN()
			}
		} else if err := p.Source.ReadRows(buffer[:run*width], int(wanted[0])); err != nil {
			return err
		}
		for row := range slices.Chunk(buffer[:run*width], width) {
			for i, c := range p.columns {
				dst[i] = row[c]
			}
			dst = dst[len(p.columns):]
		}
		wanted = wanted[run:]
	}
	return nil
}
