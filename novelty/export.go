package novelty

import (
	"fmt"
	"io"

	"github.com/somrpm/somrpm/internal/sheet"
)

// WriteCSV writes a row for each cluster: its size, its highest score and where that is, its bounds,
// its channels, and whether it is one of the Places.
func (m *Map) WriteCSV(w io.Writer) error {
	axes := []string{"row", "col", "depth"}[:len(m.Shape)]
	header := append([]string{"cluster", "pixels", "score"}, axes...)
	for _, axis := range axes {
		header = append(header, axis+"_min", axis+"_max")
	}
	for _, suffix := range [namedChannels]string{"", "_2", "_3"} {
		header = append(header, "channel"+suffix, "label"+suffix, "excess"+suffix)
	}
	header = append(header, "beyond_chance")
	out := sheet.NewCSV(w, header...)
	for i, c := range m.Clusters {
		peak := c.Pixels[0]
		cells := []any{i + 1, len(c.Pixels), fmt.Sprintf("%.3g", m.Scores[peak]), m.Shape.Place(peak), m.bounds(c)}
		for _, d := range c.Channels {
			cells = append(cells, d.Channel, d.Label, fmt.Sprintf("%.3g", d.Size))
		}
		out.Row(append(cells, make([]string, 3*(namedChannels-len(c.Channels))), i < m.Places)...)
	}
	return out.Flush()
}

// bounds returns the least and the greatest index along each axis.
func (m *Map) bounds(c Cluster) (bounds []int) {
	for _, index := range m.Shape.Place(c.Pixels[0]) {
		bounds = append(bounds, index, index)
	}
	for _, pixel := range c.Pixels {
		for axis, index := range m.Shape.Place(pixel) {
			bounds[2*axis], bounds[2*axis+1] = min(bounds[2*axis], index), max(bounds[2*axis+1], index)
		}
	}
	return bounds
}
