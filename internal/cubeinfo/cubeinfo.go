// Package cubeinfo answers what the module's packages ask of a cube's description.
package cubeinfo

import (
	"cmp"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/naming"
)

// Stem is what a cube is called among others: its Name without the extension or, if it has none, its place from 1.
func Stem(info hyperspectral.Info, place int) string { return naming.Image(info.Name, place) }

// ChannelWord is what the cube's users call a channel: "ion", "band" or "channel".
func ChannelWord(info hyperspectral.Info) string {
	return naming.Channel(info.LabelKind, info.Polarity != "", info.Georeference != nil)
}

// Quantity names a cube's values, with their unit. Whole numbers of ions or X-rays are taken for counts.
func Quantity(info hyperspectral.Info) string {
	isCounted := ChannelWord(info) == naming.Ion || strings.HasPrefix(info.LabelKind, "Energy")
	if isCounted && strings.Contains(info.Type, "int") {
		return "Intensity (counts)"
	}
	return "Intensity (a.u.)"
}

// SameChannels returns the error that Cubes.Check gives for two cubes whose channels differ, under the given names.
func SameChannels(info, standard hyperspectral.Info, name, standardName string) error {
	if len(standard.Labels) == 0 {
		info.Labels = nil // which would make it the standard
	}
	first, errFirst := blankPixel(standard, standardName)
	second, errSecond := blankPixel(info, name)
	if err := cmp.Or(errFirst, errSecond); err != nil {
		return err
	}
	return hyperspectral.Cubes{first, second}.Check()
}

// blankPixel returns a cube of one pixel with the channels of a description.
func blankPixel(info hyperspectral.Info, name string) (*hyperspectral.Cube, error) {
	return hyperspectral.FromSource(blankRow(info.Channels), hyperspectral.Info{
		Name: name, Shape: hyperspectral.Shape{1, 1}, Labels: info.Labels, Polarity: info.Polarity, Reading: info.Reading,
	})
}

type blankRow int

func (b blankRow) Dims() (rows, channels int) { return 1, int(b) }

func (blankRow) ReadRows(dst []float64, _ int) error {
	clear(dst)
	return nil
}
