package target

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"

	"execbench/internal/rawsys"
	"execbench/internal/wire"
	"execbench/target/internal/endpoint"
)

// A Go process cannot fork and go on, so the server starts each child by running its
// own program again with envChild set. The child writes a word to readyFD on reaching Serve.
const (
	envChild = "EXECBENCH_CHILD"
	readyFD  = wire.LinkMemoryFD + 1
)

// commandLine is as it was before main could change it.
var commandLine = slices.Clone(os.Args)

// panicStatus is the wait status of a Go program that a panic or a fatal error has ended.
const panicStatus = 2 << 8

func serve(fn func([]byte)) error {
	e, err := endpoint.Open(wire.GoMapSize, true)
	switch {
	case err != nil:
		return err
	case os.Getenv(envChild) != "":
		return persist(&e, fn)
	case !e.Driven():
		events.begin(e.Map(0))
		return runAlone(fn)
	}
	if err := e.Greet(); err != nil {
		return err
	}
	runtime.LockOSThread() // Children die with the thread that starts them.
	// Go's handler would run each time that the child stops or resumes.
	rawsys.ResetSignal(syscall.SIGCHLD)
	e.CrashStatus = panicStatus
	for {
		e.ServeUntilChildless()
		child, err := startChild(e.Native)
		if err != nil {
			return fmt.Errorf("starting a child: %w", err)
		}
		e.Attend(child)
	}
}

// startChild returns once the child is ready, so that its start-up is not taken for a hang.
func startChild(native bool) (int, error) {
	var ready [2]int
	if err := syscall.Pipe2(ready[:], syscall.O_CLOEXEC); err != nil {
		return 0, err
	}
	defer rawsys.Close(ready[0])
	memory := ^uintptr(0)
	if native {
		memory = wire.LinkMemoryFD
	}
	child, err := syscall.ForkExec("/proc/self/exe", commandLine, &syscall.ProcAttr{
		Env:   append(os.Environ(), envChild+"=1"),
		Files: []uintptr{0, 1, 2, wire.LinkMemoryFD: memory, readyFD: uintptr(ready[1])},
		Sys:   &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL},
	})
	rawsys.Close(ready[1])
	if err != nil {
		return 0, err
	}
	if _, ok := rawsys.ReadWord(ready[0]); !ok {
		return 0, errors.New("it ended before it reached Serve")
	}
	return child, nil
}
