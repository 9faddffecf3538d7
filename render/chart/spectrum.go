package chart

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/naming"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/internal/spectral"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/roi"
)

// Spectra charts regions' mean spectra, with their chief peaks labelled: continuous ones as lines, each on its
// own scale, and tables of peaks as sticks on one scale. A paler mark rises one standard deviation further.
func Spectra(spectra ...*roi.Spectrum) (*Figure, error) {
	title := meanTitle
	if areEndmembers(spectra) {
		title = "Intensity"
	}
	return chartSpectra(spectra, axis{title: title}, func(v float64) float64 { return v })
}

const meanTitle = "Mean (pale: + 1 SD)"

// areEndmembers reports whether no spectrum is a mean of pixels.
func areEndmembers(spectra []*roi.Spectrum) bool {
	return !slices.ContainsFunc(spectra, func(s *roi.Spectrum) bool { return s == nil || s.Pixels > 0 })
}

// LogSpectra is Spectra on a logarithmic axis of up to six decades.
func LogSpectra(spectra ...*roi.Spectrum) (*Figure, error) {
	least, most := math.Inf(1), 0.0
	for _, s := range spectra {
		for c := 0; s != nil && c < min(len(s.Mean), len(s.StdDev)); c++ {
			if s.Mean[c] > 0 {
				least, most = min(least, s.Mean[c]), max(most, s.Mean[c]+s.StdDev[c])
			}
		}
	}
	y, height := logAxis(meanTitle+", log", least, most)
	return chartSpectra(spectra, y, height)
}

func checkSpectra(spectra []*roi.Spectrum) error {
	if len(spectra) == 0 || slices.Contains(spectra, nil) {
		return errors.New("there is no spectrum to chart")
	}
	for _, s := range spectra {
		if len(s.Mean) == 0 || len(s.StdDev) != len(s.Mean) || len(s.Labels) != 0 && len(s.Labels) != len(s.Mean) {
			return fmt.Errorf("the parts of spectrum %q differ in length", s.Name)
		}
	}
	return nil
}

// chartSpectra draws each value at some height.
func chartSpectra(spectra []*roi.Spectrum, y axis, height func(float64) float64) (*Figure, error) {
	if err := checkSpectra(spectra); err != nil {
		return nil, err
	}
	var plots []*plot
	isContinuous := spectral.IsContinuous(spectra[0].Labels, spectra[0].Mean)
	// On its own scale, neither another spectrum nor a wide spread flattens a curve's bands, or an endmember's peaks.
	hasOwnScale := (isContinuous || areEndmembers(spectra)) && y.names == nil
	for i, s := range spectra {
		p := &plot{title: s.Name, y: axis{title: y.title}}
		if s.Pixels > 0 {
			p.title += fmt.Sprintf(" (%d pixels)", s.Pixels)
		}
		means, tips := make([]float64, len(s.Mean)), make([]float64, len(s.Mean))
		for c, mean := range s.Mean {
			means[c], tips[c] = height(mean), height(mean+s.StdDev[c])
			if mean < 0 && !isContinuous {
				tips[c] = height(mean - s.StdDev[c])
			}
		}
		x, hue := p.channels(s), cmp.Or(s.Colour, colours.Series(i))
		if top := floats.Max(means); hasOwnScale && floats.Max(tips)-top > 2*(top-floats.Min(means)) {
			p.y.title, tips = "Mean (SD is off the scale)", means
		}
		p.spectrum(x, tips, tint(hue, 0.3), isContinuous)
		p.spectrum(x, means, hue, isContinuous)
		p.labelPeaks(x, tips, make([]float64, len(x)), s, spectral.Features(s.Mean, isContinuous))
		y.include(p.y.lo, p.y.hi)
		plots = append(plots, p)
	}
	for _, p := range plots {
		if !hasOwnScale {
			p.y = y
		}
	}
	const mostStacked = 5 // more would run off a page
	if len(plots) > mostStacked {
		return inPairs(plots, 300), nil
	}
	return stack(max(600/len(plots), 340), plots...), nil
}

// Difference charts one mean spectrum less another.
func Difference(a, b *roi.Spectrum) (*Figure, error) {
	if err := checkSpectra([]*roi.Spectrum{a, b}); err != nil {
		return nil, err
	}
	if len(a.Mean) != len(b.Mean) {
		return nil, errors.New("the spectra have different channels")
	}
	p := &plot{title: a.Name + " minus " + b.Name + ", as measured", y: axis{title: "Difference of the means"}}
	standardErrors := make([]float64, len(a.Mean))
	for c := range standardErrors {
		standardErrors[c] = math.Hypot(standardError(a, c), standardError(b, c))
	}
	p.signed(floats.SubTo(make([]float64, len(a.Mean)), a.Mean, b.Mean), standardErrors, a)
	return stack(600, p), nil
}

func standardError(s *roi.Spectrum, channel int) float64 {
	return s.StdDev[channel] / math.Sqrt(float64(max(s.Pixels, 1)))
}

