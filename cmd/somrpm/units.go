package main

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
)

var metres = map[string]float64{
	"nm": 1e-9, "um": 1e-6, "µm": 1e-6, "μm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3, "in": 0.0254,
}

// parseLength returns metres, or 0 for anything but a number and a unit.
func parseLength(text string) float64 {
	length, unit := parseQuantity(text)
	return length * metres[unit]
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
