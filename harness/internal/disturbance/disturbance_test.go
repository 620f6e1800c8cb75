package disturbance

import (
	"strings"
	"testing"
	"time"

	"execbench/internal/machine"
	"execbench/results"
)

const (
	ms     = time.Millisecond
	hidden = -1
)

// quiet is a second in which each of some fuzzers had its share of some CPUs.
func quiet(fuzzers, cpus int) Window {
	w := Window{Elapsed: time.Second, Before: Reading{Load: machine.Load{Throttled: new(0 * ms)}}}
	w.After.Load = machine.Load{Idle: map[int]time.Duration{}, Steal: map[int]time.Duration{}, Throttled: new(0 * ms)}
	for i := range fuzzers {
		w.CPUs, w.Given = append(w.CPUs, i%cpus), append(w.Given, 990*ms*time.Duration(cpus)/time.Duration(fuzzers))
	}
	return w
}

// forked gives a forking target some time, and ksoftirqd some too unless that is hidden.
func forked(given, softirq time.Duration) func(*Window) {
	return func(w *Window) {
		if w.Forks, w.Given[0] = true, given; softirq != hidden {
			w.Before.Softirq, w.After.Softirq = map[int]time.Duration{0: time.Hour}, map[int]time.Duration{0: time.Hour + softirq}
		}
	}
}

func TestWhatIsFlaggedAndBlamed(t *testing.T) {
	for name, c := range map[string]struct {
		fuzzers, cpus int
		change        func(*Window)
		cause         string
	}{
		"idle machine":       {2, 2, func(*Window) {}, ""},
		"oversubscribed":     {64, 2, func(*Window) {}, ""},
		"a small loss":       {1, 1, func(w *Window) { w.Given[0] = 920 * ms }, ""},
		"a target's sleep":   {1, 1, func(w *Window) { w.Given[0], w.After.Idle[0], w.OwnIdle = 100*ms, 890*ms, MaySleep }, ""},
		"counters too rough": {1, 1, func(w *Window) { w.Elapsed, w.Given[0] = 20*ms, 5*ms }, ""},
		"unpinned":           {1, 1, func(w *Window) { w.Pool, w.After.Idle[1] = []int{0, 1}, time.Second }, ""},
		"freeing forks":      {1, 1, forked(860*ms, 130*ms), ""},
		"the same, unseen":   {1, 1, forked(880*ms, hidden), ""},
		"forks and a loss":   {1, 1, forked(880*ms, 0), "lost 12%"},
		"a loss, unseen":     {1, 1, forked(800*ms, hidden), "lost 15%"},
		"interrupt flood":    {1, 1, forked(500*ms, 500*ms), "lost 35%"},
		"over a tenth":       {1, 1, func(w *Window) { w.Given[0] = 880 * ms }, "lost 12% of their CPU time, probably to another process"},
		"one loop, 192 CPUs": {192, 192, func(w *Window) { w.Given[77] = 500 * ms }, "CPU 77"},
		"steal, unaccounted": {1, 1, func(w *Window) { w.After.Steal[0] = 300 * ms }, "hypervisor"},
		"paused":             {1, 1, func(w *Window) { w.Given[0], w.After.Idle[0] = 500*ms, 500*ms }, "pause"},
		"throttled": {1, 1, func(w *Window) {
			w.Given[0], w.After.Idle[0], w.OwnIdle, w.After.Throttled = 500*ms, 500*ms, MaySleep, new(500*ms)
		}, "quota"},
	} {
		w := quiet(c.fuzzers, c.cpus)
		c.change(&w)
		var account Account
		var run results.Run
		account.Add(w, &run)
		warning, flagged := account.Warning()
		if flagged != (c.cause != "") || !strings.Contains(warning.Message, c.cause) || len(run.CPUSeconds) != c.fuzzers || run.LostShare == nil {
			t.Errorf("%s: %q for %+v", name, warning.Message, run)
		}
	}
}

func TestAnUnknownLossIsNull(t *testing.T) {
	var account Account
	var run results.Run
	account.Add(Window{Elapsed: time.Second, CPUs: []int{0}, Given: []time.Duration{ms}, OwnIdle: MaySleep}, &run)
	if _, flagged := account.Warning(); flagged || run.LostShare != nil || run.StealSeconds != nil || run.ThrottledSeconds != nil {
		t.Errorf("%+v", run)
	}
}

func TestMoreCPUTimeThanTheWindowHoldsIsNotStored(t *testing.T) {
	w := quiet(256, 2)
	w.Given[0] += time.Second
	var run results.Run
	if new(Account).Add(w, &run); run.CPUSeconds != nil || run.LostShare != nil || run.StealSeconds == nil {
		t.Errorf("%+v", run)
	}
}
