package proc

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"execbench/internal/shm"
)

// killPatience bounds the wait for killed processes: one stuck in the kernel may never end.
const killPatience = 5 * time.Second

// Adopt makes this process the parent of any descendant whose own parent ends, so that
// none can escape by forking or by starting a session.
func Adopt() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// Mark is a moment. What was there before it is not ours to clean up.
type Mark struct {
	sinceBoot time.Duration
	wall      time.Time
}

// NewMark returns the present moment.
func NewMark() Mark {
	return Mark{readClock(unix.CLOCK_BOOTTIME).Truncate(tick), time.Now()}
}

// EndChildren kills and reaps everything below this process. Killing the given process
// group is usually enough, which saves reading the process table.
func (m Mark) EndChildren(group int) {
	if group > 0 {
		_ = unix.Kill(-group, unix.SIGKILL)
		const usual = 50 * time.Millisecond
		for start := time.Now(); time.Since(start) < usual; time.Sleep(200 * time.Microsecond) {
			if !reapEnded() {
				return
			}
		}
	}
	if reapEnded() {
		m.end(func(Info) bool { return true })
	}
}

// reapEnded reports whether any child is left.
func reapEnded() bool {
	for {
		if pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil); pid <= 0 && err != unix.EINTR {
			return err == nil
		}
	}
}

// EndOrphans kills and reaps what this process has adopted from a worker that died.
// It spares children from before the mark, those in its own process group, and those from StartSelf.
func (m Mark) EndOrphans() {
	group := unix.Getpgrp()
	m.end(func(child Info) bool {
		_, started := helpers.Load(child.PID)
		return child.Started >= m.sinceBoot && child.Group != group && !started
	})
}

func (m Mark) end(chosen func(child Info) bool) {
	var killed []int
	for start := time.Now(); time.Since(start) < killPatience; time.Sleep(time.Millisecond) {
		table := ReadTable()
		children := slices.DeleteFunc(slices.Clone(table[os.Getpid()]), func(child Info) bool { return !chosen(child) })
		if len(children) == 0 {
			break
		}
		for _, child := range children {
			for _, info := range append(table.Descendants(child.PID), child) {
				_ = unix.Kill(info.PID, unix.SIGKILL)
				killed = append(killed, info.PID)
			}
			_, _ = unix.Wait4(child.PID, nil, unix.WNOHANG, nil)
		}
	}
	m.RemoveSegments(killed...)
}

// RemoveSegments removes the SysV segments that these processes have made since the
// mark. A killed afl-fuzz leaves its own behind.
func (m Mark) RemoveSegments(creators ...int) {
	text, _ := os.ReadFile("/proc/sysvipc/shm")
	for _, id := range m.segmentsOf(creators, string(text)) {
		shm.RemoveSysV(id)
	}
}

func (m Mark) segmentsOf(creators []int, table string) (ids []int) {
	for line := range strings.Lines(table) {
		var id, creator int
		var changed int64
		var s string
		_, err := fmt.Sscan(line, &s, &id, &s, &s, &creator, &s, &s, &s, &s, &s, &s, &s, &s, &changed)
		if err == nil && slices.Contains(creators, creator) && changed >= m.wall.Unix()-1 {
			ids = append(ids, id)
		}
	}
	return ids
}
