package harness

import "time"

// ReplayPlan says which inputs to run through which target.
type ReplayPlan struct {
	Target string
	TargetOptions
	// Inputs are files and folders. None means the target's findings.
	Inputs []string
	// FollowLinks lets a symbolic link to a regular file count as an input.
	FollowLinks bool
}

// Verdict is what a replay made of an input.
type Verdict string

// The verdicts.
const (
	Passed  Verdict = "pass"
	Crashed Verdict = "crash"
	Hung    Verdict = "hang"
	// Refused inputs are not regular files within the size limit, and were not run.
	Refused Verdict = "refused"
)

// Replayed is the result for one input.
type Replayed struct {
	Path    string
	Verdict Verdict
	// Detail says how the target ended or why the input was refused, and Report is the end of the target's stderr.
	// An input that passed has a Detail only if a program without a fork server exited with an error.
	Detail, Report string
	// An input that fails is run again. Failures counts the Attempts that failed.
	Attempts, Failures int
	Time               time.Duration
}

// Flaky reports whether the input failed in some attempts only.
func (r Replayed) Flaky() bool { return r.Failures > 0 && r.Failures < r.Attempts }
