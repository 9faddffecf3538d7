package study_test

import (
	"bytes"
	"encoding/csv"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/export"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/som"
	"github.com/somrpm/somrpm/study"
)

func fit(t *testing.T, steps string, cubes ...*hyperspectral.Cube) *somrpm.SOMRPMModel {
	recipe := somrpm.Recipe{Steps: cubetest.Steps(steps), SOM: som.Options{Size: 10, Epochs: 30}}
	return testkit.Must(somrpm.FitTogether(t.Context(), hyperspectral.Cubes(cubes), recipe))
}

func phantom(name string, rows, cols int, seed uint64) *hyperspectral.Phantom {
	p := testkit.Must(hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: rows, Cols: cols, Channels: 30, Seed: seed}))
	p.Cube = cubetest.Described(p.Cube, func(info *hyperspectral.Info) { info.Name, info.PixelSize = name+".npy", 2e-6 })
	return p
}

func adjustedRand(truth []int, found []int32) float64 {
	both, rows, cols := map[[2]int]float64{}, map[[2]int]float64{}, map[[2]int]float64{}
	for i, phase := range truth {
		both[[2]int{phase, int(found[i])}]++
		rows[[2]int{phase}]++
		cols[[2]int{int(found[i])}]++
	}
	pairs := func(counts map[[2]int]float64) (sum float64) {
		for _, n := range counts {
			sum += n * (n - 1) / 2
		}
		return sum
	}
	n := float64(len(truth))
	chance := pairs(rows) * pairs(cols) / (n * (n - 1) / 2)
	return (pairs(both) - chance) / ((pairs(rows)+pairs(cols))/2 - chance)
}

func TestSegmentsFindThePhasesOfNoisyCounts(t *testing.T) {
	if testing.Short() {
		t.Skip("it denoises and fits three scenes")
	}
	for count, least := range map[int]float64{8: 0.8, 0: 0.75} {
		t.Run(strconv.Itoa(count), func(t *testing.T) {
			t.Parallel()
			var indices []float64
			for seed := range uint64(3) {
				scene := testkit.NewScene(seed+uint64(count), 160, 160, 300, 30)
				recipe := somrpm.Recipe{Steps: cubetest.Steps("denoise,tic,sqrt"), SOM: som.Options{Epochs: 50}, SOMOnly: true}
				m := testkit.Must(somrpm.Fit(t.Context(), cubetest.Of(scene.Counts, 160, 160), recipe))
				s := testkit.Must(study.Segment(t.Context(), m, segment.Options{Count: count}))
				indices = append(indices, adjustedRand(scene.Phase, testkit.Must(s.Labels(""))))
			}
			if stat.Mean(indices, nil) < least {
				t.Errorf("the adjusted Rand indices are %.3f", indices)
			}
		})
	}
}

func TestMarkersMatchANaiveCalculation(t *testing.T) {
	a, b := phantom("a", 40, 60, 1), phantom("b", 30, 30, 1)
	m := fit(t, "tic,sqrt", a.Cube, b.Cube)
	s := testkit.Must(study.Segment(t.Context(), m, segment.Options{Count: 4}))
	var table bytes.Buffer
	testkit.Check(export.SegmentMarkers(&table, testkit.Must(s.Describe(t.Context(), hyperspectral.Cubes{b.Cube, a.Cube}, study.DescribeOptions{}))))

	var labels []int32
	for _, image := range m.Images() {
		labels = append(labels, testkit.Must(s.Labels(image.Name()))...)
	}
	spectra := slices.Collect(slices.Chunk(slices.Concat(cubetest.Values(a.Cube), cubetest.Values(b.Cube)), 30))
	last := map[int]float64{}
	for _, row := range testkit.Must(csv.NewReader(&table).ReadAll())[1:] {
		number, channel := testkit.Must(strconv.Atoi(row[0])), testkit.Must(strconv.Atoi(row[1]))
		groups := map[bool][]float64{}
		for pixel, spectrum := range spectra {
			isOwn := int(labels[pixel]) == number
			groups[isOwn] = append(groups[isOwn], spectrum[channel]/floats.Sum(spectrum))
		}
		own, ownVariance := stat.MeanVariance(groups[true], nil)
		rest, restVariance := stat.MeanVariance(groups[false], nil)
		size := testkit.Must(strconv.ParseFloat(row[3], 64))
		testkit.WantClose(t, "an effect size", size, (own-rest)/math.Sqrt((ownVariance+restVariance)/2), 1e-6)
		if before, isKnown := last[number]; isKnown && size > before {
			t.Errorf("segment %d's markers are out of order", number)
		}
		last[number] = size
	}
	if len(last) != 4 {
		t.Errorf("%d segments have markers", len(last))
	}

	shares := testkit.Must(s.Shares())
	if image := shares.Images[1]; image.Name != "b" || image.Total != 900 || image.Unit != "µm²" || math.Abs(image.PixelExtent-4) > 1e-9 {
		t.Errorf("the second image has %+v", image)
	}
}

