// Package cluster groups a SOM's neurons into phases, or gives them known classes.
//
// It works on neurons alone, so it is quick however large the image. Package study applies it to a model.
// Package phases gives the method by which the number of phases is chosen.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/segment"
)

// Neurons are what is grouped.
type Neurons struct {
	// Spectra has a row for each: at best the mean of its pixels, or else its weights.
	Spectra *mat.Dense
	// Pixels counts those that each wins.
	Pixels []int
}

func (n Neurons) check() error {
	if n.Spectra == nil || n.Spectra.RawMatrix().Rows != len(n.Pixels) || slices.Min(n.Pixels) < 0 ||
		slices.Max(n.Pixels) == 0 {
		return errors.New("each neuron needs a spectrum and a count, and some neuron a pixel")
	}
	return nil
}

// RareShare is that of the pixels below which a segment is rare.
const RareShare = 0.02

// A Grouping is neurons in segments, which are numbered from the largest to the smallest.
type Grouping struct {
	// Of has each neuron's segment. One that wins no pixel has one too, for the sake of other samples.
	Of []int
	// Common is the number of segments that k-means made. The others were added to those.
	Common int
	// Rare is set for each small segment that was kept because no mixture of the common ones explains it.
	Rare []bool
	// Evidence has each count of common segments that was tried.
	Evidence []segment.Trial
}

// Group returns the same segments for the same neurons.
func Group(ctx context.Context, neurons Neurons, opts segment.Options) (*Grouping, error) {
	if err := neurons.check(); err != nil {
		return nil, err
	}
	all, err := neurons.cloud(ctx)
	if err != nil {
		return nil, err
	}
	occupied := all.distinct()
	if opts.Count < 0 || opts.Count > min(occupied, segment.MaxCount) {
		return nil, fmt.Errorf(
			"the count of segments must be from 1 to %d, not %d: %d distinct neurons have pixels, and the limit is %d",
			min(occupied, segment.MaxCount), opts.Count, occupied, segment.MaxCount)
	}
	const mostTried, beyond = 16, 2
	tried, err := all.tryCounts(ctx, min(max(mostTried, opts.Count+beyond), occupied))
	if err != nil {
		return nil, err
	}
	g := new(Grouping)
	for _, p := range tried[1:] {
		g.Evidence = append(g.Evidence, segment.Trial{
			Count: len(p.centres), Silhouette: all.silhouette(p), Explained: 1 - p.cost/tried[0].cost, Mixtures: p.mixtures(),
		})
	}
	common, rare := all.withRare(tried, opts.Count, g.bestCount())
	g.Common = len(common)
	g.number(all, common, rare)
	return g, nil
}

// bestCount is the highest whose Silhouette, less a little for any mixtures, is nearly the best.
// Parting the sample from its ground is often the clearest cut, but says little.
func (g *Grouping) bestCount() int {
	const nearly, perMixture = 0.97, 0.05
	count, best := 1, 0.0
	for _, t := range g.Evidence {
		score := t.Silhouette - perMixture*float64(t.Mixtures)
		best = max(best, score)
		if score >= nearly*best {
			count = t.Count
		}
	}
	return count
}

// number gives each neuron the segment of its nearest centre.
func (g *Grouping) number(all cloud, common, rare [][]float64) {
	centres := slices.Concat(common, rare)
	pixels := make([]float64, len(centres))
	for k, point := range all.points {
		nearest, _, _ := nearestOf(centres, point)
		g.Of = append(g.Of, nearest)
		pixels[nearest] += all.pixels[k]
	}
	order := tabular.RowMajor(len(centres))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(pixels[b], pixels[a]) })
	for k, centre := range g.Of {
		g.Of[k] = slices.Index(order, centre)
	}
	for _, centre := range order {
		g.Rare = append(g.Rare, centre >= len(common) && pixels[centre] < RareShare*floats.Sum(pixels))
	}
}

// Cut splits some points into at most a number of groups, by k-means. A point with no weight may be nil, and gets −1.
func Cut(ctx context.Context, points [][]float64, weights []float64, most int) ([]int, error) {
	var weighed []int
	for k, weight := range weights {
		if weight > 0 {
			weighed = append(weighed, k)
		}
	}
	spectra, pixels := mat.NewDense(len(weighed), len(points[weighed[0]]), nil), make([]float64, len(weighed))
	for i, k := range weighed {
		spectra.SetRow(i, points[k])
		pixels[i] = weights[k]
	}
	all, err := newCloud(ctx, spectra, pixels)
	if err != nil {
		return nil, err
	}
	cut := all.settle(all.seeds(min(most, all.distinct()), rand.New(rand.NewPCG(0, 0))))
	of := slices.Repeat([]int{-1}, len(points))
	for i, k := range weighed {
		of[k], _, _ = nearestOf(cut.centres, all.points[i])
	}
	return of, nil
}

// Nearest gives each neuron that has no group, as −1, that of the nearest in spectrum that has pixels.
func Nearest(neurons Neurons, of []int) {
	var known []int
	var spectra [][]float64
	for k, group := range of {
		if group >= 0 && neurons.Pixels[k] > 0 {
			known, spectra = append(known, k), append(spectra, neurons.Spectra.RawRowView(k))
		}
	}
	for k, group := range of {
		if group < 0 && known != nil {
			nearest, _, _ := nearestOf(spectra, neurons.Spectra.RawRowView(k))
			of[k] = of[known[nearest]]
		}
	}
}
