package study_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/som"
	"github.com/somrpm/somrpm/study"
)

func sampleName(i int) string { return fmt.Sprint("image ", i+1) }

func groupsOf(groups, batches []int) study.GroupOptions {
	opts := study.GroupOptions{Groups: map[string]string{}, Batches: map[string]string{}}
	for i := range groups {
		opts.Groups[sampleName(i)], opts.Batches[sampleName(i)] = fmt.Sprint("g", groups[i]), fmt.Sprint("b", batches[i])
	}
	return opts
}

func fitSamples(t *testing.T, cubes hyperspectral.Cubes, steps string) *somrpm.SOMRPMModel {
	recipe := somrpm.Recipe{SOM: som.Options{Size: 8, Epochs: 8}, SOMOnly: true, Steps: cubetest.Steps(steps)}
	return testkit.Must(somrpm.FitTogether(t.Context(), cubes, recipe))
}

func segmented(t *testing.T, cubes hyperspectral.Cubes, steps string) *somrpm.SOMRPMModel {
	m := fitSamples(t, cubes, steps)
	testkit.Must(testkit.Must(study.Segment(t.Context(), m, segment.Options{}, cubes...)).Keep(m))
	return m
}

// A countedSource counts the rows that are read.
type countedSource struct {
	testkit.OnDisk
	rows *atomic.Int64
}

func (s countedSource) ReadRows(dst []float64, first int) error {
	s.rows.Add(int64(len(dst) / s.RawMatrix().Cols))
	return s.OnDisk.ReadRows(dst, first)
}

func TestGroupsAgreeWithSciPyInOnePass(t *testing.T) {
	const side = 4
	for _, want := range testkit.JSON[[]struct {
		Groups, Batches                 []int
		Means, Evened, Folds, Low, High [][]float64
		P, Q                            []float64
	}]("reference/moderated.json") {
		var cubes hyperspectral.Cubes
		var read atomic.Int64
		for _, mean := range want.Means {
			values := testkit.Fill(side*side, len(mean), func(pixel, c int) float64 { return mean[c] * (0.9 + 0.2*float64(pixel%2)) })
			info := hyperspectral.Info{Shape: []int{side, side}}
			cubes = append(cubes, testkit.Must(hyperspectral.FromSource(countedSource{testkit.OnDisk{Dense: values}, &read}, info)))
		}
		m := fitSamples(t, cubes, "tic,level") // which the tests must not see
		read.Store(0)
		c := testkit.Must(study.CompareGroups(t.Context(), m, cubes, groupsOf(want.Groups, want.Batches)))
		testkit.WantEqual(t, "spectra read", read.Load(), side*side*len(cubes))
		testkit.WantEqual(t, "tests", len(c.Channels), len(want.P))
		for _, got := range c.Channels {
			j := got.Channel
			testkit.WantAllNear(t, "means, folds, intervals, p and q",
				slices.Concat(got.Means, got.Folds[1:], got.Low[1:], got.High[1:], []float64{got.P, got.Q}),
				slices.Concat(want.Evened[j], want.Folds[j], want.Low[j], want.High[j], []float64{want.P[j], want.Q[j]}), 1e-7)
		}
	}
}

// A replicated is a made-up study of four against four sections, in two batches, with three tissues of random sizes.
type replicated struct {
	seed uint64
	// change multiplies one channel of tissue 0 in the second group.
	change      float64
	batchSpread float64
	// counts is what a typical channel has in a pixel. It defaults to 5.
	counts float64
	// lacking lists the samples that have none of tissue 2.
	lacking []int
}

var fourAgainstFour = groupsOf([]int{0, 0, 0, 0, 1, 1, 1, 1}, []int{0, 1, 0, 1, 0, 1, 0, 1})

const sectionRows, sectionCols, sectionChannels = 20, 16, 101

func (r replicated) channel() int { return int(r.seed % sectionChannels) }

