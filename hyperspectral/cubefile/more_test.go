package cubefile_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

func TestPublicTIFFsHDF5AndText(t *testing.T) {
	var files map[string]struct {
		expected
		NoData any `json:"nodata"`
		First  any `json:"first_label"`
		Last   any `json:"last_label"`
	}
	testkit.Check(json.Unmarshal(testkit.Must(os.ReadFile(testkit.RealData(t, "expected-more.json"))), &files))
	for name, want := range files {
		t.Run(name, func(t *testing.T) {
			cube, err := cubefile.Open(testkit.RealData(t, name))
			if err != nil {
				t.Fatal(err)
			}
			defer cube.Close()
			info, last := cube.Info(), len(want.Shape)-1
			if !slices.Equal(append(info.Shape, info.Channels), want.Shape) {
				t.Fatalf("%v, want %v", cube, want.Shape)
			}
			for _, probe := range want.Probes {
				testkit.WantClose(t, "a value", testkit.Must(cube.Spectrum(probe.At[:last]...))[probe.At[last]], probe.Value, 0)
			}
			sum, values := 0.0, make([]float64, info.Shape.Pixels()*info.Channels)
			testkit.Check(cube.ReadPixels(values, 0))
			for _, v := range values {
				if !math.IsNaN(v) {
					sum += v
				} else if noData, isNumber := want.NoData.(float64); isNumber {
					sum += noData
				}
			}
			testkit.WantClose(t, "the sum", sum, want.Sum, 1e-9)
			for channel, label := range map[int]any{0: want.First, info.Channels - 1: want.Last} {
				if number, isNumber := label.(float64); isNumber {
					testkit.WantClose(t, "a label", testkit.Must(strconv.ParseFloat(info.Label(channel), 64))/number, 1, 1e-6)
				} else if label != nil && label != info.Label(channel) {
					t.Errorf("channel %d is %q, not %q", channel, info.Label(channel), label)
				}
			}
		})
	}
}

// Each file stands for a kind that was once refused.
func TestFilesThatInviteRefusal(t *testing.T) {
	for name, c := range map[string]struct {
		how  cubefile.Options
		want string // in the description with the first spectrum, or the error
	}{
		"hdf5_default.mat":                  {want: "2×3 pixels × 4 channels of float64 [1.5 7.5 13.5 19.5]"},
		"type-name-vs-accession.imzML":      {want: "3×4 pixels × 5 channels of float32"},
		"type-name-vs-accession-zlib.imzML": {want: "3×4 pixels × 5 channels"},
		"hy.hdr":                            {want: "2×3 pixels × 4 channels"},
		"frame.hdr":                         {want: "2×3 pixels × 4 channels"},
		"noil.hdr":                          {want: "read as bsq"},
		"object.mat":                        {cubefile.Options{Variable: "d.data"}, "2×3 pixels × 4 channels of float64 [1.5 7.5 13.5 19.5]"},
		"sp_nonbmp.mat":                     {want: "[𝛼 b c d]"},
		"trunczlib.imzML":                   {want: "2×3 pixels × 3 channels"},
		"bands-first.npy":                   {cubefile.Options{Axes: "channel,row,col"}, "10×12 pixels × 6 channels"},
		"esri.hdr":                          {want: "ESRI header, not an ENVI one: convert"},
		"oct_text.mat":                      {want: "Octave's own text or binary format, not a MAT-file: save with -v7"},
	} {
		cube, err := c.how.Open(testkit.Path("cases/" + name))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(cube, " ", cubetest.Values(cube)[:cube.Channels], cube.Info().Labels)
			cube.Close()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %.300s, want %s", name, got, c.want)
		}
	}
	values := func(name string) []float64 {
		cube := testkit.Must(cubefile.Open(testkit.Path("cases/" + name)))
		defer cube.Close()
		return cubetest.Values(cube)
	}
	if framed := values("frame.hdr"); !slices.Equal(framed, values("noil.hdr")) || floats.Sum(framed) != 24*25/2 {
		t.Errorf("with frames, the values are %v, and without %v", framed, values("noil.hdr"))
	}
	if !slices.Equal(values("type-name-vs-accession.imzML"), values("type-name-vs-accession-zlib.imzML")) {
		t.Error("compression changes the type")
	}
	for name, want := range map[string]int{"peaks-newline.csv": 4, "peaks-cp1252.csv": 2} {
		if peaks, err := cubefile.LoadPeaks(testkit.Path("cases/"+name), hyperspectral.Binning{}); len(peaks.Peaks) != want {
			t.Errorf("%s: got %v, %v", name, peaks, err)
		}
	}
}
