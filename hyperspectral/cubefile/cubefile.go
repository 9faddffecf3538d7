// Package cubefile opens a cube in any supported format: NumPy, imzML, ENVI, MATLAB, HDF5, TIFF, Lispix,
// BIF6, text, PNG or JPEG; or a folder of one image for each channel. docs/formats.md says what each reader supports.
//
// The extension decides the format, in any case; failing that, TIFF and HDF5 are recognised by their content. A
// malformed or unsupported file gives an error that matches hyperspectral.ErrMalformed or errors.ErrUnsupported. With
// a Shape, a square NumPy matrix is read as pixels × channels.
//
// A folder's images are in natural order, and are labelled by their names, or by the OME image that they share. Names
// that end in "mask", and somrpm's own results, are skipped.
//
// In a list of labels or peaks, the column is the one headed m/z, mass, wavelength, label or similar; or else the
// only one that is not a running number; or the first, if there are no headings. An m/z column is preferred to a
// mass, and two equally good columns are an error.
//
// # Limits
//
// These are checked before anything is allocated:
//   - Compressed data: 1,100 times their stored size, which is more than deflate can reach.
//   - NumPy: a header of 64 KiB, and 10,000 members in an archive.
//   - imzML: 2²⁴ points in a spectrum, and 2²⁰ bins. Beyond 2²⁴ pixels, one in a thousand must have a spectrum.
//   - An ENVI header: 16 MiB. A Lispix header: 1 MiB. A list, or a line of text: 64 MiB.
//   - TIFF: 2²⁰ pages. HDF5: 2²⁰ objects, in groups 64 deep.
//   - MATLAB: 100,000 variables and fields, in structs 16 deep.
//   - Chunks or tiles: 2²⁴, of up to 256 MiB each.
//   - PNG and JPEG: 2²⁶ pixels.
package cubefile

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/bif6"
	"github.com/somrpm/somrpm/hyperspectral/envi"
	"github.com/somrpm/somrpm/hyperspectral/h5file"
	"github.com/somrpm/somrpm/hyperspectral/imzml"
	"github.com/somrpm/somrpm/hyperspectral/internal/hdf5"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/hyperspectral/lispix"
	"github.com/somrpm/somrpm/hyperspectral/matfile"
	"github.com/somrpm/somrpm/hyperspectral/npy"
	"github.com/somrpm/somrpm/hyperspectral/textfile"
	"github.com/somrpm/somrpm/hyperspectral/tiff"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/readings"
	"github.com/somrpm/somrpm/internal/tiffio"
)

// A Path is a file that holds a cube, or one of the pair that does. It is a hyperspectral.Input.
type Path string

// Options settle what a file leaves open. Their fields are those of hyperspectral.Reading.
type Options hyperspectral.Reading

// Open is short for the Open of a Path, with no context and the default Reading.
func Open(path string) (*hyperspectral.Cube, error) { return Options{}.Open(path) }

// Open is short for the Open of a Path, with no context.
func (o Options) Open(path string) (*hyperspectral.Cube, error) {
	return Path(path).Open(context.Background(), hyperspectral.Reading(o))
}

// Open returns the cube, which the caller closes. Beside NAME.npy, it also reads the files that Save writes.
func (p Path) Open(ctx context.Context, how hyperspectral.Reading) (*hyperspectral.Cube, error) {
	format, err := formatOf(string(p))
	if err != nil {
		return nil, err
	}
	if p.isSummedAfterReading(how) {
		return p.openSummed(ctx, how)
	}
	bare, err := format.Open(ctx, string(p), withoutLabelFile(how))
	if err != nil {
		return nil, err
	}
	return p.completeCube(bare, how)
}

// Read is Open from the size bytes of r, which must last as long as the cube. The name's
// extension, or else the content, gives the format, which must be of one file. Nothing beside it is read.
func Read(
	ctx context.Context, name string, r io.ReaderAt, size int64, how hyperspectral.Reading,
) (*hyperspectral.Cube, error) {
	format := formats[strings.ToLower(filepath.Ext(name))]
	if format == nil {
		format = formatByContent(r, size)
	}
	if format == nil {
		return nil, fault.Named(name, errUnknownFormat)
	}
	bare, err := format.Read(ctx, r, size, withoutLabelFile(how))
	if err != nil {
		return nil, fault.Named(name, err)
	}
	info := bare.Info()
	info.Name = filepath.Base(name)
	if err := readLabelFile(&info, how); err != nil {
		return nil, errors.Join(err, bare.Close())
	}
	return bare.WithInfo(info)
}

