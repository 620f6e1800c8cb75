package harness

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

var errSuspended = errors.New("bench was suspended")

// suspension notices Ctrl-Z, and SIGSTOP by the SIGCONT that follows it. The workers do not
// stop with bench, and nobody watches them meanwhile, so such a run must not count.
type suspension struct {
	signals chan os.Signal
}

func watchSuspension() *suspension {
	s := &suspension{make(chan os.Signal, 1)}
	signal.Notify(s.signals, syscall.SIGTSTP, syscall.SIGCONT)
	return s
}

func (s *suspension) close() { signal.Stop(s.signals) }

// during calls run, and cuts it short with errSuspended if bench is suspended. After
// Ctrl-Z it returns when bench has been stopped and resumed, with no fuzzer left running.
func (s *suspension) during(ctx context.Context, run func(context.Context) error) error {
	select {
	case received := <-s.signals: // From between two runs, where it spoiled nothing.
		s.obey(received)
	default:
	}
	runCtx, cancel := context.WithCancelCause(ctx)
	caught := make(chan os.Signal, 1)
	go func() {
		defer close(caught)
		select {
		case received := <-s.signals:
			caught <- received
			cancel(errSuspended)
		case <-runCtx.Done():
		}
	}()
	err := run(runCtx)
	cancel(nil)
	if received := <-caught; received != nil {
		s.obey(received)
		return errSuspended
	}
	return err
}

func (s *suspension) obey(received os.Signal) {
	if received != syscall.SIGTSTP {
		return
	}
	select {
	case next := <-s.signals:
		if next == syscall.SIGCONT { // Resumed before we had stopped.
			return
		}
	default:
	}
	_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	select {
	case <-s.signals:
	case <-time.After(time.Second):
	}
}
