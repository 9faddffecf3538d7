package matfile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/klauspost/compress/zlib"

	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/matio"
	"github.com/somrpm/somrpm/internal/tabular"
)

var elementTypes = map[uint32]dtype.Type{
	1: dtype.Int8, 2: dtype.Uint8, 3: dtype.Int16, 4: dtype.Uint16, 5: dtype.Int32, 6: dtype.Uint32,
	7: dtype.Float32, 9: dtype.Float64, 12: dtype.Int64, 13: dtype.Uint64, 17: dtype.Uint16,
}

// A record is one top-level variable's stretch of the file.
type record struct {
	ctx          context.Context // of the one call that reads the file
	file         io.ReaderAt
	offset, size int64
	compressed   bool
	order        binary.ByteOrder
}

// listVersion5 serves versions 5 to 7, which differ only in compression.
func listVersion5(ctx context.Context, f io.ReaderAt, size int64, bigEndian bool) (c catalogue, err error) {
	var order binary.ByteOrder = binary.LittleEndian
	if bigEndian {
		order = binary.BigEndian
	}
	var objects objectStore
	for at := int64(128); at < size; {
		var tag [8]byte
		if _, err := f.ReadAt(tag[:], at); err != nil {
			return nil, err
		}
		kind, length := order.Uint32(tag[:]), int64(order.Uint32(tag[4:]))
		r := record{ctx, f, at, 8 + length, false, order}
		if kind == matio.CompressedElement {
			r = record{ctx, f, at + 8, length, true, order}
		}
		at += 8 + length
		if at > size {
			return nil, io.ErrUnexpectedEOF
		}
		s := r.open(0)
		if v, _ := s.list(&c, "", 0); v.Name == "" {
			objects = r.objects(v)
		}
		if s.err != nil {
			return nil, reader.Damaged(s.err)
		}
	}
	c.resolveStrings(objects)
	return c, nil
}

// A stream reads a record's elements. After its first error it gives zeros.
type stream struct {
	record
	r        io.Reader
	at       int64
	err      error
	inOpaque bool
}

func (r record) open(at int64) *stream {
	s := &stream{record: r, r: io.NewSectionReader(r.file, r.offset+at, r.size-at), at: at}
	if r.compressed {
		s.at = 0
		stored := fault.WithContext(r.ctx, io.NewSectionReader(r.file, r.offset, r.size))
		s.r, s.err = zlib.NewReader(bufio.NewReaderSize(stored, int(min(r.size, 1<<16))))
		s.skipTo(at)
	}
	return s
}

func (s *stream) fail(problem string) {
	if s.err == nil {
		s.err = fault.Malformed("a variable is damaged: %s", problem)
	}
}

func (s *stream) skipTo(at int64) {
	switch {
	case at < s.at:
		s.fail("its parts overlap")
	case s.err != nil:
	case s.compressed:
		_, s.err = io.CopyN(io.Discard, s.r, at-s.at)
	default:
		s.r = io.NewSectionReader(s.file, s.offset+at, max(s.size-at, 0))
	}
	s.at = at
}

func (s *stream) read(n int64) []byte {
	data := make([]byte, n)
	if s.err == nil {
		_, s.err = io.ReadFull(s.r, data)
	}
	s.at += n
	return data
}

// tag leaves the stream at an element's data, and returns where the next element starts.
func (s *stream) tag() (kind uint32, size, next int64) {
	kind = s.order.Uint32(s.read(4))
	if kind>>16 != 0 { // a small element shares eight bytes with its data
		return kind & 0xffff, int64(min(kind>>16, 4)), s.at + 4
	}
	size = int64(s.order.Uint32(s.read(4)))
	return kind, size, s.at + (size+7)&^7
}

// element returns a whole element of a header.
func (s *stream) element() []byte {
	const largest = 1 << 20
	_, size, next := s.tag()
	if size > largest {
		s.fail("its header is too large")
		return nil
	}
	data := s.read(size)
	s.skipTo(next)
	return data
}

// list adds a matrix to c, and then its fields if it is a single struct. It returns where the next one starts.
func (s *stream) list(c *catalogue, name string, depth int) (v variable, next int64) {
	v, next = s.matrix()
	v.Name = name + v.Name
	if s.err != nil || v.Name == "" { // MATLAB's own data on objects has no name
		return v, next
	}
	s.err = c.add(v)
	if !v.hasFields || tabular.Volume(v.Shape) != 1 || depth == maxNesting {
		return v, next
	}
	width := int(s.order.Uint32(append(s.element(), 0, 0, 0, 0)) & 0xffff)
	for field := range slices.Chunk(s.element(), max(width, 1)) {
		if s.err == nil {
			text, _, _ := bytes.Cut(field, []byte{0})
			_, end := s.list(c, v.Name+"."+string(text), depth+1)
			s.skipTo(min(end, next))
		}
	}
	return v, next
}

