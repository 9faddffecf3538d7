// Package array reads numeric arrays, whatever their element type and layout, as pixel-major rows of float64.
package array

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"slices"
	"sync"

	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/limits"
)

// Small is the size up to which an array is held in memory. A larger one stays in a file.
const Small = 32 << 20

// An Array is pixels × channels, pixel-major. It is safe for concurrent reads.
type Array struct {
	dtype.Encoding
	rows, cols int

	data   []byte // in this machine's byte order; nil if the array is in a file
	file   *File
	offset int64

	temporary *os.File // behind file, in a large array of our own making
	remove    bool     // it still has a name
}

// FromSlice wraps a slice of numbers without copying it.
func FromSlice(values any, shape []int) (*Array, error) {
	var t dtype.Type
	var data []byte
	switch v := values.(type) {
	case []float32:
		t, data = dtype.Float32, dtype.Bytes(v)
	case []float64:
		t, data = dtype.Float64, dtype.Bytes(v)
	case []uint8:
		t, data = dtype.Uint8, v
	case []int8:
		t, data = dtype.Int8, dtype.Bytes(v)
	case []uint16:
		t, data = dtype.Uint16, dtype.Bytes(v)
	case []int16:
		t, data = dtype.Int16, dtype.Bytes(v)
	case []uint32:
		t, data = dtype.Uint32, dtype.Bytes(v)
	case []int32:
		t, data = dtype.Int32, dtype.Bytes(v)
	case []uint64:
		t, data = dtype.Uint64, dtype.Bytes(v)
	case []int64:
		t, data = dtype.Int64, dtype.Bytes(v)
	case []int:
		t, data = dtype.Type(fmt.Sprint("int", bits.UintSize)), dtype.Bytes(v)
	default:
		return nil, fmt.Errorf("a cube's values are a slice of floats or integers, not %T", values)
	}
	a := newArray(dtype.Encoding{Type: t, BigEndian: dtype.NativeBigEndian}, shape)
	a.data = data
	if int64(len(data)) != a.size() {
		return nil, fmt.Errorf("shape %v needs %d values, not %d", shape, a.size()/int64(t.Size()), len(data)/t.Size())
	}
	return a, nil
}

func newArray(e dtype.Encoding, shape []int) *Array {
	a := &Array{Encoding: e, rows: 1, cols: shape[len(shape)-1]}
	for _, n := range shape[:len(shape)-1] {
		a.rows *= n
	}
	return a
}

// create returns an array of zeros to be filled by WriteAt and then sealed. A large one is a temporary file.
func create(ctx context.Context, e dtype.Encoding, shape []int) (*Array, error) {
	a := newArray(e, shape)
	if worthHolding(ctx, a.size()) {
		a.data = make([]byte, a.size())
		return a, nil
	}
	if err := a.createFile(); err != nil {
		return nil, err
	}
	if err := a.temporary.Truncate(a.size()); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

func (a *Array) createFile() error {
	temporary, err := os.CreateTemp("", "somrpm-*")
	if err != nil {
		return fmt.Errorf("making a temporary copy of the cube: %w", err)
	}
	a.temporary, a.file = temporary, &File{ReaderAt: temporary, Size: a.size()}
	// Where an open file can lose its name, nothing is left behind even if the process is killed.
	a.remove = os.Remove(temporary.Name()) != nil
	return nil
}

// worthHolding reports whether an array is small, and leaves most of the memory limit to the work on it.
func worthHolding(ctx context.Context, bytes int64) bool {
	const trifle, share = 1 << 20, 4
	forWork := limits.Of(ctx).Memory / 5 * 4 // however many cubes are open
	return bytes <= trifle || bytes <= Small && budget.Spares(ctx, max(share*bytes, forWork))
}

// WriteAt stores encoded elements at a byte offset. Concurrent calls must not overlap.
func (a *Array) WriteAt(p []byte, offset int64) (int, error) {
	if a.data != nil {
		return copy(a.data[offset:], p), nil
	}
	n, err := a.temporary.WriteAt(p, offset)
	if err != nil {
		err = fmt.Errorf("making a temporary copy of the cube: %w", err)
	}
	return n, err
}

// seal ends the writing of an array. Given an error, it discards the array and returns the error.
func (a *Array) seal(err error) (*Array, error) {
	if err != nil {
		_ = a.Close() // the first failure is the one to report
		return nil, err
	}
	a.Swap(a.data)
	return a, nil
}

func (a *Array) size() int64 {
	return int64(a.rows) * int64(a.cols) * int64(a.Type.Size())
}

// Dims returns the numbers of pixels and channels.
func (a *Array) Dims() (rows, cols int) { return a.rows, a.cols }

// InMemory reports whether reading needs no file.
func (a *Array) InMemory() bool { return a.data != nil }

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// ReadRows fills dst with whole rows, from row first on.
func (a *Array) ReadRows(dst []float64, first int) error {
	size := a.Type.Size()
	start := int64(first) * int64(a.cols) * int64(size)
	if a.data != nil {
		dtype.Encoding{Type: a.Type, BigEndian: dtype.NativeBigEndian}.Decode(dst, a.data[start:])
		return nil
	}
	const partValues = 1 << 16
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	for part := range slices.Chunk(dst, partValues) {
		*buffer = slices.Grow((*buffer)[:0], len(part)*size)[:len(part)*size]
		if n, err := a.file.ReadAt(*buffer, a.offset+start); n < len(*buffer) {
			return fault.Named(cmp.Or(a.file.Path, "the cube"), fault.Truncated(err))
		}
		a.Decode(part, *buffer)
		start += int64(len(*buffer))
	}
	return nil
}

// Changed is the file's, for an array that is read in place. Any other never changes.
func (a *Array) Changed() (changed, known bool) {
	if a.data != nil || a.temporary != nil {
		return false, true
	}
	return a.file.Changed()
}

// Close releases the array's file, if it has one.
func (a *Array) Close() error {
	switch {
	case a.remove:
		return errors.Join(a.temporary.Close(), os.Remove(a.temporary.Name()))
	case a.temporary != nil:
		return a.temporary.Close()
	case a.file != nil:
		return a.file.Close()
	}
	return nil
}

// NewGrowing returns an array of float64 with no rows yet.
func NewGrowing(cols int) *Array {
	return &Array{
		Encoding: dtype.Encoding{Type: dtype.Float64, BigEndian: dtype.NativeBigEndian},
		cols:     cols,
		data:     []byte{},
	}
}

// Append adds rows to such an array, which moves into a temporary file once it is large.
func (a *Array) Append(values []float64) error {
	end := a.size()
	a.rows += len(values) / a.cols
	if a.data != nil && a.size() <= Small {
		a.data = append(a.data, dtype.Bytes(values)...)
		return nil
	}
	if held := a.data; held != nil {
		if err := a.createFile(); err != nil {
			return err
		}
		a.data = nil
		if _, err := a.WriteAt(held, 0); err != nil {
			return err
		}
	}
	_, err := a.WriteAt(dtype.Bytes(values), end)
	return err
}

// Bytes consumes a small array, and returns its elements in this machine's byte order.
func (a *Array) Bytes() ([]byte, error) {
	defer a.Close()
	if a.data != nil {
		return a.data, nil
	}
	data := make([]byte, a.size())
	if n, err := a.file.ReadAt(data, a.offset); n < len(data) {
		return nil, fault.Truncated(err)
	}
	a.Swap(data)
	return data, nil
}
