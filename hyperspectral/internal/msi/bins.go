package msi

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/fault"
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
	if s.bins, err = chooseBins(ctx, o, s); err != nil {
		return err
	}
	if s.bins != nil {
		*info = info.Binned(s.bins)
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

func (s *source) firstFilled() int {
	return slices.IndexFunc(s.spectra, func(at spectrum) bool { return at.masses.length > 0 })
}

// chooseBins returns bins that serve all of some files, or nil if those share an axis that can stay as it is.
func chooseBins(ctx context.Context, o hyperspectral.Binning, files ...*source) ([]hyperspectral.Bin, error) {
	differs := func(s *source) bool { return s.axis == nil || !slices.Equal(s.axis, files[0].axis) }
	switch {
	case len(o.Bins)+len(o.Peaks) > 0:
		return readings.ListedBins(o), nil
	case o.Width > 0 || o.PPM > 0:
		return evenBins(ctx, o, files)
	case slices.ContainsFunc(files, differs):
		return occupiedBins(ctx, files)
	}
	return nil, nil
}

func eachAxisOf(ctx context.Context, files []*source, visit func(masses []float64) bool) error {
	for _, s := range files {
		if err := s.eachAxis(ctx, visit); err != nil {
			return err
		}
	}
	return nil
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
func (s *source) eachAxis(ctx context.Context, visit func(masses []float64) bool) (err error) {
	var b buffers
	var last binaryArray
	for i, at := range s.spectra {
		if at.masses == last || at.masses.length == 0 {
			continue
		}
		last = at.masses
		if b.masses, err = b.read(b.masses, s.file, last); err != nil {
			return err
		}
		bad := slices.IndexFunc(b.masses, func(mass float64) bool { return !(mass >= 0 && mass < greatestMass) })
		if bad >= 0 {
			return fault.Malformed("spectrum %d has m/z %v", i, b.masses[bad])
		}
		if !visit(b.masses) || ctx.Err() != nil {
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
	err = s.eachAxis(ctx, func(masses []float64) bool {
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
	err = eachAxisOf(ctx, files, func(masses []float64) bool {
		lowest, highest = min(lowest, slices.Min(masses)), max(highest, slices.Max(masses))
		return true
	})
	if err != nil {
		return nil, err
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

// occupiedBins marks the finest bins that hold a point, and merges them in pairs until they are few enough.
func occupiedBins(ctx context.Context, files []*source) (bins []hyperspectral.Bin, err error) {
	g := relativeGrid(finestPPM)
	marked := make([]bool, int(g.index(greatestMass))+1)
	err = eachAxisOf(ctx, files, func(masses []float64) bool {
		for _, mass := range masses {
			marked[int(g.index(mass))] = true
		}
		return true
	})
	var occupied []int
	for i, isMarked := range marked {
		if isMarked {
			occupied = append(occupied, i)
		}
	}
	// Bins narrower than a profile's steps would each hold a point of only some files, which would then seem to differ.
	const leastPoints = 2
	var narrowest float64
	for _, s := range files {
		narrowest = max(narrowest, leastPoints*profileStep(s.axis))
	}
	for ; len(occupied) > defaultBins || g.step < narrowest; g.step *= 2 {
		for c := range occupied {
			occupied[c] /= 2
		}
		occupied = slices.Compact(occupied)
	}
	for _, i := range occupied {
		bins = append(bins, g.bin(float64(i)))
	}
	return bins, err
}
