package imzml_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/som"
)

// A run is a square image of centroids. Its masses are off by an offset, a drift down the image, and a scatter, in ppm.
type run struct {
	peaks                  []float64
	side, strays           int
	offset, drift, scatter float64
}

func (r run) shiftAt(pixel int) float64 {
	return r.offset + r.drift*(float64(pixel)/float64(r.side*r.side-1)-0.5)
}

// intensity is what a peak has in a pixel. The left half lacks some peaks, and the right half others.
func (r run) intensity(pixel, peak int) int32 {
	if half := 2 * (pixel % r.side) / r.side; peak%5 == half {
		return 0
	}
	return int32(100 + 7*peak + pixel*(peak+3)%11)
}

func (r run) write(t testing.TB, name string, rng *rand.Rand) string {
	var spectra []spectrum
	for pixel := range r.side * r.side {
		s := spectrum{place: []int{1 + pixel%r.side, 1 + pixel/r.side}}
		for peak, mass := range r.peaks {
			if v := r.intensity(pixel, peak); v > 0 {
				ppm := r.shiftAt(pixel) + r.scatter*rng.NormFloat64()
				s.masses, s.intensities = append(s.masses, mass*(1+1e-6*ppm)), append(s.intensities, v)
			}
		}
		for range r.strays {
			mass := 200 + 800*rng.Float64()
			at, _ := slices.BinarySearch(s.masses, mass)
			s.masses, s.intensities = slices.Insert(s.masses, at, mass), slices.Insert(s.intensities, at, 1)
		}
		spectra = append(spectra, s)
	}
	return writeAs(t, name, spectra)
}

func writeAs(t testing.TB, name string, spectra []spectrum) string {
	f, stem := encode(false, spectra...), filepath.Join(t.TempDir(), name)
	testkit.Check(os.WriteFile(stem+".ibd", f.ibd, 0o600))
	testkit.Check(os.WriteFile(stem+".imzML", []byte(f.xml), 0o600))
	return stem + ".imzML"
}

// somePeaks are well apart, but for every tenth, which follows the one before by a gap in ppm.
func somePeaks(rng *rand.Rand, count int, gap float64) (peaks []float64) {
	for i := range count {
		mass := 200 + 800*(float64(i)+0.6*rng.Float64())/float64(count)
		if i%10 == 9 || i%30 == 1 {
			mass = peaks[i-1] * (1 + 1e-6*gap)
		}
		peaks = append(peaks, mass)
	}
	return peaks
}

func openAll(t *testing.T, how hyperspectral.Reading, paths ...string) hyperspectral.Cubes {
	cubes := testkit.Must(cubefile.Paths(paths).OpenAll(t.Context(), how))
	t.Cleanup(func() { cubes.Close() })
	testkit.Check(cubes.Check())
	return cubes
}

// wantPeaks checks that a cube has a channel for each of a run's peaks, which holds nearly all that it should.
func wantPeaks(t *testing.T, cube *hyperspectral.Cube, r run) {
	t.Helper()
	if cube.Channels != len(r.peaks) {
		t.Fatalf("%v has not %d channels", cube, len(r.peaks))
	}
	wrong, values := 0, cubetest.Values(cube)
	for i, v := range values {
		if math.Abs(v-float64(r.intensity(i/cube.Channels, i%cube.Channels))) > 1 { // a stray adds 1
			wrong++
		}
	}
	if 500*wrong > len(values) {
		t.Errorf("%v: %d of %d values are wrong", cube, wrong, len(values))
	}
}

