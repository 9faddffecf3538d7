// Package envi reads ENVI images: a text header beside a file of values.
package envi

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/fault"
)

const maxHeaderBytes = 16 << 20

// Format reads the cube of a header or of its data file. Pixels with nothing but the data ignore
// value are masked, but Describe reads only the header, and so knows of no mask.
func Format() hyperspectral.Format { return reader.Format{Parse: parse, IsPair: true} }

var dataExtensions = []string{"", ".img", ".dat", ".raw", ".bil", ".bsq", ".bip", ".bin", ".cube", ".hyspex", ".gz"}

// pair returns the header and the data file that one of them belongs to.
func pair(path string) (headerPath, dataPath string, err error) {
	if !reader.HasExtension(path, ".hdr") {
		headers := reader.Siblings(path, filepath.Base(path)+".hdr", reader.Stem(path)+".hdr")
		if len(headers) == 0 {
			return "", "", fault.Unsupported("there is no ENVI header %s.hdr beside it", reader.Stem(path))
		}
		return headers[0], path, nil
	}
	var names []string
	for _, extension := range dataExtensions {
		names = append(names, reader.Stem(path)+extension)
	}
	switch found := reader.Siblings(path, names...); len(found) {
	case 0:
		return "", "", fmt.Errorf("its data file is missing: there is no %s, bare or ending in any of %v",
			reader.Stem(path), dataExtensions[1:])
	case 1:
		return path, found[0], nil
	default:
		return "", "", fmt.Errorf("several files could hold its values; open one of %q", found)
	}
}

func readHeader(path string) (header, error) {
	f, size, err := fault.OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if size > maxHeaderBytes {
		return nil, fault.Unsupported("the header is larger than the limit of %d bytes", maxHeaderBytes)
	}
	text, err := io.ReadAll(f)
	if err != nil {
		return nil, err
	}
	return parseHeader(string(text))
}

func parse(ctx context.Context, named *array.File, _ hyperspectral.Reading) (cube reader.Header, err error) {
	headerPath, dataPath, err := pair(named.Path)
	if err != nil {
		return cube, err
	}
	h, err := readHeader(headerPath)
	if err != nil {
		return cube, err
	}
	l, compressed, err := h.layout()
	if err != nil {
		return cube, err
	}
	data, err := os.Stat(dataPath)
	if err != nil {
		return cube, err
	}
	if compressed {
		err = reader.CheckExpansion(l.End(), data.Size())
	} else {
		err = l.Fits(data.Size())
	}
	if err == nil && !compressed && strings.Trim(h.get("major frame offsets"), "0, ") == "" {
		err = checkSurplus(l, dataPath, data.Size())
	}
	if err != nil {
		return cube, fault.Named(data.Name(), err)
	}

	cube.Info = reader.InfoOf(l)
	cube.Files = []string{headerPath, dataPath}
	cube.Labels, cube.LabelKind = h.labels(cube.Channels)
	cube.PixelSize, cube.PixelHeight = h.pixelSides()
	cube.Notes = h.unapplied()
	if h.get("interleave") == "" && cube.Channels > 1 {
		cube.Notes = append(cube.Notes, "the header gives no interleave, so it was read as bsq")
	}
	if cube.BadChannels, err = h.badBands(cube.Channels); err != nil {
		return cube, err
	}
	if cube.Georeference = h.georeference(); cube.Georeference != nil && cube.Georeference.Keys == nil {
		cube.Notes = append(cube.Notes, "its projection is not one that is known here, so exports keep only its coordinates")
	}
	cube.Load, err = reader.WithNoData(ctx, h.get("data ignore value"), l.Type, func() (*array.Array, error) {
		return load(ctx, dataPath, l, compressed)
	})
	return cube, err
}

// checkSurplus allows a trailer, but not one that suggests further
// lines or bands, a wider type, or another kind of file.
func checkSurplus(l array.Layout, path string, size int64) error {
	surplus, values := size-l.End(), l.End()-l.Offset
	line, band := values/int64(l.Shape[0]), values/int64(l.Shape[2])
	if surplus > 0 &&
		(surplus%line == 0 || surplus%band == 0 || surplus > values || !reader.HasExtension(path, dataExtensions...)) {
		return fault.Malformed(
			"the header describes %d bytes, but the file has %d: check its samples, lines, bands and data type", l.End(), size)
	}
	return nil
}

func load(ctx context.Context, path string, l array.Layout, compressed bool) (*array.Array, error) {
	f, err := array.OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if !compressed {
		return l.Open(ctx, f)
	}
	r, err := gzip.NewReader(f.Stream())
	if err == nil {
		_, err = io.CopyN(io.Discard, r, l.Offset)
	}
	if err != nil {
		return nil, reader.Damaged(err)
	}
	return reader.Inflate(ctx, l, r)
}
