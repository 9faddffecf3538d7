package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lucasb-eyer/go-colorful"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	kit "github.com/somrpm/somrpm/internal/testkit"
)

type reportedErrors struct {
	Noise float64 `json:"noise_share"`
	QE    float64 `json:"quantisation_error"`
	TE    float64 `json:"topographic_error"`
}

type reportedFidelity struct{ Spearman, Pearson, Trustworthiness, Spread float64 }

type reportedImage struct {
	Name                string
	Pixels              int
	Speckle, Unfamiliar float64
	Cube                struct {
		Shape        []int
		Georeference struct{ Transform []float64 }
	}
	LeftOut struct {
		NoData               int `json:"no_data"`
		Incomplete, Outliers int
		Channels             []int
	} `json:"left_out"`
	Unusual []struct {
		Where, Channels string
		Pixels          int
		Score           float64
	}
}

// reportedFit is report.json.
type reportedFit struct {
	reportedErrors
	reportedImage
	Fidelity reportedFidelity
	Samples  []reportedImage
	History  []reportedErrors
	Settings map[string]any
	SeedKept int `json:"seed_kept"`
	RPM      []struct {
		Rigidity float64
		Fidelity reportedFidelity
		Flat     []float64 `json:"flat_energy"`
		Toroidal []float64 `json:"toroidal_energy"`
	}
}

func (r *fitRun) reported() reportedFit {
	var fit reportedFit
	kit.DecodeFile(r.dir+"/report.json", &fit)
	if len(r.images) == 1 {
		fit.Samples = []reportedImage{fit.reportedImage}
	}
	return fit
}

func (r *fitRun) isTable() bool { return r.images[0].Shape[1] == 1 }

// checkFit covers what every fit writes, but for its maps.
func (r *fitRun) checkFit(t *testing.T) {
	r.checkSummary(t)
	r.checkTraining(t)
	r.checkUMatrix(t)
	r.checkNovelty(t)
	r.checkPage(t, r.dir)
}

func (r *fitRun) checkSummary(t *testing.T) {
	fit := r.reported()
	var distances, pixels, speckles, unfamiliar []float64
	for i, im := range r.images {
		clean, sample := everyPixel.clean(im), fit.Samples[i]
		for _, pixel := range clean {
			distances = append(distances, im.distances[pixel])
		}
		kit.WantEqual(t, "a sample's pixels and shape", []any{sample.Pixels, sample.Cube.Shape}, []any{len(clean), im.Shape})
		kit.WantClose(t, "a sample's speckle", sample.Speckle, im.speckle(r.palette), 0.15)
		pixels, speckles = append(pixels, float64(len(clean))), append(speckles, sample.Speckle)
		unfamiliar = append(unfamiliar, sample.Unfamiliar)
		if len(r.images) > 1 {
			kit.WantEqual(t, "a sample's name", sample.Name, im.Name)
		}
	}
	kit.WantAllNear(
		t,
		"the pixels, QE, speckle and novelty",
		[]float64{float64(fit.Pixels), fit.QE, fit.Speckle, fit.Unfamiliar},
		[]float64{
			floats.Sum(pixels),
			stat.Mean(distances, nil),
			stat.Mean(speckles, pixels),
			stat.Mean(unfamiliar, pixels),
		},
		1e-9,
	)
	kit.WantEqual(t, "the size", []any{fit.Settings["rows"], fit.Settings["cols"]}, []int{r.rows, r.cols})
	kit.WantPhrase(t, r.said, "%d samples, QE %.4g, TE %.4f", fit.Pixels, fit.QE, fit.TE)
	kit.WantPhrase(t, r.said, "Spearman %.3f, Pearson %.3f, trustworthiness %.3f",
		fit.Fidelity.Spearman, fit.Fidelity.Pearson, fit.Fidelity.Trustworthiness)
	kit.WantPhraseIf(t, !r.isTable(), r.said, fmt.Sprintf("Speckle: %.2f", fit.Speckle))
	kit.WantPhrase(t, r.said, "Wrote %s;", r.dir)
	kit.WantPhraseIf(t, fit.Noise >= 0.5, r.said, "largely noise")
	kit.WantPhraseIf(t, !r.isTable(), r.said, fmt.Sprintf("Noise share: %.2f", fit.Noise))
	kit.WantPhraseIf(t, fit.Fidelity.Spread < 5, r.said, "nearly one colour")
	kit.WantPhraseIf(t, fit.LeftOut.Outliers > 0, r.said, "--keep-outliers")
	kit.WantPhraseIf(t, fit.LeftOut.Incomplete > fit.Pixels, r.said, "pixels are whole")
	kit.WantPhraseIf(t, false, r.said, "by distance alone")
	kit.WantPhraseIf(t, r.isTable() && fit.Settings["preprocessing"] == nil, r.said, "count by their size")
}

