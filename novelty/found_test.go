package novelty_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/som"
)

const side, channels = 48, 20

func quick(steps string) somrpm.Recipe {
	recipe := somrpm.Recipe{SOM: som.Options{Size: 6, Epochs: 8}}
	if steps != "" {
		recipe.Steps = cubetest.Steps(steps)
	}
	return recipe
}

// oneMaterial draws counts of one spectrum, under a light that may vary from pixel to pixel.
func oneMaterial(seed uint64, light func(pixel int) float64) *hyperspectral.Cube {
	rng := testkit.Rand(seed)
	return cubetest.Of(testkit.Fill(side*side, channels, func(pixel, c int) float64 {
		return distuv.Poisson{Lambda: light(pixel) * float64(1+c*c%7), Src: rng}.Rand()
	}), side, side)
}

func even(int) float64 { return 5 }

func times(gain float64, cube *hyperspectral.Cube) *hyperspectral.Cube {
	return changed(cube, func(_ int, spectrum []float64) { floats.Scale(gain, spectrum) })
}

func TestOneMaterialHasNoPlaces(t *testing.T) {
	for seed, steps := range []string{"", "tic,sqrt", "snv", "denoise,tic,sqrt"} {
		m, own := learn(t, oneMaterial(uint64(seed), even), quick(steps))
		gains := []float64{1, 0.1, 10}
		if steps == "" {
			gains = gains[:1]
		}
		for _, gain := range gains {
			fresh := apply(t, m, times(gain, oneMaterial(uint64(seed+10), even)))
			if own.Places+fresh.Places > 0 || fresh.Flagged > 0.03 || own.Brightness != nil {
				t.Errorf("%q: %v; of a fresh draw at a gain of %v, %v", steps, own, gain, fresh)
			}
			testkit.WantClose(t, "the brightness", *fresh.Brightness/gain, 1, 0.02)
		}
	}
}

func TestAGainThatMovesPixelsIsFlaggedButABrightPartIsNot(t *testing.T) {
	isBright := func(pixel int) bool { return pixel%side < side/3 }
	steps := func(pixel int) float64 { return 400 * math.Pow(0.8, float64(pixel%side/(side/3))) }
	cube := oneMaterial(1, steps)
	m, _ := learn(t, cube, quick(""))
	// At this gain the brightest third is just like the middle one.
	if inside, _ := flagged(apply(t, m, times(0.8, oneMaterial(2, steps))), isBright); inside < 0.95 {
		t.Errorf("%.2f of the pixels that moved are flagged", inside)
	}
	if found := apply(t, m, times(10, cube)); found.Flagged < 0.95 {
		t.Errorf("at ten times the gain, %v", found)
	}
	part := testkit.Must(oneMaterial(3, steps).WithMask(hyperspectral.NewMask(cube.Shape, isBright)))
	if found := apply(t, m, part); found.Flagged > 0.05 || *found.Brightness < 1.2 {
		t.Errorf("of the bright part, %v, at a brightness of %v", found, *found.Brightness)
	}
}

func TestEmptyPixelsAreFlaggedUnlessTrainingHadThem(t *testing.T) {
	isBlank := func(pixel int) bool { return pixel%side < side/4 }
	whole := oneMaterial(1, even)
	blanked := changed(whole, func(pixel int, spectrum []float64) {
		if isBlank(pixel) {
			clear(spectrum)
		}
	})
	for _, steps := range []string{"", "tic,sqrt", "snv"} {
		m, _ := learn(t, whole, quick(steps))
		found, zeros := apply(t, m, blanked), apply(t, m, times(0, whole))
		if inside, outside := flagged(found, isBlank); inside < 1 || outside > 0.02 || found.Places != 1 {
			t.Errorf("%q: of a blank ground, %v", steps, found)
		}
		if zeros.Flagged < 1 || *zeros.Brightness != 0 {
			t.Errorf("%q: of zeros, %v", steps, zeros)
		}
		if _, own := learn(t, blanked, quick(steps)); own.Flagged > 0.02 {
			t.Errorf("%q: of a blank ground that it saw, %v", steps, own)
		}
	}
}

func TestAPatchIsThePlaceWhetherOrNotTheModelSawIt(t *testing.T) {
	for seed, steps := range []string{"", "tic,sqrt", "denoise,tic,sqrt"} {
		clean, _ := learn(t, oneMaterial(uint64(seed), even), quick(steps))
		for _, width := range []int{3, 8} {
			top, left := 5+9*seed, 4*width
			inPatch := func(p int) bool { return p/side >= top && p/side < top+width && p%side >= left && p%side < left+width }
			planted := changed(oneMaterial(uint64(seed+width), even), func(pixel int, spectrum []float64) {
				if inPatch(pixel) {
					spectrum[7] += 30
				}
			})
			m, own := learn(t, planted, quick(steps))
			for i, found := range []*novelty.Map{own, apply(t, m, planted), apply(t, clean, planted)} {
				inside, _ := flagged(found, inPatch)
				if first := found.Clusters[0]; inside < 0.8 || found.Places != 1 || first.Channels[0].Channel != 7 {
					t.Errorf("%q, %d wide, case %d: %.2f of the patch is flagged; %v", steps, width, i, inside, found)
				}
			}
		}
	}
}

func TestPinesAtAnotherGain(t *testing.T) {
	pines := testkit.Must(cubefile.Open(testkit.RealData(t, "cubes/pines.npy")))
	m, _ := learn(t, pines, somrpm.Recipe{SOM: som.Options{Size: 10, Epochs: 8}})
	if found := apply(t, m, times(0.8, pines)); found.Flagged < 0.7 {
		t.Error(found)
	}
}
