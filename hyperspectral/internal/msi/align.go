package msi

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/internal/centroids"
	"github.com/somrpm/somrpm/internal/tabular"
)

// tableWeight is how many spectra a shared axis counts as: enough that each of its masses is a peak, but too few
// to part it from the same peak in another file.
const tableWeight = 5

// sample returns the ascending masses of some spectra, from all over the run, within about a number of points.
func (s *source) sample(points int) (spectra [][]float64, err error) {
	if s.axis != nil {
		return slices.Repeat([][]float64{slices.Sorted(slices.Values(s.axis))}, tableWeight), nil
	}
	const fewest, most = 8, 256
	var all int64
	for _, at := range s.spectra {
		all += int64(at.masses.length)
	}
	var b buffers
	count := min(max(int64(points)*int64(len(s.spectra))/all, fewest), most)
	for _, i := range tabular.Spread(len(s.spectra), int(count)) {
		masses, err := s.readMasses(&b, nil, int(i))
		if err != nil {
			return nil, err
		}
		if len(masses) > 0 {
			slices.Sort(masses)
			spectra = append(spectra, masses)
		}
	}
	return spectra, nil
}

// sampleAll returns a sample of each file, and the widest relative step of any that holds profiles.
func sampleAll(files []*source) (runs [][][]float64, widestStep float64, _ error) {
	const points = 1 << 17
	for _, s := range files {
		run, err := s.sample(points / len(files))
		if err != nil {
			return nil, 0, err
		}
		var steps []float64
		for _, masses := range run {
			steps = append(steps, profileStep(masses))
		}
		runs, widestStep = append(runs, run), max(widestStep, tabular.Quantile(steps, 0.5))
	}
	return runs, widestStep, nil
}

// peakBins returns a bin for each peak of some centroided files, or nil if too few peaks are common.
// If any file holds profiles, it returns their widest relative step instead.
func peakBins(ctx context.Context, files []*source) (_ []hyperspectral.Bin, profileStep float64, _ error) {
	sample, profileStep, err := sampleAll(files)
	if err != nil || profileStep > 0 {
		return nil, profileStep, err
	}
	census, err := centroids.NewCensus(ctx, sample)
	if census == nil {
		return nil, 0, err
	}
	for _, s := range files {
		err := s.align(ctx, census.Anchors, func(masses []float64, shift float64) {
			if s.axis == nil {
				census.Add(masses, shift, 1)
			}
		})
		if err != nil {
			return nil, 0, err
		}
		if s.axis != nil {
			census.Add(s.axis, s.shiftOf(s.firstFilled()), tableWeight)
		}
	}
	return census.Peaks(defaultBins), 0, nil
}

// align finds each spectrum's shift from the anchors, and shows it to visit with the spectrum's ascending masses.
// A spectrum in which too few anchors agree takes the shift of the last before it, since drift is slow.
func (s *source) align(ctx context.Context, anchors centroids.Anchors, visit func([]float64, float64)) error {
	shift := math.NaN()
	if anchors != nil { // the first that is known serves the spectra before it
		err := s.eachAxis(ctx, func(_ int, masses []float64) bool {
			shift = anchors.Shift(ascending(masses))
			return math.IsNaN(shift)
		})
		if err != nil {
			return err
		}
	}
	if s.isAligned = !math.IsNaN(shift); !s.isAligned {
		shift = 0
	}
	s.shifts = slices.Repeat([]float64{math.NaN()}, len(s.spectra))
	err := s.eachAxis(ctx, func(i int, masses []float64) bool {
		if own := anchors.Shift(ascending(masses)); !math.IsNaN(own) {
			shift = own
		}
		s.shifts[i] = shift
		visit(masses, shift)
		return true
	})
	centroids.Bridge(s.shifts) // over those that were skipped
	return err
}

// ascending sorts masses in place.
func ascending(masses []float64) []float64 {
	for i := 1; i < len(masses); i++ { // far quicker than IsSorted, which allows for NaN
		if masses[i] < masses[i-1] {
			slices.Sort(masses)
			break
		}
	}
	return masses
}

func (s *source) shiftOf(spectrum int) float64 {
	if s.shifts == nil {
		return 0
	}
	return s.shifts[spectrum]
}

// correctMasses aligns the spectra to any anchors of the bins, unless choosing those has done so.
func (s *source) correctMasses(ctx context.Context, info *hyperspectral.Info) error {
	anchors := centroids.AnchorsOf(s.bins)
	if anchors == nil {
		return nil
	}
	if s.shifts == nil {
		if err := s.align(ctx, anchors, func([]float64, float64) {}); err != nil {
			return err
		}
	}
	s.describeShifts(info)
	return nil
}

func (s *source) describeShifts(info *hyperspectral.Info) {
	if !s.isAligned {
		s.note(info, "too few of the common peaks were found in it to correct its masses")
		return
	}
	shift := &hyperspectral.MassShift{Pixels: make([]float64, len(s.grid))}
	var known []float64
	for pixel, i := range s.grid {
		if i >= 0 {
			shift.Pixels[pixel] = s.shifts[i] / centroids.PPM
			known = append(known, shift.Pixels[pixel])
		}
	}
	const tail = 0.02
	shift.PPM, shift.Low, shift.High = tenthsAt(known, 0.5), tenthsAt(known, tail), tenthsAt(known, 1-tail)
	info.MassShift = shift
	const note = "a mass shift of %+.1f ppm (%+.1f to %+.1f across the image) was corrected"
	s.note(info, fmt.Sprintf(note, shift.PPM, shift.Low, shift.High))
}

// tenthsAt rounds a quantile to a tenth, and never to −0.
func tenthsAt(values []float64, share float64) float64 {
	return float64(int(math.Round(10*tabular.Quantile(values, share)))) / 10
}
