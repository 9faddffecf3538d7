package budget_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/footprint"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/limits"
	"github.com/somrpm/somrpm/som"
)

const mib = 1 << 20

func within(t *testing.T, memory int64) context.Context {
	return limits.With(t.Context(), limits.Limits{Memory: memory})
}

func smallFit(ctx context.Context) error {
	cube := testkit.Must(hyperspectral.FromMatrix(testkit.Noise(testkit.Rand(1), 400, 5), 20, 20))
	_, err := somrpm.Fit(ctx, cube, somrpm.Recipe{SOM: som.Options{Size: 4, Epochs: 2}})
	return err
}

func TestAFitUnderALimitLeavesTheCollectorAlone(t *testing.T) {
	const forced = "/gc/cycles/forced:gc-cycles"
	collections, heap := footprint.Metric(forced), debug.SetMemoryLimit(-1)
	testkit.Check(smallFit(within(t, 200*mib)))
	if more := footprint.Metric(forced) - collections; more != 0 || debug.SetMemoryLimit(-1) != heap {
		t.Errorf("it forced %d collections, and left a limit of %d", more, debug.SetMemoryLimit(-1))
	}
}

func TestGarbageRefusesNoJob(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	garbage := make([]byte, 128*mib)
	runtime.GC() // which finds it alive
	runtime.KeepAlive(garbage)
	if err := smallFit(within(t, 100*mib)); err != nil {
		t.Error(err)
	}
}

func TestWhatIsSpareFitsBesideTheHeap(t *testing.T) {
	const limit, held, need = 200 * mib, 100 * mib, 10 * mib
	runtime.GC()
	ballast := make([]byte, held) // which no collection need have seen
	for _, ctx := range []context.Context{within(t, limit), budget.ForCall(within(t, limit), 0, 150*mib)} {
		if spare := testkit.Must(budget.Spare(ctx, "a job", need)); spare <= 0 || held+need+spare > limit {
			t.Errorf("%d MiB are spare", spare/mib)
		}
	}
	if spare := testkit.Must(budget.Spare(within(t, held), "a job", need)); spare != 0 {
		t.Errorf("%d bytes are spare of a limit that is used up", spare)
	}
	runtime.KeepAlive(ballast)
}

func TestTheTightestLimitRefuses(t *testing.T) {
	for name, c := range map[string]struct{ process, call, ceiling, want int64 }{
		"the process's":      {process: 100 * mib, want: 100 * mib},
		"the call's":         {call: 50 * mib, want: 50 * mib},
		"a tighter call":     {process: 200 * mib, call: 50 * mib, want: 50 * mib},
		"a looser call":      {process: 100 * mib, call: 150 * mib, want: 100 * mib},
		"the owner's":        {ceiling: 90 * mib, want: 90 * mib},
		"a tighter ceiling":  {process: 100 * mib, ceiling: 90 * mib, want: 90 * mib},
		"a looser ceiling":   {process: 100 * mib, ceiling: 120 * mib, want: 100 * mib},
		"a process, near by": {process: 100 * mib, call: 90 * mib, want: 100 * mib},
	} {
		disown := footprint.Own(footprint.Owner{
			Ceiling: func() int64 { return c.ceiling }, LiveHeap: func() int64 { return 10 * mib },
		})
		err := budget.Require(budget.ForCall(within(t, c.process), 0, c.call), "a job", 300*mib)
		if refusal, ok := errors.AsType[*limits.MemoryError](err); !ok || refusal.Limit != c.want || refusal.Need < 300*mib {
			t.Errorf("%s: %v", name, err)
		}
		disown()
	}
}

func TestACallMayTakeAllOfItsAllowance(t *testing.T) {
	ctx := budget.ForCall(t.Context(), 0, 1000)
	if spare := testkit.Must(budget.Spare(ctx, "a job", 400)); spare != 600 {
		t.Errorf("%d bytes are spare", spare)
	}
	if budget.Require(ctx, "a job", 1000) != nil || budget.Require(ctx, "a job", 1001) == nil {
		t.Error("the allowance is not the limit")
	}
}

func TestWithoutALimitTheMachineIsOne(t *testing.T) {
	if budget.Require(t.Context(), "a job", 100*mib) != nil || budget.Require(t.Context(), "a job", math.MaxInt64/2) == nil {
		t.Error("the machine's memory is not the limit")
	}
}

func TestACallOnlyNarrowsTheThreads(t *testing.T) {
	for _, c := range [][3]int{{0, 0, 0}, {4, 0, 4}, {0, 2, 2}, {4, 2, 2}, {2, 4, 2}} {
		ctx := budget.ForCall(limits.With(t.Context(), limits.Limits{Threads: c[0], Memory: 7}), c[1], 5)
		if got := limits.Of(ctx); got != (limits.Limits{Threads: c[2], Memory: 7}) {
			t.Errorf("%d threads and then %d gave %+v", c[0], c[1], got)
		}
	}
}

func TestNegativeLimitsAreErrors(t *testing.T) {
	if budget.Check(limits.Limits{}) != nil || budget.Check(limits.Limits{Threads: -1}) == nil || budget.Check(limits.Limits{Memory: -1}) == nil {
		t.Error("only a negative limit is wrong")
	}
}
