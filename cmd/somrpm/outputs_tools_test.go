package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral"
	kit "github.com/somrpm/somrpm/internal/testkit"
)

// wantFileCount checks "Wrote FILE and N more", for a folder that was new.
func wantFileCount(t *testing.T, said, dir string) {
	var results []string
	for _, pattern := range []string{"/*.png", "/*.svg", "/*.csv", "/*.npy", "/*/*"} {
		results = append(results, kit.Must(filepath.Glob(dir+pattern))...)
	}
	kit.WantPhrase(t, said, "similarity.png and %d more", len(results)-1)
}

func TestOutputsOfASweep(t *testing.T) {
	skipIfShort(t)
	t.Chdir(t.TempDir())
	control := writeSamples(".")[0]
	said := succeed(t, "sweep control.npy -o sweep --svg --size 2,3 --epochs 3,6 --seed 4 --pixel-size 20,30nm")
	rows := kit.ReadCSV("sweep/sweep.csv")
	plot := kit.ReadFigure(t, "sweep/trade-off.svg").Plots(1)[0]
	plot.WantTitles("Quantisation error", "Topographic error")
	panels, dots := kit.ReadFigure(t, "sweep/contact-sheet.svg").Panels(4), plot.Only("dot", plot.Colours...)
	var frontier [][]float64
	for i, row := range rows {
		size, errors := strings.Replace(row["size"], "x", "×", 1), row.Numbers("qe", "te")
		kit.WantPhrase(t, strings.Join(strings.Fields(said), " "), "%s",
			strings.Join(row.Cells("size", "epochs", "sigma_min", "seed", "rigidity", "qe", "te", "frontier"), " "))
		kit.WantEqual(t, "a trial's title", panels[i].Title, fmt.Sprintf("%s, %s epochs", size, row["epochs"]))
		plot.WantPoints(dots[i:i+1], errors[:1], errors[1:])
		kit.WantEqual(t, "a trial's colour", dots[i].Colour, plot.Colours[slices.Index(plot.Names, size)])
		isBeaten := slices.ContainsFunc(rows, func(other kit.Record) bool {
			others := other.Numbers("qe", "te")
			return others[0] <= errors[0] && others[1] <= errors[1] && !slices.Equal(others, errors)
		})
		kit.WantEqual(t, "a trial is on the frontier", row["frontier"], !isBeaten)
		if !isBeaten {
			frontier = append(frontier, errors)
		}
	}
	if slices.SortFunc(frontier, slices.Compare); len(frontier) > 1 {
		plot.WantPoints(plot.Only("line"), kit.Column(frontier, 0), kit.Column(frontier, 1))
	}
	labels := plot.Only("text")
	kit.WantEqual(t, "most trials are labelled", len(labels) > 2, true)
	for _, label := range labels {
		isOwn := func(i int) bool {
			from, to := label.Centre(), dots[i].Centre()
			return label.Text == rows[i]["epochs"]+" epochs" && math.Abs(from.Y-to.Y) < 5 &&
				math.Abs(math.Abs(from.X-to.X)-65) < 15
		}
		kit.WantEqual(t, label.Text+" is beside its dot", slices.Contains(kit.Each(len(rows), isOwn), true), true)
	}

	r := runFit(
		t,
		"out",
		"fit control.npy --size 3 --epochs 6 --seed 4 --pixel-size 20,30nm",
		[3]float64{30e-9, 20e-9},
		control,
	)
	r.images[0].wantMap(t, panels[3], r.images[0].coloured(r.palette, everyPixel))
	fit := r.reported()
	kit.WantAllNear(t, "the last trial", rows[3].Numbers("qe", "te", "spearman", "trustworthiness"),
		[]float64{fit.QE, fit.TE, fit.Fidelity.Spearman, fit.Fidelity.Trustworthiness}, 0.001)
	kit.WantAllNear(t, "the map's score", kit.Numbers(succeed(t, "score control.npy out/similarity.png"))[:3],
		[]float64{fit.Fidelity.Spearman, fit.Fidelity.Pearson, fit.Fidelity.Trustworthiness}, 0.001)
}

