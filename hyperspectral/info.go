package hyperspectral

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral/internal/array"
	"github.com/somrpm/somrpm/internal/naming"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Info is everything about a cube but its values.
type Info struct {
	// Name is the cube's file name, if it has one.
	Name     string `json:"name,omitempty"`
	Shape    Shape  `json:"shape"`
	Channels int    `json:"channels"`
	// Type is the stored element type, by its NumPy name.
	Type string `json:"type,omitempty"`
	// Labels names each channel, as by its m/z or wavelength. It may be empty.
	Labels []string `json:"labels,omitempty"`
	// LabelKind says what the labels are, as in "m/z", if that is known.
	LabelKind string `json:"label_kind,omitempty"`
	// BadChannels lists, in order, those that the file marks as unusable. A model leaves them out.
	BadChannels []int `json:"bad_channels,omitempty"`
	// PixelSize is a pixel's width in metres, or 0 if that is not known.
	PixelSize float64 `json:"pixel_size,omitempty"`
	// PixelHeight is 0 for a square pixel, and PixelDepth, a volume's step, is 0 if it is not known.
	PixelHeight float64 `json:"pixel_height,omitempty"`
	PixelDepth  float64 `json:"pixel_depth,omitempty"`
	// Georeference is nil unless the file has one.
	Georeference *Georeference `json:"georeference,omitempty"`
	// RowNames has one for each sample of a table that names them.
	RowNames []string `json:"row_names,omitempty"`
	// Polarity is that of a mass spectrometer's ions, if it is known.
	Polarity Polarity `json:"polarity,omitempty"`
	// MassShift is nil unless the masses were corrected.
	MassShift *MassShift `json:"mass_shift,omitempty"`
	// Conformed is set if the values were brought into these channels from others, by Cube.Conform.
	Conformed bool `json:"conformed,omitempty"`
	// Reading records the choices that give these values again.
	Reading Reading `json:"reading,omitzero"`
	// Notes say, each in a clause, what reading left out or assumed.
	Notes []string `json:"notes,omitempty"`
	// Mask holds the pixels that take part. The others are never looked at.
	Mask *Mask `json:"-"`
	// MaskFile names the file beside the cube that a mask was taken from, if one was.
	MaskFile string `json:"mask_file,omitempty"`
	// LeftOut is nil until the cube is screened.
	LeftOut *LeftOut `json:"left_out,omitempty"`
	// Files has the path of every file that the cube was read from.
	Files []string `json:"-"`
}

// Label returns a channel's label or, if there are none, its number.
func (info Info) Label(channel int) string {
	if len(info.Labels) == 0 {
		return strconv.Itoa(channel)
	}
	return info.Labels[channel]
}

// Measured returns the number of pixels that take part.
func (info Info) Measured() int {
	if info.Mask == nil {
		return info.Shape.Pixels()
	}
	return info.Mask.Count()
}

// Clone returns a copy that shares nothing changeable with info.
func (info Info) Clone() Info {
	info.Shape, info.Labels = slices.Clone(info.Shape), slices.Clone(info.Labels)
	info.BadChannels = slices.Clone(info.BadChannels)
	info.Notes, info.Files = slices.Clone(info.Notes), slices.Clone(info.Files)
	info.LeftOut, info.Georeference = info.LeftOut.clone(), info.Georeference.clone()
	info.RowNames = slices.Clone(info.RowNames)
	if info.MassShift != nil {
		info.MassShift = new(*info.MassShift)
	}
	r := &info.Reading
	r.Shape, r.LabelList = slices.Clone(r.Shape), slices.Clone(r.LabelList)
	r.Binning.Peaks, r.Binning.Bins = slices.Clone(r.Binning.Peaks), slices.Clone(r.Binning.Bins)
	return info
}

// areChannels reports whether a list ascends, within a number of channels.
func areChannels(list []int, channels int) bool {
	return len(list) == 0 || slices.IsSorted(list) && list[0] >= 0 && list[len(list)-1] < channels
}

func listed(sorted []int, channel int) bool {
	_, found := slices.BinarySearch(sorted, channel)
	return found
}

// Check returns an error if the fields contradict one another.
func (info Info) Check() error {
	if err := array.CheckShape(append(slices.Clone(info.Shape), info.Channels)); err != nil {
		return err
	}
	if len(info.Labels) != 0 && len(info.Labels) != info.Channels {
		return fmt.Errorf("there are %d labels for %d channels", len(info.Labels), info.Channels)
	}
	if len(info.RowNames) != 0 && len(info.RowNames) != info.Shape.Pixels() {
		return fmt.Errorf("there are %d names for %d rows", len(info.RowNames), info.Shape.Pixels())
	}
	if g := info.Georeference; g != nil && !tabular.Usable(floats.Sum(g.Transform[:])+floats.Sum(g.Numbers)) {
		return errors.New("the georeference has a number that is not finite")
	}
	if !areChannels(info.BadChannels, info.Channels) {
		return fmt.Errorf("the bad channels must ascend from 0 to %d", info.Channels-1)
	}
	const smallest, largest = 1e-15, 1e15
	for _, side := range []float64{info.PixelSize, info.PixelHeight, info.PixelDepth} {
		if side != 0 && !(side >= smallest && side <= largest) {
			return fmt.Errorf("a pixel cannot be %v metres wide", side)
		}
	}
	if err := info.Mask.check(info.Shape); err != nil {
		return err
	}
	return info.LeftOut.check(info)
}

func (info Info) String() string {
	text := fmt.Sprintf("%v pixels × %d channels", info.Shape, info.Channels)
	if info.Type != "" {
		text += " of " + info.Type
	}
	if info.Mask != nil {
		text += fmt.Sprintf(", %d pixels unmasked", info.Mask.Count())
	}
	if info.MaskFile != "" {
		text += " (masked by " + info.MaskFile + ")"
	}
	if left := info.LeftOut.String(); left != "" {
		text += "; left out: " + left
	}
	for _, note := range info.Notes {
		text += "; " + note
	}
	return text
}

// Channel returns the one that a text names: by its label, by a number near its label
// (within 0.5 of an ion, or else within the mean step) or, if there are no labels, by its own number.
func (info Info) Channel(name string) (int, error) {
	if channel := slices.Index(info.Labels, name); channel >= 0 {
		return channel, nil
	}
	wanted, err := strconv.ParseFloat(name, 64)
	nearest, gap := -1, math.Inf(1)
	for channel := 0; channel < info.Channels && err == nil; channel++ {
		if place, err := strconv.ParseFloat(info.Label(channel), 64); err == nil && math.Abs(place-wanted) < gap {
			nearest, gap = channel, math.Abs(place-wanted)
		}
	}
	if nearest < 0 {
		return 0, fmt.Errorf("no channel is labelled %q: they run from %q to %q",
			name, info.Label(0), info.Label(info.Channels-1))
	}
	reach := 0.5
	areIons := naming.Channel(info.LabelKind, info.Polarity != "", info.Georeference != nil) == naming.Ion
	if axis, err := info.Axis(); err == nil && !areIons {
		reach = (slices.Max(axis) - slices.Min(axis)) / float64(max(len(axis)-1, 1))
	}
	if gap > reach {
		return 0, fmt.Errorf("no channel is at %s: the nearest is %s", name, info.Label(nearest))
	}
	return nearest, nil
}
