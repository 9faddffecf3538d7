package testkit

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Rand returns a seeded generator.
func Rand(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// Fill returns a matrix of the given values.
func Fill(rows, cols int, at func(i, j int) float64) *mat.Dense {
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(i, j int, _ float64) float64 { return at(i, j) }, m)
	return m
}

// Noise returns Gaussian white noise.
func Noise(rng *rand.Rand, rows, cols int) *mat.Dense {
	return Fill(rows, cols, func(_, _ int) float64 { return rng.NormFloat64() })
}

// Mixtures returns rows that blend four heavy-tailed spectra, with a little noise.
func Mixtures(rng *rand.Rand, rows, cols int) *mat.Dense {
	const phases = 4
	var m mat.Dense
	m.Mul(Fill(rows, phases, func(_, _ int) float64 { return math.Pow(rng.Float64(), 3) }),
		Fill(phases, cols, func(_, _ int) float64 { return math.Exp(2 * rng.NormFloat64()) }))
	return Fill(rows, cols, func(i, j int) float64 { return m.At(i, j) * (1 + 0.05*rng.NormFloat64()) })
}

// Counts returns sparse Poisson counts of mixtures, a tenth of the rows empty.
func Counts(rng *rand.Rand, rows, cols int) *mat.Dense {
	m := Mixtures(rng, rows, cols)
	return Fill(rows, cols, func(i, j int) float64 {
		if i%10 == 3 {
			return 0
		}
		return distuv.Poisson{Lambda: 0.03 * math.Abs(m.At(i, j)), Src: rng}.Rand()
	})
}

// A Kind is a family of data that strains a search in its own way.
type Kind struct {
	Name string
	Make func(rng *rand.Rand, rows, cols int) *mat.Dense
}

func mapped(
	source func(*rand.Rand, int, int) *mat.Dense, f func(i, j int, v float64) float64,
) func(*rand.Rand, int, int) *mat.Dense {
	return func(rng *rand.Rand, rows, cols int) *mat.Dense {
		m := source(rng, rows, cols)
		m.Apply(f, m)
		return m
	}
}

// Kinds lists the families.
var Kinds = []Kind{
	{"mixtures", Mixtures},
	{"noise", Noise},
	{"counts", Counts},
	{"singles", mapped(Mixtures, func(_, _ int, v float64) float64 { return float64(float32(v)) })},
	{"integers", mapped(Mixtures, func(_, _ int, v float64) float64 { return math.Round(v) })},
	{"ties", mapped(Noise, func(_, j int, v float64) float64 { return math.Round(v) * math.Exp2(-float64(j*j)) })},
	{"offset", mapped(Mixtures, func(_, _ int, v float64) float64 { return v + 1e7 })},
	{"large", mapped(Mixtures, func(_, _ int, v float64) float64 { return v * 1e25 })},
	{"small", mapped(Mixtures, func(_, _ int, v float64) float64 { return v * 1e-25 })},
	{"sparse large", mapped(Counts, func(_, _ int, v float64) float64 { return v * 1e25 })},
	{"sparse small", mapped(Counts, func(_, _ int, v float64) float64 { return v * 1e-25 })},
	{"underflowing", mapped(Mixtures, func(_, _ int, v float64) float64 { return v * 1e-163 })},
	{"sparse with an offset channel", mapped(Counts, func(_, j int, v float64) float64 {
		if j == 0 {
			return v + 1e7
		}
		return v
	})},
	{
		"standardised counts",
		mapped(Counts, func(_, j int, v float64) float64 { return (v - 0.3/float64(1+j%5)) * (1 + float64(j%7)/3) }),
	},
	{"hot pixels", mapped(Mixtures, func(i, _ int, v float64) float64 {
		if i%97 == 50 {
			return v * 1e40
		}
		return v
	})},
	{"duplicates", func(rng *rand.Rand, rows, cols int) *mat.Dense {
		few := Mixtures(rng, 7, cols)
		return Fill(rows, cols, func(i, j int) float64 { return few.At(i*i%7, j) })
	}},
	{"constant", mapped(Noise, func(_, _ int, _ float64) float64 { return 0.1 })},
}

// OnDisk presents a matrix as samples that are not known to be in memory.
type OnDisk struct{ *mat.Dense }

// ReadRows fills dst with whole rows, from row first on.
func (m OnDisk) ReadRows(dst []float64, first int) error {
	copy(dst, m.RawMatrix().Data[first*m.RawMatrix().Cols:])
	return nil
}
