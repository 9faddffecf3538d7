// Package tiff reads cubes from TIFF files, and writes maps as TIFF.
//
// It reads plain stacks, ImageJ's hyperstacks, OME-TIFF and GeoTIFF, classic or big.
// Channels are pages, or the samples of one page. Pages of reduced resolution are passed over.
//
// Strips, tiles and predictors are supported, as are GDAL's .aux.xml, .msk and world files. A bare tifffile shape
// needs Axes, unless the pages are its shortest axis and at most twice as wide as high. No-data values are treated as
// in package envi. Alpha is the mask, except when Axes is given, and in tifffile's arrays of four samples. A map's
// pixel size needs a known unit, and that of Web Mercator is corrected at the centre.
package tiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/hyperspectral/internal/gdal"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/internal/tiffio"
)

// Format reads TIFF. Where a file has several images, a Reading's Variable is the number of one, from 0.
// Its Axes name those that are longer than 1: the pages' first, and then a page's own.
func Format() hyperspectral.Format { return reader.Format{Parse: parse, HasVariables: true} }

// A series is the pages of one image.
type series struct {
	pages []page
	// letters has T, Z or C for each way in which the pages differ, slowest first, or P if that is not known.
	letters string
	lengths []int
	// stated has tifffile's letter for each axis that is longer than 1. They overrule the others, and a page's own.
	stated string
	// isArray is set if tifffile wrote it, and isOnlyShape if that leaves its axes open.
	isArray, isOnlyShape bool
	// about has what the description says of the labels and the pixels' sides.
	about hyperspectral.Info
	// isContinued is set if the first page's pixels run on into those of the others, which have no directories.
	isContinued bool
	// isShifted is set if signed values are stored 32,768 higher, as ImageJ does.
	isShifted bool
	// mask has the page of transparency, if there is one.
	mask []page
	// elsewhere refuses an image whose planes are in other files. It has a page only if that is one whole channel.
	elsewhere error
}

func findSeries(pages []page) ([]series, error) {
	description := pages[0].text(tiffio.DescriptionTag)
	if strings.Contains(description, "<OME") || strings.Contains(description, ":OME ") {
		return omeSeries(description, pages)
	}
	const reduced, transparency = 1, 4
	var whole, masks []page
	for _, p := range pages {
		switch kind := p.number(tiffio.SubfileTag, 0) & (reduced | transparency); {
		case kind == transparency:
			masks = append(masks, p)
		case kind == 0 && !p.isPreview():
			whole = append(whole, p)
		}
	}
	if len(whole) == 0 {
		whole = pages[:1]
	}
	if strings.HasPrefix(description, "ImageJ=") {
		s, err := imageJSeries(description, whole)
		return []series{s}, err
	}
	var all []series
	places := map[[5]int]int{}
	for len(whole) > 0 {
		if s, ok := arraySeries(whole); ok {
			all, whole = append(all, s), whole[len(s.pages):]
			continue
		}
		p := whole[0]
		whole = whole[1:]
		f := p.form()
		kind := [5]int{f.rows, f.cols, f.samples, f.bits, f.format}
		if _, isKnown := places[kind]; !isKnown {
			places[kind], all = len(all), append(all, series{letters: "P", lengths: []int{0}})
		}
		s := &all[places[kind]]
		s.pages = append(s.pages, p)
		s.lengths[0]++
	}
	all = joinPlanes(all)
	for i := range all {
		all[i].about.Labels = pageNames(all[i].pages)
	}
	if len(masks) == 1 && len(all) == 1 {
		all[0].mask = masks
	} else if len(masks) > 0 {
		all[0].about.Notes = []string{"not applied: its pages of transparency"}
	}
	return all, nil
}

func chooseSeries(all []series, name string) (series, error) {
	var choices []reader.Variable
	chosen := all[0]
	for i, s := range all {
		if name == strconv.Itoa(i) {
			return s, nil
		} else if s.pages == nil {
			continue
		}
		chosen = s
		f := s.pages[0].form()
		shape := []int{f.rows, f.cols, f.samples * len(s.pages)}
		if s.isArray {
			shape = squeezed(append(slices.Clone(s.lengths), f.shape()...))
		}
		choices = append(choices, reader.Variable{Name: strconv.Itoa(i), Shape: shape, Kind: string(f.elementType())})
	}
	if name != "" {
		return series{}, fmt.Errorf("it has no image %q, only %s", name, strings.Join(reader.Describe(choices), ", "))
	}
	if len(choices) < 2 {
		return chosen, nil
	}
	return series{}, &hyperspectral.AmbiguousError{Choices: reader.Describe(choices)}
}

