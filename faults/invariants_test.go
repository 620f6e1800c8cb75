//go:build linux

package faults

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"execbench/results"
)

// verify checks what must hold after any fault, and says what became of the measurement.
func (r *bench) verify() outcome {
	r.Helper()
	r.wait()
	// Only a bench that was killed may leave its helpers to clean up after it.
	for start := time.Now(); r.status.Signaled() && leftovers() != nil && time.Since(start) < patience/4; {
		time.Sleep(10 * time.Millisecond)
	}
	for _, complaint := range r.complaints() {
		r.Error(complaint)
	}
	switch m := r.stored(); {
	case m == nil:
		return unscored
	case len(m.Runs) < r.planned:
		return cutShort
	case isFlagged(m):
		return flagged
	}
	return scored
}

// verifyWhole is verify for a fault that must not cost the measurement.
func (r *bench) verifyWhole() outcome {
	r.Helper()
	result := r.verify()
	if r.wantCode(0); result != scored && result != flagged {
		r.Fatalf("the measurement is %s", result)
	}
	return result
}

// verifyRefusal is verify for a fault that must end bench with no score, and with these words.
func (r *bench) verifyRefusal(code int, pattern string) outcome {
	r.Helper()
	result := r.verify()
	r.wantCode(code)
	if r.wantToSay(pattern); result != unscored {
		r.Errorf("the measurement is %s", result)
	}
	return result
}

// verifyWholeOrRefusal is for a fault that bench may get past or not.
func (r *bench) verifyWholeOrRefusal(pattern string) outcome {
	r.Helper()
	if r.wait().code() == 0 {
		return r.verifyWhole()
	}
	return r.verifyRefusal(1, pattern)
}

func (r *bench) complaints() []string {
	found := slices.Concat(leftovers(), damage())
	if r.says(`goroutine \d+ |runtime stack:|\.(go|s):\d+ `) {
		found = append(found, "a stack trace is in the output")
	}
	if r.code() != 0 && !r.status.Signaled() && !r.says(`(?m)^bench: \S`) {
		found = append(found, fmt.Sprintf("exit code %d comes with no message", r.code()))
	}
	for _, m := range measurements() {
		found = append(found, r.doubts(m)...)
	}
	return found
}

func leftovers() (found []string) {
	for _, p := range processes() {
		found = append(found, "a process is left: "+p.String())
	}
	segments, _ := os.ReadFile("/proc/sysvipc/shm")
	if _, rows, _ := strings.Cut(string(segments), "\n"); rows != "" {
		found = append(found, "a SysV segment is left: "+rows)
	}
	expected := slices.Concat(tempRoots, []string{tempDir, workDir, resultsFile, tableFile, fillerFile})
	for _, root := range tempRoots {
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			if path == toolsDir || path == privateDir {
				return fs.SkipDir
			}
			if !slices.Contains(expected, path) {
				found = append(found, "a file is left: "+path)
			}
			return nil
		})
	}
	return found
}

// onlyDisturbedRows is bench check's objection to files that are sound, but not fit to submit.
var onlyDisturbedRows = regexp.MustCompile(`^(.* score that is contended.*\n)+bench: \d+ faults? in .*\n$`)

func damage() []string {
	if _, err := os.Stat(resultsFile); err != nil {
		return nil
	}
	out, err := exec.Command(benchProgram, "check", resultsFile).CombinedOutput()
	if err != nil && !onlyDisturbedRows.Match(out) {
		return []string{fmt.Sprintf("the files are damaged: %v\n%s", err, out)}
	}
	return nil
}

// measurements returns those in the results file. What cannot be read is for damage to report.
func measurements() (all []*results.Measurement) {
	for record, err := range results.ReadFiles(nil, resultsFile) {
		if err == nil {
			all = append(all, record.Scores()[0].Measurement)
		}
	}
	return all
}

// stored returns the newest measurement, or nil.
func (b *sandbox) stored() *results.Measurement {
	if all := measurements(); len(all) > 0 {
		return all[len(all)-1]
	}
	return nil
}

func isFlagged(m *results.Measurement) bool {
	return m.Disturbed() || slices.ContainsFunc([]string{results.WarnRestarts, results.WarnShort, results.WarnUnpinned}, m.HasWarning)
}

// countedExecs reads the count that the test targets keep themselves.
func countedExecs() int64 {
	counter, _ := os.ReadFile(counterFile)
	return int64(binary.NativeEndian.Uint64(counter))
}

// doubts lists the ways in which a stored score misleads. None of them depends on the machine's speed.
func (b *sandbox) doubts(m *results.Measurement) (found []string) {
	if cut := len(m.Runs) < b.planned; cut && !m.HasWarning(results.WarnInterrupted) {
		found = append(found, fmt.Sprintf("%d of %d runs are stored with no warning", len(m.Runs), b.planned))
	}
	// A child that dies or is stopped between two inputs is counted, but does not count itself.
	if counted := countedExecs(); b.ownTarget() && m.ExecsTotal > counted+counted/100+10 {
		found = append(found, fmt.Sprintf("%d execs are stored, but the target counted %d", m.ExecsTotal, counted))
	}
	// No target here sleeps, so fuzzers that were idle for long were held up.
	var busy, window float64
	for _, run := range m.Runs {
		if run.CPUSeconds == nil && m.HasWarning(results.WarnOversubscribed) {
			continue // The clocks were read too late to be stored.
		}
		window += run.Seconds * float64(min(m.FuzzersUsed, len(m.CPUs)))
		for _, seconds := range run.CPUSeconds {
			busy += seconds
		}
	}
	if busy < window/2 && !isFlagged(m) {
		found = append(found, fmt.Sprintf("the fuzzers ran for %.2f s of %.2f s, and the score has no warning", busy, window))
	}
	return found
}

func TestEachCheckCanFail(t *testing.T) {
	runTrials(t, []trial{{fault{kind: "planted", run: func(b *sandbox) outcome {
		r := b.measure()
		result := r.verifyWhole()

		sleeper := exec.Command("sleep", "600")
		must(b.T, sleeper.Start())
		must(b.T, sleeper.Process.Signal(unix.SIGSTOP))
		_, err := unix.SysvShmGet(unix.IPC_PRIVATE, 1, unix.IPC_CREAT|0o600)
		must(b.T, err)
		b.write("/var/tmp/stray", "")
		b.write(r.output, "goroutine 1 [running]:\n")
		r.status = 1 << 8
		m := b.stored()
		m.Warnings, m.ExecsTotal, m.Runs[0].CPUSeconds, b.planned = nil, 1<<50, nil, 2
		b.write(resultsFile, "{\"schema\": 1, \"id\n")

		found := strings.Join(slices.Concat(r.complaints(), b.doubts(m)), "\n")
		for _, want := range []string{"process is left", "segment is left", "file is left", "stack trace", "no message",
			"damaged", "1 of 2 runs", "the target counted", "the fuzzers ran for"} {
			if !strings.Contains(found, want) {
				b.Errorf("no complaint has %q:\n%s", want, found)
			}
		}
		return result
	}}, setupsNamed("go-futex")[0]}})
}
