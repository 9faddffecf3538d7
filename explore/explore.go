// Package explore serves the workbench: pages on which cubes are fitted, and models are segmented and drawn on.
//
// An Explorer is an http.Handler. Its page is embedded, needs no network, and
// uses only relative addresses, so it works under any path that ends in a slash.
// It refuses changes that other sites ask for, but does not know its users:
// put it behind your own login, or behind both RequireSecret and LoopbackOnly.
package explore

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/hyperspectral"
	"github.com/somrpm/somrpm/limits"
)

// Options are the settings of New.
type Options struct {
	// Path is the model's file. Each change to a region is saved there at once, and refitted
	// models beside it. The page follows the file, whoever changes it. Without it, changes stay in memory.
	Path string
	// Cube is the one that the model was made from. Spectra, ion images, comparisons and refits need it.
	Cube *hyperspectral.Cube
	// Cubes takes its place for a model of several images.
	Cubes hyperspectral.Cubes
	// Dir is where new fits are saved, each in a folder of its own, and where earlier
	// ones are found. It defaults to that of the first cube's file. With neither, fits stay in memory.
	Dir string
	// KeepOutliers is that of new fits.
	KeepOutliers bool
	// Sources and Commands are as in a report.Folder. Any pixel sides in the Sources replace those of each model.
	Sources  somrpm.Sources
	Commands func(m *somrpm.SOMRPMModel, path string) []string
}

// An Explorer shows some models of the same cubes.
type Explorer struct {
	opts   Options
	limits limits.Limits
	// isWorkbench is set if it started with no model.
	isWorkbench bool
	shelf       shelf
	findings    findings

	mu        sync.Mutex
	documents []*document
	job       *job // the latest
	previews  previews
	receipts  receipts
}

// New returns an explorer of a model, which it does not modify, and of its saved refits. With a nil model, it starts
// from the cubes and their earlier fits, which otherwise are read only when the page of fits is opened.
// It reads all of each cube, to check it.
// The context's limits apply to all that the explorer goes on to do.
func New(ctx context.Context, model *somrpm.SOMRPMModel, opts Options) (*Explorer, error) {
	if opts.Cube != nil {
		opts.Cubes = append(hyperspectral.Cubes{opts.Cube}, opts.Cubes...)
	}
	e := &Explorer{opts: opts, limits: limits.Of(ctx)}
	if model == nil {
		e.isWorkbench = true
		return e, e.openBench(ctx)
	}
	if _, err := e.add(ctx, model, opts.Path); err != nil {
		return nil, err
	}
	_, err := e.addSaved(ctx, e.savedRefits())
	return e, err
}

// Models returns a copy of each model with its present regions, in the order in which they were opened or fitted.
func (e *Explorer) Models() (models []*somrpm.SOMRPMModel) {
	for _, d := range e.all() {
		models = append(models, new(*d.current.Load().model))
	}
	return models
}

// Close stops any fit, and any writing of a report, and waits for them. It does not close the cube.
func (e *Explorer) Close() error {
	if job := e.latestJob(); job != nil {
		job.cancel()
		<-job.done
	}
	for _, d := range e.all() {
		d.reporting.stop()
	}
	return nil
}

func (e *Explorer) all() []*document {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.documents
}

func (e *Explorer) add(ctx context.Context, model *somrpm.SOMRPMModel, path string) (*document, error) {
	d, err := newDocument(ctx, model, path, e.opts.Cubes)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	d.number = len(e.documents)
	e.documents = append(e.documents, d)
	return d, nil
}

// document returns the one that an id names, whatever model it now holds, or the first for none.
func (e *Explorer) document(id string) (*document, error) {
	prefix, _, _ := strings.Cut(cmp.Or(id, "0"), "-")
	for _, d := range e.all() {
		if prefix == strconv.Itoa(d.number) {
			return d, nil
		}
	}
	return nil, errors.New("this explorer has no model of that page's: reload it")
}
