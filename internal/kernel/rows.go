package kernel

import (
	"slices"
	"unsafe"
)

// Rows holds samples in float32, for sweeping: either all their values, or only those that are not zero.
type Rows struct {
	channels int
	isSparse bool
	values   []float32 // of dense rows, each padded to its Dims
	runs     []run     // of sparse ones
	spans    []span
}

// Chains is how many sums a sweep keeps for each neuron, so that no addition waits for the last.
// They are those of as many dense rows, or the parts of one sparse row's.
const Chains = 4

// MostSparseChannels is how many channels sparse Rows can have.
const MostSparseChannels = 1 << 16

// A run is a value for each chain. A row's last run is padded with zeros.
type run struct {
	channels [Chains]uint16
	values   [Chains]float32
}

// A span is the runs of a row.
type span struct{ first, count int32 }

// RowsBytes bounds the memory of a Clone with so many rows and values.
func RowsBytes(rows, values int, isSparse bool) int64 {
	const runBytes, spanBytes = int64(unsafe.Sizeof(run{})), int64(unsafe.Sizeof(span{}))
	bytes := 4 * int64(values+unrolled*rows)
	if isSparse {
		bytes = int64(rows)*(spanBytes+runBytes) + int64(values/Chains)*runBytes
	}
	return bytes + bytes/8 // the allocator rounds up
}

// Reset removes the rows, and keeps their memory.
func (r *Rows) Reset(channels int, isSparse bool) {
	*r = Rows{channels, isSparse, r.values[:0], r.runs[:0], r.spans[:0]}
}

// Clone returns a copy with no room to spare.
func (r *Rows) Clone() *Rows {
	return &Rows{r.channels, r.isSparse, slices.Clone(r.values), slices.Clone(r.runs), slices.Clone(r.spans)}
}

// Append adds the row (values − centre) × scale, and returns how many values that keeps, and its squared length.
// For sparse Rows, channels has that of each value, unless all are there.
func (r *Rows) Append(channels []int32, values, centre []float64, scale float64) (count int, square float64) {
	centre = centre[:r.channels]
	if r.isSparse {
		return r.appendSparse(channels, values, centre, scale)
	}
	first := len(r.values)
	r.values = append(r.values, make([]float32, Dims(r.channels))...)
	own := r.values[first:][:len(centre)]
	for c, v := range values[:len(centre)] {
		scaled := (v - centre[c]) * scale
		own[c], square = float32(scaled), square+scaled*scaled
	}
	return len(own), square
}

func (r *Rows) appendSparse(channels []int32, values, centre []float64, scale float64) (count int, square float64) {
	first := len(r.runs)
	r.runs = slices.Grow(r.runs, len(values)/Chains+1)
	own := r.runs[first:cap(r.runs)]
	put := func(at uint, channel int, value float32) {
		own[at/Chains].channels[at%Chains], own[at/Chains].values[at%Chains] = uint16(channel), value
	}
	for c, v := range values {
		if channels != nil {
			c = int(channels[c])
		}
		if v != centre[c] {
			scaled := (v - centre[c]) * scale
			put(uint(count), c, float32(scaled))
			count, square = count+1, square+scaled*scaled
		}
	}
	runs := max((count+Chains-1)/Chains, 1)
	for at := count; at < runs*Chains; at++ {
		put(uint(at), 0, 0)
	}
	r.runs, r.spans = r.runs[:first+runs], append(r.spans, span{int32(first), int32(runs)})
	return count, square
}

// Additions returns the most that follow one another when a row with so many values is swept.
func (r *Rows) Additions(values int) int {
	if r.isSparse {
		return values/Chains + Chains
	}
	return values
}

// FetchRows hints that the rows will soon be swept.
func (l Level) FetchRows(r *Rows) {
	l.Fetch(bytesOf(r.runs))
	l.Fetch(bytesOf(r.values))
}

func bytesOf[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(*new(T))))
}
