package envi_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/envi"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

const plain = "ENVI\nsamples = 3\nlines = 2\nbands = 2\ndata type = 1\ninterleave = bip\n"

var counting = []byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}

func write(t *testing.T, headerName, header, dataName string, data []byte) (headerPath, dataPath string) {
	headerPath = testkit.WriteFile(t, headerName, []byte(header))
	dataPath = filepath.Join(filepath.Dir(headerPath), dataName)
	testkit.Check(os.WriteFile(dataPath, data, 0o600))
	return headerPath, dataPath
}

func open(t *testing.T, header string, data []byte) (*hyperspectral.Cube, error) {
	path, _ := write(t, "a.hdr", header, "a.img", data)
	return cubetest.Opener(envi.Format(), hyperspectral.Reading{})(path)
}

func gzipped(data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	testkit.Must(w.Write(data))
	testkit.Check(w.Close())
	return b.Bytes()
}

func TestLayouts(t *testing.T) {
	for interleave, values := range map[string][]int16{
		"BSQ": {0, 2, 4, 6, 8, 10, 1, 3, 5, 7, 9, 11}, "bil": {0, 2, 4, 1, 3, 5, 6, 8, 10, 7, 9, 11}, "bip": {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11},
	} {
		for code, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
			header := plain + fmt.Sprintf("data type = 2\ninterleave = %s\nbyte order = %d\nheader offset = 3\n", interleave, code)
			data := testkit.Must(binary.Append([]byte("abc"), order, values))
			cubetest.WantCounting(t, testkit.Must(open(t, header, data)), 2, 3, 2)
			cubetest.WantCounting(t, testkit.Must(open(t, header+"file compression = 1", gzipped(data))), 2, 3, 2)
		}
	}
}

func TestEitherFileOfAnyPair(t *testing.T) {
	for header, data := range map[string]string{"a.hdr": "a", "b.HDR": "b.Raw", "c.dat.hdr": "c.dat", "d.1.hdr": "d.1.bil"} {
		headerPath, dataPath := write(t, header, plain, data, counting)
		cubetest.WantCounting(t, testkit.Must(cubetest.Opener(envi.Format(), hyperspectral.Reading{})(headerPath)), 2, 3, 2)
		cubetest.WantCounting(t, testkit.Must(cubetest.Opener(envi.Format(), hyperspectral.Reading{})(dataPath)), 2, 3, 2)
	}
}

var untidy = "\ufeff" + strings.ReplaceAll(plain+`; samples = 99
description = {
  made by {x},
  bands = 7}
  Wavelength   Units= Nanometers
WAVELENGTH = { 400.5
 ; a comment, here
 , 500 ,
}
map info = {UTM, 1, 1, 0, 0, 2.5, 3, 11, North, units=Km}
bbl =
{1.0, 0}
`, "\n", "\r\n")

func TestUntidyHeader(t *testing.T) {
	cube := testkit.Must(open(t, untidy, counting))
	if got := fmt.Sprint(cube.Info().Labels, cube.Info().LabelKind, cube.Info().PixelSize, cube.Info().BadChannels); got != "[400.5 500]Wavelength (Nanometers)2500 [1]" {
		t.Errorf("got %s", got)
	}
	cubetest.WantCounting(t, cube, 2, 3, 2)
}

func TestNoData(t *testing.T) {
	nan, least := float32(math.NaN()), float32(-math.MaxFloat32)
	for _, c := range []struct {
		ignore      string
		values      []float32
		masked, bad []int
	}{
		{"-9999", []float32{-9999, -9999, 1, -9999, 1, 1, 1, 1, 1, 1, 1, 1}, []int{0}, nil},
		{"0", []float32{1, 1, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1}, []int{1}, nil},
		{"-3.40282e+38", []float32{1, 1, 1, 1, least, least, 1, 1, 1, 1, 1, 1}, []int{2}, nil},
		{"NaN", []float32{nan, 1, nan, 1, nan, 1, nan, nan, nan, 1, nan, 1}, []int{3}, []int{0}},
	} {
		cube := testkit.Must(open(t, plain+"data type = 4\ndata ignore value = "+c.ignore, testkit.Must(binary.Append(nil, binary.LittleEndian, c.values))))
		for pixel := range 6 {
			if cube.Mask().Has(pixel) == slices.Contains(c.masked, pixel) || !slices.Equal(cube.Info().BadChannels, c.bad) {
				t.Errorf("%s: mask %v, bad channels %v", c.ignore, cubetest.Kept(cube.Mask()), cube.Info().BadChannels)
			}
		}
		screened := testkit.Must(cube.Screen(t.Context(), hyperspectral.ScreenOptions{}))
		if moments, err := tabular.ReadMoments(t.Context(), testkit.Must(screened.Spectra())); err != nil || math.Abs(moments.Mean[1]-1) > 1e-9 {
			t.Errorf("%s: the mean is %v, %v", c.ignore, moments.Mean, err)
		}
	}
}

func TestBadFiles(t *testing.T) {
	for more, phrase := range map[string]string{
		"lines = 3": "truncated", "bands = 1": "the file has 12", "bands = ": `no "bands"`, "samples = 2.5": "whole number", "data type = 6": "data type 6",
		"interleave = bsp": "interleave", "band names = {a,": "never close", "file compression = 1": "damaged",
		"minor frame offsets = {0, 8}": "frame offsets", "file type = TIFF": "TIFF", "bbl = {1}": "1 entries",
		"file compression = 1\nlines = 99999999": "cannot hold",
	} {
		_, err := open(t, plain+more, counting)
		testkit.WantError(t, err, "a.hdr", phrase)
	}
	damaged := gzipped(counting)
	damaged[len(damaged)-6] ^= 1
	_, err := open(t, plain+"file compression = 1", damaged)
	testkit.WantError(t, err, "checksum")
	_, err = cubetest.Opener(envi.Format(), hyperspectral.Reading{})(testkit.WriteFile(t, "alone.hdr", []byte(plain)))
	testkit.WantError(t, err, "data file is missing")
}

func FuzzOpen(f *testing.F) {
	f.Add(plain+"data ignore value = 3\npixel size = {1, 1, units=Meters}\nband names = {a, b}", counting)
	f.Add(untidy+"file compression = 1\ninterleave = bsq", gzipped(counting))
	f.Fuzz(func(t *testing.T, header string, data []byte) {
		path, _ := write(t, "a.hdr", header, "a.img", data)
		cubetest.Survive(t, path, cubetest.Opener(envi.Format(), hyperspectral.Reading{}))
	})
}

func ExampleFormat() {
	how := hyperspectral.Reading{}
	cube, err := envi.Format().Open(context.Background(), "testdata/small.hdr", how)
	if err != nil {
		log.Fatal(err)
	}
	defer cube.Close()
	fmt.Println(cube, cube.Info().Labels)
	// Output: 2×3 pixels × 2 channels of uint8, 5 pixels unmasked [450 550]
}
