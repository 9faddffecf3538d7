package search

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/som/internal/table"
)

const (
	maxRank       = 63 // with the residual, a whole number of vectors
	longestSquare = 0x1p60
	leastMargin   = 0x1p-70
)

// A frame turns vectors into the float32 coordinates that the kernel scores.
type frame struct {
	level  kernel.Level
	centre []float64
	scale  float64
	rank   int       // the number of coordinates
	ground []float64 // the samples'
	// isSwept is set for a plain frame whose samples are kept in bundles, not blocks.
	isSwept bool
	// isProvisional is set for the frame of the first passes, in which the weights still leap about.
	isProvisional bool

	// The rest is unset in a plain frame, which keeps every channel.
	basis        kernel.Matrix // channels × rank
	origin       []float64     // the ground's coordinates
	offset       []float64     // of the centre from the ground
	centreSquare float64       // of that
}

// plainFrame returns a frame that is centred on the weights and scaled to them.
func plainFrame(samples *table.Table, weights kernel.Matrix) *frame {
	level := samples.Level
	f := &frame{level: level, ground: samples.Ground, centre: make([]float64, weights.Cols), rank: weights.Cols}
	for j := range weights.Rows {
		level.AddScaled(f.centre, 1/float64(weights.Rows), weights.Row(j))
	}
	f.centreOn(f.centre, weights)
	return f
}

// centreOn also scales the frame to the weights.
func (f *frame) centreOn(centre []float64, weights kernel.Matrix) {
	var longest float64
	for j := range weights.Rows {
		longest = max(longest, f.level.Distance(weights.Row(j), centre))
	}
	if longest == 0 { // all neurons are equal
		longest = squaredLength(centre)
	}
	f.centre, f.scale = centre, kernel.UnitScale(math.Sqrt(longest))
}

// along returns the frame that projects onto the first rank rows of directions.
func (f *frame) along(directions kernel.Matrix, rank int) *frame {
	g := *f
	g.rank, g.basis = rank, kernel.NewMatrix(len(f.centre), rank)
	directions.TransposeTo(g.basis)
	g.offset = floats.SubTo(make([]float64, len(f.centre)), f.centre, f.ground)
	g.centreSquare = squaredLength(g.offset)
	g.origin = make([]float64, g.basis.Stride)
	f.level.Combine(g.origin, g.offset, kernel.Sequence(len(f.centre)), g.basis.Data, g.basis.Stride)
	for c, v := range g.origin {
		g.origin[c] = -v
	}
	return &g
}

func (f *frame) isPlain() bool { return f.origin == nil }

// dims counts the coordinates, the residual after them, and any padding.
func (f *frame) dims() int { return dimsOf(f.rank) }

func dimsOf(rank int) int { return kernel.Dims(rank + 1) }

// A block is kernel.Lanes samples in a frame: their dims, and then their margins.
type block []float32

func blockSize(rank int) int { return (dimsOf(rank) + 1) * kernel.Lanes }

func (b block) row(c int) *[kernel.Lanes]float32 { return (*[kernel.Lanes]float32)(b[c*kernel.Lanes:]) }
func (b block) margins() *[kernel.Lanes]float32  { return b.row(len(b)/kernel.Lanes - 1) }

// A projection is a vector in float64. It serves any frame with the same centre and leading directions.
type projection struct {
	coordinates []float64
	square      float64 // its squared distance from the centre
	summed      float64 // a bound on the squares that were summed
}

// project fills dst with up to batchRows vectors. Their coordinates go into
// a matrix of as many rows or, in a plain frame, last until the worker's next use.
func (f *frame) project(w *worker, dst []projection, coordinates kernel.Matrix, vector func(i int) table.Row) {
	hasDense := false
	for i := range dst {
		row := vector(i)
		if row.Index != nil && !f.isPlain() {
			dst[i] = f.projectSparse(w.sparse.PaddedRow(i)[:f.basis.Stride], row)
			continue
		}
		values, centred := w.cursor.Expand(row), w.centred.Row(i)
		square := f.level.Distance(values, f.centre)
		copy(centred, values)
		f.level.AddScaled(centred, -1, f.centre)
		dst[i], hasDense = projection{square: square, summed: square}, true
	}
	if hasDense && !f.isPlain() {
		f.level.Multiply(coordinates, w.centred.Slice(0, len(dst)), f.basis)
	}
	for i := range dst {
		if f.isPlain() {
			dst[i].coordinates = w.centred.Row(i)
			continue
		}
		copy(coordinates.Row(i), dst[i].coordinates) // a sparse row's, which the product knows nothing of
		dst[i].coordinates = coordinates.Row(i)
	}
}

