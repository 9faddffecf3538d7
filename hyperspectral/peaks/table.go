package peaks

import (
	"math"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/axes"
	"github.com/somrpm/somrpm/internal/readings"
	"github.com/somrpm/somrpm/internal/spectral"
	"github.com/somrpm/somrpm/internal/tabular"
)

// tableOf returns a bin for each place of the axis if those are peaks already, and else nil.
// summed has the bins that the cube was summed into, if any.
func (p *Profile) tableOf(summed []hyperspectral.Bin) []hyperspectral.Bin {
	const mostly = 0.5 // a profile may have its empty stretches left out
	followPeaks := slices.ContainsFunc(summed, func(b hyperspectral.Bin) bool { return b.Anchor })
	switch {
	case followPeaks && len(summed) == len(p.Axis):
		return summed
	case axes.Evenness(p.Axis) > mostly && !p.hasUnitMasses():
		return nil
	}
	return readings.ListedBins(hyperspectral.Binning{Peaks: p.Axis})
}

// hasUnitMasses reports whether the channels are one apart, and unrelated to their neighbours.
func (p *Profile) hasUnitMasses() bool {
	const massDefect = 0.01
	var steps []float64
	for i, place := range p.Axis[1:] {
		steps = append(steps, place-p.Axis[i])
	}
	return math.Abs(tabular.Quantile(steps, 0.5)-1) < massDefect && !spectral.IsContinuous(nil, p.Mean)
}

// tabulate takes each place of the axis for the peak of a bin, and puts zeros at the bins' ends, so that they draw so.
func (p *Profile) tabulate(bins []hyperspectral.Bin) {
	const nominalWidth = 30e-6 // of the mass, by which two tables' peaks are joined
	means, tallies := p.Mean, p.tallies
	p.Axis, p.Mean, p.tallies = nil, nil, nil
	for i, bin := range bins {
		width := min(max(nominalWidth*math.Abs(bin.Centre), nominalWidth), bin.High-bin.Low)
		p.table = append(p.table, Peak{Bin: bin, Centroid: bin.Centre, Height: means[i], Width: width})
		p.extend(bin.Low, tally{})
		p.extend(bin.Centre, tallies[i])
		p.extend(bin.High, tally{})
	}
}
