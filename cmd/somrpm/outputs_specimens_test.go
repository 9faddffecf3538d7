package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	kit "github.com/somrpm/somrpm/internal/testkit"
)

// The specimens of the tests of outputs. No two of their sides are equal, so that swapped axes show.

var peakLabels = strings.Fields("41.04 55.05 69.07 86.096431 104.11 147.07 184.07 221.09")

// The last is a foreign material.
var peakPhases = [][]float64{
	{900, 80, 300, 40, 150, 60, 30, 200},
	{500, 420, 60, 250, 30, 65, 110, 20},
	{200, 30, 140, 90, 700, 55, 480, 95},
	{500, 420, 60, 250, 30, 65, 110, 330},
}

// The field is an ENVI image with all that a file and its flags can add.
const (
	fieldEasting, fieldNorthing = 500000, 4100000
	fieldPixelWidth             = 2
	fieldPixelHeight            = 3
	fieldRotation               = 30 // degrees
	fieldBadChannel             = 5
)

var (
	fieldNoData     = [][]int{{9, 1}, {11, 4}}
	fieldIncomplete = [][]int{{4, 5}, {7, 20}, {15, 12}}
	fieldHot        = []int{13, 22}
)

func isMaskedInField(at []int) bool { return at[0] < 2 && at[1] < 5 }

func writeField(dir string) *kit.Specimen {
	s := kit.NewSpecimen("field", []int{20, 28}, peakLabels, peakPhases, func(at []int) int {
		switch row, col := at[0], at[1]; {
		case col < 13-row/4:
			return 0
		case row < 12:
			return 1
		}
		return 2
	})
	for _, at := range fieldNoData {
		s.Spectra[s.Pixel(at...)] = slices.Repeat([]float64{math.NaN()}, len(s.Labels))
	}
	for _, at := range fieldIncomplete {
		s.Spectra[s.Pixel(at...)][1] = math.NaN()
	}
	s.Spectra[s.Pixel(fieldHot...)][2], s.Spectra[s.Pixel(fieldHot...)][7] = 1e6, 1e5
	header := fmt.Sprintf("ENVI\nlines = %d\nsamples = %d\nbands = %d\ndata type = 5\ninterleave = bip\nbyte order = 0\n"+
		"wavelength units = nm\nwavelength = {%s}\nbbl = {1,1,1,1,1,0,1,1}\n"+
		"map info = {UTM, 1, 1, %d, %d, %d, %d, 33, North, WGS-84, units=Meters, rotation=%d}\n",
		s.Shape[0], s.Shape[1], len(s.Labels), strings.Join(s.Labels, ","),
		fieldEasting, fieldNorthing, fieldPixelWidth, fieldPixelHeight, fieldRotation)
	kit.Check(os.WriteFile(dir+"/field.hdr", []byte(header), 0o644))
	values := kit.Must(binary.Append(nil, binary.LittleEndian, slices.Concat(s.Spectra...)))
	kit.Check(os.WriteFile(dir+"/field.img", values, 0o644))
	kit.SaveArray(dir+"/keep.npy", s.Shape, kit.Each(len(s.Spectra), func(pixel int) float64 {
		return bit(!isMaskedInField(s.Place(pixel)))
	}))

	// As in the outputs, what is bad or missing counts as zero.
	for _, spectrum := range s.Spectra {
		for c, v := range spectrum {
			if c == fieldBadChannel || math.IsNaN(v) {
				spectrum[c] = 0
			}
		}
	}
	return s
}

// writeVolume has smooth spectra, and three sloping layers.
func writeVolume(dir string) *kit.Specimen {
	const channels = 24
	labels := kit.Each(channels, func(c int) string { return fmt.Sprint(400 + 10*c) })
	bands := func(centre, height, second float64) []float64 {
		return kit.Each(channels, func(c int) float64 {
			band := func(at float64) float64 { return math.Exp(-math.Pow(float64(c)-at, 2) / 8) }
			return 60 + height*(band(centre)+0.5*band(second))
		})
	}
	phases := [][]float64{bands(4, 900, 14), bands(10, 600, 19), bands(18, 1500, 7)}
	s := kit.NewSpecimen("volume", []int{8, 11, 6}, labels, phases, func(at []int) int {
		return min((at[0]+2*at[1]+5*at[2])/17, 2)
	})
	s.Save(dir)
	return s
}

// writeSamples gives two images of different sizes. The second is brighter.
func writeSamples(dir string) []*kit.Specimen {
	control := kit.NewSpecimen("control", []int{10, 14}, peakLabels, peakPhases, func(at []int) int {
		return min((at[0]+2*at[1])/16, 2)
	})
	treated := kit.NewSpecimen("treated", []int{12, 18}, peakLabels, peakPhases, func(at []int) int {
		return min((2*at[0]+at[1])/9, 2)
	})
	for _, spectrum := range treated.Spectra {
		for c := range spectrum {
			spectrum[c] *= 1.5
		}
	}
	control.Save(dir)
	treated.Save(dir)
	return []*kit.Specimen{control, treated}
}

// The stain is a patch of the foreign material, from one corner to the other, in an image like the samples.
var stainFrom, stainTo = []int{2, 7}, []int{3, 10}

func writeStained(dir string) *kit.Specimen {
	s := kit.NewSpecimen("stained", []int{9, 13}, peakLabels, peakPhases, func(at []int) int {
		if at[0] >= stainFrom[0] && at[0] <= stainTo[0] && at[1] >= stainFrom[1] && at[1] <= stainTo[1] {
			return 3
		}
		return min(at[1]/5, 1)
	})
	s.Save(dir)
	return s
}

// writeTable has a row for each run of an experiment, named "run N".
func writeTable(dir string) *kit.Specimen {
	phases := [][]float64{{300, 20, 7000}, {450, 60, 3000}}
	s := kit.NewSpecimen("runs", []int{40, 1}, []string{"heat", "flow", "load"}, phases, func(at []int) int {
		return at[0] % 3 / 2
	})
	text := "name," + strings.Join(s.Labels, ",") + "\n"
	for i, row := range s.Spectra {
		text += fmt.Sprintf("run %d,%v,%v,%v\n", i, row[0], row[1], row[2])
	}
	kit.Check(os.WriteFile(dir+"/runs.csv", []byte(text), 0o644))
	return s
}

// The profile has a peak at each of these places, on a fine axis.
var profilePeaks = []float64{101, 103.5, 106.2, 109}

func writeProfile(dir string) *kit.Specimen {
	const channels = 500
	place := func(c int) float64 { return 100 + 0.02*float64(c) }
	spectrum := kit.Each(channels, func(c int) (v float64) {
		for i, centre := range profilePeaks {
			v += 400 * float64(i+1) * math.Exp(-math.Pow((place(c)-centre)/0.06, 2)/2)
		}
		return v + 9
	})
	labels := kit.Each(channels, func(c int) string { return fmt.Sprintf("%.2f", place(c)) })
	s := kit.NewSpecimen("profile", []int{5, 6}, labels, [][]float64{spectrum}, func([]int) int { return 0 })
	s.Save(dir)
	return s
}

func bit(isSet bool) float64 {
	if isSet {
		return 1
	}
	return 0
}
