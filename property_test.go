package somrpm_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/som"
	"github.com/somrpm/somrpm/study"
)

// worked returns a model after a seeded run of ordinary work, and its cubes.
func worked(t *testing.T, seed uint64) (*somrpm.SOMRPMModel, hyperspectral.Cubes) {
	ctx, rng := t.Context(), testkit.Rand(seed)
	var cubes hyperspectral.Cubes
	for i := range 1 + int(seed%2) {
		values := testkit.NewScene(seed+uint64(i), 12, 14, 10, 300).Counts
		values.Set(rng.IntN(168), 3, math.NaN())
		cube := without(cubetest.Of(values, 12, 14), func(pixel int) bool { return pixel%13 == i })
		cubes = append(cubes, called(fmt.Sprint("cube", i, ".npy"), cube))
	}
	recipe := somrpm.Recipe{Steps: steps([]string{"sqrt", "tic,poisson", "channels=1-8"}[seed%3]), SOM: som.Options{Size: 4, Epochs: 4, Seed: seed}}
	m := testkit.Must(somrpm.FitTogether(ctx, cubes, recipe))
	if rng.IntN(2) == 0 {
		testkit.Must(novelty.LearnTogether(ctx, m, cubes))
	}
	for i := range 14 {
		names := append(regions.Names(m.Regions()), "new")
		name, other := names[rng.IntN(len(names))], names[rng.IntN(len(names))]
		shape := roi.On{Image: m.Images()[rng.IntN(len(cubes))].Name(), Shape: roi.Circle{X: 14 * rng.Float64(), Y: 6, R: 3}}
		switch rng.IntN(8) { // a refusal must leave the model sound too
		case 0, 1:
			testkit.Must(testkit.Must(study.Segment(ctx, m, segment.Options{Count: 2 + rng.IntN(4)})).Keep(m))
		case 2:
			_, _ = m.SelectROI(fmt.Sprint("drawn ", i), roi.Options{Type: []roi.Type{roi.Similar, roi.Selection}[i%2]}, shape)
		case 3:
			_, _ = m.ExtendROI(name, shape)
		case 4:
			_, _ = m.SelectROI(name, roi.Options{TopP: 0.7, DistThreshold: 0.1, Invert: i%3 == 0})
		case 5:
			_, _ = m.RenameROI(name, []string{fmt.Sprint("named ", i), other}[i%2])
		case 6:
			_, _ = m.MergeROI(name, name, other)
		case 7:
			_ = m.DeleteROI(name)
		}
	}
	if seed%4 == 3 {
		m, cubes = testkit.Must(m.Apply(ctx, cubes[1], som.Options{})), cubes[1:]
	}
	return m, cubes
}

// answers has the result of every kind of query, as text.
func answers(ctx context.Context, m *somrpm.SOMRPMModel, cubes hyperspectral.Cubes) (all []string) {
	add := func(values ...any) { all = append(all, fmt.Sprint(values...)) }
	bound := testkit.Must(m.Bind(ctx, cubes...))
	add(m, m.ID(), m.Origin.Version, m.Origin.Applied, regions.Digest(m.Recipe(), m.Regions(), m.Segmentation))
	add(testkit.Must(study.Assess(ctx, m, cubes)))
	for i, image := range m.Images() {
		add(image.BMU(), testkit.Must(novelty.Score(ctx, m, cubes[i])).Scores)
		add(testkit.Must(m.SimilarityMap(somrpm.View{Image: image.Name(), Scheme: render.Faithful})).Pix)
	}
	for _, name := range regions.Names(m.Regions()) {
		spectrum, err := bound.Spectrum(ctx, name)
		add(regions.Digest(spectrum), err)
	}
	if segments := study.Kept(m); segments != nil {
		add(testkit.Must(segments.Describe(ctx, cubes, study.DescribeOptions{})), segments.Colours)
	}
	again := testkit.Must(study.Segment(ctx, m, segment.Options{Count: 3}))
	var table strings.Builder
	testkit.Check(testkit.Must(report.Export(m, "all.csv", somrpm.View{})).Write(ctx, &table, "all.csv"))
	add(again.Names, again.Of, table.String())
	return all
}

func TestSavingAndLoadingChangesNoAnswer(t *testing.T) {
	for seed := range uint64(12) {
		m, cubes := worked(t, seed)
		file := encode(m)
		loaded := testkit.Must(decode(file))
		want := answers(t.Context(), m, cubes)
		for i, got := range answers(t.Context(), loaded, cubes) {
			if got != want[i] {
				t.Errorf("seed %d: got %.300s\nwant %.300s", seed, got, want[i])
			}
		}
		if !bytes.Equal(encode(loaded), file) {
			t.Errorf("seed %d: the file changes when it is saved again", seed)
		}
	}
}

func TestConcurrentQueriesLeaveTheModelAsItWas(t *testing.T) {
	for seed := range uint64(4) {
		twin, _ := worked(t, seed)
		m, cubes := worked(t, seed)
		got := make([][]string, 4)
		var readers sync.WaitGroup
		for i := range got {
			readers.Go(func() { got[i] = answers(t.Context(), m, cubes) })
		}
		readers.Wait()
		if len(slices.CompactFunc(got, slices.Equal)) != 1 || !bytes.Equal(encode(m), encode(twin)) {
			t.Errorf("seed %d: the answers differ, or the model has changed", seed)
		}
	}
}
