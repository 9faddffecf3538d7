package explore

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/somrpm/somrpm/internal/ledger"
	"github.com/somrpm/somrpm/report"
)

// A rewriter runs one piece of work in the background. A newer one takes its place.
type rewriter struct {
	mu      sync.Mutex
	cancel  context.CancelFunc
	running sync.WaitGroup
	turn    sync.Mutex
}

func (w *rewriter) start(ctx context.Context, work func(context.Context)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cancel != nil {
		w.cancel()
	}
	ctx, w.cancel = context.WithCancel(context.WithoutCancel(ctx))
	w.running.Go(func() {
		w.turn.Lock()
		defer w.turn.Unlock()
		work(ctx)
	})
}

func (w *rewriter) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cancel != nil {
		w.cancel()
	}
	w.running.Wait()
}

// rewriteReport brings report.html up to date with the model's segments, if the model is that of a fit's folder.
// That reads the cube, so no edit waits for it. Should it fail, saving has set aside any report that is now untrue.
func (r request) rewriteReport() {
	d := r.document
	current, dir := d.current.Load(), filepath.Dir(d.path)
	_, err := os.Stat(filepath.Join(dir, "report.json"))
	if err != nil || filepath.Base(d.path) != ledger.ModelName || current.cubes == nil {
		return
	}
	folder := report.Folder{Dir: dir, Model: d.path, Commands: r.explorer.opts.Commands}
	d.reporting.start(r.ctx, func(ctx context.Context) {
		if page, err := folder.Page(ctx, current.model, current.cubes); err == nil {
			_, _ = folder.Write(ctx, page)
		}
	})
}
