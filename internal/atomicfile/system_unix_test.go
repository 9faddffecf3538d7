//go:build unix && !aix

package atomicfile

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAFailedLockIsNotATurn(t *testing.T) {
	lock, err := openLock(t.TempDir())
	check(t, err, lock.Close())
	err = await(t.Context(), lock)
	if failed, ok := errors.AsType[*os.PathError](err); !ok || failed.Path != lock.Name() || !errors.Is(err, unix.EBADF) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAFileSystemWithoutLocksGoesUnlocked(t *testing.T) {
	for err, want := range map[unix.Errno]bool{
		unix.ENOSYS: true, unix.EOPNOTSUPP: true, unix.ENOLCK: true,
		unix.EIO: false, unix.EACCES: false, unix.ESTALE: false, unix.EWOULDBLOCK: false, unix.EINTR: false,
	} {
		if meansNoLocks(err) != want {
			t.Errorf("%v: no locks is %t", err, !want)
		}
	}
}
