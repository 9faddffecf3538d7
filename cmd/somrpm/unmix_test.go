package main

import (
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/npyfile"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

func TestUnmixingIsAppliedToTheNextSample(t *testing.T) {
	t.Chdir(t.TempDir())
	const rows, cols, channels = 12, 30, 8
	rng := testkit.Rand(1)
	fadeIn := func(pixel int) float64 { return min(max(float64(pixel%cols-12)/9, 0), 1) }
	save := func(name string, share func(pixel int) float64) {
		cube := cubetest.Of(testkit.Fill(rows*cols, channels, func(pixel, c int) float64 {
			return (1-share(pixel))*float64(1+c) + share(pixel)*float64(channels-c) + 0.01*rng.NormFloat64()
		}), rows, cols)
		cube = testkit.Must(cube.WithMask(hyperspectral.NewMask(cube.Shape, func(pixel int) bool { return pixel > 0 })))
		if err := cubefile.Save(t.Context(), name, cube); err != nil {
			t.Fatal(err)
		}
	}
	wantShares := func(dir string, share func(pixel int) float64) {
		t.Helper()
		found, shape, err := npyfile.LoadMatrix(dir + "/abundances.npy")
		if err != nil || !slices.Equal(shape, []int{rows, cols, 2}) || !math.IsNaN(found.At(0, 1)) {
			t.Fatalf("%s: shape %v, error %v, or the masked pixel has shares", dir, shape, err)
		}
		_, exported, err := cubefile.LoadLabelImage(t.Context(), dir+"/abundance-1.tif")
		for pixel := 1; pixel < rows*cols; pixel++ {
			got := found.RawRowView(pixel)
			if err != nil || !floats.EqualApprox(got, []float64{1 - share(pixel), share(pixel)}, 0.02) || exported[pixel] != got[1] {
				t.Fatalf("%s: pixel %d has %v, not %g of the second; error %v", dir, pixel, got, share(pixel), err)
			}
		}
	}
	quarter := func(int) float64 { return 0.25 }
	save("first.npy", fadeIn)
	save("next.npy", quarter)

	succeed(t, "fit first.npy -o out --size 6 --epochs 10 --som-only")
	succeed(t, "unmix out/model.npz --cube first.npy -o out")
	wantShares("out", fadeIn)
	_, spectra, err := npyfile.LoadArray("out/endmembers.npy")
	if want := []float64{1, 2, 3, 4, 5, 6, 7, 8, 8, 7, 6, 5, 4, 3, 2, 1}; err != nil || !floats.EqualApprox(spectra, want, 0.02) {
		t.Errorf("the spectra are %v; error %v", spectra, err)
	}

	succeed(t, "apply out/model.npz next.npy -o next")
	for _, file := range []string{"out/endmembers.csv", "out/endmembers.npy"} {
		_ = os.RemoveAll("mixed")
		succeed(t, "unmix next/model.npz --cube next.npy -o mixed --spectra "+file)
		wantShares("mixed", quarter)
	}
}
