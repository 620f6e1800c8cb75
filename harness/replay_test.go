//go:build linux

package harness

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"execbench/internal/testenv"
)

// replayFiles replays a folder of inputs, and returns the results by file name.
func replayFiles(t *testing.T, plan ReplayPlan, files map[string]string) map[string]Replayed {
	t.Helper()
	if plan.Inputs == nil {
		plan.Inputs = []string{t.TempDir()}
	}
	for name, content := range files {
		writeFile(t, filepath.Join(plan.Inputs[0], name), content)
	}
	byName := map[string]Replayed{}
	if err := Replay(t.Context(), plan, func(r Replayed) { byName[filepath.Base(r.Path)] = r }); err != nil {
		t.Fatal(err)
	}
	return byName
}

func TestReplayShowsTheSanitizersReport(t *testing.T) {
	t.Setenv("DO", "overflow")
	for name, plan := range map[string]ReplayPlan{
		"persistent":     {Target: compile(t, "afl-cc", "target.c", "-fsanitize=address", persistent)},
		"no fork server": {Target: compile(t, "clang", "target.c", "-fsanitize=address")},
		"from a file":    {Target: compile(t, "clang", "target.c", "-fsanitize=address"), TargetOptions: TargetOptions{TargetArgs: []string{"@@"}}},
	} {
		got := replayFiles(t, plan, map[string]string{"--bad $(x)": "\x00eed", "good": "seed", "empty": ""})
		bad := got["--bad $(x)"]
		if bad.Verdict != Crashed || bad.Flaky() || !strings.Contains(bad.Detail, "SIGABRT") || !strings.Contains(bad.Report, "heap-buffer-overflow") ||
			got["good"].Verdict != Passed || got["empty"].Verdict != Passed {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestReplayTellsPanicsAndHangsApart(t *testing.T) {
	plan := ReplayPlan{Target: testenv.Build(t, "./harness/testdata/gotarget"), TargetOptions: TargetOptions{ExecTimeout: 500 * time.Millisecond}}
	got := replayFiles(t, plan, map[string]string{"panic": "\x00eed", "hang": "see\x00", "crash-by-name-only": "seed"})
	if got["panic"].Verdict != Crashed || !strings.Contains(got["panic"].Report, "panic: first bug") ||
		got["hang"].Verdict != Hung || got["crash-by-name-only"].Verdict != Passed {
		t.Errorf("%+v", got)
	}
}

func TestReplayMarksAFailureThatDoesNotRepeat(t *testing.T) {
	t.Setenv("DO", "flaky")
	t.Setenv("FLAG", writeFile(t, filepath.Join(t.TempDir(), "flag"), ""))
	got := replayFiles(t, ReplayPlan{Target: compile(t, "afl-cc", "target.c")}, map[string]string{"once": "seed"})["once"]
	if got.Verdict != Crashed || !got.Flaky() || got.Failures != 1 || got.Attempts != 3 {
		t.Errorf("%+v", got)
	}
}

func TestReplayRunsOnlyRegularFilesWithinTheLimit(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("largest", filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"largest": strings.Repeat("x", 1<<20), "huge": strings.Repeat("x", 1<<20+1)}
	for follow, link := range map[bool]Verdict{false: Refused, true: Passed} {
		got := replayFiles(t, ReplayPlan{Target: "json-decode", Inputs: []string{dir}, FollowLinks: follow}, files)
		for name, want := range map[string]Verdict{"largest": Passed, "huge": Refused, "pipe": Refused, "link": link} {
			if got[name].Verdict != want {
				t.Errorf("following links %v, %s: %+v", follow, name, got[name])
			}
		}
	}
}
