// Package imzml reads mass spectrometry images in imzML: an XML file beside a binary .ibd.
//
// Spectra that share an m/z axis are read as they are. Others are summed into common bins: centroids
// into bins that follow their peaks, once their drift is corrected. Pixels with no spectrum are masked.
//
// Positions count from 1, unless the file has a 0. If they start beyond 100, and beyond twice the image's extent,
// they are stage coordinates, and the margin is cropped. A spectrum with no peaks is zeros. Offsets that overflowed
// 32 bits are repaired, and stated checksums are ignored, since good files have wrong ones. Damage inside a
// compressed spectrum shows when that is first read.
//
// Bins of a width in Da are centred on its multiples. Those around listed peaks end at most half way to the next. In
// default bins, a profile's point near an edge is shared between two, and thousands of peaks can take the count past
// 8,192.
//
// Drift is corrected as follows:
//  1. Up to 50 common peaks with no close neighbour become anchors. They are found in a sample of every file's
//     spectra.
//  2. A spectrum's shift is its median offset from the anchors. If fewer than three agree, it takes the shift of the
//     spectrum before it.
//  3. The corrected masses are counted in cells as wide as an anchor's scatter, and at least 1 ppm. A peak is a
//     cluster of at least three points, too dense to be stray ones. Two peaks 8 ppm apart, measured to 1 ppm, stay
//     two.
//
// In report.json, the low and high of a mass_shift exclude 2% of the pixels at each end.
package imzml

import (
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/msi"
	"github.com/somrpm/somrpm/hyperspectral/internal/reader"
)

// Format reads the cube of an .imzML file or of its .ibd. Describe reads the XML and the m/z axes, but no intensities.
func Format() hyperspectral.Format {
	return reader.Format{Parse: msi.Parse, HasBins: true, IsPair: true}
}
