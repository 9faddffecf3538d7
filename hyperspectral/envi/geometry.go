package envi

import (
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/gdal"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
)

// readGeometry gives an Info its place on the Earth, and the sides of its pixels on the ground.
func (h header) readGeometry(info *hyperspectral.Info) {
	g := h.georeference()
	width, height := h.pixelSides(g)
	if g != nil && width > 0 {
		ground, notes := gdal.GroundScale(g, h.list("map info")[0], info.Shape)
		width, height, info.Notes = ground*width, ground*height, append(info.Notes, notes...)
	}
	if g != nil && g.Keys == nil {
		info.Notes = append(info.Notes, "its projection is not one that is known here, so exports keep only its coordinates")
	}
	info.Georeference = g
	info.PixelSize, info.PixelHeight = reader.PixelSides(width, height)
}

// pixelSides returns a pixel's width and height in metres, or 0 where the header gives none in a unit of length.
func (h header) pixelSides(g *hyperspectral.Georeference) (width, height float64) {
	fields, unit := h.list("pixel size"), 0.0
	const sizesAt = 5
	if info := h.list("map info"); len(info) > sizesAt+1 {
		fields = info[sizesAt:]
		switch projection := strings.ToLower(info[0]); {
		case strings.HasPrefix(projection, "arbitrary"):
			return 0, 0
		case !strings.HasPrefix(projection, "geographic"):
			unit = 1
		}
		if g != nil && (gdal.Metres(g) > 0 || gdal.IsGeographic(g)) {
			unit = gdal.Metres(g)
		}
	}
	var sides [2]float64
	for i, field := range fields {
		if name, ok := strings.CutPrefix(keyCleaner.Replace(strings.ToLower(field)), "units="); ok {
			unit = reader.Metres(name)
		} else if i < len(sides) {
			sides[i], _ = strconv.ParseFloat(field, 64)
		}
	}
	return sides[0] * unit, sides[1] * unit
}
