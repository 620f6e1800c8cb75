//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// printOverhead watches one default singlecore invocation from outside.
func (l *lab) printOverhead() error {
	const runs, window = 3, 3 * time.Second
	cmd := exec.Command(l.path("bench"), "--no-save", "--mode", "singlecore")
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	time.Sleep(window * 3 / 4)
	memory := privateKiB(cmd.Process.Pid)
	// Until it is reaped, its own CPU time can be told from its children's.
	_ = unix.Waitid(unix.P_PID, cmd.Process.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil)
	elapsed := time.Since(start)
	var cpu unix.Timespec
	if err := errors.Join(unix.ClockGettime(int32(^cmd.Process.Pid<<3|2), &cpu), cmd.Wait()); err != nil {
		return err
	}
	fmt.Println("\n| overhead | measured | goal |\n|---|--:|--:|")
	fmt.Printf("| coordinator's share of a CPU, start-up included | %.2f%% | under 1%% |\n", 100*float64(cpu.Nano())/float64(elapsed))
	fmt.Printf("| private memory of a fuzzer: worker, fork server and child | %.1f MB | at most 15 MB |\n", memory*1024/1e6)
	fmt.Printf("| time per run outside the window | %.2f s | under 0.4 s |\n", (elapsed/runs - window).Seconds())
	return nil
}

// privateKiB sums the anonymous memory of all that is below a process. Pages that a fork
// has left shared among them are counted once.
func privateKiB(pid int) (total float64) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			rollup, _ := os.ReadFile("/proc/" + child + "/smaps_rollup")
			anonymous, _ := lastNumber(string(rollup), `Pss_Anon:\s*(\d+)`)
			shared, _ := lastNumber(string(rollup), `Pss_Shmem:\s*(\d+)`)
			childPID, _ := strconv.Atoi(child)
			total += anonymous + shared + privateKiB(childPID)
		}
	}
	return total
}

// printFalseAlarms counts how often the gate fails an invocation against the one before it.
func (l *lab) printFalseAlarms(comparisons int) error {
	const exitGate = 3
	alarms, significant := 0, 0
	file := func(n int) string { return l.path(fmt.Sprintf("gate-%d.jsonl", n)) }
	for n := range comparisons + 1 {
		if _, err := output(nil, l.path("bench"), "--mode", "singlecore", "--runs", "6", "--duration", strconv.Itoa(l.seconds), "--results", file(n)); err != nil {
			return err
		}
		if n == 0 {
			continue
		}
		text, err := exec.Command(l.path("bench"), "compare", file(n-1), file(n), "--fail-slower", "5", "--json").Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == exitGate {
			alarms++
		} else if err != nil {
			return err
		}
		change, _ := lastNumber(string(text), `"change_percent":([-+.e\d]+)`)
		p, err := lastNumber(string(text), `"p_value":([-+.e\d]+)`)
		if err == nil && p < 0.05 {
			significant++
		}
		fmt.Fprintf(os.Stderr, "comparison %d: %+.1f%%, p = %.3f\n", n, change, p)
	}
	fmt.Printf("%d of %d comparisons tripped --fail-slower 5; %d had p < 0.05\n", alarms, comparisons, significant)
	return nil
}
