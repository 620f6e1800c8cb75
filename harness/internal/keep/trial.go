package keep

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"execbench/harness/internal/findings"
	"execbench/harness/internal/inputs"
)

// Trial is the data of one run. A cycle is the time from one snapshot to the next.
type Trial struct {
	dir    string
	cycle  int
	corpus []member
	// crashes are those of this cycle.
	crashes []member
	names   map[string]bool
	// archived is the size of the corpus at its last snapshot, or -1 before the first.
	archived int
}

func newTrial(dir string) (*Trial, error) {
	return &Trial{dir: dir, names: map[string]bool{}, archived: -1}, errors.Join(
		os.Mkdir(filepath.Join(dir, "corpus"), 0o777), os.Mkdir(filepath.Join(dir, "crashes"), 0o777),
		create(filepath.Join(dir, "results", "fuzzer-log.txt"), nil), create(filepath.Join(dir, "results", "unchanged-cycles"), nil))
}

// AddCorpus takes in an input that reached new coverage.
func (t *Trial) AddCorpus(input []byte) { t.add(&t.corpus, "corpus/"+inputs.Hash(input), input) }

// AddFinding takes in a crash or a hang.
func (t *Trial) AddFinding(f findings.Finding) { t.add(&t.crashes, f.Name(), f.Input) }

func (t *Trial) add(list *[]member, name string, input []byte) {
	if !t.names[name] {
		t.names[name] = true
		*list = append(*list, member{name, input, 0o644})
	}
}

// CorpusSize counts the inputs in the corpus.
func (t *Trial) CorpusSize() int { return len(t.corpus) }

// Snapshot ends a cycle. It archives the whole corpus with the stats, unless the corpus
// is unchanged, and the findings of this cycle, if there are any.
func (t *Trial) Snapshot(fuzzerStats string) error {
	t.cycle++
	var err error
	if len(t.crashes) > 0 {
		err = create(filepath.Join(t.dir, "crashes", fmt.Sprintf("crashes-%04d.tar.gz", t.cycle)), archive(t.crashes))
		t.crashes = nil
	}
	if len(t.corpus) == t.archived {
		return errors.Join(err, t.appendTo("unchanged-cycles", fmt.Sprintln(t.cycle)))
	}
	t.archived = len(t.corpus)
	members := append([]member{{"corpus/fuzzer_stats", []byte(fuzzerStats), 0o644}}, t.corpus...)
	return errors.Join(err, create(filepath.Join(t.dir, "corpus", fmt.Sprintf("corpus-archive-%04d.tar.gz", t.cycle)), archive(members)))
}

// Log adds text to the trial's log.
func (t *Trial) Log(text string) error { return t.appendTo("fuzzer-log.txt", text+"\n") }

func (t *Trial) appendTo(name, text string) error {
	file, err := os.OpenFile(filepath.Join(t.dir, "results", name), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

type member struct {
	name string
	data []byte
	mode int64
}

// archive favours speed, as it may run during a window. Its times are fixed, so equal
// members give equal archives. Writing to a buffer cannot fail.
func archive(members []member) []byte {
	var buffer bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&buffer, gzip.BestSpeed)
	writer := tar.NewWriter(compressor)
	for _, m := range members {
		_ = writer.WriteHeader(&tar.Header{Name: m.name, Size: int64(len(m.data)), Mode: m.mode, ModTime: time.Unix(1, 0)})
		_, _ = writer.Write(m.data)
	}
	_ = writer.Close()
	_ = compressor.Close()
	return buffer.Bytes()
}
