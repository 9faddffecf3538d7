// Package envi reads ENVI images: a text header beside a file of values.
//
// The data file may have any extension, but not whole lines or bands more than the header describes. With no byte
// order, values are little-endian. Bands that bbl marks as bad, or that hold only the data ignore value, stay in the
// cube as bad channels. A pixel that holds only that value is masked. Elsewhere it is read as NaN, unless it is zero.
package envi

import (
	"context"
	"io"
	"path/filepath"

	"github.com/klauspost/compress/gzip"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/hyperspectral/internal/gdal"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/fault"
)

const maxHeaderBytes = 16 << 20

// Format reads the cube of a header or of its data file. Pixels with nothing but the data ignore
// value are masked, but Describe reads only the header, and so knows of no mask.
func Format() hyperspectral.Format { return reader.Format{Parse: parse, IsPair: true} }

// headerOf returns the header that a file is, or belongs to.
func headerOf(path string) (string, error) {
	if reader.HasExtension(path, ".hdr") {
		return path, nil
	}
	headers := reader.Siblings(path, filepath.Base(path)+".hdr", reader.Stem(path)+".hdr")
	if len(headers) == 0 {
		return "", fault.Unsupported("there is no ENVI header %s.hdr beside it", reader.Stem(path))
	}
	return headers[0], nil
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
	headerPath, err := headerOf(named.Path)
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
	wanted := storage{l, compressed, h.hasFrames()}
	dataPath := named.Path
	if dataPath == headerPath {
		if dataPath, err = wanted.find(headerPath); err != nil {
			return cube, err
		}
	}
	if _, err := wanted.check(dataPath); err != nil {
		return cube, err
	}
	sidecar, err := gdal.ReadSidecar(dataPath)
	if err != nil {
		return cube, err
	}
	noData, notes := sidecar.NoData(h.get("data ignore value"))

	cube.Info = reader.InfoOf(l)
	cube.Files = []string{headerPath, dataPath}
	cube.Labels, cube.LabelKind = h.labels(cube.Channels)
	cube.Notes = append(h.unapplied(), notes...)
	if sidecar.Path != "" {
		cube.Files = append(cube.Files, sidecar.Path)
	}
	if h.get("interleave") == "" && cube.Channels > 1 {
		cube.Notes = append(cube.Notes, "the header gives no interleave, so it was read as bsq")
	}
	if cube.BadChannels, err = h.badBands(cube.Channels); err != nil {
		return cube, err
	}
	h.readGeometry(&cube.Info)
	cube.Load, err = reader.WithNoData(ctx, noData, l.Type, func() (*array.Array, error) {
		return load(ctx, dataPath, l, compressed)
	})
	return cube, err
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
