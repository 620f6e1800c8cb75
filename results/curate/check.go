// Package curate is the maintainer's side of a results file: [Check] says whether the
// records and their table hold up, and [Merge] brings files together.
package curate

import (
	"errors"
	"fmt"
	"io"
	"math"

	"execbench/results"
	"execbench/results/internal/comparison"
	"execbench/results/stats"
)

// Fault is something wrong at one line of a results file or its table.
type Fault struct {
	File    string
	Line    int
	Message string
}

func (f Fault) String() string { return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message) }

// Checked counts what [Check] looked at.
type Checked struct {
	Records, Rows, Faults int
	// Table is the table's path, or empty where there is none.
	Table string
}

// Check reports each fault of the results file at path and of the table beside it.
// The path "-" is stdin, which has no table. An error means that a file could not be read.
func Check(stdin io.Reader, path string, report func(Fault)) (Checked, error) {
	var checked Checked
	fault := func(file string, line int, message string) {
		checked.Faults++
		report(Fault{file, line, message})
	}
	schema, err := loadSchema()
	if err != nil {
		return checked, err
	}
	doc := new(comparison.Document)
	if path != "-" {
		if doc, err = comparison.Open(path); err != nil {
			return checked, err
		}
	}
	rows := comparison.NewVerifier(doc)
	firstLine := map[string]int{}
	for record, err := range results.ReadFiles(stdin, path) {
		if damage, ok := errors.AsType[*results.DamageError](err); ok {
			fault(damage.File, damage.Line, damage.Err.Error())
			continue
		} else if err != nil {
			return checked, err
		}
		checked.Records++
		messages := append(schema.faults(record), arithmeticFaults(record)...)
		if line, seen := firstLine[record.ID]; seen {
			messages = append(messages, fmt.Sprintf("duplicate id: %q is also on line %d", record.ID, line))
		} else if record.ID != "" {
			firstLine[record.ID] = record.Origin.Line
		}
		for _, message := range messages {
			fault(record.Origin.File, record.Origin.Line, message)
		}
		rows.Add(record)
	}
	rows.Faults(fault)
	if checked.Rows = rows.Rows(); doc.Exists() {
		checked.Table = comparison.Path(path)
	}
	return checked, nil
}

func arithmeticFaults(record *results.Record) []string {
	var faults []string
	for _, score := range record.Scores() {
		fault := func(format string, args ...any) {
			faults = append(faults, fmt.Sprintf("%q %s: ", score.Series.Target, score.Mode)+fmt.Sprintf(format, args...))
		}
		if score.Mode == results.Singlecore && score.FuzzersUsed != 1 {
			fault("fuzzers_used is %d, not 1", score.FuzzersUsed)
		}
		var execs, paths int64
		for _, run := range score.Runs {
			execs += run.Execs
		}
		for _, count := range score.Paths {
			paths += count
		}
		if len(score.Runs) > 0 && execs != score.ExecsTotal {
			fault("execs_total is %d, but the runs sum to %d", score.ExecsTotal, execs)
		}
		if len(score.Paths) > 0 && paths != score.ExecsTotal {
			fault("execs_total is %d, but the paths sum to %d", score.ExecsTotal, paths)
		}
		// The stored mean is rounded to two decimals; the rest allows for floating point.
		const rounding, relative = 0.005, 1e-12
		mean := stats.Summarize(score.Measurement).Mean
		if agrees := math.Abs(mean-score.ExecsPerSec) <= rounding+relative*score.ExecsPerSec; !agrees {
			fault("execs_per_sec is %.2f, but the mean of the runs is %.2f", score.ExecsPerSec, mean)
		}
	}
	return faults
}
