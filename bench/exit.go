package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"execbench/harness"
)

const (
	exitFailure = 1
	exitUsage   = 2
	exitGate    = 3
	// exitSignal plus its number is the code after a signal.
	exitSignal = 128
)

// exitError is an error that has an exit code other than exitFailure.
type exitError struct {
	error
	code int
}

func (e exitError) Unwrap() error { return e.error }

func usageErrorf(format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), exitUsage}
}

func gateErrorf(format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), exitGate}
}

func exitCode(err error) int {
	if err == nil {
		return 0
	}
	if coded, ok := errors.AsType[exitError](err); ok {
		return coded.code
	}
	if _, ok := errors.AsType[harness.UsageError](err); ok {
		return exitUsage
	}
	if errors.Is(err, harness.ErrFinding) {
		return exitGate
	}
	return exitFailure
}

// usageArgs makes a failed check of a command's arguments a usage error.
func usageArgs(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return usageErrorf("%w; see %s --help", err, cmd.CommandPath())
		}
		return nil
	}
}
