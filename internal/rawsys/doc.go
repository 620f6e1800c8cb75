// Package rawsys makes Linux system calls without the Go scheduler's knowledge.
//
// No function here allocates, locks or grows the stack, so each is safe in the child
// of a raw fork and cheap in a timed loop. One that blocks also holds up the garbage
// collector of its process.
package rawsys
