package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"time"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/cubeinfo"
	"github.com/somrpm/somrpm/internal/cubeset"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/modelfile"
	"github.com/somrpm/somrpm/internal/page"
	"github.com/somrpm/somrpm/internal/readings"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/rpmrule"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/metrics"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/som"
	"github.com/somrpm/somrpm/study"
)

// Fit makes a model as somrpm.Fit does, and writes it with its maps, charts, report.json and report.html.
// With a *SavedElsewhereError, it returns the assessment too.
func (f Folder) Fit(ctx context.Context, input hyperspectral.Input, recipe somrpm.Recipe) (*study.Assessment, error) {
	return f.FitTogether(ctx, cubeset.One(input), recipe)
}

// FitTogether is Fit for several cubes. Each one's pictures and arrays go into a folder of its image's name.
func (f Folder) FitTogether(
	ctx context.Context, inputs hyperspectral.Inputs, recipe somrpm.Recipe,
) (*study.Assessment, error) {
	r := &run{isFaithful: recipe.Scheme == render.Faithful}
	for _, opts := range recipe.RPMs {
		r.rigidities = append(r.rigidities, rpmrule.RoundRigidity(opts.Rigidity))
	}
	if len(r.rigidities) == 0 && !recipe.SOMOnly {
		r.rigidities = []float64{0}
	}
	reading := recipe.Reading
	recipe.Reading = hyperspectral.Reading{}
	return f.run(ctx, r, inputs, reading, func() (*somrpm.SOMRPMModel, error) {
		return somrpm.FitTogether(ctx, r.cubes, recipe)
	})
}

// Apply maps another cube with a model, and writes the result as Fit does, with its regions.
// Of the recipe, only the Reading, Mask and KeepOutliers may be set. A file is read into the model's own bins.
func (f Folder) Apply(
	ctx context.Context, m *somrpm.SOMRPMModel, input hyperspectral.Input, recipe somrpm.Recipe,
) (*study.Assessment, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	reading := recipe.Reading
	if !reflect.DeepEqual(recipe, somrpm.Recipe{Reading: reading, Mask: recipe.Mask, KeepOutliers: recipe.KeepOutliers}) {
		return nil, errors.New("applying a model trains nothing, so its recipe can only say how to read and mask the cube")
	}
	if _, isOpen := input.(*hyperspectral.Cube); !isOpen && !readings.ChoosesBins(reading.Binning) &&
		reading.Binning.Bins == nil {
		reading.Binning.Bins = m.Info().Reading.Binning.Bins
	}
	r := &run{rigidities: m.Rigidities(), isFaithful: m.DefaultScheme == render.Faithful, isApplied: true}
	return f.run(ctx, r, cubeset.One(input), reading, func() (*somrpm.SOMRPMModel, error) {
		conformed, err := r.cubes[0].Conform(ctx, m.Info()) // once, and not at each later use
		if err != nil {
			return nil, err
		}
		r.cubes[0] = conformed
		masked, err := conformed.WithMask(recipe.Mask)
		if err == nil && recipe.KeepOutliers {
			masked, err = masked.Screen(ctx, hyperspectral.ScreenOptions{KeepOutliers: true, Steps: m.Steps()})
		}
		if err != nil {
			return nil, err
		}
		return m.Apply(ctx, masked, som.Options{})
	})
}

// A run is a fit or an application. Its first fields decide the names of its files, and are known before the work starts.
type run struct {
	cubes                 hyperspectral.Cubes
	rigidities            []float64
	isFaithful, isApplied bool

	model      *somrpm.SOMRPMModel
	assessment *study.Assessment
	fidelities []*metrics.Fidelity // of each view
}

func (f Folder) run(
	ctx context.Context, r *run, inputs hyperspectral.Inputs, how hyperspectral.Reading,
	makeModel func() (*somrpm.SOMRPMModel, error),
) (_ *study.Assessment, err error) {
	if tabular.IsNil(inputs) {
		return nil, errors.New("there is no cube")
	}
	start := time.Now()
	if r.cubes, err = inputs.OpenAll(ctx, how); err != nil {
		return nil, err
	}
	defer r.cubes.Close()
	readTime := time.Since(start)
	if err := r.cubes.Check(); err != nil {
		return nil, err
	}
	r.model, f.Inputs = new(somrpm.SOMRPMModel), slices.Concat(f.Inputs, cubeset.Files(r.cubes))
	reserved, err := f.reserve(ctx, r.files(f))
	if err != nil {
		return nil, err
	}
	if r.model, err = makeModel(); err != nil {
		return nil, err
	}
	r.model.Origin.Sources, r.model.Origin.ReadTime = f.Sources, readTime

	// The model is saved with its baseline of novelty, but whether or not that could be learnt, and before all else.
	scores, errNovelty := r.learn(ctx)
	home, err := reserved.install(ctx, r.model)
	if err != nil {
		return nil, err
	}
	if err = errNovelty; err == nil {
		err = r.write(ctx, home, scores)
	}
	if home.Dir != f.Dir {
		err = errors.Join(&SavedElsewhereError{Model: f.modelPath(), Dir: home.Dir}, err)
	}
	return r.assessment, err
}

