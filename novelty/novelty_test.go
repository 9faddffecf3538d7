package novelty_test

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/som"
)

func learn(t *testing.T, cube *hyperspectral.Cube, recipe somrpm.Recipe) (*somrpm.SOMRPMModel, *novelty.Map) {
	recipe.SOMOnly = true
	m := testkit.Must(somrpm.Fit(t.Context(), cube, recipe))
	return m, testkit.Must(novelty.Learn(t.Context(), m, cube))
}

func apply(t *testing.T, m *somrpm.SOMRPMModel, cube *hyperspectral.Cube) *novelty.Map {
	return testkit.Must(novelty.Score(t.Context(), testkit.Must(m.Apply(t.Context(), cube, som.Options{})), cube))
}

// flagged returns the shares of the scored pixels that are flagged, inside a patch and outside it.
func flagged(m *novelty.Map, inPatch func(pixel int) bool) (inside, outside float64) {
	flags := map[bool][]float64{}
	for pixel, score := range m.Scores {
		if !math.IsNaN(float64(score)) {
			flags[inPatch(pixel)] = append(flags[inPatch(pixel)], math.Min(math.Floor(float64(score)), 1))
		}
	}
	return stat.Mean(flags[true], nil), stat.Mean(flags[false], nil)
}

func changed(cube *hyperspectral.Cube, change func(pixel int, spectrum []float64)) *hyperspectral.Cube {
	values := cubetest.Matrix(cube)
	for pixel := range cube.Shape.Pixels() {
		change(pixel, values.RawRowView(pixel))
	}
	return testkit.Must(cubetest.Of(values, cube.Shape...).WithMask(cube.Mask()))
}

func TestNoveltyFollowsChemistryAndNotTheBrightnessThatIsTakenOut(t *testing.T) {
	scene := testkit.NewScene(1, 50, 50, 40, 500)
	cube, rng := cubetest.Of(scene.Counts, 50, 50), testkit.Rand(2)
	inPatch := func(pixel int) bool { return pixel/50 >= 10 && pixel/50 < 14 && pixel%50 >= 30 && pixel%50 < 36 }
	var gains [2]float64 // of alternate rows
	redraw := func(pixel int, spectrum []float64) {
		for c := range spectrum {
			spectrum[c] = distuv.Poisson{Lambda: gains[pixel/50%2] * scene.Signal.At(pixel, c), Src: rng}.Rand()
		}
		if inPatch(pixel) {
			spectrum[24] += 60
		}
	}
	for _, steps := range []string{"channels=5-39", "tic", "tic,sqrt"} {
		if gains = [2]float64{1, 1}; strings.HasPrefix(steps, "tic") {
			gains = [2]float64{0.5, 2}
		}
		next := changed(cube, redraw)
		m, own := learn(t, cube, somrpm.Recipe{SOM: som.Options{Size: 10, Epochs: 20}, Steps: cubetest.Steps(steps)})
		var file bytes.Buffer
		testkit.Check(m.Write(&file))
		found := apply(t, testkit.Must(somrpm.Read(t.Context(), bytes.NewReader(file.Bytes()), int64(file.Len()))), next)
		inside, outside := flagged(found, inPatch)
		if own.Flagged > 0.01 || inside < 0.95 || outside > 0.05 || found.ByDistance {
			t.Errorf("%s: %.3f of its own cube is flagged, %.2f of the patch and %.3f elsewhere", steps, own.Flagged, inside, outside)
		}
		if first := found.Clusters[0]; !inPatch(first.Pixels[0]) || first.Channels[0].Channel != 24 || first.Channels[0].Size < 0 {
			t.Errorf("%s: the first cluster is %+v", steps, first)
		}
	}
}

func TestWithheldPhaseStandsOut(t *testing.T) {
	p := testkit.Must(hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: 40, Cols: 60, Channels: 30}))
	for _, name := range []string{"ink", "nucleus"} {
		isWithheld := func(pixel int) bool { return p.Phases[p.Truth[pixel]] == name }
		rest := hyperspectral.NewMask(p.Cube.Shape, func(pixel int) bool { return !isWithheld(pixel) })
		recipe := somrpm.Recipe{SOM: som.Options{Size: 10, Epochs: 30}, Mask: rest, SOMOnly: true}
		learnt, _ := learn(t, p.Cube, recipe)
		for _, m := range []*somrpm.SOMRPMModel{learnt, testkit.Must(somrpm.Fit(t.Context(), p.Cube, recipe))} {
			found := apply(t, m, p.Cube)
			if inside, outside := flagged(found, isWithheld); inside < 0.8 || outside > 0.02 || found.ByDistance == (m == learnt) {
				t.Errorf("%s, by distance %v: %.2f of it is flagged, and %.3f of the rest", name, found.ByDistance, inside, outside)
			}
		}
	}
}

