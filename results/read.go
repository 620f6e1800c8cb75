// Package results defines the record of a benchmark, and reads and writes files of records.
//
// A results file holds one JSON record per line and only ever grows. [Read] streams it,
// whether bench or AFL++'s script wrote it and whichever editor, shell or jq filter it has
// been through since. [Append] adds to it. docs/records.md describes the format.
package results

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"execbench/results/internal/jsonl"
)

// Origin says where a record was read. It is zero for a record made in memory.
type Origin struct {
	File string
	Line int
	// JSON is the record as it stood there, on one line and without a line ending.
	JSON []byte
}

// String returns file:line.
func (o Origin) String() string { return fmt.Sprintf("%s:%d", o.File, o.Line) }

// DamageError is a part of a file that is not a usable record.
type DamageError struct {
	File string
	Line int
	Err  error
}

func (e *DamageError) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err) }

func (e *DamageError) Unwrap() error { return e.Err }

// Read streams the records in r, which messages call name. A damaged record yields a
// [*DamageError] and reading goes on; any other error ends it.
//
// A record of AFL++'s script keeps Schema 0 and has no runs. It is given the engine,
// handoff and workload that the script implies, and an ID derived from its content.
func Read(r io.Reader, name string) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		scanner := jsonl.NewScanner(r)
		for batch := range decodedBatches(scanner) {
			for _, item := range batch {
				if item.err != nil {
					item.record, item.err = nil, &DamageError{name, item.line, item.err}
				} else {
					item.record.Origin.File, item.record.Origin.Line = name, item.line
				}
				if !yield(item.record, item.err) {
					return
				}
			}
		}
		if err := scanner.Err(); err != nil {
			yield(nil, readError(name, err))
		}
	}
}

// ReadFiles is [Read] for several files in turn. The path "-" stands for stdin.
func ReadFiles(stdin io.Reader, paths ...string) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		for _, path := range paths {
			if !readFile(stdin, path, yield) {
				return
			}
		}
	}
}

func readFile(stdin io.Reader, path string, yield func(*Record, error) bool) bool {
	in, name := stdin, "stdin"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return yield(nil, readError(path, err))
		}
		defer func() { _ = file.Close() }()
		in, name = file, path
	}
	for record, err := range Read(in, name) {
		if !yield(record, err) {
			return false
		}
	}
	return true
}

func readError(name string, err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}

// Load returns all records of the files, or else the first few errors.
func Load(stdin io.Reader, paths ...string) ([]*Record, error) {
	const maxErrors = 10
	var records []*Record
	var errs []error
	for record, err := range ReadFiles(stdin, paths...) {
		if err == nil {
			records = append(records, record)
			continue
		}
		if len(errs) == maxErrors {
			errs = append(errs, errors.New("and more; `bench check` lists them all"))
			break
		}
		if errs = append(errs, err); errors.Is(err, jsonl.ErrTooLarge) {
			break
		}
	}
	if errs != nil {
		return nil, errors.Join(errs...)
	}
	return records, nil
}
