// Package lean is a fork server for the uniform program, made by a raw fork of the Go process.
//
// The forked process has one thread and no working runtime. The rules for all code
// that runs there, in this package and in those that it calls:
//
//   - every function is go:nosplit and go:norace, so the stack never grows;
//   - nothing allocates, locks, panics or stores a pointer outside the stack;
//   - system calls go through package rawsys;
//   - all state is on the stack or in shared memory, since the heap and the
//     program's variables may be unmapped.
package lean
