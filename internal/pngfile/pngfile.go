// Package pngfile writes PNG files for print, a row at a time. The standard library's encoder cannot
// state a resolution, and spends most of a small fit's time on choosing a filter for each row.
package pngfile

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"io"
	"iter"
	"math"
	"slices"
)

const (
	signature = "\x89PNG\r\n\x1a\n"
	// The colour types, and the filter that stores each row as its difference from the one above.
	colour, colourAndAlpha = 2, 6
	filterUp               = 2
	perMetre               = 1 // the unit of a resolution
	metresPerInch          = 0.0254
	chunkBytes             = 1 << 16
)

// A Header describes a file with eight bits to a sample.
type Header struct {
	Size image.Point
	// IsOpaque leaves out the alpha.
	IsOpaque bool
	// DPI is not stated if it is 0.
	DPI float64
}

// Write writes a picture. A dpi of 0 states no resolution.
func Write(w io.Writer, picture image.Image, dpi float64) error {
	return WriteRows(w, Header{picture.Bounds().Size(), isOpaque(picture), dpi}, rowsOf(picture))
}

// WriteRows writes a picture that is never whole in memory. The rows come from
// the top, as in image.NRGBA, and each may be overwritten by the next.
func WriteRows(w io.Writer, h Header, rows iter.Seq[[]byte]) error {
	if h.Size.X <= 0 || h.Size.Y <= 0 {
		return errors.New("the picture is empty")
	}
	kind, samples := byte(colourAndAlpha), 4
	if h.IsOpaque {
		kind, samples = colour, 3
	}
	opening := appendChunk([]byte(signature), "IHDR", append(pair(h.Size.X, h.Size.Y), 8, kind, 0, 0, 0))
	if h.DPI > 0 {
		dots := int(math.Round(h.DPI / metresPerInch))
		opening = appendChunk(opening, "pHYs", append(pair(dots, dots), perMetre))
	}
	if _, err := w.Write(opening); err != nil {
		return err
	}
	if err := compress(&dataChunks{file: w}, rows, h.Size.X, samples); err != nil {
		return err
	}
	_, err := w.Write(appendChunk(nil, "IEND", nil))
	return err
}

func isOpaque(picture image.Image) bool {
	if p, canTell := picture.(interface{ Opaque() bool }); canTell {
		return p.Opaque()
	}
	for row := range rowsOf(picture) {
		if !(&image.NRGBA{Pix: row, Rect: image.Rect(0, 0, len(row)/4, 1)}).Opaque() {
			return false
		}
	}
	return true
}

// rowsOf gives a picture's rows, with colours that are not multiplied by their alpha.
func rowsOf(picture image.Image) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		bounds := picture.Bounds()
		row := image.NewNRGBA(image.Rect(0, 0, bounds.Dx(), 1))
		for at := bounds.Min; at.Y < bounds.Max.Y; at.Y++ {
			switch p := picture.(type) {
			case *image.NRGBA:
				copy(row.Pix, p.Pix[p.PixOffset(at.X, at.Y):])
			case *image.RGBA:
				copy(row.Pix, p.Pix[p.PixOffset(at.X, at.Y):])
				straighten(row.Pix)
			default:
				draw.Draw(row, row.Rect, picture, at, draw.Src)
			}
			if !yield(row.Pix) {
				return
			}
		}
	}
}

func straighten(row []byte) {
	for v := range slices.Chunk(row, 4) {
		if v[3] != 0 && v[3] != math.MaxUint8 {
			c := color.NRGBAModel.Convert(color.RGBA{v[0], v[1], v[2], v[3]}).(color.NRGBA)
			v[0], v[1], v[2] = c.R, c.G, c.B
		}
	}
}

func compress(w io.Writer, rows iter.Seq[[]byte], width, samples int) error {
	buffered := bufio.NewWriterSize(w, chunkBytes)
	deflater, _ := zlib.NewWriterLevel(buffered, zlib.BestSpeed) // the level is valid
	above, line := make([]byte, 4*width), make([]byte, 2+samples*width)
	line[0] = filterUp
	for row := range rows {
		subtract(line[1:], row, above, samples)
		if _, err := deflater.Write(line[:len(line)-1]); err != nil {
			return err
		}
		copy(above, row)
	}
	if err := deflater.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

func subtract(line, row, above []byte, samples int) {
	for x := range len(above) / 4 {
		// Without alpha, the next pixel overwrites the fourth byte.
		from, to, difference := (*[4]byte)(above[4*x:]), (*[4]byte)(row[4*x:]), (*[4]byte)(line[samples*x:])
		*difference = [4]byte{to[0] - from[0], to[1] - from[1], to[2] - from[2], to[3] - from[3]}
	}
}

// dataChunks makes each write a chunk of the picture's data.
type dataChunks struct {
	file  io.Writer
	chunk []byte
}

func (d *dataChunks) Write(data []byte) (int, error) {
	d.chunk = appendChunk(d.chunk[:0], "IDAT", data)
	if _, err := d.file.Write(d.chunk); err != nil {
		return 0, err
	}
	return len(data), nil
}

func pair(a, b int) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(a)), uint32(b))
}

func appendChunk(file []byte, kind string, content []byte) []byte {
	file = binary.BigEndian.AppendUint32(file, uint32(len(content)))
	start := len(file)
	file = append(append(file, kind...), content...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}
