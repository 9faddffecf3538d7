package somrpm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/cubeset"
	"github.com/somrpm/somrpm/internal/modelfile"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/limits"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
)

// Fit makes a model from a recipe. The input is a *hyperspectral.Cube, or a file as a cubefile.Path.
func Fit(ctx context.Context, input hyperspectral.Input, recipe Recipe) (*SOMRPMModel, error) {
	return FitTogether(ctx, cubeset.One(input), recipe)
}

// FitTogether is Fit for several cubes, in all of which equal spectra then have equal colours.
// The inputs are hyperspectral.Cubes, or files as cubefile.Paths. They are read as needed, and never joined.
func FitTogether(ctx context.Context, inputs hyperspectral.Inputs, recipe Recipe) (*SOMRPMModel, error) {
	if tabular.IsNil(inputs) {
		return nil, errors.New("there is no cube")
	}
	start := time.Now()
	cubes, err := inputs.OpenAll(ctx, recipe.Reading)
	if err != nil {
		return nil, err
	}
	defer cubes.Close()
	opened := time.Now()
	prepared, err := prepare(ctx, cubes, recipe)
	if err != nil {
		return nil, err
	}
	m, err := prepared.fit(ctx, prepared.recipe)
	if err != nil {
		return nil, err
	}
	m.Origin.ReadTime, m.Origin.SOMTime = opened.Sub(start), time.Since(opened)-m.Origin.RPMTime
	return m, nil
}

// preparedCubes are ready for any number of fits.
type preparedCubes struct {
	recipe  Recipe // resolved
	cubes   hyperspectral.Cubes
	spectra []*hyperspectral.Spectra
	stack   *tabular.Stack       // of the spectra
	samples hyperspectral.Source // the stack, perhaps compacted
}

func prepare(ctx context.Context, cubes hyperspectral.Cubes, recipe Recipe) (*preparedCubes, error) {
	if err := cubes.Check(); err != nil {
		return nil, err
	}
	var infos []hyperspectral.Info
	measured := 0
	for i, cube := range cubes {
		masked, err := recipe.masked(cube)
		if err != nil {
			return nil, cubeset.NameInError(cubes, i, err)
		}
		infos = append(infos, masked.Info())
		measured += infos[i].Measured()
	}
	recipe, err := recipe.resolve(ctx, measured)
	if err := cmp.Or(modelfile.CheckImageNames(infos), err); err != nil {
		return nil, err
	}
	if len(recipe.Steps) == 0 { // which might drop channels
		if err := recipe.SOM.CheckMemory(ctx, measured, infos[0].Channels-len(infos[0].BadChannels)); err != nil {
			return nil, err
		}
	}
	// This surveys the cubes before any other use of their values, so that a later change to them shows.
	p := &preparedCubes{recipe: recipe}
	if p.cubes, err = recipe.prepareAll(ctx, cubes); err != nil {
		return nil, err
	}
	if p.spectra, err = spectraOf(p.cubes); err != nil {
		return nil, err
	}
	p.stack = tabular.NewStack(p.spectra...)
	p.samples = p.stack
	return p, nil
}

func spectraOf(cubes hyperspectral.Cubes) (spectra []*hyperspectral.Spectra, err error) {
	spectra = make([]*hyperspectral.Spectra, len(cubes))
	for i, cube := range cubes {
		if spectra[i], err = cube.Spectra(); err != nil {
			return nil, err
		}
	}
	return spectra, nil
}

// locate rewords an error about a sample's value to name its pixel.
func (p *preparedCubes) locate(err error) error {
	bad, isOfValue := errors.AsType[*limits.ValueError](err)
	if !isOfValue {
		return err
	}
	own := *bad
	var i int
	i, own.Sample = p.stack.Locate(bad.Sample)
	return cubeset.NameInError(p.cubes, i, p.spectra[i].Locate(&own))
}

