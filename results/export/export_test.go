package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/perf/benchfmt"

	"execbench/internal/testenv"
	"execbench/results"
)

const sampleFile = "testdata/records.jsonl"

func exported(t *testing.T, format Format, records iter.Seq2[*results.Record, error]) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, format, records); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// readBack is what pyarrow finds in a file.
type readBack struct {
	Types map[string]string
	Rows  []map[string]any // the first few
	Count int
	Execs int64
}

// readWithPyarrow exports each stream in each flat format, and returns the findings by "name.format".
func readWithPyarrow(t *testing.T, streams map[string]iter.Seq2[*results.Record, error]) map[string]readBack {
	t.Helper()
	python := testenv.Program(t, "python3")
	if err := exec.Command(python, "-c", "import pyarrow.parquet").Run(); err != nil {
		testenv.Missing(t, "needs a python3 with pyarrow on PATH")
	}
	dir := t.TempDir()
	for name, records := range streams {
		for _, format := range []Format{CSV, Parquet, Arrow} {
			if err := os.WriteFile(filepath.Join(dir, name+"."+string(format)), exported(t, format, records), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	read := exec.Command(python, "testdata/read_back.py", dir)
	read.Stderr = t.Output()
	out, err := read.Output()
	var found map[string]readBack
	if err := errors.Join(err, json.Unmarshal(out, &found)); err != nil {
		t.Fatal(err)
	}
	return found
}

// repeated streams copies of the first sample record, each with an id of its own, from their JSON.
func repeated(t testing.TB, copies int) iter.Seq2[*results.Record, error] {
	sample, err := os.ReadFile(sampleFile)
	if err != nil {
		t.Fatal(err)
	}
	line, _, _ := strings.Cut(string(sample), "\n")
	before, after, _ := strings.Cut(line, "first")
	var file bytes.Buffer
	for i := range copies {
		fmt.Fprintf(&file, "%s%016x%s\n", before, i, after)
	}
	path := filepath.Join(t.TempDir(), "many.jsonl")
	if err := os.WriteFile(path, file.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return results.ReadFiles(nil, path)
}

func TestPyarrowReadsTypedRows(t *testing.T) {
	const copies = batchRows/2 + 1 // of two rows each: into a second batch
	found := readWithPyarrow(t, map[string]iter.Seq2[*results.Record, error]{
		"sample": results.ReadFiles(nil, sampleFile), "empty": results.ReadFiles(nil), "many": repeated(t, copies),
	})
	for _, format := range []Format{CSV, Parquet, Arrow} {
		quote := map[Format]string{CSV: "'"}[format]
		sample := found["sample."+string(format)]
		for i, want := range []map[string]any{
			{
				"id": "first", "timestamp": "2026-01-01 12:00:00+00:00", "cpu_model": "Test CPU", "engine": "builtin",
				"target": "t", "mode": "singlecore", "handoff": "futex", "fuzzers_used": 1.0, "execs_per_sec": 1e6,
				"execs_total": 3e6, "runs": 3.0, "execs_per_dollar": 1.8e9, "disturbed": false, "warnings": nil,
				"comment": quote + "=1+1, \"naïve\"\nnext line", "memory_bytes": float64(1 << 35), "crashes": nil,
			},
			{"mode": "multicore", "disturbed": true, "warnings": "contended unstable", "warning_messages": "a busy loop | runs differ"},
			{
				"engine": "afl++", "timestamp": nil, "cpu_fastest_core_mhz": nil, "runs": nil, "ci95_low": nil, "disturbed": nil,
				"execs_per_dollar": nil, "afl_version": quote + "++4.09a", "afl_system_config": true, "execs_per_sec": 1234.56,
			},
		} {
			for name, value := range want {
				if got, ok := sample.Rows[i][name]; !ok || got != value {
					t.Errorf("%s, row %d: %s = %#v, want %#v", format, i, name, got, value)
				}
			}
		}
		if many := found["many."+string(format)]; many.Count != 2*copies || many.Execs != 18e6*copies {
			t.Errorf("%s: %d rows with %d execs", format, many.Count, many.Execs)
		}
		if empty := found["empty."+string(format)]; empty.Count != 0 || len(empty.Types) != len(columns()) {
			t.Errorf("%s of no records: %+v", format, empty)
		}
	}
	if diff := cmp.Diff(found["sample.parquet"], found["sample.arrow"]); diff != "" {
		t.Errorf("Parquet and Arrow differ:\n%s", diff)
	}
	for name, want := range map[string]string{
		"id": "string", "timestamp": "timestamp[us, tz=UTC]", "execs_total": "int64", "execs_per_sec": "double", "disturbed": "bool",
	} {
		if got := found["empty.parquet"].Types[name]; got != want {
			t.Errorf("%s has type %s, want %s", name, got, want)
		}
	}
}

func TestPyarrowFindsAFLsKnownTotals(t *testing.T) {
	records := results.ReadFiles(nil, testenv.Shared(t, "aflpp/benchmark-results.jsonl"))
	found := readWithPyarrow(t, map[string]iter.Seq2[*results.Record, error]{"afl": records})
	for _, name := range []string{"afl.csv", "afl.parquet", "afl.arrow"} {
		if got := found[name]; got.Count != 434 || got.Execs != 3_060_142_452 {
			t.Errorf("%s: %d rows with %d execs", name, got.Count, got.Execs)
		}
	}
}

func TestFormulasStayText(t *testing.T) {
	for _, formula := range []string{"=A1", "+1", "-1+2", "@SUM(A1)", "  =A1", "\tx", "\r=A1", "＝A1"} {
		if got := csvField(kindText, text(formula)); got != "'"+formula {
			t.Errorf("%q became %q", formula, got)
		}
	}
	if got := csvField(kindText, text("a=b")) + " " + csvField(kindReal, number(-0.5)); got != "a=b -0.5" {
		t.Errorf("plain text and a negative number became %q", got)
	}
}

func TestBenchfmtSurvivesUsersText(t *testing.T) {
	records, err := results.Load(nil, sampleFile)
	if err != nil {
		t.Fatal(err)
	}
	records[0].Config.Label = "x\nBenchmarkForged 1 1 execs/s"
	records[0].Targets["my target/2"] = records[0].Targets["t"]
	delete(records[0].Targets, "t")
	out := exported(t, Benchfmt, func(yield func(*results.Record, error) bool) {
		_ = yield(records[0], nil) && yield(records[1], nil)
	})
	var got []string
	for reader := benchfmt.NewReader(bytes.NewReader(out), "export"); reader.Scan(); {
		switch result := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			t.Error(result)
		case *benchfmt.Result:
			_, parts := result.Name.Parts()
			got = append(got, fmt.Sprintf("%s %.0f %.1s|%s", parts[1], result.Values[0].Value, result.GetConfig("label"), result.GetConfig("disturbed")))
		}
	}
	want := []string{
		"/target=my_target_2 990000 x|", "/target=my_target_2 1000000 x|", "/target=my_target_2 1010000 x|",
		"/target=my_target_2 4000000 x|contended", "/target=my_target_2 6000000 x|contended", "/target=my_target_2 5000000 x|contended",
		"/target=test-instr 1235 |",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestBenchstatComparesLabels(t *testing.T) {
	labelled := func(yield func(*results.Record, error) bool) {
		for i, label := range []string{"before", "after"} {
			for record, err := range repeated(t, 2) {
				record.Config.Label = label
				for run := range record.Scores()[0].Runs {
					record.Scores()[0].Runs[run].Execs *= int64(1 + i)
				}
				if !yield(record, err) {
					return
				}
			}
		}
	}
	benchstat := exec.Command("go", "tool", "benchstat", "-col", "label", "-")
	benchstat.Stdin = bytes.NewReader(exported(t, Benchfmt, labelled))
	out, err := benchstat.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, want := range []string{
		`(?m)^Fuzz/engine=builtin/target=t/handoff=futex/workload=w1/mode=singlecore/fuzzers=1 +1.000M ± 1% +2.000M ± 1% +\+100.00% \(p=0.002 n=6\)$`,
		`(?m)^disturbed: contended\n(.*│.*\n)+Fuzz/.*/mode=multicore/`,
	} {
		if !regexp.MustCompile(want).Match(out) {
			t.Errorf("no match for %s in\n%s", want, out)
		}
	}
}

var errFull = errors.New("disk full")

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestErrorsAreReturned(t *testing.T) {
	for _, format := range Formats() {
		if err := Write(fullDisk{}, format, results.ReadFiles(nil, sampleFile)); !errors.Is(err, errFull) {
			t.Errorf("%s to a full disk: %v", format, err)
		}
		if err := Write(io.Discard, format, results.ReadFiles(nil, sampleFile, "missing")); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s of a missing file: %v", format, err)
		}
	}
}

func TestManualListsEveryColumn(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "analysis.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, column := range columns() {
		if !bytes.Contains(manual, []byte("`"+column.name+"`")) {
			t.Errorf("docs/analysis.md lacks the column %s", column.name)
		}
	}
}

// BenchmarkWrite reads and exports a file of records that hold two measurements of three runs each.
func BenchmarkWrite(b *testing.B) {
	for _, copies := range []int{10_000, 100_000} {
		records := repeated(b, copies)
		for _, format := range Formats() {
			b.Run(fmt.Sprintf("%s/records=%d", format, copies), func(b *testing.B) {
				runtime.GC()
				var peak uint64
				watched := func(yield func(*results.Record, error) bool) {
					n := 0
					for record, err := range records {
						if n++; n%500 == 0 {
							var memory runtime.MemStats
							runtime.ReadMemStats(&memory)
							peak = max(peak, memory.HeapInuse)
						}
						if !yield(record, err) {
							return
						}
					}
				}
				for b.Loop() {
					if err := Write(io.Discard, format, watched); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(peak)/1e6, "peak-heap-MB")
			})
		}
	}
}
