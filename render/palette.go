package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/color"

	"github.com/lucasb-eyer/go-colorful"

	"github.com/somrpm/somrpm/internal/choice"
	"github.com/somrpm/somrpm/internal/kernel"
	"github.com/somrpm/somrpm/render/internal/faithful"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
)

// A Palette has a colour for each neuron.
type Palette []color.NRGBA

func (p Palette) String() string { return fmt.Sprintf("palette of %d colours", len(p)) }

// A Scheme is a way to colour neurons. The zero value is CIELAB.
type Scheme string

// The schemes.
const (
	// CIELAB sets the torus in CIELAB space, so that equal distances look about equally different.
	CIELAB Scheme = "cielab"
	// RGB sets the torus in the sRGB cube.
	RGB Scheme = "rgb"
	// Faithful needs no RPM: it moves each colour freely, until differences in colour best follow those in spectrum.
	Faithful Scheme = "faithful"
)

// Check returns an error if s is not one of the schemes.
func (s Scheme) Check() error { return choice.Resolve("colour scheme", &s, CIELAB, RGB, Faithful) }

// TorusPalette colours each neuron by its place on an RPM's torus.
func TorusPalette(layout *rpm.Model, scheme Scheme) (Palette, error) {
	if err := cmp.Or(layout.Check(), scheme.Check()); err != nil {
		return nil, err
	}
	if scheme == Faithful {
		return nil, errors.New("the faithful scheme colours a SOM, not a torus")
	}
	points := layout.Points()
	palette := make(Palette, points.RawMatrix().Rows)
	for k := range palette {
		x, y, z := points.At(k, 0), points.At(k, 1), points.At(k, 2)
		if scheme == RGB {
			palette[k] = opaque(colorful.Color{R: x + 0.5, G: y + 0.5, B: z + 0.5})
		} else {
			palette[k] = opaque(colorful.Lab(0.55+1.14*z, 0.16+1.14*x, 0.03+1.14*y))
		}
	}
	return palette, nil
}

// FaithfulPalette returns the colours of the Faithful scheme, fitted to the
// samples that m has placed. Equal models give equal colours.
func FaithfulPalette(ctx context.Context, m *som.Model) (Palette, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	weights, means := kernel.MatrixOf(m.Weights), kernel.MatrixOf(cmp.Or(m.Means, m.Weights))
	colours, err := faithful.Colours(ctx, weights, means, m.BMU, m.Distances)
	if err != nil {
		return nil, err
	}
	palette := make(Palette, len(colours))
	for k, c := range colours {
		palette[k] = opaque(c)
	}
	return palette, nil
}

// opaque clips a colour to sRGB.
func opaque(c colorful.Color) color.NRGBA {
	r, g, b := c.Clamped().RGB255()
	return color.NRGBA{r, g, b, 255}
}
