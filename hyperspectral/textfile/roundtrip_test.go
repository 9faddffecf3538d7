package textfile_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/textfile"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

const knownRows, knownCols, knownChannels = 3, 4, 9

// A written table is the known cube in some layout, with what must be read from it.
type written struct {
	lines  [][]string
	shape  hyperspectral.Shape
	labels []string
	size   float64
	// advice is what answers a refusal, if the layout leaves two readings.
	advice *hyperspectral.Reading
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func asImage(rng *rand.Rand, spectra [][]string, labels []string) written {
	type axes struct {
		x, y       string
		down, size float64
	}
	a := pick(rng, axes{"x", "y", 1, 0}, axes{"X (um)", "Y (um)", 1, 1e-5}, axes{"map_x", "map_y", 1, 0},
		axes{"Longitude", "Latitude", -1, 0}, axes{"Easting [m]", "Northing [m]", -1, 10})
	jitter, isFirst := pick(rng, 0, 0.03), pick(rng, true, false)
	join := func(place, rest []string) []string {
		if isFirst {
			return slices.Concat(place, rest)
		}
		return slices.Concat(rest, place)
	}
	w := written{shape: hyperspectral.Shape{knownRows, knownCols}, labels: labels, size: a.size}
	w.lines = [][]string{join([]string{a.x, a.y}, labels)}
	for _, pixel := range rng.Perm(len(spectra)) {
		at := func(steps float64) string { return fmt.Sprintf("%.2f", 50+10*steps+jitter*rng.Float64()) }
		place := []string{at(float64(pixel % knownCols)), at(a.down * float64(pixel/knownCols))}
		w.lines = append(w.lines, join(place, spectra[pixel]))
	}
	return w
}

func asSamples(rng *rand.Rand, spectra [][]string, labels []string) written {
	w := written{shape: hyperspectral.Shape{len(spectra), 1}, lines: slices.Clone(spectra)}
	w.advice = &hyperspectral.Reading{Shape: w.shape}
	corner := pick(rng, "no names", "sample", "plot", "")
	if corner != "no names" {
		for i, spectrum := range spectra {
			w.lines[i] = append([]string{fmt.Sprint("P", i)}, spectrum...)
		}
	}
	if pick(rng, true, true, false) {
		w.labels = labels
		if corner != "no names" {
			labels = append([]string{corner}, labels...)
		}
		w.lines = append([][]string{labels}, w.lines...)
	}
	return w
}

func asColumns(_ *rand.Rand, spectra [][]string, _ []string) written {
	w := written{shape: hyperspectral.Shape{len(spectra), 1}, advice: &hyperspectral.Reading{Axes: "channel,row,col"}}
	for c := range knownChannels {
		w.labels = append(w.labels, fmt.Sprint(100.5+float64(c)))
		w.lines = append(w.lines, []string{w.labels[c]})
		for _, spectrum := range spectra {
			w.lines[c] = append(w.lines[c], spectrum[c])
		}
	}
	return w
}

func TestAKnownCubeComesBackOrIsRefusedWithAdvice(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 1))
		want := make([]float64, knownRows*knownCols*knownChannels)
		cells := make([]string, len(want))
		for i := range want {
			want[i] = 1000.5 + float64(i*i*37%101)
			cells[i] = fmt.Sprint(want[i])
		}
		if gap := pick(rng, -1, 0, rng.IntN(len(want))); gap >= 0 {
			want[gap], cells[gap] = math.NaN(), pick(rng, "", "NA", "NaN", "#N/A", "#DIV/0!")
		}
		labels := strings.Fields(pick(rng, "Fe Cu Zn Ca K Ni Cr Mn Ti", "0 1 2 3 4 5 6 7 8",
			"450 500 550 600 650 700 750 800 850", "104.1 86.1 184.1 147.1 760.6 132.1 258.1 118.1 204.1"))
		w := pick(rng, asImage, asSamples, asColumns)(rng, slices.Collect(slices.Chunk(cells, knownChannels)), labels)
		separator, text := pick(rng, ",", ";", "\t", " "), pick(rng, "", "# exported\n")
		for _, line := range w.lines {
			if separator == " " && (slices.Contains(line, "") || w.size != 0) { // which spaces cannot show
				separator = "\t"
			}
		}
		for _, line := range w.lines {
			text += strings.Join(line, separator) + "\n"
		}
		if separator != "," && pick(rng, true, false) {
			text = strings.ReplaceAll(text, ".", ",")
		}

		file := strings.NewReader(text)
		cube, err := textfile.Format().Read(t.Context(), file, file.Size(), hyperspectral.Reading{})
		if w.advice != nil && (errors.Is(err, hyperspectral.ErrNeedsShape) || errors.Is(err, hyperspectral.ErrNeedsAxes)) {
			cube, err = textfile.Format().Read(t.Context(), file, file.Size(), *w.advice)
		}
		if err != nil {
			t.Fatalf("seed %d: %v, for\n%s", seed, err, text)
		}
		info := cube.Info()
		if !slices.Equal(info.Shape, w.shape) || !slices.Equal(info.Labels, w.labels) || info.Mask != nil ||
			math.Abs(info.PixelSize-w.size) > w.size/100 || fmt.Sprint(cubetest.Values(cube)) != fmt.Sprint(want) {
			t.Fatalf("seed %d: got %v, labels %q and size %v, for\n%s", seed, info, info.Labels, info.PixelSize, text)
		}
		cube.Close()
	}
}
