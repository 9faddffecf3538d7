package tiff

import (
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/internal/tiffio"
)

// An orientation says how to stand an image upright: which stored axes to reverse, and whether to swap them then.
type orientation struct{ flipsRows, flipsCols, swaps bool }

var orientations = map[int]orientation{
	2: {flipsCols: true}, 3: {flipsRows: true, flipsCols: true}, 4: {flipsRows: true}, 5: {swaps: true},
	6: {flipsRows: true, swaps: true}, 7: {true, true, true}, 8: {flipsCols: true, swaps: true},
}

// oriented stands the image upright. It stays as it is stored if that is what named axes or a georeference describe.
func (s series) oriented(header *hyperspectral.Info, load loader) loader {
	o, isTurned := orientations[s.pages[0].number(tiffio.OrientationTag, 1)]
	if !isTurned {
		return load
	}
	if header.Georeference != nil || header.Reading.Axes != "" {
		header.Notes = append(header.Notes, "not applied: its orientation")
		return load
	}
	stored, upright := header.Shape, slices.Clone(header.Shape)
	if o.swaps {
		upright[0], upright[1] = stored[1], stored[0]
		if header.PixelHeight != 0 {
			header.PixelSize, header.PixelHeight = header.PixelHeight, header.PixelSize
		}
	}
	header.Shape, header.Notes = upright, append(header.Notes, "it was turned upright, as its orientation asks")
	turn := then(load, func(values hyperspectral.Source, info *hyperspectral.Info) (hyperspectral.Source, error) {
		t := turned{tabular.Derived{Source: values}, o, stored[0], stored[1], stored.Pixels() / stored[0] / stored[1]}
		if mask := info.Mask; mask != nil {
			info.Mask = hyperspectral.NewMask(upright, func(pixel int) bool { return mask.Has(t.stored(pixel)) })
		}
		info.Shape = upright
		return t, nil
	})
	return func(info *hyperspectral.Info) (hyperspectral.Source, error) {
		info.Shape = stored
		return turn(info)
	}
}

// turned reads the pixels of a stored image in upright order.
type turned struct {
	tabular.Derived
	orientation
	rows, cols, depths int // as stored
}

func (t turned) stored(pixel int) int {
	place := pixel / t.depths
	row, col := place/t.cols, place%t.cols
	if t.swaps {
		row, col = place%t.rows, place/t.rows
	}
	if t.flipsRows {
		row = t.rows - 1 - row
	}
	if t.flipsCols {
		col = t.cols - 1 - col
	}
	return (row*t.cols+col)*t.depths + pixel%t.depths
}

func (t turned) ReadRows(dst []float64, first int) error {
	_, channels := t.Dims()
	for i := range len(dst) / channels {
		if err := t.Source.ReadRows(dst[i*channels:][:channels], t.stored(first+i)); err != nil {
			return err
		}
	}
	return nil
}
