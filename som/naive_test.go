package som

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/internal/kernel"
)

// The method as docs/method.md writes it, sharing only the definition of distance with the trainer.

func naiveLatticeDistance(l Lattice, a, b int) float64 {
	place := func(k int) (x, y float64) {
		x, y = float64(k%l.Cols), float64(k/l.Cols)
		if l.Topology == Square {
			return x, y
		}
		return x + float64(1-k/l.Cols%2)/2, y * math.Sqrt(3) / 2
	}
	ax, ay := place(a)
	bx, by := place(b)
	_, height := place(l.Len())
	twist := 0.0
	if l.Topology != Square {
		twist = float64(l.Rows%2) / 2
	}
	shortest := math.Hypot(ax-bx, ay-by)
	for i := 0; i < 9 && !l.Sheet; i++ {
		shortest = min(shortest, math.Hypot(ax-bx+float64((i%3-1)*l.Cols)+float64(i/3-1)*twist, ay-by+float64(i/3-1)*height))
	}
	return shortest
}

func naiveSchedule(decay Decay, epoch, epochs int, first, last float64) float64 {
	e, n := float64(epoch), float64(epochs)
	switch {
	case epochs == 1:
		return last
	case decay == Linear:
		return last + (first-last)*(1-(e-1)/(n-1))
	case decay == Exponential:
		return first * math.Pow(last/first, (e-1)/(n-1))
	}
	return last + (first-last)*(1+math.Cos(math.Pi*e/n))/2
}

func naivePull(o Options, epoch, a, b int) float64 {
	g := naiveLatticeDistance(o.lattice(), a, b)
	sigma := float64(min(o.Rows, o.Cols)) * naiveSchedule(o.Decay, epoch, o.Epochs, o.SigmaMax, o.SigmaMin)
	switch o.Neighbourhood {
	case Triangle:
		return max(0, 1-g/sigma)
	case MexicanHat:
		return (1 - g*g/(2*sigma*sigma)) * math.Exp(-g*g/(2*sigma*sigma))
	case Bubble:
		return max(0, math.Copysign(1, sigma-g))
	}
	return math.Exp(-g * g / (2 * sigma * sigma))
}

func naiveNearest(x []float64, weights *mat.Dense, except int) (best int, square float64) {
	square = math.Inf(1)
	for k := range weights.RawMatrix().Rows {
		if s := kernel.Portable.Distance(x, weights.RawRowView(k)); s < square && k != except {
			best, square = k, s
		}
	}
	return best, square
}

func naiveBatchEpoch(data, weights *mat.Dense, o Options, epoch int) *mat.Dense {
	neurons, channels := weights.Dims()
	sums, counts := mat.NewDense(neurons, channels, nil), make([]float64, neurons)
	for i := range data.RawMatrix().Rows {
		k, _ := naiveNearest(data.RawRowView(i), weights, -1)
		counts[k]++
		for c, v := range data.RawRowView(i) {
			sums.RawRowView(k)[c] += v
		}
	}
	next := mat.DenseCopyOf(weights)
	for i := range neurons {
		row, total := make([]float64, channels), 0.0
		for j := range neurons {
			total += naivePull(o, epoch, i, j) * counts[j]
		}
		for j := 0; j < neurons && total > 0; j++ {
			share := naivePull(o, epoch, i, j) * min(counts[j], 1) / total
			for c, v := range sums.RawRowView(j) {
				row[c] += share * v
			}
			next.SetRow(i, row)
		}
	}
	return next
}

func naiveErrors(data, weights *mat.Dense, l Lattice) (bmu []int32, e Errors) {
	n := data.RawMatrix().Rows
	for i := range n {
		first, square := naiveNearest(data.RawRowView(i), weights, -1)
		second, _ := naiveNearest(data.RawRowView(i), weights, first)
		bmu = append(bmu, int32(first))
		e.QuantisationError += math.Sqrt(square) / float64(n)
		if math.Abs(naiveLatticeDistance(l, first, second)-1) > 1e-9 {
			e.TopographicError += 1 / float64(n)
		}
	}
	return bmu, e
}
