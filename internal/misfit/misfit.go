// Package misfit learns how badly a map usually fits a pixel, and scores pixels against that.
package misfit

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/tabular"
)

// A Baseline is what is usual for a model. Model files hold it: docs/model-file.md describes it.
type Baseline struct {
	// Noise is each channel's usual squared residual. Without it, a misfit is the plain distance.
	Noise []float64 `json:"noise"`
	// Usual has the misfits of training pixels, by rising brightness.
	Usual []Knot `json:"usual"`
	// Thresholds has one for each neuron, in spreads above the median misfit.
	Thresholds []float64 `json:"thresholds"`
	// Exposure is that of the training pixels. A baseline of format 2 has none, and its misfits
	// are measured otherwise: after any denoising, and from each neuron at its best gain.
	Exposure *Exposure `json:"exposure,omitempty"`
	// StandIns has, for each neuron that one small spot won, the neuron against which its pixels are scored.
	StandIns map[int32]int32 `json:"stand_ins,omitempty"`
}

// A Knot is the median misfit at some brightness, and the spread from there to the upperShare.
type Knot struct {
	Brightness float64 `json:"brightness"`
	Median     float64 `json:"median"`
	Spread     float64 `json:"spread"`
}

const (
	upperShare = 0.9
	// MostFlagged is the share of the training pixels that lie above the thresholds.
	MostFlagged = 0.01
	leastSpread = 0.01

	calibrationPixels = 1 << 16
	// FitBytes is the memory that fitting takes.
	FitBytes = 96 * calibrationPixels
)

// Check returns an error if the baseline is not one of a SOM of this size.
func (d *Baseline) Check(neurons, channels int) error {
	isSound := len(d.Thresholds) == neurons && len(d.Usual) > 0 &&
		(d.Noise == nil || len(d.Noise) == channels && slices.Min(d.Noise) > 0) &&
		!slices.ContainsFunc(d.Usual, func(k Knot) bool { return !(k.Spread > 0) }) &&
		(d.Exposure == nil || d.Exposure.Total >= 0 && d.Exposure.Empty >= 0)
	for _, standIn := range d.StandIns {
		isSound = isSound && standIn >= 0 && int(standIn) < neurons
	}
	if !isSound {
		return errors.New("the baseline of novelty does not fit the SOM")
	}
	return nil
}

func (d *Baseline) fit(examples []Example, neurons int) {
	d.fitKnots(examples)

	// A neuron with few pixels stays near the common threshold.
	const priorPixels = 10
	const leastMargin = 0.5 // in spreads, for data with no noise
	byNeuron := make([][]float64, neurons)
	for _, e := range examples {
		byNeuron[e.Neuron] = append(byNeuron[e.Neuron], d.Standardised(e.Misfit))
	}
	d.Thresholds = make([]float64, neurons)
	var excesses []float64
	for k, own := range byNeuron {
		d.Thresholds[k] = tabular.Quantile(own, 0.5) * float64(len(own)) / float64(len(own)+d.prior(priorPixels))
		for _, v := range own {
			excesses = append(excesses, v-d.Thresholds[k])
		}
	}
	floats.AddConst(max(tabular.Quantile(excesses, 1-MostFlagged), leastMargin), d.Thresholds)
}

// prior is for misfits. Distances have no common level to fall back on.
func (d *Baseline) prior(pixels int) int {
	if d.Noise == nil {
		return 1
	}
	return pixels
}

func (d *Baseline) fitKnots(examples []Example) {
	const mostKnots, pixelsPerKnot = 32, 200
	slices.SortStableFunc(examples, func(a, b Example) int { return cmp.Compare(a.Brightness, b.Brightness) })
	size := max(len(examples)/mostKnots, pixelsPerKnot)
	var spreads []float64
	for from, to := 0, 0; from < len(examples); from = to {
		to = from + size
		if to+size > len(examples) {
			to = len(examples)
		}
		for to < len(examples) && examples[to].Brightness == examples[to-1].Brightness {
			to++
		}
		var sizes []float64
		for _, e := range examples[from:to] {
			sizes = append(sizes, float64(e.Size))
		}
		median := tabular.Quantile(sizes, 0.5)
		k := Knot{float64(examples[(from+to)/2].Brightness), median, tabular.Quantile(sizes, upperShare) - median}
		d.Usual, spreads = append(d.Usual, k), append(spreads, k.Spread)
	}
	if len(d.Usual) == 0 { // every pixel was explained exactly
		d.Usual = []Knot{{Median: math.Log(Least)}}
	}
	least := max(tabular.Quantile(spreads, 0.5)/2, leastSpread)
	for i := range d.Usual {
		d.Usual[i].Spread = max(d.Usual[i].Spread, least)
	}
}

