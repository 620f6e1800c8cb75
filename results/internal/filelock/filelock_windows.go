package filelock

import (
	"errors"
	"fmt"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// tryLock opens an unshared file that Windows deletes with its handle.
// Locking the results themselves would keep them from being read or replaced.
func tryLock(path string) (unlock func(), err error) {
	name, err := windows.UTF16PtrFromString(filepath.Join(filepath.Dir(path), ".bench.lock"))
	if err != nil {
		return nil, err
	}
	handle, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_ALWAYS,
		windows.FILE_ATTRIBUTE_HIDDEN|windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return nil, errBusy
	} else if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	return func() { _ = windows.CloseHandle(handle) }, nil
}
