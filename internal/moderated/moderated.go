// Package moderated tests many linear models of one design at once, by Smyth's moderated t and F.
package moderated

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/somrpm/somrpm/internal/tabular"
)

// A Fit is the least squares solution for each of some responses.
type Fit struct {
	// Variances are those of each response's residuals, and have DF degrees of freedom.
	Variances []float64
	DF        float64

	effects  mat.Matrix // the tested ones × the responses
	unscaled mat.Matrix // their covariance, for a variance of 1
}

// New takes samples × responses, and a design of full rank with fewer columns than samples.
// The design's first few columns are the tested ones.
func New(responses, design *mat.Dense, tested int) (*Fit, error) {
	var effects, residuals, gram, unscaled mat.Dense
	gram.Mul(design.T(), design)
	if err := cmp.Or(effects.Solve(design, responses), unscaled.Inverse(&gram)); err != nil {
		return nil, err
	}
	residuals.Mul(design, &effects)
	residuals.Sub(responses, &residuals)
	samples, count := responses.Dims()
	f := &Fit{
		DF:      float64(samples - gram.RawMatrix().Cols),
		effects: effects.Slice(0, tested, 0, count), unscaled: unscaled.Slice(0, tested, 0, tested),
	}
	for j := range count {
		f.Variances = append(f.Variances, mat.Dot(residuals.ColView(j), residuals.ColView(j))/f.DF)
	}
	return f, nil
}

// Moderate draws the variances towards one another, as far as chance explains their spread.
// They gain degrees of freedom by it, but never more than all of them have together.
// The responses are logarithms of amounts, and each has a positive level: weak ones may be noisier.
func (f *Fit) Moderate(levels []float64) {
	const fewest, leastShare = 4, 1e-5
	if len(f.Variances) < fewest {
		return
	}
	least := leastShare * cmp.Or(tabular.Quantile(slices.Clone(f.Variances), 0.5), 1)
	logs := make([]float64, len(f.Variances))
	for j, v := range f.Variances {
		logs[j] = math.Log(max(v, least)) - logBias(f.DF)
	}
	knee, mean, spread := trend(logs, levels)
	priorDF := degreesFor(spread-logVariance(f.DF), f.DF*float64(len(logs)-1))
	prior := math.Exp(mean + logBias(priorDF))
	for j, v := range f.Variances {
		f.Variances[j] = (priorDF*prior*(1+knee/levels[j]) + f.DF*v) / (priorDF + f.DF)
	}
	f.DF += priorDF
}

// trend fits logarithms of variances by mean + ln(1 + knee/level), which is how counting noise adds to a constant
// spread. It tries no knee, and each doubling across the levels, and returns the variance that is left.
func trend(logs, levels []float64) (knee, mean, spread float64) {
	const fitted, below = 2, 16
	n, rest := float64(len(logs)), make([]float64, len(logs))
	lowest, highest := max(slices.Min(levels)/below, math.SmallestNonzeroFloat64), slices.Max(levels)
	spread = math.Inf(1)
	for tried := 0.0; tried <= highest; tried = max(2*tried, lowest) {
		for j, level := range levels {
			rest[j] = logs[j] - math.Log1p(tried/level)
		}
		if m, v := stat.MeanVariance(rest, nil); v < spread {
			knee, mean, spread = tried, m, v
		}
	}
	return knee, mean, spread * (n - 1) / (n - fitted)
}

// logBias and logVariance are the mean and variance of the logarithm of an estimated variance, over the true one.
func logBias(df float64) float64     { return mathext.Digamma(df/2) - math.Log(df/2) }
func logVariance(df float64) float64 { return mathext.Zeta(2, df/2) }

// degreesFor inverts logVariance by bisection, up to a limit.
func degreesFor(variance, most float64) float64 {
	const halvings = 60
	low, high := 0.0, most
	for range halvings {
		if middle := (low + high) / 2; logVariance(middle) > variance {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

// A Test is that of one response.
type Test struct {
	// Effects has the tested ones, and Margins half the width of each one's 95% interval.
	Effects, Margins []float64
	// P is the chance of effects so large if all were zero.
	P float64
}

// Tests returns one for each response.
func (f *Fit) Tests() ([]Test, error) {
	var precision mat.Dense
	if err := precision.Inverse(f.unscaled); err != nil {
		return nil, err
	}
	errors := distuv.StudentsT{Sigma: 1, Nu: f.DF}.Quantile(0.975)
	tests := make([]Test, len(f.Variances))
	for j, variance := range f.Variances {
		t := &tests[j]
		t.Effects, t.P = mat.Col(nil, j, f.effects), 1
		for i := range t.Effects {
			t.Margins = append(t.Margins, errors*math.Sqrt(variance*f.unscaled.At(i, i)))
		}
		effects := mat.NewVecDense(len(t.Effects), t.Effects)
		if variance > 0 { // this form of F's tail keeps the smallest values
			explained := max(mat.Inner(effects, &precision, effects), 0) / variance
			t.P = mathext.RegIncBeta(f.DF/2, float64(effects.Len())/2, f.DF/(f.DF+explained))
		}
	}
	return tests, nil
}

// Level is the q below which a test is called a hit.
const Level = 0.05

// Adjust returns Benjamini and Hochberg's q for each p.
func Adjust(p []float64) []float64 {
	order := tabular.RowMajor(len(p))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	q, least := make([]float64, len(p)), 1.0
	for rank, i := range slices.Backward(order) {
		least = min(least, p[i]*float64(len(p))/float64(rank+1))
		q[i] = least
	}
	return q
}
