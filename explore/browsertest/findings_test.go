package browsertest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/explore"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/som"
	"github.com/somrpm/somrpm/study"
)

// fourSamples have three phases. The last two have twice as much of 55.05, and the last has a spot of 184.07.
func fourSamples(t *testing.T) (cubes hyperspectral.Cubes) {
	labels, dir := strings.Fields("41.04 55.05 69.07 86.1 104.11 184.07"), t.TempDir()
	for i := range 4 {
		phases := [][]float64{
			{900, 80, 300, 40, 150, 20}, {500, 420, 60, 250, 30, 20}, {200, 30, 140, 90, 700, 20}, {900, 80, 300, 40, 150, 90},
		}
		for _, phase := range phases {
			phase[1] *= float64(1 + i/2)
		}
		made := testkit.NewSpecimen(fmt.Sprint("s", i), []int{30, 40 + i}, labels, phases, func(at []int) int {
			if i == 3 && at[0]/2 == 2 && at[1]/2 == 15 {
				return 3
			}
			return at[0] / 10
		})
		cubes = append(cubes, testkit.Must(cubefile.Open(made.Save(dir))))
	}
	t.Cleanup(func() { cubes.Close() })
	return cubes
}

func (u user) valueOf(id string) string {
	return ask[string](u, `document.getElementById(%q).value`, id)
}

func (u user) analyse(id string) {
	u.click(`[popovertarget="analyses"]`)
	u.click(id)
}

func TestThePageOfFitsKeepsItsFormAndSaysOnlyWhatIsSo(t *testing.T) {
	u, dir := user{t, newChromium(t, t.TempDir()), ""}, t.TempDir()
	u.startWorkbench(explore.Options{Cube: fourSamples(t)[0], Dir: dir})
	for id, text := range map[string]string{"preset": "maldi", "size": "4", "epochs": "3"} {
		u.enter(id, text)
	}
	u.click("#start")
	u.await("#outcome", "done: s0-fit1")
	u.click("#fitted a")
	u.await("#spectrum-title", "Mean of")
	ask[any](u, "history.back()")
	u.await("#fitted", "s0-fit1")
	testkit.WantEqual(t, "the form after Back", []string{u.valueOf("preset"), u.valueOf("steps"), u.valueOf("epochs")},
		[]string{"maldi", "tic,sqrt", "3"})

	u.enter("seed", "7")
	u.click("#start")
	u.await("#fitted", "s0-fit2 tic,sqrt, seed 7")
	u.enter("seed", "1e30")
	u.click("#start")
	u.await("#outcome", "No fit was started: the seed must be a whole number")
	testkit.Check(os.RemoveAll(filepath.Join(dir, "s0-fit2")))
	eventually(t, "the deleted fit to go", func() bool { return ask[int](u, `document.querySelectorAll("#fitted li").length`) == 1 })

	u.enter("seed", "0")
	u.enter("epochs", "1000000")
	u.click("#start")
	eventually(t, "progress", func() bool { return ask[bool](u, `document.getElementById("outcome").textContent.startsWith("Epoch")`) })
	ask[any](u, `(window.fetch = () => Promise.reject(new TypeError()), null)`) // as when the command has stopped
	u.await("#outcome", "The fit may have stopped")
}

// zoomedMiddle zooms a map of its own to a spot that is far from the edges, and gives the pixel in the middle of the canvas.
const zoomedMiddle = `import("./map.js").then(({ MapView }) => new Promise((resolve) => {
	const canvas = document.body.appendChild(document.createElement("canvas"));
	Object.assign(canvas.style, { position: "fixed", inset: 0, width: "200px", height: "200px" });
	new MapView(canvas, null, resolve).show({
		plane: { width: 200, height: 200, bmu: new Int32Array(200 * 200) }, palette: [[0, 0, 0]], neuron: -1, shapes: [],
		slice: { axis: "depth" }, pixelSides: [0, 0], spot: { x0: 130, y0: 84, x1: 133, y1: 87 },
	});
	canvas.dispatchEvent(new PointerEvent("pointermove", { clientX: 100, clientY: 100 }));
	canvas.remove();
}))`

