package peaks

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/axes"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A Profile is what one pass over a cube shows of its peaks.
type Profile struct {
	// Name and LabelKind are the cube's.
	Name, LabelKind string
	// Axis ascends, and Mean has a value at each of its places.
	Axis, Mean []float64

	tallies []tally
	pixels  int
	// hasOwnAxis is set unless the points were gathered from spectra with axes of their own.
	hasOwnAxis bool
	// table has the cube's channels, if those are peaks already.
	table []Peak
}

// fewPixels is how many must have a peak, for it not to be a spike.
const fewPixels = 3

// A tally gathers the values at one place of the axis.
type tally struct {
	sum, squares      float64
	least             float64 // of the positive values, or 0
	highest           [fewPixels]float64
	positive, missing int
}

func (t *tally) add(v float64) {
	if v == 0 {
		return
	}
	if !tabular.Usable(v) {
		t.missing++
		return
	}
	t.sum, t.squares = t.sum+v, t.squares+v*v
	if v < 0 {
		return
	}
	t.positive++
	if v < t.least || t.least == 0 {
		t.least = v
	}
	if v <= t.highest[fewPixels-1] {
		return
	}
	for i, high := range t.highest {
		t.highest[i], v = max(high, v), min(high, v)
	}
}

// ProfileOf reads a cube whose labels are numbers. It passes over bad channels, missing values and fill values.
func ProfileOf(ctx context.Context, cube *hyperspectral.Cube) (*Profile, error) {
	spectra, err := cube.Spectra()
	if err != nil {
		return nil, err
	}
	info := cube.Info()
	axis, err := info.Axis()
	if err != nil {
		return nil, err
	}
	if err := budget.Require(ctx, "picking peaks", bytesPerPoint*int64(len(axis))); err != nil {
		return nil, err
	}
	tallies := make([]tally, len(axis))
	err = tabular.ScanRows(ctx, spectra, 1, func(_, _ int, spectrum []float64) {
		axes.MarkMissing(spectrum)
		for c, v := range spectrum {
			tallies[c].add(v)
		}
	})
	if err != nil {
		return nil, err
	}
	p := &Profile{Name: info.Name, LabelKind: info.LabelKind, pixels: info.Measured(), hasOwnAxis: true}
	order := tabular.RowMajor(len(axis))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(axis[a], axis[b]) })
	for _, c := range order {
		if _, isBad := slices.BinarySearch(info.BadChannels, c); !isBad && tallies[c].missing < p.pixels {
			p.extend(axis[c], tallies[c])
		}
	}
	if bins := p.tableOf(info.Reading.Binning.Bins); bins != nil {
		p.tabulate(bins)
	}
	return p, nil
}

const bytesPerPoint = 256

func (p *Profile) extend(place float64, t tally) {
	if last := len(p.Axis) - 1; last >= 0 && place <= p.Axis[last] {
		return // a label that comes twice
	}
	mean := t.sum / float64(p.pixels-t.missing)
	p.Axis, p.Mean, p.tallies = append(p.Axis, place), append(p.Mean, mean), append(p.tallies, t)
}

// peaks returns those of the mean and of the skyline, in order.
func (p *Profile) peaks() []Peak {
	if p.table != nil {
		return p.table
	}
	if len(p.Axis) < leastPoints {
		return nil
	}
	n := float64(p.pixels)
	skyline, errorOfMean := make([]float64, len(p.Axis)), make([]float64, len(p.Axis))
	quantum := math.Inf(1) // such as one count
	var gaps []float64     // between the highest value and the skyline: about one ion, where spectra are sparse
	for i, t := range p.tallies {
		skyline[i] = t.highest[fewPixels-1]
		present := n - float64(t.missing)
		errorOfMean[i] = math.Sqrt(max(t.squares/present-p.Mean[i]*p.Mean[i], 0) / present)
		if t.least > 0 {
			quantum, gaps = min(quantum, t.least), append(gaps, t.highest[0]-skyline[i])
		}
	}
	if !slices.ContainsFunc(p.tallies, func(t tally) bool { return t.positive+t.missing < p.pixels }) {
		const rounding = 1e-6
		quantum *= rounding // with no zeros, the least value is only a baseline
	}
	const meanThreshold, skylineThreshold = 4.5, 8 // a skyline's noise has a long upper tail
	width := typicalWidth(p.Mean)
	// A peak that rests on an ion or two is no higher than its own error.
	const leastErrors = 3
	isUnsure := func(s summit) bool { return p.Mean[s.top] < min(leastErrors, math.Sqrt(n)/2)*errorOfMean[s.top] }
	mean := trace{p.Mean, errorOfMean, quantum / n, meanThreshold}
	summits := mean.summits(width)
	if p.hasOwnAxis {
		summits = mean.withBroader(summits, width, p.isSharpEnough)
	}
	common := p.measure(slices.DeleteFunc(summits, isUnsure), false)
	rare := p.measure(
		trace{skyline, skyline, max(quantum, tabular.Quantile(gaps, 0.5)) / 2, skylineThreshold}.summits(width), true)
	isCovered := func(r Peak) bool {
		i := sort.Search(len(common), func(i int) bool { return common[i].High > r.Centre })
		return i < len(common) && common[i].Low <= r.Centre
	}
	return joined(common, slices.DeleteFunc(rare, isCovered))
}

// at interpolates the axis, and extends it beyond its ends.
func (p *Profile) at(index float64) float64 {
	i := min(max(int(index), 0), len(p.Axis)-2)
	return p.Axis[i] + (index-float64(i))*(p.Axis[i+1]-p.Axis[i])
}

// measure puts summits on the axis, and drops those that too few pixels have.
func (p *Profile) measure(summits []summit, rare bool) (peaks []Peak) {
	for _, s := range summits {
		positive := 0
		for _, t := range p.tallies[s.first : s.last+1] {
			positive += t.positive
		}
		if positive < min(fewPixels, p.pixels) {
			continue
		}
		centre := p.at(s.centre)
		if p.hasOwnAxis {
			centre = p.Axis[s.top]
		}
		peaks = append(peaks, Peak{
			Centroid: p.at(s.centre),
			Bin:      hyperspectral.Bin{Low: p.at(float64(s.first) - 0.5), Centre: centre, High: p.at(float64(s.last) + 0.5)},
			Width:    p.at(s.centre+s.width/2) - p.at(s.centre-s.width/2),
			Height:   slices.Max(p.Mean[s.first : s.last+1]), SignalToNoise: s.signalToNoise, Rare: rare,
		})
	}
	return peaks
}
