// Package link is the driver's end of the wire protocol. It starts a target's fork
// server, runs inputs through it, and tells crashes, hangs and faults of the server apart.
//
// A link belongs in a worker process of its own: it reaps every child of that process,
// and its rounds block in raw system calls.
package link

import (
	"time"

	"execbench/harness/internal/program"
	"execbench/internal/wire"
)

// Config says how to run a target.
type Config struct {
	Program program.Program
	Env     []string
	// Sync, Slots and MapSize are for a native program; any other has one slot and announces the rest.
	Sync           wire.Sync
	Slots, MapSize int
	// Timeout is how long one exec may take, and Patience how long anything else may.
	Timeout, Patience time.Duration
	// InputFile is where the input goes for a program that reads a file.
	InputFile string
	// KeepStderr keeps the end of the target's stderr, at a cost if it is chatty.
	KeepStderr bool
}

// StopsChild reports whether a persistent child waits for its next input by stopping itself.
func (c Config) StopsChild() bool {
	if c.Program.Native {
		return c.Sync == wire.SyncStop
	}
	return c.Program.Persistent
}

// Outcome is how a round ended.
type Outcome int

// The outcomes. All but Survived are about the last input that ran.
const (
	Survived Outcome = iota
	Crashed
	Hung
	// Killed: a SIGKILL that we did not send. The input may or may not be the cause.
	Killed
	// Void: the kill meant for an earlier, slow input came late. The input must run again.
	Void
)
