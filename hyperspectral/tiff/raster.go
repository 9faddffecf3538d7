package tiff

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/internal/tiffio"
)

// The kinds of compression, and of predictor.
const (
	uncompressed, lzwCoded, deflated, packBits, oldDeflated, zstandard = 1, 5, 8, 32773, 32946, 50000
	noPredictor, differences, floatDifferences                         = 1, 2, 3
)

// A form is how a page stores its pixels. The pages of a cube have the same.
type form struct {
	rows, cols, samples    int
	bits, format           int
	isPlanar, isTiled      bool
	chunkRows, chunkCols   int
	compression, predictor int
}

func (p page) form() form {
	f := form{
		rows:        p.number(tiffio.HeightTag, 0),
		cols:        p.number(tiffio.WidthTag, 0),
		samples:     p.number(tiffio.SamplesTag, 1),
		bits:        p.number(tiffio.BitsTag, 1),
		format:      p.number(tiffio.SampleFormatTag, 1),
		isTiled:     p.number(tiffio.TileWidthTag, 0) > 0,
		compression: p.number(tiffio.CompressionTag, uncompressed),
		predictor:   p.number(tiffio.PredictorTag, noPredictor),
	}
	f.isPlanar = p.number(tiffio.PlanarTag, 1) == 2 && f.samples > 1
	f.chunkRows, f.chunkCols = min(p.number(tiffio.StripRowsTag, f.rows), f.rows), f.cols
	if f.isTiled {
		f.chunkRows, f.chunkCols = p.number(tiffio.TileHeightTag, 0), p.number(tiffio.TileWidthTag, 0)
	}
	if f.compression == uncompressed || f.compression == packBits {
		f.predictor = noPredictor
	}
	return f
}

// shape is that of a page's array.
func (f form) shape() []int {
	if f.isPlanar {
		return []int{f.samples, f.rows, f.cols}
	}
	return []int{f.rows, f.cols, f.samples}
}

// elementType is empty if there is none. Single bits are read as bytes.
func (f form) elementType() dtype.Type {
	if f.bits == 1 && f.format == 1 {
		return dtype.Uint8
	}
	t := dtype.Type(fmt.Sprint(map[int]string{1: "uint", 2: "int", 3: "float", 4: "uint"}[f.format], f.bits))
	if t.Size() == 0 {
		return ""
	}
	return t
}

func (p page) check() error {
	const wayOut, yCbCr = "save it again as plain TIFF, as by gdal_translate or ImageJ", 6
	f, bits := p.form(), append(p.numbers(tiffio.BitsTag), float64(p.number(tiffio.BitsTag, 1)))
	switch {
	case min(f.rows, f.cols, f.samples, f.chunkRows, f.chunkCols) < 1:
		return fault.Malformed("a page of %d×%d pixels and %d samples is empty", f.rows, f.cols, f.samples)
	case !slices.Contains([]int{uncompressed, lzwCoded, deflated, packBits, oldDeflated, zstandard}, f.compression):
		name := map[int]string{3: " (fax)", 4: " (fax)", 6: " (JPEG)", 7: " (JPEG)", 34712: " (JPEG 2000)", 34925: " (LZMA)"}
		return fault.Unsupported("compression %d%s is not supported: %s", f.compression, name[f.compression], wayOut)
	case f.elementType() == "" || slices.Min(bits) != slices.Max(bits):
		return fault.Unsupported("samples of %d bits in format %d are not supported: %s", f.bits, f.format, wayOut)
	case f.predictor < noPredictor || f.predictor > floatDifferences || f.predictor != noPredictor && f.bits == 1:
		return fault.Unsupported("predictor %d is not supported: %s", f.predictor, wayOut)
	case p.number(tiffio.PhotometricTag, 1) == yCbCr || p.number(tiffio.FillOrderTag, 1) != 1 || p.number(tiffio.TileDepthTag, 1) != 1:
		return fault.Unsupported("YCbCr, reversed bits and tiles with depth are not supported: %s", wayOut)
	}
	return nil
}

// A raster is the strips or tiles of some pages, as one array.
type raster struct {
	form
	array.Chunked
	file           *file
	offsets, sizes []float64
	// empty stands where a chunk was never written.
	empty []byte
}

func (r *raster) encoding() dtype.Encoding {
	isBig := r.file.order == binary.BigEndian || r.predictor == floatDifferences
	return dtype.Encoding{Type: r.elementType(), BigEndian: isBig}
}

