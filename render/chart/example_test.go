package chart_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/roi"
)

func ExampleSpectra() {
	figure, err := chart.Spectra(&roi.Spectrum{
		Name: "salt", Pixels: 40, Labels: []string{"22.99", "38.96"}, Mean: []float64{50, 20}, StdDev: []float64{7, 4},
	})
	if err != nil {
		log.Fatal(err)
	}
	// figure.Save("salt.png") would write it.
	fmt.Println(figure, strings.Contains(figure.SVG(), "salt (40 pixels)"))
	// Output: 1600×796 figure true
}
