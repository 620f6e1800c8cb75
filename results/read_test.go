package results_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"execbench/internal/testenv"
	"execbench/results"
	"execbench/results/internal/fixture"
)

const aflLine = `{"config": {"afl_persistent_config": true, "afl_system_config": true, "afl_version": "++4.09a", "comment": "café {[\"", ` +
	`"compiler": "clang", "target_arch": "x86_64"}, "hardware": {"cpu_fastest_core_mhz": 0, "cpu_model": "Test CPU", "cpu_threads": 16}, ` +
	`"targets": {"test-instr": {"singlecore": {"execs_per_sec": 9000.5, "execs_total": 90005, "fuzzers_used": 1}}}}` + "\n"

var ignoreOrigin = cmpopts.IgnoreTypes(results.Origin{})

func readAll(r io.Reader) (records []*results.Record, errs []string) {
	for record, err := range results.Read(r, "f") {
		if err != nil {
			errs = append(errs, err.Error())
		} else {
			records = append(records, record)
		}
	}
	return records, errs
}

func mustRead(t *testing.T, text string) []*results.Record {
	t.Helper()
	records, errs := readAll(strings.NewReader(text))
	if errs != nil {
		t.Fatal(errs)
	}
	return records
}

func utf16(text string, order unicode.Endianness, bom unicode.BOMPolicy) string {
	encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
	return encoded
}

