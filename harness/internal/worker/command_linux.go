package worker

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"execbench/harness/internal/proc"
)

func (p *process) runCommand(job *Command) error {
	debug.SetGCPercent(100) // Watching allocates, and no thread here blocks in a raw system call.
	stdin, err := os.Open(cmp.Or(job.Stdin, os.DevNull))
	if err != nil {
		return err
	}
	defer stdin.Close() //nolint:errcheck // Nothing was written.
	output, err := proc.NewTail()
	if err != nil {
		return proc.ExplainLimit(err)
	}
	awaitFile(job.After)
	pid, err := proc.Start(job.Path, job.Args, &syscall.ProcAttr{
		Env: job.Env, Files: []uintptr{stdin.Fd(), output.Writer.Fd(), output.Writer.Fd()},
		// Should this worker be killed together with bench, SIGTERM lets afl-fuzz clean up after itself.
		Sys: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM},
	})
	if err != nil {
		return fmt.Errorf("cannot start %s: %w", job.Path, proc.ExplainLimit(err))
	}
	ending := awaitCommand(pid, job)
	p.clean()
	p.mark.RemoveSegments(pid)
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &usage)
	ending.CPUTime, ending.Output = time.Duration(usage.Utime.Nano()+usage.Stime.Nano()), output.Text()
	p.send(Message{Ending: ending})
	return nil
}

func awaitFile(path string) {
	for start := time.Now(); path != "" && unix.Access(path, unix.F_OK) != nil && time.Since(start) < 2*time.Second; {
		time.Sleep(5 * time.Millisecond)
	}
}

func awaitCommand(pid int, job *Command) Ending {
	start := time.Now()
	var cpuTime time.Duration
	var children []proc.Info
	var begun time.Time
	busyAt := start
	for {
		// Looks grow rarer with time: short commands end promptly, and long ones are left in peace.
		time.Sleep(min(time.Millisecond+time.Since(start)/10, 50*time.Millisecond))
		for changed, status := proc.Poll(-1); changed != 0; changed, status = proc.Poll(-1) {
			if changed != pid {
				continue
			}
			ending := Ending{How: proc.Describe(status), Succeeded: status == 0, ExitCode: status.ExitStatus()}
			if status.Signaled() {
				ending.Fault = Crash
			}
			return ending
		}
		if now := proc.OwnCPUTime(pid); now != cpuTime {
			cpuTime, busyAt = now, time.Now()
		} else if job.Stall > 0 {
			if len(children) == 0 {
				children = proc.ReadTable()[pid]
			}
			// A fork server that is resumed later would cost time that nothing else shows.
			if stopped := stoppedAmong(&children); stopped != 0 {
				return Ending{Fault: Hang, How: fmt.Sprintf("lost its fork server (pid %d), which was stopped by a signal", stopped)}
			}
		}
		if job.Stall > 0 && time.Since(busyAt) > job.Stall {
			return Ending{Fault: Hang, How: fmt.Sprintf("made no progress for %v; its target may have been stopped", job.Stall)}
		}
		if begun.IsZero() && job.Begun != "" && unix.Access(job.Begun, unix.F_OK) == nil {
			begun = time.Now()
		}
		if !begun.IsZero() && time.Since(begun) > job.Limit {
			return Ending{Fault: Hang, How: fmt.Sprintf("was still fuzzing after %v; if its target often hangs, lower --exec-timeout", job.Limit)}
		}
		if time.Since(start) > job.Timeout {
			return Ending{Fault: Hang, How: fmt.Sprintf("did not finish within %v", job.Timeout)}
		}
	}
}

// stoppedAmong returns the pid of a process that is stopped, or 0. It empties a list that is out of date.
func stoppedAmong(processes *[]proc.Info) int {
	for _, known := range *processes {
		if now, alive := proc.Lookup(known.PID); !alive {
			*processes = nil
		} else if now.Stopped {
			return now.PID
		}
	}
	return 0
}
