//go:build linux

package faults

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// patience is how long anything may take before it counts as a hang. It is far above
// bench's own deadlines, so that a busy machine fails no trial.
const patience = 2 * time.Minute

// bench is one invocation of the command.
type bench struct {
	*sandbox
	pid int
	// output is a file with both streams, so that reading it shows all that bench has written so far.
	output string
	done   chan struct{}
	// status is set once done is closed.
	status syscall.WaitStatus
}

// start launches a measurement of the sandbox's setup.
func (b *sandbox) start(args ...string) *bench {
	return b.launch(slices.Concat(b.wrapper, []string{benchProgram}, b.args(), args))
}

// measure runs a measurement to its end.
func (b *sandbox) measure(args ...string) *bench { return b.start(args...).wait() }

func (b *sandbox) launch(command []string) *bench {
	output, err := os.CreateTemp(privateDir, "output")
	must(b.T, err)
	defer output.Close() //nolint:errcheck // Bench has its own copy.
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = workDir, output, output, &syscall.SysProcAttr{Setsid: true}
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + tempDir, "TMPDIR=" + tempDir, "COUNTER=" + counterFile}, b.env...)
	if b.stdout != nil {
		cmd.Stdout = b.stdout
	}
	started := make(chan error)
	go func() {
		if b.onThread != nil {
			runtime.LockOSThread() // The thread ends with this goroutine.
			if err := b.onThread(); err != nil {
				started <- err
				return
			}
		}
		started <- cmd.Start()
	}()
	must(b.T, <-started)
	r := &bench{sandbox: b, pid: cmd.Process.Pid, output: output.Name(), done: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		r.status = cmd.ProcessState.Sys().(syscall.WaitStatus)
		close(r.done)
	}()
	b.Cleanup(func() {
		if b.Failed() {
			said := r.said()
			b.Logf("%q said:\n%s", command, said[:min(len(said), 4000)])
		}
	})
	return r
}

func (r *bench) said() string {
	text, _ := os.ReadFile(r.output)
	return string(text)
}

var runLine = regexp.MustCompile(`run \d+ of \d+, execs/s`)

// finishedRuns counts the runs that bench has announced. It does that after the
// processes of a run have ended, and before those of the next start.
func (r *bench) finishedRuns() int { return len(runLine.FindAllString(r.said(), -1)) }

// prepared reports whether bench has built and tried its target.
func (r *bench) prepared() bool { return r.says("usable, engine") }

func (r *bench) says(pattern string) bool { return regexp.MustCompile(pattern).MatchString(r.said()) }

func (r *bench) ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// await reports whether the condition came true before bench ended.
func (r *bench) await(what string, condition func() bool) bool {
	r.Helper()
	for start := time.Now(); !condition(); time.Sleep(min(time.Since(start)/20, 5*time.Millisecond)) {
		if r.ended() {
			return condition()
		}
		if time.Since(start) > patience {
			r.Fatalf("hang: waited %v for %s, with the processes %v", patience, what, processes())
		}
	}
	return true
}

// reach is await for a condition that must come true.
func (r *bench) reach(what string, condition func() bool) {
	r.Helper()
	if !r.await(what, condition) {
		r.Fatalf("bench ended with code %d before %s", r.code(), what)
	}
}

func (r *bench) wait() *bench {
	r.Helper()
	r.await("bench to end", r.ended)
	return r
}

// code is the exit code as a shell gives it.
func (r *bench) code() int {
	if r.status.Signaled() {
		return 128 + int(r.status.Signal())
	}
	return r.status.ExitStatus()
}

func (r *bench) wantCode(codes ...int) {
	r.Helper()
	if !slices.Contains(codes, r.code()) {
		r.Errorf("exit code %d, want one of %v", r.code(), codes)
	}
}

func (r *bench) wantToSay(pattern string) {
	r.Helper()
	if !r.says(pattern) {
		r.Errorf("nothing in the output matches %q", pattern)
	}
}
