package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r3"
	"gonum.org/v1/gonum/stat"

	kit "github.com/somrpm/somrpm/internal/testkit"
)

// stretchOf returns the factor on depth that a panel states.
func stretchOf(panel kit.Panel) float64 {
	_, factor, _ := strings.Cut(strings.Join(panel.Beneath, " "), "Depth drawn ×")
	return kit.Number(factor + " 1")
}

// wantDepthAxis is for a volume that is some micrometres deep.
func (im fittedImage) wantDepthAxis(t *testing.T, section kit.Panel) {
	t.Helper()
	top, bottom := section.Bounds()
	kit.WantEqual(t, "the depth axis", section.Side.Title, "Depth (µm)")
	kit.WantAllNear(t, "its ends", []float64{section.Side.Value(top.Y), section.Side.Value(bottom.Y)},
		[]float64{0, float64(im.Shape[2]) * im.sides[2] / 1e-6}, section.Side.Precision())
}

// checkOverviews is for a thin volume, whose depth is stretched.
func (im fittedImage) checkOverviews(t *testing.T, stem string, at [3]int, colours []string) {
	const row, col, depth = 0, 1, 2
	depthTitle := func(d int) string {
		return strings.TrimSuffix(
			fmt.Sprintf("Depth %d (%s)", d, []string{"", "250 nm", "500 nm", "750 nm", "1 µm", "1.25 µm"}[d]),
			" ()",
		)
	}
	figure := kit.ReadFigure(t, stem+"sections.svg")
	kit.WantPhrase(t, figure.Texts()[0], "%s: ", im.Name)
	sections := figure.Panels(3)
	stretch := stretchOf(sections[1])
	kit.WantNear(t, "the stretched depth, over the height", stretch*6*im.sides[depth]/(8*im.sides[row]), 0.7, 0.3)
	kit.WantEqual(t, "the sections' titles", []string{sections[0].Title, sections[1].Title, sections[2].Title}, []string{
		depthTitle(at[depth]), fmt.Sprint("Row ", at[row]), fmt.Sprint("Column ", at[col]),
	})
	for _, section := range sections {
		im.wantMap(t, section, colours)
	}
	kit.WantNear(t, "the sections' widths", sections[1].Extent().X, sections[0].Extent().X, 1)

	for d, panel := range kit.ReadFigure(t, stem+"depth-sheet.svg").Panels(im.Shape[depth]) {
		kit.WantEqual(t, "a depth's title", panel.Title, depthTitle(d))
		im.wantMap(t, panel, colours)
	}
	cutAway := kit.ReadFigure(t, stem+"cut-away.svg").Panels(1)[0]
	kit.WantEqual(t, "the cut-away's note", cutAway.Beneath[0], fmt.Sprint("1.5 µm deep. Depth drawn ×", stretch))
	im.checkCutAway(t, cutAway, at, stretch, colours)
}

// checkCutAway projects the faces of voxels onto the picture, and wants each there unless others hide it.
func (im fittedImage) checkCutAway(t *testing.T, panel kit.Panel, corner [3]int, stretch float64, colours []string) {
	towardsViewer := r3.Vec{X: 0.75, Y: 0.5, Z: -0.55}
	rightwards := r3.Unit(r3.Vec{X: -towardsViewer.Y, Y: towardsViewer.X})
	downwards := r3.Unit(r3.Cross(towardsViewer, rightwards))
	step := r3.Vec{X: im.sides[0], Y: im.sides[1], Z: im.sides[2] * stretch}
	project := func(at []float64) kit.Point {
		place := r3.Vec{X: at[0] * step.X, Y: at[1] * step.Y, Z: at[2] * step.Z}
		return kit.Point{X: r3.Dot(place, rightwards), Y: r3.Dot(place, downwards)}
	}
	outline := kit.Mark{Points: kit.Each(8, func(vertex int) kit.Point {
		return project(kit.Each(3, func(axis int) float64 { return float64(vertex >> axis & 1 * im.Shape[axis]) }))
	})}
	origin, _ := outline.Bounds()
	zoom := float64(panel.Picture.Bounds().Dx()) / outline.Extent().X
	kit.WantNear(t, "the cut-away's height", float64(panel.Picture.Bounds().Dy()), zoom*outline.Extent().Y, 2)
	kit.WantEqual(t, "the cut-away's corner", kit.ColourAt(panel.Picture, 0, 0), "")

	isCut := !slices.Contains(colours, "")
	if !isCut {
		wantPaleWalls(t, panel)
	}
	isSolid := func(at []float64) bool {
		voxel := kit.Each(3, func(axis int) int { return int(math.Floor(at[axis])) })
		isOutside := voxel[0] >= im.Shape[0] || voxel[1] >= im.Shape[1] || voxel[2] < 0
		isInCut := isCut && voxel[0] > corner[0] && voxel[1] > corner[1] && voxel[2] < corner[2]
		return !isOutside && !isInCut && colours[im.Pixel(voxel...)] != ""
	}
	for pixel, colour := range colours {
		for face, outwards := range []float64{0.5, 0.5, -0.5} {
			at := kit.Each(3, func(axis int) float64 { return float64(im.Place(pixel)[axis]) + 0.5 })
			beyond := slices.Clone(at)
			beyond[face] += 2 * outwards
			isOnSurface := beyond[face] < 0 || beyond[face] > float64(im.Shape[face])
			if !isSolid(at) || isSolid(beyond) || !isCut && !isOnSurface {
				continue
			}
			at[face] += outwards
			dot := project(at)
			got, own := kit.RGB(
				kit.ColourAt(panel.Picture, int(zoom*(dot.X-origin.X)), int(zoom*(dot.Y-origin.Y))),
			), kit.RGB(
				colour,
			)
			light := floats.Sum(got) / floats.Sum(own)
			if isTop := face == 2; light < 0.5 || light > 1 || isTop != (light == 1) ||
				!floats.EqualApprox(got, floats.ScaleTo(own, light, own), 0.03) && floats.Distance(got, own, 2) > 2 {
				t.Fatalf("the cut-away has %v at %v, want a shade of %s", got, at, colour)
			}
		}
	}
}

