package main

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	kit "github.com/somrpm/somrpm/internal/testkit"
)

// coloured gives each of a group's pixels its neuron's colour, and the others none.
func (im fittedImage) coloured(palette []string, g pixelGroup) []string {
	colours := make([]string, len(im.bmu))
	for _, pixel := range g.placed(im) {
		colours[pixel] = palette[im.bmu[pixel]]
	}
	return colours
}

// planeOf returns the size of the plane that a panel's title names, its pixels in the order of reading,
// and their sides as they are drawn.
func (im fittedImage) planeOf(t *testing.T, panel kit.Panel) (width, height int, pixels []int, sides [2]float64) {
	t.Helper()
	const row, col, depth = 0, 1, 2
	at, across, down, stretch := [3]int{}, col, row, 1.0
	if named := regexp.MustCompile(`(?i)(depth|row|column) (\d+)`).FindStringSubmatch(panel.Title); im.isVolume() {
		axis := slices.Index([]string{"row", "column", "depth"}, strings.ToLower(named[1]))
		if at[axis] = int(kit.Number(named[2])); axis != depth {
			across, down, stretch = 1-axis, depth, stretchOf(panel)
			im.wantDepthAxis(t, panel)
		}
	}
	width, height = im.Shape[across], im.Shape[down]
	if len(im.Shape) == 2 && width == 1 { // a table, whose rows fill whole lines in these tests
		width = int(kit.Number(panel.Beneath[len(panel.Beneath)-1]))
		height /= width
		for i, label := range panel.Side.Labels {
			line := (panel.Side.Places[i]-panel.Points[0].Y)/panel.Extent().Y*float64(height) - 0.5
			kit.WantNear(t, "the row at a tick", kit.Number(label), line*float64(width), 0.5)
		}
		return width, height, kit.Each(width*height, func(i int) int { return i }), sides
	}
	return width, height, kit.Each(width*height, func(i int) int {
		at[across], at[down] = i%width, i/width
		return im.Pixel(at[:]...)
	}), [2]float64{im.sides[across], im.sides[down] * stretch}
}

// wantMap checks a panel of the image, or of the plane of a volume that its title names.
func (im fittedImage) wantMap(t *testing.T, panel kit.Panel, colours []string) {
	t.Helper()
	width, height, pixels, sides := im.planeOf(t, panel)
	panel.WantColours(width, height, func(x, y int) string { return colours[pixels[y*width+x]] })
	panel.WantSides(sides[0], sides[1])
}

// wantHeat is wantMap for values on a colour bar.
func (im fittedImage) wantHeat(t *testing.T, panel kit.Panel, values []float64, low, high float64, isClipped bool) {
	t.Helper()
	width, _, pixels, sides := im.planeOf(t, panel)
	plane := kit.Each(len(pixels), func(i int) float64 { return values[pixels[i]] })
	panel.WantScale(low, high, isClipped)
	panel.WantValues(low, high, plane, func(i int) (x, y int) { return i % width, i / width })
	panel.WantSides(sides[0], sides[1])
}

func (im fittedImage) wantNovelty(t *testing.T, panel kit.Panel, scores []float64) {
	t.Helper()
	im.wantHeat(t, panel, scores, 0, 2, slices.ContainsFunc(scores, func(score float64) bool { return score > 2 }))
}

// wantIon checks that a channel has one scale in all the images.
func (r *fitRun) wantIon(t *testing.T, im fittedImage, panel kit.Panel, channel int) {
	t.Helper()
	low, high, isClipped := kit.ScaleOf(kit.Column(r.spectra(everyPixel), channel))
	im.wantHeat(t, panel, im.channel(channel), low, high, isClipped)
	kit.WantEqual(t, "an ion's unit", panel.Beneath[0], "Intensity (a.u.)")
}

// eachDepthFile gives the name of a plain picture or, for a volume, that of each depth.
func (im fittedImage) eachDepthFile(stem string, visit func(path string, depth int)) {
	if !im.isVolume() {
		visit(stem+".png", 0)
		return
	}
	for depth := range im.Shape[2] {
		visit(fmt.Sprintf("%s/depths/%s-%03d.png", filepath.Dir(stem), filepath.Base(stem), depth), depth)
	}
}

func (im fittedImage) wantPictures(t *testing.T, stem string, colours []string) {
	t.Helper()
	im.eachDepthFile(stem, func(path string, depth int) {
		kit.WantPicture(t, path, readPNG(path), im.Shape[1], im.Shape[0], func(x, y int) string {
			return colours[im.Pixel(y, x, depth)]
		})
	})
}

func (im fittedImage) counts(neurons int, g pixelGroup) []float64 {
	counts := make([]float64, neurons)
	for _, pixel := range g.placed(im) {
		counts[im.bmu[pixel]]++
	}
	return counts
}

