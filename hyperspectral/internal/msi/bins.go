package msi

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/centroids"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/axes"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/readings"
)

const (
	finestPPM   = 20
	defaultBins = 8192
	// Bins in ppm count from leastMass, which one more bin reaches from zero.
	leastMass, greatestMass = 1e-3, hyperspectral.MaxMass
)

// chooseChannels decides what the channels are, and describes them in info.
func (s *source) chooseChannels(ctx context.Context, o hyperspectral.Binning, info *hyperspectral.Info) (err error) {
	info.LabelKind = "m/z"
	wasFound := func(b hyperspectral.Bin) bool { return b.Anchor || b.Spread }
	s.hasAskedBins = readings.ChoosesBins(o) || len(o.Bins) > 0 && !slices.ContainsFunc(o.Bins, wasFound)
	if s.bins, err = chooseBins(ctx, o, s); err != nil {
		return err
	}
	if s.bins != nil {
		*info = info.Binned(s.bins)
		if err := s.correctMasses(ctx, info); err != nil {
			return err
		}
	} else {
		first := s.spectra[s.firstFilled()]
		kind := first.intensities.kind
		if slices.ContainsFunc(s.spectra, func(at spectrum) bool { return at.intensities.kind != kind }) {
			kind = dtype.Float64
		}
		info.Channels, info.Type, info.Labels = len(s.axis), string(kind), reader.Labels(s.axis, first.masses.kind)
	}
	s.channels = info.Channels
	return nil
}

// Rebin serves Cube.Conform. The result shares the file.
func (s *source) Rebin(
	ctx context.Context, bins []hyperspectral.Bin, info *hyperspectral.Info,
) (hyperspectral.Source, error) {
	if s.hasAskedBins {
		return nil, nil
	}
	info.MassShift = nil
	info.Notes = slices.DeleteFunc(info.Notes, func(note string) bool { return slices.Contains(s.notes, note) })
	rebinned := &source{file: s.file, spectra: s.spectra, grid: s.grid, axis: s.axis}
	if err := rebinned.chooseChannels(ctx, hyperspectral.Binning{Bins: bins}, info); err != nil {
		return nil, err
	}
	loss, err := rebinned.loss()
	if err != nil {
		return nil, err
	}
	rebinned.note(info, loss.Notes()...)
	return rebinned, nil
}

func (s *source) note(info *hyperspectral.Info, notes ...string) {
	s.notes, info.Notes = append(s.notes, notes...), append(info.Notes, notes...)
}

func (s *source) firstFilled() int {
	return slices.IndexFunc(s.spectra, func(at spectrum) bool { return at.masses.length > 0 })
}

// needBins is false if each file has one axis: the first one's, or a grid that can be resampled onto it.
func needBins(files []*source) bool {
	return slices.ContainsFunc(files, func(s *source) bool {
		first := files[0].axis
		return s.axis == nil || !slices.Equal(s.axis, first) && axes.NewResampling(s.axis, first) == nil
	})
}

// chooseBins returns bins that serve all of some files, or nil if they need none.
func chooseBins(ctx context.Context, o hyperspectral.Binning, files ...*source) ([]hyperspectral.Bin, error) {
	switch {
	case len(o.Bins)+len(o.Peaks) > 0:
		return readings.ListedBins(o), nil
	case o.Width > 0 || o.PPM > 0:
		return evenBins(ctx, o, files)
	case needBins(files):
		return followingBins(ctx, files)
	}
	return nil, nil
}

// profileStep returns the widest relative step of an axis that samples a profile evenly, or 0 for a list of peaks.
func profileStep(axis []float64) (widest float64) {
	const even, widestInDa = 0.05, 0.25
	regular := 0
	for i := 2; i < len(axis); i++ {
		step, before := axis[i]-axis[i-1], axis[i-1]-axis[i-2]
		if step < widestInDa && math.Abs(step-before) < even*step {
			regular++
			widest = max(widest, step/max(axis[i], axis[len(axis)/10]))
		}
	}
	if 2*regular < len(axis) {
		return 0
	}
	return widest
}

// eachAxis visits the spectra's m/z arrays, skipping repeats of the one before, until visit returns false.
func (s *source) eachAxis(ctx context.Context, visit func(spectrum int, masses []float64) bool) (err error) {
	var b buffers
	var last binaryArray
	for i, at := range s.spectra {
		if at.masses == last || at.masses.length == 0 {
			continue
		}
		last = at.masses
		if b.masses, err = s.readMasses(&b, b.masses, i); err != nil {
			return err
		}
		if !visit(i, b.masses) || ctx.Err() != nil {
			break
		}
	}
	return ctx.Err()
}

// sharedAxis returns nil unless all the spectra have the same m/z values, as even "processed" ones may.
func (s *source) sharedAxis(ctx context.Context, first binaryArray) (axis []float64, err error) {
	differs := func(at spectrum) bool { return at.masses.length != first.length && at.masses.length > 0 }
	if slices.ContainsFunc(s.spectra, differs) {
		return nil, nil
	}
	err = s.eachAxis(ctx, func(_ int, masses []float64) bool {
		if axis == nil {
			axis = slices.Clone(masses)
		} else if !slices.Equal(axis, masses) {
			axis = nil
		}
		return axis != nil
	})
	return axis, err
}

