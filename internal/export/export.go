// Package export writes results as tables and arrays for other programs. docs/figures.md lists their contents.
package export

import (
	"fmt"
	"image/color"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/matio"
	"github.com/somrpm/somrpm/internal/npyio"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/internal/tiffio"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/study"
)

// A File is one that Model offers.
type File struct {
	Name  string
	Write func(io.Writer) error
	// Regions are those that it shows, and HasSegments is set if it shows the segments.
	Regions     []*roi.Region
	HasSegments bool
}

// Model returns a model's pixels in the format that a file's name ends in: .tif, .mat or .csv.
// Of several images, each has TIFF or MAT files of its own.
func Model(m *somrpm.SOMRPMModel, name string, view somrpm.View) (files []File, err error) {
	if filepath.Base(name) != name {
		return nil, fmt.Errorf("%q is a path, not a file's name", name)
	}
	all, err := imagesOf(m, view)
	if err != nil {
		return nil, err
	}
	extension := filepath.Ext(name)
	if strings.EqualFold(extension, ".csv") {
		write := func(w io.Writer) error { return writePixels(w, all) }
		return []File{{name, write, all[0].regions, all[0].segments != nil}}, nil
	}
	for _, e := range all {
		stem := strings.TrimSuffix(name, extension)
		if len(all) > 1 {
			stem += "-" + e.Name()
		}
		switch strings.ToLower(extension) {
		case ".mat":
			files = append(files, File{stem + extension, e.writeMAT, e.regions, e.segments != nil})
		case ".tif", ".tiff":
			files = append(files, e.tiffs(stem, extension)...)
		default:
			return nil, fmt.Errorf("%s: an export's name must end in .tif, .mat or .csv", name)
		}
	}
	return files, nil
}

// exported is what is known of each pixel of one image.
type exported struct {
	*somrpm.Image
	model    *somrpm.SOMRPMModel
	palette  render.Palette
	segments *study.Segments // nil if there are none
	regions  []*roi.Region   // that are not just segments
}

func imagesOf(m *somrpm.SOMRPMModel, view somrpm.View) (all []exported, _ error) {
	palette, err := m.Palette(view)
	if err != nil {
		return nil, err
	}
	for _, image := range m.Images() {
		e := exported{Image: image, model: new(*m), palette: palette, segments: study.Kept(m)}
		for _, region := range m.Regions() {
			if regions.IsSegment(region, m.Segmentation) {
				continue
			}
			if region, err = image.Region(region.Name); err != nil {
				return nil, err
			}
			e.regions = append(e.regions, region)
		}
		all = append(all, e)
	}
	if all == nil {
		return nil, somrpm.ErrNoImage
	}
	return all, nil
}

func (e exported) segment(pixel int) int {
	if k := e.Neuron(pixel); k >= 0 {
		return e.segments.Numbers[e.segments.Of[k]]
	}
	return -1
}

func (e exported) tiffs(stem, extension string) []File {
	info := e.Info()
	numbers := func(at func(pixel int) int) func(io.Writer) error {
		return func(w io.Writer) error {
			return tiffio.WriteNumbers(w, info, func(pixel int) int32 { return int32(at(pixel)) })
		}
	}
	files := []File{
		{Name: stem + extension, Write: numbers(e.Neuron)},
		{
			Name:  stem + "-similarity" + extension,
			Write: func(w io.Writer) error { return tiffio.WriteColours(w, info, e.colour) },
		},
	}
	if e.segments != nil {
		files = append(files,
			File{Name: stem + "-segments" + extension, Write: numbers(e.segment), HasSegments: true},
			File{Name: stem + "-segments.csv", Write: e.writeSegmentNames, HasSegments: true})
	}
	for _, region := range e.regions {
		files = append(files, File{
			Name: stem + "-" + regions.FileName(region.Name) + extension, Regions: []*roi.Region{region},
			Write: func(w io.Writer) error { return tiffio.WriteMask(w, info, region.Mask) },
		})
	}
	return files
}

func (e exported) writeSegmentNames(w io.Writer) error {
	out := sheet.NewCSV(w, "segment", "name")
	for i, name := range e.segments.Names {
		out.Row(e.segments.Numbers[i], name)
	}
	return out.Flush()
}

func (e exported) colour(pixel int) (c color.NRGBA) {
	if e.Neuron(pixel) >= 0 {
		c = e.palette[e.Neuron(pixel)]
	}
	return c
}

func (e exported) writeMAT(w io.Writer) error {
	info, lattice, weights := e.Info(), e.model.SOM.Lattice, e.model.SOM.Weights
	seen, err := e.model.Steps().Describe(info)
	if err != nil {
		return err
	}
	rgb := func(c color.NRGBA, i int) float64 { return float64([3]uint8{c.R, c.G, c.B}[i%3]) }
	deeper := func(n int) []int { return append(slices.Clone(info.Shape), n) }
	var variables []matio.Variable
	add := func(name, elementType string, shape []int, at func(i int) float64) {
		variables = append(variables, matio.Variable{Name: name, Type: elementType, Shape: shape, At: at})
	}
	addTexts := func(name string, texts []string) {
		variables = append(variables, matio.Variable{Name: name, Texts: texts})
	}
	add("bmu", "int32", info.Shape, func(i int) float64 { return float64(e.Neuron(i)) })
	add("weights", "float64", []int{lattice.Rows, lattice.Cols, seen.Channels}, func(i int) float64 {
		return weights.At(i/seen.Channels, i%seen.Channels)
	})
	add("colours", "uint8", []int{lattice.Len(), 3}, func(i int) float64 { return rgb(e.palette[i/3], i) })
	add("similarity", "uint8", deeper(3), func(i int) float64 { return rgb(e.colour(i/3), i) })
	addTexts("labels", seen.Labels)
	if s := e.segments; s != nil {
		add("segments", "int32", info.Shape, func(i int) float64 { return float64(e.segment(i)) })
		addTexts("segment_names", s.Names)
		add("segment_numbers", "int32", []int{len(s.Numbers), 1}, func(i int) float64 { return float64(s.Numbers[i]) })
	}
	if n := len(e.regions); n > 0 {
		add("regions", "bool", deeper(n), func(i int) float64 { return npyio.Bit(e.regions[i%n].Mask.Has(i / n)) })
		addTexts("region_names", regions.Names(e.regions))
	}
	return matio.Write(w, variables...)
}
