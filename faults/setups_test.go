//go:build linux

package faults

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"execbench/internal/testenv"
	"execbench/results"
)

// The programs that buildTools makes, as a sandbox sees them.
const (
	benchProgram      = toolsDir + "/bench"
	goProgram         = toolsDir + "/go target"
	persistentProgram = toolsDir + "/persistent target"
	forkingProgram    = toolsDir + "/forking target"
	targetSource      = toolsDir + "/c target.c"
)

// setup is an engine, a target and a handoff.
type setup struct{ name, engine, target, handoff string }

var setups = []setup{
	{"futex", results.EngineBuiltin, results.TargetPersistent, results.HandoffFutex},
	{"signal", results.EngineBuiltin, results.TargetPersistent, results.HandoffSignal},
	{"batch", results.EngineBuiltin, results.TargetPersistent, results.HandoffBatch},
	{"fork", results.EngineBuiltin, results.TargetFork, results.HandoffFork},
	{"go-futex", results.EngineBuiltin, goProgram, results.HandoffFutex},
	{"go-signal", results.EngineBuiltin, goProgram, results.HandoffSignal},
	{"go-batch", results.EngineBuiltin, goProgram, results.HandoffBatch},
	{"c-signal", results.EngineBuiltin, persistentProgram, results.HandoffSignal},
	{"c-fork", results.EngineBuiltin, forkingProgram, results.HandoffFork},
	{"afl-signal", results.EngineAFL, results.TargetPersistent, results.HandoffSignal},
	{"afl-fork", results.EngineAFL, results.TargetFork, results.HandoffFork},
	{"afl-go-signal", results.EngineAFL, goProgram, results.HandoffSignal},
	{"afl-c-signal", results.EngineAFL, persistentProgram, results.HandoffSignal},
	{"afl-c-fork", results.EngineAFL, forkingProgram, results.HandoffFork},
}

func setupsWhere(chosen func(setup) bool) []setup {
	return slices.DeleteFunc(slices.Clone(setups), func(s setup) bool { return !chosen(s) })
}

func setupsNamed(names ...string) []setup {
	return setupsWhere(func(s setup) bool { return slices.Contains(names, s.name) })
}

// plainSetups has every engine and handoff once, for faults that do not touch the target.
var plainSetups = setupsWhere(func(s setup) bool { return !s.ownTarget() })

func (s setup) underAFL() bool  { return s.engine == results.EngineAFL }
func (s setup) ownTarget() bool { return filepath.IsAbs(s.target) }

// window is the length of a run, which afl-fuzz counts in whole seconds.
func (s setup) window() time.Duration {
	if s.underAFL() {
		return time.Second
	}
	return 300 * time.Millisecond
}

// args asks for one run of one fuzzer. A later flag overrides one of these.
func (s setup) args() []string {
	args := []string{"--engine", s.engine, "--target", s.target, "--mode", "multicore", "--fuzzers", "1", "--runs", "1", "--duration", s.window().String()}
	if s.handoff != results.HandoffFork {
		args = append(args, "--handoff", s.handoff)
	}
	if s.ownTarget() {
		args = append(args, "--seeds", seedsDir, "--findings", findingsDir)
	}
	return args
}

// buildTools returns the folder that sandboxes see as toolsDir. Without afl-cc it lacks the C programs.
func buildTools(t *testing.T) string {
	dir := filepath.Dir(testenv.Build(t, "./bench"))
	outside := func(tool string) string { return filepath.Join(dir, filepath.Base(tool)) }
	must(t, os.Rename(testenv.Build(t, "./faults/testdata/gotarget"), outside(goProgram)))
	source, err := os.ReadFile(filepath.Join(testenv.Root(), "harness", "testdata", "target.c"))
	must(t, err)
	must(t, os.WriteFile(outside(targetSource), source, 0o644))
	if _, err := exec.LookPath("afl-cc"); err != nil {
		return dir
	}
	for program, flag := range map[string]string{persistentProgram: "-DPERSISTENT=1000000", forkingProgram: "-DDEFERRED"} {
		if out, err := exec.Command("afl-cc", "-w", flag, "-o", outside(program), outside(targetSource)).CombinedOutput(); err != nil {
			t.Fatalf("afl-cc: %v\n%s", err, out)
		}
	}
	return dir
}