// speckle is the mean squared difference in colour between adjacent pixels, over that between any two.
func (im fittedImage) speckle(palette []string) float64 {
	colours := kit.Each(len(palette), func(k int) colorful.Color { return kit.Must(colorful.Hex(palette[k])) })
	var adjacent, others []float64
	placed, counts := everyPixel.placed(im), im.counts(len(palette), everyPixel)
	squared := func(a, b int) float64 { return math.Pow(colours[a].DistanceLab(colours[b]), 2) }
	for _, pixel := range placed {
		for axis := range 2 {
			at := im.Place(pixel)
			if at[axis]--; at[axis] >= 0 && im.bmu[im.Pixel(at...)] >= 0 {
				adjacent = append(adjacent, squared(im.bmu[pixel], im.bmu[im.Pixel(at...)]))
			}
		}
		others = append(
			others,
			stat.Mean(kit.Each(len(palette), func(k int) float64 { return squared(im.bmu[pixel], k) }), counts),
		)
	}
	return stat.Mean(adjacent, nil) / stat.Mean(others, nil)
}

func countingFrom(first, n int) []float64 {
	return kit.Each(n, func(i int) float64 { return float64(first + i) })
}

func (r *fitRun) checkTraining(t *testing.T) {
	fit := r.reported()
	epochs := len(fit.History)
	kit.WantEqual(t, "the epochs", epochs, fit.Settings["epochs"])
	plots := kit.ReadFigure(t, r.dir+"/errors.svg").Plots(2)
	kit.WantPhrase(t, plots[0].Title, "%d×%d", r.rows, r.cols)
	kit.WantPhraseIf(t, false, plots[0].Title, "measured on")
	plots[0].WantTitles("", "Quantisation error")
	plots[0].WantPoints(
		plots[0].Only("line"),
		countingFrom(1, epochs),
		kit.Each(epochs, func(i int) float64 { return fit.History[i].QE }),
	)
	plots[1].WantTitles("Epoch", "Topographic error")
	plots[1].WantPoints(
		plots[1].Only("line"),
		countingFrom(1, epochs),
		kit.Each(epochs, func(i int) float64 { return fit.History[i].TE }),
	)
	for _, plot := range plots {
		kit.WantPhraseIf(t, false, fmt.Sprint(plot.X.Labels), ".")
	}
	kit.WantEqual(t, "the least topographic error shown", plots[1].Y.Labels[0], 0)

	checkShepard(t, r.dir+"/shepard.svg", fit.Fidelity)
	for i, rpm := range fit.RPM {
		suffix := ""
		if i > 0 {
			suffix = fmt.Sprint("_rigidity", rpm.Rigidity)
		}
		checkShepard(t, r.dir+"/shepard"+suffix+".svg", rpm.Fidelity)
		for stage, energies := range map[string][]float64{"Flat": rpm.Flat, "Toroidal": rpm.Toroidal} {
			plot := kit.ReadFigure(t, r.dir+"/energy-"+strings.ToLower(stage)+suffix+".svg").Plots(1)[0]
			kit.WantEqual(t, "the title", plot.Title, fmt.Sprintf("%s stage, rigidity %g", stage, rpm.Rigidity))
			plot.WantTitles("Iteration", "Energy")
			plot.WantPoints(plot.Only("line"), countingFrom(0, len(energies)), energies)
		}
		kit.WantPhrase(t, r.said, "rigidity %g, %d flat and %d toroidal", rpm.Rigidity, len(rpm.Flat), len(rpm.Toroidal))
	}
	kit.WantEqual(t, "the RPMs", len(fit.RPM), len(r.arrays["rigidities"].Values))
}

