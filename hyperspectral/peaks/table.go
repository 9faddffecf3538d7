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
	followPeaks := slices.ContainsFunc(summed, func(b hyperspectral.Bin) bool { return b.Anchor })
	switch {
	case followPeaks && len(summed) == len(p.Axis):
		return summed
	case axes.IsGrid(p.Axis) && !p.hasUnitMasses():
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

// tabled returns every channel of a table.
func (p *Profile) tabled() (peaks []Peak) {
	const nominalWidth = 30e-6 // of the mass, by which two tables' peaks are joined
	for i, bin := range p.table {
		peaks = append(peaks, Peak{
			Bin: bin, Centroid: bin.Centre, Height: p.Mean[i],
			Width: min(max(nominalWidth*math.Abs(bin.Centre), nominalWidth), bin.High-bin.Low),
		})
	}
	return peaks
}
