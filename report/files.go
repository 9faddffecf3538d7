package report

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/misfit"
	"github.com/somrpm/somrpm/internal/modelfile"
	"github.com/somrpm/somrpm/internal/sheet"
	"github.com/somrpm/somrpm/internal/slicing"
	"github.com/somrpm/somrpm/render/chart"
	"github.com/somrpm/somrpm/roi"
)

// Files are the named parts of one result. Each is made only when it is written.
type Files struct {
	list   []ledger.File
	inputs []string
	// complete lists the owners of which these are all the files.
	complete []ledger.Owner
	// prefix keeps a region's maps apart from others that are in their way.
	prefix string
	// drawings has each figure, by its file's name without the extension.
	drawings map[string]func(context.Context) (drawing, error)
	// print is the size of the figures.
	print chart.Print

	// The files that are being added have this owner, show these parts of a model in this state, and go into this subfolder.
	owner ledger.Owner
	state ledger.State
	parts []string
	dir   string
}

func newFiles(kind ledger.Kind, name string, m *somrpm.SOMRPMModel) *Files {
	return &Files{
		owner:    ledger.Owner{Kind: kind, Name: name},
		state:    stateOf(m),
		drawings: map[string]func(context.Context) (drawing, error){},
	}
}

func stateOf(m *somrpm.SOMRPMModel) ledger.State {
	if m == nil || m.SOM == nil {
		return ledger.State{}
	}
	outline := modelfile.Outline{
		ID: m.ID(), Regions: m.Regions(), Segmentation: m.Segmentation, Scheme: m.DefaultScheme,
		Novelty: (*misfit.Baseline)(m.Novelty),
	}
	if rigidities := m.Rigidities(); rigidities != nil {
		outline.RPM = m.RPMModels[rigidities[0]]
	}
	return outline.State()
}

// whole says that these are all their owner's files, so that any others are left from before.
func (fs *Files) whole() *Files {
	fs.complete = append(fs.complete, fs.owner)
	return fs
}

func (fs *Files) String() string { return fmt.Sprintf("%d files of a %s", len(fs.list), fs.owner.Kind) }

// Write makes one of the files.
func (fs *Files) Write(ctx context.Context, w io.Writer, name string) error {
	i := slices.IndexFunc(fs.list, func(f ledger.File) bool { return f.Name == name })
	if i < 0 {
		return fmt.Errorf("there is no file %q of this %s", name, fs.owner.Kind)
	}
	return fs.list[i].Write(ctx, w)
}

func (fs *Files) add(name string, write func(context.Context, io.Writer) error) {
	file := ledger.File{Name: fs.dir + name, Owner: fs.owner, Shows: fs.state.Only(fs.parts...), Write: write}
	fs.list = append(fs.list, file)
}

func (fs *Files) plain(name string, write func(io.Writer) error) {
	fs.add(name, func(_ context.Context, w io.Writer) error { return write(w) })
}

func (fs *Files) json(name string, value any) {
	fs.plain(name, func(w io.Writer) error { return sheet.JSON(w, value) })
}

// showing calls add for files that show some further parts of the model.
func (fs *Files) showing(parts []string, add func()) {
	before := fs.parts
	fs.parts = slices.Concat(before, parts)
	add()
	fs.parts = before
}

func partsOf(shown ...*roi.Region) (parts []string) {
	for _, region := range shown {
		parts = append(parts, modelfile.RegionPart(region))
	}
	return parts
}

// partsNamed returns the parts of those among some names that are regions of a model.
func partsNamed(m *somrpm.SOMRPMModel, names ...string) []string {
	return partsOf(slices.DeleteFunc(m.Regions(), func(r *roi.Region) bool { return !slices.Contains(names, r.Name) })...)
}

// A sample is one of a model's images, as far as that decides the names of its files.
type sample struct {
	name string
	hyperspectral.Info
}

func samplesOf(m *somrpm.SOMRPMModel) (samples []sample) {
	for _, image := range m.Images() {
		samples = append(samples, sample{image.Name(), image.Info()})
	}
	return samples
}

// eachSample calls add for each. Of several, each has its files in a folder of its own.
func (fs *Files) eachSample(samples []sample, add func(i int, s sample)) {
	for i, s := range samples {
		fs.dir = sampleDir(s.name, len(samples))
		add(i, s)
	}
	fs.dir = ""
}

func sampleDir(name string, samples int) string {
	if samples == 1 {
		return ""
	}
	return name + "/"
}

// checkSlice sees that every sample has a slice.
func checkSlice(samples []sample, slice hyperspectral.Slice) error {
	for _, s := range samples {
		if _, err := slicing.PlaneOf(s.Shape, slice); err != nil {
			return err
		}
	}
	return nil
}

// once shares one reading of the cube among several files. A failure is not kept.
func once[T any](compute func(context.Context) (*T, error)) func(context.Context) (*T, error) {
	var mu sync.Mutex
	var known *T
	return func(ctx context.Context) (*T, error) {
		mu.Lock()
		defer mu.Unlock()
		if known == nil {
			found, err := compute(ctx)
			if err != nil {
				return nil, err
			}
			known = found
		}
		return known, nil
	}
}
