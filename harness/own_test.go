//go:build linux

package harness

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"execbench/harness/internal/inputs"
	"execbench/internal/testenv"
	"execbench/results"
)

// Besides the window's execs, a target sees one probe, one first exec and a short warm-up.
func checkCount(t *testing.T, s results.Score, counted int64) {
	t.Helper()
	if outside := counted - s.ExecsTotal; outside < 2 || outside > s.ExecsTotal {
		t.Errorf("bench counted %d execs, and the target %d", s.ExecsTotal, counted)
	}
}

func TestEveryKindOfForkServerIsDriven(t *testing.T) {
	for name, c := range map[string]struct {
		flag, behaviour, handoff string
		args                     []string
		passes                   int
	}{
		"persistent":          {persistent, "", "signal", nil, 40},
		"short-lived":         {"-DPERSISTENT=7", "", "signal", nil, 10},
		"persistent for once": {"-DPERSISTENT=1", "", "fork", nil, 3},
		"deferred":            {"-DDEFERRED", "", "fork", nil, 3},
		"stdin":               {"-O1", "", "fork", nil, 3},
		"file":                {"-O1", "", "fork", []string{"@@"}, 3},
		"removes its file":    {"-O1", "remove-input", "fork", []string{"@@"}, 3},
		"chatty":              {persistent, "chatter", "signal", nil, 2},
	} {
		t.Run(name, func(t *testing.T) {
			counters := countExecs(t)
			t.Setenv("DO", c.behaviour)
			plan := ownPlan(t, compile(t, "afl-cc", "target.c", c.flag), c.args...)
			plan.Passes = c.passes
			s := score(t, plan)
			counted, ofWrongLength := counters()
			checkCount(t, s, counted)
			if s.Handoff != c.handoff || ofWrongLength != 0 || *s.Edges < 3 || *s.Crashes+*s.Hangs != 0 {
				t.Errorf("%d inputs of the wrong length, %d edges, %d crashes in %+v", ofWrongLength, *s.Edges, *s.Crashes, s.Measurement)
			}
		})
	}
}

func TestTheNewHandshake(t *testing.T) {
	peer := compile(t, "cc", "peer.c")
	t.Setenv("AFL_CHILD_SYNC_SHM", "64")
	for mapSize, passes := range map[string]int{"100": 40, "65536": 20, "9000000": 1} {
		counters := countExecs(t)
		plan := ownPlan(t, peer, mapSize)
		plan.Passes = passes
		s := score(t, plan)
		counted, _ := counters()
		if checkCount(t, s, counted); *s.Edges != 3 || *s.Crashes != 0 || s.Handoff != "signal" {
			t.Errorf("map of %s: %d edges, %d crashes, handoff %s", mapSize, *s.Edges, *s.Crashes, s.Handoff)
		}
	}
	t.Setenv("AFL_FORKSRV_INIT_TMOUT", "500")
	for fault, message := range map[string]string{
		"nonsense": "talks nonsense", "error": "cannot attach", "silent": "did not finish the fork server's handshake", "bad-pid": "1 is not the pid",
	} {
		wantError(t, ownPlan(t, peer, "64", fault), message, "peer is up")
	}
}

func TestAnOfferedDictionaryIsRead(t *testing.T) {
	// The LTO build offers the strings that the target compares with.
	s := score(t, ownPlan(t, compile(t, "afl-clang-lto", "target.c", persistent)))
	if *s.Edges < 3 {
		t.Errorf("%d edges", *s.Edges)
	}
}

func TestUnusableTargetsAreNamedWithTheCause(t *testing.T) {
	dir := t.TempDir()
	deferred := compile(t, "afl-cc", "target.c", "-DDEFERRED")
	program, err := os.ReadFile(deferred)
	if err != nil {
		t.Fatal(err)
	}
	program[18], program[19] = 2, 0 // The ELF header's machine: SPARC.
	wantError(t, ownPlan(t, writeFile(t, filepath.Join(dir, "foreign"), string(program))), "another architecture: sparc")
	wantError(t, ownPlan(t, filepath.Join(dir, "missing")), "does not exist")
	wantError(t, ownPlan(t, dir), "not a regular file")
	wantError(t, ownPlan(t, writeFile(t, filepath.Join(dir, "text"), "text")), "not a Linux program")
	wantError(t, ownPlan(t, compile(t, "cc", "target.c")), "not instrumented")
	wantError(t, ownPlan(t, writeFile(t, filepath.Join(dir, "broken.c"), "int main( {")), "cannot build", "error:")
	wantError(t, Plan{Targets: []string{deferred}, Seeds: t.TempDir()}, "no seeds in")
	t.Setenv("DO", "die-at-start")
	wantError(t, ownPlan(t, deferred), "exited with status 7 at start-up", "no config file")
	t.Setenv("DO", "crash-always")
	wantError(t, ownPlan(t, deferred), "crashes on every seed", "SIGABRT", "nothing works")
}

func TestTheWorkloadNamesTheProgramAndTheSeeds(t *testing.T) {
	testenv.Program(t, "afl-cc")
	const harness = "#include <stddef.h>\n// No main() here.\nint LLVMFuzzerTestOneInput(const char *d, size_t n) { return n && d[0] == 1 && d[1] ? puts(__FILE__) * 0 : 0; }"
	workload := func(source, seedName, seed string) string {
		plan := Plan{Targets: []string{writeFile(t, filepath.Join(t.TempDir(), "h.c"), source)}, Seeds: t.TempDir()}
		writeFile(t, filepath.Join(plan.Seeds, seedName), seed)
		s := score(t, plan)
		if s.Series.Target != "h" || s.Handoff != "signal" || !strings.Contains(s.Record.Config.Compiler, "clang") {
			t.Errorf("%v, built by %s", s.Series, s.Record.Config.Compiler)
		}
		return s.Workload
	}
	source := "#include <stdio.h>\n" + harness
	first := workload(source, "a", "xy")
	if moved := workload(source, "b", "xy"); moved != first {
		t.Errorf("moving the files made %s into %s", first, moved)
	}
	if workload(source, "a", "xz") == first || workload(strings.Replace(source, "== 1", "== 2", 1), "a", "xy") == first {
		t.Errorf("another seed or program is still %s", first)
	}
}

