package rpm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/fingerprint"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/rpmrule"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/metrics"
)

// Fit lays out the rows of vectors. For a SOM, pass its weights, and its lattice's Layout as the start.
func Fit(ctx context.Context, vectors mat.Matrix, opts Options) (*Model, error) {
	return fit(ctx, vectors, opts, kernel.Best())
}

func fit(ctx context.Context, vectors mat.Matrix, opts Options, level kernel.Level) (*Model, error) {
	if tabular.IsNil(vectors) {
		return nil, errors.New("there are no vectors to lay out")
	}
	n, _ := vectors.Dims()
	opts, err := opts.Resolve(n)
	if err != nil {
		return nil, err
	}
	if err := rpmrule.CheckMemory(ctx, n, opts.Memory); err != nil {
		return nil, err
	}
	ctx = budget.ForCall(ctx, opts.Threads, 0)
	start, err := startingLayout(opts.Start, n)
	if err != nil {
		return nil, err
	}
	distances := opts.Distances
	if distances == nil {
		if distances, err = metrics.Pairwise(ctx, vectors, opts.Distance); err != nil {
			return nil, err
		}
	} else if distances.SymmetricDim() != n {
		return nil, fmt.Errorf("there are distances for %d vectors, not %d", distances.SymmetricDim(), n)
	}
	s, err := newSystem(ctx, distances, opts, level)
	if err != nil {
		return nil, err
	}

	flatRun, best, err := s.solve(ctx, start)
	if err != nil {
		return nil, err
	}
	m := &Model{
		Positions: mat.NewDense(n, 2, nil), FlatEnergy: flatRun.energies, ToroidalEnergy: best.energies,
		Options: opts.record(), Fingerprint: fingerprint.Matrix(vectors),
	}
	for i, p := range best.lowestLayout {
		m.Positions.SetRow(i, []float64{p.U, p.V})
	}
	return m, nil
}

// solve returns the flat stage, and the best toroidal one.
func (s *system) solve(ctx context.Context, start layout) (flatRun, best run, err error) {
	rotations := cmp.Or(s.opts.Rotations, usualRotations)
	starts := start.orientations(rotations)
	if !s.opts.SkipFlat {
		if flatRun, err = s.relax(ctx, s.flat, start); err != nil {
			return flatRun, best, err
		}
		lowest := math.Inf(1)
		for _, candidate := range flatRun.lastLayout.orientations(rotations) {
			energy, err := s.measure(ctx, s.toroidal, candidate)
			if err != nil {
				return flatRun, best, err
			}
			if energy < lowest {
				lowest, starts = energy, []layout{candidate}
			}
		}
	}
	for i, start := range starts {
		refined, err := s.relax(ctx, s.toroidal, start)
		if err != nil {
			return flatRun, best, err
		}
		if i == 0 || refined.lowest < best.lowest {
			best = refined
		}
	}
	return flatRun, best, nil
}

type point struct{ U, V float64 }

type layout []point

func startingLayout(given mat.Matrix, n int) (layout, error) {
	start := make(layout, n)
	if tabular.IsNil(given) {
		cols := int(math.Ceil(math.Sqrt(float64(n))))
		rows := (n + cols - 1) / cols
		for i := range start {
			start[i].U, start[i].V = float64(i/cols)/float64(rows), float64(i%cols)/float64(cols)
		}
		return start, nil
	}
	if err := checkLayout("the starting positions", given, n); err != nil {
		return nil, err
	}
	for i := range start {
		start[i].U, start[i].V = given.At(i, 0), given.At(i, 1)
	}
	return start, nil
}

// orientations returns some ways to lay a flat layout on the torus: axes swapped or not, and v shifted by even steps.
func (l layout) orientations(ways int) (all []layout) {
	shifts := (ways + 1) / 2
	for way := range ways {
		turned := make(layout, len(l))
		for i, p := range l {
			if way >= shifts {
				p.U, p.V = p.V, p.U
			}
			turned[i].U, turned[i].V = p.U, wrap(p.V+float64(way%shifts)/float64(shifts))
		}
		all = append(all, turned)
	}
	return all
}

// wrap returns x modulo 1.
func wrap(x float64) float64 {
	x -= math.Floor(x)
	if x < 1 {
		return x
	}
	return 0 // a tiny negative x rounds up to 1
}
