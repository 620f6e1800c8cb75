package harness

import (
	"fmt"
	"time"

	"execbench/harness/internal/disturbance"
	"execbench/internal/display"
	"execbench/results"
	"execbench/results/stats"
)

const (
	// A run is too short if it is under either limit.
	shortRun     = 100 * time.Millisecond
	fewExecs     = 20
	restartLimit = 0.25
)

// counts is what the fuzzers of a run have done.
type counts struct {
	// execs has an entry for each fuzzer, or is nil while they are unknown.
	execs          []int64
	crashes, hangs int64
	events         map[string]int64
}

// observation is what an engine makes of one run.
type observation struct {
	counts
	run    results.Run
	window disturbance.Window
	paths  []int64
	// edges names the edges covered. afl-fuzz gives edgeCount only.
	edges     []uint32
	edgeCount int
	// restarting is the time that a fuzzer spent on crashes and hangs, on average.
	restarting time.Duration
	// unpinned, unless empty, is why pinning was refused.
	unpinned string
}

// tally gathers the runs of one measurement.
type tally struct {
	results.Measurement
	// own says that the target is the user's, whose crashes and edges are counted.
	own            bool
	crashes, hangs int64
	edges          map[uint32]bool
	edgeCount      int
	seconds        float64
	restarting     time.Duration
	unpinned       string
	account        disturbance.Account
}

func (t *tally) add(o observation) results.Run {
	t.account.Add(o.window, &o.run)
	t.Runs = append(t.Runs, o.run)
	if t.Paths == nil && o.paths != nil {
		t.Paths = make([]int64, len(o.paths))
	}
	for path, execs := range o.paths {
		t.Paths[path] += execs
	}
	if t.Events == nil {
		t.Events, t.edges = map[string]int64{}, map[uint32]bool{}
	}
	for name, execs := range o.events {
		t.Events[name] += execs
	}
	for _, edge := range o.edges {
		t.edges[edge] = true
	}
	t.edgeCount = max(t.edgeCount, o.edgeCount, len(t.edges))
	t.crashes, t.hangs = t.crashes+o.crashes, t.hangs+o.hangs
	t.seconds, t.restarting = t.seconds+o.run.Seconds, t.restarting+o.restarting
	if o.unpinned != "" {
		t.unpinned = o.unpinned
	}
	stats.Finish(&t.Measurement)
	return o.run
}

func (t *tally) warn(code, format string, args ...any) {
	t.Warnings = append(t.Warnings, results.Warning{Code: code, Message: fmt.Sprintf(format, args...)})
}

// finish adds the totals and the warnings that the runs themselves give cause for.
func (t *tally) finish() {
	if t.Warnings == nil {
		t.Warnings = []results.Warning{}
	}
	if t.own {
		t.Crashes, t.Hangs, t.Edges = &t.crashes, &t.hangs, &t.edgeCount
	}
	if warning, ok := t.account.Warning(); ok {
		t.Warnings = append(t.Warnings, warning)
	}
	if t.unpinned != "" {
		t.CPUs = nil
		t.warn(results.WarnUnpinned, "the system refused to pin the fuzzers (%s), so they moved between CPUs", t.unpinned)
	}
	if share := t.restarting.Seconds() / t.seconds; share > restartLimit {
		t.warn(results.WarnRestarts, "crashes, hangs and restarts took %.0f%% of the time, so the score is not the target's usual speed; "+
			"mend the target or lower --exec-timeout", 100*min(share, 1))
	}
	runs := len(t.Runs)
	if perRun := time.Duration(t.seconds / float64(runs) * 1e9); perRun < shortRun {
		t.warn(results.WarnShort, "a run took only %v, too short for a steady rate; raise --duration or --passes", perRun.Round(10*time.Microsecond))
	} else if execs := int(t.ExecsTotal) / runs / t.FuzzersUsed; execs < fewExecs {
		t.warn(results.WarnShort, "a fuzzer finished only %s in a run, too few for a steady rate; raise --duration", display.Count(execs, "exec"))
	}
}
