package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	kit "github.com/somrpm/somrpm/internal/testkit"
)

// wantSpectrum checks the marks of one colour: a curve for the volume's smooth spectra, and else stems from zero.
func (r *fitRun) wantSpectrum(t *testing.T, plot kit.Plot, colour string, values []float64) {
	t.Helper()
	im, lines := r.images[0], plot.Only("line", colour)
	kit.WantEqual(t, "the channels' axis", plot.X.Title, r.channelAxis)
	places := kit.Numbers(strings.Join(im.Labels, " "))
	if im.isVolume() {
		plot.WantPoints(lines, places, values)
		return
	}
	heights := make([]float64, len(values))
	for _, stem := range lines {
		x, y := plot.Values(stem.Points)
		c := floats.NearestIdx(places, x[0])
		kit.WantAllNear(t, "a stem's place", x, []float64{places[c], places[c]}, plot.X.Precision())
		kit.WantNear(t, "a stem's base", y[0], 0, plot.Y.Precision())
		heights[c] = y[1]
	}
	kit.WantAllNear(t, plot.Title, heights, values, plot.Y.Precision())
}

// wantPeakLabels wants the greatest value named, and each label just beyond the tip of its own channel.
func (r *fitRun) wantPeakLabels(t *testing.T, plot kit.Plot, values, tips []float64) {
	t.Helper()
	im := r.images[0]
	sizes := kit.Each(len(values), func(c int) float64 { return math.Abs(values[c]) })
	if top := floats.MaxIdx(sizes); !im.isVolume() || top > 0 && top < len(sizes)-1 {
		kit.WantPhrase(t, fmt.Sprint(plot.Texts()), "%s", shortened(im.Labels[top]))
	}
	for _, label := range plot.Only("text") {
		c := im.channelNamed(t, label.Text)
		x, y := plot.Values([]kit.Point{label.Centre()})
		kit.WantNear(t, "the place of "+label.Text, x[0], kit.Number(im.Labels[c]), 6*plot.X.Precision())
		beyond := math.Copysign(5*plot.Y.Precision(), tips[c])
		kit.WantNear(t, "the height of "+label.Text, y[0], tips[c]+beyond, 3*plot.Y.Precision())
		if im.isVolume() && (sizes[c] < sizes[max(c-1, 0)] || sizes[c] < sizes[min(c+1, len(sizes)-1)]) {
			t.Errorf("%s labels %s, which is no peak", plot.Title, label.Text)
		}
	}
}

func (im fittedImage) channelNamed(t *testing.T, label string) int {
	t.Helper()
	c := slices.IndexFunc(im.Labels, func(own string) bool { return shortened(own) == label })
	if c < 0 {
		t.Fatalf("%q is no channel", label)
	}
	return c
}

// pooled is what a title says of regions that lie in all the samples.
func (r *fitRun) pooled() string {
	if len(r.images) == 1 {
		return ""
	}
	return fmt.Sprintf(", %d samples pooled", len(r.images))
}

// checkSpectra returns the colour of each group.
func (r *fitRun) checkSpectra(t *testing.T, path, scope string, groups ...pixelGroup) (colours []string) {
	plots := kit.ReadFigure(t, path).Plots(len(groups))
	for i, plot := range plots {
		spectra := r.spectra(groups[i])
		mean, spread := kit.MeanAndSpread(spectra)
		tips := floats.AddTo(spread, mean, spread)
		kit.WantEqual(t, "the title", plot.Title, fmt.Sprintf("%s%s (%d pixels)", groups[i].name, scope, len(spectra)))
		kit.WantEqual(t, "the quantity", plot.Y.Title, "Mean (pale: + 1 SD)")
		lines := plot.Only("line")
		pale, full := lines[0].Colour, lines[len(lines)-1].Colour
		kit.WantEqual(t, "the spread is the paler", floats.Sum(kit.RGB(pale)) > floats.Sum(kit.RGB(full)), true)
		r.wantSpectrum(t, plot, pale, tips)
		r.wantSpectrum(t, plot, full, mean)
		r.wantPeakLabels(t, plot, mean, tips)
		if !r.images[0].isVolume() {
			kit.WantEqual(t, "the one scale of stems", plot.Y.Labels, plots[0].Y.Labels)
		}
		colours = append(colours, full)
	}
	return colours
}

