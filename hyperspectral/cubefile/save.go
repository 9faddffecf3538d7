package cubefile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/hyperspectral/npy"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/npyfile"
)

// What a .npy file has no place for lies beside it.
const (
	maskSuffix   = ".mask.npy"
	labelsSuffix = ".labels.txt"
	extrasSuffix = ".somrpm.json"
)

type extras struct {
	LabelKind   string                 `json:"label_kind,omitempty"`
	PixelSize   float64                `json:"pixel_size,omitempty"`
	PixelHeight float64                `json:"pixel_height,omitempty"`
	PixelDepth  float64                `json:"pixel_depth,omitempty"`
	Polarity    hyperspectral.Polarity `json:"polarity,omitempty"`
	BadChannels []int                  `json:"bad_channels,omitempty"`
	Bins        []hyperspectral.Bin    `json:"bins,omitempty"`

	Georeference *hyperspectral.Georeference `json:"georeference,omitempty"`
	RowNames     []string                    `json:"row_names,omitempty"`
}

func beside(path, suffix string) string { return strings.TrimSuffix(path, filepath.Ext(path)) + suffix }

// Save writes a cube as NAME.npy, and whatever else it has as NAME.mask.npy, NAME.labels.txt and NAME.somrpm.json.
// It replaces any cube of that name but the one that it reads from. It replaces or removes a file beside that only if
// it wrote the file, and no one has changed it since, which it tells from the folder's somrpm-files.json.
// If it is killed, the cube is either whole with its own files, or missing.
func Save(ctx context.Context, path string, cube *hyperspectral.Cube) error {
	if !reader.HasExtension(path, ".npy") {
		return fmt.Errorf("%s: the name must end in .npy", path)
	}
	if err := cube.Check(); err != nil {
		return err
	}
	if _, err := npy.Format().Describe(ctx, path, hyperspectral.Reading{}); err != nil && exists(path) {
		return fmt.Errorf("%s exists, and is not a cube: move it, or choose another name", path)
	}
	name, info := filepath.Base(path), cube.Info()
	files := append(sidecarsOf(name, info), ledger.File{
		Name: name, Owner: ledger.Owner{Kind: ledger.Cube}, Key: true, Named: true,
		Write: func(ctx context.Context, w io.Writer) error { return npyfile.WriteCube(ctx, w, cube) },
	})
	_, err := ledger.Folder{Dir: filepath.Dir(path), Inputs: info.Files}.Write(ctx, files, nil)
	return err
}

// sidecarsOf lists all that a cube may have. Those that it does not need have no contents.
func sidecarsOf(name string, info hyperspectral.Info) (files []ledger.File) {
	add := func(suffix string, isNeeded bool, write func(io.Writer) error) {
		file := ledger.File{Name: beside(name, suffix), Owner: ledger.Owner{Kind: ledger.Sidecar}}
		if isNeeded {
			file.Write = func(_ context.Context, w io.Writer) error { return write(w) }
		}
		files = append(files, file)
	}
	more := extras{
		LabelKind: info.LabelKind, PixelSize: info.PixelSize, PixelHeight: info.PixelHeight, PixelDepth: info.PixelDepth,
		Polarity: info.Polarity, BadChannels: info.BadChannels, Bins: info.Reading.Binning.Bins,
		Georeference: info.Georeference, RowNames: info.RowNames,
	}
	add(maskSuffix, info.Mask != nil, func(w io.Writer) error { return npy.WriteMask(w, info.Mask) })
	add(labelsSuffix, len(info.Labels) > 0, func(w io.Writer) error { return writeLabels(w, info.Labels) })
	add(extrasSuffix, !reflect.ValueOf(more).IsZero(), func(w io.Writer) error { return json.NewEncoder(w).Encode(more) })
	return files
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// readSidecars reads those that exist, unless the Reading overrules them.
func readSidecars(path string, info *hyperspectral.Info, how hyperspectral.Reading) error {
	info.Reading.NoSidecarMask = how.NoSidecarMask
	for _, s := range []struct {
		path   string
		wanted bool
		read   func(path string, info *hyperspectral.Info) error
	}{
		{beside(path, maskSuffix), !how.NoSidecarMask, readMask},
		{beside(path, labelsSuffix), how.Labels == "" && len(how.LabelList) == 0, readLabels},
		{beside(path, extrasSuffix), true, readExtras},
	} {
		if !s.wanted || !exists(s.path) {
			continue
		}
		if err := s.read(s.path, info); err != nil {
			return err
		}
		if err := info.Check(); err != nil {
			return fault.Named(s.path, err)
		}
		info.Files = append(info.Files, s.path)
	}
	return nil
}

func readMask(path string, info *hyperspectral.Info) (err error) {
	info.MaskFile = filepath.Base(path)
	info.Mask, err = npy.LoadMask(path)
	return err
}

func readLabels(path string, info *hyperspectral.Info) (err error) {
	info.Labels, err = loadLabels(path, info.Channels)
	return err
}

func readExtras(path string, info *hyperspectral.Info) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var more extras
	if err := json.Unmarshal(text, &more); err != nil {
		return fault.Named(path, fault.Malformed("%w", err))
	}
	info.LabelKind, info.BadChannels, info.Reading.Binning.Bins = more.LabelKind, more.BadChannels, more.Bins
	info.Georeference, info.RowNames = more.Georeference, more.RowNames
	if info.PixelSize == 0 {
		info.PixelSize, info.PixelHeight = more.PixelSize, more.PixelHeight
	}
	info.PixelDepth, info.Polarity = cmp.Or(info.PixelDepth, more.PixelDepth), more.Polarity
	return nil
}

// writeLabels puts each on a line, quoted if loadLabels could take it for anything else.
func writeLabels(w io.Writer, labels []string) error {
	if isSureHeading(labels[0]) {
		labels = append([]string{"label"}, labels...)
	}
	for _, label := range labels {
		label = strings.Join(strings.Fields(label), " ")
		if label == "" || strings.ContainsAny(label, `,;"#% =`) {
			label = `"` + strings.ReplaceAll(label, `"`, `""`) + `"`
		}
		if _, err := fmt.Fprintln(w, label); err != nil {
			return err
		}
	}
	return nil
}
