package kernel

import (
	"math"
	"slices"
)

// Lanes is how many samples are scored at once. A block holds them side by
// side: coordinate c of the sample in lane i is block[c*Lanes+i].
const Lanes = 32

// tileRows is how many of a bank's rows are scored at once.
const tileRows = 6

// The places in a bank's row.
const slopeAt, constantAt, biasAt, coordinatesAt = 0, 1, 2, 3

// Dims rounds a number of coordinates up to what a Bank takes. The extra ones are zero.
func Dims(n int) int { return (n + unrolled - 1) / unrolled * unrolled }

const unrolled = 4

// A Bank holds neurons for scoring. For a sample x and neuron j,
//
//	lower = bias[j] + x·w[j]
//	upper = lower + constant[j] + slope[j]·(x's residual)
type Bank struct {
	level         Level
	neurons, dims int
	rows          []float32 // the last is padding, which never leads
}

func (b *Bank) stride() int { return coordinatesAt + b.dims + 1 }

func (b *Bank) row(j int32) []float32 { return b.rows[int(j)*b.stride():][:b.stride()] }

// Reset sizes the bank for coordinates of some Dims, reusing its memory. Every neuron must then be set.
func (b *Bank) Reset(level Level, neurons, dims int) {
	b.level, b.neurons, b.dims = level, neurons, dims
	b.rows = Resize(b.rows, (neurons+1)*b.stride())
	padding := b.row(int32(neurons))
	clear(padding)
	padding[biasAt] = float32(math.Inf(-1))
}

// Coordinates returns neuron j's, to read or to set.
func (b *Bank) Coordinates(j int32) []float32 { return b.row(j)[coordinatesAt:][:b.dims] }

// SetTerms sets the rest of neuron j.
func (b *Bank) SetTerms(j int32, bias, slope, constant float32) {
	row := b.row(j)
	row[biasAt], row[slopeAt], row[constantAt] = bias, slope, constant
}

// Terms returns what SetTerms set.
func (b *Bank) Terms(j int32) (bias, slope, constant float32) {
	row := b.row(j)
	return row[biasAt], row[slopeAt], row[constantAt]
}

// IsEmpty reports whether the bank has no neurons.
func (b *Bank) IsEmpty() bool { return b.neurons == 0 }

// CopyFrom makes b equal to another bank.
func (b *Bank) CopyFrom(other *Bank) {
	room := b.rows
	*b = *other
	b.rows = slices.Replace(room, 0, len(room), other.rows...)
}

// A Tile is the scores of one block against some neurons.
type Tile struct {
	// Best holds each lane's highest lower score, and then its second highest.
	Best [2][Lanes]float32
	// Lower has each neuron's lower scores in turn.
	Lower []float32

	index     []int32
	standings []Standing
}

// Score fills t with the lower scores of a block against some neurons. They must be valid, and ascend.
func (b *Bank) Score(t *Tile, block []float32, neurons []int32) {
	_, _ = b.row(neurons[0]), b.row(neurons[len(neurons)-1])
	block, t.index = block[:b.dims*Lanes], append(t.index[:0], neurons...)
	for len(t.index)%tileRows != 0 {
		t.index = append(t.index, int32(b.neurons))
	}
	t.Lower, t.Best = Resize(t.Lower, len(t.index)*Lanes), lowest

	// Assembly cannot be preempted, so a call covers a bounded amount of work.
	step := tileRows * max(1, 1<<15/b.dims)
	for from := 0; from < len(t.index); from += step {
		b.level.score(t.Lower[from*Lanes:], &t.Best, block, b, t.index[from:min(from+step, len(t.index))])
	}
	t.index = t.index[:len(neurons)]
}

var lowest = func() (best [2][Lanes]float32) {
	for i := range Lanes {
		best[0][i], best[1][i] = float32(math.Inf(-1)), float32(math.Inf(-1))
	}
	return best
}()

