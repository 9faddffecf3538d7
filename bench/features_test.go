package bench

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/metrics"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/som"
	"github.com/somrpm/somrpm/study"
)

// Each cube after the first of its kind has ten times as much of one thing.
var workloads = []workload{
	{"small", 100, 80, 0, 120, 3},
	{"10x-pixels", 320, 250, 0, 120, 3},
	{"10x-channels", 100, 80, 0, 1200, 3},
	{"10x-regions", 100, 80, 0, 120, 30},
	{"volume", 40, 50, 30, 60, 3},
	{"10x-depth", 40, 50, 300, 60, 3},
	{"large", 700, 600, 0, 600, 3},
}

// A feature is one task in Go, as a command and as the explorer's request. An interface that lacks it is left empty.
type feature struct {
	name    string
	call    func(context.Context, *bench) error
	command string // with the words MODEL, CUBE, MAP, REGIONS and OUT
	request string
}

func only[T any](_ T, err error) error { return err }

var features = []feature{
	{"fit", func(ctx context.Context, s *bench) error {
		return only(somrpm.Fit(ctx, cubefile.Path(s.cubePath), somrpm.Recipe{}))
	}, "fit CUBE -o OUT", ""},
	{"denoise", func(ctx context.Context, s *bench) error {
		return only(s.cube.Preprocess(ctx, hyperspectral.Step{Kind: hyperspectral.Denoise}))
	}, "convert CUBE OUT.npy --preprocess denoise", ""},
	{"novelty", func(ctx context.Context, s *bench) error { return only(novelty.Learn(ctx, new(*s.model), s.cube)) }, "", ""},
	{"apply", func(ctx context.Context, s *bench) error {
		return only(s.model.Apply(ctx, s.cube, som.Options{}))
	}, "apply MODEL CUBE -o OUT", ""},
	{"open", func(_ context.Context, s *bench) error { return only(somrpm.Load(s.modelPath)) }, "info MODEL", "state"},
	{"render", func(_ context.Context, s *bench) error {
		return only(s.model.SimilarityMap(somrpm.View{}))
	}, "render MODEL -o OUT", "download?file=similarity.png"},
	{"select", func(_ context.Context, s *bench) error {
		return only(new(*s.model).SelectROI("r0", roi.Options{TopP: 0.9}))
	}, "roi MODEL r0 --type selection", `preview {"id": 1, "options": {"top_p": 0.9}}`},
	{"spectrum", func(ctx context.Context, s *bench) error {
		return only(s.model.Spectrum(ctx, s.cube, "r0"))
	}, "roi MODEL r0 --cube CUBE -o OUT", "spectrum?region=r0"},
	{"compare", func(ctx context.Context, s *bench) error {
		return only(s.model.Compare(ctx, s.cube, roi.CompareOptions{}, regions.Names(s.model.Regions())...))
	}, "compare MODEL REGIONS --cube CUBE -o OUT", "comparison?REGIONS"},
	{"segment", func(ctx context.Context, s *bench) error {
		return only(study.Segment(ctx, s.model, segment.Options{}))
	}, "segment MODEL --cube CUBE -o OUT", ""},
	{"score", func(ctx context.Context, s *bench) error {
		return only(s.model.Fidelity(ctx, s.cube, metrics.FidelityOptions{Distance: metrics.Mahalanobis}))
	}, "score CUBE MAP --distance mahalanobis", ""},
}

func BenchmarkFeatures(b *testing.B) {
	program := filepath.Join(b.TempDir(), "somrpm")
	testkit.Check(exec.Command("go", "build", "-o", program, "../cmd/somrpm").Run())
	for _, w := range workloads {
		b.Run("cube="+w.name, func(b *testing.B) {
			s := newBench(b, w)
			for _, f := range features {
				run := func(via string, do func() error) {
					b.Run("feature="+f.name+"/via="+via, func(b *testing.B) {
						for b.Loop() {
							testkit.Check(do())
						}
					})
				}
				run("go", func() error { return f.call(b.Context(), s) })
				if f.command != "" && (w.depth == 0 || !strings.Contains(f.command, "MAP")) {
					run("command", func() error { return s.run(program, f.command) })
				}
				if f.request != "" {
					run("explorer", func() error { return s.ask(f.request) })
				}
			}
		})
	}
}
