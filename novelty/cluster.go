package novelty

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/pixelgrid"
	"github.com/somrpm/somrpm/internal/tabular"
)

const (
	mostClusters = 1000
	// A cluster names its strongest channels, from some of its pixels.
	namedChannels, readPixels = 3, 64
)

// A Cluster is flagged pixels that touch one another.
type Cluster struct {
	// Pixels lists them, the highest score first.
	Pixels []int
	// Strength is minus the logarithm of how many such clusters chance would give the image.
	Strength float64
	// Channels are those that depart most from the map, the furthest first.
	Channels []Departure
}

// A Departure is how far a channel of the original cube lies above a cluster's neurons, in units of its noise.
type Departure struct {
	Channel int
	Label   string
	Size    float64
}

func (s *scorer) cluster(ctx context.Context, m *Map) error {
	usual := s.chanceOf(m)
	taken := make([]bool, len(m.Scores))
	for pixel, score := range m.Scores {
		if score > Threshold && !taken[pixel] {
			c := m.grow(pixel, taken)
			if c.Strength = usual.strength(m.Scores, c.Pixels); c.Strength > -math.Log(falseAlarms) {
				m.Places++
			}
			m.Clusters = append(m.Clusters, c)
		}
	}
	slices.SortStableFunc(m.Clusters, func(a, b Cluster) int { return cmp.Compare(b.Strength, a.Strength) })
	listed := min(len(m.Clusters), mostClusters)
	m.Clusters, m.Unlisted = slices.Clone(m.Clusters[:listed]), len(m.Clusters)-listed

	info := s.own.Info()
	return parallel.For(ctx, parallel.Workers(ctx), listed, func(_, i int) error {
		c := &m.Clusters[i]
		slices.SortStableFunc(c.Pixels, func(a, b int) int { return cmp.Compare(m.Scores[b], m.Scores[a]) })
		sizes, err := s.meanResidual(c.Pixels)
		for range min(namedChannels, len(sizes)) {
			place := floats.MaxIdx(sizes)
			if low := floats.MinIdx(sizes); -sizes[low] > sizes[place] {
				place = low
			}
			c.Channels = append(c.Channels, Departure{s.kept[place], info.Label(s.kept[place]), sizes[place]})
			sizes[place] = math.NaN() // which neither search finds again
		}
		return err
	})
}

// grow takes the flagged pixels that are joined to one.
func (m *Map) grow(first int, taken []bool) Cluster {
	c := Cluster{Pixels: []int{first}}
	taken[first] = true
	var neighbours []int
	for i := 0; i < len(c.Pixels); i++ {
		if !m.Shape.IsTable() {
			neighbours = pixelgrid.Neighbours(m.Shape, neighbours[:0], c.Pixels[i])
		}
		for _, pixel := range neighbours {
			if m.Scores[pixel] > Threshold && !taken[pixel] {
				c.Pixels, taken[pixel] = append(c.Pixels, pixel), true
			}
		}
	}
	return c
}

func (s *scorer) meanResidual(pixels []int) ([]float64, error) {
	mean, spectrum := make([]float64, s.seen.Channels), make([]float64, s.seen.Channels)
	picked := tabular.Spread(len(pixels), readPixels)
	for _, i := range picked {
		if err := s.read(spectrum, pixels[i]); err != nil {
			return nil, err
		}
		s.residual(spectrum, s.bmu[pixels[i]])
		floats.AddScaled(mean, 1/float64(len(picked)), spectrum)
	}
	return mean, nil
}
