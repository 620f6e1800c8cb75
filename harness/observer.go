package harness

import (
	"time"

	"execbench/results"
)

// Observer hears what a session does. Any of its functions may be nil.
type Observer struct {
	// Note is for the user, and Debug for one who wants every step.
	Note, Debug func(text string)
	// Progress is called a few times a second.
	Progress func(Progress)
	RunDone  func(Activity, results.Run)
	// Finding is called for each crash or hang that is saved.
	Finding func(kind, path string)
}

// Activity names a run.
type Activity struct {
	Target, Mode string
	Fuzzers      int
	// Run counts from 1. Runs is 0 where the precision decides how many there will be.
	Run, Runs int
}

// Progress is how a session stands.
type Progress struct {
	Activity
	// Done is the finished share of the measurement, and Left an estimate of the time to its end, or 0.
	Done float64
	Left time.Duration
	// The rest is about the current run. Execs has a count for each fuzzer, or is nil.
	Elapsed        time.Duration
	Execs          []int64
	Events         map[string]int64
	Crashes, Hangs int64
}

func (o *Observer) complete() {
	for _, say := range []*func(string){&o.Note, &o.Debug} {
		if *say == nil {
			*say = func(string) {}
		}
	}
	if o.Progress == nil {
		o.Progress = func(Progress) {}
	}
	if o.RunDone == nil {
		o.RunDone = func(Activity, results.Run) {}
	}
	if o.Finding == nil {
		o.Finding = func(string, string) {}
	}
}