// wantPaleWalls wants the empty part of a volume to show, in light greys.
func wantPaleWalls(t *testing.T, panel kit.Panel) {
	const darkestWall = 180
	size, walls := panel.Picture.Bounds().Size(), 0
	for x := range size.X {
		colour := kit.ColourAt(panel.Picture, x, size.Y/4)
		if colour == "" {
			continue
		}
		if rgb := kit.RGB(colour); slices.Min(rgb) == slices.Max(rgb) {
			walls++
			kit.WantEqual(t, "a wall's "+colour+" is pale", rgb[0] > darkestWall, true)
		}
	}
	kit.WantEqual(t, "the walls show", walls > 0, true)
}

// checkSlices renders the volume through a column.
func (r *fitRun) checkSlices(t *testing.T) {
	im := r.images[0]
	colours := im.coloured(r.palette, everyPixel)
	succeed(t, "render out/model.npz -o sliced --svg --slice col,2 --dpi 40")
	im.checkOverviews(t, "sliced/", [3]int{4, 2, 3}, colours)
	panel := kit.ReadFigure(t, "sliced/similarity-figure.svg").Panels(1)[0]
	kit.WantPhrase(t, panel.Title, ", column 2")
	im.wantMap(t, panel, colours)
	kit.WantPicture(t, "the slice", readPNG("sliced/similarity.png"), im.Shape[2], im.Shape[0], func(x, y int) string {
		return colours[im.Pixel(y, 2, x)]
	})
}

func (r *fitRun) checkOneSegmentShown(t *testing.T) {
	const last = "segment 2" // it has less than half of the volume
	succeedWith(t, "segment", r.model(), "--cube", "volume.npy", "-o", "shown", "--svg", "--count", "3", "--show", last)
	names, colours := kit.ReadFigure(t, "shown/segment-cut-away.svg").Legend()
	kit.WantEqual(t, "the legend", names, []string{last})
	labels := kit.ReadArray("shown/segments.npy").Ints()
	r.images[0].checkOverviews(t, "shown/segment-", [3]int{4, 5, 3}, kit.Each(len(labels), func(pixel int) string {
		return map[int]string{2: colours[0]}[labels[pixel]]
	}))
}

// byDepth returns the mean of a value at each depth.
func (im fittedImage) byDepth(value func(pixel int) float64) []float64 {
	depths := im.Shape[2]
	return kit.Each(depths, func(depth int) float64 {
		return stat.Mean(kit.Each(len(im.bmu)/depths, func(i int) float64 { return value(i*depths + depth) }), nil)
	})
}

func (im fittedImage) depthShares(groups []pixelGroup) [][]float64 {
	return kit.Each(len(groups), func(i int) []float64 {
		return im.byDepth(func(pixel int) float64 { return bit(groups[i].has(im, pixel)) })
	})
}

func (im fittedImage) wantDepthTable(t *testing.T, path string, names []string, curves [][]float64) {
	rows := kit.ReadCSV(path)
	kit.WantEqual(t, path+": rows", len(rows), im.Shape[2])
	for depth, row := range rows {
		kit.WantAllNear(t, path+": the depth", row.Numbers("depth", "metres"),
			[]float64{float64(depth), float64(depth) * im.sides[2]}, 1e-15)
		kit.WantAllNear(t, path, row.Numbers(names...), kit.Column(curves, depth), 1e-9)
	}
}

func (im fittedImage) wantDepthCurves(t *testing.T, path, title, quantity string, names []string, curves [][]float64) {
	plot := kit.ReadFigure(t, path).Plots(1)[0]
	kit.WantEqual(t, path+": title", plot.Title, title)
	plot.WantTitles("Depth (µm)", quantity)
	plot.WantCurves(
		names,
		kit.Each(im.Shape[2], func(depth int) float64 { return float64(depth) * im.sides[2] / 1e-6 }),
		curves,
	)
}

func (im fittedImage) checkIonDepths(t *testing.T, stem string, channels []int) {
	names := kit.Each(len(channels), func(i int) string { return "Channel " + im.Labels[channels[i]] })
	curves := kit.Each(len(channels), func(i int) []float64 {
		return im.byDepth(func(pixel int) float64 { return im.Spectra[pixel][channels[i]] })
	})
	im.wantDepthTable(t, stem+".csv", names, curves)
	logarithmic := kit.ReadFigure(t, stem+"-log.svg").Plots(1)[0]
	logarithmic.WantTitles("Depth (µm)", "Mean intensity (a.u.)")
	for i, label := range logarithmic.Y.Labels {
		logarithmic.Y.Labels[i] = fmt.Sprint(math.Round(math.Log10(kit.Number(label))))
	}
	for i, colour := range logarithmic.Colours {
		_, got := logarithmic.Values(logarithmic.Only("line", colour).Places())
		want := kit.Each(len(curves[i]), func(depth int) float64 { return math.Log10(curves[i][depth]) })
		kit.WantAllNear(t, "the logarithms of "+names[i], got, want, logarithmic.Y.Precision())
	}
	for _, curve := range curves {
		floats.Scale(1/slices.Max(curve), curve)
	}
	im.wantDepthCurves(t, stem+".svg", "volume: Depth profiles", "Mean intensity / maximum", names, curves)
}
