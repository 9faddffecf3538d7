package main

// These tests run the commands on specimens, and compare the values in every file and message with what
// the specimen and the arrays of model.npz say. This file has the runs; the others have the checks.

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	kit "github.com/somrpm/somrpm/internal/testkit"
)

// A fitRun is a model that a command has written, and the truth about it.
type fitRun struct {
	// firstMarkers has each group's in the last table that was checked.
	firstMarkers map[string]int
	dir, said    string
	// cubes is the flag that gives them to later commands.
	cubes      string
	images     []fittedImage
	arrays     map[string]kit.Array
	rows, cols int
	// palette has each neuron's default colour.
	palette  []string
	isSquare bool
	// channelAxis is what the labels are. basis is what markers are found in: shares of the total, unless asMeasured.
	channelAxis, basis string
}

const asMeasured = "as measured"

type fittedImage struct {
	*kit.Specimen
	// folder is where its own files are, within a result's.
	folder       string
	bmu, leftOut []int
	distances    []float64
	// sides are a pixel's height, width and depth, in metres.
	sides [3]float64
}

func runFit(t *testing.T, dir, line string, sides [3]float64, specimens ...*kit.Specimen) *fitRun {
	r := &fitRun{dir: dir, said: succeed(t, line+" --svg -o "+dir), channelAxis: "Channel label", basis: asMeasured}
	r.arrays = kit.ReadArrays(dir + "/model.npz")
	r.rows, r.cols = r.arrays["weights"].Shape[0], r.arrays["weights"].Shape[1]
	r.palette = r.arrays["faithful_colours"].Colours()
	if colours := r.arrays["colours"].Colours(); len(colours) > 0 {
		r.palette = colours[:r.rows*r.cols]
	}
	for i, s := range specimens {
		im, suffix := fittedImage{Specimen: s, folder: "/", sides: sides}, ""
		if i > 0 {
			suffix = fmt.Sprint("_", i)
		}
		if len(specimens) > 1 {
			im.folder += s.Name + "/"
		}
		im.bmu, im.leftOut = r.arrays["bmu"+suffix].Ints(), r.arrays["left_out"+suffix].Ints()
		im.distances = r.arrays["distances"+suffix].Values
		r.images, r.cubes = append(r.images, im), r.cubes+" --cube "+s.Name+".npy"
	}
	return r
}

func (r *fitRun) model() string { return r.dir + "/model.npz" }

// A pixelGroup is a region, a segment or a sample.
type pixelGroup struct {
	name string
	has  func(im fittedImage, pixel int) bool
}

var everyPixel = pixelGroup{has: func(fittedImage, int) bool { return true }}

// placed returns those of the group's pixels that have a neuron.
func (g pixelGroup) placed(im fittedImage) (pixels []int) {
	for pixel, k := range im.bmu {
		if k >= 0 && g.has(im, pixel) {
			pixels = append(pixels, pixel)
		}
	}
	return pixels
}

// clean leaves out the dirt too.
func (g pixelGroup) clean(im fittedImage) []int { return slices.DeleteFunc(g.placed(im), im.isDirt) }

func (im fittedImage) isDirt(pixel int) bool { return im.bmu[pixel] < 0 || im.leftOut[pixel] != 0 }

func (im fittedImage) isVolume() bool { return len(im.Shape) == 3 }

// measured returns a value for each pixel, and NaN for dirt.
func (im fittedImage) measured(value func(spectrum []float64) float64) []float64 {
	return kit.Each(len(im.bmu), func(pixel int) float64 {
		if im.isDirt(pixel) {
			return math.NaN()
		}
		return value(im.Spectra[pixel])
	})
}

func (im fittedImage) channel(c int) []float64 {
	return im.measured(func(spectrum []float64) float64 { return spectrum[c] })
}

func (r *fitRun) spectra(groups ...pixelGroup) (spectra [][]float64) {
	for _, g := range groups {
		for _, im := range r.images {
			for _, pixel := range g.clean(im) {
				spectra = append(spectra, im.Spectra[pixel])
			}
		}
	}
	return spectra
}

func (r *fitRun) normalised(groups ...pixelGroup) [][]float64 {
	if r.basis == asMeasured {
		return r.spectra(groups...)
	}
	return kit.OverTotals(r.spectra(groups...))
}

