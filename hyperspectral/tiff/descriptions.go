package tiff

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/internal/tiffio"
)

// A qptiffPage is the description of a page from Akoya's scanners. It is empty for any other.
type qptiffPage struct{ ImageType, Name, Biomarker string }

func (p page) qptiff() (about qptiffPage) {
	if text := p.text(tiffio.DescriptionTag); strings.Contains(text, "<PerkinElmer-QPI") {
		_ = unmarshalXML(text, &about) // damage only loses the name
	}
	return about
}

func (p page) isPreview() bool {
	return cmp.Or(p.qptiff().ImageType, "FullResolution") != "FullResolution"
}

// pageNames come from MIBI's or Akoya's description of each page, or else from its name.
func pageNames(pages []page) (names []string) {
	for _, p := range pages {
		var mibi struct {
			Target string `json:"channel.target"`
		}
		_ = json.Unmarshal([]byte(p.text(tiffio.DescriptionTag)), &mibi) // most descriptions are something else
		akoya := p.qptiff()
		names = append(names, cmp.Or(mibi.Target, akoya.Biomarker, akoya.Name, p.text(tiffio.PageNameTag)))
	}
	return names
}

// arraySeries returns the array that tifffile describes in the first page. Programs that crop a file copy its
// description, so one that does not fit the pages counts for nothing.
func arraySeries(pages []page) (s series, ok bool) {
	const mostAxes = 8
	var about struct {
		Shape     []int
		Axes      string
		Truncated bool
	}
	if json.Unmarshal([]byte(pages[0].text(tiffio.DescriptionTag)), &about) != nil ||
		len(about.Shape) == 0 || len(about.Shape) > mostAxes || slices.Min(about.Shape) < 1 {
		return s, false
	}
	shape, own := squeezed(about.Shape), squeezed(pages[0].form().shape())
	outer := len(shape) - len(own)
	if outer < 0 || !slices.Equal(shape[outer:], own) {
		return s, false
	}
	s = series{letters: strings.Repeat("P", outer), lengths: shape[:outer], isArray: true}
	count := tabular.Volume(s.lengths)
	if s.isContinued = about.Truncated && count > 1; s.isContinued {
		count = 1
	}
	if count > int64(len(pages)) {
		return s, false
	}
	s.pages = pages[:count]
	if len(about.Axes) == len(about.Shape) && strings.Count(about.Axes, "Y") == 1 && strings.Count(about.Axes, "X") == 1 {
		for _, axis := range reader.Long(about.Shape) {
			s.stated += about.Axes[axis:][:1]
		}
	}
	s.isOnlyShape = s.stated == "" && outer > 0
	return s, true
}

// joinPlanes makes one stack of like images that tifffile wrote one by one.
func joinPlanes(all []series) (joined []series) {
	isPlane := func(s series) bool { return s.isArray && len(s.lengths) == 0 }
	places := map[form]int{}
	for _, s := range all {
		at, isKnown := places[s.pages[0].form()]
		switch {
		case isPlane(s) && isKnown:
			stack := &joined[at]
			stack.pages = append(stack.pages, s.pages...)
			stack.letters, stack.lengths, stack.stated = "P", []int{len(stack.pages)}, ""
			continue
		case isPlane(s):
			places[s.pages[0].form()], s.pages = len(joined), slices.Clone(s.pages)
		}
		joined = append(joined, s)
	}
	return joined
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
	if function, isCalibrated := fields["cf"]; isCalibrated {
		const straightLine = "0"
		offset, _ := strconv.ParseFloat(fields["c0"], 64)
		slope, _ := strconv.ParseFloat(fields["c1"], 64)
		s.isShifted = function == straightLine && offset == math.MinInt16 && slope == 1 &&
			pages[0].form().elementType() == dtype.Uint16
		if !s.isShifted {
			s.about.Notes = []string{"not applied: ImageJ's calibration of its values"}
		}
	}
	return s, nil
}

func unshift(values hyperspectral.Source, info *hyperspectral.Info) (hyperspectral.Source, error) {
	return tabular.Transform(values, info.Channels, func(spectrum []float64) []float64 {
		for c := range spectrum {
			spectrum[c] += math.MinInt16
		}
		return spectrum
	}), nil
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
	File       struct {
		Name string `xml:"FileName,attr"`
		UUID string `xml:",chardata"`
	} `xml:"UUID"`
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
	if len(ome.Pixels) == 0 { // they are described in another file
		s := series{elsewhere: errSpread}
		if len(pages) == 1 {
			s.pages, s.elsewhere = pages, errChannelFile
		}
		return []series{s}, nil
	}
	if ome.UUID == "" {
		ome.UUID = ownUUID(ome.Pixels, filepath.Base(pages[0].Path))
	}
	isElsewhere := func(p omePlanes) bool {
		return p.File.UUID != "" && ome.UUID != "" && strings.TrimSpace(p.File.UUID) != ome.UUID
	}
	images := 0
	for _, pixels := range ome.Pixels {
		if slices.ContainsFunc(pixels.TiffData, isElsewhere) {
			all = append(all, pixels.part(slices.DeleteFunc(slices.Clone(pixels.TiffData), isElsewhere), pages))
			continue
		}
		s, err := pixels.series(pages)
		if images++; err != nil || images > len(pages) {
			return nil, cmp.Or(err, fault.Malformed("its OME description has more images than its %d pages", len(pages)))
		}
		all = append(all, s)
	}
	return all, nil
}

var (
	errSpread      = fault.Unsupported("this OME image is spread over several files: join them with bfconvert")
	errChannelFile = fault.Unsupported("this OME image has a file for each channel: open their folder")
)

// ownUUID finds a file's by its name, for a description that does not begin with it.
func ownUUID(images []omePixels, name string) string {
	for _, pixels := range images {
		for _, planes := range pixels.TiffData {
			if planes.File.Name == name {
				return strings.TrimSpace(planes.File.UUID)
			}
		}
	}
	return ""
}

// part returns what a file has of an image of which it holds only some planes, or none.
func (o omePixels) part(own []omePlanes, pages []page) series {
	if len(own) == 0 {
		return series{elsewhere: fault.Unsupported("that image is in another file: open %q", o.TiffData[0].File.Name)}
	}
	c := own[0].FirstC
	if len(pages) > 1 || o.SizeZ > 1 || o.SizeT > 1 {
		return series{elsewhere: errSpread}
	}
	s := series{pages: pages, about: o.about(), elsewhere: errChannelFile}
	if c >= 0 && c < len(s.about.Labels) {
		s.about.Labels = s.about.Labels[c:][:1]
	}
	return s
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
	s.about = o.about()
	return s, nil
}

func (o omePixels) about() (info hyperspectral.Info) {
	metres := func(size float64, unit string) float64 { return size * reader.Metres(cmp.Or(unit, "µm")) }
	info.PixelSize = metres(o.PhysicalSizeX, o.PhysicalSizeXUnit)
	info.PixelHeight = metres(o.PhysicalSizeY, o.PhysicalSizeYUnit)
	info.PixelDepth = metres(o.PhysicalSizeZ, o.PhysicalSizeZUnit)
	for _, channel := range o.Channel {
		info.Labels = append(info.Labels, channel.Name)
	}
	return info
}
