// Package limits holds the one setting for threads and memory, and the errors for what is past a limit.
//
// The setting travels in a context, so every call that is given that context obeys it:
//
//	ctx = limits.With(ctx, limits.Limits{Threads: 4, Memory: 2 << 30})
//
// A job that cannot fit is refused with a [MemoryError] before it starts. The library limits what it holds, and
// leaves the garbage collector to the program: to limit garbage too, call debug.SetMemoryLimit.
package limits

import (
	"context"
)

// Limits bound the library's work. The zero value is the whole machine.
type Limits struct {
	// Threads defaults to the number of cores.
	Threads int `json:"threads,omitempty"`
	// Memory is the most, in bytes, that the whole process should hold. Without it,
	// a call may take three quarters of the memory of the machine, or of its container.
	//
	// A job is refused only if it is too large by itself, since what else is on the heap may be garbage.
	// What it takes beyond its needs, to go faster, fits beside all that is on the heap.
	Memory int64 `json:"memory,omitempty"`
}

type key struct{}

// With returns a context that carries limits, in place of any that ctx has.
func With(ctx context.Context, l Limits) context.Context {
	return context.WithValue(ctx, key{}, l)
}

// Of returns the limits that a context carries.
func Of(ctx context.Context) Limits {
	l, _ := ctx.Value(key{}).(Limits)
	return l
}
