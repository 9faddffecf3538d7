package somrpm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/slicing"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/metrics"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
)

// SweepOptions are the settings of Sweep. Every combination of the lists is
// tried; an empty list leaves its setting as SOM or RPM has it.
type SweepOptions struct {
	// Reading, Mask, KeepOutliers, Steps and Scheme are as in a Recipe.
	Reading      hyperspectral.Reading `json:"reading,omitzero"`
	Mask         *hyperspectral.Mask   `json:"mask,omitempty"`
	KeepOutliers bool                  `json:"keep_outliers,omitempty"`
	Steps        hyperspectral.Steps   `json:"steps,omitempty"`
	Scheme       render.Scheme         `json:"scheme,omitempty"`

	SOM som.Options `json:"som"`
	RPM rpm.Options `json:"rpm"`

	// Pipelines are lists of steps, each of which takes the place of Steps.
	Pipelines  []hyperspectral.Steps `json:"pipelines,omitempty"`
	Sizes      []int                 `json:"sizes,omitempty"`
	Epochs     []int                 `json:"epochs,omitempty"`
	SigmaMins  []float64             `json:"sigma_mins,omitempty"`
	Seeds      []uint64              `json:"seeds,omitempty"`
	Rigidities []float64             `json:"rigidities,omitempty"`

	// Slice is the plane that each map shows, and Fidelity how it is scored.
	Slice    hyperspectral.Slice     `json:"slice,omitzero"`
	Fidelity metrics.FidelityOptions `json:"fidelity,omitzero"`
	// Progress, if set, is called after each trial.
	Progress func(done, total int) `json:"-"`
}

const maxTrials = 400

// Sweep fits many maps of one cube, as Fit would. It prepares the cube once
// for each pipeline, and trains each SOM once for all the rigidities.
func Sweep(ctx context.Context, input hyperspectral.Input, opts SweepOptions) (Trials, error) {
	if tabular.IsNil(input) {
		return nil, errors.New("there is no cube")
	}
	cube, err := input.Open(ctx, opts.Reading)
	if err != nil {
		return nil, err
	}
	defer cube.Close()
	s, err := newSweep(ctx, cube, opts)
	if err != nil {
		return nil, err
	}
	for recipes := range slices.Chunk(s.recipes, len(s.recipes)/max(len(opts.Pipelines), 1)) {
		if err := s.prepare(ctx, cube, recipes); err != nil {
			return nil, err
		}
		for _, recipe := range recipes {
			if err := s.try(ctx, recipe); err != nil {
				return nil, err
			}
		}
	}
	s.trials.markFrontier()
	return s.trials, nil
}

type sweep struct {
	SweepOptions
	recipes      []Recipe // resolved; one for each SOM, pipeline by pipeline
	pictureBytes int64
	prepared     *preparedCubes
	reference    *metrics.Reference
	trials       Trials
}

// newSweep checks every combination before any is run.
func newSweep(ctx context.Context, cube *hyperspectral.Cube, opts SweepOptions) (*sweep, error) {
	recipes, err := opts.recipes()
	if err != nil {
		return nil, err
	}
	masked, err := recipes[0].masked(cube)
	if err != nil {
		return nil, err
	}
	plane, err := slicing.PlaneOf(cube.Shape, opts.Slice)
	if err != nil {
		return nil, err
	}
	for i := range recipes {
		if recipes[i], err = recipes[i].resolve(ctx, masked.Info().Measured()); err != nil {
			return nil, err
		}
	}
	pictureBytes := 4 * int64(plane.Width) * int64(plane.Height)
	return &sweep{SweepOptions: opts, recipes: recipes, pictureBytes: pictureBytes}, nil
}

