package imzml_test

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/imzml"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
)

type spectrum struct {
	place       []int // x, y and perhaps z
	masses      []float64
	intensities []int32
}

type files struct {
	xml string
	ibd []byte
}

func param(accession string, value any) string {
	return fmt.Sprintf("<cvParam accession=%q name=\"\" value=\"%v\"/>\r\n", accession, value)
}

// encode gives the masses' terms through a group, and the intensities' directly.
func encode(compressed bool, spectra ...spectrum) files {
	f := files{ibd: []byte("0123456789abcdef")}
	array := func(terms string, length int, values any) string {
		data := testkit.Must(binary.Append(nil, binary.LittleEndian, values))
		if compressed {
			var b bytes.Buffer
			w := zlib.NewWriter(&b)
			testkit.Must(w.Write(data))
			testkit.Check(w.Close())
			data, terms = b.Bytes(), terms+param("MS:1000574", "")
		}
		terms += param("IMS:1000102", fmt.Sprintf("%.9e", float64(len(f.ibd)))) + param("IMS:1000103", length) + param("IMS:1000104", len(data))
		f.ibd = append(f.ibd, data...)
		return "<binaryDataArray>" + terms + "</binaryDataArray>"
	}
	var b strings.Builder
	b.WriteString("<?xml version=\"1.0\" encoding=\"UTF-8\"?><mzML><userParam name=\"M\xfcller & \xb5m\"/>" +
		param("IMS:1000080", "{30313233-3435-3637-3839-616263646566}") + param("IMS:1000042", 99) + param("IMS:1000046", 50) + param("IMS:1000047", 50) +
		`<referenceableParamGroup id="mz">` + param("MS:1000514", "") + param("MS:1000523", "") + "</referenceableParamGroup><spectrumList>")
	for _, s := range spectra {
		b.WriteString(`<spectrum defaultArrayLength="0">`)
		for axis, v := range s.place {
			b.WriteString(param(fmt.Sprint("IMS:100005", axis), v))
		}
		b.WriteString(array(`<referenceableParamGroupRef ref="mz"/>`, len(s.masses), s.masses))
		b.WriteString(array(param("MS:1000515", "")+param("MS:1000519", ""), len(s.intensities), s.intensities) + "</spectrum>")
	}
	f.xml = b.String() + "</spectrumList></mzML>"
	return f
}

func (f files) write(t *testing.T) string {
	path := testkit.WriteFile(t, "a.imzml", []byte(f.xml))
	testkit.Check(os.WriteFile(strings.TrimSuffix(path, "imzml")+"IBD", f.ibd, 0o600))
	return path
}

func TestSharedAxis(t *testing.T) {
	for base := range 2 {
		for _, depth := range []int{1, 2} {
			var spectra []spectrum
			for _, i := range testkit.Rand(1).Perm(6 * depth) {
				spectra = append(spectra, spectrum{[]int{i/depth%3 + base, i/depth/3 + base, i%depth + base}, []float64{100.5, 200}, []int32{int32(2 * i), int32(2*i + 1)}})
			}
			path := encode(base == 0, spectra...).write(t)
			cube := testkit.Must(cubetest.Opener(imzml.Format(), hyperspectral.Reading{})(strings.TrimSuffix(path, "imzml") + "IBD"))
			if cube.Mask() != nil || cube.Info().Labels[0] != "100.5" || math.Abs(cube.Info().PixelSize-50e-6) > 1e-12 {
				t.Errorf("%#v", cube.Info())
			}
			cubetest.WantCounting(t, cube, append([]int{2, 3, 2}[:1+depth], 2)...)
		}
	}
}

var ownAxes = []spectrum{
	{[]int{1, 1}, []float64{100, 100.3, 101.5, 103}, []int32{1, 2, 4, 8}},
	{[]int{3, 1}, []float64{102.9, 100}, []int32{16, 32}},
	{[]int{4, 1}, nil, nil},
}

func TestBinning(t *testing.T) {
	path := encode(true, ownAxes...).write(t)
	for _, c := range []struct {
		opts hyperspectral.Binning
		want string
	}{
		{hyperspectral.Binning{}, "[1 2 4 0 8] [32 0 0 16 0]"},
		{hyperspectral.Binning{Width: 1}, "[3 0 4 8] [32 0 0 16]"},
		{hyperspectral.Binning{Peaks: []float64{103, 100, 100.4}}, "[1 2 8] [32 0 16]"},
		{hyperspectral.Binning{Peaks: []float64{103}, PPM: 100}, "[8] [0]"},
		{hyperspectral.Binning{Bins: []hyperspectral.Bin{{Low: 0, High: 101.5}, {Low: 102, High: 103}}}, "[3 0] [32 16]"},
	} {
		cube := testkit.Must(opener(c.opts)(path))
		if got := fmt.Sprint(testkit.Must(cube.Spectrum(0, 0)), testkit.Must(cube.Spectrum(0, 2))); got != c.want {
			t.Errorf("%+v: %s, want %s", c.opts, got, c.want)
		}
		if !slices.Equal(cubetest.Kept(cube.Mask()), []bool{true, false, true, true}) {
			t.Errorf("mask %v", cubetest.Kept(cube.Mask()))
		}
		cube.Close()
	}
}

