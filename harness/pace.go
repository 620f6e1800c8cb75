package harness

import "time"

// pace estimates how far a measurement has come.
type pace struct {
	plan           *Plan
	start          time.Time
	perRound, done int
	// spent is the time to the end of the last finished run.
	spent time.Duration
}

func (p *pace) runDone() { p.done, p.spent = p.done+1, time.Since(p.start) }

// perRun is 0 while it is unknown.
func (p *pace) perRun() time.Duration {
	if p.done == 0 {
		return p.plan.Duration
	}
	return p.spent / time.Duration(p.done)
}

// outOfTime reports whether another round would pass the plan's limit.
func (p *pace) outOfTime() bool {
	return p.plan.MaxTime > 0 && p.spent+p.perRun()*time.Duration(p.perRound) > p.plan.MaxTime
}

// estimate returns the finished share and the time left, given the age of the current run.
// Where precision decides, that is the most that may be left.
func (p *pace) estimate(elapsed time.Duration) (done float64, left time.Duration) {
	total := p.perRun() * time.Duration(p.perRound*p.plan.Runs)
	if p.plan.Precision > 0 || p.plan.MaxTime > 0 && p.plan.MaxTime < total {
		total = p.plan.MaxTime
	}
	if total == 0 {
		return 0, 0
	}
	spent := min(p.spent+min(elapsed, p.perRun()), total)
	return float64(spent) / float64(total), total - spent
}
