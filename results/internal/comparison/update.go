package comparison

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"execbench/results"
)

// Update brings a document up to date: give it every record with Add, then call Apply.
type Update struct {
	// KeepUnbacked keeps rows whose records were not added, as when the results file is damaged.
	KeepUnbacked bool

	doc     *Document
	ranking *ranking
	found   map[string]bool // for each record that the document's rows name
	afl     *aflTable
	aflRows [][]string
	rows    map[results.Series][]row
}

// NewUpdate starts an update of the document.
func NewUpdate(doc *Document) *Update {
	u := &Update{doc: doc, ranking: newRanking(), found: map[string]bool{}, afl: doc.aflTable()}
	for _, b := range doc.blocks() {
		doc.benchRows(b, func(_ int, cells []string) {
			for _, ref := range references(cells) {
				u.found[ref] = false
			}
		})
	}
	return u
}

// ForAFLTable reports whether the record's place is AFL++'s table, and not one of bench's.
func (u *Update) ForAFLTable(record *results.Record) bool {
	return u.afl != nil && record.Config.Engine == results.EngineAFL
}

// Add takes in a record. It does not keep it.
func (u *Update) Add(record *results.Record) {
	ref := reference(record)
	if _, named := u.found[ref]; named {
		u.found[ref] = true
	}
	if u.ForAFLTable(record) {
		u.offerAFL(record)
	} else {
		u.ranking.add(record)
	}
}

// offerAFL queues the record's row for AFL++'s table, or says why there is none.
func (u *Update) offerAFL(record *results.Record) (whyNot string) {
	cells, whyNot := aflRow(record)
	if whyNot != "" {
		return whyNot
	}
	if u.afl.known[aflKey(cells)] {
		return "it has a row for this CPU, thread count and tuning already"
	}
	u.afl.known[aflKey(cells)] = true
	u.aflRows = append(u.aflRows, cells)
	return ""
}

// ApplyAFL adds the record's row to AFL++'s table, changes nothing else, and says what it did.
func (u *Update) ApplyAFL(record *results.Record) (note string) {
	if whyNot := u.offerAFL(record); whyNot != "" {
		return fmt.Sprintf("AFL++'s table in %s is unchanged: %s.", u.doc.path, whyNot)
	}
	u.doc.addAFLRows(u.afl, u.aflRows)
	return fmt.Sprintf("Added a row to AFL++'s table in %s.", u.doc.path)
}

// rankedLine is a row as it is written, with the scores that it is sorted by.
type rankedLine struct {
	text             string
	headline, single float64
}

func rank(text string, cells []string) rankedLine {
	return rankedLine{text, number(cmp.Or(cells[colMulti], cells[colSingle])), number(cells[colSingle])}
}

// rowIndex finds the line of a row by its cells. It holds their hash, as they would take far more room.
type rowIndex struct {
	seed  maphash.Seed
	lines map[uint64]int
}

func (x rowIndex) hash(cells []string) uint64 {
	return maphash.Comparable(x.seed, [columnCount]string(cells))
}

// Apply rewrites the document's rows. It returns a note for each row that it removed for want of a record.
func (u *Update) Apply() (notes []string) {
	u.rows = u.ranking.rows()
	old := rowIndex{maphash.MakeSeed(), map[uint64]int{}}
	unbacked := map[results.Series][]int{}
	for _, b := range u.doc.blocks() {
		u.doc.benchRows(b, func(i int, cells []string) {
			switch {
			case !slices.ContainsFunc(references(cells), func(ref string) bool { return !u.found[ref] }):
				old.lines[old.hash(cells)] = i
			case u.KeepUnbacked && b.named:
				unbacked[b.series] = append(unbacked[b.series], i)
			default:
				notes = append(notes, fmt.Sprintf("Removed the row of %s from %s: there is no record %s.",
					plain(cells[colCPU]), u.doc.path, plain(cells[colRecords])))
			}
		})
	}
	lines := map[results.Series][]string{}
	for series := range u.rows {
		lines[series] = nil
	}
	for series := range unbacked {
		lines[series] = nil
	}
	for series := range lines {
		lines[series] = u.lines(u.rows[series], old, unbacked[series])
	}
	u.doc.setRows(slices.SortedFunc(maps.Keys(lines), results.Series.Compare), lines)
	u.doc.addAFLRows(u.doc.aflTable(), u.aflRows)
	return notes
}

// lines returns a table's rows, the fastest first. A row that has not changed keeps its padding.
func (u *Update) lines(rows []row, old rowIndex, unbacked []int) []string {
	kept := map[[5]string]int{}
	for _, i := range unbacked {
		kept[identity(split(u.doc.lines[i]))] = i
	}
	ranked := make([]rankedLine, 0, len(rows)+len(kept))
	for _, r := range rows {
		cells := r.cells()
		if i, ok := kept[identity(cells)]; ok && (!isMarked(cells) || isMarked(split(u.doc.lines[i]))) {
			delete(kept, identity(cells))
		}
		if i, ok := old.lines[old.hash(cells)]; ok {
			ranked = append(ranked, rank(u.doc.lines[i], cells))
		} else {
			ranked = append(ranked, rank(formatRow(cells)+u.doc.newline(), cells))
		}
	}
	for _, i := range kept {
		ranked = append(ranked, rank(u.doc.lines[i], split(u.doc.lines[i])))
	}
	slices.SortFunc(ranked, func(a, b rankedLine) int {
		return cmp.Or(cmp.Compare(b.headline, a.headline), cmp.Compare(b.single, a.single), strings.Compare(a.text, b.text))
	})
	lines := make([]string, len(ranked))
	for i, line := range ranked {
		lines[i] = line.text
	}
	return lines
}

// Outcome says, after Apply, what became of a record's scores, in a sentence each.
// Scores that fared alike share one.
func (u *Update) Outcome(record *results.Record) []string {
	var notes []string
	for _, score := range record.Scores() {
		if note := u.outcome(score); !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}

func (u *Update) outcome(score results.Score) string {
	target, path := plain(score.Series.Target), u.doc.path
	subject := fmt.Sprintf("The %s score of %s", score.Mode, target)
	if code := barredBy(score.Measurement); code != "" {
		return fmt.Sprintf("%s is %s, so it gets no row in %s.", subject, code, path)
	}
	own, s := newEntry(score), setupOf(score)
	outranked := false
	for _, r := range u.rows[score.Series] {
		shown := r.single
		if score.Mode == results.Multicore {
			shown = r.multi
		}
		switch {
		case shown == nil || *r.setup != s || shown.fuzzers != own.fuzzers:
		case shown.ref != own.ref:
			outranked = outranked || shown.quality > own.quality
		case own.mark != "":
			return fmt.Sprintf("%s is marked as %s in %s, until a clean run replaces it.", subject, own.mark, path)
		default:
			return fmt.Sprintf("Updated the row for %s in %s.", target, path)
		}
	}
	switch {
	case outranked:
		return fmt.Sprintf("%s is %s, so %s keeps the cleaner one that it has.", subject, cmp.Or(own.mark, "from a contended run"), path)
	case score.Record.Config.Sweep != "":
		return fmt.Sprintf("%s gets no row in %s: only a sweep's recommended point does.", subject, path)
	}
	return fmt.Sprintf("%s is not in %s, which shows one with a later date.", subject, path)
}
