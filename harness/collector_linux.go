package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"execbench/harness/internal/findings"
	"execbench/harness/internal/keep"
	"execbench/harness/internal/worker"
)

// collector takes all that a run yields besides its score, under either engine:
// progress, the clock under load, findings and the data to keep.
type collector struct {
	*Session
	m      *measurement
	report func(Progress)
	stop   context.CancelCauseFunc

	ticks   int
	elapsed time.Duration
	counts  counts
	mhz     []float64
	found   []findings.Finding
	names   map[string]bool

	// trial is nil unless data is kept. fuzzerStats is afl-fuzz's own file, once there is one.
	trial       *keep.Trial
	started     time.Time
	snapshots   int
	fuzzerStats string
	keepErr     error
}

func (s *Session) newCollector(m *measurement, report func(Progress), stop context.CancelCauseFunc) (*collector, error) {
	c := &collector{Session: s, m: m, report: report, stop: stop, names: map[string]bool{}, started: time.Now()}
	report(Progress{})
	if s.plan.Keep != "" {
		var err error
		if c.trial, err = (keep.Experiment{Dir: s.plan.Keep}).NewTrial(m.subject.name, s.plan.Engine); err != nil {
			return nil, fmt.Errorf("--keep: %w", err)
		}
		c.log(fmt.Sprintf("%s %s, run %d, fuzzers %d, handoff %s, workload %s",
			m.mode, m.subject.name, len(m.Runs)+1, m.FuzzersUsed, m.subject.handoff, m.Workload))
	}
	return c, nil
}

func (c *collector) wantsCorpus() bool { return c.trial != nil }

func (c *collector) log(text string) {
	if c.observer.Debug(text); c.trial != nil {
		c.keepErr = cmp.Or(c.keepErr, c.trial.Log(text))
	}
}

func (c *collector) input(kind string, input []byte) {
	if kind == worker.Corpus {
		c.trial.AddCorpus(input)
		return
	}
	finding := findings.Finding{Kind: kind, Input: input}
	if c.names[finding.Name()] {
		return
	}
	c.names[finding.Name()] = true
	c.found = append(c.found, finding)
	if c.trial != nil {
		c.trial.AddFinding(finding)
	}
	if c.plan.StopOnCrash {
		c.stop(fmt.Errorf("%w, a %s of %s", ErrFinding, kind, c.m.subject.name))
	}
}

func (c *collector) tick(elapsed time.Duration, now counts) {
	c.elapsed, c.counts = elapsed, now
	c.report(Progress{Elapsed: elapsed, Execs: now.execs, Events: now.events, Crashes: now.crashes, Hangs: now.hangs})
	// Reading every CPU's clock takes a while on a large machine.
	if c.ticks++; c.ticks%int(time.Second/worker.Tick) == 1 {
		if mhz := c.host.CurrentMHz(c.m.CPUs); mhz != nil {
			c.mhz = append(c.mhz, *mhz)
		}
	}
	due := int(elapsed / c.plan.SnapshotInterval)
	closing := c.plan.Duration > 0 && elapsed > c.plan.Duration-worker.Tick/2 // The last snapshot is about to follow.
	if due > c.snapshots && !closing {
		c.snapshots = due
		c.snapshot()
	}
}

func (c *collector) meanMHz() *float64 {
	if len(c.mhz) == 0 {
		return nil
	}
	var sum float64
	for _, mhz := range c.mhz {
		sum += mhz
	}
	return new(math.Round(sum / float64(len(c.mhz))))
}

func (c *collector) snapshot() {
	if c.trial != nil {
		c.keepErr = cmp.Or(c.keepErr, c.trial.Snapshot(c.stats()))
	}
}

func (c *collector) stats() string { return cmp.Or(c.fuzzerStats, c.formatStats()) }

// formatStats writes the keys of AFL's fuzzer_stats that have a meaning here, for all fuzzers together.
func (c *collector) formatStats() string {
	var text strings.Builder
	line := func(key string, value any) { fmt.Fprintf(&text, "%-18s: %v\n", key, value) }
	line("start_time", c.started.Unix())
	line("last_update", time.Now().Unix())
	line("run_time", int(c.elapsed.Seconds()))
	if c.counts.execs != nil && c.elapsed > 0 {
		var execs int64
		for _, own := range c.counts.execs {
			execs += own
		}
		line("execs_done", execs)
		line("execs_per_sec", fmt.Sprintf("%.2f", float64(execs)/c.elapsed.Seconds()))
	}
	line("corpus_count", c.trial.CorpusSize())
	for _, kind := range []struct{ name, key string }{{worker.Crash, "saved_crashes"}, {worker.Hang, "saved_hangs"}} {
		saved := 0
		for _, finding := range c.found {
			if finding.Kind == kind.name {
				saved++
			}
		}
		line(kind.key, saved)
	}
	line("afl_banner", c.m.subject.name)
	return text.String()
}

// finish stores what the run has yielded, even if it has failed. A fault here costs no score.
func (c *collector) finish(ctx context.Context, o observation, err error) {
	if err == nil {
		c.elapsed, c.counts = time.Duration(o.run.Seconds*1e9), o.counts
		c.log(fmt.Sprintf("%d execs in %.6f s, %d crashes, %d hangs", o.run.Execs, o.run.Seconds, o.crashes, o.hangs))
		if c.trial != nil { // The last snapshot is skipped if the corpus is unchanged, and its stats with it.
			c.keepErr = cmp.Or(c.keepErr, c.trial.Log(strings.TrimSpace(c.stats())))
		}
	} else {
		c.log("not scored: " + err.Error())
	}
	if c.snapshot(); c.keepErr != nil {
		c.observer.Note("Warning: the data of this run is not all kept: " + c.keepErr.Error())
	}
	if len(c.found) > 0 {
		c.saveFindings(ctx)
	}
}

// saveFindings tells findings apart by their coverage in a fresh process, which is the same under either engine.
func (c *collector) saveFindings(ctx context.Context) {
	t := c.m.subject
	identify := func(f findings.Finding) (uint64, bool) {
		ending, err := c.workshop.try(ctx, t, [][]byte{f.Input}, false)
		return ending.Signature, err == nil && ending.Fault != ""
	}
	first, allKnown := t.findings.Unused(), true
	for _, finding := range c.found {
		path, err := t.findings.Add(finding, identify)
		allKnown = allKnown && path == "" && err == nil
		switch {
		case errors.Is(err, findings.ErrFull):
			c.observer.Note(fmt.Sprintf("%s has its limit of %d of kind %s, so no more are saved", t.findings.Dir, worker.MaxFindings, finding.Kind))
		case err != nil:
			c.observer.Note(fmt.Sprintf("Warning: a %s is not saved (--findings names another folder): %v", finding.Kind, err))
		case path != "":
			c.observer.Finding(finding.Kind, path)
		}
	}
	if first && allKnown {
		c.observer.Note(fmt.Sprintf("Found nothing new: %s has an input with the coverage of each crash and hang", t.findings.Dir))
	}
	if first {
		c.observer.Note("To replay: " + c.plan.replayCommand(t.path))
	}
}
