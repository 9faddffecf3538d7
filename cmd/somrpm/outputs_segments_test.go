package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	kit "github.com/somrpm/somrpm/internal/testkit"
)

// A segmentRun is what the segment command found.
type segmentRun struct {
	said    string
	groups  []pixelGroup
	numbers []int
	// labels has each image's segments.npy, by its name.
	labels  map[string][]int
	summary struct {
		Count    int
		IsChosen bool `json:"count_chosen"`
		Basis    string
		Notes    []string
		Segments []struct {
			Name            string
			Segment, Pixels int
			Rare            bool
			Check           *struct {
				Verdict                   string
				Against                   int
				Difference, Score, Needed float64
			}
		}
		Evidence  []struct{ Count, Silhouette, Explained, Distinctness float64 }
		Confusion [][]float64
		Accuracy  float64
		Balanced  float64 `json:"balanced_accuracy"`
	}
}

// runSegment checks all that follows from each pixel's segment.
func (r *fitRun) runSegment(t *testing.T, dir, flags string) *segmentRun {
	s := &segmentRun{labels: map[string][]int{}}
	s.said = succeed(t, fmt.Sprintf("segment %s --svg -o %s %s %s", r.model(), dir, r.cubes, flags))
	kit.DecodeFile(dir+"/segments.json", &s.summary)
	for _, im := range r.images {
		array := kit.ReadArray(dir + im.folder + "segments.npy")
		kit.WantEqual(t, "the labels' shape", array.Shape, im.Shape)
		s.labels[im.Name] = array.Ints()
		for pixel, k := range im.bmu {
			kit.WantEqual(t, "a pixel has no segment", array.Values[pixel] == -1, k < 0)
		}
	}
	for _, listed := range s.summary.Segments {
		g := pixelGroup{
			listed.Name,
			func(im fittedImage, pixel int) bool { return s.labels[im.Name][pixel] == listed.Segment },
		}
		s.groups, s.numbers = append(s.groups, g), append(s.numbers, listed.Segment)
		pixels := 0
		for _, im := range r.images {
			pixels += len(g.placed(im))
		}
		kit.WantEqual(
			t,
			listed.Name+": number and pixels",
			[]int{listed.Segment, listed.Pixels},
			[]any{kit.Number(listed.Name), pixels},
		)
		r.wantSpectrumTable(t, dir+"/segment-spectra.csv", " "+g.name, g)
	}
	kit.WantEqual(t, "the count and basis", []any{s.summary.Count, s.summary.Basis}, []any{len(s.groups), r.basis})

	colours := r.checkSegmentMaps(t, dir, s)
	kit.WantEqual(t, "the spectra's colours", r.checkSpectra(t, dir+"/segment-spectra.svg", r.pooled(), s.groups...), colours)
	kit.WantEqual(t, "the areas' colours", r.checkShares(t, dir+"/areas", s.groups...), colours)
	for _, row := range r.checkMarkerTable(t, dir+"/markers.csv", "name", s.groups) {
		kit.WantEqual(t, "a marker's segment", row["segment"], kit.Number(row["name"]))
	}
	r.checkMarkerFigures(t, dir, "marker-", s.groups, colours)
	r.checkSegmentTables(t, dir, s)
	if s.summary.Confusion == nil {
		s.checkEvidence(t, dir, !strings.Contains(flags, "--count"))
	}
	return s
}

// coloured gives each pixel the colour that a legend gives its segment.
func (s *segmentRun) coloured(t *testing.T, im fittedImage, figure kit.Figure) []string {
	colours := make([]string, len(im.bmu))
	for _, g := range s.groups {
		colour := keyColour(t, figure, g.name)
		kit.WantEqual(t, g.name+" has another's colour", slices.Contains(colours, colour), false)
		for _, pixel := range g.placed(im) {
			colours[pixel] = colour
		}
	}
	return colours
}

func (s *segmentRun) wantMap(t *testing.T, im fittedImage, figure kit.Figure, panel kit.Panel) {
	im.wantMap(t, panel, s.coloured(t, im, figure))
}

