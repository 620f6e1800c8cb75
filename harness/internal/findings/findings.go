// Package findings keeps the inputs that crash or hang a target in a folder that many may share.
package findings

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"execbench/harness/internal/inputs"
	"execbench/internal/atomicfile"
)

// Finding is an input and what it did: "crash" or "hang".
type Finding struct {
	Kind  string
	Input []byte
}

// Name is the finding's file name. Equal findings have equal names on every machine.
func (f Finding) Name() string { return f.Kind + "-" + inputs.Hash(f.Input) }

// DefaultDir returns the folder that belongs to a target's file.
func DefaultDir(target string) string { return target + "_inputs" }

// Identify runs an input and returns what stands for its coverage, if it still fails.
type Identify func(Finding) (signature uint64, fails bool)

// Folder holds one finding for each distinct coverage, up to a limit for each kind.
type Folder struct {
	Dir   string
	Limit int
	// judged holds the names that need no further look, full the kinds at their limit, and covered each kind's signatures.
	judged, full map[string]bool
	covered      map[covering]bool
}

type covering struct {
	kind      string
	signature uint64
}

// ErrFull says, once for each kind, that a finding was not saved because the folder has its limit of that kind.
var ErrFull = errors.New("the folder is full")

// Unused reports whether Add has yet to be called.
func (d *Folder) Unused() bool { return d.judged == nil }

// Add saves a finding unless the folder has it, or another with its coverage. It returns the new file's path, if any.
func (d *Folder) Add(finding Finding, identify Identify) (string, error) {
	if d.Unused() {
		d.judged, d.full, d.covered = map[string]bool{}, map[string]bool{}, map[covering]bool{}
	}
	path := filepath.Join(d.Dir, finding.Name())
	if _, err := os.Lstat(path); err == nil || d.judged[finding.Name()] || d.full[finding.Kind] {
		return "", nil
	}
	present, err := d.list(finding.Kind)
	if err != nil {
		return "", err
	}
	if len(present) >= d.Limit {
		d.full[finding.Kind] = true
		return "", ErrFull
	}
	// Others may have added files, and the target may have changed since any was saved.
	for _, name := range present {
		if !d.judged[name] {
			if input, err := inputs.Read(filepath.Join(d.Dir, name)); err == nil {
				d.judge(name, Finding{finding.Kind, input}, identify)
			}
		}
	}
	if !d.judge(finding.Name(), finding, identify) {
		return "", nil
	}
	if err := os.MkdirAll(d.Dir, 0o777); err != nil {
		return "", err
	}
	return path, atomicfile.Write(path, func(w io.Writer) error {
		_, err := w.Write(finding.Input)
		return err
	})
}

// judge reports whether a finding adds to those judged before. One that does not fail
// when run alone may need the inputs before it, and is worth keeping.
func (d *Folder) judge(name string, finding Finding, identify Identify) (novel bool) {
	d.judged[name] = true
	signature, fails := identify(finding)
	if !fails {
		return true
	}
	key := covering{finding.Kind, signature}
	novel = !d.covered[key]
	d.covered[key] = true
	return novel
}

func (d *Folder) list(kind string) (names []string, err error) {
	entries, err := os.ReadDir(d.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.Type().IsRegular() && strings.HasPrefix(entry.Name(), kind+"-") {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// CheckWritable reports why findings could not be saved in dir. It creates nothing that stays.
func CheckWritable(dir string) error {
	for {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	if err := atomicfile.Probe(filepath.Join(dir, "crash")); err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	return nil
}