func TestRunsShareTheirPeaks(t *testing.T) {
	for seed := range uint64(12) {
		rng := testkit.Rand(seed)
		scatter := []float64{1, 1, 0, 1, 5, 25}[seed%6]
		a := run{peaks: somePeaks(rng, 12+rng.IntN(150), 8*max(scatter, 1)), side: 8 + rng.IntN(8), scatter: scatter}
		b := a
		a.drift, b.drift, b.offset, b.side = 10*rng.Float64(), -10, []float64{20, -20, 6, -13}[seed%4], 6+rng.IntN(10)
		how := hyperspectral.Reading{}
		if seed%2 == 1 {
			a.strays, b.strays = 40, 40
		}
		paths := cubefile.Paths{a.write(t, "a", rng), b.write(t, "b", rng)}
		if a.strays > 0 {
			how.Binning.Bins = testkit.Must(paths.PickPeaks(t.Context(), how)).Bins()
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			cubes := openAll(t, how, paths...)
			for i, r := range []run{a, b} {
				wantPeaks(t, cubes[i], r)
				var squares float64
				shift := cubes[i].Info().MassShift
				for pixel, ppm := range shift.Pixels {
					squares += math.Pow(ppm-r.shiftAt(pixel), 2)
				}
				within := 0.2 + 0.7*scatter
				if rms := math.Sqrt(squares / float64(len(shift.Pixels))); rms > within || math.Abs(shift.PPM-r.offset) > within {
					t.Errorf("%v is off by %.2f ppm, and its offset is %v", cubes[i], rms, r.offset)
				}
			}
		})
	}
}

func TestStraysAreKeptWithoutBecomingPeaks(t *testing.T) {
	rng := testkit.Rand(1)
	for _, peaks := range []int{0, 40} {
		r := run{peaks: somePeaks(rng, peaks, 8), side: 12, strays: 150, drift: 10, scatter: 1}
		cube := openAll(t, hyperspectral.Reading{}, r.write(t, "a", rng))[0]
		info := cube.Info()
		testkit.Check(info.Reading.Binning.Check())
		if cube.Channels > 8192 || (info.MassShift != nil) != (peaks > 0) {
			t.Errorf("with %d peaks, it is %v", peaks, cube)
		}
		for pixel := range r.side * r.side {
			want := float64(r.strays)
			for peak := range peaks {
				want += float64(r.intensity(pixel, peak))
			}
			if sum := floats.Sum(testkit.Must(cube.Spectrum(pixel/r.side, pixel%r.side))); sum != want {
				t.Fatalf("pixel %d sums to %v, not %v", pixel, sum, want)
			}
		}
	}
}

func TestShiftingTheMassesChangesNoPixel(t *testing.T) {
	for seed := range uint64(3) {
		rng := testkit.Rand(seed)
		steady := run{peaks: somePeaks(rng, 40, 40), side: 8, scatter: 1}
		shifted := steady
		shifted.offset, shifted.drift = 40*rng.Float64()-20, 10*rng.Float64()
		paths := []string{steady.write(t, "a", rng), shifted.write(t, "b", rng)}
		recipe := somrpm.Recipe{SOMOnly: true, SOM: som.Options{Size: 4}}
		m := testkit.Must(somrpm.Fit(t.Context(), cubefile.Path(paths[0]), recipe))
		refitted := testkit.Must(somrpm.Fit(t.Context(), cubefile.Path(paths[1]), recipe))

		saved := filepath.Join(t.TempDir(), "model.npz")
		testkit.Check(m.Save(saved))
		m = testkit.Must(somrpm.Load(saved))
		testkit.Must(m.OwnCube(t.Context(), openAll(t, m.Info().Reading, paths[0])[0]))
		applied := testkit.Must(m.Apply(t.Context(), openAll(t, hyperspectral.Reading{}, paths[1])[0], som.Options{}))
		if !slices.Equal(refitted.SOM.BMU, m.SOM.BMU) || !slices.Equal(applied.SOM.BMU, m.SOM.BMU) {
			t.Errorf("seed %d: a shift of %.1f ppm moves pixels to other neurons", seed, shifted.offset)
		}
		testkit.WantClose(t, "the shift", applied.Info().MassShift.PPM, shifted.offset, 0.7)
	}
}

