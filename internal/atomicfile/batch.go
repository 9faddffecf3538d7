package atomicfile

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
)

// A Batch drafts any number of files without keeping them open: one locked file in each directory
// tells Sweep that their writer lives. The zero value is ready, for concurrent use, and must be discarded.
type Batch struct {
	mu     sync.Mutex
	locks  map[string]*os.File
	names  []string
	drafts map[string]*Draft
}

// Draft writes a file's next contents.
func (b *Batch) Draft(path string, write func(io.Writer) error) error {
	draft, err := newDraft(path, write, b.create)
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.drafts[path] = draft
	return draft.file.Close()
}

func (b *Batch) create(dir string) (*os.File, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.locks == nil {
		b.locks, b.drafts = map[string]*os.File{}, map[string]*Draft{}
	}
	if b.locks[dir] == nil {
		lock, err := createLocked(dir)
		if err != nil {
			return nil, err
		}
		b.locks[dir] = lock
	}
	name := fmt.Sprintf("%s-%d.tmp", strings.TrimSuffix(b.locks[dir].Name(), ".tmp"), len(b.names))
	b.names = append(b.names, name)
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
}

// Commit puts the draft of a path in its place.
func (b *Batch) Commit(path string) error {
	draft := b.drafts[path]
	file, err := os.Open(draft.file.Name())
	if err != nil {
		return failure(path, err)
	}
	return (&Draft{draft.path, file}).Commit()
}

// Discard removes the drafts that have not been committed.
func (b *Batch) Discard() {
	for _, name := range b.names {
		_ = os.Remove(name)
	}
	for _, lock := range b.locks {
		(&Draft{file: lock}).Discard()
	}
}
