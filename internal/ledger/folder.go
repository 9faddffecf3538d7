package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/somrpm/somrpm/internal/atomicfile"
	"github.com/somrpm/somrpm/internal/budget"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/parallel"
)

// A File is one to be written.
type File struct {
	Name  string
	Owner Owner
	// Shows is the state of the model that it is made from, if any.
	Shows State
	// Write makes its contents. If it is nil, there must be no such file: earlier output of that name is removed.
	Write func(ctx context.Context, w io.Writer) error
	// Optional files are written only if they were before, so that an old one never differs from its new companions.
	Optional bool
	// Key marks a file that the others belong to. It goes before they change, and comes back after them.
	Key bool
	// Deferring marks a file that is not written if another writer has one of its name there, of the same model.
	Deferring bool
	// Named marks a file that replaces any of its name but an input.
	Named bool
}

// A Folder is a directory for results. It is made when there is something to put in it.
type Folder struct {
	Dir string
	// Inputs are files that must be neither replaced nor removed.
	Inputs []string
	// Source is the path of the model that the files show, if it is to be followed. They are then refused
	// if it has changed, and marked as outdated when it does.
	Source string
	// StateOf reads a model's file. Only files that show a model need it.
	StateOf func(path string) (State, error)
	// Complete lists the owners whose files are all given, so that their others are removed, unless they show the same.
	Complete []Owner
}

// ErrChanged refuses files of a model that is no longer as they show it.
var ErrChanged = errors.New("the model was changed or replaced meanwhile, so these results were not written: try again")

// open returns the list of a folder that can be written to, or made.
func (f Folder) open() (*list, error) {
	if f.Dir == "" {
		return nil, errors.New("the folder has no name")
	}
	existing := f.Dir
	for !exists(existing) && filepath.Dir(existing) != existing {
		existing = filepath.Dir(existing)
	}
	if err := atomicfile.Probe(existing); err != nil {
		return nil, fmt.Errorf("writing into %s: %w", f.Dir, err)
	}
	return read(f.Dir)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Check returns the error that Write would give because of what is in the folder.
func (f Folder) Check(ctx context.Context, files []File) error {
	_, err := f.plan(ctx, files)
	return err
}

// plan returns the files that are to be written.
func (f Folder) plan(ctx context.Context, files []File) ([]File, error) {
	l, err := f.open()
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(slices.Clone(files), func(file File) bool {
		isListed := func(e entry) bool { return e.Name == file.Name && e.Owner == file.Owner }
		return file.Optional && !slices.ContainsFunc(l.Entries, isListed)
	})
	return files, f.checkWay(l, files, f.resident(), func(i int) string {
		var sum checksummer
		_ = files[i].Write(ctx, &sum) // a failure gives another checksum, and so the conflict
		return sum.String()
	})
}

// resident returns the ID of the folder's own model, if it has one that can be read.
func (f Folder) resident() string {
	if f.StateOf == nil {
		return ""
	}
	state, _ := f.StateOf(filepath.Join(f.Dir, ModelName))
	return state.Model
}

// checkWay refuses a name that a file has, unless that yields, or is just what would be written.
func (f Folder) checkWay(l *list, files []File, resident string, newChecksum func(i int) string) error {
	for i, file := range files {
		path := l.path(file.Name)
		if fault.IsAmong(path, f.Inputs) {
			return &ConflictError{Path: path, IsInput: true}
		}
		if file.Named {
			continue
		}
		old, err := checksumOf(path)
		yields := func(e entry) bool { return e.Name == file.Name && e.Checksum == old && e.yieldsTo(file, resident) }
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case !slices.ContainsFunc(l.Entries, yields) && (file.Write == nil || newChecksum(i) != old):
			return &ConflictError{Path: path}
		}
	}
	return nil
}

func (e entry) yieldsTo(file File, resident string) bool {
	switch {
	case e.isOfTheFit() && resident != "" && e.Model == resident && file.Shows.Model != resident:
		return false // shapes are read off a model's map, so another's must not pass for it
	case file.Owner.Kind == Map && e.Owner.Kind == Region:
		return true // a region's maps have the plain names where they are alone
	}
	return e.Owner == file.Owner
}

func (e entry) isOfTheFit() bool { return e.Owner.Kind == Map || e.Owner.Kind == Page }