func (r replicated) cubes() (cubes hyperspectral.Cubes) {
	const animalSpread, gainSpread = 0.15, 0.3
	rng := testkit.Rand(r.seed)
	factors := func(rows int, spread float64) *mat.Dense {
		return testkit.Fill(rows, sectionChannels, func(_, _ int) float64 { return math.Exp(spread * rng.NormFloat64()) })
	}
	shared, tissues, batches := factors(1, 0.7), factors(3, 0.7), factors(2, r.batchSpread)
	for i := range 8 {
		animal, gain := factors(1, animalSpread), cmp.Or(r.counts, 5)*math.Exp(gainSpread*rng.NormFloat64())
		first, second := 5+rng.IntN(4), 12+rng.IntN(4) // the rows at which the tissue changes
		cubes = append(cubes, cubetest.Of(testkit.Fill(sectionRows*sectionCols, sectionChannels, func(pixel, c int) float64 {
			tissue := min(pixel/sectionCols/first, 1)
			if pixel/sectionCols >= second && !slices.Contains(r.lacking, i) {
				tissue = 2
			}
			mean := gain * shared.At(0, c) * tissues.At(tissue, c) * batches.At(i%2, c) * animal.At(0, c)
			if i >= 4 && tissue == 0 && c == r.channel() {
				mean *= r.change
			}
			return distuv.Poisson{Lambda: mean, Src: rng}.Rand()
		}), sectionRows, sectionCols))
	}
	return cubes
}

// segmentAt names that of a pixel of the first sample.
func segmentAt(m *somrpm.SOMRPMModel, pixel int) string {
	kept := study.Kept(m)
	return kept.Names[kept.Of[m.Images()[0].Neuron(pixel)]]
}

// With SOMRPM_TRIALS set to a number, this is the measurement in docs/study.md.
func TestGroupsFindTheChangedIon(t *testing.T) {
	var trials int
	if _, err := fmt.Sscan(os.Getenv("SOMRPM_TRIALS"), &trials); err != nil {
		t.Skip("SOMRPM_TRIALS is not set")
	}
	const few, ample = 5, 100
	for _, kind := range []struct {
		isSegmented bool
		counts      float64
	}{{false, ample}, {false, few}, {true, few}} {
		for _, change := range []float64{1, 2, 1.5} {
			t.Run(fmt.Sprintf("segmented=%v,counts=%g,change=%g", kind.isSegmented, kind.counts, change), func(t *testing.T) {
				var anyHit, first, found int
				for seed := range uint64(trials) {
					r := replicated{seed: seed, change: change, batchSpread: 0.2, counts: kind.counts}
					isFirst, leastQ := r.trial(t, kind.isSegmented)
					if leastQ < 0.05 {
						anyHit++
					}
					if isFirst {
						first++
					}
					if isFirst && leastQ < 0.05 {
						found++
					}
				}
				t.Logf("of %d, %d have a hit; the change is first in %d, and with q < 0.05 in %d", trials, anyHit, first, found)
				if change == 1 && 100*anyHit > 8*trials || change == 2 && !kind.isSegmented && 100*found < 95*trials ||
					change == 1.5 && kind.counts == ample && 100*first < 75*trials {
					t.Error("that is wrong too often")
				}
			})
		}
	}
}

// trial tests all the study's own segments, or else only the changed tissue.
func (r replicated) trial(t *testing.T, isSegmented bool) (isFirst bool, leastQ float64) {
	var m *somrpm.SOMRPMModel
	cubes, region := r.cubes(), "all pixels"
	if isSegmented {
		m = segmented(t, cubes, "level,tic,sqrt")
		region = segmentAt(m, 0)
	} else {
		for i, cube := range cubes {
			tissue := hyperspectral.NewMask(cube.Shape, func(pixel int) bool { return pixel < 5*sectionCols })
			cubes[i] = testkit.Must(cube.WithMask(tissue))
		}
		m = fitSamples(t, cubes, "tic")
	}
	c := testkit.Must(study.CompareGroups(t.Context(), m, cubes, fourAgainstFour))
	top := slices.MinFunc(slices.Concat(c.Channels, c.Shares), func(a, b study.GroupTest) int { return cmp.Compare(a.P, b.P) })
	return top.Channel == r.channel() && top.Region == region, top.Q
}

