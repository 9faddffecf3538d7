// Package masks derives the sets of pixels that a cube's description implies.
package masks

import (
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/pixelgrid"
)

// Placed returns the pixels that a model gives a neuron, or nil for all: the unmasked, the incomplete and the outliers.
func Placed(info hyperspectral.Info) *hyperspectral.Mask {
	if left := info.LeftOut; left != nil {
		return union(info.Mask, left.Incomplete, left.Outliers)
	}
	return info.Mask
}

// BeforeScreening returns the mask that a cube had before Screen.
func BeforeScreening(info hyperspectral.Info) *hyperspectral.Mask {
	if left := info.LeftOut; left != nil {
		return union(Placed(info), left.NoData)
	}
	return info.Mask
}

// union adds what screening took from a mask back to it. It returns nil for all the pixels.
func union(mask *hyperspectral.Mask, taken ...*hyperspectral.Mask) *hyperspectral.Mask {
	taken = slices.DeleteFunc(taken, func(pixels *hyperspectral.Mask) bool { return pixels.Count() == 0 })
	if mask == nil || len(taken) == 0 {
		return mask
	}
	all := hyperspectral.NewMask(mask.Shape(), func(pixel int) bool {
		hasIt := func(pixels *hyperspectral.Mask) bool { return pixels.Has(pixel) }
		return mask.Has(pixel) || slices.ContainsFunc(taken, hasIt)
	})
	if all.Count() == all.Shape().Pixels() {
		return nil
	}
	return all
}

// Reshape returns a vector of an image's pixels in that image's shape, as Cube.WithMask takes it, and any other
// mask as it is.
func Reshape(mask *hyperspectral.Mask, shape hyperspectral.Shape) *hyperspectral.Mask {
	if filled := pixelgrid.Fill(shape, mask.Shape(), mask.Has); filled != nil {
		return hyperspectral.NewMask(shape, filled)
	}
	return mask
}
