package main

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"

	"github.com/somrpm/somrpm/internal/footprint"
)

// addressable returns the memory that ulimit -v and -d leave to the process, or 0 if they are not set.
// The runtime crashes when it reaches them, and most of what they count is address space that it only reserves.
func addressable() (limit int64) {
	var space, data unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_AS, &space) != nil || unix.Getrlimit(unix.RLIMIT_DATA, &data) != nil {
		return 0
	}
	if min(space.Cur, data.Cur) >= math.MaxInt64 {
		return 0
	}
	var allPages, dataPages, other int64
	status, _ := os.ReadFile("/proc/self/statm") // without it, nothing counts as reserved
	_, _ = fmt.Sscan(string(status), &allPages, &other, &other, &other, &other, &dataPages)

	mapped := footprint.Metric("/memory/classes/total:bytes")
	left := func(most uint64, pages int64) int64 {
		// The heap grows by whole arenas, and cannot fill the gaps between large objects.
		const arena = 64 << 20
		reserved := max(pages*int64(os.Getpagesize())-mapped, 0)
		return max((int64(min(most, math.MaxInt64))-reserved-arena)/3*2, 1)
	}
	return min(left(space.Cur, allPages), left(data.Cur, dataPages))
}
