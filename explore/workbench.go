package explore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/cubeinfo"
	"github.com/somrpm/somrpm/internal/kinds"
	"github.com/somrpm/somrpm/internal/page"
	"github.com/somrpm/somrpm/internal/steplist"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
	"github.com/somrpm/somrpm/study"
)

// fits describes the cubes, and each model of them.
func (r request) fits() (any, error) {
	e := r.explorer
	if len(e.opts.Cubes) == 0 {
		return nil, errNoCube
	}
	notes, err := e.addSaved(r.ctx, slices.Concat(e.savedRefits(), e.savedFits()))
	if err != nil {
		return nil, err
	}
	samples, fits := []object{}, []object{}
	for i, cube := range e.opts.Cubes {
		samples = append(samples, object{
			"name": cubeinfo.Stem(
				cube.Info(),
				i,
			),
			"summary":    cube.String(),
			"shape":      cube.Shape,
			"pixelSides": sidesOf(cube.Info()),
		})
	}
	for _, d := range e.all() {
		current := d.follow(r.ctx)
		if ids := r.idsByCube(d, current); ids != nil && !d.isDeleted() {
			fits = append(fits, object{"ids": ids, "title": e.title(d), "settings": settingsOf(current.model)})
		}
	}
	return object{
		"samples": samples,
		"kinds":   kinds.All(),
		"fits":    fits,
		"saved":   e.folder().Dir != "",
		"notes":   append([]string{}, notes...),
	}, nil
}

// idsByCube follows the cubes' order, which need not be the model's. It returns nil for a model of other cubes.
func (r request) idsByCube(d *document, current *shown) (ids []string) {
	m := current.model
	// The page asks every second, and matching a cube may read it.
	known, isKnown := r.explorer.previews.ids.Load(d.id(m, 0))
	if isKnown || current.cubes == nil {
		ids, _ = known.([]string)
		return ids
	}
	for _, cube := range r.explorer.opts.Cubes {
		own, err := m.OwnCube(r.ctx, cube)
		if err != nil {
			return nil
		}
		isOwn := func(image *somrpm.Image) bool { return image.Info().Name == own.Info().Name }
		ids = append(ids, d.id(m, max(slices.IndexFunc(m.Images(), isOwn), 0)))
	}
	r.explorer.previews.ids.Store(d.id(m, 0), ids)
	return ids
}

// settings are those that the page offers.
type settings struct {
	Axis     string        `json:"axis"`
	Steps    string        `json:"steps"`
	Size     int           `json:"size"`
	Epochs   int           `json:"epochs"`
	Seed     string        `json:"seed"` // a page's numbers cannot hold every seed
	Rigidity float64       `json:"rigidity"`
	Scheme   render.Scheme `json:"scheme"`
}

func settingsOf(m *somrpm.SOMRPMModel) settings {
	o := m.SOM.Options
	usual, _ := somrpm.View{}.Resolve(m) // the model has been checked
	return settings{
		Axis: m.Info().LabelKind, Steps: steplist.Text(m.Steps()), Size: o.Rows, Epochs: o.Epochs,
		Seed: strconv.FormatUint(o.Seed, 10), Rigidity: append(m.Rigidities(), 0)[0], Scheme: usual.Scheme,
	}
}

func (s settings) recipe(pixels int) (recipe somrpm.Recipe, err error) {
	recipe = somrpm.Recipe{RPMs: []rpm.Options{{Rigidity: s.Rigidity}}, Scheme: s.Scheme}
	recipe.Reading.LabelKind = s.Axis
	if strings.TrimSpace(s.Steps) != "" {
		if recipe.Steps, err = hyperspectral.ParseSteps(s.Steps); err != nil {
			return recipe, err
		}
	}
	seed, err := strconv.ParseUint(cmp.Or(strings.TrimSpace(s.Seed), "0"), 10, 64)
	if err != nil {
		return recipe, fmt.Errorf("the seed must be a whole number of up to 19 digits, not %q", s.Seed)
	}
	recipe.SOM, err = som.Options{Size: s.Size, Epochs: s.Epochs, Seed: seed}.Resolve(pixels)
	return recipe, err
}

