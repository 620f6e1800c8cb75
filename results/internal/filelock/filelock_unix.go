//go:build unix

package filelock

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// tryLock locks the folder, which is there before the files are and outlasts their
// replacement. It locks the file too, for those who reach it by a symbolic link or
// over NFS, where a folder's lock holds on one host only.
func tryLock(path string) (unlock func(), err error) {
	unlockDir, err := flock(filepath.Dir(path), os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	unlockFile, err := flock(path, os.O_RDWR)
	if err != nil {
		unlockDir()
		return nil, err
	}
	return func() { unlockFile(); unlockDir() }, nil
}

// flock fails only where the lock is taken. What cannot be opened or locked at all
// is left to the write that follows: no lock is better than a lost measurement.
func flock(path string, mode int) (unlock func(), err error) {
	file, err := os.OpenFile(path, mode, 0)
	if err != nil {
		return func() {}, nil
	}
	unlock = func() { _ = file.Close() }
	if errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) || replaced(file, path) {
		unlock()
		return nil, errBusy
	}
	return unlock, nil
}

// replaced reports whether the lock's last holder put another file at path.
func replaced(file *os.File, path string) bool {
	opened, err := file.Stat()
	if err != nil {
		return true
	}
	current, err := os.Stat(path)
	return err != nil || !os.SameFile(opened, current)
}
