//go:build linux && (amd64 || arm64)

package uniform

// trap makes a system call and returns its result or a negated errno.
func trap(number, a, b, c uintptr) int
