package explore_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/explore"
	"github.com/somrpm/somrpm/hyperspectral"
	kit "github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

func noiseNamed(name string) *hyperspectral.Cube {
	return cubetest.Described(cubetest.Of(kit.Noise(kit.Rand(1), 20*20, 8), 20, 20), func(info *hyperspectral.Info) {
		info.Name = name
	})
}

func startBench(t *testing.T, model *somrpm.SOMRPMModel, opts explore.Options) fixture {
	f := fixture{t: t, Explorer: kit.Must(explore.New(t.Context(), model, opts))}
	t.Cleanup(func() { f.Close() })
	return f
}

func (f fixture) fitWithSeed(seed string) {
	f.t.Helper()
	f.want(200, "/fit", `{"size": 4, "epochs": 2, "seed": "`+seed+`"}`, "")
	kit.WantEqual(f.t, "the job", f.awaitRefit(), "done")
}

// wantFits takes the title and the seed of each.
func (f fixture) wantFits(want ...string) {
	f.t.Helper()
	var listed struct {
		Fits []struct {
			Title    string
			Settings struct{ Seed string }
		}
	}
	kit.Check(json.Unmarshal(ask(f, "/fits", "").Body.Bytes(), &listed))
	var got []string
	for _, fit := range listed.Fits {
		got = append(got, fit.Title+" "+fit.Settings.Seed)
	}
	kit.WantEqual(f.t, "the fits", strings.Join(got, ", "), strings.Join(want, ", "))
}

func TestTheFitsAreThoseOnTheDisk(t *testing.T) {
	opts := explore.Options{Cube: noiseNamed("a.npy"), Dir: t.TempDir()}
	f, other := startBench(t, nil, opts), startBench(t, nil, opts)
	f.fitWithSeed("1")
	f.want(200, "/job", "", "The colours are largely noise")
	other.fitWithSeed("18446744073709551615")
	f.wantFits("a-fit1 1", "a-fit2 18446744073709551615")

	kit.Check(os.RemoveAll(filepath.Join(opts.Dir, "a-fit2")))
	f.wantFits("a-fit1 1")
	f.fitWithSeed("3")
	f.wantFits("a-fit1 1", "a-fit2 3")

	opts.Path = filepath.Join(opts.Dir, "a-fit2", "model.npz")
	restarted := startBench(t, kit.Must(somrpm.Load(opts.Path)), opts)
	kit.WantEqual(t, "the models that are read at the start", len(restarted.Models()), 1)
	restarted.wantFits("model.npz 3", "a-fit1 1")

	kit.Check(os.Mkdir(filepath.Join(opts.Dir, "a-fit3"), 0o700))
	kit.Check(os.WriteFile(filepath.Join(opts.Dir, "a-fit3", "model.npz"), []byte("damaged"), 0o600))
	f.want(200, "/fits", "", "a-fit3 is not listed")
}

func TestBadSettingsAreRefusedInWords(t *testing.T) {
	f := startBench(t, nil, explore.Options{Cube: noiseNamed("a.npy")})
	for _, seed := range []string{"-1", "1.5", "1e30", "99999999999999999999"} {
		f.want(400, "/fit", `{"seed": "`+seed+`"}`, "the seed must be a whole number")
	}
	f.want(400, "/fit", `{"epochs": 1e30}`, "the epochs cannot be 1e30")

	_, err := explore.New(t.Context(), nil, explore.Options{Cubes: hyperspectral.Cubes{noiseNamed("a.npy"), noiseNamed("A.mat")}})
	kit.WantError(t, err, "rename one")
}
