package somrpm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
)

func Example() {
	ctx := context.Background()
	phantom, err := hyperspectral.NewPhantom(hyperspectral.PhantomOptions{})
	if err != nil {
		log.Fatal(err)
	}

	var m somrpm.SOMRPMModel
	if err := m.FitSOM(ctx, phantom.Cube, som.Options{Size: 10, Epochs: 50}); err != nil {
		log.Fatal(err)
	}
	for _, rigidity := range []float64{0, 2} {
		if err := m.FitRPM(ctx, rpm.Options{Rigidity: rigidity}); err != nil {
			log.Fatal(err)
		}
	}
	picture, err := m.SimilarityMap(somrpm.View{Rigidity: somrpm.Rigidity(2)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(picture.Bounds())
	// Output: (0,0)-(192,128)
}

func ExampleSOMRPMModel() {
	ctx := context.Background()
	phantom, err := hyperspectral.NewPhantom(hyperspectral.PhantomOptions{Rows: 40, Cols: 60})
	if err != nil {
		log.Fatal(err)
	}
	spectra, err := phantom.Cube.Spectra()
	if err != nil {
		log.Fatal(err)
	}
	trained, err := som.Train(ctx, spectra, som.Options{Size: 6, Epochs: 20})
	if err != nil {
		log.Fatal(err)
	}
	composed := &somrpm.SOMRPMModel{SOM: trained, RPMModels: map[float64]*rpm.Model{}}
	for _, rigidity := range []float64{0, 2} {
		opts := rpm.Options{Rigidity: rigidity, Start: trained.Lattice.Layout()}
		if composed.RPMModels[rigidity], err = rpm.Fit(ctx, trained.Weights, opts); err != nil {
			log.Fatal(err)
		}
	}
	m, err := composed.Apply(ctx, phantom.Cube, som.Options{})
	if err != nil {
		log.Fatal(err)
	}
	picture, err := m.SimilarityMap(somrpm.View{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(picture.Bounds(), m.Rigidities())
	// Output: (0,0)-(60,40) [0 2]
}
