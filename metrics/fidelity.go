package metrics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/tabular"
)

// FidelityOptions are the settings of NewReference.
type FidelityOptions struct {
	// Distance compares spectra. It defaults to Euclidean.
	Distance Distance `json:"distance,omitempty"`
	// Sample is how many spectra are looked at, up to 20,000. It defaults to
	// 3,000, or fewer where that would be more than 2²³ values or strain the memory limit.
	Sample int `json:"sample,omitempty"`
	// Neighbours defaults to 15, or to the most that a small sample allows.
	Neighbours int `json:"neighbours,omitempty"`
}

// Fidelity says how well distances in an embedding, such as a map's colours,
// follow those between spectra. Each score is 1 at best; a correlation with nothing that varies is 0.
type Fidelity struct {
	// Spearman and Pearson correlate the two distances, over pairs of samples.
	Spearman float64 `json:"spearman"`
	Pearson  float64 `json:"pearson"`
	// Trustworthiness asks whether a sample's nearest in the embedding are near
	// in spectrum, and Continuity the reverse. Chance gives about 0.5.
	Trustworthiness float64 `json:"trustworthiness"`
	Continuity      float64 `json:"continuity"`
	// Spread is the mean distance in the embedding: for colours, a ΔE that is low in a washed-out map.
	Spread float64 `json:"spread"`
	// Spectral and Embedded are the two distances of a few thousand pairs, for a Shepard chart.
	Spectral []float64 `json:"-"`
	Embedded []float64 `json:"-"`
}

func (f *Fidelity) String() string {
	return fmt.Sprintf("Spearman %.3f, Pearson %.3f, trustworthiness %.3f, continuity %.3f, spread %.3g",
		f.Spearman, f.Pearson, f.Trustworthiness, f.Continuity, f.Spread)
}

const (
	defaultNeighbours = 15
	defaultSample     = 3000
	smallestSample    = 50
	largestSample     = 20_000
	mostValues        = 1 << 23
)

// sampleSize returns how many spectra to look at.
func (o FidelityOptions) sampleSize(ctx context.Context, samples, channels int) (int, error) {
	const forPairs = 8 << 20
	bytes := func(n int) int64 { return forPairs + 2*int64(n)*int64(n) + 8*int64(n)*int64(channels) }
	spare, err := budget.Spare(ctx, "scoring the colours", bytes(min(cmp.Or(o.Sample, smallestSample), samples)))
	if err != nil || o.Sample > 0 {
		return o.Sample, err
	}
	n := min(max(mostValues/channels, smallestSample), defaultSample)
	for n > smallestSample && bytes(n) > spare {
		n = max(n/2, smallestSample)
	}
	return n, nil
}

// A Reference holds the distances among a fixed sample of spectra, against
// which any number of embeddings can be scored. It is safe for concurrent use.
type Reference struct {
	samples    int
	picked     []int32
	neighbours int
	distances  [][]float32 // from each picked spectrum to those before it, times scale
	scale      float64
}