func TestLevelGivesLikeTissueOneSegment(t *testing.T) {
	r := replicated{seed: 1, change: 3, batchSpread: 0.3}
	cubes := r.cubes()
	divided := testkit.Must(study.CompareGroups(t.Context(), segmented(t, cubes, "tic,sqrt"), cubes, fourAgainstFour))
	testkit.WantPhrase(t, divided.String(), "rather than the tissue")

	path := filepath.Join(t.TempDir(), "model.npz")
	testkit.Check(segmented(t, cubes, "level,tic,sqrt").Save(path))
	m := testkit.Must(somrpm.Load(path))
	c := testkit.Must(study.CompareGroups(t.Context(), m, cubes, fourAgainstFour))
	top := c.Channels[0]
	testkit.WantEqual(t, "segments, notes and first", []any{len(c.Regions), c.Notes, top.Region, top.Channel},
		[]any{3, []string{}, segmentAt(m, 0), r.channel()})
	mixture := testkit.Must(study.Unmix(t.Context(), m, study.UnmixOptions{}, cubes...))
	testkit.WantEqual(t, "materials, which are the tissues and not the batches", len(mixture.Names), 3)
	var names []string
	for _, region := range m.Regions() {
		names = append(names, region.Name)
	}
	ofRegions := testkit.Must(study.Unmix(t.Context(), m, study.UnmixOptions{Regions: names}, cubes...))
	for i, image := range m.Images() {
		var areas []float64
		for _, region := range m.Regions() {
			areas = append(areas, float64(testkit.Must(image.Region(region.Name)).Mask.Count())/float64(cubes[i].Shape.Pixels()))
		}
		testkit.WantAllNear(t, "abundances and areas",
			slices.Sorted(slices.Values(mixture.MeanShares[i])), slices.Sorted(slices.Values(areas)), 0.02)
		testkit.WantAllNear(t, "the regions' abundances and areas", ofRegions.MeanShares[i], areas, 0.02)
	}
	applied := testkit.Must(m.Apply(t.Context(), cubes[3], som.Options{}))
	testkit.WantEqual(t, "neurons after applying", applied.Images()[0].BMU(), m.Images()[3].BMU())

	files := testkit.Must(report.Groups(t.Context(), m, cubes, c, report.IonOptions{}))
	file := func(name string) []byte {
		var written bytes.Buffer
		testkit.Check(files.Write(t.Context(), &written, name))
		return written.Bytes()
	}
	rows := testkit.ParseCSV(file("groups.csv"))
	testkit.WantEqual(t, "rows", len(rows), 3*sectionChannels)
	testkit.WantEqual(t, "first row",
		rows[0].Numbers("channel", "fold_change", "p_value", "q_value", "fold_low", "fold_high", "mean image 5"),
		[]float64{float64(top.Channel), top.Folds[1], top.P, top.Q, top.Low[1], top.High[1], top.Means[4]})
	volcano := testkit.ParseFigure(t, "volcano", file("volcano.svg")).Plots(1)[0]
	var x, y []float64
	for _, test := range slices.Backward(c.Channels) {
		x, y = append(x, math.Log2(test.Folds[1])), append(y, -math.Log10(test.P))
	}
	volcano.WantPoints(volcano.Only("dot"), x, y)
	testkit.WantEqual(t, "pictures' titles", strings.Count(string(file("group-ion-1.svg")), "(g1)"), 4)
}

func TestASegmentThatSomeSamplesLack(t *testing.T) {
	for phrase, lacking := range map[string][]int{
		"in image 6, so its channels are tested in 7 samples": {5},
		"image 8, which leaves too few":                       {4, 5, 6, 7},
	} {
		cubes := replicated{seed: 2, change: 1, lacking: lacking}.cubes()
		m, opts := segmented(t, cubes, "level,tic,sqrt"), fourAgainstFour
		opts.Regions, opts.Batches = []string{segmentAt(m, sectionRows*sectionCols-1)}, nil
		c := testkit.Must(study.CompareGroups(t.Context(), m, cubes, opts))
		testkit.WantPhrase(t, c.String(), "%s", phrase)
		testkit.WantPhraseIf(t, false, c.String(), "keeps to")
		if len(lacking) == 1 {
			testkit.WantEqual(t, "the mean where it lacks", c.Channels[0].Means[5], math.NaN())
			continue
		}
		var logs []float64
		for _, image := range m.Images() {
			logs = append(logs, math.Log(max(float64(testkit.Must(image.Region(opts.Regions[0])).Mask.Count()), 0.5)))
		}
		effect := stat.Mean(logs[4:], nil) - stat.Mean(logs[:4], nil)
		testkit.WantClose(t, "the share's fold", c.Shares[0].Folds[1], math.Exp(effect), 1e-9)
		if c.Shares[0].Q > 0.05 || c.Channels != nil {
			t.Errorf("a segment that a whole group lacks gives %v", c)
		}
	}
}
