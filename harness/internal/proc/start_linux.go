package proc

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
	"time"
)

// Start is syscall.ForkExec, which on its own would wait for ever for a child that is
// stopped before its exec. Such a child is resumed.
func Start(path string, args []string, attributes *syscall.ProcAttr) (int, error) {
	started := make(chan struct{})
	defer close(started)
	late := time.AfterFunc(time.Second, func() {
		for {
			resumeCopies()
			select {
			case <-started:
				return
			case <-time.After(time.Second):
			}
		}
	})
	defer late.Stop()
	return syscall.ForkExec(path, args, attributes)
}

// resumeCopies resumes the stopped children that still have this process's command line.
func resumeCopies() {
	own, _ := os.ReadFile("/proc/self/cmdline")
	for _, child := range ReadTable()[os.Getpid()] {
		if line, _ := os.ReadFile("/proc/" + strconv.Itoa(child.PID) + "/cmdline"); child.Stopped && bytes.Equal(line, own) {
			_ = syscall.Kill(child.PID, syscall.SIGCONT)
		}
	}
}
