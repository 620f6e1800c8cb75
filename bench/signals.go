package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// interruptible returns a context that a signal cancels, with the exit code as its cause.
// From then on, a closed stdout fails a write and does not kill bench, which may have results to save.
func interruptible(parent context.Context) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	endings, pipes := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(pipes, syscall.SIGPIPE)
	signal.Notify(endings, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)
	if !signal.Ignored(syscall.SIGHUP) { // As under nohup.
		signal.Notify(endings, syscall.SIGHUP)
	}
	go func() {
		select {
		case received := <-endings:
			number := received.(syscall.Signal)
			cancel(exitError{fmt.Errorf("interrupted by signal %d (%v)", number, number), exitSignal + int(number)})
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		cancel(nil)
		signal.Stop(endings)
	}
}