func (r *fitRun) checkLogSpectra(t *testing.T, path string, groups ...pixelGroup) {
	for i, plot := range kit.ReadFigure(t, path).Plots(len(groups)) {
		kit.WantPhrase(t, plot.Y.Title, "log")
		bottom := kit.Number(plot.Y.Labels[0])
		for j, label := range plot.Y.Labels {
			kit.WantClose(t, "a decade", kit.Number(label), bottom*math.Pow(10, float64(j)), 1e-9)
			plot.Y.Labels[j] = fmt.Sprint(j)
		}
		decades := func(values []float64) []float64 {
			return kit.Each(len(values), func(c int) float64 { return math.Log10(max(values[c]/bottom, 1)) })
		}
		mean, spread := kit.MeanAndSpread(r.spectra(groups[i]))
		lines := plot.Only("line")
		r.wantSpectrum(t, plot, lines[len(lines)-1].Colour, decades(mean))
		r.wantSpectrum(t, plot, lines[0].Colour, decades(floats.AddTo(spread, mean, spread)))
		kit.WantEqual(
			t,
			"the decades",
			[]float64{bottom, bottom * math.Pow(10, float64(len(plot.Y.Labels)-1))},
			r.decadesOf(groups),
		)
	}
}

// decadesOf returns the powers of ten that enclose some groups' spectra.
func (r *fitRun) decadesOf(groups []pixelGroup) []float64 {
	var shown []float64
	for _, g := range groups {
		mean, spread := kit.MeanAndSpread(r.spectra(g))
		shown = slices.Concat(shown, mean, floats.AddTo(spread, mean, spread))
	}
	shown = slices.DeleteFunc(shown, func(v float64) bool { return v == 0 })
	return []float64{
		math.Pow(10, math.Floor(math.Log10(slices.Min(shown)))),
		math.Pow(10, math.Ceil(math.Log10(slices.Max(shown)))),
	}
}

// wantSpectrumTable checks the columns of a mean and a standard deviation.
func (r *fitRun) wantSpectrumTable(t *testing.T, path, suffix string, g pixelGroup) {
	rows := kit.ReadCSV(path)
	mean, spread := kit.MeanAndSpread(r.spectra(g))
	kit.WantEqual(t, path+": rows", len(rows), len(mean))
	for c, row := range rows {
		kit.WantEqual(t, path, row.Cells("channel", "label"), []any{c, r.images[0].Labels[c]})
		kit.WantAllNear(t, path, row.Numbers("mean"+suffix, "std_dev"+suffix), []float64{mean[c], spread[c]}, 1e-8)
	}
}

func allBut(groups []pixelGroup, i int) []pixelGroup {
	return slices.Delete(slices.Clone(groups), i, i+1)
}

// effects sets one group against the others.
func (r *fitRun) effects(groups []pixelGroup, i int) []float64 {
	return kit.CohensD(r.normalised(groups[i]), r.normalised(allBut(groups, i)...))
}

// markersOf returns the channels of positive effect, the greatest first or, if none is clear, those of negative effect.
func markersOf(effects []float64) []int {
	const slight = 0.2
	sign := 1.0
	if slices.Max(effects) <= 0 || slices.Max(effects) < slight && slices.Min(effects) <= -slight {
		sign = -1
	}
	channels := kit.Each(len(effects), func(c int) int { return c })
	slices.SortFunc(channels, func(a, b int) int { return cmp.Compare(sign*effects[b], sign*effects[a]) })
	return slices.DeleteFunc(channels, func(c int) bool { return sign*effects[c] <= 0 })
}

