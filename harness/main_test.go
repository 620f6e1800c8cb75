//go:build linux

package harness

import (
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"execbench/internal/testenv"
	"execbench/results"
)

func TestMain(m *testing.M) {
	Init()
	os.Exit(m.Run())
}

// tryPlan measures one singlecore run of one pass, unless the plan says otherwise.
func tryPlan(t *testing.T, plan Plan, observer Observer) (*results.Record, error) {
	t.Helper()
	if plan.Modes == nil {
		plan.Modes = []string{results.Singlecore}
	}
	if plan.Duration == 0 && plan.Passes == 0 {
		plan.Passes = 1
	}
	plan.Runs = max(plan.Runs, 1)
	session, err := Open(t.Context(), plan, observer)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return session.Measure(t.Context())
}

func score(t *testing.T, plan Plan) results.Score {
	t.Helper()
	record, err := tryPlan(t, plan, Observer{})
	if err != nil {
		t.Fatal(err)
	}
	return record.Scores()[0]
}

func wantError(t *testing.T, plan Plan, parts ...string) {
	t.Helper()
	record, err := tryPlan(t, plan, Observer{})
	if record != nil || err == nil {
		t.Fatalf("got the record %v and the error %v; want an error alone", record, err)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("no %q in the error: %v", part, err)
		}
	}
}

func compile(t *testing.T, compiler, source string, flags ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "a target")
	args := append([]string{"-w", "-o", program, filepath.Join("testdata", source)}, flags...)
	if out, err := exec.Command(testenv.Program(t, compiler), args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", compiler, err, out)
	}
	return program
}

const persistent = "-DPERSISTENT=1000000"

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

// ownPlan runs a program on the seed "seed".
func ownPlan(t *testing.T, program string, args ...string) Plan {
	t.Helper()
	seeds := t.TempDir()
	writeFile(t, filepath.Join(seeds, "seed"), "seed")
	return Plan{Targets: []string{program}, Seeds: seeds, TargetOptions: TargetOptions{TargetArgs: args}}
}

// countExecs returns a function that reads the counters of the test targets.
func countExecs(t *testing.T) func() (execs, ofWrongLength int64) {
	path := writeFile(t, filepath.Join(t.TempDir(), "counter"), string(make([]byte, 16)))
	t.Setenv("COUNTER", path)
	return func() (int64, int64) {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return int64(binary.NativeEndian.Uint64(data)), int64(binary.NativeEndian.Uint64(data[8:]))
	}
}

func fileNames(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