func (r *fitRun) checkMaps(t *testing.T, dir, prefix, suffix string, palette []string, g pixelGroup) {
	for _, im := range r.images {
		stem := dir + im.folder + prefix
		im.wantPictures(t, stem+"similarity"+suffix, im.coloured(palette, g))
		panel := kit.ReadFigure(t, stem+"similarity-figure"+suffix+".svg").Panels(1)[0]
		im.wantMap(t, panel, im.coloured(palette, g))
		kit.WantEqual(t, "a map's title", strings.Split(panel.Title, ",")[0], im.Name+": "+cmp.Or(g.name, "Similarity map"))
		r.checkHistogram(t, kit.ReadFigure(t, stem+"histogram"+suffix+".svg"), palette, im.counts(len(palette), g))
	}
	if g.name == "" {
		cells := kit.ReadFigure(t, dir+"/som"+suffix+".svg").Only("shape")
		r.wantLattice(t, cells)
		kit.WantEqual(t, "the SOM's colours", kit.Each(len(cells), func(k int) string { return cells[k].Colour }), palette)
	}
	if len(r.images) > 1 {
		r.checkSamples(t, dir+"/"+prefix+"samples"+suffix+".svg", func(im fittedImage) []string {
			return im.coloured(palette, g)
		})
	}
}

func (r *fitRun) checkSamples(t *testing.T, path string, colours func(fittedImage) []string) {
	panels := kit.ReadFigure(t, path).Panels(len(r.images))
	for i, im := range r.images {
		im.wantMap(t, panels[i], colours(im))
		kit.WantEqual(t, "a sample's title", panels[i].Title, im.Name)
		kit.WantClose(t, "a sample's zoom", panels[i].Extent().X/float64(im.Shape[1]),
			panels[0].Extent().X/float64(r.images[0].Shape[1]), 0.01)
	}
}

// neuronPlace counts in cells' widths.
func (r *fitRun) neuronPlace(k int) (x, y float64) {
	row, col := k/r.cols, k%r.cols
	if r.isSquare {
		return float64(col), float64(row)
	}
	return float64(col) + float64(1-row%2)/2, float64(row) * math.Sqrt(3) / 2
}

func (r *fitRun) wantLattice(t *testing.T, cells kit.Marks) {
	t.Helper()
	kit.WantEqual(t, "the cells", len(cells), r.rows*r.cols)
	first := cells[0].Centre()
	start, _ := r.neuronPlace(0)
	unit := cells[1].Centre().X - first.X
	for k, cell := range cells {
		x, y := r.neuronPlace(k)
		got := []float64{(cell.Centre().X - first.X) / unit, (cell.Centre().Y - first.Y) / unit, cell.Extent().X / unit}
		kit.WantAllNear(t, "a cell's place and width", got, []float64{x - start, y, 1}, 0.06)
		kit.WantNear(t, "a cell's height", cell.Extent().Y/cell.Extent().X, 1+bit(!r.isSquare)*(2/math.Sqrt(3)-1), 0.03)
	}
}

func (r *fitRun) wantLatticeValues(panel kit.Panel, values []float64) {
	width := float64(r.cols) + 0.5
	if r.isSquare {
		width = float64(r.cols)
	}
	unit := float64(panel.Picture.Bounds().Dx()) / width
	panel.WantScale(slices.Min(values), slices.Max(values), false)
	panel.WantValues(slices.Min(values), slices.Max(values), values, func(k int) (int, int) {
		x, y := r.neuronPlace(k)
		return int((x + 0.5) * unit), int((y + 0.5) * unit)
	})
}

// checkHistogram reads each count from the share of its cell that is filled, and from the key.
func (r *fitRun) checkHistogram(t *testing.T, figure kit.Figure, palette []string, counts []float64) {
	shapes := figure.Only("shape")
	cells := shapes.Only("shape", shapes[0].Colour)
	filled, colours := make([]float64, len(cells)), make([]string, len(cells))
	k := -1
	for _, shape := range shapes {
		if shape.Colour == shapes[0].Colour {
			k++
			continue
		}
		kit.WantNear(
			t,
			"a filling's proportions",
			shape.Extent().Y,
			shape.Extent().X*cells[k].Extent().Y/cells[k].Extent().X,
			3,
		)
		filled[k], colours[k] = math.Pow(shape.Extent().X/cells[k].Extent().X, 2), shape.Colour
	}
	r.wantLattice(t, cells[:len(counts)])
	keys := kit.Numbers(strings.Join(figure.Texts()[1:], " "))
	kit.WantEqual(t, "the key's full cell", figure.Texts()[len(keys)], slices.Max(counts))
	for i, key := range keys[:len(keys)-1] {
		if leading := strings.TrimRight(fmt.Sprint(key), "0"); key >= keys[i+1] || strings.Trim(leading, "125") != "" {
			t.Errorf("the key's counts %v should be round, and rise", keys)
		}
	}
	all := slices.Concat(counts, keys)
	kit.WantAllNear(t, "the cells' shares", filled, floats.ScaleTo(all, 1/slices.Max(counts), all), 0.04)
	for k, count := range counts {
		if count > 0 {
			kit.WantEqual(t, "a cell's colour", colours[k], palette[k])
		}
	}
	for i, label := range figure.Only("text")[1:] {
		cell := cells[len(counts)+i]
		kit.WantNear(t, "the gap before a key's label", label.Points[0].X-cell.Centre().X, cell.Extent().X*0.7, 20)
	}
}

