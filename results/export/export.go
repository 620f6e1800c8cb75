// Package export writes records in formats that other programs read.
//
// CSV, Parquet and Arrow hold the same flat, typed rows, one per measurement, and are written
// as the records arrive. docs/analysis.md lists the columns.
package export

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"

	"execbench/results"
	"execbench/results/table"
)

// Format names an output format.
type Format string

// The formats.
const (
	// Markdown is the comparison tables.
	Markdown Format = "markdown"
	CSV      Format = "csv"
	Parquet  Format = "parquet"
	// Arrow is the Arrow IPC file format, also known as Feather version 2.
	Arrow Format = "arrow"
	// Benchfmt is Go's benchmark format, with a line per run.
	Benchfmt Format = "benchfmt"
)

// Formats lists every format.
func Formats() []Format { return []Format{Markdown, CSV, Parquet, Arrow, Benchfmt} }

// Binary reports whether the format is unfit for a terminal.
func (f Format) Binary() bool { return f == Parquet || f == Arrow }

// Write writes records to w. It stops at the first error, in reading or in writing, and w is then incomplete.
func Write(w io.Writer, format Format, records iter.Seq2[*results.Record, error]) error {
	out := &sink{buffer: bufio.NewWriter(w)}
	var enc encoder
	var err error
	switch format {
	case Markdown:
		return table.Render(w, records)
	case CSV:
		enc, err = newCSVEncoder(out)
	case Parquet:
		enc, err = newParquetEncoder(out)
	case Arrow:
		enc, err = newArrowEncoder(out)
	case Benchfmt:
		enc = newBenchfmtEncoder(out)
	default:
		err = fmt.Errorf("unknown format %q", format)
	}
	if err != nil {
		return err
	}
	for record, err := range records {
		if err != nil {
			return err
		}
		for _, score := range record.Scores() {
			if err := enc.encode(score); err != nil {
				return err
			}
		}
		if out.err != nil {
			return out.err
		}
	}
	if err := enc.finish(); err != nil {
		return err
	}
	return out.buffer.Flush()
}

type encoder interface {
	encode(results.Score) error
	finish() error
}

// sink keeps write errors from the encoders and holds them for Write, because the Parquet
// library panics on some and drops others.
type sink struct {
	buffer  *bufio.Writer
	written int64
	err     error
}

func (s *sink) Write(p []byte) (int, error) {
	_, s.err = s.buffer.Write(p) // a bufio.Writer repeats its first error
	s.written += int64(len(p))
	return len(p), nil
}

// Seek tells the position, which is all that the Arrow writer seeks for. So it can write to a pipe.
func (s *sink) Seek(offset int64, whence int) (int64, error) {
	if offset != 0 || whence != io.SeekCurrent {
		return 0, errors.New("cannot seek in the output")
	}
	return s.written, nil
}
