package bench

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/explore"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/roi"
)

type workload struct {
	name                                 string
	rows, cols, depth, channels, regions int
}

// A bench is a workload's cube and its model, as files and in memory.
type bench struct {
	dir, cubePath, modelPath string
	cube                     *hyperspectral.Cube
	model                    *somrpm.SOMRPMModel
	explorer                 *explore.Explorer
	outputs                  int
}

func newBench(b *testing.B, w workload) *bench {
	ctx, dir := b.Context(), b.TempDir()
	s := &bench{dir: dir, cubePath: filepath.Join(dir, "cube.npy"), modelPath: filepath.Join(dir, "model.npz")}
	made := hyperspectral.PhantomOptions{Rows: w.rows, Cols: w.cols, Depth: w.depth, Channels: w.channels, Seed: 12}
	testkit.Check(cubefile.Save(ctx, s.cubePath, testkit.Must(hyperspectral.NewPhantom(made)).Cube))
	s.cube = testkit.Must(cubefile.Path(s.cubePath).Open(ctx, hyperspectral.Reading{}))
	b.Cleanup(func() { s.cube.Close() })

	s.model = testkit.Must(somrpm.Fit(ctx, s.cube, somrpm.Recipe{}))
	testkit.Must(novelty.Learn(ctx, s.model, s.cube))
	width := w.cols / w.regions
	for i := range w.regions {
		stripe := roi.Rectangle{X0: float64(i * width), X1: float64((i+1)*width - 1), Y1: float64(w.rows)}
		testkit.Must(s.model.SelectROI(fmt.Sprint("r", i), roi.Options{Type: roi.Selection}, stripe))
	}
	testkit.Check(s.model.Save(s.modelPath))
	testkit.Check(render.SavePNG(filepath.Join(dir, "map.png"), testkit.Must(s.model.SimilarityMap(somrpm.View{}))))
	s.explorer = testkit.Must(explore.New(ctx, s.model, explore.Options{Cube: s.cube}))
	return s
}

func (s *bench) run(program, command string) error {
	s.outputs++
	arguments := strings.Fields(strings.NewReplacer(
		"MODEL", "model.npz", "CUBE", "cube.npy", "MAP", "map.png", "OUT", fmt.Sprint("out", s.outputs),
		"REGIONS", strings.Join(regions.Names(s.model.Regions()), " "),
	).Replace(command))
	process := exec.Command(program, arguments...)
	process.Dir = s.dir
	if said, err := process.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %s", command, said)
	}
	return nil
}

// ask posts whatever follows the address.
func (s *bench) ask(request string) error {
	target, body, isPost := strings.Cut(request, " ")
	target = strings.Replace(target, "REGIONS", url.Values{"name": regions.Names(s.model.Regions())}.Encode(), 1)
	r, w := httptest.NewRequest(http.MethodGet, "/"+target, strings.NewReader(body)), httptest.NewRecorder()
	if isPost {
		r.Method = http.MethodPost
	}
	if s.explorer.ServeHTTP(w, r); w.Code != http.StatusOK {
		return fmt.Errorf("%s: %s", target, w.Body)
	}
	return nil
}