// checkHistogramRamp needs the grey colour map.
func (r *fitRun) checkHistogramRamp(t *testing.T, path string) {
	figure, counts := kit.ReadFigure(t, path), r.images[0].counts(len(r.palette), everyPixel)
	cells := figure.Only("shape")
	r.wantLattice(t, cells)
	kit.WantEqual(t, "the bar's ends", figure.Texts()[1:], []any{0, slices.Max(counts), "Pixels"})
	bar := figure.Only("picture")[0].Picture
	key := kit.Panel{Ramp: kit.Each(bar.Bounds().Dx(), func(x int) string { return kit.ColourAt(bar, x, 0) })}
	for k, cell := range cells {
		kit.WantNear(t, "a cell's share", key.Share(cell.Colour), counts[k]/slices.Max(counts), 0.015)
	}
}

// checkLayers renders every kind of layer of the field, for print.
func (r *fitRun) checkLayers(t *testing.T, segments *segmentRun, outlined ...pixelGroup) {
	said := succeed(t, "render out/model.npz -o paper --svg --map total,segments,novelty --ion 183 --title Field "+
		"--overlay 104.11,41.04,55.05 --outline patch --outline blot --components 6,1 --colour-map grey "+
		"--width 127mm --dpi 150"+r.cubes)
	kit.WantPhrase(t, said, "nearest to 183 is 184.07")
	wantFileCount(t, said, "paper")
	im, overlaid := r.images[0], []int{4, 0, 1}
	r.checkFormulas(t)
	layers := []struct {
		stem, title string
		check       func(kit.Figure, kit.Panel)
	}{
		{
			"similarity-figure",
			"Field",
			func(_ kit.Figure, p kit.Panel) { im.wantMap(t, p, im.coloured(r.palette, everyPixel)) },
		},
		{"total-map", "Total intensity", func(_ kit.Figure, p kit.Panel) {
			totals := im.measured(floats.Sum)
			low, high, isClipped := kit.ScaleOf(totals)
			im.wantHeat(t, p, totals, low, high, isClipped)
		}},
		{"segments-map", "Segments", func(f kit.Figure, p kit.Panel) { segments.wantMap(t, im, f, p) }},
		{"novelty-map", "Novelty", func(_ kit.Figure, p kit.Panel) {
			im.wantNovelty(t, p, kit.ReadArray("out/novelty.npy").Values)
		}},
		{"ion-184.07", "184.07 nm", func(_ kit.Figure, p kit.Panel) {
			r.wantIon(t, im, p, 6)
			kit.WantEqual(t, "the grey ramp", []string{p.Ramp[0], p.Ramp[len(p.Ramp)-1]}, []string{"#000000", "#ffffff"})
		}},
		{"overlay-104.11-41.04-55.05", "Overlay", func(f kit.Figure, p kit.Panel) { im.wantOverlay(t, f, p, overlaid) }},
	}
	together := kit.ReadFigure(t, "paper/panel.svg")
	for i, panel := range together.Panels(len(layers)) {
		layer := layers[i]
		kit.WantPhrase(t, panel.Title, "(%c) %s", 'a'+i, layer.title)
		layer.check(together, panel)
		keys := map[string]int{"Segments": len(segments.groups), "Overlay": len(overlaid)}[layer.title]
		kit.WantEqual(t, "the keys beneath "+panel.Title, len(panel.Names), keys+len(outlined))
		alone := kit.ReadFigure(t, "paper/"+layer.stem+".svg")
		panel = alone.Panels(1)[0]
		kit.WantEqual(t, "the title", panel.Title, map[bool]string{true: "field: "}[i > 0]+layer.title)
		layer.check(alone, panel)
		for _, g := range outlined {
			panel.WantOutline(keyColour(t, alone, "Outline: "+g.name), func(x, y int) bool { return g.has(im, im.Pixel(y, x)) })
		}
		wantPrinted(t, alone, "paper/"+layer.stem+".png")
	}
	kit.WantEqual(t, "the panel's heading", together.Texts()[0], "field")
	r.checkLimits(t)
	wantPrinted(t, kit.ReadFigure(t, "paper/errors.svg"), "paper/errors.png")

	for i, panel := range kit.ReadFigure(t, "paper/components.svg").Panels(2) {
		kit.WantPhrase(t, panel.Title, "%s nm, %s", []string{"221.09", "55.05"}[i], r.basis)
		r.wantLatticeValues(panel, kit.Column(r.arrays["weights"].Rows(), []int{6, 1}[i]))
	}
}

