package main

// These runs reach the outputs that only unusual data or flags bring out.

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	kit "github.com/somrpm/somrpm/internal/testkit"
)

func TestOutputsOfARarePhase(t *testing.T) {
	skipIfShort(t)
	t.Chdir(t.TempDir())
	const rarePixels = 6 // less than a thousandth
	s := kit.NewSpecimen("speck", []int{70, 90}, peakLabels, peakPhases, func(at []int) int {
		if at[0] < 2 && at[1] < rarePixels/2 {
			return 3
		}
		return at[1] / 30
	})
	s.Save(".")
	r := runFit(
		t,
		"out",
		"fit speck.npy --preprocess tic --size 6 --epochs 20 --sigma-min 0.01 --keep-outliers --som-only",
		[3]float64{},
		s,
	)
	kit.WantPhrase(t, kit.ReadFigure(t, "out/errors.svg").Plots(2)[0].Title, "measured on 1024 pixels")

	found := &segmentRun{said: succeed(t, "segment out/model.npz --svg -o out --count 4"+r.cubes)}
	kit.DecodeFile("out/segments.json", &found.summary)
	found.groups = make([]pixelGroup, found.summary.Count)
	found.checkEvidence(t, "out", false)
	said, areas := strings.Join(strings.Fields(found.said), " "), kit.ReadCSV("out/areas.csv")
	for i, listed := range found.summary.Segments {
		kit.WantEqual(t, listed.Name+" is rare", listed.Rare, listed.Pixels == rarePixels)
		kit.WantPhraseIf(t, listed.Rare, said, listed.Name+" (rare) <0.1%")
		kit.WantEqual(t, "the size of pixels of no known size", areas[i].Cells("size", "unit"), []string{"", ""})
	}
	kit.WantPhrase(t, said, "(rare)")
}

func TestOutputsOfManyClasses(t *testing.T) {
	skipIfShort(t)
	t.Chdir(t.TempDir())
	const classes, gain = 9, 1e6
	labels := kit.Each(classes, func(c int) string { return fmt.Sprint("element-", c) })
	labels[0] += strings.Repeat("-with-a-long-name", 4)
	s := kit.NewSpecimen("stripes", []int{10, 2 * classes}, labels, kit.Each(classes, func(phase int) []float64 {
		return kit.Each(classes, func(c int) float64 { return 100 + 900*bit(c == phase) })
	}), func(at []int) int { return at[1] / 2 })
	for _, spectrum := range s.Spectra {
		floats.AddConst(-300, spectrum)
		floats.Scale(gain, spectrum)
	}
	s.Save(".")
	r := runFit(t, "out", "fit stripes.npy --size 6 --epochs 10 --som-only", [3]float64{}, s)

	// With −1 for unknown, 0 is a class. One pixel of the last class has the label of the first.
	known := kit.Each(len(s.Phases), func(pixel int) float64 { return float64(s.Phases[pixel]) })
	known[2], known[2*classes-1] = -1, 0
	kit.SaveArray("known.npy", s.Shape, known)
	succeed(t, "segment out/model.npz --svg -o out --classes known.npy"+r.cubes)
	kit.WantEqual(t, "the classes", kit.ReadArray("out/segments.npy").Values, s.Phases)

	confusion := kit.ReadFigure(t, "out/class-confusion.svg")
	for i := range classes {
		for j := range classes {
			_, written := cellAt(t, confusion, confusionPlace(confusion, fmt.Sprint("class ", i), fmt.Sprint("class ", j)))
			want := map[[2]int]string{{i, i}: "100%"}
			want[[2]int{0, 0}], want[[2]int{0, classes - 1}] = "95%", "5%"
			kit.WantEqual(t, "a cell of the confusion", strings.Join(written.Texts(), ""), want[[2]int{i, j}])
		}
	}

	for class, plot := range kit.ReadFigure(t, "out/segment-spectra.svg").Plots(classes) {
		plot.WantTitles("Channel", "Mean (pale: + 1 SD)")
		mean, spread := kit.MeanAndSpread(
			r.spectra(pixelGroup{has: func(_ fittedImage, pixel int) bool { return s.Phases[pixel] == class }}),
		)
		var x, tips, means []float64
		for c := range classes {
			x, means = append(x, float64(c), float64(c)), append(means, 0, mean[c])
			tips = append(tips, 0, mean[c]+math.Copysign(spread[c], mean[c]))
		}
		plot.WantPoints(plot.Only("line"), slices.Concat(x, x), slices.Concat(tips, means))
		kit.WantPhrase(t, fmt.Sprint(plot.Y.Labels), "e8")
		for _, label := range plot.Only("text") {
			start, isCut := strings.CutSuffix(label.Text, "…")
			c := int(-kit.Number(start))
			kit.WantEqual(
				t,
				label.Text,
				[]bool{strings.HasPrefix(labels[c], start), isCut, len(start) < 30},
				[]bool{true, c == 0, true},
			)
		}
	}
}

// checkAppliedRegions applies the model, once it has regions, to its own first sample.
func (r *fitRun) checkAppliedRegions(t *testing.T, regions []pixelGroup) {
	succeed(t, "apply out/model.npz control.npy -o again")
	im := r.images[0]
	for _, g := range regions {
		kit.WantEqual(t, "an applied mask", kit.ReadArray("again/roi-"+g.name+"-mask.npy").Values, g.mask(im))
		im.wantPictures(t, "again/roi-"+g.name+"-similarity", im.coloured(r.palette, g))
	}
}

