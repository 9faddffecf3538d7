// Package budget shares the memory that a context's limits allow among jobs.
package budget

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/somrpm/somrpm/internal/footprint"
	"github.com/somrpm/somrpm/limits"
)

// Garbage gets leastGarbage, and one part in garbageParts of the limit.
const (
	leastGarbage = 8 << 20
	garbageParts = 50
)

type allowanceKey struct{}

// allowanceOf returns the most that one call may allocate, or 0.
func allowanceOf(ctx context.Context) int64 {
	bytes, _ := ctx.Value(allowanceKey{}).(int64)
	return bytes
}

// ForCall narrows a context's limits for one call: to a number of threads, and to
// the bytes that the call itself allocates. Zero leaves either as it is.
func ForCall(ctx context.Context, threads int, bytes int64) context.Context {
	l := limits.Of(ctx)
	l.Threads = tighter(l.Threads, threads)
	return context.WithValue(limits.With(ctx, l), allowanceKey{}, tighter(allowanceOf(ctx), bytes))
}

func tighter[T int | int64](a, b T) T {
	if a <= 0 || b <= 0 {
		return max(a, b, 0)
	}
	return min(a, b)
}

// Reserve returns a context whose jobs leave room for some bytes that will be allocated later.
func Reserve(ctx context.Context, bytes int64) context.Context {
	l := limits.Of(ctx)
	if l.Memory > 0 {
		l.Memory = max(l.Memory-bytes, 1)
	}
	return limits.With(ctx, l)
}

// Spare returns the bytes that are surely left once a job has what it needs, or a *limits.MemoryError if the job
// surely cannot fit. Garbage may leave none to spare, so they are for going faster, and never grounds to refuse.
func Spare(ctx context.Context, job string, need int64) (int64, error) {
	s, forCall := limits.Of(ctx), allowanceOf(ctx)
	if forCall == 0 && s.Memory <= 0 {
		forCall = machineShare()
	}
	limit, taken, free := forCall, int64(0), forCall
	if process := footprint.Limit(s.Memory); process > 0 {
		live, doubtful := footprint.Heap()
		held := footprint.Program + leastGarbage + process/garbageParts + live
		if forCall == 0 || process-held <= forCall {
			limit, taken = process, held
		}
		free = min(limit-taken, process-held-doubtful)
	}
	if taken+need > limit {
		return 0, &limits.MemoryError{Job: job, Need: taken + need, Limit: limit}
	}
	return max(free-need, 0), nil
}

// Require is Spare for a job that has no use for more than it needs.
func Require(ctx context.Context, job string, need int64) error {
	_, err := Spare(ctx, job, need)
	return err
}

// Spares reports whether some bytes are surely free.
func Spares(ctx context.Context, bytes int64) bool {
	spare, _ := Spare(ctx, "", bytes)
	return spare > 0
}

// machineShare is three quarters of the memory of the machine, or of the container or batch job.
var machineShare = sync.OnceValue(func() int64 {
	const assumed = 4 << 30
	installed, _ := memlimit.FromSystem() // 0 if unknown
	total := cmp.Or(installed, assumed)
	if granted, err := memlimit.FromCgroup(); err == nil && granted > 0 {
		total = min(total, granted)
	}
	return int64(min(total, math.MaxInt) / 4 * 3)
})

// Check returns an error if a limit is negative.
func Check(l limits.Limits) error {
	if l.Threads < 0 || l.Memory < 0 {
		return errors.New("threads and the memory limit cannot be negative")
	}
	return nil
}