func checkShepard(t *testing.T, path string, want reportedFidelity) {
	plot := kit.ReadFigure(t, path).Plots(1)[0]
	plot.WantTitles("Distance between two spectra", "Distance in the map")
	kit.WantEqual(
		t,
		"the title",
		plot.Title,
		fmt.Sprintf("Spearman %.3f, trustworthiness %.3f", want.Spearman, want.Trustworthiness),
	)
	spectral, mapped := plot.Values(plot.Only("dot").Places())
	kit.WantNear(t, path+": the dots' correlation", stat.Correlation(spectral, mapped, nil), want.Pearson, 0.05)
	// Pixels of one neuron have one colour, but never one spectrum.
	zeros := func(values []float64, axis kit.Axis) int {
		return floats.Count(func(v float64) bool { return v < axis.Precision()/3 }, values)
	}
	if zeros(mapped, plot.Y) <= zeros(spectral, plot.X) {
		t.Errorf("%s has the map's distances across", path)
	}
}

func (r *fitRun) checkUMatrix(t *testing.T) {
	if !r.isSquare {
		return
	}
	weights := r.arrays["weights"].Rows()
	heights := kit.Each(len(weights), func(k int) float64 {
		var distances []float64
		for other := range weights {
			if rows, cols := k/r.cols-other/r.cols, k%r.cols-other%r.cols; rows*rows+cols*cols == 1 {
				distances = append(distances, floats.Distance(weights[k], weights[other], 2))
			}
		}
		return stat.Mean(distances, nil)
	})
	r.wantLatticeValues(kit.ReadFigure(t, r.dir+"/u-matrix.svg").Panels(1)[0], heights)
}

func (r *fitRun) checkNovelty(t *testing.T) {
	for i, im := range r.images {
		stem, sample := r.dir+im.folder, r.reported().Samples[i]
		array := kit.ReadArray(stem + "novelty.npy")
		kit.WantEqual(t, "novelty's shape", array.Shape, im.Shape)
		scores := array.Values
		flagged := floats.Count(func(v float64) bool { return v > 1 }, scores)
		kit.WantNear(t, "the unfamiliar share", sample.Unfamiliar, float64(flagged)/float64(len(everyPixel.placed(im))), 1e-9)

		panel := kit.ReadFigure(t, stem+"novelty-figure.svg").Panels(1)[0]
		kit.WantEqual(t, "viridis", []string{panel.Ramp[0], panel.Ramp[len(panel.Ramp)-1]}, []string{"#440154", "#fde725"})
		im.wantNovelty(t, panel, scores)
		im.eachDepthFile(stem+"novelty", func(path string, depth int) {
			panel.Picture = readPNG(path)
			plane := kit.Each(
				im.Shape[0]*im.Shape[1],
				func(i int) float64 { return scores[im.Pixel(i/im.Shape[1], i%im.Shape[1], depth)] },
			)
			panel.WantValues(0, 2, plane, func(i int) (x, y int) { return i % im.Shape[1], i / im.Shape[1] })
		})

		clusters := kit.ReadCSV(stem + "unusual.csv")
		where := ""
		if len(r.images) > 1 {
			where = " in " + im.Name
		}
		places := 0
		for places < len(clusters) && clusters[places]["beyond_chance"] == "true" {
			places++
		}
		count := strings.Replace(fmt.Sprintf(" %d significant cluster", places), " 0 ", " no ", 1)
		kit.WantPhrase(t, r.said, "Novelty%s: %.2g%% of the pixels are flagged, with%s", where, 100*sample.Unfamiliar, count)
		kit.WantEqual(t, "the places listed", len(sample.Unusual), min(places, 8))
		for n, cluster := range clusters {
			axes := []string{"row", "col", "depth"}[:len(im.Shape)]
			at := kit.Each(len(axes), func(axis int) int { return cluster.Int(axes[axis]) })
			score := scores[im.Pixel(at...)]
			kit.WantEqual(
				t,
				"a cluster's number and score",
				cluster.Cells("cluster", "score"),
				[]any{n + 1, fmt.Sprintf("%.3g", score)},
			)
			flagged -= cluster.Int("pixels")
			for axis, name := range axes {
				if cluster.Int(name+"_min") > at[axis] || cluster.Int(name+"_max") < at[axis] {
					t.Errorf("the cluster %v is outside its bounds", cluster)
				}
			}
			var labels []string
			for _, suffix := range []string{"", "_2", "_3"} {
				kit.WantEqual(t, "a cluster's label", cluster["label"+suffix], im.Labels[cluster.Int("channel"+suffix)])
				labels = append(labels, shortened(cluster["label"+suffix]))
			}
			if n >= len(sample.Unusual) {
				continue
			}
			place := sample.Unusual[n]
			kit.WantEqual(
				t,
				"a place",
				[]any{place.Pixels, place.Channels},
				[]any{cluster["pixels"], strings.Join(labels, ", ")},
			)
			kit.WantClose(t, "a place's score", place.Score, score, 1e-6)
			kit.WantPhraseIf(t, len(r.images) > 1, place.Where, im.Name+", ")
			if r.isTable() {
				at = at[:1]
			}
			kit.WantEqual(t, "a place's pixel", kit.Numbers(place.Where), at)
		}
		kit.WantEqual(t, "the flagged pixels in no cluster", flagged, 0)
	}
}

