package curate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"execbench/results"
	"execbench/results/curate"
	"execbench/results/internal/fixture"
	"execbench/results/table"
)

type spec = fixture.Spec

const resultsName = "benchmark-results.jsonl"

func save(t *testing.T, path string, specs ...spec) {
	t.Helper()
	for _, s := range specs {
		if _, err := table.Save(path, s.Record()); err != nil {
			t.Fatal(err)
		}
	}
}

func faults(t *testing.T, path string) string {
	t.Helper()
	var list strings.Builder
	if _, err := curate.Check(nil, path, func(f curate.Fault) { fmt.Fprintln(&list, f) }); err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(list.String(), filepath.Dir(path)+string(filepath.Separator), "")
}

func merge(t *testing.T, path string, sources ...string) curate.Merged {
	t.Helper()
	merged, err := curate.Merge(nil, path, sources...)
	if err != nil {
		t.Fatal(err)
	}
	return merged
}

func TestCheckNamesEachFault(t *testing.T) {
	const tableName = "COMPARISON.md"
	for _, c := range []struct{ file, old, edited, want string }{
		{resultsName, `"execs_total":7200`, `"execs_total":7201`, "the runs sum to 7200"},
		{resultsName, `"execs_per_sec":800`, `"execs_per_sec":800.01`, "the mean of the runs is 800.00"},
		{resultsName, `[3600,3600]`, `[3600,3601]`, "the paths sum to 7201"},
		{resultsName, `"fuzzers_used":1`, `"fuzzers_used":2`, "fuzzers_used is 2, not 1"},
		{resultsName, `"futex"`, `"smoke"`, "handoff does not fit the schema"},
		{resultsName, `"2026-01-01T12:00:00Z"`, `"today"`, "jsonl:1: timestamp does not fit the schema"},
		{resultsName, `"runs"`, `"trials"`, `["runs"]`},
		{resultsName, `_mhz":3000`, `_mhz":0`, "cpu_fastest_core_mhz does not fit the schema"},
		{resultsName, `"id":"`, `"id":"x`, "md:8: the row of \"Test CPU\" has no record behind it"},
		{resultsName, `"warnings":[]`, `"warnings":[{"code":"contended","message":""}]`, "score that is contended"},
		{resultsName, "}\n", "\n", "jsonl:1: torn record"},
		{tableName, "| 800 ", "| 900 ", `md:8: the row of "Test CPU" has "900" under multicore, but its record gives "800"`},
		{tableName, "| none ", "| both ", "under afl-*-config"},
		{tableName, "| none ", "| fast ", "names no record"},
		{tableName, `"handoff":"futex"`, `"handoff":"batch"`, "no singlecore score of this table's series"},
		{tableName, "futex handoff", "batch handoff", "md:4: the heading"},
		{tableName, "<!-- bench:table", "<!--", "outside bench's tables"},
		{tableName, "\nExecs per", "| Made up | 1 | 1 | 1 | 1 |\n\nExecs per", `md:9: the row of "Made up" names no record`},
		{tableName, "throughput\n", "throughput\n| Made up | 1 | 1 | 1 | 1 | both |\n", `md:2: the row of "Made up" has no record`},
	} {
		dir := t.TempDir()
		path, file := filepath.Join(dir, resultsName), filepath.Join(dir, c.file)
		save(t, path, spec{Single: 100, Multi: 800})
		if got := faults(t, path); got != "" {
			t.Fatalf("before the edit: %s", got)
		}
		fixture.WriteFile(t, file, strings.Replace(fixture.ReadFile(t, file), c.old, c.edited, 1))
		if got := faults(t, path); !strings.Contains(got, c.want) {
			t.Errorf("%s for %s: faults %q, want %q", c.edited, c.old, got, c.want)
		}
	}
}

