package tiffio

import (
	"io"
	"slices"
)

// IsTIFF reports whether a file starts as TIFF or BigTIFF does.
func IsTIFF(r io.ReaderAt) bool {
	var start [4]byte
	n, _ := r.ReadAt(start[:], 0) // what cannot be read is not TIFF
	return slices.Contains([]string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, string(start[:n]))
}
