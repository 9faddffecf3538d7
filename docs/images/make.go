//go:build ignore

// Make draws the manual's pictures. Run it from the module's root: go run docs/images/make.go [POPLAR.npy]
package main

import (
	"bytes"
	"context"
	"image"
	"image/jpeg"
	"image/png"
	"log"
	"os"
	"os/exec"

	"golang.org/x/image/draw"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/cubefile"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/som"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	check(exec.Command("go", "run", "./examples/quickstart").Run())
	check(exec.Command("go", "run", "./examples/regions").Run())
	check(os.Rename("out/regions/maps.png", "docs/images/regions.png"))

	check(exec.Command("go", "run", "./cmd/somrpm", "render", "out/quickstart/model.npz", "-o", "out/panel",
		"--cube", "out/quickstart/phantom.npy", "--ion", "44.02", "--ion", "118.07", "--limits", "0,60",
		"--overlay", "44.02,123.08,118.07", "--width", "170mm", "--dpi", "150").Run())
	check(os.Rename("out/panel/panel.png", "docs/images/panel.png"))

	m, faithful := must(somrpm.Load("out/quickstart/model.npz")), somrpm.View{Scheme: render.Faithful}
	check(must(chart.Pictures(
		chart.Panel{Title: "Similarity map, in the faithful scheme", Picture: must(m.SimilarityMap(faithful))},
		chart.Panel{Title: "The self-organizing map behind it", Picture: must(m.ColouredSOM(faithful))},
	)).Save("docs/images/overview.png"))

	if len(os.Args) > 1 {
		poplar := must(cubefile.Open(os.Args[1]))
		preprocessing(poplar)
		before, after := mapOf("Measured", poplar, "poisson"), mapOf("Denoised", poplar, "denoise,poisson")
		saveJPEG("docs/images/denoise.jpg", before, after)
	}
}

func mapOf(title string, cube *hyperspectral.Cube, steps string) chart.Panel {
	recipe := somrpm.Recipe{SOM: som.Options{Epochs: 100}, SOMOnly: true, Scheme: render.Faithful}
	if steps != "" {
		recipe.Steps = must(hyperspectral.ParseSteps(steps))
	}
	m := must(somrpm.Fit(context.Background(), cube, recipe))
	return chart.Panel{Title: title, Picture: must(m.SimilarityMap(somrpm.View{}))}
}

func preprocessing(cube *hyperspectral.Cube) {
	panels := []chart.Panel{mapOf("None", cube, "")}
	for _, steps := range []string{"tic", "l2", "sqrt", "log1p", "poisson", "standardise", "range=60-200"} {
		panels = append(panels, mapOf(steps, cube, steps))
	}
	panels = append(panels, mapOf("Binned 4×4, then tic", must(cube.Bin(4, 4)), "tic"))
	saveJPEG("docs/images/preprocessing.jpg", panels...)
}

// saveJPEG halves the size, which keeps the file small.
func saveJPEG(path string, panels ...chart.Panel) {
	page := must(png.Decode(bytes.NewReader(must(chart.Pictures(panels...)).PNG())))
	small := image.NewRGBA(image.Rectangle{Max: page.Bounds().Max.Div(2)})
	draw.BiLinear.Scale(small, small.Rect, page, page.Bounds(), draw.Src, nil)
	f := must(os.Create(path))
	check(jpeg.Encode(f, small, &jpeg.Options{Quality: 92}))
	check(f.Close())
}
