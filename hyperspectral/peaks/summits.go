package peaks

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/tabular"
)

// A trace is a spectrum to find peaks in. Places on it are indices.
type trace struct {
	values []float64
	// unsure is how far each value may be off for reasons of its own, which matters on a strong peak's flanks.
	unsure []float64
	// leastNoise stands in where there is only zero between the peaks.
	leastNoise float64
	threshold  float64 // in noises
}

// A summit is a peak of a trace.
type summit struct {
	first, top, last                     int // the points to sum, and the highest
	centre, width, height, signalToNoise float64
}

const (
	leastPoints = 3
	// widthPerSigma is a Gaussian's full width at half its height.
	widthPerSigma = 2.355
)

// typicalWidth is the median width of the tallest few peaks.
func typicalWidth(values []float64) float64 {
	const tallest, rough = 9, 32
	heights := floats.SubTo(make([]float64, len(values)), values, baselineOf(values, max(len(values)/rough, leastBlock)))
	first := slices.Max(heights)
	var widths []float64
	for range tallest {
		top := floats.MaxIdx(heights)
		if !(heights[top] > first/10) {
			break
		}
		left, right := halfHeights(heights, top, 0, len(heights)-1)
		widths = append(widths, right-left)
		reach := int(2*(right-left)) + 1
		clear(heights[max(top-reach, 0):min(top+reach+1, len(heights))])
	}
	return max(tabular.Quantile(widths, 0.5), 1)
}

// halfHeights returns where a peak falls to half its top, going no further than two points.
func halfHeights(heights []float64, top, first, last int) (left, right float64) {
	half := heights[top] / 2
	crossing := func(step, end int) float64 {
		i := top
		for i != end && heights[i+step] > half {
			i += step
		}
		if i == end {
			return float64(i) + float64(step)/2
		}
		return float64(i) + float64(step)*(heights[i]-half)/(heights[i]-heights[i+step])
	}
	return crossing(-1, first), crossing(1, last)
}

// widthsPerBlock is how many peaks' widths make one stretch of the baseline.
const widthsPerBlock = 12

// smoothingFor is a little less than a peak's own shape, which gains most of the signal, and parts close peaks still.
func smoothingFor(width float64) (sigma float64) {
	const share = 0.6
	return share * math.Sqrt(width*width-1) / widthPerSigma
}

// summits returns the peaks in order, given how wide they usually are.
func (t trace) summits(width float64) (found []summit) {
	sigma := smoothingFor(width)
	smooth, gain := smoothed(t.values, sigma)
	block := max(int(widthsPerBlock*width), leastBlock)
	heights := floats.SubTo(smooth, smooth, baselineOf(smooth, block))
	noise := noiseOf(heights, block)
	var tops []int
	for i, height := range heights {
		noise[i] = max(noise[i], gain*t.leastNoise)
		isHighest := (i == 0 || height > heights[i-1]) && (i == len(heights)-1 || height >= heights[i+1])
		if isHighest && height > t.threshold*noise[i] && t.standsAlone(heights, i, noise[i], gain) {
			tops = append(tops, i)
		}
	}
	first := 0
	for j, top := range tops {
		last := len(heights) - 1
		if j+1 < len(tops) {
			last = top + floats.MinIdx(heights[top:tops[j+1]])
		}
		s := outline(heights, top, first, last, sigma)
		s.height, s.signalToNoise = heights[top], heights[top]/noise[top]*gain
		found, first = append(found, s), last+1
	}
	return found
}

// standsAlone reports whether a clear dip parts a top from anything higher.
func (t trace) standsAlone(heights []float64, top int, noise, gain float64) bool {
	const clearly, alwaysClear = 4, 0.3
	dip := max(clearly*noise, min(clearly*gain*t.unsure[top], alwaysClear*heights[top]))
	for _, step := range []int{-1, 1} {
		for i := top + step; i >= 0 && i < len(heights) && heights[i] > heights[top]-dip; i += step {
			if heights[i] > heights[top] || step < 0 && heights[i] == heights[top] {
				return false
			}
		}
	}
	return true
}

// outline measures a peak that lies between two points, on heights that were smoothed by sigma.
func outline(heights []float64, top, first, last int, sigma float64) summit {
	const reach = 1.2 // widths to each side, which hold 99.5% of a Gaussian
	left, right := halfHeights(heights, top, first, last)
	var moment, weight float64
	for i := max(int(math.Ceil(left)), first); i <= min(int(right), last); i++ {
		above := heights[i] - heights[top]/2
		moment, weight = moment+float64(i)*above, weight+above
	}
	blur := widthPerSigma * sigma
	s := summit{top: top, centre: moment / weight, width: math.Sqrt(max((right-left)*(right-left)-blur*blur, 1))}
	s.first = max(min(int(math.Ceil(s.centre-reach*s.width)), top), first)
	s.last = min(max(int(s.centre+reach*s.width), top), last)
	return s
}

// smoothed also returns the factor by which smoothing shrinks white noise.
func smoothed(values []float64, sigma float64) (smooth []float64, gain float64) {
	reach := int(3 * sigma)
	if reach == 0 {
		return slices.Clone(values), 1
	}
	bell := make([]float64, 2*reach+1)
	for i := range bell {
		bell[i] = math.Exp(-math.Pow(float64(i-reach)/sigma, 2) / 2)
	}
	floats.Scale(1/floats.Sum(bell), bell)
	smooth = make([]float64, len(values))
	for i := range smooth {
		from, to := max(i-reach, 0), min(i+reach+1, len(values))
		within := bell[from-i+reach : to-i+reach]
		smooth[i] = floats.Dot(values[from:to], within) / floats.Sum(within)
	}
	return smooth, floats.Norm(bell, 2)
}
