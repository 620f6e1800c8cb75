package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"execbench/results"
	"execbench/results/stats"
)

// measurement is one target in one mode, under way.
type measurement struct {
	tally
	subject *subject
	mode    string
}

// Measure runs every target in every mode and returns the record. If it is cut short,
// it returns why, and with that the record of the runs that did finish, if there are any.
func (s *Session) Measure(ctx context.Context) (*results.Record, error) {
	var all []*measurement
	for _, t := range s.subjects {
		for _, mode := range s.plan.Modes {
			fuzzers := s.plan.Fuzzers
			if mode == results.Singlecore {
				fuzzers = 1
			}
			all = append(all, s.newMeasurement(t, mode, fuzzers))
		}
	}
	return s.measure(ctx, all, s.observer.Progress)
}

func (s *Session) newMeasurement(t *subject, mode string, fuzzers int) *measurement {
	m := &measurement{subject: t, mode: mode}
	m.own, m.FuzzersUsed, m.Workload = !t.builtin, fuzzers, t.workload
	m.CPUs = slices.Clone(s.cpus[:min(fuzzers, len(s.cpus))])
	return m
}

func (s *Session) measure(ctx context.Context, all []*measurement, report func(Progress)) (*results.Record, error) {
	start := time.Now()
	err := s.runRounds(ctx, all, report)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	all = slices.DeleteFunc(all, func(m *measurement) bool { return len(m.Runs) == 0 })
	if len(all) == 0 {
		return nil, err
	}
	for _, m := range all {
		m.finish()
		s.warnOfCircumstances(m)
		s.noteEnding(m, err, ctx.Err() != nil)
	}
	return s.newRecord(start, all), err
}

// runRounds gives each measurement a run in turn, every other round backwards, so that
// a machine that warms up or slows down favours none of them.
func (s *Session) runRounds(ctx context.Context, all []*measurement, report func(Progress)) error {
	pace := pace{plan: &s.plan, start: time.Now(), perRound: len(all)}
	order := slices.Clone(all)
	for round := 1; ; round++ {
		for _, m := range order {
			activity := Activity{Target: m.subject.name, Mode: m.mode, Fuzzers: m.FuzzersUsed, Run: round}
			if s.plan.Precision == 0 {
				activity.Runs = s.plan.Runs
			}
			o, err := s.runUndisturbed(ctx, m, func(p Progress) {
				p.Activity = activity
				p.Done, p.Left = pace.estimate(p.Elapsed)
				report(p)
			})
			if err != nil {
				return fmt.Errorf("%s %s run %d was not scored: %w", m.mode, m.subject.name, round, err)
			}
			pace.runDone()
			s.observer.RunDone(activity, m.add(o))
		}
		precise := !slices.ContainsFunc(all, func(m *measurement) bool { return !s.precise(m) })
		if round >= s.plan.Runs && precise || round == MaxRuns || pace.outOfTime() {
			return nil
		}
		slices.Reverse(order)
	}
}

func (s *Session) precise(m *measurement) bool {
	percent, known := stats.Summarize(&m.Measurement).Precision()
	return s.plan.Precision == 0 || known && percent <= s.plan.Precision
}

// runUndisturbed does one run, again each time that bench is suspended during it.
func (s *Session) runUndisturbed(ctx context.Context, m *measurement, report func(Progress)) (o observation, err error) {
	for {
		err = s.suspension.during(ctx, func(ctx context.Context) (err error) {
			o, err = s.run(ctx, m, report)
			return err
		})
		if !errors.Is(err, errSuspended) {
			return o, err
		}
		s.observer.Note("bench was suspended, so that run is not scored and starts again")
	}
}

func (s *Session) run(ctx context.Context, m *measurement, report func(Progress)) (observation, error) {
	runCtx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c, err := s.newCollector(m, report, stop)
	if err != nil {
		return observation{}, err
	}
	engine := s.runBuiltin
	if s.plan.Engine == results.EngineAFL {
		engine = s.runAFL
	}
	o, err := engine(runCtx, m, c)
	if err = cmp.Or(context.Cause(runCtx), err); err == nil && o.run.Execs == 0 {
		err = errors.New("no exec finished inside the window; raise --duration")
	}
	o.run.MHz = c.meanMHz()
	c.finish(ctx, o, err)
	return o, err
}

func (s *Session) warnOfCircumstances(m *measurement) {
	if m.FuzzersUsed > len(s.cpus) && s.plan.Engine == results.EngineAFL {
		m.warn(results.WarnInflated, "%d instances of afl-fuzz shared %d CPUs; each times itself, so the sum of their rates is inflated", m.FuzzersUsed, len(s.cpus))
	} else if m.FuzzersUsed > len(s.cpus) {
		m.warn(results.WarnOversubscribed, "%d fuzzers shared %d CPUs; the score is their total over one window", m.FuzzersUsed, len(s.cpus))
	}
	if s.plan.Engine == results.EngineAFL && m.crashes+m.hangs > 0 {
		m.warn(results.WarnRestarts, "the target crashed or hung; afl-fuzz counts only those with new coverage and does not time them, "+
			"so the score may be well below the target's usual speed")
	}
	if s.host.Emulated() {
		m.warn(results.WarnEmulated, "bench ran under an emulator, so the score is not this CPU's; use the build for its architecture")
	}
}

func (s *Session) noteEnding(m *measurement, err error, interrupted bool) {
	why := ""
	switch {
	case interrupted:
		m.EndedBy, why = results.EndedByInterrupt, "interrupted"
	case errors.Is(err, ErrFinding):
		m.EndedBy, why = results.EndedByCrash, "stopped by a finding"
	case err != nil:
		m.EndedBy, why = results.EndedByFailure, "interrupted by a failed run"
	case s.plan.Precision > 0 && s.precise(m):
		m.EndedBy = results.EndedByPrecision
	case len(m.Runs) == MaxRuns || s.plan.Precision == 0 && len(m.Runs) == s.plan.Runs:
		m.EndedBy = results.EndedByRuns
	default:
		m.EndedBy = results.EndedByMaxTime
	}
	if why != "" {
		m.warn(results.WarnInterrupted, "%s after run %d; only finished runs are counted", why, len(m.Runs))
	}
}
