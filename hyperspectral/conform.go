package hyperspectral

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/somrpm/somrpm/internal/axes"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Conform returns the cube in the channels of another, where it is clear how. An imzML file that was opened with
// no choice of bins is summed into the other's. The same channels in another order are matched by name, as are ions
// within 30 ppm. A grid over nearly the same range is resampled, keeping each spectrum's sum. The result's Notes
// say what was done, and closing either cube closes both.
//
// Any other cube, and one that is preprocessed, is returned as it is, for [Cubes.Check] to judge.
func (c *Cube) Conform(ctx context.Context, standard Info) (*Cube, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	own := c.original
	if standard.Conformed {
		standard.Reading = Reading{} // which gives the channels that it had before
	}
	standard.Polarity = "" // no change of channels would mend that
	if len(c.steps) > 0 || len(own.Labels) == 0 || len(standard.Labels) == 0 ||
		sameChannels(own, standard, "", "") == nil {
		return c, nil
	}
	if rebinned, err := c.rebinned(ctx, standard.Reading.Binning.Bins); rebinned != nil || err != nil {
		return rebinned, err
	}
	info := c.unscreened().Clone()
	info.Channels, info.Labels, info.Conformed = len(standard.Labels), standard.Labels, true
	var convert func(dst, spectrum []float64)
	if order := matchChannels(own, standard); order != nil {
		convert = reorder(order, &info)
		info.Notes = append(info.Notes, matchingNote(own, standard, order))
	} else if convert = resample(own, standard, &info); convert == nil {
		return c, nil
	}
	return c.converted(info, convert)
}

// A rebinner is a source that sums spectra into bins as it reads them.
type rebinner interface {
	// Rebin returns the same spectra in other bins, and amends their description. It is nil if the bins were asked for.
	Rebin(ctx context.Context, bins []Bin, info *Info) (Source, error)
}

// rebinned returns nil if there are no bins, or if the cube's source cannot take them.
func (c *Cube) rebinned(ctx context.Context, bins []Bin) (*Cube, error) {
	stored := c.stored
	if converted, ok := stored.Source.(conversion); ok && c.original.Conformed {
		stored = converted.from
	}
	spectra, ok := stored.Source.(rebinner)
	if !ok || len(bins) == 0 {
		return nil, nil
	}
	if err := (Binning{Bins: bins}).Check(); err != nil {
		return nil, err
	}
	info := c.unscreened().Clone()
	source, err := spectra.Rebin(ctx, bins, &info)
	if source == nil {
		return nil, err
	}
	info.Conformed = false // its Reading now gives these channels
	return c.derived(source, info)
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
	areIons := areNumbers && !axes.IsGrid(to)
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

// matchingNote also gives the shift between two lists of ions.
func matchingNote(own, standard Info, order []int) string {
	const note, ppm, leastShown = "its channels were matched by their labels", 1e-6, 0.05
	from, _ := own.Axis() // names have no shift
	to, _ := standard.Axis()
	var shifts []float64
	for c := range min(len(from), len(to)) {
		shifts = append(shifts, (from[order[c]]/to[c]-1)/ppm)
	}
	if shift := tabular.Quantile(shifts, 0.5); math.Abs(shift) >= leastShown {
		return fmt.Sprintf("%s, which were shifted by %+.1f ppm", note, shift)
	}
	return note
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
	return c.derived(conversion{tabular.Derived{Source: c.stored}, c.stored, info.Channels, convert}, info)
}

// derived returns the cube of a source that reads what this cube does.
func (c *Cube) derived(source Source, info Info) (*Cube, error) {
	result, err := newStorage(source).describedBy(info)
	if err != nil {
		return nil, err
	}
	result.borrowed = c.borrowed
	return result, nil
}

// A conversion is a source with other channels than the one that it reads.
type conversion struct {
	tabular.Derived
	from     *storage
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
