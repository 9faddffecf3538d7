package chart

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"image"
	"io"
	"math"

	"golang.org/x/image/draw"

	"github.com/somrpm/somrpm/internal/pngfile"
	"github.com/somrpm/somrpm/render"
)

// An overlay is an image in its place on a figure, beneath the marks.
type overlay struct {
	box
	picture image.Image
}

// isPixelated reports whether the picture's pixels are data, whose edges should stay sharp.
func (o overlay) isPixelated() bool { return o.width() >= o.picture.Bounds().Dx() }

// drawOn draws the part of the overlay that lies in a band of the page.
func (o overlay) drawOn(band *image.RGBA) {
	place := image.Rect(o.left, o.top, o.right, o.bottom)
	switch cells, isCells := o.picture.(*render.Cells); {
	case isCells: // the scaler has a quick way with its RGBA
		draw.ApproxBiLinear.Scale(band, place, cells.RGBA, cells.Rect, draw.Over, nil)
	case o.isPixelated():
		draw.NearestNeighbor.Scale(band, place, o.picture, o.picture.Bounds(), draw.Over, nil)
	default:
		shrink(band, place, o.picture)
	}
}

// within returns the overlay with a picture that is no wider than its place, at some dots to a unit.
func (o overlay) within(zoom float64) overlay {
	size := o.picture.Bounds().Size()
	dots := func(units int) int { return max(int(math.Round(zoom*float64(units))), 1) }
	if size.X <= dots(o.width()) {
		return o
	}
	smaller := image.NewRGBA(image.Rect(0, 0, dots(o.width()), min(dots(o.height()), size.Y)))
	shrink(smaller, smaller.Rect, o.picture)
	return overlay{o.box, smaller}
}

// writeSVG embeds the picture as a PNG file.
func (o overlay) writeSVG(w io.Writer) error {
	rendering := "auto"
	if o.isPixelated() {
		rendering = "optimizeSpeed;image-rendering:pixelated" // the first for SVG 1.1, as in Inkscape
	}
	_, errOpening := fmt.Fprintf(w, `<image x="%d" y="%d" width="%d" height="%d" preserveAspectRatio="none" `+
		`style="image-rendering:%s" xlink:href="data:image/png;base64,`,
		o.left, o.top, o.width(), o.height(), rendering)
	encoder := base64.NewEncoder(base64.StdEncoding, w)
	if err := cmp.Or(errOpening, pngfile.Write(encoder, o.picture, 0), encoder.Close()); err != nil {
		return err
	}
	_, err := io.WriteString(w, `"/>`)
	return err
}
