package main

import (
	"bytes"
	"fmt"
	"html"
	"image"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/hyperspectral/npy"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/render"
)

func TestAStudyOfTwoSamples(t *testing.T) {
	workspace(t)
	succeed(t, "fit cube.npy volume.npy -o out --size 6 --epochs 10 --pixel-size 2,2,0.5um")
	wantFiles(t, "out", "samples.png", "cube/similarity.png", "volume/depths/similarity-001.png", "volume/cut-away.png", "volume/novelty.npy")
	succeed(t, "segment out/model.npz --cube cube.npy volume.npy -o out --count 3")
	wantFiles(t, "out", "markers.csv", "areas.csv", "cube/segments.npy", "volume/segment-depths.png", "marker-heat-map.png")
	succeed(t, "roi out/model.npz drawn --sample volume --circle 20,28,2 -o out")
	wantFiles(t, "out", "cube/roi-drawn-mask.npy", "roi-drawn-shares.csv")
	succeed(t, "compare out/model.npz cube volume --cube cube.npy --cube volume.npy --within drawn -o compared")
	succeed(t, "render out/model.npz -o figures")
	wantFiles(t, "figures", "shares.csv", "samples.png")

	succeed(t, "roi out/model.npz drawn --mask-out drawn.npy --sample volume")
	before := testkit.Must(os.ReadFile("out/model.npz"))
	for line, phrase := range map[string]string{
		"segment out/model.npz --cube cube.npy volume.npy -o x --classes drawn.npy": "the label image is 40×60×2",
		"segment out/model.npz --cube cube.npy volume.npy -o x --count 37":          "have pixels",
		"segment out/model.npz --cube cube.npy -o x":                                "volume is missing",
		"fit cube.npy ./cube.npy -o out --force":                                    "stem",
	} {
		fail(t, line, phrase)
	}
	if !bytes.Equal(before, testkit.Must(os.ReadFile("out/model.npz"))) {
		t.Error("a command that failed changed the model")
	}

	succeed(t, "fit cube.npy -o out --size 6 --epochs 10 --force")
	if _, err := os.Stat("out/volume"); err == nil {
		t.Error("the old model's folder is left")
	}
}

func TestPickedPeaksAreReadBack(t *testing.T) {
	t.Chdir(t.TempDir())
	rng := testkit.Rand(1)
	cube := cubetest.Of(testkit.Fill(100, 600, func(pixel, c int) float64 {
		return float64(5+pixel%7)*math.Exp(-math.Pow(float64(c%200-100)/3, 2)/2) + 0.1*rng.NormFloat64()
	}), 10, 10)
	testkit.Check(cubefile.Save(t.Context(), "bare.npy", cube))
	fail(t, "fit bare.npy -o out --peaks auto", "--labels")

	testkit.Check(cubefile.Save(t.Context(), "cube.npy", cubetest.Described(cube, func(info *hyperspectral.Info) {
		for c := range info.Channels {
			info.Labels = append(info.Labels, fmt.Sprint(1000+c))
		}
	})))
	if said := succeed(t, "fit cube.npy -o out --size 4 --peaks auto"); !strings.Contains(said, "3 peaks") {
		t.Error(said)
	}
	succeed(t, "fit cube.npy -o again --size 4 --peaks out/peaks.csv")
	picked, listed := testkit.Must(somrpm.Load("out/model.npz")), testkit.Must(somrpm.Load("again/model.npz"))
	if picked.ID() != listed.ID() || !slices.Equal(picked.Info().Labels, []string{"1100", "1300", "1500"}) {
		t.Errorf("the labels are %q, and then %q", picked.Info().Labels, listed.Info().Labels)
	}
	succeed(t, "segment out/model.npz --cube cube.npy -o out")

	succeed(t, "convert cube.npy summed.npy --peaks out/peaks.csv")
	first := testkit.Must(testkit.Must(cubetest.Opener(npy.Format(), hyperspectral.Reading{})("summed.npy")).Spectrum(0, 0))
	testkit.WantClose(t, "a peak's sum", first[1], 5*3*math.Sqrt(2*math.Pi), 1.5)
}

func TestTheReportsCommandRepeatsTheRun(t *testing.T) {
	workspace(t)
	testkit.Check(cubetest.SaveMask("vector.npy", hyperspectral.NewMask(hyperspectral.Shape{2400, 1}, func(pixel int) bool { return pixel%60 < 50 })))
	succeed(t, "fit cube.npy -o first --size 5 --epochs 3 --seed 4 --mask vector.npy --pixel-size 2um --mode shuffled --lr-decay linear "+
		"--preprocess channels=0-9+12+14-19,derivative=1:5,tic --rigidity -0.5 --rigidity 1 --rotations 6 --flat-patience 3 --scheme rgb")
	first := testkit.Must(somrpm.Load("first/model.npz"))
	_, command, _ := strings.Cut(string(testkit.Must(os.ReadFile("first/report.html"))), "<pre>somrpm ")
	command, _, _ = strings.Cut(html.UnescapeString(command), "\n")
	succeed(t, command)
	again := testkit.Must(somrpm.Load("repeat/model.npz"))
	if first.Info().Mask.Has(55) || again.ID() != first.ID() || !reflect.DeepEqual(again.Recipe(), first.Recipe()) ||
		!reflect.DeepEqual(again.RPMModels, first.RPMModels) {
		t.Errorf("%s gives another model", command)
	}
}

func TestATableOfDesignPoints(t *testing.T) {
	t.Chdir(t.TempDir())
	table := "alloy;Ni;hardness\n"
	for i := range 30 {
		table += fmt.Sprintf("=A%d;%d,5;%d\n", i, i%5, 1000+10*i)
	}
	testkit.Check(os.WriteFile("designs.csv", []byte(table), 0o600))
	succeed(t, "fit designs.csv -o out --sheet --som-only --preprocess standardise")
	succeed(t, "render out/model.npz -o again --svg")
	bmu := testkit.Must(testkit.Must(somrpm.Load("out/model.npz")).BMU())
	if rows := string(testkit.Must(os.ReadFile("out/rows.csv"))); !strings.Contains(rows, fmt.Sprintf("\n7,0,'=A7,%d,", bmu[7])) {
		t.Errorf("rows.csv is %s", rows)
	}
	if planes := string(testkit.Must(os.ReadFile("again/components.svg"))); !strings.Contains(planes, ">hardness<") || !strings.Contains(planes, ">12") {
		t.Error("the planes lack their names, or their original units")
	}
}

func TestAFoldersMasksAndResultsAreNoChannels(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.Check(os.Mkdir("images", 0o700))
	for i, name := range []string{"Fe", "Ca", "Zn", "tissue_mask"} {
		picture := image.NewGray(image.Rect(0, 0, 6, 5))
		for pixel := range picture.Pix {
			picture.Pix[pixel] = uint8(1 + pixel*(i+1)%7)
		}
		testkit.Check(render.SavePNG("images/"+name+".png", picture))
	}
	succeed(t, "fit images -o images --size 3 --epochs 1")
	succeed(t, "export images/model.npz images/map.tif")
	if text := succeed(t, "info images"); !strings.Contains(text, "× 3 channels") || !strings.Contains(text, "tissue_mask.png") {
		t.Error(text)
	}
}
