package cubefile_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/slicing"
	"github.com/somrpm/somrpm/internal/testkit"
)

// Each file stands for a kind that was once misread without a word.
func TestFilesThatInviteMisreading(t *testing.T) {
	type reading = hyperspectral.Reading
	for _, c := range []struct {
		name string
		how  reading
		want string // in the description, or the error
	}{
		{"truth-beside-data.mat", reading{}, "several cubes, so name one: S_GT (4×5×3 double), Y (30×20 double, given the shape 4×5)"},
		{"truth-beside-data.mat", reading{Variable: "Y", Shape: []int{4, 5}}, "4×5 pixels × 30 channels"},
		{"five-channels.npy", reading{Labels: testkit.Path("cases/labels-short.txt")}, "4 labels, but the cube has 5"},
		{"polarity.imzML", reading{}, "positive scans and negative scans"},
		{"polarity.imzML", reading{Scans: hyperspectral.Scans{Polarity: hyperspectral.Negative}}, "4 pixels unmasked negative"},
		{"pos.imzML", reading{Scans: hyperspectral.Scans{Polarity: hyperspectral.Negative}}, "no such scans"},
		{"nonsquare.imzML", reading{}, "5e-05×0.0002 m"},
		{"stage-offset.imzML", reading{}, "3×4 pixels"},
		{"mmname.imzML", reading{}, "0.0001×0.0001 m"},
		{"oldlen.imzML", reading{}, "0.0001×0.0001 m"},
		{"nd64f.hdr", reading{}, "5 pixels unmasked"},
		{"km.hdr", reading{}, "2e+03×2e+03 m"},
		{"brace.hdr", reading{}, "[1 2 3 4]"},
		{"ign.hdr", reading{}, "12 channels of float32; left out: 1 channel"},
		{"gain.hdr", reading{}, "not applied: the header's data gain values and reflectance scale factor"},
		{"fill.npy", reading{}, "pixels with no data"},
		{"nan-border.hdr", reading{}, "left out: 24 pixels with no data"},
		{"nan-band.hdr", reading{}, "bad [2]"},
		{"b_nested.bif6", reading{}, "3 channels"},
		{"sp_7000.mat", reading{}, "[0100.00000 0100.10000"},
		{"wavenumbers.mat", reading{}, "[400 401 402 403 404 405]"},
	} {
		cube, err := cubefile.Path(testkit.Path("cases/"+c.name)).Open(t.Context(), c.how)
		got := fmt.Sprint(err)
		if err == nil {
			info := testkit.Must(cube.Screen(t.Context(), hyperspectral.ScreenOptions{})).Info()
			across, down := slicing.PixelSides(info, hyperspectral.Slice{})
			got = fmt.Sprintf("%v %s %.3g×%.3g m, bad %v, %v", info, info.Polarity, across, down, info.BadChannels, info.Labels)
			cube.Close()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %.300s, want %s", c.name, got, c.want)
		}
	}
}

func TestMSLevelsAreNotMixed(t *testing.T) {
	level := func(n string) string { return `accession="MS:1000511" value="` + n + `"` }
	text := strings.NewReplacer(`accession="MS:1000130" name="positive scan" value=""`, level("1"),
		`accession="MS:1000129" name="negative scan" value=""`, level("2")).Replace(string(testkit.Contents("cases/polarity.imzML")[0]))
	path := testkit.WriteFile(t, "a.imzML", []byte(text))
	testkit.Check(os.WriteFile(strings.TrimSuffix(path, "imzML")+"ibd", testkit.Contents("cases/polarity.ibd")[0], 0o600))
	if _, err := cubefile.Open(path); !errors.Is(err, hyperspectral.ErrMixedScans) {
		t.Errorf("got %v", err)
	}
	cube := testkit.Must(cubefile.Options{Scans: hyperspectral.Scans{Level: 2}}.Open(path))
	defer cube.Close()
	if cube.Mask().Count() != 4 {
		t.Error(cube)
	}
}

func TestPeaksComeFromTheRightColumn(t *testing.T) {
	if got := testkit.Must(cubefile.LoadPeaks(testkit.Path("cases/peaks-adduct.csv"), hyperspectral.Binning{})).Peaks; !slices.Equal(got, []float64{104.107, 206.055}) {
		t.Errorf("got %v", got)
	}
	_, err := cubefile.LoadPeaks(testkit.Path("cases/peaks-pandas.csv"), hyperspectral.Binning{})
	testkit.WantError(t, err, "which of the columns")
	_, err = cubefile.LoadPeaks(testkit.WriteFile(t, "a.csv", []byte("Observed m/z,Theoretical m/z\n1.1,1.2\n2.1,2.2\n")), hyperspectral.Binning{})
	testkit.WantError(t, err, "which of the columns")
}
