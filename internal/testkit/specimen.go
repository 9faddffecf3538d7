package testkit

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/npyio"
)

// A Specimen is a small made-up cube, from which a test works out what an output should say.
type Specimen struct {
	Name   string
	Shape  []int
	Labels []string
	// Spectra and Phases have one for each pixel.
	Spectra [][]float64
	Phases  []int
}

// NewSpecimen gives each pixel the spectrum of its phase, with noise and a gain of its own.
func NewSpecimen(name string, shape []int, labels []string, phases [][]float64, phase func(at []int) int) *Specimen {
	s, pixels := &Specimen{Name: name, Shape: shape, Labels: labels}, 1
	for _, n := range shape {
		pixels *= n
	}
	rng := rand.New(rand.NewPCG(uint64(pixels), 1))
	for pixel := range pixels {
		own, gain := phase(s.Place(pixel)), 0.9+0.2*rng.Float64()
		spectrum := slices.Clone(phases[own])
		for c, v := range spectrum {
			spectrum[c] = math.Round(16*gain*(v+0.8*math.Sqrt(v)*rng.NormFloat64())) / 16
		}
		s.Spectra, s.Phases = append(s.Spectra, spectrum), append(s.Phases, own)
	}
	return s
}

// Place returns a pixel's row, column and any depth.
func (s *Specimen) Place(pixel int) []int {
	at := make([]int, len(s.Shape))
	for axis, n := range slices.Backward(s.Shape) {
		at[axis], pixel = pixel%n, pixel/n
	}
	return at
}

// Pixel is the inverse of Place. It ignores a depth that the specimen does not have.
func (s *Specimen) Pixel(at ...int) (pixel int) {
	for axis, n := range s.Shape {
		pixel = pixel*n + at[axis]
	}
	return pixel
}

// Save writes NAME.npy and its labels into a folder, and returns the cube's path.
func (s *Specimen) Save(dir string) string {
	stem := dir + "/" + s.Name
	SaveArray(stem+".npy", append(slices.Clone(s.Shape), len(s.Labels)), slices.Concat(s.Spectra...))
	Check(os.WriteFile(stem+".labels.txt", []byte(strings.Join(s.Labels, "\n")+"\n"), 0o644))
	return stem + ".npy"
}

// SaveArray writes a .npy file.
func SaveArray(path string, shape []int, values []float64) {
	var file bytes.Buffer
	Check(npyio.Write(&file, dtype.Float64, shape, func(i int) float64 { return values[i] }))
	Check(os.WriteFile(path, file.Bytes(), 0o644))
}

// Each returns a function's values from 0 up to n.
func Each[T any](n int, at func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = at(i)
	}
	return values
}

// Column returns one channel of some spectra.
func Column(spectra [][]float64, channel int) []float64 {
	return Each(len(spectra), func(i int) float64 { return spectra[i][channel] })
}

// MeanAndSpread returns each channel's mean and sample standard deviation.
func MeanAndSpread(spectra [][]float64) (mean, spread []float64) {
	for c := range spectra[0] {
		m, sd := stat.MeanStdDev(Column(spectra, c), nil)
		mean, spread = append(mean, m), append(spread, sd)
	}
	return mean, spread
}

// OverTotals divides each spectrum by its sum.
func OverTotals(spectra [][]float64) [][]float64 {
	return Each(len(spectra), func(i int) []float64 {
		return floats.ScaleTo(make([]float64, len(spectra[i])), 1/floats.Sum(spectra[i]), spectra[i])
	})
}

// CohensD returns, for each channel, how far some spectra lie above others. It is 0 for a constant channel.
func CohensD(spectra, others [][]float64) []float64 {
	a, spreadA := MeanAndSpread(spectra)
	b, spreadB := MeanAndSpread(others)
	return Each(len(a), func(c int) float64 {
		if a[c] == b[c] {
			return 0
		}
		return (a[c] - b[c]) / math.Sqrt((spreadA[c]*spreadA[c]+spreadB[c]*spreadB[c])/2)
	})
}

// Hex writes a colour's red, green and blue, as in #0072b2.
func Hex(rgb ...float64) string {
	return fmt.Sprintf("#%02x%02x%02x", int(rgb[0]), int(rgb[1]), int(rgb[2]))
}