func TestFindingsAreCountedAndKeptOncePerCoverage(t *testing.T) {
	for name, c := range map[string]struct {
		flags          []string
		crashes, hangs int
	}{
		"crash":     {[]string{persistent}, 2, 0},
		"kill-self": {[]string{persistent}, 1, 0},
		"hang":      {[]string{persistent}, 0, 1},
		"overflow":  {[]string{"-fsanitize=address"}, 1, 0},
		"exit-23":   {[]string{"-fsanitize=address", persistent}, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("DO", name)
			program := compile(t, "afl-cc", "target.c", append(c.flags, "-O0")...)
			plan := ownPlan(t, program)
			if c.hangs > 0 {
				plan.ExecTimeout = 100 * time.Millisecond
				writeFile(t, filepath.Join(plan.Seeds, "seed"), "se")
			}
			s := score(t, plan)
			if *s.Crashes < int64(c.crashes) || *s.Hangs < int64(c.hangs) || c.hangs > 0 && !s.HasWarning(results.WarnRestarts) {
				t.Errorf("%d crashes and %d hangs in %+v", *s.Crashes, *s.Hangs, s.Measurement)
			}
			names := fileNames(t, program+"_inputs")
			crashes := 0
			for _, name := range names {
				input, _ := os.ReadFile(filepath.Join(program+"_inputs", name))
				if !strings.HasSuffix(name, "-"+inputs.Hash(input)) || !slices.Contains(input[:2], 0) {
					t.Errorf("%s holds %q", name, input)
				}
				crashes += strings.Count(name, "crash-")
			}
			// The target has one branch before its faults, so each can have two coverages.
			if hangs := len(names) - crashes; crashes < c.crashes || crashes > 2*c.crashes || hangs < c.hangs || hangs > 2*c.hangs {
				t.Errorf("findings %v", names)
			}
			if name == "crash" {
				writeFile(t, filepath.Join(plan.Seeds, "seed"), "some")
				if score(t, plan); !slices.Equal(fileNames(t, program+"_inputs"), names) {
					t.Errorf("other inputs of the same coverage were added to %v", names)
				}
			}
		})
	}
}

func TestAnExitCodeIsNoCrashWithoutASanitizer(t *testing.T) {
	t.Setenv("DO", "exit-23")
	if s := score(t, ownPlan(t, compile(t, "afl-cc", "target.c", persistent))); *s.Crashes != 0 {
		t.Errorf("%d crashes", *s.Crashes)
	}
}

func TestRestartsThatDominateAreFlagged(t *testing.T) {
	t.Setenv("DO", "crash-often")
	if s := score(t, ownPlan(t, compile(t, "afl-cc", "target.c", persistent))); *s.Crashes != s.ExecsTotal-1 || !s.HasWarning(results.WarnRestarts) {
		t.Errorf("%d crashes in %+v", *s.Crashes, s.Measurement)
	}
}

func TestStopOnCrashSavesTheFindingAndNoScore(t *testing.T) {
	t.Setenv("DO", "crash")
	program := compile(t, "afl-cc", "target.c", persistent)
	for _, engine := range []string{"builtin", "afl++"} {
		plan := ownPlan(t, program)
		plan.Engine, plan.StopOnCrash, plan.Duration, plan.Findings = engine, true, time.Minute, filepath.Join(t.TempDir(), "new")
		var saved []string
		record, err := tryPlan(t, plan, Observer{Finding: func(_, path string) { saved = append(saved, path) }})
		if record != nil || !errors.Is(err, ErrFinding) || len(saved) == 0 || len(saved) != len(fileNames(t, plan.Findings)) {
			t.Errorf("%s: %v, %v, saved %v", engine, record, err, saved)
		}
	}
}

func TestAGoFunctionIsATargetUnderEveryHandoff(t *testing.T) {
	program := testenv.Build(t, "./harness/testdata/gotarget")
	var first results.Score
	for _, handoff := range []string{"futex", "signal", "batch"} {
		plan := ownPlan(t, program)
		plan.Handoff, plan.Findings, plan.ExecTimeout = handoff, t.TempDir(), 500*time.Millisecond
		s := score(t, plan)
		if first.Measurement == nil {
			first = s
		}
		if *s.Crashes != 3 || *s.Hangs != 1 || s.Events["any"] != s.ExecsTotal || s.ExecsTotal != first.ExecsTotal ||
			s.Events["odd"] != first.Events["odd"] || s.Events["odd"] == 0 {
			t.Errorf("%s: %d crashes, %d hangs in %+v", handoff, *s.Crashes, *s.Hangs, s.Measurement)
		}
		var want []string
		for input, kind := range map[string]string{"\x00eed": "crash-", "s\x00ed": "crash-", "se\x00d": "crash-", "see\x00": "hang-"} {
			want = append(want, kind+inputs.Hash([]byte(input)))
		}
		if slices.Sort(want); !slices.Equal(fileNames(t, plan.Findings), want) {
			t.Errorf("%s: findings %v, want %v", handoff, fileNames(t, plan.Findings), want)
		}
	}
}
