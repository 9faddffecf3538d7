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

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
)

const (
	channels = 120
	// The treatment multiplies one ion in the cytoplasm.
	changedChannel, change = 60, 2.5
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
		cube, err := section(uint64(i), factors, group == "treated")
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

// section returns a phantom with each channel multiplied by a factor.
func section(seed uint64, factors []float64, isTreated bool) (*hyperspectral.Cube, error) {
	phantom, err := hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: 64, Cols: 96, Channels: channels, Seed: seed})
	if err != nil {
		return nil, err
	}
	info := phantom.Cube.Info()
	values := make([]float64, info.Shape.Pixels()*channels)
	if err := phantom.Cube.ReadPixels(values, 0); err != nil {
		return nil, err
	}
	for i := range values {
		values[i] *= factors[i%channels]
		if isTreated && i%channels == changedChannel && phantom.Phases[phantom.Truth[i/channels]] == "cytoplasm" {
			values[i] *= change
		}
	}
	cube, err := hyperspectral.New(values, info.Shape[0], info.Shape[1], channels)
	if err != nil {
		return nil, err
	}
	info.Type = cube.Info().Type
	return cube.WithInfo(info)
}
