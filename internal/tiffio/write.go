package tiffio

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"image/color"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
)

// WriteNumbers writes one band of 32-bit integers, in which −1 marks no data.
// As with the other writers, the cube gives the shape, the pixels' sides and any georeference, and each depth is a page.
func WriteNumbers(w io.Writer, cube hyperspectral.Info, at func(pixel int) int32) error {
	own := fields{BitsTag: []uint16{32}, SampleFormatTag: []uint16{2}, NoDataTag: "-1"}
	return write(w, cube, own, 4, func(dst []byte, pixel int) { binary.LittleEndian.PutUint32(dst, uint32(at(pixel))) })
}

// WriteValues writes one band of 32-bit floats, in which NaN marks no data.
func WriteValues(w io.Writer, cube hyperspectral.Info, at func(pixel int) float64) error {
	own := fields{BitsTag: []uint16{32}, SampleFormatTag: []uint16{3}, NoDataTag: "nan"}
	return write(w, cube, own, 4, func(dst []byte, pixel int) {
		binary.LittleEndian.PutUint32(dst, math.Float32bits(float32(at(pixel))))
	})
}

// WriteMask writes one band of bytes: 1 for the pixels of a mask, and else 0.
func WriteMask(w io.Writer, cube hyperspectral.Info, mask *hyperspectral.Mask) error {
	return write(w, cube, fields{BitsTag: []uint16{8}}, 1, func(dst []byte, pixel int) {
		if dst[0] = 0; mask.Has(pixel) {
			dst[0] = 1
		}
	})
}

// WriteColours writes red, green, blue and opacity.
func WriteColours(w io.Writer, cube hyperspectral.Info, at func(pixel int) color.NRGBA) error {
	const rgb, unassociatedAlpha = 2, 2
	own := fields{
		BitsTag:         []uint16{8, 8, 8, 8},
		SamplesTag:      []uint16{4},
		PhotometricTag:  []uint16{rgb},
		ExtraSamplesTag: []uint16{unassociatedAlpha},
	}
	return write(w, cube, own, 4, func(dst []byte, pixel int) {
		c := at(pixel)
		copy(dst, []byte{c.R, c.G, c.B, c.A})
	})
}

// fields have a string, a rational, or a slice of uint16, uint32 or float64 for each tag.
type fields map[uint16]any

type rational [2]uint32

func write(w io.Writer, cube hyperspectral.Info, own fields, pixelBytes int, put func(dst []byte, pixel int)) error {
	const headerSize = 8
	if err := cube.Check(); err != nil {
		return err
	}
	rows, cols := cube.Shape[0], cube.Shape[1]
	depths, planeBytes := cube.Shape.Pixels()/rows/cols, int64(rows)*int64(cols)*int64(pixelBytes)
	all := fieldsOf(cube)
	maps.Copy(all, own)
	all[StripSizesTag], all[StripOffsetsTag] = []uint32{uint32(planeBytes)}, []uint32{0}
	// The planes follow the header and one another, as ImageJ expects, and then come the directories.
	at := (headerSize + int64(depths)*planeBytes + 1) &^ 1
	if at+int64(depths)*int64(len(all.encode(0, true))) > math.MaxUint32 {
		return errors.New("the image is larger than the 4 GiB of a TIFF file")
	}
	out := bufio.NewWriter(w) // which keeps its first error for Flush
	_, _ = out.Write(binary.LittleEndian.AppendUint32([]byte("II*\x00"), uint32(at)))
	element := make([]byte, pixelBytes)
	for depth := range depths {
		for place := range rows * cols {
			put(element, place*depths+depth)
			_, _ = out.Write(element)
		}
	}
	_, _ = out.Write(make([]byte, int64(depths)*planeBytes%2))
	for depth := range depths {
		all[StripOffsetsTag] = []uint32{uint32(headerSize + int64(depth)*planeBytes)}
		directory := all.encode(uint32(at), depth == depths-1)
		_, _ = out.Write(directory)
		at += int64(len(directory))
	}
	return out.Flush()
}

