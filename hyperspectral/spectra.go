package hyperspectral

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/somrpm/somrpm/internal/naming"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/limits"
)

// Spectra is a cube's unmasked pixels as a table of samples × channels, in
// pixel order, with bad channels as zero. It is what package som trains on.
type Spectra struct {
	source Source
	cube   *Cube
	pixels []int32 // of each sample; nil when no pixel is masked
}

// Spectra returns a view of the pixels that take part.
func (c *Cube) Spectra() (*Spectra, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	return c.spectraOf(c.values), nil
}

func (c *Cube) spectraOf(source Source) *Spectra {
	s, mask := &Spectra{source: source, cube: c.view()}, c.Mask()
	if mask == nil {
		return s
	}
	s.pixels = make([]int32, 0, mask.Count())
	for pixel := range c.Shape.Pixels() {
		if mask.Has(pixel) {
			s.pixels = append(s.pixels, int32(pixel))
		}
	}
	return s
}

// Dims returns the numbers of samples and channels.
func (s *Spectra) Dims() (samples, channels int) {
	samples, channels = s.source.Dims()
	if s.pixels != nil {
		samples = len(s.pixels)
	}
	return samples, channels
}

func (s *Spectra) String() string {
	samples, channels := s.Dims()
	return fmt.Sprintf("%d spectra × %d channels", samples, channels)
}

// Pixel returns the number of the pixel that a sample comes from.
func (s *Spectra) Pixel(sample int) int {
	if s.pixels == nil {
		return sample
	}
	return int(s.pixels[sample])
}

// InMemory reports whether reading needs no file.
func (s *Spectra) InMemory() bool { return tabular.InMemory(s.source) }

// ReadRows fills dst with whole spectra, from sample first on.
func (s *Spectra) ReadRows(dst []float64, first int) error {
	samples, channels := s.Dims()
	if err := checkRange(len(dst), first, samples, channels); err != nil {
		return err
	}
	for len(dst) > 0 {
		run := 1 // of adjacent pixels
		for run*channels < len(dst) && s.Pixel(first+run) == s.Pixel(first)+run {
			run++
		}
		if err := s.source.ReadRows(dst[:run*channels], s.Pixel(first)); err != nil {
			return err
		}
		dst, first = dst[run*channels:], first+run
	}
	return nil
}

// Matrix returns a copy of all the spectra.
func (s *Spectra) Matrix() (*mat.Dense, error) {
	samples, channels := s.Dims()
	m := mat.NewDense(samples, channels, nil)
	return m, s.ReadRows(m.RawMatrix().Data, 0)
}

// Locate rewords an error about a sample's value to name its pixel. It returns other errors as they are.
func (s *Spectra) Locate(err error) error {
	bad, ok := errors.AsType[*limits.ValueError](err)
	if !ok {
		return err
	}
	located, pixel := *bad, s.Pixel(bad.Sample)
	located.Place = "the pixel at " + naming.Pixel(s.cube.Shape, pixel)

	// Preprocessing spreads a bad value, and renumbers channels.
	stored, _ := s.cube.Original().Spectrum(s.cube.Shape.Place(pixel)...)
	for channel, v := range stored {
		if !tabular.Usable(v) && s.cube.keeps(channel) {
			located.Channel, located.Value = channel, v
			break
		}
	}
	return &located
}
