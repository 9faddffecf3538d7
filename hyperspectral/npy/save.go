package npy

import (
	"context"
	"io"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/atomicfile"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/npyfile"
	"github.com/somrpm/somrpm/internal/npyio"
)

// Save writes a cube's values, in the element type that its Info names if that loses nothing,
// and otherwise as float64. Its labels and mask have no place in the file.
func Save(ctx context.Context, path string, cube *hyperspectral.Cube) error {
	if err := cube.Check(); err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error { return npyfile.WriteCube(ctx, w, cube) })
}

// WriteMask writes a mask as booleans.
func WriteMask(w io.Writer, mask *hyperspectral.Mask) error {
	if err := mask.Shape().Check(); err != nil {
		return err
	}
	return npyio.Write(w, dtype.Bool, mask.Shape(), func(pixel int) float64 { return npyio.Bit(mask.Has(pixel)) })
}
