//go:build !windows && (!unix || aix)

package atomicfile

import (
	"errors"
	"os"
)

// These systems have no locks.

func openLock(dir string) (*os.File, error) { return os.Open(dir) }
func lockNow(*os.File) error                { return errors.ErrUnsupported }
func meansHeld(error) bool                  { return false }
func meansNoLocks(error) bool               { return true }
func removeIfAbandoned(string)              {}

func rename(draft *os.File, path string) error {
	if err := draft.Close(); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