func parse(ctx context.Context, f *array.File, how hyperspectral.Reading) (h reader.Header, err error) {
	if how.Shape != nil {
		return h, errors.New("a TIFF file has a shape of its own")
	}
	pages, err := readPages(ctx, f)
	if err != nil {
		return h, err
	}
	all, err := findSeries(pages)
	if err := cmp.Or(pages[0].err, err); err != nil {
		return h, err
	}
	s, err := chooseSeries(all, how.Variable)
	if err != nil {
		return h, err
	}
	if s.elsewhere != nil && (s.pages == nil || how.Axes == "") {
		return h, s.elsewhere
	}
	first := s.pages[0]
	if err := cmp.Or(first.check(), first.err); err != nil {
		return h, cmp.Or(first.err, err)
	}
	r, err := newRaster(s.pages, s.lengths)
	if err != nil {
		return h, err
	}
	arranged := how
	if how.Axes == "" {
		var notes []string
		if arranged.Axes, notes, err = s.axes(r); err != nil {
			return h, err
		}
		s.about.Notes = append(s.about.Notes, notes...)
	}
	l, err := reader.Arrange(r.encoding(), r.Shape, tabular.RowMajor(len(r.Shape)), arranged, false)
	if err != nil {
		return h, err
	}
	h.Info = reader.InfoOf(l)
	h.Reading = hyperspectral.Reading{Variable: how.Variable, Axes: how.Axes}
	sidecar, err := gdal.ReadSidecar(f.Path)
	if err != nil {
		return h, err
	}
	alpha := s.maskingSample(how)
	if err := s.describe(&h.Info, sidecar, alpha); err != nil {
		return h, err
	}
	noData, notes := sidecar.NoData(strings.TrimSpace(first.text(tiffio.NoDataTag)))
	h.Notes = append(h.Notes, notes...)
	if value, err := strconv.ParseFloat(noData, 64); err == nil && l.Type != dtype.Float16 {
		r.empty = l.Encode(nil, []float64{value})
	}
	load, err := reader.WithNoData(ctx, noData, l.Type, func() (*array.Array, error) {
		if s.isContinued && r.isPlain() {
			l.Offset = int64(r.offsets[0])
			return l.Open(ctx, f)
		} else if s.isContinued {
			return nil, fault.Malformed("the file is truncated: it lacks some of its pages")
		}
		return r.load(ctx, l)
	})
	if alpha >= 0 {
		load = then(besideAlpha(load, alpha), alphaAsMask(ctx, alpha))
	}
	if s.isShifted {
		h.Type, load = string(dtype.Int16), then(load, unshift)
	}
	h.Load = s.oriented(&h.Info, s.masked(ctx, &h.Info, load))
	return h, cmp.Or(first.err, err)
}

// A loader is a Header's Load.
type loader = func(*hyperspectral.Info) (hyperspectral.Source, error)

// A step changes a cube's values, or its mask, once they are loaded. Even if it fails, it returns values to close.
type step func(hyperspectral.Source, *hyperspectral.Info) (hyperspectral.Source, error)

func then(load loader, next step) loader {
	return func(info *hyperspectral.Info) (hyperspectral.Source, error) {
		values, err := load(info)
		if err != nil {
			return nil, err
		}
		if values, err = next(values, info); err != nil {
			return nil, errors.Join(err, tabular.Derived{Source: values}.Close())
		}
		return values, nil
	}
}

// describe leaves out the sample that is the mask, if that is not −1.
func (s series) describe(info *hyperspectral.Info, sidecar gdal.Sidecar, alpha int) error {
	first := s.pages[0]
	info.Notes = s.about.Notes
	info.PixelSize, info.PixelHeight = reader.PixelSides(s.about.PixelSize, s.about.PixelHeight)
	if info.Shape.IsVolume() {
		info.PixelDepth, _ = reader.PixelSides(s.about.PixelDepth, 0)
	}
	bands := tabular.RowMajor(info.Channels)
	if alpha >= 0 {
		bands, info.Channels = slices.Delete(bands, alpha, alpha+1), info.Channels-1
		info.Notes = append(info.Notes, fmt.Sprintf("its band %d is alpha, and was taken as the mask", alpha+1))
	} else if first.alphaSample() >= 0 {
		info.Notes = append(info.Notes, "not applied: the marking of a sample as alpha")
	}
	if len(s.about.Labels) == info.Channels && !slices.Contains(s.about.Labels, "") {
		info.Labels = s.about.Labels
	}
	if sidecar.Path != "" {
		info.Files = append(info.Files, sidecar.Path)
	}
	readBands(info, first.bandItems(sidecar), bands)
	err := first.readGeoreference(info, sidecar)
	if info.PixelSize == 0 && info.Georeference == nil {
		info.PixelSize, info.PixelHeight = first.plainPixelSides()
	}
	return err
}