// checkTotalsShareAScale is for two samples, of which the second is the brighter.
func (r *fitRun) checkTotalsShareAScale(t *testing.T) {
	succeed(t, "render out/model.npz -o totals --svg --dpi 100 --map total"+r.cubes)
	low, _, _ := kit.ScaleOf(r.images[0].measured(floats.Sum))
	_, high, _ := kit.ScaleOf(r.images[1].measured(floats.Sum))
	for _, im := range r.images {
		totals := im.measured(floats.Sum)
		panel := kit.ReadFigure(t, "totals"+im.folder+"total-map.svg").Panels(1)[0]
		kit.WantEqual(t, "a total's title", panel.Title, im.Name+": Total intensity")
		im.wantHeat(t, panel, totals, low, high, slices.Max(totals) > high)
	}
}

// checkLimits gives one ion and an overlay the ends of their scales, and leaves a second ion its own.
func (r *fitRun) checkLimits(t *testing.T) {
	const line = "render out/model.npz -o limited --svg --dpi 100 --cube field.hdr "
	im, values := r.images[0], kit.Column(r.spectra(everyPixel), 0)
	low, high := math.Ceil(slices.Min(values))+1, math.Ceil(slices.Max(values))
	succeed(t, line+fmt.Sprintf("--ion 41.04 --limits %v,%v --unit mV --ion 55.05 --overlay 41.04,55.05 --limits 0,7,1,9",
		low, high))
	panels := kit.ReadFigure(t, "limited/panel.svg").Panels(4)
	im.wantHeat(t, panels[1], im.channel(0), low, high, false)
	kit.WantEqual(t, "the bar's start and unit", []string{panels[1].Ends[0], panels[1].Beneath[0]},
		[]string{fmt.Sprint("≤ ", low), "mV"})
	r.wantIon(t, im, panels[2], 1)
	kit.WantPhrase(t, panels[3].Names[0], "41.04 nm: 0 to 7 a.u.")
	kit.WantPhrase(t, panels[3].Names[1], "55.05 nm: 1 to 9 a.u.")
	fail(t, line+"--limits 0,1 --ion 41.04", "give it after")
	fail(t, line+"--ion 41.04 --limits 3,1", "a low and a high")
	fail(t, line+"--ion 41.04 --limits 0,1,0,2", "2 pairs")
	fail(t, line+"--map segments --limits 0,1", "no colour bar")
}

// wantPrinted is for 127 mm at 150 dpi.
func wantPrinted(t *testing.T, figure kit.Figure, path string) {
	raster := readPNG(path)
	kit.WantEqual(t, path+": dots across", raster.Bounds().Dx(), 5*150)
	kit.WantEqual(t, path+": width", figure.Printed[0], "127.0mm")
	kit.WantNear(t, path+": height", kit.Number(figure.Printed[1]), 127*figure.Size.Y/figure.Size.X, 0.1)
	figure.WantRaster(raster)
}

// keyColour returns that of the legend's entry with a name.
func keyColour(t *testing.T, figure kit.Figure, name string) string {
	t.Helper()
	names, colours := figure.Legend()
	if !slices.Contains(names, name) {
		t.Fatalf("the legend %q lacks %q", names, name)
	}
	return colours[slices.Index(names, name)]
}

// wantOverlay wants the channels in red, green and blue, each as the legend says.
func (im fittedImage) wantOverlay(t *testing.T, figure kit.Figure, panel kit.Panel, channels []int) {
	names, colours := figure.Legend()
	for i, c := range channels {
		key := slices.Index(colours, []string{"#ff0000", "#00ff00", "#0000ff"}[i])
		values := im.channel(c)
		low, high, _ := kit.ScaleOf(values)
		kit.WantAllNear(
			t,
			"the key "+names[key],
			kit.Numbers(names[key]),
			[]float64{kit.Number(im.Labels[c]), low, high},
			0.5,
		)
		got, want := make([]float64, len(values)), make([]float64, len(values))
		for pixel, v := range values {
			at := im.Place(pixel)
			got[pixel], want[pixel] = math.NaN(), 255*kit.ShareOf(v, low, high)
			if colour := kit.ColourAt(panel.Picture, at[1], at[0]); colour != "" {
				got[pixel] = kit.RGB(colour)[i]
			}
		}
		kit.WantAllNear(t, "the levels of "+names[key], got, want, 0.51)
	}
}