func (r *run) learn(ctx context.Context) ([]*novelty.Map, error) {
	if r.isApplied {
		return nil, nil
	}
	return novelty.LearnTogether(ctx, r.model, r.cubes)
}

// write assesses the model, and writes all but the model itself.
func (r *run) write(ctx context.Context, home Folder, scores []*novelty.Map) (err error) {
	r.rigidities = r.model.Rigidities()
	if r.assessment, err = study.Assess(ctx, r.model, r.cubes, scores...); err != nil {
		return err
	}
	r.fidelities = []*metrics.Fidelity{r.assessment.Fidelity}
	if views := r.views(); len(views) > 1 {
		bound, err := r.model.Bind(ctx, r.cubes...)
		if err != nil {
			return err
		}
		if r.fidelities, err = bound.Fidelity(ctx, metrics.FidelityOptions{}, views...); err != nil {
			return err
		}
	}
	_, err = home.Write(ctx, r.files(home))
	return err
}

// views returns one for each RPM, or the one of the faithful scheme.
func (r *run) views() (views []somrpm.View) {
	if r.isFaithful {
		return []somrpm.View{{}}
	}
	for _, rigidity := range r.rigidities {
		views = append(views, somrpm.View{Rigidity: &rigidity})
	}
	return views
}

// suffix marks the files of all but the first RPM.
func (r *run) suffix(i int) string {
	if i == 0 {
		return ""
	}
	return fmt.Sprintf("_rigidity%g", r.rigidities[i])
}

// files looks at the model and its scores only as each is written, so it gives the names before there are any.
func (r *run) files(f Folder) *Files {
	m, fs := r.model, newFiles(ledger.Map, "", r.model)
	var samples []sample
	for i, cube := range r.cubes {
		samples = append(samples, sample{cubeinfo.Stem(cube.Info(), i), cube.Info()})
	}
	fs.showing([]string{modelfile.ScoresPart}, func() {
		fs.plain(summaryName, func(w io.Writer) error { return sheet.JSON(w, r.summary()) })
		fs.eachSample(samples, func(i int, s sample) {
			fs.novelty(s.Info, func() *novelty.Map { return r.assessment.Images[i].Novelty })
		})
	})
	fs.eachSample(samples, func(_ int, s sample) {
		if page.HasShifts(s.Info) {
			fs.figure("mass-shift", ready(page.Shifts(s.Info)), hyperspectral.Slice{})
		}
	})
	for i, view := range r.views() {
		fs.maps(m, samples, FigureOptions{View: view}, "", r.suffix(i))
		addDrawing(fs, "shepard"+r.suffix(i), func(context.Context) (*chart.Figure, error) {
			return chart.Shepard(r.fidelities[i])
		})
	}
	if !r.isApplied {
		fs.training(m.SOM)
		for i, rigidity := range r.rigidities {
			fs.energies(m.RPMModels[rigidity], r.suffix(i))
		}
		fs.table(m, samples, somrpm.View{})
	}
	for _, region := range m.Regions() {
		fs.list = append(fs.list, r.regionFiles(region).list...)
	}
	page := f.page(m, func(context.Context) (page.Contents, error) {
		return page.Contents{Assessment: r.assessment, Cubes: r.cubes, Unusual: slices.Concat(placesOf(r.assessment)...)}, nil
	})
	page.list[0].Deferring = true // to the report of a segmentation that has been quicker
	fs.list = append(fs.list, page.list...)
	return fs
}

// regionFiles are those of a region that came with a model that was applied.
func (r *run) regionFiles(region *roi.Region) *Files {
	fs := regionFiles(r.model, region)
	fs.mask(region)
	if len(r.views()) > 0 {
		shown := similarity(r.model, FigureOptions{View: somrpm.View{Region: region.Name}}, "")
		fs.slices(regions.FileName(region.Name)+"-similarity", region.Mask.Shape(), hyperspectral.Slice{}, shown)
	}
	return fs
}