func (r request) startFit() (any, error) {
	e, cubes := r.explorer, r.explorer.opts.Cubes
	if len(cubes) == 0 {
		return nil, errNoCube
	}
	var chosen settings
	err := json.NewDecoder(r.body).Decode(&chosen)
	if wrong, isWrong := errors.AsType[*json.UnmarshalTypeError](err); isWrong {
		return nil, fmt.Errorf("the %s cannot be %s", wrong.Field, strings.TrimPrefix(wrong.Value, "number "))
	} else if err != nil {
		return nil, err
	}
	pixels := 0
	for _, cube := range cubes {
		pixels += cube.Info().Measured()
	}
	recipe, err := chosen.recipe(pixels)
	if err != nil {
		return nil, err
	}
	recipe.KeepOutliers = e.opts.KeepOutliers
	return nil, e.start(recipe.SOM, false, 0, func(ctx context.Context, progress func(som.Progress)) (fitted, error) {
		recipe.SOM.Progress = progress
		result, path, err := e.fit(ctx, recipe)
		if err != nil {
			return fitted{}, err
		}
		return fitted{result.Model, path, page.Cautions(result)}, nil
	})
}

// fit returns no path if fits stay in memory.
func (e *Explorer) fit(ctx context.Context, recipe somrpm.Recipe) (_ *study.Assessment, path string, _ error) {
	if e.folder().Dir != "" {
		return e.saveFit(ctx, recipe)
	}
	m, err := somrpm.FitTogether(ctx, e.opts.Cubes, recipe)
	if err != nil {
		return nil, "", err
	}
	scores, err := novelty.LearnTogether(ctx, m, e.opts.Cubes)
	if err != nil {
		return nil, "", err
	}
	result, err := study.Assess(ctx, m, e.opts.Cubes, scores...)
	return result, "", err
}

// previews keep each cube's total image and mean spectrum, and each model's ids in the cubes' order.
type previews struct {
	ids sync.Map

	mu    sync.Mutex
	known map[int]*look
}

// A look is what the first page shows of a cube, at any slice.
type look struct {
	total    chart.Image
	spectrum describedSpectrum
	leftOut  string
}

func (r request) firstLook() (any, error) {
	e := r.explorer
	i, err := r.number("sample")
	if err != nil || i < 0 || i >= len(e.opts.Cubes) {
		return nil, errors.New("there is no such sample")
	}
	slice, err := r.slice()
	if err != nil {
		return nil, err
	}
	found, err := e.lookAt(r.ctx, i)
	if err != nil {
		return nil, err
	}
	total := found.total
	if e.opts.Cubes[i].Shape.IsVolume() {
		total.Title += fmt.Sprintf(", at %s %d", cmp.Or(slice.Axis, hyperspectral.Depth), slice.Index)
	}
	picture, err := describeImage(total, slice)
	return object{"total": picture, "spectrum": found.spectrum, "leftOut": found.leftOut}, err
}

func (e *Explorer) lookAt(ctx context.Context, sample int) (*look, error) {
	e.previews.mu.Lock()
	defer e.previews.mu.Unlock()
	if known := e.previews.known[sample]; known != nil {
		return known, nil
	}
	cube, err := e.opts.Cubes[sample].Screen(ctx, hyperspectral.ScreenOptions{KeepOutliers: e.opts.KeepOutliers})
	if err != nil {
		return nil, err
	}
	total, errTotal := chart.Total(ctx, cube)
	mean, err := meanOfAll(ctx, cube)
	if err := cmp.Or(errTotal, err); err != nil {
		return nil, err
	}
	if e.previews.known == nil {
		e.previews.known = map[int]*look{}
	}
	e.previews.known[sample] = &look{total, describeSpectrum(mean), cube.Info().LeftOut.String()}
	return e.previews.known[sample], nil
}
