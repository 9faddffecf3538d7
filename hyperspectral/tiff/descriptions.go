package tiff

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/internal/tiffio"
)

// pageNames come from MIBI's description of each page, or else from its name.
func pageNames(pages []page) (names []string) {
	for _, p := range pages {
		var mibi struct {
			Target string `json:"channel.target"`
		}
		_ = json.Unmarshal([]byte(p.text(tiffio.DescriptionTag)), &mibi) // most descriptions are something else
		names = append(names, cmp.Or(mibi.Target, p.text(tiffio.PageNameTag)))
	}
	return names
}

// takeShape gives the pages the axes that tifffile's description does, if it has several for them.
func (s *series) takeShape(description string) {
	var about struct {
		Shape []int
		Axes  string
	}
	if json.Unmarshal([]byte(description), &about) != nil || len(about.Shape) > 8 {
		return
	}
	for n := 1; n <= len(about.Shape)-2; n++ {
		if slices.Min(about.Shape) < 1 || tabular.Volume(about.Shape[:n]) != int64(len(s.pages)) {
			continue
		}
		s.lengths, s.letters = about.Shape[:n], strings.Repeat("P", n)
		if len(about.Axes) == len(about.Shape) && strings.Trim(about.Axes[:n], "TZC") == "" {
			s.letters = about.Axes[:n]
		}
		return
	}
}

// pixelSides are in the unit of the resolution.
func (p page) pixelSides() (width, height float64) {
	side := func(tag uint16) float64 {
		if ratio := p.numbers(tag); len(ratio) == 2 && ratio[0] > 0 {
			return ratio[1] / ratio[0]
		}
		return 0
	}
	return side(tiffio.XResolutionTag), side(tiffio.YResolutionTag)
}

// plainPixelSides believes only centimetres, since dots to the inch are about paper.
func (p page) plainPixelSides() (size, ownHeight float64) {
	const centimetres = 3
	if p.number(tiffio.ResolutionUnitTag, 0) != centimetres {
		return 0, 0
	}
	width, height := p.pixelSides()
	return reader.PixelSides(width/100, height/100)
}

func imageJSeries(description string, pages []page) (series, error) {
	fields := map[string]string{}
	for line := range strings.Lines(description) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		fields[key] = value
	}
	count := func(key string) int {
		n, _ := strconv.Atoi(fields[key])
		return max(n, 1)
	}
	s := series{pages: pages, letters: "TZC", lengths: []int{count("frames"), count("slices"), count("channels")}}
	if pages[0].form().samples > 1 && tabular.Volume(s.lengths) > int64(count("images")) {
		s.lengths[2] = 1 // they are the samples
	}
	switch planes := tabular.Volume(s.lengths); {
	case planes == 1:
		s.letters, s.lengths = "P", []int{max(count("images"), len(pages))}
	case planes != int64(len(pages)) && len(pages) > 1:
		return s, fault.Malformed("ImageJ's description needs %d pages, but there are %d", planes, len(pages))
	}
	s.isContinued = tabular.Volume(s.lengths) != int64(len(pages)) // as ImageJ writes beyond 4 GB
	unit := reader.Metres(fields["unit"])
	width, height := pages[0].pixelSides()
	spacing, _ := strconv.ParseFloat(fields["spacing"], 64)
	s.about = hyperspectral.Info{
		PixelSize: width * unit, PixelHeight: height * cmp.Or(reader.Metres(fields["yunit"]), unit),
		PixelDepth: spacing * cmp.Or(reader.Metres(fields["zunit"]), unit), Labels: pages[0].imageJLabels(),
	}
	if channels := s.lengths[len(s.lengths)-1]; channels > 1 && channels < len(s.about.Labels) {
		s.about.Labels = s.about.Labels[:channels]
	}
	return s, nil
}

// imageJLabels returns the first line of each plane's. A header gives the kind and number of the parts that follow it.
func (p page) imageJLabels() (labels []string) {
	const labelKind = 0x6c61626c // "labl"
	data, _ := p.field(tiffio.ImageJMetadataTag)
	var parts [][]byte
	for _, size := range p.numbers(tiffio.ImageJSizesTag) {
		if !(size >= 0 && size <= float64(len(data))) {
			return nil
		}
		parts, data = append(parts, data[:int(size)]), data[int(size):]
	}
	if len(parts) == 0 {
		return nil
	}
	header, parts := parts[0], parts[1:]
	for at := 4; at+8 <= len(header); at += 8 {
		count := int(min(p.whole(header[at+4:][:4]), uint64(len(parts))))
		for _, part := range parts[:count] {
			if p.order.Uint32(header[at:]) == labelKind {
				var units []uint16
				for unit := range slices.Chunk(part, 2) {
					units = append(units, uint16(p.whole(unit)))
				}
				label, _, _ := strings.Cut(string(utf16.Decode(units)), "\n")
				labels = append(labels, label)
			}
		}
		parts = parts[count:]
	}
	return labels
}

