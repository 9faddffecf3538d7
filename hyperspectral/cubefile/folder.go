package cubefile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/picturefile"
	"github.com/somrpm/somrpm/internal/readings"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/internal/tiffio"
)

// A folder has a TIFF or a grey PNG for each channel, which its name labels.
type folder struct{}

var digits = regexp.MustCompile(`\d+(\.\d+)?`)

// naturalKey sorts the numbers within names by their values.
func naturalKey(path string) string {
	const width = 20
	return digits.ReplaceAllStringFunc(strings.ToLower(reader.Stem(path)), func(number string) string {
		whole, _, _ := strings.Cut(number, ".")
		return strings.Repeat("0", max(width-len(whole), 0)) + number
	})
}

var maskName = regexp.MustCompile(`(?i)(^|[^a-z])mask$`)

func isPassedOver(name string, results []string) bool {
	return maskName.MatchString(reader.Stem(name)) || slices.Contains(results, name)
}

func holdsTIFF(path string) bool {
	f, _, err := fault.OpenFile(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return tiffio.IsTIFF(f)
}

// describeChannel also returns the channel's label: the file's name, or that which its OME image gives it.
func describeChannel(ctx context.Context, path string) (hyperspectral.Info, string, error) {
	label := strings.TrimSuffix(reader.Stem(path), ".ome")
	info, err := Path(path).Describe(ctx, hyperspectral.Reading{})
	if err == nil {
		return info, label, nil
	}
	part, failure := Path(path).Describe(ctx, hyperspectral.Reading{Axes: planeAxes})
	if failure != nil && errors.Is(err, hyperspectral.ErrNeedsAxes) {
		return info, "", fault.Named(path, fault.Unsupported("it is a stack, but each image of a folder must be one channel"))
	} else if failure != nil {
		return info, "", err
	}
	if part.Reading.Axes = ""; len(part.Labels) == 1 {
		label = part.Labels[0]
	}
	return part, label, nil
}

// channelFiles returns the paths of a folder's channels in order, and the names of its other images.
func channelFiles(dir string) (paths, passedOver []string, _ error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	results := ledger.Names(dir)
	isImage := func(entry os.DirEntry) bool { return reader.HasExtension(entry.Name(), ".tif", ".tiff", ".png") }
	isNamedChannel := func(entry os.DirEntry) bool {
		return isImage(entry) && !isPassedOver(entry.Name(), results) && !strings.HasPrefix(entry.Name(), ".")
	}
	if !slices.ContainsFunc(entries, isNamedChannel) { // beside those, other TIFFs are overviews, masks or backups
		isImage = func(entry os.DirEntry) bool { return holdsTIFF(filepath.Join(dir, entry.Name())) }
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case !isImage(entry) || strings.HasPrefix(name, "."):
		case isPassedOver(name, results):
			passedOver = append(passedOver, name)
		default:
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	if paths == nil {
		return nil, nil, fault.Named(dir,
			fault.Unsupported("it is a folder with no TIFF or PNG images of channels, and not a regular file"))
	}
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(naturalKey(a), naturalKey(b)) })
	return paths, passedOver, nil
}

func (folder) Describe(
	ctx context.Context,
	dir string,
	how hyperspectral.Reading,
) (info hyperspectral.Info, err error) {
	if how.Variable != "" || how.Axes != "" || how.Shape != nil || readings.ChoosesBins(how.Binning) {
		return info, fault.Named(dir, errors.New("a folder of images takes no variable, axes, shape or bins"))
	}
	paths, passedOver, err := channelFiles(dir)
	if err != nil {
		return info, err
	}
	labels, stored := make([]string, len(paths)), dtype.Float32
	for i, path := range paths {
		own, label, err := describeChannel(ctx, path)
		if i == 0 {
			info = own
		}
		switch {
		case err != nil:
			return info, err
		case own.Channels > 1 && !reader.HasExtension(path, ".png"):
			return info, fault.Named(path,
				fault.Unsupported("it has %d channels, but each image of a folder must be one", own.Channels))
		case !slices.Equal(own.Shape, info.Shape):
			return info, fmt.Errorf("%s is %v, but %s is %v", path, own.Shape, paths[0], info.Shape)
		case own.Type != string(dtype.Float32) && dtype.Type(own.Type).Size() > 2:
			stored = dtype.Float64
		}
		labels[i] = label
	}
	absolute, _ := filepath.Abs(dir) // it only finds a name for "."
	info.Name, info.Files, info.Channels, info.Type = filepath.Base(absolute), paths, len(paths), string(stored)
	info.Labels, info.LabelKind = labels, ""
	if passedOver != nil {
		info.Notes = append(info.Notes, "masks and results were passed over: "+strings.Join(passedOver, ", "))
	}
	info = readings.Override(how, info)
	return info, info.Check()
}

func (f folder) Open(ctx context.Context, dir string, how hyperspectral.Reading) (*hyperspectral.Cube, error) {
	info, err := f.Describe(ctx, dir, how)
	if err != nil {
		return nil, err
	}
	encoding, pixels := dtype.Encoding{Type: dtype.Type(info.Type)}, info.Shape.Pixels()
	planes := array.Chunked{Shape: []int{info.Channels, pixels}, Chunk: []int{1, pixels}}
	planes.NewDecoder = func() array.Decoder {
		var encoded []byte
		return func(channel int) ([]byte, error) {
			values, err := loadChannel(ctx, info.Files[channel])
			if err == nil && len(values) != pixels {
				err = hyperspectral.ErrChanged
			}
			encoded = encoding.Encode(encoded, values)
			return encoded, err
		}
	}
	order := append([]int{len(info.Shape)}, tabular.RowMajor(len(info.Shape))...)
	values, err := planes.Load(ctx, array.Packed(encoding, append(slices.Clone(info.Shape), info.Channels), 0, order))
	if err != nil {
		return nil, err
	}
	return hyperspectral.FromSource(values, info)
}

func loadChannel(ctx context.Context, path string) ([]float64, error) {
	if !reader.HasExtension(path, ".png") {
		_, values, err := LoadLabelImage(ctx, path)
		return values, err
	}
	picture, err := picturefile.Load(ctx, path)
	if err != nil {
		return nil, err
	}
	values, isGrey := numbersOf(picture)
	if !isGrey {
		return nil, fault.Named(path,
			fault.Unsupported("it is in colour, but each image of a folder must be one grey channel"))
	}
	return values, nil
}

func (folder) Read(context.Context, io.ReaderAt, int64, hyperspectral.Reading) (*hyperspectral.Cube, error) {
	return nil, fault.Unsupported("a folder can only be opened by its path")
}
