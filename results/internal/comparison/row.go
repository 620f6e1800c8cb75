package comparison

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"execbench/internal/display"
	"execbench/results"
	"execbench/results/stats"
)

// The columns. The first six are AFL++'s.
const (
	colCPU = iota
	colMHz
	colThreads
	colSingle
	colMulti
	colTuning
	colLabel
	colSingleInterval
	colMultiInterval
	colPerDollar
	colWarnings
	colMachine
	colRecords
	columnCount

	aflColumnCount = colLabel
)

// Widths are fixed: were they fitted to the content, one new row could change every line,
// and two branches would no longer merge.
var columns = [columnCount]struct {
	name  string
	width int
}{
	{"CPU", 50}, {"MHz", 5}, {"threads", 7}, {"singlecore", 10}, {"multicore", 9}, {"afl-*-config", 12},
	{"label", 12}, {"singlecore 95% CI", 17}, {"multicore 95% CI", 16}, {"execs per dollar", 16},
	{"warnings", 8}, {"machine", 11}, {"records", 16},
}

const recordSeparator = ", "

// setup is what two scores must share to stand in one row.
type setup struct {
	series                       results.Series
	cpu, instance, tuning, label string
	threads                      int
}

func setupOf(score results.Score) setup {
	record := score.Record
	s := setup{
		series: score.Series, cpu: plain(record.Hardware.CPUModel), threads: record.Hardware.Threads,
		tuning: record.Config.Tuning(), label: plain(record.Config.Label),
	}
	if record.Hardware.InstanceType != nil {
		s.instance = plain(*record.Hardware.InstanceType)
	}
	return s
}

// quality orders scores: one never replaces a better one.
type quality int8

const (
	contended quality = iota
	incomplete
	// besideContended is a clean score whose record is contended in the other mode.
	besideContended
	clean
)

// entry is the little of a measurement that a row needs, so that large files fit in memory.
type entry struct {
	ref      string
	warnings string // the codes
	mark     string // the code that lowers the quality
	time     int64
	rate     float64
	// Zero stands for unknown in mhz and perDollar, and a negative number in precision.
	mhz, perDollar, precision float64
	order, fuzzers, runs      int32
	quality                   quality
}

// reference is a record's id as the records column holds it.
func reference(record *results.Record) string {
	return cmp.Or(strings.Join(strings.Fields(plain(record.ID)), "_"), "none")
}

// barredBy returns the warning, if any, for which a score gets no row at all.
func barredBy(m *results.Measurement) string {
	return firstWarning(m, results.WarnInflated, results.WarnEmulated)
}

// markOf returns the warning, if any, that is shown beside the score itself.
func markOf(m *results.Measurement) string {
	return firstWarning(m, results.WarnContended, results.WarnInterrupted, results.WarnShort)
}

func firstWarning(m *results.Measurement, codes ...string) string {
	if i := slices.IndexFunc(codes, m.HasWarning); i >= 0 {
		return codes[i]
	}
	return ""
}

func newEntry(score results.Score) *entry {
	record, summary := score.Record, stats.Summarize(score.Measurement)
	e := &entry{
		ref: reference(record), mark: markOf(score.Measurement), rate: score.ExecsPerSec, precision: -1,
		fuzzers: int32(min(score.FuzzersUsed, math.MaxInt32)), runs: int32(summary.Runs), quality: clean,
	}
	if e.mark == results.WarnContended {
		e.quality = contended
	} else if e.mark != "" {
		e.quality = incomplete
	} else {
		for _, other := range record.Targets[score.Series.Target] {
			if other != nil && other.HasWarning(results.WarnContended) {
				e.quality = besideContended
			}
		}
	}
	if when, err := time.Parse(time.RFC3339, record.Timestamp); err == nil {
		e.time = when.UnixMicro()
	}
	if record.Hardware.MaxMHz != nil {
		e.mhz = *record.Hardware.MaxMHz
	}
	if percent, ok := summary.Precision(); ok {
		e.precision = percent
	}
	e.perDollar, _ = record.Config.ExecsPerDollar(e.rate)
	var codes []string
	for _, warning := range score.Warnings {
		if code := plain(warning.Code); code != "" && !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
	}
	e.warnings = strings.Join(codes, ", ")
	return e
}

