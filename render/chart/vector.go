package chart

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"io"

	"github.com/go-analyze/charts/chartdraw"
	"github.com/go-analyze/charts/chartdraw/drawing"
)

// A vector is the surface of an SVG document.
type vector struct {
	chartdraw.Renderer
	overlays []overlay // which the renderer cannot place
}

// WriteSVG writes the figure as an SVG document.
func (f *Figure) WriteSVG(w io.Writer) error {
	v := &vector{Renderer: chartdraw.SVG(f.width, f.height)}
	f.draw(canvas{v})
	var drawn bytes.Buffer
	if err := v.Save(&drawn); err != nil {
		return err
	}
	opening, marks, _ := bytes.Cut(bytes.TrimPrefix(drawn.Bytes(), []byte("<svg")), []byte(">"))
	_, err := fmt.Fprintf(w, `<svg %s%s><rect width="100%%" height="100%%" fill="#fff"/>`, f.svgSize(), opening)
	if err != nil {
		return err
	}
	for _, o := range v.overlays {
		if f.isResampled {
			o = o.within(f.zoom)
		}
		if err := o.writeSVG(w); err != nil {
			return err
		}
	}
	// Few viewers have the font. These others are as wide as it is.
	const font, fonts = "font-family:'Roboto Medium',", "font-family:Roboto,Arial,Helvetica,"
	_, err = w.Write(bytes.ReplaceAll(marks, []byte(font), []byte(fonts)))
	return err
}

func (f *Figure) svgSize() string {
	if f.zoom == 0 {
		return fmt.Sprintf(`width="%d" height="%d"`, f.width*2/5, f.height*2/5)
	}
	millimetres := 1000 * metresPerInch * f.inches / float64(f.width)
	return fmt.Sprintf(`width="%.1fmm" height="%.1fmm"`, millimetres*float64(f.width), millimetres*float64(f.height))
}

func (v *vector) trace(points []image.Point) {
	v.MoveTo(points[0].X, points[0].Y)
	for _, p := range points[1:] {
		v.LineTo(p.X, p.Y)
	}
}

func (v *vector) polygon(corners []image.Point, colour color.NRGBA) {
	v.ResetStyle()
	v.trace(corners)
	v.Close()
	v.SetFillColor(drawing.Color(colour))
	v.Fill()
}

func (v *vector) polylines(paths [][]image.Point, width float64, colour color.NRGBA) {
	v.ResetStyle()
	for _, path := range paths {
		v.trace(path)
	}
	v.SetStrokeColor(drawing.Color(colour))
	v.SetStrokeWidth(width)
	v.Stroke()
}

func (v *vector) dot(x, y int, radius float64, colour color.NRGBA) {
	v.ResetStyle()
	v.SetFillColor(drawing.Color(colour))
	v.Circle(radius, x, y)
	v.Fill()
}

func (v *vector) picture(place box, picture image.Image) {
	v.overlays = append(v.overlays, overlay{place, picture})
}

func (v *vector) write(l lettering) {
	v.ResetStyle()
	v.SetFont(chartdraw.GetDefaultFont())
	v.SetFontSize(l.size)
	v.SetFontColor(drawing.Color(l.colour))
	if l.isUpright {
		v.SetTextRotation(upwards)
		defer v.ClearTextRotation()
	}
	v.Text(l.text, l.start.X, l.start.Y)
}
