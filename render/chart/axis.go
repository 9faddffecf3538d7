package chart

import (
	"math"
	"slices"
	"strconv"
)

// An axis spans the values that have been included in it.
type axis struct {
	title   string
	lo, hi  float64
	started bool
	names   []tick // if set, the only ticks
	whole   bool   // ticks fall on integers
	isLog   bool
}

func (a *axis) include(values ...float64) {
	for _, v := range values {
		switch {
		case math.IsNaN(v) || math.IsInf(v, 0):
		case a.started:
			a.lo, a.hi = min(a.lo, v), max(a.hi, v)
		default:
			a.lo, a.hi, a.started = v, v, true
		}
	}
}

// pad leaves room round the values, except beyond an end at zero.
func (a *axis) pad() {
	room := 0.04 * (a.hi - a.lo)
	if size := max(math.Abs(a.lo), math.Abs(a.hi)); room <= 1e-12*size {
		room = 0.5 * size
	}
	if room < 1e-300 {
		room = 1
	}
	if a.hi != 0 || a.lo == 0 {
		a.hi += room
	}
	if a.lo != 0 {
		a.lo -= room
	}
}

// share returns how far along the axis a value lies.
func (a *axis) share(v float64) float64 { return (v - a.lo) / (a.hi - a.lo) }

type tick struct {
	value float64
	label string
}

func labelsOf(ticks []tick) (labels []string) {
	for _, t := range ticks {
		labels = append(labels, t.label)
	}
	return labels
}

// logAxis spans the whole decades round two positive values, up to six. It returns the height that a value has on it.
func logAxis(title string, least, most float64) (a axis, height func(float64) float64) {
	const mostDecades = 6
	if most == 0 {
		least, most = 1, 1
	}
	top := math.Ceil(math.Log10(most))
	bottom := max(math.Ceil(math.Log10(least))-1, top-mostDecades)
	a.title, a.isLog = title, true
	for decade := bottom; decade <= top; decade++ {
		a.names = append(a.names, tick{decade - bottom, brief(math.Pow(10, decade))})
	}
	a.include(0, top-bottom)
	return a, func(v float64) float64 { return max(math.Log10(max(v, 0))-bottom, 0) }
}

// ticks returns at most about n round values.
func (a *axis) ticks(n int) (ticks []tick) {
	if a.names != nil {
		return slices.Clone(a.names)
	}
	rough := (a.hi - a.lo) / float64(max(n, 2))
	if a.whole {
		rough = max(rough, 1)
	}
	exponent := math.Floor(math.Log10(rough))
	step := math.Pow(10, exponent)
	switch ratio := rough / step; {
	case ratio > 5:
		step, exponent = 10*step, exponent+1
	case ratio > 2:
		step *= 5
	case ratio > 1:
		step *= 2
	}
	magnitude := math.Floor(math.Log10(max(math.Abs(a.lo), math.Abs(a.hi))))
	first := math.Ceil(a.lo/step - 1e-9)
	for i := 0; i <= n+2 && (first+float64(i))*step <= a.hi+1e-9*step; i++ {
		v := (first + float64(i)) * step
		label := strconv.FormatFloat(v, 'f', int(max(-exponent, 0)), 64)
		if v == 0 {
			label = "0"
		} else if magnitude >= 7 || magnitude <= -5 {
			label = strconv.FormatFloat(v, 'e', int(max(magnitude-exponent, 0)), 64)
		}
		ticks = append(ticks, tick{v, typeset(label)})
	}
	const enough = 6                  // parts, for two round values in any range
	if len(ticks) < 2 && n < enough { // one alone gives no scale
		return a.ticks(n + 1)
	}
	return ticks
}

// roundDown returns the greatest 1, 2 or 5 times a power of ten that is within a positive number.
func roundDown(most float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(most)))
	for _, factor := range []float64{5, 2} {
		if factor*power <= most {
			return factor * power
		}
	}
	return power
}