// shortened is a label as figures and sentences give it.
func shortened(label string) string { return strings.Replace(label, "86.096431", "86.10", 1) }

func checkStain(t *testing.T, stained *kit.Specimen) {
	stain := kit.ReadCSV("applied/unusual.csv")[0]
	kit.WantEqual(t, "the stain", stain.Cells("pixels", "row_min", "row_max", "col_min", "col_max", "label", "beyond_chance"),
		[]any{8, stainFrom[0], stainTo[0], stainFrom[1], stainTo[1], stained.Labels[7], true})
	kit.WantEqual(t, "the stain has an excess", stain.Int("excess") > 0, true)
	kit.WantClose(
		t,
		"the stain's score",
		kit.Number(stain["score"]),
		slices.Max(kit.ReadArray("applied/novelty.npy").Values),
		0.005,
	)
}

func (r *fitRun) checkFieldSummary(t *testing.T) {
	fit, missing := r.reported(), len(fieldNoData)+len(fieldIncomplete)
	kit.WantEqual(
		t,
		"left_out",
		fit.LeftOut,
		fmt.Sprintf("{%d %d 1 [%d]}", missing, len(fieldIncomplete), fieldBadChannel),
	)
	kit.WantEqual(
		t,
		"the settings",
		[]any{fit.SeedKept, fit.Settings["scheme"], fit.Settings["preprocessing"], fit.Settings["keep_outliers"]},
		"[3 cielab [map[kind:tic]] false]",
	)
	kit.WantEqual(t, "the first RPM's fidelity", fit.RPM[0].Fidelity, fit.Fidelity)
	kit.WantEqual(t, "the most unusual pixel", kit.Numbers(fit.Unusual[0].Where), fieldHot)
	kit.WantPhrase(t, r.said, "leaves out: [%d]", fieldBadChannel)
	wantMethods(t, "out", fmt.Sprintf("%d spectra of 8 ", fit.Pixels),
		fmt.Sprintf("from one image, excluding %d pixels with missing data, 1 hot pixel", missing), " and 1 channel",
		"restricted to 7 channels and normalised to total intensity (TIC).",
		"(4×5 hexagonal torus) was trained in batch mode for 12 epochs from random initial weights (seed 3), with a gaussian",
		"from 0.2 to 0.05 of the map's side by cosine decay", "of rigidity 0, and coloured by their positions (cielab)",
		"Excluded from field: 2 pixels with no data, 3 pixels", "were excluded: 147.07.", "field: 20×28 pixels × 8 channels")

	described := succeed(t, "info out/model.npz")
	kit.WantPhrase(t, described, "QE %.4g, TE %.4f", fit.QE, fit.TE)
	kit.WantPhrase(
		t,
		described,
		"12 batch epochs, gaussian neighbourhood, cosine decay of sigma from 0.2 to 0.05, random initial weights, seed 3",
	)
}

