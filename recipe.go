package somrpm

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/cubeset"
	"github.com/somrpm/somrpm/internal/kinds"
	"github.com/somrpm/somrpm/internal/masks"
	"github.com/somrpm/somrpm/internal/rpmrule"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/limits"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
)

// A Recipe is everything that decides a model, given its cube. It survives a JSON round trip.
type Recipe struct {
	// Reading says how a file becomes a cube.
	Reading hyperspectral.Reading `json:"reading,omitzero"`
	// Mask, if set, narrows the cube's own.
	Mask *hyperspectral.Mask `json:"mask,omitempty"`
	// KeepOutliers leaves spikes and isolated hot pixels in the training.
	KeepOutliers bool `json:"keep_outliers,omitempty"`
	// Steps preprocess the spectra.
	Steps hyperspectral.Steps `json:"steps,omitempty"`
	SOM   som.Options         `json:"som"`
	// RPMs defaults to one of rigidity 0. The first is the model's default.
	RPMs []rpm.Options `json:"rpms,omitempty"`
	// SOMOnly fits no RPM, which leaves only the faithful scheme.
	SOMOnly bool `json:"som_only,omitempty"`
	// Scheme becomes the model's DefaultScheme.
	Scheme render.Scheme `json:"scheme,omitempty"`
}

// Recipe returns the recipe that gives the model again from its cube, with the defaults filled in.
// A model does not keep initial weights or an RPM's own distances, so the defaults stand in for those.
// With several images, it leaves each one's mask and geometry to its cube, as a Dataset has that.
func (m *SOMRPMModel) Recipe() Recipe {
	if m.SOM == nil {
		return Recipe{}
	}
	info := m.Info()
	r := Recipe{
		Reading:      info.Reading,
		Mask:         masks.BeforeScreening(info),
		KeepOutliers: m.keepsOutliers(),
		Steps:        steplist.Unfitted(m.Steps()),
		SOM:          m.SOM.Options,
		SOMOnly:      len(m.RPMModels) == 0,
		Scheme:       m.DefaultScheme,
	}
	r.Reading.LabelList, r.Reading.LabelKind, r.Reading.PixelSize = info.Labels, info.LabelKind, info.PixelSize
	r.Reading.PixelHeight, r.Reading.PixelDepth = info.PixelHeight, info.PixelDepth
	if r.SOM.Init == som.Given {
		r.SOM.Init = som.RandomSamples
	}
	for _, layout := range m.layouts() {
		r.RPMs = append(r.RPMs, layout.Options)
	}
	return r
}

// resolve fills in the defaults, and finds any bad setting or lack of memory before the long work starts.
func (r Recipe) resolve(ctx context.Context, pixels int) (_ Recipe, err error) {
	if r.SOM, err = r.SOM.Resolve(pixels); err != nil {
		return r, err
	}
	asked := r.RPMs
	switch {
	case r.SOMOnly && len(asked) > 0:
		return r, errors.New("a recipe cannot have RPMs and also be for a SOM only")
	case !r.SOMOnly && len(asked) == 0:
		asked = []rpm.Options{{}}
	}
	neurons := r.SOM.Rows * r.SOM.Cols
	r.RPMs = nil
	for _, opts := range asked {
		if opts, err = opts.Resolve(neurons); err != nil {
			return r, err
		}
		if err := rpmrule.CheckMemory(ctx, neurons, opts.Memory); err != nil {
			return r, err
		}
		if !slices.ContainsFunc(r.RPMs, func(earlier rpm.Options) bool { return earlier.Rigidity == opts.Rigidity }) {
			r.RPMs = append(r.RPMs, opts)
		}
	}
	return r, cmp.Or(budget.Check(limits.Of(ctx)), r.Scheme.Check())
}

// masked returns the cube that the recipe's steps are to follow.
func (r Recipe) masked(cube *hyperspectral.Cube) (*hyperspectral.Cube, error) {
	if own := steplist.Unfitted(cube.Steps()); len(own) > 0 && len(r.Steps) > 0 {
		if !reflect.DeepEqual(own, steplist.Unfitted(r.Steps)) {
			return nil, errors.New("the cube is preprocessed already, and the recipe has other steps: give them in one place")
		}
		cube = cube.Original()
	}
	if r.Mask == nil {
		return cube, nil
	}
	return cube.WithMask(r.Mask)
}

// Prepare returns the view of a cube that the recipe's SOM would see.
func (r Recipe) Prepare(ctx context.Context, cube *hyperspectral.Cube) (*hyperspectral.Cube, error) {
	prepared, err := r.prepareAll(ctx, hyperspectral.Cubes{cube})
	if err != nil {
		return nil, err
	}
	return prepared[0], nil
}

func (r Recipe) prepareAll(ctx context.Context, cubes hyperspectral.Cubes) (_ hyperspectral.Cubes, err error) {
	if err := cubes.Check(); err != nil {
		return nil, err
	}
	views := make(hyperspectral.Cubes, len(cubes))
	for i, cube := range cubes {
		views[i], err = r.masked(cube)
		if err == nil && r.KeepOutliers {
			views[i], err = r.keepingOutliers(ctx, views[i])
		}
		if err != nil {
			return nil, cubeset.NameInError(cubes, i, err)
		}
	}
	return views.Preprocess(ctx, r.Steps...)
}

func (r Recipe) keepingOutliers(ctx context.Context, cube *hyperspectral.Cube) (*hyperspectral.Cube, error) {
	steps := cube.Steps()
	screened, err := cube.Screen(ctx,
		hyperspectral.ScreenOptions{KeepOutliers: true, Steps: slices.Concat(steps, r.Steps)})
	if err != nil {
		return nil, err
	}
	return screened.Repeat(ctx, steps)
}

func keepsOutliers(cube hyperspectral.Info) bool {
	return cube.LeftOut != nil && cube.LeftOut.KeptOutliers
}

func (m *SOMRPMModel) keepsOutliers() bool {
	return slices.ContainsFunc(m.images(), func(image *mappedImage) bool { return keepsOutliers(image.Info) })
}

// Recommended returns the recipe for a kind of data: sims, maldi, eds, raman, infrared or reflectance.
// It has the steps that suit those, and the usual name of their axis. The zero Recipe is the published method.
func Recommended(kind string) (recipe Recipe, err error) {
	known, err := kinds.Named(kind)
	if err != nil {
		return recipe, err
	}
	recipe.Reading.LabelKind = known.Axis
	recipe.Steps, err = hyperspectral.ParseSteps(known.Steps)
	return recipe, err
}