// markersIn is markersOf, unless some rows rank a group's markers on held-out data. They must then have each
// strong one, and no slight one, in the order of an effect that is about that in all the data.
func (r *fitRun) markersIn(t *testing.T, rows []kit.Record, name string, effects []float64) (channels []int) {
	const strong, slight, heading = 2, 0.2, "held_out_effect_size"
	if rows[0][heading] == "" {
		return markersOf(effects)
	}
	last := math.Inf(1)
	for _, row := range rows {
		if c, held := int(kit.Number(row["channel"])), kit.Number(row[heading]); row["name"] == name {
			if math.Abs(held) > last || math.Abs(effects[c]) < slight || held/effects[c] < 0.2 || held/effects[c] > 2 {
				t.Errorf("%s has the marker %v, of a true d of %v", name, row, effects[c])
			}
			channels, last = append(channels, c), math.Abs(held)
		}
	}
	for _, c := range markersOf(effects) {
		// A measured value may be higher only because the whole spectrum is.
		if math.Abs(effects[c]) > strong && (r.basis != "as measured" || c == floats.MaxIdx(effects)) && !slices.Contains(channels, c) {
			t.Errorf("%s lacks channel %d, with a d of %v", name, c, effects[c])
		}
	}
	return channels
}

// checkMarkerTable returns its rows.
func (r *fitRun) checkMarkerTable(t *testing.T, path, nameHeading string, groups []pixelGroup) []kit.Record {
	rows, n := kit.ReadCSV(path), 0
	r.firstMarkers = map[string]int{}
	for i, g := range groups {
		effects := r.effects(groups, i)
		mean, _ := kit.MeanAndSpread(r.normalised(g))
		rest, _ := kit.MeanAndSpread(r.normalised(allBut(groups, i)...))
		for place, c := range r.markersIn(t, rows, g.name, effects) {
			if place == 0 {
				r.firstMarkers[g.name] = c
			}
			kit.WantEqual(
				t,
				path,
				rows[n].Cells(nameHeading, "channel", "label", "basis"),
				[]any{g.name, c, r.images[0].Labels[c], r.basis},
			)
			kit.WantAllNear(
				t,
				path,
				rows[n].Numbers("effect_size", "mean", "rest_mean"),
				[]float64{effects[c], mean[c], rest[c]},
				1e-8,
			)
			n++
		}
	}
	kit.WantEqual(t, path+": rows", len(rows), n)
	return rows
}

// bestMarker is as sentences and tables give it.
func (r *fitRun) bestMarker(groups []pixelGroup, i int) string {
	effects := r.effects(groups, i)
	c, isListed := r.firstMarkers[groups[i].name]
	if !isListed {
		c = markersOf(effects)[0]
	}
	return fmt.Sprintf("%s (d = %.2f)", shortened(r.images[0].Labels[c]), effects[c])
}

// checkMarkerFigures covers the heat map and the ion images, given the groups' colours.
func (r *fitRun) checkMarkerFigures(t *testing.T, dir, prefix string, groups []pixelGroup, colours []string) {
	effects := kit.Each(len(groups), func(i int) []float64 { return r.effects(groups, i) })
	r.checkHeatMap(t, kit.ReadFigure(t, dir+"/"+prefix+"heat-map.svg"), groups, colours, effects)
	for _, im := range r.images {
		figure := kit.ReadFigure(t, dir+im.folder+prefix+"ions.svg")
		var channels []int
		for _, panel := range figure.Panels(len(figure.Only("picture")) / 2) {
			marked, title, _ := strings.Cut(panel.Title, ": ")
			words := strings.Fields(strings.TrimSuffix(strings.Split(title, ", ")[0], " nm"))
			c := im.channelNamed(t, words[len(words)-1])
			name, isLow := strings.CutPrefix(marked, "Low in ")
			kit.WantEqual(t, panel.Title+" is lower there", effects[slices.Index(namesOf(groups), name)][c] < 0, isLow)
			r.wantIon(t, im, panel, c)
			channels = append(channels, c)
		}
		kit.WantEqual(t, "the ions' heading", figure.Texts()[0], im.Name+": Markers")
		kit.WantEqual(t, "the first ion", channels[0], markersOf(effects[0])[0])
		if len(channels) < len(groups) || len(channels) > 6 {
			t.Errorf("%d groups have the ions %v", len(groups), channels)
		}
		if im.isVolume() {
			im.checkIonDepths(t, dir+"/"+prefix+"ion-depths", channels)
		}
	}
}