// The profile's pixels differ only by noise, so its map earns the worst grades.
func TestOutputsOfPickedPeaks(t *testing.T) {
	skipIfShort(t)
	t.Chdir(t.TempDir())
	profile := writeProfile(".")
	r := runFit(t, "out", "fit profile.npy --peaks auto --preprocess tic --size 2x3 --epochs 2", [3]float64{}, profile)
	r.checkSummary(t)
	r.checkPage(t, "out")
	kit.WantPhrase(t, r.said, "try --preprocess denoise")
	kit.WantPhrase(t, r.said, "%d peaks were picked", len(profilePeaks))

	peaks := kit.ReadCSV("out/peaks.csv")
	kit.WantAllNear(
		t,
		"the peaks",
		kit.Each(len(peaks), func(i int) float64 { return kit.Number(peaks[i]["m/z"]) }),
		profilePeaks,
		0.01,
	)
	plots := kit.ReadFigure(t, "out/peaks.svg").Plots(len(profilePeaks)) // a peak falls in each
	kit.WantPhrase(t, plots[0].Title, "%d peaks", len(profilePeaks))
	places := kit.Numbers(strings.Join(profile.Labels, " "))
	mean, _ := kit.MeanAndSpread(profile.Spectra)
	drawn := 0
	for i, plot := range plots {
		kit.WantEqual(t, "the axis is named", plot.X.Title != "", i == len(plots)-1)
		shade := plot.Only("shape")[0]
		low, high := shade.Bounds()
		ends, _ := plot.Values([]kit.Point{low, high})
		kit.WantAllNear(t, "a peak's shade", ends, peaks[i].Numbers("low", "high"), plot.X.Precision())
		rgb := kit.RGB(shade.Colour)
		kit.WantEqual(t, "a peak is yellow", rgb[0] > rgb[2], peaks[i]["rare"])
		x, y := plot.Values(plot.Only("line").Places())
		roots := kit.Each(len(x), func(j int) float64 { return math.Sqrt(mean[floats.NearestIdx(places, x[j])]) })
		kit.WantAllNear(t, "the root of the mean", y, roots, plot.Y.Precision())
		drawn += len(x)
	}
	kit.WantNear(t, "the channels drawn", float64(drawn), float64(len(places)), 1)
}

func TestOutputsOfInfoAndConvert(t *testing.T) {
	t.Chdir(t.TempDir())
	writeField(".")
	volume := writeVolume(".")
	for line, phrases := range map[string][]string{
		"field.hdr":                                 {"field.hdr: 20×28 pixels × 8 channels", "Wavelength (nm): 41.04 to 221.09", "Pixel size: 2 m × 3 m\n", "leaves out: [5]"},
		"volume.npy --pixel-size 2,3,0.25um":        {"8×11×6 pixels × 24 channels", "Labels: 400 to 630", "Pixel size: 2 µm × 3 µm × 250 nm\n"},
		"volume.npy --pixel-size 1.125mm":           {"Pixel size: 1.125 mm\n"},
		"volume.npy --peaks list.txt --mz-bin 20Da": {"× 3 channels", "Binned: 20 Da wide at m/z 505"},
	} {
		kit.Check(os.WriteFile("list.txt", []byte("445\n505\n585\n"), 0o644))
		said := succeed(t, "info "+line)
		for _, phrase := range phrases {
			kit.WantPhrase(t, said, "%s", phrase)
		}
	}
	kit.WantEqual(t, "the lines for a plain cube", strings.Count(succeed(t, "info volume.npy"), "\n"), 2)

	said := succeed(t, "convert volume.npy part.npy --crop 1,2,10,6,3,5 --bin 2,3")
	kit.WantPhrase(t, said, "Wrote part.npy: 2×3×2 pixels")
	part := kit.Specimen{Shape: []int{2, 3, 2}}
	for pixel, got := range kit.ReadArray("part.npy").Rows() {
		at, want := part.Place(pixel), make([]float64, len(got))
		for i := range 2 * 3 {
			floats.Add(want, volume.Spectra[volume.Pixel(2+2*at[0]+i/3, 1+3*at[1]+i%3, 3+at[2])])
		}
		kit.WantAllNear(t, "a block's sum", got, want, 1e-9)
	}
}

func TestInfoGivesAPixelsSides(t *testing.T) {
	kit.WantEqual(t, "the size", pixelSize(hyperspectral.Info{PixelSize: 2e-6, PixelDepth: 5e-9}), "2 µm × 2 µm × 5 nm")
	kit.WantEqual(t, "the size", pixelSize(hyperspectral.Info{PixelSize: 2e-6, PixelHeight: 3e-6}), "2 µm × 3 µm")
}
