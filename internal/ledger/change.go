package ledger

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/internal/atomicfile"
	"github.com/somrpm/somrpm/internal/fault"
)

const (
	// asideDir is where a model's own folder keeps the results that its edits have overtaken.
	asideDir   = "outdated"
	noticeName = "OUTDATED.txt"
	noticeHead = "The model has been changed or fitted again since these files were written, so they no longer match it:\n"
)

// A Change is a model's file going from one state to another.
type Change struct {
	Path          string
	Before, After State
	// IsRefit is set if a new fit takes the place of the folder's own model.
	IsRefit bool
	// Inputs are files that must stay where they are.
	Inputs []string
}

func sourceName(path string) string {
	if path == "" || filepath.Base(path) == ModelName {
		return ""
	}
	return filepath.Base(path)
}

func (c Change) concerns(e entry) bool {
	return e.Model != "" && e.Source == sourceName(c.Path) && (e.Model == c.Before.Model || e.Model == c.After.Model)
}

// removes is true of the files that would pass for a new fit's own, and that it or a later command writes again.
func (c Change) removes(e entry) bool {
	isOfRegions := (e.Owner.Kind == Region || e.Owner.Kind == Segments) && e.Model == c.Before.Model
	return c.IsRefit && !e.isSetAside() && (e.isOfTheFit() || isOfRegions)
}

// CheckRefit returns the error that files of these names would give once a new fit had replaced the folder's model.
func (f Folder) CheckRefit(before State, files []File) error {
	l, err := f.open()
	if err != nil {
		return err
	}
	if path := l.path(ModelName); fault.IsAmong(path, f.Inputs) {
		return &ConflictError{Path: path, IsInput: true}
	}
	for _, e := range l.Entries {
		if (Change{Before: before, IsRefit: true}).removes(e) {
			l.Entries = append(l.Entries, entry{Name: e.Name, Owner: Owner{Kind: Map}, Checksum: e.Checksum})
			l.Entries = append(l.Entries, entry{Name: e.Name, Owner: Owner{Kind: Page}, Checksum: e.Checksum})
		}
	}
	files = slices.DeleteFunc(slices.Clone(files), func(file File) bool { return file.Optional })
	return f.checkWay(l, files, "", func(int) string { return "" })
}

// ChangeModel replaces a model's file, in turn with any other writer, and sees that no result of the old one passes
// for the new one's. prepare is called in that turn, and returns the change with a draft of the new file.
func ChangeModel(ctx context.Context, path string, prepare func() (Change, *atomicfile.Draft, error)) error {
	var change Change
	var elsewhere []string
	err := atomicfile.Exclusively(ctx, path, func() (err error) {
		var draft *atomicfile.Draft
		if change, draft, err = prepare(); err != nil {
			return err
		}
		defer draft.Discard()
		change.Path = path
		// The results go first, so that no kill leaves them beside the new model.
		if elsewhere, err = change.clearOwnFolder(); err != nil {
			return err
		}
		return draft.Commit()
	})
	if err != nil {
		return err
	}
	for _, dir := range elsewhere {
		// The model is saved by now, and a folder that has gone, or cannot be written, must not seem to undo that.
		if l, err := read(dir); err == nil && change.mark(l) {
			_ = inTurn(context.WithoutCancel(ctx), dir, func(l *list) error {
				change.mark(l)
				return nil
			})
		}
	}
	return nil
}

// mark sets which of a list's files are outdated, and reports whether that changed any.
func (c Change) mark(l *list) (changed bool) {
	for i, e := range l.Entries {
		if c.concerns(e) && !e.isSetAside() && !fault.IsAmong(l.path(e.Name), c.Inputs) && e.Outdated == e.HoldsIn(c.After) {
			l.Entries[i].Outdated, changed = !e.Outdated, true
		}
	}
	return changed
}

