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

// wantPlane checks the plane through a place in which two axes run across and down.
func (im fittedImage) wantPlane(panel kit.Panel, at [3]int, across, down int, stretch float64, colours []string) {
	panel.WantColours(im.Shape[across], im.Shape[down], func(x, y int) string {
		at[across], at[down] = x, y
		return colours[im.Pixel(at[:]...)]
	})
	panel.WantSides(im.sides[across], im.sides[down]*stretch)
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
	sections := kit.ReadFigure(t, stem+"sections.svg").Panels(3)
	_, factor, _ := strings.Cut(sections[1].Title, "×")
	stretch := kit.Number(factor)
	kit.WantNear(t, "the stretched depth, over the height", stretch*6*im.sides[depth]/(8*im.sides[row]), 0.35, 0.15)
	note := "1.5 µm deep, drawn ×" + factor
	kit.WantEqual(t, "the sections' titles", []string{sections[0].Title, sections[1].Title, sections[2].Title}, []string{
		depthTitle(at[depth]), fmt.Sprintf("Row %d: %s", at[row], note), fmt.Sprintf("Column %d: %s", at[col], note),
	})
	im.wantPlane(sections[0], at, col, row, 1, colours)
	im.wantPlane(sections[1], at, col, depth, stretch, colours)
	im.wantPlane(sections[2], at, row, depth, stretch, colours)
	kit.WantNear(t, "the sections' widths", sections[1].Extent().X, sections[0].Extent().X, 1)

	for d, panel := range kit.ReadFigure(t, stem+"depth-sheet.svg").Panels(im.Shape[depth]) {
		kit.WantEqual(t, "a depth's title", panel.Title, depthTitle(d))
		im.wantPlane(panel, [3]int{depth: d}, col, row, 1, colours)
	}
	cutAway := kit.ReadFigure(t, stem+"cut-away.svg").Panels(1)[0]
	kit.WantPhrase(t, cutAway.Title, ": %s", note)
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
	kit.WantPhrase(t, panel.Title, ", col 2")
	im.wantPlane(panel, [3]int{1: 2}, 2, 0, 1, colours)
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
	for _, curve := range curves {
		floats.Scale(1/slices.Max(curve), curve)
	}
	im.wantDepthCurves(t, stem+".svg", "Channels by depth", "Mean, over its highest", names, curves)
}
