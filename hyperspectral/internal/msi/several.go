package msi

import (
	"cmp"
	"context"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/readings"
)

// SharedBins returns the bins that give several files one mass axis, or nil if they need none.
func SharedBins(ctx context.Context, how hyperspectral.Reading, paths ...string) ([]hyperspectral.Bin, error) {
	if err := how.Binning.Check(); err != nil {
		return nil, err
	}
	if bins := readings.ListedBins(how.Binning); len(bins) > 0 || len(paths) == 0 {
		return bins, nil
	}
	return withFiles(ctx, paths, how.Scans, func(files []*source) ([]hyperspectral.Bin, error) {
		return chooseBins(ctx, how.Binning, files...)
	})
}

// PeakBins returns a bin for each peak of centroided files, on one corrected axis. It returns nil for
// profiles, for files that are one table of peaks already, and where too few peaks are common.
func PeakBins(ctx context.Context, scans hyperspectral.Scans, paths ...string) ([]hyperspectral.Bin, error) {
	return withFiles(ctx, paths, scans, func(files []*source) ([]hyperspectral.Bin, error) {
		if !needBins(files) {
			return nil, nil
		}
		bins, _, err := peakBins(ctx, files)
		return bins, err
	})
}

func withFiles(
	ctx context.Context, paths []string, scans hyperspectral.Scans, use func([]*source) ([]hyperspectral.Bin, error),
) ([]hyperspectral.Bin, error) {
	files := make([]*source, len(paths))
	for i, path := range paths {
		s, _, err := openSpectra(ctx, path, scans)
		if err != nil {
			return nil, fault.Named(path, err)
		}
		defer s.Close()
		files[i] = s
	}
	return use(files)
}

// EachSpectrum visits a file's spectra as they are stored, each with its own m/z values. visit may not keep them.
func EachSpectrum(
	ctx context.Context, path string, scans hyperspectral.Scans, visit func(masses, intensities []float64),
) error {
	s, _, err := openSpectra(ctx, path, scans)
	if err != nil {
		return fault.Named(path, err)
	}
	defer s.Close()
	var b buffers
	for _, at := range s.spectra {
		var massErr, intensityErr error
		b.masses, massErr = b.read(b.masses, s.file, at.masses)
		b.intensities, intensityErr = b.read(b.intensities, s.file, at.intensities)
		if err := cmp.Or(massErr, intensityErr, ctx.Err()); err != nil {
			return fault.Named(path, err)
		}
		visit(b.masses, b.intensities)
	}
	return nil
}
