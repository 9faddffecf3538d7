// Package cubeset treats the cubes of a study alike, be they one or several.
package cubeset

import (
	"context"
	"errors"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/naming"
	"github.com/somrpm/somrpm/internal/tabular"
)

// One returns an input as the only one of a study.
func One(input hyperspectral.Input) hyperspectral.Inputs { return one{input} }

type one struct{ input hyperspectral.Input }

func (o one) OpenAll(ctx context.Context, how hyperspectral.Reading) (hyperspectral.Cubes, error) {
	if tabular.IsNil(o.input) {
		return nil, errors.New("there is no cube")
	}
	cube, err := o.input.Open(ctx, how)
	if err != nil {
		return nil, err
	}
	return hyperspectral.Cubes{cube}, nil
}

// Files lists every file that the cubes were read from.
func Files(cubes hyperspectral.Cubes) (paths []string) {
	for _, cube := range cubes {
		if cube.Check() == nil {
			paths = append(paths, cube.Info().Files...)
		}
	}
	return paths
}

// NameInError names one of the cubes in an error about it, unless it is the only one.
func NameInError(cubes hyperspectral.Cubes, i int, err error) error {
	if cubes[i].Check() != nil {
		return err
	}
	return naming.InError(cubes[i].Info().Name, i, len(cubes), err)
}

// AllPixels is a cube's pixels, masked or not, as a Source.
type AllPixels struct{ Cube *hyperspectral.Cube }

// Dims returns the numbers of pixels and channels.
func (p AllPixels) Dims() (pixels, channels int) { return p.Cube.Shape.Pixels(), p.Cube.Channels }

// ReadRows fills dst with whole spectra, from pixel first on.
func (p AllPixels) ReadRows(dst []float64, first int) error { return p.Cube.ReadPixels(dst, first) }
