package hyperspectral

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/axes"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A Binning says how to bin mass spectra. By default only those with axes of their own are binned. Centroids
// are corrected for drift, and each peak gets a bin. All else goes into the finest bins of 20, 40, 80… ppm that
// bring the count to at most 8,192, the empty ones left out.
type Binning struct {
	// Width in Da, or PPM, gives evenly spaced bins over the whole range. Those in Da are centred on its multiples.
	Width float64 `json:"width,omitempty"`
	PPM   float64 `json:"ppm,omitempty"`
	// Peaks gives a bin round each m/z instead, as wide as Width (default 1) or
	// PPM, but ending half way to the next. What falls in no bin is left out.
	Peaks []float64 `json:"peaks,omitempty"`
	// Bins gives them outright, as those of an earlier cube. A cube that has just those channels stays as it is.
	Bins []Bin `json:"bins,omitempty"`
}

// A Bin sums the intensities from m/z Low up to, but not including, High.
type Bin struct {
	Low    float64 `json:"low"`
	Centre float64 `json:"centre"`
	High   float64 `json:"high"`
	// Anchor marks a common peak. Each spectrum of an imzML file is shifted onto the anchors' centres, and then summed.
	Anchor bool `json:"anchor,omitempty"`
	// Spread is for an imzML file's profiles: a point near an edge is shared with the bin beyond it.
	Spread bool `json:"spread,omitempty"`
}

// A MassShift is how far a run's masses lay above the anchors of its bins, in ppm, before they were corrected.
type MassShift struct {
	// PPM is the median over the pixels. Low and High leave out the furthest 2% on each side.
	PPM  float64 `json:"ppm"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Pixels has each pixel's, row by row. It is for reading, and a model's file does not keep it.
	Pixels []float64 `json:"-"`
}

// The limits of a Binning.
const (
	MaxBins = 1 << 20
	MaxMass = 1e9
)

// Check returns an error if the fields contradict one another, or are out of range.
func (b Binning) Check() error {
	switch {
	case !(b.Width >= 0 && b.Width <= MaxMass && b.PPM >= 0 && b.PPM <= 1e6):
		return errors.New("a bin's width must be positive, and at most a million ppm")
	case b.Width > 0 && b.PPM > 0:
		return errors.New("give a bin's width in Da or in ppm, but not both")
	case len(b.Peaks) > MaxBins || len(b.Bins) > MaxBins:
		return fmt.Errorf("there are more than the limit of %d bins", MaxBins)
	case len(b.Bins) > 0 && (b.Width > 0 || b.PPM > 0 || len(b.Peaks) > 0):
		return errors.New("bins cannot be combined with a width or with peaks")
	}
	if i := slices.IndexFunc(b.Peaks, func(mass float64) bool { return !(mass > 0 && mass < MaxMass) }); i >= 0 {
		return fmt.Errorf("a peak cannot be at m/z %v", b.Peaks[i])
	}
	for c, bin := range b.Bins {
		if !(bin.Low < bin.High) || c > 0 && bin.Low < b.Bins[c-1].High {
			return errors.New("bins must ascend, and not overlap")
		}
	}
	return nil
}

// Binned returns the description of a cube once it is summed into bins.
func (info Info) Binned(bins []Bin) Info {
	info.Channels, info.Type, info.Reading.Binning = len(bins), string(dtype.Float64), Binning{Bins: slices.Clone(bins)}
	info.Labels, info.BadChannels = make([]string, len(bins)), nil
	for c, bin := range bins {
		info.Labels[c] = strconv.FormatFloat(bin.Centre, 'g', 9, 64)
	}
	return info
}

// Axis returns the labels as numbers, or an error that matches ErrNoAxis.
func (info Info) Axis() ([]float64, error) {
	if len(info.Labels) == 0 {
		return nil, ErrNoAxis
	}
	axis := make([]float64, len(info.Labels))
	for c, label := range info.Labels {
		var err error
		axis[c], err = strconv.ParseFloat(label, 64)
		if err != nil || !tabular.Usable(axis[c]) {
			return nil, fmt.Errorf("%w, but channel %d is called %q", ErrNoAxis, c, label)
		}
	}
	return axis, nil
}

// SumBins returns a new cube with a channel for each bin: the sum of the good channels whose labels
// lie in it, or NaN if one of those is missing or holds a fill value such as −9999. It is of the original
// values, reads from c as needed, and closing either closes both. Its Notes give any intensity that is lost.
func (c *Cube) SumBins(bins []Bin) (*Cube, error) {
	if err := cmp.Or(c.Check(), Binning{Bins: bins}.Check()); err != nil {
		return nil, err
	}
	axis, err := c.original.Axis()
	if err != nil {
		return nil, err
	}
	members, empty := make([][]int, len(bins)), len(bins)
	for channel, place := range axis {
		bin := sort.Search(len(bins), func(i int) bool { return place < bins[i].High })
		if bin < len(bins) && place >= bins[bin].Low && !listed(c.original.BadChannels, channel) {
			if members[bin] == nil {
				empty--
			}
			members[bin] = append(members[bin], channel)
		}
	}
	if empty == len(bins) {
		return nil, fmt.Errorf("no channel falls in a peak: their labels run from %g to %g",
			slices.Min(axis), slices.Max(axis))
	}
	info := c.unscreened().Binned(bins)
	if empty > 0 {
		info.Notes = append(slices.Clone(info.Notes), fmt.Sprintf("%d of the peaks hold no channel, and are zero", empty))
	}
	sum := func(sums, spectrum []float64) {
		axes.MarkMissing(spectrum)
		clear(sums)
		for bin, channels := range members {
			for _, channel := range channels {
				sums[bin] += spectrum[channel]
			}
		}
	}
	loss, err := c.lossBy(sum, len(bins))
	if err != nil {
		return nil, err
	}
	info.Notes = slices.Concat(info.Notes, loss.Notes())
	return c.converted(info, sum)
}

// lossBy estimates, from some of the pixels, how much of the good channels' intensity a summing leaves out.
func (c *Cube) lossBy(sum func(sums, spectrum []float64), bins int) (loss axes.Loss, _ error) {
	const sampled = 256
	spectra := c.spectraOf(c.stored)
	pixels, channels := spectra.Dims()
	spectrum, sums := make([]float64, channels), make([]float64, bins)
	for _, pixel := range tabular.Spread(pixels, sampled) {
		if err := spectra.ReadRows(spectrum, int(pixel)); err != nil {
			return loss, err
		}
		for _, channel := range c.original.BadChannels {
			spectrum[channel] = 0
		}
		sum(sums, spectrum)
		loss.Add(floats.Sum(spectrum), floats.Sum(sums))
	}
	return loss, nil
}