func TestThePanelsOfFindings(t *testing.T) {
	cubes, path := fourSamples(t), filepath.Join(t.TempDir(), "model.npz")
	m := testkit.Must(somrpm.FitTogether(t.Context(), cubes, somrpm.Recipe{SOM: som.Options{Size: 4, Epochs: 8}}))
	testkit.Must(novelty.LearnTogether(t.Context(), m, cubes))
	testkit.Check(m.Save(path))
	downloads := t.TempDir()
	u := user{t, newChromium(t, downloads), downloads}
	u.visit(u.serve(testkit.Must(explore.New(t.Context(), m, explore.Options{Path: path, Cubes: cubes}))))
	u.await("#spectrum-title", "Mean of")

	u.click("#segments")
	for _, count := range []string{"6", "2", "5", "3"} {
		u.enter("count-slider", count)
	}
	u.await("#segmenting .verdict", testkit.Must(study.Segment(t.Context(), m, segment.Options{Count: 3}, cubes...)).String())
	if testkit.Must(somrpm.Load(path)).Segmentation != nil {
		t.Error("sliding the count changed the model")
	}
	u.click("#segment")
	u.await("#segmenting .verdict", "Each is a region")
	u.click("#close-segments")

	u.analyse("#checks")
	u.await("#scores", fmt.Sprintf("%.2f", *testkit.Must(study.Assess(t.Context(), m, cubes)).Noise))
	ask[any](u, `[...document.querySelectorAll("#checking section button")].find((b) => b.textContent === "184.07").click()`)
	u.await("#title", "s3")
	u.await("#ion", "184.07")
	// The spot is near the top, so the zoom shows the first rows and no void above them.
	for down, want := range map[float64]string{0.01: "x 21, y 0:", 0.99: "x 21, y 23:"} {
		at := u.place("#map", 0.5, down)
		ask[any](u, `document.getElementById("map").dispatchEvent(new PointerEvent("pointermove", {clientX: %d, clientY: %d}))`, at[0], at[1])
		u.await("#pointed", want)
	}
	testkit.WantEqual(t, "the middle of a large map, zoomed to a spot", ask[[]int](u, zoomedMiddle), []int{131, 85})
	const isWarned = `document.querySelector("#trust .warning").checkVisibility()`
	wasWarned := ask[bool](u, isWarned)
	u.enter("scheme", "rgb")
	u.await("#trust .warning", "the fit's own colours")
	testkit.WantEqual(t, "the warning of other colours", []bool{wasWarned, ask[bool](u, isWarned)}, []bool{false, true})
	u.click("#close-checks")
	u.await("#summary", "4,980 spectra of 4 samples")
	u.await("#spectrum-title", "Mean of all pixels in s3")
	u.enter("formula", "41.04,55.05")
	ask[any](u, `document.getElementById("formula").dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"}))`)
	u.await("#layer :checked", "Overlay")

	u.analyse("#unmix")
	u.enter("materials", "2")
	u.await("#unmixing .verdict", "2 materials; the count was given")
	u.click("#unmixing .links a")
	testkit.WantEqual(t, "the endmembers", len(testkit.ParseCSV(u.downloaded("model-endmembers.csv"))), 2)
	u.click("#close-mixture")
	u.click(`[popovertarget="downloads"]`)
	u.click(`[data-file="pixels.csv"]`)
	testkit.WantEqual(t, "the pixels of all samples", len(testkit.ParseCSV(u.downloaded("model-pixels.csv"))), 4980)

	u.analyse("#groups")
	ask[any](u, `document.querySelectorAll("#design [name^=group]").forEach((box, i) =>
		Object.assign(box, {value: i < 2 ? "control" : "treated"}).dispatchEvent(new Event("input")))`)
	u.click("#test-groups")
	u.await("#tests tr:nth-child(2)", "55.05treated")
	testkit.Must(somrpm.Update(t.Context(), path, func(m *somrpm.SOMRPMModel) error {
		_, err := m.RenameROI("segment 0", "wall")
		return err
	}))
	u.await("#tests", "wall")
}
