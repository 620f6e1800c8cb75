package harness

import (
	"context"
	"time"

	"execbench/results"
	"execbench/results/stats"
)

// Sweep measures each target at each number of fuzzers in points, or at numbers of its
// own choosing if there are none. Each point is a multicore record, passed to save as it finishes.
func (s *Session) Sweep(ctx context.Context, points []int, save func(*results.Record) error) error {
	for _, fuzzers := range points {
		if fuzzers < 1 || fuzzers > MaxFuzzers {
			return usagef("--fuzzers must be from 1 to the limit of %d, not %d", MaxFuzzers, fuzzers)
		}
	}
	sweep := newID()
	for i, t := range s.subjects {
		rates := map[int]float64{}
		for {
			fuzzers, remaining := s.nextPoint(points, rates)
			if remaining == 0 {
				break
			}
			// The targets still to come are taken to need as many points as this one.
			perTarget := len(rates) + remaining
			done, total := i*perTarget+len(rates), len(s.subjects)*perTarget
			m := s.newMeasurement(t, results.Multicore, fuzzers)
			record, err := s.measure(ctx, []*measurement{m}, func(p Progress) {
				if p.Done < 1 {
					p.Left += time.Duration(float64(p.Left) / (1 - p.Done) * float64(total-done-1))
				}
				p.Done = (float64(done) + p.Done) / float64(total)
				s.observer.Progress(p)
			})
			if record != nil {
				record.Config.Sweep = sweep
				if err := save(record); err != nil {
					return err
				}
			}
			if err != nil {
				return err
			}
			rates[fuzzers] = m.ExecsPerSec
		}
	}
	return nil
}

// nextPoint returns the next number of fuzzers, and an estimate of the points that remain with it.
func (s *Session) nextPoint(points []int, rates map[int]float64) (fuzzers, remaining int) {
	if len(points) > 0 {
		for _, point := range points {
			if _, measured := rates[point]; !measured {
				if remaining++; remaining == 1 {
					fuzzers = point
				}
			}
		}
		return fuzzers, remaining
	}
	cores, threads := s.host.UsableCores(), s.plan.Fuzzers
	if len(s.plan.CPUs) > 0 {
		cores = 0 // Not known for a list of the user's.
	}
	fuzzers, more := stats.NextPoint(cores, threads, rates)
	if !more {
		return 0, 0
	}
	const mostPoints = 16
	return fuzzers, max(min(threads, mostPoints)-len(rates), 1)
}
