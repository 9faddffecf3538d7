package somrpm_test

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/som"
)

func TestAModelsRecipeFitsItsOwnOpenCubes(t *testing.T) {
	for path, how := range map[string]hyperspectral.Reading{
		testkit.Path("reference/v73-matrix.mat"):     {Variable: "X", Shape: []int{7, 9}, PixelSize: 1e-6, PixelHeight: 2e-6},
		testkit.Path("reference/counting-tree.h5"):   {},
		testkit.Path("cases/bands-first.npy"):        {Axes: "channel,row,col", NoSidecarMask: true},
		testkit.Path("cases/polarity.imzML"):         {Scans: hyperspectral.Scans{Polarity: hyperspectral.Negative}},
		"hyperspectral/imzml/testdata/small.imzML":   {Binning: hyperspectral.Binning{Width: 1}},
		"hyperspectral/envi/testdata/small.hdr":      {Binning: hyperspectral.Binning{Peaks: []float64{450, 550}}},
		"hyperspectral/bif6/testdata/two-peaks.bif6": {Labels: testkit.WriteFile(t, "labels.txt", []byte("Na\nK\n"))},
	} {
		recipe := somrpm.Recipe{Reading: how, SOM: som.Options{Size: 2, Epochs: 2}, SOMOnly: true}
		m := testkit.Must(somrpm.Fit(t.Context(), cubefile.Path(path), recipe))
		cube := testkit.Must(cubefile.Path(path).Open(t.Context(), how))
		defer cube.Close()
		twin := cubetest.Described(cube, func(info *hyperspectral.Info) { info.Name = "twin" })
		again := testkit.Must(somrpm.Fit(t.Context(), cube, m.Recipe()))
		if !mat.Equal(again.SOM.Weights, m.SOM.Weights) {
			t.Errorf("%s: the weights differ", path)
		}
		cubes := hyperspectral.Cubes{cube, twin}
		both := testkit.Must(somrpm.FitTogether(t.Context(), cubes, m.Recipe()))
		testkit.Must(somrpm.FitTogether(t.Context(), cubes, both.Recipe()))
	}
}
