package scratch

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"execbench/harness/internal/proc"
	"execbench/internal/rawsys"
)

const prefix = "execbench-"

// Folder is made when it is first needed: the default benchmark needs none.
type Folder struct {
	// Base is where to make it. Empty means the system's temporary folder.
	Base string
	// Lifeline is for each process that uses the folder to hold. It is nil until that is made.
	Lifeline *os.File
	// made lists the folder, then each missing parent that had to be made for it.
	made    []string
	janitor int
}

// NewDir returns a fresh folder inside this one.
func (f *Folder) NewDir(purpose string) (string, error) {
	if f.made == nil {
		if err := f.create(); err != nil {
			return "", fmt.Errorf("cannot make a temporary folder (--basedir says where): %w", proc.ExplainLimit(err))
		}
	}
	return os.MkdirTemp(f.made[0], purpose+"-")
}

// RunsPrograms reports whether programs in the folder, once made, may be run.
func (f *Folder) RunsPrograms() bool { return allowsExec(f.made[0]) }

func allowsExec(path string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(path, &stat) == nil && stat.Flags&unix.ST_NOEXEC == 0
}

// defaultBase prefers a place where a compiled target can run.
func defaultBase() string {
	cache, _ := os.UserCacheDir()
	for _, base := range []string{os.TempDir(), "/var/tmp", "/dev/shm", cache, "."} {
		if allowsExec(base) && unix.Access(base, unix.W_OK) == nil {
			return base
		}
	}
	return os.TempDir()
}

func (f *Folder) create() error {
	base, err := filepath.Abs(cmp.Or(f.Base, defaultBase()))
	if err != nil {
		return err
	}
	made := []string{filepath.Join(base, prefix+rand.Text()[:12])}
	for ; errors.Is(unix.Access(base, unix.F_OK), unix.ENOENT); base = filepath.Dir(base) {
		made = append(made, base)
	}
	// The janitor comes first, so that the folder is never without one.
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close() //nolint:errcheck // The janitor has its own copy.
	if f.janitor, err = proc.StartSelf(slices.Concat([]string{Role}, made), []string{"GOMAXPROCS=1"}, []uintptr{reader.Fd()}); err != nil {
		return errors.Join(err, writer.Close())
	}
	f.made, f.Lifeline = made, writer
	if err = os.MkdirAll(filepath.Dir(made[0]), 0o777); err == nil {
		err = os.Mkdir(made[0], 0o700)
	}
	if err != nil {
		f.Remove()
	}
	return err
}

// Remove deletes the folder, if it was made, and ends the janitor.
func (f *Folder) Remove() {
	if f.made == nil {
		return
	}
	remove(f.made)
	_ = unix.Kill(f.janitor, unix.SIGKILL)
	rawsys.Reap(f.janitor)
	proc.Forget(f.janitor)
	_ = f.Lifeline.Close()
	f.made, f.Lifeline = nil, nil
}

// remove leaves any parent into which somebody else has put something.
func remove(made []string) {
	_ = os.RemoveAll(made[0])
	for _, parent := range made[1:] {
		_ = unix.Rmdir(parent)
	}
}

// JanitorMain is the whole life of a janitor process.
func JanitorMain(made []string) {
	proc.SetName("janitor") // Not "bench...", so that it survives a pkill of that.
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	if len(made) > 0 && strings.HasPrefix(filepath.Base(made[0]), prefix) {
		_, _ = io.Copy(io.Discard, os.Stdin)
		remove(made)
	}
	os.Exit(0)
}
