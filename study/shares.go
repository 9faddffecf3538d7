package study

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/masks"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/internal/slicing"
)

// Shares say how much of each image some regions or segments take.
type Shares struct {
	Images []ImageShares
	// Names has one for each region or segment.
	Names []string
	// Colours is nil unless they are segments.
	Colours []color.NRGBA
}

// ImageShares are those of one image.
type ImageShares struct {
	Name string
	// Pixels has a count for each name, and Total is that of all the pixels that have a neuron.
	Pixels []int
	Total  int
	// PixelExtent is a pixel's area or volume in Unit, such as µm², or 0 if that is not known.
	PixelExtent float64
	Unit        string
}

// Share returns that of one name, from 0 to 1.
func (s ImageShares) Share(i int) float64 { return float64(s.Pixels[i]) / float64(s.Total) }

// RegionShares returns those of some of a model's regions, or of all if none is named.
func RegionShares(m *somrpm.SOMRPMModel, names ...string) (*Shares, error) {
	if len(names) == 0 {
		names = regions.Names(m.Regions())
	}
	return sharesOf(m, names, func(image *somrpm.Image) (pixels []int, _ error) {
		for _, name := range names {
			region, err := image.Region(name)
			if err != nil {
				return nil, err
			}
			pixels = append(pixels, region.Mask.Count())
		}
		return pixels, nil
	})
}

func sharesOf(
	m *somrpm.SOMRPMModel, names []string, count func(image *somrpm.Image) ([]int, error),
) (*Shares, error) {
	err := m.Check()
	if err != nil {
		return nil, err
	}
	images := m.Images()
	if images == nil {
		return nil, somrpm.ErrNoImage
	}
	s, unit := &Shares{Names: slices.Clone(names)}, lengthUnit(images[0].Info().PixelSize)
	for _, image := range images {
		info := image.Info()
		own := ImageShares{
			Name: image.Name(), Total: cmp.Or(masks.Placed(info).Count(), info.Shape.Pixels()),
		}
		own.PixelExtent, own.Unit = pixelExtent(info, unit)
		if own.Pixels, err = count(image); err != nil {
			return nil, err
		}
		s.Images = append(s.Images, own)
	}
	return s, nil
}

type unit struct {
	name   string
	metres float64
}

// lengthUnit suits an image whose pixels have some width.
func lengthUnit(metres float64) unit {
	switch {
	case metres >= 0.1:
		return unit{"m", 1}
	case metres >= 1e-4:
		return unit{"mm", 1e-3}
	}
	return unit{"µm", 1e-6}
}

func pixelExtent(info hyperspectral.Info, u unit) (extent float64, name string) {
	across, down := slicing.PixelSides(info, hyperspectral.Slice{})
	extent, name = across/u.metres*down/u.metres, u.name+"²"
	if info.Shape.IsVolume() {
		extent, name = extent*info.PixelDepth/u.metres, u.name+"³"
	}
	if extent == 0 {
		return 0, ""
	}
	return extent, name
}

// table has a row for each name, and a column for each image.
func (s *Shares) table() (header []string, rows [][]string) {
	header = []string{""}
	for _, image := range s.Images {
		header = append(header, image.Name)
	}
	for i, name := range s.Names {
		row := []string{name}
		for _, image := range s.Images {
			row = append(row, percent(image.Share(i)))
		}
		rows = append(rows, row)
	}
	return header, rows
}

func (s *Shares) String() string { return sheet.Text(s.table()) }

// HTML returns the shares as a table, for notebooks.
func (s *Shares) HTML() string { return sheet.HTML(s.table()) }

// percent never rounds a rare phase to nothing.
func percent(share float64) string {
	if share > 0 && share < 0.001 {
		return "<0.1%"
	}
	return fmt.Sprintf("%.1f%%", 100*share)
}
