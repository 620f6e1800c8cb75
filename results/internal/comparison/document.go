// Package comparison reads, updates and checks COMPARISON.md.
//
// The file is people's text, perhaps AFL++'s table, and one block of bench's for each
// series. A block's rows follow from the records alone, and each names the records
// behind it. An update replaces rows and keeps every other line as it is.
package comparison

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"

	"execbench/internal/atomicfile"
	"execbench/results/internal/jsonl"
	"execbench/results/internal/textenc"
)

// FileName is the table's name. It lies beside the results file.
const FileName = "COMPARISON.md"

// maxSize leaves room for several hundred thousand rows.
const maxSize = 128 << 20

// Document is the content of a COMPARISON.md. The zero value is an empty one.
type Document struct {
	path     string
	exists   bool
	lines    []string // each with its ending
	original []string
	bom      bool
	utf16    encoding.Encoding
}

// Path returns the table that belongs to a results file.
func Path(resultsPath string) string { return filepath.Join(filepath.Dir(resultsPath), FileName) }

// CheckName refuses a results file that would be its own table.
func CheckName(resultsPath string) error {
	if strings.EqualFold(filepath.Base(resultsPath), FileName) {
		return fmt.Errorf("%s is the table's name; the records need another", FileName)
	}
	return nil
}

// Open reads the table beside a results file. A missing one is empty.
func Open(resultsPath string) (*Document, error) {
	path := Path(resultsPath)
	if err := CheckName(resultsPath); err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &Document{path: path}, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxSize:
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, maxSize>>20)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parse(path, content)
}

func parse(path string, content []byte) (*Document, error) {
	d := &Document{path: path, exists: true, utf16: textenc.Detect(content)}
	if d.utf16 != nil {
		decoded, err := d.utf16.NewDecoder().Bytes(content)
		if again, _ := d.utf16.NewEncoder().Bytes(decoded); err != nil || !bytes.Equal(again, content) {
			return nil, fmt.Errorf("%s is damaged UTF-16; save it again as UTF-8", path)
		}
		content = decoded
	}
	content, d.bom = bytes.CutPrefix(content, []byte(textenc.BOM))
	d.lines = slices.Collect(strings.Lines(string(content)))
	d.original = d.lines
	return d, nil
}

// Exists reports whether the document was read from a file.
func (d *Document) Exists() bool { return d.exists }

// Changed reports whether the document differs from what was read.
func (d *Document) Changed() bool { return !slices.Equal(d.lines, d.original) }

// Save replaces the file, if the document has changed.
func (d *Document) Save() error {
	if !d.Changed() {
		return nil
	}
	return atomicfile.Write(d.path, d.Write)
}

// Write writes the document in the encoding that it came in.
func (d *Document) Write(w io.Writer) error {
	if d.utf16 != nil {
		w = d.utf16.NewEncoder().Writer(w)
	}
	if d.bom {
		if _, err := io.WriteString(w, textenc.BOM); err != nil {
			return err
		}
	}
	for _, line := range d.lines {
		if _, err := io.WriteString(w, line); err != nil {
			return err
		}
	}
	return nil
}

// newline is the ending of the document's first line, which new lines take.
func (d *Document) newline() string {
	if len(d.lines) > 0 && strings.HasSuffix(d.lines[0], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// endLine returns line with an ending, which a file's last line may lack.
func (d *Document) endLine(line string) string {
	if strings.HasSuffix(line, "\n") {
		return line
	}
	return line + d.newline()
}

// conflict is the lines from git's opening marker to its closing one.
type conflict struct{ first, last int }

func marker(line string) jsonl.Conflict {
	return jsonl.ConflictMarker([]byte(line[:min(len(line), 8)]))
}

func (d *Document) conflicts() []conflict {
	var conflicts []conflict
	first := -1
	for i, line := range d.lines {
		if m := marker(line); m == jsonl.ConflictStart {
			first = i
		} else if m == jsonl.ConflictEnd && first >= 0 {
			conflicts, first = append(conflicts, conflict{first, i}), -1
		}
	}
	return conflicts
}

// ConflictError reports the first git conflict in the document, or nil.
func (d *Document) ConflictError() error {
	if conflicts := d.conflicts(); len(conflicts) > 0 {
		return fmt.Errorf("%s:%d: %s", d.path, conflicts[0].first+1, conflictAdvice)
	}
	return nil
}

const conflictAdvice = "git conflict; `bench merge` resolves one between tables, but not one between people's text"

// ResolveConflicts keeps both sides of each git conflict that involves a table.
func (d *Document) ResolveConflicts() {
	for _, c := range slices.Backward(d.conflicts()) {
		var sides []string
		inBase, inTable := false, false
		for _, line := range d.lines[c.first+1 : c.last] {
			if m := marker(line); m == jsonl.ConflictBase || m == jsonl.ConflictMiddle {
				inBase = m == jsonl.ConflictBase
			} else if secondTitle := strings.TrimSpace(line) == title && slices.Contains(sides, line); !inBase && !secondTitle {
				sides = append(sides, line)
				inTable = inTable || holdsScores(split(line)) || strings.HasPrefix(line, markerPrefix)
			}
		}
		if inTable {
			d.lines = slices.Concat(d.lines[:c.first], sides, d.lines[c.last+1:])
		}
	}
}
