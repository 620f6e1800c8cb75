package comparison

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"execbench/results"
)

// Verifier finds the rows that no undisturbed record bears out: give it every record with Add, then call Faults.
type Verifier struct {
	doc    *Document
	claims []*claim
	// backing holds the scores of each record that a row names.
	backing map[string][]evidence
	// byScore holds the rows that name no record, under each of their scores.
	byScore map[float64][]*claim
}

// claim is a row of the document.
type claim struct {
	line   int
	cells  []string
	series *results.Series // nil outside bench's blocks
	// The rest is for a row of AFL++'s, which is matched by its values.
	single, multi, mhz bool
	hint               string
}

type evidence struct {
	*entry
	setup     setup
	mode      string
	disturbed string // the warning's code
}

// NewVerifier collects the document's rows, wherever they stand.
func NewVerifier(doc *Document) *Verifier {
	v := &Verifier{doc: doc, backing: map[string][]evidence{}, byScore: map[float64][]*claim{}}
	blocks := doc.blocks()
	inTable := false
	for i, line := range doc.lines {
		cells := split(line)
		if doc.underHeader(i, aflColumnCount) || doc.underHeader(i, columnCount) {
			inTable = true
			continue
		}
		inTable = inTable && cells != nil && marker(line) == 0 && !isHeader(cells, len(columns))
		if !inTable && !holdsScores(cells) {
			continue
		}
		for len(blocks) > 0 && blocks[0].last < i {
			blocks = blocks[1:]
		}
		c := &claim{line: i + 1, cells: cells}
		if len(blocks) > 0 && blocks[0].first <= i && blocks[0].named {
			c.series = &blocks[0].series
		}
		v.index(c)
	}
	return v
}

func (v *Verifier) index(c *claim) {
	v.claims = append(v.claims, c)
	if isBenchRow(c.cells) {
		for _, ref := range references(c.cells) {
			v.backing[ref] = nil
		}
	} else if len(c.cells) == aflColumnCount && c.series == nil {
		for _, column := range []int{colSingle, colMulti} {
			score := number(c.cells[column])
			v.byScore[score] = append(v.byScore[score], c)
		}
	}
}

// Rows returns the number of rows in the document.
func (v *Verifier) Rows() int { return len(v.claims) }

// Add takes in a record. It does not keep it.
func (v *Verifier) Add(record *results.Record) {
	ref := reference(record)
	_, named := v.backing[ref]
	for _, score := range record.Scores() {
		if named {
			e := evidence{entry: newEntry(score), setup: setupOf(score), mode: score.Mode}
			if score.Disturbed() {
				e.disturbed = cmp.Or(barredBy(score.Measurement), markOf(score.Measurement))
			}
			v.backing[ref] = append(v.backing[ref], e)
		}
		// Rows typed into AFL++'s table were rounded either way.
		if onAFLWorkload(score.Series) {
			for _, c := range slices.Concat(v.byScore[math.Floor(score.ExecsPerSec)], v.byScore[math.Ceil(score.ExecsPerSec)]) {
				c.match(score)
			}
		}
	}
}

func agrees(cell string, value float64) bool { return math.Abs(number(cell)-value) < 1 }

// match notes what a score bears out of a row of AFL++'s. Its two scores may come from two records.
func (c *claim) match(score results.Score) {
	record := score.Record
	single := score.Mode == results.Singlecore && agrees(c.cells[colSingle], score.ExecsPerSec)
	multi := score.Mode == results.Multicore && agrees(c.cells[colMulti], score.ExecsPerSec) &&
		agrees(c.cells[colThreads], float64(score.FuzzersUsed))
	switch {
	case !single && !multi || record.Config.Tuning() != c.cells[colTuning]:
	case plain(record.Hardware.CPUModel) != c.cells[colCPU]:
		c.hint = fmt.Sprintf("; %s has its %s score, but for the CPU %q", record.Origin, score.Mode, record.Hardware.CPUModel)
	case score.Disturbed():
		c.hint = fmt.Sprintf("; %s has its %s score, but was disturbed", record.Origin, score.Mode)
	default:
		c.single, c.multi = c.single || single, c.multi || multi
		c.mhz = c.mhz || agrees(c.cells[colMHz], newEntry(score).mhz)
	}
}

// Faults reports each conflict and each faulty row, with its line.
func (v *Verifier) Faults(report func(file string, line int, message string)) {
	for _, c := range v.doc.conflicts() {
		report(v.doc.path, c.first+1, conflictAdvice)
	}
	for _, b := range v.doc.blocks() {
		for i := b.first; i < b.rule; i++ {
			// A heading of someone's own is welcome, but not one that names another series.
			if text := strings.TrimSpace(v.doc.lines[i]); strings.Contains(text, " handoff, workload ") && unescape(text) != unescape(heading(b.series)) {
				report(v.doc.path, i+1, fmt.Sprintf("the heading does not name this table's series, %s", b.series))
			}
		}
	}
	for _, c := range v.claims {
		var fault string
		switch {
		case isBenchRow(c.cells):
			fault = v.benchFault(c)
		case len(c.cells) == aflColumnCount && c.series == nil:
			fault = c.aflFault()
		default:
			fault = "names no record, or its cells do not fit the table"
		}
		if fault != "" {
			name := ""
			if len(c.cells) > 0 {
				name = c.cells[colCPU]
			}
			report(v.doc.path, c.line, fmt.Sprintf("the row of %q %s", name, fault))
		}
	}
}

func (c *claim) aflFault() string {
	switch {
	case !c.single && !c.multi:
		return "has no record behind it" + c.hint
	case !c.single:
		return "has no record behind its singlecore score" + c.hint
	case !c.multi:
		return "has no record behind its multicore score and thread count" + c.hint
	case !c.mhz:
		return fmt.Sprintf("has %q under MHz, which none of its records has", c.cells[colMHz])
	}
	return ""
}

// benchFault makes the row again from the records that it names, and compares the two.
func (v *Verifier) benchFault(c *claim) string {
	if c.series == nil {
		return "stands outside bench's tables, so its series is unknown"
	}
	refs := references(c.cells)
	var want row
	for _, side := range []struct {
		column    int
		mode, ref string
		entry     **entry
	}{{colSingle, results.Singlecore, refs[0], &want.single}, {colMulti, results.Multicore, refs[len(refs)-1], &want.multi}} {
		if c.cells[side.column] == "" {
			continue
		}
		scores := v.backing[side.ref]
		at := slices.IndexFunc(scores, func(e evidence) bool { return e.mode == side.mode && e.setup.series == *c.series })
		switch {
		case scores == nil:
			return fmt.Sprintf("has no record behind it: there is no record %q", side.ref)
		case at < 0:
			return fmt.Sprintf("names the record %q, which has no %s score of this table's series", side.ref, side.mode)
		case scores[at].disturbed != "":
			return fmt.Sprintf("rests on a %s score that is %s; measure again on a quiet machine", side.mode, scores[at].disturbed)
		case want.setup != nil && *want.setup != scores[at].setup:
			return "joins records of different machines, tunings or labels"
		}
		want.setup, *side.entry = &scores[at].setup, scores[at].entry
	}
	if want.setup == nil {
		return "has no score"
	}
	for i, cell := range want.cells() {
		if cell != c.cells[i] {
			return fmt.Sprintf("has %q under %s, but its record gives %q", c.cells[i], columns[i].name, cell)
		}
	}
	return ""
}
