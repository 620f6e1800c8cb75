// Package table keeps COMPARISON.md, the ranking that lies beside a results file.
//
// It holds one table for each series, with a row for each machine, tuning, label and
// number of fuzzers. docs/records.md says which scores a row shows.
package table

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"

	"execbench/internal/atomicfile"
	"execbench/internal/display"
	"execbench/results"
	"execbench/results/internal/comparison"
	"execbench/results/internal/filelock"
	"execbench/results/internal/jsonl"
)

// ErrTableNotUpdated is in the error of a [Save] that stored the record but could not update the table.
var ErrTableNotUpdated = errors.New("the record is saved, but " + comparison.FileName + " is not updated")

// Path returns the table that belongs to a results file.
func Path(resultsPath string) string { return comparison.Path(resultsPath) }

// CheckWritable reports why [Save] would fail, as far as can be told before measuring. It leaves nothing behind.
func CheckWritable(resultsPath string) error {
	if resultsPath == "" || resultsPath == "-" {
		return fmt.Errorf("the results need a file, and %q is none", resultsPath)
	}
	for _, path := range []string{resultsPath, Path(resultsPath)} {
		info, err := os.Stat(path)
		if err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("cannot write %s: it is not a regular file", path)
		}
		file, err := os.OpenFile(path, os.O_RDWR, 0)
		if err == nil {
			err = file.Close()
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
		}
		if err := atomicfile.Probe(path); err != nil {
			return err
		}
	}
	return comparison.CheckName(resultsPath)
}

// Save appends the record to the results file and updates the table beside it, under one
// lock. The notes say, in a sentence each, what became of the record's scores.
func Save(resultsPath string, record *results.Record) (notes []string, err error) {
	line, err := record.Line()
	if err != nil {
		return nil, err
	}
	unlock, err := filelock.Lock(resultsPath)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := jsonl.Append(resultsPath, line); err != nil {
		return nil, err
	}
	return update(resultsPath, record)
}

// Update is [Save] for a record that has been appended already, such as a sweep's recommended point.
func Update(resultsPath string, record *results.Record) (notes []string, err error) {
	unlock, err := filelock.Lock(resultsPath)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrTableNotUpdated, err)
	}
	defer unlock()
	return update(resultsPath, record)
}

func update(resultsPath string, record *results.Record) (notes []string, err error) {
	doc, err := comparison.Open(resultsPath)
	if err == nil {
		err = doc.ConflictError()
	}
	if err == nil {
		notes = edit(doc, resultsPath, record)
		err = doc.Save()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrTableNotUpdated, err)
	}
	return notes, nil
}

func edit(doc *comparison.Document, resultsPath string, record *results.Record) (notes []string) {
	u := comparison.NewUpdate(doc)
	if u.ForAFLTable(record) {
		return []string{u.ApplyAFL(record)}
	}
	u.KeepUnbacked = true
	var damage error
	stored := false
	for other, err := range results.ReadFiles(nil, resultsPath) {
		if err != nil && damage == nil {
			damage = err
		} else if err == nil && !u.ForAFLTable(other) {
			u.Add(other)
			stored = stored || other.ID == record.ID
		}
	}
	if !stored {
		u.Add(record)
	}
	notes = append(u.Apply(), u.Outcome(record)...)
	if damage != nil {
		notes = append(notes, fmt.Sprintf("Some earlier records could not be read (%s).", display.Line(damage.Error())))
	}
	return notes
}

// Render writes the records' tables as Markdown. It writes nothing if a record is damaged.
func Render(w io.Writer, records iter.Seq2[*results.Record, error]) error {
	doc := new(comparison.Document)
	u := comparison.NewUpdate(doc)
	for record, err := range records {
		if err != nil {
			return err
		}
		u.Add(record)
	}
	u.Apply()
	buffered := bufio.NewWriter(w)
	if err := doc.Write(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}
