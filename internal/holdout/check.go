package holdout

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
)

// batches is the number of parts in which held-out pixels are summed. Their scatter gives the error of the whole.
const batches = 16

// Evidence is the held-out data of one group.
type Evidence struct {
	Group
	// Moments are those of its pixels in some basis, if one was given.
	Moments tabular.Moments

	batches [batches]Group
}

// Merge takes in another's.
func (e *Evidence) Merge(other *Evidence) {
	e.Add(other.Group)
	e.Moments.Merge(other.Moments)
	for i, batch := range other.batches {
		e.batches[i].Add(batch)
	}
}

// A Basis turns a spectrum of the original channels into another, in place.
type Basis func(spectrum []float64) []float64

// Evidence gives the pixels their groups afresh, by the used part of the data,
// and sums the held-out part. The basis may be nil, and the Method must not be None.
func (s *Split) Evidence(
	ctx context.Context,
	groups []Group,
	groupOf []int,
	scale Scale,
	basis Basis,
) ([]*Evidence, error) {
	// With this many pixels, a difference of one pixel's noise is plain.
	enough := max(4000, 16*len(s.channels))
	bands, longest := s.bandsFor(groupOf, enough), 0
	for _, b := range bands {
		longest = max(longest, (b.to-b.from)*s.rowLength(b))
	}
	bytes := int64(len(groups))*(4*8*batches*int64(len(s.channels))+4*int64(longest)) + 32*int64(longest)
	if err := budget.Require(ctx, "checking the segments", bytes); err != nil {
		return nil, err
	}
	l, parts := s.newLabeller(groups, groupOf, scale), make([][]Evidence, batches)
	for batch := range parts {
		parts[batch] = make([]Evidence, len(groups))
	}
	for _, b := range bands {
		labels, err := l.label(ctx, b)
		if err == nil {
			err = parallel.For(ctx, parallel.Workers(ctx), batches, func(_, batch int) error {
				return s.sumHeld(parts[batch], batch, b, labels, basis)
			})
		}
		if err != nil {
			return nil, err
		}
	}
	all := make([]*Evidence, len(groups))
	for i := range all {
		all[i] = new(Evidence)
		for batch, part := range parts {
			all[i].Merge(&part[i])
			all[i].batches[batch] = part[i].Group
		}
	}
	return all, nil
}

// sumHeld adds the pixels of a band that are in one batch.
func (s *Split) sumHeld(sums []Evidence, batch int, b band, labels []int, basis Basis) error {
	image := s.images[b.image]
	first, _ := s.span(b)
	buffer, widened := make([]float64, image.Channels), make([]float64, image.Channels)
	for i, label := range labels {
		const scatter, sixteenths = 0x9e3779b97f4a7c15, 60 // adjacent pixels fall into different batches
		if label < 0 || int(uint64(first+i)*scatter>>sixteenths) != batch {
			continue
		}
		spectrum, err := s.read(image, buffer, first+i)
		if err != nil {
			return err
		}
		if s.Method == Counts {
			image.deal(spectrum, first+i, Held)
		}
		pixel := s.groupOfOne(spectrum)
		if sums[label].Add(pixel); basis != nil && pixel.Blank == 0 {
			sums[label].Moments.Add(basis(s.Widen(widened, spectrum)))
		}
	}
	return nil
}

// Narrow moves the values of the used channels to the front of a spectrum, and returns those.
func (s *Split) Narrow(all []float64) []float64 { return tabular.Pick(all, s.channels) }

// Widen puts the values of the used channels into their places among all, and zero into the others.
func (s *Split) Widen(all, used []float64) []float64 {
	clear(all)
	for place, channel := range s.channels {
		all[channel] = used[place]
	}
	return all
}

// IsEnough reports whether the evidence is spread widely enough to have an error.
func (e *Evidence) IsEnough() bool { return e.Gain > 0 && e.occupied() >= 3 }

func (e *Evidence) occupied() (count float64) {
	for _, batch := range e.batches {
		if batch.Gain != 0 {
			count++
		}
	}
	return count
}

// eachError visits each batch's share of the error of the evidence's place. Their squares sum to its variance.
func (e *Evidence) eachError(scale Scale, visit func(off []float64)) {
	off, n := make([]float64, len(e.Sum)), e.occupied()
	for _, batch := range e.batches {
		if batch.Sum != nil {
			floats.AddScaledTo(off, batch.Sum, -batch.Gain/e.Gain, e.Sum)
			floats.Mul(off, scale.Weights)
			floats.Scale(scale.Brightness/e.Gain*math.Sqrt(n/(n-1)), off)
			visit(off)
		}
	}
}

// Variance returns the expected square of the distance from the evidence's place to the true one.
func (e *Evidence) Variance(scale Scale) (sum float64) {
	e.eachError(scale, func(off []float64) { sum += floats.Dot(off, off) })
	return sum
}

// A Difference is how far apart two groups are in composition, by their held-out data.
type Difference struct {
	// Size is in units of one pixel's noise, and Score in standard errors.
	Size, Score float64
	// Needed is the Score that confirms it.
	Needed float64
}

// leastSize is that of a difference that makes a phase. A smaller one may be the instrument's.
const leastSize = 0.25

// IsConfirmed reports whether the difference is beyond chance.
func (d Difference) IsConfirmed() bool { return d.Score >= d.Needed && d.Size >= leastSize }

// Compare returns the difference between two groups, which is none unless both have enough evidence.
//
// In n channels, noise alone gives a squared Score of n. The groups' centres come from a map that saw all the data,
// and the best choice of a direction in n channels can add 2n to that. So a Score needs the root of 3n, and a
// margin. n counts the channels that the difference is spread over, which for noise is all of them.
func Compare(a, b *Evidence, scale Scale) Difference {
	const margin = 4
	needed := func(channels float64) float64 { return math.Sqrt(3*channels) + margin }
	d := Difference{Needed: needed(float64(len(scale.Weights)))}
	if !a.IsEnough() || !b.IsEnough() {
		return d
	}
	apart := scale.Place(a.Group)
	floats.Sub(apart, scale.Place(b.Group))
	square := floats.Dot(apart, apart)
	if square == 0 {
		return d
	}
	floats.Scale(1/math.Sqrt(square), apart)
	// The variance along that direction, what it would be if the channels' noise were independent, and the whole.
	var along, independent, whole float64
	for _, e := range []*Evidence{a, b} {
		// The noise of counts follows their level, so that of each group says what the other's would be if they were alike.
		weight := 1.0
		if scale.areCounts {
			weight = (a.Gain + b.Gain) / (2 * (a.Gain + b.Gain - e.Gain))
		}
		e.eachError(scale, func(off []float64) {
			along += math.Pow(floats.Dot(off, apart), 2)
			for c, v := range off {
				independent, whole = independent+weight*v*v*apart[c]*apart[c], whole+v*v
			}
		})
	}

	const gaussianKurtosis = 3
	var fourths float64
	for _, v := range apart {
		fourths += v * v * v * v
	}
	d.Size = math.Sqrt(max(square-whole, 0))
	d.Needed = min(d.Needed, needed(gaussianKurtosis/fourths))
	// Noise that many channels share has few directions, and shows in the variance along this one.
	const neededAlong, highestScore = 5, 1e6 // for data with no noise
	d.Score = min(math.Sqrt(square/independent), math.Sqrt(square/along)*d.Needed/neededAlong, highestScore)
	return d
}
