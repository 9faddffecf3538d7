// Package ledger keeps the list of what was written into a folder, and so decides what may be replaced.
//
// Each file is listed with its owner, its checksum, and the state of the model that it shows. It is replaced or
// removed only while it is as listed, and only by output of the same owner. Any number of processes may write
// to one folder: they take turns, with one another and with those that change the folder's model.
package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/somrpm/somrpm/internal/atomicfile"
	"github.com/somrpm/somrpm/internal/fault"
	"github.com/somrpm/somrpm/internal/sheet"
)

const (
	listName   = "somrpm-files.json"
	listFormat = "somrpm-files"
	// ModelName is that of a folder's own model.
	ModelName = "model.npz"
)

// A Kind is a sort of output.
type Kind string

// The kinds.
const (
	Map        Kind = "map"
	Page       Kind = "page"
	Region     Kind = "region"
	Segments   Kind = "segments"
	Comparison Kind = "comparison"
	Mixture    Kind = "mixture"
	Export     Kind = "export"
	Sweep      Kind = "sweep"
	Peaks      Kind = "peaks"
	Cube       Kind = "cube"
	Sidecar    Kind = "sidecar"
	Mask       Kind = "mask"
)

// An Owner is what a file is output of. Name tells one region, export or cube from another.
type Owner struct {
	Kind Kind
	Name string
}

// MarshalText implements encoding.TextMarshaler, as in "region ink".
func (o Owner) MarshalText() ([]byte, error) {
	if o.Name == "" {
		return []byte(o.Kind), nil
	}
	return []byte(string(o.Kind) + " " + o.Name), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (o *Owner) UnmarshalText(text []byte) error {
	kind, name, _ := strings.Cut(string(text), " ")
	*o = Owner{Kind(kind), name}
	return nil
}

// A State identifies a model, and has a version of each of its parts that can change, or of those that a file shows.
type State struct {
	Model string            `json:"model,omitempty"`
	Parts map[string]string `json:"shows,omitempty"`
}

// Only returns the state of some parts.
func (s State) Only(parts ...string) State {
	shown := State{s.Model, map[string]string{}}
	for _, part := range parts {
		shown.Parts[part] = s.Parts[part]
	}
	return shown
}

// HoldsIn reports whether a model in another state still has all these parts as they are.
func (s State) HoldsIn(now State) bool {
	for part, version := range s.Parts {
		if now.Parts[part] != version {
			return false
		}
	}
	return s.Model == now.Model
}

// While a file is being replaced, it has two entries, so that a kill leaves it known either way.
type entry struct {
	Name  string `json:"name"`
	Owner Owner  `json:"kind"`
	State
	// Source is the name of the model's file, unless that is the usual one.
	Source   string `json:"source,omitempty"`
	Checksum string `json:"checksum"`
	// Outdated is set while the model is no longer as the file shows it.
	Outdated bool `json:"outdated,omitempty"`
}

type list struct {
	Format  string  `json:"format"`
	Entries []entry `json:"files"`
	// Elsewhere has the other folders, from this one, that hold results of its models.
	Elsewhere []string `json:"elsewhere,omitempty"`

	dir string
}

// A ConflictError refuses to replace a file that is not earlier output of the same kind.
type ConflictError struct {
	Path    string
	IsInput bool
}

func (e *ConflictError) Error() string {
	if e.IsInput {
		return fmt.Sprintf("the result would replace its own input, %s: write it elsewhere", e.Path)
	}
	return fmt.Sprintf(
		"%s is in the way: it has been edited, or is not earlier output of the same kind. Move it, or write elsewhere",
		e.Path,
	)
}

func read(dir string) (*list, error) {
	l := &list{dir: dir}
	text, err := os.ReadFile(l.path(listName))
	if errors.Is(err, fs.ErrNotExist) {
		l.Format = listFormat
		return l, nil
	}
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(text, l) != nil || l.Format != listFormat {
		return nil, &ConflictError{Path: l.path(listName)}
	}
	l.drop(func(e entry) bool { return !filepath.IsLocal(e.Name) || e.Name == ModelName })
	return l, nil
}

// inTurn changes a folder while no one else changes it, or its model.
func inTurn(ctx context.Context, dir string, change func(*list) error) error {
	return atomicfile.Exclusively(ctx, filepath.Join(dir, ModelName), func() error {
		l, err := read(dir)
		if err != nil {
			return err
		}
		if err := change(l); err != nil {
			return err
		}
		return l.save()
	})
}

func (l *list) path(name string) string { return filepath.Join(l.dir, name) }

func (l *list) drop(unwanted func(entry) bool) { l.Entries = slices.DeleteFunc(l.Entries, unwanted) }

func (l *list) save() error {
	if err := l.postNotice(); err != nil {
		return err
	}
	slices.SortStableFunc(l.Entries, func(a, b entry) int { return cmp.Compare(a.Name, b.Name) })
	return atomicfile.Write(l.path(listName), func(w io.Writer) error { return sheet.JSON(w, l) })
}

// isIntact reports whether an entry's file is as it was written.
func (l *list) isIntact(e entry) bool {
	checksum, _ := checksumOf(l.path(e.Name))
	return checksum == e.Checksum
}

// remove deletes the files of some entries, but not one that has been changed since, or that is an input.
func (l *list) remove(unwanted func(entry) bool, inputs []string) error {
	goes := func(e entry) bool { return unwanted(e) && !fault.IsAmong(l.path(e.Name), inputs) }
	for _, e := range l.Entries {
		if !goes(e) || !l.isIntact(e) {
			continue
		}
		if err := os.Remove(l.path(e.Name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		l.tidy(e.Name)
	}
	l.drop(goes)
	return nil
}

// tidy removes the subfolders that a file was in, if it was the last.
func (l *list) tidy(name string) {
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		_ = os.Remove(l.path(dir))
	}
}

// Current returns the path of a folder's file if that is as it was written, and shows some state; or else nothing.
func Current(dir, name string, state State) string {
	l, err := read(dir)
	if err != nil || !slices.ContainsFunc(l.Entries, func(e entry) bool {
		return e.Name == name && e.Model == state.Model && maps.Equal(e.Parts, state.Parts) && l.isIntact(e)
	}) {
		return ""
	}
	return l.path(name)
}

// IsIntact reports whether a file is output of some kind, and is as it was written.
func IsIntact(path string, kind Kind) bool {
	l, err := read(filepath.Dir(path))
	return err == nil && slices.ContainsFunc(l.Entries, func(e entry) bool {
		return e.Name == filepath.Base(path) && e.Owner.Kind == kind && l.isIntact(e)
	})
}

// Names returns those of a folder's results. A list that cannot be read has none.
func Names(dir string) (names []string) {
	if l, err := read(dir); err == nil {
		for _, e := range l.Entries {
			names = append(names, e.Name)
		}
	}
	return names
}
