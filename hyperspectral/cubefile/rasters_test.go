package cubefile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/testkit"
)

func allValues(cube *hyperspectral.Cube) []float64 {
	values := make([]float64, cube.Shape.Pixels()*cube.Channels)
	testkit.Check(cube.ReadPixels(values, 0))
	return values
}

func TestRastersThatHoldOneCube(t *testing.T) {
	truth := testkit.Must(cubefile.Open(testkit.Path("cases/rasters-truth.npy")))
	defer truth.Close()
	for name, how := range map[string]cubefile.Options{
		"tifffile_yxc.tif": {}, "tifffile_default.tif": {Axes: "row,col,channel"}, "tifffile_truncated.tif": {},
		"tifffile_two_series.tif": {Variable: "0"}, "ome_pos0.ome.tif": {}, "ome_per_channel": {}, "codex.qptiff": {},
	} {
		cube := testkit.Must(how.Open(testkit.Path("cases/" + name)))
		if !slices.Equal(cube.Shape, truth.Shape) || !slices.Equal(allValues(cube), allValues(truth)) {
			t.Errorf("%s: got %v, %v", name, cube, allValues(cube)[:10])
		}
		cube.Close()
	}
}

func TestWhatRastersState(t *testing.T) {
	for name, want := range map[string]string{
		"tifffile_default.tif":        "6 with the axes channel,row,col, or 5 with the axes row,col,channel",
		"tifffile_two_series.tif":     "several cubes",
		"ome_per_channel/ch1.ome.tif": "open their folder",
		"ome_per_channel":             "[M0 M1 M2 M3 M4]",
		"codex.qptiff":                "[DAPI CD3",
		"geotiff_alpha.tif":           "5 channels of uint16, 48 pixels unmasked",
		"geotiff_auxxml_nodata.tif":   "48 pixels unmasked",
		"geotiff11_feet.tif":          "size 0,",
		"mercator.tif":                "size 15,",
		"imagej_signed.tif":           "from -200 to 374",
		"worldfile.tif":               "size 30, [] &{[499940 30 0 4.00018e+06 0 -30]",
		"envi_gda94.hdr":              "3072 0 1 28355]",
	} {
		cube, err := cubefile.Open(testkit.Path("cases/" + name))
		got := fmt.Sprint(err)
		if err == nil {
			info, values := cube.Info(), allValues(cube)
			got = fmt.Sprintf("%v from %v to %v, size %.3g, %v %v",
				info, slices.Min(values), slices.Max(values), info.PixelSize, info.Labels, info.Georeference)
			cube.Close()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %.400s, want %s", name, got, want)
		}
	}
	_, err := cubefile.Options{Variable: "1"}.Open(testkit.Path("cases/ome_pos0.ome.tif"))
	testkit.WantError(t, err, `open "ome_pos1.ome.tif"`)
}

func TestAWorldFileAloneGivesAPlaceButNoSize(t *testing.T) {
	path := testkit.WriteFile(t, "a.tif", testkit.Contents("cases/worldfile.tif")[0])
	testkit.Check(os.WriteFile(strings.TrimSuffix(path, "tif")+"tfw", testkit.Contents("cases/worldfile.tfw")[0], 0o600))
	info := testkit.Must(cubefile.Path(path).Describe(t.Context(), hyperspectral.Reading{}))
	if info.PixelSize != 0 || info.Georeference.Transform != [6]float64{499940, 30, 0, 4000180, 0, -30} {
		t.Errorf("got %v at %v", info.PixelSize, info.Georeference)
	}
}

func TestENVIValuesAreFoundByStemAndSize(t *testing.T) {
	header := testkit.WriteFile(t, "a.hdr", []byte("ENVI\nsamples = 7\nlines = 5\nbands = 3\ndata type = 1\n"))
	write := func(name, start string, size int) {
		content := start + strings.Repeat("\x00", size-len(start))
		testkit.Check(os.WriteFile(filepath.Join(filepath.Dir(header), name), []byte(content), 0o600))
	}
	write("a.sta", "", 20)
	write("a.png", "\x89PNG", 106)
	_, err := cubefile.Open(header)
	testkit.WantError(t, err, "data file is missing", "another format")

	write("a.log", "\x01", 107)
	write("a.envi", "\x07", 105)
	cube := testkit.Must(cubefile.Open(header))
	defer cube.Close()
	if got := allValues(cube)[0]; got != 7 {
		t.Errorf("got %v", got)
	}

	write("a.copy", "", 105)
	_, err = cubefile.Open(header)
	testkit.WantError(t, err, "several files")
}