func TestBinningConservesEachSum(t *testing.T) {
	rng := testkit.Rand(1)
	spectra := []spectrum{{place: []int{1, 1}}, {place: []int{2, 1}}}
	for i := range 40_000 {
		s := &spectra[i%2]
		// Many lie exactly on the edge of a bin.
		s.masses, s.intensities = append(s.masses, float64(rng.IntN(20_000))*0.05), append(s.intensities, 1)
	}
	path := encode(false, spectra...).write(t)
	for _, opts := range []hyperspectral.Binning{{}, {Width: 0.1}, {PPM: 333}} {
		cube := testkit.Must(opener(opts)(path))
		if sum := floats.Sum(testkit.Must(cube.Spectrum(0, 1))); sum != 20_000 || opts.Width+opts.PPM == 0 && cube.Channels > 8192 {
			t.Errorf("%+v: %v has the sum %v", opts, cube, sum)
		}
		cube.Close()
	}
}

func TestWritersQuirks(t *testing.T) {
	f := encode(false, spectrum{[]int{5001, 7000}, []float64{1, 5}, []int32{1, 3}}, spectrum{[]int{5002, 7000}, []float64{1, 5}, []int32{1, 3}})
	f.xml = strings.Replace(f.xml, `value="50"`, `value="50" unitAccession="UO:0000015" unitName="micrometer"`, 1)
	cube := testkit.Must(opener(hyperspectral.Binning{Peaks: []float64{1}})(f.write(t)))
	defer cube.Close()
	if cube.String() != "1×2 pixels × 1 channels of float64; its corner is at the file's x 5001, y 7000; 75% of the intensity falls in no bin" || cube.Info().PixelSize > 51e-6 {
		t.Errorf("%v, of %v m", cube, cube.Info().PixelSize)
	}
}

func TestBadFiles(t *testing.T) {
	good := encode(false, ownAxes...)
	edited := func(old, replacement string) files {
		return files{strings.ReplaceAll(good.xml, old, replacement), good.ibd}
	}
	for phrase, f := range map[string]files{
		"truncated: spectrum 1": {good.xml, good.ibd[:len(good.ibd)-1]},
		"truncated":             {good.xml[:len(good.xml)-30], good.ibd},
		"another imzML":         edited("30313233", "ffffffff"),
		"no position":           edited("IMS:1000051", "x"),
		"no known number type":  edited("MS:1000519", "x"),
		"MS:1002312":            edited("MS:1000519", "MS:1002312"),
		"both at x 1":           encode(false, ownAxes[0], ownAxes[0]),
		"too few":               encode(false, ownAxes[0], spectrum{[]int{40_000, 40_000}, []float64{1}, []int32{1}}),
		"said to be float32":    edited("MS:1000523", "MS:1000521"),
		"m/z NaN":               encode(false, spectrum{[]int{1, 1}, []float64{math.NaN()}, []int32{1}}),
		"2 m/z values but 1":    encode(false, spectrum{[]int{1, 1}, []float64{1, 2}, []int32{1}}),
	} {
		_, err := cubetest.Opener(imzml.Format(), hyperspectral.Reading{})(f.write(t))
		testkit.WantError(t, err, "a.imzml", phrase)
	}
	_, err := opener(hyperspectral.Binning{Width: 1e-9})(good.write(t))
	testkit.WantError(t, err, "limit")
	_, err = opener(hyperspectral.Binning{Peaks: []float64{1, 2}})(good.write(t))
	testkit.WantError(t, err, "no signal")
	_, err = cubetest.Opener(imzml.Format(), hyperspectral.Reading{})(testkit.WriteFile(t, "alone.imzML", []byte(good.xml)))
	testkit.WantError(t, err, "alone.ibd", "missing")
}

func FuzzOpen(f *testing.F) {
	for _, seed := range []files{encode(true, ownAxes[:2]...), encode(false, spectrum{[]int{0, 1, 2}, []float64{1, 2}, []int32{3, 4}})} {
		f.Add(seed.xml, seed.ibd)
	}
	f.Fuzz(func(t *testing.T, xml string, ibd []byte) {
		cubetest.Survive(t, files{xml, ibd}.write(t), cubetest.Opener(imzml.Format(), hyperspectral.Reading{}), opener(hyperspectral.Binning{Width: 2}))
	})
}

func opener(binning hyperspectral.Binning) func(string) (*hyperspectral.Cube, error) {
	return cubetest.Opener(imzml.Format(), hyperspectral.Reading{Binning: binning})
}

func ExampleFormat() {
	how := hyperspectral.Reading{Binning: hyperspectral.Binning{Width: 1}}
	cube, err := imzml.Format().Open(context.Background(), "testdata/small.imzML", how)
	if err != nil {
		log.Fatal(err)
	}
	defer cube.Close()
	fmt.Println(cube, cube.Info().Labels)
	// Output: 1×4 pixels × 4 channels of float64, 3 pixels unmasked [100 101 102 103]
}
