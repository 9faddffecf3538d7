package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/windows"
)

// openLock opens one file for all of a user's updates, since directories cannot be locked.
func openLock(string) (*os.File, error) {
	return os.OpenFile(filepath.Join(os.TempDir(), "somrpm.lock"), os.O_RDWR|os.O_CREATE, 0o600)
}

func lockNow(f *os.File) error {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	return windows.LockFileEx(windows.Handle(f.Fd()), flags, 0, 1, 0, new(windows.Overlapped))
}

func meansHeld(err error) bool { return errors.Is(err, windows.ERROR_LOCK_VIOLATION) }

func meansNoLocks(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, windows.ERROR_INVALID_FUNCTION)
}

// removeIfAbandoned relies on an open file not being removable. The age covers a draft that is closed to be renamed.
func removeIfAbandoned(draft string) {
	if info, err := os.Stat(draft); err == nil && time.Since(info.ModTime()) > time.Minute {
		_ = os.Remove(draft)
	}
}

// rename waits for readers, virus scanners and indexers, any of which blocks it while it has either file open.
func rename(draft *os.File, path string) error {
	now := time.Now()
	_ = os.Chtimes(draft.Name(), now, now) // so that Sweep leaves it
	if err := draft.Close(); err != nil {
		return err
	}
	inUse := func(err error) bool {
		return errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
	}
	return patiently(inUse, func() error { return os.Rename(draft.Name(), path) })
}
