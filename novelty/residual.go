package novelty

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/misfit"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
)

// setScales takes each channel's variance where a neuron is at the mean level.
// Like that of counts, it grows with the level.
func (s *scorer) setScales(noise []float64) {
	weights := s.model.SOM.Weights
	s.scales = kernel.NewMatrix(weights.Dims())
	levels := meanLevels(weights)
	for k := range s.scales.Rows {
		for c, w := range weights.RawRowView(k) {
			switch {
			case noise == nil:
				s.scales.Row(k)[c] = 1
			case levels[c] == 0:
				s.scales.Row(k)[c] = 1 / math.Sqrt(noise[c])
			default:
				s.scales.Row(k)[c] = 1 / math.Sqrt(noise[c]*(1+math.Abs(w)/levels[c])/2)
			}
		}
	}
}

func meanLevels(weights *mat.Dense) []float64 {
	neurons, channels := weights.Dims()
	levels := make([]float64, channels)
	for k := range neurons {
		for c, w := range weights.RawRowView(k) {
			levels[c] += math.Abs(w) / float64(neurons)
		}
	}
	return levels
}

func (s *scorer) rows(neuron int32) (weights, scales []float64) {
	return s.model.SOM.Weights.RawRowView(int(neuron)), s.scales.Row(int(neuron))
}

// bestGain returns the factor by which a neuron's weights best fit a spectrum.
func (s *scorer) bestGain(spectrum []float64, neuron int32) float64 {
	weights, scales := s.rows(neuron)
	weights, scales = weights[:len(spectrum)], scales[:len(spectrum)]
	var shared, own float64
	for c, v := range spectrum {
		v, w := v*scales[c], weights[c]*scales[c]
		shared, own = shared+v*w, own+w*w
	}
	if own == 0 {
		return 0
	}
	return max(shared/own, 0)
}

// residual replaces a spectrum by its residual, in units of the noise, and returns the size that it had.
func (s *scorer) residual(spectrum []float64, neuron int32) (size float64) {
	gain := 1.0
	if s.Noise != nil && s.Exposure == nil {
		gain = s.bestGain(spectrum, neuron)
	}
	weights, scales := s.rows(neuron)
	weights, scales = weights[:len(spectrum)], scales[:len(spectrum)]
	for c, v := range spectrum {
		size += math.Abs(v * scales[c])
		spectrum[c] = (v - gain*weights[c]) * scales[c]
	}
	return size
}

// sizeOf overwrites a spectrum, and returns the logarithm of its misfit.
func (s *scorer) sizeOf(spectrum []float64, neuron int32) float32 {
	size := s.residual(spectrum, neuron)
	if s.Noise == nil {
		return float32(math.Log(floats.Norm(spectrum, 2)))
	}
	// Fourth powers let one odd channel show among a thousand.
	var fourths float64
	unit := 1 / max(size, math.SmallestNonzeroFloat32)
	for _, r := range spectrum {
		r *= unit
		fourths += r * r * r * r
	}
	return float32(math.Log(max(math.Sqrt(math.Sqrt(fourths)), misfit.Least)))
}

// read gives any placed pixel's spectrum. Its neuron's weights stand in for the channels that it lacks.
func (s *scorer) read(spectrum []float64, pixel int) error {
	err := s.seen.ReadMeasured(spectrum, pixel)
	for c, v := range spectrum {
		if math.IsNaN(v) {
			spectrum[c] = s.model.SOM.Weights.At(int(s.bmu[pixel]), c)
		}
	}
	return err
}

// channelNoise returns each channel's mean squared residual, in a sample of the pixels.
func (s *scorer) channelNoise(ctx context.Context) ([]float64, error) {
	const enough = 4096
	levels := meanLevels(s.model.SOM.Weights)
	floats.AddConst(floorOf(levels), levels)
	s.Noise = levels // as for counts, until the residuals say better
	s.setScales(levels)

	spectra, err := s.seen.Spectra()
	if err != nil {
		return nil, err
	}
	samples, channels := spectra.Dims()
	picked, spectrum, noise := tabular.Spread(samples, enough), make([]float64, channels), make([]float64, channels)
	for _, sample := range picked {
		if err := cmp.Or(ctx.Err(), spectra.ReadRows(spectrum, int(sample))); err != nil {
			return nil, err
		}
		s.residual(spectrum, s.bmu[spectra.Pixel(int(sample))])
		for c, r := range spectrum {
			noise[c] += r * r * levels[c] / float64(len(picked))
		}
	}
	floats.AddConst(floorOf(noise), noise)
	return noise, nil
}

// floorOf returns what to add to each channel's noise, so that a stray count in an empty channel is no news.
func floorOf(noise []float64) float64 {
	const ofMedian, ofMean, least = 0.5, 0.05, 1e-250
	return ofMedian*tabular.Quantile(slices.Clone(noise), 0.5) + ofMean*stat.Mean(noise, nil) + least
}

// total sums the sizes of a measured spectrum's values, in the channels that the model uses.
func (s *scorer) total(measured []float64) (total float64) {
	for _, c := range s.kept {
		total += math.Abs(measured[c])
	}
	return total
}

// misfits returns one for every pixel that has a neuron.
func (s *scorer) misfits(ctx context.Context) ([]misfit.Misfit, error) {
	misfits := make([]misfit.Misfit, len(s.bmu))
	brightness := func(measured []float64) float32 { return float32(math.Log(s.total(measured) / s.gain)) }
	isProcessed := len(s.steps) > 0
	err := scan(ctx, s.seen, func(pixel int, spectrum []float64) {
		if !isProcessed {
			misfits[pixel].Brightness = float32(math.Log(s.total(spectrum)))
		}
		misfits[pixel].Size = s.sizeOf(spectrum, s.bmu[pixel])
	})
	if err == nil && isProcessed {
		err = scan(ctx, s.own, func(pixel int, measured []float64) { misfits[pixel].Brightness = brightness(measured) })
	}

	spectrum := make([]float64, s.seen.Channels)
	for pixel, k := range s.bmu {
		if k < 0 || s.own.Mask().Has(pixel) || err != nil {
			continue
		}
		var measured []float64
		if measured, err = s.own.Spectrum(s.own.Shape.Place(pixel)...); err == nil {
			err = cmp.Or(ctx.Err(), s.read(spectrum, pixel))
			misfits[pixel] = misfit.Misfit{Size: s.sizeOf(spectrum, k), Brightness: brightness(measured)}
		}
	}
	return misfits, err
}

func scan(ctx context.Context, cube *hyperspectral.Cube, visit func(pixel int, spectrum []float64)) error {
	spectra, err := cube.Spectra()
	if err != nil {
		return err
	}
	return tabular.ScanRows(ctx, spectra, parallel.Workers(ctx), func(_, sample int, spectrum []float64) {
		visit(spectra.Pixel(sample), spectrum)
	})
}
