// Package worker is the process that stands between bench and each target, and bench's handle on it.
//
// A worker does one job: it fuzzes, tries single inputs, or runs a command. It adopts
// all that its target forks, and its socket is its lifeline: when bench closes that, or
// dies, the worker kills everything below it and exits.
package worker

import (
	"time"

	"execbench/harness/internal/link"
	"execbench/internal/uniform"
	"execbench/internal/wire"
)

// Role is the first argument of a worker process.
const Role = "__worker"

// Job is what a worker is to do: exactly one of Fuzz, Try and Command.
type Job struct {
	// CPUs confines the worker and all that it starts. Nil leaves it free.
	CPUs    []int
	Fuzz    *Fuzz
	Try     *Try
	Command *Command
}

// Fuzz runs the stream over the seeds, in the phases that the Board gives.
type Fuzz struct {
	Link link.Config
	// Passes ends the window by work done. With 0, only Stop ends it.
	Passes int
	// Uniform has every map checked against the uniform program's.
	Uniform bool
	// Infallible makes a crash or a hang an error, as it is for a built-in target.
	Infallible bool
	// SendCorpus has inputs that reach new coverage sent to bench.
	SendCorpus bool
}

// Try runs the seeds as they are, in order, until one survives.
type Try struct {
	Link link.Config
}

// Command runs a program to its end.
type Command struct {
	Path      string
	Args, Env []string
	// Stdin is a file's path, or empty for nothing.
	Stdin string
	// After, unless empty, is a file that the program should find as it starts. It is given two seconds to appear.
	After string
	// Timeout ends the program. Stall ends it sooner if it uses no CPU for that long,
	// or waits for a child that is stopped; 0 allows any pause.
	Timeout, Stall time.Duration
	// Begun, unless empty, is a file that the program writes after its start-up. From then on it has Limit.
	Begun string
	Limit time.Duration
}

// Kinds of input that a worker sends.
const (
	Corpus = "corpus"
	Crash  = "crash"
	Hang   = "hang"
)

// Message is what a worker says.
type Message struct {
	// Kind, unless empty, is the kind of Input. Any other message ends a step of the job.
	Kind  string
	Input []byte
	// Failure, unless empty, ends the job.
	Failure string
	// Unpinned, unless empty, is why the system refused Job.CPUs.
	Unpinned string
	// Edges ends a Fuzz job, and Ending the others.
	Edges  []uint32
	Ending Ending
}

// Ending says how a command, or the last input of a Try, ended.
type Ending struct {
	// Fault is Crash, Hang or empty.
	Fault string
	// How reads on from a subject: "was killed by SIGSEGV".
	How string
	// Succeeded says that a command exited with status 0.
	Succeeded bool
	ExitCode  int
	Output    string
	CPUTime   time.Duration
	// Tried counts the inputs run. Signature stands for the coverage of the last, and
	// Persistent says that its child lived on.
	Tried      int
	Signature  uint64
	Persistent bool
}

// The phases of a Fuzz job. The worker ends Starting, Warming and Measuring with a message each.
const (
	Starting = iota
	Warming
	Holding
	Measuring
	Stopped
)

// Board is the memory that one worker shares with bench. Bench writes Phase and the
// worker the rest, which bench may read at any time for a rough view and after the last message for an exact one.
type Board struct {
	Phase uint32
	_     [60]byte

	Execs, Crashes, Hangs int64
	// Restarting is the time spent on crashes, hangs and the children that replace them.
	Restarting time.Duration
	// Finished is when the last pass ended, on the monotonic clock. HungSince, unless 0,
	// is when a hang began that outlasted the window.
	Finished, HungSince time.Duration

	Paths      [uniform.Paths]int64
	Events     [wire.GoMapSize]int64
	EventNames [wire.GoMapSize]wire.EventName
}

// The descriptors that a worker inherits, besides its socket on stdin.
const (
	boardFD = 3 + iota
	seedsFD
	scratchFD
)
