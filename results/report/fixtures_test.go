package report

import (
	"fmt"
	"strings"
	"testing"

	"execbench/internal/testenv"
	"execbench/results"
	"execbench/results/stats"
)

// hostile would run, load something or break out of its element if it were not escaped.
const hostile = `</title></script></svg>"'><img src=x onerror="window.broken=1"><script>window.broken=1</script>{{.}}&amp;`

type option func(*results.Record, *results.Measurement)

// fixture makes a record of the default series with one-second runs at these rates.
func fixture(cpu string, fuzzers int, rates []int64, options ...option) *results.Record {
	m := &results.Measurement{FuzzersUsed: fuzzers, Handoff: results.HandoffFutex, Workload: "w1"}
	for _, rate := range rates {
		m.Runs = append(m.Runs, results.Run{Execs: rate, Seconds: 1})
	}
	stats.Finish(m)
	m.Warnings = nil
	r := &results.Record{
		Schema: results.Schema, Timestamp: "2026-01-02T03:04:05Z",
		Config:   results.Config{Engine: results.EngineBuiltin},
		Hardware: results.Hardware{CPUModel: cpu, Threads: 8},
		Targets:  map[string]map[string]*results.Measurement{results.TargetPersistent: {results.Multicore: m}},
	}
	for _, apply := range options {
		apply(r, m)
	}
	r.ID = fmt.Sprint(cpu, fuzzers, rates)
	return r
}

func around(rate int64) []int64 { return []int64{rate - 10, rate, rate + 10} }

func warned(code string) option {
	return func(_ *results.Record, m *results.Measurement) {
		m.Warnings = append(m.Warnings, results.Warning{Code: code, Message: "because of " + code})
	}
}

func priced(usdPerHour float64) option {
	return func(r *results.Record, _ *results.Measurement) { r.Config.PriceUSDPerHour = &usdPerHour }
}

func onKernel(kernel string) option {
	return func(r *results.Record, _ *results.Measurement) { r.System.Kernel = &kernel }
}

func tuned(r *results.Record, _ *results.Measurement)   { r.Config.AFLSystemConfig = true }
func batched(_ *results.Record, m *results.Measurement) { m.Handoff = results.HandoffBatch }

// hostileRecords put hostile text, with a long unbroken word, in every field and every section.
func hostileRecords() []*results.Record {
	text := hostile + strings.Repeat("W", 120)
	everywhere := func(r *results.Record, m *results.Measurement) {
		r.Config.Engine, r.Config.Label, r.Config.Comment, r.Timestamp = text, text, text, text
		r.Hardware.InstanceType = &text
		r.System.Settings = map[string]string{text: r.Config.Tuning()}
		m.Handoff, m.Workload, m.Warnings = text, text, []results.Warning{{Code: text, Message: text}}
		r.Targets = map[string]map[string]*results.Measurement{text: {results.Multicore: m, text: m}}
	}
	return []*results.Record{
		fixture(text, 1, around(100), everywhere, priced(1)),
		fixture(text, 2, around(200), everywhere),
		fixture(text, 2, around(300), tuned, everywhere),
	}
}

func aflRecords(t testing.TB) []*results.Record {
	t.Helper()
	return must(results.Load(nil, testenv.Shared(t, "aflpp/benchmark-results.jsonl")))(t)
}

// must unpacks a result: must(f())(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}
