// Replicates makes up a study of four control and four treated sections, in two batches, for docs/study.md.
// It writes them and their design into out/replicates, or into the folder that it is given.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
)

const (
	channels = 120
	// The treatment multiplies one ion in the cytoplasm.
	change = 2.5
	// These are standard deviations of logarithms: of each ion between batches and between animals, and of the gain.
	batchSpread, animalSpread, gainSpread = 0.3, 0.15, 0.3
)

func main() {
	dir := filepath.Join("out", "replicates")
	if len(os.Args) > 1 {
		dir = os.Args[1]
	}
	if err := run(context.Background(), dir); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	rng, design := rand.New(rand.NewPCG(1, 1)), "sample,group,batch\n"
	var batches [2][channels]float64
	for c := range channels {
		batches[1][c] = batchSpread * rng.NormFloat64()
	}
	for i := range 8 {
		name, group, batch := fmt.Sprint("s", i+1), []string{"control", "treated"}[i/4], i%2
		gain, factors := gainSpread*rng.NormFloat64(), make([]float64, channels)
		for c := range factors {
			factors[c] = math.Exp(gain + batches[batch][c] + animalSpread*rng.NormFloat64())
		}
		cube, err := section(rng, factors, group == "treated")
		if err != nil {
			return err
		}
		if err := cubefile.Save(ctx, filepath.Join(dir, name+".npy"), cube); err != nil {
			return err
		}
		design += fmt.Sprintf("%s,%s,day %d\n", name, group, batch+1)
	}
	return os.WriteFile(filepath.Join(dir, "design.csv"), []byte(design), 0o666)
}

// section returns a phantom of a random width, in which each channel's expected counts are multiplied by a factor.
func section(rng *rand.Rand, factors []float64, isTreated bool) (*hyperspectral.Cube, error) {
	phantom, err := hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: 64, Cols: 80 + rng.IntN(24)})
	if err != nil {
		return nil, err
	}
	if cytoplasm := slices.Index(phantom.Phases, "cytoplasm"); isTreated {
		phantom.Pure.RawRowView(cytoplasm)[phantom.Markers[cytoplasm][0]] *= change
	}
	var values []float64
	for _, phase := range phantom.Truth {
		for c, factor := range factors {
			values = append(values, distuv.Poisson{Lambda: factor * phantom.Pure.At(phase, c), Src: rng}.Rand())
		}
	}
	info := phantom.Cube.Info()
	cube, err := hyperspectral.New(values, info.Shape[0], info.Shape[1], channels)
	if err != nil {
		return nil, err
	}
	info.Type = cube.Info().Type
	return cube.WithInfo(info)
}
