package worker

import (
	"cmp"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"execbench/harness/internal/proc"
)

func (p *process) runCommand(job *Command) error {
	stdin, err := os.Open(cmp.Or(job.Stdin, os.DevNull))
	if err != nil {
		return err
	}
	defer stdin.Close() //nolint:errcheck // Nothing was written.
	output, err := proc.NewTail()
	if err != nil {
		return proc.ExplainLimit(err)
	}
	pid, err := syscall.ForkExec(job.Path, job.Args, &syscall.ProcAttr{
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

func awaitCommand(pid int, job *Command) Ending {
	start := time.Now()
	var cpuTime time.Duration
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
		}
		if job.Stall > 0 && time.Since(busyAt) > job.Stall {
			return Ending{Fault: Hang, How: fmt.Sprintf("made no progress for %v; its target may have been stopped", job.Stall)}
		}
		if time.Since(start) > job.Timeout {
			return Ending{Fault: Hang, How: fmt.Sprintf("did not finish within %v", job.Timeout)}
		}
	}
}
