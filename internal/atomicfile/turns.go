package atomicfile

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Exclusively runs update while no other caller, in any process, is updating a file in the same directory.
func Exclusively(ctx context.Context, path string, update func() error) error {
	target, err := Resolve(path)
	if err != nil {
		return failure(path, err)
	}
	lock, err := openLock(filepath.Dir(target))
	if err != nil {
		return err
	}
	defer lock.Close()

	if err := await(ctx, lock); err != nil {
		return err
	}
	return update()
}

func await(ctx context.Context, lock *os.File) error {
	const pause = 2 * time.Millisecond
	for {
		if isOurs, err := tryLock(lock); isOurs || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// tryLock locks a file until it is closed, unless another holds it. A file system without locks is used as it is.
func tryLock(f *os.File) (isOurs bool, err error) {
	switch err := lockNow(f); {
	case err == nil, meansNoLocks(err):
		return true, nil
	case meansHeld(err):
		return false, nil
	default:
		return false, &fs.PathError{Op: "lock", Path: f.Name(), Err: err}
	}
}

// patiently repeats an operation for a while, as long as it fails because a file is in use.
func patiently(inUse func(error) bool, try func() error) error {
	const firstPause, longestPause = time.Millisecond, 2 * time.Second
	err := try()
	for pause := firstPause; err != nil && inUse(err) && pause < longestPause; pause *= 2 {
		time.Sleep(pause)
		err = try()
	}
	return err
}
