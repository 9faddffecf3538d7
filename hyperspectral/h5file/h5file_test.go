package h5file_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/h5file"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

var open = cubetest.Opener(h5file.Format(), hyperspectral.Reading{})

// CI tries many more options, through .ci/interop.py.
func TestOtherProgramsFiles(t *testing.T) { cubetest.WantCountingFiles(t, open, ".h5") }

func TestATruncatedFileIsRefused(t *testing.T) { cubetest.WantHalvesRefused(t, open, ".h5") }

func FuzzOpen(f *testing.F) {
	for _, seed := range testkit.Contents("reference/counting-*.h5") {
		f.Add(seed)
	}
	for _, path := range testkit.Must(filepath.Glob("testdata/*.*")) {
		f.Add(testkit.Must(os.ReadFile(path)))
	}
	f.Fuzz(func(t *testing.T, content []byte) { cubetest.Survive(t, testkit.WriteFile(t, "a.h5", content), open) })
}

func ExampleFormat() {
	cube, err := h5file.Format().Open(context.Background(), "../../testdata/reference/counting-fixed.h5", hyperspectral.Reading{})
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