func fieldsOf(cube hyperspectral.Info) fields {
	const uncompressed, blackIsZero, noUnit, centimetres = 1, 1, 1, 3
	rows := []uint32{uint32(cube.Shape[0])}
	all := fields{
		WidthTag: []uint32{uint32(cube.Shape[1])}, HeightTag: rows, StripRowsTag: rows,
		CompressionTag: []uint16{uncompressed}, PhotometricTag: []uint16{blackIsZero},
	}
	unit, description := 0.01, "ImageJ=1.11a\n"
	if cube.Shape.IsVolume() {
		description += fmt.Sprintf("images=%d\nslices=%[1]d\n", cube.Shape[2])
	}
	if cube.PixelSize > 0 && cube.Georeference == nil {
		all[ResolutionUnitTag] = []uint16{centimetres}
		if cube.Shape.IsVolume() {
			unit, all[ResolutionUnitTag] = 1e-6, []uint16{noUnit}
			description += fmt.Sprintf("unit=micron\nspacing=%g\n", cmp.Or(cube.PixelDepth, cube.PixelSize)/unit)
		}
		all[XResolutionTag] = rationalOf(unit / cube.PixelSize)
		all[YResolutionTag] = rationalOf(unit / cmp.Or(cube.PixelHeight, cube.PixelSize))
	}
	if cube.Shape.IsVolume() {
		all[DescriptionTag] = description
	}
	if g := cube.Georeference; g != nil {
		t := g.Transform
		if t[2] == 0 && t[4] == 0 && t[5] < 0 {
			all[PixelScaleTag], all[TiePointTag] = []float64{t[1], -t[5], 0}, []float64{0, 0, 0, t[0], t[3], 0}
		} else {
			all[TransformationTag] = []float64{t[1], t[2], 0, t[0], t[4], t[5], 0, t[3], 0, 0, 0, 0, 0, 0, 0, 1}
		}
		all[GeoKeysTag], all[GeoNumbersTag], all[GeoTextTag] = g.Keys, g.Numbers, g.Text
	}
	return all
}

func rationalOf(v float64) rational {
	denominator := math.Max(math.Floor(min(math.MaxInt32/v, 1e9)), 1)
	return rational{uint32(min(math.Round(v*denominator), math.MaxUint32)), uint32(denominator)}
}

// encode returns a directory that will lie at some offset, with the values that do not fit into its entries.
func (all fields) encode(offset uint32, isLast bool) []byte {
	const entrySize = 12
	order := binary.LittleEndian
	type field struct {
		tag, kind uint16
		data      []byte
	}
	var present []field
	for _, tag := range slices.Sorted(maps.Keys(all)) {
		f, value := field{tag: tag}, all[tag]
		switch v := value.(type) {
		case string:
			f.kind, value = TextField, append([]byte(v), make([]byte, min(len(v), 1))...)
		case []uint16:
			f.kind = ShortField
		case []uint32:
			f.kind = LongField
		case rational:
			f.kind = RationalField
		default:
			f.kind = DoubleField
		}
		if f.data, _ = binary.Append(nil, order, value); len(f.data) > 0 { // it fails only for other types
			present = append(present, f)
		}
	}
	directory, values := order.AppendUint16(nil, uint16(len(present))), []byte(nil)
	offset += uint32(2 + entrySize*len(present) + 4)
	for _, f := range present {
		count := len(f.data) / FieldTypes[f.kind].Size()
		if f.kind == RationalField {
			count = 1
		}
		directory = order.AppendUint32(order.AppendUint16(order.AppendUint16(directory, f.tag), f.kind), uint32(count))
		if len(f.data) <= 4 {
			directory = append(directory, append(f.data, 0, 0, 0)[:4]...)
			continue
		}
		directory = order.AppendUint32(directory, offset+uint32(len(values)))
		values = append(values, append(f.data, make([]byte, len(f.data)%2)...)...)
	}
	next := offset + uint32(len(values))
	if isLast {
		next = 0
	}
	return append(order.AppendUint32(directory, next), values...)
}
