package explore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/internal/fault"
)

var errReplaced = errors.New("another model has replaced this one in its file")

// A document is a model being edited. A change replaces the whole of it, so readers never wait for a save.
type document struct {
	number  int
	path    string              // empty if it is only in memory
	opened  hyperspectral.Cubes // as they were given
	current atomic.Pointer[shown]

	changing  sync.Mutex
	histories histories
	reporting rewriter
}

// shown is one state of a document.
type shown struct {
	model     *somrpm.SOMRPMModel
	cubes     hyperspectral.Cubes // nil, or the model's own
	keptLayer *atomic.Pointer[keptLayer]

	file    fs.FileInfo // of the file when it was last read, or nil
	trouble error       // with reading it
}

func newDocument(
	ctx context.Context, given *somrpm.SOMRPMModel, path string, cubes hyperspectral.Cubes,
) (*document, error) {
	if _, err := given.FaithfulPalette(ctx); err != nil {
		return nil, err
	}
	if len(given.Images()) == 0 {
		return nil, somrpm.ErrNoImage
	}
	first := &shown{model: new(*given), keptLayer: new(atomic.Pointer[keptLayer])}
	if len(cubes) > 0 {
		var err error
		if first.cubes, err = ownCubes(ctx, given, cubes); err != nil {
			return nil, err
		}
	}
	d := &document{path: path, opened: cubes}
	d.current.Store(first)
	return d, nil
}

// ownCubes returns some cubes as a model knows them, in its order.
func ownCubes(ctx context.Context, m *somrpm.SOMRPMModel, cubes hyperspectral.Cubes) (hyperspectral.Cubes, error) {
	bound, err := m.Bind(ctx, cubes...)
	if err != nil {
		return nil, err
	}
	return bound.Cubes(), nil
}

// id is one that no other model's page can have kept. It ends in the number of one of the model's images.
func (d *document) id(m *somrpm.SOMRPMModel, image int) string {
	return fmt.Sprint(d.number, "-", m.ID(), "-", image)
}

// imageOf returns the number that an id ends in, or 0 if the model has no such image.
func imageOf(id string, m *somrpm.SOMRPMModel) int {
	image, _ := strconv.Atoi(id[strings.LastIndex(id, "-")+1:])
	if !strings.Contains(id, "-") || image >= len(m.Images()) {
		return 0
	}
	return image
}

// follow returns the document as its file now has it.
func (d *document) follow(ctx context.Context) *shown {
	if d.path == "" {
		return d.current.Load()
	}
	if current, changed := d.look(); changed == nil {
		return current
	}
	d.changing.Lock()
	defer d.changing.Unlock()
	current, changed := d.look()
	if changed == nil {
		return current
	}
	next := *current
	next.file = changed
	m, err := somrpm.LoadContext(ctx, d.path)
	if err == nil && len(m.Images()) == 0 {
		err = somrpm.ErrNoImage
	}
	next.trouble = err
	if err == nil {
		next.model = m
	}
	if next.model.ID() != current.model.ID() {
		d.histories.clear()
		next.keptLayer = new(atomic.Pointer[keptLayer])
		next.cubes, _ = ownCubes(ctx, m, d.opened) // without its cubes, a model can still be drawn on
	}
	if ctx.Err() != nil {
		return current
	}
	d.current.Store(&next)
	return &next
}

// look returns the file's description too, if that is not the one last read.
func (d *document) look() (current *shown, changed fs.FileInfo) {
	current = d.current.Load()
	now, err := os.Stat(d.path)
	switch {
	case err != nil:
		missing := *current
		missing.trouble = err
		return &missing, nil
	case current.file != nil && fault.SameVersion(now, current.file):
		return current, nil
	}
	return current, now
}

// update changes the model as it then stands in its file, if that is
// still the model that a request saw. The caller holds changing.
func (d *document) update(
	ctx context.Context, seen *somrpm.SOMRPMModel, change func(*somrpm.SOMRPMModel) error,
) (err error) {
	checked := func(m *somrpm.SOMRPMModel) error {
		if m.ID() != seen.ID() {
			return errReplaced
		}
		return change(m)
	}
	next := *d.current.Load()
	if d.path == "" {
		next.model = new(*next.model)
		err = checked(next.model)
	} else {
		// A page that is closing does not wait for its answer, but its edit must still be saved.
		next.model, err = somrpm.Update(context.WithoutCancel(ctx), d.path, checked)
	}
	if err == nil && next.model.ID() == d.current.Load().model.ID() {
		d.current.Store(&next)
	}
	return err
}
