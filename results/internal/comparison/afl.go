package comparison

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"execbench/results"
)

// aflTable is AFL++'s community table. It has no room for a warning, a label or a record's
// id, and its rows are other people's, so bench only ever adds a row, as their script does.
type aflTable struct {
	header, last int // lines
	known        map[aflRowKey]bool
}

type aflRowKey struct{ cpu, threads, tuning string }

func aflKey(cells []string) aflRowKey {
	return aflRowKey{cells[colCPU], cells[colThreads], cells[colTuning]}
}

// aflTable returns nil where the document has none.
func (d *Document) aflTable() *aflTable {
	for i := range d.lines {
		if !d.underHeader(i, aflColumnCount) {
			continue
		}
		t := &aflTable{header: i - 1, last: i, known: map[aflRowKey]bool{}}
		for ; t.last+1 < len(d.lines); t.last++ {
			cells := split(d.lines[t.last+1])
			if len(cells) < aflColumnCount {
				break
			}
			t.known[aflKey(cells)] = true
		}
		return t
	}
	return nil
}

// onAFLWorkload reports whether a score is of the kind that AFL++'s table holds.
func onAFLWorkload(s results.Series) bool {
	return s.Engine == results.EngineAFL && s.Target == results.TargetPersistent && s.Workload == results.WorkloadAFLScript
}

// aflRow returns a record's row for AFL++'s table, or why it has none.
func aflRow(record *results.Record) (cells []string, whyNot string) {
	scores := pairsOf(record)[results.TargetPersistent]
	single, multi := scores.single, scores.multi
	if single.Measurement == nil || multi.Measurement == nil {
		return nil, "a row there needs both modes of " + results.TargetPersistent
	}
	for _, score := range []results.Score{single, multi} {
		if !onAFLWorkload(score.Series) {
			return nil, fmt.Sprintf("it holds the workload %s, and this is %s", results.WorkloadAFLScript, plain(score.Workload))
		}
		if code := cmp.Or(barredBy(score.Measurement), markOf(score.Measurement)); code != "" {
			return nil, fmt.Sprintf("the %s score is %s", score.Mode, code)
		}
	}
	return row{new(setupOf(multi)), newEntry(single), newEntry(multi)}.cells()[:aflColumnCount], ""
}

// addAFLRows puts rows at the end of AFL++'s table, padded like its header.
func (d *Document) addAFLRows(t *aflTable, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	header := d.lines[t.header]
	headerCells := splitRaw(header)
	added := []string{d.endLine(d.lines[t.last])}
	for _, cells := range rows {
		var line strings.Builder
		if strings.HasPrefix(header, "|") {
			line.WriteString("|")
		}
		for i, name := range headerCells {
			indent := name[:len(name)-len(strings.TrimLeft(name, " "))]
			line.WriteString(pad(indent+escape(cells[i]), utf8.RuneCountInString(name)-1) + " |")
		}
		added = append(added, line.String()+d.newline())
	}
	d.lines = slices.Concat(d.lines[:t.last], added, d.lines[t.last+1:])
}
