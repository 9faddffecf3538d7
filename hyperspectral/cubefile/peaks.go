package cubefile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/msi"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
	"github.com/somrpm/somrpm/hyperspectral/peaks"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/readings"
	"github.com/somrpm/somrpm/internal/tabular"
)

func (p Path) isIMZML() bool { return reader.HasExtension(string(p), ".imzml", ".ibd") }

// isSummedAfterReading is for peaks in a file of fixed channels. An imzML file is binned as it is read.
func (p Path) isSummedAfterReading(how hyperspectral.Reading) bool {
	return !p.isIMZML() && len(how.Binning.Peaks)+len(how.Binning.Bins) > 0
}

// splitAtSumming parts a Reading into what gives the file's own channels, and what describes their sums.
func splitAtSumming(how hyperspectral.Reading) (before, after hyperspectral.Reading) {
	before = how
	before.Binning = hyperspectral.Binning{}
	if len(how.LabelList) == len(readings.ListedBins(how.Binning)) {
		before.LabelList, after.LabelList = nil, how.LabelList
	}
	return before, after
}

// isSummedAlready reports whether a cube is one that was saved with these bins.
func isSummedAlready(info hyperspectral.Info, binning hyperspectral.Binning) bool {
	if len(binning.Bins) != info.Channels {
		return false
	}
	axis, _ := info.Axis() // without one, the count is all there is to go by
	return tabular.EachWithin(axis, func(c int) (low, high float64) { return binning.Bins[c].Low, binning.Bins[c].High })
}

func (p Path) openSummed(ctx context.Context, how hyperspectral.Reading) (*hyperspectral.Cube, error) {
	if err := how.Binning.Check(); err != nil {
		return nil, err
	}
	before, after := splitAtSumming(how)
	whole, err := p.Open(ctx, before)
	if err != nil {
		return nil, err
	}
	summed := whole
	if !isSummedAlready(whole.Info(), how.Binning) {
		if summed, err = whole.SumBins(readings.ListedBins(how.Binning)); err != nil {
			return nil, errors.Join(fault.Named(string(p), err), whole.Close())
		}
	}
	return summed.WithInfo(readings.Override(after, summed.Info()))
}

func (p Path) describeSummed(ctx context.Context, how hyperspectral.Reading) (hyperspectral.Info, error) {
	before, after := splitAtSumming(how)
	info, err := p.Describe(ctx, before)
	if err := cmp.Or(how.Binning.Check(), err); err != nil {
		return info, err
	}
	if !isSummedAlready(info, how.Binning) {
		if _, err := info.Axis(); err != nil {
			return info, fault.Named(string(p), err)
		}
		info = info.Binned(readings.ListedBins(how.Binning))
	}
	return readings.Override(after, info), nil
}

// PickPeaks finds the peaks of some files. Give their Bins to a Reading to sum them. Of this Reading's Binning,
// nothing applies.
func (paths Paths) PickPeaks(ctx context.Context, how hyperspectral.Reading) (*peaks.Picked, error) {
	bins, err := msi.PeakBins(ctx, how.Scans, paths.spectrometry()...)
	if err != nil {
		return nil, err
	}
	profiles := make([]*peaks.Profile, len(paths))
	for i, path := range paths {
		if how.Binning = (hyperspectral.Binning{}); Path(path).isIMZML() {
			how.Binning.Bins = bins
		}
		if profiles[i], err = Path(path).profile(ctx, how); err != nil {
			return nil, err
		}
	}
	return peaks.Pick(profiles...)
}

func (p Path) profile(ctx context.Context, how hyperspectral.Reading) (*peaks.Profile, error) {
	cube, err := p.Open(ctx, how)
	if err != nil {
		return nil, err
	}
	defer cube.Close()
	info := cube.Info()
	if isScattered := p.isIMZML() && how.Binning.Bins == nil && info.Reading.Binning.Bins != nil; !isScattered {
		profile, err := peaks.ProfileOf(ctx, cube)
		return profile, fault.Named(string(p), err)
	}
	return peaks.ProfileOfScattered(info, func(visit func(masses, intensities []float64)) error {
		return msi.EachSpectrum(ctx, string(p), how.Scans, visit)
	})
}

// LoadPeaks returns a Binning with the peaks of a text or CSV file, each as wide as the given one's Width or PPM.
// With neither, a table that has the columns m/z, low and high, as peaks.csv does, gives their bounds too.
func LoadPeaks(path string, binning hyperspectral.Binning) (_ hyperspectral.Binning, err error) {
	binning.Peaks, binning.Bins = nil, nil
	if !readings.ChoosesBins(binning) {
		if binning.Bins, err = loadBins(path); err != nil || binning.Bins != nil {
			return binning, err
		}
	}
	binning.Peaks, err = loadMasses(path)
	return binning, err
}

// loadBins returns nil for a file without the columns m/z, low and high.
func loadBins(path string) (bins []hyperspectral.Bin, err error) {
	rows, err := readTable(path, 0)
	if err != nil {
		return nil, fault.Named(path, err)
	}
	if len(rows) == 0 {
		return nil, fault.Named(path, errors.New("it has no values"))
	}
	anchor := slices.Index(rows[0], "anchor")
	columns := []int{slices.Index(rows[0], "low"), slices.Index(rows[0], "m/z"), slices.Index(rows[0], "high")}
	if slices.Contains(columns, -1) {
		return nil, nil
	}
	for i, row := range rows[1:] {
		var bin hyperspectral.Bin
		for j, field := range []*float64{&bin.Low, &bin.Centre, &bin.High} {
			if columns[j] >= len(row) || !isNumber(row[columns[j]]) {
				return nil, fault.Named(path, fmt.Errorf("peak %d has no number under %q", i+1, rows[0][columns[j]]))
			}
			*field, _ = strconv.ParseFloat(row[columns[j]], 64)
		}
		bin.Anchor = anchor >= 0 && anchor < len(row) && strings.EqualFold(row[anchor], "true")
		bins = append(bins, bin)
	}
	slices.SortFunc(bins, func(a, b hyperspectral.Bin) int { return cmp.Compare(a.Low, b.Low) })
	return bins, fault.Named(path, hyperspectral.Binning{Bins: bins}.Check())
}
