package somrpm

import (
	"cmp"
	"context"
	"encoding/json"
	"io"

	"github.com/somrpm/somrpm/internal/atomicfile"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/misfit"
	"github.com/somrpm/somrpm/internal/modelfile"
)

// Load is short for LoadContext, with no context.
func Load(path string) (*SOMRPMModel, error) { return LoadContext(context.Background(), path) }

// LoadContext reads a model that Save wrote, in this or any earlier release.
func LoadContext(ctx context.Context, path string) (*SOMRPMModel, error) {
	f, size, err := fault.OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	m, err := Read(ctx, f, size)
	return m, fault.Named(path, err)
}

// Read is LoadContext from the size bytes of r.
func Read(ctx context.Context, r io.ReaderAt, size int64) (*SOMRPMModel, error) {
	c, err := modelfile.Read(ctx, r, size)
	if err != nil {
		return nil, err
	}
	m := &SOMRPMModel{
		SOM: c.SOM, DefaultScheme: c.Scheme, Novelty: (*NoveltyBaseline)(c.Novelty), Segmentation: c.Segmentation,
		mapped: newMapping(ctx, c.SOM, c.Steps, c.Images), lastRegionID: c.LastRegionID,
	}
	m.mapped.faithful = c.Faithful
	for _, layout := range c.RPMs {
		m.setRPM(layout)
	}
	if c.Origin != nil {
		err = json.Unmarshal(c.Origin, &m.Origin)
	}
	if err := cmp.Or(err, m.SetRegions(c.Regions)); err != nil {
		return nil, modelfile.Damaged(err)
	}
	return m, nil
}

// Save writes the model as a NumPy .npz file, whole or not at all.
// To change a file that others may be using, call Update.
func (m *SOMRPMModel) Save(path string) error { return atomicfile.Write(path, m.Write) }

// Write is Save to a stream.
func (m *SOMRPMModel) Write(w io.Writer) error {
	c, err := m.contents()
	if err != nil {
		return err
	}
	return c.Write(w)
}

func (m *SOMRPMModel) contents() (*modelfile.Contents, error) {
	faithful, err := m.FaithfulPalette(m.background())
	if err != nil {
		return nil, err
	}
	c := &modelfile.Contents{
		SOM: m.SOM, Fingerprint: m.fingerprint(), Steps: m.Steps(), RPMs: m.layouts(), Scheme: m.DefaultScheme,
		Faithful: faithful, Regions: m.regions, LastRegionID: m.lastRegionID, Segmentation: m.Segmentation,
		Novelty: (*misfit.Baseline)(m.Novelty),
	}
	for _, image := range m.images() {
		c.Images = append(c.Images, image.Image)
	}
	for _, rigidity := range m.Rigidities() {
		palette, err := m.Palette(View{Rigidity: &rigidity})
		if err != nil {
			return nil, err
		}
		c.Colours = append(c.Colours, palette...)
	}
	c.Origin, err = json.Marshal(m.Origin)
	return c, err
}

// Update loads a saved model, changes it and saves it, in turn with any other process that does so.
// Unlike Load and then Save, it cannot lose another's regions, and it sets aside any results that package
// report wrote of the model and that the change makes untrue. It returns the model as it was saved.
//
// change must not write to the model's folder through package report, which waits for the same turn.
func Update(ctx context.Context, path string, change func(*SOMRPMModel) error) (m *SOMRPMModel, err error) {
	err = ledger.ChangeModel(ctx, path, func() (none ledger.Change, _ *atomicfile.Draft, _ error) {
		before, err := modelfile.Peek(ctx, path)
		if err != nil {
			return none, nil, err
		}
		if m, err = LoadContext(ctx, path); err != nil {
			return none, nil, err
		}
		if err := change(m); err != nil {
			return none, nil, err
		}
		after, err := m.contents()
		if err != nil {
			return none, nil, err
		}
		draft, err := atomicfile.NewDraft(path, after.Write)
		return ledger.Change{Before: before.State(), After: after.Outline().State()}, draft, err
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}
