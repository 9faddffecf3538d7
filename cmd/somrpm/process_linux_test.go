package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/npy"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/limits"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/som"
)

const asCommand = "SOMRPM_TEST_AS_COMMAND"

// TestMain lets the tests below run the command as a process of its own, to be measured or killed.
func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		status := run(context.Background(), os.Args[1:], os.Stdout, os.Stderr)
		// A child's own resource usage would count the memory of the process that started it.
		_, _ = os.Stdout.Write(regexp.MustCompile(`VmHWM:.*`).Find(testkit.Must(os.ReadFile("/proc/self/status"))))
		os.Exit(status)
	}
	os.Exit(m.Run())
}

// process runs a shell's line, in which somrpm stands for the command.
func process(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", strings.Replace(line, "somrpm", `exec "$0"`, 1), testkit.Must(os.Executable()))
	cmd.Env = append(os.Environ(), asCommand+"=1")
	return cmd
}

func TestManyRegionsStayWithinTheMemoryLimit(t *testing.T) {
	t.Chdir(t.TempDir())
	cube := testkit.Must(hyperspectral.FromMatrix(testkit.Noise(testkit.Rand(1), 400*400, 2), 400, 400))
	testkit.Check(npy.Save(t.Context(), "cube.npy", cube))
	m := testkit.Must(somrpm.Fit(t.Context(), cube, somrpm.Recipe{SOM: som.Options{Size: 4, Epochs: 1}, SOMOnly: true}))
	for i := range 100 { // as float64, their masks would take 122 MiB
		testkit.Must(m.SelectROI(fmt.Sprint(i), roi.Options{}, roi.Rectangle{X0: float64(i), X1: float64(i + 1), Y1: 1}))
	}
	testkit.Check(m.Save("model.npz"))
	const limit = 110
	for _, line := range []string{"apply model.npz cube.npy -o applied", "fit cube.npy -o . --size 4 --epochs 1 --som-only --force"} {
		staysWithin(t, limit, line)
	}
}

// staysWithin runs the command under a limit in MiB, and checks its peak.
func staysWithin(t *testing.T, limit int, line string) {
	t.Helper()
	output := testkit.Must(process(t.Context(), fmt.Sprintf("somrpm %s --memory %dMiB", line, limit)).Output())
	var peak int
	testkit.Must(fmt.Sscan(string(output[bytes.LastIndex(output, []byte(":"))+1:]), &peak))
	if peak>>10 > limit {
		t.Errorf("%s took %d MiB", line, peak>>10)
	}
}

func TestFiguresForPrintStayWithinTheMemoryLimit(t *testing.T) {
	workspace(t)
	succeed(t, "fit cube.npy --size 4 --epochs 1 --som-only -o out")
	staysWithin(t, 100, "render out/model.npz -o print --width 170mm --dpi 900") // a page is 140 MiB
}

func TestTheCommandCountsWhatItHoldsButNotItsGarbage(t *testing.T) {
	const held, job = 64 << 20, 64 << 20
	l := limits.Limits{Memory: collect() + held + job}
	defer takeCharge(l)()
	ctx, ballast := limits.With(t.Context(), l), make([]byte, held)
	if budget.Require(ctx, "a job", job) == nil {
		t.Error("a job was let in beside what is held")
	}
	runtime.KeepAlive(ballast)
	if err := budget.Require(ctx, "a job", job); err != nil {
		t.Error(err)
	}
}

func TestALimitOnAddressSpaceIsARefusal(t *testing.T) {
	workspace(t)
	output, _ := process(t.Context(), "ulimit -v 3000000; somrpm fit cube.npy -o out --size 120 --epochs 1").CombinedOutput()
	if !bytes.Contains(output, []byte("an RPM of 14400 neurons needs")) || !bytes.Contains(output, []byte("no more than ulimit")) {
		t.Errorf("got %.300s", output)
	}
}

// A writer makes region number n, which it draws at x = n + ½ on
// its own row, and reports whether that was acknowledged.
type writer func(ctx context.Context, n int) bool

