package reader

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
)

// WithNoData returns a Header's Load, for values of a type among which some number, if it is given, marks no data.
func WithNoData(
	ctx context.Context, number string, t dtype.Type, load func() (*array.Array, error),
) (func(*hyperspectral.Info) (hyperspectral.Source, error), error) {
	isIgnored, err := ignored(number, t)
	return func(info *hyperspectral.Info) (hyperspectral.Source, error) {
		values, err := load()
		if err != nil || isIgnored == nil {
			return values, err
		}
		marked, err := findNoData(ctx, values, info, isIgnored, isIgnored(0))
		if err != nil {
			return nil, errors.Join(err, values.Close())
		}
		return marked, nil
	}, err
}

// Missing is what a file states about which of its values are no data, in the type that they are read in.
type Missing struct {
	Marks []float64
	// Least and Most bound the valid values, unless they are empty.
	Least, Most []float64
}

// Apply does to some values what WithNoData does, but makes no mask if none is missing. It closes them if it fails.
func (m Missing) Apply(
	ctx context.Context, values hyperspectral.Source, info *hyperspectral.Info,
) (hyperspectral.Source, error) {
	isBounded := len(m.Least)+len(m.Most) > 0
	if len(m.Marks) == 0 && !isBounded {
		return values, nil
	}
	least, most := append(slices.Clip(m.Least), math.Inf(-1))[0], append(slices.Clip(m.Most), math.Inf(1))[0]
	marksNaN := slices.ContainsFunc(m.Marks, math.IsNaN)
	isIgnored := func(v float64) bool {
		return v < least || v > most || slices.Contains(m.Marks, v) || marksNaN && math.IsNaN(v)
	}
	// Most files have none, which a quick look on every core shows. An error will recur below.
	var hasAny atomic.Bool
	looking, stop := context.WithCancel(ctx)
	defer stop()
	err := tabular.Scan(looking, values, parallel.Workers(ctx), func(_, _ int, batch []float64) {
		isInBatch := func(mark float64) bool { return slices.Contains(batch, mark) }
		if slices.ContainsFunc(m.Marks, isInBatch) || (isBounded || marksNaN) && slices.ContainsFunc(batch, isIgnored) {
			hasAny.Store(true)
			stop()
		}
	})
	if err == nil && !hasAny.Load() {
		return values, nil
	}
	isOnlyZero := !isBounded && slices.Min(m.Marks) == 0 && slices.Max(m.Marks) == 0
	marked, err := findNoData(ctx, values, info, isIgnored, isOnlyZero)
	if err != nil {
		return nil, errors.Join(err, tabular.Derived{Source: values}.Close())
	}
	return marked, nil
}

// ignored returns the test for the number, or nil if there is none.
func ignored(text string, t dtype.Type) (func(float64) bool, error) {
	if text == "" {
		return nil, nil
	}
	value, err := strconv.ParseFloat(text, 64)
	switch {
	case strings.Contains(strings.ToLower(text), "nan"):
		return math.IsNaN, nil
	case errors.Is(err, strconv.ErrRange): // the largest number, rounded up
		value = math.Copysign(math.MaxFloat64, value)
	case err != nil:
		return nil, fault.Malformed("the value for no data (the data ignore value), %q, is not a number", text)
	}
	// Headers round it to as few as six digits, as in -3.40282e+38, and a float32's may be stored as a float64.
	const rounding, huge = 2e-6, 1e30
	if !math.IsInf(value, 0) && (t == dtype.Float32 || math.Abs(value) > huge) {
		return func(v float64) bool { return math.Abs(v-value) <= rounding*math.Abs(value) }, nil
	}
	single := value
	if t == dtype.Float64 {
		single = float64(float32(value))
	}
	return func(v float64) bool { return v == value || v == single }, nil
}

// findNoData masks the pixels that have no value in any good band, and counts as bad the bands that have none
// at all. In the values that it returns, other gaps are NaN. But zero is also an ordinary reading, so it makes none.
func findNoData(
	ctx context.Context, values hyperspectral.Source, info *hyperspectral.Info,
	isIgnored func(float64) bool, isOnlyZero bool,
) (hyperspectral.Source, error) {
	good := slices.Repeat([]bool{true}, info.Channels)
	for _, c := range info.BadChannels {
		good[c] = false
	}
	seen, present := make([]bool, info.Channels), make([]int32, info.Shape.Pixels())
	err := tabular.ScanRows(ctx, values, 1, func(_, pixel int, spectrum []float64) {
		for c, v := range spectrum {
			if good[c] && !isIgnored(v) {
				seen[c] = true
				present[pixel]++
			}
		}
	})
	if err != nil {
		return nil, err
	}
	info.Mask = hyperspectral.NewMask(info.Shape, func(pixel int) bool { return present[pixel] > 0 })
	if info.Mask.Count() == 0 {
		return nil, fault.Unsupported(
			"every value is that for no data (the data ignore value), or is in a band that is marked as bad",
		)
	}
	if isOnlyZero {
		return values, nil
	}

	info.BadChannels = slices.DeleteFunc(tabular.RowMajor(info.Channels), func(c int) bool { return seen[c] })
	hasGaps := func(n int32) bool { return n > 0 && int(n) < info.Channels-len(info.BadChannels) }
	if !slices.ContainsFunc(present, hasGaps) {
		return values, nil
	}
	if !strings.HasPrefix(info.Type, "float") {
		info.Type = string(dtype.Float64)
	}
	return tabular.Transform(values, info.Channels, func(spectrum []float64) []float64 {
		for c, v := range spectrum {
			if seen[c] && isIgnored(v) {
				spectrum[c] = math.NaN()
			}
		}
		return spectrum
	}), nil
}
