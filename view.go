package somrpm

import (
	"cmp"
	"context"
	"image"
	"image/color"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/faithful"
	"github.com/somrpm/somrpm/limits"
	"github.com/somrpm/somrpm/render"
)

// A View says what a picture shows. The zero value is the model's default rigidity and scheme.
type View struct {
	// Rigidity picks the RPM, as in somrpm.Rigidity(0.5).
	Rigidity *float64      `json:"rigidity,omitempty"`
	Scheme   render.Scheme `json:"scheme,omitempty"`
	// Image names one of a model's several.
	Image string `json:"image,omitempty"`
	// Slice picks the plane of a volume.
	Slice hyperspectral.Slice `json:"slice,omitzero"`
	// Region, if set, names the only pixels and neurons to show.
	Region string `json:"region,omitempty"`
}

// Resolve returns the view with its Scheme filled in for a model, and its Rigidity if the model has an RPM.
// A model with none is shown in the one scheme that needs none.
func (v View) Resolve(m *SOMRPMModel) (View, error) {
	if err := cmp.Or(m.Check(), v.Scheme.Check()); err != nil {
		return v, err
	}
	if len(m.RPMModels) == 0 && v.Rigidity == nil && cmp.Or(v.Scheme, render.Faithful) == render.Faithful {
		v.Scheme = render.Faithful
		return v, nil
	}
	rigidity, err := m.rigidity(v.Rigidity)
	v.Scheme, v.Rigidity = cmp.Or(v.Scheme, m.DefaultScheme, render.CIELAB), &rigidity
	return v, err
}

// FaithfulPalette returns the colours of that scheme. A model that has been fitted, applied or loaded works them out
// once, in whichever call first needs them, and the models that are applied from it keep them.
func (m *SOMRPMModel) FaithfulPalette(ctx context.Context) (render.Palette, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	known := m.mapped
	if known == nil {
		return faithful.Palette(ctx, m.SOM)
	}
	if err := known.turn.Take(ctx); err != nil {
		return nil, err
	}
	defer known.turn.End()
	if known.faithful == nil {
		palette, err := faithful.Palette(ctx, m.SOM)
		if err != nil {
			return nil, err
		}
		known.faithful = palette
	}
	return slices.Clone(known.faithful), nil
}

// background is the context of a call that takes none: it has the limits under which the model was fitted or loaded.
func (m *SOMRPMModel) background() context.Context {
	if m == nil || m.mapped == nil {
		return context.Background()
	}
	return limits.With(context.Background(), m.mapped.limits)
}

// Palette returns each neuron's colour. Those outside the view's region are transparent.
func (m *SOMRPMModel) Palette(view View) (render.Palette, error) {
	palette, err := m.wholePalette(m.background(), view)
	if err != nil || view.Region == "" {
		return palette, err
	}
	region, err := m.region(view.Region)
	if err != nil {
		return nil, err
	}
	shown := make(render.Palette, len(palette))
	for _, k := range region.Neurons {
		shown[k] = palette[k]
	}
	return shown, nil
}

func (m *SOMRPMModel) wholePalette(ctx context.Context, view View) (render.Palette, error) {
	view, err := view.Resolve(m)
	switch {
	case err != nil:
		return nil, err
	case view.Scheme == render.Faithful:
		return m.FaithfulPalette(ctx)
	}
	return render.TorusPalette(m.RPMModels[*view.Rigidity], view.Scheme)
}

// SimilarityMap returns a picture with one pixel for each of the view's image, the masked ones transparent.
func (m *SOMRPMModel) SimilarityMap(view View) (*image.NRGBA, error) {
	shown, err := m.Image(view.Image)
	if err != nil {
		return nil, err
	}
	colourOf, err := shown.Colours(view)
	if err != nil {
		return nil, err
	}
	return render.Paint(shown.own.Info.Shape, view.Slice, colourOf)
}

// Colours returns the colour that a view gives any pixel, whatever its image and slice. render.Paint draws with it.
func (im *Image) Colours(view View) (func(pixel int) color.NRGBA, error) {
	palette, errPalette := im.model.Palette(view)
	mask, err := im.pixelsOf(view.Region)
	if err := cmp.Or(errPalette, err); err != nil {
		return nil, err
	}
	bmu := im.own.BMU
	return func(pixel int) color.NRGBA {
		if k := bmu[pixel]; k >= 0 && mask.Has(pixel) {
			return palette[k]
		}
		return color.NRGBA{}
	}, nil
}

// ColouredSOM returns the lattice in its neurons' colours.
func (m *SOMRPMModel) ColouredSOM(view View) (*render.Cells, error) {
	palette, err := m.Palette(view)
	if err != nil {
		return nil, err
	}
	return render.ColouredSOM(m.SOM.Lattice, palette)
}

// HistogramSOM returns the coloured lattice, each cell's area showing how many pixels of the view's image its
// neuron wins. A model that has no image shows the samples of its SOM.
func (m *SOMRPMModel) HistogramSOM(view View) (*render.Cells, error) {
	palette, err := m.Palette(view)
	if err != nil {
		return nil, err
	}
	counts := m.SOM.Counts()
	if len(m.images()) > 0 || view.Image != "" {
		shown, err := m.Image(view.Image)
		if err != nil {
			return nil, err
		}
		if counts, err = shown.Counts(view.Region); err != nil {
			return nil, err
		}
	}
	return render.HistogramSOM(m.SOM.Lattice, palette, counts)
}
