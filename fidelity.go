package somrpm

import (
	"context"
	"image"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/cielab"
	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/metrics"
)

// Fidelity is a Dataset's, for a model of one image.
func (m *SOMRPMModel) Fidelity(
	ctx context.Context, cube *hyperspectral.Cube, opts metrics.FidelityOptions, views ...View,
) ([]*metrics.Fidelity, error) {
	bound, err := m.bindOnly(ctx, cube)
	if err != nil {
		return nil, err
	}
	return bound.Fidelity(ctx, opts, views...)
}

// Fidelity measures how truthfully each view's colours show the cubes, as the SOM saw them. It covers
// all their pixels, whatever a view's image, slice or region. With no views, it measures the default one.
func (d *Dataset) Fidelity(
	ctx context.Context, opts metrics.FidelityOptions, views ...View,
) (scores []*metrics.Fidelity, err error) {
	processed := make(hyperspectral.Cubes, len(d.cubes))
	for i, own := range d.cubes {
		if processed[i], err = own.Repeat(ctx, d.model.Steps()); err != nil {
			return nil, err
		}
	}
	spectra, err := spectraOf(processed)
	if err != nil {
		return nil, err
	}
	reference, err := metrics.NewReference(ctx, tabular.NewStack(spectra...), opts)
	if err != nil {
		return nil, err
	}
	if len(views) == 0 {
		views = []View{{}}
	}
	scores = make([]*metrics.Fidelity, len(views))
	for i, view := range views {
		if scores[i], err = d.model.score(ctx, reference, view); err != nil {
			return nil, err
		}
	}
	return scores, nil
}

func (m *SOMRPMModel) score(ctx context.Context, reference *metrics.Reference, view View) (*metrics.Fidelity, error) {
	palette, err := m.wholePalette(ctx, view)
	if err != nil {
		return nil, err
	}
	return reference.Score(ctx, pickedRows{colours.Lab(palette), m.SOM.BMU})
}

// Score measures how truthfully a picture from any method shows a cube, as that is masked and preprocessed.
func Score(
	ctx context.Context, cube *hyperspectral.Cube, picture image.Image, opts metrics.FidelityOptions,
) (*metrics.Fidelity, error) {
	cube, err := cube.Preprocess(ctx) // which leaves out its dirt
	if err != nil {
		return nil, err
	}
	spectra, err := cube.Spectra()
	if err != nil {
		return nil, err
	}
	shown, err := cielab.OfPicture(picture, cube.Info())
	if err != nil {
		return nil, err
	}
	reference, err := metrics.NewReference(ctx, spectra, opts)
	if err != nil {
		return nil, spectra.Locate(err)
	}
	return reference.Score(ctx, shown)
}
