// Package msi reads the spectra of imzML files: as a cube, as they are stored, or for the bins that several share.
package msi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/fault"
)

func partner(path, extension string) (string, error) {
	if reader.HasExtension(path, strings.ToLower(extension)) {
		return path, nil
	}
	found := reader.Siblings(path, reader.Stem(path)+extension)
	if len(found) == 0 {
		return "", fmt.Errorf("its other half, %s, is missing", reader.Stem(path)+extension)
	}
	return found[0], nil
}

func readDocument(ctx context.Context, path string) (*document, error) {
	f, _, err := fault.OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	d, err := parseDocument(fault.WithContext(ctx, f))
	return d, cmp.Or(ctx.Err(), err)
}

// openSpectra reads all that is known of a file before it is binned. The caller closes the source.
func openSpectra(ctx context.Context, path string, scans hyperspectral.Scans) (_ *source, h reader.Header, err error) {
	xmlPath, xmlErr := partner(path, ".imzML")
	binaryPath, binaryErr := partner(path, ".ibd")
	if err := cmp.Or(xmlErr, binaryErr); err != nil {
		return nil, h, err
	}
	d, err := readDocument(ctx, xmlPath)
	if err != nil {
		return nil, h, err
	}
	f, err := array.OpenFile(binaryPath)
	if err != nil {
		return nil, h, err
	}
	h.Files, h.Reading.Scans = []string{xmlPath, binaryPath}, scans
	s := &source{file: f}
	if err := s.arrange(ctx, d, &h.Info); err != nil {
		return nil, h, errors.Join(err, f.Close())
	}
	return s, h, nil
}

// arrange gives the source the spectra of the scans that info asks for, and describes their image.
func (s *source) arrange(ctx context.Context, d *document, info *hyperspectral.Info) (err error) {
	if err := d.checkBinary(s.file, s.file.Size); err != nil {
		return fault.Named(filepath.Base(s.file.Path), err)
	}
	if info.Polarity, err = d.choose(info.Reading.Scans); err != nil {
		return err
	}
	s.spectra = d.spectra
	if s.grid, err = d.arrange(info); err != nil {
		return err
	}
	if len(d.spectra) < len(s.grid) {
		info.Mask = hyperspectral.NewMask(info.Shape, func(pixel int) bool { return s.grid[pixel] >= 0 })
	}
	info.PixelSize, info.PixelHeight = d.geometry.pixelSides()
	if s.firstFilled() < 0 {
		return fault.Malformed("every spectrum is empty")
	}
	s.axis, err = s.sharedAxis(ctx, s.spectra[s.firstFilled()].masses)
	return err
}

// Parse reads the header of a file's cube.
func Parse(ctx context.Context, named *array.File, how hyperspectral.Reading) (reader.Header, error) {
	o := how.Binning
	if err := o.Check(); err != nil {
		return reader.Header{}, err
	}
	s, h, err := openSpectra(ctx, named.Path, how.Scans)
	if err != nil {
		return h, err
	}
	f := s.file
	defer f.Close()
	if err := s.chooseChannels(ctx, o, &h.Info); err != nil {
		return h, err
	}
	h.Load = func(info *hyperspectral.Info) (_ hyperspectral.Source, err error) {
		s.file, err = f.Keep()
		if err != nil || len(o.Peaks)+len(o.Bins) == 0 {
			return s, err
		}
		loss, err := s.loss()
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
		s.note(info, loss.Notes()...)
		return s, nil
	}
	return h, nil
}

// checkBinary tests the identifier and every array's bounds. Stated checksums are ignored: good files have wrong ones.
func (d *document) checkBinary(f io.ReaderAt, size int64) error {
	var found [16]byte
	if _, err := f.ReadAt(found[:], 0); err != nil {
		return fault.Truncated(err)
	}
	stated, err := hex.DecodeString(strings.NewReplacer("{", "", "}", "", "-", "").Replace(d.uuid))
	if err == nil && len(stated) == len(found) {
		guid := slices.Clone(stated) // Windows stores the first three fields backwards
		slices.Reverse(guid[:4])
		slices.Reverse(guid[4:6])
		slices.Reverse(guid[6:8])
		if !bytes.Equal(found[:], stated) && !bytes.Equal(found[:], guid) {
			return fault.Malformed("it belongs to another imzML file: its UUID is %x, not %x", found, stated)
		}
	}
	for i, s := range d.spectra {
		for _, a := range []binaryArray{s.masses, s.intensities} {
			if a.length > 0 && (a.offset < 0 || a.offset+a.stored > size) {
				return fault.Malformed("the file is truncated: spectrum %d ends at byte %d, but there are %d",
					i, a.offset+a.stored, size)
			}
			if err := reader.CheckExpansion(a.bytes(), a.stored); err != nil {
				return err
			}
		}
	}
	return nil
}

// arrange gives info the image's shape, and returns each pixel's spectrum or −1.
// The declared size can be wrong, so the positions decide.
func (d *document) arrange(info *hyperspectral.Info) (grid []int32, err error) {
	first, last := d.spectra[0].place, d.spectra[0].place
	for _, s := range d.spectra {
		for axis, v := range s.place {
			first[axis], last[axis] = min(first[axis], v), max(last[axis], v)
		}
	}
	// Positions count from 1, unless the file shows otherwise.
	base := min(max(min(first[0], first[1]), 0), 1)
	origin := [3]int32{min(first[0], base), min(first[1], base), first[2]}
	isFarOff := func(axis int) bool {
		const leastMargin, extents = 100, 2
		return first[axis] > leastMargin && first[axis]/extents > last[axis]-first[axis]
	}
	if isFarOff(0) || isFarOff(1) { // they are a stage's coordinates
		origin = first
		info.Notes = append(info.Notes, fmt.Sprintf("its corner is at the file's x %d, y %d", first[1], first[0]))
	}
	shape := hyperspectral.Shape{int(last[0]-origin[0]) + 1, int(last[1]-origin[1]) + 1}
	if first[2] != last[2] {
		shape = append(shape, int(last[2]-origin[2])+1)
	}
	if err := shape.Check(); err != nil {
		return nil, err
	}
	if pixels := shape.Pixels(); pixels > 1<<24 && pixels/1000 > len(d.spectra) {
		return nil, fault.Unsupported("%d spectra are too few for positions that span %v pixels", len(d.spectra), shape)
	}

	grid = slices.Repeat([]int32{-1}, shape.Pixels())
	for i, s := range d.spectra {
		pixel := 0
		for axis, n := range shape {
			pixel = pixel*n + int(s.place[axis]-origin[axis])
		}
		if grid[pixel] >= 0 {
			return nil, fault.Unsupported("spectra %d and %d are both at x %d, y %d: export one scan for each pixel",
				grid[pixel], i, s.place[1], s.place[0])
		}
		grid[pixel] = int32(i)
	}
	info.Shape = shape
	return grid, nil
}