// clearOwnFolder returns the other folders that hold results.
func (c Change) clearOwnFolder() (elsewhere []string, _ error) {
	dir := filepath.Dir(c.Path)
	atomicfile.Sweep(dir)
	l, err := read(dir)
	if err != nil {
		return nil, err
	}
	listed := len(l.Entries)
	if err := l.remove(c.removes, c.Inputs); err != nil {
		return nil, err
	}
	if changed := c.mark(l); !changed && len(l.Entries) == listed {
		return l.otherFolders(), nil
	}
	for _, e := range slices.Clone(l.Entries) {
		if e.Outdated && !e.isSetAside() && !fault.IsAmong(l.path(e.Name), c.Inputs) {
			l.setAside(e)
		}
	}
	return l.otherFolders(), l.save()
}

func (e entry) isSetAside() bool { return strings.HasPrefix(e.Name, asideDir+"/") && e.Outdated }

// setAside moves a file into the subfolder for outdated ones. One that cannot be moved stays, and is in the notice.
func (l *list) setAside(e entry) {
	moved := e
	moved.Name = asideDir + "/" + e.Name
	target := l.path(moved.Name)
	isOurs := func(other entry) bool { return other.Name == moved.Name && l.isIntact(other) }
	if !l.isIntact(e) || exists(target) && !slices.ContainsFunc(l.Entries, isOurs) {
		return
	}
	if os.MkdirAll(filepath.Dir(target), 0o777) != nil || os.Rename(l.path(e.Name), target) != nil {
		return
	}
	l.tidy(e.Name)
	l.drop(func(other entry) bool { return other.Name == e.Name || other.Name == moved.Name })
	l.Entries = append(l.Entries, moved)
}

// postNotice lists the outdated files that are still in their places, or takes the notice down if there are none.
func (l *list) postNotice() error {
	var names []string
	for _, e := range l.Entries {
		if e.Outdated && !e.isSetAside() && exists(l.path(e.Name)) {
			names = append(names, e.Name)
		}
	}
	path := l.path(noticeName)
	old, err := os.ReadFile(path)
	switch {
	case err == nil && !strings.HasPrefix(string(old), noticeHead): // someone else's
		return nil
	case names != nil:
		slices.Sort(names)
		return atomicfile.Write(path, func(w io.Writer) error {
			_, err := fmt.Fprintf(w, "%s\n%s\n", noticeHead, strings.Join(slices.Compact(names), "\n"))
			return err
		})
	case err == nil:
		return os.Remove(path)
	}
	return nil
}

func (l *list) otherFolders() (dirs []string) {
	for _, dir := range l.Elsewhere {
		dirs = append(dirs, filepath.Join(realPath(l.dir), filepath.FromSlash(dir)))
	}
	return dirs
}

// realPath has no links, after which ".." would lead elsewhere.
func realPath(dir string) string {
	absolute, _ := filepath.Abs(dir) // on failure it is empty, which leads to no other folder
	resolved, _ := filepath.EvalSymlinks(absolute)
	return resolved
}

// follow tells the source's folder that this one holds its results. A model may be read-only, so that can fail.
func (f Folder) follow(ctx context.Context) {
	if f.Source == "" {
		return
	}
	home := filepath.Dir(f.Source)
	relative, err := filepath.Rel(realPath(home), realPath(f.Dir))
	if err != nil || relative == "." {
		return
	}
	_ = inTurn(ctx, home, func(l *list) error {
		l.Elsewhere = slices.Compact(slices.Sorted(slices.Values(append(l.Elsewhere, filepath.ToSlash(relative)))))
		return nil
	})
}

// Outdated returns the paths of the results of a folder's models that no longer match them, wherever they are.
func Outdated(dir string) (paths []string) {
	home, err := read(dir)
	if err != nil {
		return nil
	}
	for _, dir := range append(home.otherFolders(), dir) {
		if l, err := read(dir); err == nil {
			for _, e := range l.Entries {
				if e.Outdated && exists(l.path(e.Name)) {
					paths = append(paths, l.path(e.Name))
				}
			}
		}
	}
	return paths
}
