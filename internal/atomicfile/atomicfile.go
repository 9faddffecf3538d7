// Package atomicfile writes files that appear whole or not at all, and lets writers take turns.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// Write replaces the file at path with what write produces. On any failure the
// old file stays as it was. A symbolic link is followed, and permissions are kept.
func Write(path string, write func(io.Writer) error) error {
	draft, err := NewDraft(path, write)
	if err != nil {
		return err
	}
	Sweep(filepath.Dir(draft.path))
	return draft.Commit()
}

// A Draft is a file's next contents, under a temporary name. It must be committed or discarded.
type Draft struct {
	path string
	file *os.File // open and locked, which tells Sweep that its writer lives
}

// NewDraft is the first half of Write.
func NewDraft(path string, write func(io.Writer) error) (*Draft, error) {
	return newDraft(path, write, createLocked)
}

func newDraft(path string, write func(io.Writer) error, create func(dir string) (*os.File, error)) (*Draft, error) {
	target, err := Resolve(path)
	if err != nil {
		return nil, failure(path, err)
	}
	old, statErr := os.Stat(target)
	if statErr == nil && !old.Mode().IsRegular() {
		return nil, failure(path, errors.New("it exists and is not a regular file"))
	}
	file, err := create(filepath.Dir(target))
	if err != nil {
		return nil, failure(path, err)
	}
	if statErr == nil {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	d := &Draft{target, file}
	if err := d.fill(write); err != nil {
		d.Discard()
		return nil, failure(path, err)
	}
	return d, nil
}

func (d *Draft) fill(write func(io.Writer) error) error {
	const bufferBytes = 1 << 16
	buffered := bufio.NewWriterSize(d.file, bufferBytes)
	if err := write(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return d.file.Sync()
}

// Commit gives the draft the file's name.
func (d *Draft) Commit() error {
	if err := rename(d.file, d.path); err != nil {
		d.Discard()
		return failure(d.path, err)
	}
	return nil
}

// Discard removes the draft. After Commit it does nothing.
func (d *Draft) Discard() {
	_ = d.file.Close()
	_ = os.Remove(d.file.Name())
}

// draftName matches the name of a draft. One of a Batch has its lock's name, with a number.
var draftName = regexp.MustCompile(`^(\.somrpm-[A-Z2-7]{26})(-\d+)?\.tmp$`)

func createLocked(dir string) (*os.File, error) {
	for {
		name := filepath.Join(dir, ".somrpm-"+rand.Text()+".tmp")
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return nil, err
		}
		// Another writer's Sweep may have come between the creation and the lock.
		isOurs, err := tryLock(file)
		if err != nil {
			return nil, errors.Join(err, file.Close(), os.Remove(name))
		}
		if isOurs {
			if _, err := os.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
				return file, nil
			}
		}
		_ = file.Close()
	}
}

// Sweep removes the drafts that killed writers left in a directory. It is a courtesy, and so reports nothing.
func Sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range slices.Backward(entries) { // a batch's lock comes before its drafts
		match := draftName.FindStringSubmatch(entry.Name())
		if match == nil || !entry.Type().IsRegular() {
			continue
		}
		lock := filepath.Join(dir, match[1]+".tmp")
		if match[2] == "" {
			removeIfAbandoned(lock)
		} else if _, err := os.Lstat(lock); errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// Resolve follows symbolic links to the file that a write would change, even if that does not exist yet.
func Resolve(path string) (string, error) {
	const mostLinks = 40
	for range mostLinks {
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil // it is no link
		}
		if !filepath.IsAbs(target) {
			// Not cleaned, since ".." after a linked directory is the system's to resolve.
			dir, _ := filepath.Split(path)
			target = dir + target
		}
		dir, name := filepath.Split(target)
		if dir, err = filepath.EvalSymlinks(dir + "."); err != nil {
			return "", err
		}
		path = filepath.Join(dir, name)
	}
	return "", errors.New("its symbolic links form a loop")
}

// failure names the file, and not its draft.
func failure(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok && draftName.MatchString(filepath.Base(cause.Path)) {
		err = cause.Err
	}
	return fmt.Errorf("writing %s: %w", path, err)
}

// Probe returns the reason, if there is one, why no file can be made in a directory.
func Probe(dir string) error {
	file, err := createLocked(dir)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return cause.Err
	}
	(&Draft{file: file}).Discard()
	return nil
}

// NumberedFolder makes a folder whose path is a prefix and the first number, from 1, that is free.
func NumberedFolder(prefix string) (string, error) {
	for n := 1; ; n++ {
		dir := fmt.Sprint(prefix, n)
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}
