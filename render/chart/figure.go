// Package chart draws figures with axes and text, as PNG or SVG.
//
// It is apart from package render so that programs without figures need not link its fonts.
package chart

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strings"

	"github.com/somrpm/somrpm/internal/atomicfile"
	"github.com/somrpm/somrpm/internal/pngfile"
)

// A Figure is a finished drawing. As a PNG it has 300 pixels to the inch at a width that suits a page.
type Figure struct {
	width, height int
	draw          func(canvas)
	// flow lays the figure out again at another width.
	flow func(width int) *Figure
	// zoom, dpi and inches are 0 unless the figure has been given a size in print.
	zoom, dpi, inches float64
	// isResampled keeps an SVG's pictures within the dpi too.
	isResampled bool
}

// pageWidth is a figure's usual one, which is 135 mm.
const pageWidth = 1600

// flowing returns a figure that can be laid out at any width, by a function that returns the height which it took.
func flowing(draw func(c canvas, width int) (height int)) *Figure {
	var flow func(width int) *Figure
	flow = func(width int) *Figure {
		return &Figure{width: width, height: draw(canvas{blank{}}, width), flow: flow, draw: func(c canvas) {
			draw(c, width)
		}}
	}
	return flow(pageWidth)
}

// Print is a figure's size on paper. A zero field keeps the usual one.
type Print struct {
	// Width is in metres.
	Width float64 `json:"width,omitempty"`
	// DPI, if given, also bounds the pictures in an SVG, which otherwise keep every pixel.
	DPI float64 `json:"dpi,omitempty"`
}

// Check returns an error for a size that no printer has, or that leaves no room for legible text.
func (p Print) Check() error {
	const narrowest, widest, coarsest, finest = 0.05, 2, 30, 2400
	if p.Width != 0 && !(p.Width >= narrowest && p.Width <= widest) ||
		p.DPI != 0 && !(p.DPI >= coarsest && p.DPI <= finest) {
		return fmt.Errorf("a figure is from %g mm to %d m wide, at %d to %d dpi",
			1000*narrowest, widest, coarsest, finest)
	}
	return nil
}

// Printed returns the figure at a size. It is laid out again for that width, so that no text is under 6 pt.
func (f *Figure) Printed(p Print) (*Figure, error) {
	const widestLayout, mostDots = 2200, 1 << 27
	if err := p.Check(); err != nil || p == (Print{}) {
		return f, err
	}
	printed, inches := *f, cmp.Or(p.Width/metresPerInch, float64(f.width)/usualDPI)
	if f.flow != nil && p.Width != 0 {
		printed = *f.flow(min(int(math.Round(inches*usualDPI)), widestLayout))
	}
	printed.inches, printed.dpi, printed.isResampled = inches, cmp.Or(p.DPI, usualDPI), p.DPI != 0
	printed.zoom = math.Round(inches*printed.dpi) / float64(printed.width)
	if printed.zoom*printed.zoom*float64(printed.width)*float64(printed.height) > mostDots {
		return nil, fmt.Errorf("at that size, the figure has more than the limit of %d pixels", mostDots)
	}
	return &printed, nil
}

func (f *Figure) String() string { return fmt.Sprintf("%d×%d figure", f.width, f.height) }

// PNG returns the figure as a PNG file.
func (f *Figure) PNG() []byte {
	var file bytes.Buffer
	_ = f.WritePNG(&file) // it fails only without a font, which is built in
	return file.Bytes()
}

// SVG returns the figure as an SVG document.
func (f *Figure) SVG() string {
	var document strings.Builder
	_ = f.WriteSVG(&document) // as in PNG
	return document.String()
}

// WritePNG writes the figure as a PNG file. It holds only a few megabytes of the picture at a time, at any size.
func (f *Figure) WritePNG(w io.Writer) error {
	const bandDots = 1 << 21 // so that a plot at the usual size is one band
	r := f.raster()
	header := pngfile.Header{Size: r.size, IsOpaque: true, DPI: cmp.Or(f.dpi, usualDPI)}
	err := pngfile.WriteRows(w, header, r.rows(bandDots))
	return cmp.Or(err, r.err)
}

// Save writes the figure, whole or not at all, to a path that ends in .png or .svg.
func (f *Figure) Save(path string) error {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".png":
		return atomicfile.Write(path, f.WritePNG)
	case ".svg":
		return atomicfile.Write(path, f.WriteSVG)
	}
	return fmt.Errorf("%s: a figure's name must end in .png or .svg", path)
}

const (
	usualDPI      = 300
	metresPerInch = 0.0254
)