// better returns the entry that a cell shows: the cleaner, then the newer. Either may be nil.
func better(a, b *entry) *entry {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	if cmp.Or(cmp.Compare(a.quality, b.quality), cmp.Compare(a.time, b.time), cmp.Compare(a.order, b.order)) > 0 {
		return a
	}
	return b
}

func (e *entry) scoreCell() string {
	switch {
	case e == nil:
		return ""
	case e.mark != "":
		return whole(e.rate) + " (" + e.mark + ")"
	}
	return whole(e.rate)
}

func (e *entry) intervalCell() string {
	switch {
	case e == nil:
		return ""
	case e.runs == 0:
		return "no runs stored"
	case e.precision < 0:
		return "none, " + display.Count(int(e.runs), "run")
	}
	return fmt.Sprintf("±%.1f%%, %s", e.precision, display.Count(int(e.runs), "run"))
}

// whole rounds halves to even, as AFL++'s script does.
func whole(x float64) string { return strconv.FormatFloat(x, 'f', 0, 64) }

// row is a machine's scores for one number of fuzzers. One of the two may be nil.
type row struct {
	*setup
	single, multi *entry
}

// headline is the score that the row is ranked and priced by.
func (r row) headline() *entry { return cmp.Or(r.multi, r.single) }

// cells returns the text of the row, not yet escaped.
func (r row) cells() []string {
	headline := r.headline()
	cells := make([]string, columnCount)
	cells[colCPU], cells[colTuning], cells[colLabel] = r.cpu, r.tuning, r.label
	cells[colMHz] = "-"
	if headline.mhz > 0 {
		cells[colMHz] = whole(headline.mhz)
	}
	cells[colThreads] = strconv.Itoa(int(headline.fuzzers))
	cells[colSingle], cells[colSingleInterval] = r.single.scoreCell(), r.single.intervalCell()
	cells[colMulti], cells[colMultiInterval] = r.multi.scoreCell(), r.multi.intervalCell()
	if headline.perDollar > 0 {
		cells[colPerDollar] = display.Large(headline.perDollar)
	}
	var warnings []string
	if r.single != nil && r.single.warnings != "" {
		warnings = append(warnings, results.Singlecore+": "+r.single.warnings)
	}
	if r.multi != nil && r.multi.warnings != "" {
		warnings = append(warnings, results.Multicore+": "+r.multi.warnings)
	}
	cells[colWarnings] = strings.Join(warnings, "; ")
	cells[colMachine] = display.Count(r.threads, "CPU")
	if r.instance != "" {
		cells[colMachine] += ", " + r.instance
	}
	cells[colRecords] = headline.ref
	if r.single != nil && r.single.ref != headline.ref {
		cells[colRecords] = r.single.ref + recordSeparator + headline.ref
	}
	return cells
}

// formatLine lays out a line of one of bench's tables. text gives each cell as it is to be written.
func formatLine(text func(column int) string) string {
	var line strings.Builder
	for i, column := range columns {
		line.WriteString("| " + pad(text(i), column.width) + " ")
	}
	return line.String() + "|"
}

func formatRow(cells []string) string {
	return formatLine(func(i int) string { return escape(cells[i]) })
}

// isHeader reports whether the cells name exactly the first count columns.
func isHeader(cells []string, count int) bool {
	if len(cells) != count {
		return false
	}
	for i, cell := range cells {
		if cell != columns[i].name {
			return false
		}
	}
	return true
}

// holdsScores reports whether the cells start like a row of AFL++'s table or of bench's.
func holdsScores(cells []string) bool {
	return len(cells) >= aflColumnCount && slices.Contains([]string{"both", "persistent", "system", "none"}, cells[colTuning])
}

// isBenchRow reports whether bench wrote the cells.
func isBenchRow(cells []string) bool {
	return len(cells) == columnCount && holdsScores(cells) && cells[colRecords] != ""
}

func references(cells []string) []string { return strings.Split(cells[colRecords], recordSeparator) }

// identity is what a newer row shares with the one that it replaces.
func identity(cells []string) [5]string {
	return [...]string{cells[colCPU], cells[colThreads], cells[colTuning], cells[colLabel], cells[colMachine]}
}

func isMarked(cells []string) bool { return strings.Contains(cells[colSingle]+cells[colMulti], "(") }

// number reads the number that a cell starts with, or 0.
func number(cell string) float64 {
	digits, _, _ := strings.Cut(cell, " ")
	x, _ := strconv.ParseFloat(strings.ReplaceAll(digits, ",", ""), 64)
	return x
}
