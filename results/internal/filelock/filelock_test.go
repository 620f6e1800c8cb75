package filelock

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestWaitEndsAtItsDeadline(t *testing.T) {
	dir := t.TempDir()
	unlock, err := Lock(filepath.Join(dir, "a.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	// Files in one folder share a table, and so a lock.
	other := filepath.Join(dir, "b.jsonl")
	if _, err := lockWithin(other, 20*time.Millisecond); err == nil || !strings.Contains(err.Error(), "locked for 20ms") {
		t.Fatalf("second lock: %v", err)
	}
	unlock()
	if unlock, err = lockWithin(other, 0); err != nil {
		t.Fatal(err)
	}
	unlock()
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("left behind: %v", entries)
	}
}
