package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"execbench/harness/internal/link"
	"execbench/harness/internal/proc"
	"execbench/harness/internal/program"
	"execbench/harness/internal/scratch"
	"execbench/harness/internal/stream"
	"execbench/harness/internal/worker"
	"execbench/internal/shm"
	"execbench/internal/uniform"
	"execbench/internal/wire"
	"execbench/results"
)

const (
	// builtinTimeout is generous: a built-in target that takes this long has been stopped.
	builtinTimeout = 2 * time.Second
	// startPatience is how long a fork server may take to start, as under afl-fuzz.
	startPatience = 10 * time.Second
)

// builtinEnv is all the environment of a built-in target, so that none of the user's moves its score.
// In a build with cgo, glibc would have the kernel write to memory that the fork server has shed.
var builtinEnv = []string{"GOMAXPROCS=1", "GOTRACEBACK=none", "GLIBC_TUNABLES=glibc.pthread.rseq=0"}

// workshop builds and runs targets, for measuring and for replay.
type workshop struct {
	options TargetOptions
	scratch scratch.Folder
	debug   func(string)
}

func newWorkshop(options TargetOptions, debug func(string)) *workshop {
	return &workshop{options: options, scratch: scratch.Folder{Base: options.BaseDir}, debug: debug}
}

func (w *workshop) execTimeout() time.Duration {
	return cmp.Or(w.options.ExecTimeout, defaultExecTimeout)
}

// linkConfig says how one fuzzer is to run a target. Fuzzers that share a CPU get
// more time, crowding being how many do. Call done when it has ended.
func (w *workshop) linkConfig(t *subject, crowding int) (config link.Config, done func(), err error) {
	config = link.Config{
		Program: t.program, Env: program.Environment(false), Slots: 1, MapSize: wire.GoMapSize,
		Sync:    map[string]wire.Sync{results.HandoffSignal: wire.SyncStop, results.HandoffFork: wire.SyncExit}[t.handoff],
		Timeout: w.execTimeout() * time.Duration(crowding), Patience: startPatience + time.Duration(crowding-1)*time.Second,
	}
	config.Sync = cmp.Or(config.Sync, wire.SyncFutex)
	if milliseconds, err := strconv.Atoi(os.Getenv("AFL_FORKSRV_INIT_TMOUT")); err == nil && milliseconds > 0 {
		config.Patience = time.Duration(milliseconds) * time.Millisecond
	}
	if t.handoff == results.HandoffBatch {
		const mostBytes = 4 << 20
		config.Slots = min(wire.MaxSlots, mostBytes/stream.Longest(t.seeds))
	}
	if t.builtin {
		config.Env, config.KeepStderr = builtinEnv, true
		config.Timeout = builtinTimeout + time.Duration(crowding)*100*time.Millisecond
	}
	if t.uniform {
		config.MapSize = uniform.MapSize
	}
	config.InputFile, done, err = w.inputFile(t.program.ReadsFile())
	return config, done, err
}

// inputFile returns a path of its own for an input, if one is needed.
func (w *workshop) inputFile(needed bool) (path string, done func(), err error) {
	if !needed {
		return "", func() {}, nil
	}
	dir, err := w.scratch.NewDir("input")
	return filepath.Join(dir, "input"), func() { _ = os.RemoveAll(dir) }, err
}

func shareSeeds(seeds [][]byte) (*os.File, error) {
	file, err := shm.NewFile("seeds")
	if err != nil {
		return nil, proc.ExplainLimit(err)
	}
	if _, err := file.Write(stream.Pack(seeds)); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("sharing the seeds: %w", err)
	}
	return file, nil
}

// try runs inputs through a fresh fork server until one survives. With reports, a
// sanitizer explains its findings, and gets the time for that.
func (w *workshop) try(ctx context.Context, t *subject, inputs [][]byte, reports bool) (worker.Ending, error) {
	config, done, err := w.linkConfig(t, 1)
	if err != nil {
		return worker.Ending{}, err
	}
	defer done()
	config.Slots, config.KeepStderr = 1, true
	if reports && !t.builtin {
		config.Env, config.Timeout = program.Environment(true), config.Timeout+reportTime
	}
	seeds, err := shareSeeds(inputs)
	if err != nil {
		return worker.Ending{}, err
	}
	defer seeds.Close() //nolint:errcheck // It is only memory.
	crew := w.crew(t.name, 2*(config.Timeout+config.Patience)+startPatience)
	crew.Seeds = seeds
	return crew.Do(ctx, worker.Job{Try: &worker.Try{Link: config}})
}

// reportTime is what a sanitizer may need to name the functions in a stack.
const reportTime = 20 * time.Second

// command runs a program, named by its first argument, to its end.
func (w *workshop) command(ctx context.Context, command worker.Command) (worker.Ending, error) {
	command.Path = command.Args[0]
	w.debug("running " + strings.Join(command.Args, " "))
	return w.crew(filepath.Base(command.Path), command.Timeout+startPatience).Do(ctx, worker.Job{Command: &command})
}

func (w *workshop) crew(name string, patience time.Duration) *worker.Crew {
	return &worker.Crew{Scratch: w.scratch.Lifeline, Patience: patience, Name: func(int) string { return name }}
}

// pathOnly is the environment that AFL++'s script gives its programs, with some additions.
func pathOnly(additions ...string) []string {
	env := []string{"PATH=" + os.Getenv("PATH")}
	if dir := os.Getenv("AFL_PATH"); dir != "" {
		env = []string{"PATH=" + dir + string(filepath.ListSeparator) + os.Getenv("PATH"), "AFL_PATH=" + dir}
	}
	return slices.Concat(additions, env)
}