// matrix reads a matrix's header, and returns where the next matrix starts.
func (s *stream) matrix() (v variable, next int64) {
	kind, size, next := s.tag()
	if kind != matio.MatrixElement {
		s.fail("it is not a matrix")
	}
	if size == 0 {
		v.Shape, v.Kind = []int{0, 0}, "double"
		return v, next
	}
	flags := s.order.Uint32(append(s.element(), 0, 0, 0, 0))
	class := int(flags & 0xff)
	v.Kind = "object"
	if class > 0 && class < len(matio.Classes) {
		v.Kind = matio.Classes[class]
	}
	const objectClass, opaqueClass = 3, 17 // the latter are strings and tables, which have no dimensions here
	if class != opaqueClass {
		for side := range slices.Chunk(s.element(), 4) {
			if len(side) < 4 || s.order.Uint32(side) >= 1<<31 || len(v.Shape) == 64 {
				s.fail("its dimensions are impossible")
				break
			}
			v.Shape = append(v.Shape, int(s.order.Uint32(side)))
		}
	}
	name := s.element()
	v.Name = string(name[:min(len(name), 1024)])

	isNumeric := class >= slices.Index(matio.Classes, "double") && class < len(matio.Classes)
	switch start := s.at; {
	case class == opaqueClass && !s.inOpaque:
		s.opaque(&v)
	case class == objectClass:
		s.element() // the name of its class
		v.hasFields = true
	case v.Kind == "struct":
		v.hasFields = true
	case flags&matio.IsComplex != 0:
		v.Kind = "complex " + v.Kind
	case v.Kind == "cell":
		v.cells = func() ([]variable, error) { return s.open(start).cells(int(tabular.Volume(v.Shape))) }
	case isNumeric || v.Kind == "char":
		if flags&matio.IsLogical != 0 {
			v.Kind = "logical"
		}
		v.Real = isNumeric && v.Kind != "logical"
		s.values(&v)
	}
	return v, next
}

// opaque makes a variable of the matrix within such an object, under the name of its class.
func (s *stream) opaque(v *variable) {
	s.element() // the system of types
	class := s.element()
	s.inOpaque = true
	inner, _ := s.matrix()
	s.inOpaque = false
	inner.Name, inner.Real, inner.hasFields = v.Name, false, false
	inner.Kind = strings.ToValidUTF8(string(class[:min(len(class), 64)]), "?")
	*v = inner
}

// values sets how to load a variable, which may be stored in a narrower type than its class.
func (s *stream) values(v *variable) {
	kind, size, _ := s.tag()
	v.encoding = dtype.Encoding{Type: elementTypes[kind], BigEndian: s.order == binary.BigEndian}
	const inHand = 1 << 16 // little enough to keep, which spares inflating a long cell array again for each cell
	var data []byte
	start := s.at
	if size <= inHand && v.Kind == "char" || size <= 8 {
		data = s.read(size)
	}
	if kind == matio.UTF8Element {
		r := s.record
		v.encoding = dtype.Encoding{Type: dtype.Uint32, BigEndian: dtype.NativeBigEndian}
		v.load = func(l array.Layout) (*array.Array, error) { return r.loadText(l, data, start, size) }
		return
	}
	if v.encoding.Type == "" {
		v.Real = false
		return
	}
	r := s.record
	v.load = func(l array.Layout) (*array.Array, error) {
		switch {
		case l.End() != size:
			return nil, fault.Malformed("a variable is damaged: its shape needs %d bytes, but it has %d", l.End(), size)
		case data != nil:
			return l.Copy(r.ctx, bytes.NewReader(data))
		case !r.compressed:
			if start+size > r.size {
				return nil, fault.Truncated(io.ErrUnexpectedEOF)
			}
			return l.Copy(r.ctx, io.NewSectionReader(r.file, r.offset+start, size))
		}
		values := r.open(start)
		if err := cmp.Or(reader.CheckExpansion(size, r.size), values.err); err != nil {
			return nil, reader.Damaged(err)
		}
		return reader.Inflate(r.ctx, l, values.r)
	}
}

// loadText turns UTF-8 into the code points that SciPy counts, or the UTF-16 that MATLAB does. It reads the text, unless that is given.
func (r record) loadText(l array.Layout, text []byte, start, size int64) (*array.Array, error) {
	if text == nil {
		s := r.open(start)
		if s.err != nil {
			return nil, reader.Damaged(s.err)
		}
		var err error
		if text, err = io.ReadAll(io.LimitReader(s.r, min(size, l.End()))); err != nil {
			return nil, reader.Damaged(err)
		}
	}
	codes := []rune(string(text))
	if wanted := l.End() / 4; int64(len(codes)) != wanted {
		units := utf16.Encode(codes)
		if int64(len(units)) != wanted {
			return nil, fault.Malformed("a text is damaged: its shape needs %d characters, not %d", wanted, len(units))
		}
		codes = codes[:0]
		for _, unit := range units {
			codes = append(codes, rune(unit))
		}
	}
	return l.Copy(r.ctx, bytes.NewReader(dtype.Bytes(codes)))
}

// objects returns the store within the nameless variable, which is a small MAT-file of its own.
func (r record) objects(subsystem variable) objectStore {
	const headerSize = 8
	return func() ([]variable, error) {
		inner, err := subsystem.raw(dtype.Uint8)
		if err != nil || len(inner) < headerSize {
			return nil, errStrings
		}
		var fields catalogue
		s := record{r.ctx, bytes.NewReader(inner), headerSize, int64(len(inner) - headerSize), false, r.order}.open(0)
		s.list(&fields, "subsystem", 0)
		for _, field := range fields {
			if field.Name == "subsystem.MCOS" && field.cells != nil {
				return field.cells()
			}
		}
		return nil, errStrings
	}
}

func (s *stream) cells(n int) (cells []variable, err error) {
	for len(cells) < min(n, maxVariables) && s.err == nil {
		cell, next := s.matrix()
		cells = append(cells, cell)
		if len(cells) < n {
			s.skipTo(next)
		}
	}
	return cells, reader.Damaged(s.err)
}
