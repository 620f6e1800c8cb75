package stats

import (
	"fmt"
	"math"
	"sync/atomic"
	"testing"

	"execbench/internal/testenv"
	"execbench/results"
)

var lastID atomic.Int64

// measurement has a one-second run at each rate.
func measurement(fuzzers int, rates ...int64) *results.Measurement {
	m := &results.Measurement{FuzzersUsed: fuzzers, Handoff: results.HandoffFutex, Workload: "w1"}
	for _, rate := range rates {
		m.Runs = append(m.Runs, results.Run{Execs: rate, Seconds: 1})
	}
	Finish(m)
	return m
}

// record holds one multicore measurement of a machine with 4 cores and 8 threads.
func record(fuzzers int, rates ...int64) *results.Record {
	return &results.Record{
		Schema: results.Schema, ID: fmt.Sprint("r", lastID.Add(1)),
		Config:   results.Config{Engine: results.EngineBuiltin},
		Hardware: results.Hardware{CPUModel: "Test CPU", Threads: 8, Cores: new(4)},
		Targets:  map[string]map[string]*results.Measurement{"t": {results.Multicore: measurement(fuzzers, rates...)}},
	}
}

func warned(code string, r *results.Record) *results.Record {
	m := r.Scores()[0]
	m.Warnings = append(m.Warnings, results.Warning{Code: code, Message: "it was " + code})
	return r
}

func aflCurves(t *testing.T) []Curve {
	t.Helper()
	records, err := results.Load(nil, testenv.Shared(t, "aflpp/benchmark-results.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	return Curves(records)
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}
