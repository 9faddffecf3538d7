package explore

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/roi"
)

const (
	maxSteps = 100
	maxPages = 100
)

// A history is one page's own edits: those that stand, and those that it has undone. The latest are last.
type history struct {
	page         string
	done, undone []edit
}

// histories is safe for concurrent use. It gives and takes copies.
type histories struct {
	mu    sync.Mutex
	pages []history // the latest to edit last
}

func (hs *histories) of(page string) history {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	for _, h := range hs.pages {
		if h.page == page {
			return history{page, slices.Clone(h.done), slices.Clone(h.undone)}
		}
	}
	return history{page: page}
}

func (hs *histories) keep(h history) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	h.done = latest(h.done, maxSteps)
	others := slices.DeleteFunc(hs.pages, func(other history) bool { return other.page == h.page })
	hs.pages = latest(append(others, h), maxPages)
}

// namesElsewhere lists those that the other pages could bring back, by Undo or Redo.
func (hs *histories) namesElsewhere(page string) (names []string) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	for _, h := range hs.pages {
		if h.page == page {
			continue
		}
		for _, e := range slices.Concat(h.done, h.undone) {
			names = append(names, regions.Names(append(e.before.list(), e.after.list()...))...)
		}
	}
	return names
}

func (hs *histories) clear() {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	hs.pages = nil
}

func latest[T any](list []T, n int) []T { return list[max(len(list)-n, 0):] }

// describeLast says what the last of some steps did, if there is one.
func describeLast(steps []edit) string {
	if len(steps) == 0 {
		return ""
	}
	return steps[len(steps)-1].String()
}

// edit makes and saves a change, and adds it to the page's history. The change returns the region to show next, if any.
func (r request) edit(name string, change func(*somrpm.SOMRPMModel) (*roi.Region, error)) (any, error) {
	d := r.document
	d.changing.Lock()
	defer d.changing.Unlock()
	var made edit
	var region *roi.Region
	err := d.update(r.ctx, r.model, func(m *somrpm.SOMRPMModel) (err error) {
		before := *m
		region, err = change(m)
		made = editBetween(name, &before, m)
		return err
	})
	if err != nil {
		return nil, err
	}
	if made.changesSegments() {
		r.rewriteReport()
	}
	if !made.isEmpty() {
		h := d.histories.of(r.query.Get("page"))
		h.done, h.undone = append(h.done, made), nil
		d.histories.keep(h)
	}
	return made.outcome(region, ""), nil
}

func (r request) undo() (any, error) { return r.travel(true) }
func (r request) redo() (any, error) { return r.travel(false) }

// travel takes back the page's last edit, or makes its last undone one again.
// One that the model refuses is dropped, so that those before it can still be reached.
func (r request) travel(back bool) (any, error) {
	d := r.document
	d.changing.Lock()
	defer d.changing.Unlock()
	h := d.histories.of(r.query.Get("page"))
	from, to, verb, past := &h.undone, &h.done, "redo", "Redid"
	if back {
		from, to, verb, past = &h.done, &h.undone, "undo", "Undid"
	}
	if len(*from) == 0 {
		return object{"said": "There is nothing to " + verb}, nil // the page may ask before it knows
	}
	step := (*from)[len(*from)-1]
	*from = (*from)[:len(*from)-1]
	wanted := step
	if back {
		wanted = step.reversed()
	}

	err := d.update(r.ctx, r.model, wanted.makeIn)
	if err == nil {
		*to = append(*to, step)
	}
	// A stale step can never be made, so it is dropped. Any other waits for its obstacle to go.
	_, isStale := errors.AsType[*staleError](err)
	if err == nil || isStale {
		d.histories.keep(h)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot %s %v: %w", verb, step, err)
	}
	if step.changesSegments() {
		r.rewriteReport()
	}
	var region *roi.Region
	if left := wanted.after.list(); len(left) == 1 {
		region = left[0]
	}
	return wanted.outcome(region, fmt.Sprint(past, " ", step)), nil
}

// outcome is the answer to an edit. It has the one region that it leaves, or else id 0.
func (e edit) outcome(region *roi.Region, said string) object {
	versions := map[int]string{}
	for id, changed := range e.after.regions {
		versions[id] = regions.Version(changed)
	}
	answer := object{"id": 0, "versions": versions, "said": said}
	if region != nil {
		answer["id"] = region.ID
	}
	return answer
}