// A grid numbers bins that tile all masses.
type grid struct {
	step     float64
	relative bool // the step is in the mass's logarithm
}

func relativeGrid(ppm float64) grid { return grid{math.Log1p(ppm * 1e-6), true} }

// edge returns where bin i starts.
func (g grid) edge(i float64) float64 {
	switch {
	case !g.relative:
		return (i - 0.5) * g.step
	case i == 0:
		return 0
	}
	return leastMass * math.Exp(i*g.step)
}

func (g grid) bin(i float64) hyperspectral.Bin {
	b := hyperspectral.Bin{Low: g.edge(i), Centre: i * g.step, High: g.edge(i + 1)}
	if g.relative {
		b.Centre = (b.Low + b.High) / 2
	}
	return b
}

// index agrees with edge even where rounding would not.
func (g grid) index(mass float64) float64 {
	place := mass/g.step + 0.5
	if g.relative {
		place = math.Log(max(mass/leastMass, 1)) / g.step
	}
	i := math.Floor(place)
	switch {
	case place-i > 1e-4 && place-i < 1-1e-4:
	case mass < g.edge(i):
		i--
	case mass >= g.edge(i+1):
		i++
	}
	return i
}

func evenBins(ctx context.Context, o hyperspectral.Binning, files []*source) (bins []hyperspectral.Bin, err error) {
	lowest, highest := math.Inf(1), 0.0
	for _, s := range files {
		err := s.eachAxis(ctx, func(_ int, masses []float64) bool {
			lowest, highest = min(lowest, slices.Min(masses)), max(highest, slices.Max(masses))
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	g := grid{step: o.Width}
	if o.PPM > 0 {
		g = relativeGrid(o.PPM)
	}
	first, last := g.index(lowest), g.index(highest)
	if !(last-first < hyperspectral.MaxBins && last < 1e11) {
		return nil, fmt.Errorf("bins that narrow, from m/z %g to %g, would be more than the limit of %d",
			lowest, highest, hyperspectral.MaxBins)
	}
	for i := first; i <= last; i++ {
		bins = append(bins, g.bin(i))
	}
	return bins, nil
}

// followingBins returns a bin for each peak of centroided files, and fixed bins for all other points.
func followingBins(ctx context.Context, files []*source) ([]hyperspectral.Bin, error) {
	peaks, profileStep, err := peakBins(ctx, files)
	if err != nil {
		return nil, err
	}
	g := relativeGrid(finestPPM)
	occupied, err := occupiedPlots(ctx, files, peaks, g)
	if err != nil {
		return nil, err
	}
	// Bins narrower than a profile's steps would each hold a point of only some spectra, which would then seem to differ.
	// Those that are already very wide are parted by peaks, and merging would not make them fewer.
	const leastPoints, veryWide = 2, 0.01
	for len(peaks)+len(occupied) > defaultBins && g.step < veryWide || g.step < leastPoints*profileStep {
		for c := range occupied {
			occupied[c].index /= 2
		}
		occupied, g.step = slices.Compact(occupied), 2*g.step
	}
	bins := slices.Clone(peaks)
	for _, p := range occupied {
		bin := p.bin(g, peaks)
		bin.Spread = profileStep > 0
		bins = append(bins, bin)
	}
	slices.SortFunc(bins, func(a, b hyperspectral.Bin) int { return cmp.Compare(a.Low, b.Low) })
	return bins, nil
}

// A plot is the part of a grid's bin that lies after a number of peaks, and before the next.
type plot struct{ index, peaksBefore int }

func (p plot) bin(g grid, peaks []hyperspectral.Bin) hyperspectral.Bin {
	b := g.bin(float64(p.index))
	if p.peaksBefore > 0 {
		b.Low = max(b.Low, peaks[p.peaksBefore-1].High)
	}
	if p.peaksBefore < len(peaks) {
		b.High = min(b.High, peaks[p.peaksBefore].Low)
	}
	b.Centre = (b.Low + b.High) / 2
	return b
}

// occupiedPlots aligns the files to the peaks, and returns in order the plots that then hold a point.
// The grid's bins are narrower than any run of peaks, so each has only one plot.
func occupiedPlots(ctx context.Context, files []*source, peaks []hyperspectral.Bin, g grid) ([]plot, error) {
	marks := make([]uint16, int(g.index(2*greatestMass))+1) // one more than a plot's peaksBefore
	mark := func(masses []float64, shift float64) {
		passed, scale := 0, 1/(1+shift)
		for _, mass := range masses {
			mass *= scale
			for passed < len(peaks) && mass >= peaks[passed].High {
				passed++
			}
			if passed == len(peaks) || mass < peaks[passed].Low {
				marks[int(g.index(mass))] = uint16(passed + 1)
			}
		}
	}
	for _, s := range files {
		if err := s.align(ctx, centroids.AnchorsOf(peaks), mark); err != nil {
			return nil, err
		}
	}
	var occupied []plot
	for i, mark := range marks {
		if mark > 0 {
			occupied = append(occupied, plot{i, int(mark) - 1})
		}
	}
	return occupied, nil
}
