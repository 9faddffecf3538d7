package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	kit "github.com/somrpm/somrpm/internal/testkit"
)

func (r *fitRun) checkRegion(t *testing.T, g pixelGroup) {
	succeed(t, fmt.Sprintf("roi %s %s -o region --svg --pixels --mask-out mask.npy %s", r.model(), g.name, r.cubes))
	im, stem := r.images[0], "region/roi-"+g.name
	r.checkMaps(t, "region", "roi-"+g.name+"-", "", r.palette, g)
	for _, path := range []string{stem + "-mask.npy", "mask.npy"} {
		kit.WantEqual(t, path, kit.ReadArray(path), kit.Array{Shape: im.Shape, Values: g.mask(im)})
	}
	r.wantSpectrumTable(t, stem+"-spectrum.csv", "", g)
	r.checkSpectra(t, stem+"-spectrum.svg", "", pixelGroup{im.Name + ": " + g.name, g.has})
	r.checkLogSpectra(t, stem+"-spectrum-log.svg", g)

	pixels, rows := g.clean(im), kit.ReadCSV(stem+"-pixels.csv")
	kit.WantEqual(t, "the region's spectra", kit.ReadArray(stem+"-pixels.npy").Rows(), r.spectra(g))
	kit.WantEqual(t, "the region's rows", len(rows), len(pixels))
	weights, neurons := kit.ReadArray(stem+"-weights.npy").Rows(), r.arrays["weights"].Rows()
	for i, pixel := range pixels {
		kit.WantEqual(t, "a pixel's row", []any{rows[i].Cells("row", "col"), rows[i].Numbers(im.Labels...)},
			[]any{im.Place(pixel), im.Spectra[pixel]})
		kit.WantEqual(t, "a pixel's weights", weights[i], neurons[im.bmu[pixel]])
	}
}

// checkSharedRegions draws round each phase of the second sample, and returns those regions.
func (r *fitRun) checkSharedRegions(t *testing.T) (regions []pixelGroup) {
	drawnOn := r.images[1]
	for phase, name := range []string{"first", "second", "third"} {
		isDrawn := pixelGroup{has: func(im fittedImage, pixel int) bool { return im.Phases[pixel] == phase }}
		kit.SaveArray("drawn.npy", drawnOn.Shape, isDrawn.mask(drawnOn))
		counts := drawnOn.counts(len(r.palette), isDrawn)
		g := pixelGroup{name, func(im fittedImage, pixel int) bool { return counts[im.bmu[pixel]] > 0 }}
		said := succeed(t, fmt.Sprintf("roi %s %s --sample treated --mask drawn.npy", r.model(), name))
		kit.WantPhrase(t, strings.Join(strings.Fields(said), " "), "control treated %s %.1f%% %.1f%%",
			name, 100*g.share(r.images[0]), 100*g.share(drawnOn))
		kit.WantPhrase(t, said, "%d pixels", len(g.placed(drawnOn)))
		kit.WantPhrase(t, said, "in treated")
		regions = append(regions, g)
	}
	g := regions[1]
	succeed(t, fmt.Sprintf("roi %s %s -o region --svg %s", r.model(), g.name, r.cubes))
	r.checkMaps(t, "region", "roi-second-", "", r.palette, g)
	r.checkShares(t, "region/roi-second-shares", g)
	for _, im := range r.images {
		alone := fitRun{images: []fittedImage{im}}
		alone.wantSpectrumTable(t, "region"+im.folder+"roi-second-spectrum.csv", "", g)
		kit.WantEqual(t, "the mask", kit.ReadArray("region"+im.folder+"roi-second-mask.npy").Values, g.mask(im))
	}
	return regions
}

// A compareRun is what the compare command wrote.
type compareRun struct {
	*fitRun
	folder, printed string
	scope           string
	groups          []pixelGroup
	colours         []string
	summary         struct {
		Accuracy  float64
		Basis     string
		Confusion [][]float64
		Explained []float64
		Ranking   []struct{ Channel, High, Low int }
		Regions   []struct {
			Name        string
			Pixels      int
			DepthShares []float64 `json:"depth_shares"`
		}
	}
}

