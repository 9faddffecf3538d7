package table_test

import (
	"errors"
	"io"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/som/internal/table"
)

func TestRowsSurviveEveryStorage(t *testing.T) {
	rng := testkit.Rand(1)
	cases := map[string]*mat.Dense{"wide": testkit.Counts(rng, 4, 70_000)}
	for _, kind := range testkit.Kinds {
		cases[kind.Name] = kind.Make(rng, 1500, 100)
	}
	cases["bytes"] = testkit.Fill(300, 20, func(i, j int) float64 { return float64((i + j) % 256) })
	cases["far and high"] = testkit.Fill(300, 400, func(i, j int) float64 {
		if j < 20 || j%(31+i%40) == 0 || j == 399 {
			return float64((i+j)%3 + i*j%100/99*200)
		}
		return 0
	})
	cases["signed"] = testkit.Fill(300, 20, func(i, j int) float64 { return -float64(i * j) })
	for name, data := range cases {
		for _, budget := range []int64{0, 600_000, 1 << 30} {
			held := testkit.Must(table.Load(t.Context(), testkit.OnDisk{Dense: data}, kernel.Best(), 3, table.Budget{Any: budget}))
			cursor := held.NewCursor()
			for n, i := range rng.Perm(held.Rows) {
				read := []func(int) table.Row{cursor.Row, cursor.Next}[n%2]
				sameBits := func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }
				if !slices.EqualFunc(cursor.Expand(read(i)), data.RawRowView(i), sameBits) {
					t.Fatalf("%s, budget %d: row %d changed", name, budget, i)
				}
			}
		}
	}
}

func TestSparseCountsAreCompact(t *testing.T) {
	data := testkit.Counts(testkit.Rand(1), 2000, 500)
	const aByteAValue = 2000 * 500
	held := testkit.Must(table.Load(t.Context(), testkit.OnDisk{Dense: data}, kernel.Best(), 2, table.Budget{Small: aByteAValue / 4}))
	if held.OnDisk != 0 || held.Fill > 75 {
		t.Errorf("%v of the rows are on disk, and a row has %v values", held.OnDisk, held.Fill)
	}
}

func TestBudgetIsKept(t *testing.T) {
	data := testkit.Noise(testkit.Rand(1), 4096, 256)
	held := testkit.Must(table.Load(t.Context(), testkit.OnDisk{Dense: data}, kernel.Best(), 2, table.Budget{Any: 8 * 4096 * 256 / 4, Small: 1 << 30}))
	if held.OnDisk < 0.75 || held.OnDisk > 0.85 {
		t.Errorf("%v of the rows are on disk, with room for a quarter", held.OnDisk)
	}
}

type failing struct {
	testkit.OnDisk
	err error
}

func (f *failing) ReadRows(dst []float64, first int) error {
	return errors.Join(f.OnDisk.ReadRows(dst, first), f.err)
}

func TestCursorKeepsAReadError(t *testing.T) {
	source := &failing{OnDisk: testkit.OnDisk{Dense: testkit.Noise(testkit.Rand(1), 10, 3)}}
	cursor := testkit.Must(table.Load(t.Context(), source, kernel.Best(), 1, table.Budget{})).NewCursor()
	source.err = io.ErrClosedPipe
	cursor.Row(1)
	source.err = nil
	if cursor.Row(2); !errors.Is(cursor.Err(), io.ErrClosedPipe) {
		t.Errorf("got %v", cursor.Err())
	}
}
