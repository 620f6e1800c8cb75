package rawsys

import (
	"syscall"
	"unsafe"
)

// ForkUnlinker starts a child that waits for the end of a pipe and then removes the file
// at an absolute, NUL-terminated path. Only SIGKILL ends it sooner.
//
//go:nosplit
//go:norace
func ForkUnlinker(reader, writer int, path *byte) (int, syscall.Errno) {
	mask := SetSignalMask(^uint64(0))
	pid, errno := Fork()
	if pid == 0 {
		Close(writer)
		ReadWord(reader)
		_, _ = call(syscall.SYS_UNLINKAT, 0, uintptr(unsafe.Pointer(path)), 0, 0)
		Exit(0)
	}
	SetSignalMask(mask)
	return pid, errno
}

// ForkZombie starts a child that exits at once. It counts against the limits on processes until it is reaped.
//
//go:nosplit
//go:norace
func ForkZombie() (int, syscall.Errno) {
	mask := SetSignalMask(^uint64(0))
	pid, errno := Fork()
	if pid == 0 {
		Exit(0)
	}
	SetSignalMask(mask)
	return pid, errno
}

// Reap waits for a child that has ended or been killed.
func Reap(pid int) {
	for {
		if _, err := syscall.Wait4(pid, nil, 0, nil); err != syscall.EINTR {
			return
		}
	}
}
