package npy

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/npyio"
)

// Format reads .npy and .npz files. A matrix's pixels fill the Reading's Shape row by row.
func Format() hyperspectral.Format { return reader.Format{Parse: parse, HasVariables: true} }

func parse(ctx context.Context, f *array.File, how hyperspectral.Reading) (reader.Header, error) {
	var magic [2]byte
	_, _ = f.ReadAt(magic[:], 0) // a short file fails below
	if string(magic[:]) == "PK" {
		return parseArchive(ctx, f, how)
	}
	h, err := npyio.ReadHeader(f.Stream())
	if err != nil {
		return reader.Header{}, err
	}
	if _, err := reader.Choose([]reader.Variable{variable("one array", h)}, how); err != nil {
		return reader.Header{}, err
	}
	l, err := layout(h, how)
	if err != nil {
		return reader.Header{}, err
	}
	header, err := reader.Plain(ctx, l, f)
	header.Reading = variable("", h).Reading(how)
	return header, err
}

func variable(name string, h npyio.Header) reader.Variable {
	return reader.Variable{Name: name, Shape: h.Shape, Kind: string(h.Type), Real: true}
}

func layout(h npyio.Header, how hyperspectral.Reading) (array.Layout, error) {
	l, err := reader.Arrange(h.Encoding, h.Shape, h.Order(), how, false)
	l.Offset = h.Size
	return l, err
}

const maxMembers = 10_000

func parseArchive(ctx context.Context, f *array.File, how hyperspectral.Reading) (reader.Header, error) {
	archive, err := zip.NewReader(f, f.Size)
	if err != nil {
		return reader.Header{}, fault.Malformed("the archive is truncated or damaged: %w", err)
	}
	if len(archive.File) > maxMembers {
		return reader.Header{}, fault.Unsupported("the archive has more than the limit of %d members", maxMembers)
	}
	variables, headers := make([]reader.Variable, len(archive.File)), make([]npyio.Header, len(archive.File))
	for i, member := range archive.File {
		if member.Name == "model.json" {
			return reader.Header{}, fault.Unsupported("it is a model, not a cube")
		}
		name, isArray := strings.CutSuffix(member.Name, ".npy")
		variables[i] = reader.Variable{Name: name, Kind: "not numbers"}
		if !isArray {
			continue
		}
		if headers[i], err = memberHeader(member); err == nil {
			variables[i] = variable(name, headers[i])
		} else if !errors.Is(err, errors.ErrUnsupported) {
			return reader.Header{}, fault.Named(member.Name, reader.Damaged(err))
		}
	}
	i, err := reader.Choose(variables, how)
	if err != nil {
		return reader.Header{}, err
	}
	l, err := layout(headers[i], how)
	if err != nil {
		return reader.Header{}, err
	}
	header, err := memberCube(ctx, archive.File[i], l, f)
	header.Reading = variables[i].Reading(how)
	return header, err
}

func memberHeader(member *zip.File) (npyio.Header, error) {
	r, err := member.Open()
	if err != nil {
		return npyio.Header{}, err
	}
	defer r.Close()
	return npyio.ReadHeader(r)
}

func memberCube(ctx context.Context, member *zip.File, l array.Layout, f *array.File) (reader.Header, error) {
	if err := cmp.Or(l.Fits(int64(member.UncompressedSize64)), reader.CheckExpansion(l.End(), f.Size)); err != nil {
		return reader.Header{}, err
	}
	start, err := member.DataOffset()
	if err == nil && member.Method == zip.Store && l.End() > array.Small {
		l.Offset += start
		return reader.Plain(ctx, l, f)
	}
	return reader.Header{Info: reader.InfoOf(l), Load: func(*hyperspectral.Info) (hyperspectral.Source, error) {
		r, err := member.Open()
		if err != nil {
			return nil, reader.Damaged(err)
		}
		defer r.Close()
		if _, err := io.CopyN(io.Discard, r, l.Offset); err != nil {
			return nil, reader.Damaged(err)
		}
		return reader.Inflate(ctx, l, r)
	}}, nil
}