func TestMergeStoresEachRecordOnce(t *testing.T) {
	dir := t.TempDir()
	path, source := filepath.Join(dir, resultsName), filepath.Join(dir, "source")
	a := strings.Replace(fixture.Line(t, spec{CPU: "A", Multi: 800}.Record()), "{", `{"rack": 7, `, 1)
	b := fixture.Line(t, spec{CPU: "B", Multi: 700}.Record())
	respelled := strings.NewReplacer(`"cpu_threads":8`, `"cpu_threads": 8.0`, `,"`, ",\n  \"").Replace(b)
	fixture.WriteFile(t, source, a+b+a+respelled+strings.Replace(a, `"rack": 7`, `"rack": 8`, 1))
	merged := merge(t, path, source)
	if got := fixture.ReadFile(t, path); got != a+b || merged.Added != 2 || merged.Duplicates != 3 || len(merged.Notes) != 1 {
		t.Errorf("%+v\n%s", merged, got)
	}
	if again := merge(t, path, source, path); again.Added != 0 || again.TableChanged || fixture.ReadFile(t, path) != a+b {
		t.Errorf("second merge: %+v", again)
	}
}

func TestRefusedMergeChangesNothing(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, resultsName)
	save(t, path, spec{Multi: 800})
	before, tableBefore := fixture.ReadFile(t, path), fixture.ReadFile(t, table.Path(path))
	fresh := fixture.Line(t, spec{CPU: "B", Multi: 700}.Record())
	for input, want := range map[string]string{
		before[:50]: "stdin:2: torn record",
		strings.Replace(before, "Test CPU", "Other CPU", 1):    "also that of a different record, at " + path + ":1",
		strings.Replace(before, `"schema":1`, `"schema":2`, 1): "stdin:2: the record has schema 2",
		"||||||| base\n" + before:                              "stdin:2: the conflict's base section",
	} {
		_, err := curate.Merge(strings.NewReader(fresh+input), path, "-")
		entries, _ := os.ReadDir(dir)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
		if len(entries) != 2 || fixture.ReadFile(t, path) != before || fixture.ReadFile(t, table.Path(path)) != tableBefore {
			t.Errorf("%s: the folder changed", want)
		}
	}
}

func TestMergeRemovesTheRowOfADeletedRecord(t *testing.T) {
	path := filepath.Join(t.TempDir(), resultsName)
	save(t, path, spec{CPU: "A", Multi: 800})
	records, rows := fixture.ReadFile(t, path), fixture.ReadFile(t, table.Path(path))
	save(t, path, spec{CPU: "B", Multi: 700, Workload: "w2"})
	fixture.WriteFile(t, path, records)
	merged := merge(t, path, path)
	if got := fixture.ReadFile(t, table.Path(path)); got != rows || len(merged.Notes) != 1 || !strings.Contains(merged.Notes[0], "Removed the row of B") {
		t.Errorf("%+v\n%s", merged, got)
	}
}

func TestMergeGivesASweepOneRow(t *testing.T) {
	path := filepath.Join(t.TempDir(), resultsName)
	for fuzzers, rate := range map[int]int64{1: 100, 4: 390, 8: 400, 16: 200} {
		if err := results.Append(path, spec{Sweep: "s", Fuzzers: fuzzers, Multi: rate}.Record()); err != nil {
			t.Fatal(err)
		}
	}
	merge(t, path, path)
	if got := fixture.ReadFile(t, table.Path(path)); strings.Count(got, "Test CPU") != 1 || !strings.Contains(got, "| 390 ") {
		t.Error(got)
	}
}

// BenchmarkMerge reports the memory that Go has taken from the system, which never shrinks: sizes run in rising order.
func BenchmarkMerge(b *testing.B) {
	for _, size := range []struct{ records, machines int }{{10_000, 1000}, {100_000, 1000}, {100_000, 100_000}} {
		b.Run(fmt.Sprintf("records=%d/machines=%d", size.records, size.machines), func(b *testing.B) {
			source := filepath.Join(b.TempDir(), "large.jsonl")
			fixture.WriteLarge(b, source, size.records, size.machines)
			for b.Loop() {
				if merged, err := curate.Merge(nil, filepath.Join(b.TempDir(), resultsName), source); err != nil || merged.Added != size.records {
					b.Fatal(merged, err)
				}
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
		})
	}
}
