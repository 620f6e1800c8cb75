//go:build linux

package harness

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"execbench/internal/machine"
	"execbench/internal/testenv"
	"execbench/internal/uniform"
	"execbench/results"
)

func aflPlan(t *testing.T) Plan {
	testenv.Program(t, "afl-fuzz")
	return Plan{Engine: "afl++", Duration: time.Second}
}

func TestAFLRunsTheScriptsWorkload(t *testing.T) {
	plan := aflPlan(t)
	plan.Targets, plan.BaseDir = []string{"test-instr", "test-instr-persist-shmem"}, filepath.Join(t.TempDir(), "a", "new base")
	record, err := tryPlan(t, plan, Observer{})
	if err != nil {
		t.Fatal(err)
	}
	for i, s := range record.Scores() {
		if s.Workload != results.WorkloadAFLScript || s.Handoff != []string{"fork", "signal"}[i] || math.Abs(s.Runs[0].Seconds-1.3) > 0.7 {
			t.Errorf("%+v", s.Measurement)
		}
	}
	c := record.Config
	if !strings.HasPrefix(c.AFLVersion, "++") || !strings.Contains(c.Compiler, "clang version") || !strings.Contains(c.TargetArch, "linux-gnu") || c.AFLSync == "" || c.AFLDeterministic == "" {
		t.Errorf("%+v", c)
	}
	if _, err := os.Stat(filepath.Dir(plan.BaseDir)); err == nil {
		t.Error("the base folder that bench made is still there")
	}
}

func TestAFLStopsAfterOneRound(t *testing.T) {
	plan := ownPlan(t, compile(t, "afl-cc", "target.c", persistent))
	plan.Engine = "afl++"
	counters := countExecs(t)
	s := score(t, plan)
	if counted, _ := counters(); counted != s.ExecsTotal+1 || !strings.HasSuffix(s.Workload, "-one-round") {
		t.Errorf("the target counted %d, with the probe, in %+v", counted, s.Measurement)
	}
}

func TestMoreAFLInstancesThanCPUsAreInflated(t *testing.T) {
	plan := aflPlan(t)
	plan.Modes, plan.Fuzzers, plan.CPUs = []string{"multicore"}, 2, machine.Host().Placement[:1]
	if s := score(t, plan); !s.HasWarning(results.WarnInflated) {
		t.Errorf("%+v", s.Measurement)
	}
}

func TestSecondaryAFLInstancesWaitForTheMainOne(t *testing.T) {
	plan := aflPlan(t)
	plan.Modes, plan.Fuzzers = []string{"multicore"}, 2
	wrapAFLFuzz(t, testenv.Program(t, "afl-fuzz"), `case $5 in -M) sleep 0.2;; *) test -e "$4/0/is_main_node" || exit 9;; esac; exec %q "$@"`)
	if _, err := tryPlan(t, plan, Observer{}); err != nil {
		t.Error(err)
	}
}

// wrapAFLFuzz has bench run a shell script in which %q is the real afl-fuzz.
func wrapAFLFuzz(t *testing.T, real, script string) {
	dir := t.TempDir()
	t.Setenv("AFL_PATH", dir)
	writeFile(t, filepath.Join(dir, "afl-fuzz"), "#!/bin/sh\n"+fmt.Sprintf(script, real)+"\n")
}

func TestAFailedAFLIsNeverScored(t *testing.T) {
	plan := aflPlan(t)
	plan.Targets, plan.Duration = []string{"json-decode"}, 20*time.Second
	real := testenv.Program(t, "afl-fuzz")
	for wrapper, message := range map[string][]string{
		`exec %q -t nonsense "$@"`:                       {"exited with status 1", "Bad syntax used for -t"},
		`(sleep 1; kill $$) & exec %q "$@"`:              {"afl-fuzz", "aborted by user"},
		`(sleep 1; kill -KILL $$) & exec %q "$@"`:        {"killed by SIGKILL"},
		`(sleep 1; kill -STOP $$) & exec %q "$@"`:        {"stopped by SIGSTOP"},
		`exec %q -E 100 $(echo "$@" | sed 's/-V 20 //')`: {"ended early"},
	} {
		wrapAFLFuzz(t, real, wrapper)
		wantError(t, plan, message...)
	}
}

func TestAMissingAFLSaysHowToInstallIt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("AFL_PATH", "")
	wantError(t, Plan{Engine: "afl++"}, "apt install afl++")
}

func TestAFLFuzzFindsEveryPathOfOurTargets(t *testing.T) {
	aflFuzz, bench := testenv.Program(t, "afl-fuzz"), testenv.Build(t, "./bench")
	for _, name := range []string{"test-instr-persist-shmem", "test-instr"} {
		seeds, out := ownPlan(t, "").Seeds, t.TempDir()
		cmd := exec.Command(aflFuzz, "-i", seeds, "-o", out, "-s", "1", "-E", "2000", "--", bench, "target", name)
		cmd.Env = append(os.Environ(), "AFL_NO_UI=1", "AFL_NO_AFFINITY=1", "AFL_SKIP_CPUFREQ=1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1")
		log, err := cmd.CombinedOutput()
		if err != nil || strings.Contains(string(log), "SHARED MEMORY FUZZING") != (name != "test-instr") {
			t.Fatalf("%s: %v\n%s", name, err, log)
		}
		paths := map[string]bool{}
		queue, _ := filepath.Glob(filepath.Join(out, "default", "queue", "id*"))
		for _, path := range queue {
			input, _ := os.ReadFile(path)
			coverage := make([]byte, uniform.MapSize)
			uniform.Run(input, coverage)
			paths[string(coverage)] = true
		}
		if len(paths) != uniform.Paths || len(queue) != uniform.Paths {
			t.Errorf("%s: %d inputs on %d paths", name, len(queue), len(paths))
		}
	}
}

func TestAFLFuzzFindsAGoFunctionsPanics(t *testing.T) {
	plan := ownPlan(t, testenv.Build(t, "./examples/gotarget"))
	testenv.Program(t, "afl-fuzz")
	writeFile(t, filepath.Join(plan.Seeds, "seed"), "a=#")
	plan.Engine, plan.Findings = "afl++", t.TempDir()
	if s := score(t, plan); *s.Crashes == 0 || len(fileNames(t, plan.Findings)) == 0 || !s.HasWarning(results.WarnRestarts) {
		t.Errorf("%d crashes, findings %v, warnings %v", *s.Crashes, fileNames(t, plan.Findings), s.Warnings)
	}
}
