package faithful

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lucasb-eyer/go-colorful"
	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/parallel"
)

const (
	iterations = 200
	retargets  = 20 // iterations between renewals of the targets
	settled    = 60 // the iteration from which the two local terms apply

	contrast = 55   // the root-mean-square ΔE between two pixels
	widest   = 150  // about the largest ΔE that sRGB offers in most directions
	palest   = 2.6  // the largest R + G + B: white would pass for a masked pixel
	nearby   = 0.01 // the share of the pixels that counts as a neuron's surroundings

	trustWeight = 40
	// An isolated neuron is kept margin times its target from every other, up to clearance ΔE.
	rarityWeight = 10
	margin       = 1.3
	clearance    = 45
)

// taskNeurons is how many neurons a worker takes at a time.
const taskNeurons = 32

type vector = [3]float64

// A pair is two neurons, and how far apart they are.
type pair struct {
	a, b     int32
	distance float64
}

func byDistance(p, q pair) int {
	switch {
	case p.distance < q.distance:
		return -1
	case p.distance > q.distance:
		return 1
	}
	return cmp.Or(int(p.a-q.a), int(p.b-q.b))
}

// A layout minimises the sum of four terms:
//
//   - stress: every ΔE should be a rising function of the distance between the two neurons' pixels;
//   - trust: a neuron's nearest in colour should be among its nearest in spectrum;
//   - rarity: a neuron that is far from all others should look it, however few pixels it has;
//   - materials: two uncommon neurons should differ in colour if they are two materials, and not if they are one.
type layout struct {
	n      int
	mass   []float64     // each neuron's share of the pixels
	pairs  []pair        // in order of distance
	rank   kernel.Matrix // the share of the pixels nearer to i than j's are
	target kernel.Matrix // ΔE
	rarity []float64
	materials

	rgb, lab []vector
	deltaE   kernel.Matrix
	// slopes has, for each task, the derivative of its neurons' terms by every neuron's CIELAB.
	slopes [][]vector
	radius []float64 // of each neuron's surroundings in colour
}

// newLayout takes the squared distances between neurons, and the mean squared distance from each to its pixels.
func newLayout(ctx context.Context, squares kernel.Matrix, mass, scatter []float64) (*layout, error) {
	n := len(mass)
	l := &layout{
		n: n, mass: mass, rank: kernel.NewMatrix(n, n), target: kernel.NewMatrix(n, n), rarity: make([]float64, n),
		rgb: principalColours(squares, mass), lab: make([]vector, n),
		deltaE: kernel.NewMatrix(n, n), slopes: make([][]vector, (n+taskNeurons-1)/taskNeurons), radius: make([]float64, n),
	}
	for i := range n {
		l.lab[i] = toLab(l.rgb[i])
		for j, square := range squares.Row(i) {
			// The expected distance between a pixel of each neuron: noisy pixels are far from everything.
			l.target.Row(i)[j] = math.Sqrt(square + scatter[i] + scatter[j])
			if j < i {
				l.pairs = append(l.pairs, pair{int32(i), int32(j), l.target.Row(i)[j]})
			}
		}
	}
	err := l.eachNeuron(ctx, func(i int) {
		var nearer float64
		for _, p := range ascending(l.target.Row(i)) {
			l.rank.Row(i)[p.b] = nearer + mass[p.b]/2
			nearer += mass[p.b]
		}
	})
	slices.SortFunc(l.pairs, byDistance)
	l.scaleTargets()
	return l, err
}

func at(m kernel.Matrix, p pair) *float64 { return &m.Data[int(p.a)*m.Stride+int(p.b)] }

func ascending(distances []float64) []pair {
	order := make([]pair, len(distances))
	for j, distance := range distances {
		order[j] = pair{b: int32(j), distance: distance}
	}
	slices.SortFunc(order, byDistance)
	return order
}

func (l *layout) weight(p pair) float64 { return l.mass[p.a] * l.mass[p.b] }

// scaleTargets sets their overall size, and copies the lower triangle to the upper.
func (l *layout) scaleTargets() {
	var total, squares float64
	for _, pair := range l.pairs {
		total += l.weight(pair)
		squares += l.weight(pair) * *at(l.target, pair) * *at(l.target, pair)
	}
	var scale, seen float64
	for _, pair := range slices.Backward(l.pairs) {
		// Where most of an image is alike, full contrast would push the rest into the gamut's corners.
		seen += l.weight(pair)
		if seen >= nearby*total && squares > 0 {
			scale = min(contrast/math.Sqrt(squares/total), widest / *at(l.target, pair))
			break
		}
	}
	for _, pair := range l.pairs {
		*at(l.target, pair) *= scale
		l.target.Row(int(pair.b))[pair.a] = *at(l.target, pair)
	}
}

