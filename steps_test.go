package somrpm_test

import (
	"slices"
	"testing"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/internal/testkit"
	"github.com/somrpm/somrpm/som"
)

// The cubes have falling, uneven labels, a dead channel and nearly empty rows. The files must never be rewritten.
func TestStepsOfVersion2KeepTheirNumbers(t *testing.T) {
	for _, name := range []string{"derivative", "baseline", "denoise", "denoise-together"} {
		m := testkit.Must(decode(encode(testkit.Must(decode(testkit.Contents("steps-v2/" + name + ".npz")[0])))))
		distances := m.SOM.Distances
		for _, image := range m.Images() {
			file := cubefile.Path(testkit.Path("steps-v2/" + image.Info().Name))
			cube := testkit.Must(file.Open(t.Context(), hyperspectral.Reading{}))
			applied := testkit.Must(m.Apply(t.Context(), cube, som.Options{}))
			testkit.Check(cube.Close())
			if !slices.Equal(testkit.Must(applied.BMU()), image.BMU()) {
				t.Errorf("%s gives %s other neurons", name, image.Name())
			}
			samples := len(applied.SOM.Distances)
			testkit.WantAllNear(t, name+": the distances", applied.SOM.Distances, distances[:samples], 1e-5)
			distances = distances[samples:]
		}
	}
}
