package harness

import (
	"execbench/harness/internal/disturbance"
	"execbench/harness/internal/proc"
	"execbench/results"
)

// openLoad begins the account of where a run's CPU time goes.
func (s *Session) openLoad(m *measurement) disturbance.Window {
	forks := m.subject.handoff == results.HandoffFork
	return disturbance.Window{Before: s.readLoad(forks), Forks: forks, OwnIdle: disturbance.MaySleep}
}

func (s *Session) readLoad(forks bool) (reading disturbance.Reading) {
	if forks {
		reading.Softirq = proc.SoftirqTimes()
	}
	reading.Load = s.host.ReadLoad()
	return reading
}
