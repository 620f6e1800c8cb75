package lean

import (
	"fmt"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"execbench/internal/rawsys"
	"execbench/internal/uniform"
	"execbench/target/internal/endpoint"
)

// maxStdinInput is how much of an input on stdin the program sees.
const maxStdinInput = 256

type server struct {
	endpoint.Endpoint
	stdin [maxStdinInput]byte
}

// Serve runs the uniform program for a driver until that is gone, or once on stdin if there is none.
func Serve(persistent bool) error {
	var s server
	var err error
	if s.Endpoint, err = endpoint.Open(uniform.MapSize, persistent); err != nil {
		return err
	}
	if !s.Driven() {
		s.runStdin()
		return nil
	}
	var ballast *ballast
	if s.Native && s.Exits {
		if ballast, err = survey(rawsys.Address(s.Header)); err != nil {
			return err
		}
	}
	if err := s.Greet(); err != nil {
		return err
	}
	// At the top of a new stack, the server's state and frames lie in one page. Each
	// further one would be copied twice for every fork.
	done := make(chan error)
	go func(s server) { done <- s.run(ballast) }(s)
	return <-done
}

func (s *server) run(ballast *ballast) error {
	runtime.LockOSThread() // The server dies with the thread that forks it.
	pid, errno := s.start(ballast)
	if errno != 0 {
		return fmt.Errorf("starting the fork server: %w", errno)
	}
	return mirror(pid)
}

// mirror waits for the server on behalf of the driver, which knows only this process.
func mirror(pid int) error {
	var status unix.WaitStatus
	for {
		if _, err := unix.Wait4(pid, &status, unix.WUNTRACED, nil); err == nil {
			break
		} else if err != unix.EINTR {
			return err
		}
	}
	switch {
	case status.Stopped():
		return fmt.Errorf("the fork server (pid %d) was stopped by %s", pid, unix.SignalName(status.StopSignal()))
	case status.Signaled():
		return fmt.Errorf("the fork server (pid %d) was killed by %s", pid, unix.SignalName(status.Signal()))
	case status.ExitStatus() != 0:
		return fmt.Errorf("the fork server (pid %d) lost its driver or could not fork", pid)
	}
	return nil
}

// start forks the server. Signals stay blocked until Go's handlers are gone from it.
//
//go:nosplit
//go:norace
func (s *server) start(ballast *ballast) (int, syscall.Errno) {
	parent := rawsys.Getpid()
	mask := rawsys.SetSignalMask(^uint64(0))
	pid, errno := rawsys.Fork()
	if pid != 0 {
		rawsys.SetSignalMask(mask)
		return pid, errno
	}
	rawsys.DieWithParent(parent)
	rawsys.ResetSignals()
	if ballast != nil {
		rawsys.MoveThreadLocals(rawsys.Address(&s.stdin[maxStdinInput-1]))
		ballast.shed(rawsys.Address(&s.stdin[maxStdinInput-1]))
	}
	for s.Exits {
		s.ServeUntilChildless()
		s.Attend(uniform.ForkRun(s.stdin[:], s.Map(0)))
	}
	server := rawsys.Getpid()
	s.forkChildren()
	rawsys.DieWithParent(server)
	for self := rawsys.Getpid(); ; s.Yield(self) {
		if s.FromStdin {
			s.runStdin()
		} else {
			s.runSlots()
		}
	}
}

// forkChildren serves the driver for good. It returns in each persistent child that it forks.
//
//go:nosplit
//go:norace
func (s *server) forkChildren() {
	for {
		s.ServeUntilChildless()
		child, errno := rawsys.Fork()
		if errno != 0 {
			child = -int(errno)
		} else if child == 0 {
			return
		}
		s.Attend(child)
	}
}

//go:nosplit
//go:norace
func (s *server) runStdin() {
	uniform.Run(s.stdin[:max(rawsys.Read(0, s.stdin[:]), 0)], s.Map(0))
}

//go:nosplit
//go:norace
func (s *server) runSlots() {
	for slot, end := int(s.Header.First), int(s.Header.End); slot < end; slot++ {
		uniform.Run(s.Enter(slot), s.Map(slot))
	}
}
