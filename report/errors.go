package report

import (
	"fmt"

	"github.com/somrpm/somrpm/internal/ledger"
)

// A ConflictError refuses to replace the file at its Path, which is not earlier output of the same kind.
// Its IsInput is set if the result is made from that file.
type ConflictError = ledger.ConflictError

// ErrChanged refuses to write results of a Folder's Model that someone has changed or replaced meanwhile.
var ErrChanged = ledger.ErrChanged

// A KeptModelError refuses to replace a model that no rerun could bring back. Folder.Force overrules it.
type KeptModelError struct {
	Path string
	// Region names one that was drawn on the model. If it is empty, Err says why the file cannot be read.
	Region string
	Err    error
}

func (e *KeptModelError) Error() string {
	if e.Err != nil {
		return fmt.Sprintf("%v: choose another directory", e.Err)
	}
	return fmt.Sprintf("%s holds drawn regions, such as %q: choose another directory", e.Path, e.Region)
}

func (e *KeptModelError) Unwrap() error { return e.Err }

// A SavedElsewhereError says that someone worked on a folder's model during a fit. That
// model was left as it is, and the new one is in another folder, with all its files.
type SavedElsewhereError struct {
	Model, Dir string
}

func (e *SavedElsewhereError) Error() string {
	return fmt.Sprintf("%s was edited while the new model was being made, so it is kept, and the new one is in %s",
		e.Model, e.Dir)
}
