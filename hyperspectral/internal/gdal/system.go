// Package gdal holds what TIFF and ENVI files have in common as GDAL reads them: coordinate systems, and sidecars.
package gdal

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/tiffio"
)

// GeoTIFF's keys, and their values.
const (
	modelKey, rasterKey, geographicKey, projectedKey       = 1024, 1025, 2048, 3072
	citationKey, methodKey, linearUnitKey                  = 3073, 3075, 3076
	projected, geographic, userDefined                     = 1, 2, 32767
	pixelIsArea, pixelIsPoint                              = 1, 2
	metre, foot, surveyFoot                                = 9001, 9002, 9003
	mercatorMethod, equirectangularMethod, equalAreaMethod = 7, 17, 28
)

func keys(model, key, tag, count, value int) []uint16 {
	return []uint16{
		1, 1, 0, 3, modelKey, 0, 1, uint16(model), rasterKey, 0, 1, pixelIsArea,
		uint16(key), uint16(tag), uint16(count), uint16(value),
	}
}

// GeographicKeys name a system of longitudes and latitudes by its EPSG code.
func GeographicKeys(code int) []uint16 { return keys(geographic, geographicKey, 0, 1, code) }

// ProjectedKeys name a projected system by its EPSG code.
func ProjectedKeys(code int) []uint16 { return keys(projected, projectedKey, 0, 1, code) }

// SetText gives a georeference the system of some well-known text, and reports whether there was one.
func SetText(g *hyperspectral.Georeference, text string) bool {
	if text == "" || len(text) >= math.MaxInt16 {
		return false
	}
	g.Text = "ESRI PE String = " + text + "|" // which GDAL and ArcGIS read
	g.Keys, g.Numbers = keys(userDefined, citationKey, tiffio.GeoTextTag, len(g.Text), 0), nil
	return true
}

// keyValue returns where a key's value is, or one that is 0 if there is none.
func keyValue(g *hyperspectral.Georeference, key uint16) *uint16 {
	for entry := range slices.Chunk(g.Keys[min(4, len(g.Keys)):], 4) {
		if len(entry) == 4 && entry[0] == key && entry[1] == 0 {
			return &entry[3]
		}
	}
	return new(uint16)
}

// MoveToCorner makes a transform that gives the centres of pixels give their corners.
func MoveToCorner(t *[6]float64) { t[0], t[3] = t[0]-(t[1]+t[2])/2, t[3]-(t[4]+t[5])/2 }

// UseAreas rewrites a georeference whose keys take pixels as points.
func UseAreas(g *hyperspectral.Georeference) {
	if raster := keyValue(g, rasterKey); *raster == pixelIsPoint {
		*raster = pixelIsArea
		MoveToCorner(&g.Transform)
	}
}

// In a projected system's text, the last unit is that of its axes, with its length in metres.
var axisUnit = regexp.MustCompile(`PROJC.*UNIT\["[^"]*",\s*([0-9.eE+-]+)`)

// metricCodes are ranges of EPSG codes: the UTM zones of common datums, and a few wide grids.
var metricCodes = [][2]uint16{
	{32601, 32660}, {32701, 32760}, {32201, 32260}, {32301, 32360}, {26901, 26923}, {26701, 26722}, {25828, 25838},
	{23028, 23038}, {28348, 28358}, {7846, 7859}, {3035, 3035}, {5070, 5070}, {3857, 3857},
}

// Metres returns those in the unit of the coordinates, or 0 if that is not known to be a length.
func Metres(g *hyperspectral.Georeference) float64 {
	horizontal, _, _ := strings.Cut(g.Text, ",VERT")
	if match := axisUnit.FindStringSubmatch(horizontal); match != nil {
		unit, _ := strconv.ParseFloat(match[1], 64)
		return unit
	}
	code, unit := *keyValue(g, projectedKey), *keyValue(g, linearUnitKey)
	hasCode := func(codes [2]uint16) bool { return codes[0] <= code && code <= codes[1] }
	switch {
	case *keyValue(g, modelKey) != projected:
		return 0
	case unit == 0 && slices.ContainsFunc(metricCodes, hasCode):
		return 1
	}
	return map[uint16]float64{metre: 1, foot: 0.3048, surveyFoot: 1200.0 / 3937}[unit]
}

// IsGeographic reports whether the coordinates are known to be angles.
func IsGeographic(g *hyperspectral.Georeference) bool {
	return *keyValue(g, modelKey) == geographic || strings.Contains(g.Text, "= GEOGC")
}

var (
	webMercator = regexp.MustCompile(`(?i)(pseudo|web).mercator`)
	localName   = regexp.MustCompile(`(?i)(transverse|oblique).mercator`)
	cylindrical = regexp.MustCompile(`(?i)mercator|cylindrical|equirectangular|plate.carr`)
)

// GroundScale returns the length on the ground of a unit length on the map, at the centre of an image. Most
// projections are made for a region, and keep lengths there. Cylindrical ones stretch them by latitude, so for all
// but Web Mercator it is 0, with a note. The name is the projection's, if the file has one apart.
func GroundScale(g *hyperspectral.Georeference, name string, shape hyperspectral.Shape) (float64, []string) {
	const earthRadius, webMercatorCode = 6378137, 3857
	name += " " + g.Text
	code, method := *keyValue(g, projectedKey), *keyValue(g, methodKey)
	switch t := g.Transform; {
	case code == webMercatorCode || webMercator.MatchString(name):
		northing := t[3] + (float64(shape[1])*t[4]+float64(shape[0])*t[5])/2
		return 1 / math.Cosh(northing/earthRadius), nil
	case slices.Contains([]uint16{3395, 3832, 4087, 6933, 32662}, code),
		slices.Contains([]uint16{mercatorMethod, equirectangularMethod, equalAreaMethod}, method),
		cylindrical.MatchString(localName.ReplaceAllString(name, "")):
		return 0, []string{"no pixel size: its projection does not keep lengths on the ground"}
	}
	return 1, nil
}
