package results_test

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"execbench/results"
	"execbench/results/internal/fixture"
)

func TestAppendWorksAfterAnyEnding(t *testing.T) {
	clean := cleanFile(t)
	for name, whole := range map[string]string{
		"plain":    clean,
		"CRLF":     strings.ReplaceAll(clean, "\n", "\r\n"),
		"conflict": "<<<<<<< HEAD\n" + aflLine + "=======\n" + aflLine + ">>>>>>> other\n",
		"array":    "[\n  " + strings.ReplaceAll(strings.TrimSpace(aflLine), ", ", ",\n    ") + "\n]\n",
		"UTF-16LE": utf16(aflLine, unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE": utf16(aflLine, unicode.BigEndian, unicode.UseBOM),
	} {
		path := filepath.Join(t.TempDir(), "results.jsonl")
		for cut := range len(whole) + 1 {
			if cut > 8 && cut < len(whole)-8 && cut%37 != 0 {
				continue
			}
			fixture.WriteFile(t, path, whole[:cut])
			record := fixture.Spec{Single: 100, Label: "é"}.Record()
			if err := results.Append(path, record); err != nil {
				t.Fatal(err)
			}
			after := fixture.ReadFile(t, path)
			records, errs := readAll(strings.NewReader(after))
			if !strings.HasPrefix(after, whole[:cut]) || len(records) == 0 || fixture.Line(t, records[len(records)-1]) != fixture.Line(t, record) {
				t.Errorf("%s cut at %d: the new record is lost or the old bytes changed: %q", name, cut, errs)
			}
			if cut == len(whole) && name != "conflict" && errs != nil {
				t.Errorf("%s: %q", name, errs)
			}
		}
	}
}
