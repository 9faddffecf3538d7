package msi

import (
	"fmt"
	"io"
	"slices"
	"sort"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/hyperspectral/internal/inflate"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A source reads spectra from the binary file, and bins them as it goes.
type source struct {
	file     *array.File
	spectra  []spectrum
	grid     []int32
	channels int
	axis     []float64           // if all spectra share one
	bins     []hyperspectral.Bin // nil if the axis's points are the channels
	scratch  sync.Pool
}

func (s *source) Dims() (pixels, channels int)   { return len(s.grid), s.channels }
func (s *source) Changed() (changed, known bool) { return s.file.Changed() }
func (s *source) Close() error                   { return s.file.Close() }

func (s *source) ReadRows(dst []float64, first int) error {
	b, ok := s.scratch.Get().(*buffers)
	if !ok {
		b = new(buffers)
	}
	defer s.scratch.Put(b)
	for row := range slices.Chunk(dst, s.channels) {
		if err := s.readSpectrum(b, row, s.grid[first]); err != nil {
			return fault.Named(s.file.Path, err)
		}
		first++
	}
	return nil
}

// readSpectrum gives zeros for −1.
func (s *source) readSpectrum(b *buffers, row []float64, i int32) (err error) {
	if i < 0 || s.spectra[i].masses.length == 0 {
		clear(row)
		return nil
	}
	at := &s.spectra[i]
	if s.bins == nil {
		_, err := b.read(row, s.file, at.intensities)
		return err
	}
	if b.intensities, err = b.read(b.intensities, s.file, at.intensities); err != nil {
		return err
	}
	masses := s.axis
	if masses == nil {
		if b.masses, err = b.read(b.masses, s.file, at.masses); err != nil {
			return err
		}
		masses = b.masses
	}
	clear(row)
	bin := 0
	for point, mass := range masses {
		// Masses nearly always ascend, so the last bin is the first guess.
		if mass < s.bins[bin].Low || mass >= s.bins[bin].High {
			bin = sort.Search(len(s.bins)-1, func(c int) bool { return mass < s.bins[c].High })
		}
		if mass >= s.bins[bin].Low && mass < s.bins[bin].High {
			row[bin] += b.intensities[point]
		}
	}
	return nil
}

// lostShare estimates how much of the intensity falls in no bin, and fails if all does.
func (s *source) lostShare() (float64, error) {
	var b buffers
	var kept, all float64
	row := make([]float64, s.channels)
	for _, i := range tabular.Spread(len(s.spectra), 1000) {
		b.intensities = b.intensities[:0]
		if err := s.readSpectrum(&b, row, i); err != nil {
			return 0, err
		}
		kept, all = kept+floats.Sum(row), all+floats.Sum(b.intensities)
	}
	if kept == 0 && all > 0 {
		return 0, fmt.Errorf("no signal falls in the bins, which run from m/z %g to %g",
			s.bins[0].Low, s.bins[len(s.bins)-1].High)
	}
	if lost := 1 - kept/all; lost > 0 && lost <= 1 {
		return lost, nil
	}
	return 0, nil
}

type buffers struct {
	stored, inflated    []byte
	inflater            inflate.Inflater
	masses, intensities []float64
}

func resize[T any](s []T, n int64) []T { return slices.Grow(s[:0], int(n))[:n] }

// read decodes an array, into dst if that has room.
func (b *buffers) read(dst []float64, f io.ReaderAt, a binaryArray) (_ []float64, err error) {
	if a.length == 0 {
		return dst[:0], nil
	}
	b.stored = resize(b.stored, a.stored)
	if _, err := f.ReadAt(b.stored, a.offset); err != nil {
		return nil, fault.Truncated(err)
	}
	raw := b.stored
	if a.zlib {
		b.inflated = resize(b.inflated, a.bytes())
		err := b.inflater.Inflate(b.inflated, b.stored)
		if err != nil && a.rival != "" {
			a.kind, a.rival = a.rival, ""
			return b.read(dst, f, a)
		}
		if err != nil {
			return nil, reader.Damaged(err)
		}
		raw = b.inflated
	}
	dst = resize(dst, int64(a.length))
	dtype.Encoding{Type: a.kind}.Decode(dst, raw)
	return dst, nil
}
