package envi

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/hyperspectral/internal/hdf5"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/tiffio"
)

// A storage is what a header says of its data file.
type storage struct {
	array.Layout
	isCompressed, hasFrames bool
}

// find returns the data file: of those with the header's stem, the one whose size fits best.
func (s storage) find(headerPath string) (string, error) {
	dir, stem := filepath.Dir(headerPath), reader.Stem(headerPath)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		if strings.EqualFold(name, stem) {
			names = append(names, stem)
		} else if strings.EqualFold(reader.Stem(name), stem) && !reader.HasExtension(name, ".hdr") {
			names = append(names, stem+filepath.Ext(name))
		}
	}
	var exact, loose []string
	var refusals []error
	for _, path := range reader.Siblings(headerPath, names...) {
		switch isExact, err := s.check(path); {
		case err != nil:
			refusals = append(refusals, err)
		case isExact:
			exact = append(exact, path)
		default:
			loose = append(loose, path)
		}
	}
	if exact == nil {
		exact = loose
	}
	switch {
	case len(exact) == 1:
		return exact[0], nil
	case len(exact) > 1:
		return "", fmt.Errorf("several files could hold its values; open one of %q", exact)
	case refusals != nil:
		return "", fmt.Errorf("its data file is missing or does not fit: %w", errors.Join(refusals...))
	}
	return "", fmt.Errorf("its data file is missing: there is no %s, bare or with any extension", stem)
}

// signatures start the files of other formats that may share a header's stem, as a preview or a copy.
var signatures = []string{
	"\x89PNG", "\xff\xd8\xff\xe0", "\xff\xd8\xff\xe1", "\x93NUMPY", "MATLAB", "PK\x03\x04", hdf5.Signature,
}

// check refuses a file that cannot hold the values. It allows a trailer, but not one that suggests further lines or
// bands, a wider type, or another kind of file.
func (s storage) check(path string) (isExact bool, _ error) {
	const gzipSignature = "\x1f\x8b"
	f, size, err := fault.OpenFile(path)
	if err != nil {
		return false, err
	}
	defer f.Close()
	startsWith := func(signature string) bool {
		start := make([]byte, len(signature))
		n, _ := f.ReadAt(start, 0) // a short file has no signature
		return string(start[:n]) == signature
	}
	if s.isCompressed {
		return startsWith(gzipSignature), fault.Named(filepath.Base(path), reader.CheckExpansion(s.End(), size))
	}
	surplus, values := size-s.End(), s.End()-s.Offset
	line, band := values/int64(s.Shape[0]), values/int64(s.Shape[2])
	switch {
	case surplus <= 0:
		err = s.Fits(size)
	case s.Offset == 0 && (tiffio.IsTIFF(f) || slices.ContainsFunc(signatures, startsWith)):
		err = fault.Malformed("it is a file of another format, and not the header's values")
	case !s.hasFrames && (surplus%line == 0 || surplus%band == 0 || surplus > values):
		err = fault.Malformed(
			"the header describes %d bytes, but the file has %d: check its samples, lines, bands and data type", s.End(), size)
	}
	return surplus == 0, fault.Named(filepath.Base(path), err)
}
