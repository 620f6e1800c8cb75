package atomicfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"execbench/internal/rawsys"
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

// guard has a child remove a file if this process dies before it calls release.
// Where there can be no child, the write goes on without.
func guard(name string) (release func()) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return func() {}
	}
	syscall.ForkLock.Lock() // Two guards that held each other's pipes would wait for ever.
	defer syscall.ForkLock.Unlock()
	var pipe [2]int
	if unix.Pipe2(pipe[:], unix.O_CLOEXEC) != nil {
		return func() {}
	}
	defer rawsys.Close(pipe[0])
	pid, errno := rawsys.ForkUnlinker(pipe[0], pipe[1], &append([]byte(absolute), 0)[0])
	if errno != 0 {
		return func() { rawsys.Close(pipe[1]) }
	}
	_ = unix.Setpgid(pid, pid) // A signal to our group must spare it.
	return func() {
		rawsys.Kill(pid, unix.SIGKILL)
		rawsys.Reap(pid)
		rawsys.Close(pipe[1])
	}
}

// keepOwner stops a run under sudo from taking the user's file. Others may not chown, and need not.
func keepOwner(file *os.File, old fs.FileInfo) {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid))
	}
}