// Write puts files into the folder, and returns their names. It makes them all before it changes
// anything, and then calls before, if that is not nil, which may still stop it.
func (f Folder) Write(ctx context.Context, files []File, before func() error) (names []string, err error) {
	if files, err = f.plan(ctx, files); err != nil {
		return nil, err
	}
	var batch atomicfile.Batch
	defer func() {
		batch.Discard()
		for i := 0; err != nil && i < len(files); i++ {
			(&list{dir: f.Dir}).tidy(files[i].Name)
		}
	}()
	checksums, err := f.draft(ctx, &batch, files)
	if err == nil && before != nil {
		err = before()
		ctx = context.WithoutCancel(ctx) // the files go with what that has done
	}
	if err != nil {
		return nil, err
	}
	f.follow(ctx)
	if err := inTurn(ctx, f.Dir, func(l *list) error { return f.commit(l, &batch, files, checksums) }); err != nil {
		return nil, err
	}
	for _, file := range files {
		if file.Write != nil {
			names = append(names, file.Name)
		}
	}
	return names, nil
}

func (f Folder) draft(ctx context.Context, batch *atomicfile.Batch, files []File) (checksums []string, _ error) {
	const figureBytes = 48 << 20 // about what drawing one takes, with its pictures
	spare, _ := budget.Spare(ctx, "drawing", figureBytes)
	workers := min(parallel.Workers(ctx), 1+int(spare/figureBytes))
	checksums = make([]string, len(files))
	return checksums, parallel.For(ctx, workers, len(files), func(_, i int) error {
		target := filepath.Join(f.Dir, files[i].Name)
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil || files[i].Write == nil {
			return err
		}
		var sum checksummer
		err := batch.Draft(target, func(w io.Writer) error { return files[i].Write(ctx, io.MultiWriter(w, &sum)) })
		checksums[i] = sum.String()
		return err
	})
}

func (f Folder) commit(l *list, batch *atomicfile.Batch, files []File, checksums []string) error {
	for i, file := range files {
		isThere := func(e entry) bool { return e.Name == file.Name && e.Model == file.Shows.Model && l.isIntact(e) }
		if file.Deferring && slices.ContainsFunc(l.Entries, isThere) {
			others := slices.Delete(slices.Clone(files), i, i+1)
			return f.commit(l, batch, others, slices.Delete(checksums, i, i+1))
		}
	}
	if err := cmp.Or(
		f.checkSource(files),
		f.checkWay(l, files, f.resident(), func(i int) string { return checksums[i] }),
	); err != nil {
		return err
	}
	if err := f.clearWay(l, files); err != nil {
		return err
	}
	var added []entry
	for i, file := range files {
		if file.Write != nil {
			added = append(added, f.entryFor(l, file, checksums[i]))
		}
	}
	l.Entries = append(l.Entries, added...)
	if err := l.save(); err != nil {
		return err
	}
	written := map[string]bool{}
	for _, isKey := range []bool{false, true} {
		for _, file := range files {
			if file.Key != isKey || file.Write == nil {
				continue
			}
			if err := batch.Commit(l.path(file.Name)); err != nil {
				return err
			}
			written[file.Name] = true
		}
	}
	l.drop(func(e entry) bool { return written[e.Name] })
	l.Entries = append(l.Entries, added...)
	return nil
}

func (f Folder) checkSource(files []File) error {
	if f.Source == "" {
		return nil
	}
	now, err := f.StateOf(f.Source)
	if err == nil && slices.ContainsFunc(files, func(file File) bool { return !file.Shows.HoldsIn(now) }) {
		return fault.Named(f.Source, ErrChanged)
	}
	return err
}

// clearWay removes the key files, and the earlier output that the new leaves no place for.
func (f Folder) clearWay(l *list, files []File) error {
	given, shown := map[string]File{}, map[Owner]State{}
	for _, file := range files {
		given[file.Name], shown[file.Owner] = file, file.Shows
		if !file.Key {
			continue
		}
		target, err := atomicfile.Resolve(l.path(file.Name))
		if err := cmp.Or(err, os.Remove(target)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return l.remove(func(e entry) bool {
		if file, isGiven := given[e.Name]; isGiven {
			return file.Write == nil
		}
		// A region is exported in parts, as with and without its spectrum.
		isSameRegion := e.Owner.Kind == Region && e.Parts != nil && e.HoldsIn(shown[e.Owner])
		return slices.Contains(f.Complete, e.Owner) && !isSameRegion && !e.isSetAside()
	}, f.Inputs)
}

func (f Folder) entryFor(l *list, file File, checksum string) entry {
	// A file that is there already, byte for byte, stays the output of whatever first wrote it.
	isThere := func(e entry) bool { return e.Name == file.Name && e.Checksum == checksum && e.Owner != file.Owner }
	if i := slices.IndexFunc(l.Entries, isThere); i >= 0 {
		return l.Entries[i]
	}
	return entry{Name: file.Name, Owner: file.Owner, State: file.Shows, Source: sourceName(f.Source), Checksum: checksum}
}
