package page

import (
	"math"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/render/chart"
)

// HasShifts reports whether a cube is an image whose pixels' mass shifts are known.
func HasShifts(cube hyperspectral.Info) bool {
	return cube.MassShift != nil && len(cube.MassShift.Pixels) == cube.Shape.Pixels() && !cube.Shape.IsTable()
}

// Shifts shows the mass shifts of a cube that has them.
func Shifts(cube hyperspectral.Info) chart.Image {
	const leastReach = 2 // ppm, so that a steady run looks steady
	shift := cube.MassShift
	scale := render.Scale{
		Low: math.Floor(min(shift.Low, shift.PPM-leastReach)), High: math.Ceil(max(shift.High, shift.PPM+leastReach)),
		Unit: "Mass shift (ppm)",
	}
	return chart.Heat("Mass shift that was corrected", cube, shift.Pixels, scale)
}

func (p *page) addShifts(c Contents) error {
	var g gallery
	for _, cube := range c.Cubes {
		if info := cube.Info(); HasShifts(info) {
			p.ShiftMaps = append(p.ShiftMaps, g.captioned("")(wholeOf(Shifts(info))))
		}
	}
	return g.err
}
