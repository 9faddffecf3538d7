package explore

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/npy"
	"github.com/somrpm/somrpm/internal/export"
	"github.com/somrpm/somrpm/internal/ions"
	"github.com/somrpm/somrpm/internal/pngfile"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/roi"
)

// download gives one of the files that the command would write, of the view's region if it has one.
func (r request) download() (any, error) {
	view, _, err := r.view()
	if err != nil {
		return nil, err
	}
	name := r.query.Get("file")
	write, isOffered := downloads[name]
	if !isOffered {
		return nil, fmt.Errorf("there is no download %q", name)
	}
	var content bytes.Buffer
	if err := write(download{r, &content, name, view}); err != nil {
		return nil, err
	}
	kind := cmp.Or(
		map[string]string{".png": "image/png", ".svg": "image/svg+xml"}[path.Ext(name)],
		"application/octet-stream",
	)
	return file{kind, r.downloadName(name, view), content.Bytes()}, nil
}

// ofAllSamples are the downloads that are the same whichever sample is on show.
var ofAllSamples = []string{"report.html", "pixels.csv", "channels.csv", "markers.csv"}

// downloadName tells the files of one model, sample, region, slice and layer from those of another.
func (r request) downloadName(name string, view somrpm.View) string {
	var parts []string
	title := strings.TrimSuffix(r.explorer.title(r.document), ".npz")
	isOfStudy := len(r.model.Images()) > 1 && slices.Contains(ofAllSamples, name)
	if sample := r.image.Name(); !isOfStudy && !strings.HasPrefix(title, sample+"-") {
		parts = append(parts, sheet.FileName(sample))
	}
	parts = append(parts, sheet.FileName(title))
	if region, err := r.model.Region(view.Region); err == nil {
		parts = append(parts, regions.FileName(region.Name))
	}
	if name == "channels.csv" {
		parts = append(parts, r.comparisonName())
	}
	isFigure := strings.HasPrefix(name, "figure.")
	if r.image.Info().Shape.IsVolume() && (isFigure || name == "similarity.png") {
		parts = append(parts, fmt.Sprint(cmp.Or(view.Slice.Axis, hyperspectral.Depth), view.Slice.Index))
	}
	if isFigure {
		for _, other := range r.figureSamples()[1:] {
			parts = append(parts, "with", sheet.FileName(r.model.Images()[other].Name()))
		}
		opts, _ := r.figureOptions() // drawing has checked them
		shown := slices.Clone(r.query["layer"])
		for _, channel := range opts.Layers[0].Channels {
			shown = append(shown, sheet.ShortLabel(r.model.Info().Label(channel)))
		}
		for _, text := range r.query["ion"] {
			formulas, _ := ions.ParseList(r.model.Info(), text)
			for _, formula := range formulas {
				shown = append(shown, formula.Stem())
			}
		}
		parts = append(parts, sheet.FileName(strings.Join(shown, "-")))
	}
	return strings.Join(append(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), name), "-")
}

func (r request) comparisonName() string {
	sides := slices.Clone(r.query["name"])
	if len(sides) == 1 {
		sides = append(sides, "rest")
	}
	name := cmp.Or(strings.Join(sides, "-vs-"), "samples")
	if within := r.query.Get("within"); within != "" {
		name += "-in-" + within
	}
	name = sheet.FileName(name)
	if r.query.Get("dropShared") == "true" {
		name += "-unshared"
	}
	if r.query.Get("raw") == "true" {
		name += "-raw"
	}
	return name
}

// A download is one file that is being made.
type download struct {
	request
	w    io.Writer
	name string
	view somrpm.View
}

var downloads = map[string]func(download) error{
	"figure.png":     func(d download) error { return d.draw(d.figure()) },
	"figure.svg":     func(d download) error { return d.draw(d.figure()) },
	"similarity.png": func(d download) error { return d.encode(d.model.SimilarityMap(d.view)) },
	"som.png":        func(d download) error { return d.encode(d.model.ColouredSOM(d.view)) },
	"histogram.png":  func(d download) error { return d.draw(chart.Histogram(d.model, d.view, "")) },
	"mask.npy":       download.mask,
	"pixels.csv": func(d download) error {
		return d.pick(report.Export(d.model, d.name, somrpm.View{Rigidity: d.view.Rigidity, Scheme: d.view.Scheme}))
	},
	"spectrum.csv": download.spectrum,
	"spectrum.png": download.spectrum,
	"spectrum.svg": download.spectrum,
	"channels.csv": download.channels,
	"markers.csv":  download.markers,
	"report.html":  download.page,
}

func (d download) encode(picture image.Image, err error) error {
	if err != nil {
		return err
	}
	return pngfile.Write(d.w, picture, 0)
}

func (d download) draw(figure *chart.Figure, err error) error {
	if figure, err = d.printed(figure, err); err != nil {
		return err
	}
	if path.Ext(d.name) == ".png" {
		return figure.WritePNG(d.w)
	}
	_, err = io.WriteString(d.w, figure.SVG())
	return err
}

// pick writes the file of the download's name, among some of a result.
func (d download) pick(files *report.Files, err error) error {
	if err != nil {
		return err
	}
	return files.Write(d.ctx, d.w, d.name)
}

func (d download) mask() error {
	region, err := d.image.Region(d.view.Region)
	if err != nil {
		return err
	}
	return npy.WriteMask(d.w, region.Mask)
}

func (d download) spectrum() error {
	mean, err := d.meanSpectrum(d.view.Region)
	switch {
	case err != nil:
		return err
	case path.Ext(d.name) == ".csv":
		return mean.WriteCSV(d.w)
	}
	if mean, err = d.zoomed(mean); err != nil {
		return err
	}
	if len(d.model.Images()) > 1 {
		mean.Name = d.image.Name() + ": " + mean.Name
	}
	if d.query.Get("log") == "true" {
		return d.draw(chart.LogSpectra(mean))
	}
	return d.draw(chart.Spectra(mean))
}

// zoomed cuts a spectrum to the query's first and last channels, if it has them.
func (d download) zoomed(s *roi.Spectrum) (*roi.Spectrum, error) {
	if !d.query.Has("last") {
		return s, nil
	}
	first, errFirst := d.number("first")
	last, errLast := d.number("last")
	if cmp.Or(errFirst, errLast) != nil || first < 0 || first > last || last >= len(s.Mean) {
		return nil, errors.New("the spectrum has no such channels")
	}
	part := *s
	part.Mean, part.StdDev, part.Labels = s.Mean[first:last+1], s.StdDev[first:last+1], nil
	for c := first; c <= last; c++ {
		part.Labels = append(part.Labels, s.Label(c))
	}
	if len(s.Labels) == 0 {
		part.LabelKind = "Channel"
	}
	return &part, nil
}

func (d download) channels() error {
	c, err := d.compare()
	if err != nil {
		return err
	}
	return c.WriteCSV(d.w)
}

func (d download) markers() error {
	c, err := d.chemistry()
	if err != nil {
		return err
	}
	return export.SegmentMarkers(d.w, c)
}

func (d download) page() error {
	if d.cube == nil {
		return errNoCube
	}
	folder := report.Folder{Model: d.document.path, Commands: d.explorer.opts.Commands}
	return d.pick(folder.Page(d.ctx, d.model, d.cubes))
}
