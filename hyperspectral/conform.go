package hyperspectral

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/somrpm/somrpm/internal/axes"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Conform returns the cube in the channels of another, where its labels show how. The same channels in another order
// are matched by name, as are ions within 30 ppm. A grid over nearly the same range is resampled, keeping each
// spectrum's sum. Closing either cube closes both.
//
// Any other cube, and one that is preprocessed, is returned as it is, for [Cubes.Check] to judge.
func (c *Cube) Conform(standard Info) (*Cube, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	own := c.original
	if len(c.steps) > 0 || len(own.Labels) == 0 || len(standard.Labels) == 0 ||
		sameChannels(own, standard, "", "") == nil {
		return c, nil
	}
	info := c.unscreened().Clone()
	info.Channels, info.Labels, info.Conformed = len(standard.Labels), standard.Labels, true
	info.Reading.Binning.Bins = standard.Reading.Binning.Bins
	var convert func(dst, spectrum []float64)
	if order := matchChannels(own, standard); order != nil {
		convert = reorder(order, &info)
	} else if convert = resample(own, standard, &info); convert == nil {
		return c, nil
	}
	return c.converted(info, convert)
}

// matchChannels returns a cube's channel for each of the standard's, or nil unless they pair off.
func matchChannels(own, standard Info) []int {
	if len(own.Labels) != len(standard.Labels) {
		return nil
	}
	from, errFrom := own.Axis()
	to, errTo := standard.Axis()
	areNumbers := errFrom == nil && errTo == nil
	ranked := func(labels []string, axis []float64) []int {
		order := tabular.RowMajor(len(labels))
		slices.SortStableFunc(order, func(a, b int) int {
			if areNumbers {
				return cmp.Compare(axis[a], axis[b])
			}
			return cmp.Compare(labels[a], labels[b])
		})
		return order
	}
	const sameIon = 30e-6
	areIons := areNumbers && own.LabelKind == "m/z" && standard.LabelKind == "m/z" && !axes.IsGrid(to)
	order, ours, theirs := make([]int, len(own.Labels)), ranked(own.Labels, from), ranked(standard.Labels, to)
	for rank, channel := range ours {
		other := theirs[rank]
		isSame := sameLabel(own.Labels[channel], standard.Labels[other]) ||
			areIons && math.Abs(from[channel]-to[other]) <= sameIon*to[other]
		isAmbiguous := rank > 0 && own.Labels[channel] == own.Labels[ours[rank-1]]
		if !isSame || isAmbiguous {
			return nil
		}
		order[other] = channel
	}
	return order
}

// reorder returns what picks a spectrum's channels in an order, and describes the result in info.
func reorder(order []int, info *Info) func(dst, spectrum []float64) {
	bad := info.BadChannels
	info.BadChannels = nil
	for c, channel := range order {
		if listed(bad, channel) {
			info.BadChannels = append(info.BadChannels, c)
		}
	}
	info.Notes = append(info.Notes, "its channels were matched by their labels")
	return func(dst, spectrum []float64) {
		for c, channel := range order {
			dst[c] = spectrum[channel]
		}
	}
}

// resample returns what puts a spectrum on the standard's grid, and describes the result in info. It may return nil.
func resample(own, standard Info, info *Info) func(dst, spectrum []float64) {
	from, _ := own.Axis() // what is no axis is no grid
	to, _ := standard.Axis()
	r := axes.NewResampling(from, to)
	if r == nil {
		return nil
	}
	note := fmt.Sprintf("it was resampled from its own %d channels, %s to %s",
		own.Channels, own.Label(0), own.Label(own.Channels-1))
	if r.Dropped > 0 {
		note += fmt.Sprintf(", leaving out %d past the ends", r.Dropped)
	}
	if r.Beyond > 0 {
		note += fmt.Sprintf(", and its end values stand in for %d that it lacks", r.Beyond)
	}
	info.Type, info.BadChannels, info.Notes = string(dtype.Float64), r.Reached(own.BadChannels), append(info.Notes, note)
	return func(dst, spectrum []float64) {
		axes.MarkMissing(spectrum)
		for _, channel := range own.BadChannels {
			spectrum[channel] = math.NaN()
		}
		r.Apply(dst, spectrum)
	}
}

// converted returns the cube that info describes, each of whose spectra is made from a stored one.
func (c *Cube) converted(info Info, convert func(dst, spectrum []float64)) (*Cube, error) {
	result, err := newStorage(conversion{tabular.Derived{Source: c.stored}, info.Channels, convert}).describedBy(info)
	if err != nil {
		return nil, err
	}
	result.borrowed = c.borrowed
	return result, nil
}

// A conversion is a source with other channels than the one that it reads.
type conversion struct {
	tabular.Derived
	channels int
	// convert may change the spectrum.
	convert func(dst, spectrum []float64)
}

func (s conversion) Dims() (pixels, channels int) {
	pixels, _ = s.Source.Dims()
	return pixels, s.channels
}

// InMemory is false, so that training keeps the results instead of working them out again.
func (conversion) InMemory() bool { return false }

func (s conversion) ReadRows(dst []float64, first int) error {
	_, width := s.Source.Dims()
	spectrum := make([]float64, width)
	for row := range slices.Chunk(dst, s.channels) {
		if err := s.Source.ReadRows(spectrum, first); err != nil {
			return err
		}
		s.convert(row, spectrum)
		first++
	}
	return nil
}
