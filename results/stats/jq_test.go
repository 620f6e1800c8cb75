package stats

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"execbench/internal/testenv"
	"execbench/results"
)

// runRecipes runs each recipe of docs/jq.md on a results file, and returns the outputs by heading.
func runRecipes(t *testing.T, file []byte) map[string]string {
	t.Helper()
	testenv.Program(t, "jq")
	shell, dir := testenv.Program(t, "sh"), t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "benchmark-results.jsonl"), file, 0o600); err != nil {
		t.Fatal(err)
	}
	manual := string(readFile(t, filepath.Join(testenv.Root(), "docs", "jq.md")))
	outputs := map[string]string{}
	for _, recipe := range regexp.MustCompile("(?ms)^## (.*?)$.*?^```sh$(.*?)^```$").FindAllStringSubmatch(manual, -1) {
		var stderr bytes.Buffer
		cmd := exec.Command(shell, "-c", recipe[2])
		cmd.Dir, cmd.Stderr = dir, &stderr
		out, err := cmd.Output()
		// jq reports an error in one record and goes on, so its exit code is not enough.
		if err != nil || stderr.Len() > 0 {
			t.Errorf("%s: %v\n%s", recipe[1], err, &stderr)
		}
		outputs[recipe[1]] = string(out)
	}
	return outputs
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// answer is the number of lines that a recipe prints, and some of what they hold.
type answer struct {
	lines int
	parts []string
}

func checkAnswers(t *testing.T, outputs map[string]string, answers map[string]answer) {
	t.Helper()
	for heading, want := range answers {
		out, ok := outputs[heading]
		if lines := strings.Count(out, "\n"); !ok || want.lines >= 0 && lines != want.lines {
			t.Errorf("%s: found %v with %d lines, want %d", heading, ok, lines, want.lines)
		}
		for _, part := range want.parts {
			if !strings.Contains(out, part) {
				t.Errorf("%s: %s is not in\n%.3000s", heading, part, out)
			}
		}
	}
}

const anyLines = -1

func TestJqRecipesOnAFLsRecords(t *testing.T) {
	outputs := runRecipes(t, readFile(t, testenv.Shared(t, "aflpp/benchmark-results.jsonl")))
	answers := map[string]answer{
		"Every measurement":                      {434, []string{"AMD EPYC 7R13 Processor\tafl++\ttest-instr-persist-shmem\t-\tmulticore\t16\t16346"}},
		"Totals":                                 {1, []string{`{"records":424,"measurements":434,"execs":3060142452}`}},
		"The last record":                        {anyLines, []string{"7950X3D"}},
		"The fastest single core of each series": {2, []string{`9900K CPU @ 3.60GHz","execs_per_sec":10754.79`, `Ultra 2023","execs_per_sec":163570.34`}},
		"The peak of each scaling curve": {7, []string{
			`"peak":1634678,"at":16,"enough":15`, `"at":16,"enough":14`, `"peak":1168943,"at":16,"enough":14`, `"peak":847556,"at":20,"enough":15`,
		}},
		"What tuning does to a single core": {8, []string{`"tuning":[true,true],"execs_per_sec":9846`}},
		"Execs per dollar":                  {0, nil},
		"Warnings":                          {0, nil},
		"The rate of each run":              {0, nil},
		"One machine's records":             {193, nil},
	}
	checkAnswers(t, outputs, answers)
	if len(outputs) != len(answers) {
		t.Errorf("%d recipes, but answers for %d", len(outputs), len(answers))
	}
}

func TestJqRecipesLeaveOutDisturbedScores(t *testing.T) {
	singlecore := func(r *results.Record) *results.Record {
		r.Targets["t"] = map[string]*results.Measurement{results.Singlecore: r.Scores()[0].Measurement}
		return r
	}
	var file []byte
	for _, r := range []*results.Record{
		record(1, 300_000), record(4, 999_000, 1_001_000), warned(results.WarnInflated, record(16, 9_000_000)),
		singlecore(record(1, 310_000)), singlecore(warned(results.WarnEmulated, record(1, 900_000))),
	} {
		r.Config.PriceUSDPerHour = new(2.0)
		line, err := r.Line()
		if err != nil {
			t.Fatal(err)
		}
		file = append(file, line...)
	}
	checkAnswers(t, runRecipes(t, file), map[string]answer{
		"Every measurement":                      {5, []string{"Test CPU\tbuiltin\tt\tfutex\tmulticore\t16\t9000000\tinflated\n"}},
		"The fastest single core of each series": {1, []string{`"execs_per_sec":310000`}},
		"The peak of each scaling curve":         {1, []string{`"peak":1000000,"at":4,"enough":4`}},
		"Execs per dollar":                       {2, []string{`"fuzzers_used":4,"execs_per_dollar":1800000000}` + "\n{"}},
		"Warnings":                               {2, []string{"\tmulticore\tinflated\tit was inflated\n"}},
		"The rate of each run":                   {5, []string{`"rates":[999000,1001000]`}},
	})
}

func TestJqRecipesAgreeWithTheReaderOnOurRecords(t *testing.T) {
	path := filepath.Join(testenv.Root(), "benchmark-results.jsonl")
	records, err := results.Load(nil, path)
	if errors.Is(err, os.ErrNotExist) {
		testenv.Missing(t, "needs benchmark-results.jsonl")
	} else if err != nil {
		t.Fatal(err)
	}
	var measurements, warnings int
	var execs int64
	series := map[results.Series]bool{}
	for _, r := range records {
		for _, score := range r.Scores() {
			measurements, warnings, execs = measurements+1, warnings+len(score.Warnings), execs+score.ExecsTotal
			if score.Mode == results.Singlecore && !score.Disturbed() {
				series[score.Series] = true
			}
		}
	}
	checkAnswers(t, runRecipes(t, readFile(t, path)), map[string]answer{
		"Every measurement":                      {measurements, nil},
		"Totals":                                 {1, []string{fmt.Sprintf(`{"records":%d,"measurements":%d,"execs":%d}`, len(records), measurements, execs)}},
		"The last record":                        {anyLines, []string{records[len(records)-1].ID}},
		"The fastest single core of each series": {len(series), nil},
		"Warnings":                               {warnings, nil},
	})
}
