package report

import (
	"context"
	"io"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/peaks"
	"github.com/somrpm/somrpm/internal/cubeset"
	"github.com/somrpm/somrpm/internal/dtype"
	"github.com/somrpm/somrpm/internal/export"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/npyio"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/internal/tabular"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/rpm"
	"github.com/somrpm/somrpm/som"
)

// Figures returns a view's similarity map and SOMs, the charts of the training, and any layers and component
// planes. Without a slice, a volume gets a map of each depth. It reads any cubes now.
func Figures(ctx context.Context, m *somrpm.SOMRPMModel, opts FigureOptions) (*Files, error) {
	if err := opts.check(m); err != nil {
		return nil, err
	}
	m = new(*m) // files that are drawn later must not follow changes to the model
	fs, view, samples := newFiles(ledger.Map, "", m), opts.View, samplesOf(m)
	if region, err := m.Region(view.Region); err == nil {
		fs = regionFiles(m, region)
		fs.prefix = regions.FileName(region.Name) + "-"
	}
	fs.print, fs.inputs = opts.Print, cubeset.Files(opts.Cubes)
	fs.maps(m, samples, opts, "", "")
	if err := fs.layers(ctx, m, opts); err != nil {
		return nil, err
	}
	if len(opts.Components) > 0 {
		planes, err := chart.OriginalPlanes(m, opts.Components...)
		if err != nil {
			return nil, err
		}
		addDrawing(fs, "components", func(context.Context) (*chart.Figure, error) { return planes, nil })
	} else if view.Region == "" {
		fs.table(m, samples, view)
	}
	if view.Region == "" {
		fs.regionShares("shares", m, m.Regions()...)
	}
	fs.training(m.SOM)
	if resolved, _ := view.Resolve(m); resolved.Rigidity != nil { // it has been checked
		fs.energies(m.RPMModels[*resolved.Rigidity], "")
	}
	return fs, nil
}

// similarity returns the map of one of a model's images.
func similarity(m *somrpm.SOMRPMModel, opts FigureOptions, image string) lazyImage {
	return func(context.Context) (chart.Image, error) {
		view := opts.View
		view.Image = image
		shown, err := chart.Similarity(m, view)
		if err != nil {
			return shown, err
		}
		return opts.dressed(shown, m, image)
	}
}

// maps adds the pictures of a view, for each of the model's images.
func (fs *Files) maps(m *somrpm.SOMRPMModel, samples []sample, opts FigureOptions, prefix, suffix string) {
	view, outlined := opts.View, partsNamed(m, opts.Outlines...)
	var all []lazyImage
	fs.eachSample(samples, func(_ int, s sample) {
		shown, own := similarity(m, opts, s.name), view
		all, own.Image = append(all, shown), s.name
		fs.slices(prefix+"similarity"+suffix, s.Shape, view.Slice, shown)
		fs.showing(outlined, func() { fs.figure(prefix+"similarity-figure"+suffix, shown, view.Slice) })
		fs.overviews(prefix, suffix, s.Shape, shown, view.Slice)
		addDrawing(fs, prefix+"histogram"+suffix, func(context.Context) (*chart.Figure, error) {
			return chart.Histogram(m, own, opts.Ramp)
		})
	})
	fs.showing(outlined, func() { fs.sideBySide(prefix+"samples"+suffix, samples, all, view.Slice) })
	addDrawingOf(fs, prefix+"som"+suffix, m.ColouredSOM, view)
}

const noveltyName = "novelty.npy"

func (fs *Files) novelty(cube hyperspectral.Info, scores func() *novelty.Map) {
	var whole hyperspectral.Slice
	shown := func(context.Context) (chart.Image, error) { return chart.Novelty(cube, scores()), nil }
	fs.plain(noveltyName, func(w io.Writer) error {
		return npyio.Write(w, dtype.Float32, cube.Shape, chart.Novelty(cube, scores()).Values)
	})
	fs.plain("unusual.csv", func(w io.Writer) error { return scores().WriteCSV(w) })
	fs.slices("novelty", cube.Shape, whole, shown)
	fs.figure("novelty-figure", shown, whole)
}

// table adds, for a model of plain samples, its component planes and each row's neuron.
func (fs *Files) table(m *somrpm.SOMRPMModel, samples []sample, view somrpm.View) {
	if len(samples) == 0 || !samples[0].Shape.IsTable() {
		return
	}
	const name = "rows.csv"
	addDrawingOf(fs, "components", tablePlanes, m)
	fs.showing(exportedParts(m.Regions(), m.Segmentation != nil), func() {
		fs.plain(name, func(w io.Writer) error {
			files, err := export.Model(m, name, view)
			if err != nil {
				return err
			}
			return files[0].Write(w)
		})
	})
}

func tablePlanes(m *somrpm.SOMRPMModel) (*chart.Figure, error) {
	const most = 36
	return chart.OriginalPlanes(m, tabular.RowMajor(min(m.SOM.Weights.RawMatrix().Cols, most))...)
}

// training and energies take nil for what is not yet fitted.
func (fs *Files) training(trained *som.Model) {
	addDrawingOf(fs, "u-matrix", chart.UMatrix, trained)
	if trained == nil || len(trained.History) > 0 {
		addDrawingOf(fs, "errors", chart.Errors, trained)
	}
}

func (fs *Files) energies(layout *rpm.Model, suffix string) {
	if layout == nil || len(layout.FlatEnergy) > 0 {
		addDrawingOf(fs, "energy-flat"+suffix, chart.FlatEnergy, layout)
	}
	addDrawingOf(fs, "energy-toroidal"+suffix, chart.ToroidalEnergy, layout)
}

// Sweep returns a sweep's table, its trade-off chart and its
// contact sheet. With no trials, it serves to Check a folder.
func Sweep(trials somrpm.Trials) *Files {
	fs := newFiles(ledger.Sweep, "", nil).whole()
	fs.plain("sweep.csv", trials.WriteCSV)
	addDrawingOf(fs, "trade-off", chart.TradeOff, trials)
	addDrawingOf(fs, "contact-sheet", chart.ContactSheet, trials)
	return fs
}

// Peaks returns peaks.csv, and a chart of what was picked.
func Peaks(picked *peaks.Picked) *Files {
	fs := newFiles(ledger.Peaks, "", nil).whole()
	fs.plain("peaks.csv", picked.WriteCSV)
	addDrawingOf(fs, "peaks", chart.Peaks, picked)
	return fs
}