func TestSegmentsAreOrdinaryRegionsAndSpareThoseWorkedOn(t *testing.T) {
	p := phantom("a", 40, 60, 1)
	m := fit(t, "sqrt", p.Cube)
	keep := func(count int) {
		testkit.Must(testkit.Must(study.Segment(t.Context(), m, segment.Options{Count: count})).Keep(m))
	}
	keep(5)
	pixels := func(name string) int { return testkit.Must(m.Region(name)).Mask.Count() }
	both := pixels("segment 1") + pixels("segment 2")
	testkit.Must(m.RenameROI("segment 0", "substrate"))
	testkit.Must(m.MergeROI("cells", "segment 1", "segment 2"))
	keep(2)
	if names := regions.Names(m.Regions()); !slices.Contains(names, "substrate") || len(m.Segmentation.Segments) != 2 || pixels("cells") != both {
		t.Errorf("the regions are %q, and the cells have %d pixels of %d", regions.Names(m.Regions()), pixels("cells"), both)
	}
	applied := testkit.Must(m.Apply(t.Context(), p.Cube, som.Options{}))
	if !reflect.DeepEqual(testkit.Must(applied.Region("cells")).Mask, testkit.Must(m.Region("cells")).Mask) {
		t.Error("the cells are elsewhere once the model is applied")
	}
	_, err := study.Segment(t.Context(), m, segment.Options{Count: 101})
	testkit.WantError(t, err, "101", "have pixels")
}

func TestClassesComeFromLabelsOrRegions(t *testing.T) {
	p := phantom("a", 60, 90, 2)
	m := fit(t, "denoise,sqrt", p.Cube)
	labelled := study.LabelImage{Shape: p.Cube.Shape, Labels: slices.Repeat([]float64{-1}, len(p.Truth))}
	for pixel := 0; pixel < len(p.Truth); pixel += 3 {
		labelled.Labels[pixel] = float64(10 * p.Truth[pixel])
	}
	s := testkit.Must(study.Classify(t.Context(), m, testkit.Must(study.LabelledClasses(m, labelled))))
	right := 0.0
	for pixel, label := range testkit.Must(s.Labels("")) {
		if int(label) == 10*p.Truth[pixel] {
			right += 1 / float64(len(p.Truth))
		}
	}
	if estimate, _ := s.Accuracy(); right < 0.9 || math.Abs(estimate-right) > 0.05 {
		t.Errorf("%.3f of the pixels are right, and cross-validation says %.3f", right, estimate)
	}

	labelled.Shape = hyperspectral.Shape{90, 60}
	_, err := study.LabelledClasses(m, labelled)
	testkit.WantError(t, err, "90×60", "60×90")

	for phase, name := range p.Phases[:2] {
		mask := hyperspectral.NewMask(p.Cube.Shape, func(pixel int) bool { return p.Truth[pixel] == phase })
		testkit.Must(m.SelectROI(name, roi.Options{Type: roi.Selection}, roi.Mask{Pixels: mask}))
	}
	s = testkit.Must(study.Classify(t.Context(), m, testkit.Must(study.RegionClasses(m))))
	testkit.Must(s.Keep(m))
	if accuracy, _ := s.Accuracy(); accuracy < 0.9 || len(regions.Names(m.Regions())) != 4 {
		t.Errorf("accuracy %.3f, with regions %q", accuracy, regions.Names(m.Regions()))
	}
}

func TestSamplesAreSetAgainstEachOther(t *testing.T) {
	const raised = 7
	control, treated := phantom("control", 30, 40, 1), phantom("treated", 30, 40, 1)
	values := cubetest.Matrix(treated.Cube)
	for pixel := range treated.Truth {
		values.Set(pixel, raised, values.At(pixel, raised)+9)
	}
	cubes := hyperspectral.Cubes{control.Cube, testkit.Must(cubetest.Of(values, 30, 40).WithInfo(treated.Cube.Info()))}
	c := testkit.Must(study.Compare(t.Context(), fit(t, "sqrt", cubes...), cubes, study.CompareOptions{}))
	if top := c.Ranking[0]; top.Channel != raised || c.Spectra[top.High].Name != "treated" || c.Ranking[1].Size > 1e-9 {
		t.Errorf("the ranking starts %+v", c.Ranking[:2])
	}
	var scores bytes.Buffer
	testkit.Check(export.Scores(&scores, c))
	if !strings.Contains(scores.String(), "sample") {
		t.Errorf("scores.csv does not say which sample a pixel is of: %.80s", &scores)
	}
}
