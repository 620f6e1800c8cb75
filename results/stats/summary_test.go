package stats

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"execbench/results"
)

// The 0.975 column of any table of Student's t.
func TestCriticalTMatchesTheTables(t *testing.T) {
	for degrees, want := range map[int]float64{1: 12.706, 2: 4.303, 4: 2.776, 9: 2.262, 30: 2.042, 100: 1.984} {
		near(t, fmt.Sprint("t at ", degrees), cachedCriticalT(degrees), want, 0.0005)
	}
}

// Student's paired differences in sleep, in tenths of an hour. R's t.test gives 0.7001142 to 2.4598858 hours.
func TestIntervalMatchesStudentsSleepData(t *testing.T) {
	s := Summarize(measurement(1, 12, 24, 13, 13, 0, 10, 18, 8, 46, 14))
	near(t, "low", *s.Low, 7.001142, 1e-6)
	near(t, "high", *s.High, 24.598858, 1e-6)
}

func TestSummaryString(t *testing.T) {
	for want, m := range map[string]*results.Measurement{
		"1,000 ± 2.5% (95% CI, 3 runs)":       measurement(1, 990, 1000, 1010),
		"1,000 (1 run, no interval)":          measurement(1, 1000),
		"0 (2 runs, no interval)":             measurement(1, 0, 0),
		"1,234 (no runs stored, no interval)": {ExecsPerSec: 1234},
	} {
		if got := Summarize(m).String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFinishAveragesRatesNotExecs(t *testing.T) {
	m := &results.Measurement{Runs: []results.Run{{Execs: 100, Seconds: 1}, {Execs: 310, Seconds: 3}}}
	Finish(m)
	if m.ExecsPerSec != 101.67 || m.ExecsTotal != 410 || m.Warnings == nil {
		t.Errorf("got %+v", m)
	}
}

func TestFinishWarns(t *testing.T) {
	for _, c := range []struct {
		rates            []int64
		drift            float64
		unstable, drifts bool
	}{
		{[]int64{1000, 1010, 1000}, 0, false, false},
		{[]int64{1100, 800, 1100}, 0, true, false},
		{[]int64{1050, 1025, 1000, 975, 950}, -0.1, false, true},
		{[]int64{990, 1000, 1010}, 0.02, false, false}, // steady, but small
		{[]int64{950, 1040, 1010}, 0.06, false, false}, // large, but not steady
		{[]int64{950, 1050}, 0.1, false, false},        // any two runs lie on a line
	} {
		m := measurement(1, c.rates...)
		if *m.Drift != c.drift || m.HasWarning(results.WarnUnstable) != c.unstable || m.HasWarning(results.WarnDrift) != c.drifts {
			t.Errorf("%v: drift %v, warnings %v", c.rates, *m.Drift, m.Warnings)
		}
	}
}

func TestFinishReplacesOnlyItsOwnWarnings(t *testing.T) {
	contended := results.Warning{Code: results.WarnContended}
	m := measurement(1, 1300, 1000, 700)
	m.Warnings = append([]results.Warning{contended}, m.Warnings...)
	before := *m
	Finish(m)
	if diff := cmp.Diff(before, *m); diff != "" || len(m.Warnings) != 3 {
		t.Errorf("a second Finish gave %v\n%s", m.Warnings, diff)
	}
	m.Runs = m.Runs[:1]
	Finish(m)
	if !cmp.Equal(m.Warnings, []results.Warning{contended}) || m.Drift != nil {
		t.Errorf("one run left %+v", m)
	}
}
