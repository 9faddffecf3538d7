package roi

import (
	"context"
	"fmt"
	"image/color"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/tabular"
)

// A Spectrum summarises a region's pixels, channel by channel.
type Spectrum struct {
	Name      string    `json:"name"`
	Pixels    int       `json:"pixels"`
	Labels    []string  `json:"labels,omitempty"` // the cube's, so perhaps empty
	LabelKind string    `json:"label_kind,omitempty"`
	Mean      []float64 `json:"mean"`
	// StdDev is the sample standard deviation, and 0 for a single pixel.
	StdDev []float64 `json:"std_dev"`
	// Colour, if set, is the one that charts give it, as for a segment.
	Colour color.NRGBA `json:"-"`
}

func (s *Spectrum) String() string {
	return fmt.Sprintf("Spectrum of %q: %d pixels, %d channels", s.Name, s.Pixels, len(s.Mean))
}

// Label returns a channel's label or, if there are none, its number.
func (s *Spectrum) Label(channel int) string {
	return hyperspectral.Info{Labels: s.Labels}.Label(channel)
}

// Summarise returns the mean and spread of a region's pixels in a cube. Its bad channels count as zero.
func Summarise(ctx context.Context, cube *hyperspectral.Cube, r *Region) (*Spectrum, error) {
	spectra, err := spectraOf(cube, r)
	if err != nil {
		return nil, err
	}
	info := cube.Info()
	s := &Spectrum{Name: r.Name, Labels: info.Labels, LabelKind: info.LabelKind}
	s.Pixels, _ = spectra.Dims()
	moments, err := tabular.ReadMoments(ctx, spectra)
	if err != nil {
		return nil, spectra.Locate(err)
	}
	s.Mean, s.StdDev = moments.Mean, moments.StdDev()
	return s, nil
}

func spectraOf(cube *hyperspectral.Cube, r *Region) (*hyperspectral.Spectra, error) {
	view, err := r.Of(cube)
	if err != nil {
		return nil, err
	}
	return view.Spectra()
}
