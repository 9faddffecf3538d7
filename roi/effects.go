package roi

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/internal/tabular"
)

// An Effect is how far a channel tells two regions apart: the pair for which that is furthest.
type Effect struct {
	Channel int    `json:"channel"`
	Label   string `json:"label"`
	// Size is Cohen's d: the difference of the means over the root of the mean
	// of the two variances. It is capped at a million.
	Size float64 `json:"size"`
	High int     `json:"high"`
	Low  int     `json:"low"`
}

// effectSize is 0 unless the first spectrum is the higher in the channel.
func effectSize(high, low *Spectrum, channel int) float64 {
	const largest = 1e6
	// Stored values have single precision at best, and its rounding is not a difference.
	const rounding = 1e-6
	difference := high.Mean[channel] - low.Mean[channel]
	if !(difference > rounding*min(math.Abs(high.Mean[channel]), math.Abs(low.Mean[channel]))) {
		return 0
	}
	return min(difference/(math.Hypot(high.StdDev[channel], low.StdDev[channel])/math.Sqrt2), largest)
}

func rank(spectra []*Spectrum) []Effect {
	effects := make([]Effect, len(spectra[0].Mean))
	for c := range effects {
		effects[c] = Effect{Channel: c, Label: spectra[0].Label(c), Low: 1}
		for i, high := range spectra {
			for j, low := range spectra {
				if size := effectSize(high, low, c); size > effects[c].Size {
					effects[c].Size, effects[c].High, effects[c].Low = size, i, j
				}
			}
		}
	}
	slices.SortStableFunc(effects, func(a, b Effect) int { return cmp.Compare(b.Size, a.Size) })
	return effects
}

// A Marker is a channel that tells one group of pixels from all the others.
type Marker struct {
	Channel int    `json:"channel"`
	Label   string `json:"label"`
	// Size is as in an Effect, but is negative where the group is lower than the rest.
	Size     float64 `json:"size"`
	Mean     float64 `json:"mean"`
	RestMean float64 `json:"rest_mean"`
	// Evidence is what markers are ranked by. For a segment, it is the Size in held-out data, and
	// 0 unless those confirm it. Where nothing is held out, it is the Size.
	Evidence float64 `json:"evidence"`
	// IsotopeOf is the label of the ion that this one is taken for an isotope of, if there is one.
	IsotopeOf string `json:"isotope_of,omitempty"`
}

func (m Marker) isOneSpecies(other Marker) bool {
	return cmp.Or(m.IsotopeOf, other.IsotopeOf) != "" &&
		cmp.Or(m.IsotopeOf, m.Label) == cmp.Or(other.IsotopeOf, other.Label)
}

// A Contrast is one group of pixels against all the others. It has a Marker for every channel, in their order.
type Contrast []Marker

// Contrasts sets each spectrum against the pixels of all the others. They must have the same channels.
// One with no pixels, or no others, has only sizes of 0.
func Contrasts(spectra ...*Spectrum) []Contrast {
	contrasts := make([]Contrast, len(spectra))
	for i, own := range spectra {
		var others tabular.Moments
		for j, other := range spectra {
			if j != i {
				others.Merge(tabular.MomentsOf(other.Pixels, other.Mean, other.StdDev))
			}
		}
		rest := &Spectrum{Mean: others.Mean, StdDev: others.StdDev()}
		for c, mean := range own.Mean {
			marker := Marker{Channel: c, Label: own.Label(c), Mean: mean}
			if own.Pixels > 0 && others.Rows > 0 {
				marker.Size, marker.RestMean = effectSize(own, rest, c)-effectSize(rest, own, c), rest.Mean[c]
			}
			marker.Evidence = marker.Size
			contrasts[i] = append(contrasts[i], marker)
		}
	}
	return contrasts
}

// Markers returns the channels that are higher than in the rest, the strongest first.
// A group that has none to speak of, such as a bare background, is marked by what it lacks instead.
func (c Contrast) Markers() []Marker {
	markers := slices.DeleteFunc(slices.Clone(c), func(m Marker) bool { return m.Evidence <= 0 })
	const slight = 0.2 // by Cohen's rule
	isClear := func(m Marker) bool { return math.Abs(m.Evidence) >= slight }
	if len(markers) == 0 || !slices.ContainsFunc(markers, isClear) && slices.ContainsFunc(c, isClear) {
		markers = slices.DeleteFunc(slices.Clone(c), func(m Marker) bool { return m.Evidence >= 0 })
	}
	slices.SortStableFunc(
		markers,
		func(a, b Marker) int { return cmp.Compare(math.Abs(b.Evidence), math.Abs(a.Evidence)) },
	)
	return markers
}

// LeadingChannels returns up to n channels: each contrast's best marker that is not yet listed, in turns.
// It passes over one that lies on the slope of a listed one's band, or is its isotope, so that each shows another feature.
func LeadingChannels(n int, contrasts ...Contrast) (channels []int) {
	waiting, joins := make([][]Marker, len(contrasts)), make([][]bool, len(contrasts))
	for i, c := range contrasts {
		waiting[i], joins[i] = c.Markers(), c.joins()
	}
	isLeft := func(markers []Marker) bool { return len(markers) > 0 }
	for turn := 0; len(channels) < n && slices.ContainsFunc(waiting, isLeft); turn++ {
		i := turn % len(contrasts)
		for len(waiting[i]) > 0 {
			channel := waiting[i][0].Channel
			waiting[i] = waiting[i][1:]
			isSame := func(listed int) bool {
				c := contrasts[i]
				return c.isOneBand(channel, listed, joins[i]) || c[channel].isOneSpecies(c[listed])
			}
			if !slices.ContainsFunc(channels, isSame) {
				channels = append(channels, channel)
				break
			}
		}
	}
	return channels
}

// String names the first few markers.
func (c Contrast) String() string {
	const few = 3
	var named []string
	for _, channel := range LeadingChannels(few, c) {
		named = append(named, fmt.Sprintf("%s (d = %.2f)", sheet.ShortLabel(c[channel].Label), c[channel].Size))
	}
	return cmp.Or(strings.Join(named, ", "), "no markers")
}