// prepare readies the cube for some recipes, which have the same steps.
func (s *sweep) prepare(ctx context.Context, cube *hyperspectral.Cube, recipes []Recipe) (err error) {
	s.prepared, s.reference = nil, nil // their memory goes to the next
	largest := slices.MaxFunc(recipes,
		func(a, b Recipe) int { return cmp.Compare(a.SOM.Rows*a.SOM.Cols, b.SOM.Rows*b.SOM.Cols) })
	if s.prepared, err = prepare(ctx, hyperspectral.Cubes{cube}, largest); err != nil {
		return err
	}
	spectra := s.prepared.spectra[0]
	if s.reference, err = metrics.NewReference(ctx, spectra, s.Fidelity); err != nil {
		return spectra.Locate(err)
	}

	// The samples must leave room for the pictures, which are all kept.
	pictures := s.pictureBytes * int64(s.total()-len(s.trials))
	if err := budget.Require(ctx, "a sweep's maps", pictures); err != nil {
		return err
	}
	s.prepared.samples, err = som.Prepare(budget.Reserve(ctx, pictures), spectra, largest.SOM)
	return spectra.Locate(err)
}

func (s *sweep) total() int { return len(s.recipes) * len(s.recipes[0].RPMs) }

func (o SweepOptions) recipes() ([]Recipe, error) {
	combinations := 1
	for _, n := range []int{len(o.Pipelines), len(o.Sizes), len(o.Epochs), len(o.SigmaMins), len(o.Seeds), len(o.Rigidities)} {
		combinations *= max(n, 1)
		if combinations > maxTrials {
			return nil, fmt.Errorf("a sweep takes at most %d combinations", maxTrials)
		}
	}
	soms := vary([]som.Options{o.SOM}, o.Sizes, func(s *som.Options, size int) { s.Size, s.Rows, s.Cols = size, 0, 0 })
	soms = vary(soms, o.Epochs, func(s *som.Options, epochs int) { s.Epochs = epochs })
	soms = vary(soms, o.SigmaMins, func(s *som.Options, sigma float64) { s.SigmaMin = sigma })
	soms = vary(soms, o.Seeds, func(s *som.Options, seed uint64) { s.Seed = seed })
	rpms := vary([]rpm.Options{o.RPM}, o.Rigidities, func(r *rpm.Options, p float64) { r.Rigidity = p })

	base := Recipe{Mask: o.Mask, KeepOutliers: o.KeepOutliers, Steps: o.Steps, RPMs: rpms, Scheme: o.Scheme}
	recipes := vary([]Recipe{base}, o.Pipelines, func(r *Recipe, steps hyperspectral.Steps) { r.Steps = steps })
	return vary(recipes, soms, func(r *Recipe, settings som.Options) { r.SOM = settings }), nil
}

// vary returns each of the settings with each of the values, if there are any.
func vary[S, V any](settings []S, values []V, set func(*S, V)) (varied []S) {
	if len(values) == 0 {
		return settings
	}
	for _, s := range settings {
		for _, v := range values {
			set(&s, v)
			varied = append(varied, s)
		}
	}
	return varied
}

// try adds the trials of one SOM.
func (s *sweep) try(ctx context.Context, recipe Recipe) error {
	rpms := recipe.RPMs
	recipe.RPMs = nil // each is timed alone
	trained, err := s.prepared.fit(ctx, recipe)
	if err != nil {
		return err
	}
	for _, opts := range rpms {
		m := *trained
		if err := m.FitRPM(ctx, opts); err != nil {
			return err
		}
		trial := Trial{
			Steps: recipe.Steps, Options: m.SOM.Options, Rigidity: opts.Rigidity, Errors: m.SOM.Errors,
			SOMTime: m.Origin.SOMTime, RPMTime: m.Origin.RPMTime,
		}
		trial.PixelSize, trial.PixelHeight = slicing.PixelSides(m.Info(), s.Slice)
		if trial.Fidelity, err = m.score(ctx, s.reference, View{}); err != nil {
			return err
		}
		if trial.Picture, err = m.SimilarityMap(View{Slice: s.Slice}); err != nil {
			return err
		}
		s.trials = append(s.trials, trial)
		if s.Progress != nil {
			s.Progress(len(s.trials), s.total())
		}
	}
	return nil
}
