package proc

import (
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Self is this program's file, even after it has been moved or replaced.
const Self = "/proc/self/exe"

// SelfArgs returns the arguments that start this program again in a role.
func SelfArgs(role ...string) []string { return append([]string{os.Args[0]}, role...) }

// helpers holds the pids that StartSelf has returned, until Forget.
var helpers sync.Map

// StartSelf starts this program again in a role, with env before the inherited environment.
// Signals from the terminal do not reach it. If it is stopped when this process dies, it
// is resumed, to notice that and clean up.
func StartSelf(role, env []string, files []uintptr) (int, error) {
	pid, err := Start(Self, SelfArgs(role...), &syscall.ProcAttr{
		Env: slices.Concat(env, os.Environ()), Files: files,
		Sys: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGCONT},
	})
	if err == nil {
		helpers.Store(pid, true)
	}
	return pid, err
}

// Forget is for a process from StartSelf that has been reaped.
func Forget(pid int) { helpers.Delete(pid) }

// SetName sets the name that ps and top show, which would otherwise be "exe".
func SetName(name string) { _ = os.WriteFile("/proc/self/comm", []byte(name), 0) }

// Pin confines this process, and so all that it starts, to the given CPUs.
func Pin(cpus ...int) error {
	mask := unix.NewCPUSet(slices.Max(cpus) + 1)
	for _, cpu := range cpus {
		mask.Set(cpu)
	}
	threads, _ := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		if id, err := strconv.Atoi(thread.Name()); err == nil {
			_ = unix.SchedSetaffinityDynamic(id, mask)
		}
	}
	return unix.SchedSetaffinityDynamic(0, mask)
}

// ForbidCoreDumps keeps crashing targets from dumping core. A limit of 1 is the
// kernel's sign to spare a piped core_pattern too, which ignores a limit of 0.
func ForbidCoreDumps() {
	if unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{Cur: 1, Max: 1}) != nil {
		_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
	}
}

// ForgoPreemption has this thread, and the processes that it starts, wait for their turn
// when woken. That saves context switches where three processes take turns on one CPU,
// and costs some where two do.
func ForgoPreemption() {
	if attributes, err := unix.SchedGetAttr(0, 0); err == nil && attributes.Policy == unix.SCHED_NORMAL {
		_ = unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_BATCH, Nice: attributes.Nice}, 0)
	}
}