func scoreGo(lower []float32, best *[2][Lanes]float32, block []float32, b *Bank, index []int32) {
	const strip = 8
	for n, j := range index {
		scores, bias := (*[Lanes]float32)(lower[n*Lanes:]), b.row(j)[biasAt]
		for i := 0; i < Lanes; i += strip {
			s0, s1, s2, s3, s4, s5, s6, s7 := bias, bias, bias, bias, bias, bias, bias, bias
			for c, w := range b.Coordinates(j) {
				x := (*[strip]float32)(block[c*Lanes+i:])
				s0, s1, s2, s3 = s0+x[0]*w, s1+x[1]*w, s2+x[2]*w, s3+x[3]*w
				s4, s5, s6, s7 = s4+x[4]*w, s5+x[5]*w, s6+x[6]*w, s7+x[7]*w
			}
			*(*[strip]float32)(scores[i:]) = [strip]float32{s0, s1, s2, s3, s4, s5, s6, s7}
		}
		for i, s := range scores {
			if s > best[0][i] {
				best[0][i], best[1][i] = s, best[0][i]
			} else if s > best[1][i] {
				best[1][i] = s
			}
		}
	}
}

// A Standing is how a neuron's upper scores compare with the floors of a block's lanes.
type Standing struct {
	// Lanes has a bit for each whose floor it reaches.
	Lanes uint32
	// Lead is the most by which it exceeds a floor, and so is negative if it reaches none.
	Lead float32
}

// Shortlist returns a standing for each neuron that t scored. They last until t's next use.
func (b *Bank) Shortlist(t *Tile, residual, floor *[Lanes]float32) []Standing {
	t.standings = Resize(t.standings, len(t.index))
	b.level.shortlist(t.standings, t.Lower, residual, floor, b, t.index)
	return t.standings
}

func shortlistGo(standings []Standing, lower []float32, residual, floor *[Lanes]float32, b *Bank, index []int32) {
	for n, j := range index {
		_, slope, constant := b.Terms(j)
		standing := Standing{Lead: float32(math.Inf(-1))}
		for i, s := range (*[Lanes]float32)(lower[n*Lanes:]) {
			lead := s + constant + slope*residual[i] - floor[i]
			if lead > standing.Lead {
				standing.Lead = lead
			}
			if lead >= 0 {
				standing.Lanes |= 1 << i
			}
		}
		standings[n] = standing
	}
}

// A Duel compares two neurons' lower scores. In each lane, with its residual r and its margin,
//
//	gap   = first − second + r·Tilt
//	doubt = Margin + margin + r·Apart
type Duel struct{ Tilt, Apart, Margin float32 }

// Duel returns the lanes in which the gap is at least the doubt, and those in which its negative is.
func (l Level) Duel(terms Duel, first, second, residual, margins *[Lanes]float32) (wins [2]uint32) {
	l.duel(&wins, first, second, residual, margins, &terms)
	return wins
}

func duelGo(wins *[2]uint32, first, second, residual, margins *[Lanes]float32, terms *Duel) {
	for i, r := range residual {
		gap, doubt := first[i]-second[i]+r*terms.Tilt, terms.Margin+margins[i]+r*terms.Apart
		if gap >= doubt {
			wins[0] |= 1 << i
		}
		if -gap >= doubt {
			wins[1] |= 1 << i
		}
	}
}

// Raise adds fall and a rise to each lead, and sets a bit of masks for each that is then not negative.
// There is a mask for each group of Lanes leads, and group g's rises start at rises[g*stride].
func (l Level) Raise(masks []uint32, leads, rises []float32, stride int, fall float32) {
	_, _ = leads[len(masks)*Lanes-1], rises[(len(masks)-1)*stride+Lanes-1]
	l.raise(masks, leads, rises, stride, fall)
}

func raiseGo(masks []uint32, leads, rises []float32, stride int, fall float32) {
	for g := range masks {
		masks[g] = 0
		for i, rise := range rises[g*stride:][:Lanes] {
			leads[g*Lanes+i] += fall + rise
			if leads[g*Lanes+i] >= 0 {
				masks[g] |= 1 << i
			}
		}
	}
}

// Resize returns a buffer of a length, which is s, with its contents, if that has room.
func Resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}