// projectSparse takes the centre off afterwards, since centring would make the row dense. It overwrites the row.
func (f *frame) projectSparse(coordinates []float64, row table.Row) projection {
	copy(coordinates, f.origin)
	var own, shared float64
	for i, channel := range row.Index {
		v := row.Values[i] - f.ground[channel]
		row.Values[i], own, shared = v, own+v*v, shared+v*f.offset[channel]
	}
	f.level.Combine(coordinates, row.Values, row.Index, f.basis.Data, f.basis.Stride)
	return projection{coordinates, max(own-2*shared+f.centreSquare, 0), 2 * (own + f.centreSquare)}
}

// putSamples fills the first n lanes of a block.
func (f *frame) putSamples(w *worker, b block, n int, sample func(lane int) table.Row) {
	var batch [batchRows]projection
	for first := 0; first < n; first += batchRows {
		some := batch[:min(batchRows, n-first)]
		coordinates := kernel.Over(w.coordinates.Data, len(some), f.basis.Cols, w.coordinates.Stride)
		f.project(w, some, coordinates, func(i int) table.Row { return sample(first + i) })
		for i, p := range some {
			f.putSample(b, first+i, p)
		}
	}
}

// An extent is what a vector's coordinates leave out, in the frame's scale.
type extent struct {
	square, residual, margin float64
}

// narrow writes a vector's coordinates to dst[0], dst[step], dst[2*step] and
// so on. The package comment derives the residual and the margin.
func (f *frame) narrow(p projection, dst []float32, step int, isNeuron bool) extent {
	var inside float64
	for c, v := range p.coordinates[:f.rank] {
		dst[c*step] = float32(v * f.scale)
		inside += v * v
	}
	for c := f.rank; c < f.dims(); c++ {
		dst[c*step] = 0
	}

	units := f.scale * f.scale
	square, inside := p.square*units, inside*units
	error64 := f.rounding64() * p.summed * units
	error32 := f.rounding() * square
	e := extent{square: square, margin: error64 + leastMargin}
	if f.isPlain() {
		e.residual = math.Sqrt(error32)
	} else {
		e.residual = math.Sqrt(max(square-inside, 0) + error64)
		e.margin += error32 / 2
	}
	if isNeuron {
		e.margin += error32
	}
	return e
}

// rounding is the package comment's c.
func (f *frame) rounding() float64 { return float64(f.rank+16) * 0x1p-23 }

// rounding64 bounds the share of a squared length that sums in float64 can lose.
func (f *frame) rounding64() float64 { return float64(len(f.centre)+64) * 0x1p-44 }

func (e extent) trusted() bool { return e.square <= longestSquare && e.margin <= longestSquare }

// putSample writes a sample into one lane of a block.
func (f *frame) putSample(b block, lane int, p projection) {
	e := f.narrow(p, b[lane:], kernel.Lanes, false)
	if !e.trusted() {
		for c := range f.rank {
			b.row(c)[lane] = 0
		}
		e = extent{margin: math.Inf(1)}
	}
	b.row(f.rank)[lane], b.margins()[lane] = float32(e.residual), float32(2*e.margin)
}

// putNeuron writes neuron j into a bank, and reports whether the frame's scale suits it.
func (f *frame) putNeuron(bank *kernel.Bank, j int32, p projection) bool {
	e := f.narrow(p, bank.Coordinates(j), 1, true)
	bank.Coordinates(j)[f.rank] = float32(-e.residual)
	bank.SetTerms(j, float32(-e.square/2-e.margin), float32(2*e.residual), float32(2*e.margin))
	return e.trusted()
}

func squaredLength(x []float64) (sum float64) {
	for _, v := range x {
		sum += v * v
	}
	return sum
}
