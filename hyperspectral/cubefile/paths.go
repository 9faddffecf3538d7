package cubefile

import (
	"context"
	"errors"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/msi"
)

// Paths are the files of several cubes. They are hyperspectral.Inputs.
type Paths []string

// OpenAll opens each as a Path, but gives imzML files one mass axis, and has the rest Conform to the first with labels.
func (paths Paths) OpenAll(ctx context.Context, how hyperspectral.Reading) (cubes hyperspectral.Cubes, err error) {
	shared, err := paths.sharedReading(ctx, how)
	if err != nil {
		return nil, err
	}
	var standard hyperspectral.Info
	for _, path := range paths {
		own := how
		if Path(path).isIMZML() {
			own = shared
		}
		cube, err := Path(path).Open(ctx, own)
		if err != nil {
			return nil, errors.Join(err, cubes.Close())
		}
		if len(standard.Labels) == 0 {
			standard = cube.Info()
		}
		conformed, err := cube.Conform(ctx, standard)
		if err != nil {
			return nil, errors.Join(err, cube.Close(), cubes.Close())
		}
		cubes = append(cubes, conformed)
	}
	return cubes, nil
}

// sharedReading returns the Reading of the imzML files.
func (paths Paths) sharedReading(ctx context.Context, how hyperspectral.Reading) (hyperspectral.Reading, error) {
	spectrometry := paths.spectrometry()
	if len(spectrometry) < 2 || len(how.Binning.Peaks) > 0 {
		return how, nil
	}
	bins, err := msi.SharedBins(ctx, how, spectrometry...)
	how.Binning = hyperspectral.Binning{Bins: bins}
	return how, err
}

// spectrometry returns the imzML files.
func (paths Paths) spectrometry() []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !Path(path).isIMZML() })
}
