package table_test

import (
	"bytes"
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"golang.org/x/text/encoding/unicode"

	"execbench/internal/testenv"
	"execbench/results"
	"execbench/results/internal/fixture"
	"execbench/results/table"
)

type spec = fixture.Spec

type folder struct {
	*testing.T
	results, table string
}

func newFolder(t *testing.T) folder {
	path := filepath.Join(t.TempDir(), "benchmark-results.jsonl")
	return folder{t, path, table.Path(path)}
}

// save returns the notes on the last record.
func (f folder) save(specs ...spec) (notes string) {
	f.Helper()
	for _, s := range specs {
		list, err := table.Save(f.results, s.Record())
		if err != nil {
			f.Fatal(err)
		}
		notes = strings.Join(list, "\n")
	}
	return notes
}

func (f folder) text() string { return fixture.ReadFile(f, f.table) }

// rows returns the given columns of each row, as an independent Markdown renderer shows them.
func (f folder) rows(columns ...int) []string {
	var page bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough)).Convert([]byte(f.text()), &page); err != nil {
		f.Fatal(err)
	}
	var rows []string
	for row := range strings.SplitSeq(page.String(), "<tr>") {
		if cells := regexp.MustCompile(`<td>(.*)</td>`).FindAllStringSubmatch(row, -1); cells != nil {
			var picked []string
			for _, column := range columns {
				picked = append(picked, html.UnescapeString(cells[column][1]))
			}
			rows = append(rows, strings.Join(picked, "/"))
		}
	}
	return rows
}

func TestWhichScoresARowShows(t *testing.T) {
	both := spec{Single: 100, Multi: 800}
	for name, c := range map[string]struct {
		specs []spec
		rows  string // threads/singlecore/multicore
		note  string
	}{
		"newer replaces":      {[]spec{both, {Single: 90, Multi: 700}}, "8/90/700", "Updated the row"},
		"multicore alone":     {[]spec{{Multi: 400, Fuzzers: 4}}, "4//400", ""},
		"singlecore alone":    {[]spec{{Single: 100}}, "1/100/", ""},
		"multicore fills":     {[]spec{{Single: 100}, {Multi: 800}}, "8/100/800", ""},
		"singlecore fills":    {[]spec{{Multi: 400, Fuzzers: 4}, both, {Single: 110}}, "8/110/800 4/110/400", ""},
		"other fuzzer count":  {[]spec{both, {Single: 90, Multi: 900, Fuzzers: 9}}, "9/90/900 8/100/800", ""},
		"other label and CPU": {[]spec{both, {Multi: 900, Label: "x"}, {Multi: 850, CPU: "B"}}, "8//900 8//850 8/100/800", ""},
		"other series":        {[]spec{both, {Multi: 900, Workload: "w2"}}, "8/100/800 8//900", ""},
		"contended is marked": {[]spec{{Single: 100, Multi: 500, MultiFlaw: "contended"}}, "8/100/500 (contended)", "marked as contended"},
		"contended stays out": {[]spec{both, {Single: 90, Multi: 500, MultiFlaw: "contended"}}, "8/100/800", "keeps the cleaner"},
		"clean replaces it":   {[]spec{{Multi: 900, MultiFlaw: "contended"}, both}, "8/100/800", ""},
		"short is marked":     {[]spec{{Single: 100, SingleFlaw: "short"}}, "1/100 (short)/", ""},
		"interrupted":         {[]spec{both, {Multi: 900, MultiFlaw: "interrupted"}}, "8/100/800", "is interrupted"},
		"inflated":            {[]spec{both, {Multi: 990, Fuzzers: 64, MultiFlaw: "inflated"}}, "8/100/800", "gets no row"},
		"emulated":            {[]spec{both, {CPU: "B", Single: 9, SingleFlaw: "emulated"}}, "8/100/800", "gets no row"},
		"sweep": {[]spec{
			{Sweep: "s", Fuzzers: 1, Multi: 100}, {Sweep: "s", Fuzzers: 4, Multi: 390},
			{Sweep: "s", Fuzzers: 8, Multi: 400}, {Sweep: "s", Fuzzers: 16, Multi: 200},
		}, "4//390", "recommended point"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			notes := f.save(c.specs...)
			if got := strings.Join(f.rows(2, 3, 4), " "); got != c.rows || !strings.Contains(notes, c.note) {
				t.Errorf("rows %q, want %q; notes %q, want %q", got, c.rows, notes, c.note)
			}
		})
	}
}

func TestRowCarriesIntervalPriceAndWarnings(t *testing.T) {
	f := newFolder(t)
	f.save(spec{Multi: 1_000_000, Price: 2, Label: "spot", MultiFlaw: results.WarnUnpinned})
	// Runs of 0.99, 1.01 and 1.00 million: t(2) = 4.303 times 10,000 / sqrt(3) is 2.5%.
	want := []string{"Test CPU/3000/none/spot/±2.5%, 3 runs/1.8 billion/multicore: unpinned/8 CPUs"}
	if diff := cmp.Diff(want, f.rows(0, 1, 5, 6, 8, 9, 10, 11)); diff != "" {
		t.Error(diff)
	}
}

