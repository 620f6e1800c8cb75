//go:build linux && (amd64 || arm64)

package rawsys

// trap makes a system call and returns its result or a negated errno. Package syscall's
// own lies in two distant parts of the program, each a page fault for every forked child.
func trap(number, a, b, c, d uintptr) int
