package main

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/render/chart"
)

var metres = map[string]float64{
	"nm": 1e-9, "um": 1e-6, "µm": 1e-6, "μm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3, "in": 0.0254,
}

// parseLength returns metres, or 0 for anything but a number and a unit.
func parseLength(text string) float64 {
	length, unit := parseQuantity(text)
	return length * metres[unit]
}

// printVar defines the flags for the size of figures.
func printVar(flags *pflag.FlagSet, size *chart.Print) {
	flags.Float64Var(&size.DPI, "dpi", 0, "resolution of the figures (default 300)")
	flags.Var(parsed{"LENGTH", func(text string) error {
		if size.Width = parseLength(text); size.Width <= 0 {
			return errors.New("a width has a unit, as in 85mm or 3.5in")
		}
		return nil
	}}, "width", "of the figures in print, as in 85mm (default 135mm)")
}

// parsePixelSize gives a side that has no unit the next one's.
func parsePixelSize(text string, how *hyperspectral.Reading) error {
	fields, sides := strings.Split(text, ","), []*float64{&how.PixelSize, &how.PixelHeight, &how.PixelDepth}
	unit := ""
	for i, field := range slices.Backward(fields) {
		length, own := parseQuantity(field)
		unit = cmp.Or(own, unit)
		if i >= len(sides) || length*metres[unit] <= 0 {
			return errors.New("a pixel's sides are positive and have a unit, as in 2.5um, 30m or 50,200um")
		}
		*sides[i] = length * metres[unit]
	}
	return nil
}

var quantity = regexp.MustCompile(`^\s*([0-9.]+(?:e[-+]?[0-9]+)?)\s*(\S*)\s*$`)

// parseQuantity returns 0 for anything but a number and perhaps a unit.
func parseQuantity(text string) (number float64, unit string) {
	if parts := quantity.FindStringSubmatch(strings.ToLower(text)); parts != nil {
		number, _ = strconv.ParseFloat(parts[1], 64)
		return number, parts[2]
	}
	return 0, ""
}
