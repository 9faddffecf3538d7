package hyperspectral

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/somrpm/somrpm/internal/spectral"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A Spike is one value that screening replaced, such as a cosmic ray's.
type Spike struct {
	Pixel, Channel int
	// Value is the one that stands in for it: the median of that channel in the pixels around.
	Value float64
}

// repair replaces those of some spikes, in the order of their pixels, that are in one pixel's spectrum.
func repair(spectrum []float64, pixel int, spikes []Spike) {
	for _, s := range spikesFrom(pixel, spikes) {
		if s.Pixel != pixel {
			return
		}
		spectrum[s.Channel] = s.Value
	}
}

func spikesFrom(pixel int, spikes []Spike) []Spike {
	first, _ := slices.BinarySearchFunc(spikes, pixel, func(s Spike, pixel int) int { return cmp.Compare(s.Pixel, pixel) })
	return spikes[first:]
}

// withoutSpikes returns the stored values as screening has repaired them.
func (l *LeftOut) withoutSpikes(stored *storage) Source {
	if l == nil || len(l.Spikes) == 0 {
		return stored
	}
	return repaired{tabular.Derived{Source: stored}, l.Spikes}
}

// repaired is a source without its spikes.
type repaired struct {
	tabular.Derived
	spikes []Spike
}

func (r repaired) ReadRows(dst []float64, first int) error {
	_, channels := r.Dims()
	err := r.Derived.ReadRows(dst, first)
	for _, s := range spikesFrom(first, r.spikes) {
		if s.Pixel-first >= len(dst)/channels {
			break
		}
		dst[(s.Pixel-first)*channels+s.Channel] = s.Value
	}
	return err
}

// A ray is a few adjacent values of one pixel, which stand far out from the rest of its spectrum.
type ray struct {
	pixel    int
	from, to int // places among the used channels
	height
	top, excess float64
}

// A value is notable from this many times the noise. That is too near to be a spike, but shows that one repeats.
const notableRatio = 3

// A height is a channel, and the power of two of an excess in it.
type height struct{ place, octave int }

// findSpikes repairs the rays that are neither part of a patch nor repeated.
func (in *inspection) findSpikes(ctx context.Context) error {
	// Cosmic rays may strike a few pixels in a row.
	const leastPatch = 3
	scale := in.spikeScale()
	if float64(slices.Max(in.excesses)) <= farRatio*scale {
		return nil
	}
	suspects := in.pixelsWhere(func(pixel int) bool { return float64(in.excesses[pixel]) > notableRatio*scale })
	var mu sync.Mutex
	var tally map[height]int
	var rays []ray
	err := in.inSmallPatches(leastPatch, func(most int) (inOneChannel int, err error) {
		tally = map[height]int{}
		rays, err = examine(ctx, in, suspects, func(e *examiner, pixel int) []ray {
			own, isNarrow := e.raysOf(pixel, scale)
			mu.Lock()
			for _, r := range own {
				tally[r.height]++
			}
			mu.Unlock()
			return slices.DeleteFunc(own, func(r ray) bool {
				return !isNarrow || math.Abs(r.excess) <= farRatio*scale || !e.isLone(r, most)
			})
		})
		counts := make([]int, len(in.used))
		for _, r := range rays {
			counts[r.place]++
		}
		return slices.Max(counts), err
	})
	if err != nil {
		return err
	}
	return in.repairRays(ctx, in.unrepeated(rays, tally))
}

// spikeScale is the noise or, where the ground has none, the size of whatever else there is.
func (in *inspection) spikeScale() float64 {
	if in.noise > 0 {
		return in.noise
	}
	if contrast := floats.Distance(in.high, in.low, math.Inf(1)); contrast > 0 {
		return contrast
	}
	var marks []float64
	for _, excess := range in.excesses {
		if excess > 0 {
			marks = append(marks, float64(excess))
		}
	}
	return tabular.Quantile(marks, 0.5)
}

