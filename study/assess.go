package study

import (
	"context"
	"fmt"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/colours"
	"github.com/somrpm/somrpm/internal/pixelgrid"
	"github.com/somrpm/somrpm/metrics"
	"github.com/somrpm/somrpm/novelty"
)

// An Assessment says how far to trust a model's map.
type Assessment struct {
	Model *somrpm.SOMRPMModel
	// Fidelity and Speckle are those of the default view, over all the images.
	Fidelity *metrics.Fidelity
	Speckle  float64
	Causes
	// Unfamiliar is the share of all the pixels that novelty flags.
	Unfamiliar float64
	// Images has one for each of the model's.
	Images []ImageAssessment
}

// An ImageAssessment is that of one image.
type ImageAssessment struct {
	*somrpm.Image
	Speckle float64
	Novelty *novelty.Map
}

// Assess measures a model on its own cubes. Any maps of their novelty that are known already, in the
// model's order, spare it a pass over each.
//
// For the noise share, two parts are each preprocessed alone and given their nearest neurons: the doubled halves of
// counts, or else alternate columns. If the steps remove gain, and dim pixels have the composition of bright ones,
// then any colour that follows brightness counts as noise too.
func Assess(
	ctx context.Context, m *somrpm.SOMRPMModel, cubes hyperspectral.Cubes, known ...*novelty.Map,
) (*Assessment, error) {
	bound, err := m.Bind(ctx, cubes...)
	if err != nil {
		return nil, err
	}
	fidelity, err := bound.Fidelity(ctx, metrics.FidelityOptions{})
	if err != nil {
		return nil, err
	}
	palette, err := m.Palette(somrpm.View{})
	if err != nil {
		return nil, err
	}
	a := &Assessment{Model: new(*m), Fidelity: fidelity[0]}
	if a.Causes, err = causesOf(ctx, m, bound.Cubes(), colours.Lab(palette)); err != nil {
		return nil, err
	}
	for i, image := range m.Images() {
		own := ImageAssessment{Image: image}
		if own.Speckle, err = pixelgrid.Speckle(image.Info().Shape, image.BMU(), colours.Lab(palette)); err != nil {
			return nil, err
		}
		if i < len(known) {
			own.Novelty = known[i]
		} else if own.Novelty, err = novelty.Score(ctx, m, bound.Cubes()[i]); err != nil {
			return nil, err
		}
		share := float64(image.Info().Measured()) / float64(len(m.SOM.BMU))
		a.Speckle += share * own.Speckle
		a.Unfamiliar += share * own.Novelty.Flagged
		a.Images = append(a.Images, own)
	}
	return a, nil
}

func (a *Assessment) String() string {
	text := fmt.Sprintf("%v\nColours: %v", a.Model, a.Fidelity)
	if a.Noise != nil {
		text += fmt.Sprintf("\nNoise share: %.2f", *a.Noise)
	}
	if !a.Images[0].Info().Shape.IsTable() {
		text += fmt.Sprintf("\nSpeckle: %.2f", a.Speckle)
	}
	for _, image := range a.Images {
		where := ""
		if len(a.Images) > 1 {
			where = " in " + image.Name()
		}
		text += fmt.Sprintf("\nNovelty%s: %v", where, image.Novelty)
	}
	return text
}