// checkSegmentMaps returns the segments' colours.
func (r *fitRun) checkSegmentMaps(t *testing.T, dir string, s *segmentRun) (legend []string) {
	for _, im := range r.images {
		stem := dir + im.folder
		figure := kit.ReadFigure(t, stem+"segments-figure.svg")
		_, legend = figure.Legend()
		colours := s.coloured(t, im, figure)
		im.wantMap(t, figure.Panels(1)[0], colours)
		im.wantPictures(t, stem+"segments", colours)
		if im.isVolume() {
			im.checkOverviews(t, stem+"segment-", [3]int{4, 5, 3}, colours)
			names, shares := namesOf(s.groups), im.depthShares(s.groups)
			im.wantDepthTable(t, stem+"segment-depths.csv", names, shares)
			im.wantDepthCurves(t, stem+"segment-depths.svg", "volume: Segments by depth", "Fraction of the pixels", names, shares)
		}
	}
	if path := dir + "/segment-samples.svg"; len(r.images) > 1 {
		r.checkSamples(t, path, func(im fittedImage) []string { return s.coloured(t, im, kit.ReadFigure(t, path)) })
	}
	return legend
}

func (g pixelGroup) share(im fittedImage) float64 {
	return float64(len(g.placed(im))) / float64(len(everyPixel.placed(im)))
}

// checkShares covers a table and its chart, and returns the groups' colours.
func (r *fitRun) checkShares(t *testing.T, stem string, groups ...pixelGroup) []string {
	rows, plot := kit.ReadCSV(stem+".csv"), kit.ReadFigure(t, stem+".svg").Plots(1)[0]
	plot.WantTitles("Pixels (%)", "")
	plot.WantLinear(plot.X, kit.Rightwards)
	kit.WantEqual(
		t,
		stem+": rows and legend",
		[]any{len(rows), plot.Names},
		[]any{len(groups) * len(r.images), namesOf(groups)},
	)
	for i, im := range r.images {
		unit := map[string]string{"field": "m²", "volume": "µm³", "control": "mm²", "treated": "mm²"}[im.Name]
		extent, metre := 1.0, kit.Metres("1 "+strings.TrimRight(unit, "²³"))
		for _, side := range im.sides[:len(im.Shape)] {
			extent *= side / metre
		}
		from := 0.0
		isStacked := len(r.images) > 1 &&
			floats.Sum(kit.Each(len(groups), func(j int) float64 { return groups[j].share(im) })) < 1.001
		for j, g := range groups {
			row, pixels := rows[i*len(groups)+j], len(g.placed(im))
			kit.WantEqual(t, stem, row.Cells("sample", "name", "pixels", "unit"), []any{im.Name, g.name, pixels, unit})
			kit.WantAllNear(t, stem, row.Numbers("share", "size"), []float64{g.share(im), extent * float64(pixels)}, 1e-5)

			bar := plot.Only("shape", plot.Colours[j])[i]
			low, high := bar.Bounds()
			kit.WantAllNear(t, stem+": a bar", []float64{plot.X.Value(low.X), plot.X.Value(high.X)},
				[]float64{from, from + 100*g.share(im)}, plot.X.Precision())
			kit.WantEqual(t, stem+": a bar's sample", plot.Y.Nearest(bar.Centre().Y), im.Name)
			barsDown := float64(j) - float64(len(groups)-1)/2
			if isStacked {
				from, barsDown = from+100*g.share(im), 0
			}
			kit.WantNear(t, stem+": a bar's place", (bar.Centre().Y-plot.Y.Places[i])/bar.Extent().Y, barsDown, 0.25)
		}
	}
	return plot.Colours
}