func TestNamesStayText(t *testing.T) {
	for _, name := range []string{"a|b", `a\|b\`, "<script>x</script>", "a\nb", "*a* _b_ `c` ~~d~~ [e](f) &amp;", "<!-- bench:end x -->"} {
		f := newFolder(t)
		f.save(spec{CPU: name, Label: name, Workload: name, Multi: 1}, spec{CPU: name, Label: name, Workload: name, Multi: 800})
		shown := strings.ReplaceAll(name, "\n", " ")
		if diff := cmp.Diff([]string{shown + "/800/" + shown}, f.rows(0, 4, 6)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestPeoplesTextAndEditorsFormatsAreKept(t *testing.T) {
	for name, saveAs := range map[string]func(string) string{
		"plain": func(s string) string { return s },
		"CRLF":  func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			f.save(spec{CPU: "A", Multi: 800})
			edited := regexp.MustCompile(` +\|`).ReplaceAllString(f.text(), " |")
			edited = strings.NewReplacer("afl-*-config", `afl-\*-config`, "Execs per", "A note inside.  \n\nExecs per").Replace(edited)
			edited = "Title\n=======\n\n| a | b |\n|---|---|\n\n" + edited + "\nNo final newline"
			fixture.WriteFile(t, f.table, saveAs(edited))

			record := spec{CPU: "B", Multi: 700}.Record()
			reference := newFolder(t)
			for _, path := range []string{f.results, reference.results} {
				if _, err := table.Save(path, record); err != nil {
					t.Fatal(err)
				}
			}
			row := regexp.MustCompile(`(?m)^\| B .*\n`).FindString(reference.text())
			if diff := cmp.Diff(saveAs(strings.Replace(edited, "\nA note", row+"\nA note", 1)), f.text()); diff != "" || row == "" {
				t.Error(diff)
			}
		})
	}
}

func TestDamagedResultsCostNoRow(t *testing.T) {
	f := newFolder(t)
	f.save(spec{CPU: "A", Multi: 800})
	fixture.WriteFile(t, f.results, fixture.ReadFile(t, f.results)[:100])
	notes := f.save(spec{CPU: "B", Multi: 700})
	if got := fmt.Sprint(f.rows(0, 4)); got != "[A/800 B/700]" || !strings.Contains(notes, "benchmark-results.jsonl:1: torn record") {
		t.Error(got, notes)
	}
}

func TestConflictedTableCostsNoRecord(t *testing.T) {
	f := newFolder(t)
	const conflict = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n"
	fixture.WriteFile(t, f.table, conflict)
	_, err := table.Save(f.results, spec{Multi: 800}.Record())
	if records, _ := results.Load(nil, f.results); !errors.Is(err, table.ErrTableNotUpdated) || len(records) != 1 || f.text() != conflict {
		t.Error(err, records, f.text())
	}
}

func TestInAFLsFolder(t *testing.T) {
	f := newFolder(t)
	records := fixture.ReadFile(t, testenv.Shared(t, "aflpp/benchmark-results.jsonl"))
	text := fixture.ReadFile(t, testenv.Shared(t, "aflpp/COMPARISON.md"))
	fixture.WriteFile(t, f.results, records)
	fixture.WriteFile(t, f.table, text)

	fit := spec{Engine: results.EngineAFL, Single: 60000, Multi: 480000}
	f.save(fit)
	text += "|Test CPU                                            | 3000  | 8       | 60000      | 480000    | none         |\n"
	added, kept := strings.CutPrefix(fixture.ReadFile(t, f.results), records)
	if diff := cmp.Diff(text, f.text()); diff != "" || !kept || strings.Count(added, "\n") != 1 {
		t.Error(diff, added)
	}
	for why, s := range map[string]spec{
		"already":     fit,
		"both modes":  {CPU: "B", Multi: 1},
		"contended":   {CPU: "B", Single: 1, Multi: 1, MultiFlaw: results.WarnContended},
		"inflated":    {CPU: "B", Single: 1, Multi: 1, MultiFlaw: results.WarnInflated},
		"interrupted": {CPU: "B", Single: 1, Multi: 1, SingleFlaw: results.WarnInterrupted},
		"one-round":   {CPU: "B", Single: 1, Multi: 1, Workload: results.WorkloadAFLOneRound},
	} {
		s.Engine = results.EngineAFL
		if notes := f.save(s); !strings.Contains(notes, why) || f.text() != text {
			t.Errorf("%s: %s\n%s", why, notes, f.text())
		}
	}
	f.save(spec{Single: 100, Multi: 800})
	if rows := f.rows(4); !strings.HasPrefix(f.text(), text+"\n") || len(rows) != 14 || rows[13] != "800" {
		t.Error(f.text())
	}
}

func TestCheckWritable(t *testing.T) {
	f := newFolder(t)
	dir := filepath.Dir(f.results)
	if err := table.CheckWritable(f.results); err != nil {
		t.Error(err)
	}
	for _, path := range []string{"", dir, filepath.Join(dir, "missing", "r.jsonl"), f.table} {
		if table.CheckWritable(path) == nil {
			t.Errorf("%q is accepted", path)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestEightProcessesLoseNothing(t *testing.T) {
	const processes, saves, variable = 8, 5, "EXECBENCH_TEST_SAVE_TO"
	if path := os.Getenv(variable); path != "" {
		for i := range saves {
			folder{T: t, results: path}.save(spec{CPU: fmt.Sprint(os.Getpid(), i), Multi: 800})
		}
		return
	}
	f := newFolder(t)
	var children []*exec.Cmd
	for range processes {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+f.results)
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		children = append(children, child)
	}
	for _, child := range children {
		if err := child.Wait(); err != nil {
			t.Error(err)
		}
	}
	records, err := results.Load(nil, f.results)
	entries, _ := os.ReadDir(filepath.Dir(f.results))
	if rows := f.rows(0); len(records) != processes*saves || len(rows) != processes*saves || len(entries) != 2 {
		t.Errorf("%d records (%v), %d rows, files %v", len(records), err, len(rows), entries)
	}
}
