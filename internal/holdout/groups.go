package holdout

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A Group is some pixels, summed.
type Group struct {
	Pixels int
	// Blank counts those among them that have no signal.
	Blank int
	// Sum has the channels that are used. Gain is its total if those are amounts, and else the number of pixels.
	Sum  []float64
	Gain float64
}

// Add takes in another's pixels.
func (g *Group) Add(other Group) {
	if other.Sum == nil {
		return
	}
	if g.Sum == nil {
		g.Sum = make([]float64, len(other.Sum))
	}
	floats.Add(g.Sum, other.Sum)
	g.Pixels, g.Blank, g.Gain = g.Pixels+other.Pixels, g.Blank+other.Blank, g.Gain+other.Gain
}

// Brightness returns the mean gain of the pixels.
func (g Group) Brightness() float64 { return g.Gain / float64(max(g.Pixels, 1)) }

// Sums reads every pixel, and sums them in groups, of which each neuron has one, or −1 for none.
func (s *Split) Sums(ctx context.Context, groupOf []int) ([]Group, error) {
	const parts = 4
	all := make([]Group, slices.Max(groupOf)+1)
	if err := budget.Require(ctx, "summing the spectra", 8*(parts+1)*int64(len(all))*int64(len(s.channels))); err != nil {
		return nil, err
	}
	for _, image := range s.images {
		spectra, err := image.Spectra()
		if err != nil {
			return nil, err
		}
		partial := make([][]Group, parts)
		err = tabular.ScanParts(ctx, spectra, parts, func(part int) tabular.RowVisitor {
			own := make([]Group, len(all))
			partial[part] = own
			return func(row int, spectrum []float64) {
				if group := groupOf[image.Neuron(spectra.Pixel(row))]; group >= 0 {
					own[group].Add(s.groupOfOne(tabular.Pick(spectrum, s.channels)))
				}
			}
		})
		if err != nil {
			return nil, err
		}
		for _, part := range partial {
			for i, group := range part {
				all[i].Add(group)
			}
		}
	}
	return all, nil
}

func (s *Split) groupOfOne(spectrum []float64) Group {
	g := Group{Pixels: 1, Sum: spectrum, Gain: s.gain(spectrum)}
	if s.isBlank(spectrum) {
		g.Blank = 1
	}
	return g
}

// Regroup joins some groups into new ones, of which each has one, or −1 for none.
func Regroup(groups []Group, groupOf []int) []Group {
	joined := make([]Group, slices.Max(groupOf)+1)
	for i, group := range groups {
		if groupOf[i] >= 0 {
			joined[groupOf[i]].Add(group)
		}
	}
	return joined
}

// A Scale measures compositions in units of the noise of a pixel of the mean brightness.
type Scale struct {
	// Brightness is that mean, and Weights has one over each channel's noise.
	Brightness float64
	Weights    []float64

	areCounts bool
}

// Composition returns a group's, in the units of a pixel of the mean brightness. It must have some gain.
func (s Scale) Composition(g Group) []float64 {
	return floats.ScaleTo(make([]float64, len(g.Sum)), s.Brightness/g.Gain, g.Sum)
}

// Place returns that in units of the noise.
func (s Scale) Place(g Group) []float64 {
	place := s.Composition(g)
	floats.Mul(place, s.Weights)
	return place
}

// ScaleWithin takes the noise from how a sample of the pixels depart from the compositions of their groups.
func (s *Split) ScaleWithin(ctx context.Context, groups []Group, groupOf []int) (Scale, error) {
	all := Regroup(groups, make([]int, len(groups)))[0]
	squares, pixels := make([]float64, len(s.channels)), 0.0
	for _, image := range s.images {
		sample, err := s.sample(image)
		buffer := make([]float64, image.Channels)
		for _, pixel := range sample {
			group := groupOf[image.Neuron(pixel)]
			if err != nil || group < 0 || groups[group].Pixels < 2 || groups[group].Gain <= 0 {
				continue
			}
			var spectrum []float64
			spectrum, err = s.read(image, buffer, pixel)
			own := groups[group]
			floats.AddScaled(spectrum, -s.gain(spectrum)/own.Gain, own.Sum)
			for c, residual := range spectrum {
				squares[c] += residual * residual
			}
			pixels += 1 - 1/float64(own.Pixels)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return Scale{}, err
		}
	}
	floats.Scale(1/max(pixels, 1), squares)
	// The floor keeps a stray count in an empty channel from being news, and rounding from being a difference.
	const ofMedian, ofMean, precision = 0.1, 0.01, 1e-3
	rounding := precision * floats.Norm(all.Sum, 2) / float64(all.Pixels) / math.Sqrt(float64(len(squares)))
	floor := ofMedian*tabular.Quantile(slices.Clone(squares), 0.5) + ofMean*stat.Mean(squares, nil) + rounding*rounding
	for c, square := range squares {
		squares[c] = 1 / math.Sqrt(max(square+floor, math.SmallestNonzeroFloat64))
	}
	return Scale{all.Brightness(), squares, s.Method == Counts}, nil
}
