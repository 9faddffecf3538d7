package report

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/pngfile"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/render/chart"
)

// A drawing is a chart, or a picture of a lattice.
type drawing interface {
	WritePNG(io.Writer) error
	SVG() string
}

// addDrawing adds NAME.png and NAME.svg.
func addDrawing[D drawing](fs *Files, name string, draw func(context.Context) (D, error)) {
	fs.drawings[fs.dir+name] = func(ctx context.Context) (drawing, error) { return draw(ctx) }
	for _, extension := range []string{".png", ".svg"} {
		fs.add(name+extension, fs.printer(fs.dir+name+extension, chart.Print{}))
	}
}

// printer returns what writes a drawing's file at the size that these files have, or else at another.
// It is nil for any other file.
func (fs *Files) printer(name string, otherwise chart.Print) func(context.Context, io.Writer) error {
	extension := path.Ext(name)
	draw, isPNG := fs.drawings[strings.TrimSuffix(name, extension)], extension == ".png"
	if draw == nil || !isPNG && extension != ".svg" {
		return nil
	}
	return func(ctx context.Context, w io.Writer) error {
		d, err := draw(ctx)
		size := cmp.Or(fs.print, otherwise)
		if cells, isLattice := d.(*render.Cells); isLattice && size != (chart.Print{}) {
			d = printLattice(cells, size)
		}
		if figure, isFigure := d.(*chart.Figure); isFigure && err == nil {
			if d, err = figure.Printed(size); err == nil && !isPNG {
				return d.(*chart.Figure).WriteSVG(w) // which never holds its pictures as text
			}
		}
		switch {
		case err != nil:
			return err
		case isPNG:
			return d.WritePNG(w)
		}
		_, err = io.WriteString(w, d.SVG())
		return err
	}
}

// addDrawingOf is addDrawing for a function of one value.
func addDrawingOf[D drawing, T any](fs *Files, name string, draw func(T) (D, error), subject T) {
	addDrawing(fs, name, func(context.Context) (D, error) { return draw(subject) })
}

// addDrawingFrom is addDrawingOf for a value that is read only when it is needed.
func addDrawingFrom[D drawing, T any](
	fs *Files, name string, read func(context.Context) (T, error), draw func(T) (D, error),
) {
	addDrawing(fs, name, func(ctx context.Context) (none D, _ error) {
		subject, err := read(ctx)
		if err != nil {
			return none, err
		}
		return draw(subject)
	})
}

// A lazyImage is made only when a file that shows it is written.
type lazyImage = func(context.Context) (chart.Image, error)

func ready(shown chart.Image) lazyImage {
	return func(context.Context) (chart.Image, error) { return shown, nil }
}

// slices adds a picture of an image, or of one slice if that is given, or else of each depth of a volume.
func (fs *Files) slices(name string, shape hyperspectral.Shape, only hyperspectral.Slice, shown lazyImage) {
	for i, name := range sliceNames(name, shape, only) {
		slice := only
		slice.Index += i
		fs.add(name, func(ctx context.Context, w io.Writer) error {
			image, err := shown(ctx)
			if err != nil {
				return err
			}
			picture, err := render.Paint(shape, slice, image.Colours)
			if err != nil {
				return err
			}
			return pngfile.Write(w, picture, 0)
		})
	}
}

func sliceNames(name string, shape hyperspectral.Shape, only hyperspectral.Slice) (names []string) {
	if !shape.IsVolume() || only != (hyperspectral.Slice{}) {
		return []string{name + ".png"}
	}
	for depth := range shape[2] {
		names = append(names, fmt.Sprintf("depths/%s-%03d.png", name, depth))
	}
	return names
}

// figure adds that of one slice of an image.
func (fs *Files) figure(name string, shown lazyImage, slice hyperspectral.Slice) {
	addDrawingFrom(fs, name, shown, func(image chart.Image) (*chart.Figure, error) {
		return image.Figure(planeFor(slice, image))
	})
}

// sideBySide adds a figure of one slice of each of several images, at one scale, with the legend that they share.
func (fs *Files) sideBySide(name string, samples []sample, images []lazyImage, slice hyperspectral.Slice) {
	if len(images) < 2 {
		return
	}
	addDrawing(fs, name, func(ctx context.Context) (*chart.Figure, error) {
		all := make([]chart.Image, len(images))
		for i, lazy := range images {
			var err error
			if all[i], err = lazy(ctx); err != nil {
				return nil, err
			}
		}
		sheet, plane := chart.Sheet{Title: all[0].Title, OneScale: true}, planeFor(slice, all...)
		for i, image := range all {
			image.Sample, image.Title = samples[i].name, ""
			panel, err := image.Panel(plane)
			if err != nil {
				return nil, err
			}
			sheet.Legend, panel.Legend = panel.Legend, nil
			sheet.Panels = append(sheet.Panels, panel)
		}
		return sheet.Figure()
	})
}

// overviews adds the figures of a whole volume. Those that cut it do so at a slice, or else in the middle.
func (fs *Files) overviews(prefix, suffix string, shape hyperspectral.Shape, shown lazyImage, at hyperspectral.Slice) {
	if !shape.IsVolume() {
		return
	}
	addDrawingFrom(
		fs,
		prefix+"sections"+suffix,
		shown,
		func(v chart.Image) (*chart.Figure, error) { return chart.Sections(v, at) },
	)
	addDrawingFrom(
		fs,
		prefix+"cut-away"+suffix,
		shown,
		func(v chart.Image) (*chart.Figure, error) { return chart.CutAway(v, at) },
	)
	addDrawingFrom(fs, prefix+"depth-sheet"+suffix, shown, chart.DepthSheet)
}
