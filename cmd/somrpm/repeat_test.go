package main

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/atomicfile"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/npyio"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/som"
	"github.com/somrpm/somrpm/study"
)

// smallStudy moves into a new directory, with two cubes and their classes in one subfolder, and a mask in another.
func smallStudy(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.Check(errors.Join(os.Mkdir("raw data", 0o777), os.Mkdir("masks", 0o777)))
	for i, name := range []string{"a", "b"} {
		const rows, cols = 12, 18
		phase := func(pixel int) int { return (pixel%cols/6 + i) % 3 }
		values := testkit.Noise(testkit.Rand(uint64(i)), rows*cols, 6)
		for pixel := range rows * cols {
			values.Set(pixel, phase(pixel), 20)
		}
		cube := cubetest.Described(cubetest.Of(values, rows, cols), func(info *hyperspectral.Info) {
			info.Labels = []string{"10", "20", "30", "40", "50", "60"}
		})
		testkit.Check(cubefile.Save(t.Context(), "raw data/"+name+".npy", cube))
		writeArray("masks/of-"+name+".npy", dtype.Int32, []int{rows, cols}, func(pixel int) float64 { return float64(1 + phase(pixel)) })
	}
	writeArray("masks/keep.npy", dtype.Bool, []int{12, 18}, func(pixel int) float64 { return npyio.Bit(pixel > 20) })
	testkit.Check(os.WriteFile("masks/peaks.txt", []byte("10\n20\n30\n50\n"), 0o600))
}

func writeArray(path string, t dtype.Type, shape []int, at func(int) float64) {
	testkit.Check(atomicfile.Write(path, func(w io.Writer) error { return npyio.Write(w, t, shape, at) }))
}

// shell runs lines of commands, as a shell would split them.
func shell(t *testing.T, script string) (stdout string, err error) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("it needs a POSIX shell")
	}
	words := testkit.Must(exec.Command("sh", "-c", `somrpm() { printf '%s\0' "$@"; echo; }`+"\n"+script).Output())
	var out, stderr bytes.Buffer
	for line := range strings.Lines(string(words)) {
		if run(t.Context(), strings.Split(strings.TrimSuffix(line, "\x00\n"), "\x00"), &out, &stderr) != 0 {
			return out.String(), fmt.Errorf("%q: %s", line, &stderr)
		}
	}
	return out.String(), nil
}

// wantRepeated runs some commands, and fails unless they make the same model and segments as a file has.
func wantRepeated(t *testing.T, path, commands string) {
	t.Helper()
	testkit.Check(os.RemoveAll(repeatDir))
	if _, err := shell(t, commands); err != nil {
		t.Fatal(err)
	}
	essence := func(path string) string {
		m := testkit.Must(somrpm.Load(path))
		text := fmt.Sprint(m.ID(), m.SOM.BMU, m.Rigidities(), testkit.Must(m.Palette(somrpm.View{})), m.Info().Labels, m.Info().PixelSize)
		if s := study.Kept(m); s != nil {
			text += fmt.Sprint(s.Names, s.Numbers, s.Colours, s.Of)
		}
		return regions.Digest(text)
	}
	if essence(repeatDir+"/model.npz") != essence(path) {
		t.Errorf("these do not repeat %s:\n%s", path, commands)
	}
}

func commandsIn(page string) string {
	_, commands, _ := strings.Cut(string(testkit.Must(os.ReadFile(page))), "<pre>")
	commands, _, _ = strings.Cut(commands, "</pre>")
	return html.UnescapeString(commands)
}

const (
	quick    = " --size 4 --epochs 3 --flat-iterations 9 --toroidal-iterations 9"
	onA, onB = " 'raw data/a.npy'", " 'raw data/b.npy'"
)