// retarget replaces the targets by the rising sequence that best fits the present ΔEs.
func (l *layout) retarget() {
	type pool struct {
		mean, weight float64
		end          int
	}
	var pools []pool
	for i, pair := range l.pairs {
		p := pool{*at(l.deltaE, pair), l.weight(pair), i + 1}
		for len(pools) > 0 && pools[len(pools)-1].mean > p.mean {
			last := pools[len(pools)-1]
			p.weight += last.weight
			p.mean += (last.mean - p.mean) * last.weight / p.weight
			pools = pools[:len(pools)-1]
		}
		pools = append(pools, p)
	}
	for i, pair := range l.pairs {
		if i == pools[0].end {
			pools = pools[1:]
		}
		*at(l.target, pair) = pools[0].mean
	}
	l.scaleTargets()
}

// surroundings returns the distance, among a neuron's to all, within which the others hold their nearby share.
func (l *layout) surroundings(i int, distances []float64) float64 {
	// These bracket the answer, and each round moves one of them to a distance between the two.
	short, enough := math.Inf(-1), math.Inf(1)
	for round := range distances {
		const scatter = 7919 // a prime: in no order, few trials fall within the bracket
		j := round * scatter % len(distances)
		trial := distances[j]
		if j == i || trial <= short || trial >= enough {
			continue
		}
		var held float64
		for k, distance := range distances {
			if distance <= trial && k != i {
				held += l.mass[k]
			}
		}
		if held >= nearby {
			enough = trial
		} else {
			short = trial
		}
	}
	if math.IsInf(enough, 1) {
		return max(short, 0) // all the others together hold less
	}
	return enough
}

// renew fits the targets to the present colours, and finds each neuron's surroundings and rarity.
func (l *layout) renew(ctx context.Context) error {
	if err := l.eachNeuron(ctx, l.measure); err != nil {
		return err
	}
	l.retarget()
	err := l.eachNeuron(ctx, func(i int) {
		l.radius[i], l.rarity[i] = l.surroundings(i, l.deltaE.Row(i))+0.3, l.surroundings(i, l.target.Row(i))
	})
	usual := floats.Dot(l.rarity, l.mass) + 1
	for i, isolation := range l.rarity {
		l.rarity[i] = excess(isolation / usual)
	}
	l.findUncommon()
	return err
}

func (l *layout) eachNeuron(ctx context.Context, do func(i int)) error {
	return parallel.Ranges(ctx, parallel.Workers(ctx), l.n, taskNeurons, func(_, from, to int) error {
		for i := from; i < to; i++ {
			do(i)
		}
		return nil
	})
}

func (l *layout) measure(i int) {
	a, row := l.lab[i], l.deltaE.Row(i)
	for j := range l.lab {
		b := &l.lab[j]
		row[j] = math.Sqrt((a[0]-b[0])*(a[0]-b[0])+(a[1]-b[1])*(a[1]-b[1])+(a[2]-b[2])*(a[2]-b[2])) + 1e-9
	}
}

// differentiate adds the derivatives of neuron i's terms to slopes. chances is room for a value for each neuron.
func (l *layout) differentiate(slopes []vector, i int, local bool, chances []float64) {
	deltaE, target, rank := l.deltaE.Row(i), l.target.Row(i), l.rank.Row(i)
	var trust, rarity, meanRank float64
	if local {
		// Each near colour's chance of being taken for a neighbour, and the mean spectral rank of those taken.
		var total float64
		sharpness := 1 / (l.radius[i] * l.radius[i])
		for j, e := range deltaE {
			chances[j] = l.mass[j] * bell(e*e*sharpness)
			total, meanRank = total+chances[j], meanRank+chances[j]*rank[j]
		}
		trust, rarity, meanRank = 2*trustWeight*sharpness/total, rarityWeight*l.rarity[i], meanRank/total
	}
	own, mass := l.lab[i], l.mass[i]
	masses, labs := l.mass[:len(deltaE)], l.lab[:len(deltaE)]
	target, rank, chances, others := target[:len(deltaE)], rank[:len(deltaE)], chances[:len(deltaE)], slopes[:len(deltaE)]
	var sumL, sumA, sumB float64
	for j, e := range deltaE {
		stretch := (e - target[j]) / 2
		if rarity > 0 {
			stretch -= rarity * max(min(margin*target[j], clearance)-e, 0)
		}
		pull := mass * (masses[j]*stretch/e - trust*chances[j]*(rank[j]-meanRank))
		other, slope := &labs[j], &others[j]
		byL, byA, byB := pull*(own[0]-other[0]), pull*(own[1]-other[1]), pull*(own[2]-other[2])
		sumL, sumA, sumB = sumL+byL, sumA+byA, sumB+byB
		slope[0], slope[1], slope[2] = slope[0]-byL, slope[1]-byA, slope[2]-byB
	}
	floats.Add(slopes[i][:], []float64{sumL, sumA, sumB})
}