func TestEveryKindOfDataGetsScores(t *testing.T) {
	for _, kind := range testkit.Kinds {
		for _, channels := range []int{1, 20} {
			cube := cubetest.Of(kind.Make(testkit.Rand(1), 120, channels), 4, 10, 3)
			_, found := learn(t, cube, somrpm.Recipe{SOM: som.Options{Size: 2, Epochs: 2}})
			var table strings.Builder
			testkit.Check(found.WriteCSV(&table))
			rows := testkit.Must(csv.NewReader(strings.NewReader(table.String())).ReadAll())
			if slices.ContainsFunc(found.Scores, func(v float32) bool { return !(v >= 0) }) || len(rows) != 1+len(found.Clusters) {
				t.Errorf("%s of %d channels: %v, with the scores %v", kind.Name, channels, found, found.Scores[:9])
			}
		}
	}
}

func TestPatchesInRealData(t *testing.T) {
	barley := testkit.Must(cubefile.Open(testkit.RealData(t, "cubes/barley.npy")))
	m, _ := learn(t, barley, somrpm.Recipe{})
	for _, at := range []struct{ x, y, channel int }{{70, 20, 50}, {35, 28, 17}} {
		inPatch := func(pixel int) bool { return math.Hypot(float64(pixel%111-at.x), float64(pixel/111-at.y)) < 8 }
		found := apply(t, m, changed(barley, func(pixel int, spectrum []float64) {
			if inPatch(pixel) {
				spectrum[at.channel] += 150
			}
		}))
		if inside, outside := flagged(found, inPatch); inside < 0.95 || outside > 0.02 {
			t.Errorf("barley at %v: %.2f of the patch is flagged, and %.3f elsewhere", at, inside, outside)
		}
	}

	counts := distuv.Poisson{Lambda: 12, Src: testkit.Rand(1)}
	inPatch := func(pixel int) bool { return pixel/256/4 == 50 && pixel%256/4 == 25 }
	poplar := changed(testkit.Must(cubefile.Open(testkit.RealData(t, "cubes/poplar.npy"))), func(pixel int, spectrum []float64) {
		if inPatch(pixel) {
			spectrum[119] += counts.Rand()
		}
	})
	_, found := learn(t, poplar, somrpm.Recipe{})
	order := tabular.RowMajor(len(found.Scores))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(found.Scores[b], found.Scores[a]) })
	high := slices.DeleteFunc(order[:200], func(pixel int) bool { return !inPatch(pixel) })
	i := slices.IndexFunc(found.Clusters, func(c novelty.Cluster) bool { return inPatch(c.Pixels[0]) })
	if len(high) < 13 || i < 0 || found.Clusters[i].Channels[0].Channel != 119 {
		t.Errorf("%d of poplar's patch are among the highest, in cluster %d", len(high), i)
	}
}

func TestBrightForeignMaterialOnADimGround(t *testing.T) {
	rng := testkit.Rand(3)
	for _, ground := range []float64{0.01, 0.3, 2} {
		cube := cubetest.Of(testkit.Fill(1600, 30, func(_, _ int) float64 { return distuv.Poisson{Lambda: ground, Src: rng}.Rand() }), 40, 40)
		m, _ := learn(t, cube, somrpm.Recipe{SOM: som.Options{Size: 6, Epochs: 10}})
		inPatch := func(pixel int) bool { return pixel/40/4 == 3 && pixel%40/4 == 5 }
		found := apply(t, m, changed(cube, func(pixel int, spectrum []float64) {
			for c := range spectrum {
				if inPatch(pixel) {
					spectrum[c] = distuv.Poisson{Lambda: 1 + 100*float64(c%4), Src: rng}.Rand()
				}
			}
		}))
		if inside, outside := flagged(found, inPatch); inside < 1 || outside > 0.02 {
			t.Errorf("on %v counts, %.2f of the patch is flagged, and %.3f elsewhere", ground, inside, outside)
		}
	}
}

func TestAnAppliedModelKeepsItsBaselineThroughItsFile(t *testing.T) {
	p := testkit.Must(hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: 40, Cols: 60, Channels: 30}))
	substrate := hyperspectral.NewMask(p.Cube.Shape, func(pixel int) bool { return p.Truth[pixel] == 0 })
	m := testkit.Must(somrpm.Fit(t.Context(), p.Cube, somrpm.Recipe{SOM: som.Options{Size: 6, Epochs: 10}, Mask: substrate}))
	applied := testkit.Must(m.Apply(t.Context(), p.Cube, som.Options{}))
	var file bytes.Buffer
	testkit.Check(applied.Write(&file))
	loaded := testkit.Must(somrpm.Read(t.Context(), bytes.NewReader(file.Bytes()), int64(file.Len())))
	before, after := testkit.Must(novelty.Score(t.Context(), applied, p.Cube)), testkit.Must(novelty.Score(t.Context(), loaded, p.Cube))
	if before.Flagged < 0.3 || !slices.Equal(before.Scores, after.Scores) {
		t.Errorf("%v, but once it is saved %v", before, after)
	}
}