// checkHeatMap reads each cell by the labels of its row and column.
func (r *fitRun) checkHeatMap(
	t *testing.T,
	figure kit.Figure,
	groups []pixelGroup,
	colours []string,
	effects [][]float64,
) {
	kit.WantPhrase(t, figure.Texts()[0], "against the rest, %s", r.basis)
	names, keyColours := figure.Legend()
	kit.WantEqual(t, "the heat map's rows", []any{names, keyColours}, []any{namesOf(groups), colours})
	texts := figure.Only("text")
	var owners []int
	for _, column := range texts {
		if !column.IsUpright {
			continue
		}
		c := r.images[0].channelNamed(t, column.Text)
		owners = append(owners, floats.MaxIdx(kit.Column(effects, c)))
		for i, g := range groups {
			row := texts[slices.Index(texts.Texts(), g.name)]
			cell, written := cellAt(t, figure, kit.Point{X: column.Centre().X, Y: row.Centre().Y})
			d := effects[i][c]
			kit.WantNear(t, "the effect of "+column.Text+" in "+g.name, kit.Number(written.Texts()[0]), d, 0.051)
			kit.WantPhraseIf(t, d < -0.05, written.Texts()[0], "−")
			rgb := kit.RGB(cell.Colour)
			kit.WantEqual(t, "a cell is warm", rgb[0] > rgb[2], d >= 0)
			kit.WantNear(t, "a cell's depth of colour", 1-slices.Min(rgb)/255, min(math.Abs(d)/3, 1), 0.04)
			wantLegible(t, cell, written)
		}
	}
	if len(owners) < len(groups) || !slices.IsSorted(owners) {
		t.Errorf("the heat map's columns mark the groups %v", owners)
	}
}

// cellAt returns the shape at a place, and the texts on it.
func cellAt(t *testing.T, figure kit.Figure, at kit.Point) (cell kit.Mark, texts kit.Marks) {
	t.Helper()
	shapes := figure.Only("shape")
	i := slices.IndexFunc(shapes, func(m kit.Mark) bool { return m.Covers(at) })
	if i < 0 {
		t.Fatalf("%q has no cell at %v", figure.Texts()[0], at)
	}
	return shapes[i], slices.DeleteFunc(
		figure.Only("text"),
		func(m kit.Mark) bool { return !shapes[i].Covers(m.Centre()) },
	)
}

func wantLegible(t *testing.T, cell kit.Mark, texts kit.Marks) {
	t.Helper()
	for _, text := range texts {
		if math.Abs(floats.Sum(kit.RGB(text.Colour))-floats.Sum(kit.RGB(cell.Colour))) < 255 {
			t.Errorf("%q is %s on %s", text.Text, text.Colour, cell.Colour)
		}
	}
}

// checkConfusion wants the known classes down, and those given across.
func checkConfusion(t *testing.T, path string, names []string, counts [][]float64, accuracy float64) {
	figure := kit.ReadFigure(t, path)
	kit.WantPhrase(t, figure.Texts()[0], "accuracy %.1f%%", 100*accuracy)
	for i, known := range names {
		for j, given := range names {
			cell, written := cellAt(t, figure, confusionPlace(figure, known, given))
			share := counts[i][j] / floats.Sum(counts[i])
			kit.WantEqual(t, known+" taken for "+given, written.Texts(), []any{fmt.Sprintf("%.1f%%", 100*share), counts[i][j]})
			kit.WantNear(t, "a cell's depth of colour", 1-slices.Min(kit.RGB(cell.Colour))/255, share, 0.07)
			wantLegible(t, cell, written)
		}
	}
}

// confusionPlace is level with one name's first label, and beneath the other's second.
func confusionPlace(figure kit.Figure, known, given string) kit.Point {
	labels := func(name string) kit.Marks {
		return slices.DeleteFunc(figure.Only("text"), func(m kit.Mark) bool { return m.Text != name })
	}
	return kit.Point{X: labels(given)[1].Centre().X, Y: labels(known)[0].Centre().Y}
}

// accuracyOf returns the share that is classified correctly, and the mean of that over the classes.
func accuracyOf(confusion [][]float64) (overall, balanced float64) {
	all := floats.Sum(slices.Concat(confusion...))
	for i, row := range confusion {
		overall, balanced = overall+row[i]/all, balanced+row[i]/floats.Sum(row)/float64(len(confusion))
	}
	return overall, balanced
}
