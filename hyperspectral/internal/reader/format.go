package reader

import (
	"context"
	"errors"
	"io"
	"path/filepath"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/readings"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A Header is a cube whose values have not been read.
type Header struct {
	hyperspectral.Info
	// Load returns the values, and may add to the Info what only they show. They outlive the parsed file.
	Load func(*hyperspectral.Info) (hyperspectral.Source, error)
	// Discard, if set, releases what parsing had to hold, when Load is not to be called.
	Discard func()
}

func (h Header) discard() {
	if h.Discard != nil {
		h.Discard()
	}
}

// A Format makes a hyperspectral.Format of a function that reads a file's header.
type Format struct {
	Parse func(ctx context.Context, f *array.File, how hyperspectral.Reading) (Header, error)
	// These say which parts of a Reading apply. Variables come with axes and a shape.
	HasVariables, HasBins bool
	// IsPair is set if Parse looks for a second file.
	IsPair bool
}

// Open implements hyperspectral.Format.
func (format Format) Open(ctx context.Context, path string, how hyperspectral.Reading) (*hyperspectral.Cube, error) {
	f, err := array.OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	cube, err := format.load(ctx, f, how)
	return cube, fault.Named(path, err)
}

// Read implements hyperspectral.Format.
func (format Format) Read(
	ctx context.Context, r io.ReaderAt, size int64, how hyperspectral.Reading,
) (*hyperspectral.Cube, error) {
	if format.IsPair {
		return nil, fault.Unsupported("a cube of this format is two files, so it can only be opened by its path")
	}
	return format.load(ctx, &array.File{ReaderAt: r, Size: size}, how)
}

// Describe implements hyperspectral.Format.
func (format Format) Describe(ctx context.Context, path string, how hyperspectral.Reading) (hyperspectral.Info, error) {
	f, err := array.OpenFile(path)
	if err != nil {
		return hyperspectral.Info{}, err
	}
	defer f.Close()
	h, err := format.header(ctx, f, how)
	h.discard()
	return h.Info, fault.Named(path, err)
}

func (format Format) load(ctx context.Context, f *array.File, how hyperspectral.Reading) (*hyperspectral.Cube, error) {
	h, err := format.header(ctx, f, how)
	if err != nil {
		h.discard()
		return nil, err
	}
	source, err := h.Load(&h.Info)
	if err != nil {
		return nil, fault.Truncated(err)
	}
	if changed, _ := f.Changed(); changed {
		return nil, errors.Join(hyperspectral.ErrChanged, tabular.Derived{Source: source}.Close())
	}
	if err := override(&h.Info, how); err != nil {
		return nil, errors.Join(err, tabular.Derived{Source: source}.Close())
	}
	return hyperspectral.FromSource(source, h.Info)
}

func (format Format) header(ctx context.Context, f *array.File, how hyperspectral.Reading) (Header, error) {
	switch {
	case ctx.Err() != nil:
		return Header{}, ctx.Err()
	case readings.ChoosesBins(how.Binning) && !format.HasBins:
		return Header{}, errors.New("only imzML files can be binned evenly by m/z; other cubes take a list of peaks")
	case how.Scans != hyperspectral.Scans{} && !format.HasBins:
		return Header{}, errors.New("only imzML files have scans to choose among")
	case (how.Variable != "" || how.Axes != "" || how.Shape != nil) && !format.HasVariables:
		return Header{}, errors.New("this format says how its values lie, so it takes no variable, axes or shape")
	case how.Labels != "":
		return Header{}, errors.New("only package cubefile reads a file of labels")
	}
	h, err := format.Parse(ctx, f, how)
	if err != nil {
		return Header{}, fault.Truncated(err)
	}
	if f.Path != "" {
		h.Name = filepath.Base(f.Path)
		h.Files = append(h.Files, f.Path)
	}
	return h, override(&h.Info, how)
}

func override(info *hyperspectral.Info, how hyperspectral.Reading) error {
	*info = readings.Override(how, *info)
	return info.Check()
}
