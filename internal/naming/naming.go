// Package naming says what images, pixels and channels are called in messages and file names.
package naming

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/pixelgrid"
)

// Image is what a cube is called among others: its file's name without the extension, or else its place from 1.
func Image(file string, place int) string {
	return cmp.Or(strings.TrimSuffix(file, filepath.Ext(file)), fmt.Sprint("image ", place+1))
}

// InError names an image in an error about it, unless it is the only one.
func InError(file string, place, images int, err error) error {
	if images == 1 || err == nil {
		return err
	}
	return fault.Named(cmp.Or(file, Image(file, place)), err)
}

// Pixel names a pixel by its place, as in "row 3, col 7".
func Pixel(shape []int, pixel int) string {
	var parts []string
	for axis, index := range pixelgrid.Place(shape, pixel) {
		parts = append(parts, fmt.Sprint([]string{"row", "col", "depth"}[axis], " ", index))
	}
	return strings.Join(parts, ", ")
}

// Ion is what Channel calls those of a mass spectrum.
const Ion = "ion"

var opticalKind = regexp.MustCompile(`(?i)wave|shift|1/cm|cm-1|\bnm\b`)

// Channel is what a cube's users call one: an ion, a band or, if nothing tells, a channel.
func Channel(labelKind string, hasPolarity, isGeoreferenced bool) string {
	switch {
	case labelKind == "m/z" || hasPolarity:
		return Ion
	case opticalKind.MatchString(labelKind) || isGeoreferenced:
		return "band"
	}
	return "channel"
}

// IsVariable reports whether a path, with either slashes or dots, names a variable of a file.
func IsVariable(path, variable string) bool {
	path = strings.TrimPrefix(path, "/")
	return variable == path || variable == strings.ReplaceAll(path, "/", ".")
}

// Typeset writes an axis's unit as it is printed.
func Typeset(labelKind string) string { return strings.Replace(labelKind, "(1/cm)", "(cm⁻¹)", 1) }

var bracketedUnit = regexp.MustCompile(`\(([^()]+)\)$`)

// Caption names a position on an axis for a figure, as in "m/z 184.07" or "1002.5 cm⁻¹".
func Caption(labelKind, position string) string {
	if unit := bracketedUnit.FindStringSubmatch(Typeset(labelKind)); unit != nil {
		return position + " " + unit[1]
	}
	return cmp.Or(labelKind, "Channel") + " " + position
}
