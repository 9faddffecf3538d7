package hyperspectral

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
)

// This file has the steps that work along the spectrum.

func (s Step) isAlongSpectrum() bool { return s.Kind == Baseline || s.Kind == Derivative }

// smoothingWindow is the channels from whose line a baseline starts.
const smoothingWindow = 5

func checkWindow(window, least, channels int) error {
	if window < least || window > channels || window%2 == 0 {
		return fmt.Errorf("the window is %d channels, but must be odd, at least %d, and at most the %d that there are",
			window, least, channels)
	}
	return nil
}

// A runFilter sets dst from the values of one run, which it leaves alone.
type runFilter func(dst, values []float64)

// eachRun filters every run apart. The filters are made on first use, since many operations are only checked.
func (s Step) eachRun(channels int, filterFor func(positions []float64) runFilter) (operation, error) {
	runs, err := s.runs(channels)
	filters := sync.OnceValue(func() (filters []runFilter) {
		for _, r := range runs {
			filters = append(filters, filterFor(r.positions))
		}
		return filters
	})
	return func(x []float64) []float64 {
		scratch := make([]float64, 2*channels)
		for i, filter := range filters() {
			members := runs[i].channels
			values, filtered := scratch[:len(members)], scratch[channels:][:len(members)]
			for j, c := range members {
				values[j] = x[c]
			}
			filter(filtered, values)
			for j, c := range members {
				x[c] = filtered[j]
			}
		}
		return x
	}, err
}

// baselineRemoval is SNIP (Ryan and others, 1988) with shrinking reaches: each
// channel is clipped to the line between two either side of it, until only what is broad is left.
func (s Step) baselineRemoval(channels int) (operation, error) {
	const windowShare = 8
	window := cmp.Or(s.Window, max(channels/windowShare, 2)|1)
	if err := checkWindow(window, 3, channels); err != nil {
		return nil, err
	}
	return s.eachRun(channels, func(positions []float64) runFilter {
		// Clipping would follow the troughs of the noise, so it starts from a smoothed spectrum.
		lines := make([]localFit, len(positions))
		for c := range lines {
			centred := 2*min(c, len(lines)-1-c) + 1
			lines[c] = fitAround(positions, c, min(max(centred, s.EndWindow), smoothingWindow), 1, 0)
		}
		return func(dst, values []float64) {
			base, clipped := make([]float64, len(values)), dst
			for c, line := range lines {
				base[c] = values[c] + line.of(values, positions, c)
			}
			// Long reaches fall by a share, so that the cost grows only with the window's logarithm.
			const fall = 8
			for reach := window / 2; reach > 0; reach -= max(reach/fall, 1) {
				clip(clipped, base, positions, reach)
				base, clipped = clipped, base
			}
			for c, v := range values {
				dst[c] = v - base[c]
			}
		}
	})
}

// clip lowers each value to the line between those that are reach channels either side, or as far as there are any.
func clip(dst, values, positions []float64, reach int) {
	for c, v := range values {
		if within := min(reach, c, len(values)-1-c); within > 0 {
			low, high := c-within, c+within
			share := (positions[c] - positions[low]) / (positions[high] - positions[low])
			v = min(v, values[low]+float64(share*(values[high]-values[low])))
		}
		dst[c] = v
	}
}

// derivative fits a parabola round each channel. It is per unit of the positions.
func (s Step) derivative(channels int) (operation, error) {
	const usualWindow, widestWindow = 11, 1001
	order, window := cmp.Or(s.Order, 1), cmp.Or(s.Window, max(min(usualWindow, (channels-1)|1), 3))
	if order != 1 && order != 2 {
		return nil, fmt.Errorf("a derivative's order is 1 or 2, not %d", order)
	}
	if err := checkWindow(window, 3, min(channels, widestWindow)); err != nil {
		return nil, err
	}
	return s.eachRun(channels, func(positions []float64) runFilter {
		parabolas := make([]localFit, len(positions))
		for c := range parabolas {
			parabolas[c] = fitAround(positions, c, window, 2, order)
		}
		return func(dst, values []float64) {
			for c, parabola := range parabolas {
				dst[c] = parabola.of(values, positions, c)
			}
		}
	})
}

// A localFit gives a least-squares polynomial's value or derivative at one channel, as a weighted sum over a window.
// The weights are themselves a polynomial of the distance from that channel, so three numbers hold them.
type localFit struct {
	from, to int
	weights  [3]float64
}

// fitAround takes the nearest whole window to a channel. Where there are too few channels, the degree falls.
func fitAround(positions []float64, channel, window, degree, order int) localFit {
	window = min(window, len(positions))
	from := min(max(channel-window/2, 0), len(positions)-window)
	fit := localFit{from: from, to: from + window}
	distances := slices.Clone(positions[fit.from:fit.to])
	for i := range distances {
		distances[i] -= positions[channel]
	}
	// Each polynomial is orthogonal over the window to those before it, by Forsythe's recurrence.
	polynomial, previous, previousSquares := [3]float64{1}, [3]float64{}, 1.0
	for range min(degree+1, window) {
		var squares, moment float64
		for _, t := range distances {
			p := evaluate(polynomial, t)
			squares, moment = squares+float64(p*p), moment+float64(t*p*p)
		}
		atChannel := polynomial[order] * float64(max(order, 1))
		next := [3]float64{0, polynomial[0], polynomial[1]}
		for power, coefficient := range polynomial {
			fit.weights[power] += float64(atChannel * reciprocal(squares) * coefficient)
			next[power] -= float64(moment*reciprocal(squares)*coefficient) + float64(squares/previousSquares*previous[power])
		}
		polynomial, previous, previousSquares = next, polynomial, cmp.Or(squares, 1)
	}
	return fit
}

func evaluate(polynomial [3]float64, t float64) float64 {
	return polynomial[0] + float64(t*(polynomial[1]+float64(t*polynomial[2])))
}

// of fits the values less the channel's own, so that a flat spectrum gives exactly zero.
func (f localFit) of(values, positions []float64, channel int) (sum float64) {
	own, origin, positions := values[channel], positions[channel], positions[f.from:f.to]
	a, b, c := f.weights[0], f.weights[1], f.weights[2]
	for i, v := range values[f.from:f.to] {
		t := positions[i] - origin
		sum += float64((a + float64(t*(b+float64(t*c)))) * (v - own))
	}
	return sum
}
