package export

import (
	"io"
	"slices"
	"strconv"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/npyio"
	"github.com/somrpm/somrpm/internal/sheet"
)

// A column of a table of pixels. at gives a string or a number.
type column struct {
	heading string
	at      func(pixel int) any
}

// columns has those that suit some of the model's images.
func (e exported) columns(all []exported) (columns []column) {
	info, lattice := e.Info(), e.model.SOM.Lattice
	add := func(isWanted bool, heading string, at func(pixel int) any) {
		if isWanted {
			columns = append(columns, column{heading, at})
		}
	}
	anyImage := func(test func(hyperspectral.Info) bool) bool {
		return slices.ContainsFunc(all, func(other exported) bool { return test(other.Info()) })
	}
	depths := info.Shape.Pixels() / info.Shape[0] / info.Shape[1]
	row, col := func(pixel int) int { return pixel / depths / info.Shape[1] }, func(pixel int) int { return pixel / depths % info.Shape[1] }
	add(len(all) > 1, "sample", func(int) any { return e.Name() })
	add(true, "row", func(pixel int) any { return row(pixel) })
	add(true, "col", func(pixel int) any { return col(pixel) })
	add(anyImage(func(i hyperspectral.Info) bool { return i.Shape.IsVolume() }), "depth", func(pixel int) any {
		return pixel % depths
	})
	add(anyImage(func(i hyperspectral.Info) bool { return i.RowNames != nil }), "name", func(pixel int) any {
		if info.RowNames == nil {
			return ""
		}
		return info.RowNames[pixel]
	})
	for axis, heading := range []string{"map_x", "map_y"} {
		add(anyImage(func(i hyperspectral.Info) bool { return i.Georeference != nil }), heading, func(pixel int) any {
			if info.Georeference == nil {
				return ""
			}
			t := info.Georeference.Transform[3*axis:]
			return strconv.FormatFloat(t[0]+(float64(col(pixel))+0.5)*t[1]+(float64(row(pixel))+0.5)*t[2], 'f', -1, 64)
		})
	}
	ofNeuron := func(isWanted bool, heading string, at func(k int) any) {
		cells := make([]any, lattice.Len()+1) // the first for none
		for k := -1; k < lattice.Len() && isWanted; k++ {
			if cells[k+1] = ""; k >= 0 {
				cells[k+1] = at(k)
			}
		}
		add(isWanted, heading, func(pixel int) any { return cells[e.Neuron(pixel)+1] })
	}
	add(true, "bmu", func(pixel int) any { return e.Neuron(pixel) })
	ofNeuron(true, "neuron_row", func(k int) any { return k / lattice.Cols })
	ofNeuron(true, "neuron_col", func(k int) any { return k % lattice.Cols })
	ofNeuron(true, "colour", func(k int) any { return colours.Hex(e.palette[k]) })
	ofNeuron(e.segments != nil, "segment", func(k int) any { return e.segments.Numbers[e.segments.Of[k]] })
	ofNeuron(e.segments != nil, "segment_name", func(k int) any { return e.segments.Names[e.segments.Of[k]] })
	for _, region := range e.regions {
		add(true, "region "+region.Name, func(pixel int) any { return int(npyio.Bit(region.Mask.Has(pixel))) })
	}
	return columns
}

func writePixels(w io.Writer, all []exported) error {
	var headings []string
	for _, c := range all[0].columns(all) {
		headings = append(headings, c.heading)
	}
	out, row := sheet.NewCSV(w, headings...), make([]any, len(headings))
	for _, e := range all {
		columns := e.columns(all)
		for pixel := range e.Info().Shape.Pixels() {
			for i, c := range columns {
				row[i] = c.at(pixel)
			}
			out.Row(row...)
		}
	}
	return out.Flush()
}
