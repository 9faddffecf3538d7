package explore

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/limits"
	"github.com/somrpm/somrpm/novelty"
	"github.com/somrpm/somrpm/som"
)

// A job is a fit or a refit. It outlives the request that started it, so a reload does not lose it.
type job struct {
	cancel  context.CancelFunc
	epoch   atomic.Int64
	epochs  int
	isRefit bool

	done            chan struct{} // the rest is set once this is closed
	document, title string
	warnings        []string
	err             error
}

func (j *job) running() bool {
	select {
	case <-j.done:
		return false
	default:
		return true
	}
}

func (e *Explorer) latestJob() *job {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.job
}

// fitted is a new model, with the path that it was saved to, if any.
type fitted struct {
	model    *somrpm.SOMRPMModel
	path     string
	warnings []string
}

type fitter func(ctx context.Context, progress func(som.Progress)) (fitted, error)

// start begins a job, whose model is then shown at one of its images.
func (e *Explorer) start(opts som.Options, isRefit bool, image int, fit fitter) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.job != nil && e.job.running() {
		return errors.New("a fit is running already")
	}
	ctx, cancel := context.WithCancel(limits.With(context.Background(), e.limits))
	j := &job{cancel: cancel, epochs: opts.Epochs * opts.Restarts, isRefit: isRefit, done: make(chan struct{})}
	e.job = j
	go func() {
		defer close(j.done)
		defer cancel()
		made, err := fit(ctx, func(som.Progress) { j.epoch.Add(1) })
		if j.err = err; err != nil {
			return
		}
		var d *document
		if d, j.err = e.addFitted(context.WithoutCancel(ctx), made.model, made.path); j.err == nil {
			j.document, j.title, j.warnings = d.id(made.model, image), e.title(d), made.warnings
		}
	}()
	return nil
}

// startRefit trains a new model, with the old one's settings, on the pixels outside a region.
func (r request) startRefit(region string) (any, error) {
	if r.cube == nil {
		return nil, errNoCube
	}
	return nil, r.explorer.start(r.model.SOM.Options, true, r.sample,
		func(ctx context.Context, progress func(som.Progress)) (made fitted, err error) {
			if made.model, err = r.model.RefitWithout(ctx, r.cubes, region, progress); err == nil {
				_, err = novelty.LearnTogether(ctx, made.model, r.cubes)
			}
			if err == nil && r.document.path != "" {
				made.path, err = r.explorer.saveRefit(ctx, made.model, r.document)
			}
			return made, err
		})
}

func (r request) jobStatus() (any, error) {
	switch j := r.explorer.latestJob(); {
	case j == nil:
		return object{"state": "idle"}, nil
	case j.running():
		return object{"state": "running", "epoch": j.epoch.Load(), "epochs": j.epochs}, nil
	case errors.Is(j.err, context.Canceled):
		return object{"state": "cancelled"}, nil
	case j.err != nil:
		return object{"state": "failed", "error": j.err.Error()}, nil
	default:
		return object{
			"state": "done", "model": j.document, "title": j.title, "warnings": j.warnings, "isRefit": j.isRefit,
		}, nil
	}
}

func (r request) cancelJob() (any, error) { return nil, r.explorer.Close() }
