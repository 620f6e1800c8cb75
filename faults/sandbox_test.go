//go:build linux

package faults

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"execbench/internal/testenv"
)

// A sandbox's places. Their names have spaces, so that every trial tries those.
const (
	toolsDir    = "/tmp/the tools"
	tempDir     = "/tmp/temp files"
	workDir     = "/tmp/my results"
	resultsFile = workDir + "/benchmark-results.jsonl"
	tableFile   = workDir + "/COMPARISON.md"
	// What is in privateDir is the trial's own, and never a leftover.
	privateDir  = "/tmp/of the trial"
	seedsDir    = privateDir + "/my seeds"
	findingsDir = privateDir + "/my findings"
	counterFile = privateDir + "/counter"
)

// tempRoots are the places where a program may put a temporary file. A sandbox has its own.
var tempRoots = []string{"/tmp", "/var/tmp", "/dev/shm"}

const (
	// envSandbox marks the test binary inside a sandbox.
	envSandbox    = "EXECBENCH_SANDBOX"
	outcomePrefix = "outcome: "
)

// sandbox is a trial's view of its namespaces, and says how bench is to be started there.
type sandbox struct {
	*testing.T
	setup
	// wrapper is a command that runs bench, and env is added to a bare environment.
	wrapper, env []string
	// onThread, unless nil, prepares the thread from which bench is started.
	onThread func() error
	// stdout, unless nil, replaces the file that is read for bench's output.
	stdout *os.File
	// planned is the number of runs of a whole measurement.
	planned int
}

func inSandbox() bool { return os.Getenv(envSandbox) != "" && os.Getpid() == 1 }

func namespaces() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWIPC, Pdeathsig: unix.SIGKILL}
	if os.Getuid() != 0 {
		attributes.Cloneflags |= unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	return attributes
}

func requireNamespaces(t *testing.T) {
	probe := exec.Command(testenv.Program(t, "unshare"), "--mount-proc", "true")
	probe.SysProcAttr = namespaces()
	if out, err := probe.CombinedOutput(); err != nil {
		testenv.Missing(t, "needs PID, mount and IPC namespaces: %v %s", err, out)
	}
}

// runInSandbox has a copy of the test binary run this very test.
func runInSandbox(t *testing.T, tools string) outcome {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	cmd := exec.Command("/proc/self/exe", "-test.v", "-test.run="+pattern, fmt.Sprint("-full=", *full), fmt.Sprint("-seed=", *seed))
	cmd.Dir, cmd.Env, cmd.SysProcAttr = tools, append(os.Environ(), envSandbox+"=1"), namespaces()
	out, err := cmd.CombinedOutput()
	_, result, found := strings.Cut(string(out), "\n"+outcomePrefix)
	report := regexp.MustCompile(`(?m)^ *(===|---|PASS|FAIL).*\n`).ReplaceAll(out, nil)
	switch {
	case err == nil && strings.Contains(string(out), "--- SKIP"):
		t.Skipf("%s", report)
	case err != nil || !found:
		t.Fatalf("%v with -seed %d:\n%s", err, *seed, report)
	}
	result, _, _ = strings.Cut(result, "\n")
	t.Logf("%s", bytes.TrimSpace(report))
	return outcome(result)
}

// enterSandbox furnishes the namespaces. The current folder holds the tools.
func enterSandbox(t *testing.T, s setup) *sandbox {
	if s.underAFL() || s.ownTarget() && s.target != goProgram {
		testenv.Program(t, "afl-cc")
	}
	b := &sandbox{T: t, setup: s, planned: 1}
	b.mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, "")
	b.mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	for _, dir := range tempRoots {
		b.mountEmpty(dir, 0, "")
	}
	unix.Umask(0)
	for _, dir := range []string{toolsDir, tempDir, workDir, seedsDir, findingsDir} {
		must(t, os.MkdirAll(dir, 0o777))
	}
	b.mount(".", toolsDir, "", unix.MS_BIND, "")
	b.write(filepath.Join(seedsDir, "seed"), "seed")
	b.write(counterFile, string(make([]byte, 16)))
	// Under nohup or in a shell's background, bench would inherit these as ignored.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT)
	return b
}

func (b *sandbox) mount(source, target, kind string, flags uintptr, options string) {
	b.Helper()
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		b.Fatalf("mounting %s: %v", target, err)
	}
}

func (b *sandbox) mountEmpty(dir string, flags uintptr, options string) {
	b.Helper()
	b.mount("tmpfs", dir, "tmpfs", flags, options)
}

func (b *sandbox) write(path, content string) {
	b.Helper()
	must(b.T, os.WriteFile(path, []byte(content), 0o666))
}

// wrap has bench started through a program.
func (b *sandbox) wrap(program string, args ...string) {
	b.wrapper = append(append(b.wrapper, testenv.Program(b.T, program)), args...)
}