func TestAcknowledgedRegionsSurviveRefitsAndKills(t *testing.T) {
	workspace(t)
	acknowledged := 0
	for round := range uint64(6) {
		dir := fmt.Sprint("out", round)
		succeed(t, "fit cube.npy --size 4 --epochs 1 --som-only -o "+dir)
		kept := interleave(t, testkit.Rand(round), dir)

		succeed(t, "roi "+dir+"/model.npz last --rect 0,9,1,10")
		m := testkit.Must(somrpm.Load(dir + "/model.npz"))
		for _, shape := range kept {
			if !slices.ContainsFunc(m.Regions(), func(r *roi.Region) bool { return r.Shapes[0] == shape }) {
				t.Errorf("round %d: the region of %+v is lost", round, shape)
			}
		}
		if left := testkit.Must(filepath.Glob(dir + "/.*.tmp")); len(left) > 0 {
			t.Errorf("round %d left %v", round, left)
		}
		acknowledged += len(kept)
	}
	if acknowledged < 12 {
		t.Errorf("only %d edits were acknowledged", acknowledged)
	}
}

func spot(n, row int) roi.Shape {
	return roi.Circle{X: float64(n) + 0.5, Y: float64(row) + 0.5, R: 0.25}
}

// interleave runs two pages, the command and a refit at once, kills them
// at random, and returns the shapes that were acknowledged.
func interleave(t *testing.T, rng *rand.Rand, dir string) (kept []roi.Shape) {
	path := dir + "/model.npz"
	within := func(least, most int) time.Duration {
		return time.Duration(least+rng.IntN(most-least)) * time.Millisecond
	}
	refitLife, explorerLife, head := within(20, 600), within(100, 400), within(0, 60)
	var commandLives []time.Duration
	for range 8 {
		commandLives = append(commandLives, within(5, 80))
	}

	explorerCtx, kill := context.WithCancel(t.Context())
	defer kill()
	explorer := process(explorerCtx, "somrpm explore "+path)
	printed := bufio.NewReader(testkit.Must(explorer.StdoutPipe()))
	testkit.Check(explorer.Start())
	address := strings.Fields(testkit.Must(printed.ReadString('\n')))[1]

	var mu sync.Mutex
	var all sync.WaitGroup
	all.Go(func() {
		ctx, cancel := context.WithTimeout(t.Context(), refitLife)
		defer cancel()
		_ = process(ctx, "somrpm fit cube.npy --size 6 --epochs 20 --som-only -o "+dir).Run()
	})
	time.Sleep(head)
	time.AfterFunc(explorerLife, kill)
	for row, write := range []writer{browser(address, 0), browser(address, 1), func(ctx context.Context, n int) bool {
		ctx, cancel := context.WithTimeout(ctx, commandLives[n])
		defer cancel()
		return process(ctx, fmt.Sprintf("somrpm roi %s c%d --circle %d.5,2.5,0.25", path, n, n)).Run() == nil
	}} {
		all.Go(func() {
			for n := range commandLives {
				if write(t.Context(), n) {
					mu.Lock()
					kept = append(kept, spot(n, row))
					mu.Unlock()
				}
				if _, err := somrpm.Load(path); err != nil {
					t.Errorf("the model does not open: %v", err)
				}
			}
		})
	}
	all.Wait()
	kill()
	_ = explorer.Wait()
	return kept
}

// browser draws a region, renames it, and undoes the renaming.
func browser(address string, row int) writer {
	return func(ctx context.Context, n int) bool {
		post := func(endpoint string, body map[string]any) (answer map[string]any) {
			target := strings.Replace(address, "?", fmt.Sprintf("%s?page=%d&", endpoint, row), 1)
			request := testkit.Must(http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(testkit.Must(json.Marshal(body)))))
			if response, err := http.DefaultClient.Do(request); err == nil {
				defer response.Body.Close()
				_ = json.NewDecoder(response.Body).Decode(&answer) // a refusal is not JSON
			}
			return answer
		}
		drawn := post("select", map[string]any{"add": roi.Shapes{spot(n, row)}})
		if drawn == nil {
			return false
		}
		drawn["newName"] = fmt.Sprint("page ", row, n)
		if post("rename", drawn) != nil {
			post("undo", nil)
		}
		return true
	}
}