func readReport(dir string) kit.Page {
	return kit.ParsePage(kit.Must(os.ReadFile(dir + "/report.html")))
}

func wantMethods(t *testing.T, dir string, phrases ...string) {
	t.Helper()
	text := readReport(dir).Text
	for _, phrase := range phrases {
		kit.WantPhrase(t, text, "%s", phrase)
	}
}

// checkPage covers what report.html says with or without segments.
func (r *fitRun) checkPage(t *testing.T, dir string) {
	fit, p := r.reported(), readReport(dir)
	grades := []struct {
		name, format          string
		value, high, middling float64
		phrases               [3]string // from the highest value down
	}{
		{
			"Colour fidelity (Spearman)",
			"%.2f",
			fit.Fidelity.Spearman,
			0.9,
			0.7,
			[3]string{"spectrum closely", "broadly", "poor guide"},
		},
		{
			"Trustworthiness",
			"%.2f",
			fit.Fidelity.Trustworthiness,
			0.9,
			0.75,
			[3]string{"alike have similar", "mostly", "often differ"},
		},
		{"Noise share", "%.2f", fit.Noise, 0.5, 0.25, [3]string{"largely noise", "broad pattern", "much the same"}},
		{"Speckle", "%.2f", fit.Speckle, 0, 0, [3]string{"even for pure noise"}},
		{"Topographic error", "%.1f%%", 100 * fit.TE, 30, 10, [3]string{"is folded", "some folds", "well ordered"}},
		{"Quantisation error", "%.3g", fit.QE, 0, 0, [3]string{"mean distance"}},
		{"Flagged pixels", "%.1f%%", 100 * fit.Unfamiliar, 5, 1.5, [3]string{"does not explain", "Somewhat more", "No more"}},
	}
	for _, g := range grades {
		row := p.Row(g.name)
		if g.name == "Noise share" && r.isTable() {
			kit.WantEqual(t, "a table's noise share", row[0], "not known")
			continue
		}
		if g.name == "Speckle" && r.isTable() {
			kit.WantEqual(t, "a table's speckle", row, []string{})
			continue
		}
		kit.WantEqual(t, g.name, row[0], fmt.Sprintf(g.format, g.value))
		kit.WantPhrase(t, row[1], "%s", g.phrases[int(bit(g.value < g.high)+bit(g.value < g.middling))])
	}
	for _, place := range fit.Unusual {
		kit.WantEqual(
			t,
			place.Where,
			p.Row(place.Where),
			[]any{place.Pixels, fmt.Sprintf("%.1f", place.Score), place.Channels},
		)
	}
	isClean := fit.LeftOut.NoData+fit.LeftOut.Outliers+len(fit.LeftOut.Channels) == 0
	kit.WantPhraseIf(t, isClean, p.Text, "excluded nothing")
	kit.WantPhraseIf(t, !isClean, p.Text, "excluding")
	kit.WantPhraseIf(t, len(fit.LeftOut.Channels) > 0, p.Text, "Bad or missing channels")
	kit.WantPhraseIf(t, r.dir == "applied", p.Text, "trained on other data")

	figure := func(i int) kit.Figure { return kit.ParseFigure(t, fmt.Sprint("the page's figure ", i), p.Figures[i]) }
	r.checkHistogram(t, figure(len(r.images)+int(bit(r.isTable()))), r.palette, r.images[0].counts(len(r.palette), everyPixel))
	for i, im := range r.images {
		colours, novelty := im.coloured(r.palette, everyPixel), figure(len(p.Figures)-len(r.images)+i)
		panels := 1
		if r.isTable() {
			figure(1).Panels(len(im.Labels))
		} else if im.isVolume() {
			panels = 3
		}
		for j, panel := range figure(i).Panels(panels) {
			im.wantMap(t, panel, colours)
			im.wantNovelty(t, novelty.Panels(panels)[j], kit.ReadArray(r.dir+im.folder+"novelty.npy").Values)
		}
	}
}
