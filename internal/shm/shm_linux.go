package shm

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// NewFile returns an empty file that has no name and vanishes with its last user.
func NewFile(purpose string) (*os.File, error) {
	fd, err := unix.MemfdCreate("execbench-"+purpose, unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, fmt.Errorf("creating shared memory: %w", err)
	}
	return os.NewFile(uintptr(fd), purpose), nil
}

// Create returns zeroed memory and the file through which a child process can map it.
func Create(purpose string, size int) (*os.File, []byte, error) {
	file, err := NewFile(purpose)
	if err != nil {
		return nil, nil, err
	}
	var memory []byte
	if err = file.Truncate(int64(size)); err == nil {
		// A peer that shrank the file would make our next access a SIGBUS.
		_, _ = unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK)
		memory, err = Map(int(file.Fd()))
	}
	if err != nil {
		_ = file.Close()
		return nil, nil, fmt.Errorf("creating %d bytes of shared memory: %w", size, err)
	}
	return file, memory, nil
}

// Map maps the whole of a file that Create made.
func Map(fd int) ([]byte, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return nil, err
	}
	return unix.Mmap(fd, 0, int(stat.Size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

// Unmap releases memory from Create or Map.
func Unmap(memory []byte) { _ = unix.Munmap(memory) }

// CreateSysV returns a segment of the kind that AFL++'s targets attach. It is marked
// for removal at once: Linux lets others attach it until its last user is gone.
// A process that takes syscall.ForkLock before it exits cannot leave one unmarked.
func CreateSysV(size int) (id int, memory []byte, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if id, err = unix.SysvShmGet(unix.IPC_PRIVATE, size, unix.IPC_CREAT|0o600); err != nil {
		return 0, nil, fmt.Errorf("creating %d bytes of SysV shared memory: %w", size, err)
	}
	defer RemoveSysV(id)
	memory, err = AttachSysV(id)
	return id, memory, err
}

// AttachSysV maps a segment.
func AttachSysV(id int) ([]byte, error) {
	memory, err := unix.SysvShmAttach(id, 0, 0)
	if err != nil {
		return nil, fmt.Errorf("attaching SysV shared memory %d: %w", id, err)
	}
	return memory, nil
}

// RemoveSysV has a segment vanish with its last user.
func RemoveSysV(id int) { _, _ = unix.SysvShmCtl(id, unix.IPC_RMID, nil) }
