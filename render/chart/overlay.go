package chart

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"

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

func (o overlay) drawOn(page *image.RGBA) {
	var scaler draw.Scaler = draw.ApproxBiLinear
	picture := o.picture
	switch cells, isCells := picture.(*render.Cells); {
	case isCells:
		picture = cells.RGBA // which the scaler has a quick way with
	case o.isPixelated():
		scaler = draw.NearestNeighbor
	default:
		scaler = draw.BiLinear // every pixel counts in a smaller copy
	}
	scaler.Scale(page, image.Rect(o.left, o.top, o.right, o.bottom), picture, picture.Bounds(), draw.Over, nil)
}

func appendOverlays(encoded []byte, overlays []overlay) ([]byte, error) {
	for _, o := range overlays {
		var file bytes.Buffer
		if err := pngfile.Write(&file, o.picture, 0); err != nil {
			return nil, err
		}
		rendering := "auto"
		if o.isPixelated() {
			rendering = "optimizeSpeed;image-rendering:pixelated" // the first for SVG 1.1, as in Inkscape
		}
		encoded = fmt.Appendf(encoded,
			`<image x="%d" y="%d" width="%d" height="%d" preserveAspectRatio="none" `+
				`style="image-rendering:%s" xlink:href="data:image/png;base64,%s"/>`,
			o.left, o.top, o.width(), o.height(), rendering, base64.StdEncoding.EncodeToString(file.Bytes()))
	}
	return encoded, nil
}