// Standardised returns how many spreads a misfit is above the median for its brightness.
func (d *Baseline) Standardised(m Misfit) float64 {
	brightness := float64(m.Brightness)
	above := sort.Search(len(d.Usual), func(i int) bool { return d.Usual[i].Brightness > brightness })
	usual := d.Usual[max(above-1, 0)]
	switch {
	case d.Noise == nil || math.IsInf(brightness, 0):
	case above == 0: // dimmer than in training, so counting noise is a larger share
		usual.Median += (usual.Brightness - brightness) / 2
	case above == len(d.Usual): // far brighter, it is a smaller one; a little brighter may be a matter of gain
		const allowed, fall = 4, 0.75
		usual.Median -= fall * max(brightness-usual.Brightness-math.Log(allowed), 0)
	default:
		next := d.Usual[above]
		share := (brightness - usual.Brightness) / (next.Brightness - usual.Brightness)
		usual.Median += share * (next.Median - usual.Median)
		usual.Spread += share * (next.Spread - usual.Spread)
	}
	return (float64(m.Size) - usual.Median) / usual.Spread
}

// Score is 1 at the threshold. It halves with each spread below that, and rises in a straight line above.
func (d *Baseline) Score(m Misfit, neuron int32) float64 {
	excess := d.Standardised(m) - d.Thresholds[neuron]
	if excess > 0 {
		return 1 + math.Ln2*excess
	}
	return math.Exp2(excess)
}

// Excess returns how many spreads a flagged pixel's score is above the threshold.
func Excess(score float32) float64 { return (float64(min(score, math.MaxFloat32)) - 1) / math.Ln2 }

// Tail returns the mean excess of the pixels that chance flags, if their number
// goes on falling as it does from the upperShare to the threshold.
func (d *Baseline) Tail() float64 {
	const ofNormal = 0.35 // no tail is taken to be lighter
	threshold := tabular.Quantile(slices.Clone(d.Thresholds), 0.5)
	return max((threshold-1)/math.Log((1-upperShare)/MostFlagged), ofNormal)
}

// A Misfit is the logarithms of a pixel's residual, over its spectrum's size, and of its measured total.
type Misfit struct{ Size, Brightness float32 }

// IsEmpty reports whether the pixel's measured values are all zero.
func (m Misfit) IsEmpty() bool { return math.IsInf(float64(m.Brightness), -1) }

// Least is the misfit of a spectrum that its neuron explains to within rounding.
const Least = 1e-6

// An Example is a training pixel.
type Example struct {
	Misfit
	Neuron int32
}

// Fit returns the baseline of some examples, which it overwrites, whose residuals were measured against some noise.
func Fit(noise []float64, examples []Example, neurons int) *Baseline {
	picked := tabular.Spread(len(examples), calibrationPixels)
	for i, from := range picked {
		examples[i] = examples[from]
	}
	d := &Baseline{Noise: noise}
	d.fit(examples[:len(picked)], neurons)
	return d
}

// OfDistances returns the baseline that needs no cube: that of each training sample's distance from its neuron.
func OfDistances(bmu []int32, distances []float64, neurons int) *Baseline {
	var examples []Example
	for _, i := range tabular.Spread(len(bmu), calibrationPixels) {
		if distance := distances[i]; distance > 0 {
			examples = append(examples, Example{Misfit{Size: float32(math.Log(distance))}, bmu[i]})
		}
	}
	return Fit(nil, examples, neurons)
}
