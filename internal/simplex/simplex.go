// Package simplex finds the blend of some corners that is nearest to a point.
package simplex

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/internal/tabular"
)

// A Simplex is the blends of some corners, in shares that are not negative and sum to 1.
type Simplex struct {
	corners  [][]float64
	products *mat.SymDense
}

// New keeps the corners, of which there must be one. It is most exact if they lie around the origin.
func New(corners [][]float64) *Simplex {
	s := &Simplex{corners, mat.NewSymDense(len(corners), nil)}
	for i, a := range corners {
		for j, b := range corners[:i+1] {
			s.products.SetSym(i, j, floats.Dot(a, b))
		}
	}
	return s
}

// Nearest returns the shares of the blend that is nearest to a point, and its squared distance from that.
func (s *Simplex) Nearest(point []float64) (shares []float64, square float64) {
	products := make([]float64, len(s.corners))
	for i, corner := range s.corners {
		products[i] = floats.Dot(corner, point)
	}
	return s.nearest(tabular.RowMajor(len(s.corners)), products, floats.Dot(point, point))
}

// NearestAmong is Nearest for one of the corners, and blends of only some others.
func (s *Simplex) NearestAmong(corner int, others []int) (shares []float64, square float64) {
	return s.nearest(others, mat.Row(nil, corner, s.products), s.products.At(corner, corner))
}

// nearest is Wolfe's method: it takes in the corner that the point lies most towards, finds the best
// blend of those taken, and lets go of any whose share would have to be negative.
func (s *Simplex) nearest(allowed []int, products []float64, ownSquare float64) (shares []float64, square float64) {
	const rounding = 1e-10
	// With the point as the origin, the nearest blend is the shortest.
	product := func(i, j int) float64 { return s.products.At(i, j) - products[i] - products[j] + ownSquare }
	shares = make([]float64, len(s.corners))
	first := slices.MinFunc(allowed, func(i, j int) int { return cmp.Compare(product(i, i), product(j, j)) })
	taken := []int{first}
	shares[first], square = 1, product(first, first)
	for range 4 * len(allowed) {
		along := func(i int) (sum float64) {
			for _, j := range taken {
				sum += shares[j] * product(i, j)
			}
			return sum
		}
		next := slices.MinFunc(allowed, func(i, j int) int { return cmp.Compare(along(i), along(j)) })
		if square-along(next) <= rounding*product(next, next) || slices.Contains(taken, next) {
			break
		}
		taken, square = settle(append(taken, next), shares, product), 0
		for _, i := range taken {
			square += shares[i] * along(i)
		}
	}
	return shares, max(square, 0)
}

// settle moves the shares to the shortest blend of some corners, and returns those that still have one.
func settle(taken []int, shares []float64, product func(i, j int) float64) []int {
	for {
		best, step, spent := shortestCombination(taken, product), 1.0, -1
		for n, i := range taken {
			if best == nil {
				return slices.DeleteFunc(taken, func(i int) bool { return shares[i] == 0 })
			}
			if reach := shares[i] / (shares[i] - best[n]); best[n] < 0 && reach < step {
				step, spent = reach, n
			}
		}
		for n, i := range taken {
			shares[i] = max(shares[i]+step*(best[n]-shares[i]), 0)
		}
		if spent < 0 {
			return taken
		}
		shares[taken[spent]] = 0
		taken = slices.Delete(taken, spent, spent+1)
	}
}

// shortestCombination returns shares that sum to 1 but may be negative, or nil if the corners do not decide them.
func shortestCombination(taken []int, product func(i, j int) float64) []float64 {
	n := len(taken)
	system, lift := mat.NewSymDense(n, nil), product(taken[0], taken[0])
	for a, i := range taken {
		for b, j := range taken[:a+1] {
			system.SetSym(a, b, product(i, j)+lift)
		}
	}
	var factors mat.Cholesky
	shares := mat.NewVecDense(n, slices.Repeat([]float64{1}, n))
	if !factors.Factorize(system) || factors.SolveVecTo(shares, shares) != nil {
		return nil
	}
	shares.ScaleVec(1/mat.Sum(shares), shares)
	return shares.RawVector().Data
}