// NewReference samples spectra, such as a cube's Spectra or som.Matrix of a table.
func NewReference(ctx context.Context, spectra hyperspectral.Source, opts FidelityOptions) (*Reference, error) {
	if tabular.IsNil(spectra) {
		return nil, errors.New("there are no spectra")
	}
	samples, channels := spectra.Dims()
	if samples < 1 || channels < 1 || opts.Sample < 0 || opts.Sample > largestSample || opts.Neighbours < 0 {
		return nil, fmt.Errorf("cannot take a sample of %d, with %d neighbours, from %d spectra",
			opts.Sample, opts.Neighbours, samples)
	}
	size, err := opts.sampleSize(ctx, samples, channels)
	if err != nil {
		return nil, err
	}
	r := &Reference{samples: samples, picked: tabular.Spread(samples, size)}
	n := len(r.picked)
	r.neighbours = min(cmp.Or(opts.Neighbours, defaultNeighbours), (n-1)/2)
	// Equal distances are ranked by place in the sample, which must then say nothing of place in the image.
	rand.New(rand.NewPCG(1, 4)).Shuffle(n, func(i, j int) { r.picked[i], r.picked[j] = r.picked[j], r.picked[i] })

	x := kernel.NewMatrix(n, channels)
	for i, sample := range r.picked {
		if err := cmp.Or(spectra.ReadRows(x.Row(i), int(sample)), tabular.CheckRow(int(sample), x.Row(i))); err != nil {
			return nil, err
		}
	}
	between, err := opts.Distance.among(ctx, x)
	if err != nil {
		return nil, err
	}
	var widest float64
	for i := range n {
		widest = max(widest, between(0, i))
	}
	r.scale, r.distances = kernel.UnitScale(widest), make([][]float32, n)
	err = parallel.Ranges(ctx, parallel.Workers(ctx), n, 16, func(_, from, to int) error {
		for i := from; i < to; i++ {
			r.distances[i] = make([]float32, i)
		}
		for j := range to { // outermost, so that each spectrum is fetched once for the whole range
			for i := max(from, j+1); i < to; i++ {
				r.distances[i][j] = float32(between(i, j) * r.scale)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Reference) String() string { return fmt.Sprintf("reference of %d spectra", len(r.picked)) }

func (r *Reference) distance(i, j int) float64 {
	return float64(r.distances[max(i, j)][min(i, j)]) / r.scale
}

// Score measures an embedding with a row for each of the spectra, by its Euclidean distances.
func (r *Reference) Score(ctx context.Context, embedding mat.Matrix) (*Fidelity, error) {
	rows, dims := tabular.Matrix{Matrix: embedding}.Dims()
	if rows != r.samples || dims < 1 {
		return nil, fmt.Errorf("the embedding has %d rows, but there are %d spectra", rows, r.samples)
	}
	points := make([]float64, len(r.picked)*dims)
	for i, sample := range r.picked {
		point := mat.Row(points[i*dims:][:dims], int(sample), embedding)
		if err := tabular.CheckRow(int(sample), point); err != nil {
			return nil, fmt.Errorf("in the embedding, %w", err)
		}
	}
	squared := func(i, j int) (square float64) {
		other := points[j*dims:][:dims]
		for c, v := range points[i*dims:][:dims] {
			square += (v - other[c]) * (v - other[c])
		}
		return square
	}
	f, err := r.correlate(ctx, func(i, j int) float64 { return math.Sqrt(squared(i, j)) })
	if err != nil {
		return nil, err
	}
	if err := r.compareNeighbours(ctx, squared, f); err != nil {
		return nil, err
	}
	return f, nil
}

// correlate uses every pair, or a random hundred thousand of them.
func (r *Reference) correlate(ctx context.Context, embedded func(i, j int) float64) (*Fidelity, error) {
	const mostPairs, kept = 100_000, 4000
	var x, y []float64
	n, rng := len(r.picked), rand.New(rand.NewPCG(1, 5))
	if n*(n-1)/2 <= mostPairs {
		for i := range n {
			for j := range i {
				x, y = append(x, r.distance(i, j)), append(y, embedded(i, j))
			}
		}
	} else {
		for range mostPairs {
			i := rng.IntN(n)
			j := (i + 1 + rng.IntN(n-1)) % n
			x, y = append(x, r.distance(i, j)), append(y, embedded(i, j))
		}
	}
	ranked := [][]float64{x, y}
	err := parallel.For(ctx, parallel.Workers(ctx), len(ranked), func(_, i int) error {
		ranked[i] = ranks(ranked[i])
		return nil
	})
	f := &Fidelity{
		Spearman: correlation(ranked[0], ranked[1]),
		Pearson:  correlation(x, y),
		Spread:   floats.Sum(y) / float64(max(len(y), 1)),
	}
	for _, i := range tabular.Spread(len(x), kept) {
		f.Spectral, f.Embedded = append(f.Spectral, x[i]), append(f.Embedded, y[i])
	}
	return f, err
}

func correlation(x, y []float64) float64 {
	if len(x) == 0 || slices.Min(x) == slices.Max(x) || slices.Min(y) == slices.Max(y) {
		return 0
	}
	unit := func(v []float64) []float64 {
		return floats.ScaleTo(make([]float64, len(v)), kernel.UnitScale(slices.Max(v)), v)
	}
	return stat.Correlation(unit(x), unit(y), nil)
}

// ranks gives equal values the mean of their ranks.
func ranks(values []float64) []float64 {
	sorted, order, ranks := slices.Clone(values), make([]int, len(values)), make([]float64, len(values))
	floats.Argsort(sorted, order)
	for from, to := 0, 0; from < len(sorted); from = to {
		for to < len(sorted) && sorted[to] == sorted[from] {
			to++
		}
		for _, i := range order[from:to] {
			ranks[i] = float64(from+to) / 2
		}
	}
	return ranks
}

// compareNeighbours sets Venna and Kaski's trustworthiness and continuity.
func (r *Reference) compareNeighbours(ctx context.Context, embedded func(i, j int) float64, f *Fidelity) error {
	n, k := len(r.picked), r.neighbours
	intruding, missing := make([]float64, n), make([]float64, n)
	err := parallel.Ranges(ctx, parallel.Workers(ctx), n, 32, func(_, from, to int) error {
		rows := r.rows(from, to)
		spectral, shown := make([]neighbour, n-1), make([]neighbour, n-1)
		for i := from; i < to && k > 0; i++ {
			// Pixels of one colour are each other's neighbours in random order.
			rng, row := rand.NewPCG(uint64(i), 6), rows[(i-from)*n:][:n]
			for at := range spectral {
				j := at
				if j >= i {
					j++
				}
				spectral[at], shown[at] = neighbour{float64(row[j]), uint64(j)}, neighbour{embedded(i, j), rng.Uint64()}
			}
			intruding[i], missing[i] = excessRank(shown, spectral, k), excessRank(spectral, shown, k)
		}
		return nil
	})
	worst := max(float64(n)*float64(k)*float64(2*n-3*k-1)/2, 1)
	f.Trustworthiness, f.Continuity = 1-floats.Sum(intruding)/worst, 1-floats.Sum(missing)/worst
	return err
}

// rows returns some spectra's scaled distances from all.
func (r *Reference) rows(from, to int) []float32 {
	n := len(r.picked)
	rows := make([]float32, (to-from)*n)
	for i := from; i < to; i++ {
		copy(rows[(i-from)*n:], r.distances[i])
	}
	for j := from + 1; j < n; j++ {
		for at, distance := range r.distances[j][from:min(to, j)] {
			rows[at*n+j] = distance
		}
	}
	return rows
}

type neighbour struct {
	distance float64
	tieBreak uint64
}

func (a neighbour) nearer(b neighbour) bool {
	return a.distance < b.distance || a.distance == b.distance && a.tieBreak < b.tieBreak
}

// excessRank takes the k nearest in one space, and sums how far beyond k they rank in another.
func excessRank(one, other []neighbour, k int) (excess float64) {
	nearest := make([]int, 0, k+1) // in order
	last := neighbour{distance: math.Inf(1)}
	for j, candidate := range one {
		if len(nearest) < k || candidate.nearer(last) {
			at := sort.Search(len(nearest), func(at int) bool { return candidate.nearer(one[nearest[at]]) })
			nearest = slices.Insert(nearest, at, j)[:min(len(nearest)+1, k)]
			last = one[nearest[len(nearest)-1]]
		}
	}
	// In order, so that most of the others are passed over after one comparison.
	marks := make([]neighbour, k)
	for at, j := range nearest {
		marks[at] = other[j]
	}
	sort.Slice(marks, func(a, b int) bool { return marks[a].nearer(marks[b]) })
	ahead := make([]int, k)
	for _, candidate := range other {
		for at := k - 1; at >= 0 && candidate.nearer(marks[at]); at-- {
			ahead[at]++
		}
	}
	for _, nearer := range ahead {
		excess += float64(max(nearer+1-k, 0))
	}
	return excess
}
