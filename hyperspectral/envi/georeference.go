package envi

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/gdal"
	"github.com/somrpm/somrpm/internal/tabular"
)

// georeference reads map info as GDAL does. It is nil for an image that is not on the Earth.
func (h header) georeference() *hyperspectral.Georeference {
	fields := h.list("map info")
	var v [6]float64 // a pixel's x and y from 1, its easting and northing, and the two steps
	if len(fields) <= len(v) || strings.HasPrefix(strings.ToLower(fields[0]), "arbitrary") {
		return nil
	}
	for i := range v {
		var err error
		if v[i], err = strconv.ParseFloat(fields[1+i], 64); err != nil || !tabular.Usable(v[i]*v[i]) {
			return nil
		}
	}
	var degrees float64
	for _, field := range fields {
		if number, ok := strings.CutPrefix(keyCleaner.Replace(strings.ToLower(field)), "rotation="); ok {
			degrees, _ = strconv.ParseFloat(number, 64)
		}
	}
	if !tabular.Usable(degrees) {
		return nil
	}
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	g := &hyperspectral.Georeference{Transform: [6]float64{
		v[2] - (v[0]-1)*v[4], cos * v[4], sin * v[4], v[3] + (v[1]-1)*v[5], sin * v[5], -cos * v[5],
	}}
	if math.Abs(degrees) == 180 { // by which GDAL writes an image with south at the top
		g.Transform = [6]float64{g.Transform[0], v[4], 0, g.Transform[3], 0, v[5]}
	}
	h.setSystem(g, fields[0], fields[1+len(v):])
	return g
}

// datums have the EPSG codes of their latitudes and longitudes, and those that their UTM zones count from.
var datums = map[string]struct{ geographic, north, south, firstZone, lastZone int }{
	"wgs-84":                         {4326, 32600, 32700, 1, 60},
	"wgs-72":                         {4322, 32200, 32300, 1, 60},
	"northamerica1983":               {4269, 26900, 0, 1, 23},
	"northamerica1927":               {4267, 26700, 0, 1, 22},
	"european1950":                   {4230, 23000, 0, 28, 38},
	"geocentricdatumofaustralia1994": {4283, 0, 28300, 48, 58},
}

// setSystem takes what follows the numbers of map info: a UTM zone and its half of the Earth, and a datum.
func (h header) setSystem(g *hyperspectral.Georeference, projection string, rest []string) {
	if gdal.SetText(g, h.wellKnownText()) {
		return
	}
	for i := range rest {
		rest[i] = keyCleaner.Replace(strings.ToLower(rest[i]))
	}
	isOtherUnit := func(field string) bool { return strings.HasPrefix(field, "units=") && field != "units=meters" }
	switch projection = strings.ToLower(projection); {
	case strings.HasPrefix(projection, "geographic") && len(rest) > 0 && datums[rest[0]].geographic != 0:
		g.Keys = gdal.GeographicKeys(datums[rest[0]].geographic)
	case projection == "utm" && len(rest) > 2 && !slices.ContainsFunc(rest, isOtherUnit):
		zone, _ := strconv.Atoi(rest[0])
		datum := datums[rest[2]]
		first := map[string]int{"north": datum.north, "south": datum.south}[rest[1]]
		if first != 0 && zone >= datum.firstZone && zone <= datum.lastZone {
			g.Keys = gdal.ProjectedKeys(first + zone)
		}
	}
}

// projections are by ENVI's number. After the ellipsoid's two axes, projection info lists
// an origin's latitude and longitude, a false easting and northing, and then these.
var projections = map[string]struct {
	name       string
	parameters []string
}{
	"3":  {"Transverse_Mercator", []string{"Scale_Factor"}},
	"4":  {"Lambert_Conformal_Conic", []string{"Standard_Parallel_1", "Standard_Parallel_2"}},
	"9":  {"Albers", []string{"Standard_Parallel_1", "Standard_Parallel_2"}},
	"11": {"Lambert_Azimuthal_Equal_Area", nil},
}

// wellKnownText returns the header's own, or makes one from its projection info.
func (h header) wellKnownText() string {
	fields := h.list("projection info")
	if text := h.get("coordinate system string"); text != "" || len(fields) < 3 {
		return text
	}
	p := projections[fields[0]]
	names := append([]string{"Latitude_Of_Origin", "Central_Meridian", "False_Easting", "False_Northing"}, p.parameters...)
	numbers := make([]float64, 2+len(names))
	if p.name == "" || len(fields) <= len(numbers) || strings.Contains(strings.ToLower(h.get("map info")), "feet") {
		return ""
	}
	for i := range numbers {
		var err error
		if numbers[i], err = strconv.ParseFloat(fields[1+i], 64); err != nil {
			return ""
		}
	}
	major, inverseFlattening := numbers[0], 0.0
	if numbers[1] != major {
		inverseFlattening = major / (major - numbers[1])
	}
	text := fmt.Sprintf(`PROJCS["unnamed",GEOGCS["GCS_unknown",DATUM["D_unknown",SPHEROID["unknown",%f,%.9f]],`+
		`PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]],PROJECTION[%q]`, major, inverseFlattening, p.name)
	for i, name := range names {
		text += fmt.Sprintf(",PARAMETER[%q,%.12f]", name, numbers[2+i])
	}
	return text + `,UNIT["Meter",1.0]]`
}
