// Package dtype converts between float64 and the element types that files store.
package dtype

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"golang.org/x/exp/constraints"

	"github.com/somrpm/somrpm/internal/kernel"
)

// A Type is an element type, by its NumPy name.
type Type string

// The element types.
const (
	Bool    Type = "bool"
	Int8    Type = "int8"
	Uint8   Type = "uint8"
	Int16   Type = "int16"
	Uint16  Type = "uint16"
	Int32   Type = "int32"
	Uint32  Type = "uint32"
	Int64   Type = "int64"
	Uint64  Type = "uint64"
	Float16 Type = "float16"
	Float32 Type = "float32"
	Float64 Type = "float64"
)

// A codec converts between float64 and elements in this machine's byte order.
type codec struct {
	size   int
	decode func(dst []float64, src []byte)
	encode func(dst []byte, src []float64) // nil for float16
}

type number interface {
	constraints.Integer | constraints.Float
}

func codecOf[T number]() codec {
	return codec{
		size:   int(unsafe.Sizeof(T(0))),
		decode: func(dst []float64, src []byte) { kernel.Widen(level, dst, View[T](src)[:len(dst)]) },
		encode: func(dst []byte, src []float64) {
			elements := View[T](dst)[:len(src)]
			for i, v := range src {
				elements[i] = T(v)
			}
		},
	}
}

var level = kernel.Best()

var codecs = map[Type]codec{
	Bool:    codecOf[uint8](),
	Int8:    codecOf[int8](),
	Uint8:   codecOf[uint8](),
	Int16:   codecOf[int16](),
	Uint16:  codecOf[uint16](),
	Int32:   codecOf[int32](),
	Uint32:  codecOf[uint32](),
	Int64:   codecOf[int64](),
	Uint64:  codecOf[uint64](),
	Float64: codecOf[float64](),
	Float32: codecOf[float32](),
	Float16: {2, decodeHalves, nil},
}

func decodeHalves(dst []float64, src []byte) {
	for i, h := range View[uint16](src)[:len(dst)] {
		bits := uint64(h&0x8000)<<48 | uint64(h&0x7fff)<<42
		if h&0x7c00 == 0x7c00 { // infinite, or not a number
			bits |= 0x7ff << 52
		}
		dst[i] = math.Float64frombits(bits) * 0x1p1008 // the difference between the exponents' biases
	}
}

// Size returns the bytes in an element, or 0 if t is not a type.
func (t Type) Size() int { return codecs[t].size }

// An Encoding is an element type with its byte order.
type Encoding struct {
	Type      Type
	BigEndian bool
}

// NativeBigEndian is this machine's byte order.
var NativeBigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1

// Decode fills dst from src, which it may overwrite. src must be aligned for the type.
func (e Encoding) Decode(dst []float64, src []byte) {
	e.Swap(src)
	codecs[e.Type].decode(dst, src)
}

// Encode returns src as bytes, reusing the memory of dst.
func (e Encoding) Encode(dst []byte, src []float64) []byte {
	size := len(src) * e.Type.Size()
	dst = slices.Grow(dst[:0], size)[:size]
	codecs[e.Type].encode(dst, src)
	e.Swap(dst)
	return dst
}

// Swap converts between e's byte order and this machine's.
func (e Encoding) Swap(b []byte) {
	if size := e.Type.Size(); e.BigEndian != NativeBigEndian && size > 1 {
		for element := range slices.Chunk(b, size) {
			slices.Reverse(element)
		}
	}
}

// View returns memory as elements. It must be aligned for them.
func View[T number](b []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(T(0))))
}

// Bytes returns the memory of values.
func Bytes[T number](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}

// Holds reports whether every value survives being stored as t. It reuses the memory of scratch.
func (t Type) Holds(values []float64, scratch *Scratch) bool {
	native := Encoding{t, NativeBigEndian}
	scratch.encoded = native.Encode(scratch.encoded, values)
	scratch.decoded = slices.Grow(scratch.decoded[:0], len(values))[:len(values)]
	native.Decode(scratch.decoded, scratch.encoded)
	return slices.EqualFunc(values, scratch.decoded, func(a, b float64) bool {
		return a == b || math.IsNaN(a) && math.IsNaN(b)
	})
}

// Scratch is memory for Holds. Its zero value is ready for use.
type Scratch struct {
	encoded []byte
	decoded []float64
}