func (r *fitRun) runCompare(t *testing.T, dir, args string, groups ...pixelGroup) {
	c := &compareRun{fitRun: r, folder: dir + "/", groups: groups, scope: r.pooled()}
	if _, within, isWithin := strings.Cut(args, "--within "); isWithin { // as samples are compared here
		c.scope = ", within " + strings.Fields(within)[0]
	}
	c.printed = succeed(t, fmt.Sprintf("compare %s %s --svg -o %s %s", r.model(), args, dir, r.cubes))
	kit.DecodeFile(dir+"/comparison.json", &c.summary)
	names := namesOf(groups)
	for i, g := range groups {
		pixels, listed := len(r.spectra(g)), c.summary.Regions[i]
		kit.WantEqual(
			t,
			"a region",
			[]any{listed.Name, listed.Pixels, floats.Sum(c.summary.Confusion[i])},
			[]any{g.name, pixels, pixels},
		)
		if len(groups) > 2 {
			kit.WantPhrase(t, c.printed, "%q against the others: %s", g.name, r.bestMarker(groups, i))
		}
	}
	_, accuracy := accuracyOf(c.summary.Confusion)
	kit.WantNear(t, "the accuracy", c.summary.Accuracy, accuracy, 1e-9)
	kit.WantEqual(t, "the basis", c.summary.Basis, r.basis)
	kit.WantPhrase(t, c.printed, "Comparison of %d ", len(groups))
	kit.WantPhrase(t, c.printed, ", %s:", r.basis)
	kit.WantPhrase(t, c.printed, "cross-validated accuracy %.1f%%, as the mean over the", 100*accuracy)
	for _, said := range []string{c.printed, strings.Join(kit.ReadFigure(t, dir+"/confusion.svg").Texts(), " ")} {
		kit.WantPhrase(t, said, "chance gives %.0f%%", 100/float64(len(groups)))
		kit.WantPhrase(t, said, "no evidence of a real difference")
	}
	checkConfusion(t, dir+"/confusion.svg", names, c.summary.Confusion, accuracy)

	c.colours = r.checkSpectra(t, dir+"/spectra.svg", c.scope, groups...)
	r.checkLogSpectra(t, dir+"/spectra-log.svg", groups...)
	for _, row := range r.checkMarkerTable(t, dir+"/region-markers.csv", "region", groups) {
		i := slices.Index(names, row["region"])
		own, _ := kit.MeanAndSpread(r.spectra(groups[i]))
		rest, _ := kit.MeanAndSpread(r.spectra(allBut(groups, i)...))
		kit.WantAllNear(t, "a marker's measured means", row.Numbers("measured_mean", "measured_rest_mean"),
			[]float64{own[row.Int("channel")], rest[row.Int("channel")]}, 1e-8)
	}
	r.checkMarkerFigures(t, dir, "", groups, c.colours)
	c.checkDifference(t)
	c.checkRanking(t)
	c.checkDiscriminants(t)
	if im := r.images[0]; im.isVolume() {
		shares := im.depthShares(groups)
		im.wantDepthCurves(t, dir+"/depths.svg", "Regions by depth", "Fraction of the pixels", names, shares)
		for i, listed := range c.summary.Regions {
			kit.WantAllNear(t, "depth_shares", listed.DepthShares, shares[i], 1e-9)
		}
	}
}

func (c *compareRun) checkDifference(t *testing.T) {
	first, _ := kit.MeanAndSpread(c.spectra(c.groups[0]))
	second, _ := kit.MeanAndSpread(c.spectra(c.groups[1]))
	plot := kit.ReadFigure(t, c.folder+"difference.svg").Plots(1)[0]
	kit.WantPhrase(t, plot.Title, "%s minus %s", c.groups[0].name, c.groups[1].name)
	floats.Sub(first, second)
	c.wantSpectrum(t, plot, plot.Only("line")[0].Colour, first)
	c.wantPeakLabels(t, plot, first, first)
}

