// Package footprint measures the memory of the process. Only a collection tells garbage from what is in use,
// and only the program that owns the process may force one. So the measure is exact if it has an [Owner].
package footprint

import (
	"runtime/metrics"
	"sync/atomic"
)

// Program is the bytes of code, stacks and the runtime's own tables.
const Program = 24 << 20

// An Owner is a program that answers for its process.
type Owner struct {
	// Ceiling returns the most that the system lets the process hold, or 0 if it sets no limit.
	Ceiling func() int64
	// LiveHeap returns the bytes in use on the heap, without garbage.
	LiveHeap func() int64
}

var owner atomic.Pointer[Owner]

// Own gives the process an owner, until disown is called.
func Own(o Owner) (disown func()) {
	previous := owner.Swap(&o)
	return func() { owner.Store(previous) }
}

// Limit returns the tighter of a limit on the process and its owner's ceiling. Zero is no limit.
func Limit(asked int64) int64 {
	if o := owner.Load(); o != nil {
		if ceiling := o.Ceiling(); ceiling > 0 && (asked <= 0 || ceiling < asked) {
			return ceiling
		}
	}
	return max(asked, 0)
}

// Heap returns the bytes on the heap that are known to be in use, and the further ones that may be.
func Heap() (live, doubtful int64) {
	if o := owner.Load(); o != nil {
		return o.LiveHeap(), 0
	}
	// What the last collection found alive is no guide: it may have died since.
	return 0, Metric("/memory/classes/heap/objects:bytes")
}

// Metric reads one of the counts of runtime/metrics.
func Metric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
