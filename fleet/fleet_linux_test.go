// Package fleet_test runs the playbook and the Slurm script against real daemons, which
// it starts itself on loopback with a private configuration.
package fleet_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"execbench/internal/testenv"
	"execbench/results"
)

const (
	quickFlags = "--duration 200ms --runs 1 --mode singlecore"
	// awkwardLabel must arrive as it is, through every shell on the way.
	awkwardLabel = "rack 1's $HOME; `id`"
)

// site is the folder of someone who measures a fleet, with a built bench in dist.
type site struct {
	*testing.T
	dir string
	env []string
}

func newSite(t *testing.T) *site {
	if testing.Short() {
		t.Skip("starts daemons")
	}
	if os.Geteuid() != 0 {
		testenv.Missing(t, "needs root, to give the daemons namespaces of their own")
	}
	s := &site{T: t, dir: filepath.Join(t.TempDir(), "my site")}
	s.env = append(os.Environ(), "PWD="+s.dir, "LC_ALL=C.UTF-8")
	s.check(os.MkdirAll(s.path("dist"), 0o755))
	s.check(os.Rename(testenv.Build(t, "./bench"), s.path("dist/bench-linux-"+runtime.GOARCH)))
	return s
}

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

func (s *site) write(path, format string, args ...any) {
	s.Helper()
	s.check(os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600))
}

// run waits for a program and returns all that it printed, once its exit code is as wanted.
func (s *site) run(code int, program string, args ...string) string {
	s.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, testenv.Program(s, program), args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = s.dir, s.env, 5*time.Second
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		s.Fatalf("%s: %v, want exit code %d\n%s", program, err, code, out)
	}
	return string(out)
}

// daemon runs a program until the test ends, with its own /run and the host name localhost.
func (s *site) daemon(program string, args ...string) {
	s.Helper()
	const isolate = `mount -t tmpfs tmpfs /run && mkdir /run/sshd && hostname localhost && exec "$@"`
	cmd := exec.Command(testenv.Program(s, "unshare"),
		append([]string{"--mount", "--uts", "sh", "-c", isolate, "sh", testenv.Program(s, program)}, args...)...)
	var log bytes.Buffer
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = s.env, &log, &log, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	s.check(cmd.Start())
	s.Cleanup(func() {
		overdue := time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() })
		defer overdue.Stop()
		err := errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait())
		if s.Failed() {
			s.Logf("%s: %v\n%s", program, err, &log)
		}
	})
}

func (s *site) await(what string, ready func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !ready(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

// closedPorts returns different loopback ports on which nothing listens.
func (s *site) closedPorts(n int) []int {
	var ports []int
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		s.check(err)
		defer func() { s.check(listener.Close()) }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

func (s *site) awaitPort(port int) {
	s.Helper()
	address := fmt.Sprint("127.0.0.1:", port)
	s.await(address, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

// expectStored compares the label and price of each record in the results file.
func (s *site) expectStored(want ...string) {
	s.Helper()
	records, err := results.Load(nil, s.path("benchmark-results.jsonl"))
	s.check(err)
	var got []string
	for _, record := range records {
		entry := record.Config.Label
		if price := record.Config.PriceUSDPerHour; price != nil {
			entry += fmt.Sprint(" at ", *price)
		}
		got = append(got, entry)
		if m := record.Targets[results.TargetPersistent][results.Singlecore]; m == nil || m.ExecsTotal == 0 || len(m.Runs) != 1 {
			s.Errorf("%s was not measured as asked: %+v", entry, m)
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("stored records (-want +got):\n%s", diff)
	}
}

func (s *site) expectText(out string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(out, part) {
			s.Errorf("no %q in:\n%s", part, out)
		}
	}
}

func shipped(name string) string { return filepath.Join(testenv.Root(), "fleet", name) }
