package matfile_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"testing"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/matfile"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

var shaped = cubetest.Opener(matfile.Format(), hyperspectral.Reading{Shape: []int{7, 9}})

func TestReadsWhatSciPyAndH5pyWrite(t *testing.T) {
	const names, masses = "H+ CH₃ Na+ K+", "1.5 15 23 39.25"
	for name, labels := range map[string]string{
		"v4-matrix": masses, "v6": masses, "v6-pixels-first": names, "v7-struct": names,
		"v73": masses, "v73-chunked": names, "v73-matrix": "",
	} {
		path := testkit.Path("reference/" + name + ".mat")
		cube, err := cubetest.Opener(matfile.Format(), hyperspectral.Reading{})(path)
		if strings.Contains(name, "matrix") || strings.Contains(name, "pixels") {
			testkit.WantError(t, err, name, "63", "shape is given")
			cube, err = shaped(path)
		}
		if cubetest.WantCounting(t, testkit.Must(cube, err), 7, 9, 4); strings.Join(cube.Info().Labels, " ") != labels {
			t.Errorf("%s: labels %q", name, cube.Info().Labels)
		}
	}
}

func TestUnknownVariableListsTheOthers(t *testing.T) {
	_, err := cubetest.Opener(matfile.Format(), hyperspectral.Reading{Variable: "Y"})(testkit.Path("reference/v7-struct.mat"))
	testkit.WantError(t, err, `"Y"`, "data.inner.X (7×9×4 uint16)", "data.after (1×1 complex double)", "flags (7×9×4 logical)")
}

func TestTruncatedFilesAreNeverReadInPart(t *testing.T) {
	for _, whole := range testkit.Contents("reference/*.mat") {
		for n := 1; n < len(whole); n += 1 + len(whole)/50 {
			// A cut between two variables leaves a sound file.
			if cube, err := shaped(testkit.WriteFile(t, "cut.mat", whole[:n])); err == nil {
				cubetest.WantCounting(t, cube, 7, 9, 4)
			} else if !errors.Is(err, hyperspectral.ErrMalformed) && !strings.Contains(err.Error(), "it has no cube") {
				t.Errorf("cut at %d of %d: %v", n, len(whole), err)
			}
		}
	}
}

func TestDamagedChunkIsNoticed(t *testing.T) {
	for _, name := range []string{"v73-chunked", "v73-matrix"} {
		file := testkit.Contents("reference/" + name + ".mat")[0]
		file[bytes.Index(file, []byte{0x78, 0x5e})+6] ^= 4
		_, err := shaped(testkit.WriteFile(t, "a.mat", file))
		testkit.WantError(t, err, "chunk is damaged")
	}
}

func FuzzOpen(f *testing.F) {
	for _, seed := range testkit.Contents("reference/*.mat") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		cubetest.Survive(t, testkit.WriteFile(t, "a.mat", content), cubetest.Opener(matfile.Format(), hyperspectral.Reading{}), shaped)
	})
}

func TestAStringArrayGivesLabels(t *testing.T) {
	for _, name := range []string{"strings-v7.mat", "strings-v7.3.mat"} {
		cube := testkit.Must(cubetest.Opener(matfile.Format(), hyperspectral.Reading{})(testkit.Path("reference/" + name)))
		if labels := cube.Info().Labels; !slices.Equal(labels, []string{"Na+", "α-pinene", "", "C6H5"}) {
			t.Errorf("%s: the labels are %q", name, labels)
		}
	}
}

func ExampleFormat() {
	how := hyperspectral.Reading{Variable: "X", Shape: []int{7, 9}}
	cube, err := matfile.Format().Open(context.Background(), "../../testdata/reference/v73-matrix.mat", how)
	if err != nil {
		log.Fatal(err)
	}
	defer cube.Close()
	fmt.Println(cube)
	// Output: 7×9 pixels × 4 channels of uint16
}
