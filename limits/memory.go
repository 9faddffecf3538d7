package limits

import (
	"cmp"
	"context"
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/somrpm/somrpm/internal/footprint"
)

// Garbage gets leastGarbage, and one part in garbageParts of the limit.
const (
	leastGarbage = 8 << 20
	garbageParts = 50
)

// Spare returns the bytes that are surely left once a job has what it needs, or a *MemoryError if the job
// surely cannot fit. Garbage may leave none to spare, so they are for going faster, and never grounds to refuse.
func Spare(ctx context.Context, job string, need int64) (int64, error) {
	s := settingOf(ctx)
	forCall := s.allowance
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
		return 0, &MemoryError{Job: job, Need: taken + need, Limit: limit}
	}
	return max(free-need, 0), nil
}

// Require is Spare for a job that has no use for more than it needs.
func Require(ctx context.Context, job string, need int64) error {
	_, err := Spare(ctx, job, need)
	return err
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
