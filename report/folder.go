package report

import (
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/internal/modelfile"
	"github.com/somrpm/somrpm/render/chart"
)

// A Folder is a directory for results. It is made when there is something to put in it.
type Folder struct {
	Dir string `json:"dir"`
	// SVG writes figures as SVG too.
	SVG bool `json:"svg,omitempty"`
	// Print is the size of figures that have none of their own.
	Print chart.Print `json:"print,omitzero"`
	// Force lets Fit and Apply replace a model that has drawn regions, or a model.npz that cannot be read.
	Force bool `json:"force,omitempty"`
	// Inputs are files that must be neither replaced nor removed. A cube's own need not be listed.
	Inputs []string `json:"inputs,omitempty"`
	// Model is the path of the saved model that results are made from. If it is set, they are refused
	// should that have changed meanwhile, and are marked as outdated when it changes later.
	Model string `json:"model,omitempty"`
	// Sources go into the Origin of the model that Fit or Apply makes.
	Sources somrpm.Sources `json:"sources,omitzero"`
	// Commands, if set, gives report.html the commands that repeat a model, which is saved at a path.
	Commands func(m *somrpm.SOMRPMModel, path string) []string `json:"-"`
}

// Check returns the error that Write would give because of what is in the folder.
func (f Folder) Check(ctx context.Context, files *Files) error {
	_, err := f.plan(ctx, files)
	return err
}

// Write puts files into the folder, and returns their names. A region's maps
// get its name as a prefix if other maps, such as the whole image's, are there.
func (f Folder) Write(ctx context.Context, files *Files) (names []string, err error) {
	return f.write(ctx, files, nil)
}

// write calls before once every file has been drawn.
func (f Folder) write(ctx context.Context, files *Files, before func() error) (names []string, err error) {
	list, err := f.plan(ctx, files)
	if err != nil {
		return nil, err
	}
	return f.ledger(ctx, files).Write(ctx, list, before)
}

// plan returns the files under the names that they get here.
func (f Folder) plan(ctx context.Context, files *Files) ([]ledger.File, error) {
	if files == nil {
		return nil, errors.New("there are no files to write")
	}
	if err := f.Print.Check(); err != nil {
		return nil, err
	}
	list := f.wanted(files)
	err := f.ledger(ctx, files).Check(ctx, list)
	if _, isConflict := errors.AsType[*ConflictError](err); isConflict && files.prefix != "" {
		for i := range list {
			dir, base := path.Split(list[i].Name)
			list[i].Name = dir + files.prefix + base
		}
		err = f.ledger(ctx, files).Check(ctx, list)
	}
	return list, err
}

func (f Folder) wanted(files *Files) []ledger.File {
	list := slices.Clone(files.list)
	for i, file := range list {
		list[i].Optional = !f.SVG && path.Ext(file.Name) == ".svg"
		if write := files.printer(file.Name, f.Print); write != nil {
			list[i].Write = write
		}
	}
	return list
}

func (f Folder) ledger(ctx context.Context, files *Files) ledger.Folder {
	return ledger.Folder{
		Dir: f.Dir, Inputs: slices.Concat(f.Inputs, files.inputs), Source: f.Model, Complete: files.complete,
		StateOf: func(path string) (ledger.State, error) {
			outline, err := modelfile.Peek(context.WithoutCancel(ctx), path)
			return outline.State(), err
		},
	}
}

func (f Folder) modelPath() string { return filepath.Join(f.Dir, ledger.ModelName) }
