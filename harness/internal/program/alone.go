package program

import (
	"slices"
	"strings"
	"syscall"
)

// Exit codes that have a meaning where a program runs without a fork server.
const (
	goPanicExitCode        = 2
	libFuzzerOOMExitCode   = 71
	libFuzzerErrorExitCode = 77
	notExecutableExitCode  = 126
	notFoundExitCode       = 127
	// A shell exits with this plus the signal that killed its last command.
	shellSignalExitCode = 128
)

var faultSignals = []syscall.Signal{syscall.SIGILL, syscall.SIGTRAP, syscall.SIGABRT, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGSEGV}

// ForOneInput returns the program with the arguments that make it run one input and end.
// Without a file to run, libFuzzer would start to fuzz.
func (p Program) ForOneInput() Program {
	if p.LibFuzzer && !p.ReadsFile() {
		p.Args = append(slices.Clone(p.Args), InputPlaceholder)
	}
	return p
}

// ExitIsCrash reports whether a program without a fork server has turned a crash into this exit code.
func (p Program) ExitIsCrash(code int, output string) bool {
	switch {
	case slices.Contains(p.CrashCodes(), code):
		return true
	case p.Script:
		return slices.Contains(faultSignals, syscall.Signal(code-shellSignalExitCode))
	case p.LibFuzzer:
		return code == libFuzzerErrorExitCode || code == libFuzzerOOMExitCode
	}
	// Go's flag package exits with the same code as a panic.
	return strings.HasPrefix(p.Compiler, "go") && code == goPanicExitCode && strings.Contains(output, "\ngoroutine ")
}

// NeverStarted reports whether an exit code is the loader's or a shell's, for something that it could not run.
func NeverStarted(code int) bool { return code == notExecutableExitCode || code == notFoundExitCode }