// fit takes the SOM, RPMs and scheme of a resolved recipe.
func (p *preparedCubes) fit(ctx context.Context, recipe Recipe) (*SOMRPMModel, error) {
	start := time.Now()
	trained, err := som.Train(ctx, p.samples, recipe.SOM)
	if err != nil {
		return nil, p.locate(err)
	}
	images := make([]modelfile.Image, len(p.cubes))
	for i, cube := range p.cubes {
		from, to := p.stack.Span(i)
		if images[i], err = imageOf(ctx, cube, trained.Weights, trained.BMU[from:to]); err != nil {
			return nil, err
		}
	}
	m := &SOMRPMModel{
		SOM: trained, DefaultScheme: recipe.Scheme, mapped: newMapping(ctx, trained, p.cubes[0].Steps(), images),
		Origin: Origin{Version: Version(), SOMTime: time.Since(start)},
	}
	for _, opts := range recipe.RPMs {
		if err := m.FitRPM(ctx, opts); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// FitSOM trains the SOM on a cube's unmasked pixels, and keeps the cube's preprocessing.
// It refuses a model that has anything derived from an earlier SOM: start a new model instead.
func (m *SOMRPMModel) FitSOM(ctx context.Context, cube *hyperspectral.Cube, opts som.Options) error {
	if len(m.RPMModels) > 0 || len(m.regions) > 0 {
		return errors.New("the model has RPMs or regions of its present SOM: fit a new model instead")
	}
	fitted, err := Fit(ctx, cube, Recipe{SOM: opts, SOMOnly: true, Scheme: m.DefaultScheme})
	if err != nil {
		return err
	}
	*m = *fitted
	return nil
}

// FitRPM lays out the SOM's neurons, replacing any RPM of the same rigidity.
// Regions keep their pixels until they are selected again.
func (m *SOMRPMModel) FitRPM(ctx context.Context, opts rpm.Options) error {
	if err := m.Check(); err != nil {
		return err
	}
	if tabular.IsNil(opts.Start) {
		opts.Start = m.SOM.Lattice.Layout()
	}
	start := time.Now()
	fitted, err := rpm.Fit(ctx, m.SOM.Weights, opts)
	if err != nil {
		return err
	}
	m.setRPM(fitted)
	m.Origin.RPMTime += time.Since(start)
	return nil
}

// setRPM leaves the map that copies of the model share as it is.
func (m *SOMRPMModel) setRPM(fitted *rpm.Model) {
	rigidity := fitted.Options.Rigidity
	if key, err := m.rigidity(&rigidity); err == nil {
		rigidity = key
	}
	m.firstRigidity = &append(m.Rigidities(), rigidity)[0]
	layouts := map[float64]*rpm.Model{}
	maps.Copy(layouts, m.RPMModels)
	layouts[rigidity] = fitted
	m.RPMModels = layouts
}

// RefitWithout fits a new model, by this one's Recipe, to the pixels of its own cubes that are outside
// a region. All the neurons and colours then go to those. progress, if not nil, is called after each epoch.
func (m *SOMRPMModel) RefitWithout(
	ctx context.Context, cubes hyperspectral.Cubes, name string, progress func(som.Progress),
) (*SOMRPMModel, error) {
	if _, err := m.region(name); err != nil {
		return nil, err
	}
	bound, err := m.Bind(ctx, cubes...)
	if err != nil {
		return nil, err
	}
	rest := bound.Cubes()
	for i, image := range m.Images() {
		region, err := image.Region(name)
		if err != nil {
			return nil, err
		}
		outside := hyperspectral.NewMask(rest[i].Shape, func(pixel int) bool { return !region.Mask.Has(pixel) })
		if rest[i], err = rest[i].WithMask(outside); err != nil {
			return nil, fmt.Errorf("%s without %q: %w", image.Name(), name, err)
		}
	}
	recipe := m.Recipe()
	recipe.Reading, recipe.SOM.Progress = hyperspectral.Reading{}, progress // the cubes are as the model knows them
	refit, err := FitTogether(ctx, rest, recipe)
	if err != nil {
		return nil, err
	}
	refit.Origin.Without = append(slices.Clone(m.Origin.Without), name)
	if !m.Origin.Applied {
		refit.Origin.Sources = m.Origin.Sources
		refit.Origin.Sources.Mask, refit.Origin.Sources.InitialWeights = "", ""
	}
	return refit, nil
}
