package comparison

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"execbench/results"
)

// A block is laid out for git's union merge, which keeps the lines that two sides share
// only once where there are more than three in a row. The lines above and below the rows
// each number more than three, so two branches that start the same table end up with
// one. No more than three in a row are alike for all series, so unlike tables stay apart.
const (
	markerPrefix = "<!-- bench:"
	beginPrefix  = markerPrefix + "table "
	endPrefix    = markerPrefix + "end "
	markerSuffix = " -->"
	legend       = "Execs per second, comparable within this table only. Threads is the number of fuzzers in the multicore score."
	title        = "# Fuzzing throughput"
)

func heading(s results.Series) string {
	return "## " + escape(plain(fmt.Sprintf("%s: %s engine, %s handoff, workload %s", s.Target, s.Engine, s.Handoff, s.Workload)))
}

// frame returns the lines above and below the rows of a series.
func frame(s results.Series) (above, below []string) {
	// Marshal cannot fail on strings, and it escapes the > that would end the comment.
	name, _ := json.Marshal(s)
	sum := sha256.Sum256(name)
	header := formatLine(func(i int) string { return columns[i].name })
	rule := formatLine(func(i int) string { return strings.Repeat("-", columns[i].width) })
	return []string{beginPrefix + string(name) + markerSuffix, heading(s), "", header, rule},
		[]string{"", legend, "", fmt.Sprintf("%s%x%s", endPrefix, sum[:4], markerSuffix)}
}

// block is the lines of one of bench's tables, markers included.
type block struct {
	series      results.Series
	first, last int
	named       bool // its opening marker is there
	// rule is the line that the rows follow. It is 0 unless the block has its header and both markers.
	rule int
}

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

func parseBegin(line string) (s results.Series, ok bool) {
	name, ok := strings.CutPrefix(strings.TrimSpace(line), beginPrefix)
	return s, ok && json.Unmarshal([]byte(strings.TrimSuffix(name, markerSuffix)), &s) == nil
}

func isEnd(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), endPrefix) }

// generated reports whether bench wrote line i of the block. A blank line counts.
func (d *Document) generated(b block, i int) bool {
	text := strings.TrimSpace(d.lines[i])
	return text == "" || text == legend || isEnd(text) || d.generatedTableLine(i) ||
		b.named && (i == b.first || text == heading(b.series))
}

func (d *Document) generatedTableLine(i int) bool {
	cells := split(d.lines[i])
	return isBenchRow(cells) || isHeader(cells, columnCount) || d.underHeader(i, columnCount)
}

// underHeader reports whether line i is the rule under a header of the first count columns.
func (d *Document) underHeader(i, count int) bool {
	return i > 0 && isRule(d.lines[i]) && isHeader(split(d.lines[i-1]), count)
}

// blocks finds bench's tables. One that has lost a marker reaches as far as bench's own lines do.
func (d *Document) blocks() []block {
	var blocks []block
	free := 0 // the first line that is in no block
	for i := 0; i < len(d.lines); i++ {
		b := block{first: i, last: i}
		if b.series, b.named = parseBegin(d.lines[i]); b.named {
			d.findEnd(&b)
		} else if isEnd(d.lines[i]) {
			for b.first > free && d.generated(b, b.first-1) {
				b.first--
			}
			for isBlank(d.lines[b.first]) {
				b.first++
			}
		} else {
			continue
		}
		blocks, i, free = append(blocks, b), b.last, b.last+1
	}
	return blocks
}

func (d *Document) findEnd(b *block) {
	rule := 0
	for i := b.first + 1; i < len(d.lines); i++ {
		if _, begins := parseBegin(d.lines[i]); begins {
			break
		}
		if isEnd(d.lines[i]) {
			b.last, b.rule = i, rule
			return
		}
		if rule == 0 && d.underHeader(i, columnCount) {
			rule = i
		}
	}
	for i := b.first + 1; i < len(d.lines) && d.generated(*b, i); i++ {
		if !isBlank(d.lines[i]) {
			b.last = i
		}
	}
}

// benchRows calls visit for each row that bench wrote in the block.
func (d *Document) benchRows(b block, visit func(i int, cells []string)) {
	for i := b.first; i <= b.last; i++ {
		if cells := split(d.lines[i]); isBenchRow(cells) {
			visit(i, cells)
		}
	}
}

// hasForeignText reports whether someone has written inside the block.
func (d *Document) hasForeignText(b block) bool {
	for i := b.first; i <= b.last; i++ {
		if !d.generated(b, i) {
			return true
		}
	}
	return false
}

// setRows gives each series the lines in rows, in its first whole block or else in a new
// one at the end. Other blocks, which are empty, doubled or broken, lose bench's own lines.
func (d *Document) setRows(order []results.Series, rows map[results.Series][]string) {
	var out []string
	placed := map[results.Series]bool{}
	next := 0
	for _, b := range d.blocks() {
		out = append(out, d.lines[next:b.first]...)
		next = b.last + 1
		if b.rule != 0 && !placed[b.series] && (len(rows[b.series]) > 0 || d.hasForeignText(b)) {
			placed[b.series] = true
			out = d.appendRefilled(out, b, rows[b.series])
		} else {
			out = d.appendForeign(out, b)
		}
	}
	out = append(out, d.lines[next:]...)
	for _, series := range order {
		if placed[series] || len(rows[series]) == 0 {
			continue
		}
		if len(out) == 0 {
			out = append(out, title)
		}
		out[len(out)-1] = d.endLine(out[len(out)-1])
		above, below := frame(series)
		for _, part := range [][]string{{""}, above, rows[series], below} {
			for _, line := range part {
				out = append(out, d.endLine(line))
			}
		}
	}
	d.lines = out
}

func (d *Document) appendRefilled(out []string, b block, rows []string) []string {
	for i := b.first; i <= b.last; i++ {
		if i == b.rule-1 || i == b.rule || !d.generatedTableLine(i) {
			out = append(out, d.lines[i])
		}
		if i == b.rule {
			for _, row := range rows {
				out = append(out, d.endLine(row))
			}
		}
	}
	return out
}

// appendForeign appends what is left of a block without bench's lines.
func (d *Document) appendForeign(out []string, b block) []string {
	if !d.hasForeignText(b) {
		if len(out) > 0 && isBlank(out[len(out)-1]) && (b.last+1 == len(d.lines) || isBlank(d.lines[b.last+1])) {
			return out[:len(out)-1]
		}
		return out
	}
	for i := b.first; i <= b.last; i++ {
		if isBlank(d.lines[i]) || !d.generated(b, i) {
			out = append(out, d.lines[i])
		}
	}
	return out
}
