package msi

import (
	"fmt"
	"io"
	"math"
	"slices"
	"sort"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/hyperspectral/internal/inflate"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/axes"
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
	// shifts has each spectrum's, as a share of the mass. They are nil or zero unless isAligned is set.
	shifts    []float64
	isAligned bool
	// hasAskedBins is set if the user chose them, and notes say what binning has done.
	hasAskedBins bool
	notes        []string
	scratch      sync.Pool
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
	axes.MarkMissing(b.intensities)
	bin, scale := 0, 1/(1+s.shiftOf(int(i)))
	for point, mass := range masses {
		mass *= scale
		// Masses nearly always ascend, so the last bin is the first guess.
		if mass < s.bins[bin].Low || mass >= s.bins[bin].High {
			bin = sort.Search(len(s.bins)-1, func(c int) bool { return mass < s.bins[c].High })
		}
		switch own := &s.bins[bin]; {
		case !(mass >= own.Low && mass < own.High):
		case own.Spread:
			s.spread(row, bin, mass, stepAt(masses, point), b.intensities[point])
		default:
			row[bin] += b.intensities[point]
		}
	}
	return nil
}

// stepAt is the distance to a point's nearer neighbour, since a profile's zeros may have been left out.
func stepAt(masses []float64, point int) float64 {
	step := math.Inf(1)
	if point > 0 {
		step = math.Abs(masses[point] - masses[point-1])
	}
	if point+1 < len(masses) {
		step = min(step, math.Abs(masses[point+1]-masses[point]))
	}
	return step
}

// spread shares a point's intensity between its bin and any that adjoins, by how much of its step lies in each.
func (s *source) spread(row []float64, bin int, mass, step, intensity float64) {
	own := s.bins[bin]
	step = min(step, own.High-own.Low)
	below, above := own.Low-(mass-step/2), mass+step/2-own.High
	var given float64
	if below > 0 && bin > 0 && s.bins[bin-1].High == own.Low {
		given = intensity * below / step
		row[bin-1] += given
	} else if above > 0 && bin+1 < len(s.bins) && s.bins[bin+1].Low == own.High {
		given = intensity * above / step
		row[bin+1] += given
	}
	row[bin] += intensity - given
}

// loss estimates how much of the intensity falls in no bin, and fails if all does.
func (s *source) loss() (loss axes.Loss, _ error) {
	var b buffers
	row := make([]float64, s.channels)
	for _, i := range tabular.Spread(len(s.spectra), 1000) {
		b.intensities = b.intensities[:0]
		if err := s.readSpectrum(&b, row, i); err != nil {
			return loss, err
		}
		loss.Add(floats.Sum(b.intensities), floats.Sum(row))
	}
	if loss.Kept == 0 && loss.All > 0 {
		return loss, fmt.Errorf("no signal falls in the bins, which run from m/z %g to %g",
			s.bins[0].Low, s.bins[len(s.bins)-1].High)
	}
	return loss, nil
}

// readMasses decodes and checks a spectrum's m/z array, into dst if that has room.
func (s *source) readMasses(b *buffers, dst []float64, i int) ([]float64, error) {
	masses, err := b.read(dst, s.file, s.spectra[i].masses)
	for _, mass := range masses {
		if !(mass >= 0 && mass < greatestMass) {
			return nil, fault.Malformed("spectrum %d has m/z %v", i, mass)
		}
	}
	return masses, err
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
