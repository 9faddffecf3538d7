package h5file

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/dtype"
)

// defaultFills stand in netCDF for what was never written, unless there is a _FillValue. Bytes have none.
var defaultFills = map[dtype.Type]float64{
	dtype.Int16: -32767, dtype.Uint16: 65535, dtype.Int32: -2147483647, dtype.Uint32: 4294967295,
	dtype.Int64: -9223372036854775806, dtype.Uint64: 18446744073709551614,
	dtype.Float32: 9.969209968386869e36, dtype.Float64: 9.969209968386869e36,
}

// encoding heeds _Unsigned, by which classic netCDF makes up for having only signed integers.
func (e *entry) encoding() dtype.Encoding {
	encoding := e.Encoding
	if strings.EqualFold(e.text("_Unsigned"), "true") && strings.HasPrefix(string(e.Type), "int") {
		encoding.Type = "u" + e.Type
	}
	return encoding
}

// numbers returns those of an attribute, which may be written as text. Its name may be in any case, and have spaces.
func (e *entry) numbers(name string) (numbers []float64) {
	for _, key := range slices.Sorted(maps.Keys(e.Attributes)) {
		if !strings.EqualFold(strings.ReplaceAll(key, " ", "_"), name) {
			continue
		}
		numbers = append(numbers, e.Attributes[key].Numbers()...)
		if number, err := strconv.ParseFloat(e.text(key), 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// missing returns what marks no data, and notes on what is stated about the values and not used.
func (e *entry) missing(isNetCDF bool) (m reader.Missing, notes []string) {
	t := e.encoding().Type
	stored := func(names ...string) (numbers []float64) {
		for _, name := range names {
			numbers = append(numbers, e.numbers(name)...)
		}
		for i, number := range numbers {
			if t != e.Type && number < 0 {
				numbers[i] += math.Ldexp(1, 8*t.Size())
			} else if t == dtype.Float32 {
				numbers[i] = float64(float32(number))
			}
		}
		return numbers
	}
	m.Marks = stored("_FillValue", "missing_value", "data_ignore_value")
	if fill, ok := defaultFills[t]; ok && isNetCDF && t == e.Type && stored("_FillValue") == nil {
		m.Marks = append(m.Marks, fill)
	}
	m.Least, m.Most = stored("valid_min"), stored("valid_max")
	if valid := stored("valid_range"); len(valid) == 2 {
		m.Least, m.Most = valid[:1], valid[1:]
	}
	if e.numbers("scale_factor") == nil && e.numbers("add_offset") == nil {
		return m, nil
	}
	notes = []string{"not applied: its scale_factor and add_offset"}
	for _, name := range []string{"valid_range", "valid_min", "valid_max"} {
		if limit := e.attribute(name); strings.HasPrefix(string(limit.Type), "float") && limit.Type != e.Type {
			m.Least, m.Most = nil, nil
			return m, append(notes, "not applied: its valid range, which may be that of the scaled values")
		}
	}
	return m, notes
}
