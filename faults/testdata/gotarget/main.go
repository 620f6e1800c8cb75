//go:build linux

// Gotarget is the Go counterpart of the harness's target.c: the variable DO says how it
// misbehaves, and COUNTER names a file in which it counts its execs.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"execbench/internal/shm"
	"execbench/target"
)

var behaviour = os.Getenv("DO")

func main() {
	file, err := os.OpenFile(os.Getenv("COUNTER"), os.O_RDWR, 0)
	check(err)
	memory, err := shm.Map(int(file.Fd()))
	check(err)
	check(file.Close())
	counter := shm.View[atomic.Uint64](memory)
	target.Serve(func(data []byte) {
		if count := counter.Add(1); count%50 == 0 {
			misbehave(count)
		}
		if behaviour == "flagged-hang" {
			if _, err := os.Stat(os.Getenv("FLAG")); err == nil {
				time.Sleep(time.Hour)
			}
		}
		if len(data) > 0 && data[0]&1 == 1 {
			target.Event("odd")
		}
	})
}

func misbehave(count uint64) {
	switch behaviour {
	case "daemon":
		if count > 1000 {
			return
		}
		daemon := exec.Command("sleep", "3600")
		daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		check(daemon.Start())
	case "close":
		for fd := range 256 {
			_ = syscall.Close(fd)
		}
	case "scribble-ones":
		scribble("\xff")
	case "scribble-zeros":
		scribble("\x00")
	case "kill-group":
		check(syscall.Kill(0, syscall.SIGKILL))
	case "deaf":
		if count == 50 {
			signal.Ignore()
			time.Sleep(time.Hour)
		}
	}
}

// scribble fills the start of all shared memory but the counter.
func scribble(filling string) {
	maps, err := os.ReadFile("/proc/self/maps")
	check(err)
	memory, err := os.OpenFile("/proc/self/mem", os.O_WRONLY, 0)
	check(err)
	for line := range strings.Lines(string(maps)) {
		var start, end int64
		if _, err := fmt.Sscanf(line, "%x-%x rw-s", &start, &end); err == nil && !strings.Contains(line, os.Getenv("COUNTER")) {
			_, err := memory.WriteAt([]byte(strings.Repeat(filling, int(min(end-start, 1<<16)))), start)
			check(err)
		}
	}
	check(memory.Close())
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
