// Package lispix reads the export of most EDS systems: a .rpl file that describes a .raw file beside it.
package lispix

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/cells"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fault"
)

// Format reads the cube of either file.
func Format() hyperspectral.Format { return reader.Format{Parse: parse, IsPair: true} }

// A header has its keys in lower case.
type header map[string]string

var lispMarks = strings.NewReplacer(":", " ", `"`, "")

func readHeader(path string) (header, error) {
	const maxBytes = 1 << 20
	f, _, err := fault.OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(cells.Decoded(f), maxBytes))
	h := header{}
	for line := range strings.FieldsFuncSeq(string(text), cells.IsLineEnd) {
		line, _, _ = strings.Cut(line, ";")
		if entry, isLisp := strings.CutPrefix(strings.TrimSpace(line), "(MLX::"); isLisp { // as in (MLX::RECORD-BY :VECTOR)
			line = lispMarks.Replace(strings.TrimSuffix(entry, ")"))
		}
		if words := strings.Fields(strings.ToValidUTF8(line, "µ")); len(words) > 1 { // Latin-1 has little else here
			h[strings.ToLower(words[0])] = strings.Join(words[1:], " ")
		}
	}
	return h, err
}

// number returns NaN for a field that is absent, or no number.
func (h header) number(key string) float64 {
	v, err := strconv.ParseFloat(strings.Replace(h[key], ",", ".", 1), 64)
	if err != nil || math.IsInf(v, 0) {
		return math.NaN()
	}
	return v
}

func (h header) layout() (l array.Layout, notes []string, err error) {
	whole := func(key, fallback string) int {
		n, failure := strconv.ParseUint(cmp.Or(h[key], fallback), 10, 31)
		if failure != nil && err == nil {
			err = fault.Malformed("the header's %s is %q, not a whole number", key, h[key])
		}
		return int(n)
	}
	shape := []int{whole("height", ""), whole("width", ""), whole("depth", "1")}
	size, offset := whole("data-length", ""), whole("offset", "0")
	if err := cmp.Or(err, array.CheckShape(shape)); err != nil {
		return l, nil, err
	}
	family := map[string]string{"signed": "int", "unsigned": "uint", "float": "float"}[strings.ToLower(h["data-type"])]
	byteOrder, recordBy := strings.ToLower(h["byte-order"]), strings.ToLower(h["record-by"])
	e := dtype.Encoding{Type: dtype.Type(fmt.Sprint(family, 8*int64(size))), BigEndian: byteOrder == "big-endian"}
	order := []int{0, 1, 2}
	switch {
	case e.Type.Size() == 0:
		return l, nil, fault.Unsupported("a data-type of %q with a data-length of %d is not supported", h["data-type"], size)
	case recordBy == "image":
		order = []int{2, 0, 1}
	case recordBy != "vector" && shape[2] > 1:
		return l, nil, fault.Malformed("record-by is %q, not vector or image", h["record-by"])
	}
	if size > 1 && !e.BigEndian && byteOrder != "little-endian" {
		notes = []string{"the header gives no byte order, so it was read as little-endian"}
	}
	return array.Packed(e, shape, int64(offset), order), notes, nil
}

func (h header) calibrate(info *hyperspectral.Info) {
	origin, step, unit := h.number("depth-origin"), h.number("depth-scale"), h["depth-units"]
	if math.IsNaN(step) {
		step, unit = h.number("ev-per-chan"), "eV"
	}
	if math.IsNaN(origin) {
		origin = 0
	}
	if !math.IsNaN(step) && step != 0 {
		info.Labels, info.LabelKind = reader.Ruler(info.Channels, origin, step), reader.Kind(h["depth-name"], unit)
	}
	side := func(axis string) float64 { return h.number(axis+"-scale") * reader.Metres(h[axis+"-units"]) }
	info.PixelSize, info.PixelHeight = reader.PixelSides(side("width"), side("height"))
}

func parse(ctx context.Context, named *array.File, _ hyperspectral.Reading) (cube reader.Header, err error) {
	stem := reader.Stem(named.Path)
	pair := reader.Siblings(named.Path, stem+".rpl", stem+".raw")
	if len(pair) != 2 {
		return cube, fmt.Errorf("it needs both %s.rpl and %[1]s.raw", stem)
	}
	h, err := readHeader(pair[0])
	if err != nil {
		return cube, err
	}
	l, notes, err := h.layout()
	if err != nil {
		return cube, err
	}
	data, err := array.OpenFile(pair[1])
	if err != nil {
		return cube, err
	}
	cube = reader.Header{Info: reader.InfoOf(l), Discard: func() { data.Close() }}
	if data.Size != l.End() {
		data.Close()
		return cube, fault.Malformed("the header describes %d bytes, but %s.raw has %d", l.End(), stem, data.Size)
	}
	cube.Files, cube.Notes = pair, notes
	h.calibrate(&cube.Info)
	cube.Load = func(*hyperspectral.Info) (hyperspectral.Source, error) {
		defer data.Close()
		return l.Open(ctx, data)
	}
	return cube, nil
}
