package main

import (
	"fmt"
	"math"
	"slices"
	"testing"

	kit "github.com/somrpm/somrpm/internal/testkit"
)

func (r *fitRun) checkExports(
	t *testing.T,
	flags string,
	palette []string,
	segments *segmentRun,
	regions ...pixelGroup,
) {
	for _, name := range []string{"pixels.csv", "map.mat", "map.tif"} {
		said := succeed(t, fmt.Sprintf("export %s exported/%s %s", r.model(), name, flags))
		kit.WantPhrase(t, said, "Wrote into exported: %s", name[:3])
	}
	r.checkPixelTable(t, "exported/pixels.csv", palette, segments, regions...)
	for _, im := range r.images {
		stem := "exported/map"
		if len(r.images) > 1 {
			stem += "-" + im.Name
		}
		r.checkMAT(t, stem+".mat", im, palette, segments, regions)
		im.checkTIFFs(t, stem, palette, segments, regions)
	}
}

func (r *fitRun) checkPixelTable(
	t *testing.T,
	path string,
	palette []string,
	segments *segmentRun,
	regions ...pixelGroup,
) {
	rows := kit.ReadCSV(path)
	for _, im := range r.images {
		for pixel, k := range im.bmu {
			want := kit.Record{"bmu": fmt.Sprint(k), "neuron_row": "", "neuron_col": "", "colour": ""}
			for axis, index := range im.Place(pixel) {
				want[[]string{"row", "col", "depth"}[axis]] = fmt.Sprint(index)
			}
			if len(r.images) > 1 {
				want["sample"] = im.Name
			}
			if k >= 0 {
				want["neuron_row"], want["neuron_col"], want["colour"] = fmt.Sprint(k/r.cols), fmt.Sprint(k%r.cols), palette[k]
			}
			if segments != nil {
				want["segment"], want["segment_name"] = "", ""
				if i := slices.Index(segments.numbers, segments.labels[im.Name][pixel]); i >= 0 {
					want["segment"], want["segment_name"] = fmt.Sprint(segments.numbers[i]), segments.groups[i].name
				}
			}
			for _, g := range regions {
				want["region "+g.name] = fmt.Sprint(bit(g.has(im, pixel)))
			}
			got := rows[pixel]
			if im.Name == "field" { // checkFieldCoordinates has these
				delete(got, "map_x")
				delete(got, "map_y")
			} else if r.isTable() {
				delete(got, "name")
			}
			if fmt.Sprint(got) != fmt.Sprint(want) {
				t.Fatalf("%s has %v, want %v", path, got, want)
			}
		}
		rows = rows[len(im.bmu):]
	}
	kit.WantEqual(t, path+": further rows", len(rows), 0)
}

// checkFieldCoordinates wants the centre of each pixel, by GDAL's reading of a rotated image.
func (r *fitRun) checkFieldCoordinates(t *testing.T) {
	sin, cos := math.Sincos(fieldRotation * math.Pi / 180)
	east := []float64{cos * fieldPixelWidth, sin * fieldPixelWidth, 0, fieldEasting}
	north := []float64{sin * fieldPixelHeight, -cos * fieldPixelHeight, 0, fieldNorthing}
	for _, row := range kit.ReadCSV("exported/pixels.csv") {
		x, y := float64(row.Int("col"))+0.5, float64(row.Int("row"))+0.5
		kit.WantAllNear(t, "map_x and map_y", row.Numbers("map_x", "map_y"),
			[]float64{east[0]*x + east[1]*y + east[3], north[0]*x + north[1]*y + north[3]}, 1e-6)
	}
	const transformationTag = 34264
	_, tags := kit.ReadTIFF("exported/map.tif")
	kit.WantAllNear(t, "the GeoTIFF's transformation", tags[transformationTag][:8], slices.Concat(east, north), 1e-6)
}

func (r *fitRun) checkMAT(
	t *testing.T,
	path string,
	im fittedImage,
	palette []string,
	segments *segmentRun,
	regions []pixelGroup,
) {
	file := kit.ReadMAT(path)
	want := func(name string, shape []int, values any) {
		t.Helper()
		kit.WantEqual(t, path+": "+name, []any{file[name].Shape, file[name].Values}, []any{shape, values})
	}
	deeper := func(n int) []int { return append(slices.Clone(im.Shape), n) }
	want("bmu", im.Shape, im.bmu)
	want("weights", r.arrays["weights"].Shape, r.arrays["weights"].Values)
	want("colours", []int{len(palette), 3}, levelsOf(palette, false))
	want("similarity", deeper(3), levelsOf(im.coloured(palette, everyPixel), false))
	want("segments", im.Shape, segments.labels[im.Name])
	want("segment_numbers", []int{len(segments.numbers), 1}, segments.numbers)
	kit.WantEqual(t, "segment_names", file["segment_names"].Texts, namesOf(segments.groups))
	kit.WantEqual(
		t,
		"region_names",
		slices.Sorted(slices.Values(file["region_names"].Texts)),
		slices.Sorted(slices.Values(namesOf(regions))),
	)
	labels := slices.Clone(im.Labels)
	if im.Name == "field" {
		labels = slices.Delete(labels, fieldBadChannel, fieldBadChannel+1)
	}
	kit.WantEqual(t, "labels", file["labels"].Texts, labels)
	for _, g := range regions {
		kit.WantEqual(t, "the regions' shape", file["regions"].Shape, deeper(len(regions)))
		layer := slices.Index(file["region_names"].Texts, g.name)
		kit.WantEqual(t, "the region "+g.name, kit.Column(file["regions"].Rows(), layer), g.mask(im))
	}
}

func (g pixelGroup) mask(im fittedImage) []float64 {
	return kit.Each(len(im.bmu), func(pixel int) float64 { return bit(g.has(im, pixel)) })
}

// levelsOf runs together the red, green, blue and perhaps opacity of some colours. No colour is all zeros.
func levelsOf(colours []string, withOpacity bool) (levels []float64) {
	for _, colour := range colours {
		own := make([]float64, 4)
		if colour != "" {
			own = append(kit.RGB(colour), 255)
		}
		levels = append(levels, own[:3+int(bit(withOpacity))]...)
	}
	return levels
}

func (im fittedImage) checkTIFFs(
	t *testing.T,
	stem string,
	palette []string,
	segments *segmentRun,
	regions []pixelGroup,
) {
	want := func(suffix string, values any) {
		t.Helper()
		got, _ := kit.ReadTIFF(stem + suffix + ".tif")
		kit.WantEqual(t, stem+suffix, []any{got.Shape[:len(im.Shape)], got.Values}, []any{im.Shape, values})
	}
	want("", im.bmu)
	want("-similarity", levelsOf(im.coloured(palette, everyPixel), true))
	want("-segments", segments.labels[im.Name])
	for _, g := range regions {
		want("-roi-"+g.name, g.mask(im))
	}
	kit.WantEqual(
		t,
		"the segments' key",
		kit.ReadCSV(stem+"-segments.csv"),
		kit.Each(len(segments.numbers), func(i int) kit.Record {
			return kit.Record{"segment": fmt.Sprint(segments.numbers[i]), "name": segments.groups[i].name}
		}),
	)
	if im.isVolume() {
		const xResolutionTag, yResolutionTag, micron = 282, 283, 1e-6
		_, tags := kit.ReadTIFF(stem + ".tif")
		kit.WantAllNear(t, "pixels to the micron", slices.Concat(tags[xResolutionTag], tags[yResolutionTag]),
			[]float64{micron / im.sides[1], micron / im.sides[0]}, 1e-6)
	}
}
