package novelty

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/misfit"
	"github.com/somrpm/somrpm/internal/parallel"
)

// rematch gives each flagged pixel a second chance, with the neuron that is most like it in shape. Without
// normalisation, a known material that is merely brighter or dimmer than in training falls to the wrong neuron.
func (s *scorer) rematch(ctx context.Context, misfits []misfit.Misfit) error {
	if s.Noise == nil {
		return nil
	}
	var flagged []int
	for pixel, k := range s.bmu {
		if k >= 0 && s.Score(misfits[pixel], k) > Threshold {
			flagged = append(flagged, pixel)
		}
	}
	const pixelsPerTask = 16
	shapes := s.shapes()
	return parallel.Ranges(ctx, parallel.Workers(ctx), len(flagged), pixelsPerTask, func(_, from, to int) error {
		spectra, cosines := kernel.NewMatrix(to-from, shapes.Rows), kernel.NewMatrix(to-from, shapes.Cols)
		for i, pixel := range flagged[from:to] {
			if err := s.read(spectra.Row(i), pixel); err != nil {
				return err
			}
		}
		kernel.Best().Multiply(cosines, spectra, shapes)
		for i, pixel := range flagged[from:to] {
			k := int32(floats.MaxIdx(cosines.Row(i)))
			other := misfit.Misfit{Size: s.sizeOf(spectra.Row(i), k), Brightness: misfits[pixel].Brightness}
			if s.Score(other, k) < s.Score(misfits[pixel], s.bmu[pixel]) {
				misfits[pixel], s.bmu[pixel] = other, k
			}
		}
		return nil
	})
}

// shapes returns a column for each neuron. Its product with a spectrum follows their cosine, in units of the noise.
func (s *scorer) shapes() kernel.Matrix {
	shapes := kernel.MatrixOf(s.model.SOM.Weights)
	for k := range shapes.Rows {
		row := shapes.Row(k)
		floats.Div(row, s.Noise)
		if length := math.Sqrt(floats.Dot(row, s.model.SOM.Weights.RawRowView(k))); length > 0 {
			floats.Scale(1/length, row)
		}
	}
	return shapes.Transposed()
}
