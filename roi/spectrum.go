package roi

import (
	"cmp"
	"context"
	"fmt"
	"image/color"
	"math"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A Spectrum summarises a region's pixels, channel by channel.
type Spectrum struct {
	Name      string    `json:"name"`
	Pixels    int       `json:"pixels"`
	Labels    []string  `json:"labels,omitempty"` // the cube's, so perhaps empty
	LabelKind string    `json:"label_kind,omitempty"`
	Mean      []float64 `json:"mean"`
	// StdDev is the sample standard deviation, and 0 for a single pixel.
	StdDev []float64 `json:"std_dev"`
	// Colour, if set, is the one that charts give it, as for a segment.
	Colour color.NRGBA `json:"-"`
}

func (s *Spectrum) String() string {
	return fmt.Sprintf("Spectrum of %q: %d pixels, %d channels", s.Name, s.Pixels, len(s.Mean))
}

// Label returns a channel's label or, if there are none, its number.
func (s *Spectrum) Label(channel int) string {
	return hyperspectral.Info{Labels: s.Labels}.Label(channel)
}

// IsContinuous reports whether the channels sample a smooth curve, rather than being a table of peaks or of parameters.
func (s *Spectrum) IsContinuous() bool {
	// Among unrelated peaks, a step from one channel to the next is about 1.4 times the usual departure from the median.
	const fewest, smoothest = 12, 0.6
	axis, err := hyperspectral.Info{Labels: s.Labels, Channels: len(s.Mean)}.Axis()
	isInOrder := slices.IsSorted(axis) || slices.IsSortedFunc(axis, func(a, b float64) int { return cmp.Compare(b, a) })
	if len(s.Mean) < fewest || err != nil && len(s.Labels) > 0 || !isInOrder {
		return false
	}
	var steps, departures float64
	median := tabular.Quantile(slices.Clone(s.Mean), 0.5)
	for c, v := range s.Mean[1:] {
		steps, departures = steps+math.Abs(v-s.Mean[c]), departures+math.Abs(v-median)
	}
	return steps < smoothest*departures
}

// Features returns the channels that are worth a label, the most striking first. Of a
// continuous spectrum, those are the tops of its peaks, by how far each stands out.
func (s *Spectrum) Features() []int {
	heights := make([]float64, len(s.Mean))
	isContinuous := s.IsContinuous()
	for c, v := range s.Mean {
		if heights[c] = math.Abs(v); isContinuous {
			heights[c] = s.prominence(c)
		}
	}
	const leastShare = 0.02 // of the most prominent
	least := 0.0
	if isContinuous {
		least = leastShare * slices.Max(heights)
	}
	channels := slices.DeleteFunc(tabular.RowMajor(len(heights)), func(c int) bool { return !(heights[c] > least) })
	slices.SortStableFunc(channels, func(a, b int) int { return cmp.Compare(heights[b], heights[a]) })
	return channels
}

// prominence is how far the curve must fall from a channel before it rises higher, or ends.
func (s *Spectrum) prominence(top int) float64 {
	const farthest = 2000
	height, floor := s.Mean[top], math.Inf(-1)
	for _, step := range []int{-1, 1} {
		lowest := height
		for c := top + step; c >= max(top-farthest, 0) && c < min(top+farthest, len(s.Mean)); c += step {
			if s.Mean[c] > height || s.Mean[c] == height && step < 0 {
				break
			}
			lowest = min(lowest, s.Mean[c])
		}
		floor = max(floor, lowest)
	}
	return height - floor
}

// Summarise returns the mean and spread of a region's pixels in a cube. Its bad channels count as zero.
func Summarise(ctx context.Context, cube *hyperspectral.Cube, r *Region) (*Spectrum, error) {
	spectra, err := spectraOf(cube, r)
	if err != nil {
		return nil, err
	}
	info := cube.Info()
	s := &Spectrum{Name: r.Name, Labels: info.Labels, LabelKind: info.LabelKind}
	s.Pixels, _ = spectra.Dims()
	moments, err := tabular.ReadMoments(ctx, spectra)
	if err != nil {
		return nil, spectra.Locate(err)
	}
	s.Mean, s.StdDev = moments.Mean, moments.StdDev()
	return s, nil
}

func spectraOf(cube *hyperspectral.Cube, r *Region) (*hyperspectral.Spectra, error) {
	view, err := r.Of(cube)
	if err != nil {
		return nil, err
	}
	return view.Spectra()
}
