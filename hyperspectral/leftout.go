package hyperspectral

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/limits"
)

// LeftOut is what Screen took out of a cube. None of its masks' pixels is in the cube's Mask.
type LeftOut struct {
	// NoData has the pixels that hold a fill value, or lack more than a third of their channels.
	NoData *Mask `json:"-"`
	// Incomplete has those that lack fewer, and Outliers the isolated hot ones. A model still gives both a neuron.
	Incomplete *Mask `json:"-"`
	Outliers   *Mask `json:"-"`
	// Channels lists those that most pixels lack. They are among the cube's BadChannels too.
	Channels []int `json:"channels,omitempty"`
	// Typical is the median spectrum, if there are Incomplete pixels. It stands in for what they lack.
	Typical []float64 `json:"typical,omitempty"`
	// Fill, such as −9999, and any number below it mark what they lack as NaN does, and so do HighFill and any above.
	// Either is 0 if there is none.
	Fill     float64 `json:"fill,omitempty"`
	HighFill float64 `json:"high_fill,omitempty"`
	// Spikes lists the values that were replaced, in the order of their pixels. Those pixels still take part.
	Spikes []Spike `json:"-"`
	// KeptOutliers is set if spikes and hot pixels were not looked for.
	KeptOutliers bool `json:"kept_outliers,omitempty"`
}

func (l *LeftOut) clone() *LeftOut {
	if l == nil {
		return nil
	}
	copied := *l
	copied.Channels, copied.Typical = slices.Clone(l.Channels), slices.Clone(l.Typical)
	copied.Spikes = slices.Clone(l.Spikes)
	return &copied
}

func (l *LeftOut) check(info Info) error {
	if l == nil {
		return nil
	}
	for _, pixels := range []*Mask{l.NoData, l.Incomplete, l.Outliers} {
		if !slices.Equal(pixels.Shape(), info.Shape) || pixels.count > 0 && pixels.and(info.Mask).count > 0 {
			return errors.New("the pixels that were left out must have the cube's shape, and lie outside its mask")
		}
	}
	if !areChannels(l.Channels, info.Channels) || l.Incomplete.count > 0 && len(l.Typical) != info.Channels {
		return errors.New("what was left out does not fit the cube's channels")
	}
	earlier := 0
	for _, s := range l.Spikes {
		if s.Pixel < earlier || s.Pixel >= info.Shape.Pixels() || s.Channel < 0 || s.Channel >= info.Channels {
			return errors.New("the spikes must lie within the cube, in the order of their pixels")
		}
		earlier = s.Pixel
	}
	return nil
}

// within returns what was left out among some pixels.
func (l *LeftOut) within(mask *Mask) *LeftOut {
	if l == nil {
		return nil
	}
	narrower := *l
	narrower.NoData, narrower.Incomplete = l.NoData.and(mask), l.Incomplete.and(mask)
	narrower.Outliers = l.Outliers.and(mask)
	return &narrower
}

// renumbered returns what was left out of a cube that keeps only some channels.
func (l *LeftOut) renumbered(kept []int) *LeftOut {
	if l == nil {
		return nil
	}
	narrower := l.clone()
	narrower.Channels, narrower.Spikes = nil, nil
	for _, s := range l.Spikes {
		if place, isKept := slices.BinarySearch(kept, s.Channel); isKept {
			narrower.Spikes = append(narrower.Spikes, Spike{s.Pixel, place, s.Value})
		}
	}
	if len(narrower.Typical) > 0 {
		narrower.Typical = tabular.Pick(narrower.Typical, kept)
	}
	return narrower
}

// String lists what was left out, and is empty if nothing was.
func (l *LeftOut) String() string {
	if l == nil {
		return ""
	}
	var parts []string
	for _, kind := range []struct {
		count     int
		one, many string
	}{
		{l.NoData.Count(), "pixel with no data", "pixels with no data"},
		{l.Incomplete.Count(), "pixel that lacks a few channels", "pixels that lack a few channels"},
		{l.Outliers.Count(), "isolated hot pixel", "isolated hot pixels"},
		{len(l.Spikes), "spike, replaced from the pixels around it", "spikes, replaced from the pixels around them"},
		{len(l.Channels), "channel that is mostly missing", "channels that are mostly missing"},
	} {
		switch {
		case kind.count == 1:
			parts = append(parts, "1 "+kind.one)
		case kind.count > 1:
			parts = append(parts, fmt.Sprint(kind.count, " ", kind.many))
		}
	}
	return strings.Join(parts, ", ")
}

func (l *LeftOut) lacks(v float64) bool { return fills{l.Fill, l.HighFill}.lacks(v) }

// complete replaces a spectrum's missing values by the typical ones, at its own brightness.
func (l *LeftOut) complete(spectrum []float64) {
	if !slices.ContainsFunc(spectrum, l.lacks) {
		return
	}
	var own, typical float64
	for c, v := range spectrum {
		if !l.lacks(v) {
			own, typical = own+math.Abs(v), typical+math.Abs(l.Typical[c])
		}
	}
	for c, v := range spectrum {
		if l.lacks(v) {
			spectrum[c] = min(max(l.Typical[c]*own*reciprocal(typical), -limits.Largest), limits.Largest)
		}
	}
}

// ReadMeasured fills dst with a pixel's spectrum, masked or not, and with NaN in each channel that it lacks.
func (c *Cube) ReadMeasured(dst []float64, pixel int) error {
	if err := c.Check(); err != nil {
		return err
	}
	if len(dst) != c.Channels || pixel < 0 || pixel >= c.Shape.Pixels() {
		return fmt.Errorf("cannot read %d values from pixel %d of %v", len(dst), pixel, c)
	}
	if err := c.values.ReadRows(dst, pixel); err != nil {
		return err
	}
	left := c.original.LeftOut
	if left == nil || !left.Incomplete.Has(pixel) {
		return nil
	}
	stored := make([]float64, c.original.Channels)
	if err := c.stored.ReadRows(stored, pixel); err != nil {
		return err
	}
	for place, channel := range c.kept {
		if left.lacks(stored[channel]) && !listed(c.original.BadChannels, channel) {
			dst[place] = math.NaN()
		}
	}
	return nil
}
