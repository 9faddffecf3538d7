package modelfile

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/internal/tabular"
)

// migrateVersion1 completes a manifest that was decoded from the text of format version 1.
func (described *manifest) migrateVersion1(text []byte) error {
	var old struct {
		Cube struct {
			Reading struct {
				Reshaped bool
				Bins     []hyperspectral.Bin
				Lost     float64
			}
		}
	}
	if err := json.Unmarshal(text, &old); err != nil {
		return err
	}
	cube, reading := described.Cube, old.Cube.Reading
	cube.Reading.Binning.Bins = reading.Bins
	if reading.Reshaped {
		cube.Reading.Shape = slices.Clone(cube.Shape)
	}
	if reading.Lost >= 0.01 {
		cube.Notes = []string{fmt.Sprintf("%.0f%% of the intensity falls in no bin", 100*reading.Lost)}
	}
	described.Fingerprint.Version = 1

	if steps := described.Preprocessing; len(steps) > 0 && len(cube.BadChannels) > 0 {
		dropsOnlyBad := len(steps[0].Channels)+len(cube.BadChannels) == cube.Channels
		steps[0].Automatic = dropsOnlyBad && !slices.ContainsFunc(cube.BadChannels, steplist.Keeps(steps[:1]))
	}
	for _, layout := range described.RPM {
		described.SOM.Fingerprint = layout.Fingerprint
	}
	for i, region := range described.Regions {
		region.ID, region.Transferred = i+1, len(region.Shapes) == 0
		described.SOM.Fingerprint = region.Fingerprint
	}
	return nil
}

// HasVersion1Fingerprint also tries the values as version 1 read an ENVI file's: with zero for whatever is unusable.
func HasVersion1Fingerprint(ctx context.Context, cube *hyperspectral.Cube, fingerprint string) (bool, error) {
	info := cube.Info()
	bad := info.BadChannels
	info.BadChannels = nil
	stored, err := cube.WithInfo(info)
	if err != nil {
		return false, err
	}
	spectra, err := stored.Spectra()
	if err != nil {
		return false, err
	}
	found, err := version1Fingerprint(ctx, spectra)
	if err != nil || found == fingerprint || len(bad) == 0 {
		return found == fingerprint, err
	}
	found, err = version1Fingerprint(ctx, tabular.Transform(spectra, info.Channels, func(spectrum []float64) []float64 {
		for _, c := range bad {
			if !tabular.Usable(spectrum[c]) {
				spectrum[c] = 0
			}
		}
		return spectrum
	}))
	return found == fingerprint, err
}

func version1Fingerprint(ctx context.Context, spectra hyperspectral.Source) (string, error) {
	const runValues = 1 << 16 // a part of the format: each run of spectra has its own checksum
	samples, channels := spectra.Dims()
	run := max(runValues/channels, 1)
	sums, buffers := make([]byte, 4*(samples/run+1)), make([][]float64, parallel.Workers(ctx))
	err := parallel.Ranges(ctx, len(buffers), samples, run, func(worker, from, to int) error {
		size := (to - from) * channels
		buffers[worker] = slices.Grow(buffers[worker][:0], size)[:size]
		if err := spectra.ReadRows(buffers[worker], from); err != nil {
			return err
		}
		binary.LittleEndian.PutUint32(
			sums[4*(from/run):],
			crc32.Checksum(dtype.Bytes(buffers[worker]), crc32.MakeTable(crc32.Castagnoli)),
		)
		return nil
	})
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(fmt.Appendf(sums, "%d %d", samples, channels))
	return hex.EncodeToString(digest[:16]), nil
}
