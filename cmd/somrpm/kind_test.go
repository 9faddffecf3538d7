package main

import (
	"os"
	"strings"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/kinds"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

func TestAKindSetsTheStepsAndNamesTheAxis(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.Check(cubefile.Save(t.Context(), "bare.npy", cubetest.Of(testkit.Counts(testkit.Rand(1), 120, 4), 10, 12)))
	testkit.Check(os.WriteFile("labels.txt", []byte("10\n20\n30\n40\n"), 0o666))
	for flags, want := range map[string][2]string{
		"--kind maldi": {"tic,sqrt", ""},
		"--kind raman --labels labels.txt --preprocess sqrt": {"sqrt", "Raman shift (1/cm)"},
		"--kind reflectance --labels labels.txt --axis µm":   {"standardise", "µm"},
	} {
		succeed(t, "fit bare.npy -o out --size 3 --epochs 2 --som-only "+flags)
		m := testkit.Must(somrpm.Load("out/model.npz"))
		if got := [2]string{steplist.Text(m.Steps()), m.Info().LabelKind}; got != want {
			t.Errorf("%s gave %q", flags, got)
		}
	}
	said := succeed(t, "fit bare.npy -o out --size 3 --epochs 2 --som-only --labels labels.txt --axis m/z")
	if !strings.Contains(said, "try --kind sims or maldi") || !strings.Contains(succeed(t, "info out/model.npz"), "--axis m/z") {
		t.Errorf("no kind was suggested, or the axis is not repeated: %s", said)
	}
	fail(t, "fit bare.npy -o out --kind nmr", "choose from sims")
	for _, kind := range kinds.All() {
		testkit.Must(somrpm.Recommended(kind.Name))
	}
}

func TestTheHelpOfFitHasEachFlagOnce(t *testing.T) {
	help := succeed(t, "fit --help")
	for _, name := range []string{"kind", "toroidal-rate", "threads", "memory", "rigidity"} {
		if n := strings.Count(help, "      --"+name+" "); n != 1 {
			t.Errorf("--%s is listed %d times", name, n)
		}
	}
}
