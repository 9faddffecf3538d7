// Package colours has the colours that tell segments and curves apart, and the forms that colours are written in.
package colours

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"github.com/lucasb-eyer/go-colorful"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/internal/cielab"
	"github.com/somrpm/somrpm/render"
)

// series starts with the Okabe–Ito colours, which colour-blind readers can tell apart.
var series = []color.NRGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255},
	{230, 159, 0, 255}, {86, 180, 233, 255}, {90, 90, 90, 255}, {200, 190, 40, 255},
	{106, 61, 154, 255}, {178, 223, 138, 255}, {140, 20, 40, 255}, {255, 200, 180, 255},
	{20, 40, 100, 255}, {190, 190, 200, 255}, {120, 80, 30, 255}, {240, 50, 160, 255},
}

// Series returns the one that figures give a region or segment of some number, from 0.
func Series(i int) color.NRGBA {
	if i < len(series) {
		return series[max(i, 0)]
	}
	const goldenAngle = 137.508
	r, g, b := colorful.Hcl(math.Mod(goldenAngle*float64(i), 360), 0.5, 0.35+0.25*float64(i%3)).Clamped().RGB255()
	return color.NRGBA{r, g, b, 255}
}

// Unused returns the colour of a number or, if that is among some, the first of the series that is not.
func Unused(number int, used []color.NRGBA) color.NRGBA {
	colour := Series(number)
	for i := 0; slices.Contains(used, colour); i++ {
		colour = Series(i)
	}
	return colour
}

// Hex returns a colour as in #0072b2.
func Hex(c color.NRGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

// Lab returns each colour as a row of CIELAB.
func Lab(palette render.Palette) *mat.Dense {
	lab := mat.NewDense(len(palette), 3, nil)
	for k, colour := range palette {
		lab.SetRow(k, cielab.Of(colour))
	}
	return lab
}