// signed draws a value of either sign for each of a spectrum's channels.
// Differences of means have standard errors. Loadings have none, and are measured from zero.
func (p *plot) signed(y, standardErrors []float64, s *roi.Spectrum) {
	x, isContinuous := p.channels(s), spectral.IsContinuous(s.Labels, s.Mean)
	p.spectrum(x, y, colours.Series(0), isContinuous)
	if isContinuous && standardErrors != nil {
		bands, feet := bandsOf(y)
		p.labelPeaks(x, y, feet, s, bands)
		return
	}
	heights := slices.Clone(y)
	for c := 0; c < len(y) && isContinuous; c++ { // so that a trough is a feature too
		heights[c] = math.Abs(y[c])
	}
	isNoise := func(c int) bool {
		return standardErrors != nil && math.Abs(y[c]) < spectral.NoiseReach(len(y))*standardErrors[c]
	}
	p.labelPeaks(x, y, make([]float64, len(y)), s, slices.DeleteFunc(spectral.Features(heights, isContinuous), isNoise))
}

// bandsOf returns a curve's peaks and troughs, by how far each stands from the level around it, and those levels.
// Neither zero nor a standard error is the measure, since a difference in background moves the whole curve.
func bandsOf(y []float64) (bands []int, feet []float64) {
	const windows, mostEachWay, leastShare = 5, 24, 0.12
	reach, heights := len(y)/windows/2+1, make([]float64, len(y))
	feet = make([]float64, len(y))
	for _, sign := range []float64{1, -1} {
		tops := spectral.Features(floats.ScaleTo(make([]float64, len(y)), sign, y), true)
		for _, c := range tops[:min(len(tops), mostEachWay)] {
			feet[c] = tabular.Quantile(slices.Clone(y[max(c-reach, 0):min(c+reach+1, len(y))]), 0.5)
			bands, heights[c] = append(bands, c), sign*(y[c]-feet[c])
		}
	}
	least := leastShare * floats.Max(heights) // the level between two troughs is no peak
	slices.SortStableFunc(bands, func(a, b int) int { return cmp.Compare(heights[b], heights[a]) })
	return slices.DeleteFunc(bands, func(c int) bool { return heights[c] <= least }), feet
}

func (p *plot) spectrum(x, y []float64, colour color.NRGBA, isContinuous bool) {
	if isContinuous {
		p.fineCurve(x, y, colour)
	} else {
		p.stems(x, y, colour)
	}
}

// channels places each channel by its label if all are numbers, and otherwise by its index.
func (p *plot) channels(s *roi.Spectrum) []float64 {
	places := make([]float64, len(s.Mean))
	for c := range places {
		var err error
		places[c], err = strconv.ParseFloat(s.Label(c), 64)
		if err != nil || !(math.Abs(places[c]) < 1e100) || len(s.Labels) == 0 {
			p.x = axis{title: "Channel", whole: true}
			p.x.include(-0.5)
			return count(0, len(places))
		}
	}
	p.x.title = naming.Typeset(cmp.Or(s.LabelKind, "Channel label"))
	return places
}

func (p *plot) stems(x, y []float64, colour color.NRGBA) {
	p.x.include(x...)
	p.y.include(append(y[:len(y):len(y)], 0)...)
	p.marks = append(p.marks, func(f frame) {
		width := min(max(0.6*float64(f.width())/float64(len(x)), 2.5), 8)
		for i := range x {
			px, tip := f.at(x[i], y[i])
			if _, base := f.at(x[i], 0); tip != base {
				f.line(px, base, px, tip, colour, width)
			}
		}
	})
}

// labelPeaks names the first few of some channels, each once, wherever a label would hide no other label or peak.
// A peak rises or hangs from its foot.
func (p *plot) labelPeaks(x, y, feet []float64, s *roi.Spectrum, channels []int) {
	const most, longest, gap = 12, 240, 18
	room := 0.1 * (p.y.hi - p.y.lo)
	p.y.include(p.y.hi + room)
	if p.y.lo < 0 || slices.ContainsFunc(channels, func(c int) bool { return y[c] < feet[c] }) {
		p.y.include(p.y.lo - room)
	}
	p.marks = append(p.marks, func(f frame) {
		var taken crowd
		var said []string
		for c := range x { // no label may lie on the spectrum
			px, tip := f.at(x[c], y[c])
			taken = append(taken, image.Rect(px-1, tip-1, px+1, tip+1))
		}
		for _, c := range channels[:min(most, len(channels))] {
			px, tip := f.at(x[c], y[c])
			_, base := f.at(x[c], min(max(feet[c], f.y.lo), f.y.hi))
			label := shortened(sheet.ShortLabel(s.Label(c)), longest, smallText)
			width, py := textWidth(label, smallText), tip-int(math.Copysign(gap, y[c]-feet[c]))
			// Beside a taller peak, a label may slide as long as it still covers its own.
			for _, before := range []int{width / 2, width / 8, width - width/8} {
				start := min(max(px-before, f.left+6), f.right-width-6)
				if max(tip-base, base-tip) > 8 && !slices.Contains(said, label) && taken.label(f.canvas, label, start, py, f.box) {
					said = append(said, label)
				}
			}
			taken = append(taken, image.Rect(px-1, tip, px+1, base))
		}
	})
}

// channelTitle names a channel, as in "m/z 184.07".
func channelTitle(kind, label string) string {
	if _, err := strconv.ParseFloat(label, 64); err == nil {
		return naming.Caption(kind, sheet.ShortLabel(label))
	}
	return label
}
