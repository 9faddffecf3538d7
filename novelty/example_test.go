package novelty_test

import (
	"context"
	"fmt"
	"log"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/som"
)

func Example() {
	ctx := context.Background()
	phantom, err := hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: 40, Cols: 60})
	if err != nil {
		log.Fatal(err)
	}
	// The model never sees the ink.
	noInk := hyperspectral.NewMask(phantom.Cube.Shape, func(pixel int) bool { return phantom.Phases[phantom.Truth[pixel]] != "ink" })
	m, err := somrpm.Fit(ctx, phantom.Cube, somrpm.Recipe{Mask: noInk, SOM: som.Options{Size: 8, Epochs: 20}})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := novelty.Learn(ctx, m, phantom.Cube); err != nil {
		log.Fatal(err)
	}
	applied, err := m.Apply(ctx, phantom.Cube, som.Options{})
	if err != nil {
		log.Fatal(err)
	}
	scores, err := novelty.Score(ctx, applied, phantom.Cube)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(phantom.Phases[phantom.Truth[scores.Clusters[0].Pixels[0]]])
	// Output: ink
}