// Describe returns what is known of the cube without reading its values.
func (p Path) Describe(ctx context.Context, how hyperspectral.Reading) (hyperspectral.Info, error) {
	format, err := formatOf(string(p))
	if err != nil {
		return hyperspectral.Info{}, err
	}
	if p.isSummedAfterReading(how) {
		return p.describeSummed(ctx, how)
	}
	info, err := format.Describe(ctx, string(p), withoutLabelFile(how))
	if err != nil {
		return hyperspectral.Info{}, err
	}
	return info, p.complete(&info, how)
}

var pictures = reader.Format{Parse: parsePicture}

// formats go by extension. TIFF and HDF5 have many more, so files with any other are known by their content.
var formats = map[string]hyperspectral.Format{
	".npy":   npy.Format(),
	".npz":   npy.Format(),
	".mat":   matfile.Format(),
	".bif6":  bif6.Format(),
	".imzml": imzml.Format(),
	".ibd":   imzml.Format(),
	".hdr":   envi.Format(),
	".png":   pictures,
	".jpg":   pictures,
	".jpeg":  pictures,
	".tif":   tiff.Format(),
	".tiff":  tiff.Format(),
	".rpl":   lispix.Format(),
	".h5":    h5file.Format(),
	".hdf5":  h5file.Format(),
	".hdf":   h5file.Format(),
	".nc":    h5file.Format(),
	".csv":   textfile.Format(),
	".tsv":   textfile.Format(),
	".txt":   textfile.Format(),
	".xyz":   textfile.Format(),
}

var errUnknownFormat = fault.Unsupported(
	"unknown format: a cube is TIFF, HDF5, .npy, .npz, .mat, .imzML, .rpl, .bif6, .csv, .txt, " +
		".png, .jpg, a folder of images, or an ENVI file with its .hdr beside it")

// formatByContent returns nil for what is neither TIFF nor HDF5.
func formatByContent(r io.ReaderAt, size int64) hyperspectral.Format {
	switch {
	case tiffio.IsTIFF(r):
		return tiff.Format()
	case hdf5.Find(r, size) >= 0:
		return h5file.Format()
	}
	return nil
}

func formatOf(path string) (hyperspectral.Format, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return folder{}, nil
	}
	if format, ok := formats[strings.ToLower(filepath.Ext(path))]; ok {
		return format, nil
	}
	f, size, err := fault.OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if format := formatByContent(f, size); format != nil {
		return format, nil
	}
	if len(reader.Siblings(path, filepath.Base(path)+".hdr", reader.Stem(path)+".hdr")) > 0 {
		return envi.Format(), nil
	}
	if len(reader.Siblings(path, reader.Stem(path)+".rpl")) > 0 {
		return lispix.Format(), nil
	}
	return nil, fault.Named(path, errUnknownFormat)
}

func withoutLabelFile(how hyperspectral.Reading) hyperspectral.Reading {
	how.Labels = ""
	return how
}

func (p Path) completeCube(bare *hyperspectral.Cube, how hyperspectral.Reading) (*hyperspectral.Cube, error) {
	info := bare.Info()
	if err := p.complete(&info, how); err != nil {
		return nil, errors.Join(err, bare.Close())
	}
	return bare.WithInfo(info)
}

// complete adds what other files say of the cube.
func (p Path) complete(info *hyperspectral.Info, how hyperspectral.Reading) error {
	if reader.HasExtension(string(p), ".npy") {
		if err := readSidecars(string(p), info, how); err != nil {
			return err
		}
	}
	err := readLabelFile(info, how)
	*info = readings.Override(hyperspectral.Reading{LabelKind: how.LabelKind}, *info) // there may be labels now
	return err
}

func readLabelFile(info *hyperspectral.Info, how hyperspectral.Reading) (err error) {
	if how.Labels == "" {
		return nil
	}
	peaks := how.Binning.Peaks
	for i := 1; i < len(peaks); i++ {
		if peaks[i] <= peaks[i-1] {
			return errors.New("channels follow the order of m/z, so peaks that come with labels must ascend: sort both lists")
		}
	}
	info.Files = append(info.Files, how.Labels)
	info.Labels, err = loadLabels(how.Labels, info.Channels)
	return err
}
