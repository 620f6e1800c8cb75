//go:build !linux

package harness

import (
	"context"
	"fmt"
	"runtime"

	"execbench/results"
)

var errNeedsLinux = fmt.Errorf("measuring and replaying need Linux; on %s, bench can compare, check, merge, export and report results", runtime.GOOS)

// Init does nothing here.
func Init() {}

// Session needs Linux.
type Session struct{}

// Open checks the plan, and says that it needs Linux.
func Open(_ context.Context, plan Plan, _ Observer) (*Session, error) {
	if err := plan.complete(); err != nil {
		return nil, err
	}
	return nil, errNeedsLinux
}

// Measure needs Linux.
func (*Session) Measure(context.Context) (*results.Record, error) { return nil, errNeedsLinux }

// Sweep needs Linux.
func (*Session) Sweep(context.Context, []int, func(*results.Record) error) error {
	return errNeedsLinux
}

// Close does nothing here.
func (*Session) Close() {}

// Replay needs Linux.
func Replay(context.Context, ReplayPlan, func(Replayed)) error { return errNeedsLinux }
