package comparison

import (
	"slices"
	"strings"
	"testing"

	"execbench/results"
	"execbench/results/internal/fixture"
)

func rebuilt(t testing.TB, text string, records ...*results.Record) (*Document, string) {
	doc, err := parse(FileName, []byte(text))
	if err != nil {
		t.Skip(err)
	}
	u := NewUpdate(doc)
	for _, record := range records {
		u.Add(record)
	}
	u.Apply()
	var out strings.Builder
	if err := doc.Write(&out); err != nil {
		t.Fatal(err)
	}
	return doc, out.String()
}

// FuzzUpdate checks that, whatever the file and the names hold, an update shows the record,
// keeps people's lines, and changes nothing when it is repeated.
func FuzzUpdate(f *testing.F) {
	_, table := rebuilt(f, "", fixture.Spec{Multi: 700}.Record())
	lines := strings.SplitAfter(table, "\n")
	for i := range lines {
		f.Add(strings.Join(slices.Delete(slices.Clone(lines), i, i+1), ""), "a|b\\")
	}
	f.Add(table+"prose\n"+table, "_x_ <&>")
	f.Add("CPU|MHz|threads|singlecore|multicore|afl-*-config|\r\n=|=|\r\nA|1|1|1|1|both|", "\n")
	f.Fuzz(func(t *testing.T, text, name string) {
		record := fixture.Spec{CPU: name, Label: name, Multi: 800}.Record()
		doc, once := rebuilt(t, text, record)
		if _, twice := rebuilt(t, once, record); twice != once {
			t.Fatalf("first update:\n%s\nsecond update:\n%s", once, twice)
		}
		shown := 0
		v := NewVerifier(doc)
		v.Add(record)
		for _, c := range v.claims {
			if isBenchRow(c.cells) && v.benchFault(c) == "" {
				shown++
			}
		}
		if shown != 1 {
			t.Fatalf("the record has %d true rows in:\n%s", shown, once)
		}
		rest := doc.lines
		for _, line := range doc.original {
			if isBlank(line) || strings.ContainsAny(line, "|<#") || strings.Contains(line, legend) {
				continue
			}
			at := slices.IndexFunc(rest, func(l string) bool { return strings.HasPrefix(l, line) })
			if at < 0 {
				t.Fatalf("the line %q is lost from:\n%s", line, once)
			}
			rest = rest[at+1:]
		}
	})
}