// drawRectangle makes a region of just its pixels, at one depth.
func (r *fitRun) drawRectangle(t *testing.T, name string, x0, y0, x1, y1, depth int) pixelGroup {
	line := fmt.Sprintf("roi %s %s --type selection --rect %d,%d,%d,%d", r.model(), name, x0, y0, x1, y1)
	if depth > 0 {
		line += fmt.Sprint(" --slice depth,", depth)
	}
	g := pixelGroup{name, func(im fittedImage, pixel int) bool {
		at := append(im.Place(pixel), 0)
		return at[1] >= x0 && at[1] < x1 && at[0] >= y0 && at[0] < y1 && at[2] == depth && im.bmu[pixel] >= 0
	}}
	kit.WantPhrase(t, succeed(t, line), "%q: %d pixels", name, len(g.placed(r.images[0])))
	return g
}

func namesOf(groups []pixelGroup) []string {
	return kit.Each(len(groups), func(i int) string { return groups[i].name })
}

// succeedWith is succeed for arguments that have spaces.
func succeedWith(t *testing.T, args ...string) {
	t.Helper()
	var said bytes.Buffer
	if status := run(t.Context(), args, &said, &said); status != 0 {
		t.Fatalf("%q: status %d: %s", args, status, &said)
	}
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it draws many figures")
	}
}

func TestOutputsOfAnImage(t *testing.T) {
	t.Chdir(t.TempDir())
	r := runFit(t, "out", "fit field.hdr --mask keep.npy --preprocess tic --size 4x5 --epochs 12 --seed 3 "+
		"--rigidity 0 --rigidity 2", [3]float64{fieldPixelHeight, fieldPixelWidth}, writeField("."))
	r.cubes, r.channelAxis, r.basis = " --cube field.hdr", "Wavelength (nm)", "after 7 channels, tic"
	field := r.images[0]
	for pixel, k := range field.bmu {
		at := field.Place(pixel)
		hasNoData := slices.ContainsFunc(fieldNoData, func(other []int) bool { return slices.Equal(at, other) })
		kit.WantEqual(t, fmt.Sprint(at, " has no neuron"), k < 0, isMaskedInField(at) || hasNoData)
	}

	r.checkMaps(t, "out", "", "", r.palette, everyPixel)
	r.checkMaps(t, "out", "", "_rigidity2", r.arrays["colours"].Colours()[len(r.palette):], everyPixel)
	kit.ReadFigure(t, "out/similarity-figure.svg").WantRaster(readPNG("out/similarity-figure.png"))
	r.checkFit(t)
	r.checkFieldSummary(t)

	segments := r.runSegment(t, "out", "--count 3")
	r.checkPhases(t, segments)
	patch, blot := r.drawRectangle(t, "patch", 2, 1, 14, 9, 0), r.drawRectangle(t, "blot", 15, 9, 22, 20, 0)
	r.checkExports(t, "", r.palette, segments, patch, blot)
	r.checkFieldCoordinates(t)
	r.checkRegion(t, patch)
	r.runCompare(t, "pair", "patch blot", patch, blot)

	t.Run("figures", func(t *testing.T) {
		skipIfShort(t)
		r.checkLayers(t, segments, patch, blot)
		r.checkHistogramRamp(t, "paper/histogram.svg")
		r.checkExports(t, "--scheme faithful", r.arrays["faithful_colours"].Colours(), segments, patch, blot)
	})
	t.Run("classes", func(t *testing.T) {
		skipIfShort(t)
		r.checkClasses(t)
		r.checkRegionClasses(t)
	})
}

