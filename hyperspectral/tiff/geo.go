package tiff

import (
	"cmp"
	"html"
	"math"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/tiffio"
)

// readBands takes labels from GDAL's metadata: the bands' wavelengths, or else their descriptions.
func (p page) readBands(info *hyperspectral.Info) {
	var metadata struct {
		Item []struct {
			Name   string `xml:"name,attr"`
			Sample *int   `xml:"sample,attr"`
			Value  string `xml:",chardata"`
		}
	}
	if unmarshalXML(p.text(tiffio.GDALMetadataTag), &metadata) != nil {
		return
	}
	bands, unit := map[string][]string{"wavelength": nil, "description": nil}, ""
	isScaled := false
	for _, item := range metadata.Item {
		name, value := strings.ToLower(item.Name), html.UnescapeString(item.Value) // GDAL escapes twice
		if _, isLabel := bands[name]; isLabel && item.Sample != nil && *item.Sample == len(bands[name]) {
			bands[name] = append(bands[name], value)
		} else if name == "wavelength_units" {
			unit = value
		}
		isScaled = isScaled || name == "scale" && value != "1" || name == "offset" && value != "0"
	}
	if len(bands["wavelength"]) == info.Channels {
		info.Labels, info.LabelKind = bands["wavelength"], reader.Kind("Wavelength", unit)
	} else if len(bands["description"]) == info.Channels {
		info.Labels = bands["description"]
	}
	if isScaled {
		info.Notes = append(info.Notes, "not applied: its bands' scales and offsets")
	}
}

// GeoTIFF's keys, and their values.
const (
	modelKey, rasterKey, linearUnitKey   = 1024, 1025, 3076
	projected, pixelIsArea, pixelIsPoint = 1, 1, 2
	metre, foot, surveyFoot              = 9001, 9002, 9003
)

// keyValue returns where a key's value is among some, or one that is 0 if they lack it.
func keyValue(keys []uint16, key uint16) *uint16 {
	for entry := range slices.Chunk(keys[min(4, len(keys)):], 4) {
		if len(entry) == 4 && entry[0] == key && entry[1] == 0 {
			return &entry[3]
		}
	}
	return new(uint16)
}

func (p page) readGeoreference(info *hyperspectral.Info) {
	g := &hyperspectral.Georeference{Numbers: p.numbers(tiffio.GeoNumbersTag), Text: p.text(tiffio.GeoTextTag)}
	t := &g.Transform
	switch m, scale, tie := p.numbers(tiffio.TransformationTag), p.numbers(tiffio.PixelScaleTag), p.numbers(tiffio.TiePointTag); {
	case len(m) == 16:
		*t = [6]float64{m[3], m[0], m[1], m[7], m[4], m[5]}
	case len(scale) >= 2 && len(tie) >= 6:
		*t = [6]float64{tie[3] - tie[0]*scale[0], scale[0], 0, tie[4] + tie[1]*scale[1], 0, -scale[1]}
	case len(tie) > 0:
		info.Notes = append(info.Notes, "its ground control points are not kept")
		return
	default:
		return
	}
	for _, key := range p.numbers(tiffio.GeoKeysTag) {
		g.Keys = append(g.Keys, uint16(key))
	}
	if raster := keyValue(g.Keys, rasterKey); *raster == pixelIsPoint {
		*raster, t[0], t[3] = pixelIsArea, t[0]-(t[1]+t[2])/2, t[3]-(t[4]+t[5])/2
	}
	info.Georeference = g
	if *keyValue(g.Keys, modelKey) == projected {
		unit := map[uint16]float64{metre: 1, foot: 0.3048, surveyFoot: 1200.0 / 3937}[cmp.Or(*keyValue(g.Keys, linearUnitKey), metre)]
		info.PixelSize, info.PixelHeight = reader.PixelSides(unit*math.Hypot(t[1], t[4]), unit*math.Hypot(t[2], t[5]))
	}
}
