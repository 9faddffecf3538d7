package somrpm_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/internal/testkit/cubetest"
	"github.com/somrpm/somrpm/som"
)

// halvesOn has one band in its upper half, and another in its lower.
func halvesOn(name string, first, step float64) *hyperspectral.Cube {
	const channels = 41
	values := testkit.Fill(36, channels, func(pixel, c int) float64 {
		return 1 + 10*math.Exp(-math.Pow((first+step*float64(c)-110-float64(pixel/18*15))/3, 2))
	})
	return cubetest.Described(testkit.Must(hyperspectral.FromMatrix(values, 6, 6)), func(info *hyperspectral.Info) {
		info.Name = name
		for c := range channels {
			info.Labels = append(info.Labels, fmt.Sprint(first+step*float64(c)))
		}
	})
}

func TestCubesOnOtherAxesAreFittedAppliedAndKnownAgain(t *testing.T) {
	cubes := hyperspectral.Cubes{halvesOn("a", 100, 1), halvesOn("b", 140, -1), halvesOn("c", 100.4, 1)}
	m := testkit.Must(somrpm.FitTogether(t.Context(), cubes, somrpm.Recipe{SOMOnly: true, SOM: som.Options{Size: 4}}))
	path := filepath.Join(t.TempDir(), "model.npz")
	testkit.Check(m.Save(path))
	m = testkit.Must(somrpm.Load(path))
	testkit.Must(m.Bind(t.Context(), cubes...))
	if !slices.Equal(m.SOM.BMU[:36], m.SOM.BMU[36:72]) {
		t.Error("the reversed cube has other neurons")
	}
	for i, cube := range cubes {
		applied := testkit.Must(m.Apply(t.Context(), cube, som.Options{}))
		testkit.Must(applied.OwnCube(t.Context(), cube))
		if !slices.Equal(applied.SOM.BMU, m.SOM.BMU[36*i:][:36]) {
			t.Errorf("%v has other neurons when the model is applied", cube)
		}
	}
}
