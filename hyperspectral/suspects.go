package hyperspectral

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/pixelgrid"
	"github.com/somrpm/somrpm/internal/tabular"
)

// Spikes and hot pixels are told from the sample in one way. What lies far beyond the ordinary is suspect. It is the
// sample if it is part of a larger patch than chance would make of such suspects, or if it repeats across the image.
const (
	// A suspect lies this many times further out than ordinary values or pixels do. On real cubes the furthest
	// pixel is up to 4 times, and hot pixels that spoil a map are above 50.
	farRatio = 8
	// A neighbour is like a suspect if it departs in the same way, by this share as much.
	likeShare = 0.1
	// fewestRepeats of a suspect, itself included, make it the sample.
	fewestRepeats = 3
)

// An examiner reads single pixels of a cube that is being inspected, and keeps its first error.
type examiner struct {
	*inspection
	ctx context.Context
	err error
}

// spectrum returns a pixel's used channels.
func (e *examiner) spectrum(pixel int) []float64 {
	spectrum := make([]float64, e.cube.Channels)
	if e.err == nil {
		e.err = cmp.Or(e.ctx.Err(), e.cube.stored.ReadRows(spectrum, pixel))
	}
	repair(spectrum, pixel, e.spikes)
	return tabular.Pick(spectrum, e.used)
}

func (in *inspection) hasValues(pixel int) bool {
	return in.states[pixel] == sound || in.states[pixel] == incomplete
}

// neighbours returns those of a pixel that have values.
func (in *inspection) neighbours(pixel int) []int {
	all := pixelgrid.Neighbours(in.cube.Shape, nil, pixel)
	return slices.DeleteFunc(all, func(other int) bool { return !in.hasValues(other) })
}

// isSmallPatch reports whether a pixel and those like it that are joined to it are no more than some number.
func (in *inspection) isSmallPatch(pixel, most int, isLike func(other int) bool) bool {
	patch, seen := []int{pixel}, map[int]bool{pixel: true}
	for i := 0; i < len(patch); i++ {
		for _, other := range in.neighbours(patch[i]) {
			if !seen[other] && isLike(other) {
				if patch = append(patch, other); len(patch) > most {
					return false
				}
			}
			seen[other] = true
		}
	}
	return true
}

// largestByChance returns the size of the largest patch that so many scattered suspects are likely to form.
func (in *inspection) largestByChance(suspects int) int {
	const unlikely, largest = 0.05, 32
	touching := math.Pow(3, float64(len(in.cube.Shape))) - 1
	growth := touching * float64(suspects) / float64(in.cube.original.Measured())
	size := 1
	for expected := float64(suspects) * growth; expected > unlikely && size < largest; expected *= growth {
		size++
	}
	return size
}

// inSmallPatches calls find with ever larger patches, from a least size, until
// chance would make no larger one of the suspects that it counts.
func (in *inspection) inSmallPatches(least int, find func(most int) (suspects int, _ error)) error {
	for most := least; ; {
		suspects, err := find(most)
		if err != nil || in.largestByChance(suspects) <= most {
			return err
		}
		most = in.largestByChance(suspects)
	}
}

// examine calls a function for each of some pixels, concurrently, and joins its results in their order.
func examine[T any](ctx context.Context, in *inspection, pixels []int, each func(*examiner, int) []T) ([]T, error) {
	const pixelsPerTask = 64
	found := make([][]T, (len(pixels)+pixelsPerTask-1)/pixelsPerTask)
	err := parallel.Ranges(ctx, parallel.Workers(ctx), len(pixels), pixelsPerTask, func(_, from, to int) error {
		e, task := &examiner{inspection: in, ctx: ctx}, from/pixelsPerTask
		for _, pixel := range pixels[from:to] {
			found[task] = append(found[task], each(e, pixel)...)
		}
		return e.err
	})
	return slices.Concat(found...), err
}

// pixelsWhere lists those that have values and pass a test.
func (in *inspection) pixelsWhere(passes func(pixel int) bool) (pixels []int) {
	for pixel := range in.states {
		if in.hasValues(pixel) && passes(pixel) {
			pixels = append(pixels, pixel)
		}
	}
	return pixels
}
