// Package readings works out what a hyperspectral.Reading asks of a file.
package readings

import (
	"cmp"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/pixelgrid"
)

// Like fills in what was not given, so that a file is read as an earlier cube was: into the
// same bins and, if the file has that cube's Name, from the same variable or scans, and into the same shape.
func Like(r hyperspectral.Reading, earlier hyperspectral.Info, name string) hyperspectral.Reading {
	if !ChoosesBins(r.Binning) && len(r.Binning.Bins) == 0 {
		r.Binning.Bins = earlier.Reading.Binning.Bins
	}
	if name != earlier.Name {
		return r
	}
	r.Variable, r.Scans = cmp.Or(r.Variable, earlier.Reading.Variable), cmp.Or(r.Scans, earlier.Reading.Scans)
	r.Axes = cmp.Or(r.Axes, earlier.Reading.Axes)
	r.NoSidecarMask = r.NoSidecarMask || earlier.Reading.NoSidecarMask
	if r.Shape == nil {
		r.Shape = earlier.Reading.Shape
	}
	return r
}

// ChoosesBins reports whether there is a width or a list of peaks.
func ChoosesBins(b hyperspectral.Binning) bool { return b.Width != 0 || b.PPM != 0 || len(b.Peaks) > 0 }

// ListedBins returns the Bins, or those round the Peaks. Without either, the bins depend on the file.
func ListedBins(b hyperspectral.Binning) []hyperspectral.Bin {
	if len(b.Peaks) == 0 {
		return slices.Clone(b.Bins)
	}
	peaks := slices.Compact(slices.Sorted(slices.Values(b.Peaks)))
	bins := make([]hyperspectral.Bin, len(peaks))
	for c, mass := range peaks {
		half := cmp.Or(b.Width, b.PPM*1e-6*mass, 1) / 2
		bins[c] = hyperspectral.Bin{Low: mass - half, Centre: mass, High: mass + half}
		if c > 0 && bins[c].Low < bins[c-1].High {
			bins[c].Low = (peaks[c-1] + mass) / 2
			bins[c-1].High = bins[c].Low
		}
	}
	return bins
}

// Override returns a description with the Reading's LabelList, LabelKind and pixel sides, where it has any.
func Override(r hyperspectral.Reading, info hyperspectral.Info) hyperspectral.Info {
	if len(r.LabelList) > 0 {
		info.Labels = r.LabelList
	}
	if len(info.Labels) > 0 {
		info.LabelKind = cmp.Or(info.LabelKind, r.LabelKind)
	}
	sides := pixelgrid.Sides{Width: r.PixelSize, Height: r.PixelHeight, Depth: r.PixelDepth}
	sides.Replace(&info.PixelSize, &info.PixelHeight, &info.PixelDepth)
	return info
}
