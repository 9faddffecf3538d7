// Package peaks finds the peaks of a cube's spectra, with nothing to tune.
//
// A [Profile] holds the mean spectrum, and the skyline: each channel's third highest value. [Pick]
// takes what stands above the local noise in either, so a peak that is strong in only three pixels
// is kept, and a spike in one is not. A table of peaks is left whole.
//
// Both spectra are smoothed to the usual width of a peak, and their baseline is subtracted. A peak must be 4.5 times
// the local noise above the baseline in the mean, or 8 times in the skyline. The mean is searched again at 3, 9 and
// 27 times the usual width, for the broad peaks of heavy ions; anything wider than a twentieth of its m/z is
// baseline. Labels that are unevenly spaced, or are unit masses, mean a table of peaks. A missing or fill value is
// ignored in picking, and makes its peak missing in that pixel.
package peaks

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"sort"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/sheet"
)

// A Peak is a stretch of the axis to sum.
type Peak struct {
	// Bin has as its Centre the highest point of the cube's own axis, if there is one, and else the Centroid.
	hyperspectral.Bin
	// Centroid is the middle of the peak's upper half.
	Centroid float64
	// Width is the full width at half the height.
	Width float64
	// Height is that of the mean spectrum, and SignalToNoise that above the baseline, of whichever showed the peak.
	Height, SignalToNoise float64
	// Rare is set if the mean spectrum does not show the peak, but a few pixels do.
	Rare bool
}

// Picked is the peaks of one or more cubes, with the profiles that they were found in.
type Picked struct {
	Profiles []*Profile
	// Peaks ascend, and do not overlap.
	Peaks []Peak
}

// Pick finds each profile's peaks, and joins those that coincide.
func Pick(profiles ...*Profile) (*Picked, error) {
	var found []Peak
	for _, p := range profiles {
		if p == nil || len(p.tallies) != len(p.Axis) {
			return nil, errors.New("a profile must come from ProfileOf or ProfileOfScattered")
		}
		found = joined(found, p.peaks())
	}
	if len(found) == 0 {
		return nil, errors.New("no peak stands above the noise")
	}
	for i := 1; i < len(found); i++ {
		if before := &found[i-1]; before.High > found[i].Low {
			border := min(max((before.High+found[i].Low)/2, math.Nextafter(before.Centre, math.Inf(1))), found[i].Centre)
			before.High, found[i].Low = border, border
		}
	}
	return &Picked{profiles, found}, nil
}

// joined adds peaks to a sorted list. One that lies within a listed one's width, or the reverse, widens that instead.
func joined(listed, more []Peak) []Peak {
	all := slices.Clone(listed)
	for _, p := range more {
		after := sort.Search(len(listed), func(i int) bool { return listed[i].Centre >= p.Centre })
		nearest := min(after, len(listed)-1)
		if after > 0 && p.Centre-listed[after-1].Centre < math.Abs(listed[nearest].Centre-p.Centre) {
			nearest = after - 1
		}
		if nearest < 0 || math.Abs(listed[nearest].Centre-p.Centre) >= sameWithin*max(p.Width, listed[nearest].Width) {
			all = append(all, p)
			continue
		}
		same := &all[nearest]
		same.Low, same.High, same.Rare = min(same.Low, p.Low), max(same.High, p.High), same.Rare && p.Rare
		same.Height, same.SignalToNoise = max(same.Height, p.Height), max(same.SignalToNoise, p.SignalToNoise)
	}
	slices.SortFunc(all, func(a, b Peak) int { return cmp.Compare(a.Centre, b.Centre) })
	return all
}

// sameWithin is the distance, in widths, below which two peaks could not be told apart.
const sameWithin = 0.85

// Bins returns the peaks as a Binning takes them.
func (p *Picked) Bins() []hyperspectral.Bin {
	bins := make([]hyperspectral.Bin, len(p.Peaks))
	for i, peak := range p.Peaks {
		bins[i] = peak.Bin
	}
	return bins
}

func (p *Picked) String() string {
	if !slices.ContainsFunc(p.Profiles, func(p *Profile) bool { return p.table == nil }) && len(p.Profiles) > 0 {
		return fmt.Sprintf("The spectra are lists of peaks already, and %d peaks were kept", len(p.Peaks))
	}
	rare := 0
	for _, peak := range p.Peaks {
		if peak.Rare {
			rare++
		}
	}
	return fmt.Sprintf("%d peaks were picked, %d of them strong in only a few pixels", len(p.Peaks), rare)
}

// WriteCSV writes a row for each peak. Its place is headed m/z on any axis, so that cubefile.LoadPeaks reads it back.
func (p *Picked) WriteCSV(w io.Writer) error {
	out := sheet.NewCSV(w, "m/z", "low", "high", "centroid", "width", "height", "signal_to_noise", "rare", "anchor")
	for _, peak := range p.Peaks {
		out.Row([]float64{peak.Centre, peak.Low, peak.High, peak.Centroid}, fmt.Sprintf("%.4g", peak.Width),
			fmt.Sprintf("%.6g", peak.Height), fmt.Sprintf("%.3g", peak.SignalToNoise), peak.Rare, peak.Anchor)
	}
	return out.Flush()
}
