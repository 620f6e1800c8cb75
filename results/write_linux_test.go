package results_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"execbench/results"
	"execbench/results/internal/fixture"
)

// A limit on file size cuts a write short as a full disk does.
func TestShortWriteLeavesNoTornLine(t *testing.T) {
	dir := t.TempDir()
	existing, fresh := filepath.Join(dir, "existing"), filepath.Join(dir, "fresh")
	fixture.WriteFile(t, existing, aflLine)
	record := fixture.Spec{Single: 100, Multi: 800}.Record()
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(len(aflLine)) + 100, Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	errExisting, errFresh := results.Append(existing, record), results.Append(fresh, record)
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	if !errors.Is(errExisting, syscall.EFBIG) || fixture.ReadFile(t, existing) != aflLine {
		t.Errorf("error %v, content %q", errExisting, fixture.ReadFile(t, existing))
	}
	if _, err := os.Stat(fresh); errFresh == nil || err == nil {
		t.Errorf("error %v; the new file must be gone", errFresh)
	}
}
