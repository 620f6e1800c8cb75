package curate

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"execbench/internal/atomicfile"
	"execbench/results"
	"execbench/results/internal/comparison"
	"execbench/results/internal/filelock"
	"execbench/results/internal/jsonl"
	"execbench/results/table"
)

// Merged says what [Merge] did.
type Merged struct {
	// Records is how many the results file now holds, of which Added are new to it.
	Records, Added int
	Duplicates     int
	TableChanged   bool
	// Notes name, in a sentence each, whatever was left out.
	Notes []string
}

// Merge adds the records of the files at paths to the results file, which need not exist,
// and brings its table up to date. Each record is stored once, as it was written, on one
// line. Both sides of a git conflict are kept. If a file is damaged, nothing changes.
func Merge(stdin io.Reader, resultsPath string, paths ...string) (Merged, error) {
	if err := table.CheckWritable(resultsPath); err != nil {
		return Merged{}, err
	}
	if slices.Contains(paths, "-") {
		// What writes to stdin may be a benchmark that needs the lock first. An error comes up again below.
		buffered := bufio.NewReader(stdin)
		_, _ = buffered.Peek(1)
		stdin = buffered
	}
	unlock, err := filelock.Lock(resultsPath)
	if err != nil {
		return Merged{}, err
	}
	defer unlock()
	doc, err := comparison.Open(resultsPath)
	if err != nil {
		return Merged{}, err
	}
	doc.ResolveConflicts()
	m := merger{update: comparison.NewUpdate(doc), stored: map[string]storedLine{}, seed: maphash.MakeSeed()}
	if err := atomicfile.WriteFile(resultsPath, func(file *os.File) error {
		m.file, m.out = file, bufio.NewWriterSize(file, 256<<10)
		return m.copyAll(stdin, resultsPath, paths)
	}); err != nil {
		return Merged{}, fmt.Errorf("%w; nothing was merged", err)
	}
	m.stored = nil
	m.Notes = append(m.Notes, m.update.Apply()...)
	if err := doc.Save(); err != nil {
		return m.Merged, fmt.Errorf("the records are merged, but the table is not updated: %w", err)
	}
	m.TableChanged = doc.Changed()
	if err := doc.ConflictError(); err != nil {
		return m.Merged, fmt.Errorf("the records are merged, but %w", err)
	}
	return m.Merged, nil
}

// merger streams records into the new file. Of each it keeps only the id and where it went.
type merger struct {
	Merged
	update *comparison.Update
	file   *os.File
	out    *bufio.Writer
	size   int64
	stored map[string]storedLine
	seed   maphash.Seed
}

type storedLine struct {
	file         string
	offset       int64
	hash         uint64
	line, length int32
}

func (m *merger) copyAll(stdin io.Reader, resultsPath string, paths []string) error {
	existing, err := os.Stat(resultsPath)
	if !errors.Is(err, fs.ErrNotExist) {
		if err := m.copyFile(nil, resultsPath); err != nil {
			return err
		}
	}
	before := m.Records
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, existing) {
			continue
		}
		if err := m.copyFile(stdin, path); err != nil {
			return err
		}
	}
	m.Added = m.Records - before
	return m.out.Flush()
}

func (m *merger) copyFile(stdin io.Reader, path string) error {
	// A record that is only in the base section of a conflict was deleted by both sides.
	var openBase error
	for record, err := range results.ReadFiles(stdin, path) {
		if marker, ok := errors.AsType[jsonl.Conflict](err); ok {
			if openBase = nil; marker == jsonl.ConflictBase {
				openBase = err
			}
			continue
		}
		if err == nil && openBase == nil {
			err = m.add(record)
		}
		if err != nil {
			return err
		}
	}
	if damage, ok := errors.AsType[*results.DamageError](openBase); ok {
		return fmt.Errorf("%s:%d: the conflict's base section has no ======= to end it", damage.File, damage.Line)
	}
	return nil
}

func (m *merger) add(record *results.Record) error {
	origin := record.Origin
	if record.ID == "" {
		return fmt.Errorf("%s: the record has no id", origin)
	}
	hash := maphash.Bytes(m.seed, origin.JSON)
	if first, seen := m.stored[record.ID]; seen {
		m.Duplicates++
		if first.hash == hash {
			return nil
		}
		return m.compare(record, first)
	}
	m.stored[record.ID] = storedLine{origin.File, m.size, hash, int32(origin.Line), int32(len(origin.JSON))}
	m.size += int64(len(origin.JSON)) + 1
	m.Records++
	m.update.Add(record)
	_, _ = m.out.Write(origin.JSON) // The writer keeps its error for the next call.
	return m.out.WriteByte('\n')
}

// compare accepts a second record with the same id if it is the first in another spelling.
func (m *merger) compare(record *results.Record, first storedLine) error {
	if err := m.out.Flush(); err != nil {
		return err
	}
	kept, err := results.Load(io.NewSectionReader(m.file, first.offset, int64(first.length)), "-")
	if err != nil {
		return err
	}
	origin, keptJSON := record.Origin, kept[0].Origin.JSON
	if kept[0].Origin = origin; !reflect.DeepEqual(kept[0], record) {
		return fmt.Errorf("%s: the id %q is also that of a different record, at %s:%d; delete the wrong one",
			origin, record.ID, first.file, first.line)
	}
	if !bytes.Equal(canonical(keptJSON), canonical(origin.JSON)) {
		m.Notes = append(m.Notes, fmt.Sprintf("Left out %s, which differs from %s:%d only in keys that bench does not use.",
			origin, first.file, first.line))
	}
	return nil
}

func canonical(object []byte) []byte {
	value := jsontext.Value(bytes.Clone(object))
	if value.Canonicalize() != nil {
		return object
	}
	return value
}
