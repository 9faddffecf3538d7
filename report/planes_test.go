package report

import (
	"image/color"
	"testing"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/render/chart"
)

func TestAClassMapIsCutWhereItHasEveryClass(t *testing.T) {
	const side, inclusionDepth = 10, 7
	black, white, grey := color.NRGBA{A: 255}, color.NRGBA{255, 255, 255, 255}, color.NRGBA{99, 99, 99, 255}
	classes := chart.Image{
		Info:   hyperspectral.Info{Shape: hyperspectral.Shape{side, side, side}},
		Legend: []chart.Key{{Colour: black}, {Colour: white}, {Colour: grey}},
		Colours: func(pixel int) color.NRGBA {
			switch row, col, depth := pixel/side/side, pixel/side%side, pixel%side; {
			case depth == inclusionDepth && row < 3 && col < 3:
				return grey
			case row < side/2:
				return black
			}
			return white
		},
	}
	testkit.WantEqual(t, "the depth", planeFor(hyperspectral.Slice{}, classes).Index, inclusionDepth)
}
