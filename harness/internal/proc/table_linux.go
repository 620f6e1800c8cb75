package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// tick is the unit of times in /proc, on every architecture that Go supports.
const tick = 10 * time.Millisecond

// Info is a line of the process table.
type Info struct {
	PID, Parent, Group int
	// Stopped says that a signal or a debugger holds the process.
	Stopped bool
	// Reaped is the CPU time of the children that it has waited for.
	Reaped time.Duration
	// Started counts from boot.
	Started time.Duration
}

// Lookup describes one process.
func Lookup(pid int) (Info, bool) {
	text, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return Info{}, false
	}
	return parseStat(pid, text)
}

func parseStat(pid int, text []byte) (Info, bool) {
	// The name before the fields may hold anything, parentheses too.
	fields := strings.Fields(string(text[bytes.LastIndexByte(text, ')')+1:]))
	const state, parent, group, reapedUser, reapedSystem, started = 0, 1, 2, 13, 14, 19
	if len(fields) <= started {
		return Info{}, false
	}
	number := func(field int) int {
		n, _ := strconv.Atoi(fields[field])
		return n
	}
	return Info{
		PID: pid, Parent: number(parent), Group: number(group), Stopped: strings.EqualFold(fields[state], "T"),
		Reaped:  time.Duration(number(reapedUser)+number(reapedSystem)) * tick,
		Started: time.Duration(number(started)) * tick,
	}, true
}

// Table maps a pid to its children.
type Table map[int][]Info

// ReadTable lists the processes that are there now.
func ReadTable() Table {
	table := Table{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if info, ok := Lookup(pid); ok {
				table[info.Parent] = append(table[info.Parent], info)
			}
		}
	}
	return table
}

// Descendants lists the processes below one, parents first.
func (t Table) Descendants(pid int) []Info {
	found := append([]Info(nil), t[pid]...)
	seen := map[int]bool{pid: true} // Pids reused while the table was read could make a loop.
	for i := 0; i < len(found); i++ {
		if next := found[i].PID; !seen[next] {
			seen[next] = true
			found = append(found, t[next]...)
		}
	}
	return found
}

// CPUTime sums the CPU time of a process and of all below it, living or reaped.
func (t Table) CPUTime(pid int) time.Duration {
	self, _ := Lookup(pid)
	total := OwnCPUTime(pid) + self.Reaped
	for _, info := range t.Descendants(pid) {
		total += OwnCPUTime(info.PID) + info.Reaped
	}
	return total
}

// OwnCPUTime reads a process's CPU clock, which is exact where /proc counts in ticks.
func OwnCPUTime(pid int) time.Duration {
	const schedulerClock = 2
	return readClock(int32(^pid<<3 | schedulerClock))
}

// Now reads the monotonic clock, which all processes share.
func Now() time.Duration { return readClock(unix.CLOCK_MONOTONIC) }

func readClock(id int32) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(id, &now)
	return time.Duration(now.Nano())
}

// IsDescendant reports whether a process is below this one, and so may be signalled.
func IsDescendant(pid int) bool {
	const deepest = 64
	for range deepest {
		info, ok := Lookup(pid)
		if !ok || info.Parent == os.Getpid() {
			return ok
		}
		pid = info.Parent
	}
	return false
}
