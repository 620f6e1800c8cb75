package uniform

import (
	"syscall"

	"execbench/internal/rawsys"
)

// ForkRun forks a child that reads stdin into room, runs the program on it and exits. It
// returns the child's pid or a negated errno. The rules of package lean hold here.
//
// The child must run no code outside this package, which is why that makes its own system
// calls. Each further stretch of the binary would be a page fault, a tenth of the score, and
// their number would change with the linker's order.
//
//go:nosplit
//go:norace
func ForkRun(room, coverage []byte) int {
	first, second := rawsys.ForkArgs()
	pid := trap(syscall.SYS_CLONE, first, second, 0)
	if pid == 0 {
		length := trap(syscall.SYS_READ, 0, rawsys.Address(&room[0]), uintptr(len(room)))
		Run(room[:max(length, 0)], coverage)
		trap(syscall.SYS_EXIT_GROUP, 0, 0, 0)
	}
	return pid
}
