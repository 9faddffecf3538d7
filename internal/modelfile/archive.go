package modelfile

import (
	"archive/zip"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/npyio"
	"github.com/somrpm/somrpm/internal/tabular"
)

const (
	maxManifest = 256 << 20
	// maxExpansion bounds a compressed member against the whole file. Save compresses nothing.
	maxExpansion = 100
)

// An archive is an open model file. It keeps its first error in reading arrays, and reads nothing after it.
type archive struct {
	members *zip.Reader
	size    int64
	err     error
}

func open(ctx context.Context, r io.ReaderAt, size int64) (*archive, manifest, error) {
	members, err := zip.NewReader(r, size)
	if err != nil {
		return nil, manifest{}, fmt.Errorf("%w, or a truncated one: %w", ErrNotModel, err)
	}
	f := &archive{members: members, size: size}
	entry, err := f.entry(manifestName, maxManifest)
	if err != nil {
		return nil, manifest{}, fmt.Errorf("%w: %w", ErrNotModel, err)
	}
	const copies = 4 // as text, and decoded
	if err := budget.Require(ctx, "the model", copies*int64(entry.UncompressedSize64)); err != nil {
		return nil, manifest{}, err
	}
	var text []byte
	err = readEntry(entry, func(r io.Reader) (err error) {
		text, err = io.ReadAll(r)
		return err
	})
	if err != nil {
		return nil, manifest{}, Damaged(err)
	}
	described, err := parseManifest(text)
	return f, described, err
}

func (f *archive) entry(name string, limit int64) (*zip.File, error) {
	i := slices.IndexFunc(f.members.File, func(entry *zip.File) bool { return entry.Name == name })
	if i < 0 {
		return nil, fmt.Errorf("it has no %s", name)
	}
	entry, limit := f.members.File[i], min(limit, maxExpansion*f.size)
	if entry.UncompressedSize64 > uint64(limit) {
		return nil, fmt.Errorf("%s claims %d bytes, more than the limit of %d", name, entry.UncompressedSize64, limit)
	}
	return entry, nil
}

func readEntry(entry *zip.File, read func(io.Reader) error) error {
	r, err := entry.Open()
	if err != nil {
		return fault.Named(entry.Name, err)
	}
	defer r.Close()
	if err := read(r); err != nil {
		return fault.Named(entry.Name, err)
	}
	_, err = io.Copy(io.Discard, r) // the checksum is tested at the end
	return fault.Named(entry.Name, err)
}

// body reads an array's header, checks it against the shape and the member's size, and leaves the rest to read.
func (f *archive) body(name string, shape []int, read func(npyio.Header, io.Reader) error) {
	if f.err != nil {
		return
	}
	const headerRoom = 1 << 17
	entry, err := f.entry(name+".npy", 8*tabular.Volume(shape)+headerRoom)
	if err != nil {
		f.err = err
		return
	}
	f.err = readEntry(entry, func(r io.Reader) error {
		h, err := npyio.ReadHeader(r)
		if err != nil {
			return err
		}
		if !slices.Equal(h.Shape, shape) {
			return fmt.Errorf("its shape is %v, not %v", h.Shape, shape)
		}
		if err := h.Fits(int64(entry.UncompressedSize64)); err != nil {
			return err
		}
		return read(h, r)
	})
}

// readArray returns a member whose values T must hold exactly.
func readArray[T uint8 | int32 | float64](f *archive, name string, shape ...int) (values []T) {
	f.body(name, shape, func(h npyio.Header, r io.Reader) error {
		values = make([]T, tabular.Volume(shape))
		var stray error
		err := h.Visit(r, func(i int, v float64) {
			values[i] = T(v)
			if kept := float64(values[i]); kept != v && !math.IsNaN(kept) {
				stray = fmt.Errorf("it cannot hold %v", v)
			}
		})
		return cmp.Or(err, stray)
	})
	return values
}
