package hyperspectral

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/limits"
)

// typical is what a sample of a cube's ordinary spectra is like, in the channels that are used.
type typical struct {
	// Blanks aside, four fifths of each channel's values lie between its low and its high.
	low, median, high []float64
	// noise is the usual difference between adjacent pixels, in the channel where that is greatest.
	noise float64
	// Nearly all the spectra lie between least and most. With no ordinary spectra, least is above most.
	least, most float64
	fills       fills
	extremes    extremes
	// A spectrum whose squared distance from the median is below surelyUsable lacks no value.
	surelyUsable float64
}

// typicalOf takes some fills that are known already.
func typicalOf(spectra *Spectra, used []int, known fills) (typical, error) {
	sampled, beside, err := samplePairs(spectra, used)
	if err != nil {
		return typical{}, err
	}
	t := typical{fills: known}
	for {
		t.extremes = extremes{}
		for _, spectrum := range sampled {
			t.extremes.add(spectrum, t.fills)
		}
		wider := t.extremes.widen(t.fills)
		if wider == t.fills {
			break
		}
		t.fills = wider
	}
	t.setNoise(sampled, beside)
	ordinary := slices.DeleteFunc(sampled, func(spectrum []float64) bool {
		return isConstant(spectrum) && spectrum[0] != 0
	})
	t.setRange(ordinary)
	const tail = 0.1
	marked := withSignal(ordinary, func(spectrum []float64) []float64 { return spectrum })
	t.median, t.low, t.high = make([]float64, len(used)), make([]float64, len(used)), make([]float64, len(used))
	for place := range used {
		t.median[place] = tabular.Quantile(t.column(ordinary, place), 0.5)
		column := t.column(marked, place)
		t.low[place], t.high[place] = tabular.Quantile(column, tail), tabular.Quantile(column, 1-tail)
	}
	t.surelyUsable = math.Pow((limits.Largest-floats.Norm(t.median, math.Inf(1)))/2, 2)
	for _, fill := range []float64{t.fills.low, t.fills.high} {
		if fill != 0 {
			t.surelyUsable = min(t.surelyUsable, fill*fill/4)
		}
	}
	return t, nil
}

// samplePairs returns some spectra from all over a cube, and the one beside each.
func samplePairs(spectra *Spectra, used []int) (sampled, beside [][]float64, _ error) {
	const most, fewest, mostValues = 511, 31, 1 << 17
	samples, channels := spectra.Dims()
	for _, sample := range tabular.Spread(samples, min(max(mostValues/channels, fewest), most)) {
		own, next := make([]float64, channels), make([]float64, channels)
		err := cmp.Or(spectra.ReadRows(own, int(sample)), spectra.ReadRows(next, min(int(sample)+1, samples-1)))
		if err != nil {
			return nil, nil, err
		}
		sampled, beside = append(sampled, tabular.Pick(own, used)), append(beside, tabular.Pick(next, used))
	}
	return sampled, beside, nil
}

func (t *typical) setNoise(sampled, beside [][]float64) {
	const usual = 0.75
	var steps []float64
	pairs := withSignal(tabular.RowMajor(len(sampled)), func(i int) []float64 { return sampled[i] })
	for place := range sampled[0] {
		steps = steps[:0]
		for _, i := range pairs {
			if spectrum := sampled[i]; !t.fills.lacks(spectrum[place]) && !t.fills.lacks(beside[i][place]) {
				steps = append(steps, math.Abs(spectrum[place]-beside[i][place]))
			}
		}
		t.noise = max(t.noise, tabular.Quantile(steps, usual))
	}
}

// withSignal passes over the items whose spectra are blank, so that
// a border changes nothing, unless too few others are left to go by.
func withSignal[T any](items []T, spectrumOf func(T) []float64) []T {
	const fewest = 20
	others := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return isConstant(spectrumOf(item)) })
	if len(others) < fewest {
		return items
	}
	return others
}

// column returns the values that some spectra have in one channel.
func (t *typical) column(spectra [][]float64, place int) []float64 {
	column := make([]float64, 0, len(spectra))
	for _, spectrum := range spectra {
		if !t.fills.lacks(spectrum[place]) {
			column = append(column, spectrum[place])
		}
	}
	return column
}

// excess returns how far a value lies above its channel's usual range or, as a negative number, below it.
func (t *typical) excess(v float64, place int) float64 {
	switch {
	case v > t.high[place]:
		return v - t.high[place]
	case v < t.low[place]:
		return v - t.low[place]
	}
	return 0
}

// greatestExcess returns the size of that in a spectrum, where it is above some least size, and else 0.
func (t *typical) greatestExcess(spectrum []float64, least float64) (greatest float64) {
	low, high := t.low[:len(spectrum)], t.high[:len(spectrum)]
	for place, v := range spectrum {
		if (v-high[place] > least || low[place]-v > least) && !t.fills.lacks(v) {
			greatest = max(greatest, math.Abs(t.excess(v, place)))
		}
	}
	return greatest
}

// setRange passes over the furthest spectra, which may be hot.
func (t *typical) setRange(ordinary [][]float64) {
	const tail = 0.02
	var lows, highs []float64
	for _, spectrum := range ordinary {
		if present := slices.DeleteFunc(slices.Clone(spectrum), t.fills.lacks); !isConstant(present) {
			lows, highs = append(lows, slices.Min(present)), append(highs, slices.Max(present))
		}
	}
	t.least, t.most = 1, 0
	if len(lows) > 0 {
		t.least, t.most = tabular.Quantile(lows, tail), tabular.Quantile(highs, 1-tail)
	}
}

// isFill reports whether a value that fills a whole spectrum is too far from the ordinary ones to be a reading.
// Zero never is: it is what a blank ground reads.
func (t typical) isFill(v float64) bool {
	const mostColours = 4
	switch {
	case t.least > t.most || v == 0:
		return false
	case v < 0:
		return v < fillFactor*min(t.least, 0)
	case v <= math.MaxUint8 && len(t.median) <= mostColours, isSaturation(v): // paper, in a photograph
		return false
	}
	return v > fillFactor*max(t.most, -t.least)
}

func isConstant(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return v != values[0] })
}
