package hyperspectral

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm/internal/tabular"
)

// markHot finds the pixels that are far from all ordinary ones, and are neither part of a patch nor repeated.
func (in *inspection) markHot(ctx context.Context) error {
	far := farRatio * in.ordinaryDistance()
	suspects := in.pixelsWhere(func(pixel int) bool { return in.states[pixel] == sound && in.distances[pixel] > far })
	var lone []int
	err := in.inSmallPatches(1, func(most int) (_ int, err error) {
		lone, err = examine(ctx, in, suspects, func(e *examiner, pixel int) []int {
			if e.isSmallPatch(pixel, most, e.likenessTo(pixel)) {
				return []int{pixel}
			}
			return nil
		})
		return len(lone), err
	})
	if err != nil || len(lone) == 0 {
		return err
	}
	const mostCompared = 128
	e := &examiner{inspection: in, ctx: ctx}
	others := map[int][]float64{}
	for _, i := range tabular.Spread(len(suspects), mostCompared) {
		others[suspects[i]] = e.departure(suspects[i])
	}
	isBlank := in.isMostlyBlank()
	lone, err = examine(ctx, in, lone, func(e *examiner, pixel int) []int {
		if e.hasOwnSpectrum(pixel) && (isBlank || e.isRepeated(pixel, others)) {
			return nil
		}
		return []int{pixel}
	})
	for _, pixel := range lone {
		in.states[pixel] = hot
	}
	return cmp.Or(e.err, err)
}

// departure returns a pixel's spectrum less the median one.
func (e *examiner) departure(pixel int) []float64 {
	spectrum := e.spectrum(pixel)
	floats.Sub(spectrum, e.median)
	return spectrum
}

// likenessTo returns a test of whether another pixel departs in the direction of one.
func (e *examiner) likenessTo(pixel int) func(other int) bool {
	direction, least := e.departure(pixel), likeShare*e.distances[pixel]
	floats.Scale(1/e.distances[pixel], direction)
	return func(other int) bool {
		return e.states[other] == sound && e.distances[other] >= least && floats.Dot(e.departure(other), direction) >= least
	}
}

// sameShape is the correlation above which two spectra are of one material.
const sameShape = 0.9

// hasOwnSpectrum is false for one value in all the channels, and for a brighter copy of the ground or of a neighbour.
func (e *examiner) hasOwnSpectrum(pixel int) bool {
	own := e.spectrum(pixel)
	isCopied := func(other int) bool {
		return e.distances[other] < likeShare*e.distances[pixel] && stat.Correlation(own, e.spectrum(other), nil) > sameShape
	}
	return !isConstant(own) && !(stat.Correlation(own, e.median, nil) > sameShape) &&
		!slices.ContainsFunc(e.neighbours(pixel), isCopied)
}

// isRepeated takes the departures of some suspects.
func (e *examiner) isRepeated(pixel int, others map[int][]float64) bool {
	own, repeats := e.departure(pixel), 1
	for other, departure := range others {
		if other != pixel && stat.Correlation(own, departure, nil) > sameShape {
			repeats++
		}
	}
	return repeats >= fewestRepeats
}

func (in *inspection) isMostlyBlank() bool {
	balance := 0
	for pixel, state := range in.states {
		if state == sound && in.distances[pixel] == 0 {
			balance++
		} else if state == sound {
			balance--
		}
	}
	return balance > 0
}

// ordinaryDistance returns how far from the median 99% of the pixels lie. None counts
// as further than most of its neighbours, so that many hot ones cannot raise it.
func (in *inspection) ordinaryDistance() float64 {
	const enough, share = 1 << 14, 0.99
	var supported []float64
	for _, pixel := range tabular.Spread(len(in.states), enough) {
		if in.states[pixel] != sound {
			continue
		}
		around := []float64{in.distances[pixel]}
		for _, neighbour := range in.neighbours(int(pixel)) {
			if in.states[neighbour] == sound {
				around = append(around, in.distances[neighbour])
			}
		}
		supported = append(supported, min(in.distances[pixel], tabular.Quantile(around, 0.5)))
	}
	if distance := tabular.Quantile(supported, share); distance > 0 {
		return distance
	}
	// On a blank ground, whatever is not blank sets the scale, but for the few furthest.
	const few = 5
	var marked []float64
	for pixel, distance := range in.distances {
		if in.states[pixel] == sound && distance > 0 {
			marked = append(marked, distance)
		}
	}
	return tabular.Quantile(marked, min(max(1-(few+0.5)/float64(len(marked)), 0.5), share))
}
