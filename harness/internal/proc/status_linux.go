package proc

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"
)

// Describe puts a wait status into words that follow a subject: "was killed by SIGSEGV".
func Describe(status unix.WaitStatus) string {
	switch {
	case status.Signaled():
		return "was killed by " + signalName(status.Signal())
	case status.Stopped():
		return "was stopped by " + signalName(status.StopSignal())
	case status.Continued():
		return "was stopped and resumed"
	}
	return fmt.Sprintf("exited with status %d", status.ExitStatus())
}

func signalName(signal syscall.Signal) string {
	if name := unix.SignalName(signal); name != "" {
		return name
	}
	return fmt.Sprintf("signal %d", signal)
}

// Poll reports, without waiting, whether a child has ended, stopped or resumed. Pid -1 means any child.
func Poll(pid int) (changed int, status unix.WaitStatus) {
	changed, _ = unix.Wait4(pid, &status, unix.WNOHANG|unix.WUNTRACED|unix.WCONTINUED, nil)
	return max(changed, 0), status
}

// Ended reports whether a status is a process's last.
func Ended(status unix.WaitStatus) bool { return status.Exited() || status.Signaled() }