// checkOverlappingShares renders a model whose regions cover its segments, so that their bars cannot be stacked.
func (r *fitRun) checkOverlappingShares(t *testing.T, groups []pixelGroup) {
	wantFileCount(t, succeed(t, "render out/model.npz -o drawn --svg --dpi 30"), "drawn")
	slices.SortFunc(groups, func(a, b pixelGroup) int { return strings.Compare(a.name, b.name) })
	r.checkShares(t, "drawn/shares", groups...)
}

// checkRegionClasses learns from regions that overlap, with a model that is no longer beside its scores.
func (r *fitRun) checkRegionClasses(t *testing.T) {
	left, right := r.drawRectangle(t, "left", 0, 2, 9, 8, 0), r.drawRectangle(t, "right", 7, 5, 26, 11, 0)
	kit.Check(os.Mkdir("moved", 0o777))
	kit.Check(os.WriteFile("moved/model.npz", kit.Must(os.ReadFile(r.model())), 0o644))
	said := succeed(t, "segment moved/model.npz -o moved --classes left,right --raw"+r.cubes)
	im := r.images[0]
	shared := len(
		pixelGroup{
			has: func(im fittedImage, pixel int) bool { return left.has(im, pixel) && right.has(im, pixel) },
		}.placed(
			im,
		),
	)
	kit.WantPhrase(t, said, "%d pixels are in several regions", shared)
	kit.WantPhrase(t, said, "Markers, as measured")
	var found segmentRun
	kit.DecodeFile("moved/segments.json", &found.summary)
	for i, g := range []pixelGroup{left, right} {
		kit.WantEqual(t, "the examples of "+g.name, floats.Sum(found.summary.Confusion[i]), len(g.placed(im))-shared)
		kit.WantPhrase(t, found.summary.Segments[i].Name, "%s", g.name)
	}
	r.checkPage(t, "moved")
}

func TestOutputsOfADeepVolumeWithABaseline(t *testing.T) {
	skipIfShort(t)
	t.Chdir(t.TempDir())
	const channels, band, depths = 30, 15, 45
	const baseline, height = 9000, 3000
	labels := kit.Each(channels, func(c int) string { return fmt.Sprint(2000 - 10*c) })
	s := kit.NewSpecimen("core", []int{4, 5, depths}, labels, kit.Each(2, func(phase int) []float64 {
		return kit.Each(
			channels,
			func(c int) float64 { return baseline + height*float64(phase)*math.Exp(-math.Pow(float64(c-band), 2)/4) },
		)
	}), func(at []int) int { return at[2] / 25 })
	s.Save(".")
	r := runFit(t, "out", "fit core.npy --preprocess baseline --size 2 --epochs 3 --som-only", [3]float64{}, s)
	succeed(t, "render out/model.npz -o drawn --svg --dpi 100 --slice depth,30 --ion 1850"+r.cubes)
	im := r.images[0]

	succeed(t, "export out/model.npz pixels.csv")
	r.checkPixelTable(t, "pixels.csv", r.palette, nil)

	ion := kit.ReadFigure(t, "drawn/ion-1850.svg").Panels(1)[0]
	kit.WantEqual(t, "the ion's title", ion.Title, "core: Channel 1850, corrected, depth 30")
	if top := kit.Number(ion.Ends[1]); top < height/4 || top > baseline/2 {
		t.Errorf("the scale ends at %v, for a band of %d above a baseline of %d", top, height, baseline)
	}

	colours := im.coloured(r.palette, everyPixel)
	section := kit.ReadFigure(t, "drawn/sections.svg").Panels(3)[1]
	kit.WantEqual(t, "a section's title", []any{section.Title, section.Beneath, section.Side.Title},
		"[Row 2 [Depth not to scale] Depth (slices)]")
	top, bottom := section.Bounds()
	kit.WantAllNear(t, "its depths", []float64{section.Side.Value(top.Y), section.Side.Value(bottom.Y)},
		[]float64{-0.5, depths - 0.5}, section.Side.Precision())
	kit.WantNear(t, "a section's depth over its width", section.Extent().Y/section.Extent().X, 0.7, 0.3)
	for i, panel := range kit.ReadFigure(t, "drawn/depth-sheet.svg").Panels(12) {
		kit.WantEqual(t, "a depth's title", panel.Title, fmt.Sprint("Depth ", 4*i))
		im.wantMap(t, panel, colours)
	}

	// Each depth of flat layers is one colour, so the main figure is a section.
	succeed(t, "render out/model.npz -o whole --svg --dpi 30")
	main := kit.ReadFigure(t, "whole/similarity-figure.svg").Panels(1)[0]
	kit.WantEqual(t, "the main figure's axis", main.Side.Title, "Depth (slices)")
}

func TestOutputsOfATableWithAnExtremeRow(t *testing.T) {
	skipIfShort(t)
	t.Chdir(t.TempDir())
	text := "name,heat,load\n"
	for i := range 400 {
		text += fmt.Sprintf("run %d,%v,%v\n", i, 5+math.Sin(float64(i))/100, 9+math.Cos(float64(3*i))/100)
	}
	kit.Check(os.WriteFile("even.csv", []byte(text), 0o644))
	kit.Check(os.WriteFile("odd.csv", []byte(text+"spoilt,5,4000\n"), 0o644))
	said := succeed(t, "fit odd.csv -o out --size 2x3 --epochs 30 --sigma-min 0.01 --scheme faithful")
	kit.WantPhrase(t, said, "nearly one colour")
	kit.WantPhrase(t, said, "add --preprocess standardise")
	var fit reportedFit
	succeed(t, "fit even.csv -o even --size 2 --epochs 3 --som-only")
	succeed(t, "apply even/model.npz odd.csv -o applied")
	kit.DecodeFile("applied/report.json", &fit)
	kit.WantEqual(t, "the most unusual row", fit.Unusual[0].Where, "spoilt")
}