func TestOutputsOfAVolume(t *testing.T) {
	skipIfShort(t)
	t.Chdir(t.TempDir())
	r := runFit(t, "out", "fit volume.npy --pixel-size 2,3,0.25um --size 3x4 --epochs 8 --topology square --sheet "+
		"--scheme faithful --som-only", [3]float64{3e-6, 2e-6, 0.25e-6}, writeVolume("."))
	r.isSquare = true
	kit.WantEqual(t, "the scheme", r.reported().Settings["scheme"], "faithful")
	volume := r.images[0]
	r.checkMaps(t, "out", "", "", r.palette, everyPixel)
	volume.checkOverviews(t, "out/", [3]int{4, 5, 3}, volume.coloured(r.palette, everyPixel))
	r.checkFit(t)
	wantMethods(t, "out", "528 spectra of 24 channels from one image.", "3×4 square sheet", "CIELAB differences follow")

	segments := r.runSegment(t, "out", "")
	upper, lower := r.drawRectangle(t, "upper", 0, 0, 9, 7, 0), r.drawRectangle(t, "lower", 1, 2, 11, 8, 4)
	r.checkExports(t, "", r.palette, segments, upper, lower)
	r.runCompare(t, "pair", "upper lower", upper, lower)
	succeed(t, "roi out/model.npz lower --delete")
	r.checkExports(t, "", r.palette, segments, upper)
	if _, err := os.Stat("exported/map-roi-lower.tif"); err == nil {
		t.Error("a deleted region's export is still there")
	}
	r.checkSlices(t)
	r.checkOneSegmentShown(t)
}

func TestOutputsOfTwoSamples(t *testing.T) {
	t.Chdir(t.TempDir())
	sides := [3]float64{200e-6, 200e-6}
	r := runFit(t, "out", "fit control.npy treated.npy --pixel-size 200um --preprocess tic,sqrt --size 3x4 --epochs 8",
		sides, writeSamples(".")...)
	r.basis = "after tic"
	r.checkMaps(t, "out", "", "", r.palette, everyPixel)
	r.checkFit(t)
	wantMethods(
		t,
		"out",
		"356 spectra of 8 channels from 2 images.",
		"normalised to total intensity (TIC) and square-root transformed.",
	)

	wantMethods(t, "out", "control and treated", "in their colours, for control.")

	t.Run("applied", func(t *testing.T) {
		stained := writeStained(".")
		applied := runFit(t, "applied", "apply out/model.npz stained.npy", [3]float64{}, stained)
		applied.checkMaps(t, "applied", "", "", r.palette, everyPixel)
		applied.checkNovelty(t)
		applied.checkPage(t, "applied")
		checkStain(t, stained)
		wantMethods(t, "applied", "117 spectra", "trained on other data")
	})
	skipIfShort(t)
	r.checkTotalsShareAScale(t)
	segments := r.runSegment(t, "out", "--count 3")
	r.checkPhases(t, segments)
	r.checkExports(t, "", r.palette, segments)
	regions := r.checkSharedRegions(t)
	r.checkAppliedRegions(t, regions)
	r.checkOverlappingShares(t, slices.Concat(regions, segments.groups))
	r.runCompare(t, "three", "first second third", regions...)
	sampleWithin := func(name string) pixelGroup {
		return pixelGroup{name, func(im fittedImage, pixel int) bool { return im.Name == name && regions[1].has(im, pixel) }}
	}
	r.basis = asMeasured
	r.runCompare(t, "samples", "--within second --raw", sampleWithin("control"), sampleWithin("treated"))
}

func TestOutputsOfATable(t *testing.T) {
	skipIfShort(t)
	t.Chdir(t.TempDir())
	runs := writeTable(".")
	r := runFit(t, "out", "fit runs.csv --size 3x4 --epochs 5 --preprocess standardise --mode shuffled "+
		"--lr-max 0.4 --lr-min 0.02", [3]float64{}, runs)
	r.checkFit(t)
	wantMethods(t, "out", "40 spectra of 3 ", "from a table.", "online (shuffled order, learning rate 0.4 to 0.02)")
	kit.WantPhraseIf(t, false, r.said, "--preprocess standardise")

	r.checkPixelTable(t, "out/rows.csv", r.palette, nil)
	for i, row := range kit.ReadCSV("out/rows.csv") {
		kit.WantEqual(t, "a row's name", row["name"], fmt.Sprint("run ", i))
	}
	mean, spread := kit.MeanAndSpread(runs.Spectra)
	for c, panel := range kit.ReadFigure(t, "out/components.svg").Panels(len(runs.Labels)) {
		kit.WantEqual(t, "a plane's title", panel.Title, runs.Labels[c])
		weights := kit.Column(r.arrays["weights"].Rows(), c)
		r.wantLatticeValues(panel, kit.Each(len(weights), func(k int) float64 { return mean[c] + spread[c]*weights[k] }))
	}
}
