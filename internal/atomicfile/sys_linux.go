package atomicfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// openUnnamed opens a file in target's folder that vanishes with the process.
// It returns nil where the file system lacks O_TMPFILE, or /proc is not there to link it.
func openUnnamed(target string) *os.File {
	fd, err := unix.Open(filepath.Dir(target), unix.O_TMPFILE|unix.O_RDWR|unix.O_CLOEXEC, newFileMode)
	if err != nil {
		return nil
	}
	file := os.NewFile(uintptr(fd), target)
	if _, err := os.Stat(procPath(file)); err != nil {
		_ = file.Close()
		return nil
	}
	return file
}

func linkUnnamed(file *os.File, name string) error {
	return unix.Linkat(unix.AT_FDCWD, procPath(file), unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
}

func procPath(file *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(file.Fd())) }

// keepOwner stops a run under sudo from taking the user's file. Others may not chown, and need not.
func keepOwner(file *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid))
	}
}