func cleanFile(t testing.TB) string {
	return fixture.Line(t, fixture.Spec{Single: 100, Multi: 800, Label: `back\slash\`}.Record()) + aflLine
}

func TestFilesAsPeopleLeaveThemReadLikeTheCleanOne(t *testing.T) {
	clean := cleanFile(t)
	want := mustRead(t, clean)
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, text := range map[string]string{
		"BOM":                  "\uFEFF" + clean,
		"BOMs of joined files": "\uFEFF" + strings.Replace(clean, "\n", "\n\uFEFF", 1),
		"CRLF":                 crlf,
		"CR":                   strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16LE":             utf16(crlf, unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":             utf16(clean, unicode.BigEndian, unicode.UseBOM),
		"UTF-16 without BOM":   utf16(clean, unicode.LittleEndian, unicode.IgnoreBOM),
		"blank lines":          "\n \n" + strings.ReplaceAll(clean, "\n", "\n\t\n\n"),
		"no final newline":     strings.TrimSpace(clean),
		"run together":         strings.ReplaceAll(clean, "\n", ""),
		"null measurement":     strings.Replace(clean, `"test-instr": {`, `"other": {"multicore": null}, "test-instr": {"multicore": null, `, 1),
		"16.0":                 strings.NewReplacer(`"cpu_threads": 16`, `"cpu_threads": 16.0`, `"schema":1`, `"schema":1.0`, `90005`, `9.0005e4`).Replace(clean),
		"unknown keys":         strings.ReplaceAll(clean, `"fuzzers_used"`, `"ID": [{"a": null}], "fuzzers_used"`),
	} {
		t.Run(name, func(t *testing.T) {
			got, errs := readAll(iotest.OneByteReader(strings.NewReader(text)))
			if diff := cmp.Diff(want, got, ignoreOrigin); diff != "" || errs != nil {
				t.Error(diff, errs)
			}
		})
	}
	for _, args := range []string{".", "-s .", "-cs .", "--tab -S .", "-a ."} {
		t.Run("jq "+args, func(t *testing.T) {
			jq := exec.Command(testenv.Program(t, "jq"), strings.Fields(args)...)
			jq.Stdin = strings.NewReader(clean)
			out, err := jq.Output()
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, mustRead(t, string(out)), ignoreOrigin); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestDamageIsNamedAndReadingGoesOn(t *testing.T) {
	var pretty bytes.Buffer
	if err := json.Indent(&pretty, []byte(aflLine), "", "  "); err != nil {
		t.Fatal(err)
	}
	edit := func(old, replacement string) string { return strings.Replace(aflLine, old, replacement, 1) }
	for _, c := range []struct{ damage, want string }{
		{aflLine[:30] + "\n", "torn record"},
		{`{"config": {"comment": "x"},` + "\n", "torn record"},
		{pretty.String()[:100] + "\n", "torn record"},
		{strings.Replace(pretty.String(), `"clang"`, `"clang`, 1), "torn record"},
		{"<<<<<<< HEAD\n", "git conflict marker <<<<<<<"},
		{"=======\n", "git conflict marker ======="},
		{"\x00\x00\x00\x00\n", "zero bytes"},
		{"Results:\n", `found "Results:"`},
		{`{"schema": 2, "targets": [1]}` + "\n", "schema 2"},
		{`{"name": "other"}` + "\n", `no "targets"`},
		{edit("16", "16.5"), `"hardware.cpu_threads" must be a whole number`},
		{edit("9000.5", `"9000.5"`), "must be a finite number"},
		{edit("9000.5", "1e999"), "must be a finite number"},
		{edit("9000.5", "NaN"), "invalid JSON at byte"},
		{edit("9000.5", "null"), "execs_per_sec is missing"},
		{edit(`"execs_total": 90005, `, ""), "execs_total is missing"},
		{edit("9000.5", "-1"), "negative"},
		{edit(`, "fuzzers_used": 1`, ""), "fuzzers_used is missing"},
		{edit(`"fuzzers_used"`, `"runs": [{"execs": 1, "seconds": 0}], "fuzzers_used"`), "run 1 has no rate"},
		{edit(`"compiler"`, `"comment"`), `"config.comment" is given twice`},
		{edit("é", "\xe9"), "invalid UTF-8"},
		{`{"a":` + strings.Repeat("[", 100) + "\n", "limit of 64 levels"},
		{`{"a":"` + strings.Repeat("x", 17<<20) + "\"}\n", "limit of 16 MiB"},
	} {
		records, errs := readAll(strings.NewReader(aflLine + c.damage + aflLine))
		if len(records) != 2 || len(errs) != 1 || !strings.HasPrefix(errs[0], "f:2: ") || !strings.Contains(errs[0], c.want) {
			t.Errorf("%.40q: %d records and errors %q; want 2 and %q at f:2", c.damage, len(records), errs, c.want)
		} else if got, want := records[1].Origin.Line, 2+strings.Count(c.damage, "\n"); got != want {
			t.Errorf("%.40q: the next record is on line %d, want %d", c.damage, got, want)
		}
	}
}

func TestArrayCutBetweenRecordsIsDamage(t *testing.T) {
	if records, errs := readAll(strings.NewReader("[\n" + aflLine)); len(records) != 1 || len(errs) != 1 || !strings.HasPrefix(errs[0], "f:1: torn array") {
		t.Error(records, errs)
	}
}

// endless counts what is read of an input without end.
type endless struct {
	fill byte
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.fill
	}
	e.read += len(p)
	return len(p), nil
}

func TestEndlessInputIsRefusedEarly(t *testing.T) {
	for start, fill := range map[string]byte{`{"a":"`: 'x', `{"a":`: '[', "": 0, "[": '['} {
		rest := &endless{fill: fill}
		for _, err := range results.Read(io.MultiReader(strings.NewReader(start), rest), "f") {
			if err == nil || rest.read > 17<<20 {
				t.Errorf("%q: error %v after %d bytes", start, err, rest.read)
			}
			break
		}
	}
}

func TestFailedReadIsNotDamage(t *testing.T) {
	cause := errors.New("disk fault")
	_, err := results.Load(io.MultiReader(strings.NewReader(aflLine), iotest.ErrReader(cause)), "-")
	if _, damage := errors.AsType[*results.DamageError](err); damage || !errors.Is(err, cause) {
		t.Error(err)
	}
}

func TestAFLRecordsGetTheirSeries(t *testing.T) {
	old := strings.NewReplacer(`"execs_per_sec"`, `"total_execs_per_sec": 1, "afl_execs_per_sec"`, `"execs_total"`, `"afl_execs_total"`).Replace(aflLine)
	records := mustRead(t, aflLine+old+strings.Replace(aflLine, results.TargetFork, results.TargetPersistent, 1))
	for i, want := range []string{
		"test-instr (afl++, fork, afl-script)", "test-instr (afl++, fork, afl-script-one-round)",
		"test-instr-persist-shmem (afl++, signal, afl-script)",
	} {
		score := records[i].Scores()[0]
		if score.Series.String() != want || score.ExecsPerSec != 9000.5 || score.ExecsTotal != 90005 || records[i].Hardware.MaxMHz != nil {
			t.Errorf("got %v %+v, want %s", score.Series, score.Measurement, want)
		}
	}
	// Tables name records by this id, so it must never change.
	if got, want := records[0].ID, "b56fd9842b5acf4c"; got != want {
		t.Errorf("id %s, want %s", got, want)
	}
}

func TestAFLCommunityFile(t *testing.T) {
	path := testenv.Shared(t, "aflpp/benchmark-results.jsonl")
	records, err := results.Load(nil, path)
	if err != nil {
		t.Fatal(err)
	}
	ids, measurements, total := map[string]bool{}, 0, int64(0)
	var rewritten strings.Builder
	for _, record := range records {
		ids[record.ID] = true
		rewritten.WriteString(fixture.Line(t, record))
		for _, score := range record.Scores() {
			measurements, total = measurements+1, total+score.ExecsTotal
		}
	}
	if len(ids) != 424 || measurements != 434 || total != 3_060_142_452 {
		t.Errorf("%d ids, %d measurements, %d execs", len(ids), measurements, total)
	}
	if rewritten.String() != fixture.ReadFile(t, path) {
		t.Error("rewriting changed the records' bytes")
	}
}

func TestChangedRecordKeepsUnknownKeys(t *testing.T) {
	record := mustRead(t, strings.Replace(aflLine, `"compiler"`, `"rack": 12345678901234567890, "compiler"`, 1))[0]
	record.Config.Comment = "changed"
	line := fixture.Line(t, record)
	if !strings.Contains(line, `"rack":12345678901234567890`) || !strings.Contains(line, `"comment":"changed"`) || strings.Contains(line, "schema") {
		t.Error(line)
	}
}

func TestRoundTrip(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(rt *rapid.T) {
		var want []*results.Record
		var file bytes.Buffer
		for range rapid.IntRange(0, 4).Draw(rt, "records") {
			record := fixture.Spec{
				CPU: rapid.String().Draw(rt, "cpu"), Label: rapid.StringOf(rapid.SampledFrom([]rune("{}[]\\\"\n<"))).Draw(rt, "label"),
				Single: rapid.Int64Range(1, 1<<55).Draw(rt, "rate"), Price: rapid.Float64Range(0, 100).Draw(rt, "price"),
			}.Record()
			want = append(want, record)
			if line := fixture.Line(t, record); !rapid.Bool().Draw(rt, "pretty") {
				file.WriteString(strings.TrimSpace(line))
			} else if err := json.Indent(&file, []byte(line), "", "  "); err != nil {
				rt.Fatal(err)
			}
			file.WriteString(rapid.SampledFrom([]string{"", " ", "\n", "\r\n", "\n\n"}).Draw(rt, "separator"))
		}
		got, errs := readAll(&file)
		if diff := cmp.Diff(want, got, ignoreOrigin); diff != "" || errs != nil {
			rt.Fatal(diff, errs)
		}
	})
}

// FuzzRead checks that whatever is read can be written and read again, and that no input hides a later line.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{cleanFile(f), "[" + aflLine + "]", aflLine[:99], "<<<<<<< a\n{\n {", `{"targets":{"a":{"b":null}}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		records, errs := readAll(strings.NewReader("\n\n" + text + "\n" + aflLine))
		if len(records) == 0 || string(records[len(records)-1].Origin.JSON)+"\n" != aflLine {
			t.Fatalf("the last record is lost: %q", errs)
		}
		for _, record := range records {
			if diff := cmp.Diff([]*results.Record{record}, mustRead(t, fixture.Line(t, record)), ignoreOrigin); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "large.jsonl")
			fixture.WriteLarge(b, path, count, 1000)
			b.ReportAllocs()
			for b.Loop() {
				for _, err := range results.ReadFiles(nil, path) {
					if err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