// chartedRanks returns the first 15 that differ, less those of a smooth spectrum that no dip parts from a higher one.
func (c *compareRun) chartedRanks(rows []kit.Record) (ranks []int) {
	sizes, highs := map[int]float64{}, map[int]int{}
	for rank, e := range c.summary.Ranking {
		sizes[e.Channel], highs[e.Channel] = kit.Number(rows[rank]["effect_size"]), e.High
	}
	for rank, e := range c.summary.Ranking {
		isJoined := func(listed int) bool {
			top := c.summary.Ranking[listed].Channel
			for between := min(top, e.Channel); between <= max(top, e.Channel); between++ {
				if highs[between] != e.High || sizes[between] < 0.7*sizes[e.Channel] {
					return false
				}
			}
			return c.images[0].isVolume()
		}
		if len(ranks) < 15 && sizes[e.Channel] > 0 && !slices.ContainsFunc(ranks, isJoined) {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

// checkRanking covers channels.csv, the chart of effects, and the lines that are printed.
func (c *compareRun) checkRanking(t *testing.T) {
	labels := c.images[0].Labels
	rows, plot := kit.ReadCSV(c.folder+"channels.csv"), kit.ReadFigure(t, c.folder+"effects.svg").Plots(1)[0]
	plot.WantTitles("Effect size (Cohen's d)", strings.TrimSuffix(c.channelAxis, " label"))
	plot.WantLinear(plot.X, kit.Rightwards)
	kit.WantPhrase(t, plot.Title, "%s", c.basis)
	kit.WantEqual(t, "the effects' legend", []any{plot.Names, plot.Colours},
		[]any{kit.Each(len(c.groups), func(i int) string { return "higher in " + c.groups[i].name }), c.colours})
	bars := plot.Only("shape")
	charted := c.chartedRanks(rows)
	kit.WantEqual(t, "the rows and bars", []int{len(rows), len(bars)}, []int{len(labels), len(charted)})
	previous := math.Inf(1)
	for rank, row := range rows {
		channel, size, high, low := row.Int("channel"), 0.0, 0, 1
		for i, a := range c.groups {
			kit.WantAllNear(t, "the means", row.Numbers("mean "+a.name, "measured_mean "+a.name), []float64{
				stat.Mean(kit.Column(c.normalised(a), channel), nil), stat.Mean(kit.Column(c.spectra(a), channel), nil),
			}, 1e-8)
			for j, b := range c.groups {
				if d := kit.CohensD(c.normalised(a), c.normalised(b))[channel]; d > size {
					size, high, low = d, i, j
				}
			}
		}
		want := []string{labels[channel], c.basis, "", ""}
		if size > 0 {
			want[2], want[3] = c.groups[high].name, c.groups[low].name
		}
		kit.WantEqual(t, "a channel", row.Cells("label", "basis", "higher_in", "lower_in"), want)
		kit.WantNear(t, "an effect", kit.Number(row["effect_size"]), size, 1e-8)
		kit.WantEqual(
			t,
			"the ranking",
			[]any{c.summary.Ranking[rank], size <= previous},
			fmt.Sprintf("[{%d %d %d} true]", channel, high, low),
		)
		previous = size
		if slices.Contains(charted[:min(5, len(charted))], rank) && len(c.groups) == 2 {
			kit.WantPhrase(
				t,
				c.printed,
				"%s: d = %.2f, higher in %q than in %q",
				shortened(labels[channel]),
				size,
				c.groups[high].name,
				c.groups[low].name,
			)
		}
		if bar := slices.Index(charted, rank); bar >= 0 && bar < len(bars) {
			from, to := bars[bar].Bounds()
			kit.WantAllNear(
				t,
				"a bar",
				[]float64{plot.X.Value(from.X), plot.X.Value(to.X)},
				[]float64{0, size},
				plot.X.Precision(),
			)
			kit.WantNear(t, "a bar's middle", bars[bar].Centre().Y, slices.Sorted(slices.Values(plot.Y.Places))[bar], 2)
			kit.WantEqual(
				t,
				"a bar's label and colour",
				[]any{plot.Y.Nearest(from.Y), plot.Y.Nearest(to.Y), bars[bar].Colour, to.Y > from.Y},
				[]any{shortened(labels[channel]), shortened(labels[channel]), c.colours[high], true},
			)
		}
	}
}

// checkDiscriminants wants the scores to follow from the loadings, and the charts to show both.
func (c *compareRun) checkDiscriminants(t *testing.T) {
	axes := len(c.groups) - 1
	kit.WantNear(t, "all that is explained", floats.Sum(c.summary.Explained[:axes]), 1, 1e-9)
	rows := kit.ReadCSV(c.folder + "scores.csv")
	scores := kit.Each(axes, func(int) [][]float64 { return make([][]float64, len(c.groups)) }) // by axis and group
	var spectra [][]float64
	for _, row := range rows {
		im := c.images[max(slices.IndexFunc(c.images, func(im fittedImage) bool { return im.Name == row["sample"] }), 0)]
		pixel, i := im.Pixel(row.Int("row"), row.Int("col"), row.Int("depth")), slices.Index(namesOf(c.groups), row["region"])
		if !c.groups[i].has(im, pixel) || row["basis"] != c.basis || !im.isVolume() && row["depth"] > "0" {
			t.Fatalf("scores.csv has %v", row)
		}
		spectra = append(spectra, im.Spectra[pixel])
		for a := range axes {
			scores[a][i] = append(scores[a][i], kit.Number(row[fmt.Sprint("score_", a+1)]))
		}
	}
	kit.WantEqual(t, "the pixels scored", len(rows), len(c.spectra(c.groups...)))
	if c.basis != asMeasured {
		spectra = kit.OverTotals(spectra)
	}

	for a, plot := range kit.ReadFigure(t, c.folder+"loadings.svg").Plots(axes) {
		loadings := make([]float64, len(spectra[0]))
		for _, row := range kit.ReadCSV(c.folder + "channels.csv") {
			loadings[row.Int("channel")] = kit.Number(row[fmt.Sprint("loading_", a+1)])
		}
		c.wantSpectrum(t, plot, plot.Only("line")[0].Colour, loadings)
		c.wantPeakLabels(t, plot, loadings, loadings)
		highest := floats.MaxIdx(kit.Each(len(c.groups), func(i int) float64 { return stat.Mean(scores[a][i], nil) }))
		title := "Positive towards " + c.groups[highest].name
		if axes > 1 {
			title += fmt.Sprintf(" (LD%d, %.0f%%)", a+1, 100*c.summary.Explained[a])
		}
		kit.WantEqual(t, "the loadings' titles", []string{plot.Title, plot.Y.Title}, []string{title + c.scope, "Loading, " + c.basis})

		weights := c.overSpreadWithin(loadings)
		projected := kit.Each(len(rows), func(i int) float64 { return floats.Dot(spectra[i], weights) })
		listed := kit.Each(len(rows), func(i int) float64 { return kit.Number(rows[i][fmt.Sprint("score_", a+1)]) })
		kit.WantNear(t, "the scores' agreement with the loadings", stat.Correlation(projected, listed, nil), 1, 0.01)
	}
	c.checkScores(t, scores)
}

// overSpreadWithin divides each channel's value by its spread within the groups.
func (c *compareRun) overSpreadWithin(values []float64) []float64 {
	return kit.Each(len(values), func(channel int) float64 {
		variance := 0.0
		for _, g := range c.groups {
			variance += stat.Variance(kit.Column(c.normalised(g), channel), nil)
		}
		if variance == 0 {
			return 0
		}
		return values[channel] / math.Sqrt(variance)
	})
}

func (c *compareRun) checkScores(t *testing.T, scores [][][]float64) {
	plot := kit.ReadFigure(t, c.folder+"scores.svg").Plots(1)[0]
	kit.WantEqual(t, "the scores' legend", []any{plot.Title, plot.Names, plot.Colours},
		[]any{"LDA scores, not held out, " + c.basis + c.scope, namesOf(c.groups), c.colours})
	if len(scores) > 1 {
		title := func(a int) string { return fmt.Sprintf("Discriminant %d (%.0f%%)", a+1, 100*c.summary.Explained[a]) }
		plot.WantTitles(title(0), title(1))
		for i, colour := range c.colours {
			plot.WantPoints(plot.Only("dot", colour), scores[0][i], scores[1][i])
		}
		return
	}
	plot.WantTitles("Discriminant", "Fraction of the region's pixels")
	for i, colour := range c.colours {
		var total, mean, width float64
		bars := plot.Only("shape", colour)
		for _, bar := range bars {
			low, high := bar.Bounds()
			x, y := plot.Values([]kit.Point{low, high})
			kit.WantNear(t, "a bar's base", y[1], 0, plot.Y.Precision())
			total, mean, width = total+y[0], mean+y[0]*(x[0]+x[1])/2, x[1]-x[0]
		}
		kit.WantNear(t, "the bars' sum", total, 1, float64(len(bars))*plot.Y.Precision()/2)
		kit.WantNear(t, "the bars' mean", mean/total, stat.Mean(scores[0][i], nil), width/2)
		kit.WantNear(
			t,
			"a bar's share of the span",
			width/(slices.Max(slices.Concat(scores[0]...))-slices.Min(slices.Concat(scores[0]...))),
			0.02,
			0.01,
		)
	}
}