// checkSegmentTables covers the command's own table, and report.html.
func (r *fitRun) checkSegmentTables(t *testing.T, dir string, s *segmentRun) {
	r.checkPage(t, dir)
	p, said := readReport(dir), strings.Join(strings.Fields(s.said), " ")
	header := append(kit.Each(len(r.images), func(i int) string { return r.images[i].Name }), "Markers, "+r.basis)
	kit.WantEqual(t, "the table's header", p.Row(""), header)
	kit.WantPhrase(t, said, "%s", strings.Join(header, " "))
	kit.WantPhrase(t, p.Text, "against the other segments' pixels, %s", r.basis)
	kit.WantPhrase(t, p.Text, "%s.", strings.Split(s.said, "\n")[0])
	kit.WantPhrase(t, s.said, "\nWrote %s", dir)
	for i, g := range s.groups {
		name := g.name
		if s.summary.Segments[i].Rare {
			name += " (rare)"
		}
		if check := s.summary.Segments[i].Check; check != nil {
			kit.WantPhrase(t, strings.Join(strings.Fields(p.Text), ""), "%s%ssegment%d%.1f%.1f%.1f", strings.ReplaceAll(g.name, " ", ""),
				strings.ReplaceAll(check.Verdict, " ", ""), check.Against, check.Difference, check.Score, check.Needed)
			kit.WantEqual(t, g.name+" is confirmed", check.Verdict == "confirmed", check.Score >= check.Needed)
		}
		cells := kit.Each(len(r.images), func(j int) string { return fmt.Sprintf("%.1f%%", 100*g.share(r.images[j])) })
		row := strings.Join(append(cells, r.bestMarker(s.groups, i)), " ")
		kit.WantPhrase(t, said, "%s %s", name, row)
		kit.WantPhrase(t, strings.Join(p.Row(name), " "), "%s", row)
	}
	figures := p.Figures[len(r.images)+1 : len(p.Figures)-len(r.images)]
	for i, im := range r.images {
		if figure := kit.ParseFigure(t, "the page's segments", figures[i]); !im.isVolume() {
			s.wantMap(t, im, figure, figure.Panels(1)[0])
		}
	}
	charts := []string{"/marker-heat-map", r.images[0].folder + "marker-ions"}
	if r.images[0].isVolume() {
		charts = append(charts, "/segment-depths")
	} else if s.summary.Confusion != nil {
		charts = append(charts, "/class-confusion")
	}
	for i, name := range charts {
		kit.WantEqual(t, "the page's "+name, kit.ParseFigure(t, name, figures[len(r.images)+i]).Texts(),
			kit.ReadFigure(t, dir+name+".svg").Texts())
	}
}

func (s *segmentRun) checkEvidence(t *testing.T, dir string, isChosen bool) {
	kit.WantEqual(t, "count_chosen", s.summary.IsChosen, isChosen)
	kit.WantEqual(t, "the count said", kit.Number(s.said), len(s.groups))
	if s.summary.Evidence[0].Distinctness > 0 {
		s.checkDistinctness(t, dir)
		return
	}
	var counts, silhouettes, explained []float64
	for _, trial := range s.summary.Evidence {
		counts, silhouettes = append(counts, trial.Count), append(silhouettes, trial.Silhouette)
		explained = append(explained, trial.Explained)
	}
	plots := kit.ReadFigure(t, dir+"/evidence.svg").Plots(2)
	plots[0].WantTitles("", "Silhouette")
	plots[0].WantPoints(plots[0].Only("line"), counts, silhouettes)
	plots[1].WantTitles("Common segments", "Variance explained")
	plots[1].WantPoints(plots[1].Only("line"), counts, explained)

	common := 0
	for _, listed := range s.summary.Segments {
		common += int(bit(!listed.Rare))
	}
	silhouette := silhouettes[slices.Index(counts, float64(common))]
	plots[0].WantPoints(plots[0].Only("dot", kit.Paper), []float64{float64(common)}, []float64{silhouette})
	ring, curve := plots[0].Only("dot")[0], plots[0].Only("line")[0]
	kit.WantEqual(t, "the ring stands out", ring.Colour != curve.Colour, true)
	kit.WantPhraseIf(t, common < len(s.groups), s.said, fmt.Sprintf("(%d common, and %d", common, len(s.groups)-common))
	wantMethods(t, dir, fmt.Sprintf("into %d segments by k-means", len(s.groups)))
}

