package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/report"
	"github.com/somrpm/somrpm/segment"
	"github.com/somrpm/somrpm/study"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestConvertAndMaskOutSpareTheUsersFiles(t *testing.T) {
	smallStudy(t)
	const convert = "somrpm convert" + onA + " small.npy --mask masks/keep.npy"
	testkit.Must(shell(t, convert+"\n"+convert+" --crop 0,0,9,9"))
	for _, name := range []string{"small.labels.txt", "small.mask.npy"} {
		written, cube := testkit.Must(os.ReadFile(name)), testkit.Must(os.ReadFile("small.npy"))
		edited := append(bytes.Clone(written[:len(written)-1]), 0)
		testkit.Check(os.WriteFile(name, edited, 0o600))
		_, err := shell(t, convert)
		if testkit.WantError(t, err, name, "in the way"); !bytes.Equal(testkit.Must(os.ReadFile(name)), edited) || !bytes.Equal(testkit.Must(os.ReadFile("small.npy")), cube) {
			t.Errorf("%s, or its cube, was replaced", name)
		}
		testkit.Check(os.WriteFile(name, written, 0o600))
	}
	// The cube goes first and comes back last, so this is what a kill leaves.
	testkit.Check(os.Remove("small.npy"))
	if testkit.Must(shell(t, "somrpm convert"+onA+" small.npy")); exists("small.mask.npy") {
		t.Error("the old cube's mask lies beside the new one")
	}

	const draw = "somrpm roi out/model.npz r --mask-out "
	testkit.Must(shell(t, "somrpm fit"+onA+" -o out"+quick+"\n"+draw+"own.npy --rect 0,0,3,3\n"+draw+"own.npy --invert"))
	_, err := shell(t, draw+"masks/keep.npy")
	testkit.WantError(t, err, "keep.npy", "in the way")
}

func TestResultsThatAreOvertakenDoNotLookCurrent(t *testing.T) {
	smallStudy(t)
	const compare = "somrpm compare out/model.npz r -o compared --cube" + onA
	testkit.Must(shell(t, "somrpm fit"+onA+" -o out"+quick+`
somrpm roi out/model.npz r --rect 0,0,3,3 -o out
somrpm roi out/model.npz other --rect 9,0,11,3 -o out
somrpm export out/model.npz exported/map.tif
somrpm roi out/model.npz other --rename renamed
`+compare))
	if outdated := ledger.Outdated("out"); outdated != nil {
		t.Errorf("nothing is false yet, but %v", outdated)
	}
	said := testkit.Must(shell(t, "somrpm roi out/model.npz r --rect 14,0,17,3"))
	notice := func(dir string) string {
		text, _ := os.ReadFile(dir + "/OUTDATED.txt")
		_, names, _ := strings.Cut(string(text), "\n\n")
		return names
	}
	if exists("out/roi-r-mask.npy") || !exists("out/outdated/roi-r-mask.npy") || !exists("out/roi-other-mask.npy") || !exists("out/report.html") ||
		notice("exported") != "map-roi-r.tif\n" || !strings.Contains(notice("compared"), "channels.csv") || !strings.Contains(said, "in compared") {
		t.Errorf("after a redraw it says %q, and these are outdated: %v", said, ledger.Outdated("out"))
	}
	if testkit.Must(shell(t, compare)); notice("compared") != "" {
		t.Error("a new comparison is called outdated")
	}
	testkit.Must(shell(t, "somrpm fit"+onA+" -o out --force --seed 1"+quick))
	if !strings.Contains(notice("exported"), "map.tif") || !strings.Contains(notice("compared"), "channels.csv") || exists("out/roi-other-mask.npy") {
		t.Errorf("after a refit, these are outdated: %v", ledger.Outdated("out"))
	}
}

func TestCommandsSideBySideLeaveFilesThatAgreeWithTheModel(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs whole commands")
	}
	smallStudy(t)
	const segment = "somrpm segment out/model.npz -o out --cube" + onA + " --count "
	fit := "somrpm fit" + onA + " -o out" + quick + " --seed "
	testkit.Must(shell(t, fit+"0"))
	for _, lines := range [][]string{{segment + "2", segment + "3"}, {segment + "4", fit + "1"}, {segment + "2", segment + "5", fit + "2"}} {
		var commands sync.WaitGroup
		for _, line := range lines {
			commands.Go(func() {
				if _, err := shell(t, line); err != nil && !strings.Contains(err.Error(), "meanwhile") {
					t.Error(err)
				}
			})
		}
		commands.Wait()
		var written struct{ Count int }
		text, _ := os.ReadFile("out/segments.json")
		_ = json.Unmarshal(text, &written)
		page, _ := os.ReadFile("out/report.html")
		count, sentence := 0, "has not been segmented"
		if s := testkit.Must(somrpm.Load("out/model.npz")).Segmentation; s != nil {
			count = len(s.Segments)
			sentence = fmt.Sprintf("into %d segments", count)
		}
		if written.Count != count || !bytes.Contains(page, []byte(sentence)) {
			t.Errorf("after %q, the model has %d segments and the files %d", lines, count, written.Count)
		}
	}
}

func TestARefusedSegmentationChangesNothing(t *testing.T) {
	smallStudy(t)
	testkit.Must(shell(t, "somrpm fit"+onA+" -o out"+quick))
	before := testkit.Must(os.ReadFile("out/model.npz"))
	m, cubes := testkit.Must(somrpm.Load("out/model.npz")), hyperspectral.Cubes{testkit.Must(cubefile.Open("raw data/a.npy"))}
	chemistry := testkit.Must(testkit.Must(study.Segment(t.Context(), m, segment.Options{Count: 3})).Describe(t.Context(), cubes, study.DescribeOptions{}))
	// The ion images are the first thing that does not fit.
	err := report.Folder{Dir: "out", Model: "out/model.npz"}.KeepSegments(budget.ForCall(t.Context(), 0, 6000), chemistry, cubes, report.SegmentOptions{})
	if testkit.WantError(t, err, "memory"); !bytes.Equal(before, testkit.Must(os.ReadFile("out/model.npz"))) || exists("out/segments.json") {
		t.Error("the model or its folder was changed")
	}
}
