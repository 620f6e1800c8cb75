// Package keep stores the raw data of runs in FuzzBench's layout. It never overwrites a file.
package keep

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"execbench/harness/internal/inputs"
)

// Experiment is the top folder.
type Experiment struct {
	Dir string
}

// SaveSettings stores what is needed to repeat the experiment.
func (e Experiment) SaveSettings(settings []byte) error {
	return e.save("input/settings", ".json", settings)
}

// SaveSeeds stores a workload's seeds, each named by its content.
func (e Experiment) SaveSeeds(folder string, seeds [][]byte) error {
	for _, seed := range seeds {
		if err := e.save(filepath.Join("input", "seeds", folder, inputs.Hash(seed)), "", seed); err != nil {
			return err
		}
	}
	return nil
}

// SaveBuildLog stores what the compiler was asked and what it said.
func (e Experiment) SaveBuildLog(target, log string) error {
	return e.save("build-logs/"+target, ".log", []byte(log))
}

// SaveBinary archives a user's target: the program, and its source if it was built from one.
func (e Experiment) SaveBinary(target string, paths ...string) error {
	var members []member
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		members = append(members, member{filepath.Base(path), data, 0o755})
	}
	return e.save("coverage-binaries/coverage-build-"+target, ".tar.gz", archive(members))
}

// save writes data under the first name that is free or has this very content: name, name-2, name-3...
func (e Experiment) save(name, extension string, data []byte) error {
	for n := 1; ; n++ {
		path := filepath.Join(e.Dir, name+extension)
		if n > 1 {
			path = filepath.Join(e.Dir, fmt.Sprintf("%s-%d%s", name, n, extension))
		}
		if err := create(path, data); !errors.Is(err, fs.ErrExist) {
			return err
		}
		if existing, err := os.ReadFile(path); err == nil && bytes.Equal(existing, data) {
			return nil
		}
	}
}

// create writes a new file, whole or not at all.
func create(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

// NewTrial claims the next free trial of a target and an engine.
func (e Experiment) NewTrial(target, engine string) (*Trial, error) {
	parent := filepath.Join(e.Dir, "experiment-folders", target+"-"+engine)
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return nil, err
	}
	for n := 1; ; n++ {
		dir := filepath.Join(parent, fmt.Sprintf("trial-%d", n))
		if err := os.Mkdir(dir, 0o777); err == nil {
			return newTrial(dir)
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
}
