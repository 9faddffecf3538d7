//go:build unix && !aix

package atomicfile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// openLock opens the directory, since the file itself is replaced.
func openLock(dir string) (*os.File, error) { return os.Open(dir) }

func lockNow(f *os.File) error { return unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) }

func meansHeld(err error) bool { return errors.Is(err, unix.EWOULDBLOCK) || errors.Is(err, unix.EINTR) }

// meansNoLocks knows the answers of NFS without its lock service, and of clusters' file systems.
func meansNoLocks(err error) bool {
	const notSupported = unix.Errno(524) // Linux's own ENOTSUPP, which some drivers let out
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, unix.ENOLCK) || errors.Is(err, notSupported)
}

func removeIfAbandoned(draft string) {
	f, err := os.OpenFile(draft, os.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer f.Close()
	if lockNow(f) == nil {
		_ = os.Remove(draft)
	}
}

// rename keeps the draft locked until it has its new name. A network share may refuse for a moment.
func rename(draft *os.File, path string) error {
	defer draft.Close()
	inUse := func(err error) bool { return errors.Is(err, unix.EBUSY) }
	return patiently(inUse, func() error { return os.Rename(draft.Name(), path) })
}
