package report

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/hyperspectral/npy"
	"github.com/somrpm/somrpm/internal/cubeset"
	"github.com/somrpm/somrpm/internal/export"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/npyfile"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/render"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/study"
)

// RegionOptions are the settings of Region.
type RegionOptions struct {
	// Cubes, any of the model's own, add the region's spectrum in each.
	Cubes hyperspectral.Cubes
	// Pixels adds each pixel's spectrum, and its neuron's weights. It needs Cubes.
	Pixels bool
}

// Region returns a region's description, mask and pictures, each with a name that starts roi-NAME.
// For a model of several images, it also gives the region's share of each.
func Region(ctx context.Context, m *somrpm.SOMRPMModel, name string, opts RegionOptions) (*Files, error) {
	region, err := m.Region(name)
	if err != nil {
		return nil, err
	}
	if opts.Pixels && len(opts.Cubes) == 0 {
		return nil, errors.New("a region's pixels need a cube")
	}
	m = new(*m)
	images, stem := m.Images(), regions.FileName(name)
	own, here := make(hyperspectral.Cubes, len(images)), make([]*roi.Region, len(images))
	for _, cube := range opts.Cubes {
		view, err := m.OwnCube(ctx, cube)
		if err != nil {
			return nil, err
		}
		isOwn := func(image *somrpm.Image) bool { return image.Info().Name == view.Info().Name }
		own[max(slices.IndexFunc(images, isOwn), 0)] = view
	}
	for i, image := range images {
		if here[i], err = image.Region(name); err != nil {
			return nil, err
		}
	}
	fs := regionFiles(m, region).whole()
	fs.inputs = cubeset.Files(opts.Cubes)
	fs.json(stem+".json", region)
	if len(m.RPMModels) > 0 || m.DefaultScheme == render.Faithful {
		view := somrpm.View{Rigidity: region.Options.Rigidity, Region: name}
		fs.maps(m, samplesOf(m), FigureOptions{View: view}, stem+"-", "")
	}
	fs.regionShares(stem+"-shares", m, region)
	fs.eachSample(samplesOf(m), func(i int, s sample) {
		fs.mask(here[i])
		if own[i] == nil || here[i].Mask.Count() == 0 && len(images) > 1 {
			return
		}
		fs.spectrum(stem+"-spectrum", s.name, own[i], here[i])
		if opts.Pixels {
			fs.pixels(images[i], own[i], here[i])
		}
		_, errEmpty := here[i].Of(own[i])
		err = cmp.Or(err, errEmpty)
	})
	return fs, err
}

func regionFiles(m *somrpm.SOMRPMModel, region *roi.Region) *Files {
	fs := newFiles(ledger.Region, region.Name, m)
	fs.parts = partsOf(region)
	return fs
}

// regionShares adds those of some regions, if the model has several images.
func (fs *Files) regionShares(name string, m *somrpm.SOMRPMModel, shown ...*roi.Region) {
	if len(m.Images()) < 2 || len(shown) == 0 {
		return
	}
	fs.showing(partsOf(shown...), func() {
		fs.shares(name, once(func(context.Context) (*study.Shares, error) {
			return study.RegionShares(m, regions.Names(shown)...)
		}))
	})
}

func (fs *Files) shares(name string, read func(context.Context) (*study.Shares, error)) {
	addTableFrom(fs, name, read, export.Shares)
	addDrawingFrom(fs, name, read, chart.Shares)
}

// addTableFrom adds NAME.csv, of a value that is read only when it is needed.
func addTableFrom[T any](
	fs *Files,
	name string,
	read func(context.Context) (T, error),
	write func(io.Writer, T) error,
) {
	fs.add(name+".csv", func(ctx context.Context, w io.Writer) error {
		subject, err := read(ctx)
		if err != nil {
			return err
		}
		return write(w, subject)
	})
}

func (fs *Files) mask(region *roi.Region) {
	fs.plain(regions.FileName(region.Name)+"-mask.npy", func(w io.Writer) error { return npy.WriteMask(w, region.Mask) })
}

func (fs *Files) spectrum(stem, sample string, cube *hyperspectral.Cube, region *roi.Region) {
	spectrum := once(func(ctx context.Context) (*roi.Spectrum, error) { return roi.Summarise(ctx, cube, region) })
	addTableFrom(fs, stem, spectrum, func(w io.Writer, s *roi.Spectrum) error { return s.WriteCSV(w) })
	named := func(s roi.Spectrum) *roi.Spectrum {
		s.Name = sample + ": " + s.Name
		return &s
	}
	addDrawingFrom(fs, stem, spectrum, func(s *roi.Spectrum) (*chart.Figure, error) { return chart.Spectra(named(*s)) })
	addDrawingFrom(fs, stem+"-log", spectrum, func(s *roi.Spectrum) (*chart.Figure, error) {
		return chart.LogSpectra(named(*s))
	})
}

func (fs *Files) pixels(image *somrpm.Image, cube *hyperspectral.Cube, region *roi.Region) {
	stem := regions.FileName(region.Name)
	fs.add(stem+"-pixels.csv", func(ctx context.Context, w io.Writer) error {
		return export.RegionPixels(ctx, w, cube, region)
	})
	fs.add(stem+"-pixels.npy", func(ctx context.Context, w io.Writer) error {
		view, err := region.Of(cube)
		if err != nil {
			return err
		}
		return npyfile.WriteSpectra(ctx, w, view)
	})
	fs.plain(stem+"-weights.npy", func(w io.Writer) error {
		weights, err := image.BMUWeights(region.Name)
		if err != nil {
			return err
		}
		return npyfile.WriteMatrix(w, weights)
	})
}
