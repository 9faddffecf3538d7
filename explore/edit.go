package explore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/somrpm/somrpm"
	"github.com/somrpm/somrpm/internal/regions"
	"github.com/somrpm/somrpm/roi"
	"github.com/somrpm/somrpm/segment"
)

// A staleError refuses an edit of a region that has changed since the page saw it.
type staleError struct{ region string }

func (e *staleError) Error() string {
	return fmt.Sprintf("region %q has been changed elsewhere meanwhile, so it was left as it now is", e.region)
}

// An edit is what one action changed: some regions, and perhaps the segments.
type edit struct {
	name          string
	before, after side
}

// A side has the regions that an edit touches, by their IDs, as they are on one side of it.
type side struct {
	regions  map[int]*roi.Region // nil for one that does not exist
	segments *segment.Segmentation
}

// editBetween returns the edit that turns one state of a model into another. If it has several regions, it needs a name.
func editBetween(name string, before, after *somrpm.SOMRPMModel) edit {
	e := edit{name, sideOf(before), sideOf(after)}
	for id := range e.after.regions {
		if _, existed := e.before.regions[id]; !existed {
			e.before.regions[id] = nil
		}
	}
	for id, old := range e.before.regions {
		if now := e.after.regions[id]; regions.Version(old) == regions.Version(now) {
			delete(e.before.regions, id)
			delete(e.after.regions, id)
		} else {
			e.after.regions[id] = now
		}
	}
	return e
}

func sideOf(m *somrpm.SOMRPMModel) side {
	s := side{map[int]*roi.Region{}, m.Segmentation}
	for _, region := range m.Regions() {
		s.regions[region.ID] = region
	}
	return s
}

func (e edit) changesSegments() bool {
	return regions.Digest(e.before.segments) != regions.Digest(e.after.segments)
}

func (e edit) isEmpty() bool { return len(e.before.regions) == 0 && !e.changesSegments() }

func (e edit) reversed() edit { return edit{e.name, e.after, e.before} }

// makeIn touches nothing else. It returns a *staleError unless the model is still as the edit found it.
func (e edit) makeIn(m *somrpm.SOMRPMModel) error {
	now := sideOf(m)
	for id, old := range e.before.regions {
		if regions.Version(old) != regions.Version(now.regions[id]) {
			return &staleError{cmp.Or(old, now.regions[id]).Name}
		}
		now.regions[id] = e.after.regions[id]
	}
	if e.changesSegments() {
		if regions.Digest(now.segments) != regions.Digest(e.before.segments) {
			return &staleError{cmp.Or(now.segments, e.before.segments).Segments[0].Name}
		}
		m.Segmentation = e.after.segments
	}
	return m.SetRegions(now.list())
}

func (s side) list() []*roi.Region {
	return slices.DeleteFunc(slices.Collect(maps.Values(s.regions)), func(r *roi.Region) bool { return r == nil })
}

// String says what the edit does, as in: renaming "a" to "b".
func (e edit) String() string {
	before, after := append(e.before.list(), nil)[0], append(e.after.list(), nil)[0]
	switch {
	case e.name != "" || before == nil && after == nil:
		return e.name
	case before == nil:
		return fmt.Sprintf("drawing %q", after.Name)
	case after == nil:
		return fmt.Sprintf("deleting %q", before.Name)
	case before.Name != after.Name:
		return fmt.Sprintf("renaming %q to %q", before.Name, after.Name)
	case len(before.Shapes) < len(after.Shapes):
		return fmt.Sprintf("adding a shape to %q", after.Name)
	}
	return fmt.Sprintf("tuning %q", after.Name)
}
