package ions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A Match is how far a channel's image follows a formula's.
type Match struct {
	Channel        int
	Correlation    float64
	IsBeyondChance bool
}

// Like returns the channels that vary and are not in a formula, the most alike first. It reads each cube once.
func Like(
	ctx context.Context, cubes hyperspectral.Cubes, normalisation hyperspectral.Steps, f Formula,
) ([]Match, error) {
	if f.isRatio() {
		return nil, errors.New("likeness is to a channel, a sum or a window, and not to a ratio")
	}
	channels := cubes[0].Channels
	b, err := newBasis(normalisation, channels)
	if err != nil {
		return nil, err
	}
	g, err := b.gauge(f)
	if err != nil {
		return nil, err
	}
	if err := budget.Require(ctx, "the correlations", 8*(powers*powers+1)*(parts+1)*int64(channels)); err != nil {
		return nil, err
	}
	t := &tally{basis: b, gauge: g, sums: make([]products, channels)}
	for _, cube := range cubes {
		if err := t.read(ctx, cube); err != nil {
			return nil, err
		}
	}
	if !(t.sums[0].central(2, 0) > 0) {
		return nil, fmt.Errorf("%s is the same in every pixel, so nothing looks like it", f.Title())
	}
	const falseAlarms = 0.01 // the chance that any of some unrelated channels is called alike
	leastErrors := -distuv.UnitNormal.Quantile(falseAlarms / float64(channels))
	bad := cubes[0].Info().BadChannels
	var matches []Match
	for channel, p := range t.sums {
		if slices.Contains(g.above, channel) || slices.Contains(bad, channel) || !(p.central(0, 2) > 0) {
			continue
		}
		covariance := p.central(1, 1)
		correlation := min(max(covariance/math.Sqrt(p.central(2, 0))/math.Sqrt(p.central(0, 2)), -1), 1)
		// The error is that of the products themselves, so one pixel that two rare ions share is no evidence.
		matches = append(matches, Match{channel, correlation, covariance > leastErrors*math.Sqrt(p.central(2, 2))})
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.Correlation, a.Correlation) })
	return matches, nil
}

// The pixels are added in fixed parts, so that no figure depends on the number of threads.
const parts, powers = 16, 3

// products[i][j] sums xⁱ yʲ over pixels, where x is the formula's value and y a channel's.
type products [powers][powers]float64

func (p *products) add(x, y float64) {
	for i, power := range [powers]float64{1, x, x * x} {
		p[i][0] += power
		p[i][1] += power * y
		p[i][2] += power * y * y
	}
}

func (p *products) merge(other *products) {
	for i := range powers {
		for j := range powers {
			p[i][j] += other[i][j]
		}
	}
}

// central returns the sum of (x − mean x)ⁿ (y − mean y)ᵐ.
func (p *products) central(n, m int) (total float64) {
	expand := func(mean float64, power int) [powers]float64 {
		return [powers][powers]float64{{1}, {-mean, 1}, {mean * mean, -2 * mean, 1}}[power]
	}
	for i, ofX := range expand(p[1][0]/p[0][0], n) {
		for j, ofY := range expand(p[0][1]/p[0][0], m) {
			total += ofX * ofY * p[i][j]
		}
	}
	return total
}

type tally struct {
	basis
	gauge gauge
	// origin is one pixel's spectrum. Counting from it loses nothing to an offset, and leaves a constant exact.
	origin []float64
	sums   []products
}

// shown returns a spectrum as the gauge reads it, perhaps in scratch.
func (t *tally) shown(scratch, measured []float64) []float64 {
	if !t.gauge.isNormalised {
		return measured
	}
	t.normalise(scratch, measured)
	return scratch
}

func (t *tally) isNearlyEmpty(measured []float64) bool {
	signal := t.signal(measured)
	return signal == 0 || signal < fewestCounts && areCounts(measured)
}

func (t *tally) read(ctx context.Context, cube *hyperspectral.Cube) error {
	spectra, err := cube.Spectra()
	if err != nil {
		return err
	}
	_, channels := spectra.Dims()
	if t.origin == nil {
		first := make([]float64, channels)
		if err := spectra.ReadRows(first, 0); err != nil {
			return err
		}
		t.origin = t.shown(make([]float64, channels), first)
	}
	partial := make([][]products, parts)
	originSum := sumOf(t.origin, t.gauge.above)
	err = tabular.ScanParts(ctx, spectra, parts, func(part int) tabular.RowVisitor {
		own, scratch := make([]products, channels), make([]float64, channels)
		partial[part] = own
		return func(_ int, measured []float64) {
			if t.gauge.dividesBySignal && t.isNearlyEmpty(measured) {
				return
			}
			spectrum := t.shown(scratch, measured)
			x := sumOf(spectrum, t.gauge.above) - originSum
			for channel, y := range spectrum {
				own[channel].add(x, y-t.origin[channel])
			}
		}
	})
	for _, part := range partial {
		for channel := range part {
			t.sums[channel].merge(&part[channel])
		}
	}
	return err
}
