// Package denoise estimates the signal in a noisy cube, with nothing to tune.
//
// Each channel is scaled by its noise. The spectral directions that stand above that noise are kept,
// which turns the cube into a few images. Those are filtered in overlapping blocks: first with gains
// that the whole image shares, and then with each block's own, along its own directions, so that
// edges stay sharp. Specks of counts that are too faint alone are pooled with their like.
// Last, any measured value that noise cannot explain is put back.
//
// An estimate holds those images alone, and the same cube gives the same one with any number of threads.
//
// Values are treated as counts, whose variance follows their level, if none is negative and a fifth are zero.
// Otherwise the noise is what neither adjacent pixels nor the other channels predict. A block is 12×12 pixels, or
// 8×8×4 in a volume. The cube is read three times, or a few more for counts. The estimate scales with the cube's
// units, and an applied model looks for the new cube's own directions, so that new material survives.
package denoise

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A Cube is spectra on a grid.
type Cube struct {
	// Source has a row for every pixel.
	tabular.Source
	// Shape has two or three axes, the last fastest.
	Shape []int
	// Has picks the pixels that were measured. The others are estimated from their surroundings.
	Has func(pixel int) bool
}

// An Estimate is a denoised cube, as a tabular.Source. It reads from the cube only where it puts values back.
type Estimate struct {
	cube     Cube
	noise    noise
	space    subspace
	images   images
	lone     []bool // the pixels whose counts are too unlike their neighbours' to filter, and so stay as measured
	restored []bool // those, and the pixels that have some values to put back

	specks  [][]float64 // each kind's shares of the channels
	speckOf []uint8     // each pixel's kind, from 1; nil if there are none
}

// Fit reads the cube three times, and a sample of it once. Counts take one more, and one for each kind of speck.
// The shared basis is the zero value for a cube that is alone.
func Fit(ctx context.Context, cube Cube, shared Basis) (*Estimate, error) {
	pixels, channels := cube.Dims()
	if err := budget.Require(ctx, "denoising", workingBytes(channels, parallel.Workers(ctx))); err != nil {
		return nil, err
	}
	bins, err := sumBins(ctx, cube, binSide(cube))
	if err != nil {
		return nil, err
	}
	e := &Estimate{cube: cube}
	if e.noise, err = measureNoise(ctx, cube, bins.census); err != nil {
		return nil, err
	}
	basis, err := shared.suitedTo(ctx, bins, e.noise)
	if err != nil {
		return nil, err
	}
	e.space = newSubspace(basis, e.noise)
	if err := budget.Require(ctx, "denoising", imageBytes(pixels, e.space.rank)); err != nil {
		return nil, err
	}
	if e.images, err = e.space.project(ctx, cube); err != nil {
		return nil, err
	}
	if e.lone, err = filter(ctx, e.images, cube.Has, e.space.variance); err != nil {
		return nil, err
	}
	if e.noise.gain == 0 {
		clear(e.lone) // unlike counts, these carry the full noise in every channel, so their scores serve better
	} else if err := e.findSpecks(ctx); err != nil {
		return nil, err
	}
	return e, e.findRestored(ctx)
}

// workingBytes covers the bins, the sample and the directions.
func workingBytes(channels, workers int) int64 {
	rows := 2*sampleSize(channels, mostSampled) + (4+workers)*searchedRank
	return 8 * int64(rows) * int64(kernel.Padded(channels))
}

// sampleSize returns how many spectra to hold: fewer, where they are very long.
func sampleSize(channels, most int) int {
	const mostValues, fewest = 1 << 22, 128
	return min(max(mostValues/channels, fewest), most)
}

// Dims returns the numbers of pixels and channels.
func (e *Estimate) Dims() (pixels, channels int) { return e.cube.Dims() }

// ReadRows fills dst with whole spectra, from pixel first on.
func (e *Estimate) ReadRows(dst []float64, first int) error {
	for spectrum := range slices.Chunk(dst, len(e.noise.mean)) {
		e.smooth(spectrum, first)
		if e.restored[first] {
			measured := make([]float64, len(spectrum))
			if err := e.cube.ReadRows(measured, first); err != nil {
				return err
			}
			if e.lone[first] {
				copy(spectrum, measured)
			}
			e.noise.restore(spectrum, measured)
		}
		first++
	}
	return nil
}

// smooth gives a pixel's spectrum as the filtered images have it.
func (e *Estimate) smooth(spectrum []float64, pixel int) {
	e.space.expand(spectrum, e.images.at(pixel))
	if e.noise.hasNegatives {
		return
	}
	for c, v := range spectrum {
		bits := int64(math.Float64bits(v)) // the sign is unpredictable, so it masks the value instead of branching
		spectrum[c] = math.Float64frombits(uint64(bits &^ (bits >> 63)))
	}
	if e.speckOf != nil && e.speckOf[pixel] > 0 {
		floats.ScaleTo(spectrum, floats.Sum(spectrum), e.specks[e.speckOf[pixel]-1])
	}
}

func (e *Estimate) findRestored(ctx context.Context) error {
	pixels, channels := e.Dims()
	e.restored = make([]bool, pixels)
	smoothed := kernel.NewMatrix(parallel.Workers(ctx), channels)
	return tabular.ScanRows(ctx, e.cube, smoothed.Rows, func(worker, pixel int, measured []float64) {
		if e.cube.Has(pixel) {
			e.smooth(smoothed.Row(worker), pixel)
			e.restored[pixel] = e.lone[pixel] || e.noise.restore(smoothed.Row(worker), measured)
		}
	})
}