// raysOf returns the runs of a pixel's values that are notable, and whether those are all narrow, and few.
// If not, it is the spectrum as a whole that departs.
func (e *examiner) raysOf(pixel int, scale float64) (rays []ray, isNarrow bool) {
	const widest, mostValues, channelsPerValue = 3, 8, 8
	spectrum := e.spectrum(pixel)
	notable := notableRatio * scale
	flank := max(likeShare*float64(e.excesses[pixel]), notable)
	size := func(place int) float64 {
		if place >= len(spectrum) || e.fills.lacks(spectrum[place]) {
			return 0
		}
		return math.Abs(e.excess(spectrum[place], place))
	}
	values, width := 0, 0
	for from := 0; from < len(spectrum); from++ {
		r := ray{pixel: pixel, from: from, to: from, height: height{place: from}}
		for ; size(r.to) > min(flank, farRatio*scale); r.to++ {
			if size(r.to) > size(r.place) {
				r.place = r.to
			}
		}
		if r.to > from {
			r.top, r.excess = spectrum[r.place], e.excess(spectrum[r.place], r.place)
			r.octave = math.Ilogb(r.excess)
			rays = append(rays, r)
		}
		values, width, from = values+r.to-from, max(width, r.to-from), r.to
	}
	return rays, width <= widest && values <= min(max(len(spectrum)/channelsPerValue, 1), mostValues)
}

func (e *examiner) isLone(r ray, most int) bool {
	return e.isSmallPatch(r.pixel, most, func(other int) bool {
		v := e.spectrum(other)[r.place]
		return !e.fills.lacks(v) && e.excess(v, r.place)/r.excess >= likeShare
	})
}

// unrepeated drops the rays whose channel has many more values of about their height than other channels do, as the
// ion of small particles has. But one number over again is no measurement, and a curve has no band of one channel.
func (in *inspection) unrepeated(rays []ray, tally map[height]int) []ray {
	about := func(h height) int {
		return tally[height{h.place, h.octave - 1}] + tally[h] + tally[height{h.place, h.octave + 1}]
	}
	type reading struct {
		place int
		value float64
	}
	copies, byChance := map[reading]int{}, map[int]float64{}
	for _, r := range rays {
		copies[reading{r.place, r.top}]++
		if _, isKnown := byChance[r.octave]; !isKnown {
			counts := make([]float64, len(in.used))
			for place := range counts {
				counts[place] = float64(about(height{place, r.octave}))
			}
			byChance[r.octave] = mostByChance(counts)
		}
	}
	isCurve := spectral.IsSmooth(in.median)
	return slices.DeleteFunc(rays, func(r ray) bool {
		repeats := about(r.height) - (copies[reading{r.place, r.top}] - 1)
		return repeats >= fewestRepeats && float64(repeats) > byChance[r.octave] && (!isCurve || r.to-r.from > 1)
	})
}

// mostByChance returns the count that no channel is likely to pass, if rays strike all alike.
// The mean leaves out the few highest, which may be particles'.
func mostByChance(counts []float64) float64 {
	const unlikely, particleShare = 1e-3, 0.02
	slices.Sort(counts)
	ordinary := counts[:len(counts)-int(math.Ceil(particleShare*float64(len(counts))))]
	// Twice the median bounds it too, where there are many.
	rate := min(stat.Mean(ordinary, nil), 2*ordinary[len(ordinary)/2]+1)
	most := math.Floor(rate)
	for rate > 0 && (distuv.Poisson{Lambda: rate}).Survival(most) > unlikely/float64(len(counts)) {
		most++
	}
	return most
}

// repairRays sets the spikes, and measures their pixels again.
func (in *inspection) repairRays(ctx context.Context, rays []ray) (err error) {
	spikes, err := examine(ctx, in, tabular.RowMajor(len(rays)), func(e *examiner, i int) (spikes []Spike) {
		r := rays[i]
		var around [][]float64
		for _, other := range e.neighbours(r.pixel) {
			around = append(around, e.spectrum(other))
		}
		for place := r.from; place < r.to; place++ {
			spikes = append(spikes, Spike{r.pixel, e.used[place], e.standIn(around, place, r.excess)})
		}
		return spikes
	})
	e := &examiner{inspection: in, ctx: ctx, err: err}
	in.spikes = spikes
	for _, r := range rays {
		in.distances[r.pixel] = floats.Distance(e.spectrum(r.pixel), in.median, 2)
	}
	return e.err
}

// standIn returns the median of a channel in those of some spectra that the ray missed, or else in the whole cube.
func (in *inspection) standIn(around [][]float64, place int, excess float64) float64 {
	var values []float64
	for _, spectrum := range around {
		if v := spectrum[place]; !in.fills.lacks(v) && math.Abs(in.excess(v, place)/excess) < likeShare {
			values = append(values, v)
		}
	}
	if values == nil {
		return in.median[place]
	}
	return tabular.Quantile(values, 0.5)
}
