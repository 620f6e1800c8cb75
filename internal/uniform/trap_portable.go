//go:build linux && !amd64 && !arm64

package uniform

import "syscall"

//go:nosplit
//go:norace
func trap(number, a, b, c uintptr) int {
	result, _, errno := syscall.RawSyscall6(number, a, b, c, 0, 0, 0)
	if errno != 0 {
		return -int(errno)
	}
	return int(result)
}
