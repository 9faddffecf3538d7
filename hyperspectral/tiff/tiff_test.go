package tiff_test

import (
	"context"
	"fmt"
	"log"
	"testing"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/tiff"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

var open = cubetest.Opener(tiff.Format(), hyperspectral.Reading{})

// CI tries many more options, through .ci/interop.py.
func TestOtherProgramsFiles(t *testing.T) { cubetest.WantCountingFiles(t, open, ".tif") }

func TestATruncatedFileIsRefused(t *testing.T) { cubetest.WantHalvesRefused(t, open, ".tif") }

func FuzzOpen(f *testing.F) {
	for _, seed := range testkit.Contents("reference/counting-*.tif") {
		f.Add(seed)
	}
	for _, seed := range testkit.Contents("cases/*.tif") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content []byte) { cubetest.Survive(t, testkit.WriteFile(t, "a.tif", content), open) })
}

func ExampleFormat() {
	cube, err := tiff.Format().Open(context.Background(), "../../testdata/reference/counting-pages.tif", hyperspectral.Reading{})
	if err != nil {
		log.Fatal(err)
	}
	defer cube.Close()
	fmt.Println(cube.Shape, cube.Channels)
	fmt.Println(cube.Spectrum(1, 2))
	// Output:
	// 5×6 4
	// [32 33 34 35] <nil>
}
