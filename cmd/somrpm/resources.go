package main

import (
	"errors"
	"math"
	"runtime"
	"runtime/debug"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/footprint"
	"github.com/somrpm/somrpm/limits"
)

// defineLimits gives every command the flags for threads and memory. The function
// that it returns lifts what they set on the runtime.
func defineLimits(root *cobra.Command) func() {
	var l limits.Limits
	flags := root.PersistentFlags()
	flags.IntVar(&l.Threads, "threads", 0, "cores to use (default: all)")
	flags.Var(parsed{"BYTES", func(text string) error {
		bytes, err := humanize.ParseBytes(text)
		if err != nil || bytes == 0 || bytes > math.MaxInt64 {
			return errors.New("a memory limit is a positive size, as in 512MiB or 4GB")
		}
		l.Memory = int64(bytes)
		return nil
	}}, "memory", "memory limit, as in 1GiB (default: three quarters of the machine's)")

	lift := func() {}
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		cmd.SetContext(limits.With(cmd.Context(), l))
		lift = takeCharge(l)
		return budget.Check(l)
	}
	return func() { lift() }
}

// takeCharge applies limits to the runtime, which the library leaves alone. The function that it returns lifts them.
func takeCharge(l limits.Limits) func() {
	disown := footprint.Own(footprint.Owner{Ceiling: addressable, LiveHeap: collect})
	procs, heap := runtime.GOMAXPROCS(0), debug.SetMemoryLimit(-1)
	hasFewerThreads := l.Threads > 0 && l.Threads < procs
	if hasFewerThreads {
		runtime.GOMAXPROCS(l.Threads)
	}
	if limit := footprint.Limit(l.Memory); limit > 0 {
		// The runtime does not count the program itself.
		debug.SetMemoryLimit(min(max(limit-footprint.Program, footprint.Program), heap))
	}
	return func() {
		if hasFewerThreads {
			runtime.GOMAXPROCS(procs)
		}
		debug.SetMemoryLimit(heap)
		disown()
	}
}

// collect returns the bytes that outlive a collection.
func collect() int64 {
	runtime.GC()
	return footprint.Metric("/gc/heap/live:bytes")
}
