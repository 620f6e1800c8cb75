package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}

func expect(t *testing.T, path, content string, filesBeside int) {
	t.Helper()
	got, err := os.ReadFile(path)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if string(got) != content || len(entries) != filesBeside+1 {
		t.Errorf("content %q (%v), folder %v", got, err, entries)
	}
}

func TestFollowsLinkAndKeepsMode(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	if err := errors.Join(os.Symlink("target", link), Write(link, text("old")), os.Chmod(target, 0o640), Write(link, text("new"))); err != nil {
		t.Fatal(err)
	}
	expect(t, target, "new", 1)
	if info, err := os.Stat(target); err != nil || info.Mode() != 0o640 {
		t.Error(info, err)
	}
}

func TestUnfinishedWriteChangesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := errors.Join(Probe(path), Write(path, text("old"))); err != nil {
		t.Fatal(err)
	}
	filesDuring := 1
	if unnamed := openUnnamed(path); unnamed != nil {
		_, filesDuring = unnamed.Close(), 0
	}
	cause := errors.New("stop")
	err := Write(path, func(w io.Writer) error {
		err := text(strings.Repeat("x", 1<<20))(w)
		expect(t, path, "old", filesDuring) // what SIGKILL would leave
		return errors.Join(err, cause)
	})
	if !errors.Is(err, cause) {
		t.Error(err)
	}
	expect(t, path, "old", 0)
}

func TestPipeIsWrittenTo(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(Write(procPath(w), text("through")), w.Close()); err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(r); string(got) != "through" {
		t.Errorf("%q, %v", got, err)
	}
}

func TestErrorNamesTheUsersPath(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "file")
	if err := Write(path, text("")); err == nil || err.Error() != "cannot write "+path+": no such file or directory" {
		t.Error(err)
	}
}