type omePixels struct {
	DimensionOrder    string  `xml:",attr"`
	SizeT             int     `xml:",attr"`
	SizeZ             int     `xml:",attr"`
	SizeC             int     `xml:",attr"`
	PhysicalSizeX     float64 `xml:",attr"`
	PhysicalSizeY     float64 `xml:",attr"`
	PhysicalSizeZ     float64 `xml:",attr"`
	PhysicalSizeXUnit string  `xml:",attr"`
	PhysicalSizeYUnit string  `xml:",attr"`
	PhysicalSizeZUnit string  `xml:",attr"`
	Channel           []struct {
		Name string `xml:",attr"`
	}
	TiffData []omePlanes
}

// omePlanes say which pages hold some successive planes.
type omePlanes struct {
	IFD        *int `xml:",attr"`
	PlaneCount *int `xml:",attr"`
	FirstT     int  `xml:",attr"`
	FirstZ     int  `xml:",attr"`
	FirstC     int  `xml:",attr"`
	UUID       string
}

func unmarshalXML(text string, value any) error {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // it is UTF-8 by now
	return decoder.Decode(value)
}

func omeSeries(description string, pages []page) (all []series, _ error) {
	var ome struct {
		UUID   string      `xml:",attr"`
		Pixels []omePixels `xml:"Image>Pixels"`
	}
	if err := unmarshalXML(description, &ome); err != nil {
		return nil, fault.Malformed("its OME description is damaged: %w", err)
	}
	isElsewhere := func(p omePlanes) bool { return p.UUID != "" && ome.UUID != "" && strings.TrimSpace(p.UUID) != ome.UUID }
	if len(ome.Pixels) == 0 || len(ome.Pixels) > len(pages) || slices.ContainsFunc(ome.Pixels[0].TiffData, isElsewhere) {
		return nil, fault.Unsupported(
			"this OME image is spread over several files: join them with bfconvert, or open their folder",
		)
	}
	for _, pixels := range ome.Pixels {
		s, err := pixels.series(pages)
		if err != nil {
			return nil, err
		}
		all = append(all, s)
	}
	return all, nil
}

func (o omePixels) series(pages []page) (s series, _ error) {
	mismatch := fault.Malformed("its OME description does not fit its %d pages", len(pages))
	if !slices.Contains([]string{"XYZCT", "XYZTC", "XYCZT", "XYCTZ", "XYTZC", "XYTCZ"}, o.DimensionOrder) {
		return s, mismatch
	}
	if len(o.TiffData) == 0 {
		o.TiffData = []omePlanes{{}}
	}
	firstPage := min(max(*cmp.Or(o.TiffData[0].IFD, new(0)), 0), len(pages)-1)
	sizes := map[byte]int{'T': o.SizeT, 'Z': o.SizeZ, 'C': o.SizeC / max(pages[firstPage].form().samples, 1)}
	for _, letter := range slices.Backward([]byte(o.DimensionOrder[2:])) {
		s.letters, s.lengths = s.letters+string(letter), append(s.lengths, sizes[letter])
	}
	if slices.Min(s.lengths) < 1 || tabular.Volume(s.lengths) > int64(len(pages)) {
		return s, mismatch
	}
	s.pages = make([]page, tabular.Volume(s.lengths))
	for _, planes := range o.TiffData {
		plane, from := 0, *cmp.Or(planes.IFD, new(0))
		for i, letter := range []byte(s.letters) {
			plane = plane*s.lengths[i] + map[byte]int{'T': planes.FirstT, 'Z': planes.FirstZ, 'C': planes.FirstC}[letter]
		}
		count := len(pages)
		if planes.IFD != nil || planes.PlaneCount != nil {
			count = *cmp.Or(planes.PlaneCount, new(1))
		}
		if min(plane, from, count) < 0 || plane >= len(s.pages) || from >= len(pages) {
			return s, mismatch
		}
		copy(s.pages[plane:], pages[from:][:min(count, len(pages)-from)])
	}
	if slices.ContainsFunc(s.pages, func(p page) bool { return p.file == nil }) {
		return s, mismatch
	}
	metres := func(size float64, unit string) float64 { return size * reader.Metres(cmp.Or(unit, "µm")) }
	s.about.PixelSize = metres(o.PhysicalSizeX, o.PhysicalSizeXUnit)
	s.about.PixelHeight = metres(o.PhysicalSizeY, o.PhysicalSizeYUnit)
	s.about.PixelDepth = metres(o.PhysicalSizeZ, o.PhysicalSizeZUnit)
	for _, channel := range o.Channel {
		s.about.Labels = append(s.about.Labels, channel.Name)
	}
	return s, nil
}
