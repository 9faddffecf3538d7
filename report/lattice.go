package report

import (
	"cmp"
	"fmt"
	"image"
	"io"
	"math"
	"regexp"

	"golang.org/x/image/draw"

	"github.com/somrpm/somrpm/internal/pngfile"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/render/chart"
)

// A printedLattice is a picture of a SOM at a size in print. It has no text, so it is only scaled.
type printedLattice struct {
	cells       *render.Cells
	metres, dpi float64
}

func printLattice(cells *render.Cells, size chart.Print) printedLattice {
	const usualWidth, usualDPI = 0.135, 300 // as for a chart
	return printedLattice{cells, cmp.Or(size.Width, usualWidth), cmp.Or(size.DPI, usualDPI)}
}

func (p printedLattice) aspect() float64 {
	return float64(p.cells.Rect.Dy()) / float64(p.cells.Rect.Dx())
}

var svgSize = regexp.MustCompile(` width="\d+" height="\d+"`)

func (p printedLattice) SVG() string {
	width := 1000 * p.metres
	return svgSize.ReplaceAllString(p.cells.SVG(), fmt.Sprintf(` width="%.1fmm" height="%.1fmm"`, width, width*p.aspect()))
}

func (p printedLattice) WritePNG(w io.Writer) error {
	const metresPerInch = 0.0254
	across := math.Round(p.metres / metresPerInch * p.dpi)
	whole := image.Rect(0, 0, int(across), int(math.Ceil(across*p.aspect())))
	return pngfile.WriteRows(w, pngfile.Header{Size: whole.Max, DPI: p.dpi}, func(yield func([]byte) bool) {
		row := image.NewNRGBA(image.Rect(0, 0, whole.Dx(), 1))
		for y := range whole.Dy() {
			draw.ApproxBiLinear.Scale(row, whole.Sub(image.Pt(0, y)), p.cells.RGBA, p.cells.Rect, draw.Src, nil)
			if !yield(row.Pix) {
				return
			}
		}
	})
}