// bell is close to exp(−square) up to a square of 16, and nothing beyond.
func bell(square float64) float64 {
	if square > 16 {
		return 0
	}
	v := 1 - square/256
	v *= v
	v *= v
	v *= v
	v *= v
	v *= v
	v *= v
	v *= v
	return v * v
}

// differentiateAll measures each neuron's ΔEs as it goes.
func (l *layout) differentiateAll(ctx context.Context, local bool) error {
	return parallel.Ranges(ctx, parallel.Workers(ctx), l.n, taskNeurons, func(_, from, to int) error {
		var chances [maxLandmarks]float64
		slopes := slices.Grow(l.slopes[from/taskNeurons][:0], l.n)[:l.n]
		clear(slopes)
		for i := from; i < to; i++ {
			l.measure(i)
			l.differentiate(slopes, i, local, chances[:l.n])
		}
		for _, u := range l.uncommon {
			if u.neuron >= from && u.neuron < to {
				l.sortMaterials(&slopes[u.neuron], u)
			}
		}
		l.slopes[from/taskNeurons] = slopes
		return nil
	})
}

// gradient returns the loss's derivative by neuron i's red, green and blue, for each of its pixels.
func (l *layout) gradient(i int) (byRGB vector) {
	var byLab vector
	for _, slopes := range l.slopes {
		for c, slope := range slopes[i] {
			byLab[c] += slope
		}
	}
	const step = 1e-4
	for channel := range byRGB {
		moved := l.rgb[i]
		moved[channel] += step
		for c, v := range toLab(moved) {
			byRGB[channel] += byLab[c] * (v - l.lab[i][c]) / step / l.mass[i]
		}
	}
	return byRGB
}

func toLab(rgb vector) vector {
	lightness, a, b := colorful.Color{R: rgb[0], G: rgb[1], B: rgb[2]}.Lab()
	return vector{100 * lightness, 100 * a, 100 * b}
}

// solve descends in sRGB itself, where the gamut is a cube, by Adam with a falling rate.
func (l *layout) solve(ctx context.Context) ([]colorful.Color, error) {
	mean, square := make([]vector, l.n), make([]vector, l.n)
	l.findUncommon()
	for t := range iterations {
		if t > 0 && t%retargets == 0 {
			if err := l.renew(ctx); err != nil {
				return nil, err
			}
		}
		steps := float64(t + 1)
		rate := 0.03 * (1 - float64(t)/iterations) * math.Sqrt(1-math.Pow(0.99, steps)) / (1 - math.Pow(0.9, steps))
		err := cmp.Or(l.differentiateAll(ctx, t >= settled), l.eachNeuron(ctx, func(i int) {
			for c, g := range l.gradient(i) {
				mean[i][c] += 0.1 * (g - mean[i][c])
				square[i][c] += 0.01 * (g*g - square[i][c])
				l.rgb[i][c] = min(max(l.rgb[i][c]-rate*mean[i][c]/(math.Sqrt(square[i][c])+1e-9), 0), 1)
			}
			if sum := floats.Sum(l.rgb[i][:]); sum > palest {
				floats.Scale(palest/sum, l.rgb[i][:])
			}
			l.lab[i] = toLab(l.rgb[i])
		}))
		if err != nil {
			return nil, err
		}
	}
	colours := make([]colorful.Color, l.n)
	for i, rgb := range l.rgb {
		colours[i] = colorful.Color{R: rgb[0], G: rgb[1], B: rgb[2]}
	}
	return colours, nil
}