func TestTheReportsCommandsRepeatTheRun(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs whole commands")
	}
	smallStudy(t)
	for seed := range uint64(6) {
		rng := testkit.Rand(seed)
		maybe := func(flags string) string { return []string{"", flags}[rng.IntN(2)] }
		cubes, dir := onA+[]string{"", onB}[seed%2], fmt.Sprint("out", seed)
		script := []string{"somrpm fit" + cubes + " -o " + dir + quick + maybe(" --mask masks/keep.npy") + maybe(" --preprocess tic,sqrt") +
			maybe(" --peaks masks/peaks.txt") + maybe(" --pixel-size 2,3um") + maybe(" --rigidity -0.5 --rigidity 2") + fmt.Sprint(" --seed ", seed)}
		model := " " + dir + "/model.npz"
		segment := "somrpm segment" + model + " -o " + dir + " --cube"
		switch seed {
		case 0, 1:
			script = append(script, segment+cubes+" --count 2", "somrpm roi"+model+` 'segment 1' --rename "it's ink"`, segment+cubes+" --count 5",
				"somrpm roi"+model+" 'segment 4' --merge 'segment 3'", "somrpm roi"+model+" 'segment 2' --delete", segment+cubes+" --kept")
		case 2:
			script = append(script, "somrpm roi"+model+" left --rect 0,2,5,9 --type selection", "somrpm roi"+model+" right --rect 13,2,17,9",
				segment+cubes+" --classes left,right")
		case 3:
			script = append(script, segment+onB+onA+" --classes masks/of-b.npy --classes masks/of-a.npy")
		case 4:
			script = append(script, segment+cubes, "somrpm apply"+model+onB+" -o applied", "somrpm roi applied/model.npz 'segment 0' --rename x",
				"somrpm segment applied/model.npz -o applied --kept --cube"+onB)
			dir = "applied"
		}
		testkit.Must(shell(t, strings.Join(script, "\n")))
		wantRepeated(t, dir+"/model.npz", commandsIn(dir+"/report.html"))
	}
	if page := string(testkit.Must(os.ReadFile("out5/report.html"))); !strings.Contains(page, "The software was somrpm "+somrpm.Version()) ||
		!strings.Contains(succeed(t, "--version"), somrpm.Version()) {
		t.Error("the version is not given")
	}
}

func TestCommandsRepeatSegmentsOfAnAppliedModel(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs whole commands")
	}
	smallStudy(t)
	const (
		first  = "\nsomrpm segment out/model.npz -o out --cube" + onA
		apply  = "\nsomrpm apply out/model.npz" + onB + " -o applied"
		second = "\nsomrpm segment applied/model.npz -o applied --cube" + onB
	)
	for _, script := range []string{
		first + " --classes masks/of-a.npy" + apply + second + " --classes out/model.npz",
		first + " --count 3\nsomrpm roi out/model.npz 'segment 1' --rename ink" + apply +
			"\nsomrpm roi applied/model.npz ink --delete" + second + " --count 3",
	} {
		testkit.Must(shell(t, "somrpm fit"+onA+" -o out"+quick+script))
		wantRepeated(t, "applied/model.npz", commandsIn("applied/report.html"))
	}
}

func TestCommandsRepeatWhatAProgramMade(t *testing.T) {
	smallStudy(t)
	testkit.Must(shell(t, "somrpm fit"+onA+onB+" -o out --mask masks/keep.npy"+quick+"\nsomrpm roi out/model.npz gone --rect 0,3,4,9"))
	m := testkit.Must(somrpm.Load("out/model.npz"))
	cubes := testkit.Must(cubefile.Paths{"raw data/a.npy", "raw data/b.npy"}.OpenAll(t.Context(), hyperspectral.Reading{}))
	defer cubes.Close()
	testkit.Check(testkit.Must(m.RefitWithout(t.Context(), cubes, "gone", nil)).Save("refit.npz"))
	testkit.Check(testkit.Must(m.Apply(t.Context(), cubes[1], som.Options{})).Save("raw data/applied.npz"))
	repeat := func(path string) {
		_, commands, _ := strings.Cut(succeed(t, "info "+path), "again:")
		wantRepeated(t, path, commands)
	}
	repeat("refit.npz")
	t.Chdir("raw data")
	repeat("applied.npz")

	// A model of format 1 has a mask, but no record of its file.
	testkit.Check(os.WriteFile("old.npz", testkit.Contents("model-v1.npz")[0], 0o600))
	testkit.Check(os.WriteFile("phantom.npy", testkit.Contents("model-v1-cube.npy")[0], 0o600))
	if commands := succeed(t, "info old.npz"); !strings.Contains(commands, "--mask old.npz") {
		t.Error(commands)
	}
}

func TestLabelImagesGoWithTheCubesAsGiven(t *testing.T) {
	smallStudy(t)
	testkit.Must(shell(t, "somrpm fit"+onA+onB+" -o out"+quick+"\nsomrpm segment out/model.npz -o out --cube"+onB+onA+
		" --classes masks/of-b.npy --classes masks/of-a.npy"))
	for _, name := range []string{"a", "b"} {
		if !bytes.Equal(testkit.Must(os.ReadFile("out/"+name+"/segments.npy")), testkit.Must(os.ReadFile("masks/of-"+name+".npy"))) {
			t.Errorf("%s has other classes", name)
		}
	}
}
