// Package unmixing finds each pixel's share of some pure spectra. docs/study.md gives the method.
package unmixing

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/simplex"
	"github.com/somrpm/somrpm/internal/tabular"
)

// An Unmixer holds some pure spectra.
type Unmixer struct {
	// whiten turns a measured spectrum, in place, into one in which each channel's noise is 1.
	whiten func(spectrum []float64) []float64
	// axes has a row for each of some orthonormal directions that span the whitened pure spectra.
	axes kernel.Matrix
	// blends are those of the pure spectra, along the axes.
	blends *simplex.Simplex
	// lengths has each one's. It is nil if pixels cannot be brighter or darker than a blend.
	lengths []float64
}

// reach is the length given to the pure spectra, against 1 for a pixel. With darkness as one more corner,
// their blends then take in every sum of them that could be near it.
const reach = 64

// New takes spectra as measured. If they are amounts, a pixel may be any multiple of a blend of them.
func New(pure [][]float64, whiten func([]float64) []float64, areAmounts bool) (*Unmixer, error) {
	u := &Unmixer{whiten: whiten}
	var whitened [][]float64
	for _, spectrum := range pure {
		whitened = append(whitened, whiten(slices.Clone(spectrum)))
	}
	if channels := len(whitened[0]); len(pure) > channels {
		return nil, fmt.Errorf("%d channels cannot tell %d materials apart", channels, len(pure))
	}
	u.axes = kernel.NewMatrix(len(pure), len(whitened[0]))
	for i, spectrum := range whitened {
		copy(u.axes.Row(i), spectrum)
	}
	kernel.Best().Orthonormalise(u.axes)

	var corners [][]float64
	for i, spectrum := range whitened {
		const leastNews = 1e-6
		corner := u.along(make([]float64, len(pure)), spectrum)
		length := floats.Norm(corner, 2)
		if corners = append(corners, corner); !areAmounts {
			continue
		}
		if !(math.Abs(corner[i]) > leastNews*length) {
			return nil, errors.New(
				"one of the spectra is empty, or is made up of the others, so their shares have no one answer",
			)
		}
		floats.Scale(reach/length, corner)
		u.lengths = append(u.lengths, length)
	}
	if areAmounts {
		corners = append(corners, make([]float64, len(pure)))
	}
	u.blends = simplex.New(corners)
	return u, nil
}

func (u *Unmixer) along(dst, whitened []float64) []float64 {
	for i := range dst {
		dst[i] = floats.Dot(u.axes.Row(i), whitened)
	}
	return dst
}

// A Result has values for each pixel of a cube. They are NaN where it is masked or has no signal.
type Result struct {
	// Shares has one for each pure spectrum, and they sum to 1.
	Shares []float32
	// Unexplained is the root mean square of what no blend explains, in units of the noise.
	Unexplained []float32
}

// Unmix reads a cube once. It denoises, if asked to, only the few images that the shares depend on.
func (u *Unmixer) Unmix(
	ctx context.Context, cube *hyperspectral.Cube, hasSignal func(pixel int) bool, denoise bool,
) (*Result, error) {
	count, pixels := u.axes.Rows, cube.Shape.Pixels()
	bytes := 4 * int64(2*count+1) * int64(pixels)
	if err := budget.Require(ctx, "unmixing", bytes); err != nil {
		return nil, err
	}
	ctx = budget.Reserve(ctx, bytes)
	places, squares, err := u.project(ctx, cube)
	if err != nil {
		return nil, err
	}
	if denoise && count > 1 {
		if places, err = places.Preprocess(ctx, hyperspectral.Step{Kind: hyperspectral.Denoise}); err != nil {
			return nil, err
		}
	}
	spectra, err := places.Spectra()
	if err != nil {
		return nil, err
	}
	nan := []float32{float32(math.NaN())}
	result := &Result{slices.Repeat(nan, pixels*count), slices.Repeat(nan, pixels)}
	return result, tabular.ScanRows(ctx, spectra, parallel.Workers(ctx), func(_, row int, place []float64) {
		pixel := spectra.Pixel(row)
		if !hasSignal(pixel) {
			return
		}
		shares, square := u.sharesAt(place)
		for i, share := range shares {
			result.Shares[pixel*count+i] = float32(share)
		}
		if shares != nil {
			result.Unexplained[pixel] = float32(math.Sqrt((square + float64(squares[pixel])) / float64(u.axes.Cols)))
		}
	})
}

// project returns each pixel's place along the axes, and the square of its distance from all such places.
func (u *Unmixer) project(ctx context.Context, cube *hyperspectral.Cube) (*hyperspectral.Cube, []float32, error) {
	spectra, err := cube.Spectra()
	if err != nil {
		return nil, nil, err
	}
	count := u.axes.Rows
	values, squares := make([]float32, cube.Shape.Pixels()*count), make([]float32, cube.Shape.Pixels())
	err = tabular.Scan(ctx, spectra, parallel.Workers(ctx), func(_, row int, batch []float64) {
		place := make([]float64, count)
		for spectrum := range slices.Chunk(batch, cube.Channels) {
			pixel, whitened := spectra.Pixel(row), u.whiten(spectrum)
			for i, v := range u.along(place, whitened) {
				values[pixel*count+i] = float32(v)
			}
			squares[pixel] = float32(max(floats.Dot(whitened, whitened)-floats.Dot(place, place), 0))
			row++
		}
	})
	if err != nil {
		return nil, nil, err
	}
	places, err := hyperspectral.New(values, append(slices.Clone(cube.Shape), count)...)
	if err != nil {
		return nil, nil, err
	}
	places, err = places.WithMask(cube.Mask())
	return places, squares, err
}

// sharesAt returns those of the nearest blend and the square of its distance, or nil if that is darkness itself.
func (u *Unmixer) sharesAt(place []float64) (shares []float64, square float64) {
	if u.lengths == nil {
		return u.blends.Nearest(place)
	}
	length := floats.Norm(place, 2)
	if length == 0 {
		return nil, 0
	}
	floats.Scale(1/length, place)
	shares, square = u.blends.Nearest(place)
	shares = shares[:len(u.lengths)]
	floats.Div(shares, u.lengths)
	total := floats.Sum(shares)
	if total == 0 {
		return nil, 0
	}
	floats.Scale(1/total, shares)
	return shares, square * length * length
}
