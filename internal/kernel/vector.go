package kernel

import (
	"math"
	"unsafe"

	"golang.org/x/exp/constraints"
)

// Distance returns the squared Euclidean distance between x and y[:len(x)].
// It is the one definition of "nearest" in this module.
func (l Level) Distance(x, y []float64) float64 {
	y = y[:len(x)]
	var p [16]float64
	done := l.distance(&p, x, y)
	distanceGo(&p, x[done:], y[done:])
	return total(&p)
}

func total(p *[16]float64) float64 {
	return (((p[0] + p[1]) + (p[2] + p[3])) + ((p[4] + p[5]) + (p[6] + p[7]))) +
		(((p[8] + p[9]) + (p[10] + p[11])) + ((p[12] + p[13]) + (p[14] + p[15])))
}

func distanceGo(partial *[16]float64, x, y []float64) {
	for i, v := range x {
		d := v - y[i]
		partial[i&15] += float64(d * d) // the conversion forbids fusing
	}
}

// Combine adds coef[t] × row index[t] to dst, for each t in turn. Row i
// starts at rows[i*stride]. The indices must ascend.
func (l Level) Combine(dst, coef []float64, index []int32, rows []float64, stride int) {
	if len(coef) == 0 || len(dst) == 0 {
		return
	}
	index = index[:len(coef)]
	_, _ = rows[index[0]], rows[int(index[len(index)-1])*stride+len(dst)-1]
	if done := l.combine(dst, coef, index, rows, stride); done < len(dst) {
		combineGo(dst[done:], coef, index, rows[done:], stride)
	}
}

func combineGo(dst, coef []float64, index []int32, rows []float64, stride int) {
	for t, c := range coef {
		for i, v := range rows[int(index[t])*stride:][:len(dst)] {
			dst[i] += float64(c * v)
		}
	}
}

// AddScaled adds factor × x to dst.
func (l Level) AddScaled(dst []float64, factor float64, x []float64) {
	l.Combine(dst, []float64{factor}, []int32{0}, x, 0)
}

// A Panel is one value for each of some neurons, side by side.
type Panel = [PanelSize]float64

// PanelSize is how many neurons Approach takes at a time.
const PanelSize = 16

// Approach moves some neurons, each by its own share of the way to x, and finds their squared
// distances from next. They have a Panel for each channel, and there is at least one channel.
func (l Level) Approach(squares *Panel, neurons []Panel, x, next []float64, rates *Panel) {
	l.approach(squares, neurons, x[:len(neurons)], next[:len(neurons)], rates)
}

func approachGo(squares *Panel, neurons []Panel, x, next []float64, rates *Panel) {
	*squares = Panel{}
	for c := range neurons {
		for i, w := range &neurons[c] {
			w += float64(rates[i] * (x[c] - w))
			neurons[c][i] = w
			squares[i] += float64((w - next[c]) * (w - next[c]))
		}
	}
}

// Widen copies src to dst.
func Widen[T constraints.Integer | constraints.Float](l Level, dst []float64, src []T) {
	const group = 8
	dst = dst[:len(src)]
	done := 0
	if l != Portable && len(src) >= group && l.widen(&dst[0], &src[0], len(src)/group) {
		done = len(src) / group * group
	}
	widenGo(dst[done:], src[done:])
}

func widenGo[T constraints.Integer | constraints.Float](dst []float64, src []T) {
	for i, v := range src {
		dst[i] = float64(v)
	}
}

// Sequence returns 0, 1, … n−1: the index with which Combine takes every row.
func Sequence(n int) []int32 {
	index := make([]int32, n)
	for i := range index {
		index[i] = int32(i)
	}
	return index
}

// UnitScale returns the power of two that brings x into [½, 1), or as near as
// 2^±400 does. Scaling by it loses no precision.
func UnitScale(x float64) float64 {
	_, exponent := math.Frexp(x)
	return math.Ldexp(1, min(max(-exponent, -400), 400))
}

// Prefetch hints that the start of b will soon be read, in order.
func (l Level) Prefetch(b []byte) {
	const most = 8192 // beyond this the hardware has caught on
	l.Fetch(b[:min(len(b), most)])
}

// Fetch hints that all of b will soon be read, in any order.
func (l Level) Fetch(b []byte) {
	const line = 64
	if len(b) > 0 {
		before := int(uintptr(unsafe.Pointer(&b[0])) % line)
		l.prefetch(&b[0], (before+len(b)+line-1)/line)
	}
}
