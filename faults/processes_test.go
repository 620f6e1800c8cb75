//go:build linux

package faults

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// process is a line of the sandbox's process table. The harness's own reader is not used, as it is under test.
type process struct {
	pid, parent int
	name, state string
	// started is on the boot clock, rounded down.
	started time.Duration
}

func (p process) String() string { return fmt.Sprintf("%s (pid %d, state %s)", p.name, p.pid, p.state) }

func sinceBoot() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now)
	return time.Duration(now.Nano())
}

func procFile(pid int, name string) []byte {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name))
	return text
}

func lookup(pid int) (process, bool) {
	text := procFile(pid, "stat")
	nameEnd := bytes.LastIndexByte(text, ')')
	if nameEnd < 0 {
		return process{}, false
	}
	fields := strings.Fields(string(text[nameEnd+1:]))
	p := process{pid: pid, name: string(text[bytes.IndexByte(text, '(')+1 : nameEnd]), state: fields[0]}
	p.parent, _ = strconv.Atoi(fields[1])
	ticks, _ := strconv.Atoi(fields[19])
	p.started = time.Duration(ticks) * 10 * time.Millisecond
	return p, p.state != "Z" && p.state != "X"
}

// processes lists all that are alive in the sandbox, besides the test.
func processes() (all []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != os.Getpid() {
			if p, alive := lookup(pid); alive {
				all = append(all, p)
			}
		}
	}
	return all
}

// role is the part that a process has in a run.
type role string

const (
	worker     role = "a worker"
	aflFuzz    role = "afl-fuzz"
	forkServer role = "a fork server"
	child      role = "a child"
)

// chain lists the roles from a worker down. The built-in targets have a fork server in two processes.
func (s setup) chain() []role {
	switch {
	case s.underAFL():
		return []role{worker, aflFuzz, forkServer, child}
	case s.ownTarget():
		return []role{worker, forkServer, child}
	}
	return []role{worker, forkServer, forkServer, child}
}

// member is a process of a run, with the worker that it is below.
type member struct {
	process
	worker process
}

// members lists the processes that have a role now.
func (r *bench) members(wanted role) (found []member) {
	all := processes()
	var level []member
	for _, p := range all {
		if p.parent == r.pid && bytes.Contains(procFile(p.pid, "cmdline"), []byte("__worker")) {
			level = append(level, member{p, p})
		}
	}
	for _, role := range r.chain() {
		if role == wanted {
			found = append(found, level...)
		}
		var below []member
		for _, p := range all {
			if i := slices.IndexFunc(level, func(m member) bool { return m.pid == p.parent }); i >= 0 {
				below = append(below, member{p, level[i].worker})
			}
		}
		level = below
	}
	return found
}

// awaitFuzzing returns once a run has a fork server.
func (r *bench) awaitFuzzing() {
	r.Helper()
	r.reach("a run", func() bool { return r.prepared() && len(r.members(forkServer)) > 0 })
}
