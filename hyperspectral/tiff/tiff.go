// Package tiff reads cubes from TIFF files, and writes maps as TIFF.
//
// It reads plain stacks, ImageJ's hyperstacks, OME-TIFF and GeoTIFF, classic or big.
// Channels are pages, or the samples of one page. Pages of reduced resolution are passed over.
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
	// about has what the description says of the labels and the pixels' sides.
	about hyperspectral.Info
	// isContinued is set if the first page's pixels run on into those of the others, which have no directories.
	isContinued bool
}

func findSeries(pages []page) ([]series, error) {
	description := pages[0].text(tiffio.DescriptionTag)
	if strings.Contains(description, "<OME") || strings.Contains(description, ":OME ") {
		return omeSeries(description, pages)
	}
	const reduced, transparency = 1, 4
	whole := slices.DeleteFunc(slices.Clone(pages), func(p page) bool {
		return p.number(tiffio.SubfileTag, 0)&(reduced|transparency) != 0
	})
	if len(whole) == 0 {
		whole = pages[:1]
	}
	if strings.HasPrefix(description, "ImageJ=") {
		s, err := imageJSeries(description, whole)
		return []series{s}, err
	}
	var all []series
	places := map[[5]int]int{}
	for _, p := range whole {
		f := p.form()
		kind := [5]int{f.rows, f.cols, f.samples, f.bits, f.format}
		if _, isKnown := places[kind]; !isKnown {
			places[kind], all = len(all), append(all, series{letters: "P", lengths: []int{0}})
		}
		s := &all[places[kind]]
		s.pages = append(s.pages, p)
		s.lengths[0]++
	}
	for i := range all {
		all[i].about.Labels = pageNames(all[i].pages)
	}
	all[0].takeShape(description)
	if slices.ContainsFunc(pages, func(p page) bool { return p.number(tiffio.SubfileTag, 0)&transparency != 0 }) {
		all[0].about.Notes = []string{"not applied: its page of transparency"}
	}
	return all, nil
}

func chooseSeries(all []series, name string) (series, error) {
	if len(all) == 1 && name == "" {
		return all[0], nil
	}
	var choices []reader.Variable
	for i, s := range all {
		if name == strconv.Itoa(i) {
			return s, nil
		}
		f := s.pages[0].form()
		shape := []int{f.rows, f.cols, f.samples * len(s.pages)}
		choices = append(choices, reader.Variable{Name: strconv.Itoa(i), Shape: shape, Kind: string(f.elementType())})
	}
	if name != "" {
		return series{}, fmt.Errorf("it has no image %q, only %s", name, strings.Join(reader.Describe(choices), ", "))
	}
	return series{}, &hyperspectral.AmbiguousError{Choices: reader.Describe(choices)}
}

// roles returns a Reading's Axes for an array with some letters, or nothing if they are not clear.
func roles(letters string, shape []int) (axes, note string) {
	names := slices.Repeat([]string{reader.Unused}, len(shape))
	names[strings.Index(letters, "Y")], names[strings.Index(letters, "X")] = reader.Row, reader.Col
	others := slices.DeleteFunc(reader.Long(shape), func(axis int) bool { return names[axis] != reader.Unused })
	const mostLikeChannels = "CSPTZ"
	slices.SortStableFunc(others, func(a, b int) int {
		return cmp.Compare(strings.IndexByte(mostLikeChannels, letters[a]), strings.IndexByte(mostLikeChannels, letters[b]))
	})
	if len(others) > 2 || len(others) == 2 && !strings.ContainsRune("TZ", rune(letters[others[1]])) {
		return "", ""
	}
	for i, axis := range others {
		names[axis] = []string{reader.Channel, reader.Depth}[i]
		if what := map[byte]string{'T': "frames", 'Z': "slices", 'P': "pages"}[letters[axis]]; what != "" &&
			(i == 0 || what != "slices") {
			note = fmt.Sprintf("its %d %s were taken as the %s", shape[axis], what, []string{"channels", "depths"}[i])
		}
	}
	return strings.Join(names, ","), note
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
	first := s.pages[0]
	if err := cmp.Or(first.check(), first.err); err != nil {
		return h, cmp.Or(first.err, err)
	}
	r, err := newRaster(s.pages, s.lengths)
	if err != nil {
		return h, err
	}
	arranged, note := how, ""
	if how.Axes == "" {
		letters := s.letters + map[bool]string{true: "SYX", false: "YXS"}[r.isPlanar]
		if arranged.Axes, note = roles(letters, r.Shape); arranged.Axes == "" {
			long := hyperspectral.Shape(slices.DeleteFunc(slices.Clone(r.Shape), func(n int) bool { return n == 1 }))
			return h, fault.Unsupported("its pages and samples make an array of %v; %w", long, hyperspectral.ErrNeedsAxes)
		}
	}
	l, err := reader.Arrange(r.encoding(), r.Shape, tabular.RowMajor(len(r.Shape)), arranged, false)
	if err != nil {
		return h, err
	}
	h.Info = reader.InfoOf(l)
	h.Reading = hyperspectral.Reading{Variable: how.Variable, Axes: how.Axes}
	s.describe(&h.Info, note)
	noData := strings.TrimSpace(first.text(tiffio.NoDataTag))
	if value, err := strconv.ParseFloat(noData, 64); err == nil && l.Type != dtype.Float16 {
		r.empty = l.Encode(nil, []float64{value})
	}
	h.Load, err = reader.WithNoData(ctx, noData, l.Type, func() (*array.Array, error) {
		if s.isContinued && r.isPlain() {
			l.Offset = int64(r.offsets[0])
			return l.Open(ctx, f)
		} else if s.isContinued {
			return nil, fault.Malformed("the file is truncated: it lacks some of its pages")
		}
		return r.load(ctx, l)
	})
	return h, cmp.Or(first.err, err)
}

func (s series) describe(info *hyperspectral.Info, note string) {
	first := s.pages[0]
	info.Notes = s.about.Notes
	info.PixelSize, info.PixelHeight = reader.PixelSides(s.about.PixelSize, s.about.PixelHeight)
	if info.Shape.IsVolume() {
		info.PixelDepth, _ = reader.PixelSides(s.about.PixelDepth, 0)
	}
	if len(s.about.Labels) == info.Channels && !slices.Contains(s.about.Labels, "") {
		info.Labels = s.about.Labels
	}
	first.readBands(info)
	first.readGeoreference(info)
	if info.PixelSize == 0 && info.Georeference == nil {
		info.PixelSize, info.PixelHeight = first.plainPixelSides()
	}
	if note != "" {
		info.Notes = append(info.Notes, note)
	}
	if first.number(tiffio.OrientationTag, 1) != 1 {
		info.Notes = append(info.Notes, "not applied: its orientation")
	}
}
