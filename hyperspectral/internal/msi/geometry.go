package msi

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
)

const (
	termColumns     = "IMS:1000042"
	termImageWidth  = "IMS:1000044"
	termPixelWidth  = "IMS:1000046"
	termPixelHeight = "IMS:1000047"
)

// geometry is the terms that bear on a pixel's size.
type geometry struct{ columns, imageWidth, width, height term }

func (g *geometry) note(t term) {
	switch t.accession {
	case termColumns:
		g.columns = t
	case termImageWidth:
		g.imageWidth = t
	case termPixelWidth:
		g.width = t
	case termPixelHeight:
		g.height = t
	}
}

// pixelSides returns the width and height in metres, as Info has them.
func (g geometry) pixelSides() (width, height float64) {
	width, height = g.width.metres(), g.height.metres()
	// With neither a height nor an x in its name, the width's term once meant an area. The image's extent can tell.
	if height == 0 && !strings.HasSuffix(strings.TrimRight(g.width.name, ")"), "x") {
		const tolerance = 0.01
		columns, _ := strconv.ParseFloat(g.columns.value, 64)
		step, asArea := g.imageWidth.metres()/columns, math.Sqrt(width*g.width.unitLength())
		if !(math.Abs(step-width) < tolerance*step || math.Abs(step-asArea) < tolerance*step) {
			return 0, 0
		}
		width = step
	}
	return reader.PixelSides(width, height)
}

// metres returns a length, or 0. A bare 1 is what some writers put when they do not know.
func (t term) metres() float64 {
	length, _ := strconv.ParseFloat(t.value, 64)
	if length == 1 && t.unit == "" && t.unitName == "" {
		return 0
	}
	return length * t.unitLength()
}

var (
	unitsByName = map[string]float64{
		"meter": 1, "m": 1, "centimeter": 1e-2, "cm": 1e-2, "millimeter": 1e-3, "mm": 1e-3,
		"micrometer": 1e-6, "micron": 1e-6, "um": 1e-6, "nanometer": 1e-9, "nm": 1e-9,
	}
	unitsByAccession = map[string]float64{
		"UO:0000008": 1, "UO:0000015": 1e-2, "UO:0000016": 1e-3, "UO:0000017": 1e-6, "UO:0000018": 1e-9,
	}
)

// unitLength goes by the name first, since some writers give the micrometre the centimetre's accession.
func (t term) unitLength() float64 {
	name := strings.TrimSuffix(strings.Replace(strings.ToLower(t.unitName), "metre", "meter", 1), "s")
	// The XML is read as Latin-1, so a µ may have come with another character before it.
	if t.unit == "" && name == "" || strings.HasSuffix(name, "µm") {
		name = "micrometer"
	}
	return cmp.Or(unitsByName[name], unitsByAccession[t.unit])
}
