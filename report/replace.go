package report

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/atomicfile"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/modelfile"
	"github.com/somrpm/somrpm/internal/regions"
)

// A replacement is leave to replace a folder's model, as that was when the work began.
type replacement struct {
	Folder
	forfeit map[string]bool // the versions of the regions that may be lost
}

// reserve checks, before the long work, that a model and files of these names can go into the folder.
func (f Folder) reserve(ctx context.Context, files *Files) (replacement, error) {
	r := replacement{f, map[string]bool{}}
	if err := f.Print.Check(); err != nil {
		return r, err
	}
	old, _ := modelfile.Peek(ctx, f.modelPath()) // one that cannot be read has no regions to lose
	for _, region := range old.Regions {
		r.forfeit[regions.Version(region)] = f.Force
	}
	if err := f.ledger(ctx, files).CheckRefit(old.State(), f.wanted(files)); err != nil {
		return r, err
	}
	_, err := r.expendable(ctx)
	return r, err
}

// expendable returns the folder's model, if it has one, or else why that must be kept.
func (r replacement) expendable(ctx context.Context) (modelfile.Outline, error) {
	old, err := modelfile.Peek(ctx, r.modelPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !r.Force {
		return old, &KeptModelError{Path: r.modelPath(), Err: err}
	}
	for _, region := range old.Regions {
		if regions.IsWork(region, old.Segmentation) && !r.forfeit[regions.Version(region)] {
			return old, &KeptModelError{Path: r.modelPath(), Region: region.Name}
		}
	}
	return old, nil
}

// install saves the model, and returns the folder that it went into: another, if the old model must stay.
func (r replacement) install(ctx context.Context, m *somrpm.SOMRPMModel) (Folder, error) {
	err := r.replace(ctx, m)
	if _, isKept := errors.AsType[*KeptModelError](err); isKept {
		if r.Dir, err = atomicfile.NumberedFolder(filepath.Join(r.Dir, "refit")); err == nil {
			err = r.replace(ctx, m)
		}
	}
	r.Model = r.modelPath()
	return r.Folder, err
}

func (r replacement) replace(ctx context.Context, m *somrpm.SOMRPMModel) error {
	if _, err := m.FaithfulPalette(ctx); err != nil { // Write would work it out with no context
		return err
	}
	if err := os.MkdirAll(r.Dir, 0o777); err != nil {
		return err
	}
	draft, err := atomicfile.NewDraft(r.modelPath(), m.Write)
	if err != nil {
		return err
	}
	defer draft.Discard()
	return ledger.ChangeModel(ctx, r.modelPath(), func() (ledger.Change, *atomicfile.Draft, error) {
		old, err := r.expendable(ctx)
		return ledger.Change{Before: old.State(), After: stateOf(m), IsRefit: true, Inputs: r.Inputs}, draft, err
	})
}
