package cubefile_test

import (
	"fmt"
	"testing"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

type reading = hyperspectral.Reading

func TestAnOpenCubeRefusesWhatItCannotMeet(t *testing.T) {
	cube := testkit.Must(cubefile.Open("../envi/testdata/small.hdr"))
	defer cube.Close()
	cube = cubetest.Described(cube, func(info *hyperspectral.Info) { info.MaskFile = "small.mask.npy" })
	otherBins := []hyperspectral.Bin{{Low: 400, High: 500}, {Low: 600, High: 700}}
	for field, how := range map[string]reading{
		"Variable":          {Variable: "X"},
		"Shape":             {Shape: []int{3, 2}},
		"Axes":              {Axes: "channel,row,col"},
		"Binning.Width":     {Binning: hyperspectral.Binning{Width: 1}},
		"Binning.PPM":       {Binning: hyperspectral.Binning{PPM: 50}},
		"Binning.Peaks":     {Binning: hyperspectral.Binning{Peaks: []float64{450}}},
		"Binning.Bins":      {Binning: hyperspectral.Binning{Bins: otherBins}},
		"Scans.Polarity":    {Scans: hyperspectral.Scans{Polarity: hyperspectral.Negative}},
		"Scans.Level":       {Scans: hyperspectral.Scans{Level: 2}},
		"Labels":            {Labels: "labels.txt"},
		"PixelHeight":       {PixelHeight: 1e-6},
		"NoSidecarMask":     {NoSidecarMask: true},
		"Variable and Axes": {Variable: "X", Axes: "row,col,channel"},
	} {
		_, err := cube.Open(t.Context(), how)
		testkit.WantError(t, err, "open already", "Reading's "+field)
		_, err = hyperspectral.Cubes{cube, cube}.OpenAll(t.Context(), how)
		testkit.WantError(t, err, "small", field)
	}

	ownBins := []hyperspectral.Bin{{Low: 400, High: 500}, {Low: 500, High: 600}}
	info := testkit.Must(cube.Open(t.Context(), reading{
		Shape: []int{2, 3}, Binning: hyperspectral.Binning{Bins: ownBins},
		LabelList: []string{"a", "b"}, PixelSize: 1, PixelHeight: 2, PixelDepth: 3,
	})).Info()
	if got := fmt.Sprint(info.Labels, info.PixelSize, info.PixelHeight, info.PixelDepth); got != "[a b] 1 2 3" {
		t.Errorf("the labels and sides are %s", got)
	}
}

func TestAnOpenCubeTakesItsOwnReading(t *testing.T) {
	for path, how := range map[string]reading{
		testkit.Path("reference/v73-matrix.mat"):   {Variable: "/X", Shape: []int{7, 9}},
		testkit.Path("reference/counting-tree.h5"): {},
		testkit.Path("cases/bands-first.npy"):      {Axes: "channel,row,col", NoSidecarMask: true},
		testkit.Path("cases/polarity.imzML"):       {Scans: hyperspectral.Scans{Polarity: hyperspectral.Negative}},
		"../imzml/testdata/small.imzML":            {Binning: hyperspectral.Binning{Width: 1}},
		"../envi/testdata/small.hdr":               {Binning: hyperspectral.Binning{Peaks: []float64{450}}},
	} {
		cube := testkit.Must(cubefile.Path(path).Open(t.Context(), how))
		defer cube.Close()
		how.Binning = hyperspectral.Binning{} // a cube records the bins, and not how they were chosen
		for _, view := range []*hyperspectral.Cube{cube, testkit.Must(cube.Repeat(t.Context(), cubetest.Steps("tic")))} {
			for _, same := range []reading{how, cube.Info().Reading} {
				if _, err := view.Open(t.Context(), same); err != nil {
					t.Errorf("%s: %v", path, err)
				}
			}
		}
	}
}

func TestATableOfPeaksGivesBinsUnlessThereIsAWidth(t *testing.T) {
	path := testkit.WriteFile(t, "peaks.csv", []byte("m/z,low,high\n39,38.5,39.25\n23,22.75,23.5\n"))
	for width, want := range map[float64]string{0: "{0 0 [] [{22.75 23 23.5 false false} {38.5 39 39.25 false false}]}", 2: "{2 0 [39 23] []}"} {
		if got := fmt.Sprint(testkit.Must(cubefile.LoadPeaks(path, hyperspectral.Binning{Width: width}))); got != want {
			t.Errorf("width %v gives %s, want %s", width, got, want)
		}
	}
}

func TestAnEmptyListOfPeaksIsRefused(t *testing.T) {
	_, err := cubefile.LoadPeaks(testkit.WriteFile(t, "peaks.csv", nil), hyperspectral.Binning{})
	testkit.WantError(t, err, "peaks.csv", "no values")
}
