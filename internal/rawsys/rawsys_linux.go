package rawsys

import (
	"runtime"
	"syscall"
	"unsafe"
)

const (
	futexWait  = 0
	futexWake  = 1
	sigSetMask = 2
	sigSetSize = 8
	lastSignal = 64
)

//go:nosplit
//go:norace
func call(number, a, b, c, d uintptr) (int, syscall.Errno) {
	result, _, errno := syscall.RawSyscall6(number, a, b, c, d, 0, 0)
	return int(result), errno
}

//go:nosplit
//go:norace
func transfer(number uintptr, fd int, data unsafe.Pointer, size int) int {
	for {
		if n, errno := call(number, uintptr(fd), uintptr(data), uintptr(size), 0); errno != syscall.EINTR {
			return n
		}
	}
}

// Read fills the start of buffer and returns the count, or -1.
//
//go:nosplit
//go:norace
func Read(fd int, buffer []byte) int {
	return transfer(syscall.SYS_READ, fd, unsafe.Pointer(unsafe.SliceData(buffer)), len(buffer))
}

// ReadWord reads one word of the fork-server protocol. It fails once the peer is gone.
//
//go:nosplit
//go:norace
func ReadWord(fd int) (word uint32, ok bool) {
	n := transfer(syscall.SYS_READ, fd, unsafe.Pointer(&word), 4)
	return word, n == 4
}

// WriteWord writes one word of the fork-server protocol. It fails once the peer is gone.
//
//go:nosplit
//go:norace
func WriteWord(fd int, word uint32) bool {
	return transfer(syscall.SYS_WRITE, fd, unsafe.Pointer(&word), 4) == 4
}

// Overwrite writes data at the start of a file and leaves its offset alone.
//
//go:nosplit
//go:norace
func Overwrite(fd int, data []byte) syscall.Errno {
	n, errno := call(syscall.SYS_PWRITE64, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)), 0)
	if errno == 0 && n != len(data) {
		return syscall.ENOSPC
	}
	return errno
}

// Truncate sets a file's length.
//
//go:nosplit
//go:norace
func Truncate(fd, size int) syscall.Errno {
	_, errno := call(syscall.SYS_FTRUNCATE, uintptr(fd), uintptr(size), 0, 0)
	return errno
}

// Rewind moves a file's offset to its start.
//
//go:nosplit
//go:norace
func Rewind(fd int) { _, _ = call(syscall.SYS_LSEEK, uintptr(fd), 0, 0, 0) }

// Create opens the file at an absolute, NUL-terminated path for writing.
//
//go:nosplit
//go:norace
func Create(path *byte) (int, syscall.Errno) {
	const flags = syscall.O_WRONLY | syscall.O_CREAT | syscall.O_CLOEXEC | syscall.O_NOFOLLOW
	return call(syscall.SYS_OPENAT, 0, uintptr(unsafe.Pointer(path)), flags, 0o600)
}

// Close closes a descriptor.
//
//go:nosplit
//go:norace
func Close(fd int) { _, _ = call(syscall.SYS_CLOSE, uintptr(fd), 0, 0, 0) }

// FutexWait sleeps while a word of shared memory holds value. It may return early.
//
//go:nosplit
//go:norace
func FutexWait(word *uint32, value uint32) {
	_, _ = call(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWait, uintptr(value), 0)
}

// FutexWake wakes the process that sleeps on a word of shared memory.
//
//go:nosplit
//go:norace
func FutexWake(word *uint32) {
	_, _ = call(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, 1, 0)
}

// Fork copies the calling thread alone into a new process, where it returns 0.
// The Go runtime is dead there: see package lean for the rules.
//
//go:nosplit
//go:norace
func Fork() (int, syscall.Errno) {
	first, second := ForkArgs()
	return call(syscall.SYS_CLONE, first, second, 0, 0)
}

// ForkArgs returns the arguments with which clone is a fork.
//
//go:nosplit
//go:norace
func ForkArgs() (first, second uintptr) {
	if runtime.GOARCH == "s390x" { // Its clone takes the stack first.
		return 0, uintptr(syscall.SIGCHLD)
	}
	return uintptr(syscall.SIGCHLD), 0
}

// Wait returns the raw status of a child once it has ended or stopped.
//
//go:nosplit
//go:norace
func Wait(pid int) (status uint32, ok bool) {
	for {
		_, errno := call(syscall.SYS_WAIT4, uintptr(pid), uintptr(unsafe.Pointer(&status)), syscall.WUNTRACED, 0)
		if errno != syscall.EINTR {
			return status, errno == 0
		}
	}
}

// Kill sends a signal.
//
//go:nosplit
//go:norace
func Kill(pid int, signal syscall.Signal) {
	_, _ = call(syscall.SYS_KILL, uintptr(pid), uintptr(signal), 0, 0)
}

// Getpid returns the caller's process id.
//
//go:nosplit
//go:norace
func Getpid() int {
	pid, _ := call(syscall.SYS_GETPID, 0, 0, 0, 0)
	return pid
}

// DieWithParent has the caller killed when the thread that forked it ends.
//
//go:nosplit
//go:norace
func DieWithParent(parent int) {
	_, _ = call(syscall.SYS_PRCTL, syscall.PR_SET_PDEATHSIG, uintptr(syscall.SIGKILL), 0, 0)
	if actual, _ := call(syscall.SYS_GETPPID, 0, 0, 0, 0); actual != parent {
		Exit(1)
	}
}

// Exit ends the process.
//
//go:nosplit
//go:norace
func Exit(code int) { _, _ = call(syscall.SYS_EXIT_GROUP, uintptr(code), 0, 0, 0) }

// SetSignalMask sets the calling thread's blocked signals and returns those blocked before.
//
//go:nosplit
//go:norace
func SetSignalMask(mask uint64) (previous uint64) {
	_, _ = call(syscall.SYS_RT_SIGPROCMASK, sigSetMask, uintptr(unsafe.Pointer(&mask)), uintptr(unsafe.Pointer(&previous)), sigSetSize)
	return previous
}

// ResetSignal takes a signal away from the Go runtime and gives it its default action.
//
//go:nosplit
//go:norace
func ResetSignal(signal syscall.Signal) {
	var action [4]uint64
	_, _ = call(syscall.SYS_RT_SIGACTION, uintptr(signal), uintptr(unsafe.Pointer(&action)), 0, sigSetSize)
}

// ResetSignals gives every signal its default action and unblocks it.
//
//go:nosplit
//go:norace
func ResetSignals() {
	for signal := syscall.Signal(1); signal <= lastSignal; signal++ {
		ResetSignal(signal)
	}
	SetSignalMask(0)
}

// MoveThreadLocals points the thread register at the end of some readable words. On amd64
// Go reads a word there after each call of assembly, though only the runtime has a use for it.
//
//go:nosplit
//go:norace
func MoveThreadLocals(end uintptr) {
	const archPrctl, setFS = 158, 0x1002
	if runtime.GOARCH == "amd64" {
		_, _ = call(archPrctl, setFS, end, 0, 0)
	}
}

// Unmap removes the pages from start to end.
//
//go:nosplit
//go:norace
func Unmap(start, end uintptr) { _, _ = call(syscall.SYS_MUNMAP, start, end-start, 0, 0) }

// Address returns where a value lies now.
//
//go:nosplit
//go:norace
func Address[T any](value *T) uintptr { return uintptr(unsafe.Pointer(value)) }
