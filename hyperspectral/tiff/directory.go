package tiff

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/tiffio"
)

// A file reads directories. After its first error it gives zeros.
type file struct {
	*array.File
	order    binary.ByteOrder
	wordSize int // 4, or 8 in BigTIFF
	// budget bounds all that is read, so that fields that share their values cannot take long.
	budget int64
	err    error
}

func (f *file) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *file) holds(offset, size float64) bool {
	return offset >= 0 && size >= 0 && offset+size <= float64(f.Size)
}

func (f *file) read(offset, size uint64) []byte {
	const largestField = 256 << 20
	if !f.holds(float64(offset), float64(size)) || size > largestField {
		f.fail(fault.Malformed("the file is truncated or damaged: it has no %d bytes at %d", size, offset))
	} else if f.budget -= int64(size); f.budget < 0 {
		f.fail(fault.Malformed("its TIFF directories refer to the same bytes without end"))
	}
	if f.err != nil {
		return nil
	}
	data := make([]byte, size)
	if n, err := f.ReadAt(data, int64(offset)); n < len(data) {
		f.fail(fault.Truncated(err))
	}
	return data
}

// whole decodes an unsigned number of any size.
func (f *file) whole(data []byte) (n uint64) {
	for i, b := range data {
		if f.order == binary.BigEndian {
			n = n<<8 | uint64(b)
		} else {
			n |= uint64(b) << (8 * i)
		}
	}
	return n
}

// A page is one directory. Its fields are read when they are wanted.
type page struct {
	*file
	entries []byte
}

func readPages(ctx context.Context, source *array.File) (pages []page, err error) {
	const big, maxPages = 43, 1 << 20
	f := &file{File: source, order: binary.LittleEndian, wordSize: 4, budget: 8*source.Size + 1<<20}
	start := string(f.read(0, 4))
	if strings.HasPrefix(start, "MM") {
		f.order = binary.BigEndian
	}
	if f.err != nil || !tiffio.IsTIFF(source) {
		return nil, fault.Malformed("not a TIFF file")
	}
	countSize := uint64(2)
	if f.whole([]byte(start[2:])) == big {
		f.wordSize, countSize = 8, 8
	}
	word, seen := uint64(f.wordSize), map[uint64]bool{}
	for at := f.whole(f.read(word, word)); at != 0 && f.err == nil; {
		if seen[at] || len(pages) == maxPages {
			return nil, fault.Malformed("its pages form a loop, or are more than the limit of %d", maxPages)
		}
		seen[at] = true
		size := min(f.whole(f.read(at, countSize)), math.MaxUint32) * (4 + 2*word)
		pages = append(pages, page{f, f.read(at+countSize, size)})
		at = f.whole(f.read(at+countSize+size, word))
		f.fail(ctx.Err())
	}
	if len(pages) == 0 {
		f.fail(fault.Truncated(io.EOF))
	}
	return pages, f.err
}

// field returns a tag's bytes, or nil if the page lacks it.
func (p page) field(tag uint16) ([]byte, dtype.Type) {
	for entry := range slices.Chunk(p.entries, 4+2*p.wordSize) {
		kind := p.order.Uint16(entry[2:])
		t := tiffio.FieldTypes[kind]
		if p.order.Uint16(entry) != tag || t == "" {
			continue
		}
		size, value := min(p.whole(entry[4:][:p.wordSize]), math.MaxUint32)*uint64(t.Size()), entry[4+p.wordSize:]
		if kind == tiffio.RationalField {
			size *= 2
		}
		if size <= uint64(len(value)) {
			return bytes.Clone(value[:size]), t
		}
		return p.read(p.whole(value), size), t
	}
	return nil, dtype.Uint8
}

// numbers gives two for each rational.
func (p page) numbers(tag uint16) []float64 {
	data, t := p.field(tag)
	numbers := make([]float64, len(data)/t.Size())
	dtype.Encoding{Type: t, BigEndian: p.order == binary.BigEndian}.Decode(numbers, data)
	return numbers
}

// number returns a tag's first, as a whole one, or else a default.
func (p page) number(tag uint16, otherwise int) int {
	if numbers := p.numbers(tag); len(numbers) > 0 && numbers[0] >= 0 {
		return int(min(numbers[0], math.MaxInt32))
	}
	return otherwise
}

func (p page) text(tag uint16) string {
	data, _ := p.field(tag)
	return strings.ToValidUTF8(strings.TrimRight(string(data), "\x00"), "µ") // Latin-1 has little else here
}
