// Package imzml reads mass spectrometry images in imzML: an XML file beside a binary .ibd.
//
// Spectra that share an m/z axis are read as they are. Others are summed into common bins: centroids
// into bins that follow their peaks, once their drift is corrected. Pixels with no spectrum are masked.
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
