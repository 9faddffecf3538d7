package bench

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"runtime/trace"
	"slices"
	"testing"
	"time"

	traces "golang.org/x/exp/trace"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/parallel"
	"github.com/somrpm/somrpm/internal/testkit"
)

// BenchmarkSerialShare traces a large SOM, and reports the share of its work that no parallel loop holds.
// It also deals each loop's tasks to 16 workers, which predicts the speed-up if memory keeps pace.
func BenchmarkSerialShare(b *testing.B) {
	ctx, path := b.Context(), filepath.Join(b.TempDir(), "cube.npy")
	made := testkit.Must(hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: 960, Cols: 800, Channels: 963}))
	testkit.Check(cubefile.Save(ctx, path, made.Cube))
	for _, pipeline := range []string{"none", "denoise,poisson", "tic,sqrt", "poisson", "standardise"} {
		recipe := somrpm.Recipe{SOMOnly: true}
		if pipeline != "none" {
			recipe.Steps = testkit.Must(hyperspectral.ParseSteps(pipeline))
		}
		b.Run(pipeline, func(b *testing.B) { traceFits(b, path, recipe) })
	}
}

func traceFits(b *testing.B, path string, recipe somrpm.Recipe) {
	ctx := b.Context()
	for b.Loop() {
		var recorded bytes.Buffer
		testkit.Check(trace.Start(&recorded))
		trace.WithRegion(ctx, "fit", func() {
			testkit.Must(somrpm.Fit(ctx, cubefile.Path(path), recipe))
		})
		trace.Stop()
		serial, loops := readLoops(&recorded)
		onOne, onSixteen := serial, serial
		for _, tasks := range loops {
			onOne += dealtTo(1, tasks)
			onSixteen += dealtTo(16, tasks)
		}
		b.ReportMetric(100*serial.Seconds()/onOne.Seconds(), "%-serial")
		b.ReportMetric(onOne.Seconds()/onSixteen.Seconds(), "speed-up-on-16")
	}
}

// readLoops returns the time outside every loop of several tasks, and how long each of those tasks took.
// A loop within a task counts as part of the task.
func readLoops(recorded io.Reader) (serial time.Duration, loops [][]time.Duration) {
	reader := testkit.Must(traces.NewReader(recorded))
	began := map[traces.GoID][]traces.Time{} // the open regions of each goroutine
	var tasks []time.Duration
	var fitter traces.GoID
	for {
		event, err := reader.ReadEvent()
		if errors.Is(err, io.EOF) {
			return serial, loops
		}
		testkit.Check(err)
		id := event.Goroutine()
		if event.Kind() == traces.EventRegionBegin {
			began[id] = append(began[id], event.Time())
			if event.Region().Type == "fit" {
				fitter = id
			}
		}
		if event.Kind() != traces.EventRegionEnd {
			continue
		}
		depth := len(began[id]) - 1
		took := event.Time().Sub(began[id][depth])
		began[id] = began[id][:depth]
		switch kind := event.Region().Type; {
		case kind == "fit":
			serial += took
		case kind == parallel.TaskRegion && (depth == 0 || id == fitter && depth == 2):
			tasks = append(tasks, took)
		case kind == parallel.LoopRegion && id == fitter && depth == 1:
			if len(tasks) > 1 {
				serial, loops = serial-took, append(loops, tasks)
			}
			tasks = nil
		}
	}
}

// dealtTo returns how long some workers take if each starts the next task as soon as it is free.
func dealtTo(workers int, tasks []time.Duration) time.Duration {
	busy := make([]time.Duration, workers)
	for _, took := range tasks {
		busy[slices.Index(busy, slices.Min(busy))] += took
	}
	return slices.Max(busy)
}