// newRaster has an axis of some length for each way in which the pages differ.
func newRaster(pages []page, pageAxes []int) (*raster, error) {
	r := &raster{form: pages[0].form(), file: pages[0].file}
	r.Shape, r.Chunk = r.shape(), []int{r.chunkRows, r.chunkCols, r.samples}
	if r.isPlanar {
		r.Chunk = []int{1, r.chunkRows, r.chunkCols}
	}
	perPage := tabular.Volume(r.Counts())
	r.Shape, r.Chunk = slices.Concat(pageAxes, r.Shape), slices.Concat(slices.Repeat([]int{1}, len(pageAxes)), r.Chunk)
	offsetsTag, sizesTag := uint16(tiffio.StripOffsetsTag), uint16(tiffio.StripSizesTag)
	if r.isTiled {
		offsetsTag, sizesTag = tiffio.TileOffsetsTag, tiffio.TileSizesTag
	}
	for i, p := range pages {
		offsets, sizes := p.numbers(offsetsTag), p.numbers(sizesTag)
		switch {
		case p.err != nil:
			return nil, p.err
		case p.form() != r.form:
			return nil, fault.Unsupported("page %d is not stored as the first is: save the stack again", i+1)
		case int64(len(offsets)) != perPage || len(sizes) != len(offsets):
			return nil, fault.Malformed("page %d has %d strips or tiles, but needs %d", i+1, len(offsets), perPage)
		}
		for j, offset := range offsets {
			if !p.holds(offset, sizes[j]) {
				return nil, fault.Malformed("the file is truncated: page %d lacks some of its pixels", i+1)
			}
		}
		r.offsets, r.sizes = append(r.offsets, offsets...), append(r.sizes, sizes...)
	}
	r.NewDecoder = func() array.Decoder { return (&decoder{raster: r}).decode }
	return r, nil
}

// rowValues counts those in a row of a chunk.
func (r *raster) rowValues() int {
	if r.isPlanar {
		return r.chunkCols
	}
	return r.chunkCols * r.samples
}

// storedRows returns those of a chunk. The last strip of a plane may have fewer.
func (r *raster) storedRows(number int) int {
	if r.isTiled {
		return r.chunkRows
	}
	strips := (r.rows-1)/r.chunkRows + 1
	return min(r.chunkRows, r.rows-number%strips*r.chunkRows)
}

// isPlain reports whether the strips hold the array's bytes as they are.
func (r *raster) isPlain() bool {
	if r.compression != uncompressed || r.isTiled || r.bits == 1 {
		return false
	}
	for number, size := range r.sizes {
		if size < float64(r.storedRows(number))*float64(r.chunkCols)*float64(r.bits/8) {
			return false
		}
	}
	return true
}

func (r *raster) load(ctx context.Context, l array.Layout) (*array.Array, error) {
	if !r.isPlain() {
		if err := r.Check(l.Type.Size(), r.file.Size); err != nil {
			return nil, err
		}
		return r.Load(ctx, l)
	}
	if err := l.Fits(r.file.Size); err != nil {
		return nil, err
	}
	joined := joinedStrips{file: r.file}
	var end int64
	for number, offset := range r.offsets {
		if last := len(joined.starts) - 1; last < 0 || int64(offset)-end != joined.shifts[last] {
			joined.starts, joined.shifts = append(joined.starts, end), append(joined.shifts, int64(offset)-end)
		}
		size := int64(r.storedRows(number)) * int64(r.rowValues()) * int64(l.Type.Size())
		if float64(size) > r.sizes[number] {
			return nil, fault.Malformed("a strip has %.0f bytes, but needs %d", r.sizes[number], size)
		}
		end += size
	}
	if len(joined.starts) == 1 {
		l.Offset = joined.shifts[0]
		return l.Open(ctx, r.file.File)
	}
	return l.Copy(ctx, joined)
}

// joinedStrips reads uncompressed strips as if nothing lay between them.
type joinedStrips struct {
	file           io.ReaderAt
	starts, shifts []int64 // of each stretch: where it begins in the array, and how much later in the file
}

func (j joinedStrips) ReadAt(p []byte, at int64) (done int, _ error) {
	next, _ := slices.BinarySearch(j.starts, at+1)
	for ; done < len(p); next++ {
		part := p[done:]
		if next < len(j.starts) {
			part = part[:min(int64(len(part)), j.starts[next]-at)]
		}
		if n, err := j.file.ReadAt(part, at+j.shifts[next-1]); n < len(part) {
			return done + n, err
		}
		done, at = done+len(part), at+int64(len(part))
	}
	return done, nil
}
