package tiff

import (
	"cmp"
	"html"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/gdal"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/tiffio"
)

// bandItems returns GDAL's metadata by name, in lower case, and by band, from 0. The whole raster's are at −1.
func (p page) bandItems(sidecar gdal.Sidecar) map[string]map[int]string {
	items := map[string]map[int]string{}
	set := func(name string, band int, value string) {
		if name = strings.ToLower(name); value == "" {
			return
		} else if items[name] == nil {
			items[name] = map[int]string{}
		}
		items[name][band] = value
	}
	var metadata struct {
		Item []struct {
			Name   string `xml:"name,attr"`
			Sample *int   `xml:"sample,attr"`
			Value  string `xml:",chardata"`
		}
	}
	_ = unmarshalXML(p.text(tiffio.GDALMetadataTag), &metadata) // most files have none
	for _, item := range metadata.Item {
		set(item.Name, *cmp.Or(item.Sample, new(-1)), html.UnescapeString(item.Value)) // GDAL escapes twice
	}
	for _, band := range sidecar.Bands {
		set("description", band.Number-1, band.Description)
		set("scale", band.Number-1, band.Scale)
		set("offset", band.Number-1, band.Offset)
		for _, item := range band.Items {
			set(item.Key, band.Number-1, item.Value)
		}
	}
	return items
}

// readBands takes labels and bad bands from GDAL's metadata. Bands holds the number that each channel has there.
func readBands(info *hyperspectral.Info, items map[string]map[int]string, bands []int) {
	units := items["wavelength_units"]
	for _, source := range []struct{ name, kind string }{ // the best is last
		{"description", ""},
		{"central_wavelength_um", "Wavelength (µm)"},
		{"wavelength", reader.Kind("Wavelength", cmp.Or(units[bands[0]], units[-1]))},
	} {
		labels := make([]string, len(bands))
		for c, band := range bands {
			labels[c] = items[source.name][band]
		}
		if !slices.Contains(labels, "") {
			info.Labels, info.LabelKind = labels, source.kind
		}
	}
	differs := func(name string, band int, usual float64) bool {
		value, err := strconv.ParseFloat(items[name][band], 64)
		return err == nil && value != usual
	}
	isScaled := false
	for c, band := range append(slices.Clone(bands), -1) {
		isScaled = isScaled || differs("scale", band, 1) || differs("offset", band, 0)
		if band >= 0 && differs("bbl", band, 1) {
			info.BadChannels = append(info.BadChannels, c)
		}
	}
	if isScaled {
		info.Notes = append(info.Notes, "not applied: its bands' scales and offsets")
	}
}

// readGeoreference prefers the sidecar to the tags, and those to a world file, as GDAL does.
func (p page) readGeoreference(info *hyperspectral.Info, sidecar gdal.Sidecar) error {
	g := &hyperspectral.Georeference{Numbers: p.numbers(tiffio.GeoNumbersTag), Text: p.text(tiffio.GeoTextTag)}
	for _, key := range p.numbers(tiffio.GeoKeysTag) {
		g.Keys = append(g.Keys, uint16(key))
	}
	t := &g.Transform
	m, scale, tie := p.numbers(tiffio.TransformationTag), p.numbers(tiffio.PixelScaleTag), p.numbers(tiffio.TiePointTag)
	isTagged := true
	switch {
	case len(m) == 16:
		*t = [6]float64{m[3], m[0], m[1], m[7], m[4], m[5]}
	case len(scale) >= 2 && len(tie) >= 6:
		*t = [6]float64{tie[3] - tie[0]*scale[0], scale[0], 0, tie[4] + tie[1]*scale[1], 0, -scale[1]}
	default:
		isTagged = false
	}
	gdal.UseAreas(g)
	if beside, ok := gdal.ParseTransform(sidecar.GeoTransform); ok {
		*t = beside
	} else if !isTagged {
		world, path, err := gdal.ReadWorldFile(p.Path)
		if path == "" && len(tie) > 0 {
			info.Notes = append(info.Notes, "its ground control points are not kept")
		}
		if path == "" || err != nil {
			return err
		}
		*t, info.Files = world, append(info.Files, path)
	}
	gdal.SetText(g, strings.TrimSpace(sidecar.SRS))
	info.Georeference = g

	if unit := gdal.Metres(g); unit > 0 {
		ground, notes := gdal.GroundScale(g, "", info.Shape)
		width, height := math.Hypot(t[1], t[4]), math.Hypot(t[2], t[5])
		info.PixelSize, info.PixelHeight = reader.PixelSides(ground*unit*width, ground*unit*height)
		info.Notes = append(info.Notes, notes...)
	} else if info.PixelSize == 0 && !gdal.IsGeographic(g) {
		info.Notes = append(info.Notes, "no pixel size: it does not state the unit of its coordinates")
	}
	return nil
}