func (s *segmentRun) checkDistinctness(t *testing.T, dir string) {
	var counts, heights []float64
	for _, trial := range s.summary.Evidence {
		counts, heights = append(counts, trial.Count), append(heights, trial.Distinctness)
	}
	plot, found := kit.ReadFigure(t, dir+"/evidence.svg").Plots(1)[0], len(s.groups)
	plot.WantTitles("Materials", "Distance / spread of the sample")
	plot.WantPoints(plot.Only("line"), counts, heights)
	plot.WantPoints(plot.Only("dot", kit.Paper), counts[found-2:][:1], heights[found-2:][:1])
	kit.WantPhrase(t, s.said, "each differs from the others in composition, in the held-out data (every second pixel)")
	wantMethods(t, dir, fmt.Sprintf("resolved into %d materials", found))
}

// checkPhases wants each segment to be one of the specimen's phases.
func (r *fitRun) checkPhases(t *testing.T, s *segmentRun) {
	for _, g := range s.groups {
		var phases []int
		for _, im := range r.images {
			for _, pixel := range g.clean(im) {
				phases = append(phases, im.Phases[pixel])
			}
		}
		kit.WantEqual(t, g.name+": phases", len(slices.Compact(phases)), 1)
	}
}

// checkClasses labels the field's phases, but gives a few pixels of the first the second's label.
func (r *fitRun) checkClasses(t *testing.T) {
	im, numbers := r.images[0], []int{2, 7, 40}
	known, want := make([]float64, len(im.bmu)), kit.Each(3, func(int) []float64 { return make([]float64, 3) })
	for _, pixel := range everyPixel.clean(im) {
		phase := im.Phases[pixel]
		class := phase
		if phase == 0 && pixel%37 == 0 {
			class = 1
		}
		if pixel%3 != 0 {
			known[pixel] = float64(numbers[class])
			want[class][phase]++
		}
	}
	kit.SaveArray("known.npy", im.Shape, known)
	s := r.runSegment(t, "classes", "--classes known.npy")
	kit.WantEqual(t, "the classes", namesOf(s.groups), []string{"class 2", "class 7", "class 40"})
	r.checkPhases(t, s)

	overall, balanced := accuracyOf(want)
	kit.WantEqual(t, "the confusion", s.summary.Confusion, want)
	kit.WantAllNear(
		t,
		"the accuracies",
		[]float64{s.summary.Accuracy, s.summary.Balanced},
		[]float64{overall, balanced},
		1e-9,
	)
	checkConfusion(t, "classes/class-confusion.svg", namesOf(s.groups), want, overall)
	kit.WantAllNear(t, "the numbers said", kit.Numbers(s.said)[:3], []float64{3, 100 * overall, 100 * balanced}, 0.05)
	kit.WantPhrase(t, s.said, "label 0 was treated as unlabelled")
	kit.WantPhrase(t, fmt.Sprint(s.summary.Notes), "label 0")
	kit.WantPhraseIf(t, false, s.said, "wins no neuron")
	wantMethods(t, "classes", "one of 3 classes")

	confidence := kit.ReadArray("classes/confidence.npy").Values
	im.wantHeat(t, kit.ReadFigure(t, "classes/confidence.svg").Panels(1)[0], confidence, 0, 1, false)
	for pixel, k := range im.bmu {
		kit.WantEqual(t, "a pixel has no confidence", math.IsNaN(confidence[pixel]), k < 0)
		kit.WantAllNear(t, "a neuron's confidence", confidence[pixel:pixel+1], confidence[slices.Index(im.bmu, k):][:1], 0)
	}
	confidence = slices.DeleteFunc(confidence, math.IsNaN)
	if floats.Min(confidence) < 0.5 || floats.Min(confidence) == floats.Max(confidence) {
		t.Errorf("the confidence runs from %v to %v", floats.Min(confidence), floats.Max(confidence))
	}
}
