package render

import (
	"image/color"
	"math"
	"slices"
	"sync"

	"github.com/lucasb-eyer/go-colorful"

	"github.com/somrpm/somrpm/internal/choice"
	"github.com/somrpm/somrpm/internal/cielab"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A Scale colours values along a Ramp, from Low to High.
type Scale struct {
	Low, High float64
	Ramp      Ramp
	// IsClipped is set if some values lie above High, and IsClippedBelow if some lie below Low.
	IsClipped, IsClippedBelow bool
	// Unit labels the colour bar, as in "Intensity (counts)".
	Unit string
}

// ScaleOf spans values from their least to the 99.5th percentile of those above that. So a
// few hot pixels do not darken the rest, and an ion that few pixels have keeps its range.
func ScaleOf(values []float64) Scale {
	const shown = 0.995
	low, highest, finite, atLow := math.Inf(1), math.Inf(-1), 0, 0
	for _, v := range values {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			continue
		}
		if v < low {
			low, atLow = v, 0
		}
		if v == low {
			atLow++
		}
		highest, finite = max(highest, v), finite+1
	}
	above := finite - atLow
	switch {
	case finite == 0:
		return Scale{High: 1}
	case above == 0:
		return Scale{Low: low, High: low + max(math.Abs(low), 1)}
	}
	high := nthHighest(values, above-int(shown*float64(above)), low)
	return Scale{Low: low, High: high, IsClipped: high < highest}
}

// nthHighest counts from 1 among the finite values above a floor, of which there are at least n. It holds only 2n.
func nthHighest(values []float64, n int, floor float64) float64 {
	highest := make([]float64, 0, 2*n)
	trim := func() {
		slices.Sort(highest)
		highest = slices.Delete(highest, 0, len(highest)-n)
		floor = highest[0]
	}
	for _, v := range values {
		if v > floor && !math.IsInf(v, 1) {
			if highest = append(highest, v); len(highest) == 2*n {
				trim()
			}
		}
	}
	trim()
	return floor
}

// A Ramp is a colour map that runs from dark to light.
type Ramp string

// The ramps. Viridis, the default, and Magma follow those of van der Walt and Smith (CC0).
const (
	Viridis Ramp = "viridis"
	Magma   Ramp = "magma"
	Grey    Ramp = "grey"
)

// Check returns an error for an unknown ramp.
func (r Ramp) Check() error { return choice.Resolve("colour map", &r, Viridis, Magma, Grey) }

var (
	viridis = rampThrough(0x440154, 0x46327e, 0x365c8d, 0x277f8e, 0x1fa187, 0x4ac16d, 0xa0da39, 0xfde725)
	magma   = rampThrough(0x000004, 0x221150, 0x5f187f, 0x982d80, 0xd3436e, 0xf8765c, 0xfebb81, 0xfcfdbf)
	grey    = rampThrough(0x000000, 0xffffff)
)

func rampThrough(stops ...uint32) func() []color.NRGBA {
	colourOf := func(rgb uint32) colorful.Color {
		c, _ := colorful.MakeColor(color.NRGBA{uint8(rgb >> 16), uint8(rgb >> 8), uint8(rgb), 255})
		return c
	}
	return sync.OnceValue(func() []color.NRGBA {
		ramp := make([]color.NRGBA, 256)
		for i := range ramp {
			place := float64(i*(len(stops)-1)) / 255
			stop := min(int(place), len(stops)-2)
			ramp[i] = cielab.Opaque(colourOf(stops[stop]).BlendLab(colourOf(stops[stop+1]), place-float64(stop)))
		}
		return ramp
	})
}

// Colour returns a value's colour, which for NaN is transparent.
func (s Scale) Colour(v float64) color.NRGBA {
	share, ramp := tabular.Share(v, s.Low, s.High), viridis
	switch {
	case math.IsNaN(share):
		return color.NRGBA{}
	case s.Ramp == Magma:
		ramp = magma
	case s.Ramp == Grey:
		ramp = grey
	}
	return ramp()[int(255*share+0.5)]
}
