// Package bif6 reads the ion images that IONTOF's SurfaceLab exports as BIF6.
//
// It has not yet been checked against an instrument's file. Other readers
// differ on whether y is flipped; here the file's first row is the top one.
package bif6

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/tabular"
)

const (
	magic       = "\x00\x00BIF6"
	headerBytes = 12
	recordBytes = 16 // before each image: its number and three masses
)

// Format reads BIF6 files. A cube is labelled by each peak's centre, and has no total-ion image.
func Format() hyperspectral.Format { return reader.Format{Parse: parse} }

func parse(ctx context.Context, f *array.File, _ hyperspectral.Reading) (reader.Header, error) {
	var header [headerBytes]byte
	if _, err := f.ReadAt(header[:], 0); err != nil {
		return reader.Header{}, err
	}
	if string(header[:len(magic)]) != magic {
		return reader.Header{}, fault.Malformed("not a BIF6 file")
	}
	field := func(at int) int { return int(binary.LittleEndian.Uint16(header[at:])) }
	images, width, height := field(6), field(8), field(10)
	step := recordBytes + 4*int64(width)*int64(height)
	l := array.Layout{
		Encoding: dtype.Encoding{Type: dtype.Uint32}, Shape: []int{height, width, images},
		Offset: headerBytes + recordBytes, Strides: []int64{4 * int64(width), 4, step},
	}
	if err := cmp.Or(array.CheckShape(l.Shape), l.Fits(f.Size)); err != nil {
		return reader.Header{}, err
	}
	if f.Size != l.End() {
		return reader.Header{}, fault.Malformed("%d images of %d×%d take %d bytes, but the file has %d",
			images, height, width, l.End(), f.Size)
	}

	peaks := make([]peak, images)
	for i := range peaks {
		var record [recordBytes]byte
		if _, err := f.ReadAt(record[:], headerBytes+int64(i)*step); err != nil {
			return reader.Header{}, err
		}
		var masses [3]float64
		for m := range masses {
			masses[m] = float64(math.Float32frombits(binary.LittleEndian.Uint32(record[4+4*m:])))
		}
		slices.Sort(masses[:]) // writers differ on their order
		peaks[i] = peak{masses[0], masses[1], masses[2]}
	}
	kept := withoutTotals(peaks)
	centres := make([]float64, len(kept))
	for c, i := range kept {
		centres[c] = peaks[i].centre
	}

	info := reader.InfoOf(l)
	info.Channels, info.Labels, info.LabelKind = len(kept), reader.Labels(centres, dtype.Float32), "m/z"
	if len(kept) < images {
		info.Notes = []string{fmt.Sprintf("images of the whole mass range left out: %d", images-len(kept))}
	}
	return reader.Header{Info: info, Load: func(*hyperspectral.Info) (hyperspectral.Source, error) {
		all, err := l.Open(ctx, f)
		if err != nil || len(kept) == images {
			return all, err
		}
		pick := func(spectrum []float64) []float64 { return tabular.Pick(spectrum, kept) }
		return tabular.Transform(all, len(kept), pick), nil
	}}, nil
}

type peak struct{ lower, centre, upper float64 }

// withoutTotals returns the images that do not span the whole mass range, unless all do.
// A narrow window is a peak, even if all the others lie within it.
func withoutTotals(peaks []peak) (kept []int) {
	lowest, highest := math.Inf(1), math.Inf(-1)
	for _, p := range peaks {
		lowest, highest = min(lowest, p.lower), max(highest, p.upper)
	}
	const widestPeak = 5 // Da
	for i, p := range peaks {
		if p.lower != lowest || p.upper != highest || p.upper-p.lower < widestPeak {
			kept = append(kept, i)
		}
	}
	if kept == nil {
		return tabular.RowMajor(len(peaks))
	}
	return kept
}