func TestBinsWithoutAnchorsShiftNothing(t *testing.T) {
	rng := testkit.Rand(1)
	r := run{peaks: somePeaks(rng, 20, 40), side: 4, scatter: 1}
	bins := openAll(t, hyperspectral.Reading{}, r.write(t, "a", rng))[0].Info().Reading.Binning.Bins
	for i := range bins {
		bins[i].Anchor = false
	}
	r.offset = 12
	cube := openAll(t, hyperspectral.Reading{Binning: hyperspectral.Binning{Bins: bins}}, r.write(t, "b", rng))[0]
	if info := cube.Info(); info.MassShift != nil || len(info.Notes) != 1 {
		t.Errorf("it is %v", cube)
	}
}

func TestTablesOfPeaksAreAlignedToo(t *testing.T) {
	rng := testkit.Rand(1)
	peaks := somePeaks(rng, 30, 20)
	var paths []string
	for i, offset := range []float64{0, 15} {
		s := spectrum{place: []int{1, 1}}
		for peak, mass := range peaks[i:] { // the second lacks one
			s.masses = append(s.masses, mass*(1+1e-6*(offset+rng.NormFloat64())))
			s.intensities = append(s.intensities, int32(1+i+peak))
		}
		paths = append(paths, writeAs(t, fmt.Sprint(i), []spectrum{s, {[]int{2, 1}, s.masses, s.intensities}}))
	}
	cubes := openAll(t, hyperspectral.Reading{}, paths...)
	first, second := testkit.Must(cubes[0].Spectrum(0, 1)), testkit.Must(cubes[1].Spectrum(0, 1))
	if len(first) != len(peaks) || second[0] != 0 || !slices.Equal(first[1:], second[1:]) {
		t.Errorf("the spectra are %v and %v", first, second)
	}
}

func TestProfilesOnGridsOfTheirOwnAreShared(t *testing.T) {
	var spectra []spectrum
	for x := range 6 {
		s, step := spectrum{place: []int{x + 1, 1}}, 0.02+0.001*float64(x)
		for mass := 500 + 0.003*float64(x); mass < 520; mass += step {
			s.masses, s.intensities = append(s.masses, mass), append(s.intensities, int32(math.Round(1e5*step)))
		}
		spectra = append(spectra, s)
	}
	cube := openAll(t, hyperspectral.Reading{}, writeAs(t, "a", spectra))[0]
	bins := cube.Info().Reading.Binning.Bins
	for x, s := range spectra {
		got := testkit.Must(cube.Spectrum(0, x))
		testkit.WantClose(t, "the sum", floats.Sum(got), float64(len(s.masses))*float64(s.intensities[0]), 1e-6)
		for c := 2; c < len(got)-2; c++ {
			testkit.WantClose(t, "a flat profile", got[c]/(bins[c].High-bins[c].Low), 1e5, 1e-3)
		}
	}
}

// The model was fitted to the pair by the version that wrote format 2, whose default bins were fixed.
func TestAModelWithFixedBinsKnowsItsFiles(t *testing.T) {
	m := testkit.Must(somrpm.Load("testdata/runs-format2.npz"))
	cubes := openAll(t, hyperspectral.Reading{}, "testdata/run-a.imzML", "testdata/run-b.imzML")
	if cubes[0].Channels != 30 || m.Info().Channels <= 30 {
		t.Fatalf("the cube is %v, and the model's %v", cubes[0], m.Info())
	}
	testkit.WantClose(t, "the offset", cubes[1].Info().MassShift.PPM, 6, 0.05)
	testkit.Must(m.Bind(t.Context(), cubes...))
	applied := testkit.Must(m.Apply(t.Context(), cubes[1], som.Options{}))
	if !slices.Equal(applied.SOM.BMU, m.SOM.BMU[len(applied.SOM.BMU):]) {
		t.Error("its own pixels have other neurons")
	}
}
